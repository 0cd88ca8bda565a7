"""`size-constant`: scaled, with the camera as many times further away, so the target covers `normal`'s pixels."""

from ocdgen.conditions.size import Size, from_distance, scaled
from ocdgen.planning.shots import Base, Shot
from ocdgen.seeding import Rng


class SizeConstant(Size):
    name = "size-constant"
    same_silhouette = True
    wanted = None

    def propose(self, base: Base, rng: Rng) -> Shot:
        return from_distance(base, scaled(base, self.scale), self.scale)
