"""`normal`: the target at rest in one of its homes."""

from collections.abc import Iterator

from ocdgen.config import Config
from ocdgen.planning import preferences, sightlines
from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import Evidence, Others
from ocdgen.planning.preferences import Preference
from ocdgen.planning.shots import Base, Shot
from ocdgen.seeding import Rng


class Normal(Condition):
    name = "normal"
    required = True
    lit_alike = True

    def propose(self, base: Base, rng: Rng) -> Shot:
        return base.shot

    def unmet(self, shot: Shot, config: Config) -> Iterator[Preference]:
        return unmet_at_rest(shot, config)

    def invariants(self, image: Evidence, others: Others) -> Iterator[str]:
        yield from image.unless_at_rest_at_true_size()
        yield from image.unless_aimed_at()


def unmet_at_rest(shot: Shot, config: Config) -> Iterator[Preference]:
    """A resting target may stand before other things, unless they would show through it."""
    if shot.stage.target.transparent and sightlines.outlines_behind(shot, config.resolution) > sightlines.CLUTTER_SHARE:
        yield preferences.CLEAR_GLASS
    if not sightlines.shows_its_room(shot, config.resolution):
        yield preferences.SHOWS_ITS_ROOM
