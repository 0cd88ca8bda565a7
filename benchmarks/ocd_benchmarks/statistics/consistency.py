"""Error consistency (Geirhos, Meding and Wichmann 2020): Cohen's κ of being right or wrong on the same images.

Each person sees few images, so observed and chance agreement are pooled over people before κ is formed.
For one person and a model, or for two people who saw the same images, this is exactly Cohen's κ.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ocd_benchmarks.statistics.bootstrap import CONFIDENCE, Interval
from ocd_benchmarks.statistics.jackknife import FEWEST_GROUPS, Sampling
from ocdgen.seeding import stream

RESAMPLES = 1000
MOST_UNDEFINED = 0.05
"""The share of resamples in which κ may be undefined before the interval is withheld."""

PerTrial = NDArray[np.float64]


@dataclass(frozen=True)
class Consistency:
    """κ with its interval; NaN where there is no overlap or chance agreement is already perfect."""

    kappa: Interval
    images: int
    trials: int


def model_consistency(people: pd.DataFrame, model: pd.DataFrame) -> Consistency:
    """Between people and a model, on the images that both answered.

    Both are trials with the columns `subject`, `id`, `set_id` and `correct`; the model has one for each id.
    """
    trials = people[people["id"].isin(model["id"])]
    human = trials["correct"].to_numpy(float)
    machine = trials["id"].map(model.set_index("id")["correct"]).to_numpy(float)
    subjects = _codes(trials["subject"])

    def kappa(by_set: PerTrial, by_subject: PerTrial) -> float:
        chance = _agreement(_mean_by(subjects, human, by_set), _mean_by(subjects, machine, by_set))
        return _kappa(_agreement(human, machine), chance, by_set * by_subject)

    return Consistency(_interval(kappa, trials), trials["id"].nunique(), len(trials))


def human_consistency(people: pd.DataFrame) -> Consistency:
    """Between people: each trial against the others who saw its image. This is the ceiling for models."""
    correct = people["correct"].to_numpy(float)
    subjects, images = _codes(people["subject"]), _codes(people["id"])
    others = np.bincount(images)[images] - 1

    def sum_of_others(values: PerTrial) -> PerTrial:
        return np.bincount(images, values)[images] - values

    def kappa(by_set: PerTrial, by_subject: PerTrial) -> float:
        """Two people's agreement counts as often as both were drawn."""
        partners = sum_of_others(by_subject)
        observed, chance = (
            _agreement(values, sum_of_others(by_subject * values) / np.maximum(partners, 1))
            for values in (correct, _mean_by(subjects, correct, by_set))
        )
        return _kappa(observed, chance, by_set * by_subject * partners / np.maximum(others, 1))

    shared = people[others > 0]
    return Consistency(_interval(kappa, people), shared["id"].nunique(), len(shared))


def _codes(labels: pd.Series) -> NDArray[np.intp]:
    return pd.factorize(labels, sort=True)[0]


def _agreement(first: PerTrial, second: PerTrial) -> PerTrial:
    """The chance that two who are right with these probabilities are both right or both wrong."""
    return first * second + (1 - first) * (1 - second)


def _mean_by(groups: NDArray[np.intp], values: PerTrial, weights: PerTrial) -> PerTrial:
    """For each value, the weighted mean of its group."""
    return (np.bincount(groups, weights * values) / np.maximum(np.bincount(groups, weights), 1))[groups]


def _kappa(observed: PerTrial, chance: PerTrial, weights: PerTrial) -> float:
    room = weights @ (1 - chance)
    return float(weights @ (observed - chance) / room) if room > 1e-9 else math.nan


def _interval(kappa: Callable[[PerTrial, PerTrial], float], trials: pd.DataFrame) -> Interval:
    """`kappa` takes how often each trial's set is drawn, and how often its participant is.

    Sets (or swapped pairs, or images where there are no sets) and participants are resampled independently. This is
    Owen's pigeonhole bootstrap, which errs on the wide side.
    """
    if trials.empty:
        return Interval(math.nan, math.nan, math.nan)
    once = np.ones(len(trials))
    estimate = kappa(once, once)
    clusters = Sampling.of(trials.assign(set_id=trials["set_id"].where(trials["set_id"] != "", trials["id"]))).sets
    if clusters.max() == 0 or math.isnan(estimate):
        return Interval(estimate, math.nan, math.nan)
    rng, subjects = stream("error consistency"), _codes(trials["subject"])

    def drawn(groups: NDArray[np.intp]) -> PerTrial:
        count = groups.max() + 1
        return np.bincount(rng.integers(count, size=count), minlength=count)[groups].astype(float)

    several = subjects.max() + 1 >= FEWEST_GROUPS
    values = np.array([kappa(drawn(clusters), drawn(subjects) if several else once) for _ in range(RESAMPLES)])
    if np.isnan(values).mean() > MOST_UNDEFINED:
        return Interval(estimate, math.nan, math.nan)
    low, high = np.nanquantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Interval(estimate, float(low), float(high))
