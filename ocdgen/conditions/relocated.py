"""Conditions that carry the target, and the camera with it, to where it does not belong."""

import math
from collections.abc import Sequence

import numpy as np

from ocdgen.backends.interface import Rejected, require
from ocdgen.catalog import is_floor
from ocdgen.conditions.condition import Base, Condition, Draft, Place
from ocdgen.config import Config
from ocdgen.planning.checks import LEVEL_NORMAL, Shot, check_clear_of_edges, check_clear_of_ledges
from ocdgen.scene import Backdrop, Placement, Room, vector, yaw_matrix
from ocdgen.seeding import Rng, choose

FLOOR_EVERY = 3
"""A class's every third set may use a floor, the easiest unlikely place."""
STANDING_TRIES = 40
WALL_GAP_M = (0.06, 0.25)
MAX_OBLIQUE_DEG = 50
MIN_FALL_M = 0.25
"""Free air beneath a target that hangs at a wall."""


def _misfit_rooms(draft: Draft) -> list[Sequence[str]]:
    """Kinds of room in order of preference: unusual ones, and usual ones only for want of those."""
    return [draft.object_class.unusual_rooms, draft.object_class.rooms]


class CoOccurrence(Condition):
    """Resting on an unlikely support. Its kind is chosen first, or retries would drift to the floor."""

    name = "co-occurrence"
    required = True
    attempts = 60
    places: list[Place]

    def prepare(self, draft: Draft, rng: Rng) -> None:
        floor_turn = draft.index % FLOOR_EVERY == FLOOR_EVERY - 1 and rng.random() < 0.75
        for rooms in _misfit_rooms(draft):
            places = draft.places(rooms, draft.object_class.unlikely_supports)
            kinds = [str(kind) for kind in rng.permutation(sorted({support.kind for _, support in places}))]
            for kind in sorted(kinds, key=lambda kind: is_floor(kind) != floor_turn):
                self.places = [place for place in places if place[1].kind == kind]
                if any(self._has_space(draft, rng) for _ in range(STANDING_TRIES)):
                    return
        raise Rejected("no unlikely support fits")

    def propose(self, base: Base, rng: Rng) -> Shot:
        room, support = place = choose(rng, self.places)
        placement = base.draft.stand(place, rng.uniform(0, 360), rng)
        return Shot(base.draft.stage(room), placement, base.camera_for(placement), support.kind)

    def _has_space(self, draft: Draft, rng: Rng) -> bool:
        place = choose(rng, self.places)
        try:
            return not draft.stage(place[0]).collides(draft.stand(place, rng.uniform(0, 360), rng))
        except Rejected:
            return False


class GravityCoOccurrence(Condition):
    """In the air at half the room's height, in front of a wall, window or doorway."""

    name = "gravity-co-occurrence"
    required = True
    attempts = 40
    backdrops: list[tuple[Room, Backdrop]]

    def prepare(self, draft: Draft, rng: Rng) -> None:
        for kinds in _misfit_rooms(draft):
            found = [(room, backdrop) for room in draft.rooms if room.kind in kinds for backdrop in room.backdrops]
            if found:
                self.backdrops = found
                return
        raise Rejected("no wall, window or doorway")

    def propose(self, base: Base, rng: Rng) -> Shot:
        kind = choose(rng, sorted({backdrop.kind for _, backdrop in self.backdrops}))
        room, backdrop = choose(rng, [pair for pair in self.backdrops if pair[1].kind == kind])
        x, _, z = np.subtract(base.shot.camera.position, base.shot.placement.center)
        bearing = backdrop.yaw_deg + rng.uniform(-MAX_OBLIQUE_DEG, MAX_OBLIQUE_DEG)
        yaw = (base.shot.placement.yaw_deg + bearing - math.degrees(math.atan2(x, z))) % 360
        outline = base.draft.target.outline @ yaw_matrix(yaw - backdrop.yaw_deg).T
        along = rng.uniform(-1, 1) * max(backdrop.width - np.ptp(outline[:, 0]), 0) / 2
        offset = (along, room.height / 2, rng.uniform(*WALL_GAP_M) - outline[:, 2].min())
        placement = Placement(vector(yaw_matrix(backdrop.yaw_deg) @ offset + backdrop.center), yaw)
        return Shot(base.draft.stage(room), placement, base.camera_for(placement), kind, lift_m=None)

    def check(self, shot: Shot, config: Config) -> None:
        require(shot.stage.cast(shot.points(), (0, -1, 0))[0].min() >= MIN_FALL_M, "no air beneath")
        distances, normals = shot.stage.cast(shot.placement.center, shot.camera.axes()[2])
        require(distances[0] > 1 or normals[0, 1] < LEVEL_NORMAL, "seems to rest on what is behind")
        check_clear_of_edges(shot, config.resolution)

    def confirm(self, shot: Shot, config: Config) -> None:
        check_clear_of_ledges(shot, config.resolution)
