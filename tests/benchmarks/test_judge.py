"""`benchmarks judge`, with the real model on real renders."""

from collections import Counter

import pytest
from click.testing import CliRunner
from PIL import Image

from ocd_benchmarks.cli import main
from ocd_benchmarks.recognisability.namer import target_crop
from ocd_benchmarks.tables import read_table
from ocdgen.backends.builtin.objects import make_object
from ocdgen.backends.builtin.studio import portrait
from ocdgen.dataset.format import Manifest
from ocdgen.dataset.reader import Item, open_dataset
from ocdgen.errors import OcdError
from ocdgen.records import BackendRecord, Row
from ocdgen.seeding import stream

SIDE_PX = 120
# What is drawn, its label, its room, its condition and its size in degrees.
IMAGES = (
    ("microwave", "microwave", "kitchen", "normal", 5),
    ("microwave", "microwave", "kitchen", "normal", 5),
    ("keyboard", "book", "kitchen", "normal", 5),
    ("remotecontrol", "zapper", "study", "normal", 5),
    ("keyboard", "microwave", "kitchen", "gravity", 5),
    ("keyboard", "mouse", "kitchen", "normal", 2),
)


def make_row(**used):
    unused = {name: 1 for name, field in Row.model_fields.items() if field.is_required()} | {
        "target_center": (0, 0, 0),
        "camera": {"position": (0, 1, 1), "look_at": (0, 0, 0), "fov_y_deg": 60},
        "methods": dict.fromkeys(("resting", "collision", "visibility"), "drawn"),
        **dict.fromkeys(("id", "set_id", "split", "mask_file_name", "instance", "support"), "x"),
        **dict.fromkeys(("class_name", "room", "condition"), "x"),
    }
    return Row(**unused | used)


def write_dataset(folder, images):
    (folder / "train").mkdir(parents=True)
    lines = []
    for number, (drawn, label, room, condition, size) in enumerate(images):
        picture = Image.new("RGB", (3 * SIDE_PX, 2 * SIDE_PX), "grey")
        picture.paste(Image.fromarray(portrait(make_object(drawn, stream(number)), SIDE_PX)), (200, 40))
        picture.save(folder / "train" / f"{number}.png")
        used = {"id": f"i{number}", "split": "train", "file_name": f"{number}.png", "bbox": (210, 50, 100, 100)}
        used |= {"class_name": label, "room": room, "condition": condition, "size_dva": size}
        used |= {"width": picture.width, "height": picture.height}
        lines.append(make_row(**used).model_dump_json())
    (folder / "train" / "metadata.jsonl").write_text("\n".join(lines))
    manifest = Manifest(
        complete=True,
        config={},
        backend=BackendRecord(name="drawn", contact_tolerance_m=0, scale_tolerance=0),
        counts={"train": Counter(image[3] for image in images)},
        names={"zapper": ["remote control"]},
    )
    (folder / "dataset.json").write_text(manifest.model_dump_json())
    return folder


def judge(*arguments):
    return CliRunner().invoke(main, ["judge", *map(str, arguments)], catch_exceptions=False)


def test_the_judge_finds_the_mislabelled_image(tmp_path, monkeypatch):
    monkeypatch.setenv("OCDGEN_CACHE", str(tmp_path / "cache"))
    data, out = write_dataset(tmp_path / "data", IMAGES), tmp_path / "out"
    result = judge("--data", data, "--out", out, "--room-images", 2)
    assert result.exit_code == 0, result.output
    assert "All classes, 36-way: 75.0% (3 of 4)" in result.stdout
    assert "COCO categories, 15-way: 66.7% (2 of 3)" in result.stdout
    assert "for: book, microwave, mouse, zapper." in result.stderr

    columns = ("name", "images", "instances", "accuracy", "confused_with")
    assert [[row[column] for column in columns] for row in read_table(out / "classes.csv", columns)] == [
        ["book", "1", "1", "0.0", "computer keyboard"],
        ["microwave", "2", "1", "1.0", ""],
        ["mouse", "0", "0", "", ""],
        ["zapper", "1", "1", "1.0", ""],
    ]
    rooms = read_table(out / "rooms.csv", ("name", "images"))
    assert {row["name"]: row["images"] for row in rooms} == {"kitchen": "1", "study": "1"}
    assert (out / "misjudged.png").is_file()

    again = judge("--data", data, "--out", out)
    assert again.exit_code == 1 and "add --overwrite" in again.stderr


def test_a_dataset_with_nothing_to_judge_is_refused(tmp_path):
    result = judge("--data", write_dataset(tmp_path, IMAGES[-2:]))
    assert result.exit_code == 1 and "no 'normal' image with a target above 2 degrees" in result.stderr


def test_a_resized_image_is_refused(tmp_path):
    (item,) = open_dataset(write_dataset(tmp_path, IMAGES[:1]))
    item.image().reduce(2).save(item.path)
    with pytest.raises(OcdError, match="does not fit its recorded size"):
        target_crop(item)


@pytest.mark.parametrize(
    ("box", "size"), [((100, 80, 50, 20), (60, 60)), ((100, 60, 10, 50), (60, 60)), ((0, 80, 50, 20), (55, 60))]
)
def test_the_crop_is_a_fifth_larger_than_the_box_and_stays_in_the_image(tmp_path, box, size):
    Image.new("RGB", (300, 200)).save(tmp_path / "0.png")
    row = make_row(file_name="0.png", bbox=box, width=300, height=200)
    assert target_crop(Item(row, tmp_path)).size == size
