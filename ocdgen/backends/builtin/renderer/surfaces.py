"""From a hit to what is there: normals, filtered textures and reflectance."""

from typing import Any, NamedTuple

from ocdgen.backends.builtin.renderer.layout import Finish, read_finish, read_triangle
from ocdgen.backends.builtin.renderer.sampling import pixel_key
from ocdgen.backends.builtin.tracing.lanes import (
    Flags,
    Floats,
    Ints,
    Triples,
    as_floats,
    as_ints,
    dot,
    maximum,
    minimum,
    some,
    sqrt,
    triple,
    where,
)
from ocdgen.backends.builtin.tracing.native import Struct, compiled, inlined
from ocdgen.backends.builtin.tracing.rays import FAR, Ray, from_target, untraced
from ocdgen.backends.builtin.tracing.rows import RowFormat, addresses, pick
from ocdgen.backends.builtin.tracing.vectors import fraction, grey, normalized, saturated

COAT_REFLECTANCE = 0.04
"""Of every non-metal, seen head on."""
MATTE_ROUGHNESS = 0.8
"""From here up, a non-metal has no gloss."""
COARSE = 1e3
"""A footprint so wide that only a material's mean colour matters."""
TEXELS_PER_FOOTPRINT = 1.8
RAY_OFFSET_M = 3e-5
NO_KIND = -1.0


class Surface(NamedTuple):
    position: Triples
    normal: Triples
    """For shading. Both normals face the arriving ray."""
    kind: Floats
    """Equal for surfaces that respond to light alike, whatever their colours. `NO_KIND` for a miss."""
    footprint: Floats
    """The width in metres of the ray's cone where it lands."""
    flat_normal: Triples
    direction: Triples
    """Of the arriving ray."""
    roughness: Floats
    emission: Floats
    color: Triples
    metallic: Flags
    glass: Flags
    entering: Flags
    on_target: Flags
    behind_glass: Flags
    finish: Ints
    key: Ints
    """Of the ray's pixel."""


SURFACES = RowFormat(Surface)
read_surface, write_surface = SURFACES.read, SURFACES.write


@inlined
def _unpacked(texel: Ints) -> Triples:
    """Each byte of a texel is the square root of a linear colour."""
    root = triple(texel & 255, texel >> 8 & 255, texel >> 16 & 255) * (1 / 255)
    return root * root


@inlined
def _texture(texels: Any, finish: Finish, u: Floats, v: Floats, footprint_uv: Floats, textured: Flags) -> Triples:
    """Bilinear, from the level whose texels are a little smaller than the footprint."""
    start, width, height = finish.first_texel, maximum(finish.width, 1), maximum(finish.height, 1)
    covered = where(textured, footprint_uv * sqrt(width * height), 0.0)
    while True:
        finer = (covered > TEXELS_PER_FOOTPRINT) & (width + height > 2)
        if not some(finer):
            break
        start, covered = start + where(finer, width * height, 0), covered * 0.5
        width, height = maximum(width >> finer, 1), maximum(height >> finer, 1)
    x, y = saturated(fraction(u)) * width + 0.5, saturated(fraction(-v)) * height + 0.5
    right, below = as_ints(x), as_ints(y)
    across, down = x - right, y - below
    left, above = where(right > 0, right, width) - 1, where(below > 0, below, height) - 1
    right, below = where(right < width, right, 0), where(below < height, below, 0)
    color = grey(as_floats(0.0))
    for row, weight in ((start + above * width, 1.0 - down), (start + below * width, down)):
        one, other = _unpacked(pick(texels, row + left)), _unpacked(pick(texels, row + right))
        color += (one + (other - one) * across) * weight
    return color


@inlined
def _either(ray: Ray, target: int, room: int) -> Any:
    return where(ray.on_target, addresses(target), addresses(room))


