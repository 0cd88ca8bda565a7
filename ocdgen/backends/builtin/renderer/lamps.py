"""Direct light.

A fast picture splits it in three. Each lamp that matters at a point gets rays of its own. Those of small lamps give
crisp light, which needs no smoothing, and those of the others broad light, which needs a little. The faint lamps share
one ray, and are smoothed with the bounce light.
"""

import math

import numpy as np

from ocdgen.backends.builtin.renderer.layout import MAX_LIGHTS, Lamp, read_lamp
from ocdgen.backends.builtin.renderer.sampling import Draw
from ocdgen.backends.builtin.renderer.scattering import alpha_of, gloss_toward
from ocdgen.backends.builtin.renderer.surfaces import RAY_OFFSET_M, Surface, lobes
from ocdgen.backends.builtin.tracing.lanes import (
    COUNT,
    Flags,
    Floats,
    Triples,
    as_flags,
    as_floats,
    as_ints,
    dot,
    maximum,
    minimum,
    some,
    split,
    sqrt,
    triple,
    where,
)
from ocdgen.backends.builtin.tracing.native import Struct, address_of, compiled, inlined, on_stack
from ocdgen.backends.builtin.tracing.rays import Ray, unshadowed
from ocdgen.backends.builtin.tracing.rows import (
    RUN_BYTES,
    load_floats,
    store,
)
from ocdgen.backends.builtin.tracing.vectors import (
    brightness,
    fraction,
    grey,
    normalized,
    saturated,
    spread,
    tangents,
)

GLASS_SHADOW = 0.55
"""The share of direct light that glass blocks, standing in for what it would bend elsewhere."""
MAX_RADIANCE = 12.0
"""In multiples of white. Caps rare reflections of lamps, which no sample count would smooth out."""
SMALL_LAMP_M = 0.12
OWN_SHARES = (0.03, 0.06)
"""As a lamp's share of a point's direct light rises between these, it gets shadow rays of its own."""
FAINT_HIGHLIGHTS = (0.002, 0.005)
"""A small lamp's reflection fades in between these radiances."""
PENUMBRA_RAYS = 32
"""For a lamp that gives all of a point's light, where its shadow begins. Weaker ones get fewer."""
BROAD_RAYS = 2
"""The least for a large lamp."""
_NEAREST_SQUARED_M2, _NEAREST_SHARE_OF_AREA = 4e-3, 0.015

_new_weights = on_stack(np.dtype([("runs", "f4", MAX_LIGHTS * COUNT)]))


@inlined
def capped(radiance: Triples, seen: Floats) -> Triples:
    """Limited so that the share `seen` of it stays under `MAX_RADIANCE`."""
    return radiance * (MAX_RADIANCE / maximum(brightness(radiance) * seen, MAX_RADIANCE))


@inlined
def _lamp(world: Struct, index: int) -> Lamp:
    """The same one in every lane."""
    row = world.lamps[index]
    return Lamp(
        spread(row.center),
        spread(row.normal),
        spread(row.side),
        spread(row.intensity),
        as_floats(row.width),
        as_floats(row.height),
        as_flags(row.bulb != 0),
        as_flags(row.spot != 0),
    )


@inlined
def _is_small(lamp: Lamp) -> Flags:
    return maximum(lamp.width, lamp.height) < SMALL_LAMP_M


@inlined
def _emitted(lamp: Lamp, toward: Triples) -> Floats:
    """The share of a lamp's intensity that goes to a point which sees it along `toward`."""
    cosine = maximum(-dot(lamp.normal, toward), 0.0)
    fourth = (cosine * cosine) * (cosine * cosine)
    return where(lamp.bulb, 1.0, where(lamp.spot, fourth * fourth * fourth, cosine))


@inlined
def _axes(lamp: Lamp, toward: Triples) -> tuple[Triples, Triples]:
    """Along a lamp's width and height. A bulb faces whatever looks at it along `toward`."""
    (x, y, z), (a, b, c), (side, up) = split(lamp.normal), split(lamp.side), tangents(toward)
    return where(lamp.bulb, side, lamp.side), where(lamp.bulb, up, triple(y * c - z * b, z * a - x * c, x * b - y * a))


