"""A room while it is being furnished: what stands where, and what must stay clear."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

import numpy as np

from ocdgen.backends.builtin.furniture import Style
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.backends.builtin.rooms.contact import GAP_M, PlacedMesh, free_travel, overlapping
from ocdgen.backends.builtin.rooms.frames import FloorFrame, Span, Wall, four_walls
from ocdgen.catalog import taken_out_with
from ocdgen.scene import Array, Support, Vector, vector
from ocdgen.seeding import Rng, choose

T = TypeVar("T")
Substitute = Callable[[Piece, Rng], Piece]
"""Swaps a piece, in its own frame, for one that is no larger."""

WALL_GAP_M = 0.025
"""Behind free-standing furniture, for the skirting."""
HEAD_HEIGHT_M = 2.05
_STRIDE_M = 0.1
_AIR_SHARE = (0.45, 0.68, 0.45)
"""Where, as shares of the room's size, the light cache starts."""


class NoSpaceError(Exception):
    """Something that the room needs does not fit."""


@dataclass(frozen=True)
class Opening:
    """A hole in a wall."""

    kind: Literal["window", "doorway"]
    wall: Wall
    along: Span
    up: Span


@dataclass(frozen=True)
class Spot:
    """A piece in the room, with the frame at the middle of its foot and its size in that frame."""

    piece: Piece
    frame: FloorFrame
    width: float
    depth: float


def needed(spot: T | None) -> T:
    """For furniture that the room cannot do without."""
    if not spot:
        raise NoSpaceError
    return spot


