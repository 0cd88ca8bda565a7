"""The output folder of a question run: it belongs to one job, which may resume there."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocd_benchmarks.questions.format import QUESTION_TRIALS, QuestionRun, write_question_run
from ocd_benchmarks.questions.report.build import write_question_report
from ocd_benchmarks.reports.folder import REPORT_FILES
from ocd_benchmarks.runs.format import RUN_FILE
from ocdgen.files import claimed, first_difference, write_atomic

JOB_FILE = "job.json"
JOB_VERSION = 1


@contextmanager
def claimed_for(out: Path, job: Mapping[str, Any], *, overwrite: bool) -> Iterator[None]:
    """Hold `out` for `job`, which describes all that decides the result. Other work there is refused."""
    record = json.loads(json.dumps({"version": JOB_VERSION, **job}))

    def differs(stored: Mapping[str, Any]) -> str | None:
        difference = first_difference(stored, record)
        return difference and f"a run that differs in its {difference[0].replace('_', ' ')}"

    writes = (RUN_FILE, QUESTION_TRIALS, *REPORT_FILES)
    with claimed(out, writes, record=JOB_FILE, differs=differs, overwrite=overwrite) as earlier:
        if earlier is None:
            (out / RUN_FILE).unlink(missing_ok=True)
            write_atomic(out / JOB_FILE, json.dumps(record, indent=2) + "\n")
        yield


def finish(out: Path, run: QuestionRun) -> QuestionRun:
    """Store the run and its report in the claimed folder."""
    write_question_run(out, run)
    write_question_report([run], out)
    return replace(run, folder=out)
