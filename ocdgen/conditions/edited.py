"""What the controls share that draw another image's target differently."""

from collections.abc import Iterator
from dataclasses import replace

from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import Evidence, Others
from ocdgen.planning.shots import Base, Shot
from ocdgen.seeding import Rng


class Edited(Condition):
    """The scene of the condition that it `follows`, with its `edit`."""

    follows: str

    def propose(self, base: Base, rng: Rng) -> Shot:
        shot = base.settled[self.follows]
        return replace(shot, stage=base.draft.stage(shot.stage.room, self.edit))

    def invariants(self, image: Evidence, others: Others) -> Iterator[str]:
        yield from image.unless_scaled_by(1)
        yield from image.unless_lifted_by(image.config.main_lift_m if self.follows == "gravity" else 0)
        yield from image.unless_above(others.get(self.follows), 0)
        yield from image.unless_seen_as(others.get(self.follows))