class Floorplan:
    """Pieces are only ever added, and a method that cannot add its piece changes nothing."""

    def __init__(self, kind: str, size: Vector, style: Style, rng: Rng, substitute: Substitute | None) -> None:
        self.kind, self.size, self.style, self.rng = kind, size, style, rng
        self.hand = choose(rng, (1, -1))
        self.walls = self.back, self.right, self.front, self.left = four_walls(size, self.hand)
        self.pieces: list[Piece] = []
        self.openings: list[Opening] = []
        self.floor_strips: list[Support] = []
        self._substitute, self._substitute_rng = substitute, rng.spawn(1)[0]
        self._solids: list[PlacedMesh] = []
        self._bounds = np.empty((0, 2, 3))
        self._doorways = np.empty((0, 2, 3))
        self._zones = np.multiply(size, _AIR_SHARE) + np.array([[[-0.15] * 3, [0.15] * 3]])

    def make(self, maker: Callable[..., Piece], *args: Any, **options: Any) -> Piece:
        """`maker(rng, style, ...)`, or what the substitute puts in its place."""
        piece = maker(self.rng, self.style, *args, **options)
        piece = replace(piece, classes=taken_out_with(piece.name))
        return self._substitute(piece, self._substitute_rng) if self._substitute else piece

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def shuffled(self, walls: Sequence[Wall] = ()) -> list[Wall]:
        """The given walls, or all four, in a random order."""
        walls = walls or self.walls
        return [walls[index] for index in self.rng.permutation(len(walls))]

    def add(self, piece: Piece) -> None:
        """Add a placed piece, unchecked."""
        self.pieces.append(piece)
        self._solids.append(PlacedMesh(piece.model))
        self._bounds = np.concatenate([self._bounds, piece.model.bounds[None]])

    def offer_floor(self, frame: FloorFrame, width: float, depth: float) -> None:
        """Make the floor about a frame a support, though it is narrow or partly covered."""
        x, _, z = frame.origin
        self.floor_strips.append(Support(f"floor_{self.kind}", (x, 0.0, z), (width, depth), frame.yaw_deg))

    def keep_clear(self, box: Array) -> None:
        """Bar later furniture from a box. Rugs may still lie there."""
        self._zones = np.concatenate([self._zones, box[None]])

    def keep_doorway_clear(self, box: Array) -> None:
        """Bar furniture from a box, and also the floor before furniture, where a chair may come to stand."""
        self.keep_clear(box)
        self._doorways = np.concatenate([self._doorways, box[None]])

    def holds(self, box: Array) -> bool:
        """Whether a box lies within the room."""
        return bool(np.all(box[0] > -1e-6) and np.all(box[1] < np.add(self.size, 1e-6)))

    def is_empty(self, box: Array) -> bool:
        """Whether a box lies within the room and outside the bounds of every piece."""
        return self.holds(box) and not overlapping(self._bounds, box).any()

    def is_free(self, box: Array) -> bool:
        """Whether a box is empty, and need not be kept so."""
        return self.is_empty(box) and not overlapping(self._zones, box).any()

    def misses_meshes(self, box: Array) -> bool:
        """Whether a box lies within the room and no triangle enters it. It may be on a shelf or under a table."""
        return self.holds(box) and not any(len(solid.triangles_near(box)) for solid in self._solids_near(box))

    def slide(self, piece: Piece, move: Vector) -> Piece | None:
        """A placed piece, moved as far along `move` as it can go; None if it is stuck from the start."""
        swept = piece.model.bounds + np.array([np.minimum(move, 0), np.maximum(move, 0)])
        share = free_travel(piece.model, move, self._solids_near(swept))
        return None if share is None else piece.placed(*np.multiply(move, share))

    def stand(self, piece: Piece, frame: FloorFrame, clearance: float = 0.0) -> Spot | None:
        """Stand a piece at a frame, with `clearance` metres of floor kept clear before it."""
        (left, low, back), (right, high, front) = piece.model.bounds
        across = (frame.hand * left, frame.hand * right)

        if not self.is_free(frame.box(across, (back, front), (max(low, 0) + GAP_M, high))):
            return None
        if clearance:
            approach = frame.box(across, (front, front + clearance), (0.02, HEAD_HEIGHT_M))
            if not self.is_empty(approach) or overlapping(self._doorways, approach).any():
                return None
            self.keep_clear(approach)
        self.add(frame.place(piece))
        return Spot(self.pieces[-1], frame, right - left, front - back)

    def against(
        self, piece: Piece, wall: Wall, along: float, clearance: float = 0.0, gap: float = WALL_GAP_M
    ) -> Spot | None:
        """Stand a piece with its back to a wall."""
        return self.stand(piece, wall.at(along).shifted(ahead=gap - piece.model.bounds[0, 2]), clearance)

    def line_up(
        self, pieces: Iterable[Piece], wall: Wall, start: float, spacing: float, gap: float = WALL_GAP_M
    ) -> list[Spot]:
        """Stand needed pieces side by side along a wall."""
        spots = []
        for piece in pieces:
            width = piece.model.size[0]
            spots.append(needed(self.against(piece, wall, start + width / 2, gap=gap)))
            start += width + spacing
        return spots

    def along_walls(
        self,
        piece: Piece,
        clearance: float = 0.0,
        near: Vector | None = None,
        walls: Sequence[Wall] = (),
        gap: float = WALL_GAP_M,
    ) -> Spot | None:
        """Stand a piece against a wall: as close to `near` as it fits, or else as close to some corner."""
        half = piece.model.size[0] / 2 + WALL_GAP_M
        places = [
            (wall, along)
            for wall in self.shuffled(walls)
            for along in np.linspace(half, wall.length - half, int(wall.length / _STRIDE_M))
        ]
        if near is None:
            places.sort(key=lambda place: round(min(place[1], place[0].length - place[1]), 1))
        else:
            places.sort(key=lambda place: round(math.dist(place[0].frame.point(place[1]), near), 6))
        spots = (self.against(piece, wall, along, clearance, gap) for wall, along in places)
        return next(filter(None, spots), None)

    def tuck_in(self, seat: Piece, frame: FloorFrame, distance: float) -> None:
        """Stand a seat at a frame, then push it ahead by `distance`, or until it meets the table."""
        placed = frame.place(seat)
        if self.is_empty(placed.model.bounds + np.array([0, 2 * GAP_M, 0])):
            move = vector(np.subtract(frame.point(ahead=distance), frame.origin))
            self.add(self.slide(placed, move) or placed)

    def bare_stretches(self, wall: Wall, up: Span, depth: float, shortest: float) -> list[Span]:
        """The stretches of a wall, longest first, with no opening and nothing within `depth` between two heights."""
        strip = wall.frame.box((0, wall.length), (0, depth), up)
        axis = np.subtract(wall.at(1).origin, wall.frame.origin)
        taken = [o.along for o in self.openings if o.wall is wall and o.up[0] < up[1] and o.up[1] > up[0]]
        for solid in self._solids_near(strip):
            reach = (solid.triangles_near(strip) - wall.frame.origin) @ axis
            if reach.size:
                taken.append((reach.min(), reach.max()))
        stretches, start = [], 0.0
        for low, high in [*sorted(taken), (wall.length, wall.length)]:
            if low - start >= shortest:
                stretches.append((float(start), float(low)))
            start = max(start, high)
        return sorted(stretches, key=lambda span: span[0] - span[1])

    def open_floor(self, cell_m: float) -> np.ndarray:
        """(cells along x, cells along z): whether nothing but a rug is there, up to head height."""
        free = np.ones((int(self.size[0] / cell_m), int(self.size[2] / cell_m)), bool)
        for low, high in self._bounds:
            if high[1] > 0.015 and low[1] < HEAD_HEIGHT_M:
                first, last = np.maximum(low / cell_m, 0).astype(int), np.ceil(high / cell_m).astype(int)
                free[first[0] : max(last[0], 0), first[2] : max(last[2], 0)] = False
        return free

    def _solids_near(self, box: Array) -> list[PlacedMesh]:
        return [self._solids[index] for index in np.flatnonzero(overlapping(self._bounds, box))]
