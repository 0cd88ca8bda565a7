"""The built-in backend's answers about one target in one room."""

from concurrent.futures import Executor, Future
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocdgen.backends.builtin.collision import Obstacles, Solid
from ocdgen.backends.builtin.kit import Model
from ocdgen.backends.builtin.kit.model import unit
from ocdgen.backends.builtin.mirrors import Mirror, find_mirrors
from ocdgen.backends.builtin.pieces import FurnishedRoom
from ocdgen.backends.builtin.renderer import queries
from ocdgen.backends.builtin.renderer.frames import (
    REFERENCE_SAMPLES,
    first_hits,
    render_draft,
    render_fast,
    render_reference,
)
from ocdgen.backends.builtin.renderer.passes import TARGET_TRIANGLE
from ocdgen.backends.builtin.renderer.tone import to_display
from ocdgen.backends.builtin.renderer.world import Body, LitRoom, World
from ocdgen.backends.interface import Frame, Quality, require
from ocdgen.catalog import is_floor
from ocdgen.records import Methods
from ocdgen.scene import Array, Camera, Edit, Placement, Resolution, Room, Support, Target, Vector, vector
from ocdgen.srgb import luminance
from ocdgen.terminal import progress

RESTING_GAP_M = 3e-4
"""Left under a resting target, so that contact is never mistaken for overlap."""
LEVEL_TOLERANCE_M = 6e-4
HARD_TOLERANCE_M, RUG_THICKNESS_M, SOFT_TOLERANCE_M = 0.003, 0.015, 0.03
CAMERA_RADIUS_M = 0.12
SILHOUETTE_GRID, SHADOW_GRID, SHADOW_SAMPLES = 48, 28, 6
SHADOW_REACH_M = 0.1
"""How far beyond the target's footprint a shadow still counts as beneath it."""
MAX_SHADOW_DROP_M = 0.6
"""A target lifted less than this gets its shadow drawn at full resolution."""
DARKEST_SURFACE = 0.04
"""Relative luminance below which a shadow is hard to see, however deep."""
WIDEST_FRAME = (2, 1)
DOWN, UP = (0.0, -1.0, 0.0), (0.0, 1.0, 0.0)
METHODS = Methods(resting="mesh ray cast", collision="mesh", visibility="mesh ray cast")


class PreparedRoom:
    """A room with its costly structures, each built on first use."""

    def __init__(self, furnished: FurnishedRoom) -> None:
        self.furnished = furnished
        self._lighting: Future[LitRoom] | None = None

    def light_ahead(self, helper: Executor) -> None:
        self._lighting = self._lighting or helper.submit(LitRoom, self.furnished)

    @cached_property
    def lit(self) -> LitRoom:
        under_way = self._lighting and not self._lighting.cancel()
        return self._lighting.result() if self._lighting and under_way else LitRoom(self.furnished)

    @cached_property
    def mirrors(self) -> list[Mirror]:
        return list(find_mirrors(self.furnished.pieces))

    @cached_property
    def solids(self) -> list[Solid]:
        return [Solid(piece.model) for piece in self.furnished.pieces]


class PreparedTarget:
    """An instance, centred on the origin, with its structures."""

    def __init__(
        self,
        class_name: str,
        instance: str,
        model: Model,
        max_turn_deg: float = 180,
        credit: str | None = None,
        outline: Array | None = None,
    ) -> None:
        """`outline` is the (n, 3) points that planning uses in place of the model's vertices."""
        self.model, self.credit = model.move(*-model.bounds.mean(axis=0)), credit
        points = self.model.vertices if outline is None else outline - model.bounds.mean(axis=0)
        self.target = Target(class_name, instance, vector(model.size), points, max_turn_deg)
        self._solids: dict[float, Solid] = {}

    @cached_property
    def body(self) -> Body:
        return Body([(self.model, frozenset())])

    def solid(self, scale: float) -> Solid:
        if scale not in self._solids:
            self._solids[scale] = Solid(self.model.scale(scale))
        return self._solids[scale]


