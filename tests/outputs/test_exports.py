"""Each export, through the reader that it is for."""

import json
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

import ocdgen
from ocdgen.dataset import coco, exports
from ocdgen.dataset.ledger import read_ledger
from tests.generator.helpers import contents, error_line, ocdgen_command

CLASSES = ["apple", "mug"]


def stored_map(item, name):
    return np.asarray(Image.open(item.folder / name / item.path.name))


@pytest.mark.parametrize("version", [1, 2])
def test_coco_has_no_box_for_an_absent_target_except_in_format_1(dataset, version):
    images = [image for entry in read_ledger(dataset.folder).values() for image in entry.images]
    truth, manifest = COCO(), dataset.manifest.model_copy(update={"format_version": version})
    truth.dataset = coco.annotations(images, manifest)
    truth.createIndex()
    bare = [image["condition"] for number, image in truth.imgs.items() if not truth.imgToAnns[number]]
    assert bare == ([] if version == 1 else ["no-target"] * 2)
    assert all(tuple(box["bbox"]) == images[box["image_id"] - 1].row.bbox for box in truth.anns.values())


def test_yolo_through_supervision(dataset, tmp_path):
    import supervision

    assert ocdgen_command("export", dataset.folder, "--format", "YOLO", "--out", tmp_path).exit_code == 0
    paths = (tmp_path / "images/test", tmp_path / "labels/test", tmp_path / "data.yaml")
    loaded = supervision.DetectionDataset.from_yolo(*map(str, paths))
    assert loaded.classes == CLASSES and len(loaded) == len(list(dataset.images("test")))
    for item in dataset.images("test"):
        (x, y, width, height), found = item.row.bbox, loaded.annotations[str(paths[0] / item.path.name)]
        expected = [] if item.row.condition == "no-target" else [x, y, x + width, y + height]
        assert found.xyxy.ravel() == pytest.approx(expected, abs=0.01)
        assert all(CLASSES[number] == item.row.class_name for number in found.class_id)


def test_webdatasets_usual_decoder_gives_the_stored_values(dataset, tmp_path):
    import webdataset

    out = ocdgen.export(dataset.folder, "webdataset", tmp_path)
    samples = webdataset.WebDataset(str(out / "test-000000.tar"), shardshuffle=False).decode("rgb8")
    for sample, item in zip(samples, dataset.images("test"), strict=True):
        assert (sample["__key__"], CLASSES[sample["cls"]]) == (item.row.id, item.row.class_name)
        assert sample["json"]["has_target"] == (item.row.condition != "no-target")
        assert np.array_equal(sample["png"], item.image())
        assert np.array_equal(sample["mask.png"][..., 0] > 0, item.mask())
        assert np.array_equal(sample["depth.npy"], stored_map(item, "depth")) and sample["depth.npy"].max() > 255
        assert np.array_equal(sample["instance.npy"], stored_map(item, "instance"))


def test_training_shards_are_mixed_by_the_seed(dataset, tmp_path, monkeypatch):
    import webdataset

    monkeypatch.setattr(exports, "SHARD_IMAGES", 5)
    first, second = (ocdgen.export(dataset.folder, "webdataset", tmp_path / name) for name in "ab")
    shards = [str(path) for path in sorted(first.glob("train-*.tar"))]
    samples = list(webdataset.WebDataset(shards, shardshuffle=False))
    assert sorted(sample["__key__"] for sample in samples) == [item.row.id for item in dataset.images("train")]
    assert len(shards) == 2 and sum(a["cls"] != b["cls"] for a, b in pairwise(samples)) > 1
    assert contents(first) == contents(second)


def test_hugging_face_gives_every_field_and_both_maps(dataset, tmp_path, monkeypatch):
    import datasets
    from huggingface_hub import DatasetCard

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    out = ocdgen.export(dataset.folder, "huggingface", tmp_path / "hub")
    assert "| test | normal | 2 |" in DatasetCard.load(out / "README.md").text
    loaded = datasets.load_dataset(str(out), cache_dir=str(tmp_path / "cache"))
    for split in dataset.splits:
        for example, item in zip(loaded[split], dataset.images(split), strict=True):
            assert (example["instance"], example["has_target"]) == (item.row.instance, item.row.has_target)
            assert np.array_equal(example["depth"], stored_map(item, "depth"))
            assert np.array_equal(example["instance_map"], stored_map(item, "instance"))


def with_lines(change):
    return lambda text: "".join(change(text.splitlines(keepends=True)))


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("test/depth/test-mug-00000-normal.png", lambda _: "changed", "missing or has changed"),
        ("test/metadata.jsonl", lambda text: text.replace('"bbox":[', '"bbox":[1', 1), "00000-normal in .* was edited"),
        ("train/metadata.jsonl", with_lines(lambda lines: [lines[1], *lines[1:]]), "apple-00001 in .* was edited"),
        ("ledger.jsonl", lambda _: "", "ledger.jsonl is missing"),
        ("dataset.json", lambda text: json.dumps(json.loads(text) | {"names": {}}), "no longer names the class apple"),
    ],
)
def test_a_dataset_that_was_changed_is_refused_and_nothing_is_left(copy, tmp_path, name, edit, message):
    (copy / name).write_text(edit((copy / name).read_text(errors="replace")))
    with pytest.raises(ocdgen.OcdError, match=message):
        ocdgen.export(copy, "yolo", tmp_path / "out")
    assert list(tmp_path.iterdir()) == [copy]


def test_the_folder_itself_is_kept_so_it_may_be_the_current_one_or_a_mount_point(dataset, tmp_path, monkeypatch):
    out = tmp_path / "out"
    (out / exports.STAGING / "images").mkdir(parents=True)  # As a kill leaves it.
    (out / "lost+found").mkdir()
    (out / ".DS_Store").write_text("Finder's")
    monkeypatch.chdir(out)
    assert ocdgen_command("export", dataset.folder, "--format", "yolo", "--out", ".").exit_code == 0
    assert out.samefile(".") and list(tmp_path.iterdir()) == [out]
    assert {path.name for path in out.iterdir()} == {".DS_Store", "lost+found", "images", "labels", "data.yaml"}

    before = contents(out)
    again = ocdgen_command("export", dataset.folder, "--format", "webdataset", "--out", ".")
    assert "holds other work" in error_line(again) and contents(out) == before
