"""What a condition is, and what it is given to work with."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ocdgen.backends.interface import Backend, EditingBackend, Rejected, Stage
from ocdgen.catalog import ObjectClass
from ocdgen.config import Config
from ocdgen.planning.checks import Shot
from ocdgen.scene import Camera, Edit, Placement, Room, Support, Target, vector, yaw_matrix
from ocdgen.seeding import Rng

Place = tuple[Room, Support]


@dataclass(frozen=True, eq=False)
class Draft:
    """What stays fixed while bases are tried: one instance in one apartment."""

    backend: Backend
    config: Config
    object_class: ObjectClass
    target: Target
    rooms: Sequence[Room]
    index: int
    """Of the set, among its class's."""
    _stages: dict[tuple[str, Edit | None], Stage] = field(default_factory=dict)

    def stage(self, room: Room, edit: Edit | None = None) -> Stage:
        key = (room.name, edit)
        if key not in self._stages:
            if edit is None:
                self._stages[key] = self.backend.stage(room, self.target)
            elif isinstance(self.backend, EditingBackend):
                self._stages[key] = self.backend.edited_stage(room, self.target, edit)
            else:
                raise Rejected("the backend cannot edit targets")
        return self._stages[key]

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

    def stand(self, place: Place, yaw_deg: float, rng: Rng) -> Placement:
        """The target at a random spot, wholly over the support."""
        room, support = place
        outline = yaw_matrix(yaw_deg - support.yaw_deg)[::2] @ self.target.outline.T
        half = np.divide(support.size, 2)
        low, high = -half - outline.min(axis=1), half - outline.max(axis=1)
        if np.any(low > high):
            raise Rejected("support too small")
        placement = self.stage(room).rest(support, support.point(*rng.uniform(low, high)), yaw_deg)
        if placement is None:
            raise Rejected("cannot stand there")
        return placement


@dataclass(frozen=True, eq=False)
class Base:
    """A set's `normal` shot."""

    draft: Draft
    shot: Shot
    support: Support

    def camera_for(self, placement: Placement) -> Camera:
        """The camera that has moved and turned with the target, and so sees the same silhouette."""
        offset = np.subtract(self.shot.camera.position, self.shot.placement.center)
        turn = yaw_matrix(placement.yaw_deg - self.shot.placement.yaw_deg)
        return Camera(vector(turn @ offset + placement.center), placement.center)


class Condition(ABC):
    """One image of a set. The planner applies the common checks to whatever it proposes."""

    name: str
    """Stored as the row's `condition`."""
    required = False
    """Whether a set without this image is rejected. Otherwise the gap is reported."""
    steers = False
    """Whether the planner looks a while longer for a base where this image fits and is ideal."""
    edit: Edit | None = None
    """The change that it makes to the target, if any."""
    same_silhouette = True
    attempts = 1
    """Proposals to try for each base. More than one only helps if they are random."""

    @property
    def variant(self) -> str:
        """The end of the image's id, unique within a set."""
        return self.name

    def prepare(self, draft: Draft, rng: Rng) -> None:  # noqa: B027
        """Make the choices that must hold across retries."""

    @abstractmethod
    def propose(self, base: Base, rng: Rng) -> Shot:
        """A candidate, or raise `Rejected`."""

    def check(self, shot: Shot, config: Config) -> None:  # noqa: B027
        """Raise `Rejected` if a shot that passed the common checks breaks a rule of this condition."""

    def confirm(self, shot: Shot, config: Config) -> None:  # noqa: B027
        """Like `check`, but only for a shot about to be rendered, so that it cannot sway a set that passes."""

    def is_ideal(self, shot: Shot, config: Config) -> bool:
        """Whether a usable shot is also a good one; see `steers`."""
        return True
