"""Signal detection: how well an observer tells signal from noise (d′), and how ready it is to say yes (c)."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import special, stats

from ocd_benchmarks.statistics.jackknife import Estimate, Floats, Sampling, cell_means, cell_terms, jackknife
from ocd_benchmarks.statistics.paired import independent_answers, set_weights

SUREST = 1 - 1e-4
"""P(yes) is kept this far from 0 and 1, so that one rounded value cannot outweigh all others."""
LEAST_SPREAD = 1e-6

Contrast = Callable[[Floats], Floats]
"""From the z-score of each cell (cells, ...) to a measure (...), such as `z[0] - z[1]` for d′."""


def from_answers(cells: Sequence[pd.DataFrame], contrast: Contrast) -> Estimate:
    """A contrast of the z-scores of the cells' rates of `yes`.

    Rates get the log-linear correction, which keeps 0 and 1 finite. All cells get the same one, so that equal rates
    give a d′ of exactly zero.
    """
    answers = float(np.mean([independent_answers(cell) for cell in cells]))
    trials, numbers, weights = _stacked(cells)
    terms = cell_terms(numbers, len(cells), weights, trials["yes"])

    def corrected(rates: Floats) -> Floats:
        return (rates * answers + 0.5) / (answers + 1)

    # A cell of nothing but yes, or no, shows no variance. It gets the binomial variance of its corrected rate.
    rates = cell_means(terms.sum(axis=0))
    variances = (
        corrected(rates) * (1 - corrected(rates)) / answers / stats.norm.pdf(special.ndtri(corrected(rates))) ** 2
    )
    unseen = float(contrast(np.eye(len(cells))) ** 2 @ (variances * (np.isclose(rates, 0) | np.isclose(rates, 1))))
    return jackknife(
        lambda sums: contrast(special.ndtri(corrected(cell_means(sums)))),
        terms,
        Sampling.of(trials),
        unseen_variance=unseen,
    )


def from_probabilities(cells: Sequence[pd.DataFrame], contrast: Contrast) -> Estimate:
    """The same contrast, with the log-odds of `p_yes` as the observer's evidence. NaN if that does not vary.

    Cells come in pairs, signal then noise. A cell's z-score is its mean evidence over its pair's pooled standard
    deviation. An image's evidence is the mean over its wordings.
    """
    images = [_evidence(cell) for cell in cells]
    trials, numbers, weights = _stacked(images)
    evidence = trials["evidence"].to_numpy(float)
    terms = np.hstack([cell_terms(numbers, len(cells), weights, evidence**power) for power in (1, 2)])

    def statistic(sums: Floats) -> Floats:
        means, squares = (cell_means(part) for part in np.split(sums, 2, axis=-1))
        variances = squares - means**2
        spreads = np.sqrt(np.repeat((variances[0::2] + variances[1::2]) / 2, 2, axis=0))
        return contrast(means / np.where(spreads > LEAST_SPREAD, spreads, np.nan))

    return jackknife(statistic, terms, Sampling.of(trials))


def area_under_curve(signal: pd.DataFrame, noise: pd.DataFrame, column: str) -> Estimate:
    """The chance that a signal image scores higher than a noise image, with ties as half.

    An image's score is one subject's mean of `column` for it. Pooling people's answers would give the AUC of a crowd,
    which grows with its size. The error comes from DeLong's placements.
    """
    sides = [side.assign(score=side.groupby(["subject", "id"])[column].transform("mean")) for side in (signal, noise)]
    above, below = _share_under(sides[0]["score"], sides[1]), 1 - _share_under(sides[1]["score"], sides[0])
    trials, numbers, weights = _stacked(sides)
    terms = cell_terms(numbers, 2, weights, np.concatenate([above, below]))
    area = float(cell_means(terms.sum(axis=0))[0])
    return jackknife(
        lambda sums: cell_means(sums).sum(axis=0) - area,
        terms,
        Sampling.of(trials),
        unseen_variance=1 / min(map(independent_answers, sides)) ** 2 / 2,
        bounds=(0, 1),
    )


def _share_under(scores: pd.Series, others: pd.DataFrame) -> Floats:
    """For each score, the share of `others` whose `score` is lower, with ties as half and each set counted once."""
    ranked = others.sort_values("score")
    cumulative, rising = np.concatenate([[0], np.cumsum(set_weights(ranked))]), ranked["score"].to_numpy(float)
    lower, not_higher = np.searchsorted(rising, scores, "left"), np.searchsorted(rising, scores, "right")
    return (cumulative[lower] + cumulative[not_higher]) / 2 / cumulative[-1]


def _evidence(cell: pd.DataFrame) -> pd.DataFrame:
    log_odds = special.logit(cell["p_yes"].to_numpy(float).clip(1 - SUREST, SUREST))
    _, firsts, images = np.unique(pd.factorize(cell["id"])[0], return_index=True, return_inverse=True)
    return cell.iloc[firsts].assign(evidence=np.bincount(images, log_odds) / np.bincount(images))


def _stacked(cells: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, np.ndarray, Floats]:
    """All trials, with each one's cell and weight."""
    numbers = np.repeat(np.arange(len(cells)), [len(cell) for cell in cells])
    return pd.concat(cells), numbers, np.concatenate([set_weights(cell) for cell in cells])
