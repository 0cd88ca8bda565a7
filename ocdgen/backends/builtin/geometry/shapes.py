"""The costly structures of a room and of a target, each built on first use."""

from functools import cached_property

import numpy as np

from ocdgen.backends.builtin.geometry.collision import Solid
from ocdgen.backends.builtin.geometry.mirrors import Mirror, find_mirrors
from ocdgen.backends.builtin.pieces import FurnishedRoom
from ocdgen.backends.builtin.targets import TargetModel
from ocdgen.backends.builtin.tracing.bodies import Body
from ocdgen.scene import Array

_DIRECTIONS = np.indices((7, 7, 7), np.float32).reshape(3, -1).T - 3
_DIRECTIONS = _DIRECTIONS[np.abs(_DIRECTIONS).max(axis=1) == 3]


class RoomShape:
    def __init__(self, furnished: FurnishedRoom) -> None:
        self.furnished = furnished

    @cached_property
    def body(self) -> Body:
        return Body((piece.model, piece.classes) for piece in self.furnished.pieces)

    @cached_property
    def mirrors(self) -> list[Mirror]:
        return list(find_mirrors(self.furnished.pieces))

    @cached_property
    def solids(self) -> list[Solid]:
        return [Solid(piece.model) for piece in self.furnished.pieces]


class TargetShape:
    def __init__(self, source: TargetModel) -> None:
        self.target, self.model, self.credit = source.target, source.model, source.credit
        self._solids: dict[float, Solid] = {}

    @cached_property
    def body(self) -> Body:
        return Body([(self.model, frozenset())])

    @cached_property
    def extremes(self) -> Array:
        """The points of its outline that reach furthest in many directions: few, and with nearly the same hull."""
        outline = np.asarray(self.target.outline)
        evenly = (outline / np.maximum(self.target.size, 1e-9)).astype(np.float32)
        return outline[np.unique([(evenly @ direction).argmax() for direction in _DIRECTIONS])]

    def solid(self, scale: float) -> Solid:
        if scale not in self._solids:
            self._solids[scale] = Solid(self.model.scale(scale))
        return self._solids[scale]
