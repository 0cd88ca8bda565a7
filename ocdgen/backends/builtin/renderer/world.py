"""Turn models and lights into the tables that kernels read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.kit import Material, Model, Texture, rgb
from ocdgen.backends.builtin.kit.model import face_normals, unit
from ocdgen.backends.builtin.pieces import FurnishedRoom, Light
from ocdgen.backends.builtin.renderer import layout
from ocdgen.backends.builtin.renderer.light_cache import build_light_cache
from ocdgen.backends.builtin.renderer.sampling import noise_table
from ocdgen.backends.builtin.tracing import queries
from ocdgen.backends.builtin.tracing.bodies import Body, Layout, lay_out
from ocdgen.backends.builtin.tracing.native import Struct, new_record
from ocdgen.srgb import BYTE_TO_LINEAR, to_linear

MAX_REFLECTANCE = 0.9
"""No real paint is whiter, and whiter walls would bounce light without end."""
EXPOSURE = 1.18
"""The radiance of a white surface in the room's well-lit places."""
WHITE_BALANCE = 0.7
"""How much of the light's colour cast is removed."""
_BYTE_TO_ROOT = np.rint(255 * np.sqrt(BYTE_TO_LINEAR)).astype(np.uint8)


class Looks:
    """The normals, materials and textures of a body's triangles."""

    def __init__(self, body: Body) -> None:
        numbers: dict[tuple[Material, bool], int] = {}
        by_part = [numbers.setdefault((p.material, p.colors is not None), len(numbers)) for p in body.model.parts]
        finishes, texels = _finish_table(list(numbers))
        self._tables = _triangle_table(body.model), _paint_table(body.model, by_part), finishes, texels

    def describe(self, record: Struct) -> None:
        """Fill a `LOOKS` record."""
        for field, table in zip(record.dtype.names, self._tables, strict=True):
            record[field] = table.ctypes.data


class LitRoom:
    """A room's looks, light cache and exposure: made once, and shared by all its images."""

    def __init__(self, room: FurnishedRoom, body: Body) -> None:
        self._body, self._looks = body, Looks(body)
        table = _lamp_table([light for piece in room.pieces for light in piece.lights])
        self._record = record = new_record(layout.WORLD)
        self._looks.describe(record["room_looks"])
        lamps = record["lamps"][: len(table)]
        lamps[:], record["lamp_count"], record["noise"] = table, len(table), noise_table().ctypes.data
        # Clutter comes and goes with the target's class, so the cache is made without it.
        record["layout"] = lay_out(body, frozenset().union(*(piece.classes for piece in room.pieces))).record
        strongest = lamps[lamps["intensity"].sum(axis=1).argmax()]
        free_point = strongest["center"] + 0.01 * strongest["normal"]
        self._cells, usual_light = build_light_cache(record, self._body.bounds, free_point)
        if not np.all(usual_light > 0):
            raise ValueError("the room is dark: its strongest light must shine into free space")
        self.gain = EXPOSURE / usual_light.mean() * (usual_light.mean() / usual_light) ** WHITE_BALANCE
        lamps["intensity"] *= self.gain
        self._cells *= self.gain.astype(np.float32)
        record["cells"] = self._cells.ctypes.data

    def world(self, scene: Layout | None = None, target: Looks | None = None, *, shadow: bool = True) -> "World":
        """A layout of this room in its light. By default, the whole room with no target."""
        scene = scene or lay_out(self._body)
        record = self._record.copy()
        record["layout"] = scene.record
        if target:
            target.describe(record["target_looks"])
            record["target_casts_shadow"] = shadow
        return World(record, scene, (self, target))


