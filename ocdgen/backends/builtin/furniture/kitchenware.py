"""The company that things keep in a kitchen. None is a target."""

from itertools import pairwise

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.furniture import forms
from ocdgen.backends.builtin.furniture.forms import CERAMIC, CHARCOAL, MAT_THICKNESS, STEEL, rod, slab
from ocdgen.backends.builtin.furniture.props import housing
from ocdgen.backends.builtin.furniture.style import Style
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.seeding import Rng, choose

_FORK_PATH = ((0, 0.002, 0.095), (0, 0.003, 0.02), (0, 0.008, -0.02), (0, 0.003, -0.05))


def blender(rng: Rng, style: Style) -> Piece:
    """A frosted jug on a motor with one dial."""
    motor, top = rng.uniform(0.11, 0.13), rng.uniform(0.32, 0.35)
    base = kit.lathe([(0, 0), (0.08, 0), (0.078, 0.03), (0.055, motor), (0, motor)], 16).paint(housing(rng, style))
    jug = kit.lathe([(0, motor), (0.045, motor), (0.052, motor + 0.04), (0.068, top), (0, top)], 16)
    lid = kit.cylinder(0.07, 0.016, segments=16).move(y=top) + kit.cylinder(0.022, 0.03, segments=10).move(y=top)
    handle = forms.pipe(
        [(0.06, top - 0.02, 0), (0.115, top - 0.03, 0), (0.1, top - 0.15, 0), (0.05, top - 0.16, 0)], 0.008
    )
    dial = forms.disc(0.02, 0.02, 12).move(0, motor / 2, 0.062)
    return forms.standing("blender", base + jug.paint(kit.glossy("#c5d3d6")) + (lid + handle + dial).paint(CHARCOAL))


def teapot(rng: Rng, style: Style) -> Piece:
    """Round and glazed, with its spout to -x."""
    radius = rng.uniform(0.07, 0.08)
    belly = kit.curve([(0.6, 0), (1, 0.6), (0.85, 1.25), (0.4, 1.55), (0, 1.62)], 3) * radius
    spout = kit.sweep(
        kit.curve([(-0.8, 0.55, 0), (-1.35, 0.8, 0), (-1.7, 1.45, 0)], 2) * radius, np.linspace(0.02, 0.008, 5)
    )
    handle = kit.sweep(
        kit.curve([(0.75, 1.25, 0), (1.5, 1.25, 0), (1.5, 0.65, 0), (0.85, 0.4, 0)], 3) * radius, 0.007, 8
    )
    knob = kit.sphere(0.012, 10).move(y=1.7 * radius)
    glaze = kit.glossy(choose(rng, ("#f1efe8", "#4a2c1d", "#3f6c9e", style.palette.accent)))
    return forms.standing("teapot", (kit.lathe([(0, 0), *belly], 20) + spout + handle + knob).paint(glaze))


def bananas(rng: Rng, style: Style) -> Piece:
    """A hand of five, fanning out from its stalk."""
    along = np.linspace(0, 1, 8)
    path = np.column_stack([0.18 * along, 0.055 * (2 * along - 1.1) ** 2, np.zeros(len(along))])
    finger = kit.sweep(path, [0.005, 0.007, 0.016, 0.018, 0.018, 0.017, 0.013, 0.004], 6)
    hand = kit.join(finger.turn(y=angle) for angle in np.linspace(-30, 30, 5)).paint(
        kit.plastic(kit.vary(rng, "#ecc93c"))
    )
    stalk = kit.box(0.02, 0.018, 0.024).move(y=path[0, 1] - 0.008).paint(kit.matte("#5b4a26"))
    return forms.standing("bananas", (hand + stalk).grounded())


def pineapple(rng: Rng, style: Style) -> Piece:
    height = rng.uniform(0.16, 0.18)
    side = kit.curve([(0.035, 0), (0.06, 0.25 * height), (0.058, 0.72 * height), (0.025, height)], 3)
    around, up = np.meshgrid(np.linspace(0, 9 * np.pi, 96), np.linspace(0, 8 * np.pi, 96))
    scales = kit.textures.blend("#54401a", "#d9a032", np.abs(np.sin(around + up) * np.sin(around - up)) ** 0.5)
    leaf = kit.lathe([(0, 0), (0.011, 0.02), (0, 0.13)], 4)
    crown = kit.join(leaf.turn(x=tilt).turn(y=137.5 * index) for index, tilt in enumerate(np.linspace(0, 42, 12)))
    body = kit.lathe([(0, 0), *side, (0, height)], 16).paint(kit.matte(scales))
    return forms.standing("pineapple", body + crown.move(y=height - 0.015).paint(kit.plastic("#4b7440")))


