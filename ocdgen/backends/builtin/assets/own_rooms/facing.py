"""Turn a room's surfaces to face it. Artists' walls and table tops face either way, since viewers draw both sides."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import trimesh

from ocdgen.backends.builtin.assets.own_rooms.interior import Interior
from ocdgen.backends.builtin.assets.own_rooms.rays import Rays
from ocdgen.backends.builtin.kit import Model, Part, join
from ocdgen.backends.builtin.kit.model import unit
from ocdgen.scene import DOWN, Array
from ocdgen.seeding import stream

_RAYS_PER_EYE = 3000


def facing_inwards(models: Sequence[Model], interior: Interior) -> list[Model]:
    """With each smooth surface turned over if the room mostly sees its back."""
    whole, eyes, cells = join(models), interior.eyes(), interior.cells[interior.free]
    rays = Rays(whole.vertices[whole.faces])
    origins = np.concatenate([np.repeat(eyes, _RAYS_PER_EYE, axis=0), cells])
    directions = unit(stream("facing").normal(size=origins.shape))
    directions[-len(cells) :] = DOWN
    triangles = rays.cast(origins, directions)[1]
    backs = np.sign((rays.normals[triangles] * directions).sum(axis=1))
    votes = np.bincount(triangles[triangles >= 0], backs[triangles >= 0], len(whole.faces)).astype(float)
    by_part = iter(np.split(votes, np.cumsum([len(part.faces) for part in whole.parts])))
    return [Model(tuple(_turned(part, next(by_part)) for part in model.parts)) for model in models]


def _turned(part: Part, back_votes: Array) -> Part:
    if back_votes.max() <= 0:
        return part
    edges = trimesh.geometry.faces_to_edges(part.faces)
    surfaces = trimesh.graph.connected_component_labels(edges, len(part.vertices))
    backwards = np.bincount(surfaces[part.faces[:, 0]], back_votes, len(part.vertices))[surfaces] > 0
    faces = backwards[part.faces[:, :1]]
    return replace(
        part,
        faces=np.where(faces, part.faces[:, ::-1], part.faces),
        normals=np.where(backwards[:, None], -part.normals, part.normals),
        uv=np.where(faces[..., None], part.uv[:, ::-1], part.uv),
    )
