"""What a camera sees of a target and of the room round it."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.geometry.space import SOFT_TOLERANCE_M, Space
from ocdgen.backends.builtin.kit.model import unit
from ocdgen.backends.builtin.tracing import queries
from ocdgen.backends.builtin.tracing.bodies import Layout
from ocdgen.backends.builtin.tracing.native import kernel
from ocdgen.backends.builtin.tracing.rasters import Raster
from ocdgen.records import VisibleObject
from ocdgen.scene import DOWN, UP, Array, Camera, Placement, Resolution, Vector, vector

SILHOUETTE_GRID, SHADOW_GRID = 48, 28
SHADOW_REACH_M = 0.1
"""How far beyond the target's footprint a shadow still counts as beneath it."""
SAME_POINT_M = 2e-3
"""A ray that ends this near a point has reached it."""
WIDEST_FRAME = (2, 1)
BEHIND_CAMERA_PX = -1e9
MEASURING_RAYS = 256
_SQUARE = (np.indices((SHADOW_GRID, SHADOW_GRID)).reshape(2, -1).T + 0.5) / SHADOW_GRID - 0.5
_SPIRAL = _SQUARE[np.argsort((_SQUARE**2).sum(axis=1), kind="stable")]
"""The centres of a unit square's cells, from its middle outwards."""


@dataclass(frozen=True)
class Pose:
    center: Vector
    scale: float


def visible_fraction(space: Space, placement: Placement, camera: Camera) -> float:
    """A quick estimate of the share of the target's silhouette that nothing hides."""
    unit_frame = (2, 2)
    corners, layout = camera.project(placement.apply(space.target.extremes), unit_frame), space.holding(placement)
    rays = Raster.of(camera, unit_frame).spanning(corners.min(axis=0), corners.max(axis=0), SILHOUETTE_GRID).rays()
    covered = rays.take(np.flatnonzero(queries.aimed_at_target(layout, rays)))
    return np.count_nonzero(queries.traced(layout, covered, target=False)["on_target"]) / max(len(covered), 1)


def target_mask(space: Space, placement: Placement, camera: Camera, resolution: Resolution) -> NDArray[np.bool_]:
    """The pixels at whose centres the target is the first thing seen."""
    corners = camera.project(placement.apply(list(product(*space.target.body.bounds.T))), resolution)
    (left, top), (right, bottom) = np.clip([corners.min(axis=0), corners.max(axis=0) + 1], 0, resolution).astype(int)
    if corners.min() <= BEHIND_CAMERA_PX:
        left, top, right, bottom = 0, 0, *resolution
    mask = np.zeros(resolution[::-1], bool)
    if right > left and bottom > top:
        _, ids = queries.first_hits(
            space.holding(placement), camera, resolution, (left, top, right - left, bottom - top)
        )
        mask[top:bottom, left:right] = ids == queries.TARGET_ID
    return mask


def silhouette_area(space: Space, placement: Placement, camera: Camera, resolution: Resolution) -> int:
    """The pixels that the target would cover if nothing hid it."""
    corners = np.clip(camera.project(space.outline(placement), resolution), 0, resolution)
    (left, top), (right, bottom) = np.floor(corners.min(axis=0)).astype(int), np.ceil(corners.max(axis=0)).astype(int)
    raster, layout = Raster.of(camera, resolution), space.holding(placement)
    batches = raster.batches((left, top, right - left, bottom - top))
    return sum(int(queries.aimed_at_target(layout, raster.rays(pixels)).sum()) for pixels in batches)


def is_mirrored(space: Space, placement: Placement, camera: Camera) -> bool:
    """Whether the camera sees the target a second time, in a mirror."""
    for mirror in space.room.mirrors:
        images = mirror.reflect(placement.apply(space.target.solid(1.0).probes))
        directions = unit(images - camera.position)
        in_view = np.all(np.abs(camera.project(images, WIDEST_FRAME) / WIDEST_FRAME - 0.5) < 0.5, axis=1)
        distances = np.minimum(space.cast(camera.position, directions)[0], 100)
        if (in_view & mirror.holds(camera.position + directions * distances[:, None])).any():
            return True
    return False


