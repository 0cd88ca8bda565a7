"""One way in for every dataset format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from ocd_benchmarks.recognition.sources.coco import coco_targets, original_ocd_targets
from ocd_benchmarks.recognition.sources.cut_and_paste import cut_and_paste_targets
from ocd_benchmarks.recognition.sources.unrel import unrel_targets
from ocd_benchmarks.runs.generated import generated_targets
from ocd_benchmarks.runs.targets import Format, Paths, TargetSet, as_paths
from ocdgen.dataset.format import ANNOTATIONS, MANIFEST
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
) -> TargetSet:
    """Read datasets or annotation files as one set of targets.

    Args:
        format: see `Format`. By default each path's content decides.
        images: the folder of a COCO, UnRel or Cut-and-paste file's images, where it is not beside the file.
        condition: what reports call the images of a COCO, original OCD or UnRel file.
        split: which split of a generated dataset.
    """
    folder = Path(images).resolve() if images else None
    parts = [
        _read(file, kind, folder, condition, split)
        for path in as_paths(paths)
        for file, kind in annotation_files(path, format)
    ]
    reading: dict[str, Any] = {
        "paths": [str(part.source.resolve()) for part in parts],
        "format": parts[0].format,
    }
    reading |= {"images": str(folder or ""), "condition": condition or ""}
    data = parts[0] if len(parts) == 1 else _joined(parts)
    return replace(data, reading=reading)


def annotation_files(path: Path, format: str | None) -> list[tuple[Path, str]]:
    """The datasets or annotation files that `path` stands for, each with its format."""
    kind = pick("dataset format", format, get_args(Format)) if format else _detect(path)
    if kind == "ocdgen" or not path.is_dir():
        return [(path, kind)]
    pattern = {"unrel": UNREL_FILE, "cut-and-paste": CUT_AND_PASTE_FILES}.get(kind, ANNOTATIONS)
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
        ANNOTATIONS: "coco",
    }
    missing: Format = "coco" if path.suffix.lower() == ".json" else "ocdgen"
    return next((kind for pattern, kind in marks.items() if any(path.glob(pattern))), missing)


def _read(path: Path, kind: str, images: Path | None, condition: str | None, split: str) -> TargetSet:
    if condition and kind in ("ocdgen", "cut-and-paste"):
        raise OcdError(f"{path} names its own conditions. Leave out --condition.")
    if kind == "ocdgen":
        return generated_targets(path, split)
    if kind == "cut-and-paste":
        return cut_and_paste_targets(path, images)
    if kind == "original-ocd":
        if not condition:
            raise OcdError(f"Say which condition {path.name} holds with --condition: {', '.join(CONDITIONS)}.")
        return original_ocd_targets(path, images, pick("condition", condition, CONDITIONS))
    return (unrel_targets if kind == "unrel" else coco_targets)(path, images, condition or kind)


def _joined(parts: Sequence[TargetSet]) -> TargetSet:
    """Where the parts' ids collide, each gets its part's number, as in `2/17`."""
    if len({part.source.resolve() for part in parts}) < len(parts):
        raise OcdError("The same data is given twice. Give each file or folder once.")
    if len({part.format for part in parts}) > 1:
        raise OcdError(f"{parts[0].source} and {parts[-1].source} differ in format. Give data of one format.")
    targets = [target for part in parts for target in part.targets]
    if len({target.id for target in targets}) < len(targets):
        targets = [
            replace(target, id=f"{number}/{target.id}", set_id=target.set_id and f"{number}/{target.set_id}")
            for number, part in enumerate(parts, 1)
            for target in part.targets
        ]
    names = {name: everyday for part in parts for name, everyday in part.names.items()}
    notes = tuple(note for part in parts for note in part.notes)
    return replace(parts[0], targets=tuple(targets), names=names, notes=notes, origin=())
