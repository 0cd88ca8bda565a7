"""A loaded apartment: its objects, the graph that describes them, and `expand_scene`."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import models, shapes
from .optics import Mesh

BLACK, WHITE, COLOURS = 0, 511, 510
FIRST_ID, FIRST_NEW_ID = 11, 1000
NO_ROTATION = [0.0, 0.0, 0.0, 1.0]
PAST_A_SURFACE = 1e-4


class Fatal(Exception):
    """What ends the real player's one coroutine."""


@dataclass(eq=False)
class Thing:
    node: dict
    """What the graph says. Its `obj_transform` is never refreshed."""
    room: "Thing | None"
    colour: int
    scenery: np.ndarray | None = None
    """What is drawn of it, until it is moved."""
    model: models.Model | None = None
    """For an object that can be moved, and is then drawn at its position, rotation and scale."""
    parent: "Thing | None" = None
    """It moves with that, in whose frame its model is."""
    spawned: bool = False
    position: np.ndarray | None = None
    rotation: list | None = None
    scale: np.ndarray | None = None
    paint: tuple | None = None

    @property
    def name(self):
        return self.node["class_name"]

    @cached_property
    def albedo(self):
        return np.random.default_rng(zlib.crc32(self.node["prefab_name"].encode())).uniform(0.15, 1, 3)

    def to_world(self, points):
        frame = self.parent or self
        return (points * frame.scale) @ shapes.rotation_matrix(frame.rotation).T + frame.position

    def refresh_box(self):
        corners = self.to_world(self.model.collider)
        size = np.abs(corners[-1] - corners[0]) if self.model.is_obstacle else np.ptp(corners, axis=0)
        self.node["bounding_box"] = {"center": single(corners.mean(axis=0)), "size": single(size)}


def single(values):
    return np.asarray(values, np.float32).tolist()


def palette(colour):
    return [(colour >> shift & 7) / 7 for shift in (6, 3, 0)]


class Blueprint:
    """An apartment's graph with the geometry drawn for it, shared by every load."""

    def __init__(self, graph):
        self.graph = graph
        rooms = {node["id"]: node for node in graph["nodes"] if node["category"] == "Rooms"}
        self.room_ids = {node["id"]: min(rooms) for node in graph["nodes"] if node["id"] not in rooms}
        self.room_ids |= {edge["from_id"]: edge["to_id"] for edge in graph["edges"] if edge["to_id"] in rooms}
        holes = [shapes.extent(node) for node in graph["nodes"] if node["class_name"] in ("window", "doorjamb")]
        self.movable = {node["id"]: node for node in graph["nodes"] if node["class_name"] in models.MODELS}
        self.models = {key: models.node_model(node) for key, node in self.movable.items()}
        loads, self.scenery = [shapes.extent(node) for node in self.movable.values()], {}
        for node in graph["nodes"]:
            if model := self.models.get(node["id"]):
                self.scenery[node["id"]] = _as_placed(model, node)
            elif node["id"] not in rooms:
                center = rooms[self.room_ids[node["id"]]]["bounding_box"]["center"]
                self.scenery[node["id"]] = shapes.scenery(node, center, holes, loads)
        self.pots = {}
        """By a coffee pot's id, its maker's. They share a colour, even where the artist has set them apart."""
        makers = [node for node in graph["nodes"] if node["class_name"] == "coffeemaker"]
        for pot in (node for node in graph["nodes"] if makers and node["class_name"] == "coffeepot"):
            self.pots[pot["id"]] = makers[0]["id"]
            if np.linalg.norm(np.subtract(*(n["obj_transform"]["position"] for n in (pot, makers[0])))) < 0.2:
                self.models[pot["id"]] = models.pot_model(self.models[makers[0]["id"]])
                self.scenery[pot["id"]] = _as_placed(self.models[pot["id"]], makers[0])


def _as_placed(model, node):
    transform = node["obj_transform"]
    return (model.triangles * model.scale) @ shapes.rotation_matrix(transform["rotation"]).T + transform["position"]


