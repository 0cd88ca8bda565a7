"""Batches of rays, for Python."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocdgen.backends.builtin.tracing import embree
from ocdgen.backends.builtin.tracing.bodies import Layout
from ocdgen.backends.builtin.tracing.native import Record, kernel
from ocdgen.backends.builtin.tracing.rays import FAR, lane_hit, miss, or_target, trace_room
from ocdgen.backends.builtin.tracing.vectors import dot, load, normalized, store
from ocdgen.backends.builtin.tracing.views import TILE, Box, trace_tile, view_of
from ocdgen.scene import Array, Camera, Resolution

TARGET_TRIANGLE = -1


@kernel
def _cast(world: Record, origins: Any, directions: Any, distances: Any, normals: Any) -> None:
    for index in range(len(origins)):
        hit = trace_room(world, load(origins[index]), load(directions[index]))
        distances[index] = hit.distance if hit.distance < FAR else np.inf
        store(normals[index], normalized(hit.normal))


@kernel
def _silhouette(world: Record, origins: Any, directions: Any, covered: Any, visible: Any) -> None:
    for index in range(len(origins)):
        origin, direction = load(origins[index]), load(directions[index])
        hit = or_target(world, origin, direction, miss())
        covered[index] = hit.on_target
        visible[index] = hit.on_target and hit.distance < trace_room(world, origin, direction).distance


@kernel
def _target_hits(world: Record, origins: Any, directions: Any, distances: Any, triangles: Any, weights: Any) -> None:
    for index in range(len(origins)):
        hit = or_target(world, load(origins[index]), load(directions[index]), miss())
        distances[index], triangles[index] = hit.distance, hit.triangle
        store(weights[index], (1 - hit.u - hit.v, hit.u, hit.v))


@kernel
def _first_hits(world: Record, view: Record, left: int, top: int, forward: Any, depth: Any, triangles: Any) -> None:
    packet, (height, width) = embree.new_packet(), depth.shape
    for row in range(0, height, TILE):
        for column in range(0, width, TILE):
            trace_tile(world, view, packet, left + column + 0.5, top + row + 0.5, 1.0)
            for lane in range(embree.PACKET_SIZE):
                x, y = column + lane % TILE, row + lane // TILE
                direction, hit = lane_hit(world, packet, lane)
                if x < width and y < height and hit.distance < FAR:
                    depth[y, x] = hit.distance * dot(direction, load(forward))
                    triangles[y, x] = TARGET_TRIANGLE if hit.on_target else hit.triangle


def ray_arrays(origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Array]:
    """Both as (n, 3) arrays; either may be one point."""
    first, second = np.broadcast_arrays(np.atleast_2d(np.asarray(origins)), np.atleast_2d(np.asarray(directions)))
    return np.array(first, float, order="C"), np.array(second, float, order="C")


def cast(layout: Layout, origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Array]:
    """(n,) distances to the room along unit directions, infinite for a miss, and (n, 3) outward normals."""
    starts, ways = ray_arrays(origins, directions)
    distances, normals = np.empty(len(starts)), np.empty_like(starts)
    _cast(layout.record, starts, ways, distances, normals)
    return distances, normals


def silhouette(
    layout: Layout, origins: ArrayLike, directions: ArrayLike
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which rays would hit the target in empty space, and which do hit it first in the room."""
    starts, ways = ray_arrays(origins, directions)
    covered, visible = np.empty((2, len(starts)), bool)
    _silhouette(layout.record, starts, ways, covered, visible)
    return covered, visible


def points_on_target(layout: Layout, origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Array]:
    """Where rays meet the target in empty space: (n, 3) points in the room, and the same points in its model."""
    assert layout.target
    starts, ways = ray_arrays(origins, directions)
    distances, triangles, weights = np.empty(len(starts)), np.empty(len(starts), np.int64), np.empty_like(starts)
    _target_hits(layout.record, starts, ways, distances, triangles, weights)
    met, model = distances < FAR, layout.target.model
    corners = model.vertices[model.faces[triangles[met]]]
    return starts[met] + ways[met] * distances[met, None], (corners * weights[met, :, None]).sum(axis=1)


def first_hits(
    layout: Layout, camera: Camera, resolution: Resolution, box: Box | None = None
) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """For each pixel, or each in `box`: metres along the view axis, or 0 for a miss; and the room's triangle or
    `TARGET_TRIANGLE`."""
    left, top, width, height = box or (0, 0, *resolution)
    depth, triangles = np.zeros((height, width), np.float32), np.zeros((height, width), np.int32)
    _first_hits(layout.record, view_of(camera, resolution), left, top, camera.axes()[2], depth, triangles)
    return depth, triangles
