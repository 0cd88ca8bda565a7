"""The Cut-and-paste dataset (Zhang et al., 2020), and the result files of CRTNet's authors."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ocd_benchmarks.recognition.sources.boxes import COCO_BOXES
from ocd_benchmarks.recognition.sources.coco import CocoReading, coco_targets
from ocd_benchmarks.recognition.sources.matlab import read_variable
from ocd_benchmarks.runs.targets import TargetBox, TargetSet
from ocdgen.errors import OcdError

FILE_NAME = re.compile(r"trial_(?P<set>(?P<bin>[1-4])_\d+_\d+)_screen2_imgtype_(?P<type>\d+)\.\w+")
EXPERIMENT = re.compile(r"_?exp_([IJ])(?![A-Za-z])")
FOLDERS = {"keyframe_expA": {"8": "NC", "2": "MC"}, "keyframe_expH": {"1": "CG", "2": "IG"}}
"""Image types by folder. Type 2 has the same file name in both, and means two different things."""
STATISTICS_COLUMNS = ("CG", "IG", "NC", "MC")
CUT_AND_PASTE_LABELS = (
    "airplane", "apple", "backpack", "banana", "baseball bat", "baseball glove", "bench", "bicycle", "bird",
    "boat", "book", "bottle", "bowl", "bus", "cake", "car", "carrot", "cell phone", "chair", "clock", "cow",
    "cup", "dog", "donut", "fire hydrant", "fork", "frisbee", "horse", "kite", "knife", "motorcycle", "mouse",
    "orange", "parking meter", "potted plant", "remote", "sheep", "sink", "skateboard", "skis", "snowboard",
    "spoon", "sports ball", "stop sign", "suitcase", "surfboard", "tennis racket", "tie", "toothbrush",
    "traffic light", "train", "truck", "umbrella", "vase", "wine glass",
)  # fmt: skip
"""In the order of the outputs of the authors' model."""


def cut_and_paste_targets(path: Path, reading: CocoReading) -> TargetSet:
    """One of the authors' annotation files: `exp_I` holds NC and MC, `exp_J` holds CG and IG.

    A target's id is its condition and its annotation's id, as in `NC-17`, because the two files share ids.
    """
    data, images = coco_targets(path, replace(reading, box_format=reading.box_format or COCO_BOXES)), reading.images
    names = [FILE_NAME.fullmatch(target.path.name) for target in data.targets]
    parts = [match.groupdict() for match in names if match]
    types = {part["type"] for part in parts}
    fitting = [folder for folder, conditions in FOLDERS.items() if types <= set(conditions)]
    if len(parts) < len(names) or len(fitting) != 1:
        raise OcdError(
            f"{path} is not a Cut-and-paste test file, whose images are all of types 8 and 2, or of 1 and 2. "
            "Give test_annotations_exp_I.json or test_annotations_exp_J.json."
        )
    folder = (images or path.parent) / fitting[0]
    if not folder.is_dir() and images and images.name in FOLDERS and images.name != fitting[0]:
        raise OcdError(f"{path.name} needs the images in {fitting[0]}. Give --images the folder above both.")
    targets = []
    for target, part in zip(data.targets, parts, strict=True):
        condition = FOLDERS[fitting[0]][part["type"]]
        picture = folder / target.path.name if folder.is_dir() else target.path
        place = {"set_id": f"trial_{part['set']}", "size_bin": part["bin"], "condition": condition}
        targets.append(replace(target, id=f"{condition}-{target.id}", path=picture, **place))  # type: ignore[arg-type]
    return replace(data, format="cut-and-paste", targets=tuple(targets))


def experiment_of(path: Path) -> str | None:
    """`I` or `J`, where a file's name says so."""
    match = EXPERIMENT.search(path.stem)
    return match[1] if match else None


def read_statistics(path: Path) -> tuple[TargetSet, list[bool]]:
    """The trials of a `stats_expH_*.mat` and their verdicts. They name no image, class or participant."""
    cells = read_variable(path, "subjStats")
    if cells.shape != (4, len(STATISTICS_COLUMNS)) or cells.dtype != object:
        raise OcdError(f"{path}: 'subjStats' is not a 4 x 4 cell array. Give a stats_expH_*.mat.")
    targets, verdicts = [], []
    for (row, column), cell in np.ndenumerate(cells):
        if cell.dtype.kind not in "fiub" or not np.isin(cell[~np.isnan(cell)], (0, 1)).all():
            raise OcdError(f"{path}: 'subjStats' holds values other than 0, 1 and NaN. Check the file.")
        condition, size = STATISTICS_COLUMNS[column], str(row + 1)
        for number, verdict in enumerate(cell[~np.isnan(cell)]):
            targets.append(TargetBox(f"{condition}-bin{size}-{number}", path, (0, 0, 0, 0), "", condition, size))
            verdicts.append(bool(verdict))
    return TargetSet("cut-and-paste", path, tuple(targets), {}), verdicts
