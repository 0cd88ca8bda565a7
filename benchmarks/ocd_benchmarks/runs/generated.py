"""Targets from a dataset that ocdgen built."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from ocd_benchmarks.runs.targets import TargetBox, TargetSet
from ocdgen.catalog import catalog
from ocdgen.dataset.format import Manifest
from ocdgen.dataset.reader import Item, open_dataset
from ocdgen.errors import OcdError
from ocdgen.measures import size_bin
from ocdgen.records import Row


class Dose(NamedTuple):
    """A quantity that a condition can vary."""

    field: str
    unit: str
    config_key: str
    paper_values: tuple[float, ...]


LIFT = Dose("lift_m", "m", "lifts_m", (0.25,))
SCALE = Dose("scale", "x", "scales", (2.0, 3.0, 4.0))
PAPER_DOSES = {"gravity": LIFT, "size": SCALE}
OWN_PIXELS = ("normal", "size", "odd-material")
"""Conditions whose target is never replaced by `normal`'s. Nor is one that is absent."""
PATCH_MARGIN = 1.1
"""The patch of the `context` view is so many times the widest and the highest box."""


def generated_targets(folder: str | Path, split: str = "test") -> TargetSet:
    """One split of a generated dataset. Measured lifts and scales are grouped into their nominal doses."""
    dataset = open_dataset(folder)
    items = list(dataset.images(split))
    if not items:
        raise OcdError(f"The dataset in {folder} has no {split} images. Build one that has, or give another.")
    doses = _doses([item.row for item in items], dataset.manifest)
    targets = [target_of(item, *doses.get(item.row.id, (None, ""))) for item in items]
    classes = sorted({target.class_name for target in targets})
    names = {name: _everyday_name(name, dataset.manifest) for name in classes}
    return TargetSet(
        "ocdgen",
        Path(folder),
        tuple(_with_normals(_with_patches(targets))),
        names,
        dataset.manifest.backend.name,
        indexed=tuple(sorted(dataset.manifest.names or classes)),
        synonyms=dataset.manifest.names,
    )


def target_of(item: Item, dose: float | None = None, dose_unit: str = "") -> TargetBox:
    """The target of one image."""
    row = item.row
    return TargetBox(
        id=row.id,
        path=item.path,
        box=row.bbox,
        class_name=row.class_name,
        condition=row.condition,
        size_bin=size_bin(row.size_dva),
        image_size=(row.width, row.height),
        set_id=row.set_id,
        dose=dose,
        dose_unit=dose_unit,
        size_dva=row.size_dva,
        base_size_dva=row.base_size_dva,
        row=row,
        mask_path=item.mask_path,
    )


def _with_patches(targets: Sequence[TargetBox]) -> list[TargetBox]:
    """One patch size for all classes and conditions, and another for each size factor, which needs more."""

    def factor(target: TargetBox) -> float | None:
        return target.dose if target.condition == "size" else None

    patches: dict[float | None, tuple[int, int]] = defaultdict(lambda: (0, 0))
    for target in targets:
        width, height = (math.ceil(PATCH_MARGIN * side) for side in target.box[2:])
        widest, highest = patches[factor(target)]
        patches[factor(target)] = max(widest, width), max(highest, height)
    return [replace(target, patch=patches[factor(target)]) for target in targets]


def _with_normals(targets: Sequence[TargetBox]) -> Iterator[TargetBox]:
    normals = {target.set_id: target for target in targets if target.condition == "normal"}
    for target in targets:
        keeps_own = target.condition in OWN_PIXELS or (target.row and not target.row.has_target)
        yield target if keeps_own else replace(target, normal=normals.get(target.set_id))


def _everyday_name(name: str, manifest: Manifest) -> str:
    known = manifest.names.get(name) or (catalog()[name].names if name in catalog() else [name])
    return known[0]


def _doses(rows: Sequence[Row], manifest: Manifest) -> dict[str, tuple[float, str]]:
    by_condition = defaultdict(list)
    for row in rows:
        by_condition[row.condition].append(row)
    doses: dict[str, tuple[float, str]] = {}
    for condition, members in by_condition.items():
        dose = PAPER_DOSES.get(condition) or _varied_within_sets(members, manifest)
        if dose:
            measured = [getattr(row, dose.field) for row in members]
            asked = list(_configured(manifest.config, dose.config_key)) or dose.paper_values
            nominal = nominal_values(measured, asked, _tolerance(dose, manifest))
            doses |= {row.id: (value, dose.unit) for row, value in zip(members, nominal, strict=True)}
    return doses


def _tolerance(dose: Dose, manifest: Manifest) -> float:
    """How far a measured dose can be from the one asked for: twice what the backend promises."""
    backend = manifest.backend
    return 2 * (backend.contact_tolerance_m if dose is LIFT else backend.scale_tolerance * 4) + 1e-6


def _varied_within_sets(rows: Sequence[Row], manifest: Manifest) -> Dose | None:
    for dose in (SCALE, LIFT):
        first: dict[str, float] = {}
        for row in rows:
            value = getattr(row, dose.field)
            if abs(value - first.setdefault(row.set_id, value)) > _tolerance(dose, manifest):
                return dose
    return None


def _configured(config: Mapping[str, Any], key: str) -> Iterator[float]:
    for name, value in config.items():
        if isinstance(value, dict):
            yield from _configured(value, key)
        elif name == key and isinstance(value, list):
            yield from (float(number) for number in value)


def nominal_values(measured: Sequence[float], asked: Sequence[float], tolerance: float) -> list[float]:
    """For each measurement, the nearest value asked for; failing that, the middle of its cluster."""
    nominal, clusters = {}, list[list[float]]()
    for value in sorted(set(measured)):
        nearest = min(asked, key=lambda option: abs(option - value))
        if abs(nearest - value) <= tolerance:
            nominal[value] = nearest
        elif clusters and value - clusters[-1][-1] <= tolerance:
            clusters[-1].append(value)
        else:
            clusters.append([value])
    for cluster in clusters:
        nominal |= dict.fromkeys(cluster, round(median(cluster), 3))
    return [nominal[value] for value in measured]
