"""Read what a model answered elsewhere: a table, JSON records, the authors' score files or COCO results."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from ocd_benchmarks.adapters.interface import Detection, Reply
from ocd_benchmarks.adapters.marking import is_probability
from ocd_benchmarks.recognition.sources.coco_file import CocoFile, Id, read_coco
from ocd_benchmarks.runs.answer_files import read_answer_rows, rows_of
from ocd_benchmarks.runs.label_sets import coco_stuff, is_coco, is_imagenet
from ocd_benchmarks.runs.targets import Box, TargetSet
from ocd_benchmarks.tables import DEFAULT_LIMIT_MB, TableRow
from ocdgen.dataset.format import ANNOTATIONS
from ocdgen.errors import OcdError, first_problem, pick
from ocdgen.files import read_json

ANSWER_COLUMNS = ("prediction", "answer")
OPTIONAL_COLUMNS = (*ANSWER_COLUMNS, "probability", "true_score")
AUTHORS_FIELDS = ("id", "correct", "class number", "class", "predicted number", "predicted class")
FRAME = Path("the data frame")
"""What messages call predictions that come from no file."""
NUMBERINGS = ("index", "category")
_WHOLE_NUMBER = re.compile(r"\d{1,18}([.,]0+)?|\d(\.\d+)?e\+?\d\d?", re.ASCII | re.IGNORECASE)
"""Also as pandas writes a column with gaps (`3.0`), and as R writes 100000 (`1e+05`)."""


@dataclass(frozen=True, slots=True)
class Guess:
    """What a file says about one target."""

    where: str
    id: str
    reply: Reply
    probability: float | None = None
    true_score: float | None = None
    truth: str | None = None
    """The target's class, in files that state it."""


