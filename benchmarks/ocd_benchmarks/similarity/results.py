"""What a run found, its statistics, and the tables that hold them."""

import itertools
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path

import numpy as np

from ocd_benchmarks.similarity.search import SearchOutcome, best_of
from ocd_benchmarks.similarity.settings import (
    ARMS,
    BASELINE,
    CONTROL,
    INSENSITIVE,
    SENSITIVE,
    GridPoint,
    Settings,
)
from ocd_benchmarks.similarity.trial_files import TRIAL_COLUMNS
from ocd_benchmarks.similarity.trials import PADDING, Trials
from ocd_benchmarks.similarity.triplets import Triplets, UpperBound, seen_in
from ocd_benchmarks.statistics.bootstrap import Interval, mean_interval, paired_interval
from ocd_benchmarks.tables import write_table
from ocd_models.similarity import NO_CHOICE

COMPARED_ARMS = (
    (INSENSITIVE, BASELINE),
    (SENSITIVE, BASELINE),
    (SENSITIVE, INSENSITIVE),
    (CONTROL, BASELINE),
    (CONTROL, INSENSITIVE),
    (SENSITIVE, CONTROL),
)
Key = tuple[str, str]
"""The label of an embeddings file, and an arm."""


@dataclass(frozen=True)
class Judgments:
    """The trials and the triplets made from them. `same_class` counts the triplets that were dropped."""

    trials: Trials
    splits: dict[str, Triplets]
    same_class: int
    upper_bound: UpperBound | None

    @cached_property
    def test_clusters(self) -> np.ndarray:
        """(n,) the display of each test triplet: its trial, with any repeats of that trial."""
        return self.trials.displays()[self.splits["test"].trial]

    @cached_property
    def test_seen_in_training(self) -> np.ndarray:
        """(n,) which test triplets also arise, with the same context, from a training trial."""
        return seen_in(self.splits["test"], self.splits["train"])


@dataclass(frozen=True)
class SimilarityResults:
    """`choices[key]` is (n,): the position that an arm chose in each test triplet, or −1 for a tie.

    `wrong_context[label]` is the same for the context-sensitive model, given other trials' contexts.
    """

    judgments: Judgments
    settings: Settings
    choices: dict[Key, np.ndarray] = field(default_factory=dict)
    wrong_context: dict[str, np.ndarray] = field(default_factory=dict)
    searches: dict[Key, list[SearchOutcome]] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for label, _ in self.choices))

    def correct(self, key: Key) -> np.ndarray:
        return self.choices[key] == self.judgments.splits["test"].odd

    def ties(self, key: Key) -> int:
        return int((self.choices[key] == NO_CHOICE).sum())

    @cached_property
    def accuracies(self) -> dict[Key, Interval]:
        clusters, seed = self.judgments.test_clusters, self.settings.seed
        return {key: mean_interval(self.correct(key), clusters, seed=seed) for key in self.choices}

    @cached_property
    def differences(self) -> dict[tuple[Key, Key], Interval]:
        """First minus second: arms within each embeddings file, then files within each arm."""
        pairs = [((label, one), (label, other)) for label in self.labels for one, other in COMPARED_ARMS]
        pairs += [((b, arm), (a, arm)) for a, b in itertools.combinations(self.labels, 2) for arm in ARMS]
        clusters, seed = self.judgments.test_clusters, self.settings.seed
        return {(a, b): paired_interval(self.correct(a), self.correct(b), clusters, seed=seed) for a, b in pairs}

    def context_effect(self, label: str) -> Interval:
        """The context-sensitive model's accuracy with the true contexts, less that with shuffled ones."""
        shuffled = self.wrong_context[label] == self.judgments.splits["test"].odd
        true = self.correct((label, SENSITIVE))
        return paired_interval(true, shuffled, self.judgments.test_clusters, seed=self.settings.seed)

    def summary(self) -> list[dict[str, object]]:
        """The rows of `summary.csv`."""
        n = len(self.judgments.splits["test"])
        return [
            {"embeddings": label, "arm": arm, "n": n, "accuracy": interval.estimate}
            for (label, arm), interval in self.accuracies.items()
        ]


def write_tables(results: SimilarityResults, folder: Path) -> None:
    summary = results.summary()
    intervals = [
        row | {"low": interval.low, "high": interval.high, "ties": results.ties(key)}
        for row, (key, interval) in zip(summary, results.accuracies.items(), strict=True)
    ]
    compared = ["embeddings", "arm", "minus_embeddings", "minus_arm", "difference", "low", "high"]
    comparisons = [
        dict(zip(compared, [*one, *other, interval.estimate, interval.low, interval.high], strict=True))
        for (one, other), interval in results.differences.items()
    ]
    searched = ["embeddings", "arm", *(setting.name for setting in fields(GridPoint))]
    searched += ["epochs_run", "best_epoch", "validation_accuracy", "selected"]
    predicted = ["embeddings", "trial", "participant", "context", "a", "b", "c", "odd", *ARMS]
    write_table(folder / "summary.csv", list(summary[0]), summary)
    write_table(folder / "intervals.csv", list(intervals[0]), intervals)
    write_table(folder / "comparisons.csv", compared, comparisons)
    write_table(folder / "search.csv", searched, _search_rows(results))
    write_table(folder / "splits.csv", ["trial", *TRIAL_COLUMNS, "split"], _split_rows(results.judgments))
    write_table(folder / "predictions.csv", predicted, _prediction_rows(results))


def _search_rows(results: SimilarityResults) -> Iterator[dict[str, object]]:
    for (label, arm), outcomes in results.searches.items():
        for outcome in outcomes:
            yield asdict(outcome.candidate) | {
                "embeddings": label,
                "arm": arm,
                "epochs_run": len(outcome.history) - 1,
                "best_epoch": outcome.epoch,
                "validation_accuracy": outcome.accuracy,
                "selected": outcome is best_of(outcomes),
            }


def _split_rows(judgments: Judgments) -> Iterator[dict[str, object]]:
    trials = judgments.trials
    split_of = {trial: name for name, part in judgments.splits.items() for trial in np.unique(part.trial).tolist()}
    for number, row in enumerate(trials.stimuli):
        query, first, second, *others = (trials.names[i] for i in row.tolist() if i != PADDING)
        values = (trials.participants[number], query, first, second, "|".join(others))
        place = {"trial": trials.origins[number], "split": split_of.get(number, "dropped")}
        yield {**dict(zip(TRIAL_COLUMNS, values, strict=True)), **place}


def _prediction_rows(results: SimilarityResults) -> Iterator[dict[str, object]]:
    trials, test = results.judgments.trials, results.judgments.splits["test"]
    for label, row in itertools.product(results.labels, range(len(test))):
        names = [trials.names[item] for item in test.items[row]]
        chosen = {arm: results.choices[label, arm][row] for arm in ARMS}
        yield {
            "embeddings": label,
            "trial": trials.origins[test.trial[row]],
            "participant": trials.participants[test.trial[row]],
            "context": trials.names[test.context[row]],
            **dict(zip("abc", names, strict=True)),
            "odd": names[test.odd[row]],
            **{arm: None if position == NO_CHOICE else names[position] for arm, position in chosen.items()},
        }
