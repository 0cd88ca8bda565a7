"""The four sides of a room: their bare stretches, their openings, and whether they are there at all."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np
from scipy import ndimage

from ocdgen.backends.builtin.assets.own_rooms.interior import CELL_M, Interior
from ocdgen.backends.builtin.assets.own_rooms.rays import Rays
from ocdgen.own.mesh_files.patches import Indices
from ocdgen.scene import UP, Array, Backdrop, Vector, vector, yaw_matrix

_MISSING_SHARE = 0.7
"""Of a side, for it to be a wall that was left out, and not a window."""
_SMALLEST_OPENING_M2 = 0.2
_DOORSTEP_M = 0.2
_FRAME_SHARE, _BEYOND_FRAME_M = 0.95, 0.04
"""The sky starts this far outside the depth that holds this share of a window's frame."""
_BARE_WIDTH_M, _BARE_HALF_HEIGHT_M, _BARE_DEPTH_M, _BARE_WITHIN_M = 0.7, 0.25, 0.6, 0.02
_ABOVE_PICTURES_SHARE = 0.8


@dataclass(frozen=True)
class WallOpening:
    backdrop: Backdrop
    heights: tuple[float, float]
    depth: float
    """From the wall's inner plane to just outside the frame."""


class Side:
    """What is met on the way out of a room in one direction. Glass should be left out of `rays`."""

    def __init__(self, rays: Rays, interior: Interior, yaw_deg: float) -> None:
        """`yaw_deg` turns +z to face the room."""
        self.yaw_deg, self._rays, self._height = yaw_deg, rays, float(interior.bounds[1, 1])
        self._turn = yaw_matrix(yaw_deg).round()
        self._outward = -self._turn[:, 2]
        along, _, inward = (interior.cells[interior.free] @ self._turn).T
        lanes = np.rint((along - along.min()) / CELL_M).astype(int)
        self._along = along.min() + CELL_M * np.arange(lanes.max() + 1)
        self._starts = ndimage.minimum(inward, lanes, np.arange(lanes.max() + 1))
        self._heights = np.arange(CELL_M / 2, self._height, CELL_M)
        self._distances, self.triangles = self._cast(0, self._heights)

    @property
    def is_missing(self) -> bool:
        return bool(np.isinf(self._distances).mean() > _MISSING_SHARE)

    def openings(self) -> Iterator[WallOpening]:
        # Closing joins the panes of one window across its bars.
        open_air = ndimage.minimum_filter(ndimage.maximum_filter(np.isinf(self._distances), 3), 3)
        for lanes, levels in ndimage.find_objects(ndimage.label(open_air)[0]):
            if open_air[lanes, levels].sum() * CELL_M**2 < _SMALLEST_OPENING_M2:
                continue
            around = self._distances[tuple(slice(max(one.start - 1, 0), one.stop + 1) for one in (lanes, levels))]
            frame = np.append(around[np.isfinite(around)], 0)
            low, high = CELL_M * levels.start, min(CELL_M * levels.stop, self._height)
            kind: Literal["doorway", "window"] = "doorway" if low < _DOORSTEP_M else "window"
            center, width = self._stretch(lanes, float(np.median(self._starts[lanes])))
            depth = float(np.quantile(frame, _FRAME_SHARE, method="higher")) + _BEYOND_FRAME_M
            yield WallOpening(Backdrop(kind, center, width, self.yaw_deg), (low, high), depth)

    def bare_stretches(self) -> Iterator[Backdrop]:
        """Flat at half the room's height, with nothing in front, and flush with the wall above, unlike a picture."""
        heights = self._height / 2 + np.linspace(-_BARE_HALF_HEIGHT_M, _BARE_HALF_HEIGHT_M, 5)
        heights = np.append(heights, _ABOVE_PICTURES_SHARE * self._height)
        distances = np.minimum(self._cast(_BARE_DEPTH_M, heights)[0], 2 * _BARE_DEPTH_M)
        planes = self._starts + _BARE_DEPTH_M - distances.min(axis=1)
        bare = (np.ptp(distances, axis=1) < _BARE_WITHIN_M) & (np.abs(planes - self._starts) < 2 * CELL_M)
        stretches = np.cumsum(np.abs(np.diff(planes, prepend=planes[0])) > _BARE_WITHIN_M)
        for (is_bare, _), group in groupby(range(len(bare)), lambda lane: (bare[lane], stretches[lane])):
            lanes = list(group)
            if is_bare and len(lanes) * CELL_M >= _BARE_WIDTH_M:
                center, width = self._stretch(slice(lanes[0], lanes[-1] + 1), float(planes[lanes].max()))
                yield Backdrop("wall", center, width, self.yaw_deg)

    def _cast(self, back_m: float, heights: Array) -> tuple[Array, Indices]:
        """(lanes, heights) rays outwards, from `back_m` inside each lane's outermost free cell."""
        starts = np.column_stack([self._along, 0 * self._along, self._starts + back_m]) @ self._turn.T
        return self._rays.cast(starts[:, None] + np.multiply.outer(heights, UP), self._outward)

    def _stretch(self, lanes: slice, plane: float) -> tuple[Vector, float]:
        return vector(self._turn @ (self._along[lanes].mean(), 0, plane)), CELL_M * (lanes.stop - lanes.start)
