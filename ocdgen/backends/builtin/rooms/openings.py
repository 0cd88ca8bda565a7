"""Windows with their curtains or blinds, and doorways onto a hall. Each is closed off behind the wall."""

from dataclasses import replace

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.furniture import Style, radiator
from ocdgen.backends.builtin.kit import Material, Model
from ocdgen.backends.builtin.pieces import Light, Piece, assembly
from ocdgen.backends.builtin.rooms import hall, paintings
from ocdgen.backends.builtin.rooms.contact import GAP_M
from ocdgen.backends.builtin.rooms.floorplan import Floorplan, NoSpaceError, Opening
from ocdgen.backends.builtin.rooms.frames import Span, Wall
from ocdgen.backends.builtin.rooms.shell import WALL_THICKNESS_M, block
from ocdgen.seeding import Rng, choose

DOOR_WIDTH_M, DOOR_HEIGHT_M = 0.9, 2.05
DOOR_CLEARANCE_M = 0.9
"""The floor before a doorway stays clear this far into the room."""
_CASING_M = 0.07
_DOOR_MARGIN_M = 0.28
_WINDOW_TOP_M = 2.2
_CURTAIN_WIDTH_M = 0.34


def add_doorway(plan: Floorplan) -> None:
    """Open a doorway at one end of a bare stretch of wall."""
    half = DOOR_WIDTH_M / 2
    for wall in [*plan.shuffled((plan.front, plan.left, plan.right)), plan.back]:
        shortest = DOOR_WIDTH_M + 2 * _DOOR_MARGIN_M
        for start, end in plan.bare_stretches(wall, (0, _WINDOW_TOP_M), DOOR_CLEARANCE_M, shortest)[::-1]:
            along = choose(plan.rng, (start + shortest / 2, end - shortest / 2))
            frame, reach = wall.at(along), half + _CASING_M + 0.03
            approach = frame.box((-reach, reach), (0, DOOR_CLEARANCE_M), (0, _WINDOW_TOP_M))
            if plan.is_empty(approach):
                plan.keep_doorway_clear(approach)
                plan.openings.append(Opening("doorway", wall, (along - half, along + half), (0, DOOR_HEIGHT_M)))
                for piece in (_door_frame(plan.style), _door(plan.rng, plan.style), *hall.pieces(plan.rng, plan.style)):
                    plan.add(frame.place(piece))
                return
    raise NoSpaceError


def add_windows(plan: Floorplan, count: int) -> None:
    """Bring the room up to `count` windows, on walls with no other opening; it needs at least one."""
    sill = 1.2 if plan.kind == "bathroom" else 0.95
    margin = 0.15 if plan.kind == "bathroom" else 0.3
    for wall in [*plan.shuffled((plan.left, plan.right)), plan.back, plan.front]:
        stretches = plan.bare_stretches(wall, (sill - 0.05, 2.4), 0.6, 0.8 + 2 * margin)
        if stretches and _windows(plan) < count and all(opening.wall is not wall for opening in plan.openings):
            start, end = stretches[0]
            width = min(plan.rng.uniform(1.3, 1.9), end - start - 2 * margin, 0.35 * wall.length)
            add_window(plan, wall, (start + end) / 2, width, sill)
    if not _windows(plan):
        raise NoSpaceError


def add_window(plan: Floorplan, wall: Wall, along: float, width: float, sill: float) -> None:
    """Open a window where the wall is bare, dress it, and keep tall furniture away from it."""
    frame, up, half = wall.at(along), (sill, _WINDOW_TOP_M), width / 2
    if not plan.misses_meshes(frame.box((-half - 0.04, half + 0.04), (0, 0.03), (sill - 0.035, up[1]))):
        return
    reach = half + _CURTAIN_WIDTH_M - 0.1
    hems = () if plan.kind in ("kitchen", "bathroom") or plan.chance(0.2) else (0.03, sill - 0.04)
    hem = next((y for y in hems if plan.is_free(frame.box((-reach, reach), (0, 0.14), (y, 2.4)))), None)
    if hem is not None:
        plan.add(frame.place(plan.make(curtains, reach, hem)))
    plan.openings.append(Opening("window", wall, (along - half, along + half), up))
    plan.add(frame.place(_window(plan.rng, plan.style, width, up, blind=hem is None)))
    if plan.chance(0.6) and plan.is_empty(frame.box((-0.47, 0.47), (0.14, 0.5), (0.1, 0.8))):
        heater = frame.shifted(ahead=GAP_M).place(plan.make(radiator, width=min(0.9, width - 0.35)))
        if plan.misses_meshes(heater.model.bounds):
            plan.add(heater)
    plan.keep_clear(frame.box((-half, half), (0, 0.8), (sill + 0.05, up[1])))


def _windows(plan: Floorplan) -> int:
    return sum(opening.kind == "window" for opening in plan.openings)


def _surround(half: float, up: Span, bar: float, ahead: Span, closed: bool = True) -> Model:
    """Bars `bar` wide just inside a rectangle; with no bottom bar unless `closed`."""
    low, high = up
    sides = [block((side * half, side * (half - bar)), up, ahead) for side in (-1, 1)]
    rails = [(high - bar, high), (low, low + bar)][: 1 + closed]
    return kit.join([*sides, *(block((bar - half, half - bar), rail, ahead) for rail in rails)])


