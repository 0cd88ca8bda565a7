"""Observers whose sensitivity, bias and threshold are planted, and must be recovered."""

import math

import numpy as np
import pytest
from scipy import special, stats

from ocd_benchmarks.questions import out_of_place
from ocd_benchmarks.questions.format import Response
from ocd_benchmarks.questions.marking import mark_responses
from ocd_benchmarks.questions.presence import analyse_presence
from ocd_benchmarks.questions.report.build import question_lines
from ocd_benchmarks.questions.trials import task_targets
from ocd_benchmarks.reports.conditions import with_cells
from tests.questions.conftest import LIFTS, write_dataset

SETS_PER_CLASS = 50
NOISE = stats.norm.ppf((np.arange(6 * SETS_PER_CLASS) + 0.5) / (6 * SETS_PER_CLASS))


@pytest.fixture(scope="module")
def presence(tmp_path_factory):
    return task_targets(write_dataset(tmp_path_factory.mktemp("many"), sets=SETS_PER_CLASS, pictures=False), "presence")


@pytest.fixture(scope="module")
def lifts(tmp_path_factory):
    conditions = [("normal", 0), ("co-occurrence", 0), ("no-context", 0), *(("gravity", lift) for lift in LIFTS)]
    folder = write_dataset(tmp_path_factory.mktemp("lifts"), conditions, SETS_PER_CLASS, pictures=False)
    return task_targets(folder, "out-of-place")


def noisy(data):
    """Each target with noise that is exactly normal within its condition and dose."""
    rng, draws = np.random.default_rng(0), {}
    for target in data.targets:
        key = target.condition, target.dose
        draws[key] = draws.get(key) or list(rng.permutation(NOISE))
        yield target, draws[key].pop()


def observe(data, likely, unlikely, graded=False):
    """`likely` and `unlikely` are each a d′ and a criterion."""
    responses = []
    for target, noise in noisy(data):
        d_prime, criterion = unlikely if "co-occurrence" in target.condition else likely
        evidence = noise + d_prime * (0.5 - target.condition.startswith("no-target")) - criterion
        answer, p_yes = "Yes, there is." if evidence > 0 else "No.", special.expit(1.5 * evidence)
        responses.append(Response("net", target.id, "presence", "w", answer, p_yes if graded else None))
    return mark_responses("net", "model", "presence", data, responses)


@pytest.mark.parametrize(
    ("unlikely", "verdict"),
    [
        ((1.0, -0.3), "changed what it sees, but not clearly what it expects"),
        ((2.0, 0.4), "changed what it expects, but not clearly what it sees"),
        ((1.0, 0.4), "changed both what it sees and what it expects"),
        ((2.0, -0.3), "did not clearly change what it sees or what it expects"),
    ],
)
def test_a_planted_d_prime_and_criterion_are_recovered_and_put_in_words(presence, unlikely, verdict):
    run = observe(presence, (2.0, -0.3), unlikely, graded=unlikely[0] == 1)
    found = analyse_presence(run.trials)
    assert list(found.by_basis) == ["answers", "p_yes"][: 1 + (unlikely[0] == 1)]
    for measures in found.by_basis.values():
        values = [measures[name, place].value for place in ("likely", "unlikely") for name in ("d_prime", "criterion")]
        assert values == pytest.approx([2.0, -0.3, *unlikely], abs=0.03)
        change = measures["d_prime", "change"]
        assert change.low < unlikely[0] - 2 < change.high < change.low + 1.5
    assert found.rates["false_alarms", "likely"].value == pytest.approx(stats.norm.cdf(-0.7), abs=0.005)
    assert verdict in "\n".join(question_lines(run))


@pytest.mark.parametrize("p_yes", [None, 0.99])
def test_always_yes_has_a_d_prime_of_zero_even_with_unequal_cells(presence, p_yes):
    responses = [
        Response(f"p{n % 7}", t.id, "presence", "w", "yes", p_yes) for n, t in enumerate(presence.targets[:75])
    ]
    run = mark_responses("People", "human", "presence", presence, responses)
    found = analyse_presence(run.trials).best
    assert [found["d_prime", place].value for place in ("likely", "unlikely", "change")] == [0, 0, 0]
    assert found["d_prime", "likely"].low < -0.5 and found["criterion", "likely"].value < -1.5
    assert "100.0% of the answers are “yes”" in "\n".join(question_lines(run))


