"""Controls: images that change one side effect of a condition, to tell it apart from the violation itself."""

import math
from dataclasses import replace

from ocdgen.backends.interface import require
from ocdgen.conditions.condition import Base, Condition, Draft, Place
from ocdgen.conditions.in_place import Size, from_distance, lifted
from ocdgen.planning.checks import Shot
from ocdgen.scene import Edit
from ocdgen.seeding import Rng, choose

MIN_MOVE_M = 0.5


class LikelyPlace(Condition):
    """The move of `co-occurrence`, but to another likely support: moved without being misplaced."""

    name = "likely-place"
    attempts = 120
    places: list[Place]

    def prepare(self, draft: Draft, rng: Rng) -> None:
        self.places = draft.places(draft.object_class.rooms, draft.object_class.supports)

    def propose(self, base: Base, rng: Rng) -> Shot:
        start = base.shot.stage.room
        other_rooms = [place for place in self.places if place[0].name != start.name]
        other_supports = [place for place in self.places if place[1] != base.support]
        room, support = place = choose(rng, other_rooms or other_supports or self.places)
        placement = base.draft.stand(place, rng.uniform(0, 360), rng)
        moved = room.name != start.name or math.dist(placement.center, base.shot.placement.center) >= MIN_MOVE_M
        require(moved, "hardly moved")
        return Shot(base.draft.stage(room), placement, base.camera_for(placement), support.kind)


class FixedCamera(Condition):
    """The lift of `gravity`, seen by the base's camera: the background is `normal`'s, and the target off centre."""

    name = "gravity-fixed-camera"
    same_silhouette = False

    def propose(self, base: Base, rng: Rng) -> Shot:
        return replace(lifted(base, base.draft.config.main_lift_m), camera=base.shot.camera)


class ConstantSize(Size):
    """Scaled, with the camera as many times further away: the target covers the same pixels as in `normal`."""

    name = "size-constant"
    same_silhouette = True
    steers = False

    def propose(self, base: Base, rng: Rng) -> Shot:
        return from_distance(base, self.scaled(base), self.scale)


class Edited(Condition):
    """`normal`, or `gravity` if `raised`, with the target drawn differently."""

    def __init__(self, name: str, edit: Edit, raised: bool = False) -> None:
        self.name, self.edit, self.raised = name, edit, raised

    def propose(self, base: Base, rng: Rng) -> Shot:
        shot = lifted(base, base.draft.config.main_lift_m) if self.raised else base.shot
        return replace(shot, stage=base.draft.stage(shot.stage.room, self.edit))
