"""`ocdgen render`."""

import threading

import numpy as np
from PIL import Image

import ocdgen
from ocdgen.records import CONDITIONS
from tests.generator.helpers import ocdgen_command


def test_one_condition_after_another_gives_one_set(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for condition in reversed(CONDITIONS):
        result = ocdgen_command("render", "--condition", condition, "--resolution", "160x128")
        assert result.exit_code == 0 and "ocd-render/previews/mug-" in result.stdout
    assert ocdgen.verify("ocd-render") == []
    dataset = ocdgen.open_dataset("ocd-render")
    (matched,) = dataset.sets()
    assert dataset.manifest.samples
    assert [item.row.condition for item in matched] == [*CONDITIONS, "size", "size"]
    for item in matched:
        preview = np.asarray(Image.open(tmp_path / "ocd-render/previews" / item.path.name))
        rows, columns = np.nonzero((preview != np.asarray(item.image())).any(axis=2))
        assert (columns.min() + 1, rows.min() + 1, np.ptp(columns) - 1, np.ptp(rows) - 1) == item.row.bbox


def test_samples_of_other_settings_are_added_beside_earlier_ones(tmp_path):
    place = {"object_class": "Apple", "apartment": 2, "room": "living room", "resolution": "100x80"}
    (fast,) = ocdgen.render("normal", tmp_path, **place)
    before = fast.path.read_bytes()
    (converged,) = ocdgen.render("no-context", tmp_path, quality="reference", background="noise", **place)
    (other,) = ocdgen.render("normal", tmp_path, seed=1, **place)

    assert (fast.row.class_name, fast.row.apartment, fast.row.room) == ("apple", 2, "livingroom")
    assert (converged.row.set_id, converged.row.camera) == (fast.row.set_id, fast.row.camera)
    assert other.row.set_id != fast.row.set_id and other.row.instance != fast.row.instance
    inside, noisy = fast.mask(), np.asarray(converged.image())
    assert 0 < np.abs(noisy[inside].astype(int) - np.asarray(fast.image())[inside]).mean() < 15
    assert set(np.unique(noisy[~inside])) == {0, 255} and abs(noisy[~inside].mean() - 128) < 8
    assert fast.path.read_bytes() == before
    assert len(ocdgen.open_dataset(tmp_path)) == 3 and ocdgen.verify(tmp_path) == []


def test_a_single_picture_is_drawn_on_one_thread(tmp_path, monkeypatch):
    """Kernels that ran side by side garbled the picture now and then, too seldom for a comparison to catch."""
    started = []
    start = threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (started.append(thread), start(thread)))
    assert ocdgen.render("gravity", tmp_path, apartment=0, resolution="128x96")
    assert started == []
