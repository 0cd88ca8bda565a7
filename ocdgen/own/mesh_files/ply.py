"""PLY. Not by trimesh, which refuses a binary mix of polygons, nor miniply, which loses parts of them, nor plyfile,
which is under the GPL."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from numpy.typing import NDArray

from ocdgen.errors import OcdError
from ocdgen.files import decode_text
from ocdgen.own.mesh_files.looks import Look, Paint, TextureMap
from ocdgen.own.mesh_files.patches import Patch, triangulate, unit_colors
from ocdgen.own.mesh_files.source import Decoder, MeshSource
from ocdgen.scene import Array

_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}
"""NumPy knows the others by their names."""
_ByteOrder = Literal["<", ">"]
_BYTE_ORDERS: dict[str, _ByteOrder] = {"binary_little_endian": "<", "binary_big_endian": ">"}
_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"))
_UNDRAWN = {"edge": "edges", "material": "materials", "tristrips": "triangle strips"}

ElementRows = NDArray[np.void]


@dataclass
class _Element:
    count: int
    types: dict[str, list[np.dtype]] = field(default_factory=dict)
    """By property: its type, after that of its length if it is a list."""
    tables: list[ElementRows] = field(default_factory=list)
    """Its rows, grouped by the lengths of their lists."""


def gather(source: MeshSource) -> Decoder:
    head, body = re.split(rb"end_header[ \t]*\r?\n", source.content, maxsplit=1)
    header = decode_text(head)
    elements: dict[str, _Element] = {}
    for word, *values in (line.split() for line in header.split("\n") if line.strip()):
        if word == "format":
            encoding = values[0]
        elif word == "element":
            element = elements[values[0]] = _Element(int(values[1]))
        elif word == "property":
            types = [np.dtype(_TYPES.get(name, name)) for name in values[:-1] if name != "list"]
            element.types[values[-1].removeprefix("diffuse_").replace("vertex_index", "vertex_indices")] = types
    held = {name for name, element in elements.items() if element.count}
    if "face" not in held:
        what = "triangle strips" if "tristrips" in held else "points or splats"
        raise OcdError(f"{source.path} has no faces, only {what}. Make a triangle mesh of it, for instance in MeshLab.")
    source.check_triangles(elements["face"].count)
    source.caveats |= {f"its {what} are not drawn" for name, what in _UNDRAWN.items() if name in held}
    names = re.findall(r"(?im)^comment\s+TextureFile\s+(.*\S)", header)
    looks = [Look(Paint(texture=TextureMap(source.image(name)))) for name in names]

    def decode() -> Iterator[Patch]:
        content = np.fromstring(body, sep=" ").tobytes() if encoding == "ascii" else body
        start = 0
        for element in elements.values():
            start = _read_rows(element, content, start, None if encoding == "ascii" else _BYTE_ORDERS[encoding])
        return _patches(source, elements["vertex"], elements["face"], looks)

    return decode


def _read_rows(element: _Element, content: bytes, start: int, byte_order: _ByteOrder | None) -> int:
    """Fill its tables, a run of like rows at a time, and return where they end. Text comes as doubles."""
    stored = {
        name: [one.newbyteorder(byte_order) if byte_order else np.dtype(float) for one in types]
        for name, types in element.types.items()
    }
    runs: dict[np.dtype, list[ElementRows]] = defaultdict(list)
    left = tried = element.count
    while left:
        fields, end, lengths = [], start, {}
        for name, (*counter, item) in stored.items():
            if counter:
                lengths[f"{name} length"] = length = int(np.frombuffer(content, counter[0], 1, end)[0])
                fields += [(f"{name} length", counter[0], ()), (name, item, (length,))]
                end += counter[0].itemsize + length * item.itemsize
            else:
                fields.append((name, item, ()))
                end += item.itemsize
        layout = np.dtype(fields)
        rows = np.frombuffer(
            content, layout, max(min(left, tried, (len(content) - start) // layout.itemsize), 1), start
        )
        for name, length in lengths.items():
            rows = rows[: np.append(rows[name] != length, True).argmax()]
        runs[layout].append(rows)
        start, left, tried = start + rows.nbytes, left - len(rows), 2 * len(rows) + 8
    element.tables = [np.concatenate(run) for run in runs.values()]
    return start


def _patches(source: MeshSource, vertex: _Element, face: _Element, looks: list[Look]) -> Iterator[Patch]:
    (points,) = vertex.tables
    by_vertex = {
        "position": _columns(points, "x", "y", "z"),
        "normal": _columns(points, "nx", "ny", "nz"),
        "uv0": next((uv for names in _UV_NAMES if (uv := _columns(points, *names)) is not None), None),
        "color": None if looks else _colors(source, vertex, points),
    }
    for rows in (rows for rows in face.tables if rows["vertex_indices"].shape[1] > 2):
        polygons = rows["vertex_indices"].astype(int)
        if polygons.min() < 0 or by_vertex["position"] is None:
            raise source.damaged()
        chosen = triangulate(by_vertex["position"][polygons])
        owners = np.arange(len(rows)).repeat(polygons.shape[1] - 2)
        corners = {name: values[polygons.ravel()[chosen]] for name, values in by_vertex.items() if values is not None}
        textured = "texcoord" not in face.types or rows["texcoord"].size > 0
        if textured and "texcoord" in face.types:
            corners["uv0"] = rows["texcoord"].astype(float).reshape(polygons.size, 2)[chosen]
        if not looks and "color" not in corners and (colors := _colors(source, face, rows)) is not None:
            corners["color"] = colors[owners, None].repeat(3, axis=1)
        numbers = rows["texnumber"][owners].astype(int) if "texnumber" in face.types else 0 * owners
        for number in np.unique(numbers):
            yield Patch(looks[number] if looks and textured and number >= 0 else Look(), corners)[numbers == number]


def _columns(rows: ElementRows, *names: str) -> Array | None:
    return structured_to_unstructured(rows[list(names)], float) if set(names) <= set(rows.dtype.names or ()) else None


def _colors(source: MeshSource, element: _Element, rows: ElementRows) -> Array | None:
    if "alpha" in element.types and np.ptp(rows["alpha"]):
        source.caveats.add("a PLY's alpha is not read, as scanners use it for other things")
    colors = _columns(rows, "red", "green", "blue")
    return None if colors is None else unit_colors(colors.astype(element.types["red"][0]))
