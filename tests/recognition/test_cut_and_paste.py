import json

import pandas as pd
import pytest

from ocd_benchmarks.recognition.sources.load import load_targets

# Table 2 of Bomatter et al.: NC, CG, IG and MC for each of the four size bins.
TABLE_2 = {
    "humans": "56.0 18.8 5.9 10.1 66.8 48.6 22.3 38.9 78.9 66.0 38.8 62.0 88.7 70.7 59.0 77.4",
    "crtnet": "50.2 43.9 10.6 17.4 78.4 81.4 41.2 56.7 91.5 87.3 51.1 76.6 92.9 87.7 66.4 83.0",
    "densenet": "13.1 10.0 11.2 12.5 45.4 42.3 39.7 46.4 67.1 62.3 55.4 67.1 74.9 67.2 63.5 74.9",
}
TABLE_2_SEM = {
    "humans": "2.8 2.3 1.3 1.7 2.7 2.8 2.4 2.8 2.4 2.7 2.6 2.8 1.7 2.6 2.8 2.3",
    "crtnet": "2.8 2.8 1.7 2.1 3.0 2.8 3.5 3.6 1.1 1.3 1.9 1.6 0.9 1.2 1.7 1.4",
    "densenet": "1.9 1.7 1.8 1.8 3.6 3.5 3.5 3.6 1.8 1.9 1.9 1.8 1.6 1.7 1.7 1.6",
}
SCORE = ("score", "--dataset", "cut-and-paste")


def test_the_authors_files_give_table_2(shared_data, benchmarks, tmp_path, no_report, monkeypatch):
    monkeypatch.setattr("ocd_benchmarks.recognition.report.classes.MOST_CLASSES_DRAWN", 0)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, file, **options: None)
    data = shared_data / "cut-and-paste"
    for part in "IJ":
        files = ("--annotations", data / f"test_annotations_exp_{part}.json")
        benchmarks(*SCORE, *files, "--predictions", data / f"crtnet_exp_{part}.json", "--out", tmp_path / part)
    both = ("--predictions", data / "densenet_exp_J.json", "--predictions", data / "densenet_exp_I.json")
    benchmarks(*SCORE, "--data", data, *both, "--out", tmp_path / "densenet")
    benchmarks(*SCORE, "--predictions", data / "stats_expH_mturk.mat", "--out", tmp_path / "people")
    out = tmp_path / "report"
    benchmarks("report", *(tmp_path / name for name in ("I", "J", "densenet", "people")), "--out", out)

    summary = pd.read_csv(out / "summary.csv").set_index(["model", "size_bin", "condition"])
    for model in TABLE_2:
        cells = summary.loc[[(model, size, name) for size in (1, 2, 3, 4) for name in ("NC", "CG", "IG", "MC")]]
        assert " ".join(f"{100 * value:.1f}" for value in cells.accuracy) == TABLE_2[model]
        assert " ".join(f"{100 * value:.1f}" for value in cells["sem"]) == TABLE_2_SEM[model]
    correlation = pd.read_csv(out / "correlation.csv").set_index("model")
    assert correlation.r.to_dict() == pytest.approx({"crtnet": 0.935, "densenet": 0.822}, abs=0.001)
    paired = pd.read_csv(out / "paired.csv").set_index(["model", "condition", "size_bin"])
    row = paired.loc["crtnet", "CG", "1"]
    assert (row.lost, row.gained, round(row.p_sets, 3)) == (54, 34, 0.042)


def write_annotations(path, types):
    images = [{"id": n, "file_name": f"trial_2_17_9_screen2_imgtype_{kind}.jpg"} for n, kind in enumerate(types)]
    boxes = [{"id": n, "image_id": n, "category_id": 37, "bbox": [1, 1, 5, 5]} for n in range(len(types))]
    path.write_text(json.dumps({"images": images, "annotations": boxes, "categories": [{"id": 37, "name": "sheep"}]}))
    return path


def test_type_2_means_one_thing_in_each_folder(tmp_path):
    for part, types, folder in (("I", (8, 2), "keyframe_expA"), ("J", (1, 2), "keyframe_expH")):
        write_annotations(tmp_path / f"test_annotations_exp_{part}.json", types)
        (tmp_path / folder).mkdir()
    found = [(t.id, t.path.parent.name[-1], t.size_bin) for t in load_targets([tmp_path]).targets]
    assert found == [("NC-0", "A", "2"), ("MC-1", "A", "2"), ("CG-0", "H", "2"), ("IG-1", "H", "2")]


@pytest.mark.parametrize(
    ("types", "scores", "truth", "message"),
    [
        ((8, 2), "a_exp_J.json", "sheep", "no matching annotation"),
        ((2,), "a_exp_I.json", "sheep", "not a Cut-and-paste test file"),
        ((8, 2), "a_exp_I.json", "dog", "'dog' here but 'sheep'"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(benchmarks, tmp_path, types, scores, truth, message):
    annotations = write_annotations(tmp_path / "test_annotations_exp_I.json", types)
    (tmp_path / scores).write_text(json.dumps([[n, True, 0, truth, 0, "sheep"] for n in range(len(types))]))
    files = ("--annotations", annotations, "--predictions", tmp_path / scores)
    benchmarks(*SCORE, *files, "--out", tmp_path / "out", fails=message)
