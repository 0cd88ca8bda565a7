"""A COCO annotation file's records, with the faulty ones named or set aside."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, ValidationError

from ocdgen.errors import OcdError, first_problem
from ocdgen.files import read_json

MAX_ANNOTATIONS_MB = 2000
MAX_ANNOTATIONS = 5_000_000
SKIP_INVALID = "Or add --skip-invalid to leave such targets out."


def _id_text(value: Any) -> Any:
    whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
    return str(int(value)) if whole else value


Id = Annotated[str, BeforeValidator(_id_text)]


class CocoImage(BaseModel):
    id: Id
    file_name: str = Field(min_length=1)
    width: int | None = None
    height: int | None = None


class CvatAttributes(BaseModel):
    rotation: FiniteFloat | None = None
    """Degrees about the box's centre."""


class CocoAnnotation(BaseModel):
    id: Id
    image_id: Id
    category_id: Id
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    iscrowd: bool | None = False
    area: Any = None
    segmentation: Any = None
    attributes: Annotated[
        CvatAttributes | None, BeforeValidator(lambda given: given if isinstance(given, dict) else None)
    ] = None

    def stated_area(self) -> float:
        return self.area if isinstance(self.area, int | float) else math.nan

    def outline_extent(self) -> tuple[float, ...]:
        """The box round its polygons, or NaNs if it has none."""
        try:
            xs, ys = ([float(value) for part in self.segmentation for value in part[axis::2]] for axis in (0, 1))
            return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)
        except (KeyError, TypeError, ValueError):
            return (math.nan,) * 4


class CocoCategory(BaseModel):
    id: Id
    name: Annotated[str, BeforeValidator(_id_text), Field(min_length=1)]
    supercategory: Any = None


class _Lists(BaseModel):
    images: list[Any]
    annotations: list[Any]
    categories: list[CocoCategory]


@dataclass
class CocoFile:
    """Records by id. `invalid` lists the id, if any, of each annotation that was set aside."""

    categories: dict[str, CocoCategory]
    images: dict[str, CocoImage] = field(default_factory=dict)
    annotations: dict[str, CocoAnnotation] = field(default_factory=dict)
    invalid: list[str] = field(default_factory=list)


Entry = TypeVar("Entry", CocoImage, CocoAnnotation)


def read_coco(path: Path, *, skip_invalid: bool = False) -> CocoFile:
    """Parse the file, and check that its ids are unique and refer to something.

    With `skip_invalid`, the first annotation with an id keeps it. An image id that stands for two files loses
    all its annotations, since nothing says whose they are.
    """
    lists = _read_lists(path)
    coco, ambiguous = CocoFile({}), set()

    def fault(problem: str) -> None:
        if not skip_invalid:
            raise OcdError(f"{path}: {problem} {SKIP_INVALID}")

    def parsed(kind: type[Entry], entry: Any, place: str) -> Entry | None:
        try:
            return kind.model_validate(entry)
        except ValidationError as error:
            fault(f"{place}.{first_problem(error)}. Correct it.")
            return None

    for category in lists.categories:
        if coco.categories.setdefault(category.id, category).name != category.name:
            raise OcdError(f"{path}: the category id {category.id} is repeated. Give each category its own id.")
    for number, entry in enumerate(lists.images):
        image = parsed(CocoImage, entry, f"images.{number}")
        if image and coco.images.setdefault(image.id, image) != image:
            fault(f"the image id {image.id} is repeated. Give each image its own id.")
            ambiguous.add(image.id)
    coco.images = {key: image for key, image in coco.images.items() if key not in ambiguous}
    for number, entry in enumerate(lists.annotations):
        annotation = parsed(CocoAnnotation, entry, f"annotations.{number}")
        if annotation and (problem := _reference_problem(annotation, coco)):
            fault(problem)
        elif annotation:
            coco.annotations[annotation.id] = annotation
            continue
        coco.invalid.append(str(_id_text(entry.get("id"))) if isinstance(entry, dict) else "")
    return coco


def _read_lists(path: Path) -> _Lists:
    content = read_json(path, limit_mb=MAX_ANNOTATIONS_MB)
    if not isinstance(content, dict):
        raise OcdError(
            f"{path} is not a COCO annotation file: it has no 'images', 'annotations' and 'categories'. "
            "Export the annotations as COCO, not in the tool's own JSON."
        )
    try:
        lists = _Lists.model_validate(content)
    except ValidationError as error:
        raise OcdError(f"{path} is not a COCO annotation file ({first_problem(error)}). Export it as COCO.") from None
    if len(lists.annotations) > MAX_ANNOTATIONS:
        raise OcdError(f"{path} has more than the limit of {MAX_ANNOTATIONS:,} annotations. Use a subset.")
    return lists


def _reference_problem(annotation: CocoAnnotation, coco: CocoFile) -> str | None:
    if annotation.id in coco.annotations:
        return f"the annotation id {annotation.id} is repeated. Give each annotation its own id."
    if annotation.image_id not in coco.images:
        return (
            f"annotation {annotation.id} has the image id {annotation.image_id}, which is missing. Add it to 'images'."
        )
    if annotation.category_id not in coco.categories:
        return f"annotation {annotation.id} has the unknown class {annotation.category_id}. Add it to 'categories'."
    return None
