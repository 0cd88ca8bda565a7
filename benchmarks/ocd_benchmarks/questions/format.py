"""A run of a question task: `run.json`, as for naming, and `trials.csv` with a row for each answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ocd_benchmarks.questions.trials import TASKS
from ocd_benchmarks.questions.wordings import Asked
from ocd_benchmarks.runs.format import MAX_TRIALS_MB, RUN_FILE, RunInfo, read_info
from ocd_benchmarks.tables import read_table, write_table
from ocdgen.errors import OcdError
from ocdgen.files import write_atomic

QUESTION_TRIALS = "trials.csv"
BASELINE_COLUMNS = ("by_centre", "by_largest", "by_random")
"""How often pointing at the image's centre, at its largest object, or at a random one would find the target."""
IMAGE_MEASURES = ("size_dva", "luminance", "contrast")
NUMBER_COLUMNS = ("dose", "p_yes", *BASELINE_COLUMNS, *IMAGE_MEASURES)
COLUMNS = (
    *("subject", "id", "set_id", "pair_id", "class_name", "apartment", "condition", "dose", "dose_unit"),
    *("asked", "wording", "answer", "verdict", "p_yes", *BASELINE_COLUMNS, "room", *IMAGE_MEASURES),
)
VERDICTS = ("yes", "no", "right", "wrong", "refusal", "unclear", "missing")


@dataclass(frozen=True, slots=True)
class Response:
    """What one subject, a model or a person, said to one question about one image."""

    subject: str
    id: str
    """The image's."""
    asked: Asked
    wording: str
    """The template, before the object's name is filled in."""
    answer: str | None
    """None if there was none. To `what` or `where`: an object's name, or `x, y` in the image's pixels."""
    p_yes: float | None = None


@dataclass(frozen=True)
class QuestionRun:
    """Saved answers. `trials` has `COLUMNS`: `NUMBER_COLUMNS` are floats or NaN, and the rest text."""

    info: RunInfo
    trials: pd.DataFrame
    folder: Path | None = None

    @property
    def name(self) -> str:
        return self.info.name


def trial_frame(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(dict.fromkeys(NUMBER_COLUMNS, "float"))


def write_question_run(folder: Path, run: QuestionRun) -> None:
    """Store a run, replacing any that is there. `run.json` comes last and marks it as finished."""
    (folder / RUN_FILE).unlink(missing_ok=True)
    records: Any = run.trials.to_dict("records")
    write_table(folder / QUESTION_TRIALS, COLUMNS, records)
    write_atomic(folder / RUN_FILE, run.info.model_dump_json(indent=2) + "\n")


def read_question_run(folder: str | Path) -> QuestionRun:
    """Load what `write_question_run` stored. A `verdict` that was corrected by hand stands."""
    folder = Path(folder)
    info, rows = read_info(folder), []
    if info.task not in TASKS:
        raise OcdError(f"{folder} holds a run of --task {info.task}. Give one of {' or '.join(TASKS)}.")
    for row in read_table(folder / QUESTION_TRIALS, COLUMNS, limit_mb=MAX_TRIALS_MB):
        if row["verdict"].lower() not in VERDICTS:
            raise row.error(f"'verdict' is {row['verdict']!r}. Write one of {', '.join(VERDICTS)} there.")
        numbers = {column: None if row.is_missing(column) else row.number(column) for column in NUMBER_COLUMNS}
        rows.append({column: row[column] for column in COLUMNS} | numbers | {"verdict": row["verdict"].lower()})
    if not rows:
        raise OcdError(f"There are no answers in {folder / QUESTION_TRIALS}. Make the run again.")
    return QuestionRun(info, trial_frame(rows), folder)
