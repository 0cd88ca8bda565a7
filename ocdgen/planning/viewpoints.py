"""Where a base's camera stands: a direction, and a distance that puts the target in a size bin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocdgen.backends.interface import require
from ocdgen.config import Config
from ocdgen.measures import NOMINAL_WIDTH_PX, PIXELS_PER_DEGREE, size_in_degrees
from ocdgen.scene import FOV_Y_DEG, Array, Camera, Placement, Resolution, Room, Target, vector
from ocdgen.seeding import Rng

DISTANCE_M = (0.55, 2.8)
LARGE_MAX_DISTANCE_M = 2.0
MIN_DISTANCE_IN_DIAGONALS = 2.2
SMALL_DVA, LARGE_MIN_DVA = (0.8, 1.85), 2.3
"""Clear of the 2° split, so that rounding cannot change the bin; under 1°, a doubled target is still small."""
ROUNDING_PX, ROUNDING_FACTOR = 1.5, 1.1
"""How far above the least sizes allowed to aim."""
ELEVATION_DEG, TRAINING_ELEVATION_DEG = (10.0, 36.0), (10.0, 50.0)
FLAT_SHARE, FLAT_MIN_ELEVATION_DEG = 0.25, 18
"""A thing lower than this share of its length is only a line when seen at a grazing angle."""
MAX_EYE_HEIGHT_M = 2.05
CENTRE = (0.0, 0.0)
OFF_CENTRE_REACH, TRAINING_REACH = 0.8, 0.45
"""How far a target's centre may lie from the middle of the frame, as a share of the way to its edge."""
UPWARD_REACH, MAX_PITCH_DEG = 0.55, 42
"""A target high in the frame tips the camera down. Beyond these, it would show the floor and cut off the home."""
_PROBE_DISTANCE_M, _PROBE_ANGLE_DEG = 2.0, 25


@dataclass(frozen=True)
class Viewpoint:
    """What a base's camera should achieve."""

    targets: Sequence[Target]
    """The target, and in the swap design its partner, which the same camera must show as well."""
    config: Config
    small: bool
    training: bool = False
    spot: tuple[float, float] = CENTRE
    """Where the target is in the frame, from (-1, -1) at the top left to (1, 1)."""

    def camera(self, room: Room, placement: Placement, rng: Rng) -> Camera:
        """A camera on a side that shows what the target is."""
        lowest, highest = TRAINING_ELEVATION_DEG if self.training else ELEVATION_DEG
        if any(target.size[1] < FLAT_SHARE * max(target.size) for target in self.targets):
            lowest = FLAT_MIN_ELEVATION_DEG
        if self.spot[1] < 0:
            above_axis_deg = math.degrees(math.atan(-self.spot[1] * math.tan(math.radians(FOV_Y_DEG) / 2)))
            highest = max(min(highest, max(highest, MAX_PITCH_DEG) - above_axis_deg), lowest)
        bearing = placement.yaw_deg + rng.uniform(-1, 1) * min(target.max_turn_deg for target in self.targets)
        direction = _direction(bearing, rng.uniform(lowest, highest))
        rise = np.mean([target.size[1] for target in self.targets]) - self.targets[0].size[1]
        middle = np.add(placement.center, (0, rise / 2, 0))
        distance = rng.uniform(*self._distances(self._size_at_one_metre(placement.yaw_deg, direction)))
        camera = self._aimed(middle, direction, distance)
        require(camera.position[1] - room.floor_y <= MAX_EYE_HEIGHT_M, "camera too high")
        return camera

    def can_be_small(self) -> bool:
        """Whether some usual view from within a room puts the target in the small bin."""
        sizes = [self._size_at_one_metre(0, _direction(side, _PROBE_ANGLE_DEG)) for side in (0, _PROBE_ANGLE_DEG)]
        return min(sizes) / DISTANCE_M[1] < SMALL_DVA[1] and self._smallest_dva() < SMALL_DVA[1]

    def _distances(self, size_at_one_metre: float) -> tuple[float, float]:
        diagonal = max(math.hypot(*target.size) for target in self.targets)
        nearest = max(DISTANCE_M[0], MIN_DISTANCE_IN_DIAGONALS * diagonal)
        if not self.small:
            furthest = size_at_one_metre / max(LARGE_MIN_DVA, self._smallest_dva())
            return nearest, max(nearest, min(LARGE_MAX_DISTANCE_M, furthest))
        nearest = max(nearest, size_at_one_metre / SMALL_DVA[1])
        furthest = min(DISTANCE_M[1], size_at_one_metre / max(SMALL_DVA[0], self._smallest_dva()))
        require(nearest <= furthest, "cannot look small from there")
        return nearest, furthest

    def _aimed(self, point: Array, direction: Array, distance: float) -> Camera:
        """The camera at `distance` along `direction` from `point`, which it shows at `spot`."""
        position = vector(point + distance * direction)
        if self.spot == CENTRE:
            return Camera(position, vector(point))
        return Camera(
            position, vector(position + distance * line_of_sight(-direction, self.spot, self.config.resolution))
        )

    def _size_at_one_metre(self, yaw_deg: float, direction: Array) -> float:
        camera, resolution = self._aimed(np.zeros(3), direction, _PROBE_DISTANCE_M), self.config.resolution
        x, y = camera.project(Placement((0, 0, 0), yaw_deg).apply(self.targets[0].outline), resolution).T
        return _PROBE_DISTANCE_M * size_in_degrees(np.ptp(x), np.ptp(y), resolution[0])

    def _smallest_dva(self) -> float:
        pixels_per_degree = PIXELS_PER_DEGREE * self.config.resolution[0] / NOMINAL_WIDTH_PX
        least_px, least_dva = self.config.min_size_px, self.config.min_size_dva
        return max((least_px + ROUNDING_PX) / pixels_per_degree, ROUNDING_FACTOR * least_dva)


def draw_spot(config: Config, training: bool, rng: Rng) -> tuple[float, float]:
    """Where in the frame to show a target. In training it is never just the middle, so that no model relies on that."""
    if config.framing == "off-centre":
        reach = OFF_CENTRE_REACH
    elif training:
        reach = TRAINING_REACH * rng.random() ** 0.5
    else:
        return CENTRE
    return reach * rng.uniform(-1, 1), rng.uniform(-min(reach, UPWARD_REACH), reach)


def line_of_sight(towards: Array, spot: tuple[float, float], resolution: Resolution) -> Array:
    """The unit axis of a camera without roll that shows the unit direction `towards` at `spot`."""
    half_height = math.tan(math.radians(FOV_Y_DEG) / 2)
    right, down = spot[0] * half_height * resolution[0] / resolution[1], spot[1] * half_height
    sine = towards[1] * math.hypot(right, down, 1) / math.hypot(down, 1)
    require(abs(sine) < 1, "cannot be framed there")
    pitch = math.asin(sine) + math.atan(down)
    bearing = math.atan2(towards[0], towards[2]) + math.atan2(right, math.cos(pitch) + down * math.sin(pitch))
    return _direction(math.degrees(bearing), math.degrees(pitch))


def _direction(bearing_deg: float, elevation_deg: float) -> Array:
    bearing, elevation = math.radians(bearing_deg), math.radians(elevation_deg)
    level = math.cos(elevation)
    return np.array([level * math.sin(bearing), math.sin(elevation), level * math.cos(bearing)])
