"""How reports name, order and pair the conditions and their doses."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ocd_benchmarks.runs.generated import PAPER_DOSES
from ocdgen.records import CONDITIONS

CUT_AND_PASTE_CONDITIONS = ("NC", "CG", "IG", "MC")
PAPER_CONDITIONS = (*CONDITIONS, *CUT_AND_PASTE_CONDITIONS)
BASELINES = ("normal", "NC")
WITHOUT_TARGET = ("no-target", "no-target-co-occurrence")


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
    """The values of `variant` or `cell`: the paper's conditions first, then by name, each by rising dose."""
    kinds = trials.drop_duplicates("variant")
    rank = kinds.condition.map({name: rank for rank, name in enumerate(PAPER_CONDITIONS)})
    return list(dict.fromkeys(kinds.assign(rank=rank).sort_values(["rank", "condition", "dose"])[column]))


def cell_labels(trials: pd.DataFrame) -> dict[str, str]:
    """Each cell in order, with what a page calls it: a cell that pools the paper's doses names them."""
    labels = {}
    for cell in in_order(trials, "cell"):
        own = trials[trials.cell == cell]
        first, *others = sorted(own.dose.dropna().unique()) or [math.nan]
        named = dose_name(own.condition.iloc[0], first, own.dose_unit.iloc[0])
        labels[cell] = ", ".join([named, *(f"{dose:g}" for dose in others)])
    return labels


def baseline_of(trials: pd.DataFrame) -> str | None:
    """The condition that the others are compared with."""
    return next((name for name in BASELINES if (trials.condition == name).any()), None)


def comparisons(
    trials: pd.DataFrame, column: str = "variant"
) -> Iterator[tuple[dict[str, Any], pd.DataFrame, pd.DataFrame]]:
    """For each `variant` or `cell` in matched sets: its name and dose, the baseline's trials, and its own.

    A cell that pools several doses has none.
    """
    matched = trials[trials.set_id != ""]
    is_baseline = matched.condition == baseline_of(matched)
    if is_baseline.any():
        for name in in_order(matched[~is_baseline], column):
            own = matched[matched[column] == name]
            dose = own.dose.iloc[0] if own.dose.nunique() == 1 else math.nan
            yield {"condition": name, "dose": dose, "dose_unit": own.dose_unit.iloc[0]}, matched[is_baseline], own
