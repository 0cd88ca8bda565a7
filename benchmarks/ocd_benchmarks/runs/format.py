"""A run: the saved answers of one model, or of a group of people, with one row a trial.

Reports are made from runs alone. Nothing here needs torch.

    data = generated_targets("dataset")
    answers = [Answer("p001", "mug-000-normal", "cup", correct=True)]
    write_run(Path("runs/people"), make_run("people", "human", data, answers))
"""

import io
import math
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from ocd_benchmarks.runs.targets import Format, TargetBox, TargetSet
from ocd_benchmarks.runs.views import View
from ocd_benchmarks.tables import TableRow, read_table, write_table
from ocdgen import __version__
from ocdgen.errors import OcdError
from ocdgen.files import read_versioned, write_atomic

RUN_VERSION = 2
RUN_FILE = "run.json"
TRIALS_FILE = "predictions.csv"
OTHER_TRIALS_FILE = "other-views.csv"
ARRAYS_FILE = "attention.npz"
MAX_TRIALS_MB = 1000
MAX_ARRAYS_MB = 1000
LOWEST_PROBABILITY = 1e-9
"""The floor under a log-probability, so that a probability of 0 has one too."""

Kind = Literal["model", "human"]
REQUIRED_COLUMNS = ("subject", "id", "condition", "size_bin", "class_name", "prediction", "correct")
Outcome = Literal["", "hit", "mislabel", "miss", "unmatched", "no-answer"]
ROW_COLUMNS = ("apartment", "room", "pair_id", "luminance", "contrast")
VIEW_COLUMNS = ("view", "margin", "blur", "same_target")
NUMBER_COLUMNS = (
    *("dose", "size_dva", "base_size_dva", "probability", "confidence", "true_score", "log_probability"),
    *("luminance", "contrast", "margin", "blur"),
)
FLAG_COLUMNS = ("correct", "same_target", "matched")
COLUMNS = (
    "subject",
    "id",
    "set_id",
    "condition",
    "dose",
    "dose_unit",
    "size_bin",
    "size_dva",
    "base_size_dva",
    "class_name",
    "label",
    "prediction",
    "correct",
    "probability",
    "confidence",
    "true_score",
    "log_probability",
    "outcome",
    "text",
    *ROW_COLUMNS,
    *VIEW_COLUMNS,
    "matched",
)


@dataclass(frozen=True, slots=True)
class Answer:
    """What one subject, a model or a person, said about one target."""

    subject: str
    id: str
    prediction: str
    """A model's class, or a person's own words."""
    correct: bool
    label: str | None = None
    """The right answer, where it is not the target's class: `cup` for a mug, across label sets."""
    probability: float | None = None
    """What the model gave its answer."""
    confidence: float | None = None
    """CRTNet's p, the weight of the crop's own prediction."""
    true_score: float | None = None
    """What the model gave the right answer: a probability, or a detector's score."""
    log_probability: float | None = None
    """The natural logarithm of `true_score`, with a floor."""
    outcome: Outcome = ""
    """A detector's `hit`, `mislabel` or `miss`; or why an answer that names no class is wrong."""
    text: str = ""
    """A model's own sentence, where `prediction` is the class that it names."""
    view: View | None = None
    """How the target was shown, where that is known."""
    matched: bool = False
    """It was shown with `normal`'s target pixels: `Target.matched`."""


class DatasetInfo(BaseModel):
    """Which data a run answers."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format: Format
    path: str = ""
    reading: dict[str, Any] = {}
    """Arguments of `load_targets`. A report takes example pictures from there, if the data still is."""
    fingerprint: str = ""
    annotations: str = ""
    """The fingerprint of all but the pixels. In runs of version 1, and without images, `fingerprint` is that one."""
    backend: str = ""

    @property
    def knows_pixels(self) -> bool:
        return self.annotations not in ("", self.fingerprint)

    def same_images(self, other: "DatasetInfo") -> bool:
        """Whether two runs saw one dataset. Where either does not know its pixels, the annotations decide."""
        if self.knows_pixels and other.knows_pixels:
            return self.fingerprint == other.fingerprint
        return (self.annotations or self.fingerprint) == (other.annotations or other.fingerprint)

    def describes(self, data: TargetSet) -> bool:
        """Whether `data` is what the run saw."""
        return self.fingerprint == (data.fingerprint() if self.knows_pixels else data.annotations_fingerprint())


class RunInfo(BaseModel):
    """The content of `run.json`."""

    model_config = ConfigDict(frozen=True, extra="allow")

    version: int = RUN_VERSION
    kind: Kind
    name: str
    name_given: bool = False
    """The name says whose answers these are, and was not just taken from a file's, such as `results.csv`."""
    identity: str = ""
    """A hash of the model, where it was run here."""
    dataset: DatasetInfo
    task: str = "name"
    view: View | None = None
    """The view of `predictions.csv`, where it is known."""
    choices: int | None = None
    """How many classes the model chose from, where it had to choose."""
    unnamed_classes: list[str] = []
    """The dataset's classes that the model cannot name. Their images are left out."""
    details: dict[str, Any] = {}
    """Facts for the report's table of runs, such as the backbone and its weights."""
    notes: list[str] = []
    """Caveats that the report shows, such as exclusions."""
    ocdgen_version: str = ""

    def same_subject(self, other: "RunInfo") -> bool:
        """Whether two runs are one model's or one group's: they were given one name, or ran the same weights."""
        known = (self.name_given and other.name_given) or (self.identity != "" and self.identity == other.identity)
        return known and (self.name, self.kind) == (other.name, other.kind)


