"""Fitted kitchen units."""

import math

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.furniture import forms, joinery, plumbing
from ocdgen.backends.builtin.furniture.forms import EDGE_MARGIN, Span, inset, slab
from ocdgen.backends.builtin.furniture.style import Style
from ocdgen.backends.builtin.kit import Material, Model
from ocdgen.backends.builtin.pieces import Piece, assembly
from ocdgen.scene import Support
from ocdgen.seeding import Rng, choose

WORKTOP_Y = 0.9
_WORKTOP = (WORKTOP_Y - 0.036, WORKTOP_Y)
_DEPTH = 0.64
_BACK = -_DEPTH / 2
_PLINTH_HEIGHT = 0.1
_CUPBOARD_Y = (1.6, 2.25)
"""High enough for a target to rise beneath them."""
TILES_HEIGHT = _CUPBOARD_Y[0] - WORKTOP_Y
_HOOD_Y = 1.65
_TILE_THICKNESS = 0.008
_SINK_WIDTH = 0.56
_SHORTEST_STRETCH = 0.2


def kitchen_counter(
    rng: Rng,
    style: Style,
    length: float = 2.4,
    *,
    sink: bool = True,
    cupboards: float = 0.45,
    cupboard_side: int = -1,
    backsplash: float = TILES_HEIGHT,
) -> Piece:
    """Base units exactly `length` long, under a worktop with a steel, stone or ceramic sink.

    Wall cupboards cover the share `cupboards` from the -x or +x end (`cupboard_side`), and the sink is
    at the other end. `backsplash` is the height of the tiles: use 0.08 under a window.
    """
    count = max(round(length / 0.5), 1)
    layout = "".join(choose(rng, "TT3D") for _ in range(count))
    free = inset(length, EDGE_MARGIN)
    fittings = []
    if sink:
        sink_x = max(length / 2 - _SINK_WIDTH / 2 - 0.12, 0)
        layout = (layout + "DD")[2:]
        top, bowl, tap = _worktop_with_sink(rng, style, length, sink_x)
        fittings += [("sink", bowl), ("tap", tap)]
        free = (free[0], sink_x - _SINK_WIDTH / 2 - EDGE_MARGIN)
    else:
        top = slab(length, _WORKTOP, _DEPTH, 0.004).paint(style.counter)
    if backsplash:
        tiles = slab(length, (WORKTOP_Y, WORKTOP_Y + backsplash), (_BACK, _BACK + _TILE_THICKNESS), 0)
        fittings.append(("backsplash", tiles.paint(style.backsplash)))
    covered = (-length / 2, -length / 2 + cupboards * length)
    if cupboards:
        fittings.append(("wall_cupboard", _wall_cupboards(style, covered)))
    mirror = -cupboard_side
    members = [("kitchen_counter", _base_units(style, layout, length, _BACK, _DEPTH / 2) + top), *fittings]
    return forms.assembled(
        *((name, model.merged().scale(mirror, 1, 1)) for name, model in members),
        supports=_stretches(free, covered[1], mirror),
    )


def kitchen_island(rng: Rng, style: Style, length: float = 1.6) -> Piece:
    """Doors to +z and an overhang for stools to -z. A modern worktop may run down both ends."""
    depth, overhang = 0.9, 0.24
    layout = "".join(choose(rng, "T3") for _ in range(max(round(length / 0.52), 1)))
    top = slab(length, _WORKTOP, depth, 0.004)
    if style.look == "modern" and rng.random() < 0.6:
        top += forms.both_sides(slab((length / 2 - 0.036, length / 2), (0, _WORKTOP[0]), depth))
    units = _base_units(style, layout, length - 0.074, overhang - depth / 2, depth / 2)
    support = forms.top_of("kitchencounter", length, WORKTOP_Y, depth)
    return forms.standing("kitchen_island", units + top.paint(style.counter), [support])


