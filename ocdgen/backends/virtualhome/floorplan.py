"""What a graph alone tells of an apartment: rooms, walls, openings and free air.

Room boxes overshoot, and most wall boxes are L-shaped corner pieces, so outlines come from floor tiles.
"""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocdgen.backends.interface import Rejected
from ocdgen.backends.virtualhome.boxes import Boxes, Cuboid
from ocdgen.backends.virtualhome.graph import Graph, Node
from ocdgen.catalog import FURNITURE_SUPPORTS, ROOMS
from ocdgen.errors import OcdError
from ocdgen.scene import Array, Backdrop, Camera, Placement, Thing, Vector, vector, yaw_matrix

WALL_DEPTH_M = 0.06
"""How far a wall stands in from the edge of its floor tile."""
SLAB_M = 0.2
DOOR_HEIGHT_M = 2.06
"""A door's box is a 1 m cube on the threshold, whatever its leaf does."""
SEAM_M = 0.05
"""Tiles of one room may be this far apart."""
CAMERA_RADIUS_M = 0.15
EYE_HEIGHT_M = 1.6
SPOT_SPACING_M, AIR_MARGIN_M, LAMP_DROP_M = 0.5, 0.05, 0.7
MAX_SPOTS, PATH_STEPS, TURNS_DEG = 40, 16, range(0, 360, 45)
LONG_RATIO = 1.5
"""Furniture so much longer than it is deep opens on a long side."""
_REACH = np.array([0.2, 10.0, 0.2])


@dataclass(frozen=True, eq=False)
class Edge:
    """One side of a floor tile that has no neighbour."""

    middle: Array
    length: float
    yaw_deg: float
    """Its +z points into the room."""

    @property
    def inward(self) -> Array:
        return yaw_matrix(self.yaw_deg)[:, 2].round()

    def distance(self, point: Array) -> float:
        """Seen from above."""
        along, _, across = np.abs((point - self.middle) @ yaw_matrix(self.yaw_deg))
        return float(np.hypot(max(along - self.length / 2, 0), across))

    def slab(self, floor_y: float, ceiling_y: float) -> Cuboid:
        across = np.abs(self.inward)
        size = across * (WALL_DEPTH_M + SLAB_M) + (1 - across) * (self.length + SEAM_M)
        return Cuboid.around(self.middle + self.inward * (WALL_DEPTH_M - SLAB_M) / 2, size).between(floor_y, ceiling_y)

    def backdrops(self, nodes: Sequence[Node], floor_y: float) -> Iterator[Backdrop]:
        """Its windows and open doorways or, if it has no opening, its wall."""
        strip = self.slab(floor_y, floor_y).grown(_REACH * np.abs(self.inward) + (0, _REACH[1], 0))
        boxes = [(node.class_name, node.box) for node in nodes if node.box]
        found = [(name, box) for name, box in boxes if name in ("window", "doorjamb") and strip.holds(box.center)]
        along, plane = 1 - np.abs(self.inward) - (0, 1, 0), self.middle + self.inward * WALL_DEPTH_M
        plane[1] = floor_y
        if not found and any(name == "wall" and box.grown(_REACH).holds(self.middle) for name, box in boxes):
            yield Backdrop("wall", vector(plane), self.length - 2 * WALL_DEPTH_M, self.yaw_deg)
        for name, box in found:
            if not any(other == "door" and door.overlaps(box) for other, door in boxes):
                center = vector(plane + along * (box.center - plane))
                yield Backdrop("window" if name == "window" else "doorway", center, box.size @ along, self.yaw_deg)


