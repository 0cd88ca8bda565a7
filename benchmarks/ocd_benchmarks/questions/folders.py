"""The output folder of a question run: it belongs to one job, which may resume there."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ocd_benchmarks.questions.format import QUESTION_TRIALS, QuestionRun, write_question_run
from ocd_benchmarks.questions.report.build import write_question_report
from ocd_benchmarks.reports.folder import REPORT_FILES
from ocd_benchmarks.runs.format import RUN_FILE
from ocd_benchmarks.runs.jobs import JOB_FILE, job_difference, job_record, write_job
from ocdgen.files import claimed


@contextmanager
def claimed_for(out: Path, job: Mapping[str, Any], *, overwrite: bool) -> Iterator[None]:
    """Hold `out` for `job`, which describes all that decides the result. Other work there is refused."""
    record = job_record(job)
    differs = partial(job_difference, record=record)
    writes = (RUN_FILE, QUESTION_TRIALS, *REPORT_FILES)
    with claimed(out, writes, record=JOB_FILE, differs=differs, overwrite=overwrite) as earlier:
        if earlier is None:
            (out / RUN_FILE).unlink(missing_ok=True)
            write_job(out, record)
        yield


def finish(out: Path, run: QuestionRun) -> QuestionRun:
    """Store the run and its report in the claimed folder."""
    write_question_run(out, run)
    write_question_report([run], out)
    return replace(run, folder=out)
