"""Cabinets and shelves."""

from itertools import pairwise

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.furniture import forms, joinery
from ocdgen.backends.builtin.furniture.forms import Span, divide, inset, slab
from ocdgen.backends.builtin.furniture.style import Style
from ocdgen.backends.builtin.kit import Material, Model
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.scene import Vector
from ocdgen.seeding import Rng, choose

_BOARD = 0.022
_LEG_HEIGHT = {"modern": 0.1, "classic": 0.11, "midcentury": 0.17}


def tv_stand(rng: Rng, style: Style, length: float = 1.9) -> Piece:
    """Low, with doors or drawers and often open shelves between. One support covers the whole top."""
    layout = choose(rng, ("D  D", "2 2", "D2D", "1 1") if length > 1.5 else ("D D", "1 "))
    return _cabinet("tv_stand", "tvstand", style, "living", layout, (length, rng.uniform(0.46, 0.52), 0.48))


def sideboard(rng: Rng, style: Style) -> Piece:
    size = (rng.uniform(1.35, 1.55), rng.uniform(0.74, 0.82), 0.45)
    return _cabinet("sideboard", "sideboard", style, "living", choose(rng, ("D3D", "TTT", "DD3")), size)


def nightstand(rng: Rng, style: Style) -> Piece:
    """One drawer on long legs, or two. The style chooses, so that a pair matches."""
    drawers = 1 + style.variant("nightstand", 2)
    lift = 0.33 if drawers == 1 else None
    return _cabinet("nightstand", "nightstand", style, "bedroom", str(drawers), (0.58, 0.55, 0.48), lift)


def dresser(rng: Rng, style: Style) -> Piece:
    size = (rng.uniform(1.0, 1.15), rng.uniform(0.82, 0.9), 0.48)
    return _cabinet("dresser", "other", style, "bedroom", choose(rng, ("33", "4", "3")), size)


def wardrobe(rng: Rng, style: Style, width: float = 1.5) -> Piece:
    """Hinged doors, over drawers or full length, and sometimes a mirror."""
    body, finish = _finishes(style, "bedroom")
    height, back, face = rng.uniform(2.0, 2.12), -0.3, 0.25
    inner, count = width - 2 * _BOARD - 0.02, max(round(width / 0.5), 2)
    y = (0.07, height - 0.04)
    carcass = slab(inner, (0, y[1]), (back, face)) + slab(width, (y[1], height), (back, face + 0.035), 0.005)
    carcass += forms.both_sides(slab((inner / 2, inner / 2 + _BOARD), (0, y[1]), (back, face + 0.02)))
    model = forms.upright_grain(carcass.paint(body))
    if rng.random() < 0.5:
        model += joinery.fronts(style, finish, "2" * (count - 1), inner, (y[0], 0.47), face)
        y = (0.47, y[1])
    model += joinery.fronts(style, finish, "D" * count, inner, y, face)
    if count == 3 and rng.random() < 0.4:
        mirror = slab(inset(inner / 3, 0.062), inset(y, 0.062), (face + 0.005, face + 0.022), 0)
        model += mirror.paint(kit.metal("#e9edee", 0.0))
    return forms.standing("wardrobe", model)


def filing_cabinet(rng: Rng, style: Style) -> Piece:
    """Painted steel, with two or three labelled drawers."""
    width, height, z = 0.44, 0.72, (-0.27, 0.24)
    paint = Material(choose(rng, ("#b9bcbf", "#e6e4de", "#7d858c", style.palette.accent)), 0.35)
    rows = divide((0.05, height - 0.02), choose(rng, (2, 3)))
    model = slab(width, (0, height), z, 0.005).paint(paint)
    model += slab(width - 0.03, (rows[0][0], rows[-1][1]), (z[1], z[1] + 0.001), 0).paint(forms.SHADOW_GAP)
    face = z[1] + 0.008
    for y in rows:
        model += slab(width - 0.038, inset(y, 0.003), (z[1], face)).paint(paint)
        model += joinery.bar_handle(0.13).move(0, y[1] - 0.11, face).paint(forms.STEEL)
        model += slab(0.09, (y[1] - 0.075, y[1] - 0.035), (face, face + 0.002), 0).paint(forms.STEEL)
        model += slab(0.078, (y[1] - 0.069, y[1] - 0.041), (face, face + 0.003), 0).paint(kit.matte("#f6f4ec"))
    return forms.standing("filing_cabinet", model, [forms.top_of("other", width, height, z)])


