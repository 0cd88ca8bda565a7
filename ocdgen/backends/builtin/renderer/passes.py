"""The kernels that make a picture. `frames.py` runs them in order."""

import math
from typing import Any

from ocdgen.backends.builtin.renderer.lighting import radiance_from
from ocdgen.backends.builtin.renderer.surfaces import Surface, reflectance, surface_at
from ocdgen.backends.builtin.renderer.tone import WHITE, display
from ocdgen.backends.builtin.tracing import embree
from ocdgen.backends.builtin.tracing.native import Record, inlined, kernel
from ocdgen.backends.builtin.tracing.rays import FAR, lane_hit, trace
from ocdgen.backends.builtin.tracing.vectors import (
    ZERO,
    Vec,
    add,
    brightness,
    div,
    dot,
    load,
    mul,
    scale,
    scramble,
    step,
    store,
    sub,
)
from ocdgen.backends.builtin.tracing.views import TILE, pixel_ray, trace_tile

EDGE_OFFSETS = ((0.375, 0.125), (0.875, 0.375), (0.625, 0.875), (0.125, 0.625))
SLIVER_SAMPLES = 4
"""Paths for each ray that meets a seam, bevel or wire too thin for the coarse pass."""
MIN_LIKENESS = 0.02
MIN_COMPANY = 2.2
"""A coarse sample with fewer like neighbours than this is a sliver's, and the denoiser will have blurred it."""


@kernel
def sample_paths(
    world: Record, view: Record, left: int, top: int, offsets: Any, first: int, cached: bool, sums: Any
) -> None:
    """Add a path for each of the (n, 2) sub-pixel offsets to a window of the image.

    `sums` is (3, height, width, 3): radiance, then reflectance and normals as guides for denoising.
    """
    packet, (height, width) = embree.new_packet(), sums.shape[1:3]
    footprint_angle = view.pixel_angle * (0.6 if cached else 0.0)
    for row in range(0, height, TILE):
        for column in range(0, width, TILE):
            for sample in range(len(offsets)):
                trace_tile(
                    world,
                    view,
                    packet,
                    left + column + offsets[sample, 0],
                    top + row + offsets[sample, 1],
                    1.0,
                )
                for lane in range(embree.PACKET_SIZE):
                    x, y = column + lane % TILE, row + lane // TILE
                    direction, hit = lane_hit(world, packet, lane)
                    if x >= width or y >= height or hit.distance >= FAR:
                        continue
                    footprint = hit.distance * footprint_angle
                    surface = surface_at(world, hit, load(view.eye), direction, footprint)
                    key = scramble((top + y) << 16 | (left + x))
                    radiance = radiance_from(world, surface, direction, footprint, key, first + sample, cached)
                    for layer, value in enumerate((radiance, reflectance(surface, direction), surface.normal)):
                        store(sums[layer, y, x], add(load(sums[layer, y, x]), value))


@inlined
def _light_on(
    world: Record, surface: Surface, direction: Vec, footprint: float, key: int, first: int, samples: int
) -> Vec:
    """Radiance divided by reflectance, which is smooth enough to denoise and enlarge."""
    total = ZERO
    for sample in range(first, first + samples):
        total = add(total, radiance_from(world, surface, direction, footprint, key, sample, True))
    return div(scale(total, 1 / samples), reflectance(surface, direction))


@inlined
def _samples_for(surface: Surface) -> int:
    """Reflections are noisier than diffuse light, and on metal or a dark screen they are all there is."""
    if surface.glass:
        return 4
    return 3 if surface.metallic or (surface.roughness < 0.3 and brightness(surface.color) < 0.05) else 1


@kernel
def coarse_light(world: Record, view: Record, light: Any, normals: Any, positions: Any, materials: Any) -> None:
    """Light at every few pixels, and the surface that it belongs to. Sizes are whole tiles."""
    packet, (height, width), pitch = embree.new_packet(), materials.shape, view.coarse_step
    for row in range(0, height, TILE):
        for column in range(0, width, TILE):
            trace_tile(world, view, packet, (column + 0.5) * pitch, (row + 0.5) * pitch, pitch)
            for lane in range(embree.PACKET_SIZE):
                x, y = column + lane % TILE, row + lane // TILE
                direction, hit = lane_hit(world, packet, lane)
                if hit.distance >= FAR:
                    materials[y, x] = -1
                    continue
                footprint = hit.distance * view.pixel_angle * pitch
                surface = surface_at(world, hit, load(view.eye), direction, footprint)
                samples = _samples_for(surface)
                store(
                    light[y, x],
                    _light_on(world, surface, direction, footprint, scramble(y << 16 | x), 0, samples),
                )
                store(normals[y, x], surface.normal)
                store(positions[y, x], surface.position)
                materials[y, x] = surface.material


@inlined
def _likeness(position: Vec, normal: Vec, material: int, footprint: float, coarse: Any, x: int, y: int) -> float:
    """How well a coarse sample's light stands for a surface's, from 0 to 1."""
    _, normals, positions, materials = coarse
    if materials[y, x] != material:
        return 0.0
    aligned = max(dot(load(normals[y, x]), normal), 0.0)
    apart = dot(sub(load(positions[y, x]), position), normal) / footprint
    return ((aligned * aligned) ** 2) ** 2 / (1 + apart * apart)


