"""Bottles and boxes from the kitchen cupboard."""

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.kit import Color, Label, Model, Texture
from ocdgen.backends.builtin.objects import pictograms
from ocdgen.backends.builtin.objects.moulding import column, labelled, one_of
from ocdgen.backends.builtin.objects.pictograms import COCOA, LEAF_GREEN, Inset
from ocdgen.backends.builtin.objects.registry import object_class
from ocdgen.seeding import Rng, choose

WHITE = "#f5f4f0"
NECK_M = 0.014

Outline = list[tuple[float, float]]
"""A bottle's side, as (share of its height, share of its half-width)."""


def _bottle(outline: Outline, height: float, half_width: float, flatness: float, squareness: float = 2.3) -> Model:
    """A body whose depth is `flatness` times its width, and which becomes round at its neck."""
    level, share = kit.curve(outline, 4).T
    widths = share * half_width
    depths = np.minimum(widths, np.maximum(flatness * widths, NECK_M))
    return column(np.column_stack([level * height, widths, depths]), squareness, 28)


def _flip_cap(radius: float, height: float) -> Model:
    skirt = kit.cylinder(radius, 0.68 * height, 0.001, 20)
    lid = kit.cylinder(0.98 * radius, 0.3 * height, 0.002, 20).move(y=0.7 * height)
    tab = kit.box(0.7 * radius, 0.002, 0.004).move(0, 0.72 * height, radius)
    return skirt + lid + tab + kit.cylinder(0.9 * radius, 0.8 * height, segments=12).move(y=0.001)


def _pull_cap(radius: float) -> Model:
    collar = kit.cylinder(radius, 1.05 * radius, 0.0015, 18)
    stem = kit.cylinder(0.36 * radius, 1.9 * radius, 0.001, 10).move(y=0.001)
    return collar + stem + kit.cylinder(0.52 * radius, 0.2 * radius, segments=14).move(y=1.55 * radius)


def _nozzle(radius: float) -> Model:
    steps = [(0, 0), (1, 0), (1, 0.75), (0.42, 0.9), (0.12, 2.3), (0, 2.3)]
    return kit.lathe(np.multiply(steps, radius), 18)


@object_class(max_turn_deg=40)
def condimentbottle(rng: Rng) -> Model:
    """Ketchup in a long-necked glass bottle, a squeeze bottle or one that stands on its cap; or a diner's squeezer."""
    red = kit.vary(rng, one_of(rng, "#b0150e", "#b0150e", "#8f130c", "#c0240e"))
    bottle = choose(rng, (_glass_bottle, *[_squeeze_bottle] * 2, *[_inverted_bottle] * 2, _diner_bottle))
    height, half_width = rng.uniform(0.16, 0.2), rng.uniform(0.038, 0.046)
    return bottle(rng, height, half_width, red, one_of(rng, WHITE, WHITE, WHITE, "#c4170f"))


def _with_ketchup_label(rng: Rng, body: Model, sauce: Color, half_width: float, low: float, high: float) -> Model:
    return labelled(body, _ketchup_label(rng, sauce), 1.6 * half_width, low, high)


def _glass_bottle(rng: Rng, height: float, half_width: float, sauce: Color, cap_color: Color) -> Model:
    radius = 0.74 * half_width
    barrel, neck = [(0, 0.88), (0.04, 1), (0.3, 1), (0.54, 0.98)], [(0.72, 0.64), (0.9, 0.47), (1, 0.45)]
    body = _bottle(barrel + neck, height, radius, 1, 2)
    cap = kit.cylinder(0.52 * radius, 0.016, 0.002).move(y=height).paint(kit.plastic(cap_color))
    return _with_ketchup_label(rng, body, sauce, radius, low=0.08 * height, high=0.55 * height) + cap


def _squeeze_bottle(rng: Rng, height: float, half_width: float, sauce: Color, cap_color: Color) -> Model:
    belly = [(0, 0.85), (0.05, 0.98), (0.25, rng.uniform(0.9, 1)), (0.55, 0.97)]
    shoulder = [(0.78, 0.68), (0.93, 0.42), (1, 0.38)]
    body = _bottle(belly + shoulder, height, half_width, 0.62)
    cap = _flip_cap(0.45 * half_width, 0.024).move(y=height - 0.002).paint(kit.plastic(cap_color))
    return _with_ketchup_label(rng, body, sauce, half_width, low=0.12 * height, high=0.68 * height) + cap


def _inverted_bottle(rng: Rng, height: float, half_width: float, sauce: Color, cap_color: Color) -> Model:
    """It stands on its cap."""
    height, cap_height = 0.85 * height, 0.024
    shoulder = [(0, 0.55), (0.08, 0.85), (0.28, 1)]
    belly = [(0.6, rng.uniform(0.84, 0.95)), (0.88, 0.84), (0.97, 0.68), (1, 0.35)]
    body = _bottle(shoulder + belly, height, half_width, 0.65)
    body = _with_ketchup_label(rng, body, sauce, half_width, low=0.2 * height, high=0.86 * height)
    cap = _flip_cap(0.64 * half_width, cap_height).turn(z=180).move(y=cap_height).paint(kit.plastic(cap_color))
    return body.move(y=cap_height - 0.002) + cap