@dataclass(frozen=True)
class Run:
    """The frames have `COLUMNS`: `FLAG_COLUMNS` are boolean, `NUMBER_COLUMNS` are floats or NaN, the rest text."""

    info: RunInfo
    trials: pd.DataFrame
    """A row for each subject and image, in the main view."""
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    """From models that have them: `attention` (N, layers, grid, grid), its `ids`, `position_similarity`."""
    folder: Path | None = None
    other_trials: pd.DataFrame = field(default_factory=lambda: _frame([], Path()))
    """The same images in any further views: with the same target, or at other doses of blur and margin."""

    @property
    def all_trials(self) -> pd.DataFrame:
        """The trials of every view, which `VIEW_COLUMNS` tell apart."""
        if self.other_trials.empty:
            return self.trials
        return pd.concat([self.trials, self.other_trials], ignore_index=True)

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def is_human(self) -> bool:
        return self.info.kind == "human"


def log_score(score: float, floor: float = LOWEST_PROBABILITY) -> float:
    """What `Answer.log_probability` holds for the true class's score."""
    return round(math.log(max(score, floor)), 5)


def make_run(
    name: str,
    kind: Kind,
    data: TargetSet,
    answers: Iterable[Answer],
    *,
    arrays: Mapping[str, np.ndarray] | None = None,
    **facts: Any,
) -> Run:
    """Join answers to their targets by id. Several subjects may answer a target, and need not answer all.

    The first answer's view is the main one. `facts` are those of `make_info`.
    """
    answers, targets = list(answers), {target.id: target for target in data.targets}
    if not answers:
        raise OcdError(f"There are no answers for {data.source}, so there is nothing to score.")
    main: list[dict[str, Any]] = []
    others: list[dict[str, Any]] = []
    for answer in answers:
        if answer.id not in targets:
            raise OcdError(f"{data.source} has no test image {answer.id!r}. Give the dataset that was used.")
        (main if answer.view == answers[0].view else others).append(_trial(targets[answer.id], answer))
    info = make_info(name, kind, data, view=answers[0].view, **facts)
    return Run(info, _frame(main, data.source), dict(arrays or {}), other_trials=_frame(others, data.source))


def make_info(
    name: str,
    kind: Kind,
    data: TargetSet,
    *,
    details: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
    **fields: Any,
) -> RunInfo:
    """What `run.json` says of a run on `data`. `fields` are further ones of `RunInfo`, such as `choices`."""
    dataset = DatasetInfo(
        format=data.format,
        path=str(data.source.resolve()),
        reading=dict(data.reading),
        fingerprint=data.fingerprint(),
        annotations=data.annotations_fingerprint(),
        backend=data.backend,
    )
    return RunInfo(
        kind=kind,
        name=name,
        dataset=dataset,
        details=dict(details or {}),
        notes=[*data.notes, *data.unpaired_notes(), *notes],
        ocdgen_version=__version__,
        **fields,
    )


def write_run(folder: Path, run: Run) -> None:
    """Store a run, replacing any that is there. `run.json` comes last and marks it as finished."""
    (folder / RUN_FILE).unlink(missing_ok=True)
    write_trials(folder / TRIALS_FILE, run.trials)
    (folder / OTHER_TRIALS_FILE).unlink(missing_ok=True)
    if len(run.other_trials):
        write_trials(folder / OTHER_TRIALS_FILE, run.other_trials)
    (folder / ARRAYS_FILE).unlink(missing_ok=True)
    if run.arrays:
        content = io.BytesIO()
        np.savez_compressed(content, **dict[str, Any](run.arrays))
        write_atomic(folder / ARRAYS_FILE, content.getvalue())
    write_atomic(folder / RUN_FILE, run.info.model_dump_json(indent=2) + "\n")


