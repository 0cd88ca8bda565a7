"""Doses, controls, maps and a user's own condition."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ocdgen
from ocdgen.catalog import catalog
from ocdgen.config import own_controls
from ocdgen.measures import mask_box, overlap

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
    extras = {"controls": own_controls(), "maps": "depth,instance"}
    return ocdgen.build_dataset(tmp_path_factory.mktemp("controls"), workers=1, **PLAIN, **extras)


@pytest.fixture(scope="module")
def shots(dataset):
    fullest = max(dataset.sets(), key=lambda matched: len(matched.items))
    return {item.row.id.removeprefix(f"{fullest.id}-"): item for item in fullest}


def pixels(item):
    return np.asarray(item.image()).astype(int)


def map_of(item, name):
    return np.asarray(Image.open(item.folder / getattr(item.row, f"{name}_file_name")))


def test_each_dose_is_an_image_and_the_dataset_verifies(dataset, shots):
    assert [item.row.lift_m for item in shots.values() if item.row.condition == "gravity"] == [0.02, 0.1, 0.25]
    assert [item.row.scale for item in shots.values() if item.row.condition == "size"] == [0.75, 2]
    assert set(own_controls()) <= set(dataset.manifest.counts["test"])
    assert ocdgen.verify(dataset.folder) == []


def test_controls_that_move_the_target_or_the_camera(shots):
    normal, moved, fixed = shots["normal"], shots["likely-place"], shots["gravity-fixed-camera"]
    assert math.dist(moved.row.target_center, normal.row.target_center) > 0.5 and moved.row.lift_m == 0
    assert any(moved.row.room in home.rooms and moved.row.support in home.supports for home in catalog()["apple"].homes)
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
    assert np.array_equal(map_of(normal, "instance_map") == 1, normal.mask())
    assert (
        len(np.unique(map_of(normal, "instance_map"))) > 5
        and not (map_of(shots["no-target"], "instance_map") == 1).any()
    )
    to_centre = 1000 * np.linalg.norm(np.subtract(normal.row.camera.position, normal.row.target_center))
    assert to_centre - 55 < map_of(normal, "depth")[96, 120] < to_centre - 25  # An apple's radius nearer.


def test_rows_list_what_the_instance_map_shows(shots):
    for item in (shots["normal"], shots["co-occurrence"], shots["no-target-co-occurrence"]):
        ids = map_of(item, "instance_map")
        assert {seen.id for seen in item.row.objects} == set(np.unique(ids)) - {0}
        for seen in item.row.objects:
            assert (seen.pixels, seen.bbox) == ((ids == seen.id).sum(), mask_box(ids == seen.id))
        alike = [seen.name for seen in item.row.objects if seen.name in ("apple", *catalog()["apple"].look_alikes)]
        assert alike == ["apple"] * item.row.has_target


def test_controls_and_maps_change_no_other_image_and_a_control_can_be_added_later(dataset, tmp_path):
    settings = PLAIN | {"sets": 1, "workers": 1}
    before = len(ocdgen.build_dataset(tmp_path, **settings))
    grown = ocdgen.build_dataset(tmp_path, controls="no-target", **settings)
    assert len(grown) == before + 1 and ocdgen.verify(tmp_path) == []
    for item in grown:
        assert item.path.read_bytes() == (dataset.folder / "test" / item.row.file_name).read_bytes()


def test_the_example_condition(tmp_path, monkeypatch):
    example = Path(__file__).resolve().parents[2] / "examples" / "upside_down"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path / "site", example]
    subprocess.run(pip, check=True)
    monkeypatch.syspath_prepend(tmp_path / "site")
    (item,) = ocdgen.render(
        "upside-down", tmp_path / "out", object_class="wineglass", apartment=1, resolution="160x128"
    )
    widths = item.mask().sum(axis=1)[item.mask().any(axis=1)]
    stem = 1 + widths[1:-1].argmin()
    assert item.row.lift_m == 0 and stem < len(widths) / 2
