"""A glTF scene: its nodes, with their meshes morphed, posed and put in place, and its lights."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pygltflib
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from ocdgen.own.mesh_files.gltf.document import Document, extension
from ocdgen.own.mesh_files.looks import FileLamp, Look
from ocdgen.own.mesh_files.patches import Indices, Patch
from ocdgen.scene import Array, vector
from ocdgen.srgb import from_linear

_NO_TURN = (0, 0, 0, 1)
_INSTANCE_DEFAULTS = {"TRANSLATION": (0, 0, 0), "ROTATION": _NO_TURN, "SCALE": (1, 1, 1)}

Attributes = dict[str, NDArray[Any]]


class NodeTree:
    """The nodes of the file's default scene."""

    def __init__(self, document: Document) -> None:
        self._document, self._root = document, document.root
        nodes = self._root.nodes
        self._parents = {child: index for index, node in enumerate(nodes) for child in node.children or ()}
        if self._root.scenes:
            waiting = list(self._root.scenes[self._root.scene or 0].nodes or ())
        else:
            waiting = [index for index in range(len(nodes)) if index not in self._parents]
        if len(self._root.scenes) > 1:
            document.source.caveats.add("only its default scene is drawn")
        self._shown: dict[int, Any] = {}
        for index in waiting:
            if index not in self._shown and extension(nodes[index], "KHR_node_visibility").get("visible", True):
                self._shown[index] = nodes[index]
                waiting += nodes[index].children or ()

    def triangle_count(self) -> int:
        """Each copy counts."""
        total = 0
        for _, node, primitive in self._primitives():
            ordered = primitive.attributes.POSITION if primitive.indices is None else primitive.indices
            corners = self._root.accessors[ordered].count
            copies = max((self._root.accessors[one].count for one in _instancing(node).values()), default=1)
            total += copies * (corners // 3 if primitive.mode == pygltflib.TRIANGLES else corners - 2)
        return total

    def materials(self) -> set[int]:
        return {primitive.material for _, _, primitive in self._primitives()} - {None}

    def lamps(self) -> list[FileLamp]:
        lights, lamps = extension(self._root, "KHR_lights_punctual").get("lights", []), []
        for index, node in self._shown.items():
            if reference := extension(node, "KHR_lights_punctual"):
                light, matrix = lights[reference["light"]], self._matrix(index)
                if "range" in light:
                    self._document.source.caveats.add("its lights have no limit to their range")
                color = vector(from_linear(light.get("color", (1, 1, 1))))
                position, direction = vector(matrix[:3, 3]), vector(-matrix[:3, 2])
                lamps.append(FileLamp(light["type"], position, direction, color, float(light.get("intensity", 1))))
        return lamps

    def patches(self, looks: Mapping[int, Look]) -> Iterator[Patch]:
        for index, node, primitive in self._primitives():
            attributes, order = self._document.vertices(primitive)
            self._morph(attributes, primitive, node.weights or self._root.meshes[node.mesh].weights or ())
            skinned = node.skin is not None and "JOINTS_0" in attributes
            if skinned:
                self._pose(attributes, self._root.skins[node.skin])
            faces = _triangles(order, primitive.mode)
            corners = {name: np.asarray(values, float)[faces] for name, values in _drawn(attributes)}
            patch = Patch(looks.get(primitive.material, Look()), corners, tuple(map(self._name, self._lineage(index))))
            # A skin's joints alone say where its mesh is.
            yield from [patch] if skinned else (patch.transformed(matrix) for matrix in self._copies(index))

    def _primitives(self) -> Iterator[tuple[int, Any, Any]]:
        for index, node in self._shown.items():
            for primitive in () if node.mesh is None else self._root.meshes[node.mesh].primitives:
                if primitive.mode < pygltflib.TRIANGLES:
                    self._document.source.caveats.add("its lines and points are not drawn")
                elif getattr(primitive.attributes, "POSITION", None) is not None:
                    yield index, node, primitive

    def _lineage(self, index: int) -> list[int]:
        """From the outermost group to the node itself."""
        line = [index]
        while line[-1] in self._parents:
            line.append(self._parents[line[-1]])
            if len(line) > len(self._root.nodes):
                raise self._document.source.damaged()
        return line[::-1]

    def _name(self, index: int) -> str:
        node = self._root.nodes[index]
        return node.name or (node.mesh is not None and self._root.meshes[node.mesh].name) or f"node {index}"

    def _matrix(self, index: int) -> Array:
        matrix = np.eye(4)
        for node in (self._root.nodes[step] for step in self._lineage(index)):
            if node.matrix:
                matrix = matrix @ np.reshape(node.matrix, (4, 4)).T
            else:
                matrix = matrix @ _composed(node.translation or 0, node.rotation or _NO_TURN, node.scale or 1)
        return matrix

    def _copies(self, index: int) -> list[Array]:
        stored = {name: self._document.values(one) for name, one in _instancing(self._shown[index]).items()}
        count, matrix = max(map(len, stored.values()), default=1), self._matrix(index)
        columns = [stored.get(name, [default] * count) for name, default in _INSTANCE_DEFAULTS.items()]
        return [matrix @ _composed(*row) for row in zip(*columns, strict=True)]

    def _morph(self, attributes: Attributes, primitive: Any, weights: Any) -> None:
        for weight, target in zip(weights, primitive.targets or (), strict=False):
            for name in attributes.keys() & target.keys() if weight else ():
                attributes[name] = attributes[name] + weight * self._document.values(target[name])

    def _pose(self, attributes: Attributes, skin: Any) -> None:
        joints = np.array([self._matrix(joint) for joint in skin.joints])
        if skin.inverseBindMatrices is not None:
            binds = self._document.values(skin.inverseBindMatrices)[: len(joints)]
            joints = joints @ binds.reshape(-1, 4, 4).transpose(0, 2, 1)
        sets = [name.removeprefix("JOINTS") for name in sorted(attributes) if name.startswith("JOINTS_")]
        chosen, weights = (np.hstack([attributes[kind + one] for one in sets]) for kind in ("JOINTS", "WEIGHTS"))
        weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), np.finfo(float).eps)
        blend = np.einsum("vj,vjab->vab", weights, joints[chosen.astype(int), :3])
        attributes["POSITION"] = np.einsum("vab,vb->va", blend[..., :3], attributes["POSITION"]) + blend[..., 3]
        if "NORMAL" in attributes:
            attributes["NORMAL"] = np.einsum("vab,vb->va", blend[..., :3], attributes["NORMAL"])


