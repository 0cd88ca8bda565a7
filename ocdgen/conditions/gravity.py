"""`gravity`: the target raised straight up, with the camera."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ocdgen.backends.interface import require
from ocdgen.config import Config
from ocdgen.measures import size_bin, size_in_degrees
from ocdgen.planning import preferences, sightlines
from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import Evidence, Others
from ocdgen.planning.preferences import Preference
from ocdgen.planning.shots import Base, Shot
from ocdgen.seeding import Rng

PLAIN_LIFT_M = 0.1
"""Lifts from here up must be plain to see, but for those below the main one: such doses are meant to be hard."""
MIN_SHADOW_DEPTH = 0.3


class Gravity(Condition):
    name = "gravity"

    def __init__(self, lift_m: float, main: bool, plain_from_m: float = PLAIN_LIFT_M) -> None:
        """Every set has the `main` lift, and the others where they fit."""
        self.lift_m, self.required, self.lit_alike = lift_m, main, main
        self.must_be_plain = lift_m >= plain_from_m
        self.wanted = None if main else preferences.EVERY_DOSE

    @classmethod
    def doses(cls, config: Config) -> Sequence[Condition]:
        main_m = config.main_lift_m
        return [cls(lift_m, lift_m == main_m, max(main_m, PLAIN_LIFT_M)) for lift_m in config.lifts_m]

    @property
    def variant(self) -> str:
        return self.name if self.required else f"{self.name}-{round(self.lift_m * 1000)}mm"

    def propose(self, base: Base, rng: Rng) -> Shot:
        return lifted(base, self.lift_m)

    def check(self, shot: Shot, config: Config) -> None:
        if self.must_be_plain:
            require(sightlines.shows_spot_beneath(shot, self.lift_m, config.resolution), "spot beneath out of view")
            check_looks_unsupported(shot, config)
            require(has_plain_shadow(shot, config), "shadow too faint")

    def unmet(self, shot: Shot, config: Config) -> Iterator[Preference]:
        if self.required and self.must_be_plain:
            yield from unmet_in_the_air(shot, config)

    def invariants(self, image: Evidence, others: Others) -> Iterator[str]:
        yield from image.unless_lifted_by(self.lift_m)
        yield from image.unless_scaled_by(1)
        yield from image.unless_aimed_at()
        yield from image.unless_above(others.get("normal"), image.row.lift_m)


def lifted(base: Base, lift_m: float) -> Shot:
    """The base raised straight up, along with its camera."""
    x, y, z = base.shot.placement.center
    room, height = base.shot.stage.room, base.draft.target.size[1]
    headroom = min(base.support.headroom, room.floor_y + room.height - base.support.center[1])
    require(height + lift_m < headroom, "no headroom")
    placement = replace(base.shot.placement, center=(x, y + lift_m, z))
    return replace(base.shot, placement=placement, camera=base.camera_for(placement), lift_m=lift_m)


def has_plain_shadow(shot: Shot, config: Config) -> bool:
    """A backend that cannot tell gets the benefit of the doubt."""
    depth = shot.stage.shadow_depth(shot.placement, shot.camera, config.resolution)
    return depth is None or depth >= MIN_SHADOW_DEPTH


def check_looks_unsupported(shot: Shot, config: Config) -> None:
    require(not sightlines.lines_up_with_edge(shot, config.resolution), "lines up with an edge")
    require(not sightlines.lines_up_with_ledge(shot, config.resolution), "lines up with a ledge")


def unmet_in_the_air(shot: Shot, config: Config) -> Iterator[Preference]:
    if against_level := sightlines.has_level_surface_behind(shot, config.resolution):
        yield preferences.READS_AS_LIFTED
    if merging := sightlines.merges_with_a_neighbour(shot, config.resolution):
        yield preferences.APART
    width, height = np.ptp(shot.extent(config.resolution), axis=0)
    if (against_level or merging) and size_bin(size_in_degrees(width, height, config.resolution[0])) == "small":
        yield preferences.LARGE_ENOUGH_TO_TELL
    outlines = sightlines.outlines_behind(shot, config.resolution)
    if outlines > sightlines.CLUTTER_SHARE:
        yield preferences.CLEAR_GLASS if shot.stage.target.transparent else preferences.NO_CLUTTER
    elif outlines > sightlines.PLAIN_SHARE:
        yield preferences.PLAIN_BACKGROUND
