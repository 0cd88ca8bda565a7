"""From trials to odd-one-out triplets: the class filter, the split and the class-level upper bound."""

from dataclasses import dataclass, replace

import numpy as np

from ocd_benchmarks.similarity.trials import NO_CLASS, PADDING, Trials
from ocdgen.errors import OcdError
from ocdgen.seeding import stream

SPLITS = ("train", "validation", "test")
# Dealing in this order gives 80/10/10 overall, and within one trial of it for each participant.
DEALING_ORDER = np.array([0, 0, 0, 0, 1, 0, 0, 0, 0, 2])


@dataclass(frozen=True)
class Triplets:
    """n judgments. trial, context, odd: (n,). items: (n, 3) stimuli, with the odd one at position `odd`."""

    trial: np.ndarray
    context: np.ndarray
    items: np.ndarray
    odd: np.ndarray

    def __len__(self) -> int:
        return len(self.trial)

    def select(self, rows: np.ndarray) -> "Triplets":
        return Triplets(self.trial[rows], self.context[rows], self.items[rows], self.odd[rows])

    def odd_items(self) -> np.ndarray:
        """(n,) the stimulus that is odd."""
        return self.items[np.arange(len(self)), self.odd]


@dataclass(frozen=True)
class UpperBound:
    """The mean share of the commonest answer, over the `groups` class-level triplets with several answers."""

    accuracy: float
    groups: int
    responses: int


def make_triplets(trials: Trials, seed: int) -> Triplets:
    """Both chosen references with each unchosen one, the odd one, in shuffled order. The query is context."""
    trial, column = np.nonzero(trials.stimuli[:, 3:] != PADDING)
    items = np.column_stack([trials.stimuli[trial, 1:3], trials.stimuli[trial, 3 + column]])
    order = stream(seed, "triplet order").permuted(np.tile(np.arange(3), (len(trial), 1)), axis=1)
    shuffled = np.take_along_axis(items, order, axis=1)
    return Triplets(trial, trials.stimuli[trial, 0], shuffled, np.argmax(order == 2, axis=1))


def drop_same_class(triplets: Triplets, classes: list[str]) -> Triplets:
    """The triplets whose three items are of three classes. The context's class plays no part."""
    first, second, third = _class_numbers(classes)[triplets.items].T
    return triplets.select((first != second) & (first != third) & (second != third))


def split_unit(trials: Trials, asked: str) -> str:
    """`asked`, or for `auto` the paper's split where that keeps every display on one side, else `display`."""
    if asked != "auto":
        return asked
    return "display" if trials.displays().max() + 1 < len(trials) else "participant"


def split_triplets(triplets: Triplets, trials: Trials, split_by: str, seed: int) -> dict[str, Triplets]:
    """Train, validation and test triplets, 80/10/10 by whole trials within participant, or by display."""
    by_display = split_by == "display"
    unit_of_trial = trials.displays() if by_display else np.arange(len(trials))
    units, unit_of_triplet = np.unique(unit_of_trial[triplets.trial], return_inverse=True)
    if len(units) < len(DEALING_ORDER):
        raise OcdError(
            f"Only {len(units)} {'displays' if by_display else 'trials'} give usable triplets, and a split "
            f"needs {len(DEALING_ORDER)}. Add trials, or check that the class labels are not too coarse."
        )
    order = stream(seed, "split").permutation(len(units))
    if not by_display:
        people = np.unique(trials.participants, return_inverse=True)[1][units]
        turn = stream(seed, "participant order").permutation(people.max() + 1)
        order = order[np.argsort(turn[people[order]], kind="stable")]
    split_of_unit = np.empty(len(units), dtype=int)
    split_of_unit[order] = np.resize(DEALING_ORDER, len(units))
    return {name: triplets.select(split_of_unit[unit_of_triplet] == i) for i, name in enumerate(SPLITS)}


def shuffle_contexts(triplets: Triplets, seed: int) -> Triplets:
    """The same triplets, each with the context of a triplet drawn at random."""
    return replace(triplets, context=stream(seed, "shuffled contexts").permutation(triplets.context))


def seen_in(test: Triplets, train: Triplets) -> np.ndarray:
    """(n,) which of `test` also stand in `train` with the same context, whatever the answer."""
    questions = [np.column_stack([part.context, np.sort(part.items, axis=1)]) for part in (test, train)]
    numbers = np.unique(np.concatenate(questions), axis=0, return_inverse=True)[1].ravel()
    return np.isin(numbers[: len(test)], numbers[len(test) :])


def class_upper_bound(triplets: Triplets, classes: list[str]) -> UpperBound | None:
    """The best accuracy of a rule that sees only classes; None if no class-level triplet repeats.

    `triplets` must have passed `drop_same_class`.
    """
    labels = _class_numbers(classes)
    items = np.sort(labels[triplets.items], axis=1)
    answer = np.argmax(items == labels[triplets.odd_items()][:, None], axis=1)
    group = np.unique(np.column_stack([labels[triplets.context], items]), axis=0, return_inverse=True)[1]
    votes = np.bincount(group.ravel() * 3 + answer, minlength=3 * (group.max() + 1)).reshape(-1, 3)
    votes = votes[votes.sum(axis=1) > 1]
    if not len(votes):
        return None
    return UpperBound(float((votes.max(axis=1) / votes.sum(axis=1)).mean()), len(votes), int(votes.sum()))


def _class_numbers(classes: list[str]) -> np.ndarray:
    """A stimulus without a label is a class of its own."""
    numbers = np.unique(classes, return_inverse=True)[1]
    return np.where(np.equal(classes, NO_CLASS), len(classes) + np.arange(len(classes)), numbers)