class RoomPlan:
    """One room of a graph."""

    def __init__(self, graph: Graph, node: Node, name: str, tiles: Sequence[Cuboid]) -> None:
        self.name, self.kind, self.tiles, self.contents = name, node.class_name, tiles, graph.inside(node)
        self._columns = Boxes(tile.grown((SEAM_M, _REACH[1], SEAM_M)) for tile in tiles)
        self.floor_y = float(np.median([tile.high[1] for tile in tiles]))
        ceilings = [item.box.low[1] for item in self.contents if item.class_name == "ceiling" and item.box]
        self.ceiling_y = float(min(ceilings, default=node.box.high[1] if node.box else self.floor_y + 2.5))
        self.bounds = Cuboid(np.min(tiles, axis=(0, 1)), np.max(tiles, axis=(0, 1))).between(
            self.floor_y, self.ceiling_y
        )
        surroundings = self.bounds.grown(_REACH)
        self._near = [item for item in graph.nodes if item.box and item.box.overlaps(surroundings)]
        self._edges = [
            edge for tile in tiles for edge in _sides(tile) if not self.covers(edge.middle - edge.inward / 4)
        ]

    def covers(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Which of (..., 3) points are over the floor."""
        return self._columns.hit(points, points)

    def holds(self, point: ArrayLike) -> bool:
        return bool(self.bounds.holds(point) and self.covers(point))

    def backdrops(self, floor_y: float) -> tuple[Backdrop, ...]:
        return tuple(backdrop for edge in self._edges for backdrop in edge.backdrops(self._near, floor_y))

    def walls_and_ceiling(self) -> list[Cuboid]:
        walls = [edge.slab(self.floor_y, self.ceiling_y) for edge in self._edges]
        return [*walls, self.bounds.between(self.ceiling_y, self.ceiling_y + SLAB_M)]

    def floor(self, floor_y: float) -> Cuboid:
        return self.bounds.between(floor_y - SLAB_M, floor_y)

    def objects(self) -> dict[int, Cuboid]:
        """The box of everything that reaches into the room, by id."""
        boxes = {}
        for node in self._near:
            if node.box and not node.is_shell:
                is_door = node.class_name == "door"
                boxes[node.id] = node.box.between(self.floor_y, self.floor_y + DOOR_HEIGHT_M) if is_door else node.box
        return boxes

    def things(self) -> tuple[Thing, ...]:
        named = [(node.name, node.box) for node in self.contents if node.box and not node.is_shell]
        return tuple(Thing(name, vector(box.low), vector(box.high)) for name, box in named)

    def open_side(self, furniture: Cuboid, at: Array) -> Edge:
        """The wall behind a piece of furniture at a point, whose `inward` is the way that the furniture faces."""
        depth = furniture.size[::2].min()
        facing = [edge for edge in self._edges if np.abs(edge.inward) @ furniture.size <= LONG_RATIO * depth]
        return min(facing or self._edges, key=lambda edge: edge.distance(at))

    def open_side_at(self, node: Node) -> Array:
        """The direction that the furniture beneath an object faces."""
        assert node.box
        pieces = [item.box for item in self.contents if item.class_name in FURNITURE_SUPPORTS and item.box]
        beneath = (box for box in pieces if box.between(-np.inf, np.inf).holds(node.box.center))
        return self.open_side(next(beneath, Cuboid.around(node.box.center, np.ones(3))), node.box.center).inward

    @cached_property
    def solids(self) -> Boxes:
        """The coarsest view of the room, with all furniture taken as solid."""
        return Boxes([self.floor(self.floor_y), *self.walls_and_ceiling(), *self.objects().values()])

    def is_free(self, position: Array) -> bool:
        return self.holds(position) and not self.solids.hit(position - CAMERA_RADIUS_M, position + CAMERA_RADIUS_M)

    def free_spots(self, y: float, half_size: ArrayLike) -> Array:
        """(n, 3) places at a height where a box touches nothing, nearest to the room's middle first."""
        spots = self._grid + np.array([0, y, 0])
        return spots[~self.solids.hit(spots - half_size, spots + half_size)]

    @cached_property
    def overview(self) -> Camera | None:
        """A camera in free air that looks along the longest stretch of open floor."""
        spots = self.free_spots(self.floor_y + EYE_HEIGHT_M, 2 * CAMERA_RADIUS_M)
        ground = self.free_spots(self.floor_y + 1.01, (0.2, 1.0, 0.2))
        if not (len(spots) and len(ground)):
            return None
        aim = ground[0] - (0, 0.5, 0)
        distances = np.linalg.norm((spots - aim)[:, ::2], axis=1)
        position = spots[np.abs(distances - 2).argmin()]
        return Camera(vector(position), vector(aim)) if np.any((position - aim)[::2]) else None

    @cached_property
    def _grid(self) -> Array:
        low, high = self.bounds
        x, z = (np.arange(low[k] + SPOT_SPACING_M, high[k], SPOT_SPACING_M) for k in (0, 2))
        spots = np.array([(first, 0, second) for first in x for second in z]).reshape(-1, 3)
        spots = spots[self.covers(spots)]
        return spots[np.argsort(np.linalg.norm(spots - self.bounds.center, axis=1).round(3), kind="stable")]


class Unfurnished(OcdError):
    """An apartment has no room to work in."""


class FloorPlan:
    """The rooms of a freshly loaded apartment that the priors know."""

    def __init__(self, apartment: int, graph: Graph) -> None:
        self.graph = graph
        self.rooms: list[RoomPlan] = []
        seen: Counter[str] = Counter()
        for node in graph.rooms():
            floors = [item.box for item in graph.inside(node) if item.class_name == "floor" and item.box]
            tiles = list({tuple(tile.center.round(2)): tile for tile in floors}.values())
            if tiles and node.class_name in ROOMS:
                seen[node.class_name] += 1
                self.rooms.append(RoomPlan(graph, node, f"{node.class_name}-{seen[node.class_name]}", tiles))
        self._largest_first = sorted(self.rooms, key=lambda room: -len(room.tiles))
        overview = next((room.overview for room in self._largest_first if room.overview), None)
        if overview is None:
            raise Unfurnished(
                f"Apartment {apartment} of this simulator has no room with floor tiles and free space. "
                "Choose others with the config keys apartments, train_apartments and val_apartments."
            )
        self.overview: Camera = overview
        """A view that can never be blank, from a place that is always inside a room."""

    def room_of(self, node: Node) -> RoomPlan:
        return next(room for room in self.rooms if any(item.id == node.id for item in room.contents))

    def free_air(self, placement: Placement, camera: Camera, size: Vector) -> tuple[Placement, Camera]:
        """A target of that size and its camera, moved and turned together to where nothing comes between."""
        radius = np.hypot(size[0], size[2]) / 2
        half = placement.scale * np.array([radius, size[1] / 2, radius]) + AIR_MARGIN_M
        eye, aim = (np.subtract(point, placement.center) for point in (camera.position, camera.look_at))
        for drop, room in itertools.product((0.0, 0.3, 0.6), self._largest_first):
            y = room.ceiling_y - max(LAMP_DROP_M + half[1], eye[1] + 2 * CAMERA_RADIUS_M) - drop
            for spot in room.free_spots(max(y, room.floor_y + half[1] + 0.03), half)[:MAX_SPOTS]:
                for turn_deg in TURNS_DEG:
                    position, look_at = (spot + yaw_matrix(turn_deg) @ offset for offset in (eye, aim))
                    if room.holds(position) and _is_clear(room.solids, spot, half, position):
                        moved = Placement(vector(spot), placement.yaw_deg + turn_deg, placement.scale)
                        return moved, Camera(vector(position), vector(look_at), camera.fov_y_deg)
        raise Rejected("no free air for the silhouette")


def _is_clear(solids: Boxes, center: Array, half_size: Array, eye: Array) -> bool:
    """Whether the cone from an eye to a box is empty, judged by a chain of boxes that hold it."""
    share = np.linspace(0, 1, PATH_STEPS + 1)[:, None]
    points, halves = center + share * (eye - center), half_size + share * (AIR_MARGIN_M - half_size)
    low, high = points - halves, points + halves
    return not solids.hit(np.minimum(low[1:], low[:-1]), np.maximum(high[1:], high[:-1])).any()


def _sides(tile: Cuboid) -> Iterator[Edge]:
    for yaw_deg in (0.0, 90.0, 180.0, 270.0):
        across, _, inward = yaw_matrix(yaw_deg).T.round()
        yield Edge(tile.center - inward * tile.size / 2, float(np.abs(across) @ tile.size), yaw_deg)
