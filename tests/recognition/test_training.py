import json
import os
import shutil
import signal
import socket
import subprocess
import sys

import pandas as pd
import pytest
import torch
from accelerate.state import AcceleratorState
from PIL import Image
from safetensors.torch import load_file

from ocd_benchmarks.recognition import recipes
from ocd_benchmarks.recognition.features import FeatureCache
from ocd_benchmarks.recognition.training import Trainer
from ocd_benchmarks.runs.format import read_run
from ocd_models import load_checkpoint

TINY = ("--backbone", "test_resnet", "--weights", "random", "--device", "cpu")
# Shrinks the presets' pictures. It is text so that other processes can run it too.
SHRINK = """
from dataclasses import replace
from ocd_benchmarks.recognition import recipes
recipes.PRESETS.update({
    preset: {name: replace(r, options={**r.options, "size": 64}) for name, r in models.items()}
    for preset, models in recipes.PRESETS.items()
})
"""
WITHOUT_REPORT = """
from ocd_benchmarks.recognition import folders
folders.write_run_report = lambda runs, out: None
"""
KILL_AFTER_STEP_3 = """
import os, signal
from ocd_benchmarks.recognition import training
training.SAVE_INTERVAL_S, training.SAVE_TIME_SHARE = 0, 1e9
step = training.Trainer._step
def step_or_die(self, *arguments):
    if self.history.steps == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    step(self, *arguments)
training.Trainer._step = step_or_die
"""


@pytest.fixture(autouse=True)
def small_pictures(monkeypatch):
    for preset, models in recipes.PRESETS.items():
        monkeypatch.setitem(recipes.PRESETS, preset, models)
    monkeypatch.setattr("ocd_benchmarks.reports.figures.PNG_DPI", 30)
    exec(SHRINK, {})


def start(prelude, *arguments, **environment):
    code = SHRINK + WITHOUT_REPORT + prelude + "\nfrom ocd_benchmarks.cli import main\nmain()"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True)


def normal_accuracy(folder):
    trials = read_run(folder).trials
    return trials.correct[trials.condition == "normal"].mean()


def same_weights(first, second):
    first, second = (load_file(folder / "model.safetensors") for folder in (first, second))
    return all(torch.equal(tensor, second[name]) for name, tensor in first.items())


def test_only_crtnet_solves_a_task_that_needs_context(make_dataset, benchmarks, tmp_path, no_report):
    normal = [("normal", 0, 1)]
    data = make_dataset(tmp_path / "data", sets=8, conditions=normal, only_context_tells=True)
    for model in ("crtnet", "densenet"):
        benchmarks("run", model, "--data", data, *TINY, "--batch-size", 8, "--out", tmp_path / model)
    assert normal_accuracy(tmp_path / "crtnet") >= 0.95
    assert normal_accuracy(tmp_path / "densenet") == 0.25


