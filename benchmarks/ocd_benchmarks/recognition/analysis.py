"""The numbers of a report, from a run's trials."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ocd_benchmarks.runs.generated import PAPER_DOSES
from ocd_benchmarks.runs.targets import ALL_SIZES
from ocd_benchmarks.statistics.bootstrap import Interval, mean_interval
from ocd_benchmarks.statistics.correlation import pearson_interval
from ocd_benchmarks.statistics.paired import ALPHA, holm, sign_flip_test, smallest_detectable
from ocdgen.measures import size_bin
from ocdgen.records import CONDITIONS

CUT_AND_PASTE_CONDITIONS = ("NC", "CG", "IG", "MC")
BASELINES = ("normal", "NC")
SIZE_BINS = (ALL_SIZES, "small", "large", "1", "2", "3", "4")
SUMMARY_COLUMNS = ("model", "condition", "size_bin", "n", "accuracy", "sem")
PAIRED_COLUMNS = (
    *("condition", "dose", "dose_unit", "size_bin", "sets", "baseline", "accuracy", "change", "low", "high"),
    *("lost", "gained", "p", "p_holm", "detectable", "detectable_holm"),
)


def dose_name(condition: str, dose: float, unit: str) -> str:
    """Such as `gravity 0.05 m` or `size ×2`."""
    if math.isnan(dose):
        return condition
    return f"{condition} ×{dose:g}" if unit == "x" else f"{condition} {dose:g} {unit}"


def with_cells(trials: pd.DataFrame) -> pd.DataFrame:
    """Add `variant`, the condition with its dose, and `cell`, which pools only the paper's own doses.

    So the cell `gravity` is the lift of 0.25 m and `size` is the factors 2, 3 and 4, as in the paper.
    """
    keys = list(zip(trials.condition, trials.dose, trials.dose_unit, strict=True))
    variants = [dose_name(*key) for key in keys]
    cells = [
        condition if condition in PAPER_DOSES and dose in PAPER_DOSES[condition].paper_values else variant
        for (condition, dose, _), variant in zip(keys, variants, strict=True)
    ]
    return trials.assign(variant=variants, cell=cells)


def in_order(trials: pd.DataFrame, column: str) -> list[str]:
    """The values of `variant` or `cell`: the paper's conditions first, then by name and dose."""
    known = (*CONDITIONS, *CUT_AND_PASTE_CONDITIONS)
    rank = trials.condition.map(lambda name: known.index(name) if name in known else len(known))
    ordered = trials.assign(rank=rank).sort_values(["rank", "condition", "dose"])
    names = list(dict.fromkeys(ordered[column]))
    return sorted(names, key=lambda name: name not in known) if column == "cell" else names


def bins_in_order(names: Iterable[str]) -> list[str]:
    present = set(names)
    return [name for name in SIZE_BINS if name in present] + sorted(present - set(SIZE_BINS))


