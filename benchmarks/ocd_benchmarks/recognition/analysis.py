"""Accuracy and its paired changes, from a run's trials. Each set counts once in every number."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd
from scipy import stats

from ocd_benchmarks.reports.conditions import PAPER_CONDITIONS, WITHOUT_TARGET, baseline_of, comparisons, in_order
from ocd_benchmarks.runs.targets import ALL_SIZES
from ocd_benchmarks.statistics.bootstrap import Interval
from ocd_benchmarks.statistics.correlation import pearson_interval
from ocd_benchmarks.statistics.jackknife import ALPHA
from ocd_benchmarks.statistics.paired import PairedChange, holm, paired_change, share_of, smallest_detectable
from ocdgen.measures import size_bin

SIZE_BINS = (ALL_SIZES, "small", "large", "1", "2", "3", "4")
SUMMARY_COLUMNS = ("model", "condition", "size_bin", "n", "accuracy", "sem")
CONDITION_COLUMNS = ("model", "condition", "sets", "n", "accuracy", "low", "high", "baseline")
PAIRED_COLUMNS = (
    *("condition", "dose", "dose_unit", "size_bin", "sets", "baseline", "accuracy", "change", "low", "high"),
    *("lost", "gained", "p", "p_holm", "p_sets", "detectable", "detectable_holm"),
)


def bins_in_order(names: Iterable[str]) -> list[str]:
    present = set(names)
    return [name for name in SIZE_BINS if name in present] + sorted(present - set(SIZE_BINS))


def accuracy_by(trials: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Trials `n`, `accuracy` and `sem` by `keys`. As in the paper, the SEM is the population SD over √sets."""
    sets = _in_sets(trials).groupby([*keys, "set_id"]).correct.agg(["size", "mean"]).groupby(list(keys))
    sem = sets["mean"].std(ddof=0) / sets.size() ** 0.5
    return pd.DataFrame({"n": sets["size"].sum(), "accuracy": sets["mean"].mean(), "sem": sem})


def summarize(name: str, trials: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of `summary.csv`. A cell without trials has none."""
    cells: dict[Any, Any] = accuracy_by(trials, ["cell", "size_bin"]).to_dict("index")
    return [
        {"model": name, "condition": cell, "size_bin": size, **cells[cell, size]}
        for cell in in_order(trials, "cell")
        for size in bins_in_order(trials.size_bin)
        if (cell, size) in cells
    ]


def by_condition(name: str, trials: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of `conditions.csv`: accuracy over all sizes.

    Not every set has every condition, so `baseline` is the accuracy in the baseline condition of the same sets.
    """
    trials = _in_sets(trials)
    baseline = trials[trials.condition == baseline_of(trials)].groupby("set_id").correct.mean()
    rows = []
    for cell in in_order(trials, "cell"):
        own = trials[trials.cell == cell]
        found = share_of(own, "correct")
        counts = {"model": name, "condition": cell, "sets": own.set_id.nunique(), "n": len(own)}
        measures = {"accuracy": found.value, "low": found.low, "high": found.high}
        rows.append(counts | measures | {"baseline": baseline[baseline.index.isin(own.set_id)].mean()})
    return rows


def class_mean(trials: pd.DataFrame) -> tuple[float, float, int]:
    """Figure 5's measure: the mean of the per-class accuracies, its SEM, and the number of classes."""
    accuracies = trials.groupby("label").correct.mean().to_numpy()
    return float(accuracies.mean()), float(accuracies.std() / math.sqrt(len(accuracies))), len(accuracies)


def paired_changes(trials: pd.DataFrame) -> pd.DataFrame:
    """Each variant against the baseline within matched sets, for all sizes and by the baseline's size bin.

    Holm's correction has two families: the rows over all sizes, and the rows by bin.
    """
    bins = trials.base_size_dva.map(size_bin).where(trials.base_size_dva.notna(), trials.size_bin)
    pooled, binned = list[tuple[dict[str, Any], PairedChange]](), list[tuple[dict[str, Any], PairedChange]]()
    for about, before, after in comparisons(trials.assign(base_bin=bins)):
        for size in bins_in_order([ALL_SIZES, *after.base_bin]):
            if found := paired_change(before, after if size == ALL_SIZES else after[after.base_bin == size], "correct"):
                (pooled if size == ALL_SIZES else binned).append((about | {"size_bin": size}, found))
    return pd.DataFrame([*_test_family(pooled), *_test_family(binned)], columns=list(PAIRED_COLUMNS))


def cell_correlation(first: pd.DataFrame, second: pd.DataFrame) -> tuple[Interval, int]:
    """Table 1: Pearson's r between two runs over the paper's cells, and the number of cells that both have.

    Where both name their classes, only the classes that both saw count.
    """
    shared = set(first.class_name) & set(second.class_name) - {""}
    accuracies = []
    for trials in (first, second):
        chosen = trials.cell.isin(PAPER_CONDITIONS)
        if shared:
            chosen &= trials.class_name.isin(shared)
        accuracies.append(accuracy_by(trials[chosen], ["cell", "size_bin"]).accuracy)
    both = pd.concat(accuracies, axis=1, join="inner").to_numpy()
    return pearson_interval(both[:, 0], both[:, 1]), len(both)


def flipped_sets(trials: pd.DataFrame) -> pd.DataFrame:
    """A model's trials with a target, whose verdict differs from their baseline's, with `baseline_*` columns."""
    matched = trials[(trials.set_id != "") & ~trials.condition.isin(WITHOUT_TARGET)]
    base = matched[matched.condition == baseline_of(matched)][["set_id", "id", "prediction", "correct"]]
    joined = matched.merge(base.add_prefix("baseline_"), left_on="set_id", right_on="baseline_set_id")
    return joined[joined.correct != joined.baseline_correct]


def _in_sets(trials: pd.DataFrame) -> pd.DataFrame:
    """An image outside any matched set is a set of its own."""
    return trials.assign(set_id=trials.set_id.where(trials.set_id != "", trials.id))


def _test_family(family: Sequence[tuple[dict[str, Any], PairedChange]]) -> Iterator[dict[str, Any]]:
    for (about, found), p_holm in zip(family, holm([found.change.p for _, found in family]), strict=True):
        differing = found.lost + found.gained
        yield about | {
            "sets": found.sets,
            "baseline": found.before,
            "accuracy": found.after,
            "change": found.change.value,
            "low": found.change.low,
            "high": found.change.high,
            "lost": found.lost,
            "gained": found.gained,
            "p": found.change.p,
            "p_holm": p_holm,
            "p_sets": stats.binomtest(found.lost, differing).pvalue if differing else 1.0,
            "detectable": smallest_detectable(found),
            "detectable_holm": smallest_detectable(found, ALPHA / len(family)),
        }
