"""The environment graph: reading one, and writing the edits that `expand_scene` takes."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ocdgen.backends.virtualhome.boxes import Cuboid
from ocdgen.backends.virtualhome.client import Json, SimulatorFault
from ocdgen.backends.virtualhome.coordinates import from_unity
from ocdgen.backends.virtualhome.traits import traits
from ocdgen.scene import Array

NEW_NODE_ID = 1000
"""Older players take an id from here up to mean a new object. Every player then discards it."""
MAX_CARRIED_SIDE_M = 0.6
"""Edges are guessed from boxes, so something larger that is said to be on a small object is not."""
CARRIED_SLACK_M = 0.01
SHELL = ("floor", "ceiling", "wall")


def read_box(bounds: Json | None) -> Cuboid | None:
    """A `bounding_box` in our frame."""
    return Cuboid.around(from_unity(bounds["center"]), np.abs(bounds["size"])) if bounds else None


@dataclass(frozen=True, eq=False)
class Node:
    id: int
    class_name: str
    raw: Json

    @property
    def name(self) -> str:
        """Ours for its class."""
        return traits().names.get(self.class_name, self.class_name)

    @property
    def prefab(self) -> str:
        return self.raw.get("prefab_name") or ""

    @property
    def properties(self) -> list[str]:
        return self.raw.get("properties") or []

    @property
    def is_room(self) -> bool:
        return self.raw.get("category") == "Rooms"

    @property
    def is_shell(self) -> bool:
        return self.is_room or self.class_name in SHELL

    @property
    def is_small(self) -> bool:
        return bool(self.box and self.box.size.max() < MAX_CARRIED_SIDE_M)

    @property
    def is_placed(self) -> bool:
        """Whether it has a box and a transform, which is as it was at loading: the player never refreshes it."""
        return bool(self.box and self.box.size.min() > 0 and self.raw.get("obj_transform"))

    @property
    def position(self) -> Array:
        return from_unity(self.raw["obj_transform"]["position"])

    @cached_property
    def rotation(self) -> Array:
        """(3, 3), in Unity's frame."""
        return Rotation.from_quat(self.raw["obj_transform"]["rotation"]).as_matrix()

    @property
    def local_scale(self) -> list[float] | None:
        """Only 2.3 reports it."""
        return (self.raw.get("obj_transform") or {}).get("scale")

    @cached_property
    def box(self) -> Cuboid | None:
        return read_box(self.raw.get("bounding_box"))

    def encloses(self, other: "Node | None") -> bool:
        """Judged by the spheres round their boxes, since a turned box may be far too narrow."""
        if not (self.box and other and other.box):
            return False
        own, others = np.linalg.norm([self.box.size, other.box.size], axis=1) / 2
        return bool(others < own and np.linalg.norm(other.box.center - self.box.center) < own)


class Graph:
    """What `environment_graph` returned, in order of id."""

    def __init__(self, raw: Any) -> None:
        try:
            nodes = [Node(int(node["id"]), node["class_name"], node) for node in raw["nodes"]]
            self._edges = [(edge["from_id"], edge["relation_type"], edge["to_id"]) for edge in raw["edges"]]
        except (LookupError, TypeError, ValueError):
            raise SimulatorFault("The simulator sent a graph without nodes and edges") from None
        self.nodes = sorted(nodes, key=lambda node: node.id)
        self._by_id = {node.id: node for node in self.nodes}

    def find(self, node_id: int | None) -> Node | None:
        return None if node_id is None else self._by_id.get(node_id)

    def of_class(self, class_name: str) -> list[Node]:
        return [node for node in self.nodes if node.class_name == class_name]

    def rooms(self) -> list[Node]:
        return [node for node in self.nodes if node.is_room]

    def inside(self, room: Node) -> list[Node]:
        ids = {source for source, relation, target in self._edges if relation == "INSIDE" and target == room.id}
        return [node for node in self.nodes if node.id in ids]

    def holders(self, node: Node) -> list[Node]:
        """What a node is said to be on or in, its room aside."""
        return [holder for load, holder in self._loads if load is node]

    def carried_by(self, ids: Collection[int]) -> set[int]:
        """The ids of what would be left floating without those nodes, and of what that carries in turn."""
        carried = {load.id for load, holder in self._loads if holder.id in ids and _can_carry(holder, load)} - set(ids)
        return carried and carried | self.carried_by({*ids, *carried})

    def mistaken_for(self, going: Collection[int]) -> set[int]:
        """The ids that an older player would take away in place of some that are `going`.

        It matches nodes by their sequence of class names, from the last, so of a run of one class the last survives.
        """
        mistaken, following = set(), set[str]()
        for node in reversed(self.nodes):
            if node.id in going:
                following.add(node.class_name)
            elif node.class_name in following:
                mistaken.add(node.id)
            else:
                following = set()
        return mistaken

    @cached_property
    def _loads(self) -> list[tuple[Node, Node]]:
        pairs = ((self.find(load), self.find(to)) for load, relation, to in self._edges if relation in ("ON", "INSIDE"))
        return [(load, holder) for load, holder in pairs if load and holder and not holder.is_room]

    def without(self, ids: Collection[int]) -> Json:
        """The whole graph less some nodes. It has no transforms: they are stale, and would be applied."""
        kept = {node.id for node in self.nodes if node.id not in ids}
        return {
            "nodes": [
                {key: value for key, value in node.raw.items() if key != "obj_transform"}
                for node in self.nodes
                if node.id in kept
            ],
            "edges": [_edge(*edge) for edge in self._edges if edge[0] in kept and edge[2] in kept],
        }

    def with_new(self, class_name: str, prefab: str | None, transform: Json, room: Node) -> Json:
        """The whole graph and one more object."""
        graph, new_id = self.without(()), max(NEW_NODE_ID, self.nodes[-1].id + 1)
        node = {"id": new_id, "class_name": class_name, "prefab_name": prefab, "properties": [], "states": []}
        graph["nodes"].append(node | {"obj_transform": transform})
        graph["edges"].append(_edge(new_id, "INSIDE", room.id))
        return graph

    def with_moved(self, node: Node, transform: Json, room: Node, going: Collection[int] = ()) -> Json:
        """The whole graph, less those `going`, with one object at a new pose.

        Its node is echoed exactly: with another `prefab_name` the player would ignore the move, and report success.
        """
        graph = self.without(going)
        next(raw for raw in graph["nodes"] if raw["id"] == node.id)["obj_transform"] = transform
        graph["edges"] = [edge for edge in graph["edges"] if edge["from_id"] != node.id]
        graph["edges"].append(_edge(node.id, "INSIDE", room.id))
        return graph


def _can_carry(holder: Node, load: Node) -> bool:
    return bool(load.box and holder.box and load.is_small and load.box.low[1] > holder.box.low[1] - CARRIED_SLACK_M)


def _edge(source: int, relation: str, target: int) -> Json:
    return {"from_id": source, "to_id": target, "relation_type": relation}
