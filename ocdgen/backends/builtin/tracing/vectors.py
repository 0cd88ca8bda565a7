"""Vector algebra and hashing, on lanes."""

import math
from typing import Any

from ocdgen.backends.builtin.tracing.lanes import (
    Floats,
    Ints,
    Triples,
    dot,
    floor,
    maximum,
    minimum,
    split,
    sqrt,
    triple,
    where,
)
from ocdgen.backends.builtin.tracing.native import inlined

BRIGHTNESS = (0.3, 0.5, 0.2)
"""The weights of red, green and blue."""


@inlined
def spread(values: Any) -> Triples:
    """Three numbers of an array, in every lane."""
    return triple(values[0], values[1], values[2])


@inlined
def grey(level: Floats) -> Triples:
    return triple(level, level, level)


@inlined
def normalized(a: Triples) -> Triples:
    return a * (1.0 / sqrt(dot(a, a) + 1e-36))


@inlined
def brightness(a: Triples) -> Floats:
    return dot(a, spread(BRIGHTNESS))


@inlined
def saturated(a: Floats) -> Floats:
    """Kept between 0 and 1."""
    return minimum(maximum(a, 0.0), 1.0)


@inlined
def fraction(a: Floats) -> Floats:
    return a - floor(a)


@inlined
def reflected(direction: Triples, normal: Triples) -> Triples:
    return direction - normal * (2.0 * dot(direction, normal))


@inlined
def tangents(normal: Triples) -> tuple[Triples, Triples]:
    """Two unit vectors square to `normal` and to each other (Duff et al. 2017)."""
    x, y, z = split(normal)
    sign = where(z >= 0.0, 1.0, -1.0)
    a = -1.0 / (sign + z)
    b = x * y * a
    return triple(1.0 + sign * x * x * a, sign * b, -sign * x), triple(b, sign + y * y * a, -y)


@inlined
def on_sphere(u: Floats, v: Floats, lowest: Floats) -> Triples:
    """A uniform point on the unit sphere's cap above z = `lowest`."""
    z = 1.0 - u * (1.0 - lowest)
    half_angle = (v - 0.5) * math.pi
    squared = half_angle * half_angle
    sin = half_angle * (1.0 - squared * (1 / 6 - squared * (1 / 120 - squared * (1 / 5040))))
    cos = 1.0 - squared * (1 / 2 - squared * (1 / 24 - squared * (1 / 720 - squared * (1 / 40320))))
    radius = sqrt(maximum(1.0 - z * z, 0.0))
    return triple(radius * (1.0 - 2.0 * sin * sin), radius * 2.0 * sin * cos, z)


@inlined
def scramble(key: Ints) -> Ints:
    """A 32-bit hash (Wellons's lowbias32)."""
    key = (key ^ key >> 16) * 0x7FEB352D
    key = (key ^ key >> 15) * 0x846CA68B
    return key ^ key >> 16
