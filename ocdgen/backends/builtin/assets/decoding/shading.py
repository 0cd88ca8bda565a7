"""From loose triangles to parts: they come unwelded, without normals, inside out or drawn twice."""

from collections.abc import Sequence

import numpy as np
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ocdgen.backends.builtin.kit import Material, Part
from ocdgen.backends.builtin.kit.model import smooth_normals, unit
from ocdgen.own.mesh_files.patches import Indices, Patch, joined
from ocdgen.scene import Array
from ocdgen.seeding import stream

CREASE_DEG = 50
"""Where a file has no normals, faces that meet at a sharper bend than this keep their edge."""
_WELD_STEPS = 1e6
"""Vertices are one if they round alike on a grid with this many steps along the longest side."""
_NORMAL_STEPS, _FACING_STEPS = 500, 20
_PARTING = 4e-5
"""How far back-to-back faces are moved apart, as a share of the longest side."""
_SKIN = 2e-3
"""The thickness given to a sheet of glass, as a share of its longest side."""
_MIXERS = stream("welding").integers(2**62, size=9) * 2 + 1


def bounds_of(patches: Sequence[Patch]) -> Array:
    """(2, 3): the lowest and the highest corner."""
    ends = np.array([extreme(patch.positions, axis=(0, 1)) for patch in patches for extreme in (np.min, np.max)])
    return np.array([ends.min(axis=0), ends.max(axis=0)])


def longest_side(patches: Sequence[Patch]) -> float:
    return float(np.ptp(bounds_of(patches), axis=0).max())


def vertex_numbers(positions: Array) -> Indices:
    """(m, 3) numbers for (m, 3, 3) corners, the same where they coincide."""
    corners = positions.reshape(-1, 3)
    low = corners.min(axis=0)
    grid = np.rint((corners - low) / (corners.max(axis=0) - low).max() * _WELD_STEPS)
    return np.unique(_keys(grid), return_inverse=True)[1].reshape(-1, 3)


def with_normals(patch: Patch) -> Patch:
    """The file's normals, on the side that each triangle faces; where it has none, smooth ones with creases."""
    flat = unit(patch.area_normals() / longest_side([patch]) ** 2)
    given = np.nan_to_num(patch.corners.get("normal", np.zeros((len(patch), 3, 3))), posinf=0, neginf=0)
    normals = unit(given * np.sign(np.einsum("mck,mk->mc", given, flat))[..., None])
    if (lacking := ~normals.any(axis=2, keepdims=True)).any():
        corners = patch.positions.reshape(-1, 3) / longest_side([patch])
        fans = _smooth_fans(vertex_numbers(patch.positions), flat)
        smooth = smooth_normals(corners, np.arange(len(corners), dtype=np.int32).reshape(-1, 3), fans)
        normals = np.where(lacking, smooth.reshape(-1, 3, 3), normals)
    return patch.having(normal=normals)


def parted(patches: Sequence[Patch]) -> list[Patch]:
    """With faces that lie back to back moved a hair apart, so that each side shows its own material."""
    side = longest_side(patches)
    facing = unit(np.concatenate([patch.area_normals() for patch in patches]) / side**2)
    numbers = vertex_numbers(np.concatenate([patch.positions for patch in patches]))
    steps = _keys(np.rint(facing * _FACING_STEPS))[:, None]
    # Corner by corner, as the two sides of a polygon may be cut into different triangles.
    backed = np.isin(numbers * _MIXERS[-1] - steps, numbers * _MIXERS[-1] + steps).all(axis=1)
    if not backed.any():
        return list(patches)
    shifts = np.split(
        facing * np.reshape(backed, (-1, 1)) * side * _PARTING, np.cumsum([len(patch) for patch in patches])[:-1]
    )
    return [one.having(position=one.positions + shift[:, None]) for one, shift in zip(patches, shifts, strict=True)]


def volume(patches: Sequence[Patch]) -> float:
    """Negative for a model that is inside out."""
    middle = bounds_of(patches).mean(axis=0)
    return sum(float(((patch.positions[:, 0] - middle) * patch.area_normals()).sum()) for patch in patches) / 6


def is_closed(patch: Patch) -> bool:
    edges = np.sort(trimesh.geometry.faces_to_edges(vertex_numbers(patch.positions)), axis=1)
    counts = np.unique(_keys(edges[edges[:, 0] != edges[:, 1]]), return_counts=True)[1]
    return not (counts % 2).any()


def double_skinned(patch: Patch) -> Patch:
    """With a second surface just behind, so that light leaves a sheet of glass as it came in."""
    behind = patch.positions - patch.corners["normal"] * _SKIN * longest_side([patch])
    return joined([patch, patch.having(position=behind).flipped()])


def welded_part(patch: Patch, material: Material, uv: Array | None, tinted: bool) -> Part:
    """Corners become one vertex where they agree in place, normal and colour."""
    normals = unit(patch.corners["normal"].reshape(-1, 3))
    colors = patch.corners["color"].reshape(-1, 4)[:, :3] if tinted else None
    columns = [vertex_numbers(patch.positions).reshape(-1, 1), np.rint(normals * _NORMAL_STEPS)]
    keys = _keys(np.hstack(columns if colors is None else [*columns, np.rint(colors * 255)]))
    _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return Part(
        patch.positions.reshape(-1, 3)[first],
        numbers.reshape(-1, 3).astype(np.int32),
        normals[first],
        np.zeros((len(patch), 3, 2)) if uv is None else uv,
        material,
        None if colors is None else colors[first],
    )


def _keys(rows: Array | Indices) -> Indices:
    """A hash of each row of whole numbers, which changes sign with the row. Sorting these is far quicker."""
    return rows.astype(np.int64) @ _MIXERS[: rows.shape[1]]


def _smooth_fans(faces: Indices, normals: Array) -> Indices:
    """(3m,) a number for each corner, shared by the corners round a vertex that no crease divides."""
    pairs, edges = trimesh.graph.face_adjacency(faces, return_edges=True)
    if not len(pairs):
        return np.arange(faces.size)
    gentle = (normals[pairs[:, 0]] * normals[pairs[:, 1]]).sum(axis=1) > np.cos(np.radians(CREASE_DEG))
    pairs, edges = pairs[gentle], edges[gentle]
    here, there = (
        (3 * side[:, None] + (faces[side][:, None, :] == edges[:, :, None]).argmax(axis=2)).ravel() for side in pairs.T
    )
    links = coo_array((np.ones(len(here), bool), (here, there)), shape=(faces.size, faces.size))
    return connected_components(links, directed=False)[1]
