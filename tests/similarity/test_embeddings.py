import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from click.testing import CliRunner
from PIL import Image

from ocd_benchmarks.cli import main
from ocd_benchmarks.similarity.backbones import ImageEncoder
from ocd_benchmarks.similarity.embed import embed_images, resolve_backbone
from ocd_benchmarks.similarity.embeddings import load_embeddings
from ocd_benchmarks.similarity.names import NameIndex
from ocdgen.errors import OcdError

TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
VISION = TINY | {"image_size": 32, "patch_size": 16}
SIZE = {"height": 32, "width": 32}


@pytest.fixture
def images(tmp_path):
    folder, rng = tmp_path / "my images", np.random.default_rng(0)
    (folder / "sub").mkdir(parents=True)
    for name in ("a.png", "b.JPEG", "sub/a.png"):
        Image.fromarray(rng.integers(256, size=(40, 56, 3), dtype=np.uint8)).save(folder / name)
    (folder / "._a.png").write_text("a resource fork")
    return folder


@pytest.fixture(scope="module")
def vit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vit")
    transformers.ViTForImageClassification(transformers.ViTConfig(**VISION)).save_pretrained(folder)
    transformers.ViTImageProcessor(size=SIZE).save_pretrained(folder)
    return str(folder)


def pixels(folder, image):
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    return processor(images=Image.open(image), return_tensors="pt")["pixel_values"]


@torch.no_grad()
def test_vit_gives_its_class_token_and_not_the_untrained_pooler(images, vit, tmp_path):
    result = CliRunner().invoke(main, ["embed", str(images), "--backbone", vit, "--out", str(tmp_path / "e.npz")])
    assert result.exit_code == 0, result.output
    file = np.load(tmp_path / "e.npz")
    assert file["names"].tolist() == ["a.png", "b.JPEG", "sub/a.png"]
    encoder = transformers.ViTForImageClassification.from_pretrained(vit).vit
    expected = encoder(pixels(vit, images / "b.JPEG")).last_hidden_state[0, 0]
    assert file["vectors"][1] == pytest.approx(expected.numpy(), abs=1e-5)


@torch.no_grad()
def test_siglip_gives_its_attention_pooled_output(images, tmp_path):
    folder = tmp_path / "siglip"
    model = transformers.SiglipModel(transformers.SiglipConfig(text_config=TINY, vision_config=VISION)).eval()
    model.save_pretrained(folder)
    transformers.SiglipImageProcessor(size=SIZE).save_pretrained(folder)
    expected = model.vision_model(pixels(folder, images / "a.png")).pooler_output[0]
    assert embed_images(images, str(folder), tmp_path / "e.npz")["a.png"] == pytest.approx(expected.numpy(), abs=1e-5)


