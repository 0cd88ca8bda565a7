"""A room's light, bounced to convergence once, on a coarse grid. It also sets the room's exposure."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.renderer.lamps import sampled_light
from ocdgen.backends.builtin.renderer.layout import read_color
from ocdgen.backends.builtin.renderer.sampling import draw
from ocdgen.backends.builtin.renderer.scattering import sample_diffuse
from ocdgen.backends.builtin.renderer.surfaces import COARSE, Surface, leaving, reflectance, surface_at
from ocdgen.backends.builtin.tracing.lanes import (
    COUNT,
    Ints,
    Triples,
    as_flags,
    as_floats,
    as_ints,
    floor,
    maximum,
    minimum,
    split,
    triple,
    where,
)
from ocdgen.backends.builtin.tracing.native import Struct, compiled, kernel
from ocdgen.backends.builtin.tracing.rays import FAR, trace, untraced
from ocdgen.backends.builtin.tracing.rows import (
    RowFormat,
    run_from,
)
from ocdgen.backends.builtin.tracing.vectors import (
    on_sphere,
    spread,
)
from ocdgen.scene import Array

CELL_SIZE_M = 0.2
WALK_STEPS = 128_000
RESTART_EVERY = 64
BOUNCES = 10
WELL_LIT_QUANTILE = 0.6
BRIGHTEST_CELL = 1.5
"""Times the light of well-lit places. The few rays that find a hot spot beside a lamp would show as specks, so what
it has beyond this is shared among all the cells."""
_UPWARD = 3


class _Step(NamedTuple):
    cell: Ints
    """-1 where the walk starts again."""
    direct: Triples
    color: Triples


_STEPS = RowFormat(_Step)
_write_step = _STEPS.write


@compiled
def _cell_index(world: Struct, surface: Surface) -> Ints:
    """The cache keeps a cell for each of the six ways that a surface in a cube of space can face."""
    x, y, z = split(surface.flat_normal)
    axis = where((abs(x) > abs(y)) & (abs(x) > abs(z)), 0, where(abs(y) > abs(z), 1, 2))
    cube = floor((surface.position - spread(world.cell_origin)) * (1 / CELL_SIZE_M))
    i, j, k = split(minimum(maximum(cube, 0.0), spread(world.cell_counts) - 1.0))
    index = (as_ints(i) * world.cell_counts[1] + as_ints(j)) * world.cell_counts[2] + as_ints(k)
    return 6 * index + 2 * axis + (where(axis == 0, x, where(axis == 1, y, z)) > 0.0)


@compiled
def cached_radiance(world: Struct, surface: Surface) -> Triples:
    """Roughly the light that a surface sends back."""
    return reflectance(surface) * read_color(world.cells, _cell_index(world, surface)).rgb


@kernel
def _walk(world: Struct, start: Any, steps: Any) -> None:
    """Bounce rays about the room, which visits the surfaces that light can reach and no others."""
    yes, no = as_flags(True), as_flags(False)
    ray = untraced(spread(start), triple(0.0, -1.0, 0.0))
    for first in range(0, len(steps), COUNT):
        index = run_from(first, len(steps))
        random = draw(world, index, as_ints(0), as_ints(2))
        ray = trace(world.layout, ray, yes, no, no)
        surface = surface_at(world, ray, as_floats(COARSE), 1.0, no)
        walking = (ray.distance < FAR) & (first % (RESTART_EVERY * COUNT) != 0)
        direct, _ = sampled_light(world, surface, random, walking, no, yes, as_floats(0.0))
        _write_step(steps, index, _Step(where(walking, _cell_index(world, surface), -1), direct, reflectance(surface)))
        afresh = untraced(spread(start), on_sphere(random.u, random.v, as_floats(-1.0)))
        ray = where(walking, leaving(surface, sample_diffuse(surface, random.u, random.v)), afresh)


@kernel
def _bounce(steps: Any, light: Any, sums: Any) -> None:
    """Each step of a walk gathers the light that leaves its next one. `sums` gets totals and counts."""
    for index in range(len(steps) - COUNT):
        here, there = steps[index], steps[index + COUNT]
        if here.cell >= 0 and there.cell >= 0:
            for channel in range(3):
                sums[here.cell, channel] += here.direct[channel] + there.color[channel] * light[there.cell, channel]
            sums[here.cell, 3] += 1


def build_light_cache(world: Struct, bounds: Array, start: Array) -> tuple[NDArray[np.float32], Array]:
    """The (cells, 3) radiance of a white surface in each cell, and its mean over the lit, upward surfaces.

    Sets the grid in `world`. `start` is a point in the room's free space.
    """
    world["cell_origin"] = bounds[0] - CELL_SIZE_M / 3
    world["cell_counts"] = np.ceil((bounds[1] - world["cell_origin"]) / CELL_SIZE_M) + 1
    steps = _STEPS.empty(WALK_STEPS)
    _walk(world, start, steps)

    cells = steps["cell"].copy()
    visited, compact = np.unique(cells, return_inverse=True)  # -1 sorts first, and stays -1.
    visited, steps["cell"] = visited[1:], compact - 1
    light = np.zeros((len(visited), 3))
    for _ in range(BOUNCES):
        sums = np.zeros((len(visited), 4))
        _bounce(steps, light, sums)
        light = sums[:, :3] / np.maximum(sums[:, 3:], 1)

    upward = light[steps["cell"][(cells >= 0) & (cells % 6 == _UPWARD)]]
    strength, visits = upward.sum(axis=1), sums[:, 3]
    usual = upward[strength >= np.quantile(strength, WELL_LIT_QUANTILE)].mean(axis=0)
    mean = np.average(light, axis=0, weights=visits)
    light /= np.maximum(light.sum(axis=1, keepdims=True) / (BRIGHTEST_CELL * usual.sum() + 1e-20), 1)
    light *= mean / (np.average(light, axis=0, weights=visits) + 1e-20)

    # Cells that the walk never met take the room's mean light.
    grid = np.empty((6 * math.prod(world["cell_counts"].tolist()), 3), np.float32)
    grid[:] = mean
    grid[visited[visits > 0]] = light[visits > 0]
    return grid, usual
