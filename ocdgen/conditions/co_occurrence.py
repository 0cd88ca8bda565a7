"""`co-occurrence`: the target at rest where it does not belong, with the camera moved and turned along."""

from collections.abc import Iterator

from ocdgen.backends.interface import require
from ocdgen.conditions.normal import unmet_at_rest
from ocdgen.config import Config
from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import Evidence, Others
from ocdgen.planning.preferences import Preference
from ocdgen.planning.shots import Base, Draft, Place, Shot
from ocdgen.seeding import Rng, choose

FIRST_CHOICE_SHARE = 0.7
"""Of the proposals, for the kind of support that was drawn for the set. Without that, the easiest kind takes most."""


class CoOccurrence(Condition):
    name = "co-occurrence"
    required = True
    lit_alike = True
    attempts = 60
    places: list[Place]
    first_choice: str

    def prepare(self, draft: Draft, rng: Rng) -> None:
        self.places = odd_places(draft)
        require(bool(self.places), "no unlikely support fits")
        self.first_choice = choose(rng, sorted({support.kind for _, support in self.places}))

    def propose(self, base: Base, rng: Rng) -> Shot:
        usualness = base.draft.object_class.usualness
        places = [place for place in self.places if usualness(place[0].kind) <= usualness(base.shot.stage.room.kind)]
        require(bool(places), "every odd place is in a more usual room")
        chosen = [place for place in places if place[1].kind == self.first_choice]
        room, support = place = choose(rng, chosen if chosen and rng.random() < FIRST_CHOICE_SHARE else places)
        return base.moved_to(room, base.draft.stand(place, rng.uniform(0, 360), rng), support.kind)

    def unmet(self, shot: Shot, config: Config) -> Iterator[Preference]:
        return unmet_at_rest(shot, config)

    def invariants(self, image: Evidence, others: Others) -> Iterator[str]:
        yield from image.unless_at_rest_at_true_size()
        yield from image.unless_aimed_at()


def odd_places(draft: Draft) -> list[Place]:
    """Its class's listed odd places; for want of those, unlikely supports in unusual rooms, and then in any room."""
    object_class = draft.object_class
    listed = [place for room, support in object_class.odd_places for place in draft.places([room], [support])]
    unlikely = object_class.unlikely_supports
    every_room = [room.kind for room in draft.rooms]
    return listed or draft.places(object_class.unusual_rooms, unlikely) or draft.places(every_room, unlikely)
