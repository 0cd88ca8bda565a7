"""A dataset and two runs that release 0.1.1 itself wrote."""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.runs.format import read_run
from ocd_benchmarks.runs.showing import seen_as, show
from ocd_benchmarks.runs.views import View

RELEASED = Path(__file__).parents[1] / "released"
DATASET, RUNS = RELEASED / "dataset", RELEASED / "runs"


def assert_keeps(old, new, keys, values):
    before, after = (pd.read_csv(path).set_index(keys)[values] for path in (old, new))
    pd.testing.assert_frame_equal(after.loc[before.index], before, check_dtype=False)


def test_old_runs_are_reported_with_their_numbers(benchmarks, tmp_path, monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, file, **options: None)
    benchmarks("report", RUNS / "scored", RUNS / "crtnet", "--out", tmp_path)
    cells = ["model", "condition", "size_bin"]
    for run in (RUNS / "scored", RUNS / "crtnet"):
        assert_keeps(run / "summary.csv", tmp_path / "summary.csv", cells, ["n", "accuracy"])
        assert_keeps(run / "paired.csv", tmp_path / "paired.csv", cells, ["sets", "baseline", "change", "lost"])
    effects = pd.read_csv(tmp_path / "effects.csv").set_index(["model", "condition"]).effect
    assert effects["mine", "gravity-co-occurrence"] == pytest.approx(100 / 6, abs=0.01)
    assert len(read_run(RUNS / "crtnet").arrays["attention"]) == 48


@pytest.mark.parametrize(("run", "models"), [("crtnet", 1), ("scored", 2)])
def test_an_old_networks_runs_on_two_files_stay_one_model(benchmarks, tmp_path, monkeypatch, run, models):
    """Scored files of one name need not be one model's."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, file, **options: None)
    for condition in ("coco", "unrel"):
        (tmp_path / condition).mkdir()
        info = json.loads((RUNS / run / "run.json").read_text())
        (tmp_path / condition / "run.json").write_text(json.dumps(info | {"dataset": {"format": condition}}))
        trials = pd.read_csv(RUNS / run / "predictions.csv").query("condition == 'normal'")
        trials.assign(condition=condition, set_id="").to_csv(tmp_path / condition / "predictions.csv", index=False)
    benchmarks("report", tmp_path / "coco", tmp_path / "unrel", "--out", tmp_path / "report")
    assert pd.read_csv(tmp_path / "report" / "summary.csv").model.nunique() == models


def test_the_same_predictions_score_as_before_in_their_old_folder(benchmarks, tmp_path, no_report):
    out = shutil.copytree(RUNS / "scored", tmp_path / "scored")
    benchmarks("score", "--data", DATASET, "--predictions", RUNS / "mine.csv", "--out", out)
    old = RUNS / "scored" / "predictions.csv"
    assert_keeps(old, out / old.name, "id", list(pd.read_csv(old).columns.drop("id")))
    assert read_run(out).info.dataset.same_images(read_run(RUNS / "scored").info.dataset)


@pytest.mark.parametrize("by_stem", [False, True])
def test_a_datasets_own_boxes_as_coco_results_are_all_hits(benchmarks, tmp_path, monkeypatch, no_report, by_stem):
    monkeypatch.chdir(RELEASED)
    coco = json.loads((DATASET / "test" / "annotations.json").read_text())
    ids = {image["id"]: Path(image["file_name"]).stem if by_stem else image["id"] for image in coco["images"]}
    results = [found | {"image_id": ids[found["image_id"]], "score": 0.9} for found in coco["annotations"]]
    (tmp_path / "found.json").write_text(json.dumps(results))
    benchmarks("score", "--data", "dataset", "--predictions", tmp_path / "found.json", "--out", tmp_path / "run")
    assert list(read_run(tmp_path / "run").trials.outcome) == ["hit"] * 48


def test_datasets_are_the_same_images_only_if_their_pixels_are(benchmarks, tmp_path, no_report):
    def scored(name, darken=False):
        folder = shutil.copytree(DATASET, tmp_path / name)
        path = min(folder.glob("test/images/*no-context.png"))
        if darken:
            Image.open(path).point(lambda level: level // 2).save(path)
        benchmarks("score", "--data", folder, "--predictions", RUNS / "mine.csv", "--out", folder / "run")
        return read_run(folder / "run").info.dataset

    first, copy, other = scored("first"), scored("copy"), scored("other", darken=True)
    assert first.same_images(copy) and not first.same_images(other)


@pytest.mark.parametrize(("same_target", "pictures"), [(False, 4), (True, 1)])
def test_the_same_target_makes_a_rendered_sets_masked_pictures_one(same_target, pictures):
    """As rendered, only `no-context` has `normal`'s pixels."""
    by_set = defaultdict(set)
    for target in seen_as(load_targets(DATASET), View("masked", same_target=same_target)):
        if target.condition != "size":
            by_set[target.set_id].add(show(target).image.tobytes())
    assert [len(shown) for shown in by_set.values()] == [pictures] * 6
