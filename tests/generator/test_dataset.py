"""The stored format, through our reader, its checker and other people's tools."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import ocdgen
from ocdgen.dataset.coco import encode_rle
from ocdgen.records import CONDITIONS, Row
from tests.generator.helpers import error_line, ocdgen_command

GRAVITY = "test-mug-00000-gravity"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    counts = {"sets": 1, "train_images": 3, "val_images": 1, "train_apartments": 1, "val_apartments": 1}
    return ocdgen.build_dataset(
        tmp_path_factory.mktemp("data"),
        classes="mug,toothbrush",
        apartments=0,
        resolution="320x256",
        workers=1,
        **counts,
    )


@pytest.fixture
def copy(dataset, tmp_path):
    return shutil.copytree(dataset.folder, tmp_path / "copy")


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_the_python_api(dataset):
    opened = ocdgen.open_dataset(dataset.folder)
    table = opened.dataframe()
    assert list(table.columns) == list(Row.model_fields) and len(table) == len(opened) and table["id"].is_unique
    assert table.groupby("split")["set_id"].nunique().to_dict() == {"test": 2, "train": 6, "val": 2}
    for matched in opened.sets():
        assert tuple(dict.fromkeys(item.row.condition for item in matched)) == CONDITIONS
    for item in opened:
        assert item.image().size == (item.row.width, item.row.height) == item.mask().shape[::-1] == (320, 256)
    stored = pd.read_json(dataset.folder / "test/metadata.jsonl", lines=True)
    assert stored["id"].tolist() == opened.dataframe("test")["id"].tolist()


def test_training_images_are_normal_varied_and_unseen(dataset):
    table = dataset.dataframe()
    test, rest = table[table.split == "test"], table[table.split != "test"]
    assert set(rest.condition) == {"normal"}
    assert not set(rest.apartment) & set(test.apartment) and not set(rest.instance) & set(test.instance)
    assert np.std([x + width / 2 for x, _, width, _ in rest.bbox]) > 10
    assert set(rest.size_dva > 2) == {True, False}


@pytest.mark.parametrize("kind", ["bbox", "segm"])
def test_pycocotools_scores_the_annotations_against_themselves(dataset, kind):
    truth = COCO(dataset.folder / "test/annotations.json")
    for annotation, item in zip(truth.dataset["annotations"], dataset.images("test"), strict=True):
        assert np.array_equal(truth.annToMask(annotation), item.mask())
        assert annotation["area"] == item.mask().sum()
        assert truth.cats[annotation["category_id"]]["name"] == item.row.class_name
    assert min(truth.imgs) == min(truth.anns) == min(truth.cats) == 1
    results = truth.loadRes([annotation | {"score": 1.0} for annotation in truth.dataset["annotations"]])
    scores = COCOeval(truth, results, kind)
    scores.evaluate()
    scores.accumulate()
    scores.summarize()
    assert scores.stats[0] == pytest.approx(1.0)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=70)))
def test_run_lengths_match_pycocotools(mask):
    assert encode_rle(mask) == coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()


def test_hugging_faces_imagefolder_loader(dataset, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    loaded = datasets.load_dataset("imagefolder", data_dir=str(dataset.folder), cache_dir=str(tmp_path))
    assert set(loaded) == {"test", "train", "validation"}
    for ours, theirs in (("test", "test"), ("train", "train"), ("val", "validation")):
        columns = set(Row.model_fields) - {"file_name", "mask_file_name"} | {"image", "mask"}
        assert set(loaded[theirs].column_names) == columns
        for example, item in zip(loaded[theirs], dataset.images(ours), strict=True):
            assert (example["id"], tuple(example["bbox"])) == (item.row.id, item.row.bbox)
            assert np.array_equal(example["image"], item.image())
            assert np.array_equal(np.asarray(example["mask"]) > 0, item.mask())


def test_verify_passes_a_sound_dataset(dataset):
    result = ocdgen_command("verify", dataset.folder)
    assert result.exit_code == 0 and f"All {len(dataset)} images" in result.stdout


def test_verify_names_each_damaged_item(copy):
    (copy / "train/images/train-mug-00001.png").unlink()
    Image.new("L", (320, 256)).save(copy / f"test/masks/{GRAVITY}.png")
    (copy / "test/images/stray.png").write_bytes(b"x")
    replace_in(copy / "val/metadata.jsonl", '"class_name":"mug"', '"class_name":"apple"')
    replace_in(copy / "train/annotations.json", '"category_id": 1', '"category_id": 2')
    replace_in(copy / "dataset.json", '"gravity": 2', '"gravity": 3')
    rows = (copy / "test/metadata.jsonl").read_text().splitlines(keepends=True)
    (copy / "test/metadata.jsonl").write_text("".join(rows[1:]))
    result = ocdgen_command("verify", copy)
    assert "Problems found" in error_line(result)
    assert set(result.stdout.splitlines()) == {
        "train/images/train-mug-00001.png: missing or empty",
        f"test/masks/{GRAVITY}.png: changed since it was written",
        "test/images/stray.png: belongs to no row",
        "val-mug-00000: class_name changed in val/metadata.jsonl",
        "train/annotations.json: disagrees with the rows",
        "train-mug-00000: its entry under 'annotations' in train/annotations.json has changed",
        "dataset.json: 'counts' disagrees with the images",
        "test-mug-00000-normal: is missing from test/metadata.jsonl",
    }


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"lift_m":0.25', '"lift_m":0.2', f"{GRAVITY}: it should be 0.25 m above its support, but its lift is 0.2 m"),
        ('"lift_m":0.0', '"lift_m":0.01', "test-mug-00000-normal: it should be at rest"),
        ('"scale":2.0', '"scale":2.5', "its scale of 2.5 was not asked for"),
        ('"bbox":[', '"bbox":[1', "is not its mask's extent"),
        ('"instance":"mug', '"instance":"other', "instance or base size is not its set's"),
    ],
)
def test_verify_rechecks_rows_that_every_index_agrees_on(copy, old, new, expected):
    for name in ("ledger.jsonl", "test/metadata.jsonl"):
        replace_in(copy / name, old, new)
    assert any(expected in str(problem) for problem in ocdgen.verify(copy))


def test_newer_damaged_and_escaping_data_are_refused(copy):
    replace_in(copy / "val/metadata.jsonl", "images/", "../../")
    with pytest.raises(ocdgen.OcdError, match=r"line 1.*relative path"):
        list(ocdgen.open_dataset(copy))
    replace_in(copy / "dataset.json", '"format_version": 2', '"format_version": 3')
    assert "Upgrade ocdgen" in error_line(ocdgen_command("verify", copy))
    (copy / "dataset.json").write_text("{")
    assert "damaged" in error_line(ocdgen_command("verify", copy))


def test_the_manifest_names_the_backend_and_counts_rejections(dataset):
    manifest = json.loads((dataset.folder / "dataset.json").read_text())
    assert (manifest["format_version"], manifest["complete"], manifest["backend"]["name"]) == (2, True, "builtin")
    assert manifest["backend"]["contact_tolerance_m"] == 0.001 and sum(manifest["rejections"].values()) > 0
    assert ocdgen.load_config(**manifest["config"]).resolution == (320, 256)
