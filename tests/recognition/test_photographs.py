"""COCO files and pictures as annotation tools and cameras really write them."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps

from ocd_benchmarks.recognition.sources.boxes import BOX_FORMATS, WrittenBoxes, suspect
from ocd_benchmarks.recognition.sources.load import load_targets
from ocd_benchmarks.runs.picture_checks import check_pictures
from ocd_benchmarks.runs.pictures import open_image, upright_size
from ocd_benchmarks.runs.showing import show
from ocdgen.errors import OcdError

SIZE = (320, 240)
BOXES = {"red": (13, 22, 60, 41), "blue": (211, 150, 90, 70)}


def picture():
    image = Image.new("RGB", SIZE, "grey")
    for colour, (x, y, width, height) in BOXES.items():
        image.paste(colour, (x, y, x + width, y + height))
    return image


def export(folder, file="annotations.json", image="a.png", change=lambda coco: None, file_name=None):
    coco = {
        "images": [{"id": 1, "file_name": file_name or "a.png", "width": SIZE[0], "height": SIZE[1]}],
        "categories": [{"id": n, "name": colour} for n, colour in enumerate(BOXES)],
        "annotations": [{"id": n, "image_id": 1, "category_id": n, "bbox": b} for n, b in enumerate(BOXES.values())],
    }
    change(coco)
    for name in (file, image):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    picture().save(folder / image)
    (folder / file).write_text(json.dumps(coco))
    return folder / file


def right_crops(path, **options):
    """The classes of the targets, each of whose crops must be wholly of its class's colour."""
    data = check_pictures(load_targets(path, **options), "test", show_progress=False)
    for target in data.targets:
        assert show(target).image.getcolors()[0][1] == Image.new("RGB", (1, 1), target.class_name).getpixel((0, 0))
        assert len(show(target).image.getcolors()) == 1
    return [target.class_name for target in data.targets]


@pytest.mark.parametrize(
    ("file", "image", "file_name"),
    [
        ("annotations/instances_default.json", "images/a.png", None),
        ("annotations/instances_Train.json", "images/Train/a.png", None),
        ("annotations/instances_val2017.json", "val2017/a.png", None),
        ("_annotations.coco.json", "a.png", None),
        ("valid/_annotations.coco.json", "valid/a.png", None),
        ("labels.json", "data/a.png", None),
        ("my project.json", "a.png", "C:\\Users\\me\\a.png"),
        ("result.json", "images/a.png", "..\\..\\label-studio\\media\\upload\\4\\a.png"),
        ("result.json", "images/a b.png", "/data/local-files/?d=shots/a%20b.png"),
        ("result.json", "images/a.png", "https://example.org/a.png?signature=" + "x" * 300),
    ],
    ids=range(10),
)
def test_an_export_opens_by_file_or_by_folder(tmp_path, file, image, file_name):
    assert right_crops(export(tmp_path, file, image, file_name=file_name)) == right_crops(tmp_path) == list(BOXES)


def test_a_folder_gives_the_split_asked_for_or_names_the_choice(tmp_path):
    for split in ("train", "valid", "test"):
        export(tmp_path / "roboflow", f"{split}/_annotations.coco.json", f"{split}/a.png")
    found = [load_targets(tmp_path / "roboflow", split=split).source.parent.name for split in ("train", "val", "test")]
    assert found == ["train", "valid", "test"]
    for name in ("instances_train2017", "stuff_train2017", "instances_val2017", "captions_train2017"):
        export(tmp_path / "coco", f"annotations/{name}.json", "train2017/a.png")
    assert len(load_targets(tmp_path / "coco", split="train")) == 4
    for name in "ab":
        export(tmp_path / "two", f"{name}.json")
    with pytest.raises(OcdError, match=r"such as a\.json and b\.json"):
        load_targets(tmp_path / "two")
    (tmp_path / "yolo").mkdir()
    (tmp_path / "yolo" / "data.yaml").touch()
    with pytest.raises(OcdError, match="seems to be YOLO"):
        load_targets(tmp_path / "yolo")


