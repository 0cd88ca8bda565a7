import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocd_benchmarks.runs.format import Answer, make_run, read_run, write_run
from ocd_benchmarks.runs.generated import generated_targets, nominal_values
from ocdgen.errors import OcdError


def test_a_human_run_comes_back_as_it_was_written(dataset, tmp_path):
    data = generated_targets(dataset)
    words = ["=1+1", "<script>", "杯子", "NA", "", "007"]
    answers = [Answer(f"p{n % 2}", data.targets[n // 2 + 1].id, word, n == 2) for n, word in enumerate(words)]
    run = make_run("people", "human", data, answers)
    write_run(tmp_path, run)
    again = read_run(tmp_path)
    assert again.info == run.info
    assert list(again.trials.prediction) == words
    pd.testing.assert_frame_equal(again.trials, run.trials)


def test_a_newer_run_is_refused(dataset, tmp_path):
    data = generated_targets(dataset)
    write_run(tmp_path, make_run("a", "model", data, [Answer("a", data.targets[0].id, "mug", True)]))
    (tmp_path / "run.json").write_text(json.dumps({"version": 3}))
    with pytest.raises(OcdError, match="Upgrade"):
        read_run(tmp_path)


def test_unknown_and_repeated_answers_are_refused(dataset):
    data = generated_targets(dataset)
    with pytest.raises(OcdError, match="no test image 'nope'"):
        make_run("a", "model", data, [Answer("a", "nope", "mug", True)])
    with pytest.raises(OcdError, match="twice"):
        make_run("a", "model", data, [Answer("a", data.targets[0].id, "mug", True)] * 2)


def test_measured_doses_become_nominal_ones(make_dataset, tmp_path):
    conditions = [("normal", 0, 1), ("gravity", 0.02, 1), ("gravity", 0.25, 1), ("size", 0, 0.5)]
    conditions += [("own", 0, 2), ("own", 0, 3), ("upside-down", 0.3, 1)]
    folder = make_dataset(tmp_path, train=0, conditions=conditions, config={"lifts_m": [0.02, 0.25]})
    assert {(t.condition, t.dose, t.dose_unit) for t in generated_targets(folder).targets} == {
        ("normal", None, ""),
        ("gravity", 0.02, "m"),
        ("gravity", 0.25, "m"),
        ("size", 0.5, "x"),
        ("own", 2, "x"),
        ("own", 3, "x"),
        ("upside-down", None, ""),
    }


@given(st.lists(st.tuples(st.sampled_from([0.02, 0.05, 0.25]), st.floats(-0.001, 0.001)), min_size=1))
def test_noise_never_splits_or_joins_doses(draws):
    nominal = nominal_values([dose + noise for dose, noise in draws], [0.25], 0.0021)
    assert len(set(nominal)) == len({dose for dose, _ in draws})
    assert nominal == pytest.approx([dose for dose, _ in draws], abs=0.0016)
