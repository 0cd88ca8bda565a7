"""`ocdgen assets list` and `ocdgen assets preview`, for every source."""

import numpy as np
import pytest
from PIL import Image

import ocdgen
from tests.assets.makers import MUG, config_file, library


@pytest.fixture
def config(empty_cache, tmp_path):
    ocdgen.install_assets("sweethome3d", library(tmp_path / "tiny.sh3f", [MUG, "Mine#other"]))
    file = config_file(tmp_path, ["a.stl", "b.stl"])
    file.write_text('rooms = ["bathroom"]\n' + file.read_text())
    return file


@pytest.mark.parametrize(
    ("source", "rows", "words"),
    [
        ((), 5, "2 models"),
        (["classes"], 37, "stapler"),
        (["rooms"], 35, "study"),
        (["own"], 2, "train, val"),
        (["sweethome3d"], 2, "mug, test"),
    ],
)
def test_list_covers_every_source(config, run, source, rows, words):
    output = run("assets", "list", *source, "--config", config).output
    assert output.count("\n") == rows + 1 and words in output


@pytest.mark.parametrize(
    ("arguments", "name", "size"),
    [
        (["classes", "--classes", "mug", "--instances", 2], "a.png", (144, 104)),
        (["rooms"], "a.JPG", (101, 104)),
        (["own"], "a.png", (144, 200)),
        (["sweethome3d", "--unused"], "a.jpeg", (152, 104)),
    ],
)
def test_preview_draws_and_labels_every_source(config, tmp_path, run, arguments, name, size):
    assert (
        run("assets", "preview", *arguments, "--config", config, "--height", 64, "--out", tmp_path / name).exit_code
        == 0
    )
    with Image.open(tmp_path / name) as sheet:
        assert (sheet.format, sheet.size) == ("PNG" if name == "a.png" else "JPEG", size)
        grey = np.asarray(sheet.convert("L"))
    assert grey[8:72, 8:72].std() > 10
    assert grey[76:96].min() < 100


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--out", "kept.png"], "--overwrite"),
        (["--out", "a.gif"], ".png or .jpg"),
        (["room"], "Did you mean 'rooms'"),
        (["rooms", "--apartments", 7], "no test apartment 7"),
        (["own"], "no own classes"),
        (["sweethome3d"], "ocdgen assets install sweethome3d"),
    ],
)
def test_a_sheet_that_cannot_be_made_is_refused(empty_cache, tmp_path, monkeypatch, run, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kept.png").write_text("mine")
    result = run("assets", "preview", *arguments)
    assert result.exit_code == 1 and words in result.output
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
