"""A finished image, as the invariants of its condition see it: when it is built, and again in `verify`."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from ocdgen.config import Config
from ocdgen.measures import Mask, Pixels
from ocdgen.records import BackendRecord, Row

ROUNDING = 5e-4
"""The most by which a row's figure differs from what was measured."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each `unless_` method yields a fault in words, or nothing."""

    row: Row
    pixels: Pixels
    mask: Mask
    config: Config
    backend: BackendRecord

    @property
    def tolerance_m(self) -> float:
        return self.backend.contact_tolerance_m + ROUNDING

    def unless_lifted_by(self, lift_m: float) -> Iterator[str]:
        if abs(self.row.lift_m - lift_m) > self.tolerance_m:
            asked = f"{lift_m:g} m above its support" if lift_m else "at rest"
            yield f"it should be {asked}, but its lift is {self.row.lift_m} m"

    def unless_scaled_by(self, scale: float) -> Iterator[str]:
        if abs(self.row.scale / scale - 1) > self.backend.scale_tolerance + ROUNDING / scale:
            yield f"its scale of {self.row.scale} was not asked for"

    def unless_at_rest_at_true_size(self) -> Iterator[str]:
        yield from self.unless_lifted_by(0)
        yield from self.unless_scaled_by(1)

    def unless_aimed_at(self) -> Iterator[str]:
        """Only where the config centres targets. A pair's camera aims between its two targets' centres."""
        centred = self.row.split == "test" and self.config.framing == "centred" and not self.row.pair_id
        if centred and math.dist(self.row.camera.look_at, self.row.target_center) > self.tolerance_m:
            yield "the camera is not aimed at the target's centre"

    def unless_above(self, other: "Evidence | None", lift_m: float) -> Iterator[str]:
        """Straight above another image's target, or in its place for a lift of 0."""
        if other is not None:
            moved = np.subtract(self.row.target_center, other.row.target_center) - (0, lift_m, 0)
            if self.row.room != other.row.room or np.linalg.norm(moved) > 2 * self.tolerance_m:
                where = f"{lift_m:g} m straight above its place" if lift_m else "in its place"
                yield f"the target is not {where} in {other.row.condition}"

    def unless_seen_as(self, other: "Evidence | None") -> Iterator[str]:
        if other is not None and self.row.camera != other.row.camera:
            yield f"its camera is not that of {other.row.condition}"


Others = Mapping[str, Evidence]
"""The set's other images, by condition. Any may be missing, as in a folder of samples."""


def by_condition(images: Iterable[Evidence]) -> Others:
    """Of several lifts, `gravity` is the one that every set has."""
    return {
        image.row.condition: image
        for image in images
        if image.row.condition != "gravity" or not any(image.unless_lifted_by(image.config.main_lift_m))
    }