def bookshelf(rng: Rng, style: Style, *, tall: bool = True, width: float | None = None) -> Piece:
    """A case with a back, or boards in an open frame. Each shelf is a support, as is the low one's top."""
    width = width or rng.uniform(0.86, 0.94)
    height, depth, gaps = (rng.uniform(1.86, 1.96), 0.38, 4) if tall else (0.85, 0.38, 2)
    framed = style.look != "classic" and rng.random() < 0.4
    finish = style.wood if framed or rng.random() < 0.6 else style.trim
    inner, z = width - 2 * _BOARD - 0.006, (0.012 - depth / 2, depth / 2 - 0.004)
    levels = [y for y, _ in divide((0.08, height), gaps)] + [height]
    boards = kit.join(slab(inner, (y - _BOARD, y), z) for y in levels).paint(finish)
    if framed:
        x = (inner / 2, width / 2)
        posts = forms.four_corners(slab(x, (0, height), (depth / 2 - 0.025, depth / 2)))
        rails = forms.both_sides(kit.join(slab(x, (y - _BOARD, y), depth - 0.05) for y in levels))
        frame = (posts + rails).paint(forms.CHARCOAL)
    else:
        sides = forms.both_sides(slab((inner / 2, width / 2), (0, height), depth))
        back = slab(inner, (0, height - 0.002), (-depth / 2, z[0]), 0)
        plinth = slab(inner, (0, levels[0] - _BOARD), (z[1] - 0.035, z[1] - 0.015), 0)
        frame = forms.upright_grain((sides + back).paint(finish)) + plinth.paint(finish)
    x, free_z = inset(inner, 0.008), inset(z, 0.008)
    supports = [forms.surface("bookshelf", x, y, free_z, headroom=above - y - _BOARD) for y, above in pairwise(levels)]
    supports.append(forms.surface("other" if tall else "bookshelf", x, height, free_z))
    return forms.standing("bookshelf", boards + frame, supports)


def _finishes(style: Style, suite: str) -> tuple[Material, Material]:
    """For the body and the fronts, alike throughout a suite of furniture."""
    painted = style.trim if suite == "bedroom" else style.cabinet
    options = ((style.wood, style.wood), (style.wood, painted), (painted, painted))
    return options[style.variant(suite, len(options))]


def _cabinet(
    name: str, kind: str, style: Style, suite: str, layout: str, size: Vector, lift: float | None = None
) -> Piece:
    """A case on legs with a wooden top, fronted as `joinery.fronts` reads `layout`."""
    width, height, depth = size
    body, finish = _finishes(style, suite)
    lift = lift or _LEG_HEIGHT[style.look]
    overhang = 0.014 if style.look == "classic" else 0.0
    z = (-depth / 2, depth / 2 - joinery.HANDLE_REACH + 0.002)
    outer, y = width - 2 * overhang, (lift + _BOARD, height - _BOARD)
    top_z = (z[0], z[1] + overhang)
    top = slab(width, (y[1], height), top_z, 0.004).paint(style.wood)
    doors = joinery.fronts(style, finish, layout, outer - 2 * _BOARD, y, z[1] - joinery.FRONT_THICKNESS - 0.002)
    thin_steel = style.look == "modern" and style.variant("cabinet legs", 2) == 0
    leg_finish, radius = (style.metal, 0.012) if thin_steel else (body, 0.022)
    feet = joinery.legs(style, leg_finish, outer - 0.04, lift, z[1] - z[0] - 0.04, radius).move(z=forms.middle(z))
    model = _case(layout, outer, y, z).paint(body) + top + doors + feet
    return forms.standing(name, model, [forms.top_of(kind, width, height, top_z, 0.008)])


def _case(layout: str, width: float, y: Span, z: Span) -> Model:
    """Bottom, back and sides round the opening `y`, with walls and a shelf in each open column."""
    inner, recess = width - 2 * _BOARD, (z[0] + 0.01, z[1] - 0.026)
    boards = [
        slab(width, (y[0] - _BOARD, y[0]), z),
        slab(inner, y, (z[0], recess[0]), 0),
        forms.both_sides(slab((inner / 2, width / 2), y, z)),
    ]
    for code, x in zip(layout, divide(inner, len(layout)), strict=True):
        if code == " ":
            boards.append(slab(x, (forms.middle(y) - 0.008, forms.middle(y) + 0.008), recess))
            boards += [slab((edge - 0.008, edge + 0.008), y, recess) for edge in x]
    return kit.join(boards).merged()
