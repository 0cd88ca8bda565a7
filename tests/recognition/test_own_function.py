"""`benchmarks run python`: every form of answer, the benchmark's two controls, and going on after a kill."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from ocd_benchmarks import recognition
from ocd_benchmarks.recognition import read_run, run_outside_model
from ocd_benchmarks.recognition.effects import effects_of
from ocd_benchmarks.recognition.sources.load import load_targets
from ocdgen.errors import OcdError

pytestmark = pytest.mark.usefixtures("no_report")
CLASSES = ("mug", "pie", "plate", "poundcake")
COLOURS = np.array([(220, 40, 40), (40, 200, 40), (40, 40, 220), (230, 220, 40)])
CONDITIONS = (("normal", 0, 1), ("co-occurrence", 0, 1))
SETS, MISLEADING, DARK = 10, 3, 5


@pytest.fixture(scope="module")
def planted(make_dataset, tmp_path_factory):
    """A scene has its class's colour. In `co-occurrence`, three of ten have another's, and five dim the target."""
    folder = make_dataset(tmp_path_factory.mktemp("planted"), CLASSES, SETS, train=0, conditions=CONDITIONS)
    for target in load_targets(folder).targets:
        index, number, odd = CLASSES.index(target.class_name), int(target.set_id[-1]), target.condition != "normal"
        image = Image.new("RGB", target.image_size, tuple(COLOURS[index - (odd and number < MISLEADING)]))
        light = 0.2 if odd and number >= SETS - DARK else 1 - number / 100
        x, y, width, height = target.box
        image.paste(tuple((COLOURS[index] * light).astype(int)), (x, y, x + width, y + height))
        image.save(target.path)
    return folder


@pytest.fixture
def run(planted, tmp_path):
    def call(predict, testing=None, **options):
        testing = recognition.Testing(
            planted, show_progress=False, **({"sets": 1, "same_target": False} | (testing or {}))
        )
        return run_outside_model("python", predict, tmp_path / "out", testing, **options)

    return call


def seen(image, box):
    """The class whose colour is nearest, just inside the box's corner."""
    return int(np.linalg.norm(COLOURS - image.getpixel((box[0] + 2, box[1] + 2)), axis=1).argmin())


def in_bright_light(image, box):
    return max(image.getpixel((box[0] + 2, box[1] + 2))) > 100


def test_a_model_that_sees_only_the_masked_target_has_an_effect_of_exactly_zero(run):
    def hue(image):
        return COLOURS @ np.mean(image, axis=(0, 1)) / np.linalg.norm(COLOURS, axis=1)

    def predict(images, boxes):
        pairs = zip(images, boxes, strict=True)
        return [np.roll(hue(image), int(not in_bright_light(image, box))) for image, box in pairs]

    views = {"view": "masked", "blur": (0, 3), "sets": None, "same_target": None}
    effects = effects_of(run(predict, views)).set_index("same_target")
    assert list(effects.effect[False]) == [50, 50] and (effects.log_probability_effect[False] > 0).all()
    assert effects.loc[True, ["effect", "log_probability_effect"]].to_numpy().tolist() == [[0, 0], [0, 0]]


def test_a_planted_reliance_on_the_scene_is_recovered_apart_from_the_light(run):
    def predict(images, boxes):
        pairs = zip(images, boxes, strict=True)
        return [seen(image, (0, 0)) if in_bright_light(image, box) else None for image, box in pairs]

    rendered, same = effects_of(run(predict, {"sets": None, "same_target": None})).itertuples()
    assert (rendered.effect, same.effect) == pytest.approx((100 * (MISLEADING + DARK) / SETS, 100 * MISLEADING / SETS))
    assert 0 < same.low < same.effect < same.high < rendered.effect


def corners(box):
    return {"xmin": box[0], "ymin": box[1], "xmax": box[0] + box[2], "ymax": box[1] + box[3]}


FORMS = {
    "name": lambda n, box: ("Coffee Mug", "TART", "dinner_plate", "pound cake")[n],
    "sentence": lambda n, box: f"It looks like a red {CLASSES[n].title()}, on a table.",
    "index": lambda n, box: np.int64(n),
    "logits": lambda n, box: np.where(np.arange(4) == n, 3, -np.inf),
    "scores by name": lambda n, box: {CLASSES[n]: np.float32(0.2), CLASSES[n - 1]: 0.1, "zebra": 0.7},
    "scores by index": lambda n, box: {n: 0.9, (n + 1) % 4: 0.1},
    "series": lambda n, box: pd.Series({CLASSES[n - 1]: 0.1, CLASSES[n]: 0.9}),
    "pipeline's classes": lambda n, box: [{"label": CLASSES[n], "score": 0.6}],
    "detections": lambda n, box: [{"label": CLASSES[n], "score": 0.9, "box": np.array(box)}],
    "pipeline's detections": lambda n, box: [{"label": CLASSES[n], "score": 0.9, "box": corners(box)}],
}


