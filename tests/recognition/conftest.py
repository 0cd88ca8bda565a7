"""Small datasets in ocdgen's format, drawn without the renderer, and a tiny backbone."""

import json
from collections import Counter

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from ocd_benchmarks.cli import main
from ocdgen.dataset.format import Manifest
from ocdgen.measures import size_in_degrees
from ocdgen.records import BackendRecord, Row

WIDTH, HEIGHT = 160, 128
COLOURS = ((220, 40, 40), (40, 200, 40), (40, 40, 220), (230, 220, 40))
PAPER_SET = (
    ("normal", 0, 1),
    ("no-context", 0, 1),
    ("gravity", 0.25, 1),
    ("co-occurrence", 0, 1),
    ("gravity-co-occurrence", 1.1, 1),
    ("size", 0, 2),
    ("size", 0, 3),
    ("size", 0, 4),
)


def draw(box, colour, rng, only_context_tells):
    """A square on a noisy ground. Either the square or the ground has the class's colour."""
    grey = (128, 128, 128)
    ground, square = (colour, grey) if only_context_tells else (grey, colour)
    pixels = np.clip(rng.normal(ground, 12, (HEIGHT, WIDTH, 3)), 0, 255)
    x, y, width, height = box
    pixels[y : y + height, x : x + width] = square
    return Image.fromarray(pixels.astype(np.uint8))


def make_row(split, name, number, condition, lift, scale, rng):
    base = (6, 14)[number % 2]
    side = round(base * scale)
    set_id = f"{split}-{name}-{number}"
    image_id = f"{set_id}-{condition}-{lift}-{scale}"
    return Row(
        id=image_id,
        set_id=set_id,
        split=split,
        file_name=f"images/{image_id}.png",
        mask_file_name=f"masks/{image_id}.png",
        condition=condition,
        class_name=name,
        instance=name,
        apartment=0,
        room="kitchen",
        room_unusual=False,
        support="desk",
        bbox=((WIDTH - side) // 2, (HEIGHT - side) // 2, side, side),
        width=WIDTH,
        height=HEIGHT,
        size_dva=size_in_degrees(side, side, WIDTH),
        base_size_dva=size_in_degrees(base, base, WIDTH),
        luminance=0.5,
        contrast=0.5,
        lift_m=lift + rng.uniform(0, 0.0005),
        scale=scale + rng.uniform(0, 0.0005),
        visible_fraction=1,
        target_center=(0, 0, 0),
        yaw_deg=0,
        camera={"position": (0, 1, 1), "look_at": (0, 0, 0), "fov_y_deg": 60},
        methods={"resting": "drawn", "collision": "drawn", "visibility": "drawn"},
    )


def write_dataset(
    folder,
    classes=("mug", "pie", "poundcake", "plate"),
    sets=2,
    train=8,
    conditions=PAPER_SET,
    only_context_tells=False,
    config=None,
):
    rng, counts = np.random.default_rng(0), {}
    for split, count in (("test", sets), ("train", train), ("val", train // 4)):
        (folder / split / "images").mkdir(parents=True)
        (folder / split / "masks").mkdir()
        rows = []
        for index, name in enumerate(classes):
            for number in range(count):
                for condition in conditions if split == "test" else PAPER_SET[:1]:
                    row = make_row(split, name, number, *condition, rng)
                    picture = draw(row.bbox, COLOURS[index % len(COLOURS)], rng, only_context_tells)
                    picture.save(folder / split / row.file_name, compress_level=0)
                    mask, (x, y, width, height) = Image.new("L", picture.size), row.bbox
                    mask.paste(255, (x, y, x + width, y + height))
                    mask.save(folder / split / row.mask_file_name, compress_level=1)
                    rows.append(row)
        (folder / split / "metadata.jsonl").write_text("".join(row.model_dump_json() + "\n" for row in rows))
        counts[split] = dict(Counter(row.condition for row in rows))
    backend = BackendRecord(name="drawn", contact_tolerance_m=0.001, scale_tolerance=0.001)
    manifest = Manifest(complete=True, config=config or {}, backend=backend, counts=counts)
    (folder / "dataset.json").write_text(json.dumps(manifest.model_dump()))
    return folder


@pytest.fixture(scope="session")
def make_dataset():
    return write_dataset


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Four classes with two matched sets each. Tests must not change it."""
    return write_dataset(tmp_path_factory.mktemp("dataset"))


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OCDGEN_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def benchmarks():
    """Run the command, expecting success, or with `fails` one line of error that holds that text."""

    def invoke(*arguments, fails=None):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        if fails is None:
            assert result.exit_code == 0, result.output
        else:
            last_line = result.output.strip().splitlines()[-1]
            assert result.exit_code != 0 and last_line.startswith("Error:") and fails in last_line, result.output
        return result.output

    return invoke


@pytest.fixture
def no_report(monkeypatch):
    """Skip drawing the report, which takes most of a tiny run's time."""
    monkeypatch.setattr("ocd_benchmarks.recognition.folders.write_run_report", lambda runs, out: None)


@pytest.fixture
def coco_file(tmp_path):
    """Writes a COCO file of six images with three boxes each; `change` edits it first."""

    def write(name="coco", categories=("cup", "cake", "zebra"), change=lambda coco: None):
        folder, rng = tmp_path / name, np.random.default_rng(list(name.encode()))
        (folder / "images").mkdir(parents=True)
        coco = {"images": [], "annotations": []}
        coco["categories"] = [{"id": 10 * n, "name": label} for n, label in enumerate(categories)]
        for image in range(6):
            pixels = rng.integers(256, size=(HEIGHT, WIDTH, 3), dtype=np.uint8)
            for n in range(3):
                pixels[20:50, 50 * n : 50 * n + 40] = COLOURS[n]
                entry = {"id": 3 * image + n, "image_id": image, "category_id": 10 * n}
                coco["annotations"].append(entry | {"bbox": [50 * n, 20, 40, 30]})
            Image.fromarray(pixels).save(folder / "images" / f"{image}.png", compress_level=0)
            coco["images"].append({"id": image, "file_name": f"{image}.png", "width": WIDTH, "height": HEIGHT})
        change(coco)
        (folder / "annotations.json").write_text(json.dumps(coco))
        return folder / "annotations.json"

    return write
