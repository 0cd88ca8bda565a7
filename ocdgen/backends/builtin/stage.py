"""The built-in backend's answers about one target in one room: `geometry` gives some, and `renderer` the rest."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocdgen.backends.builtin.geometry import sight
from ocdgen.backends.builtin.geometry.shapes import RoomShape, TargetShape
from ocdgen.backends.builtin.geometry.space import Space
from ocdgen.backends.builtin.renderer import frames
from ocdgen.backends.builtin.renderer.tone import from_display, to_display
from ocdgen.backends.builtin.renderer.world import LitRoom, Looks, World
from ocdgen.backends.builtin.tracing.queries import TARGET_ID, first_hits
from ocdgen.backends.builtin.tracing.rasters import PixelBox
from ocdgen.backends.interface import Frame, Quality, Rejected, require
from ocdgen.measures import SURROUND_SHARE, Mask, Pixels, mask_box
from ocdgen.records import Methods, VisibleObject
from ocdgen.scene import Array, Camera, Edit, Placement, Resolution, Room, Support, Target, Vector
from ocdgen.srgb import luminance
from ocdgen.terminal import progress

SHADOW_SAMPLES, SHADOW_POINTS = 3, 32
"""A shadow is judged by so many paths from each of at most so many points of its darkest part."""
DARKEST_SURFACE = 0.04
"""Relative luminance below which a shadow is hard to see, however deep."""
METHODS = Methods(resting="mesh ray cast", collision="mesh", visibility="mesh ray cast")


class PreparedRoom(RoomShape):
    """A room's shape and, once a picture needs it, its light."""

    @cached_property
    def lit(self) -> LitRoom:
        return LitRoom(self.furnished, self.body)


class PreparedTarget(TargetShape):
    """A target's shape and, once a picture needs them, its looks."""

    @cached_property
    def looks(self) -> Looks:
        return Looks(self.body)


class BuiltinStage:
    """See `ocdgen.backends.interface.Stage`."""

    def __init__(
        self,
        room: PreparedRoom,
        target: PreparedTarget,
        show_progress: bool = False,
        edit: Edit | None = None,
        without: tuple[str, ...] = (),
    ) -> None:
        self._edit = edit or Edit()
        self._room, self._target, self._show_progress = room, target, show_progress
        self.room: Room = room.furnished.description
        self.target: Target = target.target
        self._space = Space(room, target, without)
        credits = {target.credit, *(room.furnished.pieces[index].credit for index in self._space.present)}
        self._credits = tuple(sorted(filter(None, credits)))

    def rest(self, support: Support, point: Vector, yaw_deg: float, scale: float = 1.0) -> Placement | None:
        return self._space.rest(support, point, yaw_deg, scale)

    def collides(self, placement: Placement, clearance_m: float = 0.0) -> bool:
        return self._space.collides(placement, clearance_m)

    def camera_is_free(self, position: Vector) -> bool:
        return self._space.camera_is_free(position)

    def cast(self, origins: ArrayLike, directions: ArrayLike) -> tuple[Array, Array]:
        return self._space.cast(origins, directions)

    def visible_fraction(self, placement: Placement, camera: Camera) -> float:
        require(not sight.is_mirrored(self._space, placement, camera), "seen twice, in a mirror")
        return sight.visible_fraction(self._space, placement, camera)

    def shadow_depth(self, placement: Placement, camera: Camera, resolution: Resolution) -> float:
        directions, footprint = sight.ground_in_view(self._space, placement, camera, resolution)
        core = max(4, footprint // 3)
        if len(directions) < core:
            return 0.0
        worlds = self._empty, self._world(placement)
        lit, unlit = (frames.crisp_brightness(world, camera.position, directions) for world in worlds)
        darkest = np.argsort(unlit - lit, kind="stable")[:core][:: core // SHADOW_POINTS + 1]
        bare, shaded = (
            luminance(to_display(frames.radiance(world, camera.position, directions, SHADOW_SAMPLES, darkest))).mean()
            for world in worlds
        )
        return float((bare - shaded) / max(bare, 2 * DARKEST_SURFACE))

    def glance(self, placement: Placement, camera: Camera, resolution: Resolution) -> tuple[Pixels, Mask]:
        return frames.render_glance(self._world(placement), camera, resolution)

    def render(self, placement: Placement, camera: Camera, resolution: Resolution, quality: Quality) -> Frame:
        world = self._world(placement)
        drawn = world if self._edit.present else self._empty
        objects: tuple[VisibleObject, ...] = ()
        mask = sight.target_mask(self._space, placement, camera, resolution)
        if not (pose := sight.measured_pose(world.layout, camera, mask)):
            raise Rejected("target not in the picture")
        if quality == "rough":
            image = frames.render_rough(drawn, camera, resolution, _with_surround(mask))
        else:
            image, instances = self._draw(drawn, camera, resolution, quality)
            objects = sight.visible_objects(self._space, instances)
        whole = sight.silhouette_area(self._space, placement, camera, resolution)
        return Frame(
            image,
            mask,
            visible_fraction=min(mask.sum() / max(whole, 1), 1),
            center=pose.center,
            scale=pose.scale,
            lift_m=self._space.fall(placement),
            methods=METHODS,
            credits=self._credits,
            objects=objects,
        )

    def render_alone(self, placement: Placement, camera: Camera, background: Pixels, quality: Quality) -> Pixels:
        world, (height, width, _) = self._world(placement).before(from_display(background)), background.shape
        image, instances = self._draw(world, camera, (width, height), quality)
        return np.where((instances == TARGET_ID)[..., None], image, background)

    def maps(self, placement: Placement, camera: Camera, resolution: Resolution) -> dict[str, NDArray[np.uint16]]:
        layout = self._space.holding(placement) if self._edit.present else self._space.empty
        depth_m, instances = first_hits(layout, camera, resolution)
        return {"depth": np.rint(depth_m * 1000).astype(np.uint16), "instance": instances}

    def _draw(
        self, world: World, camera: Camera, resolution: Resolution, quality: Quality
    ) -> tuple[Pixels, NDArray[np.uint16]]:
        """The picture and its instance ids."""
        if quality != "reference":
            return frames.render_fast(world, camera, resolution)
        with progress("Rows", resolution[1], show=self._show_progress) as advance:
            image = frames.render_reference(world, camera, resolution, advance=advance)
        return image, first_hits(world.layout, camera, resolution)[1]

    @cached_property
    def _empty(self) -> World:
        return self._room.lit.world(self._space.empty)

    def _world(self, placement: Placement) -> World:
        return self._room.lit.world(self._space.holding(placement), self._target.looks, shadow=self._edit.shadow)


def _with_surround(mask: Mask) -> PixelBox:
    """The part of a picture from which a target's contrast is measured."""
    x, y, width, height = mask_box(mask)
    ring = 2 + round(SURROUND_SHARE * (width * height) ** 0.5)
    left, top = max(x - ring, 0), max(y - ring, 0)
    return left, top, min(x + width + ring, mask.shape[1]) - left, min(y + height + ring, mask.shape[0]) - top
