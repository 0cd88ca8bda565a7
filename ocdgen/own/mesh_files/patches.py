"""Loose triangles with values at their corners: what every reader gives, before welding and shading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import mapbox_earcut
import numpy as np
from numpy.typing import NDArray

from ocdgen.own.mesh_files.looks import Look
from ocdgen.scene import Array

Indices = NDArray[np.integer]


@dataclass(frozen=True, eq=False)
class Patch:
    """Triangles of one material, where the file's scene puts them."""

    look: Look
    corners: Mapping[str, Array]
    """(m, 3, k) by name: `position`, and any of `normal`, `color` (sRGB and alpha), `uv0`, `uv1` and so on."""
    nodes: tuple[str, ...] = ()
    """The names of the groups that hold it, outermost first, then its own."""

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, triangles: Any) -> "Patch":
        return replace(self, corners={name: values[triangles] for name, values in self.corners.items()})

    @property
    def positions(self) -> Array:
        return self.corners["position"]

    def area_normals(self) -> Array:
        """(m, 3), each as long as twice its triangle's area."""
        return np.cross(self.positions[:, 1] - self.positions[:, 0], self.positions[:, 2] - self.positions[:, 0])

    def having(self, **corners: Array) -> "Patch":
        return replace(self, corners={**self.corners, **corners})

    def flipped(self, which: NDArray[np.bool_] | bool = True) -> "Patch":
        """With those triangles facing the other way."""
        chosen = np.reshape(which, (-1, 1, 1))
        turned = {
            name: np.where(chosen, -values[:, ::-1] if name == "normal" else values[:, ::-1], values)
            for name, values in self.corners.items()
        }
        return replace(self, corners=turned)

    def transformed(self, matrix: Array) -> "Patch":
        """By a (4, 4) matrix. A mirror image still faces outwards."""
        linear = matrix[:3, :3]
        moved = {"position": self.positions @ linear.T + matrix[:3, 3]}
        if "normal" in self.corners:
            moved["normal"] = self.corners["normal"] @ np.cross(linear[[1, 2, 0]], linear[[2, 0, 1]]).T
        return self.having(**moved).flipped() if np.linalg.det(linear) < 0 else self.having(**moved)


def joined(patches: Sequence[Patch]) -> Patch:
    """Patches with the same kinds of value as one, which takes the look of the first."""
    if len(patches) == 1:
        return patches[0]
    corners = {name: np.concatenate([patch.corners[name] for patch in patches]) for name in patches[0].corners}
    return replace(patches[0], corners=corners)


def triangulate(polygons: Array) -> Indices:
    """(n, k, 3) polygons to (n * (k - 2), 3) indices among all their corners. Concave ones keep their shape."""
    count, sides, _ = polygons.shape
    fans = np.tile([(0, corner, corner + 1) for corner in range(1, sides - 1)], (count, 1, 1))
    spokes = polygons[:, 1:] - polygons[:, :1]
    blades = np.cross(spokes[:, :-1], spokes[:, 1:])
    normals = blades.sum(axis=1)
    for index in np.flatnonzero(((blades * normals[:, None]).sum(axis=2) < 0).any(axis=1)):
        flat = np.delete(polygons[index], np.abs(normals[index]).argmax(), axis=1)
        cut = mapbox_earcut.triangulate_float64(flat, np.array([sides], np.uint32)).astype(np.int32).reshape(-1, 3)
        a, b, c = polygons[index][cut].transpose(1, 0, 2)
        backwards = np.cross(b - a, c - a).sum(axis=0) @ normals[index] < 0
        fans[index] = 0
        fans[index, : len(cut)] = cut[:, ::-1] if backwards else cut
    return (fans + sides * np.arange(count)[:, None, None]).reshape(-1, 3)


def unit_colors(stored: NDArray[Any]) -> Array:
    """(n, 4) from 0 to 1, of (n, 3) or (n, 4) values stored so, as bytes or as 16-bit numbers."""
    colors = np.nan_to_num(np.asarray(stored, dtype=float))
    full = 65535 if stored.dtype == np.uint16 else 255 if stored.dtype.kind in "iu" or colors.max() > 2 else 1
    return np.column_stack([np.clip(colors / full, 0, 1), np.ones(len(colors))])[:, :4]
