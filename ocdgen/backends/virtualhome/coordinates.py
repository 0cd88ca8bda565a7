"""The one module that knows Unity's frame: left-handed, with z running against ours."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

from ocdgen.scene import Array, Camera, Resolution, yaw_matrix

_MIRROR = np.array([1.0, 1.0, -1.0])
MAX_UPRIGHT_TILT_DEG = 2.0
UP = np.array([0.0, 1.0, 0.0])


def to_unity(vector: ArrayLike) -> list[float]:
    """A point or direction of ours, in Unity's frame."""
    return (_MIRROR * vector).tolist()


def from_unity(vectors: ArrayLike) -> Array:
    """(..., 3) points or directions of Unity's, in our frame."""
    return _MIRROR * vectors


def standing_like(up: Array, front: Array) -> Array:
    """(3, 3) Unity rotation in quarter turns. Of an object's own axes, the one nearest to `up` then points up, and
    the one nearest to `front` faces our +z."""
    y = _nearest_axis(up, np.ones(3))
    z = -_nearest_axis(front, 1 - np.abs(y))
    return np.array([np.cross(y, z), y, z])


def _nearest_axis(direction: Array, allowed: Array) -> Array:
    axis = ((1 + np.abs(direction)) * allowed).argmax()
    return np.eye(3)[axis] * (1 if direction[axis] >= 0 else -1)


def tilt_deg(rotation: Array) -> float:
    """How far the most upright of an object's own axes leans."""
    return math.degrees(math.acos(min(np.abs(rotation[1]).max(), 1)))


def quaternion(yaw_deg: float, standing: Array | None = None) -> list[float]:
    """Unity's x, y, z, w for a yaw of ours, applied after the rotation `standing` from `standing_like`."""
    turn = yaw_matrix(-yaw_deg)
    return Rotation.from_matrix(turn if standing is None else turn @ standing).as_quat().tolist()


def euler_angles(camera: Camera) -> list[float]:
    """Unity's rotation about x, y and z in degrees; positive x looks down."""
    x, y, z = to_unity(np.subtract(camera.look_at, camera.position))
    return [-math.degrees(math.atan2(y, math.hypot(x, z))), math.degrees(math.atan2(x, z)), 0.0]


def project(points: ArrayLike, projection: ArrayLike, world_to_camera: ArrayLike, resolution: Resolution) -> Array:
    """(n, 3) points of ours to (n, 2) pixels, through the column-major matrices that the player reports."""
    lens, view = (np.reshape(matrix, (4, 4)).T for matrix in (projection, world_to_camera))
    clip = np.insert(_MIRROR * points, 3, 1, axis=1) @ (lens @ view).T
    x, y = (clip[:, :2] / clip[:, 3:]).T
    width, height = resolution
    x = x * (lens[1, 1] / lens[0, 0]) / (width / height)  # The matrix has the camera's aspect, not the image's.
    return np.column_stack([(x + 1) / 2 * width, (1 - y) / 2 * height])


def unproject(depth: Array, camera: Camera, where: NDArray[np.bool_] | None = None) -> Array:
    """(n, 3) points of ours, row by row, from a depth pass, which is distance along the view axis."""
    height, width = depth.shape
    rows, columns = np.nonzero(np.ones(depth.shape, dtype=bool) if where is None else where)
    focal = camera.focal_px((width, height))
    rays = np.column_stack([columns + 0.5 - width / 2, rows + 0.5 - height / 2, np.full(len(rows), focal)])
    return camera.position + (rays * depth[rows, columns, None] / focal) @ camera.axes()
