"""Accuracy by condition, and by size (the paper's Figure 4 and Table 2), Figure 5, and Table 1's correlation."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ocd_benchmarks.recognition import analysis
from ocd_benchmarks.recognition.report.opening import chance_of
from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.conditions import CUT_AND_PASTE_CONDITIONS, baseline_of, cell_labels, in_order
from ocd_benchmarks.reports.figures import saved_figure
from ocd_benchmarks.reports.page import MISSING, Block, Note, PageImage, Section, Table, run_table
from ocd_benchmarks.runs.format import Run
from ocd_benchmarks.tables import write_table
from ocdgen.catalog import catalog

GROUP_WIDTH = 0.84
CHANCE = "#8C8C8C"
ERROR_BARS = "Error bars are the SEM over sets; a cell without trials stays empty."
SIZES = (
    "Targets are binned on their own nominal size, which they have when the image spans 41°, for people too. "
    "So an enlarged target can change its bin."
)


def condition_table(runs: Sequence[Run], path: Path) -> Table:
    """Accuracy over all sizes, with a column for each run. The rows also go to `path`."""
    records = {run.name: analysis.by_condition(run.name, run.trials) for run in runs}
    write_table(path, analysis.CONDITION_COLUMNS, [row for rows in records.values() for row in rows])
    shown = {
        (row["condition"], run.name): " ".join(
            [style.interval(row["accuracy"], row["low"], row["high"], style.percent), on_other_sets(row, run)]
        ).strip()
        for run in runs
        for row in records[run.name]
    }
    labels = cell_labels(pd.concat(run.trials for run in runs))
    rows = [[label, *(shown.get((cell, run.name)) for run in runs)] for cell, label in labels.items()]
    caption = f"Accuracy by condition, in percent, with 95% intervals. Each set counts once. {path.name} holds these."
    return Table(["Condition", *records], rows, caption)


def on_other_sets(row: dict[str, Any], run: Run) -> str:
    """For a condition that only some sets have, the baseline's accuracy in those, if it differs from that in all."""
    baseline = baseline_of(run.trials)
    if math.isnan(row["baseline"]):
        return ""
    overall = run.trials[run.trials.condition == baseline].groupby("set_id").correct.mean().mean()
    differs = style.percent(row["baseline"]) != style.percent(overall)
    return f"({baseline} has {style.percent(row['baseline'])} in these sets)" if differs else ""


def context_section(runs: Sequence[Run], out: Path) -> Section:
    """The layout of the paper's Figure 4, for all classes and for its 16."""
    everything = pd.concat(run.trials for run in runs)
    cells, sizes = cell_labels(everything), ["small", "large"]
    caption = f"Accuracy by condition and target size, in the layout of the paper's Figure 4. {SIZES} {ERROR_BARS}"
    path = _draw_cells(runs, cells, sizes, style.figure_path(out, "accuracy"))
    blocks: list[Block] = [PageImage(path, caption), _cell_table(runs, cells, sizes)]
    shared = [name for entry in catalog().values() if entry.coco_name for name in (entry.name, entry.coco_name)]
    present = len(set(everything.class_name) & set(shared))
    if 0 < present < everything.class_name.nunique():
        subset = [replace(run, trials=run.trials[run.trials.class_name.isin(shared)]) for run in runs]
        path = _draw_cells(subset, cells, sizes, style.figure_path(out, "accuracy-paper-classes"))
        caption = (
            f"The same answers, for targets of the paper's 16 classes only ({present} here), "
            "which are those shared with COCO-Stuff."
        )
        blocks.append(PageImage(path, caption))
    return Section("Accuracy by size", blocks)


def cut_and_paste_section(runs: Sequence[Run], out: Path) -> Section:
    """The paper's Table 2."""
    cells, sizes = {name: name for name in CUT_AND_PASTE_CONDITIONS}, ["1", "2", "3", "4"]
    path = _draw_cells(runs, cells, sizes, style.figure_path(out, "cut-and-paste"))
    caption = f"Normal (NC), congruent (CG), incongruent (IG) and minimal (MC) context. {ERROR_BARS}"
    return Section("Cut-and-paste", [PageImage(path, caption), _cell_table(runs, cells, sizes)])


def natural_section(runs: Sequence[Run], out: Path) -> Section:
    """The paper's Figure 5: class-averaged accuracy on each set of images."""
    datasets = in_order(pd.concat(run.trials for run in runs), "cell")
    path, rows = style.figure_path(out, "natural-images"), []
    with saved_figure(path, size=(min(style.PAGE_WIDTH_IN, 3.6 + 0.4 * len(runs) * len(datasets)), 3)) as figure:
        axes = figure.subplots()
        for index, run in enumerate(runs):
            colour = style.run_style(index)["color"]
            for dataset, trials in run.trials.groupby("cell"):
                mean, sem, classes = analysis.class_mean(trials)
                x = datasets.index(str(dataset)) + style.spread(index, len(runs), GROUP_WIDTH)
                axes.bar(x, 100 * mean, GROUP_WIDTH / len(runs), yerr=100 * sem, color=colour)
                over_trials = style.percent(trials.correct.mean())
                rows.append([run.name, dataset, len(trials), classes, _with_sem(mean, sem), over_trials])
        _finish(axes, datasets)
        axes.set_ylabel("Mean class accuracy (%)")
        keys = [Patch(color=style.run_style(i)["color"], label=run.name) for i, run in enumerate(runs)]
        style.add_keys(figure, keys)
    caption = "As in the paper's Figure 5: the mean of the per-class accuracies, with its SEM over classes."
    columns = ["Run", "Images", "Trials", "Classes", "Mean over classes, % (SEM)", "Mean over trials, %"]
    return Section("Accuracy on COCO-style and natural images", [PageImage(path, caption), Table(columns, rows)])


