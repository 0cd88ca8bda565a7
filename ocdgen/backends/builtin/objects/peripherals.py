"""Computer keyboards and mice."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.kit import Color, Label, Model, Texture
from ocdgen.backends.builtin.objects.moulding import from_above, one_of, slab, superellipse
from ocdgen.backends.builtin.objects.registry import object_class
from ocdgen.scene import Array
from ocdgen.seeding import Rng, choose

# Rows of keys, as legend:width in keys. A tilde is a gap, and an underscore a blank key.
MAIN_KEYS = (
    "Esc ~ F1 F2 F3 F4 ~:0.5 F5 F6 F7 F8 ~:0.5 F9 F10 F11 F12",
    "` 1 2 3 4 5 6 7 8 9 0 - = <:2",
    "Tab:1.5 Q W E R T Y U I O P [ ] |:1.5",
    "Caps:1.75 A S D F G H J K L ; ' Enter:2.25",
    "Shift:2.25 Z X C V B N M , . / Shift:2.75",
    "Ctrl:1.5 Fn Alt:1.5 _:7 Alt:1.5 Fn Ctrl:1.5",
)
CURSOR_KEYS = ("Prt Scr Brk", "Ins Hm Up", "Del End Dn", "~", "~ ^", "< v >")
NUMBER_KEYS = ("~", "Num / * -", "7 8 9 +", "4 5 6 =", "1 2 3 <", "0:2 . >")
BLOCK_GAP = 0.35
LEGEND_PX = 24


class Keycap(NamedTuple):
    """Positions and widths are in keys, from the top left corner."""

    legend: str
    left: float
    top: float
    width: float


@object_class(max_turn_deg=45)
def keyboard(rng: Rng) -> Model:
    """Full-size, without a number pad or compact; with tall or flat keys; in black, white, beige or silver."""
    keys = list(_layout((MAIN_KEYS, CURSOR_KEYS, NUMBER_KEYS)[: choose(rng, (1, 2, 3, 3))]))
    pitch, rim = rng.uniform(0.0182, 0.0194), rng.uniform(0.005, 0.016)
    columns, rows = max(key.left + key.width for key in keys), keys[-1].top + 1
    case, cap, ink = choose(
        rng,
        (
            ("#18191b", "#2b2c30", "#ececec"),
            ("#55585d", "#222326", "#ececec"),
            ("#b4b7bb", "#f2f2f0", "#44464a"),
            ("#b4b7bb", "#222326", "#ececec"),
            ("#cfc7b0", "#e4ddc9", "#33312c"),
            ("#e6e6e4", "#f2f2f0", "#44464a"),
        ),
    )
    is_flat = rng.random() < 0.4
    thickness, travel, draft = (0.007, 0.003, 0.0004) if is_flat else (0.014, rng.uniform(0.006, 0.009), 0.002)
    width, depth = columns * pitch, rows * pitch
    shapes = {span: _keycap(span * pitch, pitch, travel, draft) for span in sorted({key.width for key in keys})}
    caps = kit.join(
        shapes[key.width].move((key.left + key.width / 2) * pitch, 0, (key.top + 0.5) * pitch) for key in keys
    )
    caps = caps.merged().move(-width / 2, thickness, -depth / 2).mapped(from_above(width, depth))
    legends = kit.Material(texture=_legends(keys, columns, rows, kit.vary(rng, cap, 0.04), ink), roughness=0.55)
    body = slab(width + 2 * rim, thickness, depth + 2 * rim, rng.uniform(0.004, 0.012), 0.002)
    board = body.paint(kit.plastic(kit.vary(rng, case, 0.05))) + caps.paint(legends)
    slope = rng.uniform(0.2, 0.45) / depth
    return board.warp(lambda points: points * (1 - slope * np.outer(points[:, 2], (0, 1, 0))))


def _layout(blocks: tuple[tuple[str, ...], ...]) -> Iterator[Keycap]:
    start = 0.0
    for block in blocks:
        end = start
        for row, line in enumerate(block):
            left = start
            for entry in line.split():
                legend, _, span = entry.partition(":")
                width = float(span or 1)
                if legend != "~":
                    yield Keycap(legend.strip("_"), left, row + BLOCK_GAP * (row > 0), width)
                left += width
            end = max(end, left)
        start = end + BLOCK_GAP


def _keycap(width: float, depth: float, height: float, draft: float) -> Model:
    levels = ((-0.001, 0.0011), (0.85 * height, 0.0011 + draft), (height, 0.0017 + draft))
    outlines = [(y, kit.rounded_rectangle(width - 2 * inset, depth - 2 * inset, 0.0015, 1)) for y, inset in levels]
    return kit.loft([np.insert(outline, 1, y, axis=1) for y, outline in outlines])


def _legends(keys: list[Keycap], columns: float, rows: float, cap: Color, ink: Color) -> Texture:
    label = Label(round(columns * LEGEND_PX), round(rows * LEGEND_PX), kit.shade(cap, 0.6))
    for legend, left, top, width in keys:
        scale = (columns, rows, columns, rows)
        label.rectangle(tuple(np.divide((left + 0.1, top + 0.1, left + width - 0.12, top + 0.88), scale)), cap)
        label.text(
            legend, tuple(np.divide((left + 0.2, top + 0.2, left + min(width, 1.4) - 0.2, top + 0.7), scale)), ink
        )
    return label.texture()


@object_class(max_turn_deg=70)
def mouse(rng: Rng) -> Model:
    """A two-button mouse with a wheel, low or humped, wired or wireless, with its buttons towards +z."""
    half_width, length, height = rng.uniform(0.029, 0.035), rng.uniform(0.098, 0.122), rng.uniform(0.03, 0.04)
    waist, nose = rng.uniform(0.86, 1), rng.uniform(0.5, 0.62)
    outline = [(-0.5, 0.2, 0.15), (-0.45, 0.56, 0.48), (-0.3, 0.92, 0.86), (-0.1, 1, 1), (0.12, waist, 0.94)]
    outline += [(0.33, 0.96 * waist, nose + 0.17), (0.46, 0.7 * waist, nose - 0.06), (0.5, 0.3, nose - 0.22)]
    stations = kit.curve(outline, 4) * (length, half_width, height)
    color = kit.vary(rng, one_of(rng, "#1d1e21", "#1d1e21", "#55585e", "#b5b8bc", "#efefed", "#b02028", "#2456a8"))
    sides = one_of(rng, color, "#1a1b1d", "#2c2d30")
    split = rng.uniform(-0.04, 0.06)
    shell = _mouse_shell(stations).mapped(from_above(2 * half_width, length))
    body = shell.paint(kit.Material(texture=_mouse_seams(rng, color, sides, split), roughness=rng.uniform(0.25, 0.45)))
    at = 0.28 * length
    wheel = kit.cylinder(0.012, 0.007, 0.002, 16).move(y=-0.0035).turn(z=90)
    wheel = wheel.move(0, np.interp(at, stations[:, 0], stations[:, 2]) - 0.0075, at)
    body += wheel.paint(kit.plastic(one_of(rng, "#2b2c2f", "#8e9196", "#55575b")))
    if rng.random() < 0.35:
        body += _cable(rng).move(z=length / 2).paint(kit.plastic(sides))
    return body


def _cable(rng: Rng) -> Model:
    """It leaves along +z, drops to the desk and curls back to one side."""
    bend, lying_y = choose(rng, (-1, 1)) * rng.uniform(0.02, 0.04), 0.0018
    drop = [(0, 0.007, -0.004), (0, 0.005, 0.012)]
    curl = [(0.4 * bend, lying_y, 0.028), (1.4 * bend, lying_y, 0.026), (1.8 * bend, lying_y, -0.005)]
    return kit.sweep(kit.curve(drop + curl), 0.0015, 6)


def _mouse_shell(stations: Array) -> Model:
    """A flat-bottomed dome through (z, half-width, height) sections."""
    z, half_width, height = stations.T[:, :, None]
    across, up = superellipse(2.5, 28).T
    rise = np.maximum(0.28 + 0.72 * up, 0)
    return kit.loft(np.stack([half_width * across, height * rise, z + 0 * across], axis=2))


def _mouse_seams(rng: Rng, color: Color, sides: Color, split: float) -> Texture:
    top, seam = Label(192, 320, sides), "#0a0a0b"
    top.rectangle((0.07, 0.01, 0.93, 1.2), color, 0.36)
    top.line([(0.5, 0.5 + split), (0.5, 1)], seam, 0.02)
    top.line(kit.curve([(0, 0.56 + split), (0.5, 0.5 + split), (1, 0.56 + split)]), seam, 0.015)
    top.rectangle((0.41, rng.uniform(0.55, 0.66), 0.59, 0.9), seam, 0.08)
    top.ellipse((0.45, 0.22, 0.55, 0.28), "#9a9da2")
    return top.texture()
