"""Accuracy by class, confusions, kinds of answer, and confidence by condition."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ocd_benchmarks.recognition import analysis
from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.conditions import WITHOUT_TARGET, baseline_of, cell_labels, in_order
from ocd_benchmarks.reports.figures import saved_figure
from ocd_benchmarks.reports.page import Block, PageImage, Section, Table
from ocd_benchmarks.runs.format import Run
from ocd_benchmarks.tables import write_table

MOST_CONFUSIONS = 8
MOST_CLASSES_DRAWN = 120
MOST_OTHER_ANSWERS = 20
LONGEST_ANSWER = 28
ROW_HEIGHT_IN = 0.135
OUTCOMES = {
    "hit": "Hit",
    "mislabel": "Mislabel",
    "miss": "Miss",
    "unmatched": "Names no class",
    "no-answer": "No answer",
}


def class_section(runs: Sequence[Run], out: Path, prefix: str = "") -> Section:
    """For each run that names its classes: accuracy by class, and its confusions. Also `classes.csv`."""
    blocks: list[Block] = []
    records: list[Any] = []
    for run in runs:
        trials = run.trials[run.trials.class_name != ""]
        if trials.empty:
            continue
        table = analysis.accuracy_by(trials, ["class_name", "cell", "size_bin"]).reset_index()
        records += table.rename(columns={"cell": "condition"}).assign(model=run.name).to_dict("records")
        with_target = trials[~trials.condition.isin(WITHOUT_TARGET)]
        if trials.class_name.nunique() <= MOST_CLASSES_DRAWN:
            path = _draw_classes(trials, style.figure_path(out, f"{prefix}classes", run.name))
            blocks.append(PageImage(path, f"{run.name}: accuracy in percent by class. Grey cells have no trials."))
            if len(with_target) and not run.is_human:
                path = _draw_confusions(with_target, style.figure_path(out, f"{prefix}confusions", run.name))
                blocks.append(PageImage(path, f"{run.name}: the answers to each class, wherever the target shows."))
        if not with_target.correct.all():
            blocks.append(_confusion_table(run.name, with_target))
    if records:
        write_table(out / f"{prefix}classes.csv", ["model", "class_name", *analysis.SUMMARY_COLUMNS[1:]], records)
    return Section("Classes and confusions", blocks)


def _confusion_table(name: str, trials: pd.DataFrame) -> Table:
    mistakes = trials[~trials.correct].groupby(["label", "prediction"]).size()
    totals = trials.label.value_counts()
    commonest: Any = mistakes.sort_values(ascending=False, kind="stable").head(MOST_CONFUSIONS)
    rows = [
        [label, answer, count, style.percent(count / totals[label])] for (label, answer), count in commonest.items()
    ]
    return Table(["Target", "Answer", "Trials", "% of the target's"], rows, f"{name}: the commonest mistakes.")


def _draw_classes(trials: pd.DataFrame, path: Path) -> Path:
    def by(rows: pd.DataFrame, column: str) -> pd.DataFrame:
        return analysis.accuracy_by(rows, ["class_name", column]).accuracy.unstack()

    labels = cell_labels(trials)
    table = by(trials, "cell")[list(labels)].rename(columns=labels)
    baseline = baseline_of(trials)
    if baseline:
        sizes = by(trials[trials.condition == baseline], "size_bin")
        names = {size: f"{baseline}, {style.bin_name(size)}" for size in analysis.bins_in_order(sizes.columns)}
        table = table.join(sizes[list(names)].rename(columns=names))
    values = 100 * table.to_numpy(dtype=float)
    size = (min(style.PAGE_WIDTH_IN, 2.2 + 0.45 * values.shape[1]), 1.3 + ROW_HEIGHT_IN * len(values))
    with saved_figure(path, size=size) as figure:
        axes = figure.subplots()
        axes.set_facecolor("#D0D0D0")
        axes.imshow(values, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        for (row, column), value in np.ndenumerate(values):
            if not np.isnan(value):
                colour = "white" if value > 60 else "black"
                axes.text(column, row, f"{value:.0f}", ha="center", va="center", fontsize=6.5, color=colour)
        axes.axvline(trials.cell.nunique() - 0.5, color="white", linewidth=4)
        axes.set_xticks(range(values.shape[1]), table.columns, rotation=35, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(values)), table.index)
        axes.tick_params(length=0, labelsize=7.5)
        axes.spines[:].set_visible(False)
    return path


def _draw_confusions(trials: pd.DataFrame, path: Path) -> Path:
    labels = sorted(set(trials.label))
    others = trials.prediction[~trials.prediction.isin(labels)].value_counts().head(MOST_OTHER_ANSWERS)
    answers = labels + sorted(others.index)
    shares = pd.crosstab(trials.label, trials.prediction, normalize="index").reindex(columns=answers)
    size = (2.6 + ROW_HEIGHT_IN * max(len(answers), 10), 1.5 + ROW_HEIGHT_IN * max(len(labels), 10))
    with saved_figure(path, size=size) as figure:
        axes = figure.subplots()
        image = axes.imshow(100 * shares.fillna(0).to_numpy(), cmap="Blues", vmin=0, vmax=100)
        axes.set_xticks(range(len(answers)), [_shortened(answer) for answer in answers], rotation=90)
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlabel="Answer", ylabel="Target")
        axes.tick_params(length=0, labelsize=7.5)
        axes.spines[:].set_visible(False)
        figure.colorbar(image, label="% of the target's trials", shrink=0.6)
    return path


def _shortened(answer: str) -> str:
    words = " ".join(answer.split()) or "(no answer)"
    return words if len(words) <= LONGEST_ANSWER else f"{words[: LONGEST_ANSWER - 1]}…"


def outcome_section(runs: Sequence[Run]) -> Section:
    """A detector's hits, mislabels and misses, and the answers that named no class, by condition."""
    blocks: list[Block] = []
    for run in runs:
        trials = run.trials
        kinds = [kind for kind in OUTCOMES if (trials.outcome == kind).any()]
        if not kinds:
            continue
        has_scores = bool(trials.true_score.notna().any())
        rows = []
        for variant in in_order(trials, "variant"):
            own = trials[trials.variant == variant]
            counts = [int((own.outcome == kind).sum()) for kind in kinds]
            rows.append([variant, len(own), *counts, *[style.number(own.true_score.mean())] * has_scores])
        columns = ["Condition", "Trials", *(OUTCOMES[kind] for kind in kinds), *["True class's score"] * has_scores]
        blocks.append(Table(columns, rows, f"{run.name}. Of these, all but hits count as wrong answers."))
        if len(unmatched := trials.prediction[trials.outcome == "unmatched"].value_counts()):
            commonest = [[answer, count] for answer, count in unmatched.head(MOST_OTHER_ANSWERS).items()]
            blocks.append(Table(["Answer", "Trials"], commonest, f"{run.name}: the commonest that name no class."))
    return Section("Kinds of answer", blocks)


