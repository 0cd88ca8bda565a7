"""Light transport: one path tracer, which may end its paths early in the room's light cache."""

import math

import numpy as np

from ocdgen.backends.builtin.renderer.layout import MAX_LIGHTS, cell_at, light_at
from ocdgen.backends.builtin.renderer.scattering import (
    gloss_toward,
    sample_diffuse,
    sample_glass,
    sample_gloss,
)
from ocdgen.backends.builtin.renderer.surfaces import COARSE, Surface, lobes, reflectance, surface_at
from ocdgen.backends.builtin.tracing.native import Record, compiled, inlined, on_stack
from ocdgen.backends.builtin.tracing.rays import FAR, or_target, shadowed, trace_room
from ocdgen.backends.builtin.tracing.vectors import (
    ONE,
    ZERO,
    Draw,
    Vec,
    add,
    brightness,
    dot,
    draw,
    load,
    mul,
    normalized,
    scale,
    scramble,
    step,
    sub,
    tangents,
)

CELL_SIZE_M = 0.2
RAY_OFFSET_M = 2e-5
MAX_PATH_LENGTH = 24
GLASS_SHADOW = 0.55
"""The share of direct light that glass blocks, standing in for what it would bend elsewhere."""
SHARP_ROUGHNESS = 0.3
"""Smoother reflections would show the cache's cells, so their paths go on."""
MAX_INDIRECT = 12.0
"""In multiples of white. Caps rare reflections of lamps, which no sample count would smooth out."""

_new_weights = on_stack(np.dtype([("cumulative", "f8", MAX_LIGHTS)]))


@inlined
def _emitted(light: Record, toward: Vec) -> float:
    """The share of a light's intensity that goes to a point which sees it along `toward`."""
    if light.bulb:
        return 1.0
    cosine = max(-dot(load(light.normal), toward), 0.0)
    return cosine * (cosine * cosine) ** 2 if light.spot else cosine


@inlined
def _importance(light: Record, surface: Surface) -> float:
    """Roughly a light's unshadowed contribution; positive wherever the true one is."""
    offset = sub(load(light.center), surface.position)
    inverse = 1 / math.sqrt(dot(offset, offset) + light.width * light.height / 4)
    toward = scale(offset, inverse)
    facing = max(dot(surface.normal, toward) + (light.width + light.height) / 2 * inverse, 0.0)
    return brightness(load(light.intensity)) * _emitted(light, toward) * facing * inverse**2


@inlined
def _light_density(light: Record, toward: Vec, distance: float) -> float:
    """Per solid angle, of a uniform point on the light."""
    slant = 1.0 if light.bulb else abs(dot(load(light.normal), toward))
    return distance**2 / (light.width * light.height * slant + 1e-12)


@compiled
def direct_light(world: Record, surface: Surface, direction: Vec, random: Draw, count: int) -> Vec:
    """Radiance back along `direction` from `count` shadow rays, shared among the lights by importance."""
    weights, total = _new_weights(), 0.0
    for index in range(world.light_count):
        total += _importance(light_at(world.lights, index), surface)
        weights.cumulative[index] = total
    if total <= 0:
        return ZERO
    diffuse, gloss = lobes(surface, direction)
    origin = step(surface.position, surface.flat_normal, RAY_OFFSET_M)
    by_target = world.target_casts_shadow != 0 or surface.on_target
    radiance, index = ZERO, 0
    for sample in range(count):
        while weights.cumulative[index] < total * (sample + random[0]) / count:
            index += 1
        chance = (weights.cumulative[index] - (weights.cumulative[index - 1] if index else 0.0)) / total
        light = light_at(world.lights, index)
        offset = sub(load(light.center), origin)
        side, up = tangents(normalized(offset)) if light.bulb else (load(light.side), load(light.up))
        u, v, clear = random[1] + 0.5 * sample, random[2] + 0.38 * sample, random[3] + 0.5 * sample
        offset = step(step(offset, side, (u - int(u) - 0.5) * light.width), up, (v - int(v) - 0.5) * light.height)
        distance = math.sqrt(dot(offset, offset))
        toward = scale(offset, 1 / distance)
        cosine = dot(surface.normal, toward)
        if cosine <= 0 or shadowed(world, origin, toward, distance, clear - int(clear) > GLASS_SHADOW, by_target):
            continue
        response = scale(diffuse, cosine / math.pi)
        if gloss[0] + gloss[1] + gloss[2] > 0:
            weight, density = gloss_toward(surface, direction, toward)
            rival = _light_density(light, toward, distance)
            response = step(response, weight, density * rival / (rival + density))
        strength = _emitted(light, toward) / (max(distance**2, 4e-3) * chance * count)
        radiance = step(radiance, mul(response, load(light.intensity)), strength)
    return radiance


