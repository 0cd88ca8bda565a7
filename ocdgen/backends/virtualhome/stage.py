"""The VirtualHome backend's answers about one target in one room."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ocdgen.backends.interface import Frame, Quality, require
from ocdgen.backends.virtualhome.boxes import Boxes, Cuboid, Prism
from ocdgen.backends.virtualhome.coordinates import unproject
from ocdgen.backends.virtualhome.floorplan import CAMERA_RADIUS_M, RoomPlan
from ocdgen.backends.virtualhome.loaded import LoadedApartment
from ocdgen.backends.virtualhome.objects import Specimen, to_clear
from ocdgen.backends.virtualhome.props import Prop
from ocdgen.backends.virtualhome.simulator import Simulator
from ocdgen.backends.virtualhome.survey import Survey
from ocdgen.measures import MIN_SILHOUETTE_IOU, Mask
from ocdgen.records import Methods
from ocdgen.scene import Array, Camera, Placement, Resolution, Room, Support, Vector, vector, yaw_matrix

CONTACT_TOLERANCE_M, SCALE_TOLERANCE = 0.01, 0.02
RESTING_GAP_M = 0.001
FOOT_HEIGHT_M = 0.006
COLLIDER_SLACK_M = 0.005
"""A support's collider may stand this far above its visible surface."""
MAX_CENTER_DRIFT = 0.2
"""Sideways, as a share of the target's width: some boxes are right only at quarter turns."""
SIGHT_LINES = 40
OWN_SPOT_M, OWN_HEIGHT_M = 0.001, 0.03
"""How near to where the artist stood an object counts as there, sideways and in height."""
POSE_DECIMALS = 5
CREDIT = "VirtualHome (Puig et al., 2018), virtual-home.org"

T = TypeVar("T")
Silhouettes = Callable[[int, Specimen, Prop, Placement, Camera, Resolution], Mask]


def free_air_silhouettes(simulator: Simulator) -> Silhouettes:
    """A function from a target at the origin and a camera to its whole mask. One serves most images of a set."""

    @lru_cache(8)
    def silhouette(
        apartment: int, subject: Specimen, prop: Prop, placement: Placement, camera: Camera, resolution: Resolution
    ) -> Mask:
        def take(loaded: LoadedApartment) -> Mask:
            moved, view = loaded.plan.free_air(placement, camera, prop.target.size)
            loaded.move(prop.pose(moved))
            return loaded.mask(view, resolution)

        return simulator.run(apartment, subject, take)

    return silhouette


