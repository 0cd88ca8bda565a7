"""Dividing a patch along a contour, which is how a texture's holes, metal and glass become geometry."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ocdgen.own.mesh_files.patches import Patch, joined
from ocdgen.scene import Array

_CORNERS = np.eye(3)
_MIDDLES = (_CORNERS + np.roll(_CORNERS, -1, axis=0)) / 2
_QUARTERS = np.array([*((_CORNERS[k], _MIDDLES[k], _MIDDLES[k - 1]) for k in range(3)), _MIDDLES])


def quartered(patch: Patch) -> Patch:
    """Each triangle as four."""
    corners = {
        name: (_QUARTERS @ values[:, None]).reshape(-1, *values.shape[1:]) for name, values in patch.corners.items()
    }
    return replace(patch, corners=corners)


def cut(patch: Patch, heights: Array) -> tuple[Patch, Patch]:
    """The parts where (m, 3) `heights`, given at the corners and linear between them, are below zero and are not."""
    above = heights >= 0
    count = above.sum(axis=1)
    crossing = np.flatnonzero(count % 3)
    if not len(crossing):
        return patch[count == 0], patch[count == 3]
    tip_above = count[crossing] == 1
    # Each triangle is listed from the corner that is alone on its side.
    order = ((above[crossing] == tip_above[:, None]).argmax(axis=1)[:, None] + np.arange(3)) % 3
    tip, left, right = _CORNERS[order.T]
    at_tip, at_left, at_right = np.take_along_axis(heights[crossing], order, axis=1).T[..., None]
    on_left = tip + (left - tip) * at_tip / (at_tip - at_left)
    on_right = tip + (right - tip) * at_tip / (at_tip - at_right)
    triangles = ((tip, on_left, on_right), (on_left, left, right), (on_left, right, on_right))
    tips, *bases = (_blended(patch[crossing], np.stack(weights, axis=1)) for weights in triangles)

    def side(whole: NDArray[np.bool_], has_tip: NDArray[np.bool_]) -> Patch:
        pieces = joined([patch[whole], tips[has_tip], *(base[~has_tip] for base in bases)])
        return pieces[pieces.area_normals().any(axis=1)]

    return side(count == 0, ~tip_above), side(count == 3, tip_above)


def _blended(patch: Patch, weights: Array) -> Patch:
    return replace(patch, corners={name: weights @ values for name, values in patch.corners.items()})