def correlation_blocks(runs: Sequence[Run], path: Path) -> list[Block]:
    """The paper's Table 1, for each pair of a human run and a model; the rows also go to `path`."""
    records: list[dict[str, Any]] = []
    for people in (run for run in runs if run.is_human):
        for model in (run for run in runs if not run.is_human):
            r, cells = analysis.cell_correlation(people.trials, model.trials)
            pair = {"people": people.name, "model": model.name, "cells": cells}
            records.append(pair | {"r": r.estimate, "low": r.low, "high": r.high})
    if not records:
        return []
    write_table(path, list(records[0]), records)
    rows = [[*list(row.values())[:3], style.interval(row["r"], row["low"], row["high"])] for row in records]
    caption = (
        "As in the paper's Table 1: Pearson's r between people's and a model's accuracy over the cells "
        "of condition and size, on the classes that both saw, with Fisher's z interval. So few cells give a "
        "wide interval, and the gap between size bins alone can make r high."
    )
    blocks: list[Block] = [Table(["People", "Model", "Cells", "r [95% interval]"], rows, caption)]
    if any(math.isnan(row["r"]) for row in records):
        blocks.append(Note("A correlation needs four shared cells, and accuracy that varies between them."))
    return blocks


def _with_sem(accuracy: float, sem: float) -> str:
    return f"{style.percent(accuracy)} ({style.percent(sem)})"


def _cell_table(runs: Sequence[Run], cells: dict[str, str], sizes: Sequence[str]) -> Table:
    rows = []
    for run in runs:
        table: dict[Any, Any] = analysis.accuracy_by(run.trials, ["cell", "size_bin"]).to_dict("index")
        for cell in (cell for cell in cells if (run.trials.cell == cell).any()):
            row: list[object] = [run.name, cells[cell]]
            for size in sizes:
                found = table.get((cell, size))
                row += [_with_sem(found["accuracy"], found["sem"]), found["n"]] if found else [MISSING, 0]
            rows.append(row)
    columns = ["Run", "Condition", *(text for size in sizes for text in (style.bin_name(size), "n"))]
    return run_table(columns, rows, "Accuracy in percent (SEM), and trials. summary.csv holds these numbers.")


def _draw_cells(runs: Sequence[Run], cells: dict[str, str], sizes: Sequence[str], path: Path) -> Path:
    """`cells` gives each its label."""
    order = list(cells)
    colours = style.condition_colours(order)
    most_columns = 3 if len(cells) * len(sizes) <= 12 else 2
    rows, columns = style.grid_shape(len(runs), most_columns)
    keys: list[Artist] = [Patch(fc=colours[cell], ec="black", lw=0.6, label=label) for cell, label in cells.items()]
    with saved_figure(path, size=(style.PAGE_WIDTH_IN, 2.6 * rows)) as figure:
        for axes, run in zip(style.panels(figure, len(runs), most_columns), runs, strict=True):
            table: dict[Any, Any] = analysis.accuracy_by(run.trials, ["cell", "size_bin"]).to_dict("index")
            for (cell, size), found in table.items():
                if size in sizes and cell in cells:
                    x = sizes.index(size) + style.spread(order.index(cell), len(cells), GROUP_WIDTH)
                    _bar(axes, x, found, GROUP_WIDTH / len(cells), colours[cell])
            if not math.isnan(chance_of(run)):
                keys[len(cells) :] = [axes.axhline(100 * chance_of(run), color=CHANCE, ls="--", lw=1, label="chance")]
            _finish(axes, [style.bin_name(size) for size in sizes])
            axes.set(title=textwrap.fill(run.name, 72 // columns), xlabel="Target size")
            if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
                axes.set_ylabel("Accuracy (%)")
        style.add_keys(figure, keys)
    return path


def _bar(axes: Axes, x: float, cell: dict[str, float], width: float, colour: Any) -> None:
    height = 100 * cell["accuracy"]
    error: dict[str, Any] = {
        "yerr": 100 * cell["sem"],
        "error_kw": {"elinewidth": 0.9, "capsize": 1.5, "ecolor": "#777777"},
    }
    axes.bar(x, height, width, color=colour, edgecolor="black", linewidth=0.6, **error)
    if height == 0:
        axes.text(x, 1, "0", ha="center", va="bottom", fontsize=7)


def _finish(axes: Axes, groups: Sequence[str]) -> None:
    axes.set_xticks(range(len(groups)), groups)
    axes.set(xlim=(-0.55, len(groups) - 0.45), ylim=(0, 102))
    axes.tick_params(axis="x", length=0)
    axes.grid(axis="y")
