"""Whether models fail on the same images as people do."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.figures import BLUE, saved_figure
from ocd_benchmarks.reports.page import Block, Note, PageImage, Section, Table
from ocd_benchmarks.runs.format import Run
from ocd_benchmarks.statistics.consistency import Consistency, human_consistency, model_consistency
from ocd_benchmarks.tables import write_table

CEILING = "Each other (ceiling)"
COLUMNS = ("people", "compared_with", "kappa", "low", "high", "images", "trials")
METHOD = (
    "Error consistency (Geirhos et al. 2020) is Cohen's κ of being right or wrong on the same image: 0 is the "
    "agreement that the two accuracies give by chance, and 1 is full agreement. The ceiling compares each person "
    "with the others who saw the same image; a model that errs as the majority does can exceed it. All conditions "
    "are pooled, so finding the same conditions hard counts too. Intervals resample sets and participants."
)


def consistency_section(runs: Sequence[Run], out: Path, prefix: str = "") -> Section:
    """For each human run that tells its people apart: κ with each model, and between people."""
    blocks: list[Block] = []
    records = []
    models = [run for run in runs if not run.is_human]
    for people in (run for run in runs if run.is_human and (run.trials.subject != run.name).any()):
        alike = [run for run in models if run.info.dataset.same_images(people.info.dataset)]
        results = [(CEILING, human_consistency(people.trials))]
        results += [(model.name, model_consistency(people.trials, model.trials)) for model in alike]
        for name, found in results:
            limits = found.kappa.estimate, found.kappa.low, found.kappa.high
            records.append(dict(zip(COLUMNS, (people.name, name, *limits, found.images, found.trials), strict=True)))
        if any(math.isfinite(found.kappa.estimate) for _, found in results):
            path = _draw(people.name, results, style.figure_path(out, f"{prefix}consistency", people.name))
            blocks.append(PageImage(path, f"Error consistency with {people.name}, and its 95% interval."))
        blocks += [_table(people.name, results), *_caveats(results, len(models) - len(alike))]
    if records:
        write_table(out / f"{prefix}consistency.csv", COLUMNS, records)
    return Section("Error consistency", [METHOD, *blocks] if blocks else [])


def _table(people: str, results: list[tuple[str, Consistency]]) -> Table:
    rows = [
        [name, style.interval(found.kappa.estimate, found.kappa.low, found.kappa.high), found.images, found.trials]
        for name, found in results
    ]
    return Table([f"{people}, compared with", "κ [95% interval]", "Images", "Trials"], rows)


def _caveats(results: list[tuple[str, Consistency]], on_other_images: int) -> list[Note]:
    notes = []
    if results[0][1].images == 0:
        notes.append("No image was seen by two people, so there is no ceiling. It needs more participants.")
    if any(found.trials and math.isnan(found.kappa.estimate) for _, found in results):
        notes.append("κ is undefined where both sides are always right, or always wrong.")
    if on_other_images:
        notes.append(f"Left out, as tested on another dataset than these people: {on_other_images} of the models.")
    return [Note(text) for text in notes]


def _draw(people: str, results: list[tuple[str, Consistency]], path: Path) -> Path:
    with saved_figure(path, size=(5.8, 1.0 + 0.36 * len(results))) as figure:
        axes = figure.subplots()
        ceiling = results[0][1].kappa
        if math.isfinite(ceiling.low):
            axes.axvspan(ceiling.low, ceiling.high, color="#E4E4E4", linewidth=0, zorder=0)
        axes.axvline(0, color="#777777", linewidth=0.8, linestyle=":")
        for row, (_, found) in enumerate(results):
            colour = BLUE if row else "#222222"
            axes.plot([found.kappa.low, found.kappa.high], [row, row], color=colour, linewidth=1.4)
            axes.plot(found.kappa.estimate, row, "o" if row else "D", color=colour, markersize=5, clip_on=False)
        axes.set_yticks(range(len(results)), [textwrap.fill(name, 30) for name, _ in results])
        axes.set(xlim=(min(axes.get_xlim()[0], -0.05), 1), ylim=(len(results) - 0.5, -0.5))
        axes.set_xlabel(textwrap.fill(f"Error consistency (κ) with {people}", 60))
        axes.tick_params(axis="y", length=0)
    return path
