"""Presence: hits and false alarms in each place, and whether the place moves sensitivity or bias."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import pandas as pd

from ocd_benchmarks.questions.trials import PLACES, PRESENCE_CONDITIONS
from ocd_benchmarks.statistics import detection
from ocd_benchmarks.statistics.jackknife import Estimate, Floats
from ocd_benchmarks.statistics.paired import paired_change, share_of

CHANGE = "change"
"""The unlikely place's measure minus the likely place's."""
MEASURES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "d_prime": lambda present, absent: present - absent,
    "criterion": lambda present, absent: -(present + absent) / 2,
}

Measures = Mapping[tuple[str, str], Estimate]
"""By measure, and by place or `CHANGE`."""


@dataclass(frozen=True)
class Presence:
    """What a run's answers show."""

    rates: Measures
    """`hits` and `false_alarms`."""
    by_basis: Mapping[str, Measures]
    """`d_prime` and `criterion`, from the `answers`, and from `p_yes` where that is of use."""

    @property
    def basis(self) -> str:
        return list(self.by_basis)[-1]

    @property
    def best(self) -> Measures:
        return self.by_basis[self.basis]


def analyse_presence(trials: pd.DataFrame) -> Presence:
    """Of trials in all four conditions. Whatever is not a yes, a refusal too, stays in the rates as not one."""
    trials = trials.assign(yes=trials.verdict == "yes")
    cells = {condition: trials[trials.condition == condition] for condition in PRESENCE_CONDITIONS}
    rates: dict[tuple[str, str], Estimate] = {}
    for side, name in enumerate(("hits", "false_alarms")):
        likely, unlikely = (cells[conditions[side]] for conditions in PLACES.values())
        rates |= {(name, "likely"): share_of(likely, "yes"), (name, "unlikely"): share_of(unlikely, "yes")}
        paired = paired_change(likely, unlikely, "yes")
        rates[name, CHANGE] = paired.change if paired else Estimate(math.nan)
    by_basis = {"answers": _measures(list(cells.values()), detection.from_answers)}
    if has_probabilities(trials):
        graded = _measures(list(cells.values()), detection.from_probabilities)
        if all(pd.notna(found.value) for found in graded.values()):
            by_basis["p_yes"] = graded
    return Presence(rates, by_basis)


def has_probabilities(trials: pd.DataFrame) -> bool:
    """Whether every trial has a P(yes), and these say more than yes or no."""
    return bool(trials.p_yes.notna().all()) and trials.p_yes.nunique() > 2


def contrasts(name: str) -> dict[str, detection.Contrast]:
    """One of `MEASURES` in each place, and its change, from the z-scores of the four conditions."""
    measure = MEASURES[name]
    return {
        "likely": lambda z: measure(z[0], z[1]),
        "unlikely": lambda z: measure(z[2], z[3]),
        CHANGE: lambda z: measure(z[2], z[3]) - measure(z[0], z[1]),
    }


def _measures(
    cells: list[pd.DataFrame], estimate: Callable[[list[pd.DataFrame], detection.Contrast], Estimate]
) -> Measures:
    return {
        (name, place): estimate(cells, contrast) for name in MEASURES for place, contrast in contrasts(name).items()
    }