class House:
    def __init__(self, blueprint, is_2_3, rng):
        self.is_2_3, self._spare_colours = is_2_3, list(rng.permutation(COLOURS) + 1)
        by_id = {}
        for node in blueprint.graph["nodes"]:
            model = blueprint.models.get(node["id"])
            pose = {key: node["obj_transform"][key] for key in ("position", "rotation")}
            scale = model.scale if model else np.ones(3)
            transform = pose | ({"scale": scale.tolist()} if is_2_3 else {})
            shared = {"wall": BLACK, "floor": WHITE, "ceiling": WHITE}.get(node["class_name"])
            colour = WHITE if node["category"] == "Rooms" else self._spare_colours.pop() if shared is None else shared
            scenery = blueprint.scenery.get(node["id"])
            thing = by_id[node["id"]] = Thing(node | {"obj_transform": transform}, None, colour, scenery, model)
            thing.position, thing.rotation, thing.scale = np.array(pose["position"]), pose["rotation"], scale
        for key, room in blueprint.room_ids.items():
            by_id[key].room = by_id[room]
        for pot, maker in blueprint.pots.items():
            by_id[pot].colour, by_id[pot].parent = by_id[maker].colour, by_id[maker] if by_id[pot].model else None
        self.things = list(by_id.values())
        self.edges = [
            (by_id[edge["from_id"]], edge["relation_type"], by_id[edge["to_id"]]) for edge in blueprint.graph["edges"]
        ]
        self._next_id = max(by_id) + 1
        self._scenery_mesh = None
        self.version = 0
        """Changes whenever the picture would."""

    @property
    def loose(self):
        """What has been moved or spawned, with its parts."""
        return [thing for thing in self.things if thing.model and thing.scenery is None]

    def loosen(self, thing):
        """Take an object out of the scenery, to be drawn wherever it is put."""
        if thing.model is None or thing.parent:
            raise NotImplementedError("the stand-in moves only whole objects of the targets' classes")
        if thing.scenery is not None:
            for part in self.things:
                if thing in (part, part.parent):
                    part.scenery = None
            self.edges, self._scenery_mesh = [edge for edge in self.edges if edge[0] is not thing], None

    def find(self, node_id):
        return next((thing for thing in self.things if thing.node["id"] == node_id), None)

    def graph(self):
        alive = set(self.things)
        edges = [*self.edges, *((thing, "INSIDE", thing.room) for thing in self.loose)]
        return {
            "nodes": [thing.node for thing in self.things],
            "edges": [
                {"from_id": source.node["id"], "to_id": target.node["id"], "relation_type": relation}
                for source, relation, target in edges
                if source in alive and target in alive
            ],
        }

    def rebuild_graph(self):
        """Ids count up again in hierarchy order, and transforms are read afresh."""
        rooms = [thing for thing in self.things if thing.room is None]
        self.things.sort(key=lambda thing: rooms.index(thing.room or thing))
        for number, thing in enumerate(self.things, FIRST_ID):
            thing.node["id"] = number
        for thing in self.loose:
            thing.node["obj_transform"] = self._transform(thing.parent or thing)
            thing.refresh_box()
        self._next_id, self._scenery_mesh = FIRST_ID + len(self.things), None

    def expand(self, graph, prefabs):
        """The problems by kind. `prefabs` gives the prefab, if any, that the player can load for a class."""
        nodes = {node["id"]: node for node in graph["nodes"]}
        if len(nodes) < len(graph["nodes"]) or any(edge["to_id"] not in nodes for edge in graph["edges"]):
            raise KeyError("The given key was not present in the dictionary.")
        matches, problems = self._align(graph["nodes"]), {}
        self._remove(set(self.things) - set(matches.values()))
        for node in graph["nodes"]:
            thing, transform = matches.get(node["id"]), node.get("obj_transform")
            if thing and not (transform and node.get("prefab_name") == thing.node["prefab_name"]):
                continue
            holders = {
                edge["relation_type"]: matches.get(edge["to_id"])
                for edge in reversed(graph["edges"])
                if edge["from_id"] == node["id"]
            }
            if thing:
                self._pose(thing, transform, holders.get("INSIDE"))
            elif not self.is_2_3 and node["id"] < FIRST_NEW_ID:
                problems.setdefault("unaligned_ids", []).append(node["id"])
            elif not self._spawn(node, holders, prefabs(node["class_name"])):
                problems.setdefault("unplaced", []).append(f"{node['class_name']}.{node['id']}")
        self.version += 1
        return problems

    def refresh(self):
        rooms = [shapes.extent(thing.node) for thing in self.things if thing.room is None]
        for thing in self.loose:
            thing.refresh_box()
            center = thing.node["bounding_box"]["center"]
            if not any(np.all(low <= center) and np.all(center <= high) for low, high in rooms):
                raise Fatal("an object's box centre is in no room")

    def trace(self, origins, directions, ignore=()):
        """Distances, the index among `things` of what was hit, and unoriented normals."""
        if self._scenery_mesh is None:
            self._scenery_mesh = self._mesh({thing: thing.scenery for thing in self.things})
        distances, faces = self._scenery_mesh.trace(origins, directions)
        owners, normals = self._scenery_mesh.owners[faces], self._scenery_mesh.normals[faces]
        origins, directions = np.broadcast_arrays(origins, directions)
        for thing in self.loose:
            if (thing.parent or thing) not in ignore:
                triangles = thing.to_world(thing.model.triangles)
                near = _may_hit(origins, directions, triangles.reshape(-1, 3))
                mesh = self._mesh({thing: triangles})
                reach, faces = mesh.trace(origins[near], directions[near])
                nearer = reach < distances[near]
                rays, faces = near[nearer], faces[nearer]
                distances[rays], owners[rays], normals[rays] = reach[nearer], mesh.owners[faces], mesh.normals[faces]
        return distances, owners, normals

    def trace_past_glass(self, origins, directions, first_hits):
        """The same for the first opaque surface, given what `trace` found."""
        distances, owners, normals = (part.copy() for part in first_hits)
        is_glass = np.array([*(thing.name in models.TRANSPARENT for thing in self.things), False])
        while len(rays := np.flatnonzero(is_glass[owners])):
            start = distances[rays] + PAST_A_SURFACE
            further, owners[rays], normals[rays] = self.trace(
                origins[rays] + start[:, None] * directions[rays], directions[rays]
            )
            distances[rays] = start + further
        return distances, owners, normals

    def _mesh(self, triangles_by_thing):
        numbers = {thing: number for number, thing in enumerate(self.things)}
        parts = {numbers[thing]: part for thing, part in triangles_by_thing.items() if part is not None}
        return Mesh(np.concatenate(list(parts.values())), np.repeat(list(parts), [len(p) for p in parts.values()]))

    def _align(self, nodes):
        """Things by the id that was sent. Older players match class names, starting from the last node."""
        if self.is_2_3:
            by_id = {thing.node["id"]: thing for thing in self.things}
            return {node["id"]: by_id[node["id"]] for node in nodes if node["id"] in by_id}
        matches, left = {}, list(self.things)
        for node in reversed(nodes):
            if node["id"] >= FIRST_NEW_ID and left[-1].name != node["class_name"]:
                continue
            while left and left[-1].name != node["class_name"]:
                left.pop()
            if left:
                matches[node["id"]] = left.pop()
        return matches

    def _remove(self, gone):
        if gone:
            self.things = [thing for thing in self.things if thing not in gone and thing.parent not in gone]
            self._scenery_mesh = None

    def _pose(self, thing, transform, holder):
        if thing.room is None and not thing.spawned:
            return
        if thing.scenery is not None and transform == thing.node["obj_transform"]:
            return
        self.loosen(thing)
        thing.position, thing.rotation = np.array(single(transform["position"])), single(transform["rotation"])
        if self.is_2_3 and transform.get("scale"):
            thing.scale = np.array(single(transform["scale"]))
        thing.room = (holder.room or holder) if holder else thing.room

    def _spawn(self, node, holders, prefab):
        transform, holder = node.get("obj_transform"), holders.get("INSIDE")
        if not (prefab and (holder or holders.get("ON"))):
            return False
        model = models.prefab_model(node["class_name"], prefab)
        if not (transform and holder and (self.is_2_3 or node.get("prefab_name"))):
            holder = holders.get("ON") or next(thing for thing in self.things if thing.name == "kitchentable")
            above = np.add(holder.node["bounding_box"]["center"], (0, holder.node["bounding_box"]["size"][1], 0))
            drop = self.trace([above], [(0, -1, 0)])[0][0] + (model.collider * model.scale)[:, 1].min()
            transform = {"position": above - (0, drop, 0), "rotation": NO_ROTATION}
        thing = self._append(node["class_name"], prefab, self._spare_colours.pop(), model=model)
        thing.scale, thing.spawned = model.scale, True
        self._pose(thing, transform, holder)
        thing.node["obj_transform"] = self._transform(thing)
        thing.refresh_box()
        if thing.name == "coffeemaker":
            pot = self._append("coffeepot", "Pot", thing.colour, model=models.pot_model(model), parent=thing)
            pot.room, pot.node, pot.spawned = thing.room, thing.node | pot.node, True
        return True

    def _append(self, class_name, prefab, colour, **state):
        node = {"id": self._next_id, "category": prefab, "class_name": class_name, "prefab_name": prefab}
        self.things.append(Thing(node | {"properties": ["GRABBABLE"], "states": []}, None, colour, **state))
        self._next_id += 1
        return self.things[-1]

    def _transform(self, thing):
        scale = {"scale": single(thing.scale)} if self.is_2_3 else {}
        return {"position": single(thing.position), "rotation": thing.rotation, **scale}


def _may_hit(origins, directions, points):
    """The numbers of the rays that pass through the sphere round some points."""
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    radius = np.linalg.norm(points - center, axis=1).max()
    offsets = center.astype("f4") - origins
    along, reach = np.einsum("ij,ij->i", offsets, directions), np.einsum("ij,ij->i", offsets, offsets)
    return np.flatnonzero(reach - along**2 / np.einsum("ij,ij->i", directions, directions) <= 1.1 * radius**2)
