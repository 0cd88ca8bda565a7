"""Small things for worktops and shelves. None is a target."""

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.furniture import forms
from ocdgen.backends.builtin.furniture.forms import CHARCOAL, MAT_THICKNESS, STEEL, rod, slab
from ocdgen.backends.builtin.furniture.style import Style
from ocdgen.backends.builtin.kit import Material, Model
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.seeding import Rng, choose

_VASE_PROFILES = (
    [(0.5, 0), (0.95, 0.25), (0.9, 0.5), (0.35, 0.78), (0.36, 1)],
    [(0.55, 0), (0.8, 0.3), (1, 0.68), (0.5, 0.88), (0.52, 1)],
    [(0.7, 0), (1, 0.2), (0.6, 0.48), (0.24, 0.7), (0.26, 1)],
)
"""Radius and height, as shares."""


def kettle(rng: Rng, style: Style) -> Piece:
    """An electric jug on its base."""
    height, top = rng.uniform(0.18, 0.21), rng.uniform(0.05, 0.06)
    wall = kit.curve([(0.075, 0.02), (0.072, 0.5 * height), (top, height), (0.03, height + 0.012), (0, height + 0.014)])
    spout = kit.sweep(
        [(-0.04, height - 0.06, 0), (-0.066, height - 0.03, 0), (-0.088, height - 0.008, 0)],
        [0.026, 0.018, 0.01],
    )
    handle = forms.pipe(
        [(top - 0.01, height - 0.012, 0), (0.118, height - 0.012, 0), (0.112, 0.05, 0), (0.068, 0.045, 0)],
        0.01,
    )
    trim = kit.cylinder(0.078, 0.02, 0.004) + handle + kit.cylinder(0.012, 0.016, 0.004, 12).move(y=height + 0.012)
    body = (kit.lathe([(0, 0.02), *wall], 24) + spout).paint(housing(rng, style))
    return forms.standing("kettle", body + trim.paint(CHARCOAL))


def toaster(rng: Rng, style: Style) -> Piece:
    length, height, depth = 0.26, rng.uniform(0.17, 0.19), 0.165
    body = slab(length, (0.01, height), depth, choose(rng, (0.02, 0.04))).paint(housing(rng, style))
    plate = slab(0.18, (height - 0.004, height + 0.001), 0.1, 0).paint(STEEL)
    slots = kit.join(slab(0.15, (height, height + 0.0015), 0.026, 0).move(z=z) for z in (-0.025, 0.025))
    end = length / 2
    lever = slab((end - 0.002, end + 0.001), (0.055, 0.13), 0.007, 0) + slab(
        (end, end + 0.022), (0.112, 0.124), 0.036, 0.004
    )
    trim = slots + lever + slab(length - 0.02, (0, 0.02), depth - 0.02, 0.005)
    dial = forms.disc(0.016, 0.01).move(0.05, 0.06, depth / 2)
    return forms.standing("toaster", body + plate + (trim + dial).paint(CHARCOAL))


def pot(rng: Rng, style: Style) -> Piece:
    """A lidded casserole in steel or enamel."""
    radius, height = rng.uniform(0.095, 0.115), rng.uniform(0.1, 0.13)
    lid = [
        (0, height),
        (radius + 0.004, height),
        (radius + 0.004, height + 0.005),
        (0.6 * radius, height + 0.018),
        (0, height + 0.022),
    ]
    grip = [
        (radius - 0.008, -0.035),
        (radius + 0.032, -0.03),
        (radius + 0.032, 0.03),
        (radius - 0.008, 0.035),
    ]
    handles = forms.both_sides(forms.pipe([(x, height - 0.022, z) for x, z in grip], 0.005, 0.015))
    body = kit.cylinder(radius, height - 0.001, 0.008, 28) + kit.lathe(lid, 28) + handles
    knob = kit.lathe([(0, 0), (0.008, 0), (0.008, 0.01), (0.019, 0.016), (0.017, 0.022), (0, 0.023)], 14)
    return forms.standing("pot", body.paint(housing(rng, style)) + knob.move(y=height + 0.02).paint(CHARCOAL))


