"""Tables, desks and benches: the widest free surfaces in a home."""

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.furniture import forms, joinery
from ocdgen.backends.builtin.furniture.forms import slab
from ocdgen.backends.builtin.furniture.style import Style
from ocdgen.backends.builtin.kit import Material, Model
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.seeding import Rng, choose

TABLE_HEIGHT = 0.75
_TOP_THICKNESS = 0.03
_CORNER_RADIUS = {"modern": 0.008, "classic": 0.025, "midcentury": 0.08}


def kitchen_table(rng: Rng, style: Style) -> Piece:
    """1.6 to 1.8 m long, on wooden, painted or steel legs. Chairs fit between the legs on the long sides."""
    length, depth = rng.uniform(1.57, 1.8), rng.uniform(0.965, 0.99)
    frame = _frame(style, length, TABLE_HEIGHT, depth, 0.036, style.variant("dining frame", 2) == 0)
    return _topped("kitchen_table", "kitchentable", style, style.wood, frame, (length, TABLE_HEIGHT, depth))


def bench(rng: Rng, style: Style, length: float = 1.3) -> Piece:
    """A plain seat that matches the kitchen table."""
    height, depth = 0.45, rng.uniform(0.42, 0.45)
    frame = _frame(style, length, height, depth, 0.025, style.variant("dining frame", 2) == 0)
    return _topped("bench", "bench", style, style.wood, frame, (length, height, depth))


def coffee_table(rng: Rng, style: Style) -> Piece:
    """A wooden or stone top on legs, sometimes over a shelf."""
    length, height, depth = rng.uniform(1.1, 1.25), rng.uniform(0.4, 0.44), rng.uniform(0.64, 0.7)
    plain = rng.random() < 0.55
    frame = _frame(style, length, height, depth, 0.027, plain)
    if plain and style.look != "midcentury":
        frame += slab(length - 0.12, (0.12, 0.138), depth - 0.12).paint(style.wood)
    finish = style.wood if plain else choose(rng, (style.wood, style.counter))
    return _topped("coffee_table", "coffeetable", style, finish, frame, (length, height, depth))


def desk(rng: Rng, style: Style, length: float = 1.6) -> Piece:
    """On legs, or on a side panel and a stack of drawers. The sitter is at +z, with knee room at x = 0."""
    depth, under = rng.uniform(0.74, 0.78), TABLE_HEIGHT - _TOP_THICKNESS
    if length >= 1.45 and rng.random() < 0.55:
        finish = choose(rng, (style.trim, style.wood, style.cabinet))
        end, z = length / 2 - 0.03, (0.02 - depth / 2, depth / 2 - 0.055)
        stack = (end - 0.36, end)
        carcass = slab(stack, (0, under), z) + slab((-end, 0.03 - end), (0, under), z)
        carcass += slab((0.03 - end, stack[0]), (0.35, under), (z[0] + 0.02, z[0] + 0.038))
        frame = carcass.paint(finish) + joinery.fronts(style, finish, "3", stack, (0.06, under - 0.004), z[1])
        frame = frame.scale(choose(rng, (-1, 1)), 1, 1)
    else:
        frame = _frame(style, length, TABLE_HEIGHT, depth, 0.028, rng.random() < 0.5)
    finish = style.wood if rng.random() < 0.75 else Material("#cfcdc7", 0.45)
    return _topped("desk", "desk", style, finish, frame, (length, TABLE_HEIGHT, depth))


def _topped(
    name: str, kind: str, style: Style, finish: Material, frame: Model, size: tuple[float, float, float]
) -> Piece:
    length, height, depth = size
    corner = _CORNER_RADIUS[style.look]
    top = forms.plate(length, (height - _TOP_THICKNESS, height), depth, corner, 0.005).paint(finish)
    support = forms.top_of(kind, length, height, depth, max(0.3 * corner + 0.006, forms.EDGE_MARGIN))
    return forms.standing(name, frame + top, [support])


def _frame(style: Style, length: float, height: float, depth: float, leg_radius: float, plain: bool) -> Model:
    """Wooden legs and an apron if `plain`; otherwise painted ones, or steel loops in the modern look."""
    under = height - _TOP_THICKNESS
    if style.look == "modern" and not plain:
        return _steel_loops(length - 0.1, under, depth - 0.08).paint(forms.CHARCOAL)
    finish = style.trim if style.look == "classic" and not plain else style.wood
    width, across = length - 0.07, depth - 0.07
    x, z = width / 2 - leg_radius, across / 2 - leg_radius
    if style.look == "midcentury":
        x, z = x - 0.1 * under, z - 0.06 * under
    y = (under - min(0.06, 0.12 * height), under)
    apron = kit.join(slab(2 * x, y, (side - 0.01, side + 0.01)) for side in (-z, z))
    apron += forms.both_sides(slab((x - 0.01, x + 0.01), y, 2 * z))
    return apron.paint(finish) + joinery.legs(style, finish, width, under, across, leg_radius)


def _steel_loops(length: float, height: float, depth: float) -> Model:
    x, bar = (length / 2 - 0.045, length / 2), 0.025
    posts = slab(x, (0, height), (depth / 2 - bar, depth / 2))
    rails = forms.both_sides(kit.join(slab(x, y, depth - 2 * bar) for y in ((0, bar), (height - bar, height))))
    return forms.four_corners(posts) + rails
