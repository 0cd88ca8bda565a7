"""Three-vectors as tuples, and random numbers, for kernels."""

import math
from typing import Any

from ocdgen.backends.builtin.tracing.native import inlined

Vec = tuple[float, float, float]
Draw = tuple[float, float, float, float]
ZERO, ONE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)


@inlined
def load(values: Any) -> Vec:
    # Adding a double widens; Numba's `float` would keep single precision.
    return values[0] + 0.0, values[1] + 0.0, values[2] + 0.0


@inlined
def store(values: Any, a: Vec) -> None:
    values[0], values[1], values[2] = a


@inlined
def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def sub(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def mul(a: Vec, b: Vec) -> Vec:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inlined
def div(a: Vec, b: Vec) -> Vec:
    return a[0] / b[0], a[1] / b[1], a[2] / b[2]


@inlined
def scale(a: Vec, s: float) -> Vec:
    return a[0] * s, a[1] * s, a[2] * s


@inlined
def step(a: Vec, b: Vec, s: float) -> Vec:
    """a + b × s"""
    return a[0] + b[0] * s, a[1] + b[1] * s, a[2] + b[2] * s


@inlined
def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def normalized(a: Vec) -> Vec:
    return scale(a, 1 / math.sqrt(dot(a, a) + 1e-40))


@inlined
def brightness(a: Vec) -> float:
    return 0.3 * a[0] + 0.5 * a[1] + 0.2 * a[2]


@inlined
def reflected(direction: Vec, normal: Vec) -> Vec:
    return step(direction, normal, -2 * dot(direction, normal))


@inlined
def tangents(n: Vec) -> tuple[Vec, Vec]:
    """Two unit vectors square to `n` and to each other (Duff et al. 2017)."""
    sign = 1.0 if n[2] >= 0 else -1.0
    a = -1 / (sign + n[2])
    b = n[0] * n[1] * a
    return (1 + sign * n[0] * n[0] * a, sign * b, -sign * n[0]), (b, sign + n[1] * n[1] * a, -n[1])


@inlined
def on_sphere(u: float, v: float, lowest: float) -> Vec:
    """A uniform point on the unit sphere's cap above z = `lowest`."""
    z = 1 - u * (1 - lowest)
    radius, angle = math.sqrt(max(1 - z * z, 0.0)), 2 * math.pi * v
    return radius * math.cos(angle), radius * math.sin(angle), z


@inlined
def scramble(key: int) -> int:
    """A 64-bit hash of an integer."""
    key = (key ^ (key >> 31 & 0x1FFFFFFFF)) * 0x7FB5D329728EA185
    key = (key ^ (key >> 27 & 0x1FFFFFFFFF)) * 0x61DADEF4BC2DD44D
    return key ^ (key >> 33 & 0x7FFFFFFF)


@inlined
def draw(key: int, index: int) -> Draw:
    """Four numbers in (0, 1). For one key, successive indices spread evenly (Roberts's R4 sequence)."""
    bits = scramble(key + 0x632BE59BD9B4E019)
    return (
        ((bits + index * 56143 & 0xFFFF) + 0.5) / 65536,
        (((bits >> 16) + index * 48097 & 0xFFFF) + 0.5) / 65536,
        (((bits >> 32) + index * 41203 & 0xFFFF) + 0.5) / 65536,
        (((bits >> 48) + index * 35297 & 0xFFFF) + 0.5) / 65536,
    )
