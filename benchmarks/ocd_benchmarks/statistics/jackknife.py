"""Intervals and tests that hold for other classes, apartments and participants than those that were drawn.

A statistic is written as a function of sums over trials. It is computed again without each set, and without each
class, apartment and participant in turn. Its variance is that between sets, plus what each of those groupings adds.
With as few as seven apartments a bootstrap is too narrow, so limits come from Student's t, with Satterthwaite's
degrees of freedom. `benchmarks/calibration.py` measures the coverage.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from ocd_benchmarks.statistics.bootstrap import CONFIDENCE

ALPHA = 0.05
GROUPINGS = {"classes": "class_name", "apartments": "apartment", "participants": "subject"}
SAMPLING_COLUMNS = ("set_id", "pair_id", *GROUPINGS.values())
FEWEST_GROUPS = 3
"""One or two classes, apartments or participants say nothing of others, and count as fixed."""
ROUNDING = 1e-12

Codes = NDArray[np.intp]
Floats = NDArray[np.float64]
Statistic = Callable[[Floats], Floats]
"""From sums (..., terms) to values (...)."""


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% limits and the two-sided p that it is zero. All but the value are NaN from one set."""

    value: float
    error: float = math.nan
    freedom: float = math.nan
    sets: int = 0
    """The number of independent units. Swap partners are one."""
    bounds: tuple[float, float] = (-math.inf, math.inf)

    @property
    def low(self) -> float:
        return float(np.clip(self.value - self._reach, *self.bounds))

    @property
    def high(self) -> float:
        return float(np.clip(self.value + self._reach, *self.bounds))

    @property
    def least_p(self) -> float:
        """The chance that all sets lean one way. No p is smaller, so five sets never reach 0.05."""
        return min(1.0, 2.0 ** (1 - self.sets))

    @property
    def p(self) -> float:
        if math.isnan(self.error):
            return math.nan
        if self.error == 0:
            return self.least_p if self.value else 1.0
        return max(self.least_p, 2 * float(stats.t.sf(abs(self.value) / self.error, self.freedom)))

    @property
    def _reach(self) -> float:
        return self.error and self.error * float(stats.t.ppf((1 + CONFIDENCE) / 2, self.freedom))


@dataclass(frozen=True)
class Sampling:
    """What each trial shares with others: its set, and its group in each grouping that cuts across sets."""

    sets: Codes
    groupings: Mapping[str, Codes]

    @classmethod
    def of(cls, trials: pd.DataFrame) -> Self:
        """From `set_id`, and those of `pair_id`, `class_name`, `apartment` and `subject` that `trials` has.

        Swap partners share their scenes, so they count as one set.
        """
        sets = trials["set_id"]
        if "pair_id" in trials:
            sets = sets.where(trials["pair_id"].fillna("") == "", trials["pair_id"])
        codes = {name: _codes(trials[column]) for name, column in GROUPINGS.items() if column in trials}
        enough = {name: groups for name, groups in codes.items() if groups.max() + 1 >= FEWEST_GROUPS}
        return cls(_codes(sets), enough)


def scope_of(trials: pd.DataFrame) -> str:
    """A sentence on what the intervals from these trials allow for."""
    groupings = Sampling.of(trials).groupings
    drawn = "".join(f", of {groups.max() + 1:,} {name}" for name, groups in groupings.items())
    several = ("classes", "apartments", *["participants"] * (trials["subject"].nunique() > 1))
    fixed = " and ".join(name for name in several if name not in groupings)
    units = "pairs of swapped sets" if "pair_id" in trials and trials["pair_id"].fillna("").ne("").any() else "sets"
    sentence = f"Intervals and tests allow for the choice of {units}{' and '.join(drawn.rsplit(', ', 1))}"
    return f"{sentence}; they hold for these {fixed} only." if fixed else f"{sentence}."


def jackknife(
    statistic: Statistic,
    terms: Floats,
    sampling: Sampling,
    *,
    unseen_variance: float = 0.0,
    bounds: tuple[float, float] = (-math.inf, math.inf),
) -> Estimate:
    """`statistic` of the sums of `terms` (trials, terms), with its error.

    Args:
        unseen_variance: added for outcomes too rare to have shown in these trials.
        bounds: the values that the statistic can take.
    """
    totals, count = terms.sum(axis=0), int(sampling.sets.max()) + 1
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(totals))
    value = 0.0 if abs(value) < ROUNDING else value

    def variance(groups: Codes) -> float:
        left_out = np.column_stack([np.bincount(groups, column) for column in terms.T])
        with np.errstate(divide="ignore", invalid="ignore"):
            shifts = statistic(totals - left_out) - value
        shifts = shifts[np.isfinite(shifts)]
        return float(shifts @ shifts) * (len(shifts) - 1) / len(shifts) if len(shifts) > 1 else math.nan

    between_sets = variance(sampling.sets) + unseen_variance
    if math.isnan(between_sets):
        return Estimate(value, sets=count, bounds=bounds)
    total, doubt = between_sets, 0.0
    for groups in sampling.groupings.values():
        between, within = variance(groups), variance(_codes(groups * count + sampling.sets))
        if math.isfinite(between - within):
            total += max(between - within, 0.0)
            doubt += between**2 / groups.max()
    freedom = float(np.clip(total**2 / doubt, 1, count - 1)) if doubt else count - 1
    return Estimate(value, math.sqrt(total), freedom, count, bounds)


def cell_terms(cells: ArrayLike, count: int, weights: ArrayLike, values: ArrayLike) -> Floats:
    """Terms from whose sums `cell_means` gives the weighted mean of `values` in each cell, numbered from 0."""
    weighted = np.eye(count)[np.asarray(cells, dtype=np.intp)] * np.asarray(weights, dtype=float)[:, None]
    return np.hstack([weighted * np.asarray(values, dtype=float)[:, None], weighted])


def cell_means(sums: Floats) -> Floats:
    """(cells, ...) from the sums (..., 2 × cells) of `cell_terms`."""
    totals, weights = np.split(np.moveaxis(sums, -1, 0), 2)
    return totals / np.where(np.isclose(weights, 0), np.nan, weights)


def _codes(labels: "pd.Series | Codes") -> Codes:
    return pd.factorize(labels, use_na_sentinel=False)[0]
