"""What a shot shows round and behind its target, found by casting rays."""

import math

import numpy as np

from ocdgen.catalog import LANDMARKS
from ocdgen.measures import NOMINAL_WIDTH_PX
from ocdgen.planning.shots import Shot
from ocdgen.scene import Array, Camera, Resolution

LEVEL_NORMAL = 0.9
"""A surface whose normal points up by this much looks like something to stand on."""
SAME_LEVEL_M = 0.03
BASE_HEIGHT_M = 0.02
"""The part of a target that would touch a support."""
BAND_SHARE, BAND_PX = 0.3, (12, 28)
"""The band round a target's base reaches this share of its height each way, within limits at the nominal width."""
EDGE_SHARES = (0.15, 0.9)
"""A level surface that fills between these shares of the band has its edge there."""
MAX_LEVEL_SHARE = EDGE_SHARES[0]
"""Of the band: with more of it level, a lifted target seems to lie on what is behind."""
LEDGE_REACH_PX, MIN_LEDGE_COLUMNS = 6, 2
"""How near to a target's lowest point a ledge seems to touch it, and in how many of five columns."""

MIN_LANDMARK_SHARE, LANDMARK_REACH_M = 0.04, 0.1
LANDMARK_HEIGHT_SHARE = 0.9
"""A landmark reaches this share of its top's height above and below that top."""
MAX_BARE_SHARE, BARE_PLANES = 0.75, 3
"""Of the view, for its largest planes together."""
PLANE_STEPS = (0.1, 0.1, 0.1, 0.02)
"""Two hits are on one plane if their normals, and their offsets in metres, agree to this."""

CLUTTER_MARGIN, CLUTTER_MARGIN_PX = 0.2, 20
"""Round the target's box, as a share of its sides, and at least so many pixels at the nominal width."""
TOUCHING_PX, TOUCHING_SHARE = 8, 0.04
"""A neighbour touches a target's box if, this near to it, outlines pass between more than this share of the rays."""
SCREENS = ("monitor", "television")
OUTLINE_STEP_M = 0.025
"""Neighbouring rays that end this far off each other's surface have an outline between them."""
PLAIN_SHARE, CLUTTER_SHARE = 0.03, 0.1
"""Of neighbouring rays: a plain background has outlines between at most so many, and clutter between more."""
SQUARE_WITHIN_DEG = 22
"""A thing that is turned less than this from a wall's axes could be fixed to it."""
SPOT_FRAME_SHARE, SPOT_SLACK_M = 0.9, 0.06
"""The spot beneath a target is in view if it is in this share of the frame, and nothing is this far before it."""


def rays_across_frame(camera: Camera, resolution: Resolution, count: int) -> Array:
    pixels = (np.mgrid[:count, :count].reshape(2, -1).T + 0.5) / count * resolution
    return camera.rays(pixels, resolution)


def shows_its_room(shot: Shot, resolution: Resolution) -> bool:
    """Whether the view says which room this is: by one of its landmarks, and by more than bare planes."""
    rays = rays_across_frame(shot.camera, resolution, 14)
    distances, normals = shot.stage.cast(shot.camera.position, rays)
    reaches = np.nan_to_num(distances, posinf=0)[:, None] * rays
    points, room = reaches + shot.camera.position, shot.stage.room
    on_landmarks = [
        support.covers(points, -LANDMARK_REACH_M)
        & (np.abs(points[:, 1] - support.center[1]) < LANDMARK_HEIGHT_SHARE * (support.center[1] - room.floor_y))
        for support in room.supports
        if support.kind in LANDMARKS.get(room.kind, ())
    ]
    on_landmarks += [np.all((thing.low <= points) & (points <= thing.high), axis=1) for thing in room.landmarks]
    if on_landmarks and np.any(on_landmarks, axis=0).mean() < MIN_LANDMARK_SHARE:
        return False
    planes = (np.column_stack([normals, (reaches * normals).sum(axis=1)]) / PLANE_STEPS).round().astype(np.int64)
    areas = np.sort(np.unique(planes @ 1024 ** np.arange(4), return_counts=True)[1])
    return bool(areas[-BARE_PLANES:].sum() <= MAX_BARE_SHARE * len(rays))


def outlines_behind(shot: Shot, resolution: Resolution) -> float:
    """The share of neighbouring rays, behind the target and close round it, that an outline passes between."""
    low, high = shot.extent(resolution)
    margin = np.maximum(CLUTTER_MARGIN * (high - low), CLUTTER_MARGIN_PX * resolution[0] / NOMINAL_WIDTH_PX)
    return _outlines_within(shot, low - margin, high + margin, resolution)


def merges_with_a_neighbour(shot: Shot, resolution: Resolution) -> bool:
    """Whether a target in the air touches a thing's outline, and so seems perched on it, or seems shown on a screen."""
    (low, high), margin = shot.extent(resolution), TOUCHING_PX * resolution[0] / NOMINAL_WIDTH_PX
    if _outlines_within(shot, low - margin, high + margin, resolution) > TOUCHING_SHARE:
        return True
    point, _ = _behind_centre(shot)
    screens = (thing for thing in shot.stage.room.things if thing.name in SCREENS)
    return any(math.dist(point, np.clip(point, thing.low, thing.high)) < OUTLINE_STEP_M for thing in screens)


