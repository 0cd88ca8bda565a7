"""From radiance to display values: linear in the mid-tones, with a soft shoulder."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.tracing.native import kernel
from ocdgen.srgb import from_linear

WHITE = 3.0
"""Radiance from here up shows as pure white."""
_KNEE, _TOE, _STEPS = 0.5, 0.012, 4095


def _table() -> NDArray[np.uint8]:
    """Display values at even steps of the square root of radiance."""
    radiance = WHITE * np.linspace(0, 1, _STEPS + 1) ** 2
    radiance = radiance * (radiance + _TOE) / (radiance + 2 * _TOE)
    shoulder = 1 - (1 - _KNEE) * np.exp((_KNEE - radiance) / (1 - _KNEE))
    return np.rint(255 * from_linear(np.where(radiance < _KNEE, radiance, shoulder))).astype(np.uint8)


_DISPLAY = _table()


@kernel
def _develop(radiance: Any, levels: Any) -> None:
    for index in range(len(radiance)):
        level = min(radiance[index], WHITE) if radiance[index] > 0 else 0.0
        levels[index] = _DISPLAY[int(math.sqrt(np.float32(level / WHITE)) * _STEPS + 0.5)]


def to_display(radiance: NDArray[np.floating]) -> NDArray[np.uint8]:
    """sRGB bytes for an array of radiance."""
    levels = np.empty(radiance.shape, np.uint8)
    _develop(np.ascontiguousarray(radiance, np.float32).ravel(), levels.ravel())
    return levels


def from_display(levels: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Radiance that shows as the sRGB bytes."""
    steps = (np.searchsorted(_DISPLAY, np.arange(256)) + np.searchsorted(_DISPLAY, np.arange(256), "right") - 1) / 2
    return (WHITE * (steps / _STEPS) ** 2).astype(np.float32)[levels]
