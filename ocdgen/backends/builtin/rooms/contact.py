"""Whether things overlap, and where they come to rest. A box is (2, 3): its lowest and highest corner."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import fcl
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocdgen.backends.builtin.kit import Model
from ocdgen.backends.builtin.kit.model import face_normals
from ocdgen.scene import Array

GAP_M = 3e-4
"""Left between things that touch, so that their faces never coincide."""
_LONGEST_STEP_M = 0.02


def overlapping(boxes: Array, box: Array) -> NDArray[np.bool_]:
    """Which of (n, 2, 3) boxes reach into `box`."""
    return np.all((boxes[:, 0] < box[1]) & (boxes[:, 1] > box[0]), axis=1)


@dataclass(frozen=True, eq=False)
class PlacedMesh:
    """A placed model, as an obstacle."""

    model: Model

    @cached_property
    def _triangle_boxes(self) -> Array:
        a, b, c = (self.model.vertices[corner] for corner in self.model.faces.T)
        return np.stack([np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)], axis=1)

    def triangles_near(self, box: Array) -> Array:
        """(n, 3, 3): every triangle that enters the box, and perhaps a few that pass close by."""
        return self.model.vertices[self.model.faces[overlapping(self._triangle_boxes, box)]]


def free_travel(model: Model, move: ArrayLike, obstacles: Iterable[PlacedMesh]) -> float | None:
    """The share of `move` that a model can go before it touches an obstacle; None if it touches one now."""
    offset = np.asarray(move, dtype=float)
    swept = model.bounds + np.array([np.minimum(offset, 0) - GAP_M, np.maximum(offset, 0) + GAP_M])
    near = np.concatenate([np.empty((0, 3, 3)), *(solid.triangles_near(swept) for solid in obstacles)])
    if not len(near):
        return 1.0
    # Search trees are most of the cost, and only faces that meet head on can touch first.
    leading = model.faces[face_normals(model.vertices, model.faces) @ offset > 0]
    corners, faces = near.reshape(-1, 3), np.arange(3 * len(near), dtype=np.int32).reshape(-1, 3)
    facing = faces[face_normals(corners, faces) @ offset < 0]
    if not len(facing):
        return 1.0
    fixed, moving = _collider(corners, facing), _collider(model.vertices, leading)

    def touches(share: float) -> bool:
        moving.setTranslation(share * offset)
        return bool(fcl.collide(fixed, moving))

    if touches(0):
        return None
    length = float(np.linalg.norm(offset))
    step = min(_LONGEST_STEP_M, np.abs(offset) @ model.size / length / 2) / length
    clear = 0.0
    while not touches(blocked := min(clear + step, 1.0)):
        if (clear := blocked) == 1:
            return 1.0
    while (blocked - clear) * length > GAP_M:
        middle = (clear + blocked) / 2
        clear, blocked = (clear, middle) if touches(middle) else (middle, blocked)
    return max(clear - GAP_M / 2 / length, 0.0)


def _collider(vertices: Array, faces: NDArray[np.integer]) -> fcl.CollisionObject:
    mesh = fcl.BVHModel()
    mesh.beginModel(len(vertices), len(faces))
    mesh.addSubModel(vertices, faces)
    mesh.endModel()
    return fcl.CollisionObject(mesh)
