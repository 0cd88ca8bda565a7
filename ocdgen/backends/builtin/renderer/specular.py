"""Seeing through glass and in mirrors, without noise.

A camera's ray follows the stronger branch at each smooth surface, and the surface where it ends is lit like any other.
The weaker branches take their light from the cache.
"""

from typing import Any, NamedTuple

import numpy as np

from ocdgen.backends.builtin.renderer.lamps import capped, lamps_along, meets_target
from ocdgen.backends.builtin.renderer.layout import read_color
from ocdgen.backends.builtin.renderer.light_cache import cached_radiance
from ocdgen.backends.builtin.renderer.scattering import split_at_glass
from ocdgen.backends.builtin.renderer.surfaces import SURFACES, Surface, leaving, lobes, surface_at, write_surface
from ocdgen.backends.builtin.tracing.lanes import (
    COUNT,
    Flags,
    Ints,
    Triples,
    as_flags,
    as_floats,
    as_ints,
    dot,
    minimum,
    some,
    where,
)
from ocdgen.backends.builtin.tracing.native import Struct, compiled, inlined, kernel
from ocdgen.backends.builtin.tracing.rays import Ray, read_ray, through_pixel, trace
from ocdgen.backends.builtin.tracing.rows import RowFormat, run_from
from ocdgen.backends.builtin.tracing.vectors import brightness, grey

MIRROR_ROUGHNESS = 0.05
MAX_TURNS = 22
"""Light that is trapped in glass for longer is lost, as it is from a whole path."""
FAINTEST_BRANCH = 0.004
SPECULAR_DENSITY = 1e12
"""Of a direction that no shadow ray could find."""


class Shading(NamedTuple):
    """How a ray's radiance follows from the light on the surface where it ends."""

    diffuse: Triples
    gloss: Triples
    glow: Triples
    """What it gets whatever that light: from self-lit surfaces, and from weaker branches."""
    finish: Ints
    """Of the first surface that it meets."""
    bent: Flags


SHADINGS = RowFormat(Shading)
read_shading, _write_shading = SHADINGS.read, SHADINGS.write


@inlined
def sees_backdrop(world: Struct, camera_ray: Ray, direction: Triples) -> Flags:
    """Whether a ray that has met only glass sees the backdrop. One that is turned back shows the room."""
    return (dot(direction, camera_ray.direction) > 0.0) & (world.backdrop != 0)


@compiled
def backdrop_behind(world: Struct, camera_ray: Ray) -> Triples:
    width, height = world.backdrop_size
    index = minimum(as_ints(camera_ray.y), height - 1) * width + minimum(as_ints(camera_ray.x), width - 1)
    return read_color(world.backdrop, index).rgb


@compiled
def _follow(
    world: Struct, camera_ray: Ray, surface: Surface, onward: Triples, tint: Triples, active: Flags
) -> tuple[Ray, Triples]:
    """The next hit from a smooth surface, and the light of the lamps or the backdrop on the way."""
    hidden = surface.glass & sees_backdrop(world, camera_ray, onward)
    to_target, no = active & meets_target(world, surface), as_flags(False)
    ray = trace(world.layout, leaving(surface, onward), active & ~hidden, to_target, no)
    light = tint * capped(lamps_along(world, ray, as_floats(SPECULAR_DENSITY), no), as_floats(1.0))
    if some(hidden):
        light = where(hidden, where(ray.on_target, 0.0, tint * backdrop_behind(world, camera_ray)), light)
    return through_pixel(ray, camera_ray.x, camera_ray.y), where(active, light, 0.0)


@compiled
def _weaker_branch(
    world: Struct, camera_ray: Ray, surface: Surface, onward: Triples, tint: Triples, active: Flags
) -> Triples:
    total = grey(as_floats(0.0))
    for _ in range(MAX_TURNS):
        ray, light = _follow(world, camera_ray, surface, onward, tint, active)
        surface = surface_at(world, ray, surface.footprint, 2.0, active)
        ending = cached_radiance(world, surface) + surface.color * surface.emission
        total += light + where(active & ~surface.glass, tint * ending, 0.0)
        active &= surface.glass
        if not some(active):
            break
        mirrored, refracted, share = split_at_glass(surface)
        onward, tint = where(share > 0.5, mirrored, refracted), tint * where(share > 0.5, 1.0, surface.color)
    return total


@inlined
def _is_smooth(surface: Surface) -> Flags:
    return surface.glass | surface.metallic & (surface.roughness <= MIRROR_ROUGHNESS)


@kernel
def _look(world: Struct, rays: Any, pixel_angle: float, blur: float, surfaces: Any, shadings: Any) -> None:
    for first in range(0, len(rays), COUNT):
        index = run_from(first, len(rays))
        camera_ray = read_ray(rays, index)
        surface = surface_at(world, camera_ray, camera_ray.distance * pixel_angle, blur, as_flags(False))
        finish, bent, tint = surface.finish, _is_smooth(surface), grey(as_floats(1.0))
        glow, active = surface.color * surface.emission, bent
        if world.backdrop:
            glow = where(camera_ray.on_target, glow, backdrop_behind(world, camera_ray))
        for _ in range(MAX_TURNS):
            if not some(active):
                break
            mirrored, refracted, share = split_at_glass(surface)
            reflects = ~surface.glass | (share > 0.5)
            back, through = where(surface.glass, share, lobes(surface)[1]), surface.color * (1.0 - share)
            weaker = tint * where(reflects, through, back)
            forks = active & surface.glass & (brightness(weaker) > FAINTEST_BRANCH)
            if some(forks):
                glow += _weaker_branch(world, camera_ray, surface, where(reflects, refracted, mirrored), weaker, forks)
            tint *= where(active, where(reflects, back, through), 1.0)
            ray, light = _follow(world, camera_ray, surface, where(reflects, mirrored, refracted), tint, active)
            footprint = surface.footprint + ray.distance * pixel_angle
            surface = where(active, surface_at(world, ray, footprint, blur, surface.glass), surface)
            glow += light + where(active, tint * surface.color * surface.emission, 0.0)
            active &= _is_smooth(surface)
        (diffuse, gloss), tint = lobes(surface), where(active, 0.0, tint)
        write_surface(surfaces, index, surface)
        _write_shading(shadings, index, Shading(tint * diffuse, tint * gloss, glow, finish, bent))


def look(world: Struct, rays: np.ndarray, pixel_angle: float, blur: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """For traced camera rays, the `SURFACES` where they end and their `SHADINGS`."""
    surfaces, shadings = SURFACES.empty(len(rays)), SHADINGS.empty(len(rays))
    _look(world, rays, pixel_angle, blur, surfaces, shadings)
    return surfaces, shadings
