from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocd_benchmarks.study.lists import Rules, design_lists, rotate_doses
from ocdgen.catalog import catalog
from ocdgen.errors import OcdError
from ocdgen.records import CONDITIONS
from tests.study.synthetic import make_row, make_rows

ALL_CLASSES = list(catalog())


def checked(rows, rules=None, seed=0):
    """Design lists, check what must hold for any dataset, and return the design with its lists as rows."""
    rules = rules or Rules()
    design = design_lists(rows, rules, seed=seed)
    by_id = {row.id: row for row in rows}
    lists = [[by_id[image] for image in trials] for trials in design.lists]
    for trials in lists:
        rooms = [(row.apartment, row.room) for row in trials if row.condition != "no-context"]
        assert len({row.set_id for row in trials}) == len(trials)
        assert len({row.pair_id or row.set_id for row in trials}) == len(trials)
        assert rules.repeat_classes or len({row.class_name for row in trials}) == len(trials)
        assert rules.repeat_rooms or len(set(rooms)) == len(rooms)
    assert {image for trials in design.lists for image in trials} == set(by_id)
    showings = Counter((row.set_id, row.condition) for trials in lists for row in trials)
    assert len({(set_id, count) for (set_id, _), count in showings.items()}) == len({r.set_id for r in rows})
    return design, lists


def condition_counts(trials):
    return sorted(Counter(row.condition for row in trials).values())


@settings(max_examples=12)
@given(st.integers(1, 14), st.integers(1, 2), st.integers(1, 5), st.integers(1, 6), st.integers(0, 99))
def test_any_dataset_gives_counterbalanced_lists_within_the_rules(classes, sets, apartments, conditions, seed):
    rows = make_rows(ALL_CLASSES[:classes], sets, apartments, CONDITIONS[:conditions], seed=seed)
    _, lists = checked(rows, seed=seed)
    length = len(lists[0])
    expected = [length // conditions] * conditions if length >= conditions else [1] * length
    assert all(condition_counts(trials) == expected for trials in lists)


def test_with_rooms_to_spare_every_class_is_shown_and_no_set_repeats():
    design, lists = checked(make_rows(ALL_CLASSES, sets=2))
    assert len(lists) == 12
    assert all(condition_counts(trials) == [6] * 6 for trials in lists)
    assert design.notes[0].startswith("Classes limit a list to 36 trials")
    assert len(design.notes) == 1


def test_rooms_limit_the_length_and_no_context_uses_none():
    rooms = [(apartment, room) for apartment in (0, 1) for room in ("a", "b", "c", "d", "e")]
    rows = [
        make_row(name, 0, condition, *rooms[(5 * index + shift) % 10])
        for index, name in enumerate(ALL_CLASSES[:24])
        for condition, shift in zip(CONDITIONS, (0, 0, 1, 2, 3, 4), strict=True)
    ]
    design, lists = checked(rows)
    assert {len(trials) for trials in lists} == {12}
    assert design.notes[0].startswith("Rooms limit a list to 12 trials")
    assert "10 rooms" in design.notes[0]
    assert len(checked(rows, Rules(repeat_rooms=True))[1][0]) == 24


def test_repeating_classes_leaves_only_the_limit_of_sets():
    design, lists = checked(make_rows(["mug", "apple"], sets=7), Rules(repeat_classes=True))
    assert {len(trials) for trials in lists} == {12}
    assert design.notes[0].startswith("Sets limit a list to 12 trials")
    assert "10 of the 14 sets are used more often" in design.notes[1]


def test_size_factors_take_turns_even_when_some_are_missing():
    rows = make_rows(ALL_CLASSES[:18], factors=(2, 3, 4))
    _, lists = checked(rows)
    assert all(sorted(row.scale for row in trials if row.scale > 1) == [2, 3, 4] for trials in lists)

    rows = [row for row in rows if row.scale < {"apple": 2, "book": 4}.get(row.class_name, 5)]
    design, lists = checked(rows)
    assert Counter(map(len, lists)) == {18: 15, 17: 3}
    assert "1 of the 18 sets have no 'size' image" in design.notes[-1]


def test_conditions_beyond_the_papers_join_the_balance():
    design, lists = checked(make_rows(ALL_CLASSES[:15], conditions=(*CONDITIONS, "blur")))
    assert design.conditions == [*CONDITIONS, "blur"]
    assert all(condition_counts(trials) == [2] * 7 for trials in lists)


def test_a_length_can_be_asked_for_but_not_an_impossible_one():
    rows = make_rows(ALL_CLASSES[:12])
    assert all(condition_counts(trials) == [1, 1, 1, 1, 2, 2] for trials in checked(rows, Rules(trials=8))[1])
    with pytest.raises(OcdError, match="lists of 13 trials"):
        design_lists(rows, Rules(trials=13))


@pytest.mark.parametrize(("sets", "repeat_classes", "length"), [(1, False, 4), (2, False, 8), (2, True, 8)])
def test_nobody_sees_both_halves_of_a_swap_pair(sets, repeat_classes, length):
    classes = ALL_CLASSES[:8]
    rows = make_rows(classes, sets, conditions=("normal", "co-occurrence"))
    pairs = {
        f"{name}-{n}": f"pair-{n}-{(index + n) % 8 // 2}" for index, name in enumerate(classes) for n in range(sets)
    }
    design, lists = checked(
        [row.model_copy(update={"pair_id": pairs[row.set_id]}) for row in rows], Rules(repeat_classes)
    )
    assert {len(trials) for trials in lists} == {length}
    assert design.notes[0].startswith("Classes" if (sets, repeat_classes) == (2, False) else "Swap pairs")


def test_a_large_dataset_is_covered_from_shortlists_and_without_the_slow_solver(monkeypatch):
    monkeypatch.setattr("ocd_benchmarks.study.squares.SHORTLIST", 16)
    monkeypatch.setattr("ocd_benchmarks.study.squares.SOLVER_SETS", 16)
    monkeypatch.delattr("ocd_benchmarks.study.squares.Pool._solve")
    assert len(checked(make_rows(ALL_CLASSES[:8], sets=3, apartments=1, conditions=CONDITIONS[:2]))[1][0]) < 8
    _, lists = checked(make_rows(ALL_CLASSES[:4], sets=10, apartments=4, conditions=CONDITIONS[:4]))
    assert all(condition_counts(trials) == [1] * 4 for trials in lists)


def test_every_image_gets_every_dose_and_every_list_mixes_them():
    rows = make_rows(ALL_CLASSES[:6], conditions=CONDITIONS[:2])
    lists, doses = rotate_doses(design_lists(rows, Rules()), rows, 3)
    condition = {row.id: row.condition for row in rows}
    shown = [list(zip(*each, strict=True)) for each in zip(lists, doses, strict=True)]
    assert Counter(pair for trials in shown for pair in trials) == {(row.id, n): 1 for row in rows for n in range(3)}
    assert all(len({(condition[image], dose) for image, dose in trials}) == 6 for trials in shown)


def test_the_seed_alone_decides_the_lists():
    rows = make_rows(ALL_CLASSES[:12], sets=2)
    first = design_lists(rows, Rules(), seed=1).lists
    assert first == design_lists(rows[::-1], Rules(), seed=1).lists
    assert first != design_lists(rows, Rules(), seed=2).lists
