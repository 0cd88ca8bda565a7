"""A plain, lit corner for looking at one model at a time."""

import math
from functools import cache

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.kit import Model
from ocdgen.backends.builtin.pieces import FurnishedRoom, Light, Piece
from ocdgen.backends.builtin.renderer.frames import render_fast
from ocdgen.backends.builtin.renderer.world import LitRoom, Looks
from ocdgen.backends.builtin.tracing.bodies import Body, lay_out
from ocdgen.measures import Pixels
from ocdgen.scene import Camera, Placement, Room, vector
from ocdgen.seeding import stream

_SIZE = (4.0, 2.6, 4.0)
_MODEL_DIAGONAL_M = 0.4


@cache
def _studio() -> tuple[Body, LitRoom]:
    width, height, depth = _SIZE
    walls = kit.box(width, height + 0.1, depth).move(width / 2, -0.1, depth / 2).paint(kit.matte("#cfcdc8"))
    floor = kit.box(width, 0.05, depth).paint(kit.plastic(kit.textures.wood(stream("studio"), "#a8937b"), 1))
    lights = (
        Light((2.2, 2.5, 2.3), 3, size=(0.2, 0.2), spot=True),
        Light((0.1, 1.4, 3.0), 3, "#eaf1ff", (1.4, 1.3), (1, 0, 0)),
        Light((2.6, 2.1, 3.0), 1.2, size=(0.25, 0.25), direction=None),
    )
    piece = Piece("studio", walls + floor.move(width / 2, -0.05, depth / 2), lights=lights)
    body = Body([(piece.model, piece.classes)])
    return body, LitRoom(FurnishedRoom(Room(0, "studio", "studio", 0, height, (), ()), _SIZE, (piece,)), body)


def portrait(model: Model, side_px: int = 192, yaw_deg: float = 25, elevation_deg: float = 28) -> Pixels:
    """A square picture that the model fills, whatever its size."""
    centred = model.move(*-model.bounds.mean(axis=0))
    scale = _MODEL_DIAGONAL_M / float(np.linalg.norm(model.size))
    placement = Placement((2, scale * model.size[1] / 2 + 2e-4, 2), yaw_deg, scale)
    elevation = math.radians(elevation_deg)
    eye = np.add(placement.center, (0, math.sin(elevation), math.cos(elevation)))
    wide = Camera(vector(eye), placement.center, 90)
    reach = np.abs(wide.project(placement.apply(centred.vertices), (2, 2)) - 1).max()
    camera = Camera(wide.position, wide.look_at, 2 * math.degrees(math.atan(1.15 * reach)))
    (room, lit), target = _studio(), Body([(centred, frozenset())])
    world = lit.world(lay_out(room, target=target, placement=placement), Looks(target))
    return render_fast(world, camera, (side_px, side_px))[0]
