import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocdgen import OcdError, load_config
from ocdgen.backends import open_backend
from ocdgen.build.jobs import list_jobs
from ocdgen.catalog import ROOMS, SUPPORTS, catalog
from tests.generator.helpers import error_line, ocdgen_command

CLEAN = 'preset = "demo"\nclasses = ["mug", "apple"]\nresolution = "320x256"\nlift_m = 0.1\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        f"# Café\n{CLEAN}".encode("cp1252"),
        b'Preset = "Demo"\nCLASSES = "Apple, Mug"\nresolution = [320, 256]\nlifts-m = [0.1]\n',
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "clean.toml").write_text(CLEAN)
    (tmp_path / "saved.toml").write_bytes(content)
    config = load_config(tmp_path / "saved.toml")
    assert config == load_config(tmp_path / "clean.toml")
    assert (config.classes, config.resolution, config.lifts_m, config.sets) == (("apple", "mug"), (320, 256), (0.1,), 1)


def test_flags_override_the_file_which_overrides_the_preset(tmp_path):
    (tmp_path / "c.toml").write_text("sets = 7\nseed = 3\n")
    config = load_config(tmp_path / "c.toml", preset="paper", seed=4, resolution=None)
    assert (config.sets, config.seed, config.resolution) == (7, 4, (1280, 1024))


def test_numpys_values_count_as_pythons():
    given = {"seed": np.int64(3), "lifts_m": np.array([0.1, 0.25]), "classes": np.array(["mug"]), "sets": np.uint8(2)}
    assert load_config(**given) == load_config(seed=3, lifts_m=[0.1, 0.25], classes="mug", sets=2)


@given(st.integers(64, 128), st.integers(64, 128), st.sampled_from(["x", "X", " x ", "×"]))
def test_resolutions(width, height, by):
    assert load_config(resolution=f"{width}{by}{height}").resolution == (width, height)


values = st.recursive(st.text(max_size=9) | st.integers() | st.floats() | st.booleans(), st.lists, max_leaves=3)


@given(st.dictionaries(st.sampled_from(list(type(load_config()).model_fields)), values, min_size=1, max_size=2))
def test_any_setting_is_accepted_or_refused_in_one_line(settings):
    try:
        config = load_config(**settings)
    except OcdError as error:
        assert "\n" not in str(error)
    else:
        assert type(config).model_validate_json(config.model_dump_json()) == config


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("render --condition gravty", "Did you mean 'gravity'"),
        ("render --condition gravity --object wineglas", "Did you mean 'wineglass'"),
        ("render --condition gravity --object toothbrush --room kitchen", "Choose from: bathroom"),
        ("render --condition gravity --room kichen", "Did you mean 'kitchen'"),
        ("render --condition gravity --apartment 9", "no test apartment 9"),
        ("render --condition gravity --backend bultin", "Did you mean 'builtin'"),
        ("render --condition gravity --resolution 640", "WIDTHxHEIGHT"),
        ("render --condition gravity --resolution 90000x90000", "64 to 4096"),
        ("render", "Give --condition NAME"),
        ("render --from somewhere", "both --from DIR and --id ID"),
        ("render --from somewhere --id x --seed 3", "decides --seed"),
        ("render --condition normal --object toothbrush --support sofa", "sofa is not one for toothbrush"),
        ("build-dataset --preset swap --classes mug,plate", "No pair can be made"),
        ("build-dataset --controls no-targt", "Did you mean 'no-target'"),
        ("build-dataset --classes mug,aple", "Did you mean 'apple'"),
        ("build-dataset --classes ,", "classes is empty"),
        ("build-dataset --preset smal", "Did you mean 'small'"),
        ("build-dataset --splits tst", "Did you mean 'test'"),
        ("build-dataset --sets -1", "sets"),
        ("build-dataset --sets 0 --splits test", "0 images"),
        ("build-dataset --sets 99999", "2,000,000"),
        ("build-dataset --workers 0", "workers"),
        ("build-dataset --config absent.toml", "no file at absent.toml"),
        ("biuld-dataset", "Did you mean 'build-dataset'"),
        ("verify nowhere", "holds no dataset"),
    ],
)
def test_bad_arguments_get_one_line_and_write_nothing(tmp_path, monkeypatch, arguments, expected):
    monkeypatch.chdir(tmp_path)
    assert expected in error_line(ocdgen_command(*arguments.split()))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("resolutoin = '64x64'", "Did you mean 'resolution'"),
        ("lift_m = 5", "A lift of 5 m does not fit"),
        ("lifts_m = [-0.25]", "c.toml: lifts_m"),
        ("lift_m = 0.1\nlifts_m = [0.2]", "given twice"),
        ("lift_m = true", "not true or false"),
        ("scales = '2,5'", r"write 2\.5 or \[2, 5\]"),
        ("scales = [1.0004]", "is the normal condition"),
        ("resolution = 640x512", r"not valid TOML.*line 1"),
        ("#" * 1_100_000, "limit of 1 MB"),
    ],
    ids=range(9),
)
def test_bad_files(tmp_path, text, expected):
    (tmp_path / "c.toml").write_text(text)
    result = ocdgen_command("build-dataset", "--config", tmp_path / "c.toml", "--out", tmp_path / "out")
    assert re.search(expected, error_line(result))
    assert not (tmp_path / "out").exists()


def test_presets_ask_for_what_they_promise():
    def jobs(preset):
        config = load_config(preset=preset)
        return list_jobs(config, open_backend(config))

    assert len(jobs("demo")) == 6
    assert len(jobs("small")) == 36 * (4 + 40 + 4)
    paper = jobs("paper")
    assert sum(job.split == "test" for job in paper) == 1980
    test, train, val = ({a for j in paper if j.split == s for a in j.apartments} for s in ("test", "train", "val"))
    assert test == set(range(7)) and not (test & train or test & val or train & val)


def test_the_priors_are_coherent():
    for entry in catalog().values():
        assert {*entry.rooms, *entry.unusual_rooms} <= set(ROOMS) and not set(entry.rooms) & set(entry.unusual_rooms)
        assert {*entry.supports, *entry.unlikely_supports} <= set(SUPPORTS)
        assert not set(entry.supports) & set(entry.unlikely_supports)
    assert "study" not in catalog()["apple"].rooms + catalog()["apple"].unusual_rooms
    assert len({entry.coco_id for entry in catalog().values()} - {None}) == 15


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [("ocdgen.cli, ocd_benchmarks.cli", "numpy"), ("ocdgen.backends.builtin.backend, ocdgen.build.dataset", "torch")],
)
def test_help_loads_nothing_heavy_and_the_generator_never_loads_torch(modules, unwanted):
    code = f"import sys, {modules}; print({unwanted!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
