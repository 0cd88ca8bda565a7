"""What a mesh file comes to: its model, its warnings and its colours."""

import numpy as np
import trimesh

from ocdgen.backends.builtin.assets.decoding.meshes import decode_mesh
from ocdgen.backends.builtin.studio import portrait
from ocdgen.own.mesh_files import read_mesh
from tests.assets.makers import BLUE, GREEN, RED, YELLOW


def load(path):
    return decode_mesh(read_mesh(path))


def caveats(path):
    decode_mesh(source := read_mesh(path))
    return source.caveats


def quarters(model):
    """The nearest of the four colours in each quarter of a rendered front view, from the top left."""
    image, palette = portrait(model, 64, yaw_deg=0, elevation_deg=5).astype(float), (RED, GREEN, BLUE, YELLOW)
    hues = np.array(palette) / np.linalg.norm(palette, axis=1, keepdims=True)
    return [palette[(hues @ image[y, x]).argmax()] for y in (20, 44) for x in (20, 44)]


def seen(model, x, y):
    """The material at a point of a flat model's front, with its texel there; None at a hole."""
    for part in model.parts:
        triangles = part.vertices[part.faces] * (1, 1, 0)
        weights = trimesh.triangles.points_to_barycentric(triangles, np.tile((x, y, 0), (len(triangles), 1)))
        for face in np.flatnonzero((weights > -1e-9).all(axis=1)):
            if texture := part.material.texture:
                (u, v), (height, width, _) = weights[face] @ part.uv[face] % 1, texture.pixels.shape
                return part.material, tuple(texture.pixels[int((1 - v) * height), int(u * width)].tolist())
            return part.material, None
    return None
