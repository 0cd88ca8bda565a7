"""Countertop appliances."""

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.kit import Color, Label, Material, Model
from ocdgen.backends.builtin.objects.moulding import copies, knob, plaque, slab
from ocdgen.backends.builtin.objects.registry import object_class
from ocdgen.seeding import Rng, choose

BLACK = "#17181a"
ENAMELS = ("#b3201c", "#e9dfc4", "#9cc7bd", "#33507a")
DISPLAY_COLORS = ("#58f08a", "#6cc8ff", "#ffb347", "#eaf6ff")
_CHROME = kit.metal(roughness=0.18)
_DRIP_TRAY_M = 0.045


def _casing(rng: Rng) -> tuple[Material, bool]:
    """An appliance's finish, and whether it is dark."""
    return choose(
        rng,
        (
            (kit.plastic(kit.vary(rng, "#efeeea", 0.03)), False),
            (kit.plastic(kit.vary(rng, "#1d1e20", 0.3)), True),
            (kit.metal(kit.vary(rng, "#c4c6c8", 0.05), 0.38), False),
            (kit.metal(kit.vary(rng, "#b4b5b6", 0.05), 0.45), False),
            (kit.glossy(kit.vary(rng, choose(rng, ENAMELS))), False),
        ),
    )


def _clock(rng: Rng, width: float) -> Model:
    face = Label(64, 24, "#060908")
    time = f"{rng.integers(1, 13)}:{rng.integers(60):02}"
    face.text(time, (0.1, 0.05, 0.9, 0.95), choose(rng, DISPLAY_COLORS), bold=True)
    return plaque(width, 0.36 * width, 0.002).paint(Material(texture=face.texture(), emission=0.9))


@object_class(max_turn_deg=40)
def microwave(rng: Rng) -> Model:
    """White, black, steel or enamelled, with a keypad or dials, and a bar handle or a door button."""
    width = rng.uniform(0.44, 0.54)
    height, depth = width * rng.uniform(0.54, 0.6), width * rng.uniform(0.64, 0.74)
    casing, dark = _casing(rng)
    controls_width = width * rng.uniform(0.2, 0.25)
    door_width, bevel = width - controls_width, rng.uniform(0.004, 0.012)
    has_handle = rng.random() < 0.65
    door = _microwave_door(rng, door_width - 0.002, height, bevel, casing, has_handle)
    controls = kit.box(controls_width, height, 0.03, bevel).move(z=-0.015).paint(casing)
    panel = BLACK if dark or rng.random() < 0.6 else "#dcdcda"
    controls += _microwave_controls(rng, 0.78 * controls_width, 0.86 * height, panel).move(y=0.07 * height)
    front = door.move(x=-controls_width / 2) + controls.move(x=door_width / 2)
    body = kit.box(width - 0.002, height - 0.002, depth - 0.03, bevel).paint(casing).move(0, 0.001, -0.016)
    slots = [(x * (width / 2 - 0.001), 0.3 * height, -0.014 * k) for x in (-1, 1) for k in range(8)]
    vents = copies(kit.box(0.001, 0.22 * height, 0.005), slots)
    corners = [(0.4 * x * width, -0.01, 0.38 * z * depth) for x in (-1, 1) for z in (-1, 1)]
    feet = copies(kit.cylinder(0.014, 0.012, segments=10), corners)
    return body + front.move(z=depth / 2) + (vents + feet).paint(kit.matte(BLACK))


def _microwave_door(rng: Rng, width: float, height: float, bevel: float, casing: Material, has_handle: bool) -> Model:
    door = kit.box(width, height, 0.03, bevel).move(z=-0.015).paint(casing)
    margin = height * rng.uniform(0.05, 0.13)
    pane = _cavity_picture(rng)
    window = plaque(width - 0.03, height - 2 * margin, rng.uniform(0.003, 0.025))
    door += window.move(y=margin).paint(kit.glossy(pane.texture()))
    if not has_handle:
        return door
    path = kit.fillet([(0, 0.14, 0), (0, 0.14, 0.12), (0, 0.86, 0.12), (0, 0.86, 0)], 0.06) * height
    handle = kit.sweep(path, 0.006).scale(rng.uniform(1.1, 1.9), 1, 1).move(x=width / 2 - 0.026)
    return door + handle.paint(choose(rng, (casing, kit.metal())))