def test_two_images_are_never_taken_for_one_file(tmp_path):
    def second(coco):
        coco["images"].append({"id": 2, "file_name": "day2/a.png"})

    with pytest.raises(OcdError, match="There is no image at"):
        right_crops(export(tmp_path, file_name="day1/a.png", change=second))


def test_roboflows_project_is_no_class(tmp_path):
    project = {"id": 9, "name": "my-project", "supercategory": "none"}
    assert load_targets(export(tmp_path, change=lambda c: c["categories"].insert(0, project))).classes == tuple(BOXES)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_boxes_lie_in_the_upright_picture(tmp_path, orientation, suffix):
    file = export(tmp_path, file_name=f"turned.{suffix}")
    stored, undone = picture(), Image.Exif()
    stored.getexif()[0x0112], undone[0x0112] = {6: 8, 8: 6}.get(orientation, orientation), orientation
    ImageOps.exif_transpose(stored).save(tmp_path / f"turned.{suffix}", exif=undone)
    assert right_crops(file) == list(BOXES) and upright_size(tmp_path / f"turned.{suffix}") == SIZE
    if orientation == 6 and suffix == "png":
        export(tmp_path, file_name="turned.png", change=lambda coco: coco["images"][0].update(width=240, height=320))
        with pytest.raises(OcdError, match="EXIF tag gives it a rotation"):
            right_crops(file, box_format="xywh")


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("float.tif", np.float32([0, 0.4, 1.02])),
        ("float-255.tif", np.float32([0, 102, 255])),
        ("int.tif", np.int32([0, 102, 255])),
        ("deep.png", np.uint16([0, 26214, 65535])),
        ("clear.png", np.uint8([[0, 255], [102, 255], [0, 0]])),
    ],
)
def test_grey_levels_are_a_viewers(tmp_path, name, pixels):
    Image.fromarray(pixels[None]).save(tmp_path / name)
    assert np.asarray(open_image(tmp_path / name)).tolist() == [[[0] * 3, [102] * 3, [255] * 3]]


