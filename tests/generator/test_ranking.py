"""The lazy choice of the best candidate."""

from hypothesis import given
from hypothesis import strategies as st

from ocdgen.backends.interface import require
from ocdgen.planning.preferences import Preference
from ocdgen.planning.ranking import best_first

CANDIDATES = st.lists(st.tuples(st.lists(st.integers(1, 9), max_size=3), st.booleans()), max_size=12)
"""Each with the weights that it misses, and whether it then meets the requirements."""


def judged(candidates, finished=None):
    def judgement(index, weights, usable):
        yield from (Preference("", weight) for weight in weights)
        if finished is not None:
            finished.append(index)
        require(usable, "unusable")

    return ((index, judgement(index, *candidate)) for index, candidate in enumerate(candidates))


@given(CANDIDATES, st.integers(1, 5), st.integers(1, 30))
def test_every_usable_candidate_under_the_limit_comes_once(candidates, patience, limit):
    expected = [index for index, (weights, usable) in enumerate(candidates) if usable and sum(weights) < limit]
    assert sorted(best_first(judged(candidates), patience, limit)) == expected


@given(CANDIDATES)
def test_with_patience_they_come_cheapest_first(candidates):
    costs = [sum(candidates[index][0]) for index in best_first(judged(candidates), patience=1000)]
    assert costs == sorted(costs)


def test_only_an_acceptable_candidate_is_judged_to_the_end():
    finished = []
    assert next(best_first(judged([([5], True), ([3], True), ([], True), ([], True)], finished), patience=10)) == 2
    assert finished == [2]


def test_a_flaw_that_all_share_is_conceded_without_trying_them_all():
    candidates = judged([([2], True)] * 100)
    assert next(best_first(candidates, patience=5)) == 0
    assert len(list(candidates)) == 90
