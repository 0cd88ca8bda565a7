"""`gravity-co-occurrence`: the target in the air, in a room where it does not belong."""

import math
from collections.abc import Iterator

import numpy as np

from ocdgen.backends.interface import require
from ocdgen.conditions.gravity import check_looks_unsupported, has_plain_shadow, unmet_in_the_air
from ocdgen.config import Config
from ocdgen.planning import preferences, sightlines
from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import Evidence, Others
from ocdgen.planning.preferences import Preference
from ocdgen.planning.shots import Base, Draft, Shot
from ocdgen.planning.viewpoints import MAX_EYE_HEIGHT_M
from ocdgen.scene import DOWN, Array, Backdrop, Placement, Room, vector, yaw_matrix
from ocdgen.seeding import Rng, choose

WALL_GAP_M = (0.25, 0.9)
"""Any nearer, and it reads as mounted on the wall."""
MAX_OBLIQUE_DEG = 60
LOWEST_M = 0.7
"""It hangs between this and half the room's height."""
MIN_FALL_M = 0.3
"""Free air beneath it."""
MIN_BEHIND_M = 0.2
"""Free air behind it, along the line of sight."""
FITTING_SIZE_M = 0.25
"""From this size up, a thing that is square to a wall passes for a shelf or a cabinet, even with its shadow in view."""
ABOVE_FURNITURE_SHARE, ABOVE_FURNITURE_M = 0.75, (MIN_FALL_M, 0.5)
"""This share of the proposals hang so far above furniture, if there is any, where their shadow can be seen."""
SPOTS_DRAWN = 12
"""At once, in search of that furniture."""


class GravityCoOccurrence(Condition):
    """In front of a wall, window or doorway, and seen from a height at which `normal` cameras also stand."""

    name = "gravity-co-occurrence"
    required = True
    lit_alike = True
    attempts = 160
    backdrops: list[tuple[Room, Backdrop]]

    def prepare(self, draft: Draft, rng: Rng) -> None:
        rooms, object_class = [room for room in draft.rooms if room.backdrops], draft.object_class
        require(bool(rooms), "no wall, window or doorway")
        least = min(object_class.usualness(room.kind) for room in rooms)
        rooms = [room for room in rooms if object_class.usualness(room.kind) == least]
        self.backdrops = [(room, backdrop) for room in rooms for backdrop in room.backdrops]

    def propose(self, base: Base, rng: Rng) -> Shot:
        room, backdrop = choose(rng, self.backdrops)
        x, rise, z = np.subtract(base.shot.camera.position, base.shot.placement.center)
        highest = min(room.height / 2, MAX_EYE_HEIGHT_M - rise)
        require(highest >= LOWEST_M, "camera too high")
        bearing = backdrop.yaw_deg + rng.uniform(-MAX_OBLIQUE_DEG, MAX_OBLIQUE_DEG)
        yaw = (base.shot.placement.yaw_deg + bearing - math.degrees(math.atan2(x, z))) % 360
        outline = base.draft.target.outline @ yaw_matrix(yaw - backdrop.yaw_deg).T
        along = max(backdrop.width - np.ptp(outline[:, 0]), 0) / 2
        nearest, furthest = np.subtract(WALL_GAP_M, outline[:, 2].min())
        offsets = rng.uniform((-along, LOWEST_M, nearest), (along, highest, furthest), (SPOTS_DRAWN, 3))
        spots = offsets @ yaw_matrix(backdrop.yaw_deg).T + backdrop.center
        if rng.random() < ABOVE_FURNITURE_SHARE:
            spots = np.vstack([_above_furniture(base.draft, room, spots, highest, rng), spots])
        return base.moved_to(room, Placement(vector(spots[0]), yaw), backdrop.kind, lift_m=None)

    def check(self, shot: Shot, config: Config) -> None:
        require(shot.stage.cast(shot.points, DOWN)[0].min() >= MIN_FALL_M, "no air beneath")
        onwards = shot.points - shot.camera.position
        behind, _ = shot.stage.cast(shot.points, onwards / np.linalg.norm(onwards, axis=1, keepdims=True))
        require(behind.min() >= MIN_BEHIND_M, "seems mounted on what is behind")
        check_looks_unsupported(shot, config)

    def unmet(self, shot: Shot, config: Config) -> Iterator[Preference]:
        yield from unmet_in_the_air(shot, config)
        if not sightlines.shows_its_room(shot, config.resolution):
            yield preferences.NAMES_ITS_ROOM
        is_square, is_large = sightlines.is_square_to_wall(shot), max(shot.stage.target.size) >= FITTING_SIZE_M
        if is_square and is_large:
            yield preferences.NOT_MOUNTED
        if not _shows_its_shadow(shot, config):
            yield preferences.SHOWS_ITS_SHADOW
            if is_square and not is_large:
                yield preferences.NOT_MOUNTED

    def invariants(self, image: Evidence, others: Others) -> Iterator[str]:
        yield from image.unless_scaled_by(1)
        yield from image.unless_aimed_at()
        if image.row.lift_m <= image.tolerance_m:
            yield "it should be in the air, but rests"


def _above_furniture(draft: Draft, room: Room, spots: Array, highest: float, rng: Rng) -> Array:
    """Those of the (n, 3) spots that can be moved up or down to hang just above something, so moved."""
    moved = spots.copy()
    moved[:, 1] = room.floor_y + highest
    drops, _ = draft.stage(room).cast(moved, DOWN)
    moved[:, 1] += draft.target.size[1] / 2 + rng.uniform(*ABOVE_FURNITURE_M) - drops
    return moved[(moved[:, 1] >= room.floor_y + LOWEST_M) & (moved[:, 1] <= room.floor_y + highest)]


def _shows_its_shadow(shot: Shot, config: Config) -> bool:
    """A shadow on the surface beneath tells how far from the wall the target is."""
    fall_m = shot.stage.cast(shot.placement.center, DOWN)[0][0] - shot.stage.target.size[1] / 2
    in_view = math.isfinite(fall_m) and sightlines.shows_spot_beneath(shot, fall_m, config.resolution)
    return in_view and has_plain_shadow(shot, config)