@compiled
def _toward_point(lamp: Lamp, origin: Triples, u: Floats, v: Floats) -> tuple[Triples, Floats]:
    """The direction and distance to a point of a lamp."""
    side, up = _axes(lamp, normalized(lamp.center - origin))
    offset = lamp.center - origin + side * ((u - 0.5) * lamp.width) + up * ((v - 0.5) * lamp.height)
    distance = sqrt(dot(offset, offset) + 1e-12)
    return offset * (1.0 / distance), distance


@inlined
def _density(lamp: Lamp, toward: Triples, distance: Floats) -> Floats:
    """Per solid angle, of a uniform point on the lamp."""
    slant = where(lamp.bulb, 1.0, abs(dot(lamp.normal, toward)))
    return distance * distance / (lamp.width * lamp.height * slant + 1e-12)


@inlined
def _squared(lamp: Lamp, distance: Floats) -> Floats:
    """Kept from 0, where a ray to the nearest point of a lamp would show as a speck."""
    return maximum(distance * distance, _NEAREST_SQUARED_M2 + _NEAREST_SHARE_OF_AREA * lamp.width * lamp.height)


@compiled
def _weigh(world: Struct, surface: Surface, weights: int) -> Floats:
    """Store roughly each lamp's unshadowed contribution, positive wherever the true one is, and return the sum."""
    total = as_floats(1e-20)
    for index in range(world.lamp_count):
        lamp = _lamp(world, index)
        offset = lamp.center - surface.position
        inverse = 1.0 / sqrt(dot(offset, offset) + lamp.width * lamp.height * 0.25)
        toward = offset * inverse
        facing = maximum(dot(surface.normal, toward) + (lamp.width + lamp.height) * 0.5 * inverse, 0.0)
        weight = brightness(lamp.intensity) * _emitted(lamp, toward) * facing * inverse * inverse
        store(weights + index * RUN_BYTES, weight)
        total += weight
    return total


@inlined
def _ramp(value: Floats, limits: tuple[float, float]) -> Floats:
    return saturated((value - limits[0]) * (1 / (limits[1] - limits[0])))


@inlined
def _own_part(lamp: Lamp, share: Floats, own_below_m: Floats) -> Floats:
    """How much of a lamp's light is left to its own rays, if lamps under that size have any."""
    return where(maximum(lamp.width, lamp.height) < own_below_m, _ramp(share, OWN_SHARES), 0.0)


@inlined
def meets_target(world: Struct, surface: Surface) -> Flags:
    """Whether rays from a surface can hit the target."""
    return surface.on_target | surface.glass | (world.target_casts_shadow != 0)


@compiled
def crisp_light(world: Struct, surface: Surface, random: Draw, active: Flags, refine: bool) -> tuple[Triples, Triples]:
    """From the small lamps: the radiance of a white diffuse base, and that of the gloss.

    With `refine`, lanes that disagree about a lamp are taken to be in its penumbra, and trace more rays.
    """
    weights, origin = address_of(_new_weights()), surface.position + surface.flat_normal * RAY_OFFSET_M
    total, by_target = _weigh(world, surface, weights), meets_target(world, surface)
    glossy, alpha = active & (brightness(lobes(surface)[1]) > 0.0), alpha_of(surface)
    diffuse = gloss = grey(as_floats(0.0))
    for index in range(world.lamp_count):
        lamp, share = _lamp(world, index), load_floats(weights + index * RUN_BYTES) / total
        if not some(_is_small(lamp) & (share > 0.0)):
            continue
        offset = lamp.center - origin
        squared = maximum(dot(offset, offset), _NEAREST_SQUARED_M2)
        toward = normalized(offset)
        arriving, highlight = lamp.intensity * (_emitted(lamp, toward) / squared), grey(as_floats(0.0))
        if some(glossy):
            # The lamp's own width blurs its reflection as more roughness would.
            weight, density = gloss_toward(
                surface, toward, sqrt(alpha * alpha + lamp.width * lamp.height / (16 * squared))
            )
            highlight = where(glossy, arriving * weight * density, 0.0)
            highlight *= _ramp(brightness(highlight), FAINT_HIGHLIGHTS)
        cosine = maximum(dot(surface.normal, toward), 0.0) * _ramp(share, OWN_SHARES)
        asked = active & ((cosine > 0.0) | (brightness(highlight) > 0.0))
        reached, rays, u, v, clear = as_floats(0.0), as_floats(0.0), random.lamp_u, random.lamp_v, random.survival
        while some(asked):
            way, distance = _toward_point(lamp, origin, u, v)
            through = surface.behind_glass | (clear > GLASS_SHADOW)
            lit = unshadowed(world.layout, origin, way, distance, asked, through, by_target, asked)
            reached, rays = reached + lit, rays + asked
            if not (refine and some(asked & (reached > 0.0)) and some(asked & (reached < rays))):
                break
            asked &= rays + 1.0 < minimum(share, 0.5) * PENUMBRA_RAYS
            u, v, clear = fraction(u + 0.7548777), fraction(v + 0.5698403), fraction(clear + 0.618034)
        reached /= maximum(rays, 1.0)
        diffuse, gloss = diffuse + arriving * (cosine * reached * (1 / math.pi)), gloss + highlight * reached
    return diffuse, capped(gloss, as_floats(1.0))


