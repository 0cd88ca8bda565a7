"""From a hit to what is there: normals, filtered textures and reflectance."""

import math
from typing import NamedTuple

from ocdgen.backends.builtin.renderer.layout import material_at, texel_at, triangle_at
from ocdgen.backends.builtin.tracing.native import Record, inlined
from ocdgen.backends.builtin.tracing.rays import Hit, from_target
from ocdgen.backends.builtin.tracing.vectors import (
    ONE,
    ZERO,
    Vec,
    add,
    dot,
    load,
    mul,
    normalized,
    scale,
    step,
    sub,
)
from ocdgen.srgb import BYTE_TO_LINEAR

COAT_REFLECTANCE = 0.04
"""Of every non-metal, seen head on."""
MATTE_ROUGHNESS = 0.8
"""From here up, a non-metal has no gloss."""
COARSE = 1e3
"""A footprint so wide that only a material's mean colour matters."""


class Surface(NamedTuple):
    position: Vec
    normal: Vec
    """For shading. Both normals face the arriving ray."""
    flat_normal: Vec
    color: Vec
    roughness: float
    emission: float
    metallic: bool
    glass: bool
    entering: bool
    on_target: bool
    material: int
    """Unique across the room and the target."""


@inlined
def _texel(material: Record, index: int) -> Vec:
    rgb = texel_at(material.texels, index).rgb
    return BYTE_TO_LINEAR[rgb[0] & 255], BYTE_TO_LINEAR[rgb[1] & 255], BYTE_TO_LINEAR[rgb[2] & 255]


@inlined
def _sample_texture(material: Record, u: float, v: float, footprint_uv: float) -> Vec:
    """Bilinear, from the level whose texels are a little smaller than the footprint."""
    level, texels_covered = 0, footprint_uv * material.texels_per_uv
    while texels_covered > 1.8 and level < material.levels - 1:
        level, texels_covered = level + 1, texels_covered / 2
    width, height = max(material.width >> level, 1), max(material.height >> level, 1)
    x, y = (u - math.floor(u)) * width + 0.5, (math.ceil(v) - v) * height + 0.5
    right, below = min(int(x), width), min(int(y), height)
    across, down = x - right, y - below
    left, above = right - 1 if right else width - 1, below - 1 if below else height - 1
    right, below = right if right < width else 0, below if below < height else 0
    upper, lower = material.level_starts[level] + above * width, material.level_starts[level] + below * width
    color = scale(_texel(material, upper + left), (1 - across) * (1 - down))
    color = step(color, _texel(material, upper + right), across * (1 - down))
    color = step(color, _texel(material, lower + left), (1 - across) * down)
    return step(color, _texel(material, lower + right), across * down)


@inlined
def surface_at(world: Record, hit: Hit, origin: Vec, direction: Vec, footprint: float) -> Surface:
    """`footprint` is the width in metres of the ray's cone where it lands."""
    looks = world.target_looks if hit.on_target else world.room_looks
    triangle = triangle_at(looks.triangles, hit.triangle)
    material = material_at(looks.materials, triangle.material)
    weights = (1 - hit.u - hit.v, hit.u, hit.v)
    flat = normalized(hit.normal)
    slant = dot(flat, direction)
    side = 1.0 if slant < 0 else -1.0
    flat = scale(flat, side)

    normal = ZERO
    for corner in range(3):
        normal = step(normal, load(triangle.corners[corner].normal), weights[corner] * side)
    normal = normalized(from_target(world, normal) if hit.on_target else normal)
    if dot(normal, direction) > -1e-3:
        normal = flat

    color = load(material.mean_color)
    if material.texels and footprint < COARSE:
        u = v = 0.0
        for corner in range(3):
            u += triangle.corners[corner].u * weights[corner]
            v += triangle.corners[corner].v * weights[corner]
        spread = footprint / math.sqrt(abs(slant) + 1e-3) / (world.target_scale if hit.on_target else 1.0)
        color = mul(load(material.color), _sample_texture(material, u, v, spread * triangle.uv_per_m))
    if material.tinted:
        tint = ZERO
        for corner in range(3):
            rgb = triangle.corners[corner].color
            linear = BYTE_TO_LINEAR[rgb[0] & 255], BYTE_TO_LINEAR[rgb[1] & 255], BYTE_TO_LINEAR[rgb[2] & 255]
            tint = step(tint, linear, weights[corner])
        color = mul(color, tint)

    return Surface(
        step(origin, direction, hit.distance),
        normal,
        flat,
        color,
        material.roughness,
        material.emission,
        material.metallic,
        material.glass,
        slant < 0,
        hit.on_target,
        2 * triangle.material + hit.on_target,
    )


@inlined
def fresnel(surface: Surface, cosine: float) -> Vec:
    """Schlick's reflectance. Rough surfaces gain less at grazing angles."""
    head_on = surface.color if surface.metallic else (COAT_REFLECTANCE, COAT_REFLECTANCE, COAT_REFLECTANCE)
    away = 1 - min(max(cosine, 0.0), 1.0)
    return step(head_on, sub(ONE, head_on), (away * away) ** 2 * away * (1 - surface.roughness))


@inlined
def lobes(surface: Surface, direction: Vec) -> tuple[Vec, Vec]:
    """The shares of light that the diffuse base and the gloss send back along `direction`."""
    gloss = fresnel(surface, -dot(surface.normal, direction))
    if surface.metallic:
        return ZERO, gloss
    if surface.roughness >= MATTE_ROUGHNESS:
        return surface.color, ZERO
    return scale(surface.color, 1 - gloss[0]), gloss


@inlined
def reflectance(surface: Surface, direction: Vec) -> Vec:
    """Both lobes together, never zero. Radiance over this is smooth across a texture."""
    if surface.glass:
        return ONE
    diffuse, gloss = lobes(surface, direction)
    return step(add(diffuse, gloss), ONE, 1e-3)
