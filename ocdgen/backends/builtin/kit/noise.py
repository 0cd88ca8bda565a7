"""Smooth random fields, in space for displacement and on a torus for textures."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.kit.model import unit
from ocdgen.scene import Array
from ocdgen.seeding import Rng

Bitmap = NDArray[np.float32]
WAVES_PER_OCTAVE = 10


def noise3(rng: Rng, wavelength: float, octaves: int = 2) -> Callable[[Array], Array]:
    """A function from (n, 3) positions to (n,) values, mostly within ±1, with bumps `wavelength` metres apart."""
    octave = np.repeat(np.arange(octaves), WAVES_PER_OCTAVE)
    frequency = 2 * np.pi / wavelength * 2.0**octave * rng.uniform(0.7, 1.3, len(octave))
    waves = unit(rng.normal(size=(len(octave), 3))) * frequency[:, None]
    phases = rng.uniform(0, 2 * np.pi, len(octave))
    weights = 0.5**octave
    weights *= 0.65 / np.linalg.norm(weights)
    return lambda points: (np.sin((points @ waves.T + phases).astype(np.float32)) * weights).sum(axis=1)


def noise2(rng: Rng, size: int, cells: int | tuple[int, int], octaves: int = 3) -> Bitmap:
    """(size, size) values, mostly within ±1, that tile. `cells` counts bumps across, or (across, down)."""
    across, down = (cells, cells) if isinstance(cells, int) else cells
    total = np.zeros((size, size), np.float32)
    for octave in range(octaves):
        columns, rows = min(across << octave, size), min(down << octave, size)
        coarse = rng.standard_normal((rows, columns), np.float32) * np.float32(0.45 * 0.55**octave)
        total += _wrapped_weights(size, rows) @ coarse @ _wrapped_weights(size, columns).T
    return total


@lru_cache(64)
def _wrapped_weights(size: int, count: int) -> Bitmap:
    """(size, count) cubic interpolation weights for a sequence that repeats."""
    thrice = np.tile(np.eye(count, dtype=np.float32), (3, 1))
    return cv2.resize(thrice, (count, 3 * size), interpolation=cv2.INTER_CUBIC)[size : 2 * size].copy()
