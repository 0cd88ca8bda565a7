"""Where a base's camera stands: a direction, and a distance that puts the target in a size bin."""

import math
from dataclasses import replace

import numpy as np

from ocdgen.backends.interface import require
from ocdgen.config import Config
from ocdgen.measures import NOMINAL_WIDTH_PX, PIXELS_PER_DEGREE, size_in_degrees
from ocdgen.planning.checks import Shot
from ocdgen.scene import Camera, Placement, Target, vector
from ocdgen.seeding import Rng

DISTANCE_M = (0.55, 2.8)
LARGE_MAX_DISTANCE_M = 2.0
SMALL_DVA, LARGE_MIN_DVA = (0.8, 1.85), 2.3
"""Clear of the 2° split, so that rounding cannot change the bin; under 1°, a doubled target is still small."""
ELEVATION_DEG, TRAINING_ELEVATION_DEG = (14, 40), (10, 50)
FLAT_MIN_ELEVATION_DEG = 24
"""A flat thing seen at a grazing angle is only a line."""
MAX_EYE_HEIGHT_M = 2.05
MAX_OFF_CENTRE = 0.28
"""For training images: the tangent of the largest angle between the target and the line of sight."""
_PROBE_DISTANCE_M = 2.0


def can_be_small(target: Target, config: Config) -> bool:
    """Whether some usual view from within a room puts the target in the small bin."""
    sizes = [_size_at_one_metre(target, Placement((0, 0, 0)), _direction(b, 25), config) for b in (0, 25)]
    return min(sizes) / DISTANCE_M[1] < SMALL_DVA[1] and _smallest_dva(config) < SMALL_DVA[1]


def base_camera(
    target: Target,
    placement: Placement,
    floor_y: float,
    small: bool,
    training: bool,
    config: Config,
    rng: Rng,
) -> Camera:
    """A camera aimed at the target's centre, from a side that shows what it is."""
    lowest, highest = TRAINING_ELEVATION_DEG if training else ELEVATION_DEG
    if target.size[1] < 0.25 * max(target.size):
        lowest = FLAT_MIN_ELEVATION_DEG
    bearing = placement.yaw_deg + rng.uniform(-1, 1) * target.max_turn_deg
    direction = _direction(bearing, rng.uniform(lowest, highest))
    size = _size_at_one_metre(target, placement, direction, config)

    nearest = max(DISTANCE_M[0], 2.2 * math.hypot(*target.size))
    if small:
        nearest = max(nearest, size / SMALL_DVA[1])
        furthest = min(DISTANCE_M[1], size / max(SMALL_DVA[0], _smallest_dva(config)))
        require(nearest <= furthest, "cannot look small from there")
    else:
        furthest = max(nearest, min(LARGE_MAX_DISTANCE_M, size / max(LARGE_MIN_DVA, _smallest_dva(config))))
    position = placement.center + rng.uniform(nearest, furthest) * direction
    require(position[1] - floor_y <= MAX_EYE_HEIGHT_M, "camera too high")
    return Camera(vector(position), placement.center)


def off_centre(shot: Shot, rng: Rng) -> Shot:
    """The shot with the camera aimed beside the target, so that a model cannot rely on the middle."""
    right, down, _ = shot.camera.axes()
    across, below = rng.uniform(-MAX_OFF_CENTRE, MAX_OFF_CENTRE, 2) * rng.random() ** 0.5
    reach = math.dist(shot.camera.position, shot.camera.look_at)
    look_at = vector(shot.camera.look_at + reach * (across * right + below * down))
    return replace(shot, camera=replace(shot.camera, look_at=look_at))


def _direction(bearing_deg: float, elevation_deg: float) -> np.ndarray:
    bearing, elevation = math.radians(bearing_deg), math.radians(elevation_deg)
    level = math.cos(elevation)
    return np.array([level * math.sin(bearing), math.sin(elevation), level * math.cos(bearing)])


def _size_at_one_metre(target: Target, placement: Placement, direction: np.ndarray, config: Config) -> float:
    camera = Camera(vector(placement.center + _PROBE_DISTANCE_M * direction), placement.center)
    x, y = camera.project(placement.apply(target.outline), config.resolution).T
    return _PROBE_DISTANCE_M * size_in_degrees(np.ptp(x), np.ptp(y), config.resolution[0])


def _smallest_dva(config: Config) -> float:
    """The least size to aim for, with room for rounding, given the limits in pixels and degrees."""
    pixels_per_degree = PIXELS_PER_DEGREE * config.resolution[0] / NOMINAL_WIDTH_PX
    return max((config.min_size_px + 1.5) / pixels_per_degree, 1.1 * config.min_size_dva)
