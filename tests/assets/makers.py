"""Small meshes, configs and libraries for the tests, written from scratch."""

import base64
import io
import json
import zipfile

import numpy as np
import trimesh
from PIL import Image

RED, GREEN, BLUE, YELLOW = (220, 20, 20), (20, 200, 20), (20, 20, 220), (230, 220, 20)
TABLE = 'size_m = 0.16\nrooms = ["study"]\nsupports = ["desk"]\n'
QUAD = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nusemtl paint\nf 1/1 2/2 3/3 4/4\n"


def png(pixels=((RED, GREEN), (BLUE, YELLOW)), zoom=16):
    """By default red at the top left, and blue below it."""
    file = io.BytesIO()
    Image.fromarray(np.array(pixels, np.uint8).repeat(zoom, 0).repeat(zoom, 1)).save(file, "PNG")
    return file.getvalue()


def written(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def box(size=(4, 2, 1), at=(0, 0, 0)):
    return trimesh.creation.box(size).apply_translation(at)


def textured_obj(folder, mtl="newmtl paint\nKd 0 0 0\nmap_Kd print.png\n"):
    (folder / "print.png").write_bytes(png())
    (folder / "card.mtl").write_text(mtl)
    (folder / "card.obj").write_text("mtllib card.mtl\n" + QUAD)
    return folder / "card.obj"


def gltf(folder, edit=lambda tree: None):
    """An upright square with the four-colour print. `edit` may change its JSON."""
    positions = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 0, 0), (1, 1, 0), (0, 1, 0)], "<f4")
    uv = np.column_stack([positions[:, 0], 1 - positions[:, 1]]).astype("<f4")
    tree = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "the%20print.png"}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 72, "componentType": 5126, "count": 6, "type": "VEC2"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 120}],
        "buffers": [{"uri": "card.bin", "byteLength": 120}],
    }
    edit(tree)
    (folder / "card.bin").write_bytes(positions.tobytes() + uv.tobytes())
    (folder / "the print.png").write_bytes(png())
    (folder / "card.gltf").write_text(json.dumps(tree))
    return folder / "card.gltf"


