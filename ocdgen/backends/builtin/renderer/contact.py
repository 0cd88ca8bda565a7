"""The shade where surfaces meet, which is too narrow for the light grid and too faint to stop its smoothing.

Short rays measure how open each point is. Light is divided by the shade that this predicts, smoothed, and multiplied
by it again at every pixel. So the prediction only sharpens the light; the paths still decide how much there is.
"""

from typing import Any, NamedTuple

import numpy as np

from ocdgen.backends.builtin.renderer.lamps import meets_target
from ocdgen.backends.builtin.renderer.scattering import sample_diffuse
from ocdgen.backends.builtin.renderer.surfaces import NO_KIND, RAY_OFFSET_M, Surface, read_surface
from ocdgen.backends.builtin.tracing.lanes import (
    COUNT,
    Flags,
    Floats,
    Ints,
    Triples,
    as_flags,
    as_floats,
    as_ints,
    some,
    split,
    where,
)
from ocdgen.backends.builtin.tracing.native import Struct, compiled, inlined, kernel
from ocdgen.backends.builtin.tracing.rays import unshadowed
from ocdgen.backends.builtin.tracing.rows import RowFormat, run_from
from ocdgen.backends.builtin.tracing.vectors import brightness, fraction, on_sphere, tangents

FEELERS = 16
"""Every point has the same directions and lengths, so the shade has no grain."""
REACH_PX = 16.0
SCOUTS, SCOUT_RISE = 5, 0.3
"""A point of the grid is open if so many full-length rays, whose slope has this sine, meet nothing."""
SHUT_SHADES = (0.24, 1.0)
"""The share of light that is left where every feeler is stopped, on black and on white."""


class Contact(NamedTuple):
    openness: Floats
    """The share of its feelers that meet nothing."""
    shade: Floats
    """The share of the soft light that this should leave."""


CONTACTS = RowFormat(Contact)
read_contact, _write_contact = CONTACTS.read, CONTACTS.write


@compiled
def _is_free(world: Struct, surface: Surface, direction: Triples, length: Floats, active: Flags) -> Flags:
    origin, by_target = surface.position + surface.flat_normal * RAY_OFFSET_M, meets_target(world, surface)
    return unshadowed(world.layout, origin, direction, length, active, as_flags(True), by_target, as_flags(False))


@compiled
def openness_of(world: Struct, surface: Surface, pixel_m: Floats, first: Ints, step: int, active: Flags) -> Floats:
    """From every `step`th feeler."""
    free = as_floats(0.0)
    for start in range(0, FEELERS, step):
        number = first + start + 0.5
        direction = sample_diffuse(surface, number * (1 / FEELERS), fraction(number * 0.618034))
        free += _is_free(
            world, surface, direction, REACH_PX * pixel_m * (0.2 + 0.8 * fraction(number * 0.4142136)), active
        )
    return free * (step / FEELERS)


@inlined
def shade_of(surface: Surface, openness: Floats) -> Floats:
    """Pale surfaces light each other, so they darken less."""
    pale = brightness(surface.color)
    return openness + (1.0 - openness) * (SHUT_SHADES[0] + (SHUT_SHADES[1] - SHUT_SHADES[0]) * pale * pale)


@kernel
def _feel(world: Struct, surfaces: Any, pitch: int, contacts: Any) -> None:
    for first in range(0, len(surfaces), COUNT):
        index = run_from(first, len(surfaces))
        surface = read_surface(surfaces, index)
        pixel_m, (side, up), hit = surface.footprint / pitch, tangents(surface.flat_normal), surface.kind != NO_KIND
        clear, openness = hit, as_floats(1.0)
        for scout in range(SCOUTS):
            x, y, z = split(on_sphere(as_floats(1 - SCOUT_RISE), as_floats((scout + 0.3) / SCOUTS), as_floats(0.0)))
            clear = _is_free(world, surface, side * x + up * y + surface.flat_normal * z, REACH_PX * pixel_m, clear)
        if some(hit & ~clear):
            openness = where(hit & ~clear, openness_of(world, surface, pixel_m, as_ints(0), 1, hit & ~clear), 1.0)
        _write_contact(contacts, index, Contact(openness, shade_of(surface, openness)))


def contacts_of(world: Struct, surfaces: np.ndarray, pitch: int) -> np.ndarray:
    """`CONTACTS` for the points of a grid."""
    contacts = CONTACTS.empty(len(surfaces))
    _feel(world, surfaces, pitch, contacts)
    return contacts
