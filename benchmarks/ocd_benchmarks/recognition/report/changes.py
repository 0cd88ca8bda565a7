"""Paired changes by target size, dose curves, and what the data could have detected."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ocd_benchmarks.recognition import analysis
from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.conditions import WITHOUT_TARGET, baseline_of, in_order
from ocd_benchmarks.reports.figures import saved_figure
from ocd_benchmarks.reports.page import MISSING, Block, Note, PageImage, Section, run_table
from ocd_benchmarks.runs.format import Run
from ocd_benchmarks.runs.targets import ALL_SIZES
from ocd_benchmarks.statistics.jackknife import ALPHA
from ocd_benchmarks.tables import write_table

PAPER_EFFECT = 0.04
"""What normal context adds to CRTNet's accuracy in the paper, section 5.1."""


def change_sections(runs: Sequence[Run], out: Path, prefix: str = "") -> list[Section]:
    """The sections on paired changes, or none without matched sets. The rows go to `paired.csv`."""
    tables = {run.name: analysis.paired_changes(run.trials) for run in runs}
    changes = {name: table for name, table in tables.items() if len(table)}
    if not changes:
        return []
    everything = pd.concat(run.trials for run in runs if run.name in changes)
    baseline = baseline_of(everything)
    records: Any = pd.concat(table.assign(model=name) for name, table in changes.items()).to_dict("records")
    write_table(out / f"{prefix}paired.csv", ["model", *analysis.PAIRED_COLUMNS], records)

    variants = [name for name in in_order(everything, "variant") if name != baseline]
    variants = [name for name in variants if name not in WITHOUT_TARGET] or variants
    same_target = {run.name for run in runs if run.trials.same_target.any()}
    path = _draw_changes(changes, variants, same_target, style.figure_path(out, f"{prefix}paired-change"))
    caption = (
        f"The effects on the answers in predictions.csv, by the size of the set's {baseline} image, with 95% "
        f"intervals. {prefix}paired.csv holds them as changes in accuracy, with their tests."
    )
    sections = [Section("The effect by size", [PageImage(path, caption)])]
    if curves := _dose_curves(changes, everything, out):
        sections.append(Section("Accuracy against dose", curves))
    return [*sections, Section("Smallest detectable effect", _power_blocks(changes))]


def _draw_changes(changes: dict[str, pd.DataFrame], variants: Sequence[str], same_target: set[str], path: Path) -> Path:
    present = analysis.bins_in_order(pd.concat(changes.values()).size_bin)
    sizes = [size for size in present if size != ALL_SIZES] or present
    height = 0.9 + len(variants) * (0.16 + 0.09 * len(changes))
    with saved_figure(path, size=(style.PAGE_WIDTH_IN, height)) as figure:
        all_axes = figure.subplots(1, len(sizes), sharex=True, sharey=True, squeeze=False)[0]
        for axes, size in zip(all_axes, sizes, strict=True):
            axes.axvline(0, color="black", linewidth=0.8)
            for index, (name, table) in enumerate(changes.items()):
                for row in table[(table.size_bin == size) & table.condition.isin(variants)].to_dict("records"):
                    y = variants.index(row["condition"]) + style.spread(index, len(changes), 0.7)
                    lost = [-100 * row[key] for key in ("change", "low", "high")]
                    style.draw_interval(axes, lost, y, style.run_style(index), filled=name in same_target)
            axes.set(title=style.bin_name(size), xlabel="Points lost")
            style.label_rows(axes, variants)
        if len(changes) > 1:
            style.add_keys(figure, style.run_keys(list(changes)))
    return path


def _dose_curves(changes: dict[str, pd.DataFrame], trials: pd.DataFrame, out: Path) -> list[Block]:
    blocks: list[Block] = []
    for condition, own in trials[trials.dose.notna()].groupby("condition"):
        if own.dose.nunique() > 1:
            path = _draw_doses(changes, own, style.figure_path(out, "dose", str(condition)))
            caption = (
                f"{condition}: accuracy (left) and paired change from normal (right) at each dose. "
                "The star is normal. Bars are 95% intervals of the paired change. Each dose has "
                "the sets in which it fits, so the change is the fair comparison between doses."
            )
            if own.dose_unit.iloc[0] == "x":
                caption += " Scaling also changes the target's pixels; a crop-only model shows that part."
            blocks.append(PageImage(path, caption))
    return blocks