def pan(rng: Rng, style: Style) -> Piece:
    """A frying pan with its handle to +x."""
    radius, height = rng.uniform(0.11, 0.125), 0.042
    profile = [
        (0, 0),
        (radius - 0.02, 0),
        (radius, height),
        (radius - 0.004, height),
        (radius - 0.023, 0.004),
        (0, 0.004),
    ]
    body = kit.lathe(kit.fillet(profile, 0.01), 28).paint(kit.plastic("#323234"))
    neck = rod((radius - 0.005, 0.032, 0), (radius + 0.04, 0.044, 0), 0.006).paint(STEEL)
    handle = rod((radius + 0.035, 0.043, 0), (radius + 0.17, 0.062, 0), 0.011).paint(
        choose(rng, (CHARCOAL, style.wood))
    )
    return forms.standing("pan", body + neck + handle)


def jars(rng: Rng, style: Style) -> Piece:
    """Two or three storage canisters in a row."""
    glaze, radius = kit.glossy(choose(rng, ("#efece4", style.palette.accent, style.palette.tile))), 0.05
    row = []
    for index in range(rng.integers(2, 4)):
        height = 0.17 - 0.03 * index
        lid = kit.cylinder(radius + 0.001, 0.014, segments=20) + kit.sphere(0.011, 10).move(y=0.022)
        jar = kit.cylinder(radius, height, 0.006, 20).paint(glaze) + lid.move(y=height).paint(style.wood)
        row.append(jar.move(x=0.112 * index))
    return forms.standing("jars", kit.join(row))


def cutting_board(rng: Rng, style: Style) -> Piece:
    """Lying flat, with a handle to +x. It is a support of its own."""
    end, side, thickness = rng.uniform(0.19, 0.21), rng.uniform(0.15, 0.16), 0.018
    half = [(-end, 0), (-end, side), (end, side), (end, 0.022), (end + 0.07, 0.022), (end + 0.07, 0)]
    edge = kit.fillet(half, 0.025)[1:-1]
    board = kit.extrude(np.vstack([edge, edge[::-1] * (1, -1)]), thickness, 0.003)
    top = forms.top_of("cuttingboard", 2 * end, thickness, 2 * side, 0.012)
    return forms.standing("cutting_board", board.paint(style.timber(kit.vary(rng, "#c4945c", 0.15))), [top])


def vase(rng: Rng, style: Style) -> Piece:
    """Empty, and glazed or matt."""
    outside = kit.curve(choose(rng, _VASE_PROFILES)) * (rng.uniform(0.055, 0.068), rng.uniform(0.19, 0.27))
    mouth, height = outside[-1]
    body = kit.lathe([(0, 0), *outside, (mouth - 0.004, height), (mouth - 0.006, 0.8 * height), (0, 0.8 * height)], 24)
    color = choose(rng, (style.palette.accent, style.palette.feature_wall, "#ece7dc", "#b9805c", "#3c4a57"))
    return forms.standing("vase", body.paint(Material(kit.vary(rng, color), choose(rng, (0.15, 0.7)))))


def box_files(rng: Rng, style: Style) -> Piece:
    """Two or three open magazine files, cut low at the front so that they cannot pass for books."""
    width, depth, wall = 0.08, 0.25, 0.003
    card = kit.matte(choose(rng, ("#b99a70", "#e9e7e1", "#59616b", style.palette.accent)))
    side = kit.extrude([(0, -depth / 2), (0.3, -depth / 2), (0.3, -0.04), (0.13, depth / 2), (0, depth / 2)], wall)
    shell = forms.both_sides(side.turn(z=90).move(x=width / 2))
    inner = width - 2 * wall
    shell += slab(inner, (0, 0.3), (-depth / 2, wall - depth / 2), 0) + slab(
        inner, (0, 0.13), (depth / 2 - wall, depth / 2), 0
    )
    shell += slab(inner, (0, wall), depth - 2 * wall, 0)
    tag = slab(0.05, (0.075, 0.105), (depth / 2, depth / 2 + 0.001), 0).paint(kit.matte("#f8f7f2"))
    file = (shell.paint(card) + tag + forms.disc(0.01, 0.001).move(0, 0.04, depth / 2).paint(CHARCOAL)).merged()
    return forms.standing("box_files", kit.join(file.move(x=0.083 * index) for index in range(rng.integers(2, 4))))


