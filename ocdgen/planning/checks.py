"""The requirements of every shot: first on its geometry, then on the rendered picture."""

import math

import numpy as np

from ocdgen.backends.interface import Frame, require
from ocdgen.config import Config
from ocdgen.measures import Appearance, size_in_degrees, touches_frame
from ocdgen.planning.shots import Shot
from ocdgen.planning.sightlines import rays_across_frame
from ocdgen.records import BackendRecord

AIR_CLEARANCE_M = 0.004
"""Between a target in the air and anything else."""
MAX_BLOCKED_SHARE = 0.1
NEAR_CAMERA_M, NEAR_CAMERA_SHARE = 0.5, 0.4
"""Something blocks the view if it is nearer than this, and than this share of the way to the target."""
BLANK_RANGE = 8
"""A picture whose levels span no more than this shows nothing."""
MASK_SLACK_PX = 1.5


def check_geometry(shot: Shot, config: Config) -> None:
    """The rules for every shot, cheapest first."""
    check_position(shot, config)
    check_sight(shot, config)


def check_position(shot: Shot, config: Config) -> None:
    """Target and camera can be where they are."""
    stage, camera = shot.stage, shot.camera
    require(stage.camera_is_free(camera.position), "camera not in free space")
    require(shot.is_whole(config.resolution), "clipped")
    width, height = np.ptp(shot.extent(config.resolution), axis=0)
    _check_size(width, height, config)
    require(not stage.collides(shot.placement, 0.0 if shot.lift_m == 0 else AIR_CLEARANCE_M), "collision")


def check_sight(shot: Shot, config: Config) -> None:
    """Nothing comes between them."""
    stage, camera = shot.stage, shot.camera
    require(stage.visible_fraction(shot.placement, camera) >= config.min_visible_fraction, "occluded")

    distances, _ = stage.cast(camera.position, rays_across_frame(camera, config.resolution, 7))
    too_near = min(NEAR_CAMERA_M, NEAR_CAMERA_SHARE * math.dist(camera.position, shot.placement.center))
    require((distances < too_near).mean() <= MAX_BLOCKED_SHARE, "view blocked")


def check_frame(shot: Shot, frame: Frame, config: Config, backend: BackendRecord) -> None:
    """Trust nothing: measure the picture against what was asked."""
    require(frame.image.shape[1::-1] == frame.mask.shape[::-1] == config.resolution, "wrong image size")
    require(np.ptp(frame.image[::4, ::4], axis=(0, 1)).max() > BLANK_RANGE, "blank frame")
    require(frame.mask.any(), "target not in the picture")
    require(not touches_frame(frame.mask), "clipped")
    require(frame.visible_fraction >= config.min_visible_fraction, "occluded")
    if shot.lift_m is not None:
        require(abs(frame.lift_m - shot.lift_m) <= backend.contact_tolerance_m, "lift not as asked")
    require(abs(frame.scale / shot.placement.scale - 1) <= backend.scale_tolerance, "scale not as asked")


def check_appearance(shot: Shot, appearance: Appearance, config: Config, backend: BackendRecord) -> None:
    x, y, width, height = appearance.bbox
    low, high = shot.extent(config.resolution)
    slack = MASK_SLACK_PX + backend.outline_tolerance * (high - low).max()
    inside = np.all(low - slack <= (x, y)) and np.all(high + slack >= (x + width, y + height))
    require(inside, "mask disagrees with geometry")
    _check_size(width, height, config)


def _check_size(width: float, height: float, config: Config) -> None:
    degrees = size_in_degrees(width, height, config.resolution[0])
    require(degrees >= config.min_size_dva and math.sqrt(width * height) >= config.min_size_px, "too small")
