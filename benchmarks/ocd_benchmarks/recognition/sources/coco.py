"""Targets from any COCO annotation file: each annotation is one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ocd_benchmarks.recognition.sources.boxes import COCO_BOXES, WrittenBoxes, describe, suspect
from ocd_benchmarks.recognition.sources.coco_file import CocoAnnotation, CocoFile, read_coco
from ocd_benchmarks.recognition.sources.coco_layout import locate_images
from ocd_benchmarks.runs.pictures import upright_size
from ocd_benchmarks.runs.targets import Box, TargetBox, TargetSet
from ocdgen.errors import OcdError
from ocdgen.measures import size_bin, size_in_degrees

BOXES_SAMPLED = 2000
EVERYDAY_NAMES = {
    ("74", "mouse"): "computer mouse",
    ("75", "remote"): "remote control",
    ("76", "keyboard"): "computer keyboard",
}
"""For prompts, where COCO's own category name has another meaning."""


@dataclass(frozen=True)
class CocoReading:
    """How to read a COCO file. See `load_targets`."""

    images: Path | None = None
    skip_invalid: bool = False
    keep_crowds: bool = False
    box_format: str | None = None
    box_format_flag: str = "--box-format"


def coco_targets(path: Path, reading: CocoReading, condition: str = "coco") -> TargetSet:
    """Every annotation but the crowds and, if asked, the invalid ones, which are counted."""
    coco = read_coco(path, skip_invalid=reading.skip_invalid)
    if not coco.annotations:
        raise OcdError(f"{path} has no {'valid ' * bool(coco.invalid)}annotations. Give a file that has boxes.")
    annotations, names = list(coco.annotations.values()), _class_names(coco)
    file_names = [image.file_name for image in coco.images.values()]
    files = dict(zip(coco.images, locate_images(path, file_names, reading.images), strict=True))
    stated = {
        key: (image.width, image.height) if image.width and image.height else None for key, image in coco.images.items()
    }
    sizes = {key: stated[key] or upright_size(files[key]) for key in {entry.image_id for entry in annotations}}
    boxes, notes = _boxes(path, annotations, [sizes[entry.image_id] for entry in annotations], reading)
    targets = tuple(
        TargetBox(
            entry.id, files[entry.image_id], box, names[entry.category_id], condition, image_size=stated[entry.image_id]
        )
        for entry, box in zip(annotations, boxes, strict=True)
    )
    crowds = set() if reading.keep_crowds else {entry.id for entry in annotations if entry.iscrowd}
    if len(crowds) == len(targets):
        raise OcdError(
            f"Every annotation of {path} is marked as a crowd, as CVAT marks masks drawn with its brush. "
            "Add --keep-crowds to use them."
        )
    if coco.invalid:
        notes.append(f"{len(coco.invalid):,} invalid annotations of {path.name} were left out.")
    left_out = {key: "invalid" for key in coco.invalid if key not in coco.annotations} | dict.fromkeys(
        crowds, "a crowd"
    )
    everyday = {name: EVERYDAY_NAMES.get((key, name), name) for key, name in names.items()}
    return TargetSet("coco", path, targets, everyday, notes=tuple(notes), left_out=left_out).keeping(
        (target for target in targets if target.id not in crowds),
        f"{{}} crowd annotations of {path.name} were left out; --keep-crowds keeps them.",
    )


def original_ocd_targets(path: Path, reading: CocoReading, condition: str = "normal") -> TargetSet:
    """One condition of the paper's own dataset: a COCO file whose targets get the paper's size bins."""
    data = coco_targets(path, reading, condition)
    targets = []
    for target in data.targets:
        if target.image_size is None:
            raise OcdError(f"{path} lacks the size of {target.path.name}. Add its width and height.")
        degrees = size_in_degrees(max(target.box[2], 0), max(target.box[3], 0), target.image_size[0])
        targets.append(replace(target, size_dva=degrees, size_bin=size_bin(degrees)))
    return replace(data, format="original-ocd", targets=tuple(targets))


def _class_names(coco: CocoFile) -> dict[str, str]:
    """By id. Roboflow lists the project itself as an unused first category, under the supercategory "none"."""
    used = {annotation.category_id for annotation in coco.annotations.values()}
    project = {key for key, category in list(coco.categories.items())[:1] if category.supercategory == "none"} - used
    return {key: category.name.strip() for key, category in coco.categories.items() if key not in project}


def _boxes(
    path: Path, annotations: Sequence[CocoAnnotation], sizes: Sequence[tuple[int, int] | None], reading: CocoReading
) -> tuple[list[Box], list[str]]:
    """Upright boxes in COCO's pixels, and any doubt about their convention."""
    numbers = np.array([entry.bbox for entry in annotations])
    frames = np.array([size or (math.nan, math.nan) for size in sizes], dtype=float)
    notes = []
    if reading.box_format is None:
        usable = np.flatnonzero(numbers.any(axis=1) & ~np.array([_rotation(entry) for entry in annotations], bool))
        rows = usable[:: len(usable) // BOXES_SAMPLED + 1]
        areas = np.array([annotations[row].stated_area() for row in rows], dtype=float)
        outlines = np.array([annotations[row].outline_extent() for row in rows])
        if len(rows):
            notes = _doubts(path, WrittenBoxes(numbers[rows], frames[rows], areas, outlines), reading.box_format_flag)
    boxes = WrittenBoxes(numbers, frames, np.empty(0), np.empty(0)).read_as(reading.box_format or COCO_BOXES).tolist()
    turned = zip(boxes, map(_rotation, annotations), sizes, strict=True)
    return [
        _turned_extent(tuple(box), degrees, size) if degrees else tuple(box) for box, degrees, size in turned
    ], notes


def _doubts(path: Path, boxes: WrittenBoxes, flag: str) -> list[str]:
    suspicion = suspect(boxes)
    if suspicion is None:
        return []
    likely, reason = suspicion.box_format, suspicion.reason
    if likely is None:
        raise OcdError(
            f"The boxes of {path} do not seem to be COCO's pixels: {reason}. "
            f"Say what they are with {flag}, such as xywh-fractions, YOLO's cxcywh-fractions, or COCO's {COCO_BOXES}."
        )
    remedy = f"Give {flag} {likely} if so, or {flag} {COCO_BOXES} if they are COCO's."
    if suspicion.strong:
        raise OcdError(f"The boxes of {path} seem to be {describe(likely)}: {reason}. {remedy}")
    return [f"The boxes of {path.name} were read as COCO's, but could be {describe(likely)}: {reason}. {remedy}"]


def _rotation(annotation: CocoAnnotation) -> float:
    return (annotation.attributes and annotation.attributes.rotation) or 0.0


def _turned_extent(box: Box, degrees: float, size: tuple[int, int] | None) -> Box:
    """The upright box round one that is turned about its centre, as far as it lies in the image."""
    cosine, sine = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    centre = np.add(box[:2], np.divide(box[2:], 2))
    reach = np.array([[cosine, sine], [sine, cosine]]) @ box[2:] / 2
    start, end = np.clip([centre - reach, centre + reach], 0, size or math.inf).round(2)
    return tuple(np.concatenate([start, end - start]).tolist())
