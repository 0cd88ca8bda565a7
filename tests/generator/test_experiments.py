"""Doses, controls, maps, the balance page, exports, clusters and a user's own condition."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ocdgen
from ocdgen.catalog import catalog
from ocdgen.config import CONTROLS
from ocdgen.dataset.balance import spreads
from ocdgen.measures import overlap
from tests.generator.helpers import COMMAND, contents, error_line, ocdgen_command

PLAIN = {
    "classes": "apple",
    "sets": 2,
    "splits": "test",
    "apartments": 0,
    "resolution": "240x192",
    "size_bin": "large",
    "lifts_m": [0.02, 0.1, 0.25],
    "scales": [0.75, 2],
}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    extras = {"controls": CONTROLS, "maps": "depth,instance"}
    return ocdgen.build_dataset(tmp_path_factory.mktemp("controls"), workers=1, **PLAIN, **extras)


@pytest.fixture(scope="module")
def shots(dataset):
    return {item.row.id.removeprefix("test-apple-00000-"): item for item in next(dataset.sets())}


def pixels(item):
    return np.asarray(item.image()).astype(int)


def map_of(item, name):
    return np.asarray(Image.open(item.folder / getattr(item.row, f"{name}_file_name")))


def test_each_dose_is_an_image_and_the_dataset_verifies(dataset, shots):
    assert [item.row.lift_m for item in shots.values() if item.row.condition == "gravity"] == [0.02, 0.1, 0.25]
    assert [item.row.scale for item in shots.values() if item.row.condition == "size"] == [0.75, 2]
    assert set(CONTROLS) <= set(dataset.manifest.counts["test"])
    assert ocdgen.verify(dataset.folder) == []


def test_controls_that_move_the_target_or_the_camera(shots):
    normal, moved, fixed = shots["normal"], shots["likely-place"], shots["gravity-fixed-camera"]
    assert moved.row.room != normal.row.room and not moved.row.room_unusual and moved.row.lift_m == 0
    assert moved.row.support in catalog()["apple"].supports
    assert fixed.row.camera == normal.row.camera and fixed.row.lift_m == 0.25
    assert fixed.row.bbox[1] < normal.row.bbox[1] - 20
    constant = next(item for item in shots.values() if item.row.condition == "size-constant")
    assert constant.row.scale != 1
    assert min(overlap(item.mask(), normal.mask()) for item in (moved, constant)) >= 0.97


def test_controls_that_edit_the_target(shots):
    inside = shots["normal"].mask()
    for name, original in (("no-shadow", "normal"), ("gravity-no-shadow", "gravity")):
        change = (pixels(shots[name]) - pixels(shots[original])).mean(axis=2)
        assert np.sort(change[~inside])[-10:].mean() > 10 and np.median(np.abs(change[inside])) < 4
    for name in ("no-target", "odd-material"):
        change = np.abs(pixels(shots[name]) - pixels(shots["normal"])).max(axis=2)
        assert np.array_equal(shots[name].mask(), inside)
        assert change[inside].mean() > 20 and change[~inside].mean() < 2


def test_maps(shots):
    normal = shots["normal"]
    assert np.array_equal(map_of(normal, "instance") == 1, normal.mask())
    assert len(np.unique(map_of(normal, "instance"))) > 5 and not (map_of(shots["no-target"], "instance") == 1).any()
    to_centre = 1000 * np.linalg.norm(np.subtract(normal.row.camera.position, normal.row.target_center))
    assert to_centre - 55 < map_of(normal, "depth")[96, 120] < to_centre - 25  # An apple's radius nearer.


def test_the_balance_page_shows_a_confound(dataset, browser):
    sizes = {spread.variant: spread for spread in spreads([item.row for item in dataset], "size_dva")}
    assert sizes["gravity"].change == pytest.approx(0, abs=0.1) and sizes["size-2"].change > 2
    page = browser.new_page()
    page.goto((dataset.folder / "index.html").as_uri())
    page.click("text=Balance")
    assert page.locator("table").count() == 4
    assert page.locator("table").first.locator("tr", has_text="size-2").locator("strong").count() == 1


def test_yolo_through_supervision(dataset, tmp_path):
    import supervision

    assert ocdgen_command("export", dataset.folder, "--format", "YOLO", "--out", tmp_path).exit_code == 0
    paths = (tmp_path / "images/test", tmp_path / "labels/test", tmp_path / "data.yaml")
    loaded = supervision.DetectionDataset.from_yolo(*map(str, paths))
    assert loaded.classes == ["apple"] and len(loaded) == len(dataset)
    for item in dataset:
        x, y, width, height = item.row.bbox
        expected = [] if item.row.condition == "no-target" else [x, y, x + width, y + height]
        assert loaded.annotations[str(paths[0] / item.path.name)].xyxy.ravel() == pytest.approx(expected, abs=0.01)


def test_webdataset_through_its_reader(dataset, tmp_path):
    import webdataset

    out = ocdgen.export(dataset.folder, "webdataset", tmp_path / "shards")
    samples = webdataset.WebDataset(str(out / "test-000000.tar"), shardshuffle=False)
    for sample, item in zip(samples, dataset, strict=True):
        assert (sample["__key__"], sample["cls"], sample["png"]) == (item.row.id, b"0", item.path.read_bytes())
        assert np.array_equal(np.asarray(Image.open(io.BytesIO(sample["mask.png"]))) > 0, item.mask())
        assert json.loads(sample["json"])["condition"] == item.row.condition and "depth.png" in sample


def test_hugging_face_folder_through_its_card(dataset, tmp_path, monkeypatch):
    import datasets
    from huggingface_hub import DatasetCard

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    out = ocdgen.export(dataset.folder, "huggingface", tmp_path / "hub")
    assert "| test | normal | 2 |" in DatasetCard.load(out / "README.md").text
    loaded = datasets.load_dataset(str(out), cache_dir=str(tmp_path / "cache"))["test"]
    first = next(iter(dataset))
    assert len(loaded) == len(dataset) and np.array_equal(loaded[0]["depth"], map_of(first, "depth"))


def test_an_export_is_whole_or_absent(dataset, tmp_path):
    copy = shutil.copytree(dataset.folder, tmp_path / "copy")
    (copy / "test/depth/test-apple-00001-normal.png").write_bytes(b"changed")
    result = ocdgen_command("export", copy, "--format", "yolo", "--out", tmp_path / "out")
    assert "missing or has changed" in result.stderr and not (tmp_path / "out").exists()
    assert "not empty" in error_line(ocdgen_command("export", dataset.folder, "--format", "yolo", "--out", copy))


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(tmp_path):
    import distributed

    settings = PLAIN | {"sets": 4, "lifts_m": [0.25], "scales": [], "resolution": "100x80"}
    (tmp_path / "c.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
    local = ocdgen.build_dataset(tmp_path / "local", tmp_path / "c.toml", workers=1)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        arguments = ["--config", tmp_path / "c.toml", "--out", tmp_path / "remote"]
        with subprocess.Popen(
            [*COMMAND, "build-dataset", *arguments, "--scheduler", cluster.scheduler_address]
        ) as build:
            while not (busy := [address for address, tasks in client.processing().items() if tasks]):
                assert build.poll() is None
                time.sleep(0.05)
            (victim,) = (nanny for nanny in cluster.workers.values() if nanny.worker_address == busy[0])
            os.kill(victim.pid, signal.SIGKILL)
    assert build.returncode == 0
    assert contents(tmp_path / "remote") == contents(local.folder)


def test_controls_and_maps_change_no_other_image(dataset, tmp_path):
    for item in ocdgen.build_dataset(tmp_path, workers=1, **PLAIN | {"sets": 1}):
        assert item.path.read_bytes() == (dataset.folder / "test" / item.row.file_name).read_bytes()


def test_the_example_condition(tmp_path, monkeypatch):
    example = Path(__file__).resolve().parents[2] / "examples" / "upside_down"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path / "site", example]
    subprocess.run(pip, check=True)
    monkeypatch.syspath_prepend(tmp_path / "site")
    (item,) = ocdgen.render(
        "upside-down", tmp_path / "out", object_class="wineglass", apartment=0, resolution="160x128"
    )
    widths = item.mask().sum(axis=1)[item.mask().any(axis=1)]
    stem = 1 + widths[1:-1].argmin()
    assert item.row.lift_m == 0 and stem < len(widths) / 2
