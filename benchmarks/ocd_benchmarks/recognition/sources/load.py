"""One way in for every dataset format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from ocd_benchmarks.recognition.sources.boxes import BOX_FORMATS
from ocd_benchmarks.recognition.sources.coco import CocoReading, coco_targets, original_ocd_targets
from ocd_benchmarks.recognition.sources.coco_layout import OTHER_TOOLS_SUFFIXES, coco_files_in, files_for_split
from ocd_benchmarks.recognition.sources.cut_and_paste import cut_and_paste_targets
from ocd_benchmarks.recognition.sources.unrel import unrel_targets
from ocd_benchmarks.runs.generated import generated_targets
from ocd_benchmarks.runs.targets import Format, Paths, TargetSet, as_paths
from ocdgen.dataset.format import MANIFEST, ROWS
from ocdgen.errors import OcdError, pick
from ocdgen.records import CONDITIONS

UNREL_FILE = "annotations.mat"
CUT_AND_PASTE_FILES = "test_annotations_exp_[IJ].json"


def load_targets(
    paths: Paths,
    format: str | None = None,
    *,
    images: str | Path | None = None,
    condition: str | None = None,
    split: str = "test",
    skip_invalid: bool = False,
    keep_crowds: bool = False,
    box_format: str | None = None,
) -> TargetSet:
    """Read datasets or annotation files as one set of targets.

    Args:
        format: see `Format`. By default each path's content decides.
        images: the folder of a COCO, UnRel or Cut-and-paste file's images, where it is not beside the file.
        condition: what reports call the images of a COCO, original OCD or UnRel file.
        split: which split of a generated dataset, or of a folder with a COCO file for each.
        skip_invalid: leave out, and count, a COCO file's faulty annotations, instead of stopping.
        keep_crowds: use a COCO file's crowd annotations too.
        box_format: one of `BOX_FORMATS`. By default boxes must be COCO's, and signs of another convention stop.
    """
    folder = Path(images).resolve() if images else None
    box_format = box_format and pick("box format", box_format, BOX_FORMATS)
    options: dict[str, Any] = {"skip_invalid": skip_invalid, "keep_crowds": keep_crowds, "box_format": box_format}
    coco = CocoReading(folder, box_format_flag="--box-format" if split == "test" else "--train-box-format", **options)
    parts = [
        _read(file, kind, coco, condition, split)
        for path in as_paths(paths)
        for file, kind in annotation_files(path, format, split)
    ]
    reading: dict[str, Any] = {
        "paths": [str(part.source.resolve()) for part in parts],
        "format": parts[0].format,
    }
    reading |= {"images": str(folder or ""), "condition": condition or ""}
    reading |= {name: value for name, value in options.items() if value}
    data = parts[0] if len(parts) == 1 else _joined(parts)
    return replace(data, reading=reading)


def annotation_files(path: Path, format: str | None, split: str = "test") -> list[tuple[Path, str]]:
    """The datasets or annotation files that `path` stands for, each with its format."""
    kind = pick("dataset format", format, get_args(Format)) if format else _detect(path)
    if kind == "ocdgen" or not path.is_dir():
        return [(path, kind)]
    if kind in ("coco", "original-ocd"):
        return [(file, kind) for file in files_for_split(path, split)]
    pattern = UNREL_FILE if kind == "unrel" else CUT_AND_PASTE_FILES
    if not (files := sorted(path.glob(pattern))):
        raise OcdError(f"{path} has no {pattern}. Give the annotation file itself.")
    return [(file, kind) for file in files]


def _detect(path: Path) -> Format:
    if path.is_file():
        if path.suffix.lower() == ".mat":
            return "unrel"
        return "cut-and-paste" if path.match(CUT_AND_PASTE_FILES) else "coco"
    marks: dict[str, Format] = {
        MANIFEST: "ocdgen",
        UNREL_FILE: "unrel",
        CUT_AND_PASTE_FILES: "cut-and-paste",
    }
    # A folder with nothing like annotations is where a dataset was to be built.
    is_export = any(any(path.glob(f"{below}*{suffix}")) for below in ("", "*/") for suffix in OTHER_TOOLS_SUFFIXES)
    is_coco = path.suffix.lower() == ".json" or is_export or (coco_files_in(path) and not any(path.glob(f"*/{ROWS}")))
    missing: Format = "coco" if is_coco else "ocdgen"
    return next((kind for pattern, kind in marks.items() if any(path.glob(pattern))), missing)


def _read(path: Path, kind: str, coco: CocoReading, condition: str | None, split: str) -> TargetSet:
    if condition and kind in ("ocdgen", "cut-and-paste"):
        raise OcdError(f"{path} names its own conditions. Leave out --condition.")
    if coco.box_format and kind in ("ocdgen", "unrel"):
        raise OcdError(f"{path} is not a COCO file, and says what its boxes are. Leave out {coco.box_format_flag}.")
    if kind == "ocdgen":
        return generated_targets(path, split)
    if kind == "cut-and-paste":
        return cut_and_paste_targets(path, coco)
    if kind == "original-ocd":
        if not condition:
            raise OcdError(f"Say which condition {path.name} holds with --condition: {', '.join(CONDITIONS)}.")
        return original_ocd_targets(path, coco, pick("condition", condition, CONDITIONS))
    if kind == "unrel":
        return unrel_targets(path, coco.images, condition or kind)
    return coco_targets(path, coco, condition or kind)


def _joined(parts: Sequence[TargetSet]) -> TargetSet:
    """Where the parts' ids collide, each gets its part's number, as in `2/17`."""
    if len({part.source.resolve() for part in parts}) < len(parts):
        raise OcdError("The same data is given twice. Give each file or folder once.")
    if len({part.format for part in parts}) > 1:
        raise OcdError(f"{parts[0].source} and {parts[-1].source} differ in format. Give data of one format.")
    targets = [target for part in parts for target in part.targets]
    left_out = {key: reason for part in parts for key, reason in part.left_out.items()}
    if len({target.id for target in targets}) < len(targets):
        left_out = {f"{n}/{key}": why for n, part in enumerate(parts, 1) for key, why in part.left_out.items()}
        targets = [
            replace(target, id=f"{number}/{target.id}", set_id=target.set_id and f"{number}/{target.set_id}")
            for number, part in enumerate(parts, 1)
            for target in part.targets
        ]
    names = {name: everyday for part in parts for name, everyday in part.names.items()}
    notes = tuple(note for part in parts for note in part.notes)
    return replace(parts[0], targets=tuple(targets), names=names, notes=notes, left_out=left_out, origin=())
