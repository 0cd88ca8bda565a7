"""Put the report of the naming task together from runs."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ocd_benchmarks.questions.format import read_question_run
from ocd_benchmarks.questions.report.build import write_question_report
from ocd_benchmarks.recognition import analysis
from ocd_benchmarks.recognition.effects import EFFECT_COLUMNS, effects_of
from ocd_benchmarks.recognition.report import (
    accuracy,
    changes,
    classes,
    consistency,
    effect,
    examples,
    opening,
)
from ocd_benchmarks.reports import confounds, folder, style
from ocd_benchmarks.reports.conditions import with_cells
from ocd_benchmarks.reports.folder import CONTENTS, PAGE, REPORT_FILES
from ocd_benchmarks.reports.page import Block, Headline, Note, Section, write_report
from ocd_benchmarks.reports.write_up import methods_section, write_up
from ocd_benchmarks.runs.format import COLUMNS, RUN_FILE, TRIALS_FILE, Run, RunInfo, read_info, read_run, write_trials
from ocd_benchmarks.tables import write_table
from ocdgen.dataset.write_up import WriteUp, listed
from ocdgen.errors import OcdError
from ocdgen.files import claimed

FAMILIES = {
    "ocdgen": "context",
    "original-ocd": "context",
    "cut-and-paste": "cut-and-paste",
    "coco": "natural",
    "unrel": "natural",
}
PAPER_FIGURES = {
    "context": accuracy.context_section,
    "cut-and-paste": accuracy.cut_and_paste_section,
    "natural": accuracy.natural_section,
}
NOT_A_REPRODUCTION = (
    "These images were made by ocdgen ({backends} backend). They follow the conditions of Bomatter et al., "
    "“When Pigs Fly” (2021), but are not that paper's images, so nothing here reproduces its figures."
)


def report_runs(folders: Sequence[str | Path], out: str | Path, *, overwrite: bool = False) -> Path:
    """Compare saved runs of one task, of models or of people, and return the page's path.

    Beside the page go its numbers as CSV files, and `figures/` as PNG and PDF.
    """
    out, places = Path(out), list(dict.fromkeys(Path(place).resolve() for place in folders))
    tasks = {read_info(place).task: place for place in places}
    if len(tasks) > 1:
        mixed = " and ".join(f"{place.name} is of --task {task}" for task, place in tasks.items())
        raise OcdError(f"{mixed}. Report on one task at a time.")
    runs: Any = [(read_run if "name" in tasks else read_question_run)(place) for place in places]
    own_folder = places == [out.resolve()]
    if (out / RUN_FILE).exists() and not own_folder:
        raise OcdError(f"{out} holds a run, which a comparison would overwrite. Choose another --out.")
    with claimed(out, [*REPORT_FILES, TRIALS_FILE], overwrite=own_folder or overwrite or (out / CONTENTS).exists()):
        if "name" in tasks:
            return write_run_report(runs, out, with_trials=not own_folder)
        return write_question_report(runs, out)


def methods(run: str | Path) -> WriteUp:
    """A methods paragraph for the run in this folder, of any task, with the references to cite."""
    return write_up((read_run if read_info(Path(run)).task == "name" else read_question_run)(run))


def write_run_report(runs: Sequence[Run], out: Path, *, with_trials: bool = False) -> Path:
    """Write the report of `runs` into `out`, which the caller has locked."""
    runs = [replace(run, trials=with_cells(run.trials)) for run in folder.named_apart(_joined(runs))]
    with folder.replacing_report(out):
        rows = [row for run in runs for row in analysis.summarize(run.name, run.trials)]
        write_table(out / "summary.csv", analysis.SUMMARY_COLUMNS, rows)
        if with_trials:
            trials = pd.concat(run.trials.assign(model=run.name) for run in runs)
            write_trials(out / TRIALS_FILE, trials[["model", *COLUMNS]])
        intro, sections = list[Block](), list[Section]()
        for family in PAPER_FIGURES:
            if members := [run for run in runs if _family(run) == family]:
                blocks, parts = _family_report(members, out, f"{family}-" if intro else "")
                sections += [replace(part, title=f"{part.title} ({family})") if intro else part for part in parts]
                intro += blocks
        sections = [
            section for section in [*sections, folder.runs_section(runs), methods_section(runs)] if section.blocks
        ]
        title = folder.page_title("Recognition in context", runs)
        write_report(out / PAGE, title, sections, intro=[*intro, *_provenance(runs)])
    return out / PAGE


def console_lines(run: Run) -> list[str]:
    """What a command prints of a finished run: accuracy by condition, the report's headline, and its notes."""
    run = replace(run, trials=with_cells(run.trials))
    lines = [run.name]
    for row in analysis.by_condition(run.name, run.trials):
        sets = f" in {row['sets']:,} sets" if row["sets"] < row["n"] else ""
        line = f"  {row['condition']:24}{row['accuracy']:7.1%}  of {row['n']:,}{sets}"
        lines.append(f"{line} {accuracy.on_other_sets(row, run)}".rstrip())
    if len(effects := effects_of(run)):
        lines.append(f"  {opening.headline(run, effects)}")
    notes = [opening.range_warning(run), *folder.caveats(run.info)]
    return lines + [f"  Note: {note}" for note in notes if note]


