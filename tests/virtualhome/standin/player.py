"""The actions of each build of the player, with their quirks and with faults to order."""

import json
from dataclasses import dataclass, field

import numpy as np

from . import models, optics, physics, shapes
from .house import WHITE, Fatal, House, palette

DIALECTS = ("2.3", "2.2", "lab")
_COMMON = {"idle", "environment_graph", "expand_scene", "instance_colors"}
_COMMON |= {"camera_count", "add_camera", "camera_data", "camera_image"}
_ACTIONS = {
    "2.3": _COMMON | {"clear", "environment", "update_camera", "set_time", "activate_physics"},
    "2.2": _COMMON | {"reset"},
    "lab": _COMMON | {"reset", "instance_colors_and_prefab", "modify_MMobjectTransform", "MMdeleteCamera"},
}
_MODES = ("normal", "seg_inst", "seg_class", "depth", "flow", "albedo", "illumination", "surf_normals")
SCENE_CAMERAS, HONEST_MOVES = 5, 8
GLASS_OPACITY = 0.6
LIGHT = np.array([0.35, 0.85, 0.4])


@dataclass
class Faults:
    stall_at_photo: int | None = None
    """Counting colour images of a moved or spawned object from 1, as do the next two."""
    exit_at_photo: int | None = None
    blank_from_photo: int | None = None
    grouped: list = field(default_factory=list)
    """Prefabs that have the colour of the kitchen counter, as objects in one group do."""
    stuck: list = field(default_factory=list)
    """Prefabs whose moves are ignored, though the reply says success."""
    unlisted_twin: bool = False
    """Floors are drawn in a moved object's colour, though `instance_colors` does not say so."""
    ignores_scale: bool = False
    sinks_by: float = 0.0
    """Every move after the first few leaves the object this much too low."""
    fov: float | None = None


@dataclass
class Photo:
    """The truth behind a colour image of a moved or spawned object."""

    camera: np.ndarray
    points: np.ndarray
    drop: float
    scale: np.ndarray
    """Along each of its own axes, as a multiple of the scale that it came with."""
    tilt_deg: float
    others_of_its_class: int
    prefab: str
    spawned: bool


class Exit(Exception):
    """The process should die without answering."""


