"""The tables and the record through which kernels see a scene."""

from typing import NamedTuple

import numpy as np

from ocdgen.backends.builtin.tracing.bodies import LAYOUT
from ocdgen.backends.builtin.tracing.lanes import Flags, Floats, Ints, Triples
from ocdgen.backends.builtin.tracing.rows import RowFormat

MAX_LIGHTS = 24


class Triangle(NamedTuple):
    normal_0: Triples
    normal_1: Triples
    normal_2: Triples
    u: Triples
    """At its three corners."""
    v: Triples
    uv_per_m: Floats


class Finish(NamedTuple):
    """A material."""

    color: Triples
    mean_color: Triples
    roughness: Floats
    emission: Floats
    first_texel: Ints
    width: Ints
    """0 without a texture."""
    height: Ints
    metallic: Flags
    glass: Flags
    tinted: Flags


class Lamp(NamedTuple):
    """A light."""

    center: Triples
    normal: Triples
    side: Triples
    intensity: Triples
    width: Floats
    height: Floats
    bulb: Flags
    spot: Flags


class Rgb(NamedTuple):
    rgb: Triples


TRIANGLES, FINISHES, LAMPS, COLORS = RowFormat(Triangle), RowFormat(Finish), RowFormat(Lamp), RowFormat(Rgb)
read_triangle, read_finish, read_lamp = TRIANGLES.read, FINISHES.read, LAMPS.read
read_color, write_color = COLORS.read, COLORS.write

LOOKS = np.dtype([("triangles", "i8"), ("paints", "i8"), ("finishes", "i8"), ("texels", "i8")])
"""Addresses. `paints` has four integers a triangle: the colours of its corners, packed like texels, and its finish."""
WORLD = np.dtype(
    [
        ("layout", LAYOUT),
        ("room_looks", LOOKS),
        ("target_looks", LOOKS),
        ("target_casts_shadow", "i8"),
        ("lamps", LAMPS.dtype, MAX_LIGHTS),
        ("lamp_count", "i8"),
        ("noise", "i8"),
        ("cells", "i8"),
        ("cell_origin", "f4", 3),
        ("cell_counts", "i4", 3),
        ("backdrop", "i8"),
        ("backdrop_size", "i4", 2),
    ]
)
"""`noise`, `cells` and `backdrop` are addresses. A backdrop is a picture of `COLORS` that takes the room's place."""
