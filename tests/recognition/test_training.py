import errno
import json
import multiprocessing
import os
import shutil
import signal
import socket

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from ocd_benchmarks.recognition import recipes, run_model
from ocd_benchmarks.recognition.batches import PictureFeed, Preprocessing, in_image_order
from ocd_benchmarks.recognition.features import FeatureCache
from ocd_benchmarks.recognition.labels import paper_labels
from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.recognition.splits import load_splits
from ocd_benchmarks.recognition.training import Trainer
from ocd_benchmarks.runs.format import read_run
from ocd_models import load_checkpoint
from ocd_models.checkpoints import checkpoint_bytes
from ocdgen.errors import OcdError
from tests.models import authors_files

TINY = ("--backbone", "test_resnet", "--weights", "random", "--device", "cpu")
# Shrinks the presets' pictures and CRTNet's decoder. It is text so that other processes can run it too.
SHRINK = """
from dataclasses import replace
from ocd_benchmarks.recognition import recipes
small = {"crtnet": {"layers": 2, "hidden": 64}}
recipes.PRESETS.update({
    preset: {n: replace(r, options={**r.options, "size": 64, **small.get(n, {})}) for n, r in models.items()}
    for preset, models in recipes.PRESETS.items()
})
"""
WITHOUT_REPORT = """
from ocd_benchmarks.recognition import folders
folders.write_run_report = lambda runs, out: None
"""
COMMAND = """
import os, sys
from ocd_benchmarks.cli import main
os.environ.update(environment)
sys.stdout = printed.open("w")
main(arguments)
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


def start(prelude, printed, *arguments, **environment):
    """The command in a process of its own. All are forked from one that has imported torch, which takes seconds."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["ocd_benchmarks.cli", "ocd_benchmarks.recognition.experiment"])
    given = {"arguments": list(map(str, arguments)), "environment": os.environ | environment, "printed": printed}
    process = context.Process(target=exec, args=(SHRINK + WITHOUT_REPORT + prelude + COMMAND, given), daemon=True)
    process.start()
    return process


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
    assert read_run(tmp_path / "densenet").name == "crop-only-test_resnet"
    assert {recipes.Training(preset).recipe("densenet").backbone for preset in recipes.PRESETS} == {"densenet169"}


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
    flags = ("run", "crtnet", "--data", dataset, "--sets", 1, *TINY)
    flags += ("--trainable-blocks", 1, "--epochs", 3, "--batch-size", 16)
    killed = start(KILL_AFTER_STEP_3, tmp_path / "printed", *flags, "--out", tmp_path / "killed")
    killed.join()
    assert killed.exitcode == -signal.SIGKILL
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
    killed, unbroken, other = (read_run(tmp_path / name).info for name in ("killed", "unbroken", "other"))
    assert killed.same_subject(unbroken) and not killed.same_subject(other.model_copy(update={"name": killed.name}))


def test_two_processes_learn_what_one_does(dataset, benchmarks, tmp_path, no_report):
    flags = ("run", "crop-only", "--data", dataset, *TINY, "--epochs", 4, "--batch-size", 8)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    world = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    ranks = [start("", tmp_path / n, *flags, "--out", tmp_path / "two", RANK=n, LOCAL_RANK=n, **world) for n in "01"]
    try:
        for rank in ranks:
            rank.join(timeout=300)
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.exitcode for rank in ranks] == [0, 0]
    assert ["Report:" in (tmp_path / n).read_text() for n in "01"] == [True, False]
    benchmarks(*flags, "--out", tmp_path / "one")
    one, two = (read_run(tmp_path / name) for name in ("one", "two"))
    assert two.info.details["hardware"].startswith("2 × cpu")
    pd.testing.assert_frame_equal(one.trials, two.trials, atol=1e-3)


