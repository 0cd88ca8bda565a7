"""What closes a room: the sky in its windows, a wall or ceiling that the file leaves out, and a box round it all."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.assets.decoding.painting import BARE_COLOR
from ocdgen.backends.builtin.assets.own_rooms.survey import SURROUNDINGS_M, RoomSurvey
from ocdgen.backends.builtin.kit import Material, Model
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.scene import vector, yaw_matrix

_SKY = Material("#f4f8ff", 1.0, emission=1.8)
_BEYOND = Material("#b8b8b8", 1.0, emission=0.5)
"""Seen through the holes in a scan, where neither black nor white would pass unnoticed."""
_CEILING = kit.matte("#f0eeea")
_THICKNESS_M, _SKY_GAP_M, _SKY_MARGIN_M = 0.1, 0.02, 0.3


def enclosure(survey: RoomSurvey) -> Iterator[Piece]:
    size = survey.interior.bounds[1]
    width, height, depth = size
    for opening in survey.openings:
        (low, high), backdrop = opening.heights, opening.backdrop
        sky = kit.box(backdrop.width + 2 * _SKY_MARGIN_M, high - low + 2 * _SKY_MARGIN_M, _SKY_GAP_M).paint(_SKY)
        sky = sky.move(0, low - _SKY_MARGIN_M, -opening.depth - 1.5 * _SKY_GAP_M)
        yield Piece(backdrop.kind, sky).placed(*backdrop.center, backdrop.yaw_deg)
    for yaw_deg in survey.missing_walls:
        across, _, through = np.abs(size @ yaw_matrix(yaw_deg))
        wall = kit.box(across + 2 * _THICKNESS_M, height + 2 * _THICKNESS_M, _THICKNESS_M)
        wall = wall.move(0, -_THICKNESS_M, -(through + _THICKNESS_M) / 2).paint(_plain(survey.wall_material))
        yield Piece("wall", wall).placed(width / 2, 0, depth / 2, yaw_deg)
    if not survey.interior.has_ceiling:
        slab = kit.box(width + 2 * _THICKNESS_M, _THICKNESS_M, depth + 2 * _THICKNESS_M).paint(_CEILING)
        yield Piece("ceiling", slab.move(width / 2, height, depth / 2))
    margin = SURROUNDINGS_M + _THICKNESS_M + _SKY_GAP_M
    yield Piece("wall", _hollow(kit.box(*(size + 2 * margin)).move(width / 2, -margin, depth / 2).paint(_BEYOND)))


def _plain(material: Material) -> Material:
    color = kit.rgb(material.color)
    if material.texture:
        color = color * material.texture.pixels.mean(axis=(0, 1)) / 255
    return kit.matte(BARE_COLOR if color.min() == 1 else vector(color))


def _hollow(model: Model) -> Model:
    """Facing inwards, so that what it holds is not inside a solid."""
    return Model(tuple(replace(part, faces=part.faces[:, ::-1], normals=-part.normals) for part in model.parts))
