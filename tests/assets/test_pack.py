"""Installing and using the Sweet Home 3D pack, on a tiny library. One test needs the real one."""

import os
import shutil
import subprocess
import tomllib
from importlib import resources

import pytest

import ocdgen
from ocdgen.backends import open_backend
from ocdgen.backends.builtin.assets import library as libraries
from ocdgen.backends.builtin.assets import store
from ocdgen.backends.builtin.assets.pack import Pack, mapping
from ocdgen.backends.builtin.rooms import make_room
from ocdgen.catalog import ROOMS, catalog
from tests.assets.makers import DESKS, MUG, PHONES, library
from tests.world.test_rooms import faults

FLAGS = ("--resolution", "320x256", "--apartment", 0, "--condition", "normal", "--assets", "sweethome3d")


@pytest.fixture
def pack(empty_cache, tmp_path):
    ocdgen.install_assets("sweethome3d", library(tmp_path / "tiny.sh3f"))
    return Pack()


def test_a_model_gets_its_size_rotation_and_credit(pack):
    mug = pack.model(MUG)
    assert mug.size == pytest.approx((0.08, 0.1, 0.08))
    assert mug.parts[0].material.color == (0.9, 0.6, 0.3)
    assert set(mug.vertices[:, 1].round(6)) == {0, 0.1}
    assert pack.models[MUG].credit.startswith('"Café thing" by Maker ł')
    assert pack.models[MUG].credit.endswith("CC BY 3.0 © Tests")


def test_a_dataset_uses_and_credits_the_pack_and_notices_another(pack, tmp_path, run):
    assert run("render", *FLAGS, "--out", tmp_path / "out").exit_code == 0
    dataset = ocdgen.open_dataset(tmp_path / "out")
    assert [item.row.instance for item in dataset] == ["mug-sweethome3d-kator-legaz-coffee-mug"]
    assert pack.models[MUG].credit in dataset.manifest.credits
    ocdgen.install_assets("sweethome3d", library(tmp_path / "tiny.sh3f", [MUG]))
    assert "other models of its asset pack" in run("render", *FLAGS, "--out", tmp_path / "out").output
    assert len(list(store.pack_folder().glob("*.sh3f"))) == 1


def test_an_installed_pack_stays_off(pack):
    backend = open_backend(ocdgen.load_config())
    assert backend.target("mug", "test", 0, 0, 0).instance == "mug-test-0-0-0"
    assert not any(piece.credit for piece in backend.prepared_room(0, "study").furnished.pieces)


def test_splits_share_no_pack_instance(pack):
    test, train, val = (
        {pack.instance("cellphone", split, index, seed) for index in range(9) for seed in range(3)} - {None}
        for split in ("test", "train", "val")
    )
    assert len(test) == len(train) == 1 and test != train and not val
    assert pack.target("cellphone", *test).credit == pack.models[PHONES[0]].credit


@pytest.mark.parametrize(("apartment", "desk"), [(0, DESKS[0]), (1000, DESKS[1])])
def test_a_swapped_desk_is_measured_on_its_mesh(pack, apartment, desk):
    backend = open_backend(ocdgen.load_config(assets="sweethome3d"))
    room = backend.prepared_room(apartment, "study").furnished
    (piece,) = (piece for piece in room.pieces if piece.credit)
    top, ledge = piece.supports
    assert piece.credit == pack.models[desk].credit and top in room.description.supports
    assert top.center[1] == pytest.approx(piece.model.size[1] * 0.73 / 0.75, abs=1e-4)
    assert ledge.center[1] == pytest.approx(piece.model.size[1], abs=1e-4)
    assert top.size[0] == pytest.approx(0.8 * piece.model.size.max(), abs=0.05)
    assert faults(room) == []


def test_the_mapping_lists_each_model_once():
    table = tomllib.loads(resources.files("ocdgen").joinpath("data/sweethome3d.toml").read_text())
    adjusted = table.pop("adjustments")
    listed = [
        model for names in table.values() for splits in names.values() for ids in splits.values() for model in ids
    ]
    assert len(listed) == len(mapping()) and set(adjusted) <= set(listed)
    assert set(table["targets"]) <= set(catalog()) and {use.split for use in mapping().values()} == {"test", "train"}