def test_p_yes_shows_a_bias_that_never_changes_an_answer(presence):
    found = analyse_presence(observe(presence, (0.5, -4.0), (0.5, -3.5), graded=True).trials)
    assert found.by_basis["answers"]["criterion", "change"].value == 0
    assert found.best["criterion", "change"].value == pytest.approx(0.5, abs=0.05)


def test_refusals_and_unclear_answers_stay_in_the_rates(presence):
    answers = ("Yes.", "I'm sorry, I can't help with that.", "Hmm.", None)
    responses = [Response("net", t.id, "presence", "w", answers[n // 4 % 4]) for n, t in enumerate(presence.targets)]
    run = mark_responses("net", "model", "presence", presence, responses)
    assert [rate.value for rate in analyse_presence(run.trials).rates.values()] == [0.25, 0.25, 0] * 2
    assert "(300 refusal, 300 unclear and 300 missing)" in "\n".join(question_lines(run))


def test_a_planted_auc_and_height_of_floating_are_recovered(lifts):
    """A lift of 0.15 m brings the yes rate halfway from normal's to 100%."""
    false_alarms = stats.norm.cdf(-1)
    slope = (1 + stats.norm.ppf((1 + false_alarms) / 2)) / 0.15
    responses = []
    for target, noise in noisy(lifts):
        evidence = noise - 1 + slope * (target.dose or 0) + (target.condition == "co-occurrence")
        responses.append(Response("net", target.id, "out-of-place", "w", None, special.expit(evidence)))
    trials = with_cells(mark_responses("net", "model", "out-of-place", lifts, responses).trials)
    *floating, misplaced = out_of_place.violations(trials)
    assert [each.variant for each in floating] == [f"gravity {lift} m" for lift in LIFTS]
    assert (misplaced.yes.value, misplaced.normal) == pytest.approx((0.5, false_alarms), abs=0.005)
    assert misplaced.auc.value == pytest.approx(stats.norm.cdf(1 / math.sqrt(2)), abs=0.005)
    height = out_of_place.lift_curve(trials).noticed_m
    assert height.estimate == pytest.approx(0.15, abs=0.005) and 0.1 < height.low < 0.15 < height.high < 0.2
    assert math.isinf(out_of_place.lift_curve(trials[~(trials.dose > 0.1)]).noticed_m.estimate)


def test_a_lift_that_few_sets_have_does_not_move_the_height_of_floating(lifts):
    shown = [t for t in lifts.targets[:140] if t.dose != 0.05 or t.set_id == lifts.targets[0].set_id]
    said = [Response("net", t.id, "out-of-place", "w", "yes" if t.dose in (0.05, 0.4) else "no") for t in shown]
    curve = out_of_place.lift_curve(with_cells(mark_responses("net", "model", "out-of-place", lifts, said).trials))
    assert curve.noticed_m.estimate == pytest.approx(0.3, abs=0.004)


@pytest.mark.parametrize(
    ("answer", "right"),
    [("25, 95", 1), ("80, 64", 0), ("The {} is floating above the sofa.", 1), ("The sofa.", 0), ("A {} or a towel", 0)],
)
def test_the_right_object_is_named_or_pointed_at_beside_the_baselines(lifts, answer, right):
    responses = [
        Response("net", target.id, asked, "w", said)
        for target in lifts.targets[:12]
        for asked, said in (("out-of-place", "yes"), ("what", answer.format(target.class_name)))
    ]
    found = out_of_place.findings(with_cells(mark_responses("net", "model", "out-of-place", lifts, responses).trials))[
        -1
    ]
    assert (found.after_yes.value, found.always.value) == (right, right)
    assert found.baselines == {"by_centre": 0, "by_largest": 0, "by_random": 0.25}
