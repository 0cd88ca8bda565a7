"""Large kitchen and laundry machines."""

from functools import cache

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.furniture import forms, joinery
from ocdgen.backends.builtin.furniture.forms import BLACK_GLASS, CHARCOAL, CHROME, STEEL, Span, slab
from ocdgen.backends.builtin.furniture.kitchen import WORKTOP_Y
from ocdgen.backends.builtin.furniture.style import Style
from ocdgen.backends.builtin.kit import Material, Model, Texture
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.seeding import Rng, choose

_WIDTH = 0.598
_BODY = (-0.32, 0.26)
_FRONT = (0.262, 0.285)
_TOP = (_BODY[0], _FRONT[1])
_GREY_PLASTIC = kit.plastic("#b9bbbe")


def stove(rng: Rng, style: Style) -> Piece:
    """An oven under a glass hob with printed rings, with or without a raised back."""
    face = _FRONT[1]
    shell = _body(WORKTOP_Y - 0.006) + _fronts([(0.06, 0.2), (0.206, 0.76), (0.766, WORKTOP_Y - 0.006)])
    hob_z = (_TOP[0] + 0.012, _TOP[1])
    if rng.random() < 0.5:
        hob_z = (_TOP[0] + 0.04, _TOP[1])
        shell += slab(_WIDTH, (WORKTOP_Y - 0.01, WORKTOP_Y + 0.06), (_TOP[0] + 0.012, hob_z[0]), 0.008)
    rings = _hob_print(choose(rng, ("#46484d", "#55575b", "#3b3c40")))
    hob = slab(_WIDTH - 0.004, (WORKTOP_Y - 0.006, WORKTOP_Y), hob_z, 0).paint(Material(roughness=0.3, texture=rings))
    glass_width = choose(rng, (0.46, 0.585))
    window = _plaque(glass_width, (0.27, 0.67), face).paint(kit.glossy(_oven_window()))
    knob = forms.disc(0.024, 0.003).paint(CHARCOAL) + forms.disc(0.018, 0.028).paint(STEEL)
    knobs = forms.both_sides(kit.join(knob.move(x, 0.83, face) for x in (0.115, 0.18, 0.245)))
    handle = joinery.bar_handle(0.52, 0.009, 0.035).move(0, 0.715, face).paint(STEEL)
    model = shell.paint(style.appliance) + _recesses(WORKTOP_Y) + hob + window + knobs + handle
    model += _display(rng, 0.11).move(0, 0.81, face)
    return forms.standing("stove", model, [forms.top_of("stove", _WIDTH, WORKTOP_Y, hob_z, 0.008)])


def dishwasher(rng: Rng, style: Style) -> Piece:
    """Free-standing, with a bar handle or a pocket under the controls."""
    face, lid = _FRONT[1], WORKTOP_Y - 0.03
    shell = _body(lid) + _fronts([(0.11, 0.745)])
    controls = _fronts([(0.75, lid - 0.003)]).paint(choose(rng, (style.appliance, _GREY_PLASTIC, BLACK_GLASS)))
    top = slab(_WIDTH, (lid, WORKTOP_Y), _TOP, 0.004).paint(Material("#c9c9c7", 0.4))
    buttons = _buttons(5).move(0.09, 0.825, face) + forms.disc(0.02, 0.014).move(-0.23, 0.815, face).paint(STEEL)
    if rng.random() < 0.6:
        handle = joinery.bar_handle(0.5, 0.009, 0.035).move(0, 0.69, face).paint(STEEL)
    else:
        handle = _plaque(0.22, (0.7, 0.738), face).paint(CHARCOAL)
        handle += slab(0.23, (0.728, 0.742), (face, face + 0.012), 0.004).paint(STEEL)
    model = shell.paint(style.appliance) + _recesses(lid) + controls + top + buttons + handle
    model += _display(rng, 0.1).move(-0.04, 0.8, face)
    return forms.standing("dishwasher", model, [forms.top_of("dishwasher", _WIDTH, WORKTOP_Y, _TOP)])


def washing_machine(rng: Rng, style: Style) -> Piece:
    """A white or silver front loader."""
    height, face = 0.85, _FRONT[1]
    finish = choose(rng, (forms.ENAMEL, forms.ENAMEL, Material("#bfc2c6", 0.3)))
    shell = _body(height - 0.025) + _fronts([(0.03, 0.12), (0.123, 0.7), (0.704, height - 0.028)])
    shell += slab(_WIDTH, (height - 0.025, height), _TOP, 0.006)
    shell += slab((-0.28, -0.1), (0.72, 0.808), (face, face + 0.005), 0.003)
    grip = _plaque((-0.25, -0.13), (0.727, 0.742), face + 0.005).paint(_GREY_PLASTIC)
    dial = forms.disc(0.041, 0.005, 24).paint(CHROME) + forms.disc(0.032, 0.024, 24).paint(finish)
    controls = (
        dial.move(0, 0.763, face) + _display(rng, 0.12).move(0.18, 0.76, face) + _buttons(4).move(0.13, 0.735, face)
    )
    porthole = _porthole(choose(rng, (CHROME, CHARCOAL, _GREY_PLASTIC))).move(0, 0.42, face)
    model = shell.paint(finish) + _recesses(height) + grip + controls + porthole
    return forms.standing("washing_machine", model, [forms.top_of("washingmachine", _WIDTH, height, _TOP)])


