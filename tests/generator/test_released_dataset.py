"""A dataset that release 0.1.1 wrote stays whole."""

import json
import shutil
from pathlib import Path

import pytest

import ocdgen
from tests.generator.helpers import contents, error_line, ocdgen_command

RELEASED = Path(__file__).resolve().parents[1] / "released" / "dataset"
SETTINGS = json.loads((RELEASED / "dataset.json").read_text())["config"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "released")


def test_it_opens_with_every_field_as_stored_and_verifies():
    dataset = ocdgen.open_dataset(RELEASED)
    for split in ("test", "train", "val"):
        stored = [json.loads(line) for line in (RELEASED / split / "metadata.jsonl").read_text().splitlines()]
        assert dataset.dataframe(split).to_dict("records") == stored
    assert all(item.image().size == item.mask().shape[::-1] for item in dataset)
    assert ocdgen.verify(RELEASED) == []


def test_building_it_again_changes_nothing(folder):
    assert len(ocdgen.build_dataset(folder, **SETTINGS)) == len(ocdgen.open_dataset(RELEASED))
    assert contents(folder) == contents(RELEASED)


def test_building_it_again_restores_a_lost_index(folder):
    (folder / "test/metadata.jsonl").unlink()
    (folder / "test/annotations.json").unlink()
    ocdgen.build_dataset(folder, **SETTINGS)
    assert contents(folder) == contents(RELEASED)


def test_it_cannot_grow_or_be_drawn_again_and_the_line_says_why(folder, tmp_path):
    with pytest.raises(ocdgen.OcdError, match=r"ocdgen 0\.1\.1 .* draws other pictures .* cannot be grown"):
        ocdgen.build_dataset(folder, **SETTINGS | {"sets": SETTINGS["sets"] + 1})
    redrawn = ocdgen_command("render", "--from", folder, "--id", "test-apple-00000-normal", "--out", tmp_path / "out")
    assert "stores no scenes" in error_line(redrawn)
    rejected = ocdgen_command("reject", folder, "test-apple-00000", "--why", "too dark")
    assert "nothing could replace the set" in error_line(rejected)
    assert contents(folder) == contents(RELEASED) and not (tmp_path / "out").exists()


def test_a_lost_picture_is_not_replaced_by_one_of_another_world(folder):
    (folder / "test/images/test-apple-00000-normal.png").unlink()
    before = contents(folder)
    with pytest.raises(ocdgen.OcdError, match="cannot be made again"):
        ocdgen.build_dataset(folder, **SETTINGS)
    assert contents(folder) == before


def test_its_methods_paragraph_has_its_own_settings_and_counts():
    text, table = ocdgen_command("methods", RELEASED).stdout, ocdgen.open_dataset(RELEASED).dataframe()
    images = table.split.value_counts()
    assert "ocdgen 0.1.1 (world version 1, seed 0)" in text and "{} × {} px".format(*SETTINGS["resolution"]) in text
    assert f"{images['test']} images in 6 matched sets, of 3 classes" in text
    assert f"{images['train']} training images and {images['val']} validation images" in text
    assert "When pigs fly" in text and "SCEGRAM" not in text and "VirtualHome" not in text
