"""The triangles of each mesh format, before they are checked and shaded."""

import io
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import trimesh
from numpy.typing import NDArray

from ocdgen.backends.builtin.assets.geometry import triangulate
from ocdgen.errors import OcdError
from ocdgen.mesh_files.source import MeshSource, check_triangles, damaged
from ocdgen.scene import Array
from ocdgen.srgb import from_linear


@dataclass(frozen=True)
class Surface:
    """Triangles of one material, where the file's scene puts them."""

    look: str
    corners: Array
    """(m, 3, 3)"""
    uv: Array | None = None
    """(m, 3, 2)"""
    colors: Array | None = None
    """(m, 3, 3) sRGB."""


def read_surfaces(source: MeshSource) -> list[Surface]:
    read = {"obj": _obj_surfaces, "ply": _ply_surfaces}.get(source.file_type, _scene_surfaces)
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(read(source))
    except (OcdError, MemoryError):
        raise
    except Exception as error:  # trimesh's parsers raise whatever the bytes lead to.
        raise damaged(source.path) from error


def _scene_surfaces(source: MeshSource) -> Iterator[Surface]:
    """Of glTF and STL."""
    stream, files = io.BytesIO(source.geometry), dict(source.attachments)
    scene = trimesh.load(stream, source.file_type, resolver=files, force="scene", process=False)
    for matrix, name in (scene.graph[node] for node in scene.graph.nodes_geometry):
        mesh = scene.geometry[name]
        if not isinstance(mesh, trimesh.Trimesh) or not len(mesh.faces):
            continue
        faces, visual = np.asarray(mesh.faces)[:, :: -1 if np.linalg.det(matrix) < 0 else 1], mesh.visual
        colors = (
            visual.vertex_colors if visual.kind == "vertex" else getattr(visual, "vertex_attributes", {}).get("color")
        )
        uv = getattr(visual, "uv", None)
        yield Surface(
            getattr(getattr(visual, "material", None), "name", ""),
            (np.asarray(mesh.vertices) @ matrix[:3, :3].T + matrix[:3, 3])[faces],
            None if uv is None else np.asarray(uv)[faces],
            None if colors is None else from_linear(_unit_colors(colors))[faces],
        )


def _ply_surfaces(source: MeshSource) -> Iterator[Surface]:
    """Polygons are split here, as trimesh would misread concave ones."""
    textured = source.looks[""].texture is not None
    read = trimesh.exchange.ply.load_ply(io.BytesIO(source.geometry), fix_texture=textured, skip_materials=True)
    if read.get("faces") is None:
        return
    vertices, polygons = np.asarray(read["vertices"], float), np.asarray(read["faces"])
    if polygons.min() < 0:
        raise damaged(source.path)
    faces, colors = polygons.ravel()[triangulate(vertices[polygons])], None
    uv = getattr(read.get("visual"), "uv", None)
    if textured:
        yield Surface("", vertices[faces], None if uv is None else np.asarray(uv)[faces])
        return
    if (by_vertex := read.get("vertex_colors")) is not None:
        colors = _unit_colors(by_vertex)[faces]
    elif (by_face := read.get("face_colors")) is not None:
        if polygons.shape[1] > 3:  # Some releases of trimesh repeat and reorder these colours for their own triangles.
            stored = read["metadata"]["_ply_raw"]["face"]["data"]
            by_face = np.column_stack([stored[channel] for channel in ("red", "green", "blue")])
        if len(by_face) != len(polygons):
            raise OcdError(f"{source.path} colours a mix of polygons. Triangulate it, and export it again.")
        colors = np.repeat(_unit_colors(by_face), 3 * (polygons.shape[1] - 2), axis=0).reshape(-1, 3, 3)
    yield Surface("", vertices[faces], colors=colors)


def _obj_surfaces(source: MeshSource) -> Iterator[Surface]:
    """Not by trimesh, which misreads concave polygons, relative indices, and faces of which only some have uv."""
    points: list[list[str]] = []
    uv = [["0", "0"]]
    polygons: dict[tuple[str, int], list[list[tuple[int, int]]]] = defaultdict(list)
    look = ""
    for line in source.geometry.decode().split("\n"):
        word, *values = line.partition("#")[0].replace(",", ".").split() or [""]
        if word == "v":
            points.append(values)
        elif word == "vt":
            uv.append([*values, "0"][:2])
        elif word == "f" and len(values) > 2:
            polygons[look, len(values)].append([_obj_corner(value, len(points), len(uv)) for value in values])
        elif word == "usemtl":
            look = line.strip().removeprefix(word).strip()
    check_triangles(source.path, sum((sides - 2) * len(faces) for (_, sides), faces in polygons.items()))
    vertices, uv_table, colors = np.array([point[:3] for point in points], float), np.array(uv, float), None
    if any(len(point) >= 6 for point in points):
        colors = _unit_colors(np.array([point[3:6] if len(point) >= 6 else (1, 1, 1) for point in points], float))
    for (look, _), listed in polygons.items():
        indices = np.array(listed)
        if indices.min() < 0:
            raise damaged(source.path)
        corners = indices.reshape(-1, 2)[triangulate(vertices[indices[..., 0]])]
        faces, corner_uv = corners[..., 0], uv_table[corners[..., 1]] if len(uv) > 1 else None
        yield Surface(look, vertices[faces], corner_uv, None if colors is None else colors[faces])


def _obj_corner(text: str, points: int, uvs: int) -> tuple[int, int]:
    """The vertex from 0, and the uv from 1 with 0 for none. Negative numbers count back from the latest."""
    first, _, rest = text.partition("/")
    vertex, uv = int(first), int(rest.partition("/")[0] or 0)
    return vertex + points if vertex < 0 else vertex - 1, uv + uvs if uv < 0 else uv


def _unit_colors(stored: NDArray[Any]) -> Array:
    """(n, 3) from 0 to 1, whether stored so, as bytes or as 16-bit numbers."""
    colors = np.nan_to_num(np.asarray(stored, dtype=float)[:, :3])
    full = 65535 if stored.dtype == np.uint16 else 255 if stored.dtype.kind in "iu" or colors.max() > 2 else 1
    return np.clip(colors / full, 0, 1)
