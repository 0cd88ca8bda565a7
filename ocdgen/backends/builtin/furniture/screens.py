"""Televisions and monitors."""

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.furniture import forms
from ocdgen.backends.builtin.furniture.forms import CHARCOAL, slab
from ocdgen.backends.builtin.furniture.style import Style
from ocdgen.backends.builtin.kit import Material, Model, Texture
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.seeding import Rng, choose

_PICTURE_PX = (384, 216)
_SCENERY = (
    ("#3f7fc9", "#d5e6f2", "#8aa3bd", "#2f5a2c"),
    ("#3b3f7a", "#f7b267", "#a56a74", "#23213a"),
    ("#5a9bd4", "#f3e6cc", "#d3a878", "#8a4f2a"),
)
"""Zenith, horizon, far hills and near hills."""


def television(rng: Rng, style: Style, *, width: float = 1.05, on: bool | None = None, wall: bool = False) -> Piece:
    """Dark or showing a landscape; on two feet or a pedestal, or with `wall` hung from 0.95 m up."""
    lit = rng.random() < 0.55 if on is None else on
    screen = _screen(width, _landscape(rng).texture() if lit else None, CHARCOAL)
    if wall:
        return forms.hung("television", screen.move(y=0.95))
    if rng.random() < 0.5:
        stand = forms.plate(0.4 * width, (0, 0.012), 0.2, 0.03) + slab(0.1, (0.01, 0.2), (-0.04, -0.015))
    else:
        foot = forms.lean(slab(0.016, (0, 0.085), 0.024), z=-1.05).move(0.36 * width, 0, 0.09)
        stand = forms.four_corners(foot)
    return forms.standing("television", screen.move(y=0.07) + stand.paint(CHARCOAL))


def monitor(rng: Rng, style: Style, *, on: bool | None = None) -> Piece:
    """Black or silver, dark or showing a desktop."""
    lit = rng.random() < 0.7 if on is None else on
    finish = choose(rng, (CHARCOAL, CHARCOAL, kit.metal("#cfd1d4", 0.45)))
    screen = _screen(rng.uniform(0.58, 0.64), _desktop(rng) if lit else None, finish).turn(x=-4).move(0, 0.06, 0.01)
    stand = forms.plate(0.23, (0, 0.01), 0.18, choose(rng, (0.02, 0.08))) + slab(
        0.06, (0.008, 0.3), (-0.06, -0.035), 0.005
    )
    return forms.standing("monitor", screen + stand.paint(finish))


def _screen(width: float, picture: Texture | None, finish: Material) -> Model:
    bezel, chin = 0.009, 0.018
    height = (width - 2 * bezel) * 9 / 16
    case = slab(width, (0, height + bezel + chin), 0.02, 0.004)
    case += slab(0.6 * width, (0.1 * height, 0.7 * height), (-0.035, 0), 0.012)
    glass = Material(roughness=0.2, emission=0.85, texture=picture) if picture else Material("#0d0e11", 0.16)
    return case.paint(finish) + slab(width - 2 * bezel, (chin, chin + height), (0.009, 0.0105), 0).paint(glass)


def _landscape(rng: Rng) -> kit.Label:
    zenith, horizon, far, near = choose(rng, _SCENERY)
    size = 128
    sky = np.linspace(0, 1.8, size)[:, None] + 0.35 * kit.noise2(rng, size, (3, 9), 4)
    label = kit.Label(*_PICTURE_PX, kit.textures.blend(zenith, horizon, sky))
    ridges = kit.noise2(rng, size, 4, 5)[:: size // 4]
    for nearness, ridge in zip(np.linspace(0, 1, len(ridges)), ridges, strict=True):
        skyline = np.column_stack([np.linspace(0, 1, size), 0.46 + 0.38 * nearness + (0.15 - 0.08 * nearness) * ridge])
        color = kit.rgb(far) + nearness * (kit.rgb(near) - kit.rgb(far))
        label.polygon([*map(tuple, skyline), (1, 1), (0, 1)], tuple(color))
    return label


def _desktop(rng: Rng) -> Texture:
    """Its windows keep to the top, so that a keyboard that is lifted before the screen has a plain background."""
    label = _landscape(rng)
    for left in (rng.uniform(0.05, 0.15), rng.uniform(0.42, 0.52)):
        top, dark = rng.uniform(0.04, 0.1), rng.random() < 0.35
        label.rectangle((left, top, left + 0.42, top + 0.33), "#23262e" if dark else "#f4f5f7", 0.006)
        label.rectangle((left, top, left + 0.42, top + 0.05), "#aeb6c2", 0.006)
        label.small_print(rng, (left + 0.03, top + 0.1, left + 0.39, top + 0.3), "#8fb6d9" if dark else "#737a86", 5)
    label.rectangle((0, 0.94, 1, 1), "#1d2129")
    for icon in range(7):
        label.rectangle((0.38 + 0.035 * icon, 0.952, 0.4 + 0.035 * icon, 0.988), kit.hsv(rng.random(), 0.6, 0.9))
    return label.texture()
