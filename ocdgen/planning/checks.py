"""Every reason to reject a shot: first from geometry, then from the rendered picture."""

import math
from dataclasses import dataclass

import numpy as np

from ocdgen.backends.interface import Frame, Stage, require
from ocdgen.catalog import LANDMARKS
from ocdgen.config import Config
from ocdgen.measures import (
    MIN_SILHOUETTE_IOU,
    NOMINAL_WIDTH_PX,
    Appearance,
    Mask,
    measure,
    overlap,
    size_in_degrees,
    touches_frame,
)
from ocdgen.records import BackendRecord
from ocdgen.scene import Array, Camera, Placement, Resolution

AIR_CLEARANCE_M = 0.004
"""Between a target in the air and anything else."""
FRAME_MARGIN = 0.01
"""Kept between the target and the frame, as a share of the image's height."""
MAX_BLOCKED_SHARE = 0.1
MAX_BARE_SHARE = 0.75
"""Of the view, for its three largest planes together."""
MIN_LANDMARK_SHARE, LANDMARK_REACH_M = 0.04, 0.1
MIN_SHADOW_DEPTH = 0.3
BASE_HEIGHT_M = 0.02
LEVEL_NORMAL = 0.9
"""A surface whose normal points up by this much looks like something to stand on."""
LEDGE_REACH_PX = 6
"""How near to a target's lowest point a ledge seems to touch it, at the nominal width."""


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

    def points(self) -> Array:
        return self.placement.apply(self.stage.target.outline)

    def extent(self, resolution: Resolution) -> Array:
        """(2, 2): the top left and bottom right pixel that the target's geometry projects to."""
        pixels = self.camera.project(self.points(), resolution)
        return np.array([pixels.min(axis=0), pixels.max(axis=0)])

    def is_whole(self, resolution: Resolution) -> bool:
        low, high = self.extent(resolution)
        margin = max(FRAME_MARGIN * resolution[1], 1.5)
        return bool(np.all(low >= margin) and np.all(high <= np.subtract(resolution, margin)))


def check_geometry(shot: Shot, config: Config) -> None:
    """The rules for every shot, cheapest first."""
    stage, camera = shot.stage, shot.camera
    require(stage.camera_is_free(camera.position), "camera not in free space")
    require(not stage.collides(shot.placement, 0.0 if shot.lift_m == 0 else AIR_CLEARANCE_M), "collision")
    require(shot.is_whole(config.resolution), "clipped")
    width, height = np.ptp(shot.extent(config.resolution), axis=0)
    _check_size(width, height, config)
    require(stage.visible_fraction(shot.placement, camera) >= config.min_visible_fraction, "occluded")

    distances, _ = stage.cast(camera.position, _rays_across_frame(camera, config.resolution, 7))
    too_near = min(0.5, 0.4 * math.dist(camera.position, shot.placement.center))
    require((distances < too_near).mean() <= MAX_BLOCKED_SHARE, "view blocked")


def check_has_context(shot: Shot, resolution: Resolution) -> None:
    """The view should say which room this is: by one of its landmarks, and by more than bare planes."""
    rays = _rays_across_frame(shot.camera, resolution, 14)
    distances, normals = shot.stage.cast(shot.camera.position, rays)
    reaches = np.nan_to_num(distances, posinf=0)[:, None] * rays
    points, room = reaches + shot.camera.position, shot.stage.room
    on_landmarks = [
        support.covers(points, -LANDMARK_REACH_M) & (np.abs(points[:, 1] - support.center[1]) < 0.9 * support.center[1])
        for support in room.supports
        if support.kind in LANDMARKS.get(room.kind, ())
    ]
    require(not on_landmarks or np.any(on_landmarks, axis=0).mean() >= MIN_LANDMARK_SHARE, "too little context")
    offsets = (reaches * normals).sum(axis=1)
    planes = np.column_stack([normals * 10, offsets / 0.02]).round().astype(int)
    areas = np.sort(np.unique(planes, axis=0, return_counts=True)[1])
    require(areas[-3:].sum() <= MAX_BARE_SHARE * len(rays), "too little context")


def _rays_across_frame(camera: Camera, resolution: Resolution, count: int) -> Array:
    pixels = (np.mgrid[:count, :count].reshape(2, -1).T + 0.5) / count * resolution
    return camera.rays(pixels, resolution)


def check_lift_is_visible(shot: Shot, lift_m: float, resolution: Resolution) -> None:
    """The spot beneath a lifted target must be in view, with the target's shadow on it."""
    x, y, z = shot.placement.center
    spot = np.array([x, y - shot.placement.scale * shot.stage.target.size[1] / 2 - lift_m, z])
    pixel = shot.camera.project([spot], resolution)
    distance = shot.stage.cast(shot.camera.position, shot.camera.rays(pixel, resolution))[0][0]
    in_frame = np.all(np.abs(pixel / resolution - 0.5) < 0.45)
    require(in_frame and distance > math.dist(spot, shot.camera.position) - 0.06, "spot beneath out of view")
    check_clear_of_edges(shot, resolution)
    depth = shot.stage.shadow_depth(shot.placement, shot.camera, resolution)
    require(depth is None or depth >= MIN_SHADOW_DEPTH, "shadow too faint")