@compiled
def _gloss_from(lamp: Lamp, surface: Surface, toward: Triples, distance: Floats) -> Triples:
    """The share of a point's light that the gloss reflects, weighted against `lamps_along` finding that point."""
    weight, density = gloss_toward(surface, toward, alpha_of(surface))
    rival = _density(lamp, toward, distance)
    return weight * (density * rival / (rival + density))


@compiled
def broad_light(world: Struct, surface: Surface, random: Draw, active: Flags) -> tuple[Triples, Triples, Floats]:
    """As `crisp_light`, from the large lamps, with the variance of the base's brightness."""
    weights, origin = address_of(_new_weights()), surface.position + surface.flat_normal * RAY_OFFSET_M
    total, by_target = _weigh(world, surface, weights), meets_target(world, surface)
    glossy, variance = brightness(lobes(surface)[1]) > 0.0, as_floats(0.0)
    diffuse = gloss = grey(variance)
    for index in range(world.lamp_count):
        lamp, share = _lamp(world, index), load_floats(weights + index * RUN_BYTES) / total
        asked = active & ~_is_small(lamp) & (share > OWN_SHARES[0])
        rays = sent = squares = as_floats(0.0)
        u, v, clear, reflected = random.lamp_u, random.lamp_v, random.survival, grey(rays)
        offset = lamp.center - origin
        hit = missed = some(asked & (dot(offset, offset) < 0.5 * lamp.width * lamp.height))  # Rays differ much there.
        while some(asked):
            way, distance = _toward_point(lamp, origin, u, v)
            cosine, through = dot(surface.normal, way), surface.behind_glass | (clear > GLASS_SHADOW)
            facing = asked & (cosine > 0.0)
            lit = unshadowed(world.layout, origin, way, distance, facing, through, by_target, as_flags(False))
            strength = where(lit, _emitted(lamp, way) / _squared(lamp, distance), 0.0)
            if some(lit & glossy):
                reflected += where(lit & glossy, _gloss_from(lamp, surface, way, distance) * strength, 0.0)
            strength *= cosine * (1 / math.pi)
            rays, sent, squares = rays + asked, sent + strength, squares + strength * strength
            hit, missed = hit or some(lit), missed or some(facing & ~lit)
            asked &= (rays < BROAD_RAYS) | (rays + 1.0 < minimum(share, 0.5) * PENUMBRA_RAYS) & (hit and missed)
            u, v, clear = fraction(u + 0.7548777), fraction(v + 0.5698403), fraction(clear + 0.618034)
        each = 1.0 / maximum(rays, 1.0)
        intensity = lamp.intensity * (_ramp(share, OWN_SHARES) * each)
        diffuse, gloss = diffuse + intensity * sent, gloss + intensity * reflected
        variance += brightness(intensity) * brightness(intensity) * (squares - sent * sent * each)
    return diffuse, capped(gloss, as_floats(1.0)), variance