@compiled
def _lights_along(world: Record, origin: Vec, direction: Vec, far: float, density: float) -> Vec:
    """Radiance of the lights that a glossy ray meets, weighted against `direct_light`'s share of them."""
    radiance = ZERO
    for index in range(world.light_count):
        light = light_at(world.lights, index)
        offset = sub(load(light.center), origin)
        normal = scale(direction, -1.0) if light.bulb else load(light.normal)
        slant = -dot(normal, direction)
        distance = -dot(normal, offset) / max(slant, 1e-9)
        if slant <= 0 or not 0 < distance < far:
            continue
        side, up = tangents(normal) if light.bulb else (load(light.side), load(light.up))
        across = step(offset, direction, -distance)
        if abs(dot(across, side)) < light.width / 2 and abs(dot(across, up)) < light.height / 2:
            share = density / (density + _light_density(light, direction, distance))
            strength = _emitted(light, direction) / (slant * light.width * light.height)
            radiance = step(radiance, load(light.intensity), strength * share)
    return radiance


@inlined
def cell_index(world: Record, surface: Surface) -> int:
    """The cache keeps a cell for each of the six ways that a surface in a cube of space can face."""
    x, y, z = surface.flat_normal
    axis = 0 if abs(x) > abs(y) and abs(x) > abs(z) else 1 if abs(y) > abs(z) else 2
    index = 0
    for k in range(3):
        along = int((surface.position[k] - world.cell_origin[k]) / CELL_SIZE_M)
        index = index * world.cell_counts[k] + min(max(along, 0), world.cell_counts[k] - 1)
    return 6 * index + 2 * axis + (surface.flat_normal[axis] > 0)


@inlined
def _capped(radiance: Vec) -> Vec:
    return scale(radiance, MAX_INDIRECT / max(brightness(radiance), MAX_INDIRECT))


@compiled
def radiance_from(
    world: Record, surface: Surface, direction: Vec, footprint: float, key: int, sample: int, cached: bool
) -> Vec:
    """One estimate of the light that leaves `surface` back along `direction`.

    With `cached`, the path ends in the light cache after its first diffuse or rough bounce.
    """
    total, carried = scale(surface.color, surface.emission), ONE
    scattered = behind_glass = False
    for length in range(MAX_PATH_LENGTH):
        u, v, choice, survival = draw(key, sample)
        glossy, sharp, density = True, True, 1e12
        if surface.glass:
            onward, through = sample_glass(surface, direction, choice)
            carried = mul(carried, surface.color) if through else carried
        else:
            random = draw(key + 1, sample)
            if behind_glass:  # Glass that bends the view onto a surface also bends light onto it.
                random = (random[0], random[1], random[2], 0.99)
            lit = direct_light(world, surface, direction, random, 1 if length else 2)
            total = add(total, _capped(mul(carried, lit)))
            diffuse, gloss = lobes(surface, direction)
            share = brightness(gloss) * (2.5 - 2.5 * surface.roughness if surface.roughness < 0.6 else 1.0)
            share /= share + brightness(diffuse) + 1e-9
            glossy = choice < share
            sharp = glossy and surface.roughness < SHARP_ROUGHNESS
            if glossy:
                onward = sample_gloss(surface, direction, u, v)
                weight, density = gloss_toward(surface, direction, onward)
                carried = scale(mul(carried, weight), 1 / share)
            else:
                onward = sample_diffuse(surface.normal, u, v)
                carried = scale(mul(carried, diffuse), 1 / (1 - share))
            # Smooth normals can aim a ray into the surface; fold it back out.
            onward = step(onward, surface.flat_normal, -2 * min(dot(onward, surface.flat_normal), 0.0))
            scattered = scattered or not glossy

        behind_glass = surface.glass
        side = RAY_OFFSET_M if dot(onward, surface.flat_normal) > 0 else -RAY_OFFSET_M
        origin, direction = step(surface.position, surface.flat_normal, side), onward
        hit = trace_room(world, origin, direction)
        if world.target_casts_shadow or surface.on_target or surface.glass:
            hit = or_target(world, origin, direction, hit)
        if glossy and not (scattered and surface.glass):
            total = add(total, _capped(mul(carried, _lights_along(world, origin, direction, hit.distance, density))))
        if hit.distance >= FAR:
            break
        footprint = footprint * 1.3 if sharp or not cached else COARSE
        surface = surface_at(world, hit, origin, direction, footprint)
        if not scattered:
            total = step(total, mul(carried, surface.color), surface.emission)
        if cached and not sharp:
            light = load(cell_at(world.cells, cell_index(world, surface)).light)
            return add(total, mul(mul(carried, reflectance(surface, direction)), light))

        if length > 0:
            chance = min(max(carried[0], carried[1], carried[2]) * 1.5, 1.0)
            if survival >= chance:
                break
            carried = scale(carried, 1 / chance)
        key, sample = scramble(key + 7919 * sample + 2), 0
    return total
