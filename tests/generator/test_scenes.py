"""A stored scene is drawn again, as it was or changed."""

import numpy as np
import pytest

import ocdgen
from ocdgen.planning.planner import Planner
from tests.generator.helpers import error_line, ocdgen_command

NORMAL = "test-mug-00000-normal"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return ocdgen.build_dataset(
        tmp_path_factory.mktemp("scenes"),
        classes="mug,wineglass",
        sets=1,
        splits="test",
        apartments=0,
        size_bin="large",
        scales=2,
        controls="no-target,gravity-no-shadow,odd-material",
        background="noise",
        resolution="200x160",
        workers=1,
    )


@pytest.fixture(autouse=True)
def no_search(dataset, monkeypatch):
    monkeypatch.delattr(Planner, "run")


def test_every_image_comes_back_byte_for_byte_with_its_row(dataset, tmp_path):
    for item in dataset:
        drawing = item.scene().render()
        drawing.save(tmp_path / "again.png")
        assert (tmp_path / "again.png").read_bytes() == item.path.read_bytes(), item.row.id
        assert drawing.row == item.row and np.array_equal(drawing.mask(), item.mask())


def test_the_command_adds_to_a_folder_of_samples_whose_scenes_can_be_drawn_in_turn(dataset, tmp_path):
    wanted = ["test-mug-00000-gravity", "test-mug-00000-no-context", "test-wineglass-00000-no-target"]
    for image_id in wanted:
        assert ocdgen_command("render", "--from", dataset.folder, "--id", image_id, "--out", tmp_path).exit_code == 0
    samples = list(ocdgen.open_dataset(tmp_path))
    assert {sample.path.read_bytes() for sample in samples} == {dataset[name].path.read_bytes() for name in wanted}
    assert ocdgen.verify(tmp_path) == []
    assert all(sample.scene().render().image() == sample.image() for sample in samples)


def test_another_resolution_shows_the_same_scene(dataset, tmp_path):
    item = dataset[NORMAL]
    large = ocdgen.redraw(dataset.folder, NORMAL, tmp_path, resolution="400x320")
    assert (large.row.scene, large.row.camera) == (item.row.scene, item.row.camera)
    assert large.row.bbox == pytest.approx(np.multiply(item.row.bbox, 2), abs=2)
    assert np.abs(np.asarray(large.image().reduce(2)).astype(int) - np.asarray(item.image())).mean() < 5


def test_lifting_and_scaling_give_the_sets_own_images(dataset):
    scene = dataset[NORMAL].scene()
    for changed, variant in [(scene.lifted(0.25), "gravity"), (scene.scaled(2), "size-2")]:
        drawing, stored = changed.render(), dataset[f"test-mug-00000-{variant}"]
        assert drawing.row.condition == stored.row.condition and drawing.image() == stored.image()
    lowered = dataset["test-mug-00000-gravity"].scene().lifted(-0.05).render().row
    assert lowered.lift_m == 0.2 and lowered.id not in dataset


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda scene: scene.lifted(9), "fails a check"),
        (lambda scene: scene.scaled(40), "fails a check"),
        (lambda scene: scene.scaled(0.01), "too small"),
        (lambda scene: scene.lifted(-0.1), "on or above its support"),
        (lambda scene: scene.scaled(float("nan")), "a factor above 0"),
    ],
)
def test_a_changed_scene_is_checked_like_any_other(dataset, change, expected):
    with pytest.raises(ocdgen.OcdError, match=expected):
        change(dataset[NORMAL].scene()).render()


def test_an_unknown_id_gets_a_suggestion(dataset, tmp_path):
    result = ocdgen_command("render", "--from", dataset.folder, "--id", "test-mug-0-normal", "--out", tmp_path / "out")
    assert NORMAL in error_line(result) and not (tmp_path / "out").exists()