def test_a_colour_profile_is_applied(tmp_path):
    """sRGB's own profile, renamed and with its red and blue exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    profile = profile.replace(b"rXYZ", b"_XYZ").replace(b"bXYZ", b"rXYZ").replace(b"_XYZ", b"bXYZ")
    profile = profile.replace("sRGB".encode("utf-16-be"), "mine".encode("utf-16-be"))
    for content, shown in ((profile, (0, 0, 255)), (b"damaged", (255, 0, 0))):
        Image.new("RGB", (2, 2), "red").save(tmp_path / "a.png", icc_profile=content)
        assert open_image(tmp_path / "a.png").getpixel((0, 0)) == pytest.approx(shown, abs=2)


def test_what_cannot_be_shown_is_refused(tmp_path, monkeypatch):
    Image.fromarray(np.float32([[-40, 3]])).save(tmp_path / "signed.tif")
    with pytest.raises(OcdError, match="black and white are unknown"):
        open_image(tmp_path / "signed.tif")
    monkeypatch.setattr("ocd_benchmarks.runs.pictures.MAX_MEGAPIXELS", 0.05)
    with pytest.raises(OcdError, match=r"limit of 0\.05 megapixels"):
        right_crops(export(tmp_path))


def test_a_rotated_box_gives_its_extent(tmp_path):
    def turn(coco):
        coco["annotations"][0].update(bbox=[22.5, 12.5, 41, 60], attributes={"rotation": 270.0})
        coco["annotations"][1].update(bbox=[280, 100, 40, 40], attributes={"rotation": 45})

    boxes = [target.box for target in load_targets(export(tmp_path, change=turn)).targets]
    assert boxes == [BOXES["red"], pytest.approx((271.72, 91.72, 48.28, 56.56))]


def test_crowds_are_named_and_can_be_kept(tmp_path):
    file = export(tmp_path, change=lambda coco: [entry.update(iscrowd=1) for entry in coco["annotations"]])
    with pytest.raises(OcdError, match=r"marked as a crowd.*--keep-crowds"):
        load_targets(file)
    assert right_crops(file, keep_crowds=True) == list(BOXES)
    assert load_targets(export(tmp_path, change=lambda c: c["annotations"][0].update(iscrowd=1))).left_out == {
        "0": "a crowd"
    }


@pytest.mark.parametrize(
    "fault",
    [{"bbox": [0, 0, None, None]}, {"bbox": []}, {"id": 0}, {"image_id": 5}, {"category_id": None}, {"id": None}],
)
def test_skip_invalid_keeps_the_rest_and_counts(tmp_path, fault):
    file = export(tmp_path, change=lambda c: c["annotations"].append(c["annotations"][1] | {"id": 7} | fault))
    with pytest.raises(OcdError, match="--skip-invalid"):
        load_targets(file)
    assert right_crops(file, skip_invalid=True) == list(BOXES)
    assert load_targets(file, skip_invalid=True).notes == ("1 invalid annotations of annotations.json were left out.",)


def written_as(box, box_format, size=SIZE):
    x, y, width, height = box
    layout, _, unit = box_format.partition("-")
    if unit:
        x, y, width, height = np.divide(box, size * 2) * {"fractions": 1, "percent": 100}[unit]
    layouts = {"xywh": (x, y, width, height), "cxcywh": (x + width / 2, y + height / 2, width, height)}
    layouts |= {"xyxy": (x, y, x + width, y + height), "yxyx": (y, x, y + height, x + width)}
    return layouts[layout]


@pytest.mark.parametrize("box_format", BOX_FORMATS[1:])
def test_another_convention_is_refused_until_it_is_named(tmp_path, box_format):
    def rewrite(coco):
        for entry in coco["annotations"]:
            entry["bbox"] = written_as(entry["bbox"], box_format)

    file = export(tmp_path, change=rewrite)
    with pytest.raises(OcdError, match="--box-format"):
        load_targets(file, skip_invalid=True)
    boxes = [target.box for target in load_targets(file, box_format=box_format).targets]
    assert boxes == list(BOXES.values())


def test_boxes_that_fit_either_way_get_a_note_or_are_told_by_their_polygons(tmp_path):
    def corners(coco):
        for entry, box in zip(coco["annotations"], ([10, 10, 120, 90], [20, 30, 150, 110]), strict=True):
            entry["bbox"] = box

    def outlined(coco):
        corners(coco)
        for entry in coco["annotations"]:
            entry["segmentation"] = [entry["bbox"]]

    assert "could be two corners" in load_targets(export(tmp_path, change=corners)).notes[0]
    assert not load_targets(tmp_path, box_format="xywh").notes
    with pytest.raises(OcdError, match="--box-format xyxy"):
        load_targets(export(tmp_path, change=outlined))


@given(st.integers(0, 10**6))
def test_scattered_boxes_are_told_apart_from_cocos(seed):
    rng, size = np.random.default_rng(seed), (640, 480)
    sides = rng.uniform(0.05, 0.6, (60, 2)) * size
    boxes = np.hstack([rng.random((60, 2)) * (size - sides), sides])
    for box_format in BOX_FORMATS:
        numbers = np.array([written_as(box, box_format, size) for box in boxes])
        found = suspect(WrittenBoxes(numbers, np.tile(size, (60, 1)), np.full(60, np.nan), np.full((60, 4), np.nan)))
        assert found is None if box_format == "xywh" else found.strong


def test_real_files_raise_no_doubt(shared_data):
    assert [load_targets(shared_data / name).notes for name in ("photos", "ocd-sample")] == [(), ()]
