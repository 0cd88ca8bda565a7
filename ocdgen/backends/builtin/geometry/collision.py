"""Mesh collision: FCL for crossing surfaces, and winding numbers for one solid inside another."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import fcl
import numpy as np

from ocdgen.backends.builtin.kit import Model
from ocdgen.backends.builtin.tracing.native import inlined, kernel
from ocdgen.scene import Array, Placement, Vector, yaw_matrix

PROBE_POINTS = 6
INSIDE_WINDING = 0.75
"""A closed solid winds once round a point in it; an open sheet reaches a half at most."""


@inlined
def _from(start: Any, end: Any) -> Vector:
    return end[0] - start[0], end[1] - start[1], end[2] - start[2]


@inlined
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def _winding_number(vertices: Any, faces: Any, point: Any) -> float:
    """The mesh's solid angle at the point, in whole spheres (Van Oosterom and Strackee 1983)."""
    total = 0.0
    for index in range(len(faces)):
        a = _from(point, vertices[faces[index, 0]])
        b = _from(point, vertices[faces[index, 1]])
        c = _from(point, vertices[faces[index, 2]])
        la, lb, lc = math.sqrt(_dot(a, a)), math.sqrt(_dot(b, b)), math.sqrt(_dot(c, c))
        volume = _dot(a, (b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2], b[0] * c[1] - b[1] * c[0]))
        total += math.atan2(volume, la * lb * lc + _dot(a, b) * lc + _dot(b, c) * la + _dot(c, a) * lb)
    return total / (2 * math.pi)


class Solid:
    """A model prepared for collision tests, on first use."""

    def __init__(self, model: Model) -> None:
        self.vertices = np.ascontiguousarray(model.vertices, float)
        self.faces = np.ascontiguousarray(model.faces, np.int32)
        self.bounds = model.bounds
        self.probes = self.vertices[np.linspace(0, len(self.vertices) - 1, PROBE_POINTS).astype(int)]

    @cached_property
    def mesh(self) -> fcl.BVHModel:
        mesh = fcl.BVHModel()
        mesh.beginModel(len(self.vertices), len(self.faces))
        mesh.addSubModel(self.vertices, self.faces)
        mesh.endModel()
        return mesh

    @cached_property
    def body(self) -> fcl.CollisionObject:
        """The solid where its model is."""
        return fcl.CollisionObject(self.mesh)

    def holds_any(self, points: Array) -> bool:
        within = np.all((points >= self.bounds[0]) & (points <= self.bounds[1]), axis=1)
        return any(_winding_number(self.vertices, self.faces, point) > INSIDE_WINDING for point in points[within])


class Obstacles:
    """The solids of a room."""

    def __init__(self, solids: Sequence[Solid]) -> None:
        self._solids = solids
        self._bounds = np.array([solid.bounds for solid in solids])

    def touch(self, target: Solid, placement: Placement, clearance_m: float = 0.0) -> bool:
        """Whether `target`, which is already scaled, meets any solid once turned and moved."""
        turn = yaw_matrix(placement.yaw_deg)
        placed = turn @ target.vertices.T
        near = self._near(placed.min(axis=1) + placement.center, placed.max(axis=1) + placement.center, clearance_m)
        body = fcl.CollisionObject(target.mesh, fcl.Transform(turn, placement.center))
        probes = target.probes @ turn.T + placement.center
        return any(fcl.collide(body, solid.body) for solid in near) or any(
            solid.holds_any(probes)
            or target.holds_any((solid.probes - placement.center) @ turn)
            or (clearance_m > 0 and fcl.distance(body, solid.body) < clearance_m)
            for solid in near
        )

    def touch_ball(self, center: Vector, radius: float) -> bool:
        ball, point = fcl.CollisionObject(fcl.Sphere(radius), fcl.Transform(center)), np.array([center])
        near = self._near(point[0], point[0], radius)
        return any(fcl.collide(ball, solid.body) or solid.holds_any(point) for solid in near)

    def _near(self, low: Array, high: Array, margin: float) -> list[Solid]:
        overlap = (self._bounds[:, 0] <= high + margin) & (self._bounds[:, 1] >= low - margin)
        return [self._solids[index] for index in np.flatnonzero(overlap.all(axis=1)).tolist()]
