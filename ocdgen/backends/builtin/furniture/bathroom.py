"""Sanitary ware."""

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.furniture import forms, joinery, plumbing
from ocdgen.backends.builtin.furniture.forms import CERAMIC, EDGE_MARGIN, ring, rod, slab
from ocdgen.backends.builtin.furniture.style import Style
from ocdgen.backends.builtin.kit import Model
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.scene import Array
from ocdgen.seeding import Rng, choose

_COUNTER_Y = (0.83, 0.86)
_COUNTER_DEPTH = 0.62
_BASIN = (0.48, 0.37)
_MIRROR_TOP = 1.95
_TOILET_RIM = 0.4
_LID_Y = (_TOILET_RIM + 0.026, _TOILET_RIM + 0.044)
_TRAY_WIDTH, _TRAY_THICKNESS = 0.28, 0.02
_SEAT_LEVELS = (
    (0.37, -0.14, 0.335, 0.002),
    (0.374, -0.142, 0.337, 0.014),
    (0.35, -0.13, 0.325, 0.022),
    (0.25, -0.06, 0.275, 0.022),
    (0.235, -0.052, 0.268, 0.002),
)
_BOWL_LEVELS = (
    (0.35, -0.155, 0.325, _TOILET_RIM),
    (0.27, -0.09, 0.285, _TOILET_RIM),
    (0.26, -0.085, 0.275, 0.34),
    (0.18, -0.04, 0.2, 0.26),
    (0.1, -0.02, 0.13, 0.22),
)
"""Width, rear, front and height, from the rim inward."""


def bathroom_counter(rng: Rng, style: Style, length: float = 1.5, *, mirror: bool = True) -> Piece:
    """A vanity with a sunk or a raised basin at one end, and a mirror above it that reaches 1.95 m.

    All but 0.57 m of `length` is free.
    """
    side, back = choose(rng, (-1, 1)), -_COUNTER_DEPTH / 2
    basin_x = side * (length / 2 - _BASIN[0] / 2 - 0.06)
    washstand = _sunk_basin if style.look == "classic" or rng.random() < 0.5 else _raised_basin
    upstand = slab(length, (_COUNTER_Y[1], _COUNTER_Y[1] + 0.08), (back, back + 0.014)).paint(style.counter)
    top, bowl, tap = washstand(rng, style, length, basin_x)
    members = [("bathroom_counter", _vanity(rng, style, length, side) + top + upstand), ("sink", bowl), ("tap", tap)]
    if mirror:
        members.append(("mirror", _mirror(rng, style).move(basin_x, 0, back)))
    ends = (-side * (length / 2 - EDGE_MARGIN), basin_x - side * (_BASIN[0] / 2 + EDGE_MARGIN))
    x, z = (min(ends), max(ends)), (back + 0.024, -back - 0.01)
    return forms.assembled(*members, supports=[forms.surface("bathroomcounter", x, _COUNTER_Y[1], z)])


def toilet(rng: Rng, style: Style) -> Piece:
    """Close-coupled, on a slim or a broad pedestal, with its lid down, which is a support."""
    tank = kit.loft([ring(0.33, 0.15, 0.04, _TOILET_RIM, z=-0.255), ring(0.38, 0.17, 0.04, 0.76, z=-0.25)])
    tank += forms.plate(0.395, (0.76, 0.79), 0.185, 0.045, 0.01).move(z=-0.25)
    flush = kit.cylinder(0.024, 0.005).move(0, 0.79, -0.25).paint(forms.CHROME)
    seat = forms.hoop([_egg(*level) for level in _SEAT_LEVELS]).move(y=_TOILET_RIM)
    lid = kit.extrude(_egg(0.37, 0, 0.46, 0)[:, [0, 2]], _LID_Y[1] - _LID_Y[0], 0.008)
    lid = lid.move(0, _LID_Y[0], -0.128)
    china = (_toilet_bowl(choose(rng, (0.21, 0.29))) + tank).paint(CERAMIC)
    water = kit.extrude(_egg(0.19, -0.05, 0.21, 0)[:, [0, 2]], 0.002).move(y=0.258).paint(kit.glossy("#b9cbd0"))
    seat_finish = style.wood if style.look == "classic" and rng.random() < 0.3 else forms.ENAMEL
    supports = [forms.surface("toilet", 0.25, _LID_Y[1], (-0.05, 0.24))]
    return forms.standing("toilet", china + flush + water + (seat + lid).paint(seat_finish), supports)