def write_trials(path: Path, trials: pd.DataFrame) -> None:
    """Write trials as CSV, with `FLAG_COLUMNS` as 0 or 1."""
    records: Any = trials.astype({column: int for column in FLAG_COLUMNS if column in trials}).to_dict("records")
    write_table(path, list(trials.columns), records)


def read_run(folder: str | Path) -> Run:
    """Load what `write_run` stored."""
    folder = Path(folder)
    info = read_info(folder)
    if info.task != "name":
        raise OcdError(f"{folder} holds a run of the task {info.task!r}. Give runs of one task at a time.")
    trials, others = _read_trials(folder / TRIALS_FILE), folder / OTHER_TRIALS_FILE
    if trials.empty:
        raise OcdError(f"There are no answers in {folder / TRIALS_FILE}. Make the run again.")
    other_trials = _read_trials(others) if others.exists() else _frame([], others)
    return Run(info, trials, _read_arrays(folder / ARRAYS_FILE), folder, other_trials)


def read_info(folder: Path) -> RunInfo:
    """Parse `run.json`, refusing versions newer than this release."""
    path = folder / RUN_FILE
    if not path.is_file():
        raise OcdError(
            f"{folder} holds no finished run (no {RUN_FILE}). "
            "Give the --out folder of 'benchmarks run', 'evaluate', 'score' or 'study score'."
        )
    return read_versioned(path, RunInfo, "version", RUN_VERSION, limit_mb=10, remedy="Make the run again.")


def _trial(target: TargetBox, answer: Answer) -> dict[str, Any]:
    view = answer.view
    derived = {
        "label": answer.label or target.class_name,
        **{column: getattr(target.row, column, None) for column in ROW_COLUMNS},
        "view": view and view.kind,
        "margin": view and view.margin,
        "blur": view and view.blur,
        "same_target": bool(view and view.same_target),
    }
    copied = (column for column in COLUMNS if column not in derived)
    trial = {column: getattr(answer if hasattr(answer, column) else target, column) for column in copied} | derived
    texts = (column for column in COLUMNS if column not in (*NUMBER_COLUMNS, *FLAG_COLUMNS))
    return trial | {column: "" if trial[column] is None else str(trial[column]) for column in texts}


def _read_trials(path: Path) -> pd.DataFrame:
    optional = [column for column in COLUMNS if column not in REQUIRED_COLUMNS]
    return _frame([_parse(row) for row in read_table(path, REQUIRED_COLUMNS, optional, limit_mb=MAX_TRIALS_MB)], path)


def _parse(row: TableRow) -> dict[str, Any]:
    text = {column: row[column] for column in COLUMNS}
    numbers = {column: None if row.is_missing(column) else row.number(column) for column in NUMBER_COLUMNS}
    flags = {column: column in row.cells and _flag(row, column) for column in FLAG_COLUMNS}
    return text | numbers | flags | {"label": row["label"] or row["class_name"]}


def _flag(row: TableRow, column: str) -> bool:
    values = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
    if row[column].lower() not in values:
        raise row.error(f"{column!r} is {row[column]!r}. Write 1 or 0 there.")
    return values[row[column].lower()]


def _frame(rows: Sequence[Mapping[str, Any]], source: Path) -> pd.DataFrame:
    types = dict.fromkeys(NUMBER_COLUMNS, "float") | dict.fromkeys(FLAG_COLUMNS, "bool")
    trials = pd.DataFrame(rows, columns=list(COLUMNS)).astype(types)
    repeated = trials[trials.duplicated(["subject", "id", *VIEW_COLUMNS])]
    if len(repeated):
        subject, target = repeated.iloc[0][["subject", "id"]]
        raise OcdError(f"{source}: {subject!r} answers {target!r} twice. Keep one answer.")
    return trials


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    if not path.is_file():
        return {}
    damaged = OcdError(f"{path} is damaged. Delete it to get a report without attention maps.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_ARRAYS_MB * 1e6:
                raise damaged
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
    except (ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise damaged from None
    if not _are_drawable(arrays):
        raise damaged
    return arrays


def _are_drawable(arrays: Mapping[str, Any]) -> bool:
    """Whether the arrays have the types and shapes that `Run.arrays` promises."""

    def are_numbers(array: Any, dimensions: int) -> bool:
        is_grid = isinstance(array, np.ndarray) and array.ndim == dimensions and array.size > 0
        return is_grid and array.dtype.kind == "f" and bool(np.isfinite(array).all())

    if (maps := arrays.get("attention")) is not None:
        ids = np.asarray(arrays.get("ids"))
        if not (are_numbers(maps, 4) and ids.dtype.kind == "U" and ids.shape == maps.shape[:1]):
            return False
    if (similarity := arrays.get("position_similarity")) is not None:
        return are_numbers(similarity, 2) and similarity.shape == (math.isqrt(len(similarity)) ** 2,) * 2
    return True