def _cavity_picture(rng: Rng) -> Label:
    """The inside of the oven, as the door's dark glass shows it."""
    opening, back_wall = (0.08, 0.13, 0.85, 0.87), (0.2, 0.2, 0.73, 0.66)
    floor = [(0.1, 0.86), (0.2, 0.66), (0.73, 0.66), (0.83, 0.86)]
    turntable_rim, turntable = (0.22, 0.68, 0.71, 0.83), (0.25, 0.695, 0.68, 0.8)
    pane, grey = Label(192, 128, "#0b0b0d"), kit.shade("#4a4945", rng.uniform(0.7, 1.4))
    pane.rectangle(opening, kit.shade(grey, 0.7), 0.03)
    pane.polygon(floor, kit.shade(grey, 1.15))
    pane.rectangle(back_wall, grey)
    pane.ellipse(turntable_rim, kit.shade(grey, 1.7))
    pane.ellipse(turntable, kit.shade(grey, 1.3))
    return pane


def _microwave_controls(rng: Rng, width: float, height: float, ground: Color) -> Model:
    ink, key = ("#e8e8e8", "#3b3d41") if ground == BLACK else ("#202020", "#b4b6b8")
    face = Label(64, 176, ground)
    controls = _clock(rng, 0.75 * width).move(0, 0.83 * height, 0.0005)
    face.rectangle((0.1, 0.87, 0.9, 0.97), key, 0.05)
    if rng.random() < 0.7:
        for index, legend in enumerate("------123456789<0>"):
            left, top = 0.1 + 0.28 * (index % 3), 0.23 + 0.102 * (index // 3)
            face.rectangle((left, top, left + 0.22, top + 0.07), key, 0.03)
            face.text(legend, (left, top, left + 0.22, top + 0.07), ink, bold=True)
    else:
        dial = knob(0.27 * width, 0.014) + kit.box(0.005, 0.5 * width, 0.04, 0.002).move(y=-0.25 * width)
        for level in (0.3, 0.62):
            face.ellipse((0.12, 0.86 - level, 0.88, 1.14 - level), key)
            controls += dial.turn(z=rng.uniform(0, 180)).move(y=level * height).paint(kit.metal())
    return controls + plaque(width, height, 0.004).paint(kit.plastic(face.texture()))


@object_class(max_turn_deg=55)
def coffeemaker(rng: Rng) -> Model:
    """A drip machine with a glass or steel carafe, or an espresso machine."""
    casing, _ = _casing(rng)
    return _espresso_machine(rng, casing) if rng.random() < 0.25 else _drip_machine(rng, casing)


def _drip_machine(rng: Rng, casing: Material) -> Model:
    """A filter head on a water tower, over a carafe on its hotplate."""
    radius, jug = rng.uniform(0.066, 0.078), rng.uniform(0.125, 0.155)
    width, depth = 2 * radius + rng.uniform(0.025, 0.05), 2 * radius + rng.uniform(0.085, 0.11)
    base, head = rng.uniform(0.03, 0.055), rng.uniform(0.09, 0.12)
    corner, top = width * rng.uniform(0.15, 0.45), base + jug + 0.012
    shell = casing if rng.random() < 0.5 and not casing.metallic else kit.plastic(BLACK)
    tower = slab(width - 0.004, top, 0.085, 0.3 * corner + 0.02).move(0, 0.005, 0.0435 - depth / 2)
    frame = slab(width, base, depth, corner, 0.006) + tower
    frame += slab(width, head, depth - 0.008, corner, 0.012).move(0, top, -0.004)
    band = slab(width + 0.002, 0.55 * head, depth - 0.006, corner).move(0, top + 0.15 * head, -0.004)
    middle = depth / 2 - radius - 0.014
    hotplate = kit.cylinder(0.95 * radius, 0.003).move(y=base)
    funnel = kit.lathe([(0, -0.01), (0.5 * radius, -0.01), (0.9 * radius, 0.004), (0, 0.004)]).move(y=top)
    carafe = _carafe(rng, radius, jug).turn(y=choose(rng, (-15, -35, -145, -165))).move(y=base + 0.003)
    brewer = (hotplate + funnel).paint(kit.plastic(BLACK)) + carafe
    low = base > 0.04
    controls = _timer(rng).move(0, base / 2 if low else top + 0.4 * head, depth / 2 - (0 if low else 0.007))
    return frame.paint(shell) + band.paint(casing) + brewer.move(z=middle) + controls


def _timer(rng: Rng) -> Model:
    """A clock above three buttons."""
    buttons = copies(knob(0.0045, 0.003), [(0.012 * side, -0.008, 0) for side in (-1, 0, 1)])
    return _clock(rng, 0.04).move(y=0.001) + buttons.paint(kit.metal())


def _carafe(rng: Rng, radius: float, height: float) -> Model:
    """A jug with its handle towards +x."""
    outline = [(0.8, 0), (0.98, 0.12), (1, rng.uniform(0.3, 0.4)), (0.85, 0.66), (0.7, 0.86)]
    outside = kit.curve(outline, 3) * (radius, height)
    if rng.random() < 0.2:
        jug = kit.lathe([(0, 0), *outside, (0, outside[-1, 1])], 24).paint(kit.metal())
    else:
        level = rng.integers(5, 10)
        coffee = kit.lathe([(0, 0), *outside[: level + 1], (0, outside[level, 1])], 24)
        wall = outside[level:]
        empty = kit.lathe([*wall, *(wall[::-1] - (0.002, 0)), wall[0]], 24).move(y=0.0002)
        jug = coffee.paint(Material("#1c0d06", 0.04)) + empty.paint(kit.glass())
    lid = kit.cylinder(0.73 * radius, 0.15 * height, 0.005).move(y=0.85 * height)
    grip = [(0.68, 0.92), (1.3, 0.92), (1.55, 0.75), (1.5, 0.42), (1.3, 0.2)]
    path = np.insert(kit.curve(grip, 3) * (radius, height), 2, 0, axis=1)
    collar = kit.cylinder(0.77 * radius, 0.08 * height).move(y=0.79 * height).paint(kit.metal())
    return jug + collar + (lid + kit.sweep(path, 0.007, 8).scale(1, 1, 1.6)).paint(kit.plastic(BLACK))


def _espresso_machine(rng: Rng, casing: Material) -> Model:
    """A boiler on a column, over a drip tray."""
    width, depth, height = rng.uniform(0.19, 0.27), rng.uniform(0.24, 0.29), rng.uniform(0.28, 0.33)
    boiler_y, bevel = height - rng.uniform(0.085, 0.105), rng.uniform(0.006, 0.02)
    overhang = 0.08 * depth  # Of the tray, past the boiler.
    front_z, spout_z, wand_x = depth / 2 - overhang / 2, 0.28 * depth, 0.38 * width
    tray = kit.box(width, _DRIP_TRAY_M, depth, bevel=0.006)
    boiler = kit.box(width, height - boiler_y, depth - overhang, bevel).move(y=boiler_y, z=-overhang / 2)
    column = kit.box(width - 0.002, boiler_y + 0.02, 0.55 * depth, bevel=0.006).move(y=0.005, z=-0.22 * depth)
    cup_warmer = kit.box(0.8 * width, 0.003, 0.7 * depth, bevel=0.001).move(y=height - 0.001, z=-overhang / 2)
    return (
        (tray + boiler + column).paint(casing)
        + cup_warmer.paint(kit.plastic(BLACK))
        + _drip_grille(0.85 * width).move(y=_DRIP_TRAY_M, z=front_z)
        + _group_head(rng).move(y=boiler_y, z=spout_z)
        + _steam_wand().move(wand_x, boiler_y, spout_z)
        + _espresso_controls(rng, width).move(y=(boiler_y + height) / 2, z=front_z)
    )


def _drip_grille(width: float) -> Model:
    """Bars that run back from z = 0."""
    count, pitch, inset = 8, 0.012, 0.005
    bar = kit.box(width, 0.002, 0.007)
    return copies(bar, [(0, 0, -inset - pitch * index) for index in range(count)]).paint(_CHROME)


def _group_head(rng: Rng) -> Model:
    """The filter holder and its handle, hanging from y = 0."""
    spout = [(0, -0.07), (0.008, -0.07), (0.01, -0.052)]
    basket = [(0.032, -0.048), (0.035, -0.022)]
    collar = [(0.04, -0.02), (0.04, 0.002), (0, 0.002)]
    handle = knob(0.011, 0.1).move(y=-0.034, z=0.03).turn(y=rng.uniform(-55, -15))
    return kit.lathe([*spout, *basket, *collar], 20).paint(_CHROME) + handle.paint(kit.plastic(BLACK))


def _steam_wand() -> Model:
    root, shoulder, elbow, tip = (0, 0.01, 0), (0, -0.03, 0), (0.025, -0.05, 0.015), (0.035, -0.13, 0.035)
    return kit.sweep(kit.fillet([root, shoulder, elbow, tip], 0.012), 0.004, 8).paint(_CHROME)


def _espresso_controls(rng: Rng, width: float) -> Model:
    """A pressure gauge between two pairs of buttons, on z = 0."""
    buttons = copies(knob(0.012, 0.01), [(share * width, 0, 0) for share in (-0.34, -0.2, 0.2, 0.34)])
    bezel, dial = knob(0.023, 0.005), knob(0.019, 0.006)
    needle = kit.box(0.002, 0.016, 0.001).turn(z=rng.uniform(-70, 70)).move(z=0.0062)
    return (buttons + bezel).paint(_CHROME) + dial.paint(kit.glossy("#f2f0ea")) + needle.paint(kit.plastic(BLACK))
