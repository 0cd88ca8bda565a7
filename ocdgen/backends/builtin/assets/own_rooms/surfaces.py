"""The level rectangles of a room that things could rest on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from ocdgen.backends.builtin.assets.own_rooms.interior import Interior
from ocdgen.backends.builtin.assets.own_rooms.rays import Rays, lattice
from ocdgen.backends.builtin.kit.model import unit
from ocdgen.backends.builtin.rooms.survey import largest_rectangle
from ocdgen.own.mesh_files.patches import Indices
from ocdgen.scene import UP, Array, Support, vector, yaw_matrix

_CELL_M, _FLOOR_CELL_M = 0.025, 0.1
_HARD_M, _SOFT_M, _HARD_SHARE = 0.001, 0.022, 0.7
"""How far a hard and a soft surface stray from their level, and how much of a hard one keeps to it."""
_LEVEL_NORMAL, _DEAD_LEVEL_DEG = 0.8, 0.2
_LEAST_HEADROOM_M, _FLOOR_HEADROOM_M = 0.12, 1.5
_FLOOR_WITHIN_M, _HIGHEST_M = 0.05, 1.7
_SMALLEST_M2 = 0.04
_MOST_RECTANGLES, _SMALLEST_SHARE = 4, 0.2
"""For one level area, and of the first rectangle's size for each of the rest."""
_SEEN_SHARE = 0.3
_LOOK_ROUND_M = 1.5


@dataclass(frozen=True)
class FlatSurface:
    nodes: tuple[str, ...]
    """The node that it belongs to, after the groups that hold that."""
    label: str
    """The node's name, and a number if that has several."""
    support: Support
    """As yet of no kind."""

    def is_named(self, name: str) -> bool:
        return name == self.label or name in self.nodes


@dataclass(frozen=True, eq=False)
class _Spots:
    """Points on upward surfaces, below the cells of a plan."""

    cell_m: float
    places: Indices
    """(n, 2) cells."""
    heights: Array
    headroom: Array
    triangles: Indices
    dead_level: NDArray[np.bool_]

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "_Spots":
        columns: tuple[Any, ...] = (self.places, self.heights, self.headroom, self.triangles, self.dead_level)
        return _Spots(self.cell_m, *(column[chosen] for column in columns))

    def points(self) -> Array:
        return np.insert((self.places + 0.5) * self.cell_m, 1, self.heights, axis=1)


def floor_rectangles(rays: Rays, interior: Interior) -> list[Support]:
    """The largest open stretches of floor and of rugs, as yet of no kind."""
    spots = _spots(rays, interior, _FLOOR_CELL_M, _FLOOR_HEADROOM_M)
    found = _rectangles(spots[(np.abs(spots.heights) < _FLOOR_WITHIN_M) & interior.holds(spots.points())])
    return sorted(found, key=lambda support: -np.prod(support.size))[:_MOST_RECTANGLES]


def flat_surfaces(
    rays: Rays, interior: Interior, nodes: Sequence[tuple[str, ...]], node_of: Indices
) -> list[FlatSurface]:
    """Those above the floor that can be seen from within the room. `node_of` numbers each triangle's node."""
    spots = _spots(rays, interior, _CELL_M, _LEAST_HEADROOM_M)
    spots = spots[(spots.heights > _FLOOR_WITHIN_M) & (spots.heights < _HIGHEST_M)]
    owners, eyes = node_of[spots.triangles], interior.eyes()
    found = [
        (nodes[owner], _facing_the_room(rays, support))
        for owner in np.unique(owners)
        for support in sorted(_rectangles(spots[owners == owner]), key=lambda support: -np.prod(support.size))
        if _is_seen(rays, support, eyes)
    ]
    totals, so_far, surfaces = Counter(names[-1] for names, _ in found), Counter[str](), []
    for names, support in found:
        so_far[name := names[-1]] += 1
        surfaces.append(FlatSurface(names, name if totals[name] == 1 else f"{name}#{so_far[name]}", support))
    return surfaces


def _spots(rays: Rays, interior: Interior, cell_m: float, least_headroom_m: float) -> _Spots:
    width, height, depth = interior.bounds[1]
    xs, zs = (np.arange(cell_m / 2, side, cell_m) for side in (width, depth))
    layers = zip(*rays.layers(lattice(xs, height - _FLOOR_WITHIN_M, zs).reshape(-1, 3)), strict=True)
    columns, heights, headroom, triangles = map(np.concatenate, layers)
    places, upward = np.column_stack(np.divmod(columns, len(zs))), rays.normals[triangles, 1]
    spots = _Spots(cell_m, places, heights, headroom, triangles, upward > np.cos(np.radians(_DEAD_LEVEL_DEG)))
    return spots[(upward > _LEVEL_NORMAL) & (headroom >= least_headroom_m)]


