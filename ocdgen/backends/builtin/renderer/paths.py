"""Light transport: one path tracer, which may end its paths early in the room's light cache."""

from typing import NamedTuple

from ocdgen.backends.builtin.renderer.lamps import capped, lamps_along, meets_target, sampled_light
from ocdgen.backends.builtin.renderer.light_cache import cached_radiance
from ocdgen.backends.builtin.renderer.sampling import draw
from ocdgen.backends.builtin.renderer.scattering import sample_diffuse, sample_gloss, split_at_glass
from ocdgen.backends.builtin.renderer.specular import SPECULAR_DENSITY, backdrop_behind, sees_backdrop
from ocdgen.backends.builtin.renderer.surfaces import COARSE, leaving, lobes, surface_at
from ocdgen.backends.builtin.tracing.lanes import (
    Flags,
    Floats,
    Ints,
    Triples,
    as_flags,
    as_floats,
    as_ints,
    maximum,
    minimum,
    some,
    split,
    where,
)
from ocdgen.backends.builtin.tracing.native import Struct, compiled
from ocdgen.backends.builtin.tracing.rays import FAR, Ray, trace
from ocdgen.backends.builtin.tracing.vectors import brightness, fraction, grey

MAX_PATH_LENGTH = 24
SHARP_ROUGHNESS = 0.3
"""Smoother reflections would show the cache's cells, so their paths go on."""
SHORT_BOUNCE_M = 0.2
"""A shorter one ends too near its start for the cache to know of the shade there, so its path goes on."""
MAX_SHORT_BOUNCES = 4
SURVIVAL = 1.5
"""A path goes on with this many times the share of light that it still carries."""


class Start(NamedTuple):
    """How a path begins."""

    key: Ints
    sample: Ints
    weight: Floats
    """Roughly how much of its light reaches the camera."""
    glossy: Flags
    sharp: Flags
    density: Floats
    """With which a glossy path's direction was drawn."""
    meets_target: Flags


@compiled
def light_along(world: Struct, first: Ray, start: Start, active: Flags, fast: Flags) -> Triples:
    """One estimate of the radiance that arrives along a ray.

    A `fast` path leaves a surface, and ends in the light cache after its first long, rough bounce. Any other leaves
    the camera, and runs to its end.
    """
    cached, no, zero = some(fast), as_flags(False), as_floats(0.0)
    total, carried, ray = grey(as_floats(0.0)), grey(as_floats(1.0)), first
    glossy, sharp, density, by_target = start.glossy, start.sharp, start.density, start.meets_target
    scattered, behind_glass, only_glass = fast & ~glossy, no, ~fast
    for length in range(MAX_PATH_LENGTH):
        hidden = active & only_glass & sees_backdrop(world, first, ray.direction)
        ray = trace(world.layout, ray, active & ~hidden, active & by_target, ~fast & (length == 0))
        if some(hidden):
            total += where(hidden & ~ray.on_target, carried * backdrop_behind(world, first), 0.0)
        shines = active & glossy & ~hidden & ~(scattered & behind_glass)
        if some(shines):
            lamps = lamps_along(world, ray, density, fast & (scattered | (length == 0)))
            total += where(shines, capped(carried * lamps, start.weight), 0.0)
        active &= ray.distance < FAR
        surface = surface_at(world, ray, where(fast, where(sharp, 0.01, COARSE), 0.0), 1.0, behind_glass)
        total += where(active & ~scattered, carried * surface.color * surface.emission, 0.0)
        if cached:
            near = (ray.on_target | (ray.distance < SHORT_BOUNCE_M)) & (length < MAX_SHORT_BOUNCES)
            ends = active & ~sharp & ~near
            total += where(ends, carried * cached_radiance(world, surface), 0.0)
            active &= ~ends
        if not some(active):
            break

        random = draw(world, start.key, start.sample, as_ints(length + cached))
        by_target = meets_target(world, surface) & (start.meets_target | ~fast)
        (diffuse, gloss), opaque = lobes(surface), active & ~surface.glass
        on_base, on_gloss = sampled_light(world, surface, random, opaque, by_target, ~fast & (length == 0), zero)
        total += where(opaque, capped(carried * (diffuse * on_base + on_gloss), start.weight), 0.0)

        share = brightness(gloss) * maximum(2.5 - 2.5 * surface.roughness, 1.0)
        share /= share + brightness(diffuse) + 1e-9
        glossy = surface.glass | (random.lobe < share)
        sharp = glossy & (surface.roughness < SHARP_ROUGHNESS)
        onward, weight = sample_diffuse(surface, random.u, random.v), diffuse / (1.0 - share + 1e-9)
        if some(opaque & glossy):
            bounced, gloss_weight, density = sample_gloss(surface, random.u, random.v)
            onward, weight = where(glossy, bounced, onward), where(glossy, gloss_weight / (share + 1e-9), weight)
        if some(active & surface.glass):
            mirrored, refracted, share = split_at_glass(surface)
            onward = where(surface.glass, where(random.lobe < share, mirrored, refracted), onward)
            weight = where(surface.glass, where(random.lobe < share, 1.0, surface.color), weight)
            density = where(surface.glass, SPECULAR_DENSITY, density)
        carried *= weight
        scattered, behind_glass, only_glass = scattered | ~glossy, surface.glass, only_glass & surface.glass
        if length > 0 or cached:
            red, green, blue = split(carried)
            chance = minimum(maximum(maximum(red, green), blue) * SURVIVAL, 1.0)
            active &= fraction(random.survival + 0.5 * random.lobe) < chance
            carried = where(active, carried / chance, 0.0)
        ray = leaving(surface, onward)
        if not some(active):
            break
    return total
