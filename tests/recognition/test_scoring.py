import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.io import savemat

from ocd_benchmarks.recognition.labels import paper_labels, share_classes
from ocd_benchmarks.recognition.scoring import score_predictions
from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.runs.format import read_run
from ocd_benchmarks.runs.targets import TargetSet
from ocd_benchmarks.runs.vocabulary import Vocabulary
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


def test_no_answer_is_a_wrong_answer(score, targets):
    """A detector's misses, removed or left blank, must not turn its worst condition into its best."""
    missed = [target.id for target in targets if target.condition == "gravity"][:6]
    lines = [f"{t.id},{t.class_name}" for t in targets if t.id not in missed] + [f"{missed[0]},", f"{missed[1]},NA"]
    run = score(lines, "--allow-missing")
    assert run.trials.groupby("condition").correct.mean().to_dict().items() >= {"gravity": 0.25, "normal": 1}.items()
    assert set(run.trials.id[run.trials.outcome == "no-answer"]) == set(missed)
    assert run.info.notes == ["6 of 64 trials have no answer, and count as wrong."]


def test_other_results_are_replaced_only_when_asked(score, right, targets):
    score(right)
    score(right)
    mugs = [f"{target.id},mug" for target in targets]
    score(mugs, fails="differs in its predictions")
    assert score(mugs, "--overwrite").trials.correct.mean() == 0.25


def test_only_the_stated_labels_decide_which_images_are_marked(score, targets):
    lines = [f"{t.id},{'cup' if t.class_name == 'mug' else 'cake'}" for t in targets]
    run = score(lines)
    assert (len(run.trials), run.trials.correct.mean()) == (64, 0.75) and "--labels coco" in run.info.notes[0]
    run = score(lines, "--labels", "coco", "--overwrite")
    assert run.trials.correct.all() and set(run.trials.class_name) == {"mug", "pie", "poundcake"}
    assert run.info.unnamed_classes == ["plate"]


def test_chosen_conditions_are_scored_with_normal(score, targets):
    rows = [f"{target.id},mug" for target in targets if target.condition in ("normal", "gravity")]
    assert len(score(rows, "--conditions", "Gravity").trials) == len(rows) < len(targets)
    score(rows, "--conditions", "gravty", fails="Did you mean 'gravity'")


def test_a_coco_model_may_answer_a_class_that_this_dataset_lacks(score, targets):
    run = score([f"{t.id},{'cup' if t.class_name == 'mug' else 'zebra'}" for t in targets], "--labels", "coco")
    assert run.trials.correct.mean() == pytest.approx(1 / 3)


def test_every_listed_name_is_right_for_its_class():
    data = TargetSet("ocdgen", Path(), (), {name: entry.names[0] for name, entry in catalog().items()})
    vocabulary = Vocabulary(data)
    for name, entry in catalog().items():
        for word in (name, *entry.names):
            assert name in vocabulary.classes_named(word.upper())
            assert name in vocabulary.classes_in(f"The object in the red box is probably a small {word}.")
        assert not entry.coco_name or name in vocabulary.classes_named(entry.coco_name)


@pytest.mark.parametrize(
    ("sentence", "named"),
    [
        ("It looks like a red Apple.", "apple"),
        ("Not a mug, but a bowl", "dishbowl"),
        ("A peach-coloured towel.", "towel"),
        ("an apple-shaped candle", "candle"),
        ("A candle shaped like an apple", "candle"),
        ("A lime green mug next to a plate", "mug"),
        ("A mouse pad.", None),
        ("A mug or a bowl", None),
    ],
)
def test_a_sentence_names_the_thing_and_not_what_describes_it(sentence, named):
    data = TargetSet("ocdgen", Path(), (), {name: entry.names[0] for name, entry in catalog().items()})
    assert Vocabulary(data).classes_in(sentence) == {named} - {None}


def test_a_data_frame_scores_like_its_file_and_brings_log_probabilities(dataset, targets, tmp_path):
    frame = pd.DataFrame({"id": [t.id for t in targets], "prediction": [t.class_name for t in targets]})
    frame = frame.assign(true_score=np.float32(0.5)).set_index("id")
    run = score_predictions(dataset, frame, tmp_path / "mine", sets=np.int64(1), labels=np.array(["mug", "pie"]))
    assert (run.name, len(run.trials), run.info.unnamed_classes) == ("mine", 16, ["plate", "poundcake"])
    assert run.trials.correct.all() and np.allclose(run.trials.log_probability, np.log(0.5), atol=1e-4)