@compiled
def sampled_light(
    world: Struct, surface: Surface, random: Draw, active: Flags, by_target: Flags, first: Flags, own_below_m: Floats
) -> tuple[Triples, Triples]:
    """As `crisp_light`, from shadow rays to lamps that are drawn by importance: two for the `first` surface of a path,
    and otherwise one. It leaves out what lamps under `own_below_m` in size give through their own rays."""
    soft_only = own_below_m > 0.0
    weights, origin = address_of(_new_weights()), surface.position + surface.flat_normal * RAY_OFFSET_M
    whole = total = _weigh(world, surface, weights)
    if some(soft_only):
        total = as_floats(1e-20)
    count, diffuse, gloss = 2 if some(first) else 1, grey(as_floats(0.0)), grey(as_floats(0.0))
    for index in range(world.lamp_count if some(soft_only) else 0):
        weight = load_floats(weights + index * RUN_BYTES)
        total += weight * (1.0 - _own_part(_lamp(world, index), weight / whole, own_below_m))
    for sample in range(count):
        left = total * (random.lamp_u + sample) * (0.99999 / count)
        number, chosen, u = as_ints(0), as_floats(0.0), as_floats(0.0)
        for index in range(world.lamp_count):
            weight = load_floats(weights + index * RUN_BYTES)
            kept = weight * (1.0 - _own_part(_lamp(world, index), weight / whole, own_below_m))
            here = (left >= 0.0) & (left < kept)
            number, chosen, u = where(here, index, number), where(here, weight, chosen), where(here, left / kept, u)
            left -= kept
        lamp = read_lamp(world.lamps, number)
        toward, distance = _toward_point(lamp, origin, u, fraction(random.lamp_v + 0.5 * sample))
        cosine = dot(surface.normal, toward)
        # Glass that bends the view onto a surface also bends light onto it.
        through = surface.behind_glass | (fraction(random.survival + 0.5 * sample) > GLASS_SHADOW)
        asked = active & (cosine > 0.0) & (chosen > 0.0)
        lit = unshadowed(world.layout, origin, toward, distance, asked, through, by_target, as_flags(False))
        # The part that is left to its own rays cancels between the lamp's light and its chance.
        strength = _emitted(lamp, toward) * total / (_squared(lamp, distance) * chosen * count)
        arriving = where(lit, lamp.intensity * strength, 0.0)
        diffuse += arriving * (cosine * (1 / math.pi))
        glossy = lit & ~(soft_only & _is_small(lamp)) & (brightness(lobes(surface)[1]) > 0.0)
        if some(glossy):
            gloss += where(glossy, arriving * _gloss_from(lamp, surface, toward, distance), 0.0)
    return diffuse, gloss


@compiled
def lamps_along(world: Struct, ray: Ray, density: Floats, large_only: Flags) -> Triples:
    """Radiance of the lamps that a traced glossy ray meets, weighted against `sampled_light`'s share of them."""
    radiance = grey(as_floats(0.0))
    for index in range(world.lamp_count):
        lamp = _lamp(world, index)
        offset, normal = lamp.center - ray.origin, where(lamp.bulb, -ray.direction, lamp.normal)
        slant = -dot(normal, ray.direction)
        distance = -dot(normal, offset) / maximum(slant, 1e-9)
        across = offset - ray.direction * distance
        met = (slant > 0.0) & (distance > 0.0) & (distance < ray.distance) & ~(large_only & _is_small(lamp))
        met &= 4.0 * dot(across, across) < lamp.width * lamp.width + lamp.height * lamp.height
        if some(met):
            side, up = _axes(lamp, normal)
            met &= (2.0 * abs(dot(across, side)) < lamp.width) & (2.0 * abs(dot(across, up)) < lamp.height)
            share = density / (density + _density(lamp, ray.direction, distance))
            strength = _emitted(lamp, ray.direction) * share / (slant * lamp.width * lamp.height)
            radiance += where(met, lamp.intensity * strength, 0.0)
    return radiance
