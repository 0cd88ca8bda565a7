"""Shapes and finishes that furniture is built from, and the step that makes a model a piece."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.kit import Material, Model
from ocdgen.backends.builtin.pieces import Piece, assembly
from ocdgen.scene import Array, Support, Vector

Span = tuple[float, float]
"""From and to, in metres along one axis."""

CHROME = kit.metal("#bfc2c6", 0.08)
STEEL = kit.metal("#d0d2d4", 0.33)
CERAMIC = kit.glossy("#f6f6f3")
ENAMEL = Material("#f1f1ee", 0.25)
BLACK_GLASS = kit.glossy("#121316")
CHARCOAL = kit.plastic("#28292c")
SHADOW_GAP = kit.matte("#35312d")

EDGE_MARGIN = 0.015
"""Between a support and the rounded edge of its surface."""
MAT_THICKNESS = 2e-4
"""So thin that a target which lies partly on a mat still stands level."""


def span(extent: float | Span) -> Span:
    """One number is a length centred on 0."""
    return extent if isinstance(extent, tuple) else (-extent / 2, extent / 2)


def middle(extent: Span) -> float:
    return (extent[0] + extent[1]) / 2


def inset(extent: float | Span, margin: float) -> Span:
    low, high = span(extent)
    return low + margin, high - margin


def divide(extent: float | Span, shares: int | Sequence[float]) -> list[Span]:
    """Consecutive spans: so many equal ones, or in the given proportions."""
    low, high = span(extent)
    ends = np.cumsum([0, *([1] * shares if isinstance(shares, int) else shares)])
    cuts = (low + (high - low) * ends / ends[-1]).tolist()
    return list(pairwise(cuts))


def slab(x: float | Span, y: Span, z: float | Span, bevel: float = 0.002) -> Model:
    """The box that fills three spans."""
    x, z = span(x), span(z)
    return kit.box(x[1] - x[0], y[1] - y[0], z[1] - z[0], bevel).move(middle(x), y[0], middle(z))


def plate(width: float, y: Span, depth: float, corner: float, bevel: float = 0.003) -> Model:
    """A level board with rounded corners."""
    return kit.extrude(kit.rounded_rectangle(width, depth, corner, 6), y[1] - y[0], bevel).move(y=y[0])


@cache
def _unit_cylinder() -> Model:
    return kit.cylinder(1, 1, segments=12)


def rod(start: Vector, end: Vector, radius: float) -> Model:
    """A straight round bar."""
    along = np.subtract(end, start)
    axes = np.linalg.svd(along[None])[2]
    return _unit_cylinder().transform(np.column_stack([radius * axes[1], along, radius * axes[2]])).move(*start)


def pipe(corners: ArrayLike, radius: float, bend: float = 0.03) -> Model:
    """A tube through (n, 3) points, bent round each corner."""
    return kit.sweep(kit.fillet(corners, bend, 4), radius)


def disc(radius: float, thickness: float, segments: int = 16) -> Model:
    """A knob or dial with its back on z = 0."""
    return kit.cylinder(radius, thickness, segments=segments).turn(x=90)


def lean(model: Model, x: float = 0, z: float = 0) -> Model:
    """Shift by so many metres for each metre of height, which leaves a foot flat on the floor."""
    return model.transform(np.array([[1, x, 0], [0, 1, 0], [0, z, 1]], dtype=float))


def both_sides(model: Model) -> Model:
    """With its mirror image in x."""
    return model + model.scale(-1, 1, 1)


def four_corners(model: Model) -> Model:
    """With its mirror images in x and z."""
    pair = both_sides(model).merged()
    return pair + pair.scale(1, 1, -1)


def upright_grain(model: Model) -> Model:
    """Turn a painted model's texture, so that wood grain runs up it."""
    return Model(tuple(replace(part, uv=part.uv[..., ::-1]) for part in model.parts))


def ring(width: float, depth: float, corner: float, y: float, x: float = 0, z: float = 0) -> Array:
    """(28, 3) points of a level rounded rectangle, for lofts. Repeat a ring to keep an edge sharp."""
    return np.insert(kit.rounded_rectangle(width, depth, corner, 6) + np.array([x, z]), 1, y, axis=1)


def hoop(rings: ArrayLike) -> Model:
    """A solid with a hole, through level rings that go outward along its underside, up, inward and down."""
    loops = np.asarray(rings)
    loops = np.concatenate([loops, loops[:1]])
    return kit.sheet(np.concatenate([loops, loops[:, :1]], axis=1)[:, ::-1])


def cushion(width: float, height: float, depth: float, crown: float = 0.012, bevel: float = 0.04) -> Model:
    """A stuffed pad on y = 0, `height` thick at its middle and `crown` thinner at its edges."""

    def stuff(points: Array) -> Array:
        x, y, z = (points / (width / 2, height, depth / 2)).T
        points[:, 1] -= crown * y * (1 - (1 - x**2) * (1 - z**2))
        return points

    return kit.box(width, height, depth, bevel, detail=4).warp(stuff)


def surface(
    kind: str, x: float | Span, y: float, z: float | Span, headroom: float = math.inf, soft: bool = False
) -> Support:
    """The support over two spans at height `y`."""
    x, z = span(x), span(z)
    return Support(kind, (middle(x), y, middle(z)), (x[1] - x[0], z[1] - z[0]), 0.0, headroom, soft)


def top_of(kind: str, x: float | Span, y: float, z: float | Span, margin: float = EDGE_MARGIN) -> Support:
    """The support on a board that fills two spans."""
    return surface(kind, inset(x, margin), y, inset(z, margin))


def standing(name: str, model: Model, supports: Iterable[Support] = ()) -> Piece:
    """A piece with its bounds centred in x and z."""
    x, _, z = model.bounds.mean(axis=0)
    return Piece(name, model, tuple(supports)).placed(x=-x, z=-z)


def assembled(*members: tuple[str, Model], supports: Iterable[Support] = ()) -> Piece:
    """Named models that stand as one piece, with their bounds centred in x and z."""
    piece = replace(assembly(*members), supports=tuple(supports))
    x, _, z = piece.model.bounds.mean(axis=0)
    return piece.placed(x=-x, z=-z)


def hung(name: str, model: Model) -> Piece:
    """A piece centred in x, with its back on z = 0."""
    return Piece(name, model).placed(x=-model.bounds[:, 0].mean(), z=-model.bounds[0, 2])
