"""A target's true shape, measured from masks and depth, since its box may be a loose collider's."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial import HalfspaceIntersection, QhullError

from ocdgen.backends.virtualhome.boxes import Cuboid
from ocdgen.backends.virtualhome.coordinates import MAX_UPRIGHT_TILT_DEG, from_unity, to_unity, unproject
from ocdgen.backends.virtualhome.loaded import LoadedApartment, PivotPose, UprightTarget
from ocdgen.backends.virtualhome.objects import Unusable
from ocdgen.backends.virtualhome.traits import traits
from ocdgen.measures import Mask, touches_frame
from ocdgen.scene import Array, Camera, Placement, Resolution, Target, vector, yaw_matrix

VIEW: Resolution = (160, 160)
NEAR_CLIP_M = 0.3
REACH, DISTANCE = 1.3, 2.4
"""How far the object may reach, and how far away the camera stands, in half diagonals of its box."""
SIDES = ((0, 1), (90, 1), (180, -1), (270, -1))
"""Each view's turn in degrees, and whether the camera is level with the box's bottom (1) or its top (-1)."""
SNAP_PX = 1.5
"""A side of the player's box that is this near to the measured one is the more exact of the two."""
MIN_OPAQUE_SHARE = 0.97
OUTLINE_DIRECTIONS = 160
FRONTED_TURN_DEG = 50.0


@dataclass(frozen=True, eq=False)
class Prop:
    """A measured object. Offsets are from the centre of its true bounds, upright and unturned."""

    shown: UprightTarget
    target: Target
    pivot: Array
    box: Cuboid
    """As the player reports it."""

    def pose(self, placement: Placement) -> PivotPose:
        pivot, box_center = placement.apply([self.pivot, self.box.center])
        return PivotPose(pivot, box_center, placement.yaw_deg, placement.scale)

    @cached_property
    def as_found(self) -> Placement:
        """Its own spot and turn."""
        turn = self._own_turn
        center = self.shown.found.position - from_unity(turn @ to_unity(self.pivot))
        yaw_deg = -math.degrees(math.atan2(turn[0, 2] - turn[2, 0], turn[0, 0] + turn[2, 2])) % 360
        return Placement(vector(center), yaw_deg)

    @property
    def was_upright(self) -> bool:
        """Whether an artist stood it just as it stands as a target."""
        return self.target.source == "moved" and self._own_turn[1, 1] > math.cos(math.radians(MAX_UPRIGHT_TILT_DEG))

    @property
    def _own_turn(self) -> Array:
        return self.shown.found.rotation @ self.shown.standing.T


def measure_prop(apartment: LoadedApartment) -> Prop:
    """The object that is shown. Each instance has a scale of its own, so no measurement serves another."""
    shown = apartment.shown
    name, box = shown.subject.class_name, Cuboid.around(np.zeros(3), shown.box.size)
    boxed = Prop(shown, Target("", "", vector(box.size), np.zeros((0, 3))), shown.pivot - shown.box.center, box)
    swept = box.size * (1, 2, 1)
    radius, swept_radius = (float(np.linalg.norm(size)) / 2 for size in (box.size, swept))
    distance = max(NEAR_CLIP_M + REACH * radius, DISTANCE * swept_radius)
    level_view = Camera((0.0, 0.0, distance), (0.0, 0.0, 0.0))
    placement, camera = apartment.plan.free_air(Placement((0, 0, 0)), level_view, vector(swept))

    seen, planes = [], []
    for turn_deg, rise in SIDES:
        center = np.add(placement.center, (0, rise * box.size[1] / 2, 0))
        turned = replace(placement, center=vector(center), yaw_deg=placement.yaw_deg + turn_deg)
        if abs(apartment.move(boxed.pose(turned)).center[1] - center[1]) > SNAP_PX * distance / camera.focal_px(VIEW):
            raise Unusable(f"the {name} did not go where it was put")
        mask, to_own = apartment.mask(camera, VIEW), yaw_matrix(turned.yaw_deg)
        if not mask.any() or touches_frame(mask):
            raise Unusable(f"the {name}'s mask is not where its box is")
        seen.append((unproject(apartment.cameras.depth_image(camera, VIEW), camera, mask) - center) @ to_own)
        planes.append(_silhouette_planes(mask, camera, center, to_own))
    points = np.concatenate(seen)
    opaque = np.linalg.norm(points, axis=1) < REACH * radius
    transparent = bool(opaque.mean() < MIN_OPAQUE_SHARE)
    points = _carved(np.concatenate(planes), box, name) if transparent else points[opaque]
    if np.ptp(points, axis=0).min() == 0:
        raise Unusable(f"the {name} is too thin to measure")

    extent, pixel_m = Cuboid(points.min(axis=0), points.max(axis=0)), distance / camera.focal_px(VIEW)
    bounds = Cuboid(*np.where(np.abs(np.subtract(extent, box)) <= SNAP_PX * pixel_m, box, extent))
    target = Target(
        name,
        shown.found.prefab,
        vector(bounds.size),
        outline=(_extremes(points) - extent.center) * bounds.size / extent.size,
        max_turn_deg=FRONTED_TURN_DEG if name in traits().fronted else 180.0,
        transparent=transparent,
        source="spawned" if shown.subject.node_id is None else "moved",
    )
    return Prop(shown, target, boxed.pivot - bounds.center, Cuboid.around(-bounds.center, box.size))


def _silhouette_planes(mask: Mask, camera: Camera, center: Array, to_own: Array) -> Array:
    """(n, 4) planes through the camera that bound what a mask shows, in the object's frame. Inside is negative."""
    rays = camera.rays(cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8)))[:, 0] + 0.5, VIEW) @ to_own
    normals = np.cross(rays, np.roll(rays, 1, axis=0))
    normals *= -np.sign(normals @ rays.mean(axis=0))[:, None]
    return np.column_stack([normals, -normals @ ((camera.position - center) @ to_own)])


def _carved(planes: Array, box: Cuboid, name: str) -> Array:
    """The corners of the shape that its silhouettes leave, for glass, which the depth pass leaves out.

    Perspective makes flat sides bulge, so the sides of the box cut it too.
    """
    sides = [(*(sign * np.eye(3)[axis]), -box.high[axis]) for axis in (0, 2) for sign in (1, -1)]
    try:
        return HalfspaceIntersection(np.vstack([planes, sides]), np.zeros(3)).intersections
    except QhullError:
        raise Unusable(f"the {name}'s masks fit no shape") from None


def _extremes(points: Array) -> Array:
    """The few of (n, 3) points that reach furthest, along the axes and in evenly spread directions."""
    steps = np.arange(OUTLINE_DIRECTIONS) + 0.5
    y, angle = 1 - 2 * steps / OUTLINE_DIRECTIONS, np.pi * (1 + 5**0.5) * steps
    spread = np.column_stack([np.sqrt(1 - y**2) * np.cos(angle), y, np.sqrt(1 - y**2) * np.sin(angle)])
    directions = np.vstack([spread, np.eye(3), -np.eye(3)]) / np.ptp(points, axis=0)
    return points[np.unique((directions @ points.T).argmax(axis=1))]
