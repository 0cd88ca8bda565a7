"""Lamps, rugs and things that hang on walls. Wall-hung pieces have their back on z = 0, at true height."""

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.furniture import Style
from ocdgen.backends.builtin.kit import Color, Material, Model
from ocdgen.backends.builtin.pieces import Piece, assembly
from ocdgen.backends.builtin.rooms import paintings
from ocdgen.backends.builtin.rooms.shell import block
from ocdgen.scene import Support
from ocdgen.seeding import Rng, choose

RUG_THICKNESS_M = 0.008
_GLOWING_SHADE = Material("#ffeccb", 0.9, emission=0.55)
_LIT_LENS = Material("#fff6e4", 0.9, emission=3.0)


def _colors(style: Style) -> list[Color]:
    palette = style.palette
    return [palette.accent, palette.accent, palette.feature_wall, palette.upholstery]


def _shade(bottom_radius: float, top_radius: float, height: float) -> Model:
    """A lit lampshade, with a disc across it that joins it to the stem."""
    rim = [(bottom_radius - 0.003, 0), (bottom_radius, 0), (top_radius, height), (top_radius - 0.003, height)]
    profile = [
        (0, 0.5 * height),
        (top_radius - 0.004, 0.5 * height),
        *rim,
        (top_radius - 0.004, 0.6 * height),
    ]
    return kit.lathe([*profile, (0, 0.6 * height)], 24).paint(_GLOWING_SHADE)


def table_lamp(rng: Rng, style: Style) -> Piece:
    """A glazed or metal foot under a drum or a cone."""
    if rng.random() < 0.6:
        belly = kit.curve([(0.035, 0), (rng.uniform(0.05, 0.065), rng.uniform(0.05, 0.1)), (0.014, 0.19)])
        foot = kit.lathe([(0, 0), *belly, (0, 0.19)], 20).paint(kit.glossy(choose(rng, _colors(style))))
    else:
        foot = kit.cylinder(0.055, 0.014, 0.004, 20).paint(style.metal)
    stem = kit.cylinder(0.006, 0.29, segments=8).move(y=0.005).paint(style.metal)
    return Piece("table_lamp", foot + stem + _shade(0.1, choose(rng, (0.065, 0.095)), 0.15).move(y=0.215))


def desk_lamp(rng: Rng, style: Style) -> Piece:
    """A jointed arm with a conical head."""
    arm = kit.sweep(kit.fillet([(0, 0.01, 0), (0, 0.24, -0.05), (0, 0.42, 0.07)], 0.02), 0.006, 8)
    cone = kit.lathe([(0, 0.01), (0.06, 0), (0.025, 0.07), (0.02, 0.11), (0, 0.11)], 20)
    head = cone.move(y=-0.09).turn(x=-25).move(0, 0.42, 0.07)
    enamel = kit.plastic(choose(rng, ("#26272a", "#efede7", style.palette.accent)))
    return Piece("desk_lamp", (kit.cylinder(0.07, 0.018, 0.005, 20) + arm + head).paint(enamel).grounded())


def floor_lamp(rng: Rng, style: Style) -> Piece:
    """A shade on a pole or on a tripod."""
    height = rng.uniform(1.25, 1.4)
    stand = kit.cylinder(0.011, 0.2, segments=8).move(y=height - 0.05).paint(style.metal)
    if rng.random() < 0.5:
        pole = kit.cylinder(0.14, 0.022, 0.006) + kit.cylinder(0.011, height - 0.06, segments=8).move(y=0.01)
        stand += pole.paint(style.metal)
    else:
        leg = kit.loft(
            [np.insert(kit.arc(0.013, 0, 315, 7) + np.array([0, z]), 1, y, 1) for y, z in ((0, 0.2), (height, 0))]
        )
        stand += kit.join(leg.turn(y=turn) for turn in (0, 120, 240)).paint(style.wood)
    return Piece("floor_lamp", (stand + _shade(0.2, choose(rng, (0.14, 0.19)), 0.27).move(y=height)).grounded())