def pen_holder(rng: Rng, style: Style) -> Piece:
    """A square holder full of pencils."""
    levels = ((0.072, 0), (0.072, 0.095), (0.072, 0.095), (0.066, 0.095), (0.066, 0.095), (0.066, 0.005))
    holder = kit.loft([forms.ring(side, side, 0.006, y) for side, y in levels]).paint(
        choose(rng, (CHARCOAL, style.wood, STEEL))
    )
    pencil = kit.lathe([(0, 0), (0.0037, 0), (0.0037, 0.14), (0, 0.158)], 6)
    pencils = [
        pencil.turn(x=rng.uniform(4, 12))
        .move(0, 0.006, 0.008)
        .turn(y=angle)
        .paint(kit.plastic(kit.hsv(rng.random(), 0.75, 0.8)))
        for angle in np.linspace(0, 360, rng.integers(4, 8), endpoint=False)
    ]
    return forms.standing("pen_holder", holder + kit.join(pencils))


def soap_dispenser(rng: Rng, style: Style) -> Piece:
    """A ceramic or stone pump."""
    height = rng.uniform(0.1, 0.12)
    body = kit.cylinder(0.033, height, choose(rng, (0.005, 0.016)), 20)
    pump = kit.cylinder(0.013, 0.016, segments=12).move(y=height)
    pump += forms.pipe([(0, height, 0), (0, height + 0.045, 0), (0, height + 0.04, 0.042)], 0.0045, 0.008)
    finish = kit.plastic(choose(rng, ("#efece4", "#8b8d8f", style.palette.accent)))
    return forms.standing("soap_dispenser", body.paint(finish) + pump.paint(style.metal))


def alarm_clock(rng: Rng, style: Style) -> Piece:
    """With twin bells and a dial."""
    radius, center = 0.045, 0.055
    bell = kit.sphere(0.021, 12).scale(1, 0.6, 1).move(y=radius + 0.012).turn(z=32).move(y=center)
    leg = kit.lathe([(0, 0), (0.003, 0), (0.004, 0.025), (0, 0.025)], 8)
    feet = forms.both_sides(forms.lean(leg, x=-0.4).move(0.034, 0, 0.01)) + leg.move(z=-0.016)
    case = kit.cylinder(radius, 0.04, 0.005).turn(x=90).move(0, center, -0.02) + forms.both_sides(bell) + feet
    return forms.standing(
        "alarm_clock", case.paint(housing(rng, style)) + _dial(rng, radius - 0.006).move(0, center, 0.02)
    )


def photo_frame(rng: Rng, style: Style) -> Piece:
    """A small seascape, leaning on a strut."""
    width, height = choose(rng, ((0.14, 0.185), (0.18, 0.14)))
    picture = kit.Label(64, 64, kit.textures.mottled(rng, "#7fb0d8", "#eef2f4", (2, 5), 64))
    horizon = rng.uniform(0.45, 0.6)
    picture.rectangle((0, horizon, 1, 1), kit.vary(rng, "#3d7f9c", 0.2))
    picture.polygon([(0, horizon + 0.12), (0.5, 0.8), (1, 0.86), (1, 1), (0, 1)], "#dcc79e")
    frame = slab(width, (0, height), 0.014).paint(choose(rng, (style.wood, CHARCOAL, style.metal)))
    for margin, proud, finish in (
        (0.012, 0.0003, kit.matte("#f5f3ed")),
        (0.026, 0.0006, kit.plastic(picture.texture())),
    ):
        frame += slab(width - 2 * margin, (margin, height - margin), (0.006, 0.007 + proud), 0).paint(finish)
    strut = forms.lean(slab(0.035, (0, 0.6 * height), 0.004, 0), z=0.3).move(z=-0.3 * height - 0.006)
    return forms.standing("photo_frame", forms.lean(frame, z=-0.2) + strut.paint(CHARCOAL))


