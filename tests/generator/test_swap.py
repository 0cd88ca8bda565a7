"""The swap design: every scene is congruent once and incongruent once."""

import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import ocdgen
from ocd_benchmarks import recognition
from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.recognition.splits import _first_sets
from ocdgen.backends import open_backend
from ocdgen.build.jobs import list_jobs
from ocdgen.catalog import catalog

SETTINGS = {
    "preset": "swap",
    "classes": "toothbrush,cutleryknife",
    "sets": 1,
    "splits": "test",
    "apartments": [0, 1],
    "size_bin": "large",
    "scales": [],
    "controls": "no-target,no-target-co-occurrence",
    "resolution": "240x192",
    "workers": 1,
}
SETS = ("test-cutleryknife-00000", "test-toothbrush-00000")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return ocdgen.build_dataset(tmp_path_factory.mktemp("swap"), **SETTINGS)


@pytest.mark.parametrize(("host", "visitor"), [SETS, SETS[::-1]])
def test_a_set_is_misplaced_in_its_partners_scene(dataset, host, visitor):
    at_home, misplaced = dataset[f"{host}-normal"], dataset[f"{visitor}-co-occurrence"]
    assert at_home.row.pair_id == misplaced.row.pair_id and set(at_home.row.pair_id.split("+")) == set(SETS)
    assert at_home.row.camera == misplaced.row.camera
    assert at_home.row.target_center[::2] == misplaced.row.target_center[::2]
    assert dataset[f"{host}-no-target"].image() == dataset[f"{visitor}-no-target-co-occurrence"].image()

    names = [{seen.name for seen in item.row.objects} for item in (at_home, misplaced)]
    assert names[0] ^ names[1] >= {"cutleryknife", "toothbrush"}

    x, y, width, height = at_home.row.bbox
    reach = 2 * max(width, height, *misplaced.row.bbox[2:])
    change = np.abs(np.asarray(at_home.image()).astype(int) - np.asarray(misplaced.image())).max(axis=2)
    change[max(y - reach, 0) : y + height + reach, max(x - reach, 0) : x + width + reach] = 0
    # A few paths of soft light meet the targets even from afar, as their faintest shadows.
    assert change.max() <= 3 and change.astype(bool).mean() < 0.02


def test_it_verifies_and_a_pair_is_rejected_whole(dataset, tmp_path):
    assert ocdgen.verify(dataset.folder) == []
    copy = shutil.copytree(dataset.folder, tmp_path / "copy")
    assert sorted(ocdgen.reject(copy, SETS[1], "too dark")) == list(SETS)
    assert not list(copy.rglob("*.png"))
    assert [matched.id for matched in ocdgen.build_dataset(copy, **SETTINGS).sets()] == [f"{name}r1" for name in SETS]
    assert ocdgen.verify(copy) == []


def test_every_class_finds_partners_and_more_sets_keep_the_earlier_pairs():
    def pairs(sets):
        config = ocdgen.load_config(preset="swap", splits="test", sets=sets)
        return list_jobs(config, open_backend(config))

    fewer, more = pairs(2), pairs(4)
    assert set(fewer) < set(more)
    sets = Counter(member.class_name for job in more for member in job.members)
    assert sets.keys() == catalog().keys() and min(sets.values()) >= 4
    assert len({member.id for job in more for member in job.members}) == 2 * len(more)


def test_the_methods_paragraph_describes_and_credits_the_design(dataset):
    write_up = ocdgen.methods(dataset.folder)
    assert "The sets form 1 pair," in write_up.paragraph and "scaled" not in write_up.paragraph
    assert any("SCEGRAM" in reference for reference in write_up.references)


def test_a_run_on_fewer_sets_keeps_pairs_whole_and_one_on_fewer_classes_says_that_it_cannot(dataset, tmp_path):
    data = load_targets([dataset.folder])
    renamed = [replace(target, class_name="toothbrush") for target in data.targets]
    assert len(_first_sets(data.keeping(renamed), 1)) == len(data)

    labels = tmp_path / "labels.txt"
    labels.write_text("toothbrush\nfrisbee\n")
    options = {"testing": recognition.Testing(data=dataset.folder, show_progress=False), "labels": labels}
    run = recognition.run_outside_model("python", lambda images, boxes: [0] * len(images), tmp_path / "run", **options)
    assert any("1 of the 1 swapped sets were tested without their partner" in note for note in run.info.notes)