def ceiling_lamp(rng: Rng, style: Style) -> Piece:
    """A globe or a drum on a short rod, 0.32 m from its lowest point on y = 0 to the ceiling."""
    globe = kit.sphere(0.12, 20).move(y=0.12).paint(Material("#fff4e0", 0.9, emission=1.2))
    rod = kit.cylinder(0.007, 0.22, segments=8).move(y=0.09) + kit.cylinder(0.055, 0.02).move(y=0.3)
    return Piece("ceiling_lamp", choose(rng, (globe, _shade(0.23, 0.21, 0.17))) + rod.paint(style.metal))


def downlight_fitting(style: Style) -> Model:
    """A ring and a lit lens, hanging just below y = 0."""
    ring = kit.cylinder(0.05, 0.006, segments=16).move(y=-0.006).paint(style.trim)
    return ring + kit.cylinder(0.034, 0.004, segments=16).move(y=-0.008).paint(_LIT_LENS)


def rug(rng: Rng, style: Style, width: float, depth: float) -> Piece:
    """Patterned in the apartment's colours."""
    pattern = kit.matte(paintings.rug_pattern(rng, _colors(style)))
    return Piece("rug", kit.box(width, RUG_THICKNESS_M, depth, 0.003).paint(pattern))


def bath_mat(rng: Rng, style: Style) -> Piece:
    color = paintings.mix(style.palette.accent, "#ffffff", rng.uniform(0.2, 0.7))
    pile = kit.matte(kit.textures.mottled(rng, kit.shade(color, 0.8), color, 32, 128), 0.4)
    return Piece("bath_mat", kit.extrude(kit.rounded_rectangle(0.85, 0.52, 0.07), RUG_THICKNESS_M).paint(pile))


def picture(rng: Rng, style: Style, width: float, height: float, middle: float = 1.62) -> Piece:
    """A framed print in a white mount."""
    low, half, bar = middle - height / 2, width / 2, 0.022
    high, mount = low + height, 0.1 * min(width, height)
    sides = [block((side * half, side * (half - bar)), (low, high), (0, 0.028)) for side in (-1, 1)]
    rails = [block((bar - half, half - bar), (y, y + bar), (0, 0.028)) for y in (low, high - bar)]
    board = block((bar - half, half - bar), (low + bar, high - bar), (0, 0.014)).paint(kit.matte("#f5f3ee"))
    art = kit.box(width - 2 * (bar + mount), height - 2 * (bar + mount), 0.002).move(0, low + bar + mount, 0.014)
    moulding = kit.join(sides + rails).paint(kit.plastic("#26262a") if style.look == "modern" else style.wood)
    return Piece("picture", moulding + board + art.paint(kit.matte(paintings.artwork(rng, _colors(style)))))


def wall_clock(rng: Rng, style: Style) -> Piece:
    radius = rng.uniform(0.14, 0.18)
    inner = 0.9 * radius
    case = kit.lathe([(0, 0), (radius, 0), (radius, 0.04), (inner, 0.04), (inner, 0.02), (0, 0.02)])
    dial = kit.cylinder(1.01 * inner, 0.01).move(y=0.015).mapped(lambda p: p[:, ::2] * (1, -1) / (2 * inner) + 0.5)
    clock = case.paint(choose(rng, (style.metal, style.wood))) + dial.paint(kit.matte(paintings.clock_face(rng)))
    return Piece("wall_clock", clock.turn(x=90).move(y=1.95))


