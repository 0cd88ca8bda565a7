"""Conditions that keep the target over its spot."""

from dataclasses import replace

import numpy as np

from ocdgen.backends.interface import Rejected, require
from ocdgen.conditions.condition import Base, Condition
from ocdgen.config import Config
from ocdgen.planning.checks import Shot, check_clear_of_ledges, check_lift_is_visible, seen_against_own_support
from ocdgen.scene import Camera, Placement, vector
from ocdgen.seeding import Rng

PLAIN_LIFT_M = 0.1
"""Lifts from here up must be plain to see. Smaller ones are doses that may well not be."""
MAX_RETREAT, RETREAT_STEPS = 16.0, 12


class Gravity(Condition):
    """Raised straight up, with the camera."""

    name = "gravity"
    steers = True

    def __init__(self, lift_m: float, main: bool) -> None:
        self.lift_m, self.required = lift_m, main

    @property
    def variant(self) -> str:
        return self.name if self.required else f"{self.name}-{round(self.lift_m * 1000)}mm"

    def propose(self, base: Base, rng: Rng) -> Shot:
        return lifted(base, self.lift_m)

    def check(self, shot: Shot, config: Config) -> None:
        if self.lift_m >= PLAIN_LIFT_M:
            check_lift_is_visible(shot, self.lift_m, config.resolution)

    def confirm(self, shot: Shot, config: Config) -> None:
        if self.lift_m >= PLAIN_LIFT_M:
            check_clear_of_ledges(shot, config.resolution)

    def is_ideal(self, shot: Shot, config: Config) -> bool:
        plain = self.required and self.lift_m >= PLAIN_LIFT_M
        return not (plain and seen_against_own_support(shot, self.lift_m, config.resolution))


class Size(Condition):
    """Scaled where it stands. The camera keeps its line of sight, and its distance if the target stays whole."""

    name = "size"
    steers = True
    same_silhouette = False

    def __init__(self, scale: float) -> None:
        self.scale = scale

    @property
    def variant(self) -> str:
        return f"{self.name}-{self.scale:g}".replace(".", "p")

    def propose(self, base: Base, rng: Rng) -> Shot:
        placement, resolution = self.scaled(base), base.draft.config.resolution
        too_near, far_enough = 1.0, MAX_RETREAT
        if (shot := from_distance(base, placement, too_near)).is_whole(resolution):
            return shot
        for _ in range(RETREAT_STEPS):
            middle = (too_near + far_enough) / 2
            whole = from_distance(base, placement, middle).is_whole(resolution)
            too_near, far_enough = (too_near, middle) if whole else (middle, far_enough)
        return from_distance(base, placement, far_enough)

    def scaled(self, base: Base) -> Placement:
        normal = base.shot
        placement = normal.stage.rest(base.support, normal.placement.center, normal.placement.yaw_deg, self.scale)
        if placement is None:
            raise Rejected("cannot stand there")
        return placement


def from_distance(base: Base, placement: Placement, factor: float) -> Shot:
    """The placement along the base's line of sight, from `factor` times its distance."""
    offset = np.subtract(base.shot.camera.position, base.shot.placement.center)
    camera = Camera(vector(placement.center + factor * offset), placement.center)
    return replace(base.shot, placement=placement, camera=camera)


def lifted(base: Base, lift_m: float) -> Shot:
    """The base raised straight up, along with its camera."""
    x, y, z = base.shot.placement.center
    room, height = base.shot.stage.room, base.draft.target.size[1]
    headroom = min(base.support.headroom, room.floor_y + room.height - base.support.center[1])
    require(height + lift_m < headroom, "no headroom")
    placement = replace(base.shot.placement, center=(x, y + lift_m, z))
    return replace(base.shot, placement=placement, camera=base.camera_for(placement), lift_m=lift_m)