class VirtualHomeStage:
    """See `ocdgen.backends.interface.Stage`. Boxes weed out proposals, and the pictures have the last word."""

    def __init__(
        self,
        simulator: Simulator,
        silhouettes: Silhouettes,
        room: Room,
        plan: RoomPlan,
        survey: Survey,
        prop: Prop,
        without: tuple[str, ...] = (),
    ) -> None:
        self._simulator, self._silhouettes, self._extension = simulator, silhouettes, simulator.extension
        self.room, self.target = room, prop.target
        self._plan, self._survey, self._prop = plan, survey, prop
        shown, graph = prop.shown, simulator.plan(room.apartment).graph
        self._subject = replace(shown.subject, without=without)
        cleared = to_clear(graph, self._subject, simulator.dialect.matches_by_id, shown.parts, shown.strays)
        cleared |= {shown.found.id, *shown.parts}
        objects = {key: box for key, box in plan.objects().items() if key not in cleared}
        shapes = (box for key in objects for box in survey.shapes.get(key, ()))
        fixed = [plan.floor(survey.floor_y), *plan.walls_and_ceiling(), *shapes]
        others = [box for key, box in objects.items() if key not in survey.shapes]
        self._solids = self._solids_at_own_spot = Boxes([*fixed, *others])
        if prop.was_upright and plan.holds(prop.as_found.center):
            # A box that overlaps the target where the artist put it is looser than what it holds.
            own = Prism(prop.as_found.apply(self.target.outline), prop.as_found.yaw_deg)
            own.bottom += CONTACT_TOLERANCE_M
            loose = Boxes(others).overlapping(own)
            self._solids_at_own_spot = Boxes([*fixed, *compress(others, ~loose)])
        self._measured_heights = {support.center[1] for support in room.supports}
        heights = self.target.outline[:, 1]
        self._feet = self.target.outline[heights < heights.min() + FOOT_HEIGHT_M]

    def rest(self, support: Support, point: Vector, yaw_deg: float, scale: float = 1.0) -> Placement | None:
        y = support.center[1] + RESTING_GAP_M + scale * self.target.size[1] / 2
        # An enlarged target may overhang, as long as it is held wherever it would be at true size.
        feet = Placement(point, yaw_deg, min(scale, 1)).apply(np.vstack([self._feet, self._feet / 2, np.zeros(3)]))
        area = self._survey.surfaces.get(support)  # An origin's mat or plate was not surveyed.
        placement = Placement(vector((point[0], y, point[2])), yaw_deg, scale)
        own_bottom = self._prop.as_found.center[1] - self.target.size[1] / 2
        stood_there = self._is_at_own_spot(placement) and abs(own_bottom - support.center[1]) < OWN_HEIGHT_M
        return placement if stood_there or (area.carries(feet) if area else support.covers(feet).all()) else None

    def collides(self, placement: Placement, clearance_m: float = 0.0) -> bool:
        if not self._plan.holds(placement.center):
            return True
        if self._extension:
            slack = np.array([0, 0 if clearance_m else COLLIDER_SLACK_M, 0])
            size = np.multiply(self.target.size, placement.scale) + 2 * clearance_m - slack
            return self._hits_a_collider(placement.center + slack / 2, size.clip(1e-4), placement.yaw_deg)
        return bool(self._solids_for(placement).overlapping(self._prism(placement, clearance_m)).any())

    def camera_is_free(self, position: Vector) -> bool:
        if not self._plan.holds(position):
            return False
        box = Cuboid.around(position, np.full(3, 2 * CAMERA_RADIUS_M))
        return not (self._hits_a_collider(position, box.size, 0) if self._extension else self._solids.hit(*box))

    def cast(self, origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Array]:
        starts, ways = np.broadcast_arrays(*(np.atleast_2d(np.asarray(rays, float)) for rays in (origins, directions)))
        if extension := self._extension:
            return self._run(lambda loaded: extension.cast(starts, ways, loaded.target.id))
        return self._solids.cast(starts, ways)

    def visible_fraction(self, placement: Placement, camera: Camera) -> float:
        outline = self.target.outline[:: 1 + len(self.target.outline) // SIGHT_LINES]
        offsets = placement.apply(np.vstack([outline, np.zeros(3)])) - camera.position
        lengths = np.linalg.norm(offsets, axis=1)
        distances, _ = self.cast(camera.position, offsets / lengths[:, None])
        return float(np.mean(distances > lengths - 2 * CONTACT_TOLERANCE_M))

    def shadow_depth(self, placement: Placement, camera: Camera, resolution: Resolution) -> None:
        return None

    def render(self, placement: Placement, camera: Camera, resolution: Resolution, quality: Quality) -> Frame:
        silhouette = self._silhouette(placement, camera, resolution)
        return self._run(lambda loaded: self._frame(loaded, placement, camera, resolution, silhouette))

    def _run(self, step: Callable[[LoadedApartment], T]) -> T:
        return self._simulator.run(self.room.apartment, self._subject, step)

    def _hits_a_collider(self, center: ArrayLike, size: ArrayLike, yaw_deg: float) -> bool:
        extension = self._extension
        return bool(extension and self._run(lambda loaded: extension.overlap(center, size, yaw_deg, loaded.target.id)))

    def _is_at_own_spot(self, placement: Placement) -> bool:
        """On or above it, turned as the artist left it."""
        found = self._prop.as_found
        near = math.dist(placement.center[::2], found.center[::2]) < OWN_SPOT_M
        return self._prop.was_upright and near and placement.yaw_deg == found.yaw_deg

    def _solids_for(self, placement: Placement) -> Boxes:
        is_own_size = abs(placement.scale - 1) < SCALE_TOLERANCE
        return self._solids_at_own_spot if is_own_size and self._is_at_own_spot(placement) else self._solids

    def _prism(self, placement: Placement, margin_m: float = 0.0) -> Prism:
        return Prism(placement.apply(self.target.outline), placement.yaw_deg, margin_m)

    def _silhouette(self, placement: Placement, camera: Camera, resolution: Resolution) -> Mask:
        offsets = np.subtract([camera.position, camera.look_at], placement.center) @ yaw_matrix(placement.yaw_deg)
        position, look_at = (vector(offset) for offset in offsets.round(POSE_DECIMALS) + 0.0)
        at_origin, view = Placement((0, 0, 0), 0, placement.scale), Camera(position, look_at, camera.fov_y_deg)
        return self._silhouettes(self.room.apartment, self._subject, self._prop, at_origin, view, resolution)

    def _frame(
        self, loaded: LoadedApartment, placement: Placement, camera: Camera, resolution: Resolution, silhouette: Mask
    ) -> Frame:
        achieved = self._read_back(placement, loaded.move(self._prop.pose(placement)))
        instances = loaded.cameras.instance_image(camera, resolution)
        mask = instances == loaded.palette.target_color
        inside = int(np.count_nonzero(mask & silhouette))
        require(inside >= MIN_SILHOUETTE_IOU * np.count_nonzero(mask), "mask larger than in free air")
        depth = loaded.cameras.depth_image(camera, resolution)
        require(not self._is_pierced(achieved, camera, mask, depth), "collision")
        lift_m, ground_y = self.fall(achieved)
        return Frame(
            loaded.cameras.color_image(camera, resolution),
            mask,
            visible_fraction=inside / max(int(np.count_nonzero(silhouette)), 1),
            center=achieved.center,
            scale=achieved.scale,
            lift_m=lift_m,
            methods=Methods(
                resting="depth" if ground_y in self._measured_heights else "graph box",
                collision="Unity colliders, then depth" if self._extension else "graph boxes, then depth",
                visibility="mask against free air",
            ),
            credits=(CREDIT,),
            objects=loaded.palette.visible_objects(instances),
        )

    def _read_back(self, asked: Placement, box: Cuboid) -> Placement:
        """The placement that the player's box implies. Only its heights are exact at every yaw."""
        scale = float(box.size[1] / self._prop.box.size[1])
        drift = np.linalg.norm((box.center - self._prop.pose(asked).box_center)[::2])
        allowed = CONTACT_TOLERANCE_M + MAX_CENTER_DRIFT * asked.scale * max(self.target.size[::2])
        require(drift <= allowed, "not where it was put")
        y = box.center[1] - scale * self._prop.box.center[1]
        return Placement(vector((asked.center[0], y, asked.center[2])), asked.yaw_deg, scale)

    def _is_pierced(self, placement: Placement, camera: Camera, mask: Mask, depth: Array) -> bool:
        """Whether any other surface in view lies within the target's bounds, which no box need have shown."""
        distance = np.subtract(placement.center, camera.position) @ camera.axes()[2]
        near = np.abs(depth - distance) < placement.scale * np.linalg.norm(self.target.size) / 2
        others = near & (cv2.dilate(mask.astype(np.uint8), np.ones((3, 3), np.uint8)) == 0)
        return bool(self._prism(placement, -CONTACT_TOLERANCE_M / 2).holds(unproject(depth, camera, others)).any())

    def fall(self, placement: Placement) -> tuple[float, float]:
        """The drop to the highest thing beneath the target, and that thing's height."""
        prism, solids = self._prism(placement), self._solids_for(placement)
        tops = solids.high[solids.in_column(prism), 1]
        ground_y = float(max(tops[tops < prism.bottom + CONTACT_TOLERANCE_M], default=self.room.floor_y))
        return prism.bottom - ground_y, ground_y