def bathtub(rng: Rng, style: Style, length: float = 1.7) -> Piece:
    """Boxed in, or a free-standing oval, with a tray across it. Its long side is along x, back to a wall."""
    height, depth, drop = 0.57, 0.76, 0.42
    finish, ledges, rim = plumbing.tap_finish(style), [], height
    if rng.random() < 0.6:
        tub = plumbing.basin(length - 0.06, depth - 0.12, drop, 0.2, 0.03, 0.14).move(0, height + 0.008, 0.03)
        rim += 0.008
        hole = ring(length - 0.08, depth - 0.14, 0.2, 0, z=0.03)
        shell = (tub + plumbing.pierced_top(length, (height - 0.04, height), depth, hole)).paint(CERAMIC)
        panel = plumbing.pierced_top(length - 0.02, (0, height - 0.04), depth - 0.02, hole)
        shell += panel.paint(choose(rng, (style.wall_tiles, style.backsplash, forms.ENAMEL)))
        beside_taps = ((-length / 2, -0.16), (0.16, length / 2))
        ledges = [forms.top_of("other", x, height, (-depth / 2, 0.09 - depth / 2), 0.007) for x in beside_taps]
        tap = (plumbing.swan_tap(0.17, 0.16, 0.07) + plumbing.cross_taps(0.24)).move(0, height, 0.04 - depth / 2)
    else:
        shell = _oval_tub(length, height, depth - 0.06, drop).move(z=0.03).paint(CERAMIC)
        post = kit.cylinder(0.018, height + 0.04) + kit.cylinder(0.028, 0.012)
        tap = (post + plumbing.swan_tap(0.2, 0.18, 0.08).move(y=height + 0.04)).move(z=0.028 - depth / 2)
    drain = plumbing.drain().move(0, height - drop + 0.008, 0.03)
    x = choose(rng, (-1, 1)) * 0.2 * length
    across, y, z = (x - _TRAY_WIDTH / 2, x + _TRAY_WIDTH / 2), (rim, rim + _TRAY_THICKNESS), (-0.288, depth / 2 - 0.002)
    return forms.assembled(
        ("bathtub", shell + drain),
        ("tap", tap.paint(finish)),
        ("bath_tray", slab(across, y, z).paint(style.timber("#c9a470"))),
        supports=[forms.top_of("bathtray", across, y[1], z, 0.008), *ledges],
    )