@compiled
def surface_at(world: Struct, ray: Ray, footprint: Floats, blur: float, behind_glass: Flags) -> Surface:
    """Of a traced ray, with textures averaged over `blur` footprints. For a miss, only `kind` means anything."""
    target, room, index = world.target_looks, world.room_looks, ray.triangle
    triangle = read_triangle(_either(ray, target.triangles, room.triangles), index)
    paints = _either(ray, target.paints, room.paints)
    number = pick(paints, 4 * index + 3)
    finish = read_finish(_either(ray, target.finishes, room.finishes), number)
    hit, first = ray.distance < FAR, 1.0 - ray.u - ray.v
    flat = where(hit, normalized(ray.normal), -ray.direction)
    slant = dot(flat, ray.direction)
    side = where(slant < 0.0, 1.0, -1.0)
    flat *= side

    normal = triangle.normal_0 * first + triangle.normal_1 * ray.u + triangle.normal_2 * ray.v
    normal = normalized(where(ray.on_target, from_target(world.layout, normal), normal)) * side
    normal = where(dot(normal, ray.direction) < -1e-3, normal, flat)

    color, textured = finish.mean_color, hit & (finish.width > 0) & (footprint < COARSE)
    if some(textured):
        weights = triple(first, ray.u, ray.v)
        width_m = footprint / (sqrt(abs(slant) + 1e-3) * where(ray.on_target, world.layout.target_scale, 1.0))
        u, v, texels = dot(triangle.u, weights), dot(triangle.v, weights), _either(ray, target.texels, room.texels)
        texture = _texture(texels, finish, u, v, blur * width_m * triangle.uv_per_m, textured)
        color = where(textured, finish.color * texture, color)
    if some(finish.tinted):
        tint = _unpacked(pick(paints, 4 * index)) * first + _unpacked(pick(paints, 4 * index + 1)) * ray.u
        color *= where(finish.tinted, tint + _unpacked(pick(paints, 4 * index + 2)) * ray.v, 1.0)

    kind = minimum(finish.roughness, MATTE_ROUGHNESS) + finish.metallic + 2 * behind_glass + 4 * ray.on_target
    return Surface(
        ray.origin + ray.direction * ray.distance,
        normal,
        where(hit, kind, NO_KIND),
        footprint,
        flat,
        ray.direction,
        finish.roughness,
        finish.emission,
        where(hit, color, 0.0),
        finish.metallic & hit,
        finish.glass & hit,
        slant < 0.0,
        ray.on_target,
        behind_glass,
        where(hit, 2 * number + ray.on_target, -1),
        pixel_key(ray.x, ray.y),
    )


@inlined
def leaving(surface: Surface, direction: Triples) -> Ray:
    """A ray that starts just off the surface, on the side that it goes to."""
    side = where(dot(direction, surface.flat_normal) > 0.0, RAY_OFFSET_M, -RAY_OFFSET_M)
    return untraced(surface.position + surface.flat_normal * side, direction)


@inlined
def fresnel(surface: Surface, cosine: Floats) -> Triples:
    """Schlick's reflectance. Rough surfaces gain less at grazing angles."""
    head_on, away = where(surface.metallic, surface.color, COAT_REFLECTANCE), 1.0 - saturated(cosine)
    return head_on + (1.0 - head_on) * (away * away * away * away * away * (1.0 - surface.roughness))


@compiled
def lobes(surface: Surface) -> tuple[Triples, Triples]:
    """The shares of light that the diffuse base and the gloss send back along the arriving ray."""
    glossy = surface.metallic | (surface.roughness < MATTE_ROUGHNESS) & (surface.kind != NO_KIND)
    gloss = where(glossy, fresnel(surface, -dot(surface.normal, surface.direction)), 0.0)
    return where(surface.metallic, 0.0, surface.color * (1.0 - gloss)), gloss


@inlined
def reflectance(surface: Surface) -> Triples:
    """Both lobes together."""
    diffuse, gloss = lobes(surface)
    return where(surface.glass, 1.0, diffuse + gloss)