def confidence_section(runs: Sequence[Run], out: Path, prefix: str = "") -> Section:
    """The probability that models give their answer, and CRTNet's gate, by condition."""
    measures = {"probability": "Probability of the answer", "confidence": "Confidence p in the crop alone"}
    measures = {key: name for key, name in measures.items() if any(r.trials[key].notna().any() for r in runs)}
    if not measures:
        return Section("Confidence", [])
    variants = in_order(pd.concat(run.trials for run in runs), "variant")
    path = style.figure_path(out, f"{prefix}confidence")
    with saved_figure(path, size=(style.PAGE_WIDTH_IN, 0.7 + len(variants) * (0.16 + 0.07 * len(runs)))) as figure:
        keys: dict[str, Any] = {}
        for axes, (column, title) in zip(style.panels(figure, len(measures), 2), measures.items(), strict=True):
            for index, run in enumerate(runs):
                table = run.trials.groupby("variant")[column].agg(["mean", "sem"]).dropna(subset="mean")
                y = [variants.index(name) + style.spread(index, len(runs), 0.6) for name in table.index]
                look: dict[str, Any] = {"linestyle": "none", "markersize": 4.5, **style.run_style(index)}
                if y:
                    keys[run.name] = axes.errorbar(table["mean"], y, xerr=table["sem"], label=run.name, **look)
            style.label_rows(axes, variants)
            axes.set(xlabel=title, xlim=(0, 1.02))
        if len(runs) > 1:
            style.add_keys(figure, list(keys.values()))
    caption = "Means with their SEM."
    if "confidence" in measures:
        caption += " The higher p is, the less CRTNet's answer rests on the context."
    return Section("Confidence", [PageImage(path, caption)])
