import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from ocd_benchmarks.cli import main
from ocd_benchmarks.similarity import examples, report, training
from ocd_benchmarks.similarity.embeddings import load_embeddings
from ocd_benchmarks.similarity.run import run_context_similarity
from ocd_benchmarks.similarity.settings import ARMS, Settings
from ocd_benchmarks.similarity.simulation import simulate_trials
from ocd_models.similarity import load_model
from ocdgen.errors import OcdError
from ocdgen.files import write_atomic

VECTORS = np.random.default_rng(0).normal(size=(200, 12))
NAMES = [f"s{number:03}" for number in range(len(VECTORS))]
ONE_POINT = Settings(ranks=[6], temperatures=[0.1], transform_penalties=[1e-4], context_penalties=[1e-4], epochs=12)


def rule_with_context(query, references):
    attended = VECTORS[references][:, [1, 2, 3] if VECTORS[query, 0] > 0 else [4, 5, 6]]
    return attended @ attended.T


def rule_without_context(query, references):
    attended = VECTORS[references][:, [1, 2, 3, 4]]
    attended /= np.linalg.norm(attended, axis=1, keepdims=True)
    return attended @ attended.T


def inputs(folder, rule, trials):
    simulate_trials(folder / "trials.csv", NAMES, rule, trials=trials)
    np.savez(folder / "known.npz", names=NAMES[::-1], vectors=VECTORS[::-1])
    return folder / "trials.csv", folder / "known.npz"


def command(trials, embeddings, out, *options):
    arguments = ["--trials", trials, "--embeddings", embeddings, "--out", out, *options]
    return CliRunner().invoke(main, ["run", "context-similarity", *map(str, arguments)])


def accuracies(results):
    return {row["arm"]: row["accuracy"] for row in results.summary()}


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    """They take most of a small run's time; the run that `finished` makes draws them."""
    monkeypatch.setattr(examples, "EXAMPLES", 0)
    monkeypatch.setattr(report, "_draw_accuracy", lambda _, path: write_atomic(path, b""))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    trials, known = inputs(folder, rule_with_context, 2000)
    (folder / "classes.csv").write_text("name,class\n" + "".join(f"{n},{i % 10}\n" for i, n in enumerate(NAMES)))
    grid = ["--rank", "1,6", "--temperature", 0.1, "--transform-penalty", 1e-4, "--context-penalty", 1e-4]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(examples, "EXAMPLES", 1)
        patch.setattr("ocd_benchmarks.reports.figures.PNG_DPI", 30)
        result = command(trials, known, folder / "out", "--classes", folder / "classes.csv", "--epochs", 12, *grid)
    assert result.exit_code == 0, result.output
    return folder / "out"


def test_a_context_dependent_rule_is_recovered(finished):
    summary = pd.read_csv(finished / "summary.csv")
    assert list(summary.columns) == ["embeddings", "arm", "n", "accuracy"]
    assert tuple(summary.arm) == ARMS and set(summary.embeddings) == {"known"}
    accuracy = summary.set_index("arm").accuracy
    assert accuracy["context-sensitive"] >= accuracy["context-insensitive"] + 0.10
    model = load_model(finished / "models" / "known" / "context-sensitive.safetensors")
    everything, pairs = np.arange(len(VECTORS)), np.triu_indices(len(VECTORS), k=1)
    extremes = (VECTORS[:, 0].argmax(), VECTORS[:, 0].argmin())
    for context, opposite in (extremes, extremes[::-1]):
        learned = model.similarity(VECTORS[:, None], VECTORS[None], VECTORS[context])[pairs]
        assert np.corrcoef(learned, rule_with_context(context, everything)[pairs])[0, 1] > 0.8
        assert abs(np.corrcoef(learned, rule_with_context(opposite, everything)[pairs])[0, 1]) < 0.3