def test_only_new_and_changed_images_are_computed_even_after_a_failure(images, vit, tmp_path, monkeypatch):
    encoded, encode = [], ImageEncoder.encode
    monkeypatch.setattr(ImageEncoder, "encode", lambda self, x: encoded.append(len(x)) or encode(self, x))
    out, probes = tmp_path / "e.npz", [1, 1]
    (images / "z.png").write_text("broken")
    with pytest.raises(OcdError, match=r"z\.png is corrupt"):
        embed_images(images, vit, out, batch_size=3)
    assert encoded == [*probes, 3] and not out.exists()
    (images / "z.png").unlink()
    first = embed_images(images, vit, out)
    assert encoded == [*probes, 3, *probes]
    Image.new("RGB", (20, 30), "red").save(images / "a.png")
    Image.new("RGB", (20, 30), "blue").save(images / "c.png")
    second = embed_images(images, vit, out)
    assert encoded == [*probes, 3, *probes, *probes, 2]
    assert np.array_equal(first["b"], second["b"]) and not np.allclose(first["a.png"], second["a.png"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["e.npz", "my images"]


def test_nothing_is_overwritten_unasked(images, vit, tmp_path):
    out = tmp_path / "e.npz"
    embed_images(images, vit, out)
    with pytest.raises(OcdError, match="not facebook/dinov2-base"):
        embed_images(images, "DINOv2-B", out)
    shutil.rmtree(images / "sub")
    with pytest.raises(OcdError, match=r"holds 'sub/a\.png'"):
        embed_images(images, vit, out)
    assert len(load_embeddings(out)) == 3
    assert len(embed_images(images, vit, out, overwrite=True)) == 2


def test_a_misspelt_backbone_gets_the_nearest():
    with pytest.raises(OcdError, match="Did you mean 'siglip-b'"):
        resolve_backbone("siglp-b")


def test_new_weights_in_one_folder_give_new_vectors(images, vit, tmp_path):
    folder, out = shutil.copytree(vit, tmp_path / "model"), tmp_path / "e.npz"
    first = embed_images(images, folder, out)
    transformers.ViTForImageClassification(transformers.ViTConfig(**VISION)).save_pretrained(folder)
    second = embed_images(images, folder, out)
    assert not np.allclose(first.vectors, second.vectors)
    assert np.array_equal(second.vectors, embed_images(images, folder, tmp_path / "fresh.npz").vectors)


NAMES, VECTORS = ["ant", "big cat", "7"], np.array([[0.5, -1.25, 3], [1e-3, 2, 0], [4, 5.5, -6]])
FRAME = pd.DataFrame(VECTORS, index=NAMES)
WRITERS = {
    "index.csv": FRAME.to_csv,
    "bare.csv": lambda path: FRAME.to_csv(path, header=False),
    "excel.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=",", index_label="Name", encoding="utf-8-sig"),
    "columns.tsv": lambda path: (
        FRAME.add_prefix("dim_").reset_index(names="word").assign(kind="x").to_csv(path, sep="\t")
    ),
    "r.csv": lambda path: FRAME.set_axis(["V1", "V2", "V3"], axis=1).to_csv(path, quoting=2, index_label=False),
    "numbers.csv": lambda path: FRAME.to_csv(path, index=False),
    "savetxt.txt": lambda path: np.savetxt(path, VECTORS),
    "array.npy": lambda path: np.save(path, VECTORS[:, None]),
    "other-keys.npz": lambda path: np.savez(path, features=VECTORS, files=NAMES),
}


@pytest.mark.parametrize("name", WRITERS)
def test_embeddings_as_people_save_them(tmp_path, name):
    WRITERS[name](tmp_path / name)
    if name in ("numbers.csv", "savetxt.txt", "array.npy"):
        with pytest.raises(OcdError, match="Give --names"):
            load_embeddings(tmp_path / name)
        (tmp_path / "names.txt").write_text("\r\n".join(NAMES))
    loaded = load_embeddings(tmp_path / name)
    assert loaded.names == NAMES and loaded.vectors == pytest.approx(VECTORS)


def test_a_list_of_names_must_fit_and_a_column_of_labels_is_no_dimension(tmp_path):
    np.save(tmp_path / "e.npy", VECTORS)
    pd.Series(NAMES).to_csv(tmp_path / "list.csv")
    assert load_embeddings(tmp_path / "e.npy", tmp_path / "list.csv").names == NAMES
    (tmp_path / "e.txt").write_text("ant\nbee\ncat\ndog")
    with pytest.raises(OcdError, match=r"has 4 names, and .* 3 rows"):
        load_embeddings(tmp_path / "e.npy")
    FRAME.assign(label=[1, 2, 1]).to_csv(tmp_path / "e.csv")
    with pytest.raises(OcdError, match="'label' holds numbers"):
        load_embeddings(tmp_path / "e.csv")


@pytest.mark.parametrize("names", [["1", "2"], [b"1", b"2"], [1, 2]])
def test_a_file_made_elsewhere_loads(tmp_path, names):
    np.savez_compressed(tmp_path / "e.npz", names=names, vectors=np.eye(2, 3, dtype=np.float16))
    assert load_embeddings(tmp_path / "e.npz")["2"].tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"vectors": [[1, 0], [np.nan, 1]]}, "'b' holds NaN"),
        ({"vectors": [[0, 0], [1, 1]]}, "'a' is zero"),
        ({"vectors": [[1e300, 0], [1, 1]]}, "'a' is too large"),
        ({"vectors": np.ones((3, 2))}, r"shape \(3, 2\)"),
        ({"names": ["a", "a"]}, "more than one vector for 'a'"),
        ({"names": np.array(["a", "b"], dtype=object)}, "pickled objects"),
        ({"format_version": 2}, "format version 2"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, arrays, message):
    np.savez(tmp_path / "e.npz", **{"names": ["a", "b"], "vectors": np.eye(2)} | arrays)
    with pytest.raises(OcdError, match=message):
        load_embeddings(tmp_path / "e.npz")


def test_names_are_forgiven_but_never_guessed():
    index = NameIndex(["cats/1.jpg", "dogs/1.jpg", "cats/2.jpg", "Owl.png", "v1.5"], "e.npz")
    found = {"DOGS\\1.jpg": 1, "2": 2, "/data/owl.PNG": 3, "dogs/2.jpg": None, "owl.jpg": None, "v1": None}
    assert {name: index.find(name) for name in found} == found
    with pytest.raises(OcdError, match=r"could be 'cats/1\.jpg' or 'dogs/1\.jpg'"):
        index.find("1.jpg")
