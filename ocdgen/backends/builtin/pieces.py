"""What a built-in room is made of: pieces, which bring their own supports and lights."""

from dataclasses import dataclass, replace
from itertools import islice

from ocdgen.backends.builtin.kit import Color, Model, join
from ocdgen.catalog import taken_out_with
from ocdgen.scene import Placement, Room, Support, Vector, vector, yaw_matrix


@dataclass(frozen=True)
class Light:
    """An unseen rectangular source. Pair it with self-lit geometry, a centimetre behind it."""

    center: Vector
    power: float
    """Its intensity straight ahead: a surface 1 m away that faces it gets this irradiance.
    Exposure is set for each room, so only the ratios between a room's lights matter."""
    color: Color = "#fff4e6"
    size: tuple[float, float] = (0.06, 0.06)
    """Small sources cast crisp shadows."""
    direction: Vector | None = (0.0, -1.0, 0.0)
    """None for a bulb, which shines every way."""
    spot: bool = False
    """A downlight's beam, which has half its strength 20° off the axis."""


@dataclass(frozen=True, eq=False)
class Piece:
    """One thing in a room: a wall, a table, a mug."""

    name: str
    """What a person would call it, or the name of its target class. Rows list visible objects by it."""
    model: Model
    supports: tuple[Support, ...] = ()
    lights: tuple[Light, ...] = ()
    classes: frozenset[str] = frozenset()
    """Target classes that it shows, looks like or rests on. It is left out when one of them is the target."""
    credit: str | None = None
    """Attribution, for a model from an asset pack."""
    members: tuple[tuple[str, int], ...] = ()
    """For several things that are placed as one, such as a counter and its sink: the name of each, and how many
    of the model's parts it takes."""

    def placed(self, x: float = 0, y: float = 0, z: float = 0, yaw_deg: float = 0) -> "Piece":
        """Turned about its origin, then moved, along with its supports and lights."""
        placement, turn = Placement((x, y, z), yaw_deg), yaw_matrix(yaw_deg)
        model = self.model if self.members else self.model.merged()
        return replace(
            self,
            model=(model.transform(turn) if yaw_deg else model).move(x, y, z),
            supports=tuple(
                replace(support, center=vector(placement.apply(support.center)), yaw_deg=support.yaw_deg + yaw_deg)
                for support in self.supports
            ),
            lights=tuple(
                replace(
                    light,
                    center=vector(placement.apply(light.center)),
                    direction=light.direction and vector(turn @ light.direction),
                )
                for light in self.lights
            ),
        )

    def taken_apart(self) -> list["Piece"]:
        """A piece for each member. The first keeps the supports and lights."""
        if not self.members:
            return [self]
        parts = iter(self.model.parts)
        first, *others = (
            Piece(name, Model(tuple(islice(parts, count))), classes=self.classes | taken_out_with(name))
            for name, count in self.members
        )
        return [replace(first, supports=self.supports, lights=self.lights, credit=self.credit), *others]


def assembly(*members: tuple[str, Model]) -> Piece:
    """Named models as one piece, which goes by the first name."""
    merged = [(name, model.merged()) for name, model in members]
    counts = tuple((name, len(model.parts)) for name, model in merged)
    return Piece(members[0][0], join(model for _, model in merged), members=counts)


@dataclass(frozen=True, eq=False)
class FurnishedRoom:
    """A room and all that is in it. The interior spans (0, 0, 0) to `size`."""

    description: Room
    size: Vector
    pieces: tuple[Piece, ...]
