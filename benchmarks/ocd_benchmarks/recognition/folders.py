"""The output folder of a run: it belongs to one job, which may resume there."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocd_benchmarks.recognition.report.build import write_run_report
from ocd_benchmarks.reports.folder import report_files
from ocd_benchmarks.runs.format import ARRAYS_FILE, OTHER_TRIALS_FILE, RUN_FILE, TRIALS_FILE, Run, write_run
from ocdgen.errors import OcdError
from ocdgen.files import locked, write_atomic

JOB_FILE = "job.json"
JOB_VERSION = 1
CHECKPOINT = "model.safetensors"
UNFINISHED = "unfinished"
"""Holds the training state until the checkpoint is written."""
HISTORY = "training.csv"
RESULTS = (RUN_FILE, TRIALS_FILE, OTHER_TRIALS_FILE, ARRAYS_FILE, CHECKPOINT, HISTORY, UNFINISHED)


@contextmanager
def claimed(out: Path, job: Mapping[str, Any], *, overwrite: bool = False) -> Iterator[None]:
    """Hold `out` for `job`, which describes all that decides the result. Other work there is refused."""
    record = json.loads(json.dumps({"version": JOB_VERSION, **job}))
    with locked(out):
        earlier = _read_job(out)
        present = [path.name for path in [*(out / name for name in RESULTS), *report_files(out)] if path.exists()]
        if earlier is None and (out / JOB_FILE).exists():
            present.append(JOB_FILE)
        if present and earlier != record and not overwrite:
            raise OcdError(f"{_conflict(out, present[0], earlier, record)} Choose another --out, or add --overwrite.")
        if earlier != record:
            (out / RUN_FILE).unlink(missing_ok=True)
            if "training" in record:
                (out / CHECKPOINT).unlink(missing_ok=True)
                shutil.rmtree(out / UNFINISHED, ignore_errors=True)
            write_atomic(out / JOB_FILE, json.dumps(record, indent=2) + "\n")
        yield


def finish(out: Path, run: Run) -> Run:
    """Store the run and its report in the claimed folder."""
    write_run(out, run)
    write_run_report([run], out)
    return replace(run, folder=out)


def _read_job(out: Path) -> dict[str, Any] | None:
    try:
        job = dict(json.loads((out / JOB_FILE).read_text(encoding="utf-8")))
    except (FileNotFoundError, ValueError, TypeError):
        return None
    return job if "version" in job and "test_data" in job else None


def _conflict(out: Path, present: str, earlier: Mapping[str, Any] | None, record: Mapping[str, Any]) -> str:
    if earlier is None:
        return f"{out} already has a {present}."
    return f"{out} holds a run that differs in its {_first_difference(earlier, record)}."


def _first_difference(first: Mapping[str, Any], second: Mapping[str, Any]) -> str:
    key = next(key for key in [*second, *first] if (key in first, first.get(key)) != (key in second, second.get(key)))
    if isinstance(first.get(key), dict) and isinstance(second.get(key), dict):
        return _first_difference(first[key], second[key])
    return key.replace("_", " ")
