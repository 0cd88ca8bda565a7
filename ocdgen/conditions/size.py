"""`size`: the target scaled where it stands."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ocdgen.backends.interface import Rejected
from ocdgen.config import Config
from ocdgen.planning import preferences
from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import Evidence, Others
from ocdgen.planning.preferences import Preference
from ocdgen.planning.shots import Base, Draft, Shot
from ocdgen.scene import Camera, Placement, vector, yaw_matrix
from ocdgen.seeding import Rng

MAX_RETREAT, RETREAT_STEPS = 16.0, 12
GROWTH_DIRECTIONS = ((0, 0), (0, 1), (1, 1), (-1, 1), (1, 0), (-1, 0), (0, -1))
"""Along the target's own x and z: evenly if it can, and otherwise away from one side or corner, which stays put."""


class Size(Condition):
    """The camera keeps its line of sight, and its distance if the target stays whole."""

    name = "size"
    wanted: Preference | None = preferences.EVERY_DOSE
    same_silhouette = False

    def __init__(self, scale: float) -> None:
        self.scale = scale

    @classmethod
    def doses(cls, config: Config) -> Sequence[Condition]:
        return [cls(scale) for scale in config.scales]

    @property
    def variant(self) -> str:
        return f"{self.name}-{self.scale:g}".replace(".", "p")

    def prepare(self, draft: Draft, rng: Rng) -> None:
        """A simulator's rooms are crowded, and were not dressed to leave a target room to grow."""
        mildest = min(draft.config.scales, key=lambda scale: abs(math.log(scale)))
        if self.wanted and draft.target.source and self.scale == mildest:
            self.wanted = preferences.SOME_SIZE

    def propose(self, base: Base, rng: Rng) -> Shot:
        return kept_whole(base, scaled(base, self.scale))

    def invariants(self, image: Evidence, others: Others) -> Iterator[str]:
        yield from image.unless_lifted_by(0)
        yield from image.unless_scaled_by(self.scale)
        yield from image.unless_aimed_at()


def scaled(base: Base, scale: float) -> Placement:
    """The target at another size, still covering the spot where it stood. At home it has neighbours to avoid."""
    shot, (width, _, depth) = base.shot, base.draft.target.size
    growth = max(scale - 1, 0) / 2 * np.array([width, 0, depth])
    for x, z in GROWTH_DIRECTIONS:
        point = shot.placement.center + yaw_matrix(shot.placement.yaw_deg) @ (growth * (x, 0, z))
        with suppress(Rejected):
            placement = base.draft.stand_at((shot.stage.room, base.support), point, shot.placement.yaw_deg, scale)
            if not shot.stage.collides(placement):
                return placement
    raise Rejected("no room to grow")


def kept_whole(base: Base, placement: Placement) -> Shot:
    """The placement along the base's line of sight, from no further off than it takes to show all of it."""
    resolution, too_near, far_enough = base.draft.config.resolution, 1.0, MAX_RETREAT
    if (shot := from_distance(base, placement, too_near)).is_whole(resolution):
        return shot
    for _ in range(RETREAT_STEPS):
        middle = (too_near + far_enough) / 2
        whole = from_distance(base, placement, middle).is_whole(resolution)
        too_near, far_enough = (too_near, middle) if whole else (middle, far_enough)
    return from_distance(base, placement, far_enough)


def from_distance(base: Base, placement: Placement, factor: float) -> Shot:
    """The placement along the base's line of sight, from `factor` times its distance."""
    start, camera = base.shot.placement.center, base.shot.camera
    ends = (vector(placement.center + factor * np.subtract(end, start)) for end in (camera.position, camera.look_at))
    return replace(base.shot, placement=placement, camera=Camera(next(ends), next(ends), camera.fov_y_deg))