def notice_board(rng: Rng, style: Style) -> Piece:
    """Cork, with notes and printed sheets pinned to it."""
    cork = kit.Label(384, 256, kit.textures.speckled(rng, "#c39a68", "#a67c4e", size=128))
    for left in np.arange(0.04, 0.85, 0.19):
        top = rng.uniform(0.05, 0.25)
        cork.rectangle((left, top, left + 0.16, top + 0.36), "#f6f5f0")
        cork.small_print(rng, (left + 0.015, top + 0.04, left + 0.145, top + 0.33), "#666a70", 8)
        x, y = left + rng.uniform(0, 0.07), rng.uniform(0.66, 0.8)
        cork.rectangle((x, y, x + 0.09, y + 0.135), choose(rng, ("#f7e26b", "#f5a9b8", "#a6dcef")))
    face = block((-0.43, 0.43), (1.32, 1.88), (0.005, 0.021)).paint(kit.matte(cork.texture()))
    return Piece("notice_board", block((-0.45, 0.45), (1.3, 1.9), (0, 0.02)).paint(style.wood) + face)


def towel_bar(rng: Rng, style: Style) -> Piece:
    """Two towels over a bar."""
    top, out = 1.3, 0.07
    bar = kit.sweep(kit.fillet([(-0.36, top, 0), (-0.36, top, out), (0.36, top, out), (0.36, top, 0)], 0.02), 0.009)
    towels = []
    for middle, fade in ((-0.165, 0.15), (0.165, 0.85)):
        color = paintings.mix(style.palette.accent, "#fbfaf6", fade)
        hem = top - rng.uniform(0.42, 0.52)
        fold = kit.arc(0.022, 0, 180, 6) + np.array([out, top])
        outline = np.vstack(
            [
                (out + 0.026, hem),
                (out + 0.024, top - 0.2),
                fold,
                (out - 0.024, hem + 0.08),
                (out, hem + 0.08),
                (out, hem),
            ]
        )
        towel = kit.extrude(outline, 0.29, 0.004).transform(np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]]))
        band = kit.box(0.28, 0.035, 0.004).move(0.145, hem + 0.06, out + 0.0245)
        banded = towel.paint(style.cloth(color)) + band.paint(kit.matte(kit.shade(color, 0.8)))
        towels.append(("towel", banded.move(middle - 0.145)))
    return assembly(("towel_bar", bar.paint(style.metal)), *towels)


def toilet_paper(rng: Rng, style: Style) -> Piece:
    """A toilet roll on a hook."""
    hook = kit.fillet([(-0.075, 0.72, 0), (-0.075, 0.72, 0.07), (0.065, 0.72, 0.07)], 0.012)
    roll = kit.lathe([(0.02, 0), (0.055, 0), (0.055, 0.1), (0.02, 0.1), (0.02, 0)], 20).turn(z=90)
    tail = kit.box(0.099, rng.uniform(0.08, 0.14), 0.001).turn(x=180).move(-0.05, 0, 0.0545)
    paper = (roll + tail).move(0.05, 0.705, 0.07).paint(kit.matte("#fafaf7"))
    return Piece("toilet_paper", kit.sweep(hook, 0.006, 8).paint(style.metal) + paper)


def wall_shelf(rng: Rng, style: Style, width: float, height: float) -> Piece:
    """A plank on two brackets, with its top at `height`."""
    plank = block((-width / 2, width / 2), (height - 0.028, height), (0, 0.22), 0.003).paint(style.wood)
    brackets = kit.join(
        block((x - 0.008, x + 0.008), (height - 0.1, height - 0.02), (0, 0.16)) for x in (-0.36 * width, 0.36 * width)
    )
    top = Support("other", (0, height, 0.115), (width - 0.04, 0.2))
    return Piece("wall_shelf", plank + brackets.paint(style.metal), (top,))


def side_table(rng: Rng, style: Style) -> Piece:
    """A round top on a pedestal."""
    height = rng.uniform(0.48, 0.56)
    foot = kit.cylinder(0.15, 0.015, 0.004) + kit.cylinder(0.016, height - 0.02, segments=10).move(y=0.005)
    top = kit.cylinder(0.235, 0.024, 0.005, 32).move(y=height - 0.024).paint(style.wood)
    return Piece("side_table", foot.paint(style.metal) + top, (Support("other", (0, height, 0), (0.32, 0.32)),))
