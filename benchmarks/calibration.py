"""Simulate experiments with a known effect, and count how often the reports' intervals hold it.

    python benchmarks/calibration.py [--experiments N]

Each experiment draws new classes, apartments and participants. An answer is right when a normal variable, made of
their parts and noise, is above zero, so the true effect over all classes and apartments has a closed form.
The same variable stands for a log-probability, and for the evidence that an object is there.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import click
import numpy as np
import pandas as pd
from scipy import special, stats

from ocd_benchmarks.questions.presence import CHANGE, contrasts
from ocd_benchmarks.statistics import detection
from ocd_benchmarks.statistics.jackknife import ALPHA, Estimate
from ocd_benchmarks.statistics.paired import paired_change

DIFFICULTY_SD = 0.7
"""Of classes, of sets and of participants alike."""
NOISE_SD = 0.6
PRESENCE_D_PRIME = 1.5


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
    column: str = "correct"
    """Or `score`, which is not cut into right and wrong."""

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
        ease = ease / self._spread() + stats.norm.ppf(self.accuracy - self.effect * sides)
        columns = {"set_id": sets, "class_name": classes[sets], "apartment": apartments[scenes], "subject": who}
        trials = pd.DataFrame(columns | {"correct": ease > 0, "score": ease})
        if self.swapped:
            trials["pair_id"] = sets // 2
        return trials[sides == 0], trials[sides == 1]

    def true_change(self) -> float:
        ends = np.array([self.accuracy, self.accuracy - self.effect])
        return float(np.diff(ends if self.column == "correct" else stats.norm.ppf(ends))[0])

    def _spread(self) -> float:
        varying = (self.by_class**2 + self.by_apartment**2 + self.by_participant**2) / 4
        return math.sqrt((2 + bool(self.participants)) * DIFFICULTY_SD**2 + NOISE_SD**2 + varying)


WORLDS: dict[str, dict[str, Any]] = {
    "The same effect everywhere": {},
    "It varies by class": {"by_class": 1.5},
    "It varies by class; 756 sets": {"by_class": 1.0, "sets_per_class": 21},
    "It varies by class; 8 classes": {"by_class": 1.5, "classes": 8, "sets_per_class": 8},
    "By class and apartment": {"by_class": 1.0, "by_apartment": 0.7},
    "By class and apartment; 756 sets": {"by_class": 1.0, "by_apartment": 0.7, "sets_per_class": 21},
    "By class and apartment; 3 apartments": {"by_class": 1.0, "by_apartment": 0.7, "apartments": 3},
    "By class; 97% right in normal": {"by_class": 1.0, "accuracy": 0.97},
    "By class and apartment; log-probability": {"by_class": 1.0, "by_apartment": 0.7, "column": "score"},
    "Swap design, by class": {"by_class": 1.5, "swapped": True},
    "24 people, by class and participant": {"by_class": 0.7, "by_participant": 1.0, "participants": 24},
}


def calibrate(world: World, experiments: int, seed: int = 0) -> tuple[float, float, float]:
    """The shares of experiments whose interval holds the effect, whose p is below alpha, and whose interval
    would hold it if it allowed for sets alone."""
    rng, truth, outcomes = np.random.default_rng(seed), world.true_change(), []
    for _ in range(experiments):
        before, after = world.experiment(rng)
        found = paired_change(before, after, world.column, share=world.column == "correct")
        assert found
        means = [np.bincount(side.set_id, side[world.column]) / np.bincount(side.set_id) for side in (before, after)]
        differences = means[1] - means[0]
        naive = abs(differences.mean() - truth) <= 1.96 * differences.std(ddof=1) / math.sqrt(len(differences))
        outcomes.append((*_judged(found.change, truth), naive))
    covered, significant, naive_covered = np.mean(outcomes, axis=0)
    return covered, significant, naive_covered


def presence_experiment(
    rng: np.random.Generator, change: float, classes: int = 36, each: int = 4
) -> list[pd.DataFrame]:
    """The four cells of the presence task. In an unlikely place d′ falls by `change` and the criterion rises by half
    of it, and both vary by class."""
    sets = np.arange(classes * each)
    of_class, apartments = sets % classes, rng.integers(7, size=len(sets))
    bias, bias_by_place, sight_by_place = rng.normal(0, [[DIFFICULTY_SD], [0.5], [0.5]], (3, classes))[:, of_class]
    spread, cells = math.sqrt(2 * DIFFICULTY_SD**2 + NOISE_SD**2 + 0.5**2 / 4 + 0.5**2 / 16), []
    for unlikely in (0, 1):
        scenes, place = rng.normal(0, DIFFICULTY_SD, len(sets)), unlikely - 0.5
        for side in (0.5, -0.5):
            noise = bias + scenes + place * (bias_by_place + side * sight_by_place) + rng.normal(0, NOISE_SD, len(sets))
            evidence = noise / spread + side * (PRESENCE_D_PRIME - change * unlikely) - change / 2 * unlikely
            columns = {"subject": 0, "id": sets, "set_id": sets, "class_name": of_class, "apartment": apartments}
            cells.append(pd.DataFrame(columns | {"yes": evidence > 0, "p_yes": special.expit(evidence)}))
    return cells


def calibrate_presence(change: float, experiments: int, seed: int = 0) -> dict[str, tuple[float, float]]:
    """For each measure and basis, the shares of experiments whose interval holds the change, and with p below alpha."""
    rng, outcomes = np.random.default_rng(seed), defaultdict(list)
    for _ in range(experiments):
        cells = presence_experiment(rng, change)
        for basis, estimate in (("answers", detection.from_answers), ("P(yes)", detection.from_probabilities)):
            for name, shown, truth in (("d_prime", "d′", -change), ("criterion", "Criterion", change / 2)):
                outcomes[f"{shown} from {basis}"].append(_judged(estimate(cells, contrasts(name)[CHANGE]), truth))
    return {name: tuple(np.mean(each, axis=0)) for name, each in outcomes.items()}


def _judged(found: Estimate, truth: float) -> tuple[bool, bool]:
    return found.low <= truth <= found.high, found.p < ALPHA


@click.command()
@click.option("--experiments", type=click.IntRange(1), default=1000, show_default=True, help="For each figure.")
def main(experiments: int) -> None:
    """Print the coverage of the intervals, and the power and false alarms of the tests."""
    print("| Effect of 10 points | Covered | Covered by sets alone | Found | Found when there is none |")
    print("|---|---|---|---|---|")
    for name, options in WORLDS.items():
        covered, power, naive = calibrate(World(0.1, **options), experiments)
        false_alarms = calibrate(World(0.0, **options), experiments, seed=1)[1]
        print(f"| {name} | {covered:.1%} | {naive:.1%} | {power:.1%} | {false_alarms:.1%} |", flush=True)
    print("\n| d′ falls by 0.5, the criterion rises by 0.25 | Covered | Found | Found when there is none |")
    print("|---|---|---|---|")
    without = calibrate_presence(0.0, experiments, seed=1)
    for name, (covered, power) in calibrate_presence(0.5, experiments).items():
        print(f"| {name} | {covered:.1%} | {power:.1%} | {without[name][1]:.1%} |")


if __name__ == "__main__":
    main()