def test_mixed_precision_learns(dataset, benchmarks, tmp_path, no_report):
    flags = ("--data", dataset, "--sets", 1, *TINY, "--epochs", 4, "--batch-size", 8, "--mixed-precision", "bf16")
    benchmarks("run", "crtnet", *flags, "--out", tmp_path / "out")
    assert read_run(tmp_path / "out").info.details["hardware"].endswith("bf16")
    assert normal_accuracy(tmp_path / "out") >= 0.75


@pytest.mark.parametrize(("model", "preset"), [("catnet", "quick"), ("faster-rcnn", "quick"), ("crtnet", "paper")])
def test_models_train_on_the_classes_that_coco_shares(
    dataset, benchmarks, coco_file, tmp_path, no_report, model, preset
):
    flags = ("--data", dataset, "--sets", 1, "--train-data", coco_file(), "--preset", preset, "--epochs", 1)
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
    monkeypatch.setattr("ocd_benchmarks.recognition.report.build._family_report", lambda *_: ([], []))
    flags = ("--data", dataset, "--sets", 1, *TINY, "--epochs", 1, "--batch-size", 16)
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


def test_no_image_of_training_is_scored(benchmarks, coco_file, tmp_path, no_report):
    file, out = coco_file(), tmp_path / "out"
    printed = benchmarks("run", "crop-only", "--data", file, "--train-data", file, *TINY, "--epochs", 1, "--out", out)
    tested = read_run(out).trials.id.tolist()
    assert len(tested) == 3 and "15 test targets were left out, as their images were used in training" in printed
    assert read_run(out).info.details["trained on"].startswith("12 targets")

    for image in (file.parent / "images").iterdir():  # Other bytes, the same pixels.
        Image.open(image).copy().save(image, compress_level=1)
    benchmarks("evaluate", "--checkpoint", out, "--data", file, "--out", tmp_path / "again")
    assert read_run(tmp_path / "again").trials.id.tolist() == tested

    coco = json.loads(file.read_text())
    coco["annotations"] = [entry for entry in coco["annotations"] if str(entry["id"]) not in tested]
    (seen := file.with_name("seen.json")).write_text(json.dumps(coco))
    benchmarks("evaluate", "--checkpoint", out, "--data", seen, "--out", tmp_path / "no", fails="was used in training")
    overlapping = load_splits(recipes.Testing(data=file), recipes.Training(train_data=seen))
    assert [target.id for target in overlapping.test.targets] == tested


def test_a_checkpoint_that_lists_no_images_is_not_tested_on_the_data_of_its_job(
    dataset, benchmarks, coco_file, tmp_path, no_report
):
    file, out = coco_file(categories=("cup", "cake", "plate")), tmp_path / "out"
    benchmarks(
        "run", "crop-only", "--data", dataset, "--sets", 1, "--train-data", file, *TINY, "--epochs", 1, "--out", out
    )
    model, labels, details = load_checkpoint(out / "model.safetensors")
    del details["seen_images"]
    (out / "model.safetensors").write_bytes(checkpoint_bytes(model, labels, details))
    evaluate = ("evaluate", "--checkpoint", out, "--out", tmp_path / "again", "--data")
    benchmarks(*evaluate, file, fails="was used in training")
    assert "does not record its training images" in benchmarks(*evaluate, coco_file("other"))


def test_an_export_with_splits_trains_on_its_own(coco_file, tmp_path):
    train, test = (coco_file(f"export/{split}") for split in ("train", "test"))
    splits = load_splits(recipes.Testing(data=tmp_path / "export"), recipes.Training())
    assert (splits.train.source, splits.test.source, len(splits.test)) == (train, test, 18)
    with pytest.raises(OcdError, match="has no train split"):
        load_splits(recipes.Testing(data=test), recipes.Training())


def test_training_can_take_a_few_targets_of_each_class(dataset, coco_file):
    splits = load_splits(recipes.Testing(data=dataset), recipes.Training(train_data=coco_file(), train_per_class=4))
    assert sorted(t.class_name for t in splits.train.targets + splits.val.targets) == ["cake"] * 4 + ["cup"] * 4