class BuiltinStage:
    """See `ocdgen.backends.interface.Stage`."""

    def __init__(
        self, room: PreparedRoom, target: PreparedTarget, show_progress: bool = False, edit: Edit | None = None
    ) -> None:
        self._edit = edit or Edit()
        self._room, self._target, self._show_progress = room, target, show_progress
        self.room: Room = room.furnished.description
        self.target: Target = target.target
        self._empty = room.lit.world(self.target.class_name)
        pieces = room.furnished.pieces
        present = [index for index, piece in enumerate(pieces) if self.target.class_name not in piece.classes]
        self._obstacles = Obstacles([room.solids[index] for index in present])
        self._credits = tuple(sorted(filter(None, {target.credit, *(pieces[i].credit for i in present)})))

    def rest(self, support: Support, point: Vector, yaw_deg: float, scale: float = 1.0) -> Placement | None:
        top = support.center[1]
        above = SOFT_TOLERANCE_M if support.soft else RUG_THICKNESS_M if is_floor(support.kind) else HARD_TOLERANCE_M
        below = SOFT_TOLERANCE_M if support.soft else HARD_TOLERANCE_M
        points = Placement((point[0], 0, point[2]), yaw_deg, scale).apply(self.target.outline)
        heights = points[:, 1] - points[:, 1].min()
        starts = np.column_stack([points[:, 0], np.full(len(points), top + above), points[:, 2]])
        distances, normals = self.cast(starts, DOWN)
        ground = top + above - distances
        held = (ground > top - below) & (normals[:, 1] > 0.5)
        feet = heights < 1e-3 * scale
        # At true size every foot must be held; an enlarged target may overhang, but not tip.
        if not (held[feet].all() or (scale > 1 and held[feet].any() and support.covers([point])[0])):
            return None
        if not support.soft and np.ptp(ground[feet & held]) > LEVEL_TOLERANCE_M:
            return None
        bottom = (ground - heights)[held].max() + RESTING_GAP_M
        return Placement(vector((point[0], bottom - points[:, 1].min(), point[2])), yaw_deg, scale)

    def collides(self, placement: Placement, clearance_m: float = 0.0) -> bool:
        return self._obstacles.touch(self._target.solid(placement.scale), placement, clearance_m)

    def camera_is_free(self, position: Vector) -> bool:
        sides = zip(position, self._room.furnished.size, strict=True)
        inside = all(CAMERA_RADIUS_M <= value <= side - CAMERA_RADIUS_M for value, side in sides)
        return inside and not self._obstacles.touch_ball(position, CAMERA_RADIUS_M)

    def cast(self, origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Array]:
        return queries.cast(self._empty, origins, directions)

    def visible_fraction(self, placement: Placement, camera: Camera) -> float:
        require(not self._is_mirrored(placement, camera), "seen twice, in a mirror")
        unit_frame = (2, 2)
        corners = camera.project(placement.apply(self.target.outline), unit_frame)
        pixels = _grid(corners.min(axis=0), corners.max(axis=0), (SILHOUETTE_GRID, SILHOUETTE_GRID))
        covered, visible = queries.silhouette(self._world(placement), camera.position, camera.rays(pixels, unit_frame))
        return float(visible.sum() / max(covered.sum(), 1))

    def shadow_depth(self, placement: Placement, camera: Camera, resolution: Resolution) -> float:
        world, points = self._world(placement), placement.apply(self.target.outline)
        low, high = points.min(axis=0), points.max(axis=0)
        plan = _grid(low[::2] - SHADOW_REACH_M, high[::2] + SHADOW_REACH_M, (SHADOW_GRID, SHADOW_GRID))
        starts = np.insert(plan, 1, low[1] - 1e-4, axis=1)
        footprint = queries.silhouette(world, starts, UP)[0].sum()
        drops = np.minimum(self.cast(starts, DOWN)[0], self.room.height)
        ground = starts + drops[:, None] * DOWN
        offsets, pixels = ground - camera.position, camera.project(ground, resolution)
        directions = unit(offsets)
        seen = (
            (np.abs(drops - self._fall(points)) < SOFT_TOLERANCE_M)
            & np.all((pixels >= 0) & (pixels < resolution), axis=1)
            & (self.cast(camera.position, directions)[0] > np.linalg.norm(offsets, axis=1) - 2e-3)
            & ~queries.silhouette(world, camera.position, directions)[0]
        )
        core = max(4, footprint // 3)
        if seen.sum() < core:
            return 0.0
        bare, shaded = (
            luminance(to_display(queries.radiance(scene, camera.position, directions[seen], SHADOW_SAMPLES)))
            for scene in (self._empty, world)
        )
        darkest = np.argsort(shaded - bare, kind="stable")[:core]
        return float((bare - shaded)[darkest].mean() / max(bare[darkest].mean(), 2 * DARKEST_SURFACE))

    def render(self, placement: Placement, camera: Camera, resolution: Resolution, quality: Quality) -> Frame:
        world, points = self._world(placement), placement.apply(self.target.outline)
        fall = self._fall(points)
        beneath = _ground_beneath(points, fall) if HARD_TOLERANCE_M < fall < MAX_SHADOW_DROP_M else None
        if quality == "draft":
            image, mask = render_draft(world, camera, resolution, points)
        else:
            image, mask = render_fast(world, camera, resolution, beneath)
        if not self._edit.present:
            image, _ = render_fast(self._empty, camera, resolution, points)
        if quality == "reference":
            with progress("Samples", REFERENCE_SAMPLES, show=self._show_progress) as advance:
                image = render_reference(self._drawn(placement), camera, resolution, advance=advance)
        return Frame(
            image,
            mask,
            visible_fraction=min(mask.sum() / max(self._silhouette_area(world, points, camera, resolution), 1), 1),
            center=placement.center,
            scale=float(np.ptp(points[:, 1]) / self.target.size[1]),
            lift_m=fall,
            methods=METHODS,
            credits=self._credits,
        )

    def maps(self, placement: Placement, camera: Camera, resolution: Resolution) -> dict[str, NDArray[np.uint16]]:
        depth_m, triangles = first_hits(self._drawn(placement), camera, resolution)
        instance = np.where(triangles == TARGET_TRIANGLE, 1, 2 + self._room.lit.piece_of(np.maximum(triangles, 0)))
        return {
            "depth": np.rint(depth_m * 1000).astype(np.uint16),
            "instance": (instance * (depth_m > 0)).astype(np.uint16),
        }

    def _world(self, placement: Placement) -> World:
        return self._room.lit.world(self.target.class_name, self._target.body, placement, shadow=self._edit.shadow)

    def _drawn(self, placement: Placement) -> World:
        return self._world(placement) if self._edit.present else self._empty

    def _is_mirrored(self, placement: Placement, camera: Camera) -> bool:
        for mirror in self._room.mirrors:
            images = mirror.reflect(placement.apply(self._target.solid(1.0).probes))
            directions = unit(images - camera.position)
            in_view = np.all(np.abs(camera.project(images, WIDEST_FRAME) / WIDEST_FRAME - 0.5) < 0.5, axis=1)
            distances = np.minimum(self.cast(camera.position, directions)[0], 100)
            if (in_view & mirror.holds(camera.position + directions * distances[:, None])).any():
                return True
        return False

    def _fall(self, points: Array) -> float:
        return float(min(self.cast(points, DOWN)[0].min(), self.room.height))

    @staticmethod
    def _silhouette_area(world: World, points: Array, camera: Camera, resolution: Resolution) -> int:
        """The pixels that the target would cover if nothing hid it."""
        corners = np.clip(camera.project(points, resolution), 0, resolution)
        low, high = np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))
        rays = camera.rays(_grid(low, high, (high - low).astype(int)), resolution)
        return int(queries.silhouette(world, camera.position, rays)[0].sum())


def _ground_beneath(points: Array, fall: float) -> Array:
    """The (4, 3) corners of the level patch that holds a lifted target's shadow."""
    low, high = points.min(axis=0), points.max(axis=0)
    xs, zs = ((low[axis] - SHADOW_REACH_M, high[axis] + SHADOW_REACH_M) for axis in (0, 2))
    return np.array([(x, low[1] - fall, z) for x in xs for z in zs])


def _grid(low: Array, high: Array, counts: tuple[int, int] | NDArray[np.int_]) -> Array:
    """(n, 2) centres of the cells that divide a rectangle."""
    x, y = (low[k] + (np.arange(counts[k]) + 0.5) * (high[k] - low[k]) / max(counts[k], 1) for k in range(2))
    return np.column_stack([np.tile(x, len(y)), np.repeat(y, len(x))])
