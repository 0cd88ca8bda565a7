"""Targets from any COCO annotation file: each annotation is one."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from ocd_benchmarks.runs.targets import Box, Target, TargetSet
from ocdgen.errors import OcdError, first_problem
from ocdgen.files import read_text
from ocdgen.measures import size_bin, size_in_degrees

MAX_ANNOTATIONS_MB = 2000
EVERYDAY_NAMES = {
    ("74", "mouse"): "computer mouse",
    ("75", "remote"): "remote control",
    ("76", "keyboard"): "computer keyboard",
}
"""For prompts, where COCO's own category name has another meaning."""


def _id_text(value: Any) -> Any:
    whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    return str(int(value)) if whole else value


Id = Annotated[str, BeforeValidator(_id_text)]


class CocoImage(BaseModel):
    id: Id
    file_name: str
    width: int | None = None
    height: int | None = None


class CocoAnnotation(BaseModel):
    id: Id
    image_id: Id
    category_id: Id
    bbox: Box
    iscrowd: bool = False


class CocoCategory(BaseModel):
    id: Id
    name: str = Field(min_length=1)


class CocoFile(BaseModel):
    images: list[CocoImage]
    annotations: list[CocoAnnotation]
    categories: list[CocoCategory]


def read_json(path: Path) -> Any:
    """A JSON file as people save it."""
    try:
        return json.loads(read_text(path, limit_mb=MAX_ANNOTATIONS_MB))
    except (json.JSONDecodeError, RecursionError) as error:
        raise OcdError(f"{path} is not valid JSON ({error}). Correct it, or copy it again.") from None


def read_coco(path: Path) -> CocoFile:
    """Parse the file, and check that its ids are unique and refer to something."""
    try:
        coco = CocoFile.model_validate(read_json(path))
    except ValidationError as error:
        raise OcdError(f"{path} is not a COCO annotation file ({first_problem(error)}). Correct it.") from None
    images = _unique_ids(path, "image", (image.id for image in coco.images))
    categories = _unique_ids(path, "category", (category.id for category in coco.categories))
    _unique_ids(path, "annotation", (annotation.id for annotation in coco.annotations))
    for annotation in coco.annotations:
        where = f"{path}: annotation {annotation.id} has the"
        if annotation.image_id not in images:
            raise OcdError(f"{where} image id {annotation.image_id}, which is missing. Add it to 'images'.")
        if annotation.category_id not in categories:
            raise OcdError(f"{where} unknown class {annotation.category_id}. Add it to 'categories'.")
    return coco


def coco_targets(path: Path, images: Path | None = None, condition: str = "coco") -> TargetSet:
    """Every annotation but the crowds. Without `images`, the usual folders beside the file are tried."""
    coco = read_coco(path)
    if not coco.annotations:
        raise OcdError(f"{path} has no annotations. Give a file that has boxes.")
    folder = images or _find_images(path, coco.images[0].file_name)
    pictures = {image.id: image for image in coco.images}
    names = {category.id: category.name.strip() for category in coco.categories}
    targets = []
    for annotation in coco.annotations:
        image = pictures[annotation.image_id]
        size = (image.width, image.height) if image.width and image.height else None
        picture = folder / image.file_name.replace("\\", "/")
        name = names[annotation.category_id]
        targets.append(Target(annotation.id, picture, annotation.bbox, name, condition, image_size=size))
    everyday = {name: EVERYDAY_NAMES.get((key, name), name) for key, name in names.items()}
    data = TargetSet("coco", path, tuple(targets), everyday)
    single = (target for target, entry in zip(targets, coco.annotations, strict=True) if not entry.iscrowd)
    return data.keeping(single, f"{{}} crowd annotations of {path.name} were left out.")


def original_ocd_targets(path: Path, images: Path | None = None, condition: str = "normal") -> TargetSet:
    """One condition of the paper's own dataset: a COCO file whose targets get the paper's size bins."""
    data = coco_targets(path, images, condition)
    targets = []
    for target in data.targets:
        if target.image_size is None:
            raise OcdError(f"{path} lacks the size of {target.path.name}. Add its width and height.")
        degrees = size_in_degrees(max(target.box[2], 0), max(target.box[3], 0), target.image_size[0])
        targets.append(replace(target, size_dva=degrees, size_bin=size_bin(degrees)))
    return replace(data, format="original-ocd", targets=tuple(targets))


def _unique_ids(path: Path, what: str, ids: Iterable[str]) -> set[str]:
    counts = Counter(ids)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise OcdError(f"{path}: the {what} id {repeated[0]} is repeated. Give each {what} its own id.")
    return set(counts)


def _find_images(path: Path, file_name: str) -> Path:
    """COCO's own layout has `annotations/instances_val2017.json` beside `val2017/`."""
    split, here = path.stem.rpartition("_")[2], path.resolve().parent
    folders = (here, here / "images", here / split, here.parent / split, here.parent / "images" / split)
    return next((folder for folder in folders if (folder / file_name).is_file()), here)
