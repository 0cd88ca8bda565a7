"""Homes, odd places and look-alikes agree with the survey and with each other."""

import runpy
from collections import Counter
from pathlib import Path

import pytest

from ocdgen.catalog import ROOMS, SUPPORTS, catalog, is_floor, taken_out_with

CLASSES = list(catalog().values())
ROOT = Path(__file__).parents[2]
VOTES = ROOT.parent / "shared/data/placement/housekeep-votes.csv"


@pytest.mark.parametrize("entry", CLASSES, ids=catalog())
def test_homes_are_usual_and_odd_places_are_not(entry):
    assert len(entry.homes) >= 2 and len(entry.odd_places) >= 3
    for home in entry.homes:
        assert set(home.rooms) <= set(entry.rooms)
        assert set(home.supports) <= set(SUPPORTS) - set(entry.unlikely_supports)
    for room, support in entry.odd_places:
        assert room in ROOMS and support in set(SUPPORTS) - set(entry.supports)
        assert all(entry.usualness(room) < entry.usualness(usual) for home in entry.homes for usual in home.rooms)


def test_no_home_depends_on_a_thing_that_can_be_taken_out():
    homes = {home for entry in CLASSES for home in entry.homes}
    assert all(any(not taken_out_with(anchor) for anchor in home.anchors) for home in homes if home.anchors)


def test_tables_take_a_minority_of_normal_targets():
    def on_tables(entry):
        tabled = [home for home in entry.homes if home.supports[0] in ("kitchentable", "coffeetable")]
        return sum(home.share for home in tabled) / sum(home.share for home in entry.homes)

    assert sum(map(on_tables, CLASSES)) / len(CLASSES) < 1 / 3


def test_no_kind_of_support_takes_many_of_the_misplaced():
    shares = Counter()
    for entry in CLASSES:
        for _, support in entry.odd_places:
            shares["floor" if is_floor(support) else support] += 1 / len(entry.odd_places) / len(CLASSES)
    assert max(shares.values()) < 0.2


@pytest.mark.skipif(not VOTES.exists(), reason="needs Housekeep's votes in ../shared")
def test_people_expect_the_homes_and_not_the_odd_places():
    script = runpy.run_path(ROOT / "benchmarks/stimuli/placement_votes.py")
    table = script["with_votes"](script["catalog_entries"](), VOTES)
    odd, shares = table[table.role == "odd"], script["agreement"](table)
    assert len(odd) > 80 and (odd.implausible > odd.tidy).all()
    assert shares["homes that most would expect, in a tidy or an untidy house"] > 0.95
    assert shares["pairs in which more call the odd place implausible"] > 0.9


def test_look_alikes_leave_with_a_class():
    assert taken_out_with("peach") == {"apple", "lime", "peach", "plum"}
    assert taken_out_with("soap_dispenser") == {"barsoap", "dishwashingliquid"}
    assert taken_out_with("stove") == set()
