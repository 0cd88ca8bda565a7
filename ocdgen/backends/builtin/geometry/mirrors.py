"""Flat mirrors, in which a target would appear a second time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ocdgen.backends.builtin.kit.model import face_normals, unit
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.scene import Array

MAX_ROUGHNESS = 0.08
MIN_AREA_M2 = 0.05


@dataclass(frozen=True, eq=False)
class Mirror:
    normal: Array
    offset: float
    """The plane is `normal · x = offset`."""
    bounds: Array

    def reflect(self, points: Array) -> Array:
        """Where (n, 3) points seem to be."""
        return points - 2 * (points @ self.normal - self.offset)[:, None] * self.normal

    def holds(self, points: Array) -> Array:
        """Which of (n, 3) points lie on it."""
        within = np.all((points > self.bounds[0] - 1e-3) & (points < self.bounds[1] + 1e-3), axis=1)
        return within & (np.abs(points @ self.normal - self.offset) < 1e-3)


def find_mirrors(pieces: Sequence[Piece]) -> Iterator[Mirror]:
    for part in (part for piece in pieces for part in piece.model.parts):
        if not part.material.metallic or part.material.roughness > MAX_ROUGHNESS:
            continue
        doubled = face_normals(part.vertices, part.faces)
        normals, corners = unit(doubled), part.vertices[part.faces]
        planes = np.column_stack([normals, (normals * corners[:, 0]).sum(axis=1)])
        _, first, plane_of = np.unique(planes.round(3) + 0.0, axis=0, return_index=True, return_inverse=True)
        areas = np.bincount(plane_of.ravel(), np.linalg.norm(doubled, axis=1) / 2)
        for index in np.flatnonzero(areas >= MIN_AREA_M2):
            points, plane = corners[plane_of.ravel() == index].reshape(-1, 3), planes[first[index]]
            yield Mirror(plane[:3], float(plane[3]), np.array([points.min(axis=0), points.max(axis=0)]))
