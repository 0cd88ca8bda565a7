"""Targets from UnRel (Peyre et al., 2017): `annotations.mat` beside `images/`."""

from pathlib import Path
from typing import Any

import numpy as np

from ocd_benchmarks.recognition.sources.matlab import read_variable
from ocd_benchmarks.runs.pictures import orientation
from ocd_benchmarks.runs.targets import Box, TargetBox, TargetSet
from ocdgen.errors import OcdError


def unrel_targets(path: Path, images: Path | None = None, condition: str = "unrel") -> TargetSet:
    """Every annotated object, but for those in images that carry an EXIF rotation."""
    folder = images or path.parent / "images"
    targets = []
    try:
        for entry in _each(read_variable(path, "annotations", squeeze_me=True, struct_as_record=False)):
            picture = folder / entry.filename
            for number, thing in enumerate(_each(entry.objects), 1):
                target_id = f"unrel-{picture.stem}-{number}"
                targets.append(TargetBox(target_id, picture, _box(thing.box), thing.category.strip(), condition))
    except (AttributeError, TypeError, ValueError) as error:
        raise OcdError(f"{path} is not laid out as UnRel's annotations.mat ({error}). Check the file.") from None
    if len({target.id for target in targets}) < len(targets):
        raise OcdError(f"{path} lists an image twice. Remove the repeat.")
    names = {name: name for name in sorted({target.class_name for target in targets})}
    rotated = {picture for picture in {target.path for target in targets} if orientation(picture) != 1}
    return TargetSet("unrel", path, tuple(targets), names).keeping(
        (target for target in targets if target.path not in rotated),
        "{} targets were left out: their images have an EXIF rotation, so their boxes are ambiguous.",
    )


def _each(cells: Any) -> list[Any]:
    """MATLAB's cell arrays of one element arrive as that element."""
    return list(np.atleast_1d(cells).ravel())


def _box(corners: Any) -> Box:
    """UnRel's corners count from 1, and both ends are inside the box."""
    left, top, right, bottom = (float(value) for value in corners)
    return left - 1, top - 1, right - left + 1, bottom - top + 1