def shower(rng: Rng, style: Style, width: float = 0.9) -> Piece:
    """A tray and a tiled back, with framed glass on the other three sides."""
    depth, tray, top = 0.9, 0.06, 2.0
    x, z, back = width / 2 - 0.02, depth / 2 - 0.04, -depth / 2
    base = kit.loft(
        [
            ring(width - 2 * edge, depth - 2 * edge, 0.02, y)
            for edge, y in (
                (0, 0),
                (0, tray - 0.008),
                (0.008, tray),
                (0.06, tray),
                (0.08, 0.03),
                (0.1, 0.028),
            )
        ]
    )
    tiles = slab(width, (tray, top + 0.05), (back, back + 0.012), 0).paint(
        choose(rng, (style.backsplash, style.wall_tiles))
    )
    panes = forms.both_sides(slab((x - 0.003, x + 0.003), (tray + 0.01, top - 0.01), (back + 0.025, z - 0.005), 0))
    panes += slab(2 * x - 0.01, (tray + 0.01, top - 0.01), (z - 0.003, z + 0.003), 0)
    post = slab(0.024, (tray, top), 0.024)
    frame = forms.both_sides(post.move(x, 0, z) + post.move(x, 0, back + 0.024)) + post.move(-0.15 * width, 0, z)
    for y in ((tray, tray + 0.022), (top - 0.022, top)):
        frame += slab(2 * x, y, 0.02).move(z=z) + forms.both_sides(slab(0.02, y, (back + 0.02, z)).move(x))
    frame += joinery.bar_handle(0.3, 0.008, 0.037).turn(z=90).move(0.06 - 0.15 * width, 1.05, z + 0.003)
    fittings = (frame + _shower_riser().move(z=back + 0.012)).paint(plumbing.tap_finish(style))
    model = base.paint(CERAMIC) + plumbing.drain().move(y=0.028) + tiles + fittings
    return forms.standing("shower", model + panes.paint(kit.glass("#f8fdfc")))


def _vanity(rng: Rng, style: Style, length: float, side: int) -> Model:
    finish = style.cabinet if style.look == "classic" else choose(rng, (style.cabinet, style.wood))
    back, face = -_COUNTER_DEPTH / 2, _COUNTER_DEPTH / 2 - joinery.HANDLE_REACH - joinery.FRONT_THICKNESS
    y, inner = (0.13, _COUNTER_Y[0]), length - 0.056
    case = forms.both_sides(slab((inner / 2, inner / 2 + 0.02), y, (back, face + joinery.FRONT_THICKNESS)))
    case += slab(inner, (y[0], 0.66), (back, face - 0.002), 0)
    feet = joinery.legs(style, finish, length - 0.06, y[0], 0.52).move(z=-0.02)
    layout = "22" if style.look == "modern" else ("3" * max(round(length / 0.5) - 2, 1) + "DD")[::side]
    return case.paint(finish) + feet + joinery.fronts(style, finish, layout, inner, y, face)


def _sunk_basin(rng: Rng, style: Style, length: float, x: float) -> tuple[Model, Model, Model]:
    """The counter, the basin and the tap."""
    (width, depth), drop, corner, z = _BASIN, 0.13, choose(rng, (0.07, 0.18)), 0.04
    hole = ring(width - 0.016, depth - 0.016, corner, 0, x, z)
    top = plumbing.pierced_top(length, _COUNTER_Y, _COUNTER_DEPTH, hole).paint(style.counter)
    bowl = plumbing.basin(width, depth, drop, corner, 0.028, 0.11).paint(CERAMIC) + plumbing.drain().move(y=-drop)
    classic = style.look == "classic"
    tap = plumbing.swan_tap(0.19, 0.14, 0.07) + plumbing.cross_taps(0.22) if classic else plumbing.lever_tap(0.14, 0.14)
    tap = tap.paint(plumbing.tap_finish(style)).move(x, _COUNTER_Y[1], z - depth / 2 - 0.045)
    return top, bowl.move(x, _COUNTER_Y[1] + 0.014, z), tap


def _raised_basin(rng: Rng, style: Style, length: float, x: float) -> tuple[Model, Model, Model]:
    """The counter, the basin and the tap."""
    (width, depth), drop, z = _BASIN, 0.11, 0.05
    top = slab(length, _COUNTER_Y, _COUNTER_DEPTH, 0.004).paint(style.counter)
    bowl = plumbing.basin(width, depth, drop, choose(rng, (0.06, 0.18)), 0.014, 0.1).paint(CERAMIC)
    bowl += plumbing.drain().move(y=-drop)
    tap = plumbing.lever_tap(0.27, 0.16).paint(plumbing.tap_finish(style)).move(x, _COUNTER_Y[1], z - depth / 2 - 0.045)
    return top, bowl.move(x, _COUNTER_Y[1] + drop + 0.011, z), tap