def test_damaged_caches_and_checkpoints_change_no_result(dataset, benchmarks, tmp_path, no_report, monkeypatch):
    flags = ("run", "crop-only", "--data", dataset, "--sets", 1, *TINY, "--epochs", 1, "--out")
    benchmarks(*flags, tmp_path / "first")
    shutil.copytree(tmp_path / "first", tmp_path / "second")
    for file in (tmp_path / "cache" / "features").iterdir():
        file.write_bytes(file.read_bytes()[:200].ljust(file.stat().st_size, b"\0"))
    os.truncate(tmp_path / "second" / "model.safetensors", 5000)
    benchmarks(*flags, tmp_path / "second", fails="--overwrite to train it again")
    benchmarks(*flags, tmp_path / "second", "--overwrite")
    assert same_weights(tmp_path / "first", tmp_path / "second")

    def full(**options):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.TemporaryFile", full)
    benchmarks(*flags, tmp_path / "third", fails="set OCDGEN_CACHE")


def test_runs_from_python_take_numpy_values_and_leave_torch_alone(dataset, tmp_path, no_report):
    row = pd.Series({"epochs": 1, "seed": 3, "learning_rate": 1e-3})
    training = recipes.Training(backbone="test_resnet", weights="random", batch_size=np.int64(16), **row)
    before = torch.get_rng_state()
    for precision in ("no", "bf16"):
        testing = recipes.Testing(pd.Series([dataset]), device="cpu", mixed_precision=precision, sets=np.int32(1))
        with torch.no_grad():
            run = run_model("crop-only", tmp_path / precision, testing, training)
            assert not torch.is_grad_enabled()
        assert (run.name, run.info.details["hardware"][-2:]) == ("crop-only-test_resnet-seed3", precision[-2:])
    assert torch.equal(torch.get_rng_state(), before)


def test_reading_ahead_on_threads_gives_the_same_batches(dataset):
    targets = load_targets(dataset).targets[:10]
    preprocessing, requests = Preprocessing((8, 8), 8, (0,) * 3, (1,) * 3), in_image_order(targets, 2)
    plain, ahead = (list(PictureFeed(targets, preprocessing, threads).batches(requests)) for threads in (0, 2))
    torch.testing.assert_close(ahead, plain)


def test_the_authors_checkpoint_keeps_its_own_order_and_threshold(
    benchmarks, coco_file, tmp_path, no_report, monkeypatch
):
    def evaluate(checkpoint, data, *flags, **expected):
        out = ("--out", tmp_path / "out", "--overwrite")
        benchmarks("evaluate", "--checkpoint", checkpoint, "--data", data, *out, *flags, **expected)
        return read_run(tmp_path / "out")

    paper = authors_files.write_checkpoint(tmp_path / "paper" / "checkpoint_1.tar", 15, monkeypatch)
    names = sorted(paper_labels())
    run = evaluate(paper, coco_file("sorted", names))
    (tmp_path / "labels.txt").write_text("\n".join(paper_labels()))
    named = evaluate(paper, tmp_path / "sorted", "--labels", tmp_path / "labels.txt", "--threshold", 0.8)
    pd.testing.assert_frame_equal(run.trials, named.trials)
    assert run.info.details["uncertainty threshold"] == 0.8
    assert not evaluate(paper, tmp_path / "sorted", "--threshold", 0).trials.probability.equals(run.trials.probability)

    own, file = authors_files.write_checkpoint(tmp_path / "own" / "checkpoint_1.tar", 3, monkeypatch), coco_file()
    evaluate(own, file, fails="Give its training annotations with --labels")
    own.with_name("config.yaml").write_text(authors_files.config(annotations=file))
    assert "which its config names" in " ".join(evaluate(own, file).info.notes)