@kernel
def find_slivers(view: Record, coarse: Any, slivers: Any) -> None:
    """Mark the coarse samples that are unlike those around them."""
    _, normals, positions, materials = coarse
    height, width = materials.shape
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            position, normal, material = load(positions[y, x]), load(normals[y, x]), materials[y, x]
            offset = sub(position, load(view.eye))
            footprint, company = math.sqrt(dot(offset, offset)) * view.pixel_angle + 1e-9, 0.0
            for right, down in ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)):
                company += _likeness(position, normal, material, footprint, coarse, x + right, y + down)
                if company >= MIN_COMPANY:
                    break
            slivers[y, x] = company < MIN_COMPANY


@inlined
def _nearby_light(
    view: Record, surface: Surface, footprint: float, coarse: Any, x: float, y: float
) -> tuple[Vec, bool]:
    """Light interpolated from the four nearest coarse samples, and whether any was of this surface."""
    height, width = coarse[3].shape
    x, y = max(x / view.coarse_step - 0.5, 0.0), max(y / view.coarse_step - 0.5, 0.0)
    left, top = min(int(x), width - 2), min(int(y), height - 2)
    across, down = min(x - left, 1.0), min(y - top, 1.0)
    total, weights = ZERO, 0.0
    for row in range(top, top + 2):
        for column in range(left, left + 2):
            weight = (across if column > left else 1 - across) * (down if row > top else 1 - down) + 0.03
            weight *= _likeness(surface.position, surface.normal, surface.material, footprint, coarse, column, row)
            total, weights = step(total, load(coarse[0][row, column]), weight), weights + weight
    return scale(total, 1 / (weights + 1e-12)), weights > MIN_LIKENESS


@kernel
def resolve_pixels(world: Record, view: Record, coarse: Any, image: Any, materials: Any, nearness: Any) -> None:
    """One ray through each pixel's centre gives its colour, material (odd on the target) and inverse depth.

    The colour is the ray's own reflectance times nearby coarse light. Where there is none, the inverse
    depth is set to 0 and the colour is left to `smooth_edges`.
    """
    packet, (height, width) = embree.new_packet(), materials.shape
    for row in range(0, height, TILE):
        for column in range(0, width, TILE):
            trace_tile(world, view, packet, column + 0.5, row + 0.5, 1.0)
            for lane in range(embree.PACKET_SIZE):
                x, y = column + lane % TILE, row + lane // TILE
                direction, hit = lane_hit(world, packet, lane)
                if x >= width or y >= height or hit.distance >= FAR:
                    continue
                footprint = hit.distance * view.pixel_angle
                surface = surface_at(world, hit, load(view.eye), direction, footprint)
                light, found = _nearby_light(view, surface, footprint, coarse, x + 0.5, y + 0.5)
                radiance = mul(light, reflectance(surface, direction))
                materials[y, x], nearness[y, x] = surface.material, found / hit.distance
                for channel in range(3):
                    image[y, x, channel] = display(radiance[channel])


@kernel
def smooth_edges(world: Record, view: Record, coarse: Any, pixels: Any, image: Any) -> None:
    """Anti-alias the (n, 2) pixels (x, y) with four rays each. n is a multiple of four."""
    packet = embree.new_packet()
    for first in range(0, len(pixels), 4):
        for lane in range(embree.PACKET_SIZE):
            (x, y), (right, down) = pixels[first + lane // 4], EDGE_OFFSETS[lane % 4]
            embree.aim_lane(packet, lane, load(view.eye), pixel_ray(view, x + right, y + down), FAR, world.room.shown)
        embree.intersect_packet(world, world.room.bvh, packet)
        for pixel in range(4):
            (x, y), total = pixels[first + pixel], ZERO
            for sample in range(4):
                right, down = EDGE_OFFSETS[sample]
                direction, hit = lane_hit(world, packet, 4 * pixel + sample)
                if hit.distance >= FAR:
                    continue
                footprint = hit.distance * view.pixel_angle
                surface = surface_at(world, hit, load(view.eye), direction, footprint)
                light, found = _nearby_light(view, surface, footprint, coarse, x + right, y + down)
                if not found:
                    key, first_path = scramble(y << 16 | x), sample * SLIVER_SAMPLES
                    light = _light_on(world, surface, direction, footprint, key, first_path, SLIVER_SAMPLES)
                r, g, b = mul(light, reflectance(surface, direction))
                total = step(total, (min(r, WHITE), min(g, WHITE), min(b, WHITE)), 0.25)
            for channel in range(3):
                image[y, x, channel] = display(total[channel])


@kernel
def radiance_along(world: Record, origins: Any, directions: Any, samples: int, radiance: Any) -> None:
    for index in range(len(origins)):
        origin, direction, total = load(origins[index]), load(directions[index]), ZERO
        hit = trace(world, origin, direction)
        if hit.distance < FAR:
            surface = surface_at(world, hit, origin, direction, 0.002)
            for sample in range(samples):
                path = radiance_from(world, surface, direction, 0.002, scramble(index), sample, True)
                total = step(total, path, 1 / samples)
        store(radiance[index], total)
