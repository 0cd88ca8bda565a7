"""Puddings and milkshakes."""

from dataclasses import replace

import numpy as np

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.kit import Material, Model, Texture
from ocdgen.backends.builtin.objects import organic
from ocdgen.backends.builtin.objects.organic import gradient, mix, ramp
from ocdgen.backends.builtin.objects.registry import object_class
from ocdgen.seeding import Rng, choose

CREAM = Material("#fbf7ec", 0.65)
SHAKES = ("#f2a9b8", "#f4bcc4", "#9a6b4c", "#b58a68", "#f3e6c4")
STRAW_COLORS = ("#d4202c", "#d4202c", "#e8609a", "#2b86c8", "#2fa58c")


@object_class()
def pudding(rng: Rng) -> Model:
    """A smooth or fluted custard, turned out in a shallow case, with caramel running down it."""
    radius = rng.uniform(0.038, 0.052)
    height, top = radius * rng.uniform(0.9, 1.2), radius * rng.uniform(0.68, 0.8)
    profile = kit.fillet([(0, 0), (radius, 0), (top, height), (0, height)], 0.006)
    caramel = kit.vary(rng, choose(rng, ("#7c3208", "#85440f", "#5e2508")))
    custard = kit.lathe(profile, 72)
    if rng.random() < 0.35:
        custard = organic.fluted(custard, choose(rng, (8, 9, 12)), 0.035)
    custard = _with_v_by_height(custard, height).paint(Material(roughness=0.2, texture=_custard_skin(rng, caramel)))
    if rng.random() < 0.4:
        garnish = organic.piped_swirl(rng, 0.015, 0.018).paint(CREAM)
        if rng.random() < 0.6:
            garnish += organic.cherry(rng).move(y=0.018)
        custard += garnish.move(y=height - 0.001)
    edge = kit.noise3(rng, 0.06, 1)
    pool = kit.cylinder(1.2 * radius, 0.003, 0.001, 40).warp(lambda p: organic.widened(p, 1 + 0.05 * edge(p)))
    sauce = pool.paint(kit.glossy(kit.shade(caramel, 1.15)))
    return _foil_case(rng, 1.25 * radius) + (custard + sauce).move(y=0.0008)


@object_class()
def milkshake(rng: Rng) -> Model:
    """Strawberry, chocolate or vanilla in a footed soda glass or a tumbler, with cream and a straw."""
    radius, height = rng.uniform(0.039, 0.047), rng.uniform(0.125, 0.165)
    footed = rng.random() < 0.65
    floor = 0.03 if footed else 0.012
    widths = (0.42, 0.7, 0.84, 1) if footed else (0.72, 0.8, 0.92, 1)
    side = kit.curve(np.column_stack([radius * np.array(widths), np.linspace(floor, height, 4)]))
    if footed:
        stand = [(0.85 * radius, 0), (0.85 * radius, 0.004), (0.012, 0.011), (0.009, 0.02)]
    else:
        stand = [(0.7 * radius, 0)]
    base = kit.lathe([(0, 0), *stand, (side[0, 0], floor + 0.001), (0, floor + 0.001)], 24)
    lip = kit.arc(0.0018, -90, 270, 6) + np.array([radius, height])

    flavor = kit.vary(rng, choose(rng, SHAKES), 0.05)
    swirled = kit.textures.mottled(rng, kit.shade(flavor, 0.92), kit.shade(flavor, 1.06), (6, 4), 64)
    drink = kit.lathe([(0, floor), *side, (0, height)], 48)
    if footed:
        drink = organic.fluted(drink, 12, 0.025)
    topping = _cream_and_straw(rng, radius).move(y=height - 0.002)
    return (base + kit.lathe(lip)).paint(kit.glass()) + drink.paint(kit.glossy(swirled)) + topping


def _cream_and_straw(rng: Rng, radius: float) -> Model:
    """For a glass of that radius, whose lip is at y = 0."""
    peak = rng.uniform(0.04, 0.055)
    cream = organic.piped_swirl(rng, 0.92 * radius, peak).paint(CREAM)
    if rng.random() < 0.45:
        cream += organic.sprinkles(rng, cream, 60, ["#4a2816", "#d8384e"])
    if rng.random() < 0.7:
        cream += organic.cherry(rng).move(y=0.92 * peak)
    straw = _straw(rng, rng.uniform(0.095, 0.12)).turn(z=-rng.uniform(10, 20)).move(x=0.45 * radius, y=-0.01)
    return cream + straw.turn(y=rng.uniform(0, 360))


def _with_v_by_height(model: Model, height: float) -> Model:
    """A lathe whose texture spans its height, so that a flat top takes the texture's top edge."""
    (part,) = model.parts
    v = 0.02 + 0.95 * part.vertices[part.faces, 1] / height
    return Model((replace(part, uv=np.stack([part.uv[..., 0], v], axis=2)),))


def _custard_skin(rng: Rng, caramel: kit.Color) -> Texture:
    down = np.linspace(0, 1, 128)[:, None]
    yellow = kit.vary(rng, choose(rng, ("#f7d878", "#f8e09a", "#f4cc62")), 0.04)
    runs = rng.uniform(0.1, 0.18) + rng.uniform(0, 0.7) * np.maximum(kit.noise2(rng, 128, (22, 1), 1) - 0.2, 0)
    stained = gradient(["#d8932f", yellow, yellow, yellow], down + 0.06 * kit.noise2(rng, 128, (12, 2), 2))
    return Texture.from_floats(mix(stained, caramel, ramp(down - runs, 0.04, -0.04)))


def _foil_case(rng: Rng, radius: float) -> Model:
    """A shallow, pleated case. Its floor is 1 mm up."""
    pleats, height = int(rng.integers(26, 34)), rng.uniform(0.007, 0.01)
    profile = [(0, 0), (radius, 0), (radius + 0.007, height), (radius + 0.006, height), (radius - 0.001, 0.001)]
    case = organic.fluted(kit.lathe([*profile, (0, 0.001)], 4 * pleats), pleats, 0.018)
    return case.paint(choose(rng, (kit.metal(roughness=0.4), kit.metal("#dcb862", 0.4), kit.matte("#f3f0e8"))))


def _straw(rng: Rng, length: float) -> Model:
    """Upright on y = 0, with a barber's stripe."""
    turns = np.linspace(0, 1, 16, endpoint=False) + np.linspace(0, rng.uniform(5, 8), 128)[:, None]
    stripe = kit.textures.blend("#f8f6f0", kit.vary(rng, choose(rng, STRAW_COLORS)), 1.0 * (turns % 1 < 0.55))
    return kit.cylinder(0.0036, length, segments=8).paint(kit.plastic(stripe))
