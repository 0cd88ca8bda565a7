"""What a doorway opens onto: a closed stretch of hall, furnished on all three sides.

It is built in the doorway's frame, behind the wall, so all its z are negative.
"""

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.furniture import Style, vase
from ocdgen.backends.builtin.pieces import Light, Piece, assembly
from ocdgen.backends.builtin.rooms import decor, paintings
from ocdgen.backends.builtin.rooms.contact import GAP_M
from ocdgen.backends.builtin.rooms.shell import WALL_THICKNESS_M, block
from ocdgen.seeding import Rng, choose

_HALF_WIDTH_M, _HEIGHT_M = 1.0, 2.4
_BESIDE_DOOR_M = 0.6
_NEAR, _FAR = -WALL_THICKNESS_M, -1.6
_CONSOLE_HEIGHT_M, _CONSOLE_DEPTH_M = 0.8, 0.3
_COAT_COLORS = ("#3b4658", "#8a5a3a", "#55623f", "#8f2f2c", "#b9a88c")


def pieces(rng: Rng, style: Style) -> list[Piece]:
    """A console table under a picture at the far wall, coats on both side walls, and a runner."""
    side, middle, top = choose(rng, (-1, 1)), (_NEAR + _FAR) / 2, _CONSOLE_HEIGHT_M + GAP_M
    console_z = _FAR + _CONSOLE_DEPTH_M / 2 + 0.02
    stripes = kit.textures.stripes([style.palette.accent, style.palette.accent, "#e6dfd0"])
    runner = kit.box(1.6, decor.RUG_THICKNESS_M - 0.002, 0.7).paint(kit.matte(stripes, 0.2))
    return [
        _shell(style),
        _console_table(style).placed(z=console_z),
        decor.table_lamp(rng, style).placed(0.32 * side, top, console_z),
        vase(rng, style).placed(-0.28 * side, top, console_z),
        decor.picture(rng, style, 0.75, 0.5, 1.6).placed(z=_FAR),
        Piece("rug", runner).placed(z=middle + 0.1),
        *(_coat_rack(rng, style).placed(end * _HALF_WIDTH_M, 0, middle - 0.15, -90 * end) for end in (-1, 1)),
    ]


def _shell(style: Style) -> Piece:
    """Its light faces away from the room."""
    half, up = _HALF_WIDTH_M, (-0.05, _HEIGHT_M + 0.05)
    across, ahead = (-half - 0.1, half + 0.1), (_FAR - 0.1, _NEAR + 0.02)
    walls = [
        block(across, up, (_FAR - 0.1, _FAR)),
        block(across, (_HEIGHT_M, _HEIGHT_M + 0.1), ahead),
        *(block((side * half, side * (half + 0.1)), up, ahead) for side in (-1, 1)),
        # By a corner, the room's own wall ends before the hall does.
        *(block((side * _BESIDE_DOOR_M, side * half), up, (_NEAR - 0.002, _NEAR + 0.02)) for side in (-1, 1)),
    ]
    paint = kit.matte(paintings.mix(style.palette.wall, style.palette.feature_wall, 0.4))
    floor = block(across, (-0.1, 0), (_FAR - 0.1, _NEAR)).paint(style.floor)
    skirting = block((-half, half), (0, 0.1), (_FAR - 0.01, _FAR + 0.014)).paint(style.trim)
    light = Light((0, 2.2, _NEAR - 0.1), 1.0, size=(0.5, 0.3), direction=(0, -0.5, -1))
    return Piece("hall", kit.join(walls).paint(paint) + floor + skirting, lights=(light,))


def _console_table(style: Style) -> Piece:
    length, height, depth = 1.0, _CONSOLE_HEIGHT_M, _CONSOLE_DEPTH_M
    legs = [kit.box(0.035, height - 0.1, 0.035).move(x * 0.46, 0, z * 0.12) for x in (-1, 1) for z in (-1, 1)]
    boards = [kit.box(length, 0.1, depth).move(y=height - 0.1), kit.box(length - 0.06, 0.02, depth - 0.04).move(y=0.16)]
    return Piece("console_table", kit.join(legs + boards).paint(style.wood))


def _coat_rack(rng: Rng, style: Style) -> Piece:
    """Two coats on a rail of pegs, with its back on z = 0."""
    peg_y, outline = 1.7, kit.arc(1, 0, 360, 10)[:-1]
    rail = block((-0.4, 0.4), (peg_y - 0.05, peg_y + 0.05), (0, 0.025)).paint(style.wood)
    coats = []
    for x in (-0.19, 0.19):
        drops = ((0, 0.03), (0.08, 0.09), (0.16, 0.17), (0.5, 0.18), (rng.uniform(0.75, 1.0), 0.19))
        rings = [
            np.insert(outline * (half, 0.02 + half / 4) + (x, 0.02 + half / 4), 1, peg_y - drop, 1)
            for drop, half in drops
        ]
        coats.append(("coat", kit.loft(rings).paint(style.cloth(choose(rng, _COAT_COLORS)))))
    return assembly(("coat_rack", rail), *coats)
