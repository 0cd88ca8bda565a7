"""Means and paired changes over matched sets, in which each set counts once, and what they could have detected."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, stats

from ocd_benchmarks.statistics.jackknife import (
    ALPHA,
    SAMPLING_COLUMNS,
    Estimate,
    Sampling,
    cell_means,
    cell_terms,
    jackknife,
)

POWER = 0.8


@dataclass(frozen=True)
class PairedChange:
    """One measure in two conditions, over the sets that have both."""

    before: float
    after: float
    change: Estimate
    sets: int
    lost: int
    gained: int
    answers: float
    """How many independent answers stand behind each of the two means."""


def set_weights(trials: pd.DataFrame) -> NDArray[np.float64]:
    """Weights with which each set counts once, however many images and answers it has among `trials`."""
    sets = pd.factorize(trials["set_id"])[0]
    return 1 / np.bincount(sets)[sets]


def share_of(trials: pd.DataFrame, column: str) -> Estimate:
    """The mean of a measure between 0 and 1, such as `correct`."""
    weights, values = set_weights(trials), trials[column].to_numpy(float)
    mean = float(np.average(values, weights=weights))
    unseen = 2 * (mean**2 + (1 - mean) ** 2) / independent_answers(trials) ** 2
    terms = cell_terms(np.zeros(len(trials)), 1, weights, values)
    return jackknife(
        lambda sums: cell_means(sums)[0], terms, Sampling.of(trials), unseen_variance=unseen, bounds=(0, 1)
    )


def paired_change(before: pd.DataFrame, after: pd.DataFrame, column: str, *, share: bool = True) -> PairedChange | None:
    """The change in `column` from the trials `before` to those `after`, or None if they have no set in common.

    For a `share`, the error allows for one more answer lost and one more gained, as Bonett and Price's interval
    does. Without that, a model at the ceiling would get an interval of no width.
    """
    needed = [name for name in dict.fromkeys([*SAMPLING_COLUMNS, column]) if name in before]
    both, sides = pd.concat([before[needed], after[needed]]), np.repeat([0, 1], [len(before), len(after)])
    values, (sets, names) = both[column].to_numpy(float), pd.factorize(both["set_id"])
    known, cells = ~np.isnan(values), 2 * sets + sides
    counts = np.bincount(cells[known], minlength=2 * len(names))
    paired = (counts[0::2] > 0) & (counts[1::2] > 0)
    if not paired.any():
        return None
    kept = known & paired[sets]
    both, sides, values, cells = both[kept], sides[kept], values[kept], cells[kept]
    first, second = (np.bincount(cells, values, len(counts)) / np.maximum(counts, 1)).reshape(-1, 2)[paired].T
    differences, answers = second - first, min(independent_answers(both[sides == side]) for side in (0, 1))
    found = jackknife(
        lambda sums: np.diff(cell_means(sums), axis=0)[0],
        cell_terms(sides, 2, 1 / counts[cells], values),
        Sampling.of(both),
        unseen_variance=_unseen_variance(differences.mean(), answers) if share else 0.0,
        bounds=(-1, 1) if share else (-math.inf, math.inf),
    )
    lost, gained = int((differences < 0).sum()), int((differences > 0).sum())
    return PairedChange(first.mean(), second.mean(), found, len(differences), lost, gained, answers)


def independent_answers(trials: pd.DataFrame) -> int:
    """One for each subject and set: a model's answers about one set are not so many chances to err."""
    return len(set(zip(trials["subject"].tolist(), trials["set_id"].tolist(), strict=True)))


def smallest_detectable(found: PairedChange, alpha: float = ALPHA) -> float:
    """The smallest true change in a share that data like these would show with 80% power; NaN if none would.

    Answers are taken to vary as they did here, or as much as the change itself needs where that is more.
    """
    change = found.change
    if math.isnan(change.error) or change.least_p > alpha:
        return math.nan
    seen = change.error**2 - _unseen_variance(change.value, found.answers)
    critical, margin = stats.t.ppf([1 - alpha / 2, POWER], change.freedom)

    def surplus(effect: float) -> float:
        variance = max(seen, effect * (1 - effect) / found.answers)
        judged_by = variance + _unseen_variance(effect, found.answers)
        return effect - critical * math.sqrt(judged_by) - margin * math.sqrt(variance)

    return optimize.brentq(surplus, 0, 1, xtol=1e-4) if surplus(1) > 0 else math.nan


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's step-down adjustment of a family of p-values, in their order. NaN stays NaN."""
    values = np.asarray(p_values, dtype=float)
    order = np.argsort(values, kind="stable")
    adjusted = np.empty_like(values)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return np.minimum(adjusted, 1.0)


def _unseen_variance(change: float, answers: float) -> float:
    return ((1 - change) ** 2 + (1 + change) ** 2) / answers**2
