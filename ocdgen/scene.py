"""What planner and backends tell each other. One frame: metres, y up, right-handed."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = tuple[float, float, float]
Array = NDArray[np.float64]
Resolution = tuple[int, int]
"""Width and height in pixels."""

UP, DOWN = (0.0, 1.0, 0.0), (0.0, -1.0, 0.0)
FOV_Y_DEG = 60.0
WORLD_VERSION = 2
"""Goes up whenever the same settings would give other scenes, or the same scene other pixels."""


def vector(values: ArrayLike) -> Vector:
    """Three plain floats."""
    x, y, z = np.asarray(values, dtype=float).tolist()
    return x, y, z


def yaw_matrix(yaw_deg: float) -> Array:
    """(3, 3) turn about +y; 90° takes +z, the front of every object, to +x."""
    c, s = math.cos(math.radians(yaw_deg)), math.sin(math.radians(yaw_deg))
    return np.array([[c, 0, s], [0, 1, 0], [-s, 0, c]])


@dataclass(frozen=True)
class Camera:
    """A pinhole camera without roll."""

    position: Vector
    look_at: Vector
    fov_y_deg: float = FOV_Y_DEG

    def axes(self) -> Array:
        """(3, 3): the unit vectors right, down and forward, as rows."""
        x, y, z = (to - start for to, start in zip(self.look_at, self.position, strict=True))
        level, length = math.hypot(x, z), math.hypot(x, y, z)
        sin, cos, x, z = y / length, level / length, x / level, z / level
        return np.array([[-z, 0, x], [x * sin, -cos, z * sin], [x * cos, sin, z * cos]])

    def focal_px(self, resolution: Resolution) -> float:
        return resolution[1] / 2 / math.tan(math.radians(self.fov_y_deg) / 2)

    def project(self, points: ArrayLike, resolution: Resolution) -> Array:
        """(n, 3) points to (n, 2) pixels from the top left corner; far outside for points behind."""
        axes = self.axes()
        # NumPy is several times quicker along a long last axis, so the work is done on (3, n).
        local = axes @ np.asarray(points).T - (axes @ self.position)[:, None]
        pixels = local[:2] * (self.focal_px(resolution) / np.maximum(local[2], 1e-6))
        return np.where(local[2] > 0, pixels + np.divide(resolution, 2)[:, None], -1e9).T

    def rays(self, pixels: ArrayLike, resolution: Resolution) -> Array:
        """(n, 2) pixels to (n, 3) unit directions."""
        axes = self.axes().T
        across = axes[:, :2] / self.focal_px(resolution)
        directions = across @ np.asarray(pixels).T + (axes[:, 2] - across @ resolution / 2)[:, None]
        return (directions / np.linalg.norm(directions, axis=0)).T


@dataclass(frozen=True)
class Placement:
    """Where the target is: the centre of its own bounds, its turn about +y and its scale."""

    center: Vector
    yaw_deg: float = 0.0
    scale: float = 1.0

    def apply(self, points: ArrayLike) -> Array:
        """(n, 3) points from the target's frame, whose origin is its centre, to the room's."""
        turned = self.scale * yaw_matrix(self.yaw_deg) @ np.asarray(points).T
        return turned.T + self.center


@dataclass(frozen=True)
class Edit:
    """A change to how a target is drawn, for controls."""

    turn_deg: Vector = (0.0, 0.0, 0.0)
    """About its own x, then y, then z."""
    odd_material: bool = False
    shadow: bool = True
    present: bool = True
    """If false, the picture lacks the target, and the mask shows where it would be."""


@dataclass(frozen=True)
class Target:
    """One instance of a class, upright and facing +z."""

    class_name: str
    instance: str
    size: Vector
    outline: Array = field(compare=False, repr=False)
    """(n, 3) points about its centre whose convex hull holds it: mesh vertices, or box corners."""
    max_turn_deg: float = 180.0
    """How far its front may turn from the camera; a microwave is not known by its back."""
    transparent: bool = False
    """Whether the room shows through it."""
    origin: "Origin | None" = None
    """For an object that an apartment already holds: where it stands."""
    source: Literal["moved", "spawned"] | None = None
    """How a simulator came by it."""


@dataclass(frozen=True)
class Support:
    """A level rectangle that things can rest on. It may be partly covered."""

    kind: str
    center: Vector
    """On the surface."""
    size: tuple[float, float]
    """Along its own x and z."""
    yaw_deg: float = 0.0
    headroom: float = math.inf
    """Free height above it, where a shelf or a cupboard limits that."""
    soft: bool = False
    """Upholstery or bedding, level only to within a few centimetres."""

    def point(self, x: float, z: float) -> Vector:
        """The point at (x, z) metres from the centre, along its own axes."""
        return vector(yaw_matrix(self.yaw_deg) @ (x, 0, z) + self.center)

    def covers(self, points: ArrayLike, margin: float = 0.0) -> NDArray[np.bool_]:
        """Which of (n, 3) points lie above or below it, at least `margin` from its edges."""
        local = (np.asarray(points) - self.center) @ yaw_matrix(self.yaw_deg)
        return np.all(np.abs(local[:, [0, 2]]) <= np.divide(self.size, 2) - margin, axis=1)


@dataclass(frozen=True)
class Origin:
    """Where an apartment's artist put an object."""

    room: str
    """The room's name."""
    placement: Placement
    support: Support
    """It need not be one of the room's: a plate or a mouse mat may stand for the furniture beneath it."""


@dataclass(frozen=True)
class Thing:
    """Something in a room that a person would name, and the room-aligned box round it."""

    name: str
    low: Vector
    high: Vector


@dataclass(frozen=True)
class Backdrop:
    """A stretch of wall, a window or a doorway that a target can hang in front of."""

    kind: Literal["wall", "window", "doorway"]
    center: Vector
    """On the wall's inner plane, at floor level."""
    width: float
    yaw_deg: float
    """Its +z points into the room."""


@dataclass(frozen=True)
class Room:
    """A room as the planner sees it. Its floor is among the supports, as `floor_<kind>`."""

    apartment: int
    name: str
    """Unique within the apartment."""
    kind: str
    floor_y: float
    height: float
    supports: tuple[Support, ...]
    backdrops: tuple[Backdrop, ...]
    things: tuple[Thing, ...] = ()
    landmarks: tuple[Thing, ...] = ()
    """The furniture by which it is known, where its supports are too small a part of that to stand for it."""


@dataclass(frozen=True)
class Scene:
    """All that decides a picture, given its backend and its dataset's own meshes. Numbers are not rounded."""

    world_version: int
    apartment: int
    room: str
    """The room's name."""
    class_name: str
    instance: str
    taken_out: tuple[str, ...]
    """The classes that the room is cleared of: the target's own, and in the swap design its partner's."""
    placement: Placement
    camera: Camera
    edit: Edit = Edit()
