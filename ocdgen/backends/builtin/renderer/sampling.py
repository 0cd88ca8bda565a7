"""Random numbers that depend only on a pixel and on which of its samples is being taken."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.tracing.lanes import Floats, Ints, as_ints, some, where
from ocdgen.backends.builtin.tracing.native import Struct, compiled, inlined
from ocdgen.backends.builtin.tracing.rows import RowFormat
from ocdgen.backends.builtin.tracing.vectors import fraction, scramble
from ocdgen.seeding import stream

_SIDE_BITS = 7
_SIDE = 1 << _SIDE_BITS
_STEPS = (0.7548777, 0.5698403, 0.4142136, 0.7320508, 0.6180340, 0.2360680)
"""From one sample of a pixel to its next. Irrational, so that any run of samples spreads evenly."""


class Draw(NamedTuple):
    """Numbers from 0 to 1, for one bounce."""

    u: Floats
    v: Floats
    lamp_u: Floats
    lamp_v: Floats
    lobe: Floats
    survival: Floats


_read_draw = RowFormat(Draw).read


@cache
def noise_table() -> NDArray[np.float32]:
    """Rows of `Draw` for two bounces at each pixel of a tile.

    Each pair of columns is Sobol's sequence, laid along a shuffled Z curve, so that the pixels of any small
    neighbourhood cover the square evenly and their errors cancel when they are averaged (Ahmed and Wonka 2020).
    """
    rng, pairs, bits = stream("render noise"), len(Draw._fields), 2 * _SIDE_BITS
    index = np.zeros((pairs, 1, 1), np.int32)
    for side in (1 << bit for bit in range(_SIDE_BITS)):
        quarters = rng.permuted(np.tile(np.arange(4, dtype=np.int32), (pairs, side, side, 1)), axis=3)
        index = (4 * index[..., None] + quarters).reshape(pairs, side, side, 2, 2).swapaxes(2, 3)
        index = index.reshape(pairs, 2 * side, 2 * side)
    order, sobol, direction = np.arange(1 << bits), np.zeros((1 << bits, 2), np.int64), 1 << bits - 1
    for bit in range(bits):
        sobol ^= (order >> bit & 1)[:, None] * (1 << bits - 1 - bit, direction)
        direction ^= direction >> 1
    points = sobol[index] ^ rng.integers(1 << bits, size=(pairs, 1, 1, 2))
    return np.ascontiguousarray((points.transpose(1, 2, 0, 3) + 0.5) / (1 << bits), np.float32)


@inlined
def pixel_key(x: Floats, y: Floats) -> Ints:
    return as_ints(y) << 16 | as_ints(x)


@inlined
def _halves(bits: Ints) -> tuple[Floats, Floats]:
    return ((bits & 0xFFFF) + 0.5) / 65536, ((bits >> 16) + 0.5) / 65536


@compiled
def draw(world: Struct, key: Ints, sample: Ints, bounce: Ints) -> Draw:
    """`bounce` is the same in every lane."""
    if some(bounce > 1):
        bits = scramble(scramble(key) + sample * 0x9E3779B9 + bounce * 0x632BE59B)
        (u, v), (lamp_u, lamp_v) = _halves(bits), _halves(scramble(bits + 1))
        lobe, survival = _halves(scramble(bits + 2))
        return Draw(u, v, lamp_u, lamp_v, lobe, survival)
    start = _read_draw(world.noise, 2 * ((key >> 16 & _SIDE - 1) * _SIDE + (key & _SIDE - 1)) + bounce)
    count = sample * where(bounce > 0, 3.0, 1.0)
    return Draw(
        fraction(start.u + count * _STEPS[0]),
        fraction(start.v + count * _STEPS[1]),
        fraction(start.lamp_u + sample * where(bounce > 0, _STEPS[3], _STEPS[4])),
        fraction(start.lamp_v + sample * where(bounce > 0, _STEPS[5], _STEPS[2])),
        fraction(start.lobe + sample * where(bounce > 0, _STEPS[2], _STEPS[3])),
        fraction(start.survival + sample * where(bounce > 0, _STEPS[4], _STEPS[5])),
    )
