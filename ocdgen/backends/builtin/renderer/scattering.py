"""How surfaces scatter light: a Lambertian base, GGX gloss, and smooth glass."""

import math

from ocdgen.backends.builtin.renderer.surfaces import Surface, fresnel
from ocdgen.backends.builtin.tracing.lanes import (
    Floats,
    Triples,
    as_floats,
    dot,
    maximum,
    minimum,
    split,
    sqrt,
    triple,
    where,
)
from ocdgen.backends.builtin.tracing.native import compiled, inlined
from ocdgen.backends.builtin.tracing.vectors import (
    normalized,
    on_sphere,
    reflected,
    tangents,
)

GLASS_INDEX = 1.5
MIN_ALPHA = 2e-3


@inlined
def alpha_of(surface: Surface) -> Floats:
    """The spread of its microfacets' slopes."""
    return maximum(surface.roughness * surface.roughness, MIN_ALPHA)


@inlined
def _unmasked(cosine: Floats, squared_alpha: Floats) -> Floats:
    """Smith's share of microfacets that are visible from an angle, over twice its cosine."""
    return 1.0 / (cosine + sqrt(squared_alpha + (1.0 - squared_alpha) * cosine * cosine))


@compiled
def gloss_toward(surface: Surface, onward: Triples, alpha: Floats) -> tuple[Triples, Floats]:
    """For a ray that leaves along `onward`: the gloss's weight, and the density with which `sample_gloss` picks that
    way. Their product is the BRDF times the cosine."""
    arriving, outgoing = (
        maximum(-dot(surface.normal, surface.direction), 0.0),
        maximum(dot(surface.normal, onward), 0.0),
    )
    squared, half = alpha * alpha, normalized(onward - surface.direction)
    along = dot(surface.normal, half)
    across = half - surface.normal * along  # 1 - along² would lose a sharp highlight to rounding.
    bell = dot(across, across) + squared * along * along
    weight = fresnel(surface, dot(half, onward)) * (2.0 * outgoing * _unmasked(outgoing, squared))
    return weight, squared * _unmasked(arriving, squared) / (2 * math.pi * bell * bell + 1e-20)


@inlined
def _folded_out(surface: Surface, onward: Triples) -> Triples:
    """Smooth normals can aim a ray into the surface."""
    return onward - surface.flat_normal * (2.0 * minimum(dot(onward, surface.flat_normal), 0.0))


@compiled
def sample_gloss(surface: Surface, u: Floats, v: Floats) -> tuple[Triples, Triples, Floats]:
    """Reflect off a visible microfacet (Dupuy and Benyoub 2023): the direction, its weight and its density."""
    alpha, (side, up), back = alpha_of(surface), tangents(surface.normal), -surface.direction
    view = normalized(triple(alpha * dot(back, side), alpha * dot(back, up), dot(back, surface.normal)))
    x, y, z = split(on_sphere(u, v, -split(view)[2]) + view)
    onward = reflected(surface.direction, normalized(surface.normal * z + (side * x + up * y) * alpha))
    weight, density = gloss_toward(surface, onward, alpha)
    return _folded_out(surface, onward), weight, density


@compiled
def sample_diffuse(surface: Surface, u: Floats, v: Floats) -> Triples:
    """A direction with density cosine / π."""
    return _folded_out(surface, normalized(surface.normal + on_sphere(u, v, as_floats(-1.0)) * 0.999))


@compiled
def split_at_glass(surface: Surface) -> tuple[Triples, Triples, Floats]:
    """The reflected and the refracted direction, and the share of light that is reflected."""
    ratio, arriving = where(surface.entering, 1 / GLASS_INDEX, GLASS_INDEX), -dot(surface.normal, surface.direction)
    outgoing = sqrt(maximum(1.0 - ratio * ratio * (1.0 - arriving * arriving), 0.0))
    across = (ratio * arriving - outgoing) / (ratio * arriving + outgoing)
    along = (arriving - ratio * outgoing) / (arriving + ratio * outgoing)
    refracted = normalized(surface.direction * ratio + surface.normal * (ratio * arriving - outgoing))
    return (
        reflected(surface.direction, surface.normal),
        refracted,
        minimum((across * across + along * along) * 0.5, 1.0),
    )
