"""A glTF file as pygltflib reads it, with its buffers as arrays."""

import base64
import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import DracoPy
import numpy as np
import pygltflib
from numpy.typing import NDArray

from ocdgen.errors import OcdError
from ocdgen.files import decode_text
from ocdgen.own.mesh_files.looks import ImageFile
from ocdgen.own.mesh_files.source import MAX_TRIANGLES, MeshSource

_DRACO = "KHR_draco_mesh_compression"
_READ = {
    _DRACO,
    "KHR_lights_punctual",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
}
_NO_EFFECT = {"KHR_xmp", "KHR_xmp_json_ld", "KHR_texture_basisu", "EXT_meshopt_compression", "MSFT_lod"}
"""They change nothing, or leave a plain copy in the file, unless the file requires them."""
_MATERIALS = "KHR_materials_"
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


@dataclass
class _WeightedNode(pygltflib.Node):
    """pygltflib leaves out a node's own morph weights."""

    weights: list[float] = field(default_factory=list)


@dataclass
class _Root(pygltflib.GLTF2):
    nodes: list[_WeightedNode] = field(default_factory=list)


class Document:
    def __init__(self, source: MeshSource) -> None:
        self.source, content = source, source.content
        binary = content.startswith(b"glTF")
        text = "" if binary else decode_text(content)
        version = content[4] if binary else json.loads(text).get("asset", {}).get("version", 1)
        if not str(version).startswith("2"):
            raise OcdError(f"{source.path} is not glTF 2. Export it again as that.")
        if binary and int.from_bytes(content[8:12], "little") > len(content):
            raise source.damaged()
        self.root = root = _Root.load_from_bytes(content) if binary else _Root.gltf_from_json(text)
        for name in root.extensionsRequired:
            if name not in _READ and not name.startswith(_MATERIALS):
                raise OcdError(
                    f"{source.path} needs the extension {name!r}, which cannot be read. "
                    "Export it again with PNG, JPEG or WebP textures, and with Draco or no compression."
                )
        unread = [name for name in root.extensionsUsed if name not in _READ | _NO_EFFECT]
        source.caveats |= {f"{name} is not read" for name in unread if not name.startswith(_MATERIALS)}
        if root.animations:
            source.caveats.add("its animations are not played")
        self._buffers = [self._fetch("buffer", one.uri) if one.uri else root.binary_blob() for one in root.buffers]

    def values(self, index: int) -> NDArray[Any]:
        """An accessor's (count, width) numbers."""
        accessor = self.root.accessors[index]
        shape = (accessor.count, _WIDTHS[accessor.type])
        if accessor.count > 3 * MAX_TRIANGLES:
            self.source.check_triangles(accessor.count // 3 + 1)
        if accessor.bufferView is None:
            stored = np.zeros(shape, _COMPONENTS[accessor.componentType])
        else:
            stored = self._array(accessor, accessor.componentType, shape)
        if sparse := accessor.sparse:
            rows = self._array(sparse.indices, sparse.indices.componentType, (sparse.count, 1))
            stored = stored.copy()
            stored[rows[:, 0]] = self._array(sparse.values, accessor.componentType, (sparse.count, shape[1]))
        return _normalised(stored, accessor)

    def vertices(self, primitive: Any) -> tuple[dict[str, NDArray[Any]], NDArray[Any]]:
        """A primitive's attributes by name, and the order in which its vertices are drawn."""
        accessors = {name: index for name, index in vars(primitive.attributes).items() if index is not None}
        unpacked, order = {}, None
        if draco := extension(primitive, _DRACO):
            mesh = DracoPy.decode(bytes(self._view(draco["bufferView"])))
            order = np.ravel(mesh.faces)
            for name in accessors.keys() & draco["attributes"].keys():
                stored = mesh.get_attribute_by_unique_id(draco["attributes"][name])["data"]
                unpacked[name] = _normalised(stored, self.root.accessors[accessors[name]])
        elif primitive.indices is not None:
            order = self.values(primitive.indices)[:, 0]
        attributes = {name: self.values(index) for name, index in accessors.items() if name not in unpacked} | unpacked
        return attributes, np.arange(len(attributes["POSITION"])) if order is None else order

    def image(self, index: int) -> ImageFile:
        image = self.root.images[index]
        if image.uri is None:
            return ImageFile(image.name or f"image {index}", bytes(self._view(image.bufferView)))
        name = f"image {index}" if image.uri.startswith("data:") else image.uri
        return ImageFile(name, self._fetch("texture", image.uri))

    def _view(self, index: int) -> memoryview:
        view = self.root.bufferViews[index]
        return memoryview(self._buffers[view.buffer])[view.byteOffset or 0 :][: view.byteLength]

    def _array(self, place: Any, component: int, shape: tuple[int, int]) -> NDArray[Any]:
        size = np.dtype(_COMPONENTS[component]).itemsize
        strides = (self.root.bufferViews[place.bufferView].byteStride or size * shape[1], size)
        return np.ndarray(shape, _COMPONENTS[component], self._view(place.bufferView), place.byteOffset or 0, strides)

    def _fetch(self, what: str, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return self.source.read(self.source.find(uri) or self.source.need(what, unquote(uri)))


def extension(owner: Any, name: str) -> dict[str, Any]:
    """Empty where the owner lacks it."""
    return (owner.extensions or {}).get(name) or {}


def _normalised(stored: NDArray[Any], accessor: Any) -> NDArray[Any]:
    if accessor.normalized and stored.dtype.kind in "iu":
        return np.maximum(stored / np.iinfo(stored.dtype).max, -1)
    return stored
