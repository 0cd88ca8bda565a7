"""The state of one loaded apartment in the player: what was removed, and where the target is."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from ocdgen.backends.interface import Rejected
from ocdgen.backends.virtualhome.boxes import Cuboid
from ocdgen.backends.virtualhome.cameras import Cameras
from ocdgen.backends.virtualhome.client import Client, Json, brief
from ocdgen.backends.virtualhome.coordinates import UP, from_unity, quaternion, standing_like, to_unity
from ocdgen.backends.virtualhome.dialects import LAB, STOCK_2_3, Dialect, LabScaler
from ocdgen.backends.virtualhome.extension import Extension
from ocdgen.backends.virtualhome.floorplan import FloorPlan
from ocdgen.backends.virtualhome.graph import Graph, Node
from ocdgen.backends.virtualhome.objects import Specimen, Unusable, to_clear
from ocdgen.backends.virtualhome.palette import FLOORS, WALLS, InstanceColors
from ocdgen.backends.virtualhome.traits import PrefabAxes, traits
from ocdgen.measures import Mask
from ocdgen.scene import Array, Camera, Resolution

ROOM_MARGIN_M = 0.002
ARRIVAL_TOLERANCE_M = 0.1
"""Some boxes are right only at quarter turns, so the first move cannot be foretold exactly."""
ON_EDGE_RATIO = 1.5
"""A flat thing is on edge if its height is so many times its least side."""


@dataclass(frozen=True, eq=False)
class PivotPose:
    """Where to put the target's pivot, and where its box's centre will then be."""

    pivot: Array
    box_center: Array
    yaw_deg: float = 0.0
    scale: float = 1.0


@dataclass(frozen=True, eq=False)
class UprightTarget:
    """A target, stood upright and unturned in free air at the size that it came with."""

    subject: Specimen
    found: Node
    """As the player first described it."""
    standing: Array
    """The rotation, in Unity's frame, that stands it up."""
    pivot: Array
    box: Cuboid
    parts: frozenset[int]
    """The ids of the nodes that have its colour and move with it, like a coffee maker's pot."""
    strays: frozenset[int]
    """Of those that have its colour and stand apart. They are taken out."""


