"""Put a report together from runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ocd_benchmarks.recognition import analysis
from ocd_benchmarks.recognition.report import accuracy, changes, classes, consistency, examples, style
from ocd_benchmarks.reports.page import Block, Note, Section, Table, write_report
from ocd_benchmarks.runs.format import COLUMNS, RUN_FILE, TRIALS_FILE, Run, read_run, write_trials
from ocd_benchmarks.tables import write_table
from ocdgen.errors import OcdError
from ocdgen.files import locked, write_atomic

PAGE = "report.html"
SUMMARY = "summary.csv"
CONTENTS = ".report-files"
"""Lists what the last report wrote, so that the next one replaces that and nothing else."""
FAMILIES = {
    "ocdgen": "context",
    "original-ocd": "context",
    "cut-and-paste": "cut-and-paste",
    "coco": "natural",
    "unrel": "natural",
}
OWN_TABLES = ("summary.csv", "*paired.csv", "*classes.csv", "*correlation.csv", "*consistency.csv")
NOT_A_REPRODUCTION = (
    "These images were made by ocdgen ({backends} backend). They follow the conditions of Bomatter et al., "
    "“When Pigs Fly” (2021), but are not that paper's images, so nothing here reproduces its figures."
)


def report_runs(folders: Sequence[str | Path], out: str | Path, *, overwrite: bool = False) -> Path:
    """Compare saved runs, of models or of people, and return the page's path.

    Beside the page go `summary.csv`, `predictions.csv`, further tables, and `figures/` as PNG and PDF.
    """
    out = Path(out)
    runs = [read_run(folder) for folder in dict.fromkeys(Path(folder).resolve() for folder in folders)]
    own_folder = [run.folder for run in runs] == [out.resolve()]
    if (out / RUN_FILE).exists() and not own_folder:
        raise OcdError(f"{out} holds a run, which a comparison would overwrite. Choose another --out.")
    in_the_way = [*report_files(out), *out.glob(TRIALS_FILE)]
    if in_the_way and not (own_folder or overwrite or (out / CONTENTS).exists()):
        raise OcdError(f"{in_the_way[0]} is in the way. Choose another --out, or add --overwrite.")
    with locked(out):
        return write_run_report(runs, out, with_trials=not own_folder)


def write_run_report(runs: Sequence[Run], out: Path, *, with_trials: bool = False) -> Path:
    """Write the report of `runs` into `out`, which the caller has locked."""
    runs = [replace(run, trials=analysis.with_cells(run.trials)) for run in _named_apart(_joined(runs))]
    _clear(out)
    before = set(report_files(out))
    try:
        rows = [row for run in runs for row in analysis.summarize(run.name, run.trials)]
        write_table(out / SUMMARY, analysis.SUMMARY_COLUMNS, rows)
        if with_trials:
            trials = pd.concat(run.trials.assign(model=run.name) for run in runs)
            write_trials(out / TRIALS_FILE, trials[["model", *COLUMNS]])
        sections = [section for section in [*_sections(runs, out), _runs_section(runs)] if section.blocks]
        title = runs[0].name if len(runs) == 1 else f"{len(runs)} runs compared"
        write_report(out / PAGE, f"Recognition in context: {title}", sections, intro=_intro(runs))
    finally:
        written = (path.relative_to(out).as_posix() for path in set(report_files(out)) - before)
        write_atomic(out / CONTENTS, "\n".join(sorted(written)))
    return out / PAGE


def _sections(runs: Sequence[Run], out: Path) -> list[Section]:
    leads = {
        "context": accuracy.context_section,
        "cut-and-paste": accuracy.cut_and_paste_section,
        "natural": accuracy.natural_section,
    }
    sections: list[Section] = []
    for family, lead in leads.items():
        if members := [run for run in runs if _family(run) == family]:
            prefix = f"{family}-" if sections else ""
            rest = _family_sections(members, out, prefix)
            suffix = f" ({family})" if prefix else ""
            sections += [lead(members, out), *(replace(part, title=part.title + suffix) for part in rest)]
    return sections


def _family_sections(runs: Sequence[Run], out: Path, prefix: str) -> list[Section]:
    return [
        Section("People and models", accuracy.correlation_blocks(runs, out / f"{prefix}correlation.csv")),
        consistency.consistency_section(runs, out, prefix),
        *changes.change_sections(runs, out, prefix),
        classes.confidence_section(runs, out, prefix),
        classes.class_section(runs, out, prefix),
        *examples.example_sections(runs, out, prefix),
    ]


def _family(run: Run) -> str:
    return FAMILIES[run.info.dataset.format]


def report_files(out: Path) -> list[Path]:
    """The files in `out` that have names like a report's."""
    return [path for pattern in (PAGE, *OWN_TABLES, f"{style.FIGURES}/*") for path in out.glob(pattern)]


