import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from ocd_benchmarks.cli import main
from ocd_benchmarks.runs.generated import generated_targets
from ocd_benchmarks.runs.showing import seen_as, show
from ocd_benchmarks.study import jspsych as library
from ocd_benchmarks.study.format import open_study
from ocd_benchmarks.study.serve import open_site
from ocdgen.dataset.reader import open_dataset
from ocdgen.errors import OcdError


def test_the_command_says_what_limits_the_lists(jspsych, six_sets, tmp_path):
    arguments = ["study", "create", "--data", str(six_sets), "--out", str(tmp_path / "my study")]
    result = CliRunner().invoke(main, arguments)
    assert "6 lists of 6 trials, over 36 images" in result.output
    assert "Classes limit a list to 6 trials" in result.output
    plan = open_study(tmp_path / "my study").plan
    assert plan.timing.model_dump() == {"fixation_ms": 500, "box_ms": 1000, "exposure_ms": 200}
    assert [trial.word for trial in plan.practice] == ["star", "heart", "arrow"]
    assert plan.packages["jspsych"].startswith("8.")

    again = CliRunner().invoke(main, arguments)
    assert (again.exit_code, again.output.count("\n")) == (1, 1)
    assert open_study(tmp_path / "my study").plan.id == plan.id


def test_stimuli_keep_their_pixels_and_lose_their_metadata(new_study, six_sets):
    study = new_study()
    for item in open_dataset(six_sets):
        assert item.row.id.encode() in item.path.read_bytes()
        assert item.row.id.encode() not in study.stimuli[item.row.id].read_bytes()
        with Image.open(study.stimuli[item.row.id]) as copy:
            assert np.array_equal(copy, item.image())


@pytest.mark.parametrize(
    "options",
    [{"view": "masked"}, {"view": "context"}, {"margin": 3}, {"view": "whole", "blur": 2, "same_target": True}],
)
def test_people_get_the_pixels_that_a_model_gets(new_study, six_sets, options):
    study = new_study(classes=["mug"], conditions=["normal", "gravity"], **options)
    [view] = study.plan.views
    for target in seen_as(generated_targets(six_sets), view):
        if target.id in study.stimuli:
            expected = show(target)
            assert study.plan.boxes.get(target.id, study.rows[target.id].bbox) == target.box
            left, top = (round(whole - part) for whole, part in zip(target.box[:2], expected.box[:2], strict=True))
            picture = np.array(Image.open(study.stimuli[target.id]))
            inside = picture[top : top + expected.image.height, left : left + expected.image.width]
            assert np.array_equal(inside, expected.image)
            inside[:] = 128
            assert (picture == 128).all()


def test_people_are_told_when_a_box_can_be_empty(new_study, question_sets):
    for conditions, is_told in (["normal"], False), (["normal", "no-target"], True):
        study = new_study(str(is_told), question_sets, conditions=conditions)
        assert ("sometimes empty" in study.text_path("instructions").read_text()) == is_told


def test_part_of_a_dataset_can_be_chosen(new_study):
    study = new_study(classes=["Mug", "cutlery knife"], conditions=["normal", "no_context"])
    shown = {(study.rows[image].class_name, study.rows[image].condition) for image in study.plan.images}
    assert shown == {(name, c) for name in ("mug", "cutleryknife") for c in ("normal", "no-context")}
    assert new_study("naming", mode="naming").plan.conditions == ["normal"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["mugg"]}, "Did you mean 'mug'"),
        ({"mode": "naming", "conditions": ["size"]}, "normal context only"),
        ({"completion_code": "a b"}, "completion code is"),
        ({"declined_code": "C0DE42"}, "must not get the completion code"),
        ({"mode": "naming", "blur": 3}, "normal context only"),
        ({"task": "presence"}, "needs no-target"),
        ({"questions": "mine.toml"}, "Add --task"),
        ({"trials": 7}, "lists of 7 trials"),
    ],
)
def test_bad_options_write_nothing(new_study, tmp_path, options, message):
    with pytest.raises(OcdError, match=message):
        new_study(**options)
    assert not (tmp_path / "study").exists()


def test_a_damaged_image_stops_creation_which_can_then_be_run_again(new_study, six_sets, tmp_path):
    data = shutil.copytree(six_sets, tmp_path / "data")
    picture = list(open_dataset(data))[-1].path
    whole = picture.read_bytes()
    picture.write_bytes(whole[:-40])
    with pytest.raises(OcdError, match=picture.name):
        new_study(data=data)
    picture.write_bytes(whole)
    assert len(new_study(data=data).plan.lists) == 6


def test_someone_elses_folder_is_left_alone(new_study, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/consent.md").write_text("mine")
    with pytest.raises(OcdError, match=r"holds other work \(consent.md\)"):
        new_study("notes")


def test_damaged_or_newer_studies_are_refused(new_study):
    study, other = new_study(), new_study("other")
    open_site(other).store.close()
    shutil.copy(other.folder / "responses.sqlite", study.folder)
    with pytest.raises(OcdError, match="belongs to another study"):
        open_site(study)
    (study.folder / "responses.sqlite").write_text("not a database" * 20)
    with pytest.raises(OcdError, match="Cannot use"):
        open_site(study)
    study.stimuli[study.plan.images[3]].unlink()
    with pytest.raises(OcdError, match=r"000003\.png is missing"):
        open_site(study)
    (study.folder / "study.json").write_text(json.dumps({"format_version": 3}))
    with pytest.raises(OcdError, match="Upgrade ocdgen"):
        open_study(study.folder)


def test_jspsych_needs_npm_and_must_match_its_pin(tmp_path, monkeypatch):
    monkeypatch.setenv("OCDGEN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(OcdError, match=r"Install Node\.js"):
        library.library_files()
    npm = tmp_path / "npm"
    npm.write_text("#!/bin/sh\necho 'npm error code ENOTFOUND' >&2; exit 1\n")
    npm.chmod(0o755)
    with pytest.raises(OcdError, match="ENOTFOUND"):
        library.library_files()
    npm.write_text("#!/bin/sh\necho other > jspsych.tgz\n")
    with pytest.raises(OcdError, match="pinned hash"):
        library.library_files()
    assert not list(tmp_path.rglob("*.tgz"))


def test_a_study_needs_no_torch():
    modules = ", ".join(f"ocd_benchmarks.study.{name}" for name in ("create", "serve", "score", "status"))
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True)
