import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from ocd_benchmarks.recognition.labels import paper_labels, share_classes
from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.runs.format import read_run
from ocdgen.catalog import catalog

pytestmark = pytest.mark.usefixtures("no_report")


@pytest.fixture
def score(benchmarks, dataset, tmp_path):
    """Score lines of CSV against the dataset, and return the trials."""

    def run(lines, *flags, header="id,prediction", data=dataset, fails=None):
        (tmp_path / "mine.csv").write_bytes("\n".join([header, *lines]).encode())
        files = ("--data", data, "--predictions", tmp_path / "mine.csv", "--out", tmp_path / "out")
        benchmarks("score", *files, *flags, fails=fails)
        return None if fails else read_run(tmp_path / "out")

    return run


@pytest.fixture
def targets(dataset):
    return load_targets([dataset]).targets


@pytest.fixture
def right(targets):
    return [f"{target.id},{target.class_name}" for target in targets]


def test_predictions_are_joined_by_id_not_by_order(score, targets):
    lines = [f"{t.id},{'plate' if t.condition == 'gravity' else t.class_name}" for t in reversed(targets)]
    run = score(lines)
    wrong = run.trials[~run.trials.correct]
    assert (run.name, set(wrong.condition), len(wrong)) == ("mine", {"gravity"}, 6)


def test_a_spreadsheets_file_reads_like_a_clean_one(score, targets):
    spelt = {"poundcake": "Pound\u00a0Cake"}
    lines = [f" {t.id.upper()} ;{spelt.get(t.class_name, t.class_name.title())};x\r" for t in targets]
    assert score([*lines, ";;"], header="\ufeffMy model\r\nID;Prediction;Notes\r").trials.correct.all()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda lines: lines[1:], "1 of 64 test targets have no prediction"),
        (lambda lines: [*lines, lines[0]], "is repeated"),
        (lambda lines: [*lines, "nope,mug"], "'nope' is not a test target"),
        (lambda lines: [lines[0] + "g", *lines[1:]], "line 2: Unknown class 'mugg'. Did you mean 'mug'?"),
        (lambda lines: [",mug", *lines], "'id' is empty"),
    ],
)
def test_bad_predictions_get_a_clear_message(score, right, tmp_path, edit, message):
    score(edit(right), fails=message)
    assert not (tmp_path / "out").exists()


def test_missing_predictions_are_counted_when_allowed(score, right):
    run = score(right[3:], "--allow-missing")
    assert (len(run.trials), run.info.notes) == (61, ["3 test targets have no prediction."])


def test_other_results_are_replaced_only_when_asked(score, right, targets):
    score(right)
    score(right)
    mugs = [f"{target.id},mug" for target in targets]
    score(mugs, fails="differs in its predictions")
    assert score(mugs, "--overwrite").trials.correct.mean() == 0.25


def test_predictions_in_cocos_names_are_scored_on_the_shared_classes(score, targets):
    run = score([f"{t.id},{'cup' if t.class_name == 'mug' else 'cake'}" for t in targets])
    assert run.trials.correct.all() and set(run.trials.class_name) == {"mug", "pie", "poundcake"}
    assert "16 test targets were left out" in run.info.notes[0]


def test_a_coco_model_may_answer_a_class_that_this_dataset_lacks(score, targets):
    run = score([f"{t.id},{'cup' if t.class_name == 'mug' else 'cell phone'}" for t in targets])
    assert run.trials.correct.mean() == pytest.approx(1 / 3)


def test_coco_files_are_scored_by_annotation_id(score, coco_file):
    file = coco_file(change=lambda coco: coco["annotations"][1].update(id=1.0))
    run = score([f"{n}.0,{('mug', 'pie', 'cup')[n % 3]}" for n in range(18)], data=file)
    assert run.trials.groupby("label").correct.mean().to_dict() == {"cup": 1, "cake": 1, "zebra": 0}


def test_pie_and_poundcake_are_summed_and_other_outputs_dropped():
    labels = ["mug", "pie", "poundcake", "plate"]
    shared = share_classes(labels, ["cup", "cake", "zebra"])
    probabilities = shared.pool(np.log([[0.15, 0.1, 0.1, 0.65]]), labels)
    assert dict(zip(shared.names, probabilities[0], strict=True)) == pytest.approx({"cake": 4 / 7, "cup": 3 / 7})


def test_the_papers_16_classes_are_15_of_coco_stuff():
    shared = share_classes(paper_labels(), catalog())
    assert (len(shared.of_class), len(shared.names)) == (16, 15)
    assert len(share_classes(catalog(), catalog()).names) == 36
    assert paper_labels()[:2] == ("wine glass", "cup")


def test_unrel_boxes_count_from_one_and_rotated_images_are_left_out(tmp_path):
    def cells(*structs):
        column = np.empty((len(structs), 1), dtype=object)
        column[:, 0] = structs
        return column

    bike, dog = ({"category": name, "box": np.array([[3, 1, 274, 419]], np.uint16)} for name in ("bike", "dog"))
    entries = [("1.jpg", cells(bike, dog)), ("2.jpg", cells(dog)), ("3.jpg", cells(dog)), ("4.jpg", cells())]
    savemat(
        tmp_path / "annotations.mat",
        {"annotations": cells(*({"filename": f, "objects": o} for f, o in entries))},
    )
    (tmp_path / "images").mkdir()
    rotated = Image.Exif()
    rotated[0x0112] = 6
    Image.new("RGB", (274, 438)).save(tmp_path / "images" / "3.jpg", exif=rotated)
    data = load_targets([tmp_path])
    assert [target.id for target in data.targets] == ["unrel-1-1", "unrel-1-2", "unrel-2-1"]
    assert data.targets[0].box == (2, 0, 272, 419)
    assert "EXIF" in data.notes[0]
    assert share_classes(["bicycle", "dog", "cat"], data.classes).of_class == {
        "bike": "bicycle",
        "dog": "dog",
    }


def test_the_original_ocd_gets_the_papers_size_bins(shared_data):
    data = load_targets([shared_data / "ocd-sample"], "original-ocd", condition="normal")
    first = data.targets[0]
    assert (len(data), len(data.classes), first.size_bin, round(first.size_dva, 2)) == (60, 15, "small", 1.71)
    assert all(target.path.is_file() for target in data.targets)


def test_help_needs_no_heavy_library_and_scoring_no_torch():
    code = (
        "import sys, ocd_benchmarks.cli\n"
        "assert not {'numpy', 'pandas', 'torch'} & set(sys.modules)\n"
        "import ocd_benchmarks.recognition.scoring\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