def _clear(out: Path) -> None:
    """Remove the last report's files, so that no figure of another run stays behind."""
    listed = (out / CONTENTS).read_text(encoding="utf-8").splitlines() if (out / CONTENTS).exists() else []
    for path in report_files(out):
        if path.relative_to(out).as_posix() in listed:
            path.unlink()


def _joined(runs: Sequence[Run]) -> list[Run]:
    """Runs of one name on different conditions, such as two score files of one model, become one."""
    joined: list[Run] = []
    for run in runs:
        index = next((i for i, other in enumerate(joined) if _completes(run, other)), None)
        if index is None:
            joined.append(run)
        else:
            first = joined[index]
            info = first.info.model_copy(update={"notes": [*first.info.notes, *run.info.notes]})
            trials = pd.concat([first.trials, run.trials], ignore_index=True)
            joined[index] = replace(first, info=info, trials=trials)
    return joined


def _completes(run: Run, other: Run) -> bool:
    same = (run.name, run.info.kind, _family(run)) == (other.name, other.info.kind, _family(other))
    generated = "ocdgen" in (run.info.dataset.format, other.info.dataset.format)
    return same and not generated and not np.isin(run.trials.condition.unique(), other.trials.condition).any()


def _named_apart(runs: Sequence[Run]) -> list[Run]:
    """People first. Runs whose names would be confused get their folder's name, or a number."""
    counts = Counter(style.slug(run.name) for run in runs)
    named: dict[str, Run] = {}
    for number, run in enumerate(sorted(runs, key=lambda run: not run.is_human), 1):
        name = run.name
        if counts[style.slug(name)] > 1 and run.folder and run.folder.name != name:
            name = f"{name} ({run.folder.name})"
        if style.slug(name) in named:
            name = f"{number}: {name}"
        named[style.slug(name)] = replace(run, info=run.info.model_copy(update={"name": name}))
    return list(named.values())


def _intro(runs: Sequence[Run]) -> list[Block]:
    generated = [run for run in runs if run.info.dataset.format == "ocdgen"]
    blocks: list[Block] = []
    if generated:
        backends = " and ".join(sorted({run.info.dataset.backend for run in generated}))
        blocks.append(NOT_A_REPRODUCTION.format(backends=backends))
    backbones = [
        f"{run.name}: {run.info.details['backbone']} with the weights {run.info.details['weights']}."
        for run in runs
        if {"backbone", "weights"} <= set(run.info.details)
    ]
    if backbones:
        blocks.append(" ".join(backbones))
    if len({run.info.dataset.fingerprint for run in runs if _family(run) == "context"}) > 1:
        blocks.append(Note("These runs were tested on different images, so their accuracies need not compare."))
    blocks += [Note(f"{run.name}: {note}") for run in runs for note in dict.fromkeys(run.info.notes)]
    return [*blocks, *_ablation_notes(runs)]


def _ablation_notes(runs: Sequence[Run]) -> list[Note]:
    """An ablation says something only beside a full model that was trained in the same way."""

    def recipe(run: Run) -> list[object]:
        return [run.info.details.get(key) for key in ("backbone", "trainable encoder", "schedule", "trained on")]

    full = [recipe(run) for run in runs if run.info.details.get("ablation") == "none"]
    return [
        Note(
            f"{run.name} is an ablation, and no full CRTNet here has its trainable layers and schedule. "
            "'benchmarks run ablations' trains a matching one."
        )
        for run in runs
        if run.info.details.get("ablation", "none") != "none" and recipe(run) not in full
    ]


def _runs_section(runs: Sequence[Run]) -> Section:
    blocks: list[Block] = []
    for run in runs:
        dataset = run.info.dataset
        facts = {
            "answered by": f"{run.trials.subject.nunique():,} people" if run.is_human else "a model",
            "tested on": f"{Path(dataset.path).name} ({dataset.format}, fingerprint {dataset.fingerprint})",
            "trials": f"{len(run.trials):,}",
            **run.info.details,
        }
        if run.is_human and (run.trials.subject == run.name).all():
            facts["answered by"] = "people"
        blocks.append(Table([run.name, ""], [[key, value] for key, value in facts.items()]))
    return Section("Runs", blocks)
