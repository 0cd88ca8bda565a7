"""Simulate experiments with a known effect, and count how often the reports' intervals hold it.

    python benchmarks/calibration.py [EXPERIMENTS]

Each experiment draws new classes, apartments and participants. An answer is right when a normal variable, made of
their parts and noise, is above zero, so the true effect over all classes and apartments has a closed form.
"""

import math
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from ocd_benchmarks.statistics.jackknife import ALPHA
from ocd_benchmarks.statistics.paired import paired_change

EXPERIMENTS = 1000
DIFFICULTY_SD = 0.7
"""Of classes, of sets and of participants alike."""
NOISE_SD = 0.6


@dataclass(frozen=True)
class World:
    """How the answers come about. `by_*` are standard deviations of the effect, in units of the normal variable."""

    effect: float
    by_class: float = 0.0
    by_apartment: float = 0.0
    by_participant: float = 0.0
    accuracy: float = 0.75
    classes: int = 36
    sets_per_class: int = 4
    apartments: int = 7
    participants: int = 0
    swapped: bool = False

    def experiment(self, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The trials in `normal` and in the other condition."""
        count = self.classes * self.sets_per_class
        classes = rng.permutation(count) % self.classes
        apartments = rng.integers(self.apartments, size=count)
        subjects = max(self.participants, 1)
        if self.participants:
            # Each person sees one set of each class, in one of the two conditions.
            of_class = np.argsort(classes, kind="stable").reshape(self.classes, -1)
            who, which = np.divmod(np.arange(subjects * self.classes), self.classes)
            sets, sides = of_class[which, (who // 2 + which) % self.sets_per_class], (who + which) % 2
        else:
            who, sets, sides = np.zeros(2 * count, int), np.tile(np.arange(count), 2), np.repeat([0, 1], count)
        scenes = sets ^ sides if self.swapped else sets

        def parts(class_sd: float, apartment_sd: float, participant_sd: float) -> np.ndarray:
            return (
                rng.normal(0, class_sd, self.classes)[classes[sets]]
                + rng.normal(0, apartment_sd, self.apartments)[apartments[scenes]]
                + rng.normal(0, participant_sd, subjects)[who]
            )

        ease = parts(DIFFICULTY_SD, 0, DIFFICULTY_SD * bool(self.participants))
        ease += rng.normal(0, DIFFICULTY_SD, count)[scenes] + rng.normal(0, NOISE_SD, len(sets))
        ease += parts(self.by_class, self.by_apartment, self.by_participant) * (0.5 - sides)
        ease += stats.norm.ppf(self.accuracy - self.effect * sides) * self._spread()
        columns = {"set_id": sets, "class_name": classes[sets], "apartment": apartments[scenes], "subject": who}
        trials = pd.DataFrame(columns | {"correct": ease > 0})
        if self.swapped:
            trials["pair_id"] = sets // 2
        return trials[sides == 0], trials[sides == 1]

    def _spread(self) -> float:
        varying = (self.by_class**2 + self.by_apartment**2 + self.by_participant**2) / 4
        return math.sqrt((2 + bool(self.participants)) * DIFFICULTY_SD**2 + NOISE_SD**2 + varying)


WORLDS = {
    "The same effect everywhere": {},
    "It varies by class": {"by_class": 1.5},
    "It varies by class; 756 sets": {"by_class": 1.0, "sets_per_class": 21},
    "It varies by class; 8 classes": {"by_class": 1.5, "classes": 8, "sets_per_class": 8},
    "By class and apartment": {"by_class": 1.0, "by_apartment": 0.7},
    "By class and apartment; 756 sets": {"by_class": 1.0, "by_apartment": 0.7, "sets_per_class": 21},
    "Swap design, by class": {"by_class": 1.5, "swapped": True},
    "24 people, by class and participant": {"by_class": 0.7, "by_participant": 1.0, "participants": 24},
}


def calibrate(world: World, experiments: int, seed: int = 0) -> tuple[float, float, float]:
    """The shares of experiments whose interval holds the effect, whose p is below alpha, and whose interval
    would hold it if it allowed for sets alone."""
    rng, outcomes = np.random.default_rng(seed), []
    for _ in range(experiments):
        before, after = world.experiment(rng)
        found = paired_change(before, after, "correct")
        assert found
        means = [np.bincount(side.set_id, side.correct) / np.bincount(side.set_id) for side in (before, after)]
        differences = means[1] - means[0]
        naive = abs(differences.mean() + world.effect) <= 1.96 * differences.std(ddof=1) / math.sqrt(len(differences))
        outcomes.append((found.change.low <= -world.effect <= found.change.high, found.change.p < ALPHA, naive))
    covered, significant, naive_covered = np.mean(outcomes, axis=0)
    return covered, significant, naive_covered


def main(experiments: int) -> None:
    print("| Effect of 10 points | Covered | Covered by sets alone | Found | Found when there is none |")
    print("|---|---|---|---|---|")
    for name, options in WORLDS.items():
        covered, power, naive = calibrate(World(0.1, **options), experiments)
        false_alarms = calibrate(World(0.0, **options), experiments, seed=1)[1]
        print(f"| {name} | {covered:.1%} | {naive:.1%} | {power:.1%} | {false_alarms:.1%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else EXPERIMENTS)
