"""`gravity-fixed-camera`: the lift of `gravity`, seen by the base's camera, so the background is `normal`'s."""

from collections.abc import Iterator
from dataclasses import replace

from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import Evidence, Others
from ocdgen.planning.shots import Base, Shot
from ocdgen.seeding import Rng


class GravityFixedCamera(Condition):
    name = "gravity-fixed-camera"
    same_silhouette = False

    def propose(self, base: Base, rng: Rng) -> Shot:
        return replace(base.settled["gravity"], camera=base.shot.camera)

    def invariants(self, image: Evidence, others: Others) -> Iterator[str]:
        yield from image.unless_lifted_by(image.config.main_lift_m)
        yield from image.unless_scaled_by(1)
        yield from image.unless_above(others.get("normal"), image.row.lift_m)
        yield from image.unless_seen_as(others.get("normal"))
