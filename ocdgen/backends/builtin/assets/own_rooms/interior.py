"""The inside of a room, from its triangles: which way its walls run, its floor and ceiling, and its free space."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ocdgen.backends.builtin.assets.own_rooms.rays import Rays, lattice
from ocdgen.errors import OcdError
from ocdgen.scene import DOWN, UP, Array

CELL_M, EYE_HEIGHT_M = 0.1, 1.6
LOWEST_M, HIGHEST_M = 1.9, 8.0
"""Of a ceiling."""
WIDEST_M = 24
_OPEN_TOP_M = (2.4, 3.2)
"""The range of heights for the ceiling that a room without one is given."""
_LINTEL_M = 0.25
"""This far below the ceiling, a wall is whole above its doors and windows."""
_SMALLEST_FLOOR_M2 = 2.0
_UPRIGHT_NORMAL = 0.1
_COLUMNS, _LEVEL_M, _COMMON_SHARE = 40, 0.05, 0.25
_EYES = 24
_CHECK_UNITS = "Check `up`, and set `scale` to the metres in one of its units, such as 0.01 for centimetres."


@dataclass(frozen=True, eq=False)
class Interior:
    bounds: Array
    """(2, 3): the box between the floor, the ceiling and the outermost walls."""
    has_ceiling: bool
    cells: Array
    """(nx, nz, 3) points at eye height."""
    free: NDArray[np.bool_]
    """Which of them are in this room, and not in a wall, a cupboard or the room next door."""

    def moved(self, offset: Array) -> "Interior":
        return replace(self, bounds=self.bounds + offset, cells=self.cells + offset)

    def holds(self, points: Array) -> NDArray[np.bool_]:
        """Which of (..., 3) points lie above or below the free space."""
        indices = (points - self.cells[0, 0])[..., ::2] / CELL_M
        return ndimage.map_coordinates(self.free, np.moveaxis(indices, -1, 0), order=0, mode="grid-constant")

    def eyes(self) -> Array:
        """(n, 3) points spread over the free space, clear of the walls."""
        clear = ndimage.binary_erosion(self.free, iterations=2)
        points = self.cells[clear if clear.any() else self.free]
        return points[np.linspace(0, len(points) - 1, _EYES).astype(int)]


def wall_yaw_deg(triangles: Array) -> float:
    """The turn about +y, of up to 45°, that lines most of the upright surfaces up with the axes."""
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    weights = areas * (np.abs(normals[:, 1]) < _UPRIGHT_NORMAL * areas)
    # Four times the bearing is the same for all four walls.
    bearings = np.exp(4j * np.arctan2(normals[:, 0], normals[:, 2]))
    return -round(float(np.degrees(np.angle(weights @ bearings))) / 4, 1)


def find_interior(triangles: Array, anchors: Array | None) -> Interior:
    """Of several rooms, the one nearest to most of the (n, 3) `anchors`, or else the one with the most triangles."""
    rays, centres = Rays(triangles), triangles.mean(axis=1)
    anchors = centres if anchors is None else anchors
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    floor, ceiling = _storey(rays, np.quantile(centres, (0.02, 0.98), axis=0), high[1])
    has_ceiling = bool(np.isfinite(ceiling))
    height = (ceiling if has_ceiling else high[1]) - floor
    if not LOWEST_M <= height <= HIGHEST_M:
        raise OcdError(f"it seems to be {height:.3g} m high, not {LOWEST_M:g} to {HIGHEST_M:g}. {_CHECK_UNITS}")
    ceiling = ceiling if has_ceiling else floor + float(np.clip(height, *_OPEN_TOP_M))
    middle = np.median(anchors, axis=0)
    low, high = np.maximum(low, middle - WIDEST_M / 2), np.minimum(high, middle + WIDEST_M / 2)
    # The odd offset keeps cells off the planes of walls that were built on a grid.
    xs, zs = (np.arange(low[axis] + 0.47 * CELL_M, high[axis], CELL_M) for axis in (0, 2))
    cells = lattice(xs, floor + EYE_HEIGHT_M, zs)
    free = _nearest_region(_regions(rays, cells, min(height, ceiling - floor), has_ceiling), cells, anchors)
    bounds = np.array([_side(rays, cells[free], way) for way in (-1, 1)])
    bounds[:, 1] = floor, ceiling
    return Interior(bounds, has_ceiling, cells, free)


def _storey(rays: Rays, furnished: Array, top: float) -> tuple[float, float]:
    """The lowest wide level that a person could stand on, and the usual height of what is over it."""
    xs, zs = np.linspace(furnished[0], furnished[1], _COLUMNS + 2)[1:-1, ::2].T
    layers = list(rays.layers(lattice(xs, top + 1, zs).reshape(-1, 3)))
    heights, gaps = (np.concatenate([[], *(layer[part] for layer in layers)]) for part in (1, 2))
    standing = gaps >= LOWEST_M
    if (roofed := standing & np.isfinite(gaps)).sum() >= _COMMON_SHARE * _COLUMNS**2:
        standing = roofed
    if not standing.any():
        raise OcdError(f"it has no floor. {_CHECK_UNITS}")
    heights, gaps = heights[standing], gaps[standing]
    alike = np.abs(heights[:, None] - heights) < _LEVEL_M
    counts = alike.sum(axis=1)
    on_floor = alike[np.where(counts >= _COMMON_SHARE * counts.max(), heights, np.inf).argmin()]
    return float(np.median(heights[on_floor])), float(np.median((heights + gaps)[on_floor]))


def _regions(rays: Rays, cells: Array, height: float, has_ceiling: bool) -> NDArray[np.integer]:
    """A number for each cell, the same where nothing stands between them at eye level or above the doors."""
    indoors = rays.cast(cells, DOWN)[0] < EYE_HEIGHT_M + CELL_M
    if has_ceiling:
        indoors &= np.isfinite(rays.cast(cells, UP)[0])
    indoors = ndimage.binary_fill_holes(indoors)  # Scans have holes.
    levels = np.array([cells, cells + np.multiply(UP, height - _LINTEL_M - EYE_HEIGHT_M)])
    along_x, along_z = (rays.cast(levels, way)[0].min(axis=0) > CELL_M for way in ((1, 0, 0), (0, 0, 1)))
    # Cells lie at the even places of this picture, and the ways between them at the odd ones.
    joined = np.zeros(np.multiply(indoors.shape, 2), bool)
    joined[::2, ::2], joined[1::2, ::2], joined[::2, 1::2] = indoors, indoors & along_x, indoors & along_z
    return ndimage.label(joined)[0][::2, ::2]


def _nearest_region(regions: NDArray[np.integer], cells: Array, anchors: Array) -> NDArray[np.bool_]:
    roomy = (regions > 0) & (np.bincount(regions.ravel())[regions] * CELL_M**2 >= _SMALLEST_FLOOR_M2)
    if not roomy.any():
        raise OcdError(f"it has no free floor of {_SMALLEST_FLOOR_M2:g} m² or more. {_CHECK_UNITS}")
    nearest = regions[tuple(ndimage.distance_transform_edt(~roomy, return_distances=False, return_indices=True))]
    places = np.clip(np.rint((anchors - cells[0, 0])[:, ::2] / CELL_M), 0, np.subtract(regions.shape, 1))
    return regions == np.bincount(nearest[tuple(places.astype(int).T)]).argmax()


def _side(rays: Rays, points: Array, way: int) -> Array:
    """The corner where the walls beyond the outermost points meet, towards -x and -z or towards +x and +z."""
    corner = way * (way * points).max(axis=0)
    for axis in (0, 2):
        distance = np.median(rays.cast(points[points[:, axis] == corner[axis]], way * np.eye(3)[axis])[0])
        corner[axis] += way * distance if distance <= CELL_M else 0
    return corner
