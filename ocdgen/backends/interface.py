"""What a backend does. Conditions, checks and planning are written once, against this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocdgen.measures import Mask, Pixels
from ocdgen.records import BackendRecord, Methods, VisibleObject
from ocdgen.scene import Array, Camera, Edit, Placement, Resolution, Room, Support, Target, Vector

Quality = Literal["rough", "fast", "reference"]
"""A rough one is only for checking: its mask and figures are exact, and its picture may be blurred."""


class Rejected(Exception):
    """A proposal broke a rule. The message is the reason under which it is counted."""


def require(holds: bool | np.bool_, otherwise: str) -> None:
    """Reject with the reason `otherwise` unless a rule holds."""
    if not holds:
        raise Rejected(otherwise)


@dataclass(frozen=True, eq=False)
class Frame:
    """A picture, with the target's state as measured from the scene that was drawn."""

    image: NDArray[np.uint8]
    """(height, width, 3) sRGB."""
    mask: NDArray[np.bool_]
    visible_fraction: float
    center: Vector
    scale: float
    lift_m: float
    """How far the target could fall before it touched something."""
    methods: Methods
    credits: tuple[str, ...] = ()
    objects: tuple[VisibleObject, ...] = ()
    """Everything in view, by id, the target included. Empty for a rough one, or if the backend cannot tell."""


class Stage(Protocol):
    """One room, cleared of the target's class, with one target to place. It keeps no edits between calls.

    `visible_fraction` and `render` may raise `Rejected` for a fault that only the backend can see.
    """

    @property
    def room(self) -> Room: ...

    @property
    def target(self) -> Target: ...

    def rest(self, support: Support, point: Vector, yaw_deg: float, scale: float = 1.0) -> Placement | None:
        """The target standing on `support` with its centre above `point`, or None where it could not stand."""

    def collides(self, placement: Placement, clearance_m: float = 0.0) -> bool:
        """Whether the target cuts, holds, lies inside or comes within `clearance_m` of anything."""

    def camera_is_free(self, position: Vector) -> bool:
        """Whether a camera there is inside the room and clear of everything."""

    def cast(self, origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Array]:
        """Rays against the room alone: (n,) distances, infinite for a miss, and (n, 3) outward normals."""

    def visible_fraction(self, placement: Placement, camera: Camera) -> float:
        """A quick estimate of the share of the target's silhouette that nothing hides."""

    def shadow_depth(self, placement: Placement, camera: Camera, resolution: Resolution) -> float | None:
        """The share of light that the target's shadow takes from the surface beneath it, as the camera
        sees it. None if the backend cannot tell."""

    def render(self, placement: Placement, camera: Camera, resolution: Resolution, quality: Quality) -> Frame: ...


@runtime_checkable
class GlancingStage(Protocol):
    """A stage that can tell cheaply how its target would be lit."""

    def glance(self, placement: Placement, camera: Camera, resolution: Resolution) -> tuple[Pixels, Mask]:
        """A tiny picture and its mask, whose light predicts that of a whole picture. It is asked for very often."""


@runtime_checkable
class IsolatingStage(Protocol):
    """A stage that can take the room from behind a glass target."""

    def render_alone(self, placement: Placement, camera: Camera, background: Pixels, quality: Quality) -> Pixels:
        """The target as the room lights it, with only `background`, of the picture's size, showing through."""


class Backend(Protocol):
    """A source of rooms, targets and pictures. Opening one refuses a config that it cannot honour."""

    @property
    def record(self) -> BackendRecord: ...

    @property
    def max_room_height_m(self) -> float: ...

    @property
    def requests(self) -> int:
        """How many it has sent to a simulator so far."""

    def class_names(self) -> Sequence[str]:
        """The classes that it has models for."""

    def apartments(self, split: str, class_name: str | None = None) -> Sequence[int]:
        """The apartments for a split, or those of them that can supply a class. `test` should share none."""

    def rooms(self, apartment: int) -> Sequence[Room]: ...

    def target(self, class_name: str, split: str, index: int, redraw: int, apartment: int) -> Target:
        """The instance for a class's `index`th set or image. `redraw` counts the instances that failed before."""

    def instance(self, class_name: str, instance: str, apartment: int) -> Target:
        """The target that a stored scene names."""

    def stage(self, room: Room, target: Target, without: tuple[str, ...] = ()) -> Stage:
        """The room is cleared of the target's class, and of those in `without`."""

    def forget(self) -> None:
        """Drop whatever is cached about rooms, so that setting one up can be timed."""

    def close(self) -> None: ...


@runtime_checkable
class EditingBackend(Protocol):
    """A backend that can also change how a target is drawn."""

    def edited_stage(self, room: Room, target: Target, edit: Edit, without: tuple[str, ...] = ()) -> Stage: ...


@runtime_checkable
class MappingStage(Protocol):
    """A stage that can also give per-pixel ground truth."""

    def maps(self, placement: Placement, camera: Camera, resolution: Resolution) -> dict[str, NDArray[np.uint16]]:
        """(height, width) `depth` in millimetres along the view axis, and `instance` numbers with 1 for the target."""
