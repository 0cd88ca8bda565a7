"""The output folder of a run: it belongs to one job, which may resume there."""

import glob
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocd_benchmarks.recognition.report.build import write_run_report
from ocd_benchmarks.reports.folder import report_files
from ocd_benchmarks.runs.format import ARRAYS_FILE, OTHER_TRIALS_FILE, RUN_FILE, TRIALS_FILE, Run, write_run
from ocd_benchmarks.runs.jobs import JOB_FILE, job_difference, job_record, write_job
from ocd_benchmarks.runs.views import View
from ocdgen import files

CHECKPOINT = "model.safetensors"
UNFINISHED = "unfinished"
"""Holds the training state until the checkpoint is written."""
HISTORY = "training.csv"
TRAINING_KEYS = ("model", "training", "weights", "training_data", "mixed_precision")
"""While these stay the same, a checkpoint is kept for a new test."""
RESULTS = (RUN_FILE, TRIALS_FILE, OTHER_TRIALS_FILE, ARRAYS_FILE, CHECKPOINT, HISTORY, UNFINISHED)


@contextmanager
def claimed(out: Path, job: Mapping[str, Any], *, overwrite: bool = False) -> Iterator[None]:
    """Hold `out` for `job`, which describes all that decides the result. Other work there is refused."""
    record = job_record(job)
    reports = [glob.escape(path.relative_to(out).as_posix()) for path in report_files(out)]
    trained_alike = False

    def differs(stored: dict[str, Any]) -> str | None:
        nonlocal trained_alike
        if "version" not in stored or "test_data" not in stored:
            raise LookupError("not a job")
        trained_alike = all(stored.get(key) == record.get(key) for key in TRAINING_KEYS)
        # Release 0.1.1 recorded no views, and showed the plain crop.
        views = {"views": record["views"]} if record.get("views", [""])[0] == View().label else {}
        return job_difference(views | stored, record)

    with files.claimed(out, [*RESULTS, *reports], record=JOB_FILE, differs=differs, overwrite=overwrite) as earlier:
        if earlier is None:
            (out / RUN_FILE).unlink(missing_ok=True)
            if "training" in record and not trained_alike:
                (out / CHECKPOINT).unlink(missing_ok=True)
                shutil.rmtree(out / UNFINISHED, ignore_errors=True)
        write_job(out, record)
        yield


def finish(out: Path, run: Run) -> Run:
    """Store the run and its report in the claimed folder."""
    write_run(out, run)
    write_run_report([run], out)
    return replace(run, folder=out)
