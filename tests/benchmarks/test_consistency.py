import math

import numpy as np
import pandas as pd
import pytest

from ocd_benchmarks.statistics.consistency import human_consistency, model_consistency


def trials(subject, correct, images=None):
    images = np.arange(len(correct)) if images is None else images
    columns = {"id": [f"i{n}" for n in images], "set_id": [f"s{n // 6}" for n in images]}
    return pd.DataFrame({"subject": subject, **columns, "correct": np.array(correct, dtype=bool)})


def test_one_pair_gives_cohens_kappa():
    # Agreement is 35 of 50 and chance is 0.5 × 0.6 + 0.5 × 0.4, so κ = (0.7 − 0.5) / (1 − 0.5).
    first = trials("a", [1] * 20 + [1] * 5 + [0] * 10 + [0] * 15)
    second = trials("b", [1] * 20 + [0] * 5 + [1] * 10 + [0] * 15)
    assert model_consistency(first, second.iloc[::-1]).kappa.estimate == pytest.approx(0.4)
    ceiling = human_consistency(pd.concat([first, second]))
    assert ceiling.kappa.estimate == pytest.approx(0.4)
    assert ceiling.kappa.low < 0.4 < ceiling.kappa.high
    assert (ceiling.images, ceiling.trials) == (50, 100)


def test_sparse_lists_recover_a_known_consistency():
    """Half the images are answered rightly 90% of the time and half 10%, which makes κ = 0.64."""
    rng = np.random.default_rng(0)
    ease = rng.permutation(np.repeat([0.1, 0.9], 300))
    lists = [rng.choice(600, 36, replace=False) for _ in range(80)]
    people = pd.concat(trials(f"p{n}", rng.random(36) < ease[seen], seen) for n, seen in enumerate(lists))
    humanlike = model_consistency(people, trials("m", rng.random(600) < ease)).kappa
    unrelated = model_consistency(people, trials("m", rng.random(600) < 0.8)).kappa
    for kappa, truth in ((human_consistency(people).kappa, 0.64), (humanlike, 0.64), (unrelated, 0)):
        assert kappa.low < truth < kappa.high < kappa.low + 0.2


def test_the_ceilings_interval_lies_round_its_estimate_when_people_are_mostly_right():
    rng = np.random.default_rng(0)
    ease = rng.choice([0.3, 0.95, 0.95], 300)
    lists = [rng.choice(300, 50, replace=False) for _ in range(18)]
    people = pd.concat(trials(f"p{n}", rng.random(50) < ease[seen], seen) for n, seen in enumerate(lists))
    kappa = human_consistency(people).kappa
    assert (kappa.low + kappa.high) / 2 == pytest.approx(kappa.estimate, abs=0.04)


def test_unequal_skill_alone_is_no_consistency():
    rng = np.random.default_rng(0)
    people = pd.concat(trials(f"p{skill}", rng.random(3000) < skill) for skill in (0.95, 0.4))
    assert human_consistency(people).kappa.estimate == pytest.approx(0, abs=0.03)


def test_kappa_is_undefined_without_overlap_or_errors():
    apart = pd.concat([trials("a", [1, 0], [0, 1]), trials("b", [1, 0], [2, 3])])
    perfect = trials("a", [1] * 12)
    elsewhere = trials("m", [1], [99])
    results = (human_consistency(apart), model_consistency(perfect, perfect), model_consistency(apart, elsewhere))
    assert [found.images for found in results] == [0, 12, 0]
    assert all(math.isnan(found.kappa.estimate) for found in results)
