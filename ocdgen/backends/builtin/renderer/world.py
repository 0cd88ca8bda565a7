"""Turn models and lights into the tables that kernels read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocdgen.backends.builtin.kit import Material, Model, rgb
from ocdgen.backends.builtin.kit.model import face_normals, unit
from ocdgen.backends.builtin.pieces import FurnishedRoom, Light
from ocdgen.backends.builtin.renderer import layout
from ocdgen.backends.builtin.renderer.light_cache import build_light_cache
from ocdgen.backends.builtin.tracing.bodies import Body, Layout, lay_out
from ocdgen.backends.builtin.tracing.native import Record, new_record
from ocdgen.srgb import BYTE_TO_LINEAR, to_linear

MAX_REFLECTANCE = 0.9
"""No real paint is whiter, and whiter walls would bounce light without end."""
EXPOSURE = 1.18
"""The radiance of a white surface in the room's well-lit places."""
WHITE_BALANCE = 0.7
"""How much of the light's colour cast is removed."""


class Looks:
    """The normals, materials and textures of a body's triangles."""

    def __init__(self, body: Body) -> None:
        numbers: dict[tuple[Material, bool], int] = {}
        by_part = [numbers.setdefault((p.material, p.colors is not None), len(numbers)) for p in body.model.parts]
        self._textures = [material.texture for material, _ in numbers]
        self._materials = _material_table(list(numbers))
        self._triangles = _triangle_table(body.model, by_part)

    def describe(self, record: Record) -> None:
        """Fill a `LOOKS` record."""
        record["triangles"], record["materials"] = self._triangles.ctypes.data, self._materials.ctypes.data


class LitRoom:
    """A room's looks, light cache and exposure: made once, and shared by all its images."""

    def __init__(self, room: FurnishedRoom, body: Body) -> None:
        self._body, self._looks = body, Looks(body)
        self._lights = _light_table([light for piece in room.pieces for light in piece.lights])
        self._record = record = new_record(layout.WORLD)
        self._looks.describe(record.room_looks)
        record.lights, record.light_count = self._lights.ctypes.data, len(self._lights)
        # Clutter comes and goes with the target's class, so the cache is made without it.
        lay_out(body, frozenset().union(*(piece.classes for piece in room.pieces))).copy_to(record)
        strongest = self._lights[self._lights["intensity"].sum(axis=1).argmax()]
        free_point = strongest["center"] + 0.01 * strongest["normal"]
        self._cells, usual_light = build_light_cache(record, self._body.bounds, free_point)
        if not np.all(usual_light > 0):
            raise ValueError("the room is dark: its strongest light must shine into free space")
        self.gain = EXPOSURE / usual_light.mean() * (usual_light.mean() / usual_light) ** WHITE_BALANCE
        self._lights["intensity"] *= self.gain
        self._cells *= self.gain.astype(np.float32)
        record.cells = self._cells.ctypes.data

    def world(self, scene: Layout | None = None, target: Looks | None = None, *, shadow: bool = True) -> "World":
        """A layout of this room in its light. By default, the whole room with no target."""
        scene = scene or lay_out(self._body)
        record = np.array([self._record], layout.WORLD).view(np.recarray)[0]
        scene.copy_to(record)
        if target:
            target.describe(record.target_looks)
            record.target_casts_shadow = shadow
        return World(record, scene, (self, target))


@dataclass(frozen=True)
class World:
    """A `WORLD` record, together with the owners of the memory that it points to."""

    record: Record
    layout: Layout
    owners: tuple[LitRoom, Looks | None]


def _triangle_table(model: Model, materials: Sequence[int]) -> np.ndarray:
    parts, faces = model.parts, model.faces
    by_vertex = np.zeros(len(model.vertices), layout.CORNER)
    by_vertex["normal"] = np.concatenate([part.normals for part in parts])
    start = 0
    for part in parts:
        if part.colors is not None:
            by_vertex["color"][start : start + len(part.colors), :3] = np.rint(part.colors * 255)
        start += len(part.vertices)
    uv = np.concatenate([part.uv for part in parts], dtype=np.float32)
    first, second = uv[:, 1] - uv[:, 0], uv[:, 2] - uv[:, 0]
    uv_area = np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0])
    area = np.linalg.norm(face_normals(model.vertices, faces), axis=1)

    table = np.empty(len(faces), layout.TRIANGLE)
    table["corners"] = by_vertex.take(faces)
    table["corners"]["u"], table["corners"]["v"] = uv[..., 0], uv[..., 1]
    table["uv_per_m"] = np.sqrt(uv_area / np.maximum(area, 1e-20))
    table["material"] = np.repeat(materials, [len(part.faces) for part in parts])
    return table


def _material_table(materials: Sequence[tuple[Material, bool]]) -> np.ndarray:
    table = np.zeros(len(materials), layout.MATERIAL)
    for row, (material, tinted) in zip(table, materials, strict=True):
        limit = 1 if material.glass or material.metallic or material.emission else MAX_REFLECTANCE
        row["color"] = row["mean_color"] = to_linear(rgb(material.color)) * limit
        row["roughness"], row["emission"] = material.roughness, material.emission
        row["metallic"], row["glass"], row["tinted"] = material.metallic, material.glass, tinted
        if texture := material.texture:
            height, width = texture.pixels.shape[:2]
            levels = max(width, height).bit_length()
            sizes = [max(width >> level, 1) * max(height >> level, 1) for level in range(levels - 1)]
            row["texels"], row["width"], row["height"] = texture.pyramid.ctypes.data, width, height
            row["levels"], row["texels_per_uv"] = levels, math.sqrt(width * height)
            row["level_starts"][:levels] = np.cumsum([0, *sizes])
            row["mean_color"] *= BYTE_TO_LINEAR[texture.pyramid[-3:]]
    return table


def _light_table(lights: Sequence[Light]) -> np.ndarray:
    if not 0 < len(lights) <= layout.MAX_LIGHTS:
        raise ValueError(f"a room needs 1 to {layout.MAX_LIGHTS} lights, not {len(lights)}")
    table = np.zeros(len(lights), layout.LIGHT)
    for row, light in zip(table, lights, strict=True):
        normal = unit(np.array(light.direction or (0, -1, 0), dtype=float))
        side = np.array([1.0, 0, 0]) if abs(normal[1]) > 0.999 else unit(np.cross((0, 1, 0), normal))
        row["center"], row["normal"], row["side"], row["up"] = (
            light.center,
            normal,
            side,
            np.cross(normal, side),
        )
        row["width"], row["height"] = light.size
        row["intensity"] = to_linear(rgb(light.color)) * light.power
        row["bulb"], row["spot"] = light.direction is None, light.spot
    return table
