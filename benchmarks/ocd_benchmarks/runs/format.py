"""A run: the saved answers of one model, or of a group of people, with one row a trial.

Reports are made from runs alone. Nothing here needs torch.

    data = generated_targets("dataset")
    answers = [Answer("p001", "mug-000-normal", "cup", correct=True)]
    write_run(Path("runs/people"), make_run("people", "human", data, answers))
"""

import io
import json
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, ValidationError

from ocd_benchmarks.runs.targets import Format, Target, TargetSet
from ocd_benchmarks.tables import Row, read_table, write_table
from ocdgen.errors import OcdError, first_problem
from ocdgen.files import read_text, write_atomic

RUN_VERSION = 1
RUN_FILE = "run.json"
TRIALS_FILE = "predictions.csv"
ARRAYS_FILE = "attention.npz"
MAX_TRIALS_MB = 1000

Kind = Literal["model", "human"]
REQUIRED_COLUMNS = ("subject", "id", "condition", "size_bin", "class_name", "prediction", "correct")
NUMBER_COLUMNS = ("dose", "size_dva", "base_size_dva", "probability", "confidence")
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


class DatasetInfo(BaseModel):
    """Which data a run answers."""

    model_config = ConfigDict(frozen=True, extra="allow")

    format: Format
    path: str = ""
    reading: dict[str, Any] = {}
    """Arguments of `load_targets`. A report takes example pictures from there, if the data still is."""
    fingerprint: str = ""
    backend: str = ""


class RunInfo(BaseModel):
    """The content of `run.json`."""

    model_config = ConfigDict(frozen=True, extra="allow")

    version: int = RUN_VERSION
    kind: Kind
    name: str
    dataset: DatasetInfo
    details: dict[str, Any] = {}
    """Facts for the report's table of runs, such as the backbone and its weights."""
    notes: list[str] = []
    """Caveats that the report shows, such as exclusions."""
    ocdgen_version: str = ""


@dataclass(frozen=True)
class Run:
    """`trials` has `COLUMNS`: `correct` is boolean, `NUMBER_COLUMNS` are floats or NaN, the rest text."""

    info: RunInfo
    trials: pd.DataFrame
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    """From models that have them: `attention` (N, layers, grid, grid), its `ids`, `position_similarity`."""
    folder: Path | None = None

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def is_human(self) -> bool:
        return self.info.kind == "human"


def make_run(
    name: str,
    kind: Kind,
    data: TargetSet,
    answers: Iterable[Answer],
    *,
    details: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
    arrays: Mapping[str, np.ndarray] | None = None,
) -> Run:
    """Join answers to their targets by id. Several subjects may answer a target, and need not answer all."""
    targets = {target.id: target for target in data.targets}
    rows = []
    for answer in answers:
        if answer.id not in targets:
            raise OcdError(f"{data.source} has no test image {answer.id!r}. Give the dataset that was used.")
        rows.append(_trial(targets[answer.id], answer))
    dataset = DatasetInfo(
        format=data.format,
        path=str(data.source.resolve()),
        reading=dict(data.reading),
        fingerprint=data.fingerprint(),
        backend=data.backend,
    )
    info = RunInfo(
        kind=kind,
        name=name,
        dataset=dataset,
        details=dict(details or {}),
        notes=[*data.notes, *notes],
        ocdgen_version=_installed_version(),
    )
    return Run(info, _frame(rows, data.source), dict(arrays or {}))


def write_run(folder: Path, run: Run) -> None:
    """Store a run, replacing any that is there. `run.json` comes last and marks it as finished."""
    (folder / RUN_FILE).unlink(missing_ok=True)
    write_trials(folder / TRIALS_FILE, run.trials)
    (folder / ARRAYS_FILE).unlink(missing_ok=True)
    if run.arrays:
        content = io.BytesIO()
        np.savez_compressed(content, **dict[str, Any](run.arrays))
        write_atomic(folder / ARRAYS_FILE, content.getvalue())
    write_atomic(folder / RUN_FILE, run.info.model_dump_json(indent=2) + "\n")


def write_trials(path: Path, trials: pd.DataFrame) -> None:
    """Write trials as CSV, with `correct` as 0 or 1."""
    records: Any = trials.astype({"correct": int}).to_dict("records")
    write_table(path, list(trials.columns), records)


def read_run(folder: str | Path) -> Run:
    """Load what `write_run` stored."""
    folder = Path(folder)
    info = read_info(folder)
    optional = [column for column in COLUMNS if column not in REQUIRED_COLUMNS]
    table = read_table(folder / TRIALS_FILE, REQUIRED_COLUMNS, optional, limit_mb=MAX_TRIALS_MB)
    trials = _frame([_parse(row) for row in table], folder / TRIALS_FILE)
    return Run(info, trials, _read_arrays(folder / ARRAYS_FILE), folder)


def read_info(folder: Path) -> RunInfo:
    """Parse `run.json`, refusing versions newer than this release."""
    path = folder / RUN_FILE
    if not path.is_file():
        raise OcdError(
            f"{folder} holds no finished run (no {RUN_FILE}). "
            "Give the --out folder of 'benchmarks run', 'evaluate', 'score' or 'study score'."
        )
    try:
        content = json.loads(read_text(path, limit_mb=10))
        version = content.get("version") if isinstance(content, dict) else None
        if isinstance(version, int) and version > RUN_VERSION:
            raise OcdError(f"{path} has version {version}, newer than this release reads. Upgrade ocdgen.")
        return RunInfo.model_validate(content)
    except (json.JSONDecodeError, ValidationError) as error:
        problem = first_problem(error) if isinstance(error, ValidationError) else error
        raise OcdError(f"{path} is not a recognition run ({problem}). Make the run again.") from None


def _trial(target: Target, answer: Answer) -> dict[str, Any]:
    trial = {column: getattr(answer if hasattr(answer, column) else target, column) for column in COLUMNS}
    return trial | {"label": answer.label or target.class_name}


def _parse(row: Row) -> dict[str, Any]:
    verdicts = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
    if row["correct"].lower() not in verdicts:
        raise row.error(f"'correct' is {row['correct']!r}. Write 1 or 0 there.")
    text = {column: row[column] for column in COLUMNS}
    numbers = {column: row.number(column) if row[column] else None for column in NUMBER_COLUMNS}
    derived = {"correct": verdicts[row["correct"].lower()], "label": row["label"] or row["class_name"]}
    return text | numbers | derived


def _frame(rows: Sequence[Mapping[str, Any]], source: Path) -> pd.DataFrame:
    if not rows:
        raise OcdError(f"There are no answers for {source}, so there is nothing to score.")
    types = dict.fromkeys(NUMBER_COLUMNS, "float") | {"correct": "bool"}
    trials = pd.DataFrame(rows, columns=list(COLUMNS)).astype(types)
    repeated = trials[trials.duplicated(["subject", "id"])]
    if len(repeated):
        subject, target = repeated.iloc[0][["subject", "id"]]
        raise OcdError(f"{source}: {subject!r} answers {target!r} twice. Keep one answer.")
    return trials


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    if not path.is_file():
        return {}
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise OcdError(f"{path} is damaged. Delete it to get a report without attention maps.") from None


def _installed_version() -> str:
    try:
        return metadata.version("ocdgen")
    except metadata.PackageNotFoundError:
        return ""
