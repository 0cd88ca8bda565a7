"""How surfaces scatter light: a Lambertian base, GGX gloss, and smooth glass."""

import math

from ocdgen.backends.builtin.renderer.surfaces import Surface, fresnel
from ocdgen.backends.builtin.tracing.native import inlined
from ocdgen.backends.builtin.tracing.vectors import (
    ZERO,
    Vec,
    add,
    dot,
    normalized,
    on_sphere,
    reflected,
    scale,
    step,
    sub,
    tangents,
)

GLASS_INDEX = 1.5


@inlined
def _alpha(surface: Surface) -> float:
    return max(surface.roughness**2, 2e-3)


@inlined
def _unmasked(cosine: float, alpha: float) -> float:
    """Smith's share of microfacets that are visible from an angle."""
    return 2 * cosine / (cosine + math.sqrt(alpha**2 + (1 - alpha**2) * cosine**2))


@inlined
def gloss_toward(surface: Surface, direction: Vec, onward: Vec) -> tuple[Vec, float]:
    """For a ray that arrives along `direction` and leaves along `onward`: the gloss's weight, and the
    density with which `sample_gloss` picks `onward`. Their product is the BRDF times the cosine."""
    arriving, leaving = -dot(surface.normal, direction), dot(surface.normal, onward)
    if leaving <= 0:
        return ZERO, 0.0
    alpha, half = _alpha(surface), normalized(sub(onward, direction))
    facets = alpha**2 / (math.pi * (dot(surface.normal, half) ** 2 * (alpha**2 - 1) + 1) ** 2)
    weight = scale(fresnel(surface, dot(half, onward)), _unmasked(leaving, alpha))
    return weight, facets * _unmasked(arriving, alpha) / (4 * arriving)


@inlined
def sample_gloss(surface: Surface, direction: Vec, u: float, v: float) -> Vec:
    """Reflect off a visible microfacet (Dupuy and Benyoub 2023)."""
    alpha, (side, up) = _alpha(surface), tangents(surface.normal)
    view = normalized((-alpha * dot(direction, side), -alpha * dot(direction, up), -dot(direction, surface.normal)))
    x, y, z = add(on_sphere(u, v, -view[2]), view)
    return reflected(direction, normalized(step(step(scale(surface.normal, z), side, alpha * x), up, alpha * y)))


@inlined
def sample_diffuse(normal: Vec, u: float, v: float) -> Vec:
    """A direction with density cosine / π."""
    return normalized(step(normal, on_sphere(u, v, -1.0), 0.999))


@inlined
def sample_glass(surface: Surface, direction: Vec, u: float) -> tuple[Vec, bool]:
    """The onward direction, and whether it passes through rather than reflects."""
    ratio = 1 / GLASS_INDEX if surface.entering else GLASS_INDEX
    arriving = -dot(surface.normal, direction)
    squared = 1 - ratio**2 * (1 - arriving**2)
    if squared > 0:
        leaving = math.sqrt(squared)
        across = (ratio * arriving - leaving) / (ratio * arriving + leaving)
        along = (arriving - ratio * leaving) / (arriving + ratio * leaving)
        if u > (across**2 + along**2) / 2:
            return normalized(step(scale(direction, ratio), surface.normal, ratio * arriving - leaving)), True
    return reflected(direction, surface.normal), False