def bottle(rng: Rng, style: Style) -> Piece:
    """Of wine or oil, in dark glass with a paper label."""
    radius, height = 0.036, rng.uniform(0.27, 0.3)
    shoulder = kit.curve([(radius, 0.58 * height), (0.7 * radius, 0.67 * height), (0.014, 0.75 * height)], 2)
    body = kit.lathe([(0, 0), (radius, 0), *shoulder, (0.014, height), (0, height)], 14)
    label = kit.cylinder(radius + 0.0006, 0.08, segments=14).move(y=0.05).paint(kit.matte("#eee7d4"))
    foil = kit.cylinder(0.015, 0.05, segments=10).move(y=height - 0.049).paint(kit.plastic("#7a1f2b"))
    return forms.standing("bottle", body.paint(kit.glossy(choose(rng, ("#1d3018", "#3d4416")))) + label + foil)


def utensil_holder(rng: Rng, style: Style) -> Piece:
    """A crock of wooden spoons and spatulas."""
    crock = kit.lathe([(0, 0), (0.055, 0), (0.055, 0.15), (0.05, 0.15), (0.05, 0.01), (0, 0.01)], 16)
    tool = slab(0.012, (0, 0.24), 0.007, 0) + slab(0.045, (0.23, 0.3), 0.006, 0)
    tools = kit.join(
        tool.turn(x=rng.uniform(6, 14)).turn(y=angle).move(y=0.012).paint(choose(rng, (style.wood, CHARCOAL)))
        for angle in (10, 100, 170, 280)
    )
    return forms.standing("utensil_holder", crock.paint(housing(rng, style)) + tools)


def dish_rack(rng: Rng, style: Style) -> Piece:
    """A wire drainer on a tray, with plates standing in it."""
    x, z, rim, plate_radius = 0.125, 0.19, 0.11, 0.105
    corners = [(-x, -z), (x, -z), (x, z), (-x, z), (-x, -z)]
    wires = [rod((a, rim, b), (c, rim, d), 0.004) for (a, b), (c, d) in pairwise(corners)]
    upright = slab(0.005, (0.01, rim), 0.005, 0)
    wires += [upright.move(side, 0, along) for side in (-x, x) for along in np.linspace(-z, z, 8)]
    tray = slab(2 * x + 0.02, (0, 0.014), 2 * z + 0.02).paint(choose(rng, (CHARCOAL, forms.ENAMEL)))
    plate = forms.disc(plate_radius, 0.008, 20).move(y=plate_radius + 0.012).paint(CERAMIC)
    plates = [("plate", plate.move(z=along)) for along in (-0.13, -0.07, -0.01)]
    return forms.assembled(("dish_rack", tray + kit.join(wires).paint(STEEL)), *plates)


def place_mat(rng: Rng, style: Style) -> Piece:
    """Pale, to show a shadow."""
    color = (kit.rgb(choose(rng, (style.palette.accent, "#b79d6e"))) + kit.rgb("#d8d2c4")) / 2
    return forms.standing("place_mat", slab(0.44, (0, MAT_THICKNESS), 0.32, 0).paint(style.cloth(tuple(color))))


def napkin(rng: Rng, style: Style) -> Piece:
    """Folded, with its long side along z."""
    return forms.standing(
        "napkin", slab(0.07, (0, 0.005), 0.17).paint(style.cloth(choose(rng, ("#f4f1ea", "#a8433a"))))
    )


def fork(rng: Rng, style: Style) -> Piece:
    """With its tines to -z."""
    handle = kit.sweep(_FORK_PATH, [0.008, 0.005, 0.004, 0.012], section=[(-1, -0.2), (1, -0.2), (1, 0.2), (-1, 0.2)])
    tines = kit.join(slab(0.003, (0.002, 0.004), (-0.095, -0.048), 0).move(x) for x in (-0.01, -0.0033, 0.0033, 0.01))
    return forms.standing("fork", (handle + tines).paint(STEEL).grounded())
