"""What the planner is told about a furnished plan: its supports, backdrops and things."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.pieces import Piece
from ocdgen.backends.builtin.rooms.floorplan import Floorplan, NoSpaceError
from ocdgen.backends.builtin.rooms.frames import Span, Wall
from ocdgen.catalog import FURNITURE_SUPPORTS
from ocdgen.scene import Backdrop, Support, Thing, Vector, vector

BACKDROP_WIDTH_M = 0.8
_BACKDROP_HALF_HEIGHT_M, _BACKDROP_DEPTH_M = 0.25, 0.6
_CELL_M = 0.1
_FLOOR_PATCHES, _NARROWEST_PATCH_CELLS = 3, 7


def supports(plan: Floorplan) -> tuple[Support, ...]:
    """The furniture's supports for targets, then the largest rectangles of open floor, then strips of floor."""
    found = [support for piece in plan.pieces for support in piece.supports if support.kind in FURNITURE_SUPPORTS]
    free = plan.open_floor(_CELL_M)
    patches: list[Support] = []
    while len(patches) < _FLOOR_PATCHES and (cells := largest_rectangle(free)):
        free[cells] = False
        x, z = (_CELL_M * (side.start + side.stop) / 2 for side in cells)
        width, depth = (_CELL_M * (side.stop - side.start - 0.6) for side in cells)
        patches.append(Support(f"floor_{plan.kind}", (x, 0.0, z), (width, depth)))
    if not patches:
        raise NoSpaceError
    return (*found, *patches, *plan.floor_strips)


def things(pieces: Iterable[Piece]) -> tuple[Thing, ...]:
    return tuple(Thing(piece.name, *map(vector, piece.model.bounds)) for piece in pieces if piece.name != "hall")


def largest_rectangle(free: NDArray[np.bool_]) -> tuple[slice, slice] | None:
    """The largest all-free block of cells that is no mere strip."""
    best, best_area, narrowest = None, 0, _NARROWEST_PATCH_CELLS
    index = np.arange(free.shape[1])
    for first in range(len(free)):
        open_since_first = np.logical_and.accumulate(free[first:], axis=0)
        runs = index - np.maximum.accumulate(np.where(open_since_first, -1, index), axis=1)
        rows = np.arange(1, len(runs) + 1)[:, None]
        areas = runs * rows * (np.minimum(runs, rows) >= narrowest)
        row, end = divmod(int(areas.argmax()), len(index))
        if areas[row, end] > best_area:
            best_area = areas[row, end]
            best = slice(first, first + row + 1), slice(end + 1 - int(runs[row, end]), end + 1)
    return best


def bare_walls(plan: Floorplan) -> list[tuple[Wall, Span]]:
    """The stretches that are clear at half the room's height, longest first."""
    middle = plan.size[1] / 2
    up = (middle - _BACKDROP_HALF_HEIGHT_M, middle + _BACKDROP_HALF_HEIGHT_M)
    stretches = [
        (wall, span)
        for wall in plan.walls
        for span in plan.bare_stretches(wall, up, _BACKDROP_DEPTH_M, BACKDROP_WIDTH_M)
    ]
    return sorted(stretches, key=lambda stretch: stretch[1][0] - stretch[1][1])


def backdrops(plan: Floorplan) -> tuple[Backdrop, ...]:
    """Bare stretches of wall, of which a room needs one, then the openings."""
    walls = [Backdrop("wall", *_placed(wall, span)) for wall, span in bare_walls(plan)]
    if not walls:
        raise NoSpaceError
    return (*walls, *(Backdrop(hole.kind, *_placed(hole.wall, hole.along)) for hole in plan.openings))


def _placed(wall: Wall, span: Span) -> tuple[Vector, float, float]:
    return wall.at(sum(span) / 2).origin, float(span[1] - span[0]), wall.frame.yaw_deg % 360
