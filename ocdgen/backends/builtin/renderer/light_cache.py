"""A room's light, bounced to convergence once, on a coarse grid. It also sets the room's exposure."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.renderer.lighting import CELL_SIZE_M, RAY_OFFSET_M, cell_index, direct_light
from ocdgen.backends.builtin.renderer.scattering import sample_diffuse
from ocdgen.backends.builtin.renderer.surfaces import COARSE, Surface, reflectance, surface_at
from ocdgen.backends.builtin.tracing.native import Record, kernel
from ocdgen.backends.builtin.tracing.rays import FAR, trace_room
from ocdgen.backends.builtin.tracing.vectors import ONE, draw, load, on_sphere, step, store
from ocdgen.scene import Array

WALK_STEPS = 120_000
RESTART_EVERY = 64
BOUNCES = 10


@kernel
def _walk(world: Record, start: Any, cells: Any, direct: Any, colors: Any) -> None:
    """Bounce a ray about the room, which visits the surfaces that light can reach and no others.

    For each step, store the cell (-1 where the walk starts again), the direct light and the reflectance.
    """
    origin, direction = load(start), ONE
    for index in range(len(cells)):
        u, v, _, _ = draw(2 * index, 0)
        hit = trace_room(world, origin, direction)
        if index % RESTART_EVERY == 0 or hit.distance >= FAR:
            cells[index], origin, direction = -1, load(start), on_sphere(u, v, -1.0)
            continue
        found = surface_at(world, hit, origin, direction, COARSE)
        flat = found.flat_normal
        white = Surface(found.position, flat, flat, ONE, 1.0, 0.0, False, False, True, False, 0)
        cells[index] = cell_index(world, found)
        store(direct[index], direct_light(world, white, direction, draw(2 * index + 1, 0), 2))
        store(colors[index], reflectance(found, direction))
        origin, direction = step(found.position, flat, RAY_OFFSET_M), sample_diffuse(flat, u, v)


@kernel
def _bounce(cells: Any, direct: Any, colors: Any, light: Any, sums: Any) -> None:
    """Each step of the walk gathers the light that leaves the next one. `sums` gets totals and counts."""
    for index in range(len(cells) - 1):
        here, there = cells[index], cells[index + 1]
        if here >= 0 and there >= 0:
            for channel in range(3):
                sums[here, channel] += direct[index, channel] + colors[index + 1, channel] * light[there, channel]
            sums[here, 3] += 1


def build_light_cache(world: Record, bounds: Array, start: Array) -> tuple[NDArray[np.float32], Array]:
    """The (cells, 3) radiance of a white surface in each cell, and its mean over the lit, upward surfaces.

    Sets the grid in `world`. `start` is a point in the room's free space.
    """
    world.cell_origin = bounds[0] - CELL_SIZE_M / 3
    world.cell_counts = np.ceil((bounds[1] - world.cell_origin) / CELL_SIZE_M) + 1
    cells = np.empty(WALK_STEPS, np.int64)
    direct, colors = np.zeros((2, WALK_STEPS, 3))
    _walk(world, start, cells, direct, colors)

    visited, compact = np.unique(cells, return_inverse=True)  # -1 sorts first, and stays -1.
    visited, compact = visited[1:], compact - 1
    light = np.zeros((len(visited), 3))
    for _ in range(BOUNCES):
        sums = np.zeros((len(visited), 4))
        _bounce(compact, direct, colors, light, sums)
        light = sums[:, :3] / np.maximum(sums[:, 3:], 1)

    # Cells that the walk never met, such as the air around a lifted target, take the room's usual light.
    grid = np.empty((6 * math.prod(world.cell_counts), 3), np.float32)
    grid[:] = np.average(light, axis=0, weights=sums[:, 3])
    grid[visited[sums[:, 3] > 0]] = light[sums[:, 3] > 0]
    upward = light[compact[(cells >= 0) & (cells % 6 == 3)]]
    strength = upward.sum(axis=1)
    return grid, upward[strength >= np.quantile(strength, 0.6)].mean(axis=0)
