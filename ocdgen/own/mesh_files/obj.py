"""Wavefront OBJ. Not by trimesh, which misreads concave polygons, relative indices, and faces with and without uv."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from ocdgen.files import decode_text
from ocdgen.own.mesh_files.looks import Look
from ocdgen.own.mesh_files.mtl import MaterialLibrary
from ocdgen.own.mesh_files.patches import Patch, triangulate, unit_colors
from ocdgen.own.mesh_files.source import Decoder, MeshSource

_UNDRAWN = {
    "l|p": "its lines and points are not drawn",
    "curv|surf": "its free-form curves and surfaces are not drawn",
    "#MRGB": "ZBrush's polypaint is not read",
    "call": "the files that it calls are not read",
}
_NO_INDICES = ["", ""]


def gather(source: MeshSource) -> Decoder:
    text = "\n" + decode_text(source.content).replace("\\\n", " ").replace("\t", " ")
    source.check_triangles(text.count("\nf "))
    source.caveats |= {caveat for words, caveat in _UNDRAWN.items() if re.search(rf"\n *(?:{words}) ", text)}
    library = MaterialLibrary(source, re.findall(r"\n *mtllib +(.*\S)", text))
    used = dict.fromkeys(re.findall(r"\n *usemtl +(.*\S)", text))
    looks = {name: library.look(name) for name in used} or {"": library.implied_look()}
    return lambda: _patches(source, text, looks)


def _patches(source: MeshSource, text: str, looks: Mapping[str, Look]) -> Iterator[Patch]:
    points, colors = array("d"), array("d")
    uv, normals = array("d", (0, 0)), array("d", (0, 0, 0))  # Their first rows are for corners that name none.
    polygons: dict[tuple[str, tuple[str, ...], bool, int], array[int]] = defaultdict(lambda: array("q"))
    material = part = group = ""
    flat = tinted = False
    nodes: tuple[str, ...] = ()
    for line in text.split("\n"):
        word, *values = line.partition("#")[0].replace(",", ".").split() or [""]
        if word == "v":
            x, y, z, *rest = map(float, values)
            points.extend((x, y, z))
            colors.extend(rest[:3] if len(rest) >= 3 else (1, 1, 1))
            tinted |= len(rest) >= 3
        elif word == "vt":
            uv.extend((float(values[0]), float(values[1]) if values[1:] else 0))
        elif word == "vn":
            x, y, z = map(float, values[:3])
            normals.extend((x, y, z))
        elif word == "f" and len(values) > 2:
            # Negative numbers count back from the latest.
            ends = (len(points) // 3 + 1, len(uv) // 2, len(normals) // 3)
            indices = polygons[material, nodes, flat, len(values)]
            for value in values:
                for number, end in zip(value.split("/") + _NO_INDICES, ends, strict=False):
                    index = int(number) if number else 0
                    indices.append(index + end if index < 0 else index)
        elif word == "s":
            flat = values[:1] in (["off"], ["0"])
        elif word in ("usemtl", "o", "g"):
            name = line.strip().removeprefix(word).strip()
            if word == "usemtl":
                material = name
            else:
                part, group = (name, "") if word == "o" else (part, name)
                nodes = tuple(filter(None, (part, group)))
    source.check_triangles(sum((key[-1] - 2) * len(indices) // (3 * key[-1]) for key, indices in polygons.items()))
    vertices = np.reshape(points, (-1, 3))
    tints = unit_colors(np.reshape(colors, (-1, 3))) if tinted else None
    for (material, nodes, flat, sides), indices in polygons.items():
        listed = np.reshape(indices, (-1, sides, 3)) - (1, 0, 0)
        if listed.min() < 0:
            raise source.damaged()
        chosen = listed.reshape(-1, 3)[triangulate(vertices[listed[..., 0]])]
        patch = Patch(looks.get(material, Look()), {"position": vertices[chosen[..., 0]]}, nodes)
        if tints is not None:
            patch = patch.having(color=tints[chosen[..., 0]])
        if len(uv) > 2:
            patch = patch.having(uv0=np.reshape(uv, (-1, 2))[chosen[..., 1]])
        if len(normals) > 3 and chosen[..., 2].any():
            patch = patch.having(normal=np.reshape(normals, (-1, 3))[chosen[..., 2]])
        elif flat:
            patch = patch.having(normal=np.repeat(patch.area_normals()[:, None], 3, axis=1))
        yield patch