@pytest.mark.parametrize(("labels", "mug", "pie"), [("imagenet", 504, 964), ("coco", 47, 90)])
def test_numbers_may_be_imagenets_or_cocos(score, targets, labels, mug, pie):
    run = score([f"{t.id},{mug if t.class_name == 'mug' else pie}" for t in targets], "--labels", labels)
    assert set(run.trials.class_name[run.trials.correct]) == ({"mug", "pie"} if labels == "imagenet" else {"mug"})


def test_sentences_are_marked_and_unknown_words_are_wrong(score, targets):
    said = {"mug": "It looks like a red Cup.", "pie": "An apple pie on a plate", "plate": "Frisbee", "poundcake": "=?"}
    run = score([f"{t.id},{said[t.class_name]}" for t in targets], "--free-text", header="id,answer")
    first = run.trials.groupby("class_name").first()
    assert first.correct.to_dict() == {"mug": True, "pie": True, "plate": False, "poundcake": False}
    assert list(first.loc["mug", ["prediction", "text"]]) == ["mug", said["mug"]]
    assert "32 of 64 answers name no one class" in run.info.notes[0] and "'Frisbee' (16)" in run.info.notes[0]


def test_a_probability_may_be_rounded_past_one(score, right):
    assert set(score([f"{line},1.00001" for line in right], header="id,prediction,probability").trials.probability) == {
        1
    }
    score([f"{line},87" for line in right], header="id,prediction,probability", fails="from 0 to 1")


@pytest.mark.parametrize("first", [0, 1])
def test_numbers_count_as_in_the_exports_or_the_annotations(score, targets, first):
    classes = ["mug", "pie", "plate", "poundcake"]
    assert score([f"{t.id},{classes.index(t.class_name) + first}.0" for t in targets]).trials.correct.all()


def test_numbers_that_fit_both_ways_are_not_guessed(score, targets):
    ones = [f"{target.id},1" for target in targets]
    score(ones, fails="indices (0 is mug) or category ids (1 is mug)")
    score([f"{target.id},7" for target in targets], fails="7 numbers none of the 4 classes")
    assert set(score(ones, "--numbering", "index").trials.prediction) == {"pie"}


def test_a_prediction_for_a_crowd_is_passed_over(score, coco_file):
    file = coco_file(change=lambda coco: coco["annotations"][0].update(iscrowd=1))
    run = score([f"{n},{('cup', 'cake', 'zebra')[n % 3]}" for n in range(18)], data=file)
    assert run.trials.correct.sum() == len(run.trials) == 17 and "crowd" in run.info.notes[0]


def test_masks_marked_as_crowds_and_invalid_boxes_can_be_scored(score, coco_file):
    def brush(coco):
        coco["annotations"] = [entry | {"iscrowd": 1} for entry in coco["annotations"]]
        coco["annotations"][0]["bbox"] = None

    file, lines = coco_file(change=brush), [f"{n},{('cup', 'cake', 'zebra')[n % 3]}" for n in range(18)]
    score(lines, "--skip-invalid", data=file, fails="--keep-crowds")
    assert list(score(lines, "--skip-invalid", "--keep-crowds", data=file).trials.correct) == [True] * 17


def test_files_as_pandas_and_r_write_them(score, benchmarks, dataset, targets, tmp_path):
    table = pd.DataFrame({"id": [t.id for t in targets], "prediction": [None, *(t.class_name for t in targets[1:])]})
    table.to_csv(tmp_path / "a.csv")
    table.to_json(tmp_path / "b.json", orient="records")
    table.to_json(tmp_path / "c.jsonl", orient="records", lines=True)
    rows = [f'"{n}";"{t.id}";{t.class_name if n else "NA"};{"0,5" if n else "NA"}' for n, t in enumerate(targets)]
    (tmp_path / "d.csv").write_text("\n".join(['"";"id";"prediction";"probability"', *rows]))
    for name in ("a.csv", "b.json", "c.jsonl", "d.csv"):
        benchmarks("score", "--data", dataset, "--predictions", tmp_path / name, "--out", tmp_path / name[0])
        assert list(read_run(tmp_path / name[0]).trials.correct) == [False] + [True] * 63