class Gltf:
    """A glTF file, put together from arrays."""

    COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
    TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}

    def __init__(self):
        self.tree, self.buffer = {"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}, b""

    def add(self, kind, **entry):
        self.tree.setdefault(kind, []).append(entry)
        return len(self.tree[kind]) - 1

    def view(self, content, **more):
        start, self.buffer = len(self.buffer), self.buffer + content + bytes(-len(content) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(content), **more)

    def accessor(self, values, dtype="float32", **more):
        values = np.array(values, dtype).reshape(len(values), -1)
        shape = {"count": len(values), "type": self.TYPES[values.shape[1]], "componentType": self.COMPONENTS[dtype]}
        return self.add("accessors", **{"bufferView": self.view(values.tobytes())} | shape | more)

    def texture(self, image=None, **sampler):
        source = self.add("images", bufferView=self.view(image or png()), mimeType="image/png")
        return {"index": self.add("textures", source=source, sampler=self.add("samplers", **sampler))}

    def material(self, color=(1, 1, 1, 1), texture=None, **more):
        finish = {"baseColorFactor": color, "metallicFactor": 0} | ({"baseColorTexture": texture} if texture else {})
        return self.add("materials", **{"pbrMetallicRoughness": finish} | more)

    def node(self, primitive=None, **more):
        mesh = {"mesh": self.add("meshes", primitives=[primitive])} if primitive else {}
        self.tree["scenes"][0]["nodes"].append(self.add("nodes", **mesh, **more))
        return self.tree["scenes"][0]["nodes"][-1]

    def square(self, material=None, tiles=1, **attributes):
        """The primitive of an upright unit square."""
        corners = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
        uv = self.accessor((corners[:, :2] * (1, -1) + (0, 1)) * tiles)
        attributes = {"POSITION": self.accessor(corners), "TEXCOORD_0": uv} | attributes
        return {"attributes": attributes, "indices": self.accessor([0, 1, 2, 0, 2, 3], "uint8"), "material": material}

    def solid(self, mesh, material=None):
        """The primitive of a trimesh."""
        indices = self.accessor(mesh.faces.ravel(), "uint32")
        return {"attributes": {"POSITION": self.accessor(mesh.vertices)}, "indices": indices, "material": material}

    def write(self, path):
        uri = "data:application/gltf-buffer;base64," + base64.b64encode(self.buffer).decode()
        return written(path, json.dumps(self.tree | {"buffers": [{"uri": uri, "byteLength": len(self.buffer)}]}))


def config_file(folder, meshes=("thing.stl",), table=TABLE, name="stapler"):
    """A config with one own class. A mesh that is not there yet is a box, different for each name."""
    for index, mesh in enumerate(meshes):
        if not (folder / mesh).exists():
            box((4, 2, 1 + index / 10)).export(folder / mesh)
    head = 'resolution = "320x256"\napartments = [0]\n'
    (folder / "lab.toml").write_text(f"{head}[classes.{name}]\nmeshes = {json.dumps(list(meshes))}\n{table}")
    return folder / "lab.toml"


WIDTH, HEIGHT, DEPTH = 4.6, 2.7, 4.0
TURN = trimesh.transformations.rotation_matrix


def slab(low, high):
    return trimesh.creation.box(bounds=(low, high))


def lounge_nodes():
    """By node. The table is inside out and stands askew; the window is 1.2 m square, in the wall at z = 0."""
    table = box((1.2, 0.04, 0.7)).apply_transform(TURN(np.radians(30), (0, 1, 0))).apply_translation((2.3, 0.48, 2.2))
    table.invert()
    walls = [
        slab((-0.2, 0, 0), (0, HEIGHT, DEPTH)),
        slab((0, 0, DEPTH), (WIDTH, HEIGHT, DEPTH + 0.2)),
        *(slab((left, 0, -0.2), (right, HEIGHT, 0)) for left, right in ((0, 3), (4.2, WIDTH))),
        *(slab((3, low, -0.2), (4.2, high, 0)) for low, high in ((0, 1), (2.2, HEIGHT))),
    ]
    return {
        "Floor": slab((0, -0.2, 0), (WIDTH, 0, DEPTH)),
        "Ceiling": slab((0, HEIGHT, 0), (WIDTH, HEIGHT + 0.2, DEPTH)),
        "Walls": trimesh.util.concatenate(walls),
        "Fourth wall": slab((WIDTH, 0, 0), (WIDTH + 0.2, HEIGHT, DEPTH)),
        "Table": table,
        "Leg": slab((2.2, 0, 2.1), (2.4, 0.46, 2.3)),
        "Seat, left": slab((0.2, 0, 1.2), (0.9, 0.42, 3)),
        "Back": slab((0, 0, 1.2), (0.15, 0.85, 3)),
        "Shelves": trimesh.util.concatenate([slab((1.5, y, 3.7), (2.5, y + 0.03, DEPTH)) for y in (0.6, 1.0)]),
        "Mug.001": slab((1.55, 1.03, 3.9), (1.63, 1.12, 3.98)),
    }


def room_file(path, nodes=None, pose=None, lights=()):
    file, colors = Gltf(), {"Floor": (0.3, 0.2, 0.1, 1), "Table": (0.6, 0.45, 0.3, 1), "Seat, left": (0.2, 0.3, 0.5, 1)}
    placed = {} if pose is None else {"matrix": pose.T.ravel().tolist()}
    for name, mesh in (nodes or lounge_nodes()).items():
        file.node(file.solid(mesh, file.material(colors.get(name, (0.6, 0.6, 0.55, 1)))), name=name, **placed)
    file.tree["extensions"] = {"KHR_lights_punctual": {"lights": [light for light, _ in lights]}}
    for number, (_, position) in enumerate(lights):
        file.node(translation=position, extensions={"KHR_lights_punctual": {"light": number}})
    return file.write(path)


def table_mesh():
    """1.6 by 0.75 by 0.9, with a ledge on the left fifth of its top."""
    legs = [box((0.05, 0.7, 0.05), (x, 0.35, z)) for x in (-0.75, 0.75) for z in (-0.4, 0.4)]
    top, ledge = box((1.6, 0.03, 0.9), (0, 0.715, 0)), box((0.32, 0.02, 0.9), (-0.64, 0.74, 0))
    return trimesh.util.concatenate([*legs, top, ledge])


MUG, PHONES = "Kator Legaz#coffee-mug", ("Blend Swap CC-BY#mobile", "Blend Swap CC-0#iphone")
DESKS = ("Blend Swap CC-BY#officeTable", "Blend Swap CC-BY#simpleDesk")


def library(path, ids=(MUG, *PHONES, *DESKS, "Mine#other"), extra_files=None, extra_lines=""):
    """Tables for the desks' ids, and for the others a z-up cylinder that `modelRotation` stands up."""
    lines = ["# A catalog", "id=Tests#Models", "license=CC BY 3.0 © Tests"]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, model_id in enumerate(ids, 1):
            desk = model_id in DESKS
            mesh = table_mesh() if desk else trimesh.creation.cylinder(3, 20, sections=16)
            size = {"width": 160, "depth": 90, "height": 75} if desk else {"width": 8, "depth": 8, "height": 10}
            entry = {"id": model_id, "name": "Café thing", "model": f"/m{number}/m.obj", "creator": "Maker \\u0142"}
            turn = {} if desk else {"modelRotation": "1 0 0 0 0 1 0 -1 0"}
            lines += [f"{key}#{number}={value}" for key, value in (entry | size | turn).items()]
            archive.writestr(f"m{number}/m.obj", "mtllib m.mtl lost.mtl\nusemtl paint\n" + mesh.export(file_type="obj"))
            archive.writestr(f"m{number}/m.mtl", "newmtl paint\nKd 0.9 0.6 0.3\nmap_Kd C:/lost.jpg\n")
        archive.writestr("PluginFurnitureCatalog.properties", "\r\n".join([*lines, extra_lines]).encode("latin-1"))
        for name, content in (extra_files or {}).items():
            archive.writestr(name, content)
    return path