class CocoResult(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    image_id: Id
    category_id: Id
    bbox: Box
    score: float


def read_guesses(file: Path, data: TargetSet, *, coco_ids: bool = False) -> list[Guess]:
    """A file's answers. With `coco_ids`, a results file numbers its categories as COCO does, not as `data` does."""
    if file.suffix.lower() != ".json":
        return _from_rows(read_answer_rows(file, ("id",), OPTIONAL_COLUMNS), file)
    entries = read_json(file, limit_mb=DEFAULT_LIMIT_MB)
    if isinstance(entries, list) and entries:
        if all(isinstance(entry, list) and len(entry) == len(AUTHORS_FIELDS) for entry in entries):
            return [_authors_guess(f"{file}, row {number}", entry) for number, entry in enumerate(entries, 1)]
        if isinstance(entries[0], dict) and "bbox" in entries[0]:
            return _from_results(file, entries, data, coco_ids)
        if isinstance(entries[0], dict):
            return _from_rows(rows_of(entries, file, ("id",), OPTIONAL_COLUMNS), file)
    raise OcdError(
        f"{file} holds no predictions. Give a list of records with id and prediction, a COCO results file, "
        f"or a score file of CRTNet's authors, whose rows are [{', '.join(AUTHORS_FIELDS)}]."
    )


def guesses_in(frame: pd.DataFrame) -> list[Guess]:
    """The answers of a data frame that has a file's columns. The ids may be its index."""
    records = frame.reset_index(drop="id" in frame).to_dict("records")
    return _from_rows(rows_of(records, FRAME, ("id",), OPTIONAL_COLUMNS), FRAME)


def whole_number(text: str) -> str:
    """`text` as plain digits if it is a whole number, and otherwise unchanged."""
    if not _WHOLE_NUMBER.fullmatch(text) or text.isdigit():
        return text
    value = float(text.replace(",", "."))
    return str(int(value)) if value.is_integer() else text


def with_class_names(
    guesses: Sequence[Guess], data: TargetSet, labels: Sequence[str] | None, numbering: str | None
) -> tuple[list[Guess], list[str]]:
    """If every answer is a number, the same guesses with names, and a note on how the numbers were read.

    Exports number classes from 0 and COCO files give them ids, so a file that fits both is refused.
    """
    numbers = {whole_number(guess.reply.text) for guess in guesses if guess.reply.text}
    if not numbers or not all(map(str.isdigit, numbers)) or numbers <= set(data.classes):
        return list(guesses), []
    ordered = labels or data.indexed or data.classes
    readings = {"index": {str(index): name for index, name in enumerate(ordered)}}
    if is_coco(labels or ()):
        readings["category"] = {str(key): name for key, name in coco_stuff().items()}
    elif is_imagenet(labels or ()):
        readings["category"] = readings["index"]
    elif data.format in ("ocdgen", "unrel") or labels:
        readings["category"] = {str(index): name for index, name in enumerate(ordered, 1)}
    else:
        readings["category"] = _categories(read_coco(data.source, skip_invalid=True))
    described = {kind: "{} is {}".format(*next(iter(names.items()))) for kind, names in readings.items()}
    tried = [pick("numbering", numbering, NUMBERINGS)] if numbering else NUMBERINGS
    fitting = [kind for kind in tried if numbers <= set(readings[kind])]
    if not fitting:
        stray = next(
            guess for guess in guesses if guess.reply.text and whole_number(guess.reply.text) not in readings[tried[0]]
        )
        raise OcdError(
            f"{stray.where}: {stray.reply.text} numbers none of the {len(ordered)} classes, where "
            f"{described[tried[0]]}. Write names, or give the model's classes in order with --labels."
        )
    if any(readings[kind][number] != readings[fitting[0]][number] for kind in fitting for number in numbers):
        raise OcdError(
            f"The predictions are numbers, which could be indices ({described['index']}) or category ids "
            f"({described['category']}). Say which with --numbering index or --numbering category."
        )
    names = readings[fitting[0]]
    named = [replace(g, reply=Reply(names[whole_number(g.reply.text)])) if g.reply.text else g for g in guesses]
    return named, [f"The predictions are numbers, and were read so that {described[fitting[0]]}."]


def _from_rows(rows: Sequence[TableRow], file: Path) -> list[Guess]:
    columns = [column for column in ANSWER_COLUMNS if any(column in row.cells for row in rows)]
    if not columns:
        raise OcdError(f"{file} has no predictions. It needs the columns id and prediction, and a row for each image.")
    return [
        Guess(
            f"{file}, line {row.line}",
            row.text("id"),
            Reply(None if row.is_missing(columns[0]) else row[columns[0]]),
            _share(row, "probability"),
            _share(row, "true_score"),
        )
        for row in rows
    ]


def _share(row: TableRow, column: str) -> float | None:
    if row.is_missing(column):
        return None
    if not is_probability(value := row.number(column)):
        raise row.error(f"{column!r} is {row[column]!r}. Write a number from 0 to 1.")
    return min(max(value, 0), 1)


def _authors_guess(where: str, row: Sequence[Any]) -> Guess:
    """A detector that found nothing has null for its prediction."""
    key, _, _, truth, _, prediction = (None if cell is None else str(cell) for cell in row)
    return Guess(where, str(key), Reply(prediction), truth=truth)


def _from_results(file: Path, entries: list[Any], data: TargetSet, coco_ids: bool) -> list[Guess]:
    """A guess for every target: an image with no entry is one in which the detector found nothing."""
    try:
        results = TypeAdapter(list[CocoResult]).validate_python(entries)
    except ValidationError as error:
        raise OcdError(f"{file} is not a COCO results file (entry {first_problem(error)}). Correct it.") from None
    if data.format not in ("ocdgen", "coco", "original-ocd") or len(data.reading.get("paths", ())) > 1:
        raise OcdError(f"{file} holds COCO results. Give one --data: the dataset or COCO file whose ids it uses.")
    annotations = data.source / "test" / ANNOTATIONS if data.format == "ocdgen" else data.source
    coco = read_coco(annotations, skip_invalid=True)
    names = {str(key): name for key, name in coco_stuff().items()} if coco_ids else _categories(coco)
    images, found = _image_ids(coco), defaultdict(list)
    for number, result in enumerate(results, 1):
        if result.image_id not in images:
            raise OcdError(f"{file}, entry {number}: {annotations} has no image {result.image_id}. Use its image ids.")
        if result.category_id not in names and not coco_ids:
            raise OcdError(
                f"{file}, entry {number}: {annotations} has no category {result.category_id}. "
                "If the ids are COCO's own, add --labels coco."
            )
        if not is_probability(result.score):
            raise OcdError(f"{file}, entry {number}: the score is {result.score:g}. Write a number from 0 to 1.")
        label = names.get(result.category_id, f"category {result.category_id}")
        found[images[result.image_id]].append(Detection(label, min(result.score, 1), result.bbox))
    pairs = _images_of_targets(coco, data)
    return [Guess(str(file), key, Reply(detections=found[image])) for key, image in pairs]


def _image_ids(coco: CocoFile) -> dict[str, str]:
    """Each image's id by itself, and by its file's stem, which Ultralytics writes if that is no number."""
    stems = {key: Path(image.file_name).stem for key, image in coco.images.items()}
    counts = Counter(stems.values())
    by_stem = {stem: key for key, stem in stems.items() if counts[stem] == 1 and not stem.isdigit()}
    return by_stem | {key: key for key in coco.images}


def _images_of_targets(coco: CocoFile, data: TargetSet) -> Iterable[tuple[str, str]]:
    if data.format == "ocdgen":
        by_name = {image.file_name: image.id for image in coco.images.values()}
        rows = (target.row for target in data.targets if target.row)
        return ((row.id, by_name[row.file_name]) for row in rows if row.file_name in by_name)
    return ((target.id, coco.annotations[target.id].image_id) for target in data.targets)


def _categories(coco: CocoFile) -> dict[str, str]:
    return {category.id: category.name.strip() for category in coco.categories.values()}
