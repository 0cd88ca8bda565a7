"""The same scene gives the same pixels for as long as the world version stays the same.

To pin a new version: python -m tests.generator.test_world_version
"""

import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ocdgen
from ocdgen.dataset.scenes import StoredScene
from ocdgen.records import BackendRecord, Row
from ocdgen.scene import WORLD_VERSION

PINNED = Path(__file__).parent / "pinned" / f"world-{WORLD_VERSION}"
SETTINGS = {
    "classes": "lime,mug,pillow,wineglass",
    "sets": 1,
    "splits": "test",
    "apartments": 0,
    "size_bin": "large",
    "scales": [],
    "resolution": "120x96",
}
CONDITIONS = ("normal", "gravity-co-occurrence")
MAX_MEAN_CHANGE, MAX_CHANGE = 0.25, 12
"""In levels of 255. Another processor rounds differently, which sends a few paths of light elsewhere."""
ADVICE = f"Pixels changed. If world version {WORLD_VERSION} is released, raise WORLD_VERSION. {__doc__.splitlines()[2]}"


@pytest.fixture(scope="module")
def pinned():
    assert PINNED.is_dir(), ADVICE
    stored = json.loads((PINNED / "scenes.json").read_text())
    return stored["config"], BackendRecord(**stored["backend"]), [Row(**row) for row in stored["rows"]]


def test_pinned_scenes_give_their_pinned_pictures(pinned):
    config, backend, rows = pinned
    assert len({row.room for row in rows}) >= 4
    for row in rows:
        drawing = StoredScene.of(row, config, backend, None).render()
        change = np.abs(np.asarray(drawing.image()).astype(int) - np.asarray(Image.open(PINNED / f"{row.id}.png")))
        assert change.mean() <= MAX_MEAN_CHANGE and change.max() <= MAX_CHANGE, f"{row.id}: {ADVICE}"


def test_a_build_chooses_the_pinned_scenes(pinned, tmp_path):
    """Otherwise a grown dataset would not equal one built at once."""
    built = ocdgen.build_dataset(tmp_path, workers=1, **SETTINGS | {"classes": "mug"})
    for row in pinned[2]:
        if row.class_name == "mug":
            chosen = built[row.id].row
            assert (chosen.instance, chosen.room) == (row.instance, row.room), ADVICE
            assert chosen.camera.position == pytest.approx(row.camera.position, abs=1e-4), ADVICE


def pin():
    PINNED.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        dataset = ocdgen.build_dataset(folder, workers=1, **SETTINGS)
        items = [item for item in dataset if item.row.condition in CONDITIONS]
        for item in items:
            (PINNED / item.path.name).write_bytes(item.path.read_bytes())
    rows = [item.row.model_copy(update={"objects": ()}).model_dump(mode="json") for item in items]
    stored = dataset.manifest.model_dump(mode="json", include={"config", "backend"}) | {"rows": rows}
    (PINNED / "scenes.json").write_text(json.dumps(stored) + "\n")


if __name__ == "__main__":
    pin()