def mouse_pad(rng: Rng, style: Style) -> Piece:
    """Light enough to show a shadow."""
    cloth = kit.matte(choose(rng, ("#7f8a96", "#5f86ad", "#8c8f8a")))
    return forms.standing("mouse_pad", kit.extrude(kit.rounded_rectangle(0.24, 0.21, 0.02), MAT_THICKNESS).paint(cloth))


def cosmetics(rng: Rng, style: Style) -> Piece:
    """A tray of creams and scents."""
    model = slab(0.24, (0, 0.012), 0.11).paint(choose(rng, (style.wood, style.metal)))
    for x, radius, height in (
        (-0.075, 0.032, 0.035),
        (-0.005, 0.02, 0.085),
        (0.045, 0.016, 0.055),
        (0.088, 0.014, 0.1),
    ):
        body = kit.cylinder(radius, height, segments=12).paint(kit.glossy(kit.hsv(rng.random(), 0.35, 0.85)))
        cap = kit.cylinder(0.85 * radius, 0.018, segments=12).move(y=height).paint(choose(rng, (CHARCOAL, STEEL)))
        model += (body + cap).move(x, 0.012, rng.uniform(-0.015, 0.015))
    return forms.standing("cosmetics", model)


def rubber_duck(rng: Rng, style: Style) -> Piece:
    """Looking towards +x."""
    ball = kit.sphere(1, 12)
    body = ball.scale(0.045, 0.028, 0.033) + ball.scale(0.023).move(0.022, 0.04) + ball.scale(0.015).move(-0.04, 0.016)
    beak = ball.scale(0.016, 0.005, 0.012).move(0.046, 0.036).paint(kit.plastic("#e8701f"))
    return forms.standing("rubber_duck", (body.paint(kit.plastic("#f5d020")) + beak).grounded())


def storage_box(rng: Rng, style: Style) -> Piece:
    """With a lid and a label."""
    height, card = rng.uniform(0.14, 0.2), kit.matte(choose(rng, ("#b99a70", "#e9e7e1", style.palette.accent)))
    box = slab(0.25, (0, height), 0.26, 0) + slab(0.256, (height - 0.03, height + 0.002), 0.266, 0)
    tag = slab(0.07, (0.3 * height, 0.55 * height), (0.13, 0.131), 0).paint(kit.matte("#f8f7f2"))
    return forms.standing("storage_box", box.paint(card) + tag)


def housing(rng: Rng, style: Style) -> Material:
    """The finish of a small appliance."""
    return choose(rng, (STEEL, kit.glossy("#efe9da"), kit.glossy(style.palette.accent)))


def _dial(rng: Rng, radius: float) -> Model:
    face = kit.Label(96, 96, "#f6f3ea")
    for hour in kit.arc(1, 0, 330, 11):
        face.line([tuple(0.5 + reach * hour) for reach in (0.38, 0.46)], "#222222", 0.02)
    for length in (0.24, 0.36):
        angle = rng.uniform(0, 2 * np.pi)
        face.line([(0.5, 0.5), (0.5 + length * np.cos(angle), 0.5 + length * np.sin(angle))], "#222222", 0.03)
    dial = forms.disc(radius, 0.001, 24).mapped(lambda points: points[:, :2] / (2 * radius) + 0.5)
    return dial.paint(kit.glossy(face.texture()))
