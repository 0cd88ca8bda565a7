import re
import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from ocd_benchmarks.recognition import analysis
from ocd_benchmarks.recognition.report.build import _ablation_notes, _joined, console_lines, report_runs
from ocd_benchmarks.recognition.report.changes import _draw_curve
from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.reports.conditions import cell_labels, with_cells
from ocd_benchmarks.reports.folder import named_apart
from ocd_benchmarks.runs.format import Answer, make_run, write_run
from ocdgen.errors import OcdError

EXTRA = (("normal", 0, 1), ("gravity", 0.05, 1), ("gravity", 0.25, 1), ("upside-down", 0, 1))
SIZES = tuple(("size", 0, scale) for scale in (0.5, 2, 4))


@pytest.fixture(autouse=True)
def small_figures(monkeypatch):
    monkeypatch.setattr("ocd_benchmarks.reports.figures.PNG_DPI", 30)


def model_run(data, is_right, name="net", **options):
    answers = [
        Answer(name, t.id, t.class_name if is_right(t) else "plate", is_right(t), probability=0.5) for t in data.targets
    ]
    return make_run(name, "model", data, answers, **options)


@pytest.fixture(scope="module")
def doses(make_dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("doses")
    config = {"lifts_m": [0.05, 0.25], "scales": [0.5, 2, 4]}
    return load_targets([make_dataset(folder, ("mug", "pie"), 8, 0, EXTRA + SIZES, config=config)])


def test_only_the_papers_doses_are_pooled(doses):
    trials = with_cells(model_run(doses, lambda t: True).trials)
    counts = {}
    for row in analysis.summarize("net", trials):
        counts[row["condition"]] = counts.get(row["condition"], 0) + row["n"]
    expected = {
        "normal": 16,
        "gravity 0.05 m": 16,
        "gravity": 16,
        "size ×0.5": 16,
        "size": 32,
        "upside-down": 16,
    }
    assert list(counts.items()) == list(expected.items())
    assert list(cell_labels(trials).values())[1:5] == ["gravity 0.05 m", "gravity 0.25 m", "size ×0.5", "size ×2, 4"]


def test_answers_that_depend_on_the_class_alone_give_equal_cells(doses):
    data = doses.keeping(t for t in doses.targets if not (t.class_name == "pie" and t.dose in (0.5, 4)))
    run = model_run(data, lambda t: t.class_name == "mug")
    rows = {row["condition"]: row for row in analysis.by_condition("net", with_cells(run.trials))}
    assert (rows["size"]["n"], rows["size"]["sets"]) == (24, 16)
    assert [row["accuracy"] for name, row in rows.items() if name != "size ×0.5"] == [0.5] * 5
    assert "100.0%  of 8 (normal has 100.0 in these sets)" in "\n".join(console_lines(run))
    large = data.keeping(t for t in data.targets if t.base_size_dva > 2)
    summary = analysis.summarize("net", with_cells(model_run(large, lambda t: t.class_name == "mug").trials))
    assert {row["accuracy"] for row in summary if row["condition"] != "size ×0.5"} == {0.5}


def test_changes_are_paired_by_set_and_binned_on_the_base_size(doses):
    run = model_run(doses, lambda t: not (t.dose == 4 and t.base_size_dva < 2))
    changes = analysis.paired_changes(with_cells(run.trials)).set_index(["condition", "size_bin"])
    assert set(run.trials[run.trials.dose == 4].size_bin) == {"large"}
    assert changes.change["size ×4"].to_dict() == {"all": -0.5, "small": -1, "large": 0}
    assert (changes.change["size ×2"] == 0).all()
    pooled = changes.loc["size ×4", "all"]
    assert (pooled.sets, pooled.lost, pooled.gained) == (16, 8, 0)
    assert pooled.low < -0.5 < pooled.high < 0
    assert (pooled.p_sets, pooled.p_holm) == pytest.approx((2 / 256, 6 * pooled.p))


def test_accuracy_bars_end_at_0_and_100_percent_and_change_bars_stay_whole():
    columns = ["dose", "sets", "baseline", "accuracy", "change", "low", "high"]
    rows = pd.DataFrame([(0.1, 9, 0.9, 1.0, 0.1, 0.0, 0.3), (0.5, 9, 0.9, 0.1, -0.8, -1.0, -0.6)], columns=columns)
    left, right = Figure().subplots(1, 2)
    _draw_curve(left, right, rows, 0.0, 0.0, {"color": "black"})
    for axes, ends in ((left, [90, 100, 0, 30]), (right, [0, 30, -100, -60])):
        assert [y for bar in axes.collections[0].get_segments() for _, y in bar] == pytest.approx(ends)


def test_people_are_averaged_by_image_before_pairing(doses):
    normal, lifted = doses.targets[0], doses.targets[2]
    answers = [Answer("a", normal.id, "mug", True), Answer("b", normal.id, "jar", False)]
    answers += [Answer("c", lifted.id, "cup", True), Answer("a", doses.targets[-1].id, "pie", True)]
    changes = analysis.paired_changes(with_cells(make_run("people", "human", doses, answers).trials))
    assert changes[["condition", "sets", "change"]].iloc[0].tolist() == ["gravity 0.25 m", 1, 0.5]
    assert set(changes.condition) == {"gravity 0.25 m"}


def test_taking_the_target_away_is_no_flip_by_context(make_dataset, tmp_path):
    conditions = (("normal", 0, 1), ("co-occurrence", 0, 1), ("no-target", 0, 1))
    run = model_run(load_targets([make_dataset(tmp_path, ("mug",), 2, 0, conditions)]), lambda t: "normal" in t.id)
    assert analysis.flipped_sets(run.trials).condition.tolist() == ["co-occurrence"] * 2


def test_figure_5_averages_over_classes():
    trials = pd.DataFrame({"label": list("aaab"), "correct": [True, True, True, False]})
    assert analysis.class_mean(trials) == pytest.approx((0.5, 0.5 / 2**0.5, 2))


def test_a_report_shows_people_beside_models_without_the_dataset(dataset, tmp_path, benchmarks):
    data = load_targets([shutil.copytree(dataset, tmp_path / "data")])
    write_run(tmp_path / "net", model_run(data, lambda t: t.size_bin == "large" and t.condition != "gravity"))
    said = [
        Answer(person, t.id, "<script>=1+1", t.size_bin == "large" and t.condition != "gravity")
        for t in data.targets
        for person in ("p1", "p2")
    ]
    write_run(tmp_path / "scripted", make_run("<b>scripted", "human", data, said))
    shutil.rmtree(tmp_path / "data")
    out = tmp_path / "report"
    benchmarks("report", tmp_path / "net", tmp_path / "scripted", "--out", out)

    page = (out / "report.html").read_text()
    assert "<script" not in page and "<b>" not in page and "&lt;script&gt;=1+1" in page
    assert not re.search(r"(src|href)=\"(?!data:|#)", page)
    assert "no longer where the run found them" in page and "Sizes are those on screen" not in page
    assert page.index('class="headline"') < page.index("<figure>") < page.index("<table>") < page.index("<section")
    assert "nothing here reproduces its figures" in page and "pilot" in page and "drawn backend" in page
    summary = pd.read_csv(out / "summary.csv")
    assert list(summary.columns) == ["model", "condition", "size_bin", "n", "accuracy", "sem"]
    own = summary[summary.model == "net"].set_index(["condition", "size_bin"])
    assert ("size", "small") not in own.index
    assert own.loc["normal", "large"].tolist() == ["net", 4, 1, 0]
    assert pd.read_csv(out / "correlation.csv")[["cells", "r"]].iloc[0].tolist() == pytest.approx([11, 1])
    assert pd.read_csv(out / "predictions.csv").model.value_counts().tolist() == [128, 64]
    pictures = {path.stem for path in (out / "figures").glob("*.png")}
    assert {"effects", "accuracy", "accuracy-paper-classes", "paired-change", "dose-size", "confidence"} <= pictures
    assert pictures == {path.stem for path in (out / "figures").glob("*.pdf")}


def test_natural_images_get_figure_5_and_a_new_report_replaces_only_its_own(coco_file, tmp_path):
    for name in ("coco", "unrel"):
        data = load_targets([coco_file(name)], condition=name)
        write_run(tmp_path / f"run-{name}", model_run(data, lambda t: t.class_name == "cup", name_given=True))
    write_run(tmp_path / "other", model_run(data, lambda t: True, "other"))
    out = tmp_path / "report"
    report_runs([tmp_path / "run-coco", tmp_path / "run-unrel"], out)
    summary = pd.read_csv(out / "summary.csv")
    assert summary[["model", "condition"]].to_numpy().tolist() == [["net", "coco"], ["net", "unrel"]]
    (out / "figures" / "mine.png").touch()
    report_runs([tmp_path / "other"], out)
    names = {path.stem for path in (out / "figures").iterdir()}
    assert {"mine", "natural-images", "classes-other"} <= names and "classes-net" not in names
    with pytest.raises(OcdError, match="holds a run"):
        report_runs([tmp_path / "run-coco"], tmp_path / "other")


@pytest.mark.parametrize(
    "arrays",
    [
        {"attention": np.ones((2, 6, 7, 7))},
        {"attention": np.ones((2, 7)), "ids": ["a", "b"]},
        {"attention": np.full((1, 6, 7, 7), np.nan), "ids": ["a"]},
        {"position_similarity": np.ones((5, 5))},
        {"ids": np.array([{}], dtype=object)},
    ],
)
def test_attention_maps_that_cannot_be_drawn_are_refused_with_the_remedy(doses, tmp_path, arrays):
    write_run(tmp_path / "net", model_run(doses, lambda t: True))
    np.savez(tmp_path / "net" / "attention.npz", **arrays)
    with pytest.raises(OcdError, match=r"attention\.npz is damaged\. Delete it"):
        report_runs([tmp_path / "net"], tmp_path / "report")


def test_runs_of_one_name_stay_apart(doses):
    run = model_run(doses, lambda t: True)
    assert [other.name for other in named_apart([run, run])] == ["net", "2: net"]


@pytest.mark.parametrize(("identities", "models"), [(("", ""), 2), (("a", "b"), 2), (("a", "a"), 1)])
def test_runs_that_happen_to_share_a_name_are_joined_only_if_the_weights_are_the_same(coco_file, identities, models):
    runs = [
        model_run(load_targets([coco_file(name)], condition=name), lambda t: True, identity=identity)
        for name, identity in zip(("coco", "unrel"), identities, strict=True)
    ]
    assert len(_joined(runs)) == models


def test_an_ablation_without_its_match_is_flagged(doses):
    def run(ablation, blocks):
        return model_run(doses, lambda t: True, details={"ablation": ablation, "trainable encoder": blocks})

    assert _ablation_notes([run("none", "none"), run("no-detachment", "all")])
    assert not _ablation_notes([run("none", "all"), run("no-detachment", "all")])