def test_a_rule_that_ignores_context_gives_no_gain(tmp_path):
    results = run_context_similarity(*inputs(tmp_path, rule_without_context, 2000), tmp_path, settings=ONE_POINT)
    accuracy = accuracies(results)
    assert accuracy["context-insensitive"] > accuracy["baseline"] + 0.10
    assert accuracy["context-sensitive"] <= accuracy["context-insensitive"] + 0.005
    assert not results.context_effect("known").excludes_zero
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "the class filter and the upper bound were skipped" in page and "context helped:" not in page.replace(
        "sign that context helped", ""
    )


def test_repeated_displays_teach_nothing_unless_the_papers_split_is_asked_for(tmp_path):
    simulate_trials(tmp_path / "once.csv", pd.Series(NAMES), lambda *_: np.zeros((8, 8)), trials=np.int64(100), noise=1)
    pd.concat([pd.read_csv(tmp_path / "once.csv")] * 5).to_csv(tmp_path / "trials.csv")
    np.save(tmp_path / "random.npy", np.random.default_rng(1).normal(size=(200, 32)))
    (tmp_path / "list.txt").write_text("\n".join(NAMES))
    found = {}
    for split in ("auto", "participant"):
        settings = replace(ONE_POINT, ranks=np.array([8.0]), epochs=np.int64(4), seed=np.int64(0), split_by=split)
        files = (tmp_path / "trials.csv", tmp_path / "random.npy", tmp_path / split)
        found[split] = run_context_similarity(*files, names=tmp_path / "list.txt", settings=settings)
    assert accuracies(found["auto"])["context-sensitive"] < 0.5 < accuracies(found["participant"])["context-sensitive"]
    assert Settings().split_by == "auto" and not found["auto"].judgments.test_seen_in_training.any()
    assert "a model can gain by memorising" in (tmp_path / "participant" / "report.html").read_text(encoding="utf-8")


def test_a_run_of_0_1_1_goes_on_without_training_and_scores_as_it_did(tmp_path, monkeypatch):
    released = Path(__file__).parents[1] / "released" / "similarity"
    out = shutil.copytree(released / "run", tmp_path / "run")
    monkeypatch.setattr(training.CandidateTrainer, "fit", lambda *_: pytest.fail("it was trained again"))
    settings = replace(ONE_POINT, ranks=[2], epochs=3)
    run_context_similarity(released / "trials.csv", released / "tiny.npz", out, settings=settings)
    for name in ("summary.csv", "predictions.csv", "run.json"):
        assert (out / name).read_text() == (released / "run" / name).read_text()
    assert load_embeddings(released / "tiny.npz").backbone == "facebook/dinov2-small"


def test_predictions_are_those_of_the_saved_models_on_test_trials_alone(finished):
    rows = pd.read_csv(finished / "predictions.csv")
    splits = pd.read_csv(finished / "splits.csv")
    assert splits.trial.is_unique and set(rows.trial) == set(splits.trial[splits.split == "test"])
    embeddings, names = load_embeddings(finished.parent / "known.npz"), rows[["a", "b", "c"]].to_numpy()
    items = np.array([[embeddings[name] for name in row] for row in names])
    contexts = np.array([embeddings[name] for name in rows.context])
    models = {arm: load_model(finished / "models" / "known" / f"{arm}.safetensors") for arm in ARMS[1:3]}
    scores = {arm: model.odd_one_out(items, contexts) for arm, model in models.items()}
    scores["context-distance"] = -models["context-insensitive"].similarity(items, contexts[:, None])
    summary = pd.read_csv(finished / "summary.csv").set_index("arm")
    for arm, score in scores.items():
        assert names[np.arange(len(rows)), score.argmax(axis=1)].tolist() == rows[arm].tolist()
        assert (summary.n[arm], summary.accuracy[arm]) == (
            len(rows),
            pytest.approx((rows[arm] == rows.odd).mean()),
        )
    assert all(len({name[-1] for name in row}) == 3 for row in names)


def test_validation_picks_the_model_and_the_report_is_whole(finished):
    searched = pd.read_csv(finished / "search.csv").query("arm == 'context-sensitive'")
    assert searched.sort_values("validation_accuracy").selected.tolist() == [False, True]
    assert load_model(finished / "models" / "known" / "context-sensitive.safetensors").rank == 6
    page = (finished / "report.html").read_text(encoding="utf-8")
    assert "These judgments are simulated" in page and "The best rule that sees only classes gets" in page
    assert page.index("With known, context helped") < page.index("same-class triplets") < page.index("<h2")
    assert "which is not clearly above chance" in page
    assert page.count("data:image/png") == len(list((finished / "figures").glob("*.pdf"))) == 2