def accuracy_by(trials: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """`n`, `accuracy` and `sem` by `keys`. As in the paper, the SEM is the population SD over √n."""
    table = trials.groupby(list(keys)).correct.agg(n="size", accuracy="mean")
    return table.assign(sem=np.sqrt(table.accuracy * (1 - table.accuracy) / table.n))


def summarize(name: str, trials: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows of `summary.csv`. A cell without trials has none."""
    table = accuracy_by(trials, ["cell", "size_bin"])
    cells: dict[Any, Any] = table.to_dict("index")
    return [
        {"model": name, "condition": cell, "size_bin": size, **cells[cell, size]}
        for cell in in_order(trials, "cell")
        for size in bins_in_order(trials.size_bin)
        if (cell, size) in cells
    ]


def class_mean(trials: pd.DataFrame) -> tuple[float, float, int]:
    """Figure 5's measure: the mean of the per-class accuracies, its SEM, and the number of classes."""
    accuracies = trials.groupby("label").correct.mean().to_numpy()
    return float(accuracies.mean()), float(accuracies.std() / math.sqrt(len(accuracies))), len(accuracies)


def baseline_of(trials: pd.DataFrame) -> str | None:
    """The condition that the others are compared with."""
    return next((name for name in BASELINES if (trials.condition == name).any()), None)


def paired_changes(trials: pd.DataFrame) -> pd.DataFrame:
    """Each variant against the baseline within matched sets, for all sizes and by the baseline's size bin.

    Where several people answered an image, its score is their mean. Holm's correction has two families: the
    rows over all sizes, and the rows by bin.
    """
    matched = trials[trials.set_id != ""]
    baseline = baseline_of(matched)
    if baseline is None:
        return pd.DataFrame(columns=list(PAIRED_COLUMNS))
    scores = matched.pivot_table(index="set_id", columns="variant", values="correct", aggfunc="mean")
    sets = matched.drop_duplicates("set_id").set_index("set_id").loc[scores.index]
    bins = sets.base_size_dva.map(size_bin).where(sets.base_size_dva.notna(), sets.size_bin)
    facts = matched.drop_duplicates("variant").set_index("variant")[["dose", "dose_unit"]]

    pooled, binned = list[dict[str, Any]](), list[dict[str, Any]]()
    for variant in in_order(matched[matched.condition != baseline], "variant"):
        pairs = scores[[baseline, variant]].dropna().astype(float)
        about: dict[Any, Any] = {"condition": variant, **facts.to_dict("index")[variant]}
        for size in bins_in_order([ALL_SIZES, *bins]):
            chosen = pairs if size == ALL_SIZES else pairs[bins[pairs.index] == size]
            if len(chosen):
                (pooled if size == ALL_SIZES else binned).append(about | {"size_bin": size, "pairs": chosen})
    return pd.DataFrame([*_test_family(pooled), *_test_family(binned)], columns=list(PAIRED_COLUMNS))


def _test_family(comparisons: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    rows = []
    for comparison in comparisons:
        before, after = comparison["pairs"].to_numpy().T
        differences = after - before
        change = mean_interval(differences)
        measures = {
            "sets": len(differences),
            "baseline": before.mean(),
            "accuracy": after.mean(),
            "change": change.estimate,
            "low": change.low,
            "high": change.high,
            "lost": int((differences < 0).sum()),
            "gained": int((differences > 0).sum()),
            "p": sign_flip_test(differences),
            "detectable": smallest_detectable(differences),
            "detectable_holm": smallest_detectable(differences, ALPHA / len(comparisons)),
        }
        rows.append(comparison | measures)
    adjusted = holm([row["p"] for row in rows])
    return [row | {"p_holm": p} for row, p in zip(rows, adjusted, strict=True)]


def cell_correlation(first: pd.DataFrame, second: pd.DataFrame) -> tuple[Interval, int]:
    """Table 1: Pearson's r between two runs over the paper's cells, and the number of cells that both have.

    Where both name their classes, only the classes that both saw count.
    """
    shared = set(first.class_name) & set(second.class_name) - {""}
    accuracies = []
    for trials in (first, second):
        chosen = trials.cell.isin((*CONDITIONS, *CUT_AND_PASTE_CONDITIONS))
        if shared:
            chosen &= trials.class_name.isin(shared)
        accuracies.append(accuracy_by(trials[chosen], ["cell", "size_bin"]).accuracy)
    both = pd.concat(accuracies, axis=1, join="inner").to_numpy()
    return pearson_interval(both[:, 0], both[:, 1]), len(both)


def flipped_sets(trials: pd.DataFrame) -> pd.DataFrame:
    """A model's trials whose verdict differs from their set's baseline, with `baseline_*` columns."""
    matched = trials[trials.set_id != ""]
    base = matched[matched.condition == baseline_of(matched)][["set_id", "id", "prediction", "correct"]]
    joined = matched.merge(base.add_prefix("baseline_"), left_on="set_id", right_on="baseline_set_id")
    return joined[joined.correct != joined.baseline_correct]
