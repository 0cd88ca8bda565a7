"""Decode a mesh file into a model of the kit."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from ocdgen.backends.builtin.assets.decoding.painting import GLASS_BELOW, Painter
from ocdgen.backends.builtin.assets.decoding.shading import bounds_of, is_closed, longest_side, parted, volume
from ocdgen.backends.builtin.kit import Model
from ocdgen.errors import OcdError
from ocdgen.own.mesh_files.patches import Patch, joined
from ocdgen.own.mesh_files.source import MeshSource

CONTOUR_STEPS = 200
"""How many of the steps in which a cut follows a texture make the model's longest side."""
_FLAT_WITHIN, _AT_THE_BASE_WITHIN = 0.01, 0.05
"""Shares of the model's size, for a sheet to count as flat, and as lying at its base."""
_BRIGHTEST_SHADOW = 0.3


def decode_mesh(source: MeshSource, contour_steps: int = CONTOUR_STEPS, invent_uv: bool = False) -> Model:
    """The file's triangles in its own units and axes, facing outwards.

    A texture without coordinates is an error, unless `invent_uv` lets it be projected, as Sweet Home 3D does.
    """
    patches = sound_patches(source)
    if invent_uv:
        patches = [patch if "uv0" in patch.corners else _projected(patch) for patch in patches]
    painter = Painter(source, longest_side(patches) / contour_steps)
    patches = parted(_without_props(source, painter, grouped(patches, by_node=False)))
    if volume(patches) < 0:
        patches = [patch.flipped() for patch in patches]
    if source.lamps:
        source.caveats.add("its lights are not used")
    if not (parts := tuple(part for patch in patches for part in painter.parts(patch))):
        raise OcdError(f"{source.path} is wholly transparent. Check its materials' alpha, and export it again.")
    return Model(parts)


def sound_patches(source: MeshSource) -> list[Patch]:
    """The file's triangles that have any area. There must be some."""
    patches = source.decode()
    if not all(np.all(np.abs(patch.positions) < np.finfo(np.float32).max) for patch in patches):
        raise OcdError(f"{source.path} has vertices that are NaN or infinite. Delete them, and export it again.")
    if sound := list(filter(len, (patch[patch.area_normals().any(axis=1)] for patch in patches))):
        return sound
    raise OcdError(f"{source.path} is empty: it has no triangles with any area. Export a surface, not points.")


def grouped(patches: Sequence[Patch], by_node: bool) -> list[Patch]:
    """One patch for each look, or for each look of each node."""
    groups: dict[Hashable, list[Patch]] = defaultdict(list)
    for patch in patches:
        groups[patch.look, frozenset(patch.corners), patch.nodes if by_node else ()].append(patch)
    return [joined(group) for group in groups.values()]


def _projected(patch: Patch) -> Patch:
    """With uv from a slanting view, which smears the texture on no face that lies along the axes."""
    return patch.having(uv0=(patch.positions[..., :2] + patch.positions[..., 2:]) / longest_side([patch]))


def _without_props(source: MeshSource, painter: Painter, patches: list[Patch]) -> list[Patch]:
    """Less what only dresses a model for a viewer, and would be boxed and lifted with it."""
    for patch in list(patches):
        if not (others := [other for other in patches if other is not patch]):
            break
        if _is_painted_shadow(painter, patch, others):
            source.caveats.add("the shadow painted beneath it is left out")
            patches = others
        elif _is_outline_shell(patch, others):
            source.caveats.add("the inside-out shell that outlines it is left out")
            patches = others
    return patches


def _is_painted_shadow(painter: Painter, patch: Patch, others: Sequence[Patch]) -> bool:
    """A dark, fading, flat sheet at one end of the model, and wider than it."""
    look = patch.look
    if not look.opacity or look.cutoff is not None or not (look.opacity.texture or "color" in patch.corners):
        return False
    own, rest = bounds_of([patch]), bounds_of(others)
    size, rest_size = np.ptp(own, axis=0), np.ptp(rest, axis=0)
    axis = size.argmin()
    return bool(
        size[axis] < _FLAT_WITHIN * size.max()
        and np.abs(rest[:, axis] - own[0, axis]).min() < _AT_THE_BASE_WITHIN * rest_size.max()
        and np.delete(size, axis).prod() > np.delete(rest_size, axis).prod()
        and np.median(painter.opacities(patch)) < GLASS_BELOW
        and painter.brightness(patch) < _BRIGHTEST_SHADOW
    )


def _is_outline_shell(patch: Patch, others: Sequence[Patch]) -> bool:
    """Viewers show only its far side, as a rim. From outside it would hide the whole model."""
    if not patch.look.one_sided or volume([patch]) >= 0 or volume(others) <= 0:
        return False
    own, rest = bounds_of([patch]), bounds_of(others)
    return bool(np.all(own[0] < rest[0]) and np.all(own[1] > rest[1])) and is_closed(patch)