class Player:
    """A 2.3 player is the released one, which cannot spawn from the furniture pack, unless it is `rebuilt`."""

    def __init__(self, blueprints, dialect="2.3", extension=False, faults=None, rebuilt=False):
        self.blueprints, self.dialect, self.has_extension = blueprints, dialect, extension
        self.has_pack = rebuilt or dialect != "2.3"
        self.faults = faults or Faults()
        self.actions, self.photos, self.fatal = [], [], None
        self._rng, self._moves = np.random.default_rng(), 0
        self.house = None
        if dialect != "2.3":
            self._load(0)

    def handle(self, request):
        action, ints, strings = request.get("action"), request.get("intParams"), request.get("stringParams")
        self.actions.append(action)
        self._daylight = max(self._daylight - 0.001, 0.5) if self.house and self.dialect == "2.3" else 1.0
        if self.has_extension and action.startswith("ocd_"):
            reply = self._extension_reply(action, strings)
        elif action not in _ACTIONS[self.dialect]:
            reply = {"success": False, "message": f"Unknown action {action}"}
        else:
            try:
                reply = getattr(self, action)(ints, strings)
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                raise Fatal(f"{action}: {error!r}") from error
        return {"id": request.get("id"), "success": True, "message": None, "value": 0, "message_list": None} | reply

    def idle(self, ints, strings):
        return {"message": ""}

    def MMdeleteCamera(self, ints, strings):
        return {"message": "New camera has been deleted"}

    def activate_physics(self, ints, strings):
        raise Fatal("physics cannot be turned off again")

    def clear(self, ints, strings):
        self.house = None
        return {"success": False, "message": "Unknown action "}

    def environment(self, ints, strings):
        if self.house or not 0 <= ints[0] < 50:
            raise Fatal("a bad scene index, or a second house without 'clear'")
        self._load(ints[0])
        return {"message": ""}

    def reset(self, ints, strings):
        if not 0 <= ints[0] < 7:
            return {"success": False, "message": "Invalid scene index"}
        self._load(ints[0])
        return {"message": json.dumps(self.house.graph()) if self.dialect == "lab" else ""}

    def set_time(self, ints, strings):
        self._daylight = 1 - abs(json.loads(strings[0])["hours"] - 12) / 24
        return {}

    def environment_graph(self, ints, strings):
        if self._graph_dropped:
            self.house.rebuild_graph()
            self._graph_dropped = False
        return {"message": json.dumps(self.house.graph())}

    def expand_scene(self, ints, strings):
        if self._graph_dropped:
            self.environment_graph(ints, strings)
        try:
            json.loads(strings[0])
            graph = json.loads(strings[1])
            for node in graph["nodes"]:
                self._misread(node)
            problems = self.house.expand(graph, self._prefab)
        except (LookupError, ValueError) as error:
            return {"success": False, "message": f"Error processing input graph: {error}"}
        try:
            self.house.refresh()
        except Fatal as error:
            if self.dialect == "2.3":
                raise
            return {"success": False, "message": f"Error processing input graph: {error}"}
        return {"success": not problems, "message": json.dumps(problems)}

    def instance_colors(self, ints, strings):
        key = "prefab_name" if self.dialect == "lab" else "id"
        return {"message": json.dumps({thing.node[key]: _listed(thing) for thing in self.house.things})}

    def instance_colors_and_prefab(self, ints, strings):
        if self._graph_dropped:
            raise Fatal("colours were asked for before the graph, which leaves the player without a graph creator")
        pairs = {t.node["id"]: {"Item1": _listed(t), "Item2": t.node["prefab_name"]} for t in self.house.things}
        return {"message": json.dumps(pairs)}

    def modify_MMobjectTransform(self, ints, strings):
        edit = json.loads(strings[0])
        if self._graph_dropped:
            self.environment_graph(ints, strings)
        if thing := self.house.find(edit["nodeid"]):
            self.house.loosen(thing)
            position, scale = self._first_edits.setdefault(edit["nodeid"], (thing.position, thing.scale))
            thing.position, thing.scale = position + _xyz(edit["position"]), scale + _xyz(edit["scaling"])
            self._cameras[-1].look_at(thing.position)
            self._graph_dropped = True
            self.house.version += 1
        return {"message": "MMobj transform has been modified"}

    def camera_count(self, ints, strings):
        return {"value": len(self._existing_cameras())}

    def add_camera(self, ints, strings):
        self._existing_cameras().append(self._camera(json.loads(strings[0])))
        return {"message": f"New camera created. Id:{len(self._cameras) - 1}"}

    def update_camera(self, ints, strings):
        if ints[0] < 0:
            raise Fatal("a negative camera index")
        if ints[0] >= len(self._existing_cameras()):
            return {"success": False, "message": "The camera index is not valid"}
        camera = self._camera(json.loads(strings[0]))
        camera.pass_fov, self._cameras[ints[0]] = self._cameras[ints[0]].pass_fov, camera
        return {"message": "Camera updated"}

    def camera_data(self, ints, strings):
        return {"message": json.dumps([self._existing_cameras()[index].data(index) for index in ints])}

    def camera_image(self, ints, strings):
        if not all(0 <= index < len(self._existing_cameras()) for index in ints):
            return {"success": False, "message": "Invalid parameters"}
        settings = {"mode": "normal", "image_width": 640, "image_height": 480} | json.loads(strings[0])
        if settings["mode"] not in _MODES:
            return {"success": False, "message": "The current camera mode does not exist"}
        return {"message_list": [self._image(self._cameras[index], **settings) for index in ints]}

    def _load(self, scene):
        self.house = House(self.blueprints[scene % len(self.blueprints)], self.dialect == "2.3", self._rng)
        for thing in self.house.things:
            if thing.node["prefab_name"] in self.faults.grouped:
                thing.colour = next(other.colour for other in self.house.things if other.name == "kitchencounter")
        self._cameras = [optics.Camera(np.array([0.0, 2, 0]), (30, 0, 0), 60) for _ in range(SCENE_CAMERAS)]
        self._extension, self._first_edits = physics.Extension(self.house), {}
        self._graph_dropped, self._view, self._daylight = False, (None, None), 1.0

    def _existing_cameras(self):
        if self.house is None:
            raise Fatal("a camera call before the first 'environment'")
        return self._cameras

    def _camera(self, settings):
        fov = self.faults.fov or (settings.get("field_view", 40) if self.dialect == "2.3" else 60)
        near = 0.001 if self.dialect == "lab" else 0.3
        return optics.Camera(_xyz(settings["position"]), tuple(_xyz(settings["rotation"])), fov, near)

    def _prefab(self, class_name):
        """Only 2.3 can look a name up, and the stand-in knows no name but each class's first."""
        can_load = class_name in (models.MODELS if self.has_pack else models.OUTSIDE_THE_PACK)
        return models.first_prefab(class_name) if can_load else None

    def _misread(self, node):
        if not (transform := node.get("obj_transform")):
            return
        self._moves += 1
        if self.faults.ignores_scale:
            transform.pop("scale", None)
        if self._moves > HONEST_MOVES:
            transform["position"][1] -= self.faults.sinks_by
        if node.get("prefab_name") in self.faults.stuck:
            del node["obj_transform"]

    def _extension_reply(self, action, strings):
        try:
            if action == "ocd_version":
                return {"message": json.dumps(physics.VERSION)}
            return {"message": json.dumps(getattr(self._extension, action)(json.loads(strings[0])))}
        except Exception as error:
            return {"success": False, "message": f"Error in {action}: {error}"}

    def _image(self, camera, mode, image_width, image_height):
        camera.pass_fov = camera.pass_fov or camera.fov
        target = next((thing for thing in reversed(self.house.loose) if not thing.parent), None)
        if mode == "normal" and target:
            self._note_photo(camera, target)
        shape = (image_height, image_width)
        if self.faults.blank_from_photo is not None and len(self.photos) >= self.faults.blank_from_photo:
            return optics.exr(np.zeros(shape)) if mode == "depth" else optics.png(np.full((*shape, 3), 205, np.uint8))
        first, opaque = self._trace(camera, camera.fov if mode == "normal" else camera.pass_fov, shape)
        if mode == "depth":  # The depth texture holds opaque objects only.
            return optics.exr(np.minimum(opaque[0] + camera.near, optics.FAR).reshape(shape))
        things, sky = self.house.things, (0, 0, 0)
        if mode == "normal":
            albedo = np.array([*(thing.paint or thing.albedo for thing in things), sky], "f4")
            front, back = (
                albedo[owners] * (0.4 + 0.6 * np.abs(normals @ LIGHT))[:, None]
                for _, owners, normals in (first, opaque)
            )
            mixed = back + GLASS_OPACITY * (front - back)
            return optics.png((mixed * 250 * self._daylight).astype(np.uint8).reshape(*shape, 3))
        twin = target.colour if self.faults.unlisted_twin and target else None
        colours = np.array([*(twin if twin and t.name == "floor" else t.colour for t in things), 0])
        table = np.rint(255 * np.transpose(palette(colours))).astype(np.uint8)
        return optics.png(table[first[1]].reshape(*shape, 3))

    def _trace(self, camera, fov, shape):
        """The first hits and the first opaque ones, from the near plane. The passes of one view share their rays."""
        key = (self.house.version, tuple(camera.position), camera.euler, fov, shape)
        if self._view[0] != key:
            rays = camera.rays(fov, *shape[::-1])
            origins = camera.position.astype("f4") + camera.near * rays
            first = self.house.trace(origins, rays)
            self._view = (key, (first, self.house.trace_past_glass(origins, rays, first)))
        return self._view[1]

    def _note_photo(self, camera, thing):
        points = thing.to_world(thing.model.triangles).reshape(-1, 3)
        # From a little above, so that an object sunk into its support has a negative drop. Its upper points
        # stay where they are, or one that is just under a cupboard would start inside it.
        within = np.concatenate([points + share * (points.mean(axis=0) - points) * (1, 0, 1) for share in (0, 0.5, 1)])
        highest = max(within[:, 1].max(), within[:, 1].min() + 0.02)
        raised = np.minimum(highest - within[:, 1], 0.02)
        drop = (self.house.trace(within + np.outer(raised, (0, 1, 0)), [(0, -1, 0)], ignore=[thing])[0] - raised).min()
        rise, sides = shapes.rotation_matrix(thing.rotation)[1], np.ptp(thing.model.collider * thing.scale, axis=0)
        upness = np.abs(rise[sides < 1.5 * sides.min()]).max() if thing.name in models.FLAT else rise @ thing.model.up
        others = sum(other.name == thing.name for other in self.house.things) - 1
        scale, tilt = thing.scale / thing.model.scale, np.degrees(np.arccos(min(upness, 1)))
        prefab = thing.node["prefab_name"]
        self.photos.append(Photo(camera.position, points, drop, scale, tilt, others, prefab, thing.spawned))
        if len(self.photos) == self.faults.stall_at_photo:
            raise Fatal("stalled as ordered")
        if len(self.photos) == self.faults.exit_at_photo:
            raise Exit


def _listed(thing):
    """A spawned object's parts are drawn in its colour, and reported as white."""
    return palette(WHITE if thing.spawned and thing.parent else thing.colour)


def _xyz(vector):
    return np.array([vector[axis] for axis in "xyz"], np.float32).astype(float)