def extractor_hood(rng: Rng, style: Style, ceiling: float = 2.5) -> Piece:
    """A flat or pyramid hood, wall-hung, with its underside at 1.65 m and a duct up to `ceiling`.

    It brings the tiles behind the stove.
    """
    width, depth, lip = 0.598, 0.47, _HOOD_Y + 0.05
    body = slab(width, (_HOOD_Y + 0.003, lip), (0, depth), 0.003) + slab(0.26, (lip, ceiling), (0, 0.24), 0.003)
    if style.look == "classic" or rng.random() < 0.4:
        base, neck = (
            forms.ring(width, depth, 0.004, lip, z=depth / 2),
            forms.ring(0.26, 0.24, 0.004, lip + 0.22, z=0.12),
        )
        body += kit.loft([base, neck])
    filters = forms.both_sides(slab((0.01, 0.26), (_HOOD_Y, _HOOD_Y + 0.004), (0.06, depth - 0.07), 0))
    buttons = kit.join(forms.disc(0.007, 0.003).move(0.03 * k, _HOOD_Y + 0.026, depth) for k in range(-2, 3))
    tiles = slab(width, (WORKTOP_Y + 0.002, _HOOD_Y + 0.003), (0, _TILE_THICKNESS), 0).paint(style.backsplash)
    hood = body.paint(forms.STEEL) + filters.paint(kit.metal("#8d8f92", 0.5)) + buttons.paint(forms.CHARCOAL)
    return assembly(("extractor_hood", hood), ("backsplash", tiles))


def _base_units(style: Style, layout: str, length: float, back: float, front: float) -> Model:
    """Hollow at the top, to take a sink. The handles reach `front`."""
    face = front - joinery.HANDLE_REACH - joinery.FRONT_THICKNESS
    y, inner = (_PLINTH_HEIGHT, _WORKTOP[0]), length / 2 - 0.02
    ends = forms.both_sides(slab((inner, length / 2 - 0.002), (0, y[1]), (back, face + joinery.FRONT_THICKNESS)))
    carcass = ends + slab(2 * inner, (0, y[1]), (back, back + 0.018), 0)
    plinth = slab(2 * inner, (0, y[0]), (back + 0.018, face - 0.04), 0)
    floor = slab(2 * inner, (y[0], y[0] + 0.018), (back + 0.018, face - 0.002), 0)
    doors = joinery.fronts(style, style.cabinet, layout, 2 * inner, y, face)
    return (carcass + plinth + floor).paint(style.cabinet) + doors


def _worktop_with_sink(rng: Rng, style: Style, length: float, x: float) -> tuple[Model, Model, Model]:
    """The worktop, the sink and the tap."""
    depth, drop, corner, z = 0.42, 0.17, rng.uniform(0.03, 0.07), 0.03
    finish = forms.CERAMIC if style.look == "classic" else choose(rng, (forms.STEEL, forms.STEEL, Material("#4a4b4e")))
    hole = forms.ring(_SINK_WIDTH - 0.016, depth - 0.016, corner, 0, x, z)
    top = plumbing.pierced_top(length, _WORKTOP, _DEPTH, hole).paint(style.counter)
    bowl = plumbing.basin(_SINK_WIDTH, depth, drop, corner, 0.022, 0.05).paint(finish) + plumbing.drain().move(y=-drop)
    tap = plumbing.swan_tap(rng.uniform(0.28, 0.34), 0.19, choose(rng, (0.04, 0.1, 0.1)))
    tap = tap.paint(plumbing.tap_finish(style)).move(x, WORKTOP_Y, z - depth / 2 - 0.05)
    return top, bowl.move(x, WORKTOP_Y + 0.008, z), tap


def _wall_cupboards(style: Style, x: Span) -> Model:
    finish = (style.cabinet, style.trim)[style.variant("wall cupboards", 2)]
    face = _BACK + 0.31
    layout = "D" * max(round((x[1] - x[0]) / 0.45), 1)
    carcass = slab(x, _CUPBOARD_Y, (_BACK, face)).paint(finish)
    return carcass + joinery.fronts(style, finish, layout, x, _CUPBOARD_Y, face)


def _stretches(free: Span, cupboards_end: float, mirror: int) -> list[Support]:
    """The free worktop, split where the cupboards end."""
    split = min(max(cupboards_end + 0.005, free[0]), free[1])
    z = (_BACK + _TILE_THICKNESS + EDGE_MARGIN, _DEPTH / 2 - EDGE_MARGIN)
    stretches = [((free[0], split), _CUPBOARD_Y[0] - WORKTOP_Y), ((split, free[1]), math.inf)]
    return [
        forms.surface("kitchencounter", (low, high) if mirror > 0 else (-high, -low), WORKTOP_Y, z, headroom)
        for (low, high), headroom in stretches
        if high - low >= _SHORTEST_STRETCH
    ]
