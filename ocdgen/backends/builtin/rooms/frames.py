"""Local frames on the floor, in which a plan can be written once and then turned or mirrored."""

import math
from dataclasses import dataclass

import numpy as np

from ocdgen.backends.builtin.pieces import Piece
from ocdgen.scene import Array, Vector

Span = tuple[float, float]


@dataclass(frozen=True)
class FloorFrame:
    """A place and a heading. Things put here face its `ahead`."""

    origin: Vector
    yaw_deg: float = 0.0
    hand: int = 1
    """-1 mirrors `across` and turns. The pieces themselves are never mirrored."""

    def point(self, across: float = 0, ahead: float = 0, up: float = 0) -> Vector:
        cos, sin = math.cos(math.radians(self.yaw_deg)), math.sin(math.radians(self.yaw_deg))
        (x, y, z), right = self.origin, self.hand * across
        return float(x + cos * right + sin * ahead), float(y + up), float(z - sin * right + cos * ahead)

    def shifted(self, across: float = 0, ahead: float = 0, up: float = 0, turn_deg: float = 0) -> "FloorFrame":
        return FloorFrame(self.point(across, ahead, up), self.yaw_deg + self.hand * turn_deg, self.hand)

    def box(self, across: Span, ahead: Span, up: Span) -> Array:
        """The (2, 3) room-aligned box around a block of this frame."""
        xs, _, zs = zip(*(self.point(x, z) for x in across for z in ahead), strict=True)
        return np.array([(min(xs), self.origin[1] + min(up), min(zs)), (max(xs), self.origin[1] + max(up), max(zs))])

    def place(self, piece: Piece) -> Piece:
        return piece.placed(*self.origin, self.yaw_deg)


@dataclass(frozen=True)
class Wall:
    """A wall's inner face. Its frame starts in a corner, runs `across` along the wall and faces the room."""

    frame: FloorFrame
    length: float

    def at(self, along: float) -> FloorFrame:
        return self.frame.shifted(along)

    def along(self, frame: FloorFrame) -> float:
        """How far along the wall a frame stands."""
        start = self.frame.origin
        return float(np.subtract(frame.origin, start) @ np.subtract(self.at(1).origin, start))


def four_walls(size: Vector, hand: int) -> tuple[Wall, Wall, Wall, Wall]:
    """Back (z = 0), right, front and left. Each starts in the corner where the one before ends."""
    width, _, depth = size
    frame = FloorFrame((0 if hand > 0 else width, 0, 0), 0, hand)
    walls = []
    for length in (width, depth, width, depth):
        walls.append(Wall(frame, length))
        frame = frame.shifted(length, turn_deg=-90)
    back, right, front, left = walls
    return back, right, front, left
