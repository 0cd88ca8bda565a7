"""Judgments simulated from a known rule, to check what the benchmark can recover before asking people."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ocd_benchmarks.plain_values import whole
from ocd_benchmarks.similarity.trial_files import TRIAL_COLUMNS
from ocd_benchmarks.similarity.trials import SIMULATED_PREFIX
from ocd_benchmarks.tables import write_table
from ocdgen.errors import OcdError
from ocdgen.seeding import stream

REFERENCES = 8
Rule = Callable[[int, np.ndarray], np.ndarray]


def simulate_trials(
    out: str | os.PathLike[str],
    names: Sequence[str],
    rule: Rule,
    *,
    trials: int,
    participants: int = 10,
    noise: float = 0.0,
    seed: int = 0,
) -> None:
    """Write a new CSV of random displays, in each of which the best-scoring pair of references is chosen.

    `rule(query, references)` takes indices into `names` and returns the (8, 8) scores of the pairs; Gumbel
    noise of the scale `noise` is added. Participants are named `simulated-N`, which reports point out.
    """
    names, seed = [str(name) for name in names], whole("seed", seed)
    trials, participants = whole("trials", trials), whole("participants", participants)
    if Path(out).exists():
        raise OcdError(f"{out} already exists. Choose another file.")
    if len(names) <= REFERENCES:
        raise OcdError(f"A display needs {REFERENCES + 1} stimuli, and there are {len(names)}. Add more.")
    rng = stream(seed, "simulated trials")
    pairs = np.triu_indices(REFERENCES, k=1)
    rows = []
    for number in range(trials):
        shown = rng.choice(len(names), REFERENCES + 1, replace=False)
        query, references = int(shown[0]), shown[1:]
        best = np.argmax(np.asarray(rule(query, references))[pairs] + noise * rng.gumbel(size=len(pairs[0])))
        chosen = [pairs[0][best], pairs[1][best]]
        first, second = (names[i] for i in references[chosen].tolist())
        others = "|".join(names[i] for i in np.delete(references, chosen).tolist())
        values = (f"{SIMULATED_PREFIX}-{number % participants + 1}", names[query], first, second, others)
        rows.append(dict(zip(TRIAL_COLUMNS, values, strict=True)))
    write_table(Path(out), TRIAL_COLUMNS, rows)
