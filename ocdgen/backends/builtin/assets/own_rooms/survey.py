"""A room's file, decoded, set square with its floor on y = 0, and measured."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ocdgen.backends.builtin.assets.decoding.cutting import cut
from ocdgen.backends.builtin.assets.decoding.meshes import grouped, sound_patches
from ocdgen.backends.builtin.assets.decoding.painting import KEPT_TEXTURE_PX, Painter
from ocdgen.backends.builtin.assets.decoding.shading import bounds_of, parted
from ocdgen.backends.builtin.assets.own_rooms.facing import facing_inwards
from ocdgen.backends.builtin.assets.own_rooms.interior import Interior, find_interior, wall_yaw_deg
from ocdgen.backends.builtin.assets.own_rooms.rays import Rays
from ocdgen.backends.builtin.assets.own_rooms.surfaces import FlatSurface, flat_surfaces, floor_rectangles
from ocdgen.backends.builtin.assets.own_rooms.walls import Side, WallOpening
from ocdgen.backends.builtin.kit import Material, Model, Part, join
from ocdgen.own.mesh_files.looks import FileLamp
from ocdgen.own.mesh_files.patches import Indices, Patch
from ocdgen.own.mesh_files.source import MeshSource
from ocdgen.own.rooms import OwnRoom
from ocdgen.own.tables import upright
from ocdgen.scene import Array, Backdrop, Support, vector, yaw_matrix

SURROUNDINGS_M = 1.0
"""What lies further outside the walls is left out."""
_CONTOUR_STEP_M = 0.008
_FEW_TEXTURES = 4
"""A room with no more than these is probably a scan, whose textures cover everything and are kept twice as wide."""
_UNNAMED = ("room",)

NodeNames = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class RoomSurvey:
    nodes: dict[NodeNames, Model]
    """By a node's name, after those of the groups that hold it."""
    interior: Interior
    rays: Rays
    """Against all but the glass."""
    all_rays: Rays
    node_of: Indices
    """The number of each triangle's node, for `all_rays`."""
    surfaces: list[FlatSurface]
    floors: list[Support]
    bare_walls: list[Backdrop]
    openings: list[WallOpening]
    missing_walls: list[float]
    """The yaw of each, which turns +z to face the room."""
    wall_material: Material
    lamps: list[FileLamp]


def survey_room(source: MeshSource, own: OwnRoom) -> RoomSurvey:
    patches = grouped(sound_patches(source), by_node=True)
    pose = _squaring(patches, own)
    patches = [patch.transformed(pose) for patch in patches]
    named = {name for names in own.supports.values() for name in names}
    anchors = [bounds_of([patch]).mean(axis=0) for patch in patches if named & set(patch.nodes)]
    interior = find_interior(_triangles(patches), np.array(anchors) if anchors else None)
    offset = -interior.bounds[0]
    pose[:3, 3] += offset
    interior = interior.moved(offset)
    patches = [_trimmed(patch.having(position=patch.positions + offset), interior) for patch in patches]
    nodes = _painted(source, list(filter(len, patches)))
    nodes = dict(zip(nodes, facing_inwards(list(nodes.values()), interior), strict=True))

    parts = join(nodes.values()).parts
    everything, opaque = _rays(parts), [part for part in parts if not part.material.glass] or parts
    rays = everything if len(opaque) == len(parts) else _rays(opaque)
    node_of = np.repeat(np.arange(len(nodes)), [len(model.faces) for model in nodes.values()])
    sides = [Side(rays, interior, yaw_deg) for yaw_deg in (0.0, 90.0, 180.0, 270.0)]
    walls = [side for side in sides if not side.is_missing]
    return RoomSurvey(
        nodes,
        interior,
        rays,
        everything,
        node_of,
        flat_surfaces(everything, interior, list(nodes), node_of),
        floor_rectangles(everything, interior),
        [stretch for wall in walls for stretch in wall.bare_stretches()],
        [opening for wall in walls for opening in wall.openings()],
        [side.yaw_deg for side in sides if side.is_missing],
        _commonest_material(opaque, sides),
        [_moved(lamp, pose) for lamp in source.lamps],
    )


def _squaring(patches: Sequence[Patch], own: OwnRoom) -> Array:
    """The (4, 4) matrix that stands the room up about the origin, in metres, with its walls along the axes."""
    triangles, linear = _triangles(patches), own.scale * upright(own.up)
    pose = np.eye(4)
    pose[:3, :3] = yaw_matrix(wall_yaw_deg(triangles @ linear.T)) @ linear
    pose[:3, 3] = -pose[:3, :3] @ np.median(triangles[:, 0], axis=0)
    return pose


def _triangles(patches: Sequence[Patch]) -> Array:
    return np.concatenate([patch.positions for patch in patches])


def _rays(parts: Sequence[Part]) -> Rays:
    return Rays(np.concatenate([part.vertices[part.faces] for part in parts]))


def _trimmed(patch: Patch, interior: Interior) -> Patch:
    for way, corner in zip((1, -1), interior.bounds, strict=True):
        for axis in range(3):
            if (inside := way * (patch.positions[..., axis] - corner[axis]) + SURROUNDINGS_M).min(initial=0) < 0:
                patch = cut(patch, inside)[1]
    return patch


def _painted(source: MeshSource, patches: Sequence[Patch]) -> dict[NodeNames, Model]:
    textures = {patch.look.base.texture.image for patch in patches if patch.look.base.texture}
    painter = Painter(source, _CONTOUR_STEP_M, KEPT_TEXTURE_PX * (2 if len(textures) <= _FEW_TEXTURES else 1))
    by_node: dict[NodeNames, list[Patch]] = defaultdict(list)
    for patch in patches:
        by_node[patch.nodes or _UNNAMED].append(patch)
    parts = {names: [part for one in parted(own) for part in painter.parts(one)] for names, own in by_node.items()}
    return {names: Model(tuple(own)) for names, own in parts.items() if own}


def _commonest_material(parts: Sequence[Part], sides: Sequence[Side]) -> Material:
    hits = np.concatenate([side.triangles[side.triangles >= 0] for side in sides])
    owners = np.searchsorted(np.cumsum([len(part.faces) for part in parts]), hits, side="right")
    return parts[int(np.bincount(owners, minlength=1).argmax())].material


def _moved(lamp: FileLamp, pose: Array) -> FileLamp:
    linear = pose[:3, :3]
    return replace(
        lamp, position=vector(linear @ lamp.position + pose[:3, 3]), direction=vector(linear @ lamp.direction)
    )