def _instancing(node: Any) -> dict[str, int]:
    return extension(node, "EXT_mesh_gpu_instancing").get("attributes", {})


def _composed(translation: ArrayLike, quaternion: ArrayLike, scale: ArrayLike) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_quat(np.array(quaternion, float)).as_matrix() * scale, translation
    return matrix


def _triangles(order: Indices, mode: int) -> Indices:
    if mode == pygltflib.TRIANGLES:
        return order[: len(order) // 3 * 3].reshape(-1, 3)
    first = np.arange(len(order) - 2)
    if mode == pygltflib.TRIANGLE_FAN:
        return order[np.column_stack([0 * first, first + 1, first + 2])]
    return order[np.column_stack([first, first + 1 + first % 2, first + 2 - first % 2])]


def _drawn(attributes: Attributes) -> Iterator[tuple[str, NDArray[Any]]]:
    """The attributes that show, under the names and in the units of a patch."""
    for name, values in attributes.items():
        if name in ("POSITION", "NORMAL"):
            yield name.lower(), values.reshape(len(values), 3)
        elif name.startswith("TEXCOORD_"):
            yield name.replace("TEXCOORD_", "uv"), values * (1, -1) + (0, 1)
        elif name == "COLOR_0":
            linear = np.nan_to_num(values / (np.iinfo(values.dtype).max if values.dtype.kind in "iu" else 1))
            yield "color", np.column_stack([from_linear(linear[:, :3]), linear[:, 3:], np.ones(len(values))])[:, :4]