def test_coco_results_are_hits_mislabels_and_misses(benchmarks, coco_file, tmp_path):
    def found(image, category, score, box=(1, 21, 40, 30)):
        return {"image_id": image, "category_id": category, "bbox": box, "score": score}

    def cups(results, *flags, fails=None):
        (tmp_path / "results.json").write_text(json.dumps(results))
        files = ("--data", file, "--predictions", tmp_path / "results.json", "--out", tmp_path / "out")
        benchmarks("score", *files, "--overwrite", *flags, fails=fails)
        return None if fails else read_run(tmp_path / "out").trials.query("class_name == 'cup'")

    file = coco_file()
    results = [
        found(0, 0, 0.9),
        found(1, 20, 0.8),
        found(1, 0, 0.6),
        found(2, 0, 0.3),
        found(3, 0, 1, (30, 20, 40, 30)),
    ]
    trials = cups(results)
    assert list(trials.outcome) == ["hit", "mislabel", "miss", "miss", "miss", "miss"]
    assert list(trials.true_score) == [0.9, 0.6, 0.3, 0, 0, 0] and trials.correct.sum() == 1
    assert list(cups(results, "--threshold", 0.2).outcome)[2] == "hit"
    cups([found(0, 47, 0.9)], fails="add --labels coco")
    assert cups([found(0, 47, 0.9)], "--labels", "coco").outcome.iloc[0] == "hit"


def test_a_file_name_does_not_say_whose_answers_they_are(score, right):
    first, second = score(right).info, score(right, "--name", "mine").info
    assert not first.same_subject(first) and not first.same_subject(second) and second.same_subject(second)


def test_a_null_in_the_authors_files_is_a_wrong_answer(benchmarks, coco_file, tmp_path):
    names = ("cup", "cake", "zebra")
    rows = [[n, 1, 1, names[n % 3], 1, names[n % 3]] for n in range(18)]
    rows[4][1], rows[4][4], rows[4][5] = 0, None, None
    file = tmp_path / "exp_I_individual_scores.json"
    file.write_text(json.dumps(rows))
    benchmarks("score", "--data", coco_file(), "--predictions", file, "--out", tmp_path / "out")
    run = read_run(tmp_path / "out")
    assert list(run.trials.id[~run.trials.correct]) == ["4"] and run.name.startswith(tmp_path.name)


def test_pictures_written_for_elsewhere_come_back_in_their_views(benchmarks, dataset, targets, tmp_path):
    options = ("--data", dataset, "--view", "masked", "--blur", "0,3", "--same-target", "--sets", 1)
    printed = benchmarks("views", *options, "--out", tmp_path / "views").splitlines()[-1]
    lines = [json.loads(line) for line in (tmp_path / "views" / "questions.jsonl").read_text().splitlines()]
    by_colour = {(220, 40, 40): "a mug", (40, 200, 40): "a pie"}
    answers = [
        {"id": line["id"], "answer": by_colour.get(Image.open(tmp_path / "views" / line["image"]).getpixel((2, 2)))}
        for line in lines
    ]
    assert not any(word in line["image"] + line["question"] for line in lines for word in ("mug", "normal"))
    (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, answers)))
    flags = ("--predictions", tmp_path / "answers.jsonl", "--free-text", "--out", tmp_path / "out")
    benchmarks("score", "--data", dataset, *flags, fails="is of a further view")
    benchmarks(*shlex.split(printed.replace("ANSWERS.jsonl", str(flags[1])))[1:], *flags[3:])
    run = read_run(tmp_path / "out")
    assert (len(run.trials), run.trials.correct.mean(), run.other_trials.correct.mean()) == (32, 0.5, 0.5)
    assert run.info.view.label == "masked, same target" and set(run.other_trials.blur) == {3}
    benchmarks("views", "--data", dataset, "--out", tmp_path / "views", fails="holds other pictures")


def test_coco_files_are_scored_by_annotation_id(score, coco_file):
    file = coco_file(change=lambda coco: coco["annotations"][1].update(id=1.0))
    run = score([f"{n}.0,{('mug', 'pie', 'cup')[n % 3]}" for n in range(18)], data=file)
    assert run.trials.groupby("class_name").correct.mean().to_dict() == {"cup": 1, "cake": 1, "zebra": 0}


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
