"""An edge-avoiding à-trous filter (Dammertz et al. 2010) that tracks its variance (Schied et al. 2017).

It averages light within a surface, ever more widely, but not across a change that noise cannot explain.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.renderer.surfaces import NO_KIND
from ocdgen.backends.builtin.tracing.lanes import COUNT, Floats, Triples, as_floats, dot, maximum, split, triple, where
from ocdgen.backends.builtin.tracing.native import address_of, inlined, kernel
from ocdgen.backends.builtin.tracing.rows import (
    WORD_BYTES,
    load_floats,
    store,
)
from ocdgen.backends.builtin.tracing.vectors import brightness

Signals = NDArray[np.float32]
"""(n, 8): two colours, each followed by the variance of its brightness."""

MARGIN = 2 * COUNT
"""Columns on either side of a plane, which the widest step may read."""
NORMAL_TOLERANCE = 0.06
"""One minus the cosine between normals whose light counts for about a third."""
GLOSS_TURNING = 2.0
"""A reflection changes faster with the normal, so for the gloss a turn counts this many times more."""
PLANE_TOLERANCE = 0.5
"""In footprints, for a neighbour's distance from a surface's plane."""
PLANE_SLOPE = 0.04
"""The same tolerance grows by this share of their distance apart."""


@inlined
def falloff(x: Floats) -> Floats:
    """About exp(-x), and 0 from 4 on."""
    root = maximum(1.0 - 0.25 * x, 0.0)
    return root * root * root * root


@inlined
def unlikeness(offset: Triples, normal: Triples, other_normal: Triples, footprint: Floats) -> tuple[Floats, Floats]:
    """For two points `offset` apart, in tolerances: how far their normals differ, and how far they are from lying on
    one plane or sphere."""
    apart = 0.5 * dot(offset, normal + other_normal)
    allowed = PLANE_TOLERANCE**2 * footprint * footprint + PLANE_SLOPE**2 * dot(offset, offset)
    return (1.0 - dot(normal, other_normal)) * (1 / NORMAL_TOLERANCE), apart * apart / (allowed + 1e-12)


class _Mean(NamedTuple):
    """A weighted sum, on its way to a mean."""

    total: Triples
    variance: Floats
    weight: Floats


@inlined
def _planes(address: int, plane: int) -> Triples:
    return triple(load_floats(address), load_floats(address + plane), load_floats(address + 2 * plane))


@inlined
def _added(
    mean: _Mean, own: Triples, noise: Floats, address: int, plane: int, unlike: Floats, tap: float, strictness: float
) -> _Mean:
    color, variance = _planes(address, plane), load_floats(address + 3 * plane)
    change = brightness(color - own)
    weight = tap * falloff(unlike + strictness * change * change / (noise + variance + 1e-12))
    return _Mean(mean.total + color * weight, mean.variance + variance * weight * weight, mean.weight + weight)


@inlined
def _store(address: int, plane: int, mean: _Mean) -> None:
    share = 1.0 / mean.weight
    red, green, blue = split(mean.total * share)
    for index, value in enumerate((red, green, blue, mean.variance * share * share)):
        store(address + index * plane, value)


@kernel
def _pass(guides: Any, source: Any, result: Any, width: int, step: int, strictness: float) -> None:
    """Arrays are (height, 8, columns). The guides are position, normal, kind and footprint. The others hold two
    colours, each followed by the variance of its brightness."""
    height, plane, row_bytes = len(guides), guides.strides[1], guides.strides[0]
    for y in range(height):
        for x in range(MARGIN, MARGIN + width, COUNT):
            at = y * row_bytes + x * WORD_BYTES
            guide, here = address_of(guides) + at, address_of(source) + at
            position, normal = _planes(guide, plane), _planes(guide + 3 * plane, plane)
            kind, footprint = load_floats(guide + 6 * plane), load_floats(guide + 7 * plane)
            first, second = _planes(here, plane), _planes(here + 4 * plane, plane)
            first_noise, second_noise = load_floats(here + 3 * plane), load_floats(here + 7 * plane)
            one = _Mean(first, first_noise, as_floats(1.0))
            other = _Mean(second, second_noise, as_floats(1.0))
            for down in range(-1 if y >= step else 0, 2 if y + step < height else 1):
                for right in range(-1, 2):
                    if not (down or right):
                        continue
                    shift = step * (down * row_bytes + right * WORD_BYTES)
                    offset = _planes(guide + shift, plane) - position
                    turned, apart = unlikeness(offset, normal, _planes(guide + shift + 3 * plane, plane), footprint)
                    unlike = where(load_floats(guide + shift + 6 * plane) == kind, turned + apart, 4.0)
                    tap = 0.25 if down and right else 0.5
                    one = _added(one, first, first_noise, here + shift, plane, unlike, tap, strictness)
                    other = _added(
                        other,
                        second,
                        second_noise,
                        here + shift + 4 * plane,
                        plane,
                        unlike + GLOSS_TURNING * turned,
                        tap,
                        strictness,
                    )
            _store(address_of(result) + at, plane, one)
            _store(address_of(result) + at + 4 * plane, plane, other)


class Smoother:
    """Smooths light over a grid of surfaces."""

    def __init__(self, surfaces: np.ndarray, width: int, height: int) -> None:
        self._width, self._height = width, height
        self._guides, *self._buffers = np.zeros((3, height, 8, width + 2 * MARGIN + -width % COUNT), np.float32)
        self._guides[:, 6] = NO_KIND - 1
        self._inside(self._guides)[:] = surfaces.view(np.float32).reshape(height, width, -1)[..., :8]

    def __call__(self, signals: Signals, passes: Sequence[tuple[int, float]]) -> Signals:
        """Each pass is its step in pixels, and how strictly it stops at changes of brightness: 0 for not at all."""
        source, result = self._buffers
        self._inside(source)[:] = signals.reshape(self._height, self._width, 8)
        for step, strictness in passes:
            _pass(self._guides, source, result, self._width, step, strictness)
            source, result = result, source
        return np.ascontiguousarray(self._inside(source)).reshape(-1, 8)

    def _inside(self, planes: NDArray[np.float32]) -> NDArray[np.float32]:
        return planes[..., MARGIN : MARGIN + self._width].swapaxes(1, 2)