def test_an_interrupted_or_damaged_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    files, settings = inputs(tmp_path, rule_with_context, 60), replace(ONE_POINT, ranks=[2, 4], epochs=3)
    run_context_similarity(*files, tmp_path / "whole", settings=settings)
    epochs, train_on = [], training.CandidateTrainer.train_on

    def interrupted(trainer, batches):
        epochs.append(trainer.candidate.rank)
        if len(epochs) == 8:
            raise KeyboardInterrupt
        train_on(trainer, batches)

    monkeypatch.setattr(training, "CHECKPOINT_INTERVAL_S", 0)
    monkeypatch.setattr(training.CandidateTrainer, "train_on", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run_context_similarity(*files, tmp_path / "broken", settings=settings)
    run_context_similarity(*files, tmp_path / "broken", settings=settings)
    assert epochs[8:] == [4, 4]
    names = (
        "summary.csv",
        "models/known/search/context-insensitive.json",
        "models/known/context-sensitive.safetensors",
    )
    whole = [(tmp_path / "whole" / name).read_bytes() for name in names]
    assert [(tmp_path / "broken" / name).read_bytes() for name in names] == whole

    for name, content in zip(names, whole, strict=True):
        (tmp_path / "broken" / name).write_bytes(content[:-64] + bytes(64))
    run_context_similarity(*files, tmp_path / "broken", settings=settings)
    assert [(tmp_path / "broken" / name).read_bytes() for name in names] == whole


def test_backbones_are_compared_ties_are_wrong_and_other_runs_are_refused(tmp_path):
    trials, known = inputs(tmp_path, rule_with_context, 60)
    flat, out, settings = tmp_path / "flat.npz", tmp_path / "out", replace(ONE_POINT, epochs=1)
    np.savez(flat, names=NAMES, vectors=np.ones((len(NAMES), 8)))
    results = run_context_similarity(trials, [known, flat], out, settings=settings)
    assert [row["accuracy"] for row in results.summary() if row["embeddings"] == "flat"] == [0, 0, 0, 0]
    between = pd.read_csv(out / "comparisons.csv").query("embeddings != minus_embeddings")
    assert between.difference.tolist() == pytest.approx([-row["accuracy"] for row in results.summary()[:4]])
    with pytest.raises(OcdError, match="'flat', which have changed or are left out"):
        run_context_similarity(trials, known, out, settings=settings)
    with pytest.raises(OcdError, match="a run with seed 0, not 1"):
        run_context_similarity(trials, [known, flat], out, settings=replace(settings, seed=1))
    assert json.loads((out / "run.json").read_text())["settings"]["seed"] == 0
    (out / "run.json").unlink()
    with pytest.raises(OcdError, match=r"holds other work \(models\)"):
        run_context_similarity(trials, known, out, settings=settings)


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("p,s001,s002,s003,yak", [], "no embedding for 'yak' (trials.csv, line 22)"),
        ("p,s001,s002,S002,s004", [], "both match 's002'"),
        ("", ["--rank", 12], "Give a rank below 12"),
        ("", ["--temperature", 0], "--temperature is 0.0"),
        ("", ["--rank", "4,x"], "'x' is not a valid integer"),
        ("", ["--split-by", "displays"], "Did you mean 'display'"),
        ("", ["--device", "abacus"], "'abacus' is not available"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, row, options, message):
    trials, known = inputs(tmp_path, rule_with_context, 20)
    trials.write_text(trials.read_text() + row)
    result = command(trials, known, tmp_path / "out", *options)
    assert result.exit_code != 0 and message in result.output and result.output.count("\n") == 1
    assert not (tmp_path / "out").exists()


def test_the_commands_load_without_torch():
    code = "import sys, ocd_benchmarks.similarity.commands; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
