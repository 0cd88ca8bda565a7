"""What a condition is given to work with, and what it proposes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ocdgen.backends.interface import Backend, EditingBackend, Rejected, Stage
from ocdgen.catalog import ObjectClass
from ocdgen.config import Config
from ocdgen.scene import Array, Camera, Edit, Placement, Resolution, Room, Support, Target, vector, yaw_matrix
from ocdgen.seeding import Rng

Place = tuple[Room, Support]

FRAME_MARGIN, MIN_FRAME_MARGIN_PX = 0.01, 1.5
"""Kept between the target and the frame, as a share of the image's height."""
EDGE_MARGIN_M, EDGE_MARGIN_SHARE = 0.04, 0.25
"""Kept between the target and its support's edge, or this share of the room that there is."""


def off_the_edges(low: Array, high: Array) -> tuple[Array, Array]:
    """A span of spots, less those at which a target would teeter."""
    margin = np.minimum(EDGE_MARGIN_M, EDGE_MARGIN_SHARE * (high - low))
    return low + margin, high - margin


@dataclass(frozen=True, eq=False)
class Shot:
    """A proposal for one image."""

    stage: Stage
    placement: Placement
    camera: Camera
    support: str
    """The kind of support beneath the target, or of backdrop behind it."""
    lift_m: float | None = 0.0
    """The height above its support that was asked for; None for anywhere in the air."""

    @cached_property
    def points(self) -> Array:
        """(n, 3): the target's outline, in the room."""
        return self.placement.apply(self.stage.target.outline)

    def extent(self, resolution: Resolution) -> Array:
        """(2, 2): the top left and bottom right pixel that the target's geometry projects to."""
        return self.camera.focal_px(resolution) * self._extent_at_unit_focus + np.divide(resolution, 2)

    def is_whole(self, resolution: Resolution) -> bool:
        low, high = self.extent(resolution)
        margin = max(FRAME_MARGIN * resolution[1], MIN_FRAME_MARGIN_PX)
        return bool(np.all(low >= margin) and np.all(high <= np.subtract(resolution, margin)))

    @cached_property
    def _extent_at_unit_focus(self) -> Array:
        pixels = (self.camera.project(self.points, (2, 2)) - 1) / self.camera.focal_px((2, 2))
        return np.array([pixels.min(axis=0), pixels.max(axis=0)])


@dataclass(frozen=True, eq=False)
class Draft:
    """What stays fixed while bases are tried: one instance in one apartment."""

    backend: Backend
    config: Config
    target: Target
    rooms: Sequence[Room]
    index: int = 0
    """Of the set, among its class's."""
    without: tuple[str, ...] = ()
    """Classes that leave the rooms along with the target's own."""
    _stages: dict[tuple[str, Edit | None], Stage] = field(default_factory=dict)

    @cached_property
    def object_class(self) -> ObjectClass:
        return self.config.object_classes()[self.target.class_name]

    def stage(self, room: Room, edit: Edit | None = None) -> Stage:
        key = (room.name, edit)
        if key not in self._stages:
            if edit is None:
                self._stages[key] = self.backend.stage(room, self.target, self.without)
            elif isinstance(self.backend, EditingBackend):
                self._stages[key] = self.backend.edited_stage(room, self.target, edit, self.without)
            else:
                raise Rejected("the backend cannot edit targets")
        return self._stages[key]

    def edit_of(self, stage: Stage) -> Edit:
        """How one of this draft's stages changes the target."""
        return next((edit for (_, edit), known in self._stages.items() if edit and known is stage), Edit())

    def places(self, rooms: Sequence[str], supports: Sequence[str]) -> list[Place]:
        """The supports of those kinds, in rooms of those kinds, that are large enough for the target."""
        width, height, depth = self.target.size
        return [
            (room, support)
            for room in self.rooms
            for support in room.supports
            if room.kind in rooms
            and support.kind in supports
            and support.headroom > height
            and min(support.size) > min(width, depth)
            and max(support.size) > max(width, depth)
        ]

    def span(self, support: Support, yaw_deg: float) -> tuple[Array, Array]:
        """The least and greatest (x, z), along the support's own axes, at which the target is wholly over it."""
        outline = yaw_matrix(yaw_deg - support.yaw_deg)[::2] @ self.target.outline.T
        half = np.divide(support.size, 2)
        low, high = -half - outline.min(axis=1), half - outline.max(axis=1)
        if np.any(low > high):
            raise Rejected("support too small")
        return low, high

    def stand(self, place: Place, yaw_deg: float, rng: Rng) -> Placement:
        """The target at a random spot, wholly over the support."""
        spot = rng.uniform(*off_the_edges(*self.span(place[1], yaw_deg)))
        return self.stand_at(place, place[1].point(*spot), yaw_deg)

    def stand_at(self, place: Place, point: Sequence[float], yaw_deg: float, scale: float = 1.0) -> Placement:
        """The target resting on the support, with its centre above `point`."""
        placement = self.stage(place[0]).rest(place[1], vector(point), yaw_deg, scale)
        if placement is None:
            raise Rejected("cannot stand there")
        return placement


@dataclass(frozen=True, eq=False)
class Base:
    """A set's `normal` shot."""

    draft: Draft
    shot: Shot
    support: Support
    home: str | None = None
    settled: Mapping[str, Shot] = field(default_factory=dict)
    """The set's shots that are already decided, by variant. A control finds all the six conditions' here."""

    def camera_for(self, placement: Placement) -> Camera:
        """The camera that has moved and turned with the target, and so sees the same silhouette."""
        start, camera = self.shot.placement, self.shot.camera
        turn = yaw_matrix(placement.yaw_deg - start.yaw_deg)
        position, look_at = (turn @ np.subtract(point, start.center) for point in (camera.position, camera.look_at))
        return Camera(vector(position + placement.center), vector(look_at + placement.center), camera.fov_y_deg)

    def moved_to(self, room: Room, placement: Placement, support: str, lift_m: float | None = 0.0) -> Shot:
        """The target elsewhere, with its camera."""
        return Shot(self.draft.stage(room), placement, self.camera_for(placement), support, lift_m)
