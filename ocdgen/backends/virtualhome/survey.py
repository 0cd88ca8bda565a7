"""Where things can rest, measured from depth images. A box's top is not its surface."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import binary_closing

from ocdgen.backends.virtualhome.boxes import Boxes, Cuboid
from ocdgen.backends.virtualhome.coordinates import unproject
from ocdgen.backends.virtualhome.floorplan import WALL_DEPTH_M, RoomPlan
from ocdgen.backends.virtualhome.graph import Node
from ocdgen.catalog import FURNITURE_SUPPORTS, catalog
from ocdgen.scene import Array, Camera, Resolution, Support, vector, yaw_matrix

VIEW: Resolution = (256, 144)
PATCH_LENGTH_M, PATCH_DEPTH_M = 2.2, 1.3
"""The most of a surface that one view takes in."""
RISE_M, SHELF_AIM_M = 1.15, 0.8
REACHES_M, SHELF_REACHES_M = (0.7, 1.0, 0.4), (1.5, 1.1)
"""How far to the side of what it surveys a camera stands, in order of preference."""
CELL_M, COLUMN_M = 0.05, 0.15
LEVEL_BAND_M = 0.005
"""Points this near to a height belong to the surface there."""
MAX_TILT = 0.25
MAX_ABOVE_BOX_M = 0.1
MIN_AREA_M2, MIN_LEVEL_SPACING_M, MIN_SUPPORT_HEIGHT_M = 0.06, 0.15, 0.15
MIN_FLOOR_POINTS = 50
BOARD_M = 0.035
MAX_SUNK_M = 0.1
"""How far below the surface of upholstery the box of something on it may start."""
SHELVES, UPHOLSTERY = ("bookshelf",), ("bed", "sofa")

T = TypeVar("T")
TakeDepth = Callable[[Camera, Resolution], Array]


@dataclass(frozen=True, eq=False)
class LevelArea:
    """A support, with the cells of it that were seen to be level."""

    support: Support
    origin: Array
    """The x and z of the first cell's corner."""
    level: NDArray[np.bool_] | None = None
    """None for a floor, which is level throughout."""

    def carries(self, points: Array) -> bool:
        """Whether it is under all of (n, 3) points."""
        if not self.support.covers(points, -1e-6).all():
            return False
        if self.level is None:
            return True
        cells = np.clip((points[:, ::2] - self.origin) // CELL_M, 0, np.subtract(self.level.shape, 1)).astype(int)
        return bool(self.level[cells[:, 0], cells[:, 1]].all())


@dataclass(frozen=True, eq=False)
class Survey:
    """A room's measured surfaces."""

    floor_y: float
    surfaces: dict[Support, LevelArea]
    shapes: dict[int, list[Cuboid]]
    """By node id, the boxes that take the place of a piece of furniture's own."""


def survey_room(room: RoomPlan, take_depth: TakeDepth) -> Survey:
    surfaces, shapes = [], {}
    for node in room.contents:
        if node.class_name in FURNITURE_SUPPORTS and node.box:
            views = [_look(camera, take_depth) for camera in _cameras(room, node.class_name, node.box)]
            if views and (found := _measure(node.class_name, node.box, room, views)):
                surfaces += found[0]
                shapes[node.id] = found[1]
    floor_y = _floor_height(room, take_depth)
    if floor_y is not None:
        for tile in room.tiles:
            center, (width, _, depth) = (tile.center[0], floor_y, tile.center[2]), tile.size - 2 * WALL_DEPTH_M
            surfaces.append(LevelArea(Support(f"floor_{room.kind}", vector(center), (width, depth)), tile.low[::2]))
    return Survey(room.floor_y if floor_y is None else floor_y, {item.support: item for item in surfaces}, shapes)


def _look(camera: Camera, take_depth: TakeDepth) -> tuple[Array, NDArray[np.bool_]]:
    """(n, 3) points in view, and which of them lie on something level."""
    grid = unproject(take_depth(camera, VIEW), camera).reshape(*VIEW[::-1], 3)
    points = grid[:-1, :-1]
    level = np.ones(points.shape[:2], dtype=bool)
    for step in (grid[1:, :-1] - points, grid[:-1, 1:] - points):
        level &= np.abs(step[..., 1]) < MAX_TILT * np.hypot(step[..., 0], step[..., 2])
    return points.reshape(-1, 3), level.ravel()


def _floor_height(room: RoomPlan, take_depth: TakeDepth) -> float | None:
    if room.overview is None:
        return None
    points, level = _look(room.overview, take_depth)
    points = points[level & (np.abs(points[:, 1] - room.floor_y) < MAX_ABOVE_BOX_M)]
    points = points[room.covers(points)][:: 1 + len(points) // 1000]
    bare = points[~Boxes(room.objects().values()).hit(points - CELL_M, points + CELL_M)]
    return round(float(np.median(bare[:, 1])), 4) if len(bare) >= MIN_FLOOR_POINTS else None


def _cameras(room: RoomPlan, kind: str, box: Cuboid) -> Iterator[Camera]:
    """For each patch of a piece of furniture, a view from above its open side."""
    short, long = (0, 2) if box.size[0] <= box.size[2] else (2, 0)
    counts = np.ones(3, dtype=int)
    counts[[short, long]] = np.ceil(box.size[[short, long]] / (PATCH_DEPTH_M, PATCH_LENGTH_M)).clip(1)
    aim_y = min(box.center[1], room.floor_y + SHELF_AIM_M) if kind in SHELVES else box.high[1]
    reaches = SHELF_REACHES_M if kind in SHELVES else REACHES_M
    for cell in np.ndindex(*counts):
        aim = box.low + (np.add(cell, 0.5)) * box.size / counts
        aim[1] = aim_y
        towards_middle = math.copysign(1, room.bounds.center[short] - aim[short])
        for axis, sign, reach in itertools.product((short, long), (towards_middle, -towards_middle), reaches):
            position = aim + sign * reach * np.eye(3)[axis]
            position[1] = min(aim_y + RISE_M, room.ceiling_y - 0.2)
            if room.is_free(position):
                yield Camera(vector(position), vector(aim))
                break


def _measure(
    kind: str, box: Cuboid, room: RoomPlan, views: Sequence[tuple[Array, NDArray[np.bool_]]]
) -> tuple[list[LevelArea], list[Cuboid]] | None:
    """A piece of furniture's surfaces and its shape, if any level part of it is in view."""
    points, level = (np.concatenate(parts) for parts in zip(*views, strict=True))
    within = box.between(room.floor_y - MAX_ABOVE_BOX_M, box.high[1] + MAX_ABOVE_BOX_M).holds(points)
    flat = points[within & level & (points[:, 1] > room.floor_y + MIN_SUPPORT_HEIGHT_M)]
    heights = sorted(itertools.islice(_levels(flat, box), None if kind in SHELVES else 1))
    if not heights:
        return None
    loads = [
        node.box for node in room.contents if node.box and _is_loose(node) and box.overlaps(node.box.grown(CELL_M))
    ]
    ceilings = [math.inf]
    if kind in SHELVES:
        spacing = min(np.diff(heights), default=math.inf)
        last = min(heights[-1] + spacing, box.high[1]) if box.high[1] - heights[-1] > BOARD_M else math.inf
        ceilings = [top - BOARD_M for top in (*heights[1:], last)]
        shape = _shelves(box, heights, ceilings[-1], room)
    elif box.high[1] - heights[0] > MAX_ABOVE_BOX_M / 2:
        inner = [item for item in room.objects().values() if box.overlaps(item) and item.size.prod() < box.size.prod()]
        standing = _standing_at(heights[0], kind, box, loads)
        shape = _columns(box, heights[0], points[within], standing, inner, room.floor_y)
    else:
        shape = [box.between(box.low[1], heights[0])]
    yaw_deg = room.open_side(box, box.center).yaw_deg
    return [
        _surface(kind, box, flat, _standing_at(y, kind, box, loads), y, top - y, yaw_deg)
        for y, top in zip(heights, ceilings, strict=True)
    ], shape


def _is_loose(node: Node) -> bool:
    return "GRABBABLE" in node.properties or node.class_name in catalog()


def _standing_at(y: float, kind: str, furniture: Cuboid, loads: Sequence[Cuboid]) -> list[Cuboid]:
    """The loads that stand on a piece of furniture at a height, and so hide a level part of it."""
    lowest, column = y - (MAX_SUNK_M if kind in UPHOLSTERY else 3 * LEVEL_BAND_M), furniture.between(-np.inf, np.inf)
    return [load for load in loads if lowest < load.low[1] < y + 3 * LEVEL_BAND_M and column.holds(load.center)]


def _levels(points: Array, box: Cuboid) -> Iterator[float]:
    """The heights of the level areas among (n, 3) points, largest area first."""
    while len(points):
        cells = np.column_stack([(points - box.low)[:, ::2] // CELL_M, points[:, 1] // LEVEL_BAND_M]).astype(int)
        _, first = np.unique(np.ravel_multi_index((cells - cells.min(axis=0)).T, np.ptp(cells, axis=0) + 1), True)
        bands, areas = np.unique(cells[first, 2], return_counts=True)
        if areas.max() * CELL_M**2 < MIN_AREA_M2:
            return
        near = np.abs(points[:, 1] - (bands[areas.argmax()] + 0.5) * LEVEL_BAND_M) <= LEVEL_BAND_M
        height = round(float(np.median(points[near, 1])), 4)
        yield height
        points = points[np.abs(points[:, 1] - height) > MIN_LEVEL_SPACING_M]


def _surface(
    kind: str, box: Cuboid, flat: Array, loads: Sequence[Cuboid], y: float, headroom: float, yaw_deg: float
) -> LevelArea:
    """It is level where that was seen, across narrow gaps in that, and under objects that stand at its height."""
    on_it = flat[np.abs(flat[:, 1] - y) <= LEVEL_BAND_M]
    level = np.zeros((box.size[::2] // CELL_M).astype(int) + 1, dtype=bool)
    level[tuple(((on_it - box.low)[:, ::2] // CELL_M).astype(int).T)] = True
    for load in loads:
        level[_cells_under(load, box, CELL_M)] = True
    level |= binary_closing(level, np.ones((3, 3)))
    corners = np.vstack([on_it, *(np.clip(load, *box) for load in loads)])
    seen = Cuboid(corners.min(axis=0), corners.max(axis=0)).between(y, y)
    width, _, depth = np.abs(seen.size @ yaw_matrix(yaw_deg).round()).tolist()
    support = Support(kind, vector(seen.center), (width, depth), yaw_deg, headroom, kind in UPHOLSTERY)
    return LevelArea(support, box.low[::2], level)


def _cells_under(load: Cuboid, furniture: Cuboid, pitch: Array | float) -> tuple[slice, slice]:
    (left, near), (right, far) = ((np.array(load) - furniture.low)[:, ::2] // pitch).astype(int).clip(0)
    return slice(left, right + 1), slice(near, far + 1)


def _shelves(box: Cuboid, heights: Sequence[float], unseen_from: float, room: RoomPlan) -> list[Cuboid]:
    """Boards, two sides and a back. What was too high or too low to see stays solid."""
    short, long = (0, 2) if box.size[0] <= box.size[2] else (2, 0)
    parts = [box.between(box.low[1], heights[0]), *(box.between(y - BOARD_M, y) for y in heights[1:])]
    if math.isfinite(unseen_from):
        parts.append(box.between(unseen_from, box.high[1]))
    frame = box if math.isfinite(unseen_from) else box.between(box.low[1], heights[-1])
    for axis, at_low_end in ((long, True), (long, False), (short, box.center[short] < room.bounds.center[short])):
        cut = np.eye(3)[axis] * (frame.size[axis] - BOARD_M)
        parts.append(Cuboid(frame.low, frame.high - cut) if at_low_end else Cuboid(frame.low + cut, frame.high))
    return parts


def _columns(
    box: Cuboid, y: float, points: Array, loads: Sequence[Cuboid], inner: Sequence[Cuboid], floor_y: float
) -> list[Cuboid]:
    """A seat or mattress at `y`, with whatever rises above it or was not seen as tall as the box.

    The `inner` boxes that reach into its own are other things: its `loads`, or a table in the bend of a counter.
    """
    counts = np.ceil(box.size[::2] / COLUMN_M).astype(int).clip(1)
    pitch = box.size[::2] / counts
    highest = np.full(counts, -np.inf)
    for other in inner:
        highest[_cells_under(other, box, pitch)] = floor_y
    for load in loads:
        highest[_cells_under(load, box, pitch)] = y
    is_own = np.abs(points[:, 1] - y) <= LEVEL_BAND_M
    is_own[~is_own] = ~Boxes(inner).hit(points[~is_own] - LEVEL_BAND_M, points[~is_own] + LEVEL_BAND_M)
    points = points[is_own]
    cells = np.minimum((points - box.low)[:, ::2] // pitch, counts - 1).astype(int)
    np.maximum.at(highest, tuple(cells.T), points[:, 1])
    tall = np.isinf(highest) | (highest > y + 2 * LEVEL_BAND_M)
    tops = np.select([tall, highest > floor_y + CELL_M], [box.high[1], y], -np.inf)

    columns = []
    for first_row, last_row, row in _runs([tuple(row) for row in tops]):
        for first, last, top in _runs(row):
            if math.isfinite(top):
                low, high = box.low[::2] + pitch * (first_row, first), box.low[::2] + pitch * (last_row, last)
                columns.append(Cuboid(np.insert(low, 1, box.low[1]), np.insert(high, 1, top)))
    return columns


def _runs(values: Sequence[T]) -> Iterator[tuple[int, int, T]]:
    """The start, end and value of each run of equal values."""
    start = 0
    for value, run in itertools.groupby(values):
        end = start + len(list(run))
        yield start, end, value
        start = end
