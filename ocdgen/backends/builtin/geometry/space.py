"""One target in one room: where it can stand, and what it touches."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ocdgen.backends.builtin.geometry.collision import Obstacles
from ocdgen.backends.builtin.geometry.shapes import RoomShape, TargetShape
from ocdgen.backends.builtin.tracing import queries
from ocdgen.backends.builtin.tracing.bodies import Layout, lay_out
from ocdgen.catalog import is_floor
from ocdgen.scene import DOWN, Array, Placement, Support, Vector, vector

RESTING_GAP_M = 3e-4
"""Left under a resting target, so that contact is never mistaken for overlap."""
LEVEL_TOLERANCE_M = 6e-4
HARD_TOLERANCE_M, RUG_THICKNESS_M, SOFT_TOLERANCE_M = 0.003, 0.015, 0.03
FOOT_HEIGHT_M = 1e-3
"""Points of a target this near its lowest are its feet."""
STEEPEST_GROUND = 0.5
"""The least upward part of the normal of a surface that can hold something."""
CAMERA_RADIUS_M = 0.12


class Space:
    """A room that is cleared of its target's class, and of the classes in `without`."""

    def __init__(self, room: RoomShape, target: TargetShape, without: tuple[str, ...] = ()) -> None:
        self.room, self.target = room, target
        self._hidden = frozenset([target.target.class_name, *without])
        self.present = [index for index, piece in enumerate(room.furnished.pieces) if not piece.classes & self._hidden]
        """The indices of the pieces that are left."""

    @cached_property
    def empty(self) -> Layout:
        return lay_out(self.room.body, self._hidden)

    def holding(self, placement: Placement) -> Layout:
        return lay_out(self.room.body, self._hidden, self.target.body, placement)

    def outline(self, placement: Placement) -> Array:
        """The (n, 3) points of the target's outline, in the room."""
        return placement.apply(self.target.target.outline)

    def cast(self, origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Array]:
        return queries.cast(self.empty, origins, directions)

    def rest(self, support: Support, point: Vector, yaw_deg: float, scale: float) -> Placement | None:
        top = support.center[1]
        above = SOFT_TOLERANCE_M if support.soft else RUG_THICKNESS_M if is_floor(support.kind) else HARD_TOLERANCE_M
        below = SOFT_TOLERANCE_M if support.soft else HARD_TOLERANCE_M
        outline = self.target.target.outline
        heights = scale * (outline[:, 1] - outline[:, 1].min())
        low = heights < above + below + FOOT_HEIGHT_M * scale  # No higher point could be the first to touch.
        points, heights = Placement((point[0], 0, point[2]), yaw_deg, scale).apply(outline[low]), heights[low]
        starts = np.column_stack([points[:, 0], np.full(len(points), top + above), points[:, 2]])
        distances, normals = self.cast(starts, DOWN)
        ground = top + above - distances
        held = (ground > top - below) & (normals[:, 1] > STEEPEST_GROUND)
        feet = heights < FOOT_HEIGHT_M * scale
        # At true size every foot must be held; an enlarged target may overhang, but not tip.
        if not (held[feet].all() or (scale > 1 and held[feet].any() and support.covers([point])[0])):
            return None
        if not support.soft and np.ptp(ground[feet & held]) > LEVEL_TOLERANCE_M:
            return None
        bottom = (ground - heights)[held].max() + RESTING_GAP_M
        return Placement(vector((point[0], bottom - points[:, 1].min(), point[2])), yaw_deg, scale)

    def fall(self, placement: Placement) -> float:
        """How far the target could drop before it touched something."""
        drops = queries.distances(self.empty, self.outline(placement), DOWN)
        return float(min(drops.min(), self.room.furnished.description.height))

    def collides(self, placement: Placement, clearance_m: float) -> bool:
        return self._obstacles.touch(self.target.solid(placement.scale), placement, clearance_m)

    def camera_is_free(self, position: Vector) -> bool:
        sides = zip(position, self.room.furnished.size, strict=True)
        inside = all(CAMERA_RADIUS_M <= value <= side - CAMERA_RADIUS_M for value, side in sides)
        return inside and not self._obstacles.touch_ball(position, CAMERA_RADIUS_M)

    @cached_property
    def _obstacles(self) -> Obstacles:
        return Obstacles([self.room.solids[index] for index in self.present])
