"""What a report says first: its answer in a sentence, and whether accuracy left room for an effect to show."""

import math
from typing import Any

import pandas as pd

from ocd_benchmarks.recognition import analysis
from ocd_benchmarks.reports import style
from ocd_benchmarks.reports.conditions import WITHOUT_TARGET, baseline_of, in_order
from ocd_benchmarks.runs.format import Run
from ocdgen.dataset.write_up import listed

CEILING = 0.95
FLOOR_ABOVE_CHANCE = 0.10
PLAIN_WORDS = {
    "co-occurrence": "when the object is in an unlikely place",
    "IG": "when the object is pasted into an unlikely scene",
    "gravity-co-occurrence": "when the object floats in an unlikely place",
    "no-context": "when the scene is removed",
    "MC": "when the scene is removed",
}
"""The first of these conditions that a run has is its headline."""
SHOWN = {
    "crop": "the crop",
    "marked": "the marked image",
    "masked": "the target alone",
    "context": "the scene with the target hidden",
    "whole": "the whole image",
}


def main_view(effects: pd.DataFrame) -> pd.DataFrame:
    """The effects in a run's first margin and blur, as rendered and with the same target."""
    views = effects.groupby(["view", "margin", "blur"], sort=False, dropna=False).ngroup()
    return effects[views == 0]


def leading_condition(effects: pd.DataFrame) -> str:
    present = list(effects.condition)
    return next(
        (name for name in [*PLAIN_WORDS, *present] if name in present and name not in WITHOUT_TARGET), present[0]
    )


def view_name(row: dict[Any, Any]) -> str:
    """The margin and blur of an effect's view, such as `margin 3, blur 5`; empty if it has neither."""
    doses = [f"margin {row['margin']:g}"] if row["margin"] > 1 else []
    return ", ".join(doses + ([] if math.isnan(row["blur"]) else [f"blur {row['blur']:g}"]))


def headline(run: Run, effects: pd.DataFrame, *, brief: bool = False) -> str:
    """The run's effect of context, or without matched sets its accuracy, in plain words."""
    if effects.empty:
        accuracy = analysis.accuracy_by(run.trials, ["cell"])
        parts = [f"{style.percent(accuracy.accuracy[cell])}% in {cell}" for cell in in_order(run.trials, "cell")]
        return f"{run.name} {_verb(run, 'name')} the object rightly in {len(run.trials):,} trials: {listed(parts)}."
    shown = main_view(effects)
    rows: Any = shown[shown.condition == leading_condition(shown)].sort_values("same_target").to_dict("records")
    row = rows[-1]
    when = PLAIN_WORDS.get(row["condition"], f"in {row['condition']}")
    accuracies = f"from {row['baseline']:.1f}% to {row['accuracy']:.1f}% right"
    sentence = f"{run.name} {_loss(run, row)} {when}: {accuracies}{_conditions_of_viewing(run, row)}."
    if not _is_clear(row["low"], row["high"]):
        sentence += " These data cannot tell that from no effect"
        if _is_clear(row["log_probability_low"], row["log_probability_high"]):
            scores = row["log_probability_effect"]
            way = "falls" if scores > 0 else "rises"
            sentence += f", but the true class's log-probability clearly {way}, by {abs(scores):.2f}"
        sentence += "."
    if len(rows) > 1 and not brief:
        who = "they" if run.is_human else "it"
        sentence += f" As rendered, where the light on the target changes too, {who} {_loss(run, rows[0])}."
    return sentence


def range_warning(run: Run) -> str | None:
    """That the baseline's accuracy is near the ceiling or the floor, with the remedy."""
    baseline = baseline_of(run.trials)
    if baseline is None:
        return None
    accuracy = analysis.accuracy_by(run.trials, ["condition"]).accuracy[baseline]
    start = f"{run.name} is {style.percent(accuracy)}% right in {baseline}, near the"
    view = run.info.view
    if accuracy >= CEILING:
        blur = f"a --blur below {view.blur:g}" if view and view.blur else "--blur 3,5,8"
        remedy = f"Make the target harder to see, with {blur}"
        if run.all_trials.blur.min() < ((view and view.blur) or math.inf):
            remedy = "Go by the more blurred views"
        elif run.is_human:
            remedy = "Create the study with --blur, or with a shorter --exposure-ms"
        elif run.trials.log_probability.notna().any():
            remedy += ", or go by the log-probability"
        return f"{start} ceiling, where an effect of context has little room to show. {remedy}."
    if accuracy <= chance_of(run, 0.0) + FLOOR_ABOVE_CHANCE and not (view and view.kind == "context"):
        remedy = f"Give a --blur above {view.blur:g}" if view and view.blur else "Build at a higher --resolution"
        return (
            f"{start} floor, where there is little accuracy to lose. {remedy}, try another --view, "
            "and look in the report's list of mistakes for right answers in other words."
        )
    return None


def chance_of(run: Run, otherwise: float = math.nan) -> float:
    """The accuracy of guessing, for a model that chooses among so many classes."""
    choices = run.info.choices or run.info.details.get("classes to choose from")
    return 1 / choices if isinstance(choices, int) and choices > 0 else otherwise


def _verb(run: Run, verb: str) -> str:
    return verb if run.is_human else f"{verb}s"


def _loss(run: Run, row: dict[str, Any]) -> str:
    sign, verb = (-1, "gain") if row["effect"] < 0 else (1, "lose")
    low, high = sorted([sign * row["low"], sign * row["high"]])
    limits = "" if math.isnan(low) else f" (95% interval {style.number(low, 1)} to {style.number(high, 1)})"
    return f"{_verb(run, verb)} {abs(row['effect']):.1f} points{limits}"


def _conditions_of_viewing(run: Run, row: dict[str, Any]) -> str:
    if row["view"] not in SHOWN:
        return ""
    doses = f" ({view_name(row)})" if view_name(row) else ""
    target = " with the same target pixels" if row["same_target"] else " as rendered"
    return f", shown {SHOWN[row['view']]}{doses}{target if run.info.dataset.format == 'ocdgen' else ''}"


def _is_clear(low: float, high: float) -> bool:
    return low > 0 or high < 0
