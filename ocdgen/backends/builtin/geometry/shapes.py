"""The costly structures of a room and of a target, each built on first use."""

from functools import cached_property

from ocdgen.backends.builtin.geometry.collision import Solid
from ocdgen.backends.builtin.geometry.mirrors import Mirror, find_mirrors
from ocdgen.backends.builtin.pieces import FurnishedRoom
from ocdgen.backends.builtin.targets import TargetModel
from ocdgen.backends.builtin.tracing.bodies import Body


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

    def solid(self, scale: float) -> Solid:
        if scale not in self._solids:
            self._solids[scale] = Solid(self.model.scale(scale))
        return self._solids[scale]
