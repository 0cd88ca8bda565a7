"""What an apartment's number decides: its style, its light and the plan of each room."""

from collections.abc import Callable
from dataclasses import dataclass

from ocdgen.backends.builtin.furniture import Style, make_style
from ocdgen.backends.builtin.rooms import bathroom, bedroom, kitchen, livingroom, study
from ocdgen.backends.builtin.rooms.floorplan import Floorplan
from ocdgen.backends.builtin.rooms.frames import Span
from ocdgen.backends.builtin.rooms.lighting import Ambience
from ocdgen.seeding import choose, stream


@dataclass(frozen=True)
class Furnishing:
    """A way to furnish a room, and the sizes in metres that suit it."""

    furnish: Callable[[Floorplan], None]
    width: Span
    depth: Span


LAYOUTS = {
    "kitchen": (
        Furnishing(kitchen.one_wall, (5.2, 5.5), (4.5, 4.8)),
        Furnishing(kitchen.corner, (5.2, 5.5), (4.6, 4.9)),
        Furnishing(kitchen.with_island, (5.4, 5.8), (4.9, 5.2)),
    ),
    "livingroom": (
        Furnishing(livingroom.wall_to_wall, (5.0, 5.7), (4.1, 4.5)),
        Furnishing(livingroom.two_sofas, (5.0, 5.6), (4.2, 4.6)),
        Furnishing(livingroom.free_standing, (4.6, 5.0), (5.3, 5.8)),
    ),
    "bedroom": (
        Furnishing(bedroom.centred, (4.2, 4.8), (4.5, 4.9)),
        Furnishing(bedroom.off_centre, (4.6, 5.1), (4.2, 4.7)),
        Furnishing(bedroom.bench_aside, (4.4, 4.9), (4.3, 4.8)),
    ),
    "bathroom": (
        Furnishing(bathroom.bath_on_the_left, (3.5, 3.8), (3.6, 3.9)),
        Furnishing(bathroom.bath_at_the_back, (3.2, 3.5), (3.6, 4.0)),
        Furnishing(bathroom.facing, (3.4, 3.7), (3.6, 3.9)),
    ),
    "study": (
        Furnishing(study.between_shelves, (4.0, 4.6), (4.3, 4.7)),
        Furnishing(study.under_window, (4.0, 4.6), (4.3, 4.7)),
        Furnishing(study.facing_the_room, (4.2, 4.7), (4.5, 4.9)),
    ),
}

_TEST_APARTMENTS = (
    ("nordic", Ambience(daylight=1.0, warmth=0.2), (0, 0, 0, 0, 0)),
    ("sage", Ambience(daylight=0.7, warmth=0.6), (1, 1, 1, 1, 1)),
    ("navy", Ambience(daylight=0.5, warmth=0.3), (2, 2, 2, 2, 2)),
    ("walnut", Ambience(daylight=0.2, warmth=0.9), (1, 0, 2, 1, 0)),
    ("loft", Ambience(daylight=0.8, warmth=0.7), (2, 1, 0, 0, 2)),
    ("coastal", Ambience(daylight=0.9, warmth=0.0), (0, 2, 1, 2, 1)),
    ("terracotta", Ambience(daylight=0.4, warmth=0.6), (1, 1, 0, 2, 0)),
)
"""A palette, the light, and which of `LAYOUTS` each room takes."""


@dataclass(frozen=True)
class ApartmentPlan:
    style: Style
    ambience: Ambience
    ceiling_m: float
    layouts: dict[str, Furnishing]


def apartment_of(number: int) -> ApartmentPlan:
    """The first seven are fixed, to differ plainly; the rest are drawn."""
    rng = stream("apartment", number)
    ceiling_m = round(rng.uniform(2.6, 2.9), 2)
    if number < len(_TEST_APARTMENTS):
        palette, ambience, picks = _TEST_APARTMENTS[number]
        layouts = {kind: options[pick] for (kind, options), pick in zip(LAYOUTS.items(), picks, strict=True)}
        return ApartmentPlan(make_style(rng, palette), ambience, ceiling_m, layouts)
    layouts = {kind: choose(rng, options) for kind, options in LAYOUTS.items()}
    return ApartmentPlan(make_style(rng), Ambience(rng.random(), rng.random()), ceiling_m, layouts)