@pytest.mark.parametrize("form", FORMS)
def test_right_answers_score_100_percent_in_any_form(run, form):
    def predict(images, boxes):
        return (FORMS[form](seen(image, box), box) for image, box in zip(images, boxes, strict=True))

    trials = run(predict, {"margin": 2} if "detections" in form else {}).trials
    assert len(trials) == 8 and trials.correct.all()


@pytest.mark.parametrize("words", [False, True])
def test_imagenets_outputs_are_mapped_by_synset(run, words):
    """Two weaker outputs are both a mug. Nothing in ImageNet is a pound cake."""
    outputs = ([504, 968], [964], [923], [0])
    names = {504: "coffee mug", 968: "cup", 964: "potpie", 923: "plate"}

    def predict(images, boxes):
        scores = np.zeros((len(images), 1000))
        for row, image, box in zip(scores, images, boxes, strict=True):
            row[[923, 1]] = 0.15, 0.5
            row[outputs[seen(image, box)]] += 0.1 + 0.1 * (seen(image, box) == 1)
        return (
            [f"{names[outputs[seen(*pair)][0]]}, more" for pair in zip(images, boxes, strict=True)] if words else scores
        )

    result = run(predict, labels="imagenet")
    assert result.info.unnamed_classes == ["poundcake"] and result.trials.correct.all() and len(result.trials) == 6
    assert words or result.trials.true_score[0] == pytest.approx(0.2 / 0.35, abs=1e-4)


def test_only_the_best_scores_give_no_log_probability(run):
    result = run(lambda images, boxes: [[{"label": "mug", "score": 0.6}, {"label": "pie", "score": 0.3}]] * len(images))
    assert result.trials.correct.mean() == 0.25 and result.trials.log_probability.isna().all()
    assert "no score for the true class" in result.info.notes[-1]


def test_a_detector_is_scored_as_hit_mislabel_or_miss_with_the_true_classs_score(run):
    def predict(images, boxes):
        answers = []
        for image, box in zip(images, boxes, strict=True):
            n = seen(image, box)
            scores = ({"mug": 0.9}, {"pie": 0.6, "zebra": 0.7}, {"plate": 0.4}, {})[n]
            answers.append([{"label": label, "score": score, "box": box} for label, score in scores.items()] or None)
        return answers

    first = run(predict).trials.groupby("class_name").first()
    assert list(first.outcome) == ["hit", "mislabel", "miss", "miss"] and list(first.true_score) == [0.9, 0.6, 0.4, 0]
    assert run(predict, threshold=np.float32(0.3), overwrite=True).trials.correct.mean() == 0.5


def detecting(box_of, label="mug"):
    return lambda images, boxes: [[{"label": label, "score": 1, "box": box_of(*box)}] for box in boxes]


@pytest.mark.parametrize(
    ("predict", "message"),
    [
        (lambda images, boxes: "mug", "one answer for each image"),
        (lambda images, boxes: [[0.1, 0.9]] * len(images), "4 scores in the order"),
        (lambda images, boxes: np.full((len(images), 4), np.nan), r"answered \[nan"),
        (lambda images, boxes: [-1] * len(images), "answered -1"),
        (detecting(lambda *box: box, 47), r"label \(a name\)"),
        (detecting(lambda x, y, w, h: (x, y, x + w, y + h)), "seem to be two corners"),
        (detecting(lambda x, y, w, h: (x + w / 2, y + h / 2, w, h)), "seem to be a centre"),
        (detecting(lambda *box: np.divide(box, 160)), "seem to be fractions"),
    ],
)
def test_answers_that_would_be_marked_wrongly_are_refused(run, predict, message):
    with pytest.raises(OcdError, match=message):
        run(predict)


def test_no_answer_and_an_unknown_word_are_wrong_and_listed(run):
    def predict(images, boxes, questions):
        assert set(questions) == {"One of mug, pie, plate, pound cake?"}
        return pd.Series([("mug", None, "A frisbee.", "")[seen(*pair)] for pair in zip(images, boxes, strict=True)])

    result = run(predict, question="One of {classes}?", batch_size=np.int64(3))
    assert (len(result.trials), result.trials.correct.mean()) == (8, 0.25)
    assert "4 of 8 trials have no answer" in result.info.notes[1] and "'A frisbee.' (2)" in result.info.notes[2]


