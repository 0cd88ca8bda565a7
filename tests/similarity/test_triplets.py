from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ocd_benchmarks.similarity.batches import grouped_batches
from ocd_benchmarks.similarity.trials import TrialCollector
from ocd_benchmarks.similarity.triplets import (
    class_upper_bound,
    drop_same_class,
    make_triplets,
    seen_in,
    split_triplets,
)
from ocdgen.errors import OcdError


def trials_of(rows):
    """Each row is a participant, and letters for the query, the two choices and the others."""
    collector = TrialCollector("test")
    for participant, shown in rows:
        collector.add("here", participant, shown[0], list(shown[1:]))
    return collector.finish()


def repeated_displays(seed, counts):
    rng = np.random.default_rng(seed)
    displays = [rng.permutation(list("abcdefghijklmnop"))[:9] for _ in range(15)]
    people = [f"p{person}" for person, count in enumerate(counts) for _ in range(count)]
    return [(p, [displays[n % 15][0], *rng.permutation(displays[n % 15][1:])]) for n, p in enumerate(people)]


def test_a_trial_gives_six_triplets_with_the_unchosen_one_odd():
    trials = trials_of([("p", "qabcdefgh")])
    triplets, names = make_triplets(trials, 0), np.array(trials.names)
    assert ["".join(sorted(row)) for row in names[triplets.items]] == [f"ab{odd}" for odd in "cdefgh"]
    assert "".join(names[triplets.odd_items()]) == "cdefgh"
    assert set(names[triplets.context]) == {"q"}


def test_position_says_nothing_of_the_answer():
    triplets = make_triplets(trials_of([("p", "qabcdefgh")] * 500), 0)
    assert np.bincount(triplets.odd) / len(triplets) == pytest.approx([1 / 3] * 3, abs=0.03)


def test_the_class_filter_ignores_the_context():
    trials = trials_of([("p", "qabcd"), ("p", "qacbd")])
    kept = drop_same_class(make_triplets(trials, 0), ["x", "y", "x", "z", "z"])
    assert [sorted(trials.names[i] for i in row) for row in kept.items] == [["a", "b", "d"]]


def test_upper_bound_by_hand():
    trials = trials_of([("p", shown) for shown in ("qabc", "qAbc", "qcab", "rabc", "rbac", "sabc")])
    bound = class_upper_bound(make_triplets(trials, 0), [name.lower() for name in trials.names])
    assert (bound.accuracy, bound.groups, bound.responses) == (pytest.approx((2 / 3 + 1) / 2), 2, 5)
    single = trials_of([("p", "qabc")])
    assert class_upper_bound(make_triplets(single, 0), single.names) is None


@given(st.integers(0, 99), st.lists(st.integers(1, 40), min_size=1, max_size=6))
def test_no_trial_or_display_leaks_across_splits(seed, counts):
    trials = trials_of(repeated_displays(seed, [15, *counts]))
    triplets = make_triplets(trials, seed)
    shown = [(row[0], frozenset(row[1:])) for row in trials.stimuli.tolist()]
    for split_by, unit in (("participant", range(len(trials))), ("display", shown)):
        parts = split_triplets(triplets, trials, split_by, seed).values()
        units = [{unit[trial] for trial in part.trial} for part in parts]
        assert all(units) and sum(map(len, units)) == len(set(unit))
        assert sum(map(len, parts)) == 6 * len(trials)
    for part, share in zip(
        split_triplets(triplets, trials, "participant", seed).values(), (0.8, 0.1, 0.1), strict=True
    ):
        found = Counter(trials.participants[trial] for trial in set(part.trial))
        assert all(abs(found[person] - share * n) < 1 for person, n in Counter(trials.participants).items())


def test_the_order_of_a_file_changes_nothing():
    rows = repeated_displays(0, [20, 20])
    first, second = trials_of(rows), trials_of(rows[::-1])
    assert np.array_equal(first.stimuli, second.stimuli) and first.participants == second.participants


def test_repeated_questions_are_counted_and_too_few_displays_refused():
    trials = trials_of([("p", "qabcd"), ("p", "qcbae")] * 10)
    triplets = make_triplets(trials, 0)
    assert seen_in(triplets.select(triplets.trial == 0), triplets.select(triplets.trial == 19)).sum() == 1
    with pytest.raises(OcdError, match="Only 2 displays"):
        split_triplets(triplets, trials, "display", 0)


@given(st.integers(1, 1000))
def test_batches_hold_every_triplet_once_under_its_own_context(batch_size):
    triplets = make_triplets(trials_of(repeated_displays(0, [25])), 0)
    seen = []
    for batch, rows in grouped_batches(triplets, batch_size, torch.device("cpu"), np.random.default_rng(0)):
        for group, slot in np.argwhere(batch.odd.numpy() >= 0):
            found = (
                batch.contexts[group].item(),
                batch.triplets[group, slot].tolist(),
                batch.odd[group, slot].item(),
            )
            row = rows[group, slot]
            assert found == (triplets.context[row], triplets.items[row].tolist(), triplets.odd[row])
            seen.append(row)
    assert sorted(seen) == list(range(len(triplets)))
