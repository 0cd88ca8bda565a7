"""Telling the builds of the player apart, and the one edit that the Kreiman lab's makes its own way."""

from dataclasses import dataclass

import numpy as np

from ocdgen.backends.virtualhome.boxes import Cuboid
from ocdgen.backends.virtualhome.client import SCENES, SCENES_BEFORE_2_3, Client
from ocdgen.backends.virtualhome.coordinates import to_unity
from ocdgen.scene import Array


@dataclass(frozen=True)
class Dialect:
    name: str
    apartments: int
    matches_by_id: bool
    """Otherwise `expand_scene` matches nodes to objects by their sequence of class names."""


STOCK_2_3 = Dialect("2.3", SCENES, matches_by_id=True)
STOCK_2_2 = Dialect("2.2", SCENES_BEFORE_2_3, matches_by_id=False)
LAB = Dialect("Kreiman lab", SCENES_BEFORE_2_3, matches_by_id=False)


def identify(client: Client) -> Dialect:
    """Ask with actions that are harmless on every build, even before a scene is loaded."""
    if client.call("MMdeleteCamera").success:  # It does nothing.
        return LAB
    return STOCK_2_2 if client.reset(0) else STOCK_2_3


class LabScaler:
    """Rescales one object on the lab's build, whose action adds to a local scale that it never reports.

    The player adds to the pose that an id had at its first edit, and renumbers ids after every edit.
    This mirrors what it has saved, and so is good until the next scene load.
    """

    _TRIAL_GROWTH = 0.1

    def __init__(self, client: Client) -> None:
        self._client = client
        self._saved: dict[int, tuple[Array, Array]] = {}
        self._pivot, self._unit_scale, self._growth = np.zeros(3), np.ones(3), np.zeros(3)

    def start_trial(self, node_id: int, pivot: Array) -> None:
        """Grow a new object a little. Its box before and after tell `finish_trial` its local scale."""
        self.moved_to(pivot)
        self._set(node_id, pivot, np.full(3, self._TRIAL_GROWTH))

    def finish_trial(self, before: Cuboid, after: Cuboid, standing: Array) -> None:
        """`standing` is the object's rotation, in quarter turns."""
        ratios = np.abs(standing).T @ (after.size / np.maximum(before.size, 1e-6))
        self._unit_scale = self._TRIAL_GROWTH / np.maximum(ratios - 1, 1e-6)

    def moved_to(self, pivot: Array) -> None:
        self._pivot = pivot

    def rescale(self, node_id: int, pivot: Array, scale: float) -> bool:
        """Whether an edit was needed. If so, fetch the graph before anything else."""
        growth = (scale - 1) * self._unit_scale
        if np.array_equal(growth, self._growth):
            return False
        self._set(node_id, pivot, growth)
        return True

    def _set(self, node_id: int, pivot: Array, growth: Array) -> None:
        saved_pivot, saved_growth = self._saved.setdefault(node_id, (self._pivot, self._growth))
        self._client.modify_transform(node_id, to_unity(pivot - saved_pivot), (growth - saved_growth).tolist())
        self._pivot, self._growth = pivot, growth