MODEL = """
import os, signal
from pathlib import Path
from helper import ANSWER
LOG = Path(__file__).with_name("asked.txt")

def predict(images, boxes):
    asked = len(LOG.read_text()) if LOG.exists() else 0
    if asked >= int(os.environ.get("DIE_AFTER", 999)):
        os.kill(os.getpid(), signal.SIGKILL)
    LOG.write_text("." * (asked + len(images)))
    return [ANSWER] * len(images)
"""


def write_model(folder, answer, code=MODEL):
    folder.mkdir(exist_ok=True)
    (folder / "helper.py").write_text(f"ANSWER = {answer!r}")
    (folder / "mine.py").write_text(code)
    return folder / "mine.py"


def test_a_killed_run_goes_on_where_it_was(benchmarks, planted, tmp_path, monkeypatch):
    file, out = write_model(tmp_path, "mug"), tmp_path / "out"
    command = ["run", "python", f"{file}:predict", "--data", planted, "--as-rendered", "--batch-size", "4"]
    with monkeypatch.context() as patch:
        patch.setenv("DIE_AFTER", "20")
        killed = subprocess.run([sys.executable, "-m", "ocd_benchmarks", *command, "--out", out], capture_output=True)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    saved = out / "replies.jsonl"
    saved.write_bytes(saved.read_bytes()[:-5])
    assert "Going on from 19 saved answers" in benchmarks(*command, "--out", out)
    resumed = len((tmp_path / "asked.txt").read_text())
    benchmarks(*command, "--out", tmp_path / "unbroken")
    assert resumed == len((tmp_path / "asked.txt").read_text()) - resumed + 1
    pd.testing.assert_frame_equal(read_run(out).trials, read_run(tmp_path / "unbroken").trials)


def test_saved_scores_are_not_mixed_with_those_of_other_weights(run):
    state = {"favourite": "mug", "calls": 0}

    def predict(images, boxes):
        state["calls"] += 1
        if state["calls"] == 3:
            raise KeyboardInterrupt
        return [{state["favourite"]: 1, "plate": 0}] * len(images)

    with pytest.raises(KeyboardInterrupt):
        run(predict, batch_size=2)
    state["favourite"] = "pie"
    assert set(run(predict, batch_size=2).trials.prediction) == {"pie"}


def test_two_models_keep_their_own_modules_and_leave_none_behind(run, tmp_path):
    path, arguments = list(sys.path), list(sys.argv)
    for answer in ("mug", "pie"):
        assert set(run(write_model(tmp_path / answer, answer), overwrite=True).trials.prediction) == {answer}
    assert (sys.path, sys.argv) == (path, arguments) and not {"helper", "mine"} & set(sys.modules)


def test_a_script_that_changes_its_working_folder_moves_nothing_else(benchmarks, planted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "import os\nos.chdir('lab')\npredict = lambda images, boxes: [open('helper.py').read()] * len(images)"
    benchmarks("run", "python", write_model(tmp_path / "lab", "pie", code), "--data", planted, "--sets", 1)
    assert set(read_run("runs/mine").trials.prediction) == {"pie"} and Path.cwd() == tmp_path


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def predict(images, boxes):\n    1 / 0", "mine.py, line 2: ZeroDivisionError"),
        ("def predict(:", "SyntaxError"),
        ("import no_such_library", "mine.py, line 1: ModuleNotFoundError"),
        ("def other(): ...", "has no function 'predict'"),
    ],
)
def test_a_fault_in_the_users_file_is_one_line(benchmarks, planted, tmp_path, code, message):
    file = write_model(tmp_path, "mug", code)
    benchmarks("run", "python", file, "--data", planted, "--sets", 1, "--out", tmp_path / "out", fails=message)


def test_a_methods_paragraph_has_the_runs_own_settings_and_counts(run, benchmarks, tmp_path):
    def predict(images, boxes, questions):
        return ["It is a mug." if seen(*pair) == 0 else None for pair in zip(images, boxes, strict=True)]

    run(predict, {"sets": 2, "margin": (3, 1), "blur": (0, 5), "same_target": None}, question="What is it?")
    printed = benchmarks("methods", tmp_path / "out")
    facts = (
        *("16 images", "8 matched sets", "4 classes", "normal and co-occurrence", "box, widened 1 and 3 times"),
        *("sharp, and also reduced to 5 samples", "as rendered, and again with", "“What is it?”", "In 12 trials no"),
    )
    assert [fact for fact in facts if fact not in printed] == []
    assert "When pigs fly" in printed and "Peyre" not in printed
