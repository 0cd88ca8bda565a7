"""Batches of rays, for Python."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocdgen.backends.builtin.kit.model import unit
from ocdgen.backends.builtin.tracing.bodies import Layout
from ocdgen.backends.builtin.tracing.lanes import COUNT, as_flags
from ocdgen.backends.builtin.tracing.native import Struct, kernel
from ocdgen.backends.builtin.tracing.rasters import PixelBox, Raster
from ocdgen.backends.builtin.tracing.rays import FAR, RAYS, read_ray, trace, write_ray
from ocdgen.backends.builtin.tracing.rows import run_from
from ocdgen.scene import Array, Camera, Resolution

NOTHING_ID, TARGET_ID, FIRST_PIECE_ID = 0, 1, 2


@kernel
def _trace_all(layout: Struct, rays: Any, to_room: bool, to_target: bool) -> None:
    for first in range(0, len(rays), COUNT):
        index = run_from(first, len(rays))
        hit = trace(layout, read_ray(rays, index), as_flags(to_room), as_flags(to_target), as_flags(True))
        write_ray(rays, index, hit)


def traced(layout: Layout, rays: np.ndarray, *, room: bool = True, target: bool = True) -> np.ndarray:
    """Fill in the hits of a table of `RAYS`, and return it."""
    _trace_all(layout.record, rays, room, target)
    return rays


def rays_along(origins: ArrayLike, directions: ArrayLike) -> np.ndarray:
    """A table of `RAYS`, from (n, 3) origins and unit directions. Either may be one point."""
    sizes = np.size(origins), np.size(directions)
    rays = np.zeros(max(sizes) // 3 if all(sizes) else 0, RAYS.dtype)
    rays["origin"], rays["direction"], rays["distance"] = origins, directions, FAR
    return rays


def distances(layout: Layout, origins: ArrayLike, directions: ArrayLike) -> Array:
    """(n,) to the room along unit directions, infinite for a miss."""
    return _lengths(traced(layout, rays_along(origins, directions), target=False))


def cast(layout: Layout, origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Array]:
    """`distances`, and (n, 3) outward normals."""
    rays = traced(layout, rays_along(origins, directions), target=False)
    return _lengths(rays), unit(rays["normal"].astype(float))


def _lengths(rays: np.ndarray) -> Array:
    lengths = rays["distance"].astype(float)
    lengths[lengths >= FAR] = np.inf
    return lengths


def aimed_at_target(layout: Layout, rays: np.ndarray) -> NDArray[np.bool_]:
    """Which of a table's rays would hit the target in empty space. It fills in those hits."""
    return traced(layout, rays, room=False)["on_target"] != 0


def points_on_target(layout: Layout, origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Array]:
    """Where rays meet the target in empty space: (n, 3) points in the room, and the same points in its model."""
    assert layout.target
    rays, model = traced(layout, rays_along(origins, directions), room=False), layout.target.model
    met = rays[rays["on_target"] != 0]
    weights = np.column_stack([1 - met["u"] - met["v"], met["u"], met["v"]])
    in_room = met["origin"] + met["direction"] * met["distance"].astype(float)[:, None]
    return in_room, (model.vertices[model.faces[met["triangle"]]] * weights[..., None]).sum(axis=1)


@kernel
def _identify(rays: Any, piece_of_triangle: Any, ids: Any) -> None:
    for index in range(len(rays)):
        ray = rays[index]
        if ray.on_target or ray.distance >= FAR:
            ids[index] = TARGET_ID if ray.on_target else NOTHING_ID
        else:
            ids[index] = FIRST_PIECE_ID + piece_of_triangle[ray.triangle]


def instance_ids(layout: Layout, rays: np.ndarray) -> NDArray[np.uint16]:
    """What each traced ray hit: `NOTHING_ID`, `TARGET_ID`, or `FIRST_PIECE_ID` and up for the room's pieces."""
    ids = np.empty(len(rays), np.uint16)
    _identify(rays, layout.room.model_of_triangle, ids)
    return ids


def first_hits(
    layout: Layout, camera: Camera, resolution: Resolution, box: PixelBox | None = None
) -> tuple[NDArray[np.float32], NDArray[np.uint16]]:
    """For each pixel, or each in `box`: metres along the view axis, or 0 for a miss; and `instance_ids`."""
    raster, forward, depths, ids = Raster.of(camera, resolution), camera.axes()[2].astype(np.float32), [], []
    for pixels in raster.batches(box):
        rays = traced(layout, raster.rays(pixels))
        ids.append(instance_ids(layout, rays))
        depths.append(rays["distance"] * np.einsum("ij,j", rays["direction"], forward) * (ids[-1] != NOTHING_ID))
    width = box[2] if box else resolution[0]
    return np.concatenate(depths).reshape(-1, width), np.concatenate(ids).reshape(-1, width)
