"""A similarity run in plain words: whether context helped, and what a reader must know before trusting that."""

import math

import numpy as np

from ocd_benchmarks.similarity.results import SimilarityResults
from ocd_benchmarks.similarity.search import best_of
from ocd_benchmarks.similarity.settings import CONTROL, INSENSITIVE, SENSITIVE
from ocd_benchmarks.similarity.trials import PADDING
from ocd_benchmarks.statistics.bootstrap import Interval

CHANCE = 1 / 3
USUAL_UNCHOSEN = 6
FEW_CLUSTERS = 30


def answer(results: SimilarityResults, label: str) -> str:
    """Whether context helped on one embeddings file. It did if the model gains, and needs the true contexts to."""
    sensitive, insensitive = (results.accuracies[label, arm] for arm in (SENSITIVE, INSENSITIVE))
    gain = results.differences[(label, SENSITIVE), (label, INSENSITIVE)]
    figures = (
        f"the model with context gets {sensitive.estimate:.1%} of test triplets right and the one without "
        f"{insensitive.estimate:.1%}, a difference of {points(gain)}"
    )
    if math.isnan(gain.low):
        verdict = "there are too few test displays to tell whether context helped"
    elif gain.low > 0 and results.context_effect(label).low > 0:
        verdict = "context helped"
    elif gain.low > 0:
        verdict = "the gain cannot be put down to context, since it survives shuffling the contexts"
    else:
        verdict = "context did harm" if gain.high < 0 else "there is no clear sign that context helped"
    at_chance = not any(results.accuracies[label, arm].low > CHANCE for arm in (SENSITIVE, INSENSITIVE))
    chance = f" Neither is clearly above chance, {CHANCE:.1%}." if at_chance else ""
    return f"With {label}, {verdict}: {figures}.{chance}"


def nearness(results: SimilarityResults, label: str) -> str:
    """What the control shows: how far nearness to the context goes, and whether the network goes further."""
    control = results.accuracies[label, CONTROL]
    lead = results.differences[(label, SENSITIVE), (label, CONTROL)]
    level = "above chance" if control.low > CHANCE else "not clearly above chance"
    standing = "ahead of" if lead.low > 0 else "behind" if lead.high < 0 else "not clearly different from"
    return (
        f"With {label}, nearness to the context alone gets {control.estimate:.1%}, which is {level}. "
        f"The model with context is {standing} that: {points(lead)}."
    )


def points(difference: Interval) -> str:
    """Such as `+4.2 points (95% interval +1.0 to +7.4)`."""
    estimate, low, high = (signed(value) for value in (difference.estimate, difference.low, difference.high))
    return f"{estimate} points" + ("" if math.isnan(difference.low) else f" (95% interval {low} to {high})")


def signed(share: float) -> str:
    return f"{100 * share:+z.1f}".replace("-", "−")


def caveats(results: SimilarityResults) -> list[str]:
    """What a reader must know before trusting the numbers."""
    judgments, trials = results.judgments, results.judgments.trials
    notes = ["These judgments are simulated. They say nothing about people."] * trials.simulated
    notes += [*_dropped(results), *_seen_in_training(results), *trials.notes]
    if trials.classes is None:
        notes.append("There are no class labels (--classes), so the class filter and the upper bound were skipped.")
    uneven = np.flatnonzero((trials.stimuli[:, 3:] != PADDING).sum(axis=1) != USUAL_UNCHOSEN)
    if len(uneven):
        notes.append(
            f"{len(uneven):,} of {len(trials):,} trials do not have six unchosen references (such as "
            f"{trials.origins[uneven[0]]}). Each gave one triplet for every unchosen reference."
        )
    if (clusters := len(np.unique(judgments.test_clusters))) < FEW_CLUSTERS:
        notes.append(f"The test split has only {clusters} displays, so its intervals are rough. Try other seeds.")
    for (label, arm), outcomes in results.searches.items():
        if best_of(outcomes).epoch == results.settings.epochs:
            notes.append(f"{label}, {arm}: the last epoch was the best, so more --epochs may do better.")
    return notes


def _dropped(results: SimilarityResults) -> list[str]:
    judgments, trials = results.judgments, results.judgments.trials
    made = judgments.same_class + sum(map(len, judgments.splits.values()))
    counts = {
        "catch trials": trials.catch_trials,
        "trials of other tasks": trials.other_tasks,
        f"same-class triplets, of {made:,}": judgments.same_class,
    }
    parts = [f"{count:,} {what}" for what, count in counts.items() if count]
    return [f"Dropped before the split: {'; '.join(parts)}."] if parts else []


def _seen_in_training(results: SimilarityResults) -> list[str]:
    judgments, seen = results.judgments, results.judgments.test_seen_in_training
    repeats = np.isin(judgments.test_clusters, judgments.trials.displays()[judgments.splits["train"].trial]).sum()
    notes = []
    if repeats:
        notes.append(
            f"{repeats:,} of {len(seen):,} test triplets come from displays that were also shown in training "
            "trials, so a model can gain by memorising. Leave out --split-by participant to rule that out."
        )
    if seen.any():
        rest = [
            f"{label} gets {results.correct((label, SENSITIVE))[~seen].mean():.1%} with context and "
            f"{results.correct((label, INSENSITIVE))[~seen].mean():.1%} without"
            for label in results.labels
            if not seen.all()
        ]
        notes.append(
            f"{seen.sum():,} of {len(seen):,} test triplets also arise, with the same context, from a training trial."
            + (f" On the others, {'; '.join(rest)}." if rest else "")
        )
    return notes
