"""What the reports of all tasks share: their folder, the names of their runs, and the facts about each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

import pandas as pd

from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.page import Block, Note, Section, Table
from ocd_benchmarks.runs.format import RunInfo
from ocdgen.files import write_atomic

PAGE = "report.html"
CONTENTS = ".report-files"
"""Lists what the last report wrote, so that the next one replaces that and nothing else."""
REPORT_FILES = (
    *(PAGE, f"{style.FIGURES}/*", "summary.csv", "*conditions.csv", "*effects.csv", "*paired.csv", "*classes.csv"),
    *("*correlation.csv", "*consistency.csv", "presence.csv", "out-of-place.csv"),
)


class Answered(Protocol):
    """A run of any task."""

    @property
    def info(self) -> RunInfo: ...
    @property
    def trials(self) -> pd.DataFrame: ...
    @property
    def folder(self) -> Path | None: ...


AnyRun = TypeVar("AnyRun", bound=Answered)


def report_files(out: Path) -> list[Path]:
    """The files in `out` that have names like a report's."""
    return [path for pattern in REPORT_FILES for path in out.glob(pattern)]


@contextmanager
def replacing_report(out: Path) -> Iterator[None]:
    """Remove the last report's files, so that no figure of another run stays behind, and list the new ones."""
    listed = (out / CONTENTS).read_text(encoding="utf-8").splitlines() if (out / CONTENTS).exists() else []
    for path in report_files(out):
        if path.relative_to(out).as_posix() in listed:
            path.unlink()
    before = set(report_files(out))
    try:
        yield
    finally:
        written = (path.relative_to(out).as_posix() for path in set(report_files(out)) - before)
        write_atomic(out / CONTENTS, "\n".join(sorted(written)))


def named_apart(runs: Sequence[AnyRun]) -> list[AnyRun]:
    """People first. Runs whose names would be confused get their folder's name, or a number."""
    counts = Counter(style.slug(run.info.name) for run in runs)
    named: dict[str, Any] = {}
    for number, run in enumerate(sorted(runs, key=lambda run: run.info.kind != "human"), 1):
        name = run.info.name
        if counts[style.slug(name)] > 1 and run.folder and run.folder.name != name:
            name = f"{name} ({run.folder.name})"
        if style.slug(name) in named:
            name = f"{number}: {name}"
        named[style.slug(name)] = replace(run, info=run.info.model_copy(update={"name": name}))  # type: ignore[type-var]
    return list(named.values())


def page_title(topic: str, runs: Sequence[Answered]) -> str:
    return f"{topic}: {runs[0].info.name if len(runs) == 1 else f'{len(runs)} runs compared'}"


def caveats(info: RunInfo) -> list[str]:
    """The classes that a run could not name, and its own notes."""
    unnamed = f"It has no label for these classes, which are left out: {', '.join(info.unnamed_classes)}."
    return [unnamed] * bool(info.unnamed_classes) + list(dict.fromkeys(info.notes))


def run_notes(runs: Sequence[Answered]) -> list[Note]:
    return [Note(f"{run.info.name}: {text}") for run in runs for text in caveats(run.info)]


def comparison_notes(runs: Sequence[Answered]) -> list[Note]:
    """Why these runs' numbers need not compare."""
    notes = []
    if not all(run.info.dataset.same_images(runs[0].info.dataset) for run in runs[1:]):
        notes.append("These runs were tested on different images, so their results need not compare.")
    if len({frozenset(run.trials.class_name) for run in runs}) > 1:
        notes.append("These runs were tested on different classes, so their results need not compare.")
    return [Note(text) for text in notes]


def runs_section(runs: Sequence[Answered]) -> Section:
    blocks: list[Block] = []
    for run in runs:
        info, dataset, subjects = run.info, run.info.dataset, set(run.trials.subject)
        people = "people" if len(subjects) == 1 else f"{len(subjects):,} people"
        data_name = Path(dataset.path).name or "a dataset"
        facts = {
            "answered by": people if info.kind == "human" else "a model",
            "tested on": f"{data_name} ({dataset.format}, fingerprint {dataset.fingerprint})",
            **({"view": info.view.label} if info.view else {}),
            "trials": f"{len(run.trials):,}",
            **info.details,
        }
        blocks.append(Table([info.name, ""], [[key, value] for key, value in facts.items()]))
    return Section("Runs", blocks)
