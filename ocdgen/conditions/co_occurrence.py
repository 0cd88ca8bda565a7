"""`co-occurrence`: the target at rest where it does not belong, with the camera moved and turned along."""

import math
from collections.abc import Iterator

import numpy as np

from ocdgen.backends.interface import require
from ocdgen.conditions.normal import unmet_at_rest
from ocdgen.config import Config
from ocdgen.planning import preferences
from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import Evidence, Others
from ocdgen.planning.homes import in_turn
from ocdgen.planning.preferences import Preference
from ocdgen.planning.shots import Base, Draft, Place, Shot
from ocdgen.seeding import Rng, choose

ITS_TURN_SHARE = 0.6
"""Of the proposals, for the kind of support whose turn it is. Without turns, the easiest kind takes most sets."""
OPEN_SIDE_SHARE, OPEN_SIDE_DEG = 0.75, 65
"""Of the proposals, for a camera within this angle of the support's open side. Most have a wall behind them."""
FEWEST_LISTED_KINDS = 2
"""With fewer of its odd places in an apartment, a class may also use unlikely supports in unusual rooms."""


class CoOccurrence(Condition):
    name = "co-occurrence"
    required = True
    lit_alike = True
    attempts = 60
    places: list[Place]
    kinds: list[str]
    """Of support, starting with the one whose turn it is."""

    def prepare(self, draft: Draft, rng: Rng) -> None:
        self.places = odd_places(draft)
        require(bool(self.places), "no unlikely support fits")
        self.kinds = in_turn(draft, self.name, sorted({support.kind for _, support in self.places}))

    def propose(self, base: Base, rng: Rng) -> Shot:
        usualness, normal = base.draft.object_class.usualness, base.shot
        places = [place for place in self.places if usualness(place[0].kind) <= usualness(normal.stage.room.kind)]
        require(bool(places), "every odd place is in a more usual room")
        kinds = [kind for kind in self.kinds if any(support.kind == kind for _, support in places)]
        kind = kinds[0] if rng.random() < ITS_TURN_SHARE else choose(rng, kinds)
        room, support = place = choose(rng, [place for place in places if place[1].kind == kind])

        x, _, z = np.subtract(normal.camera.position, normal.placement.center)
        bearing = support.yaw_deg + rng.uniform(-1, 1) * (OPEN_SIDE_DEG if rng.random() < OPEN_SIDE_SHARE else 180)
        yaw_deg = (normal.placement.yaw_deg + bearing - math.degrees(math.atan2(x, z))) % 360
        return base.moved_to(room, base.draft.stand(place, yaw_deg, rng), support.kind)

    def unmet(self, shot: Shot, config: Config) -> Iterator[Preference]:
        if shot.support != self.kinds[0] and config.design != "swap":
            yield preferences.ITS_TURN
        yield from unmet_at_rest(shot, config)

    def invariants(self, image: Evidence, others: Others) -> Iterator[str]:
        yield from image.unless_at_rest_at_true_size()
        yield from image.unless_aimed_at()


def odd_places(draft: Draft) -> list[Place]:
    """Its class's listed odd places; for want of those, unlikely supports in unusual rooms, and then in any room."""
    object_class = draft.object_class
    listed = [place for room, support in object_class.odd_places for place in draft.places([room], [support])]
    if len({support.kind for _, support in listed}) >= FEWEST_LISTED_KINDS:
        return listed
    unlikely, kinds = object_class.unlikely_supports, {support.kind for _, support in listed}
    others = draft.places(object_class.unusual_rooms, [kind for kind in unlikely if kind not in kinds])
    return listed + others or draft.places([room.kind for room in draft.rooms], unlikely)
