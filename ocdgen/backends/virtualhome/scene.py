"""The state of one loaded apartment in the player: what was removed, the target, and the cameras."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.interface import Rejected
from ocdgen.backends.virtualhome.boxes import Box
from ocdgen.backends.virtualhome.client import Client, Json, Mode, brief
from ocdgen.backends.virtualhome.coordinates import euler_angles, quaternion, to_unity
from ocdgen.backends.virtualhome.dialects import LAB, STOCK_2_3, Dialect, LabScaler
from ocdgen.backends.virtualhome.extension import Extension
from ocdgen.backends.virtualhome.floorplan import FloorPlan
from ocdgen.backends.virtualhome.graph import Graph, Node
from ocdgen.backends.virtualhome.prefabs import Prefab, UnusablePrefab
from ocdgen.measures import Mask, Pixels
from ocdgen.scene import Array, Camera, Resolution

MAX_SPAWNS, MAX_CAMERAS, MAX_PIXELS = 30, 150, 400_000_000
"""Until the next load, each spawn uses up a colour, each camera stays, and each image leaks a texture."""
COLOR_TRIES = 3
PALETTE_STEPS = 7
ROOM_MARGIN_M = 0.002
BLANK_RANGE = {"normal": 8, "seg_inst": 0, "depth": 0}
CONTROL_VIEW: Resolution = (96, 64)
NOON = 12
_PALETTE_LEVEL = np.rint(np.arange(256) / 255 * PALETTE_STEPS).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Pose:
    """Where to put the target's pivot, and where its box's centre will then be."""

    pivot: Array
    box_center: Array
    yaw_deg: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True, eq=False)
class Spawn:
    """A target as it first appeared, upright and unturned."""

    prefab: Prefab
    name: str
    """Of the prefab that the player chose, which may not be the one asked for."""
    pivot: Array
    box: Box
    local_scale: list[float] | None


class Scene:
    """Making one loads the apartment afresh."""

    def __init__(
        self, client: Client, dialect: Dialect, extension: Extension | None, apartment: int, plan: FloorPlan | None
    ) -> None:
        self._client, self._dialect, self._extension, self.apartment = client, dialect, extension, apartment
        if dialect is STOCK_2_3:
            client.load_environment(apartment)
        else:
            client.reset(apartment)
        self._graph = Graph(client.environment_graph())
        self.plan = plan or FloorPlan(apartment, self._graph)
        self.cleared: str | None = None
        """The class whose objects are gone. They cannot be brought back."""
        self.spawn: Spawn | None = None
        self._scaler: LabScaler | None = None
        self._color: tuple[int, ...] | None = None
        self._camera: Camera | None = None
        self._camera_index = self._spawns = self._cameras = self._pixels = 0
        self._moves_cameras = self._has_clock = dialect is STOCK_2_3

    def can_show(self, prefab: Prefab | None) -> bool:
        """Whether it can be brought to hold just that target, or none, without another load."""
        if self._spawns >= MAX_SPAWNS or self._cameras >= MAX_CAMERAS or self._pixels >= MAX_PIXELS:
            return False
        if self.cleared is None or prefab is None:
            return self.cleared is None
        return self.cleared == prefab.class_name and not (self._scaler and self.spawn and self.spawn.prefab != prefab)

    @property
    def target(self) -> Node:
        """Found by class each time, since the player renumbers nodes and no other object has that class."""
        if not (nodes := self._graph.of_class(self.cleared or "")):
            raise self._client.fault("lost the target")
        return nodes[0]

    def show(self, prefab: Prefab) -> Spawn:
        """Replace every object of a class with one target, whose mask colour is its own."""
        if self.spawn and self.spawn.prefab == prefab:
            return self.spawn
        # Colours are dealt anew at each load. Another spawn gets another, so the luck of a load changes no image.
        for _ in range(COLOR_TRIES):
            self._clear(prefab.class_name)
            spawn = self._add(prefab)
            self._color = self._own_color()
            if self._color:
                break
        else:
            raise UnusablePrefab("mask colour shared with another object")
        if self._dialect is LAB and not self._extension:
            self._scaler = LabScaler(self._client)
            self._scaler.start_trial(self.target.id, spawn.pivot)
            self._after_lab_edit()
            self._scaler.finish_trial(spawn.box, self._box(self.target.box), prefab.standing)
        self.spawn = spawn
        return spawn

    def move(self, pose: Pose) -> Box:
        """Pose the target, and return its box as the player then reports it."""
        assert self.spawn
        room_index = self._room_index(pose.box_center)
        rotation = quaternion(pose.yaw_deg, self.spawn.prefab.standing)
        if self._extension:
            return self._box(self._extension.set_transform(self.target.id, pose.pivot, rotation, pose.scale))
        transform = {"position": to_unity(pose.pivot), "rotation": rotation}
        if self._scaler:
            if self._scaler.rescale(self.target.id, pose.pivot, pose.scale):
                self._after_lab_edit()
            self._scaler.moved_to(pose.pivot)
        elif self.spawn.local_scale:
            transform["scale"] = [pose.scale * value for value in self.spawn.local_scale]
        self._expand(self._graph.with_moved(self.target, transform, self._graph.rooms()[room_index]), "move the target")
        return self._box(self.target.box)

    def color_image(self, camera: Camera, resolution: Resolution) -> Pixels:
        self.aim(camera)
        self.hold_clock()
        return self._image(camera, "normal", resolution)

    def hold_clock(self) -> bool:
        """False if the player has none. It keeps running, and the images of a set must share their light."""
        self._has_clock = self._has_clock and self._client.set_time(NOON)
        return self._has_clock

    def depth_image(self, camera: Camera, resolution: Resolution) -> Array:
        return self._image(camera, "depth", resolution)

    def mask(self, camera: Camera, resolution: Resolution) -> Mask:
        """The target's pixels."""
        assert self._color
        levels = _PALETTE_LEVEL[self._image(camera, "seg_inst", resolution)]
        red, green, blue = (levels[..., channel] == level for channel, level in enumerate(self._color))
        return red & green & blue

    def aim(self, camera: Camera) -> int:
        """The index of a camera with that pose."""
        if camera == self._camera:
            return self._camera_index
        pose = (to_unity(camera.position), euler_angles(camera), camera.fov_y_deg)
        # The mask and depth passes keep the lens that a camera had at its first image.
        reusable = self._moves_cameras and self._camera and self._camera.fov_y_deg == camera.fov_y_deg
        if reusable:
            self._moves_cameras = self._client.update_camera(self._camera_index, *pose)
        if not (reusable and self._moves_cameras):
            self._camera_index = self._client.add_camera(*pose)
            self._cameras += 1
        self._camera = camera
        return self._camera_index

    def _image(self, camera: Camera, mode: Mode, resolution: Resolution) -> NDArray:
        """A flat image may be a true one, of a bare wall, so it is judged by a view that cannot be flat."""
        pixels = self._capture(camera, mode, resolution)
        if not _is_blank(pixels, mode):
            return pixels
        if _is_blank(self._capture(self.plan.overview, mode, CONTROL_VIEW), mode):
            raise self._client.fault("returns blank frames, as it does with -nographics or without a working display")
        return self._capture(camera, mode, resolution)

    def _capture(self, camera: Camera, mode: Mode, resolution: Resolution) -> NDArray:
        self._pixels += resolution[0] * resolution[1]
        return self._client.camera_image(self.aim(camera), mode, resolution)

    def _clear(self, class_name: str) -> None:
        if self.cleared is None:
            ids = self._graph.to_clear(class_name, whole_classes=not self._dialect.matches_by_id)
        else:  # Only our own target is left, and nothing is carried by it.
            ids = {node.id for node in self._graph.of_class(class_name)}
        self.cleared, self.spawn = class_name, None
        if ids:
            self._expand(self._graph.without(ids), f"remove the {class_name} objects")
        if self._graph.of_class(class_name):
            raise self._client.fault(f"kept a {class_name} that it was told to remove")

    def _add(self, prefab: Prefab) -> Spawn:
        pivot = np.array(self.plan.overview.position)
        transform = {"position": to_unity(pivot), "rotation": quaternion(0, prefab.standing)}
        room = self._graph.rooms()[self._room_index(pivot)]
        self._spawns += 1
        reply = self._client.expand_scene(self._graph.with_new(prefab.class_name, prefab.name, transform, room))
        self._graph = Graph(self._client.environment_graph())
        if not (reply.success and self._graph.of_class(prefab.class_name) and self.target.box):
            raise UnusablePrefab(f"the player could not make a {prefab.class_name} ({brief(reply.message, 80)})")
        return Spawn(prefab, self.target.prefab, pivot, self.target.box, self.target.local_scale)

    def _own_color(self) -> tuple[int, ...] | None:
        """The target's palette levels, unless walls (black), floors (white) or any other node have them too."""
        colors = self._client.instance_colors(with_prefabs=self._dialect is LAB)
        levels = {key: tuple(round(value * PALETTE_STEPS) for value in color[:3]) for key, color in colors.items()}
        own = levels.pop(self.target.id, None)
        return None if own in (*levels.values(), (0, 0, 0), (PALETTE_STEPS,) * 3) else own

    def _room_index(self, box_center: Array) -> int:
        """The player hangs for good if a target's box has its centre outside the box of every room."""
        for index, room in enumerate(self._graph.rooms()):
            if room.box and room.box.grown(-ROOM_MARGIN_M).holds(box_center):
                return index
        raise Rejected("outside every room")

    def _expand(self, graph: Json, purpose: str) -> None:
        reply = self._client.expand_scene(graph)
        if not reply.success:
            raise self._client.fault(f"could not {purpose} ({brief(reply.message)})")
        self._graph = Graph(self._client.environment_graph())

    def _after_lab_edit(self) -> None:
        """The edit has dropped the graph, and has turned the newest camera towards the target."""
        self._graph, self._camera = Graph(self._client.environment_graph()), None

    def _box(self, box: Box | None) -> Box:
        if box is None:
            raise self._client.fault("reports no box for the target")
        return box


def _is_blank(pixels: NDArray, mode: Mode) -> bool:
    sample = pixels[::4, ::4]
    return all(np.ptp(part, axis=(0, 1)).max() <= BLANK_RANGE[mode] for part in (sample, pixels))