def _mirror(rng: Rng, style: Style) -> Model:
    """Round, pill-shaped or square-cornered, with its back on z = 0."""
    width = 0.58
    height, corner = choose(rng, ((width, width), (0.8, width), (0.8, 0.05), (0.8, 0.02)))
    frame = kit.extrude(kit.rounded_rectangle(width, height, corner, 10), 0.02, 0.003)
    glass = kit.extrude(kit.rounded_rectangle(width - 0.028, height - 0.028, corner - 0.014, 10), 0.02).move(y=0.001)
    model = frame.paint(choose(rng, (style.metal, style.wood))) + glass.paint(kit.metal("#eef2f3", 0.0))
    return model.turn(x=90).move(y=min(_MIRROR_TOP - height / 2, 1.56))


def _toilet_bowl(waist: float) -> Model:
    widths = (waist + 0.02, waist, waist + 0.03, 0.35, 0.365)
    fronts, heights = (0.2, 0.18, 0.22, 0.315, 0.33), (0, 0.1, 0.2, 0.32, _TOILET_RIM - 0.015)
    outside = kit.curve(np.column_stack([widths, np.full(5, -0.16), fronts, heights]), 3)
    trap = slab(waist, (0, _TOILET_RIM - 0.02), (-0.31, -0.09), 0.04)
    ledge = slab(0.34, (_TOILET_RIM - 0.07, _TOILET_RIM), (-0.33, -0.12), 0.025)
    return kit.loft([_egg(*level) for level in (*outside, *_BOWL_LEVELS)]) + trap + ledge


def _egg(width: float, rear: float, front: float, y: float) -> Array:
    """(28, 3) points of a level oval that is blunter at the rear."""
    x, z = kit.arc(1, 0, 360, 28)[:-1].T
    blunt = np.where(z < 0, 0.7, 1.0)
    x, z = np.sign(x) * np.abs(x) ** blunt, np.sign(z) * np.abs(z) ** blunt
    return np.column_stack([x * width / 2, np.full(len(x), y), (rear + front) / 2 + z * (front - rear) / 2])


def _oval_tub(length: float, height: float, depth: float, drop: float) -> Model:
    floor = height - drop + 0.008
    outside = kit.curve([(0.13, 0), (0.07, 0.12), (0.025, 0.35), (0, height - 0.012)], 3)
    inside = kit.curve([(0.035, height - 0.012), (0.06, 0.36), (0.11, floor + 0.04), (0.2, floor)], 3)
    profile = [*outside, (0.008, height), (0.027, height), *inside]
    return kit.loft([ring(length - 3 * inward, depth - 2 * inward, depth, y) for inward, y in profile])


def _shower_riser() -> Model:
    """A mixer bar, a rain head and a hand shower on its hose, with their backs on z = 0."""
    z = 0.05
    mixer = rod((-0.14, 1.05, z), (0.14, 1.05, z), 0.022) + forms.both_sides(forms.disc(0.03, z).move(0.075, 1.05))
    riser = forms.pipe([(0, 1.05, z), (0, 2.02, z), (0, 2.02, 0.38), (0, 1.95, 0.38)], 0.01, 0.06)
    head = kit.cylinder(0.11, 0.014, 0.004).move(0, 1.94, 0.38)
    hand = rod((0, 1.45, z), (0.07, 1.45, z), 0.012) + rod((0.07, 1.38, z), (0.07, 1.58, z + 0.03), 0.011)
    hand += forms.disc(0.045, 0.016).turn(x=25).move(0.07, 1.6, z + 0.025)
    hose = kit.sweep(
        kit.curve(
            [
                (0.03, 1.04, z),
                (0.05, 0.75, z + 0.02),
                (0.13, 0.72, z + 0.04),
                (0.12, 1.05, z + 0.04),
                (0.07, 1.38, z),
            ]
        ),
        0.006,
        6,
    )
    return mixer + riser + head + hand + hose