@dataclass(frozen=True)
class World:
    """A `WORLD` record, together with the owners of the memory that it points to."""

    record: Struct
    layout: Layout
    owners: tuple[object, ...]

    def traced(self, rays: np.ndarray) -> np.ndarray:
        """Fill in what a camera's rays hit."""
        return queries.traced(self.layout, rays, room=not self.record["backdrop"])

    def before(self, backdrop: NDArray[np.float32]) -> "World":
        """With a (height, width, 3) picture's radiance behind the target, in place of the room."""
        record, backdrop = self.record.copy(), np.ascontiguousarray(backdrop, np.float32)
        record["backdrop"], record["backdrop_size"] = backdrop.ctypes.data, backdrop.shape[1::-1]
        return replace(self, record=record, owners=(*self.owners, backdrop))


def _triangle_table(model: Model) -> np.ndarray:
    normals = np.concatenate([part.normals for part in model.parts], dtype=np.float32)
    uv = np.concatenate([part.uv for part in model.parts], dtype=np.float32)
    first, second = uv[:, 1] - uv[:, 0], uv[:, 2] - uv[:, 0]
    uv_area = np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0])
    area = np.linalg.norm(face_normals(model.vertices, model.faces), axis=1)

    table = layout.TRIANGLES.empty(len(uv))
    table["normal_0"], table["normal_1"], table["normal_2"] = normals[model.faces.T]
    table["u"], table["v"], table["uv_per_m"] = uv[..., 0], uv[..., 1], np.sqrt(uv_area / np.maximum(area, 1e-20))
    return table


def _packed(colors: NDArray[np.uint8]) -> NDArray[np.int32]:
    """sRGB bytes, in threes, as texels."""
    return cv2.cvtColor(cv2.LUT(colors.reshape(1, -1, 3), _BYTE_TO_ROOT), cv2.COLOR_RGB2RGBA).view(np.int32).ravel()


def _paint_table(model: Model, finishes: Sequence[int]) -> NDArray[np.int32]:
    table, start = np.zeros((len(model.faces), 4), np.int32), 0
    for part, finish in zip(model.parts, finishes, strict=True):
        rows = table[start : (start := start + len(part.faces))]
        rows[:, 3] = finish
        if part.colors is not None and len(rows):
            rows[:, :3] = _packed(np.rint(part.colors * 255).astype(np.uint8))[part.faces]
    return table


def _finish_table(materials: Sequence[tuple[Material, bool]]) -> tuple[np.ndarray, NDArray[np.int32]]:
    """The table, and the texels of all its textures."""
    table, texels = np.zeros(len(materials), layout.FINISHES.dtype), [np.zeros(1, np.int32)]
    starts: dict[Texture, int] = {}
    for row, (material, tinted) in zip(table, materials, strict=True):
        limit = 1 if material.glass or material.metallic or material.emission else MAX_REFLECTANCE
        row["color"] = row["mean_color"] = to_linear(rgb(material.color)) * limit
        row["roughness"], row["emission"] = 0 if material.glass else material.roughness, material.emission
        row["metallic"], row["glass"], row["tinted"] = material.metallic, material.glass, tinted
        if texture := material.texture:
            if texture not in starts:
                starts[texture] = sum(map(len, texels))
                texels.append(_packed(texture.pyramid))
            row["first_texel"], (row["height"], row["width"]) = starts[texture], texture.pixels.shape[:2]
            row["mean_color"] *= BYTE_TO_LINEAR[texture.pyramid[-3:]]
    return table, np.concatenate(texels)


def _lamp_table(lights: Sequence[Light]) -> np.ndarray:
    if not 0 < len(lights) <= layout.MAX_LIGHTS:
        raise ValueError(f"a room needs 1 to {layout.MAX_LIGHTS} lights, not {len(lights)}")
    table = np.zeros(len(lights), layout.LAMPS.dtype)
    for row, light in zip(table, lights, strict=True):
        row["center"], row["normal"] = light.center, unit(np.array(light.direction or (0, -1, 0), dtype=float))
        row["side"] = (1, 0, 0) if abs(row["normal"][1]) > 0.999 else unit(np.cross((0, 1, 0), row["normal"]))
        row["width"], row["height"] = light.size
        row["intensity"] = to_linear(rgb(light.color)) * light.power
        row["bulb"], row["spot"] = light.direction is None, light.spot
    return table
