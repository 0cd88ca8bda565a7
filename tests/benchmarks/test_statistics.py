import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.calibration import World, calibrate
from ocd_benchmarks.statistics.correlation import pearson_interval
from ocd_benchmarks.statistics.detection import area_under_curve
from ocd_benchmarks.statistics.jackknife import scope_of
from ocd_benchmarks.statistics.paired import holm, paired_change, share_of, smallest_detectable


def side(values, **columns):
    sets = np.arange(len(values))
    return pd.DataFrame({"subject": "net", "set_id": sets, "id": sets, "value": values, **columns})


def change_of(differences, share=True, **columns):
    differences = np.array(differences, dtype=float)
    before = (differences < 0) * 1.0
    return paired_change(side(before, **columns), side(before + differences, **columns), "value", share=share)


def test_with_sets_alone_a_change_gets_the_paired_t_test():
    differences = np.random.default_rng(0).normal(0.3, 1, 20)
    found, expected = change_of(differences, share=False).change, stats.ttest_1samp(differences, 0)
    assert (found.low, found.high, found.p) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def test_an_effect_that_is_the_classes_own_gets_the_t_test_over_classes():
    by_class = np.random.default_rng(0).normal(0.3, 1, 10)
    found = change_of(np.repeat(by_class, 30), share=False, class_name=np.repeat(range(10), 30)).change
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(by_class, 0).confidence_interval())


@pytest.mark.parametrize("column", ["class_name", "apartment"])
def test_a_loss_in_one_group_of_seven_is_no_finding(column):
    differences, groups = [-1] * 20 + [0] * 120, np.repeat(range(7), 20)
    assert change_of(differences).change.p < 0.001
    assert change_of(differences, **{column: groups}).change.p > 0.3
    assert change_of(differences, **{column: np.arange(140) % 7}).change.p < 0.01


def test_a_loss_in_one_participant_of_six_is_no_finding():
    people, sets = np.divmod(np.arange(6 * 60), 60)
    trials = pd.DataFrame({"subject": people, "set_id": sets, "value": 1.0})
    after = trials.assign(value=people > 0)
    found = paired_change(trials, after, "value").change
    assert found.value == pytest.approx(-1 / 6) and found.high > 0
    assert "6 participants; they hold for these classes and apartments only" in scope_of(trials)


def test_swap_partners_cancel_their_scenes():
    scenes = np.random.default_rng(0).normal(0, 1, 20)
    differences = 0.2 + np.column_stack([scenes, -scenes]).ravel() + np.tile([0.01, 0, -0.01, 0], 10)
    assert change_of(differences, share=False).change.p > 0.1
    assert change_of(differences, share=False, pair_id=np.arange(40) // 2).change.low > 0.19


@pytest.mark.parametrize(("lost", "sets"), [(4, 144), (5, 144), (6, 144), (5, 5), (6, 6)])
def test_few_changed_answers_are_judged_as_the_exact_test_judges_them(lost, sets):
    found = change_of([-1] * lost + [0] * (sets - lost)).change
    assert (found.p < 0.05) == (found.high < 0) == (stats.binomtest(0, lost).pvalue < 0.05)


def test_the_ceiling_gives_no_false_certainty():
    assert change_of([0] * 144).change.high == pytest.approx(3 / 144, abs=0.003)
    assert share_of(side([1] * 144), "value").low == pytest.approx(1 - 3 / 144, abs=0.003)


def test_intervals_cover_and_tests_hold_alpha_where_sets_alone_would_not():
    covered, false_alarms, by_sets_alone = calibrate(World(0.0, by_class=1.5, by_apartment=0.5), 120)
    assert covered >= 0.92 and false_alarms <= 0.08 and by_sets_alone < 0.85


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert holm([math.nan, 0.9, 0.8]) == pytest.approx([math.nan, 1, 1], nan_ok=True)


def test_the_smallest_detectable_effect_is_found_four_times_in_five():
    pairs, discordance = 144, 0.25
    effect = smallest_detectable(change_of([1] * 18 + [-1] * 18 + [0] * 108))
    chances = [(discordance + effect) / 2, (discordance - effect) / 2, 1 - discordance]
    studies = np.random.default_rng(0).multinomial(pairs, chances, 1000)
    assert np.mean([2 * stats.binom.cdf(down, up + down, 0.5) <= 0.05 for up, down, _ in studies]) == pytest.approx(
        0.8, abs=0.05
    )


def test_few_sets_detect_nothing_however_many_people_agree():
    people = pd.DataFrame({"subject": np.arange(400) // 2, "set_id": np.arange(400) % 2, "value": 1.0})
    found = paired_change(people, people.assign(value=people.subject % 2), "value")
    assert math.isnan(smallest_detectable(found)) and found.change.p == 0.5
    assert math.isnan(smallest_detectable(change_of([1, 0, 0, -1, 0])))
    assert smallest_detectable(change_of([0] * 100)) == pytest.approx(0.085, abs=0.01)


def test_the_area_under_the_curve_is_mann_and_whitneys_with_ties():
    signal, noise = np.random.default_rng(0).integers([[2], [0]], 8, (2, 200))
    found = area_under_curve(side(signal), side(noise), "value")
    assert found.value == pytest.approx(stats.mannwhitneyu(signal, noise).statistic / 200**2)
    assert found.error == pytest.approx(0.028, abs=0.003)


def test_the_area_of_many_people_is_that_of_one_of_them():
    people, sets = np.divmod(np.arange(20 * 12), 12)
    trials = pd.DataFrame({"subject": people, "set_id": sets, "id": sets})
    signal, noise = (trials.assign(yes=(people + sets) % 4 < yeses) for yeses in (3, 1))
    assert area_under_curve(signal, noise, "yes").value == pytest.approx((1 + 0.75 - 0.25) / 2)


def test_the_correlation_has_fishers_interval():
    first, second = np.random.default_rng(0).random((2, 12))
    r = pearson_interval(first, second)
    assert r.estimate == pytest.approx(np.corrcoef(first, second)[0, 1])
    assert r.high == pytest.approx(math.tanh(math.atanh(r.estimate) + 1.96 / 3), abs=1e-4)
    assert math.isnan(pearson_interval(first, np.ones(12)).estimate)