def ground_in_view(space: Space, placement: Placement, camera: Camera, resolution: Resolution) -> tuple[Array, int]:
    """(n, 3) directions from the camera to the points that it sees of a grid on the surface beneath the target, from
    the middle outwards; and how many of the whole grid's points the target is straight above."""
    layout, points = space.holding(placement), placement.apply(space.target.extremes)
    low, high = points.min(axis=0), points.max(axis=0)
    starts = np.full((len(_SPIRAL), 3), low[1] - 1e-4)
    starts[:, ::2] = (low + high)[::2] / 2 + _SPIRAL * ((high - low)[::2] + 2 * SHADOW_REACH_M)
    beneath = queries.aimed_at_target(layout, queries.rays_along(starts, UP))
    drops = np.minimum(queries.distances(layout, starts, DOWN), space.room.furnished.description.height)
    fall = drops[beneath].min() if beneath.any() else drops[0]
    ground = (starts + drops[:, None] * DOWN)[np.abs(drops - fall) < SOFT_TOLERANCE_M]
    offsets, (x, y) = ground - camera.position, camera.project(ground, resolution).T
    lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    rays = queries.traced(layout, queries.rays_along(camera.position, offsets / lengths[:, None]))
    seen = (rays["distance"] > lengths - SAME_POINT_M) & (x >= 0) & (x < resolution[0]) & (y >= 0) & (y < resolution[1])
    return rays["direction"][seen], int(beneath.sum())


def measured_pose(layout: Layout, camera: Camera, mask: NDArray[np.bool_]) -> Pose | None:
    """Where the target of a picture is and how large, from the points of its model that the mask's rays meet.

    None if they meet too little of it to tell.
    """
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    centres = np.column_stack([columns, rows])[:: len(rows) // MEASURING_RAYS + 1] + 0.5
    pixels = np.concatenate([centres, centres + np.array([0.25, 0]), centres + np.array([0, 0.25])])
    rays = camera.rays(pixels, (mask.shape[1], mask.shape[0]))
    in_room, in_model = queries.points_on_target(layout, camera.position, rays)
    if len(in_room) < 3:
        return None
    # The likeliest scale and turn about the vertical between two sets of points (Umeyama 1991).
    here, there = in_room - in_room.mean(axis=0), in_model - in_model.mean(axis=0)
    scale = float(np.linalg.norm(here) / np.linalg.norm(there))
    (x, z), (model_x, model_z) = here.T[::2], there.T[::2]
    yaw_deg = np.degrees(np.arctan2(x @ model_z - z @ model_x, x @ model_x + z @ model_z))
    offset = Placement((0, 0, 0), float(yaw_deg), scale).apply(in_model.mean(axis=0))
    return Pose(vector(in_room.mean(axis=0) - offset), scale)


def visible_objects(space: Space, instances: NDArray[np.uint16]) -> tuple[VisibleObject, ...]:
    """All that an instance map shows, by id."""
    names = ["", space.target.target.class_name, *(piece.name for piece in space.room.furnished.pieces)]
    extents = np.tile([*instances.shape[::-1], 0, 0, 0], (len(names), 1))
    _extend(instances, extents)
    return tuple(
        VisibleObject(id=number, name=names[number], bbox=(left, top, right - left, bottom - top), pixels=pixels)
        for number, (left, top, right, bottom, pixels) in enumerate(extents.tolist())
        if number and pixels
    )


@kernel
def _extend(instances: Any, extents: Any) -> None:
    """Grow each id's row of left, top, right, bottom and pixel count."""
    height, width = instances.shape
    for y in range(height):
        start = 0
        for x in range(1, width + 1):
            if x == width or instances[y, x] != instances[y, start]:
                row = extents[instances[y, start]]
                row[0], row[1], row[2], row[3] = min(row[0], start), min(row[1], y), max(row[2], x), y + 1
                row[4] += x - start
                start = x