class LoadedApartment:
    """Making one loads the apartment afresh."""

    def __init__(
        self, client: Client, dialect: Dialect, extension: Extension | None, number: int, plan: FloorPlan | None
    ) -> None:
        self._client, self._dialect, self._extension, self.number = client, dialect, extension, number
        if dialect is STOCK_2_3:
            client.load_environment(number)
        else:
            client.reset(number)
        self._graph = Graph(client.environment_graph())
        self.plan = plan or FloorPlan(number, self._graph)
        self.cameras = Cameras(client, dialect is STOCK_2_3, self.plan.overview)
        self._is_untouched = True
        self._shown: UprightTarget | None = None
        self._palette: InstanceColors | None = None
        self._scaler: LabScaler | None = None

    def can_show(self, subject: Specimen | None) -> bool:
        """Whether it can be brought to hold just that target, or none. What was taken out cannot be brought back."""
        is_shown = self._shown is not None and self._shown.subject == subject
        return (self._is_untouched or is_shown) and not self.cameras.are_worn

    @property
    def shown(self) -> UprightTarget:
        assert self._shown
        return self._shown

    @property
    def palette(self) -> InstanceColors:
        assert self._palette
        return self._palette

    @property
    def target(self) -> Node:
        """Found by class each time, since the player renumbers nodes and no other object has that class."""
        return self._only(self.shown.subject.class_name)

    def show(self, subject: Specimen) -> None:
        """Leave the subject as the only one of its class, in a mask colour that is its own."""
        if self._shown:
            return
        node = self._spawn(subject) if subject.node_id is None else self._find(subject)
        self._palette = InstanceColors(self._graph, self._client.instance_colors(self._dialect is LAB), node)
        parts = frozenset(other.id for other in self._palette.sharers if node.encloses(other))
        strays = [other for other in self._palette.sharers if other.id not in parts]
        if self._palette.target_color in (WALLS, FLOORS) or not all(other.is_small for other in strays):
            raise Unusable(f"the {subject.class_name}'s mask colour is shared with its surroundings")
        stray_ids = frozenset(other.id for other in strays)
        going = to_clear(self._graph, replace(subject, node_id=node.id), self._dialect.matches_by_id, parts, stray_ids)

        self._is_untouched = False
        up, front = self._axes(node, spawned=subject.node_id is None)
        standing = standing_like(up, front)
        pivot, box = self._park(node, standing, going)
        if node.class_name in traits().flat and box.size[1] > ON_EDGE_RATIO * box.size.min():
            thinnest = standing[box.size.argmin()]
            standing = standing_like(thinnest if thinnest @ up >= 0 else -thinnest, front)
            pivot, box = self._park(node, standing)
        if not all(self._only(node.class_name).encloses(self._graph.find(key)) for key in parts):
            raise Unusable(f"a part of the {subject.class_name} stayed behind")
        if self._dialect is LAB and not self._extension:
            self._scaler = LabScaler(self._client)
            self._scaler.start_trial(self._only(node.class_name).id, pivot)
            self._after_lab_edit()
            self._scaler.finish_trial(box, self._box(self._only(node.class_name).box), standing)
        self._shown = UprightTarget(subject, node, standing, pivot, box, parts, stray_ids)

    def move(self, pose: PivotPose) -> Cuboid:
        """Pose the target, and return its box as the player then reports it."""
        room_index, rotation = self._room_index(pose.box_center), quaternion(pose.yaw_deg, self.shown.standing)
        if self._extension:
            return self._box(self._extension.set_transform(self.target.id, pose.pivot, rotation, pose.scale))
        transform = {"position": to_unity(pose.pivot), "rotation": rotation}
        if self._scaler:
            if self._scaler.rescale(self.target.id, pose.pivot, pose.scale):
                self._after_lab_edit()
            self._scaler.moved_to(pose.pivot)
        elif own_scale := self.shown.found.local_scale:
            transform["scale"] = [pose.scale * value for value in own_scale]
        self._expand(self._graph.with_moved(self.target, transform, self._graph.rooms()[room_index]), "move the target")
        return self._box(self.target.box)

    def mask(self, camera: Camera, resolution: Resolution) -> Mask:
        """The target's pixels."""
        return self.cameras.instance_image(camera, resolution) == self.palette.target_color

    def _find(self, subject: Specimen) -> Node:
        node = self._graph.find(subject.node_id)
        if not (node and node.class_name == subject.class_name and node.is_placed):
            raise Unusable(f"the {subject.class_name} is not in the apartment at every load")
        return node

    def _spawn(self, subject: Specimen) -> Node:
        """Older players use a new node's pose only if it names a prefab, though they cannot look the name up."""
        name, park = subject.class_name, np.array(self.plan.overview.position)
        transform, room = {"position": to_unity(park), "rotation": quaternion(0)}, self._room_index(park)
        prefab, before = None if self._dialect is STOCK_2_3 else name, {node.id for node in self._graph.nodes}
        reply = self._client.expand_scene(self._graph.with_new(name, prefab, transform, self._graph.rooms()[room]))
        self._graph = Graph(self._client.environment_graph())
        new = [node for node in self._graph.of_class(name) if node.id not in before]
        self._is_untouched = not new
        if not (new and new[0].is_placed):
            raise Unusable(f"this player cannot spawn a {name} ({brief(reply.message, 80)})")
        return new[0]

    def _axes(self, node: Node, spawned: bool) -> tuple[Array, Array]:
        """Up and the front, in the object's own frame. Unless we know better, it faces its furniture's open side."""
        if spawned or node.prefab in traits().axes:
            axes = traits().axes.get(node.prefab, PrefabAxes())
            return np.array(axes.up), np.array(axes.front)
        return UP @ node.rotation, np.array(to_unity(self.plan.room_of(node).open_side_at(node))) @ node.rotation

    def _park(self, found: Node, standing: Array, going: Collection[int] = ()) -> tuple[Array, Cuboid]:
        """Stand the object in free air and take other nodes out. Returns its pivot and its box."""
        park = np.array(self.plan.overview.position)
        own_center = np.array(to_unity(self._box(found.box).center - found.position)) @ found.rotation
        pivot = park - from_unity(standing @ own_center)
        transform = {"position": to_unity(pivot), "rotation": quaternion(0, standing)}
        room = self._graph.rooms()[self._room_index(park)]
        self._expand(self._graph.with_moved(found, transform, room, going), f"move a {found.class_name}")
        box = self._box(self._only(found.class_name).box)
        if np.linalg.norm(box.center - park) > ARRIVAL_TOLERANCE_M:
            raise Unusable(f"the player ignored a move of the {found.class_name}")
        return pivot, box

    def _only(self, class_name: str) -> Node:
        if len(nodes := self._graph.of_class(class_name)) != 1:
            raise Unusable(f"the player has {len(nodes)} objects of class {class_name} where one was left")
        return nodes[0]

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
        self._graph = Graph(self._client.environment_graph())
        self.cameras.forget_pose()

    def _box(self, box: Cuboid | None) -> Cuboid:
        if box is None:
            raise self._client.fault("reports no box for the target")
        return box
