"""A camera's rays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.tracing.lanes import COUNT, Floats, as_ints
from ocdgen.backends.builtin.tracing.native import kernel
from ocdgen.backends.builtin.tracing.rays import RAYS, through_pixel, untraced, write_ray
from ocdgen.backends.builtin.tracing.rows import RowFormat, pick, run_from
from ocdgen.backends.builtin.tracing.vectors import normalized, spread
from ocdgen.scene import Array, Camera, Resolution

PixelBox = tuple[int, int, int, int]
"""Left, top, width and height."""
Indices = NDArray[np.int32]

CENTRE = np.full((1, 2), 0.5, np.float32)
BATCH_RAYS = 4096
"""So many go through all the kernels together, which keeps their tables in the processor's cache."""


class _Offset(NamedTuple):
    x: Floats
    y: Floats


_read_offset = RowFormat(_Offset).read


@dataclass(frozen=True)
class Raster:
    """A grid of pixels, which are numbered row by row."""

    width: int
    height: int
    frame: Array
    """(4, 3): eye, corner, right and down. The ray through (x, y) runs along corner + x × right + y × down."""
    pixel_angle: float

    @classmethod
    def of(cls, camera: Camera, resolution: Resolution) -> "Raster":
        (right, down, forward), angle = camera.axes(), 1 / camera.focal_px(resolution)
        corner = forward - (right * resolution[0] + down * resolution[1]) * (angle / 2)
        return cls(*resolution, np.array([camera.position, corner, right * angle, down * angle]), angle)

    def window(self, box: PixelBox) -> "Raster":
        frame = self.frame.copy()
        frame[1] += box[0] * frame[2] + box[1] * frame[3]
        return replace(self, width=box[2], height=box[3], frame=frame)

    def spanning(self, low: Array, high: Array, side: int) -> "Raster":
        """`side` by `side` pixels, between two corners that need not be whole pixels."""
        frame, steps = self.frame.copy(), (high - low) / side
        frame[1] += low @ frame[2:]
        frame[2:] *= steps[:, None]
        return Raster(side, side, frame, self.pixel_angle * steps.max())

    def coarser(self, pitch: int) -> "Raster":
        """With one pixel for each square of `pitch` by `pitch`."""
        frame = self.frame * np.array([[1], [1], [pitch], [pitch]])
        return Raster(-(-self.width // pitch), -(-self.height // pitch), frame, self.pixel_angle * pitch)

    def finer(self, zoom: int) -> "Raster":
        """With a square of `zoom` by `zoom` pixels for each one."""
        frame = self.frame / np.array([[1], [1], [zoom], [zoom]])
        return Raster(self.width * zoom, self.height * zoom, frame, self.pixel_angle / zoom)

    def batches(self, box: PixelBox | None = None) -> Iterator[Indices]:
        """All its pixels, or those in `box`, some rows at a time."""
        left, top, width, height = box or (0, 0, self.width, self.height)
        columns, step = np.arange(left, left + width, dtype=np.int32), max(BATCH_RAYS // max(width, 1), 1)
        for row in range(top, top + height, step):
            yield (
                np.arange(row, min(row + step, top + height), dtype=np.int32)[:, None] * self.width + columns
            ).ravel()

    def rays(self, pixels: Indices | None = None, offsets: NDArray[np.float32] = CENTRE) -> np.ndarray:
        """For each pixel in turn, a row of `RAYS` through each of the (n, 2) offsets from its top left corner."""
        pixels = np.arange(self.width * self.height, dtype=np.int32) if pixels is None else pixels
        rays = RAYS.empty(len(pixels) * len(offsets))
        _aim(self.frame, self.width, pixels, offsets, rays)
        return rays


def in_runs(indices: Indices, length: int = BATCH_RAYS) -> list[Indices]:
    return [indices[start : start + length] for start in range(0, len(indices), length)]


@kernel
def _aim(frame: Any, width: int, pixels: Any, offsets: Any, rays: Any) -> None:
    for first in range(0, len(rays), COUNT):
        index = run_from(first, len(rays))
        slot = as_ints((index + 0.5) / len(offsets))
        pixel, offset = pick(pixels, slot), _read_offset(offsets, index - slot * len(offsets))
        row = as_ints(pixel / width)  # Single precision can be one off in a large picture.
        row = row + (pixel - row * width >= width) - (pixel < row * width)
        x, y = pixel - row * width + offset.x, row + offset.y
        direction = normalized(spread(frame[1]) + spread(frame[2]) * x + spread(frame[3]) * y)
        write_ray(rays, index, through_pixel(untraced(spread(frame[0]), direction), x, y))
