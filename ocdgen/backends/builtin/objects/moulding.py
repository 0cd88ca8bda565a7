"""Shapes and texture projections that manufactured goods share."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.kit import Color, Model
from ocdgen.backends.builtin.kit.model import Field
from ocdgen.scene import Array
from ocdgen.seeding import Rng, choose

PROUD_M = 0.0003
"""How far print and trim stand off the surface under them."""
LABEL_MARGIN = 1.0
"""How far a body may reach past its label on each side, in labels, before the picture repeats."""


def one_of(rng: Rng, *colors: Color) -> Color:
    """One of the colours; repeat a colour to favour it."""
    return choose(rng, colors)


def from_above(width: float, depth: float) -> Field:
    """uv that lays a picture over a rectangle about the origin, to be read from +z."""
    return lambda points: 0.5 + points[:, [0, 2]] / (width, -depth)


def slab(width: float, height: float, depth: float, corner: float, bevel: float = 0.0) -> Model:
    """A plate on y = 0 with round corners, which shows a whole texture from above."""
    outline = kit.rounded_rectangle(width, depth, corner)
    return kit.extrude(outline, height, bevel).mapped(from_above(width, depth))


def plaque(width: float, height: float, corner: float, thickness: float = 2 * PROUD_M) -> Model:
    """An upright plate on y = 0 that stands out from z = 0 and shows a whole texture."""
    return slab(width, thickness, height, corner).turn(x=90).move(y=height / 2)


def knob(radius: float, length: float) -> Model:
    """A dial or button that stands out from the origin along +z."""
    return kit.cylinder(radius, length, min(radius, length) / 4, 16).turn(x=90)


def superellipse(squareness: float, points: int = 24) -> Array:
    """A (points, 2) outline of half-width 1: a circle at `squareness` 2, and nearly a square at 8."""
    circle = kit.arc(1, 0, 360, points)[:-1]
    return circle / (np.abs(circle) ** squareness).sum(axis=1, keepdims=True) ** (1 / squareness)


def column(stations: ArrayLike, squareness: float = 2.0, points: int = 24) -> Model:
    """An upright solid through (height, half-width, half-depth) sections: a bottle or a tube."""
    y, half_width, half_depth = np.asarray(stations, dtype=float).T[:, :, None]
    x, z = superellipse(squareness, points).T
    return kit.loft(np.stack([half_width * x, y + 0 * x, half_depth * z], axis=2))


def copies(model: Model, places: Iterable[tuple[float, float, float]]) -> Model:
    """The model moved to each place, as one part for each material."""
    return kit.join(model.move(*place) for place in places).merged()


def labelled(body: Model, label: kit.Texture, width: float, bottom: float, top: float) -> Model:
    """A glossy body with a label on its front and back. The label's border colours the rest of it."""
    parts = []
    for part in body.parts:
        corners = part.vertices[part.faces]
        facing = np.where(corners[:, :, 2].mean(axis=1, keepdims=True) < 0, -1, 1)
        uv = np.stack([0.5 + facing * corners[..., 0] / width, (corners[..., 1] - bottom) / (top - bottom)], axis=2)
        parts.append(replace(part, uv=(uv + LABEL_MARGIN) / (1 + 2 * LABEL_MARGIN)))
    rows, columns = (round(LABEL_MARGIN * side) for side in label.pixels.shape[:2])
    padded = np.pad(label.pixels, ((rows, rows), (columns, columns), (0, 0)), "edge")
    return Model(tuple(parts)).paint(kit.Material(texture=kit.Texture(padded), roughness=0.2))


def settled(model: Model) -> Model:
    """A long thing that lies along x, tipped about z until it rests on a point to either side of its middle."""
    from scipy.spatial import ConvexHull  # Slow to import, and a picture of a kept room seldom needs it.

    side_view = model.vertices[:, :2]
    starts = side_view[ConvexHull(side_view).vertices]
    ends = np.roll(starts, -1, axis=0)
    middle = model.bounds[:, 0].mean()
    run, rise = (ends - starts)[(starts[:, 0] <= middle) & (middle < ends[:, 0])][0]
    return model.turn(z=-np.degrees(np.arctan2(rise, run)))