def _rectangles(spots: _Spots) -> Iterator[Support]:
    """Level by level, commonest first, and within a level area by area."""
    fewest = _SMALLEST_M2 / spots.cell_m**2
    while len(spots.heights):
        ordered = np.sort(spots.heights)
        counts = np.searchsorted(ordered, ordered + 2 * _SOFT_M) - np.arange(len(ordered))
        if counts.max() < fewest:
            return
        within = (spots.heights >= ordered[counts.argmax()]) & (spots.heights < ordered[counts.argmax()] + 2 * _SOFT_M)
        level, spots = spots[within], spots[~within]
        areas = ndimage.label(_plan(level.places))[0][tuple(level.places.T)]
        for number in np.flatnonzero(np.bincount(areas) >= fewest):
            yield from _area_rectangles(level[areas == number])


def _area_rectangles(area: _Spots) -> Iterator[Support]:
    """An area is hard where it is dead level, as on a floor and on its rug. Otherwise it is soft."""
    steps = np.rint(area.heights / _HARD_M)
    levels, counts = np.unique(steps[area.dead_level], return_counts=True)
    wide = levels[counts * area.cell_m**2 >= _SMALLEST_M2]
    hard = [area.dead_level & (np.abs(steps - level) <= 1) for level in wide]
    if np.any(hard, axis=0).mean() < _HARD_SHARE:
        yield from _inscribed(area, soft=True)
        return
    left = np.ones(len(steps), bool)
    for chosen in sorted(hard, key=lambda chosen: -chosen.sum()):
        if (chosen := chosen & left).any():
            yield from _inscribed(area[chosen], soft=False)
            left &= ~chosen


def _inscribed(area: _Spots, soft: bool) -> Iterator[Support]:
    """The largest rectangles, along the room's axes or the area's own. Ornaments may stand within them."""
    points = area.points()
    plan = _plan(area.places)
    plan = plan if area.cell_m == _FLOOR_CELL_M else ndimage.binary_fill_holes(plan)
    own_yaw = -round(cv2.minAreaRect(area.places.astype(np.float32))[2]) % 90
    options = [_turned_rectangles(plan, points, area.cell_m, yaw_deg) for yaw_deg in sorted({0, own_yaw})]
    for support in max(options, key=lambda found: np.prod(found[0].size) if found else 0):
        if (under := support.covers(points)).any():
            x, _, z = support.center
            top, headroom = float(np.median(area.heights[under])), float(np.median(area.headroom[under]))
            yield replace(support, center=(x, top, z), headroom=headroom, soft=soft)


def _turned_rectangles(plan: NDArray[np.bool_], points: Array, cell_m: float, yaw_deg: float) -> list[Support]:
    turn = yaw_matrix(yaw_deg)
    local = points @ turn
    xs, zs = (np.arange(local[:, axis].min(), local[:, axis].max() + cell_m / 2, cell_m) for axis in (0, 2))
    cells = (lattice(xs, 0, zs) @ turn.T)[..., ::2] / cell_m - 0.5
    free = ndimage.map_coordinates(plan, np.moveaxis(cells, -1, 0), order=0, mode="grid-constant")
    found: list[Support] = []
    while len(found) < _MOST_RECTANGLES and (block := largest_rectangle(free)):
        free[block] = False
        across, along = xs[block[0]], zs[block[1]]
        size = (float(np.ptp(across)), float(np.ptp(along)))
        if found and np.prod(size) < _SMALLEST_SHARE * np.prod(found[0].size):
            break
        found.append(Support("", vector(turn @ (across.mean(), 0, along.mean())), size, float(yaw_deg)))
    return found


def _plan(places: Indices) -> NDArray[np.bool_]:
    plan = np.zeros(places.max(axis=0) + 1, bool)
    plan[tuple(places.T)] = True
    return plan


def _is_seen(rays: Rays, support: Support, eyes: Array) -> bool:
    shares = (-0.35, 0, 0.35)
    points = np.array([support.point(x * support.size[0], z * support.size[1]) for x in shares for z in shares])
    starts = points[:, None] + np.multiply(UP, 2 * _SOFT_M)
    clear = rays.cast(starts, unit(eyes - starts))[0] > np.linalg.norm(eyes - starts, axis=2)
    return bool(clear.any(axis=1).mean() >= _SEEN_SHARE)


def _facing_the_room(rays: Rays, support: Support) -> Support:
    """Turned so that its +z is its open side: away from a wall, or from a sofa's back."""
    ways = np.array([yaw_matrix(support.yaw_deg + 90 * quarter)[:, 2] for quarter in range(4)])
    start = support.center + np.multiply(UP, _LEAST_HEADROOM_M / 2)
    clear = np.minimum(rays.cast(start, ways)[0] - np.tile(support.size[::-1], 2) / 2, _LOOK_ROUND_M)
    # With nothing to choose between the sides, a long one is the front.
    quarter = int((clear - np.roll(clear, 2) + _CELL_M * np.tile(support.size, 2)).argmax())
    size = support.size[::-1] if quarter % 2 else support.size
    return replace(support, size=size, yaw_deg=support.yaw_deg + 90 * quarter)
