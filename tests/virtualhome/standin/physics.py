"""The actions of `unity_ext/`. The stand-in's colliders are the bounds of each part that it draws."""

import numpy as np

from .house import single
from .shapes import rotation_matrix

VERSION = {"version": "1.0.0", "protocol": 1}
TRIANGLES_IN_A_PART = 12


class Extension:
    def __init__(self, house):
        self._house, self._first_poses, self._colliders = house, {}, (None, None, None)

    def ocd_set_transform(self, arguments):
        thing = self._thing(arguments["id"])
        first_scale = self._first_poses.setdefault(thing, (thing.position, thing.rotation, thing.scale))[2]
        pose = np.array(single(arguments["position"])), single(arguments["rotation"])
        return self._posed(thing, *pose, arguments["scale"] * first_scale)

    def ocd_restore(self, arguments):
        thing = self._thing(arguments["id"])
        thing.paint = None
        return self._posed(thing, *self._first_poses.pop(thing, (thing.position, thing.rotation, thing.scale)))

    def ocd_set_material(self, arguments):
        self._thing(arguments["id"]).paint = tuple(arguments["color"])
        self._house.version += 1
        return {}

    def ocd_overlap(self, arguments):
        names, bounds = self._bounds()
        turn, half = rotation_matrix(arguments["rotation"]), np.array(arguments["half_size"])
        offsets, own = bounds.mean(axis=1) - arguments["center"], np.ptp(bounds, axis=1) / 2
        apart = (np.abs(offsets) > own + np.abs(turn) @ half) | (np.abs(offsets @ turn) > own @ np.abs(turn) + half)
        return {"colliders": sorted(set(names[~apart.any(axis=1)]))}

    def ocd_raycast(self, arguments):
        origins, directions = np.array(arguments["origins"]), np.array(arguments["directions"])
        directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        distances, _, normals = self._house.trace(origins, directions, [self._house.find(arguments.get("ignore_id"))])
        normals = normals * -np.sign((normals * directions).sum(axis=1, keepdims=True))
        return {"distances": [None if np.isinf(d) else d for d in single(distances)], "normals": single(normals)}

    def _thing(self, node_id):
        if not (thing := self._house.find(node_id)):
            raise ValueError(f"no node has id {node_id}")
        return thing

    def _posed(self, thing, position, rotation, scale):
        self._house.loosen(thing)
        thing.position, thing.rotation, thing.scale = position, rotation, scale
        for part in self._house.loose:
            part.refresh_box()
        self._house.version += 1
        return {"bounding_box": thing.node["bounding_box"]}

    def _bounds(self):
        things = [thing for thing in self._house.things if thing.scenery is not None]
        if self._colliders[0] != len(things):
            names, bounds = [], []
            for thing in things:
                is_lathed = len(thing.scenery) % TRIANGLES_IN_A_PART
                parts = thing.scenery.reshape(-1, 3 * (len(thing.scenery) if is_lathed else TRIANGLES_IN_A_PART), 3)
                names += [thing.node["prefab_name"]] * len(parts)
                bounds.append(np.stack([parts.min(axis=1), parts.max(axis=1)], axis=1))
            self._colliders = (len(things), np.array(names), np.concatenate(bounds))
        return self._colliders[1:]