def fridge(rng: Rng, style: Style) -> Piece:
    """A fridge over a freezer, a rounded retro one, or a side-by-side 0.9 m wide with a dispenser."""
    retro = style.look != "modern" and rng.random() < 0.4
    double = not retro and rng.random() < 0.4
    width, height = (0.9, 1.8) if double else (rng.uniform(0.6, 0.7), rng.uniform(1.72, 1.9))
    finish = kit.glossy(choose(rng, ("#ece3c8", "#b5d3c8", "#a9c6d8", "#b8382f"))) if retro else style.appliance
    z, rounding = (0.245, 0.305), 0.029 if retro else 0.01
    if double:
        doors = [slab(x, (0.06, height), z, rounding) for x in ((-width / 2, -0.053), (-0.047, width / 2))]
        bar = joinery.bar_handle(0.8, 0.011, 0.045).turn(z=90).paint(STEEL)
        fittings = bar.move(-0.095, 1.1, z[1]) + bar.move(-0.005, 1.1, z[1])
        fittings += _plaque((-0.37, -0.17), (1.0, 1.34), z[1]).paint(BLACK_GLASS)
        fittings += _display(rng, 0.1).move(-0.27, 1.28, z[1] + 0.002)
    else:
        split = height * (0.72 if retro else 0.38)
        doors = [slab(width, y, z, rounding) for y in ((0.06, split - 0.004), (split + 0.004, height))]
        bar = joinery.bar_handle(0.22 if retro else 0.42, 0.01, 0.045).turn(z=90).paint(CHROME if retro else STEEL)
        fittings = kit.join(
            bar.move(0.07 - width / 2, split + side * (bar.size[1] / 2 + 0.05), z[1]) for side in (-1, 1)
        )
    body = slab(width, (0.03, height), (-0.35, z[0] - 0.008), rounding)
    seal = slab(width - 0.04, (0, height - 0.02), (-0.32, z[0] + 0.001), 0).paint(CHARCOAL)
    notes = _notes(rng, (0.08, width / 2 - 0.09), (height - 0.42, height - 0.2), z[1])
    return forms.standing("fridge", kit.join([body, *doors]).paint(finish) + seal + fittings + notes)


def _body(height: float) -> Model:
    return slab(_WIDTH, (0.02, height), _BODY, 0.003)


def _fronts(rows: list[Span]) -> Model:
    return kit.join(slab(_WIDTH, y, _FRONT, 0.005) for y in rows)


def _recesses(height: float) -> Model:
    """The dark base, which also shows between the fronts."""
    return slab(_WIDTH - 0.02, (0, height - 0.035), (_BODY[0] + 0.02, _FRONT[0] + 0.002), 0).paint(CHARCOAL)


def _plaque(x: float | Span, y: Span, face: float) -> Model:
    return slab(x, y, (face - 0.001, face + 0.0015), 0)


def _buttons(count: int) -> Model:
    button = forms.disc(0.008, 0.004, 10).paint(kit.metal("#a5a7aa"))
    return kit.join(button.move(x=0.034 * index) for index in range(count))


def _display(rng: Rng, width: float) -> Model:
    """A lit timer on y = 0."""
    label = kit.Label(96, 36, "#0c0d10")
    digits = f"{rng.integers(1, 13)}:{rng.integers(60):02d}"
    label.text(digits, (0.15, 0.12, 0.85, 0.88), choose(rng, ("#8fd8ff", "#ff8a4a", "#e8f2ff")), bold=True)
    return _plaque(width, (0, 0.37 * width), 0).paint(Material(roughness=0.15, emission=0.8, texture=label.texture()))


def _porthole(rim_finish: Material) -> Model:
    rim = kit.lathe(
        kit.fillet([(0, 0), (0.225, 0), (0.215, 0.035), (0.17, 0.035), (0.155, 0.008), (0, 0.008)], 0.012), 40
    )
    window = kit.lathe([(0, 0.002), (0.16, 0.002), *kit.curve([(0.16, 0.012), (0.1, 0.026), (0, 0.031)])], 40)
    latch = slab((0.175, 0.21), (-0.045, 0.045), (0.03, 0.039), 0.004).paint(_GREY_PLASTIC)
    return (rim.paint(rim_finish) + window.paint(Material("#252c36", 0.05))).turn(x=90) + latch


def _notes(rng: Rng, x: Span, y: Span, face: float) -> Model:
    """Up to two slips of paper under magnets."""
    notes = []
    for layer in range(rng.integers(3)):
        label = kit.Label(48, 64, choose(rng, ("#f7f5ee", "#f6e9a0", "#d9e9f2")))
        label.small_print(rng, (0.12, 0.25, 0.9, 0.9), "#5a6070")
        paper = _plaque(0.09, (-0.11, 0.015), 0.001 * layer).paint(kit.matte(label.texture()))
        magnet = forms.disc(0.012, 0.009).paint(kit.glossy(kit.hsv(rng.random(), 0.7, 0.8)))
        notes.append((paper + magnet).turn(z=rng.uniform(-8, 8)).move(rng.uniform(*x), rng.uniform(*y), face))
    return kit.join(notes)


@cache
def _hob_print(glass: str) -> Texture:
    label = kit.Label(512, 512, glass)
    for x, y, radius in ((0.27, 0.27, 0.14), (0.72, 0.29, 0.18), (0.29, 0.69, 0.19), (0.74, 0.71, 0.13)):
        for outer in (radius, 0.62 * radius):
            for reach, color in ((outer, "#c4c5c7"), (outer - 0.006, kit.shade(glass, 0.88))):
                label.ellipse((x - reach, y - reach, x + reach, y + reach), color)
    return label.texture()


@cache
def _oven_window() -> Texture:
    label = kit.Label(128, 96, "#101113")
    label.rectangle((0.12, 0.16, 0.88, 0.84), "#2b2825", 0.03)
    for y in (0.42, 0.64):
        label.line([(0.13, y), (0.87, y)], "#6b6863", 0.007)
    return label.texture()
