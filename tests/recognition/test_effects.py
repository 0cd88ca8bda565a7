"""The effect of context, from planted answers: its numbers, its sentence and its warnings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ocd_benchmarks.recognition.effects import effects_of
from ocd_benchmarks.recognition.report.build import console_lines, write_run_report
from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.reports import confounds
from ocd_benchmarks.reports.conditions import with_cells
from ocd_benchmarks.runs.format import Answer, make_run
from ocd_benchmarks.runs.views import View

CONDITIONS = (("normal", 0, 1), ("co-occurrence", 0, 1), ("size", 0, 2))
RENDERED, SAME = View(), View(same_target=True)


@pytest.fixture(scope="module")
def data(make_dataset, tmp_path_factory):
    return load_targets([make_dataset(tmp_path_factory.mktemp("effects"), sets=10, train=0, conditions=CONDITIONS)])


def planted(data, lost_by_view, score=lambda target: None, **options):
    """A run that is wrong in `co-occurrence` for the first so many of each class's ten sets, in each view."""
    answers = []
    for view, lost in lost_by_view.items():
        for target in data.targets:
            right = target.condition != "co-occurrence" or int(target.set_id[-1]) >= lost
            shown = {"view": view, "matched": view.same_target and target.condition != "size"}
            answers.append(Answer("net", target.id, "", right, log_probability=score(target), **shown))
    return make_run("net", "model", data, answers, **options)


def test_each_effect_comes_as_rendered_and_with_the_same_target(data, tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, file, **options: None)
    views = {RENDERED: 8, View(blur=3): 9, SAME: 5, View(blur=3, same_target=True): 7}
    page = write_run_report([planted(data, views, unnamed_classes=["lime", "plum"])], tmp_path).read_text()

    effects = pd.read_csv(tmp_path / "effects.csv")
    misplaced = effects[effects.condition == "co-occurrence"]
    assert misplaced[["same_target", "effect"]].to_numpy().tolist() == [[0, 80], [0, 90], [1, 50], [1, 70]]
    assert ((misplaced.low < misplaced.effect) & (misplaced.effect < misplaced.high) & (misplaced.low > 0)).all()
    assert effects[effects.condition == "size"][["same_target", "effect"]].to_numpy().tolist() == [[0, 0]] * 2
    assert "net loses 50.0 points (95% interval" in page and "with the same target pixels" in page
    assert "it loses 80.0 points" in page and "left out: lime, plum" in page
    assert (tmp_path / "figures" / "views-net.png").exists()


def test_at_the_ceiling_the_log_probability_shows_the_effect_and_the_run_names_the_remedy(data):
    rng = np.random.default_rng(0)
    run = planted(data, {RENDERED: 0}, lambda t: -0.2 - 0.3 * (t.condition == "co-occurrence") + rng.normal(0, 0.05))
    row = effects_of(run).iloc[0]
    assert row.effect == 0 and 0.2 < row.log_probability_low < 0.3 < row.log_probability_high < 0.4
    printed = "\n".join(console_lines(run))
    assert "cannot tell that from no effect, but the true class's log-probability clearly falls" in printed
    assert "near the ceiling" in printed and "--blur 3,5,8" in printed


@pytest.mark.parametrize(("right", "warning"), [(3, "near the floor"), (6, None)])
def test_the_floor_lies_at_chance(data, right, warning):
    answers = [Answer("net", t.id, "", int(t.set_id[-1]) < right) for t in data.targets]
    notes = [line for line in console_lines(make_run("net", "model", data, answers, choices=4)) if "Note" in line]
    assert [warning in note for note in notes] == [True] * bool(warning)


def test_darker_and_brighter_targets_do_not_cancel_as_confounds(data):
    run = planted(data, {RENDERED: 0})
    trials = with_cells(run.trials)
    factors = trials.set_id.str[-1].map({"0": 2, "1": 0.5}).where(trials.condition == "co-occurrence").fillna(1)
    shares = confounds.imbalance([replace(run, trials=trials.assign(luminance=trials.luminance * factors))])
    assert shares.loc["co-occurrence", ["brightness", "contrast", "rooms"]].tolist() == [0.2, 0, 0]
    [note] = confounds.confound_notes(shares)
    assert "co-occurrence also differs from normal in brightness." in note.text
    assert not confounds.confound_notes(confounds.imbalance([replace(run, trials=trials)]))