def test_a_run_leaves_a_report_and_a_checkpoint_that_others_can_use(
    dataset, benchmarks, coco_file, tmp_path, monkeypatch, request
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(dataset, recipes.DEFAULT_DATA)
    benchmarks("run", "crtnet", *TINY, "--epochs", 8, "--batch-size", 8)
    out = tmp_path / "runs" / "crtnet-test_resnet"
    page = (out / "report.html").read_text()
    assert "test_resnet" in page and "started from random weights" in page
    figures = {path.stem.partition("-crtnet")[0] for path in (out / "figures").glob("*.pdf")}
    assert {"accuracy", "attention", "positions", "confidence", "classes", "confusions"} <= figures
    assert normal_accuracy(out) == 1
    checkpoint, history = out / "model.safetensors", pd.read_csv(out / "training.csv")
    best = history.sort_values(["val_accuracy", "val_loss"], ascending=[False, True]).epoch.iloc[0]
    assert read_run(out).info.details["selected"].startswith(f"epoch {best}:")
    assert load_checkpoint(checkpoint).labels == ("mug", "pie", "plate", "poundcake")

    request.getfixturevalue("no_report")
    benchmarks("evaluate", "--checkpoint", checkpoint, "--out", "again")
    pd.testing.assert_frame_equal(read_run("again").trials, read_run(out).trials)
    benchmarks("evaluate", "--checkpoint", checkpoint, "--data", coco_file(), "--out", "transfer")
    transfer = read_run("transfer")
    assert transfer.trials.label.value_counts().to_dict() == {"cup": 6, "cake": 6}
    assert transfer.info.details["classes to choose from"] == 2

    image = next((dataset / "test" / "images").glob("test-pie-1-normal*"))
    predict = ("predict", "--checkpoint", checkpoint, "--image", image, "--box")
    assert benchmarks(*predict, "73,57,14,14").startswith("pie")
    assert Image.open("attention.png").width > 100
    benchmarks(*predict, "73,57,14,14", fails="attention.png exists")
    benchmarks(*predict, "150,57,14,14", fails="reaches outside the 160x128 image")
    benchmarks(*predict, "1,2,3", fails="x,y,width,height")


def test_a_killed_run_resumes_to_the_same_weights(dataset, benchmarks, tmp_path, no_report, monkeypatch):
    flags = (
        "run",
        "crtnet",
        "--data",
        dataset,
        *TINY,
        "--trainable-blocks",
        1,
        "--epochs",
        3,
        "--batch-size",
        16,
    )
    killed = start(KILL_AFTER_STEP_3, *flags, "--out", tmp_path / "killed")
    killed.communicate()
    assert killed.returncode == -signal.SIGKILL
    benchmarks(*flags, "--seed", 1, "--out", tmp_path / "killed", fails="differs in its seed")

    steps, step = [], Trainer._step
    monkeypatch.setattr(Trainer, "_step", lambda self, *rest: steps.append(self.history.steps) or step(self, *rest))
    benchmarks(*flags, "--out", tmp_path / "killed")
    assert steps == [3, 4, 5]
    benchmarks(*flags, "--seed", 1, "--out", tmp_path / "other")
    monkeypatch.setattr(FeatureCache, "_compute", lambda *_: pytest.fail("features were computed twice"))
    benchmarks(*flags, "--out", tmp_path / "unbroken")
    assert same_weights(tmp_path / "killed", tmp_path / "unbroken")
    assert not same_weights(tmp_path / "other", tmp_path / "unbroken")
    assert not (tmp_path / "killed" / "unfinished").exists()


def test_two_processes_learn_what_one_does(dataset, benchmarks, tmp_path, no_report):
    flags = ("run", "crop-only", "--data", dataset, *TINY, "--epochs", 4, "--batch-size", 8)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    world = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    ranks = [start("", *flags, "--out", tmp_path / "two", RANK=n, LOCAL_RANK=n, **world) for n in "01"]
    try:
        printed = [rank.communicate(timeout=600)[0] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [0, 0]
    assert ["Report:" in text for text in printed] == [True, False]
    benchmarks(*flags, "--out", tmp_path / "one")
    one, two = (read_run(tmp_path / name) for name in ("one", "two"))
    assert two.info.details["hardware"].startswith("2 × cpu")
    pd.testing.assert_frame_equal(one.trials, two.trials, atol=1e-3)


@pytest.fixture
def fresh_accelerator():
    """Accelerate keeps one precision for a whole process."""
    AcceleratorState._reset_state(reset_partial_state=True)
    yield
    AcceleratorState._reset_state(reset_partial_state=True)


def test_mixed_precision_learns(dataset, benchmarks, tmp_path, no_report, fresh_accelerator):
    flags = ("--data", dataset, *TINY, "--epochs", 4, "--batch-size", 8, "--mixed-precision", "bf16")
    benchmarks("run", "crtnet", *flags, "--out", tmp_path / "out")
    assert read_run(tmp_path / "out").info.details["hardware"].endswith("bf16")
    assert normal_accuracy(tmp_path / "out") >= 0.75


@pytest.mark.parametrize(("model", "preset"), [("catnet", "quick"), ("faster-rcnn", "quick"), ("crtnet", "paper")])
def test_models_train_on_the_classes_that_coco_shares(
    dataset, benchmarks, coco_file, tmp_path, no_report, model, preset
):
    flags = ("--data", dataset, "--train-data", coco_file(), "--preset", preset, "--epochs", 1)
    benchmarks("run", model, *flags, *TINY, "--out", tmp_path / "out")
    assert load_checkpoint(tmp_path / "out" / "model.safetensors").labels == ("cup", "cake")
    run = read_run(tmp_path / "out")
    assert set(zip(run.trials.class_name, run.trials.label, strict=True)) == {
        ("mug", "cup"),
        ("pie", "cake"),
        ("poundcake", "cake"),
    }
    assert run.info.details["trained on"].startswith("10 targets")


def test_ablations_share_their_trainable_layers_and_schedule(dataset, benchmarks, tmp_path, no_report, monkeypatch):
    monkeypatch.setattr("ocd_benchmarks.recognition.report.build._sections", lambda runs, out: [])
    flags = ("--data", dataset, *TINY, "--epochs", 1, "--batch-size", 16)
    benchmarks("run", "ablations", *flags, "--out", tmp_path / "out")
    runs = [read_run(tmp_path / "out" / name) for name in recipes.ABLATIONS]
    assert {(run.info.details["trainable encoder"], run.info.details["schedule"]) for run in runs} == {
        ("the last 1 block(s)", runs[0].info.details["schedule"])
    }
    assert len({tuple(run.trials.probability) for run in runs}) == 5
    assert pd.read_csv(tmp_path / "out" / "summary.csv").model.nunique() == 5
    assert "is an ablation" not in (tmp_path / "out" / "report.html").read_text()
    frozen = ("--ablation", "no-detachment", "--trainable-blocks", 0)
    benchmarks("run", "crtnet", *flags, *frozen, fails="changes nothing in frozen encoders")


def edit_first(part, **values):
    return lambda coco: coco[part][0].update(values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (edit_first("annotations", bbox=[5, 5, 0, 9]), "the box [5, 5, 0, 9] is empty"),
        (edit_first("annotations", bbox=[150, 5, 20, 9]), "reaches outside the 160x128 image"),
        (edit_first("annotations", bbox=[1, 2, 3]), "annotations.0.bbox"),
        (edit_first("annotations", category_id=7), "unknown class 7"),
        (edit_first("annotations", id=1), "annotation id 1 is repeated"),
        (edit_first("annotations", image_id=99), "image id 99, which is missing"),
        (lambda coco: coco["annotations"][0].pop("id"), "annotations.0.id"),
        (edit_first("images", width=128, height=160), "is 160x128, not 128x160"),
        (lambda coco: coco["images"][2].update(file_name="gone.png"), "There is no image at"),
    ],
)
def test_bad_annotations_stop_the_run_before_training(dataset, benchmarks, coco_file, tmp_path, change, message):
    flags = ("--data", dataset, "--train-data", coco_file(change=change), "--out", tmp_path / "out")
    benchmarks("run", "crtnet", *flags, *TINY, fails=message)
    assert not (tmp_path / "out").exists()


def test_a_corrupt_test_image_stops_the_run_or_is_counted(dataset, benchmarks, tmp_path, no_report):
    data = shutil.copytree(dataset, tmp_path / "data")
    image = min((data / "test" / "images").iterdir())
    image.write_bytes(image.read_bytes()[:2000])
    flags = ("run", "crop-only", "--data", data, *TINY, "--epochs", 1, "--out", tmp_path / "out")
    assert "Training" not in benchmarks(*flags, fails=f"{image.name} is corrupt")
    assert "1 targets of data were left out" in benchmarks(*flags, "--skip-invalid")


def test_a_run_can_test_the_first_sets_of_each_class(make_dataset, benchmarks, coco_file, tmp_path, no_report):
    data = make_dataset(
        tmp_path / "data", classes=("mug", "pie"), sets=5, conditions=[("normal", 0, 1), ("size", 0, 2)]
    )
    command = ("run", "crop-only", *TINY, "--epochs", 1, "--out", tmp_path / "run")
    benchmarks(*command, "--data", data, "--sets", 6, fails="Give --sets from 1 to 5")
    benchmarks(*command, "--data", coco_file(), "--sets", 1, fails="Leave out --sets")

    assert "leaves out 8 images" in benchmarks(*command, "--data", data, "--sets", 3)
    sizes = read_run(tmp_path / "run").trials.groupby("set_id").size()
    assert sizes.to_dict() == {f"test-{name}-{number}": 2 for name in ("mug", "pie") for number in range(3)}
    benchmarks(*command, "--data", data, fails="differs in its test data")


def test_testing_on_the_training_images_is_flagged(benchmarks, coco_file, tmp_path, no_report):
    file = coco_file()
    flags = ("--data", file, "--train-data", file, *TINY, "--epochs", 1, "--out", tmp_path / "out")
    assert "18 test targets lie in images that training also used" in benchmarks("run", "crop-only", *flags)
    assert json.loads((tmp_path / "out" / "run.json").read_text())["dataset"]["format"] == "coco"
