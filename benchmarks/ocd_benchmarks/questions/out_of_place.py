"""Out of place: how well each violation is told from `normal`, whether its object is found, and at what height."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize

from ocd_benchmarks.questions.format import BASELINE_COLUMNS
from ocd_benchmarks.questions.presence import has_probabilities
from ocd_benchmarks.questions.wordings import FOLLOW_UPS
from ocd_benchmarks.reports.conditions import in_order
from ocd_benchmarks.statistics.bootstrap import Interval
from ocd_benchmarks.statistics.detection import area_under_curve
from ocd_benchmarks.statistics.jackknife import Estimate
from ocd_benchmarks.statistics.paired import paired_change, share_of

UNKNOWN = Estimate(math.nan)


@dataclass(frozen=True)
class Violation:
    """One variant, against `normal` in the same sets."""

    variant: str
    sets: int
    yes: Estimate
    normal: float
    """The yes rate in `normal`."""
    change: Estimate
    auc: Estimate


@dataclass(frozen=True)
class Finding:
    """How often the target was named or pointed at in one variant, and how often guessing would point at it."""

    variant: str
    after_yes: Estimate
    always: Estimate
    """Whatever the yes-or-no answer was. Unknown for people, who are asked only after a yes."""
    baselines: dict[str, float]


@dataclass(frozen=True)
class LiftCurve:
    """The yes rate against the lift, from 0 for `normal`."""

    lifts_m: list[float]
    yes: list[Estimate]
    noticed_m: Interval
    """Where the yes rate is halfway from `normal`'s to 100%. Infinite where the lifts do not reach that."""


def verdicts(trials: pd.DataFrame) -> pd.DataFrame:
    """The yes-or-no trials, with `yes`. Whatever is not a yes, a refusal too, stays in as not one."""
    asked = trials[~trials.asked.isin(FOLLOW_UPS)]
    return asked.assign(yes=asked.verdict == "yes")


def violations(trials: pd.DataFrame) -> list[Violation]:
    """The AUC ranks images by P(yes), or else by their share of yeses."""
    asked, found = verdicts(trials), []
    normal, score = asked[asked.condition == "normal"], "p_yes" if has_probabilities(asked) else "yes"
    for variant in in_order(asked[asked.condition != "normal"], "variant"):
        own = asked[asked.variant == variant]
        if paired := paired_change(normal, own, "yes"):
            own, base = own[own.set_id.isin(normal.set_id)], normal[normal.set_id.isin(own.set_id)]
            area = area_under_curve(own, base, score)
            found.append(Violation(variant, paired.sets, share_of(own, "yes"), paired.before, paired.change, area))
    return found


def findings(trials: pd.DataFrame) -> list[Finding]:
    """For each variant. In `normal` the target is not out of place, so naming it there is a baseline too."""
    asked, follow_ups = verdicts(trials), trials[trials.asked.isin(FOLLOW_UPS)]
    right = (follow_ups.verdict == "right").groupby([follow_ups.subject, follow_ups.id]).mean()
    asked = asked.join(right.rename("right"), on=["subject", "id"]) if len(right) else asked.assign(right=math.nan)
    if len(right):
        asked.loc[asked.yes & asked.right.isna(), "right"] = 0.0  # A yes with no follow-up found nothing.
    found = []
    for variant in in_order(asked, "variant"):
        own = asked[asked.variant == variant]
        after_yes = own[own.yes & own.right.notna()]
        baselines = own.drop_duplicates("id")[list(BASELINE_COLUMNS)].mean()
        found.append(
            Finding(
                variant,
                share_of(after_yes, "right") if len(after_yes) else UNKNOWN,
                share_of(own, "right") if asked.right.notna().all() else UNKNOWN,
                {column: float(baselines[column]) for column in BASELINE_COLUMNS},
            )
        )
    return found


def lift_curve(trials: pd.DataFrame) -> LiftCurve | None:
    """The psychometric curve, if there are several lifts.

    Each lift's lead over the halfway mark is paired within sets. The leads are made to rise with the lift, and joined
    by straight lines. Their limits, treated alike, give the limits of the height.
    """
    asked = verdicts(trials)
    normal = asked[asked.condition == "normal"]
    lifted = asked[(asked.condition == "gravity") & asked.set_id.isin(normal.set_id)]
    lifts = sorted(lifted.dose.dropna().unique())
    if len(lifts) < 2:
        return None
    halfway, false_alarms = normal.assign(yes=(1 + normal.yes) / 2), share_of(normal, "yes")
    doses = [lifted[lifted.dose == lift] for lift in lifts]
    leads = [paired.change for own in doses if (paired := paired_change(halfway, own, "yes"))]
    sets = [own.set_id.nunique() for own in doses]
    heights = [
        _crossing([0, *lifts], [(false_alarms.value - 1) / 2, *(getattr(lead, key) for lead in leads)], sets)
        for key in ("value", "high", "low")
    ]
    return LiftCurve([0.0, *lifts], [false_alarms, *(share_of(own, "yes") for own in doses)], Interval(*heights))


def _crossing(lifts: ArrayLike, leads: ArrayLike, sets: ArrayLike) -> float:
    """The lift at which the lead reaches zero. NaN if `normal` always gets a yes, or a lead has no limits.

    Each lift above 0 weighs as its number of `sets`, so that one which few sets have does not bend the curve.
    """
    lifts, leads = np.asarray(lifts, dtype=float), np.asarray(leads, dtype=float)
    if np.isnan(leads).any() or leads[0] >= 0:
        return math.nan
    rising = np.concatenate([leads[:1], optimize.isotonic_regression(leads[1:], weights=sets).x])
    if rising[-1] < 0:
        return math.inf
    reached = int(np.argmax(rising >= 0))
    return float(np.interp(0, rising[reached - 1 : reached + 1], lifts[reached - 1 : reached + 1]))
