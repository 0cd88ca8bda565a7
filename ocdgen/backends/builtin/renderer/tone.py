"""From radiance to display values: linear in the mid-tones, with a soft shoulder."""

import math

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.tracing.native import inlined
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


@inlined
def display(radiance: float) -> int:
    level = min(radiance, WHITE) if radiance > 0 else 0.0
    return _DISPLAY[int(math.sqrt(level / WHITE) * _STEPS + 0.5)]


def to_display(radiance: NDArray[np.floating]) -> NDArray[np.uint8]:
    """sRGB bytes for an array of radiance."""
    return _DISPLAY[(np.sqrt(np.clip(radiance, 0, WHITE) / WHITE) * _STEPS + 0.5).astype(np.intp)]
