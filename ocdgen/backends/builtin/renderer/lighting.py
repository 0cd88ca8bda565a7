"""The light on tables of surfaces, apart from their colours, so that it can be smoothed and shared between pixels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.renderer.lamps import (
    SMALL_LAMP_M,
    broad_light,
    capped,
    crisp_light,
    meets_target,
    sampled_light,
)
from ocdgen.backends.builtin.renderer.layout import Rgb, write_color
from ocdgen.backends.builtin.renderer.paths import SHARP_ROUGHNESS, Start, light_along
from ocdgen.backends.builtin.renderer.sampling import draw, pixel_key
from ocdgen.backends.builtin.renderer.scattering import sample_diffuse, sample_gloss
from ocdgen.backends.builtin.renderer.smoothing import Signals
from ocdgen.backends.builtin.renderer.specular import read_shading
from ocdgen.backends.builtin.renderer.surfaces import NO_KIND, leaving, lobes, read_surface
from ocdgen.backends.builtin.tracing.lanes import (
    COUNT,
    Floats,
    Triples,
    as_flags,
    as_floats,
    as_ints,
    dot,
    minimum,
    some,
    where,
)
from ocdgen.backends.builtin.tracing.native import Struct, kernel
from ocdgen.backends.builtin.tracing.rasters import Indices
from ocdgen.backends.builtin.tracing.rays import FAR, read_ray
from ocdgen.backends.builtin.tracing.rows import RowFormat, pick, run_from
from ocdgen.backends.builtin.tracing.vectors import brightness, spread

TARGET_REACH = (3.0, 5.0)
"""In radii of the target. Between these distances it stops changing the bounce light, of which it holds about 1%."""
GLOSS_EAGERNESS = 4.0
"""A reflection is traced with this many times the gloss's share of the surface's colour."""
CAUTION = 4.0
"""With so few paths, bright ones are capped this many times lower than in a reference."""
BROAD_DOUBTS = (0.06, 0.4)
"""The relative noise of a base's and a gloss's broad light, beyond what its few rays can tell."""
_TINY = 1e-4


class Lighting(NamedTuple):
    """The radiance that a white diffuse base and a fully reflecting gloss would have."""

    diffuse: Triples
    gloss: Triples


LIGHTINGS = RowFormat(Lighting)
read_lighting, write_lighting = LIGHTINGS.read, LIGHTINGS.write


class _Signal(NamedTuple):
    diffuse: Triples
    diffuse_variance: Floats
    gloss: Triples
    gloss_variance: Floats


_write_signal = RowFormat(_Signal).write


@kernel
def _crisp(world: Struct, surfaces: Any, indices: Any, samples: Any, refine: bool, lightings: Any) -> None:
    for first in range(0, len(indices), COUNT):
        slot = run_from(first, len(indices))
        surface = read_surface(surfaces, pick(indices, slot))
        random = draw(world, surface.key, pick(samples, slot), as_ints(1))
        diffuse, gloss = crisp_light(world, surface, random, surface.kind != NO_KIND, refine)
        write_lighting(lightings, slot, Lighting(diffuse, gloss / (lobes(surface)[1] + _TINY)))


@kernel
def _broad(world: Struct, surfaces: Any, signals: Any) -> None:
    for first in range(0, len(surfaces), COUNT):
        index = run_from(first, len(surfaces))
        surface = read_surface(surfaces, index)
        random = draw(world, surface.key, as_ints(0), as_ints(1))
        diffuse, gloss, variance = broad_light(world, surface, random, surface.kind != NO_KIND)
        gloss /= lobes(surface)[1] + _TINY
        base_doubt, gloss_doubt = BROAD_DOUBTS[0] * brightness(diffuse), BROAD_DOUBTS[1] * brightness(gloss)
        _write_signal(
            signals, index, _Signal(diffuse, variance + base_doubt * base_doubt, gloss, gloss_doubt * gloss_doubt)
        )


@kernel
def _soft(world: Struct, surfaces: Any, indices: Any, samples: Any, broad: bool, lightings: Any) -> None:
    yes, own_below_m = as_flags(True), as_floats(SMALL_LAMP_M if broad else FAR)
    for first in range(0, len(indices), COUNT):
        slot = run_from(first, len(indices))
        surface, sample = read_surface(surfaces, pick(indices, slot)), pick(samples, slot)
        random, active = draw(world, surface.key, sample, as_ints(0)), surface.kind != NO_KIND
        (base, coat), by_target = lobes(surface), meets_target(world, surface)
        diffuse, gloss = sampled_light(world, surface, random, active, by_target, as_flags(broad), own_below_m)
        diffuse, gloss = capped(diffuse, brightness(base)), capped(gloss, as_floats(1.0)) / (coat + _TINY)

        offset = surface.position - spread(world.layout.target_center)
        reach = (TARGET_REACH[0] + (TARGET_REACH[1] - TARGET_REACH[0]) * random.survival) * world.layout.target_radius
        in_reach, sharp = dot(offset, offset) < reach * reach, surface.roughness < SHARP_ROUGHNESS
        start = Start(surface.key, sample, CAUTION * brightness(base), ~yes, ~yes, as_floats(0.0), by_target & in_reach)
        ray = leaving(surface, sample_diffuse(surface, random.u, random.v))
        if some(active & ~surface.metallic):
            diffuse += light_along(world, ray, start, active & ~surface.metallic, yes)

        chance = minimum(GLOSS_EAGERNESS * (1 + sharp) * brightness(coat) / (brightness(base + coat) + _TINY), 1.0)
        reflects = active & (random.lobe < chance)
        if some(reflects):
            onward, weight, density = sample_gloss(surface, random.u, random.v)
            seen = CAUTION * brightness(weight) / chance
            start = Start(surface.key, sample, seen, yes, sharp, density, by_target & (in_reach | sharp))
            light = light_along(world, leaving(surface, onward), start, reflects, yes)
            gloss += where(reflects, light * weight / ((coat + _TINY) * chance), 0.0)
        write_lighting(lightings, slot, Lighting(diffuse, gloss))


@kernel
def _compose(shadings: Any, crisp: Any, soft: Any, radiance: Any) -> None:
    for first in range(0, len(shadings), COUNT):
        index = run_from(first, len(shadings))
        shading, one, other = read_shading(shadings, index), read_lighting(crisp, index), read_lighting(soft, index)
        lit = shading.diffuse * (one.diffuse + other.diffuse) + shading.gloss * (one.gloss + other.gloss)
        write_color(radiance, index, Rgb(shading.glow + lit))


@kernel
def _whole_paths(world: Struct, rays: Any, samples: Any, radiance: Any) -> None:
    yes, one = as_flags(True), as_floats(1.0)
    for first in range(0, len(rays), COUNT):
        index = run_from(first, len(rays))
        ray = read_ray(rays, index)
        start = Start(pixel_key(ray.x, ray.y), pick(samples, index), one, ~yes, yes, one, yes)
        write_color(radiance, index, Rgb(light_along(world, ray, start, yes, ~yes)))


Lightings = NDArray[np.float32]
"""(n, 6): rows of `Lighting`."""


def crisp_lighting(
    world: Struct, surfaces: np.ndarray, indices: Indices, samples: Indices, *, refine: bool
) -> Lightings:
    """From the small lamps, on the surfaces at `indices`. `samples` numbers the samples of each one's pixel."""
    lightings = np.empty((len(indices), 6), np.float32)
    _crisp(world, surfaces, indices, samples, refine, lightings)
    return lightings


def broad_lighting(world: Struct, surfaces: np.ndarray) -> Signals:
    """From the large lamps."""
    signals = np.empty((len(surfaces), 8), np.float32)
    _broad(world, surfaces, signals)
    return signals


def soft_lighting(
    world: Struct, surfaces: np.ndarray, indices: Indices, samples: Indices, *, broad: bool = True
) -> Lightings:
    """One noisy estimate for each index of the rest: faint lamps, bounces, reflections, and the `broad` light."""
    lightings = np.empty((len(indices), 6), np.float32)
    _soft(world, surfaces, indices, samples, broad, lightings)
    return lightings


def compose(shadings: np.ndarray, crisp: Lightings, soft: Lightings) -> NDArray[np.float32]:
    """(n, 3) radiance."""
    radiance = np.empty((len(shadings), 3), np.float32)
    _compose(shadings, crisp, soft, radiance)
    return radiance


def whole_paths(world: Struct, rays: np.ndarray, samples: Indices) -> NDArray[np.float32]:
    """(n, 3) radiance along untraced camera rays, from one full-length path each, with unfiltered textures."""
    radiance = np.empty((len(rays), 3), np.float32)
    _whole_paths(world, rays, samples, radiance)
    return radiance