def test_a_missing_useless_or_damaged_pack_gives_the_install_line(empty_cache, tmp_path, run):
    def refusal():
        result = run("render", *FLAGS, "--out", tmp_path / "out")
        assert result.exit_code == 1 and result.output.endswith("Run: ocdgen assets install sweethome3d\n")
        return result.output

    assert "not installed" in refusal()
    ocdgen.install_assets("sweethome3d", library(tmp_path / "tiny.sh3f", ["Mine#other"]))
    assert "None of the installed" in refusal()
    folder = ocdgen.install_assets("sweethome3d", library(tmp_path / "tiny.sh3f"))
    next(folder.glob("*.sh3f")).write_bytes(b"x")
    assert "damaged" in refusal()


def test_from_takes_several_files(empty_cache, tmp_path, run):
    files = library(tmp_path / "a.sh3f", [MUG]), library(tmp_path / "b.sh3f", PHONES, extra_lines="id=Other")
    assert "Installed: 3 models" in run("assets", "install", "sweethome3d", "--from", *files).output


def test_the_system_package_is_used_where_it_is_installed(empty_cache, tmp_path, monkeypatch):
    library(tmp_path / "a.sh3f")
    monkeypatch.setattr(store, "SYSTEM_FOLDER", tmp_path)
    monkeypatch.setenv("PATH", "")
    ocdgen.install_assets()
    assert len(Pack().models) == 6


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="dpkg-deb is not installed")
def test_the_package_is_downloaded_otherwise(empty_cache, tmp_path, monkeypatch):
    """The download is a stand-in for apt-get, which first fails. The package and its unpacking are real."""
    control = tmp_path / "tree" / "DEBIAN" / "control"
    control.parent.mkdir(parents=True, mode=0o755)
    control.write_text("Package: tiny\nVersion: 1\nArchitecture: all\nMaintainer: tests\nDescription: tiny\n")
    library(tmp_path / "tree" / "a.sh3f")
    monkeypatch.setattr(store, "SYSTEM_FOLDER", tmp_path / "nowhere")
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "apt-get").write_text(
        f'#!/bin/sh\n[ "$*" = "download sweethome3d-furniture" ] && cp "{tmp_path}/a.deb" .'
    )
    (tmp_path / "apt-get").chmod(0o755)
    with pytest.raises(ocdgen.OcdError, match=r"apt-get failed \(cp: .*--from FOLDER"):
        ocdgen.install_assets()
    subprocess.run(["dpkg-deb", "--build", tmp_path / "tree", tmp_path / "a.deb"], check=True, capture_output=True)
    ocdgen.install_assets()
    assert len(Pack().models) == 6


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: None, "no file at"),
        (lambda path: path.write_bytes(library(path).read_bytes()[:-30]), "damaged"),
        (lambda path: library(path, extra_files={"../outside.txt": "x"}), "points outside"),
        (lambda path: library(path, extra_files={"zeros": bytes(2 * 10**6)}), "unpacks to over"),
        (lambda path: library(path, extra_lines="name#1=\\uZZ"), "damaged"),
        (lambda path: library(path, []), "lists no models"),
        (lambda path: library(path, extra_lines="width#1=wide"), "width, height and depth"),
        (lambda path: library(path, extra_lines="modelRotation#1=0 0 0 0 0 0 0 0 0"), "modelRotation"),
        (lambda path: library(path, extra_lines="model#1=/../../m.obj"), "which the library lacks"),
    ],
)
def test_a_bad_library_is_refused_and_the_pack_is_kept(pack, tmp_path, monkeypatch, make, words):
    monkeypatch.setattr(libraries, "MAX_UNPACKED_MB", 1)
    make(tmp_path / "bad.sh3f")
    with pytest.raises(ocdgen.OcdError, match=words):
        ocdgen.install_assets("sweethome3d", [library(tmp_path / "good.sh3f", [MUG]), tmp_path / "bad.sh3f"])
    assert Pack().models == pack.models


def test_a_catalog_is_read_as_java_reads_it(tmp_path):
    lines = "! a comment \\\r\nname\\#1 : Tasse \\\r\n   \\u00e0 café \\ud83d\\ude00"
    _, (model,) = libraries.read_library(library(tmp_path / "a.sh3f", [MUG], extra_lines=lines))
    assert model.name == "Tasse à café 😀"


def test_the_real_pack_furnishes_sound_rooms():
    if not store.installed_libraries() or len((pack := Pack()).models) < 820:
        pytest.skip(f"the real pack is not installed; run: {store.INSTALL_LINE}")
    assert set(pack.uses) == set(mapping())
    for kind in ROOMS:
        room = make_room(1, kind, pack.substitute(1, "test"))
        assert set(faults(room)) <= {"too many triangles"} and any(piece.credit for piece in room.pieces)
