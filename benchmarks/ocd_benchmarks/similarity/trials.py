"""Trials in which a person chose the two references most like a query, whatever file they came from."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ocdgen.errors import OcdError

PADDING = -1
NO_CLASS = ""
MAX_TRIALS = 2_000_000
MAX_UNCHOSEN = 30
SIMULATED_PREFIX = "simulated"


@dataclass(frozen=True)
class Trials:
    """n usable trials, in an order that does not depend on the order of the file.

    names: the stimuli, sorted. stimuli: (n, 3 + k) indices into `names`: the query, the first and second
    choice, then the unchosen, padded with −1. participants, origins: (n,) who answered, and where the trial
    is written. classes: a label or `NO_CLASS` for each name, or None. unlisted: ids that the file's own list
    lacks. notes: what a reader should know of how the files were read.
    """

    names: list[str]
    stimuli: np.ndarray
    participants: list[str]
    origins: list[str]
    classes: list[str] | None
    catch_trials: int
    other_tasks: int
    unlisted: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.stimuli)

    @property
    def simulated(self) -> bool:
        """Whether any participant is marked, by name, as a simulation."""
        return any(name.casefold().startswith(SIMULATED_PREFIX) for name in set(self.participants))

    def displays(self) -> np.ndarray:
        """(n,) a number shared by the trials that showed one query with one set of references."""
        shown = np.column_stack([self.stimuli[:, 0], np.sort(self.stimuli[:, 1:], axis=1)])
        return np.unique(shown, axis=0, return_inverse=True)[1].ravel()

    def first_use(self, name: str) -> str:
        """Where a trial that shows `name` is written."""
        rows = np.flatnonzero((self.stimuli == self.names.index(name)).any(axis=1))
        return min((self.origins[row] for row in rows), key=lambda origin: (len(origin), origin))


class TrialCollector:
    """Checks trials one at a time, and counts those that it sets aside."""

    def __init__(self, source: object) -> None:
        self.source = source
        self.catch_trials = 0
        self.other_tasks = 0
        self._numbers: dict[str, int] = {}
        self._rows: list[array[int]] = []
        self._participants: list[str] = []
        self._origins: list[str] = []

    def add(self, origin: str, participant: str, query: str, references: Sequence[str]) -> None:
        """Add a trial whose `references` start with the first and second choice."""
        if query in references:
            self.catch_trials += 1
            return
        if len(set(references)) < len(references):
            repeated = Counter(references).most_common(1)[0][0]
            raise OcdError(f"{origin}: {repeated!r} is among the references twice. List each one once.")
        if not 1 <= len(references) - 2 <= MAX_UNCHOSEN:
            raise OcdError(
                f"{origin}: the trial has {len(references)} references. "
                f"It needs two chosen ones and 1 to {MAX_UNCHOSEN} others."
            )
        if len(self._rows) == MAX_TRIALS:
            raise OcdError(f"{self.source} has more than the limit of {MAX_TRIALS:,} trials. Use a subset.")
        shown = [query, *references[:2], *sorted(references[2:])]
        self._rows.append(array("i", [self._numbers.setdefault(name, len(self._numbers)) for name in shown]))
        self._participants.append(participant)
        self._origins.append(origin)

    def finish(self, classes: Mapping[str, str] | None = None, unlisted: Iterable[str] = ()) -> Trials:
        """The trials so far. `classes` must label every stimulus that is not `unlisted`."""
        if not self._rows:
            raise OcdError(
                f"{self.source} has no usable trial ({self.catch_trials} catch trials, {self.other_tasks} of "
                "other tasks). It needs trials in which two references were chosen."
            )
        names = sorted(self._numbers)
        sorted_number = np.argsort([self._numbers[name] for name in names])
        stimuli = np.full((len(self._rows), max(map(len, self._rows))), PADDING)
        for target, row in zip(stimuli, self._rows, strict=True):
            target[: len(row)] = sorted_number[row]
        people = np.unique(self._participants, return_inverse=True)[1]
        order = np.lexsort([*stimuli.T[::-1], people])
        return Trials(
            names=names,
            stimuli=stimuli[order],
            participants=[self._participants[row] for row in order],
            origins=[self._origins[row] for row in order],
            classes=None if classes is None else [classes.get(name, NO_CLASS) for name in names],
            catch_trials=self.catch_trials,
            other_tasks=self.other_tasks,
            unlisted=tuple(sorted(set(unlisted) & set(names))),
        )


def stimulus_names(paths: Mapping[int, str], source: object) -> dict[int, str]:
    """Names for a dataset's stimuli: file names, as ImageNet ships flat, or whole paths where those clash."""
    file_names = {number: path.rsplit("/", 1)[-1] for number, path in paths.items()}
    if len(set(file_names.values())) == len(paths):
        return file_names
    path, count = Counter(paths.values()).most_common(1)[0]
    if count > 1:
        raise OcdError(f"{source} lists {path!r} under {count} ids. Restore the file.")
    return dict(paths)