def _diner_bottle(rng: Rng, height: float, half_width: float, sauce: Color, cap_color: Color) -> Model:
    """A plain cylinder, whose nozzle is always the colour of the sauce."""
    height, radius = 0.85 * height, 0.7 * half_width
    barrel, shoulder = [(0, 0.9), (0.04, 1), (0.2, 1), (0.7, 1), (0.88, 1)], [(0.96, 0.85), (1, 0.65)]
    body = _bottle(barrel + shoulder, height, radius, 1, 2)
    nozzle = _nozzle(0.74 * radius).move(y=height - 0.002).paint(kit.plastic(sauce))
    return _with_ketchup_label(rng, body, sauce, radius, low=0.2 * height, high=0.75 * height) + nozzle


def _ketchup_label(rng: Rng, sauce: Color) -> Texture:
    label, shoulder = Label(112, 144, sauce), rng.uniform(0, 0.14)
    right_side = np.array([(0.3, -0.47), (0.46, shoulder - 0.47), (0.46 - shoulder, 0.47)])
    shield = np.vstack([right_side, right_side[::-1] * (-1, 1)])
    label.polygon(shield + 0.5, one_of(rng, LEAF_GREEN, "#d2ab45", "#202020"))
    label.polygon(0.92 * shield + 0.5, kit.vary(rng, one_of(rng, "#f7f2e2", "#fafafa", "#f4df9a"), 0.03))
    label.text(kit.made_up_word(rng, 2).upper(), (0.17, 0.11, 0.83, 0.28), one_of(rng, "#181818", sauce), bold=True)
    label.text(choose(rng, ("ORIGINAL", "CLASSIC", "ORGANIC")), (0.22, 0.3, 0.78, 0.4), LEAF_GREEN, bold=True)
    for left, top, size in choose(rng, (((0.24, 0.44, 0.52),), ((0.43, 0.44, 0.37), (0.2, 0.52, 0.44)))):
        pictograms.tomato(Inset(label, (left, top, left + size, top + 0.78 * size)))
    return label.texture()


@object_class(max_turn_deg=40)
def chocolatesyrup(rng: Rng) -> Model:
    """A dark brown squeeze bottle, flat or round, with a pull or flip cap and a picture of dessert."""
    brown = kit.vary(rng, "#3b1c10", 0.2)
    height, half_width = rng.uniform(0.155, 0.19), rng.uniform(0.04, 0.05)
    hips, chest = rng.uniform(0.88, 1), rng.uniform(0.85, 1)
    outline = [(0, 0.85 * hips), (0.05, hips), (0.3, 1), (0.66, chest), (0.85, 0.72 * chest), (0.95, 0.4), (1, 0.33)]
    body = _bottle(outline, height, half_width, rng.uniform(0.55, 0.75), rng.uniform(2.2, 3))
    label, ink = Label(112, 160, brown), one_of(rng, WHITE, "#e9d9b0")
    label.text(kit.made_up_word(rng).upper(), (0.06, 0.03, 0.94, 0.2), ink, bold=True)
    label.text(choose(rng, ("Rich & Dark", "Smooth", "Original")), (0.18, 0.21, 0.82, 0.31), "#d9ae5c", bold=True)
    label.rectangle(
        (0.1, 0.35, 0.9, 0.92), kit.vary(rng, one_of(rng, "#b97a45", "#d9b88a", "#8d4f28")), rng.uniform(0.05, 0.35)
    )
    pictograms.sundae(Inset(label, (0.2, 0.37, 0.86, 0.87)))
    pictograms.chocolate_squares(Inset(label, (0.1, 0.78, 0.48, 0.95)))
    cap = _pull_cap(0.0165) if rng.random() < 0.5 else _flip_cap(0.018, 0.022)
    cap = cap.move(y=height - 0.002).paint(kit.plastic(one_of(rng, brown, COCOA, "#5a3018", "#e6dcc8")))
    return labelled(body, label.texture(), 1.7 * half_width, 0.08 * height, 0.78 * height) + cap


