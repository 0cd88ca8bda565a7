"""Rays against bare triangles, for measuring a room before it can be drawn."""

from collections.abc import Iterator

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from numpy.typing import ArrayLike

from ocdgen.backends.builtin.kit.model import unit
from ocdgen.own.mesh_files.patches import Indices
from ocdgen.scene import DOWN, Array

_MOST_LAYERS = 32
_STEP_PAST_M = 1e-4


class Rays:
    def __init__(self, triangles: Array) -> None:
        """`triangles` is (m, 3, 3)."""
        self.normals = unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))
        self._scene = EmbreeScene(robust=True)
        TriangleMesh(self._scene, triangles.astype(np.float32))

    def cast(self, origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Indices]:
        """Distances and triangles, in the shape that (..., 3) origins and unit directions broadcast to.

        A miss gives infinity and -1.
        """
        starts, ways = np.broadcast_arrays(origins, directions)
        hits = self._scene.run(
            *(np.array(one, np.float32, order="C").reshape(-1, 3) for one in (starts, ways)), output=1
        )
        triangles = np.where(hits["geomID"] < 0, -1, hits["primID"]).reshape(starts.shape[:-1])
        return np.where(triangles < 0, np.inf, hits["tfar"].reshape(triangles.shape).astype(float)), triangles

    def layers(self, starts: Array) -> Iterator[tuple[Indices, Array, Array, Indices]]:
        """Surface after surface beneath (n, 3) points: which points have one, its height, the free height
        above it (infinite for the first), and its triangle."""
        columns, above = np.arange(len(starts)), np.full(len(starts), np.inf)
        for _ in range(_MOST_LAYERS):
            distances, triangles = self.cast(starts, DOWN)
            if not (hit := triangles >= 0).any():
                return
            columns, starts, heights = columns[hit], starts[hit], starts[hit, 1] - distances[hit]
            yield columns, heights, above[hit] - heights, triangles[hit]
            starts[:, 1], above = heights - _STEP_PAST_M, heights


def lattice(xs: ArrayLike, y: float, zs: ArrayLike) -> Array:
    """(len(xs), len(zs), 3) level points."""
    return np.stack(np.meshgrid(xs, [y], zs, indexing="ij"), axis=-1)[:, 0]
