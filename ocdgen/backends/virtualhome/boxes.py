"""Axis-aligned boxes, the only geometry that a graph holds, and the queries that they can answer."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ocdgen.scene import Array

_SIDES_DEG = np.arange(0, 180, 22.5)


class Cuboid(NamedTuple):
    low: Array
    high: Array

    @classmethod
    def around(cls, center: ArrayLike, size: ArrayLike) -> "Cuboid":
        half = np.divide(size, 2)
        return cls(np.subtract(center, half), np.add(center, half))

    @property
    def center(self) -> Array:
        return (self.low + self.high) / 2

    @property
    def size(self) -> Array:
        return self.high - self.low

    def grown(self, margin: ArrayLike) -> "Cuboid":
        return Cuboid(np.subtract(self.low, margin), np.add(self.high, margin))

    def between(self, bottom: float, top: float) -> "Cuboid":
        """The same footprint, between two heights."""
        return Cuboid(np.array([self.low[0], bottom, self.low[2]]), np.array([self.high[0], top, self.high[2]]))

    def holds(self, points: ArrayLike) -> NDArray[np.bool_]:
        """Which of (..., 3) points are inside."""
        return np.all(np.less_equal(self.low, points) & np.less_equal(points, self.high), axis=-1)

    def overlaps(self, other: "Cuboid") -> bool:
        return bool(np.all(self.low < other.high) and np.all(self.high > other.low))


class Prism:
    """An upright many-sided prism round (n, 3) points. It hugs a round target, where a box would not.

    It has sides across the world's axes and across those of a target turned by `yaw_deg`.
    """

    def __init__(self, points: Array, yaw_deg: float = 0.0, margin: float = 0.0) -> None:
        angles = np.radians([0, 90, *(yaw_deg + _SIDES_DEG)])
        self.normals = np.column_stack([np.sin(angles), np.zeros(len(angles)), np.cos(angles)])
        along = self.normals @ points.T
        self.near, self.far = along.min(axis=1) - margin, along.max(axis=1) + margin
        self.bottom, self.top = float(points[:, 1].min() - margin), float(points[:, 1].max() + margin)

    def holds(self, points: Array) -> NDArray[np.bool_]:
        along = points @ self.normals.T
        within = np.all((along > self.near) & (along < self.far), axis=1)
        return within & (points[:, 1] > self.bottom) & (points[:, 1] < self.top)


class Boxes:
    """Many solid boxes."""

    def __init__(self, boxes: Iterable[Cuboid]) -> None:
        corners = np.array(list(boxes), dtype=float).reshape(-1, 2, 3)
        self.low, self.high = corners[:, 0], corners[:, 1]
        self._centers, self._half_sizes = corners.mean(axis=1), (self.high - self.low) / 2

    def hit(self, low: ArrayLike, high: ArrayLike) -> NDArray[np.bool_]:
        """Which of (..., 3) other boxes overlap any of these."""
        low, high = np.asarray(low)[..., None, :], np.asarray(high)[..., None, :]
        return np.all((low < self.high) & (high > self.low), axis=-1).any(axis=-1)

    def overlapping(self, prism: Prism) -> NDArray[np.bool_]:
        return self.in_column(prism) & (self.low[:, 1] < prism.top) & (self.high[:, 1] > prism.bottom)

    def in_column(self, prism: Prism) -> NDArray[np.bool_]:
        """Which of these overlap the prism when seen from above, by the separating axis test."""
        middles, reaches = self._centers @ prism.normals.T, self._half_sizes @ np.abs(prism.normals).T
        return np.all((middles + reaches > prism.near) & (middles - reaches < prism.far), axis=1)

    def cast(self, origins: Array, directions: Array) -> tuple[Array, Array]:
        """(n,) distances and (n, 3) normals for (n, 3) rays. A ray misses any box that it starts in."""
        inverse = 1 / np.where(np.abs(directions) < 1e-12, 1e-12, directions)
        entries, leave = [], np.full((len(origins), len(self.low)), np.inf)
        for axis in range(3):
            first, second = (
                (side[:, axis] - origins[:, axis, None]) * inverse[:, axis, None] for side in (self.low, self.high)
            )
            entries.append(np.minimum(first, second))
            leave = np.minimum(leave, np.maximum(first, second))
        enter = np.maximum.reduce(entries)
        enter[(enter < 0) | (enter > leave)] = np.inf
        rays, nearest = np.arange(len(origins)), enter.argmin(axis=1)
        distances = enter[rays, nearest]
        axes = np.argmax([entry[rays, nearest] for entry in entries], axis=0)
        normals = np.zeros((len(origins), 3))
        normals[rays, axes] = np.where(np.isfinite(distances), -np.sign(inverse[rays, axes]), 0)
        return distances, normals