@object_class(max_turn_deg=40)
def dishwashingliquid(rng: Rng) -> Model:
    """A waisted or pear-shaped bottle of bright liquid, with a pull or flip cap and a picture of clean plates."""
    liquid = kit.vary(rng, one_of(rng, "#18a038", "#55b81e", "#1478dc", "#1aa0dc", "#f0c814", "#7fd0b0"), 0.1)
    height, half_width = rng.uniform(0.18, 0.23), rng.uniform(0.04, 0.05)
    waist, chest = choose(rng, ((0.68, 0.76), (0.8, 0.68), (0.92, 0.85))) + rng.uniform(-0.04, 0.04, 2)
    outline = [(0, 0.82), (0.05, 0.96), (0.25, 1), (0.45, 0.92), (0.64, waist), (0.8, chest), (0.94, 0.36), (1, 0.28)]
    body = _bottle(outline, height, half_width, rng.uniform(0.52, 0.65))
    label, ink = Label(112, 144, liquid), one_of(rng, "#d01c24", "#14368c", "#14368c")
    label.rectangle((0.05, 0.03, 0.95, 0.97), one_of(rng, "#1c56b8", "#3fa0e0", "#7cc4ee"), rng.uniform(0.15, 0.4))
    label.ellipse((0.07, 0.05, 0.93, 0.36), "#ffffff")
    label.text(kit.made_up_word(rng, 2), (0.14, 0.08, 0.86, 0.31), ink, bold=True)
    pictograms.clean_dishes(rng, Inset(label, (0.14, 0.36, 0.86, 0.9)))
    body = labelled(body, label.texture(), 1.7 * half_width, 0.07 * height, 0.6 * height)
    cap = _pull_cap(0.0145) if rng.random() < 0.7 else _flip_cap(0.015, 0.024)
    return body + cap.move(y=height - 0.002).paint(kit.plastic(one_of(rng, WHITE, WHITE, "#d01c24", liquid)))


@object_class(max_turn_deg=45)
def cereal(rng: Rng) -> Model:
    """A bright carton with a bowl on its front, sometimes a mascot, and a table of nutrients on its sides."""
    width = rng.uniform(0.17, 0.21)
    height, depth = width * rng.uniform(1.35, 1.55), rng.uniform(0.05, 0.075)
    ground = kit.vary(rng, one_of(rng, "#f5c518", "#d8251d", "#1f63c4", "#f08a1c", "#f4f1e8", "#3a9c3c", "#6b3a9c"))
    side = Label(48, 192, ground)
    side.rectangle((0.1, 0.22, 0.9, 0.8), "#fbfbf8")
    side.small_print(rng, (0.16, 0.25, 0.86, 0.78), "#303030", 16)
    side.text(kit.made_up_word(rng, 2), (0.08, 0.05, 0.92, 0.17), "#ffffff", bold=True)
    carton = kit.box(width, height, depth, 0.001).paint(kit.plastic(ground))
    flap = kit.box(width - 0.002, 0.0008, 0.6 * depth).turn(x=-rng.uniform(0, 8)).move(0, height + 0.001, -0.19 * depth)
    front = kit.panel(width - 0.002, height - 0.002).move(0, 0.001, depth / 2 + 0.0003)
    flank = kit.panel(depth - 0.002, height - 0.002).move(0, 0.001, width / 2 + 0.0003).turn(y=90)
    print_ = front.paint(kit.plastic(_cereal_front(rng, ground))) + flank.paint(kit.plastic(side.texture()))
    return carton + flap.paint(kit.plastic(kit.shade(ground, 0.94))) + print_ + print_.turn(y=180)


def _cereal_front(rng: Rng, ground: Color) -> Texture:
    front = Label(176, 256, ground)
    for start in range(0, 360, 30):
        front.polygon(
            [(0.5, 0.65), *(kit.arc(1.2, start, start + 14, 1) + np.array([0.5, 0.65]))], kit.shade(ground, 1.12)
        )
    is_pale = kit.rgb(ground) @ (0.3, 0.6, 0.1) > 0.55
    ink = one_of(rng, "#c81818", "#16307c", "#3a1c0c") if is_pale else one_of(rng, "#ffffff", "#ffe23c")
    shadow = "#ffffff" if is_pale else "#201430"
    front.ellipse((0.05, 0.02, 0.4, 0.1), "#ffffff")
    front.text(kit.made_up_word(rng, 2), (0.09, 0.03, 0.36, 0.09), "#c81818", bold=True)
    for top, word in ((0.1, kit.made_up_word(rng, 2)), (0.24, choose(rng, ("Crunch", "Crisps", "Puffs", "Bites")))):
        front.text(word, (0.08, top + 0.008, 0.95, top + 0.178), shadow, bold=True)
        front.text(word, (0.065, top, 0.935, top + 0.17), ink, bold=True)
    if rng.random() < 0.5:
        left = rng.uniform(0.03, 0.3)
        pictograms.mascot(rng, Inset(front, (left, 0.4, left + 0.36, 0.65)))
    pictograms.breakfast_bowl(rng, Inset(front, (0.05, 0.5, 0.95, 0.97)))
    front.text(f"{25 * rng.integers(12, 28)} g", (0.03, 0.94, 0.23, 0.985), ink)
    return front.texture()