def check_clear_of_edges(shot: Shot, resolution: Resolution) -> None:
    """A target in the air seems to stand on any level surface whose edge passes behind its base."""
    heights = _heights_behind_base(shot, resolution)
    for level in np.unique(heights[np.isfinite(heights)].round(2)):
        require(not 0.15 < (np.abs(heights - level) < 0.03).mean() < 0.9, "lines up with an edge")


def check_clear_of_ledges(shot: Shot, resolution: Resolution) -> None:
    """The same for a top too thin for `check_clear_of_edges` to find, such as an upstand's or a window frame's."""
    base, bottom = _base_pixels(shot, resolution), shot.extent(resolution)[1, 1]
    reach = LEDGE_REACH_PX * resolution[0] / NOMINAL_WIDTH_PX
    columns, rows = np.linspace(base[:, 0].min(), base[:, 0].max(), 5), np.linspace(bottom - reach, bottom + reach, 41)
    heights = np.nan_to_num(_level_heights(shot, columns, rows, resolution), nan=-np.inf)
    on_ledge = heights.max(axis=0) > heights[0] + BASE_HEIGHT_M
    require(on_ledge.sum() < 2, "lines up with a ledge")


def seen_against_own_support(shot: Shot, lift_m: float, resolution: Resolution) -> bool:
    """Whether a lifted target could be taken for a larger one that stands further back."""
    level = shot.points()[:, 1].min() - lift_m
    return bool((np.abs(_heights_behind_base(shot, resolution) - level) < 0.03).mean() > 0.5)


def _heights_behind_base(shot: Shot, resolution: Resolution) -> Array:
    """For rays in a band round the target's base: the height of the level surface hit, or NaN."""
    (left, top), (right, bottom) = shot.extent(resolution)
    band = np.clip(0.3 * (bottom - top), *np.multiply((12, 28), resolution[0] / NOMINAL_WIDTH_PX))
    highest = min(_base_pixels(shot, resolution)[:, 1].min() - band / 2, bottom - band)
    return _level_heights(shot, np.linspace(left, right, 7), np.linspace(highest, bottom + band, 11), resolution)


def _base_pixels(shot: Shot, resolution: Resolution) -> Array:
    points = shot.points()
    return shot.camera.project(points[points[:, 1] <= points[:, 1].min() + BASE_HEIGHT_M], resolution)


def _level_heights(shot: Shot, columns: Array, rows: Array, resolution: Resolution) -> Array:
    """(rows, columns) heights of the level surface seen at each pixel without the target, or NaN."""
    rays = shot.camera.rays(np.stack(np.meshgrid(columns, rows)).reshape(2, -1).T, resolution)
    distances, normals = shot.stage.cast(shot.camera.position, rays)
    level = np.isfinite(distances) & (normals[:, 1] > LEVEL_NORMAL)
    heights = shot.camera.position[1] + rays[:, 1] * np.where(level, distances, np.nan)
    return heights.reshape(len(rows), len(columns))


def check_frame(
    shot: Shot, frame: Frame, config: Config, backend: BackendRecord, silhouette: Mask | None
) -> Appearance:
    """Trust nothing: measure the picture against what was asked, and against `silhouette` if given."""
    require(frame.image.shape[1::-1] == frame.mask.shape[::-1] == config.resolution, "wrong image size")
    require(np.ptp(frame.image[::4, ::4], axis=(0, 1)).max() > 8, "blank frame")
    require(frame.mask.any(), "target not in the picture")
    require(not touches_frame(frame.mask), "clipped")
    require(frame.visible_fraction >= config.min_visible_fraction, "occluded")
    if shot.lift_m is not None:
        require(abs(frame.lift_m - shot.lift_m) <= backend.contact_tolerance_m, "lift not as asked")
    require(abs(frame.scale / shot.placement.scale - 1) <= backend.scale_tolerance, "scale not as asked")
    require(silhouette is None or overlap(frame.mask, silhouette) >= MIN_SILHOUETTE_IOU, "silhouette differs")

    appearance = measure(frame.image, frame.mask)
    x, y, width, height = appearance.bbox
    low, high = shot.extent(config.resolution)
    slack = 1.5 + backend.outline_tolerance * (high - low).max()
    inside = np.all(low - slack <= (x, y)) and np.all(high + slack >= (x + width, y + height))
    require(inside, "mask disagrees with geometry")
    _check_size(width, height, config)
    require(appearance.contrast >= config.min_contrast, "too faint")
    return appearance


def _check_size(width: float, height: float, config: Config) -> None:
    degrees = size_in_degrees(width, height, config.resolution[0])
    require(degrees >= config.min_size_dva and math.sqrt(width * height) >= config.min_size_px, "too small")