def _family_report(runs: Sequence[Run], out: Path, prefix: str) -> tuple[list[Block], list[Section]]:
    """The opening and the sections for runs on one kind of data."""
    tables = {run.name: effects_of(run) for run in runs}
    records: Any = pd.concat(tables.values()).astype({"same_target": int}).to_dict("records")
    write_table(out / f"{prefix}effects.csv", EFFECT_COLUMNS, records)
    effects = {name: table for name, table in tables.items() if len(table)}
    imbalance = confounds.imbalance(runs)

    blocks: list[Block] = [Headline(opening.headline(run, tables[run.name], brief=len(runs) > 1)) for run in runs]
    sections = []
    if effects:
        blocks.append(effect.effect_picture(runs, effects, style.figure_path(out, f"{prefix}effects")))
        sections = [effect.effect_section(runs, effects, out, prefix), confounds.confound_section(runs, imbalance)]
    blocks.append(accuracy.condition_table(runs, out / f"{prefix}conditions.csv"))
    blocks += [Note(warning) for run in runs if (warning := opening.range_warning(run))]
    blocks += [*folder.run_notes(runs), *confounds.confound_notes(imbalance), *_ablation_notes(runs)]
    if _family(runs[0]) == "context":
        blocks += folder.comparison_notes(runs)
    return blocks, [
        *sections,
        PAPER_FIGURES[_family(runs[0])](runs, out),
        Section("People and models", accuracy.correlation_blocks(runs, out / f"{prefix}correlation.csv")),
        consistency.consistency_section(runs, out, prefix),
        *changes.change_sections(runs, out, prefix),
        classes.outcome_section(runs),
        classes.confidence_section(runs, out, prefix),
        classes.class_section(runs, out, prefix),
        *examples.example_sections(runs, out, prefix),
    ]


def _family(run: Run) -> str:
    return FAMILIES[run.info.dataset.format]


def _joined(runs: Sequence[Run]) -> list[Run]:
    """Runs of one model on different conditions become one, such as two score files that were given one name."""
    joined: list[Run] = []
    for run in runs:
        index = next((i for i, other in enumerate(joined) if _completes(run, other)), None)
        if index is None:
            joined.append(run)
        else:
            first = joined[index]
            info = first.info.model_copy(update={"notes": [*first.info.notes, *run.info.notes]})
            trials = pd.concat([first.trials, run.trials], ignore_index=True)
            others = pd.concat([first.other_trials, run.other_trials], ignore_index=True)
            joined[index] = replace(first, info=info, trials=trials, other_trials=others)
    return joined


def _completes(run: Run, other: Run) -> bool:
    alike = run.info.view == other.info.view and _family(run) == _family(other)
    generated = "ocdgen" in (run.info.dataset.format, other.info.dataset.format)
    overlap = np.isin(run.trials.condition.unique(), other.trials.condition).any()
    return _naming(run).same_subject(_naming(other)) and alike and not generated and not overlap


def _naming(run: Run) -> RunInfo:
    """Version 1 does not record whether a name was given. It names its own networks, and the authors' result files."""
    named = run.info.version == 1 and ("architecture" in run.info.details or _family(run) == "cut-and-paste")
    return run.info.model_copy(update={"name_given": True}) if named else run.info


def _provenance(runs: Sequence[Run]) -> list[str]:
    backends = sorted({run.info.dataset.backend for run in runs if run.info.dataset.format == "ocdgen"})
    backbones = [
        f"{run.name}: {run.info.details['backbone']} with the weights {run.info.details['weights']}."
        for run in runs
        if {"backbone", "weights"} <= set(run.info.details)
    ]
    sentences = [NOT_A_REPRODUCTION.format(backends=listed(backends))] * bool(backends) + backbones
    return [" ".join(sentences)] if sentences else []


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
