"""Paired changes from the normal context, dose curves, and what the data could have detected."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ocd_benchmarks.recognition import analysis
from ocd_benchmarks.recognition.report import style
from ocd_benchmarks.reports.figures import saved_figure
from ocd_benchmarks.reports.page import MISSING, Block, Note, Picture, Section, Table
from ocd_benchmarks.runs.format import Run
from ocd_benchmarks.runs.targets import ALL_SIZES
from ocd_benchmarks.statistics.paired import ALPHA
from ocd_benchmarks.tables import write_table

PAPER_EFFECT = 0.04
"""What normal context adds to CRTNet's accuracy in the paper, section 5.1."""
METHOD = (
    "Each row compares the same objects in two conditions. Sizes are those of the set's {baseline} image. "
    "Intervals are 95% percentile bootstraps over sets. p is McNemar's exact test, Holm-corrected within "
    "a run over the rows for all sizes, and separately over the rows by size. Where hardly any answer "
    "changes, the bootstrap's interval is too narrow: go by p and by the smallest detectable effect."
)
PEOPLE_METHOD = (
    "For people, an image's score is the mean of its answers, and p is the sign-flip test, McNemar's "
    "generalisation to such means. Sets are resampled; participants are not."
)


def change_sections(runs: Sequence[Run], out: Path, prefix: str = "") -> list[Section]:
    """The sections on paired changes, or none without matched sets. The rows go to `paired.csv`."""
    tables = {run.name: analysis.paired_changes(run.trials) for run in runs}
    changes = {name: table for name, table in tables.items() if len(table)}
    if not changes:
        return []
    everything = pd.concat(run.trials for run in runs if run.name in changes)
    baseline = analysis.baseline_of(everything)
    records: Any = pd.concat(table.assign(model=name) for name, table in changes.items()).to_dict("records")
    write_table(out / f"{prefix}paired.csv", ["model", *analysis.PAIRED_COLUMNS], records)

    variants = [name for name in analysis.in_order(everything, "variant") if name != baseline]
    path = _draw_changes(changes, variants, style.figure_path(out, f"{prefix}paired-change"))
    blocks: list[Block] = [METHOD.format(baseline=baseline)]
    if any(run.is_human for run in runs if run.name in changes):
        blocks.append(PEOPLE_METHOD)
    caption = f"Change in accuracy from {baseline}. Filled markers have a corrected p below {ALPHA}."
    blocks += [Picture(path, caption), _change_table(changes, prefix)]
    sections = [Section(f"Paired change from {baseline}", blocks)]
    if curves := _dose_curves(changes, everything, out):
        sections.append(Section("Accuracy against dose", curves))
    return [*sections, Section("Smallest detectable effect", _power_blocks(changes))]


def _change_table(changes: dict[str, pd.DataFrame], prefix: str) -> Table:
    rows = [
        [
            name,
            row["condition"],
            row["sets"],
            style.points(row["change"]),
            MISSING if math.isnan(row["low"]) else f"[{style.points(row['low'])}, {style.points(row['high'])}]",
            f"{row['lost']} / {row['gained']}",
            style.p_value(row["p_holm"]),
        ]
        for name, table in changes.items()
        for row in table[table.size_bin == ALL_SIZES].to_dict("records")
    ]
    columns = ["Run", "Condition", "Sets", "Change", "95% interval", "Lost / gained", "p (Holm)"]
    return Table(columns, rows, f"All sizes, in percentage points. {prefix}paired.csv adds the rows by size.")


def _draw_changes(changes: dict[str, pd.DataFrame], variants: Sequence[str], path: Path) -> Path:
    sizes = analysis.bins_in_order(pd.concat(changes.values()).size_bin)
    height = 1.3 + len(variants) * (0.16 + 0.1 * len(changes))
    with saved_figure(path, size=(style.PAGE_WIDTH_IN, height)) as figure:
        all_axes = figure.subplots(1, len(sizes), sharex=True, sharey=True, squeeze=False)[0]
        for axes, size in zip(all_axes, sizes, strict=True):
            axes.axvline(0, color="black", linewidth=0.8)
            for index, table in enumerate(changes.values()):
                for row in table[table.size_bin == size].to_dict("records"):
                    y = variants.index(row["condition"]) + style.spread(index, len(changes), 0.7)
                    _draw_interval(axes, row, y, style.run_style(index))
            axes.set_title(style.bin_name(size))
            axes.set_yticks(range(len(variants)), variants)
            axes.set_ylim(len(variants) - 0.5, -0.5)
            axes.tick_params(axis="y", length=0)
            axes.grid(axis="x")
        all_axes[len(sizes) // 2].set_xlabel("Change in accuracy (percentage points)")
        figure.legend(handles=_run_keys(list(changes)), loc="outside lower center", ncols=3)
    return path


def _draw_interval(axes: Axes, row: dict[Any, Any], y: float, look: dict[str, Any]) -> None:
    axes.plot([100 * row["low"], 100 * row["high"]], [y, y], color=look["color"], linewidth=1.2)
    fill = look["color"] if row["p_holm"] < ALPHA else "white"
    axes.plot(100 * row["change"], y, markersize=4.5, markerfacecolor=fill, **look)


def _run_keys(names: Sequence[str]) -> list[Line2D]:
    looks: list[Any] = [style.run_style(index) for index in range(len(names))]
    return [Line2D([], [], label=name, markersize=4.5, **look) for name, look in zip(names, looks, strict=True)]


def _dose_curves(changes: dict[str, pd.DataFrame], trials: pd.DataFrame, out: Path) -> list[Block]:
    blocks: list[Block] = []
    for condition, own in trials[trials.dose.notna()].groupby("condition"):
        if own.dose.nunique() > 1:
            path = _draw_doses(changes, own, style.figure_path(out, "dose", str(condition)))
            caption = (
                f"{condition}: accuracy (left) and paired change from normal (right) at each dose. "
                "The star is normal. Bars are 95% intervals of the paired change over sets. Each dose has "
                "the sets in which it fits, so the change is the fair comparison between doses."
            )
            if own.dose_unit.iloc[0] == "x":
                caption += " Scaling also changes the target's pixels; a crop-only model shows that part."
            blocks.append(Picture(path, caption))
    return blocks


def _draw_doses(changes: dict[str, pd.DataFrame], trials: pd.DataFrame, path: Path) -> Path:
    is_scale = trials.dose_unit.iloc[0] == "x"
    untouched = 1.0 if is_scale else 0.0
    doses = sorted({untouched, *trials.dose})
    reach = doses[-1] - doses[0]
    with saved_figure(path, size=(style.PAGE_WIDTH_IN, 3.2)) as figure:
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
        figure.legend(handles=_run_keys(list(changes)), loc="outside lower center", ncols=3)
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
        "given the number of sets and how often their answers differ. Ranges run over the conditions. A dash "
        "means that no change, however large, would be."
    )
    blocks: list[Block] = [Table(["Run", "Size", "Sets", "One test", "At Holm's strictest"], rows, caption)]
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
    if values.isna().any():
        return f"{low} or more"
    return low if low == high else f"{low} to {high}"
