"""The effect of context: the report's first figure, its table, and how it moves with margin and blur."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from ocd_benchmarks.recognition.report.opening import leading_condition, main_view, view_name
from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.conditions import WITHOUT_TARGET, baseline_of, cell_labels
from ocd_benchmarks.reports.figures import saved_figure
from ocd_benchmarks.reports.page import Block, PageImage, Section, Table
from ocd_benchmarks.runs.format import Run
from ocd_benchmarks.statistics.jackknife import scope_of

TARGETS = {False: "as rendered", True: "same target"}
METHOD = (
    "An effect is the result in {baseline} minus the result of the same objects in another condition, so a loss is "
    "positive. p is Holm-corrected over the conditions of one view; the intervals are not."
)
SAME_TARGET = (
    "As rendered, the target's light and contrast change along with its context. With the same target, it has the "
    "pixels that it has in normal, so only its surroundings differ. That needs the same outline."
)

Effects = Mapping[str, pd.DataFrame]
"""By run."""


def effect_picture(runs: Sequence[Run], effects: Effects, path: Path) -> PageImage:
    """Each run's effects in its main view, in accuracy and, where models have scores, in log-probability."""
    shown = {name: main_view(table) for name, table in effects.items()}
    trials = pd.concat(run.trials for run in runs)
    present = set(pd.concat(shown.values()).condition)
    labels = {cell: label for cell, label in cell_labels(trials).items() if cell in present}
    cells = [cell for cell in labels if cell not in WITHOUT_TARGET] or list(labels)
    series = [
        (index, bool(same), rows[rows.condition.isin(cells)])
        for index, table in enumerate(shown.values())
        for same, rows in table.groupby("same_target")
    ]
    panels = {"": "Accuracy lost (points)"}
    if any(table.log_probability_effect.notna().any() for table in shown.values()):
        panels["log_probability_"] = "Log-probability of the true class lost"
    twice = any(same for _, same, _ in series)
    with saved_figure(path, size=(style.PAGE_WIDTH_IN, 0.7 + len(cells) * (0.16 + 0.09 * len(series)))) as figure:
        for axes, (prefix, label) in zip(style.panels(figure, len(panels), 2), panels.items(), strict=True):
            axes.axvline(0, color="black", linewidth=0.8)
            for place, (index, same, rows) in enumerate(series):
                for row in rows.to_dict("records"):
                    y = cells.index(row["condition"]) + style.spread(place, len(series), 0.7)
                    values = [row[prefix + key] for key in ("effect", "low", "high")]
                    style.draw_interval(axes, values, y, style.run_style(index), filled=same)
            style.label_rows(axes, [labels[cell] for cell in cells])
            axes.set_xlabel(label)
        if keys := _keys(list(shown), twice):
            style.add_keys(figure, keys)
    return PageImage(path, f"What is lost from {baseline_of(trials)} in each condition, with 95% intervals.")


def effect_section(runs: Sequence[Run], effects: Effects, out: Path, prefix: str = "") -> Section:
    """The method, and a table of each run's effects."""
    blocks: list[Block] = [METHOD.format(baseline=baseline_of(pd.concat(run.trials for run in runs)))]
    if any(table.same_target.any() for table in effects.values()):
        blocks.append(SAME_TARGET)
    for run in (run for run in runs if run.name in effects):
        table = effects[run.name]
        if len(main_view(table)) < len(table):
            blocks.append(_view_picture(run.name, table, style.figure_path(out, f"{prefix}views", run.name)))
        caption = f"{run.name}, with 95% intervals. {scope_of(run.trials)} {prefix}effects.csv holds these numbers."
        blocks.append(_table(table, cell_labels(run.trials), caption))
    return Section("The effect of context", blocks)


def _keys(names: Sequence[str], twice: bool) -> list[Artist]:
    """Colours tell runs apart, and filling tells the same target from the target as rendered."""
    keys = style.run_keys(names) if len(names) > 1 else []
    colour = "black" if keys else style.run_style(0)["color"]
    fills = {"As rendered": "white", "With the same target pixels": colour} if twice else {}
    return keys + [Line2D([], [], color=colour, marker="o", mfc=fill, label=label) for label, fill in fills.items()]


def _table(effects: pd.DataFrame, labels: Mapping[str, str], caption: str) -> Table:
    def cells(row: dict[Any, Any]) -> dict[str, object]:
        scores = [row[f"log_probability_{key}"] for key in ("effect", "low", "high")]
        return {
            "View": view_name(row) or "plain",
            "Condition": labels[row["condition"]],
            "Target": TARGETS[row["same_target"]],
            "Sets": row["sets"],
            "Points lost": style.interval(row["effect"], row["low"], row["high"], lambda value: style.number(value, 1)),
            "p (Holm)": style.p_value(row["p_holm"]),
            "Log-probability lost": style.interval(*scores),
        }

    views = effects.groupby(["view", "margin", "blur"], sort=False, dropna=False).ngroup()
    ranked = effects.assign(view_rank=views, rank=effects.condition.map(list(labels).index))
    rows = [cells(row) for row in ranked.sort_values(["view_rank", "rank", "same_target"]).to_dict("records")]
    needless = {
        "View": views.max() == 0,
        "Target": not effects.same_target.any(),
        "Log-probability lost": effects.log_probability_effect.isna().all(),
    }
    columns = [column for column in rows[0] if not needless.get(column)]
    return Table(columns, [[row[column] for column in columns] for row in rows], caption)


def _view_picture(name: str, effects: pd.DataFrame, path: Path) -> PageImage:
    condition = leading_condition(effects)
    own = effects[effects.condition == condition]
    rows: Any = own.sort_values(["margin", "blur"], ascending=[True, False], na_position="first").to_dict("records")
    views = list(dict.fromkeys(map(view_name, rows)))
    twice, look = effects.same_target.nunique() > 1, style.run_style(0)
    with saved_figure(path, size=(style.PAGE_WIDTH_IN, 0.7 + 0.36 * len(views))) as figure:
        left, right = style.panels(figure, 2, 2)
        right.axvline(0, color="black", linewidth=0.8)
        for row in rows:
            y = views.index(view_name(row))
            left.barh(y, row["baseline"], 0.5, color=look["color"])
            nudge = style.spread(row["same_target"], 2, 0.6) if twice else 0
            values = [row["effect"], row["low"], row["high"]]
            style.draw_interval(right, values, y + nudge, look, filled=row["same_target"])
        left.set(xlabel="Accuracy in normal (%)", xlim=(0, 100))
        right.set_xlabel(f"Points lost in {condition}")
        for axes in (left, right):
            style.label_rows(axes, [view or "plain" for view in views])
        if twice:
            style.add_keys(figure, _keys([name], twice))
    return PageImage(path, f"{name} in each view. A blur of n leaves n samples across the target's box.")
