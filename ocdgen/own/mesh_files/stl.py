"""STL, as text or binary."""

import io

import numpy as np
from trimesh.exchange.stl import load_stl

from ocdgen.files import decode_text
from ocdgen.own.mesh_files.looks import Look
from ocdgen.own.mesh_files.patches import Patch
from ocdgen.own.mesh_files.source import Decoder, MeshSource

_HEADER_BYTES, _TRIANGLE_BYTES = 84, 50


def gather(source: MeshSource) -> Decoder:
    content = source.content
    stated = int.from_bytes(content[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    length = _HEADER_BYTES + stated * _TRIANGLE_BYTES
    if _HEADER_BYTES < length <= len(content) or length == len(content):
        source.check_triangles(stated)
        content = content[:length]
        if b"COLOR=" in content[:_HEADER_BYTES] or any(content[_HEADER_BYTES - 1 :: _TRIANGLE_BYTES][1:]):
            source.caveats.add("an STL's colours are not read, as programs disagree on them")
    else:
        content = decode_text(content).lower().encode()
        if b"endsolid" not in content:
            raise source.damaged()
        source.check_triangles(content.count(b"endfacet"))
    return lambda: _patches(content)


def _patches(content: bytes) -> list[Patch]:
    loaded = load_stl(io.BytesIO(content))
    solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
    return [Patch(Look(), {"position": np.asarray(solid["vertices"], float)[solid["faces"]]}) for solid in solids]
