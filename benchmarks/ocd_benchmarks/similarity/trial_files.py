"""Reading trials from any supported file, and class labels from a CSV."""

import os
import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ocd_benchmarks.similarity.context_free import refuse_plain_triplets
from ocd_benchmarks.similarity.hsj_hdf5 import HDF5_SUFFIXES, observation_file, read_observations
from ocd_benchmarks.similarity.hsj_json import read_sessions
from ocd_benchmarks.similarity.names import NameIndex, list_names
from ocd_benchmarks.similarity.trials import NO_CLASS, TrialCollector, Trials
from ocd_benchmarks.tables import TableRow, read_table
from ocdgen.errors import OcdError

TRIAL_COLUMNS = ("participant", "query", "first", "second", "others")
NAME_COLUMNS = ("name", "stimulus", "image", "file_name")
CLASS_COLUMNS = ("class", "class_name", "label", "category")
MAX_CSV_MB = 500
SPREADSHEETS = (".xlsx", ".ods")


def read_trials(path: str | os.PathLike[str], classes: str | os.PathLike[str] | None = None) -> Trials:
    """Read ImageNet-HSJ (JSON as a zip or a folder, or HDF5) or a CSV, and drop its catch trials.

    `classes` is a CSV with the columns `name` and `class`; it replaces any labels that came with the trials.
    """
    path = Path(path)
    if not path.exists():
        raise OcdError(f"There is no file or folder at {path}. Check --trials.")
    if path.suffix.lower() in HDF5_SUFFIXES:
        trials = read_observations(path)
    elif path.is_dir() and (observations := observation_file(path)):
        trials = read_observations(observations)
    elif path.is_dir() or path.suffix.lower() in (".zip", ".json") or _starts_as_zip(path):
        trials = read_sessions(path)
    else:
        trials = _read_csv(path)
    return trials if classes is None else _with_classes(trials, Path(classes))


def _starts_as_zip(path: Path) -> bool:
    """The released archive downloads without a suffix. Spreadsheets are zips too."""
    with path.open("rb") as file:
        return path.suffix.lower() not in SPREADSHEETS and file.read(4) == b"PK\x03\x04"


def _read_csv(path: Path) -> Trials:
    try:
        rows = read_table(path, TRIAL_COLUMNS, limit_mb=MAX_CSV_MB)
    except OcdError:
        refuse_plain_triplets(path, MAX_CSV_MB)
        raise
    spellings = defaultdict(set)
    for row in rows:
        spellings[_folded(row.text("participant"))].add(row["participant"])
    collector = TrialCollector(path)
    for row in rows:
        query, first, second, listed = (row.text(column) for column in TRIAL_COLUMNS[1:])
        others = [name.strip() for name in listed.removesuffix("|").split("|")]
        if not all(others):
            raise row.error("'others' has an empty entry. Put one '|' between each two names.")
        participant = min(spellings[_folded(row["participant"])])
        collector.add(f"{path.name}, line {row.line}", participant, query, [first, second, *others])
    merged = [" = ".join(sorted(own)) for own in spellings.values() if len(own) > 1]
    note = f"Participants whose names differ only in letter case or spacing count as one: {list_names(merged)}."
    return replace(collector.finish(), notes=(note,) * bool(merged))


def _with_classes(trials: Trials, path: Path) -> Trials:
    rows = read_table(path, [], NAME_COLUMNS + CLASS_COLUMNS)
    if not rows:
        raise OcdError(f"{path} has no rows. It needs the columns name and class, and a row a stimulus.")
    name_column, class_column = _column(rows[0], NAME_COLUMNS), _column(rows[0], CLASS_COLUMNS)
    labels: dict[str, str] = {}
    for row in rows:
        name, label = row.text(name_column), NO_CLASS if row.is_missing(class_column) else _folded(row[class_column])
        if labels.setdefault(name, label) != label:
            raise row.error(f"{name!r} already has the class {labels[name]!r}. Give it one class.")
    names = list(labels)
    classes = [labels[names[position]] for position in NameIndex(names, path).find_stimuli(trials, "class")]
    unlabelled = [name for name, label in zip(trials.names, classes, strict=True) if label == NO_CLASS]
    marks = sorted({row[class_column] or "empty" for row in rows if row.is_missing(class_column)})
    note = (
        f"The class of {len(unlabelled):,} stimuli is missing ({', '.join(marks)}) in {path.name}: "
        f"{list_names(unlabelled)}. No triplet was dropped for them."
    )
    return replace(trials, classes=classes, notes=(*trials.notes, *[note] * bool(unlabelled)))


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _column(row: TableRow, spellings: tuple[str, ...]) -> str:
    for spelling in spellings:
        if spelling in row.cells:
            return spelling
    raise OcdError(f"{row.path} has no column {spellings[0]!r}. Its header row needs the columns name, class.")