def is_square_to_wall(shot: Shot) -> bool:
    """Whether what is behind the target is upright, and parallel to one of its sides."""
    _, (x, y, z) = _behind_centre(shot)
    turn_deg = (math.degrees(math.atan2(x, z)) - shot.placement.yaw_deg) % 90
    return bool(abs(y) < LEVEL_NORMAL and min(turn_deg, 90 - turn_deg) < SQUARE_WITHIN_DEG)


def _behind_centre(shot: Shot) -> tuple[Array, Array]:
    """The point of the room that the target's centre hides, or NaN, and its normal."""
    towards = np.subtract(shot.placement.center, shot.camera.position)
    towards /= np.linalg.norm(towards)
    (distance,), (normal,) = shot.stage.cast(shot.camera.position, towards)
    return shot.camera.position + towards * (distance if np.isfinite(distance) else np.nan), normal


def _outlines_within(shot: Shot, low: Array, high: Array, resolution: Resolution) -> float:
    columns, rows = np.linspace(low, high, 8).T
    points, normals = _hits(shot, columns, rows, resolution)
    outlines = []
    for near, far in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        steps = points[far] - points[near]
        off_surface = np.maximum(*(np.abs((steps * normals[side]).sum(axis=-1)) for side in (near, far)))
        outlines.append(off_surface.ravel() > OUTLINE_STEP_M)
    return float(np.mean(outlines))


def shows_spot_beneath(shot: Shot, lift_m: float, resolution: Resolution) -> bool:
    x, _, z = shot.placement.center
    spot = np.array([x, shot.points[:, 1].min() - lift_m, z])
    pixel = shot.camera.project([spot], resolution)
    if np.any(np.abs(pixel / resolution - 0.5) >= SPOT_FRAME_SHARE / 2):
        return False
    distance = shot.stage.cast(shot.camera.position, shot.camera.rays(pixel, resolution))[0][0]
    return bool(distance > math.dist(spot, shot.camera.position) - SPOT_SLACK_M)


def lines_up_with_edge(shot: Shot, resolution: Resolution) -> bool:
    """A target in the air seems to stand on any level surface whose edge passes behind its base."""
    heights = _heights_behind_base(shot, resolution)
    levels = np.unique(heights[np.isfinite(heights)].round(2))
    shares = (np.abs(heights.ravel() - levels[:, None]) < SAME_LEVEL_M).mean(axis=1)
    return bool(np.any((EDGE_SHARES[0] < shares) & (shares < EDGE_SHARES[1])))


def lines_up_with_ledge(shot: Shot, resolution: Resolution) -> bool:
    """The same for a top too thin for `lines_up_with_edge` to find, such as an upstand's or a window frame's."""
    base, bottom = _base_pixels(shot, resolution), shot.extent(resolution)[1, 1]
    reach = LEDGE_REACH_PX * resolution[0] / NOMINAL_WIDTH_PX
    columns, rows = np.linspace(base[:, 0].min(), base[:, 0].max(), 5), np.linspace(bottom - reach, bottom + reach, 41)
    heights = np.nan_to_num(_level_heights(shot, columns, rows, resolution), nan=-np.inf)
    return bool((heights.max(axis=0) > heights[0] + BASE_HEIGHT_M).sum() >= MIN_LEDGE_COLUMNS)


def has_level_surface_behind(shot: Shot, resolution: Resolution) -> bool:
    """Whether a target in the air could be taken for a larger one that lies further back."""
    return bool(np.isfinite(_heights_behind_base(shot, resolution)).mean() > MAX_LEVEL_SHARE)


def _heights_behind_base(shot: Shot, resolution: Resolution) -> Array:
    """For rays in a band round the target's base: the height of the level surface hit, or NaN."""
    (left, top), (right, bottom) = shot.extent(resolution)
    band = np.clip(BAND_SHARE * (bottom - top), *np.multiply(BAND_PX, resolution[0] / NOMINAL_WIDTH_PX))
    highest = min(_base_pixels(shot, resolution)[:, 1].min() - band / 2, bottom - band)
    return _level_heights(shot, np.linspace(left, right, 7), np.linspace(highest, bottom + band, 11), resolution)


def _base_pixels(shot: Shot, resolution: Resolution) -> Array:
    return shot.camera.project(shot.points[shot.points[:, 1] <= shot.points[:, 1].min() + BASE_HEIGHT_M], resolution)


def _level_heights(shot: Shot, columns: Array, rows: Array, resolution: Resolution) -> Array:
    """(rows, columns) heights of the level surface seen at each pixel without the target, or NaN."""
    points, normals = _hits(shot, columns, rows, resolution)
    return np.where(normals[..., 1] > LEVEL_NORMAL, points[..., 1], np.nan)


def _hits(shot: Shot, columns: Array, rows: Array, resolution: Resolution) -> tuple[Array, Array]:
    """(rows, columns, 3) points and normals of the room, without the target. The points are NaN for a miss."""
    rays = shot.camera.rays(np.stack(np.meshgrid(columns, rows)).reshape(2, -1).T, resolution)
    distances, normals = shot.stage.cast(shot.camera.position, rays)
    points = shot.camera.position + rays * np.where(np.isfinite(distances), distances, np.nan)[:, None]
    return points.reshape(len(rows), len(columns), 3), normals.reshape(len(rows), len(columns), 3)