def _draw_doses(changes: dict[str, pd.DataFrame], trials: pd.DataFrame, path: Path) -> Path:
    is_scale = trials.dose_unit.iloc[0] == "x"
    untouched = 1.0 if is_scale else 0.0
    doses = sorted({untouched, *trials.dose})
    reach = doses[-1] - doses[0]
    with saved_figure(path, size=(style.PAGE_WIDTH_IN, 2.8)) as figure:
        left, right = figure.subplots(1, 2, sharex=True)
        right.axhline(0, color="black", linewidth=0.8)
        for index, table in enumerate(changes.values()):
            rows = table[table.condition.isin(trials.variant) & (table.size_bin == ALL_SIZES)]
            if len(rows):
                nudge = style.spread(index, len(changes), 0.03 * reach)
                _draw_curve(left, right, rows, untouched, nudge, style.run_style(index))
        for axes, label in ((left, "Accuracy (%)"), (right, "Change (percentage points)")):
            axes.set(xlabel="Size factor" if is_scale else "Lift (m)", ylabel=label)
            axes.grid(axis="y")
            if is_scale:
                axes.set_xticks(doses, [f"×{dose:g}" for dose in doses])
        left.set_ylim(0, 102)
        if len(changes) > 1:
            style.add_keys(figure, style.run_keys(list(changes)))
    return path


def _draw_curve(
    left: Axes, right: Axes, rows: pd.DataFrame, untouched: float, nudge: float, look: dict[str, Any]
) -> None:
    normal = rows.baseline.to_numpy()[rows.sets.to_numpy().argmax()]
    x = rows.dose.to_numpy() + nudge
    reach = np.array([rows.change - rows.low, rows.high - rows.change]).clip(min=0)
    possible = np.minimum(reach, [rows.accuracy, 1 - rows.accuracy])
    for axes, values, start, errors in ((left, rows.accuracy, normal, possible), (right, rows.change, 0.0, reach)):
        line = sorted([(untouched + nudge, 100 * start), *zip(x, 100 * values, strict=True)])
        axes.plot(*zip(*line, strict=True), color=look["color"], linewidth=1)
        axes.errorbar(x, 100 * values, 100 * errors, linestyle="none", markersize=4.5, lw=1, **look)
        axes.plot(untouched + nudge, 100 * start, marker="*", markersize=9, color=look["color"])


def _power_blocks(changes: dict[str, pd.DataFrame]) -> list[Block]:
    rows = [
        [
            name,
            style.bin_name(size),
            _span(own.sets, "{:.0f}"),
            _span(100 * own.detectable, "{:.1f}"),
            _span(100 * own.detectable_holm, "{:.1f}"),
        ]
        for name, table in changes.items()
        for size in analysis.bins_in_order(table.size_bin)
        if len(own := table[table.size_bin == size])
    ]
    caption = (
        f"The smallest true change, in percentage points, found with 80% power at a level of {ALPHA}, "
        "given the number of sets and how their answers vary. Ranges run over the conditions. A dash, or “none” "
        "for so many conditions, means that no change would be, however large."
    )
    blocks: list[Block] = [run_table(["Run", "Size", "Sets", "One test", "At Holm's strictest"], rows, caption)]
    pooled = pd.concat(table[table.size_bin == ALL_SIZES] for table in changes.values())
    if not (pooled.detectable <= PAPER_EFFECT).any():
        pilot = (
            f"Treat these results as a pilot. With at most {pooled.sets.max():,} sets, no comparison here "
            f"would reliably show a change of {100 * PAPER_EFFECT:.0f} points, the effect of context on "
            "CRTNet in the paper. A change that is not significant is no evidence that there is none."
        )
        blocks.insert(0, Note(pilot))
    return blocks


def _span(values: pd.Series, pattern: str) -> str:
    if values.isna().all():
        return MISSING
    low, high = pattern.format(values.min()), pattern.format(values.max())
    span = low if low == high else f"{low} to {high}"
    return f"{span}; none in {values.isna().sum()}" if values.isna().any() else span