def _window(rng: Rng, style: Style, width: float, up: Span, blind: bool) -> Piece:
    half, (sill, top) = width / 2, up
    sash = (-0.13, -0.08)
    lining = _surround(half + 0.005, (sill - 0.005, top + 0.005), 0.012, (-WALL_THICKNESS_M + 0.005, 0.004))
    bars = [_surround(half, up, 0.06, sash)]
    for x in np.linspace(-half, half, (3 if width > 1.55 else 2) + 1)[1:-1]:
        bars.append(block((x - 0.03, x + 0.03), (sill + 0.06, top - 0.06), sash))
    for y in np.linspace(sill, top, {"classic": 4, "midcentury": 3, "modern": 2}[style.look])[1:-1]:
        bars.append(block((-half, half), (y - 0.011, y + 0.011), (-0.12, -0.09)))
    ledge = block((-half - 0.035, half + 0.035), (sill - 0.025, sill + 0.012), (-0.08, 0.028), 0.005)
    joinery = kit.join([lining, ledge, *bars]).paint(Material(style.trim.color, 0.42, emission=0.12))
    outdoors = Material("#ffffff", 1.0, emission=1.25, texture=paintings.outdoor_view(rng))
    view = block((-half - 0.02, half + 0.02), (sill - 0.02, top + 0.02), (-0.17, -0.15)).paint(outdoors)
    drop = rng.uniform(0.2, 0.35) if blind else 0.0
    blinds = [("blind", _blind(rng, style, half - 0.015, top - 0.01, drop))] if blind else []
    pane = (width - 0.12, top - drop - sill - 0.12)
    daylight = Light((0, (sill + top - drop) / 2, -0.02), 1.0, size=pane, direction=(0, 0, 1))
    return replace(assembly(("window", joinery + view), *blinds), lights=(daylight,))


def _blind(rng: Rng, style: Style, half: float, top: float, drop: float) -> Model:
    """Slats or a roller, part drawn, inside the reveal."""
    head = block((-half, half), (top - 0.04, top), (-0.07, -0.03)).paint(style.trim)
    if rng.random() < 0.5:
        slat = kit.box(2 * half, 0.003, 0.04).turn(x=50).paint(Material("#f1efe9", emission=0.35))
        return head + kit.join(slat.move(0, y, -0.05) for y in np.arange(top - drop, top - 0.05, 0.036))
    cloth = Material(paintings.mix(style.palette.accent, "#f6f1e6", 0.65), 0.9, emission=0.4)
    return head + block((-half, half), (top - drop, top - 0.04), (-0.052, -0.048)).paint(cloth)


def curtains(rng: Rng, style: Style, half_width: float, hem: float) -> Piece:
    """A pair, drawn back, on a pole that is fixed to the wall above a window."""
    pole_y, pole_z = _WINDOW_TOP_M + 0.13, 0.085
    cloth = style.cloth(paintings.mix(style.palette.accent, "#f1ece1", (0.15, 0.55, 0.9)[style.variant("curtains", 3)]))
    pole = kit.sweep([(-half_width, pole_y, pole_z), (half_width, pole_y, pole_z)], 0.011, 8)
    parts = [pole.paint(style.metal)]
    across, fall = np.meshgrid(np.linspace(0, 1, 41), np.linspace(1, 0, 6))
    for side in (-1, 1):
        x = side * (half_width - 0.03 - (_CURTAIN_WIDTH_M + 0.04 * fall) * across)
        phase = 10 * np.pi * across + 1.2 * fall * np.sin(7 * across + rng.uniform(0, 6))
        z = pole_z + (0.02 + 0.018 * fall) * np.sin(phase)
        y = pole_y + 0.03 - fall * (pole_y + 0.03 - hem)
        parts.append(kit.sheet(np.stack([x, y, z], axis=2)[:, ::-side]).paint(cloth))
        bracket = kit.box(0.014, 0.014, pole_z - 0.0005).move(side * (half_width - 0.02), pole_y - 0.007)
        parts.append(bracket.move(z=pole_z / 2 + 0.00025).paint(style.metal))
    return Piece("curtains", kit.join(parts))


def _door_frame(style: Style) -> Piece:
    half = DOOR_WIDTH_M / 2
    lining = _surround(half + 0.004, (0, DOOR_HEIGHT_M + 0.004), 0.02, (-WALL_THICKNESS_M - 0.002, 0.008), False)
    architrave = _surround(half + _CASING_M, (0, DOOR_HEIGHT_M + _CASING_M), _CASING_M, (-0.002, 0.02), False)
    return Piece("door_frame", (lining + architrave).paint(style.trim))


def _door(rng: Rng, style: Style) -> Piece:
    """A panelled leaf that stands open into the hall."""
    width, top = DOOR_WIDTH_M - 0.04, DOOR_HEIGHT_M - 0.02
    leaf = [block((0, width), (0.008, top), (-0.04, 0))]
    if style.look != "modern":
        panels = ((0.2, 0.85), (1.05, top - 0.15))
        leaf += [block((0.13, width - 0.13), panel, (-0.02, 0.012), 0.012) for panel in panels]
    lever = kit.fillet([(width - 0.06, 1, 0), (width - 0.06, 1, 0.05), (width - 0.18, 1, 0.05)], 0.015)
    finish = style.wood if style.look == "midcentury" else style.trim
    model = kit.join(leaf).paint(finish) + kit.sweep(lever, 0.009, 8).paint(style.metal)
    opened = model.turn(y=rng.uniform(84, 92)).move(-width / 2, 0, -WALL_THICKNESS_M - 0.002)
    return Piece("door", opened.scale(choose(rng, (-1, 1)), 1, 1))
