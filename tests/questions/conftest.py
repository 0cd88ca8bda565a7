"""Datasets for the question tasks, drawn without the renderer."""

import json
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from ocdgen.dataset.format import Manifest
from ocdgen.records import BackendRecord
from ocdgen.scene import WORLD_VERSION
from tests.recognition.conftest import HEIGHT, WIDTH, benchmarks, make_row  # noqa: F401

CLASSES = ("mug", "apple", "book", "lime", "plate", "pie")
PRESENCE = (("normal", 0), ("no-target", 0), ("co-occurrence", 0), ("no-target-co-occurrence", 0))
LIFTS = (0.05, 0.1, 0.2, 0.4)
BOX = (20, 90, 12, 12)
OTHERS = [
    {"id": 2, "name": "sofa", "bbox": (60, 40, 60, 50), "pixels": 2500},
    {"id": 3, "name": "vase", "bbox": (130, 10, 10, 20), "pixels": 150},
    {"id": 4, "name": "rug", "bbox": (100, 100, 40, 20), "pixels": 700},
    {"id": 5, "name": "floor", "bbox": (0, 80, 50, 30), "pixels": 9000},
]


def draw(row, number):
    """A white target on a ground that is red in a likely place, and blue in an unlikely one."""
    pixels = np.full((HEIGHT, WIDTH, 3), (0, number, 200) if "co-occurrence" in row.condition else (200, number, 0))
    if not row.condition.startswith("no-target"):
        x, y, width, height = BOX
        pixels[y : y + height, x : x + width] = 255
    return Image.fromarray(pixels.astype(np.uint8))


def write_dataset(folder, conditions=PRESENCE, sets=1, pictures=True, framing="off-centre", change=lambda row: row):
    (folder / "test" / "images").mkdir(parents=True)
    rng, records = np.random.default_rng(0), []
    for name in CLASSES:
        for number in range(sets):
            for condition, lift in conditions:
                row = make_row("test", name, number, condition, lift, 1, rng)
                target = [{"id": 1, "name": name, "bbox": BOX, "pixels": 144}] * (not condition.startswith("no-target"))
                if record := change(row.model_dump() | {"bbox": BOX, "objects": target + OTHERS}):
                    records.append(record)
                if pictures:
                    draw(row, len(records)).save(folder / "test" / row.file_name)
    (folder / "test" / "metadata.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    manifest = Manifest(
        world_version=WORLD_VERSION,
        complete=True,
        config={"framing": framing, "lifts_m": list(LIFTS)},
        backend=BackendRecord(name="drawn", contact_tolerance_m=0.001, scale_tolerance=0.001),
        counts={"test": dict(Counter(record["condition"] for record in records))},
    )
    (folder / "dataset.json").write_text(json.dumps(manifest.model_dump()))
    return folder


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """Six sets with pictures. Tests must not change it."""
    return write_dataset(tmp_path_factory.mktemp("questions"), (*PRESENCE, ("gravity", 0.1), ("gravity", 0.4)))


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, file, **options: None)
