"""The records through which kernels see a scene. Fields of type `i8` named for a table hold its address."""

import numpy as np

from ocdgen.backends.builtin.tracing.bodies import LAYOUT
from ocdgen.backends.builtin.tracing.native import table_of

MAX_LIGHTS = 24
MAX_TEXTURE_LEVELS = 16

CORNER = np.dtype([("normal", "f4", 3), ("u", "f4"), ("v", "f4"), ("color", "u1", 4)])
TRIANGLE = np.dtype([("corners", CORNER, 3), ("uv_per_m", "f4"), ("material", "i4")])
MATERIAL = np.dtype(
    [
        ("color", "f8", 3),
        ("mean_color", "f8", 3),
        ("roughness", "f8"),
        ("emission", "f8"),
        ("texels", "i8"),
        ("width", "i8"),
        ("height", "i8"),
        ("levels", "i8"),
        ("texels_per_uv", "f8"),
        ("level_starts", "i4", MAX_TEXTURE_LEVELS),
        ("metallic", "?"),
        ("glass", "?"),
        ("tinted", "?"),
    ],
    align=True,
)
TEXEL = np.dtype([("rgb", "u1", 3)])
LIGHT = np.dtype(
    [
        ("center", "f8", 3),
        ("normal", "f8", 3),
        ("side", "f8", 3),
        ("up", "f8", 3),
        ("width", "f8"),
        ("height", "f8"),
        ("intensity", "f8", 3),
        ("bulb", "?"),
        ("spot", "?"),
    ],
    align=True,
)
CELL = np.dtype([("light", "f4", 3)])
LOOKS = np.dtype([("triangles", "i8"), ("materials", "i8")])
WORLD = np.dtype(
    [
        ("room_looks", LOOKS),
        ("target_looks", LOOKS),
        ("target_casts_shadow", "i8"),
        ("lights", "i8"),
        ("light_count", "i8"),
        ("cells", "i8"),
        ("cell_origin", "f8", 3),
        ("cell_counts", "i8", 3),
        *LAYOUT,  # Not first, or Numba takes this for a subtype of a layout's record, and warns.
    ]
)

triangle_at, material_at, texel_at = table_of(TRIANGLE), table_of(MATERIAL), table_of(TEXEL)
light_at, cell_at = table_of(LIGHT), table_of(CELL)
