"""The effect of context: what a run loses from `normal` to each other condition, in each view that it was shown."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ocd_benchmarks.reports.conditions import comparisons, with_cells
from ocd_benchmarks.runs.format import VIEW_COLUMNS, Run
from ocd_benchmarks.statistics.jackknife import Estimate
from ocd_benchmarks.statistics.paired import holm, paired_change

EFFECT_COLUMNS = (
    *("model", "condition", "effect", "low", "high", "p", "p_holm", "same_target", "view", "margin", "blur"),
    *("dose", "dose_unit", "sets", "baseline", "accuracy"),
    *("log_probability_effect", "log_probability_low", "log_probability_high", "log_probability_p"),
)
DECIMALS = 6


def effects_of(run: Run) -> pd.DataFrame:
    """The rows of `effects.csv`, with the run's main view first. Accuracies and effects are in points.

    An effect is the baseline's result minus the condition's, so a loss is positive. Conditions are the cells of
    `summary.csv`, so `size` pools the paper's factors. With the same target pixels, only images that really have
    them count. Holm's correction takes the conditions of one view as a family.
    """
    rows = []
    for values, shown in with_cells(run.all_trials).groupby(list(VIEW_COLUMNS), sort=False, dropna=False):
        view = dict(zip(VIEW_COLUMNS, values, strict=True))
        family = list(_effects_in(shown, same_target=bool(view["same_target"])))
        adjusted = holm([row["p"] for row in family])
        rows += [{"model": run.name, **view, **row, "p_holm": p} for row, p in zip(family, adjusted, strict=True)]
    return pd.DataFrame(rows, columns=list(EFFECT_COLUMNS))


def _effects_in(trials: pd.DataFrame, *, same_target: bool) -> Iterator[dict[str, Any]]:
    for about, before, after in comparisons(trials, "cell"):
        after = after[after.matched] if same_target else after
        if found := paired_change(before, after, "correct"):
            scores = paired_change(before, after, "log_probability", share=False)
            yield {
                **about,
                **{"baseline": round(100 * found.before, DECIMALS), "accuracy": round(100 * found.after, DECIMALS)},
                "sets": found.sets,
                **_as_loss(found.change, 100),
                **_as_loss(scores.change if scores else Estimate(math.nan), 1, "log_probability_"),
            }


def _as_loss(change: Estimate, factor: float, prefix: str = "") -> dict[str, float]:
    losses = {"effect": change.value, "low": change.high, "high": change.low}
    return {prefix + key: 0.0 - round(factor * value, DECIMALS) for key, value in losses.items()} | {
        f"{prefix}p": change.p
    }
