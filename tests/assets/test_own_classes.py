"""A config's own classes, from the file to the dataset."""

import shutil

import numpy as np
import pytest
import trimesh

import ocdgen
from ocdgen.backends import open_backend
from ocdgen.backends.builtin.assets.own import own_model
from ocdgen.backends.builtin.assets.places import FURNITURE_BY_ROOM
from ocdgen.build.jobs import list_jobs
from ocdgen.catalog import SUPPORTS, is_floor
from ocdgen.records import CONDITIONS
from tests.assets.makers import TABLE, box, config_file, png, textured_obj

SHARED = "train_on_test_meshes = true\n"
TINY = {"classes": "stapler", "sets": 1, "train_images": 1, "train_apartments": 1, "workers": 1, "scales": [2]}


def awkward_mesh():
    """Z-up, open at the top, inside out and unwelded, with a round base that rests on one vertex."""
    ball = trimesh.creation.uv_sphere(50, (10, 10))
    triangles = ball.triangles[ball.triangles_center[:, 2] < 30][:, ::-1] + (300, -200, 100)
    return trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles), process=False)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my lab")
    awkward_mesh().export(folder / "pot.stl")
    config = config_file(folder, ["pot.stl"], TABLE + 'up = "z"\nnames = ["desk stapler", "stapler"]\n' + SHARED)
    return config, ocdgen.build_dataset(folder / "out", config, splits="test,train", **TINY)


def test_an_awkward_mesh_works_in_all_six_conditions(built):
    _, dataset = built
    rows = {item.row.condition: item.row for item in dataset if item.row.split == "test"}
    assert set(rows) == set(CONDITIONS)
    assert (rows["normal"].room, rows["normal"].support, rows["normal"].lift_m) == ("study", "desk", 0)
    assert rows["co-occurrence"].room_unusual and rows["co-occurrence"].support != "desk"
    assert dataset.manifest.names == {"stapler": ["desk stapler", "stapler"]}
    assert ocdgen.verify(dataset.folder) == []


def test_a_mesh_that_is_shared_on_request_is_reported(built):
    _, dataset = built
    (mesh,) = dataset.manifest.config["own_classes"]["stapler"]["meshes"]
    assert dataset.manifest.split_overlap == {"instances": [f"stapler-{mesh['sha256'][:12]}"]}
    assert set(mesh) == {"file", "sha256"}


def test_a_build_resumes_from_elsewhere_but_not_with_a_changed_mesh(built, tmp_path, monkeypatch):
    shutil.copytree(built[0].parent, tmp_path / "moved")
    monkeypatch.chdir(tmp_path)
    assert len(ocdgen.build_dataset("moved/out", "moved/lab.toml", splits="test,train", **TINY)) == len(built[1])
    box().export("moved/pot.stl")
    with pytest.raises(ocdgen.OcdError, match=r"stapler\.meshes\.pot\.stl\.sha256"):
        ocdgen.build_dataset("moved/out", "moved/lab.toml", splits="test,train", **TINY)


def test_a_changed_texture_changes_the_config_and_stops_a_loaded_one(tmp_path):
    file = config_file(tmp_path, [textured_obj(tmp_path).name])
    before = ocdgen.load_config(file)
    (tmp_path / "print.png").write_bytes(png(zoom=2))
    assert ocdgen.load_config(file).model_dump() != before.model_dump()
    with pytest.raises(ocdgen.OcdError, match="not as it was"):
        open_backend(before)


def test_render_draws_the_own_class_even_a_bare_box_on_a_bed(tmp_path, run):
    config = config_file(tmp_path, table='size_m = 0.3\nrooms = ["Bedroom"]\nsupports = "bed"')
    result = run("render", "--condition", "normal", "--config", config, "--out", tmp_path / "out")
    assert "stapler, normal: apartment 0, bedroom, bed\n" in result.output


def test_own_classes_join_the_built_in_ones(tmp_path):
    file = config_file(tmp_path)
    config = ocdgen.load_config(file)
    assert config.classes == () and len(open_backend(config).class_names()) == 37
    assert ocdgen.load_config(file, classes="Stapler, mug").classes == ("mug", "stapler")
    assert {"stapler", "mug"} < set(ocdgen.load_config(file, preset="demo").classes)


def test_what_a_class_does_not_name_is_unlikely(tmp_path):
    stapler = ocdgen.load_config(config_file(tmp_path)).object_classes()["stapler"]
    assert set(stapler.unlikely_supports) == set(SUPPORTS) - {"desk"}
    assert set(stapler.unusual_rooms) == {"kitchen", "livingroom", "bedroom", "bathroom"}
    table = TABLE.replace('"desk"', '"floor"') + 'unlikely_supports = ["stove"]'
    stapler = ocdgen.load_config(config_file(tmp_path, table=table)).object_classes()["stapler"]
    assert (stapler.supports, stapler.unlikely_supports) == (("floor_study",), ("stove",))


@pytest.mark.parametrize(("count", "shares"), [(2, (1, 1, 1)), (3, (2, 1, 1)), (4, (2, 1, 1)), (9, (5, 3, 1))])
def test_test_shares_no_mesh_with_the_other_splits(tmp_path, count, shares):
    box().export(tmp_path / "copy.stl")
    backend = open_backend(ocdgen.load_config(config_file(tmp_path, [*(f"{n}.stl" for n in range(count)), "copy.stl"])))
    test, train, val = (
        {backend.target("stapler", split, index, 0, 0).instance for index in range(5)}
        for split in ("test", "train", "val")
    )
    assert (len(test), len(train), len(val)) == shares
    assert not test & (train | val) and len(test | train | val) == count


def test_a_lone_mesh_is_only_tested(tmp_path):
    config = ocdgen.load_config(config_file(tmp_path), classes="stapler")
    with pytest.warns(UserWarning, match="Left out of (train|val): test has every mesh of stapler"):
        assert {job.split for job in list_jobs(config, open_backend(config))} == {"test"}


@pytest.mark.parametrize(("table", "own"), [("", [True, False, True, False]), ("every = 1", [True] * 4)])
def test_a_mesh_joins_a_built_in_class_at_its_own_size_and_only_in_test(tmp_path, table, own):
    box((0.1, 0.08, 0.09)).export(tmp_path / "scan.stl")
    config = ocdgen.load_config(config_file(tmp_path, ["scan.stl"], f'up = "z"\n{table}', "mug"))
    backend, instance = open_backend(config), config.own_classes["mug"].meshes[0].instance_of("mug")
    test, train = ([backend.target("mug", split, index, 0, 0) for index in range(4)] for split in ("test", "train"))
    assert [target.instance == instance for target in test] == own
    assert test[0].size == pytest.approx((0.1, 0.09, 0.08))
    assert instance not in {target.instance for target in train} and backend.apartments("train", "mug")
    assert len(backend.class_names()) == 36 and type(config)(**config.model_dump()).model_dump() == config.model_dump()


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_up_stands_the_mesh_up_at_its_size(tmp_path, up):
    axis = np.eye(3)["xyz".index(up[-1])] * (-1 if "-" in up else 1)
    cone = trimesh.creation.cone(1, 4, sections=8).apply_transform(trimesh.geometry.align_vectors((0, 0, 1), axis))
    cone.export(tmp_path / "cone.ply")
    own = ocdgen.load_config(config_file(tmp_path, ["cone.ply"], f'{TABLE}up = "{up}"')).own_classes["stapler"]
    model = own_model("stapler", own, own.meshes[0])
    assert model.size == pytest.approx((0.08, 0.16, 0.08))
    assert model.vertices[model.vertices[:, 1].argmax()] == pytest.approx((0, 0.16, 0), abs=1e-6)


def test_the_table_of_furniture_covers_an_apartment():
    for room in open_backend(ocdgen.load_config()).rooms(0):
        assert {support.kind for support in room.supports if not is_floor(support.kind)} <= set(
            FURNITURE_BY_ROOM[room.kind]
        )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"name": '"../x"'}, "cannot name a class"),
        ({"name": "wine_glass"}, "already a class named wineglass"),
        ({"table": TABLE.replace("0.16", "16")}, "in metres"),
        ({"table": TABLE.replace("0.16", "nan")}, "size_m"),
        ({"table": TABLE.replace("size_m", "sise_m")}, "Did you mean 'size_m'"),
        ({"table": TABLE.replace("study", "studio")}, "Did you mean 'study'"),
        ({"table": TABLE.replace("desk", "stove")}, "no stove in a study"),
        ({"table": "size_m = 0.1"}, "rooms is missing"),
        ({"table": TABLE + 'up = "north"'}, "upward axis"),
        ({"table": TABLE + 'unlikely_supports = ["desk"]'}, "both a support and an unlikely one"),
        ({"name": "mug", "table": ""}, "4 units long"),
        ({"name": "mug"}, "keeps its own rooms"),
        ({"table": TABLE + "every = 2"}, "this one is new"),
        ({"meshes": []}, "meshes"),
        ({"meshes": ["a.stl", "nan.obj"]}, "nan.obj has vertices that are NaN"),
    ],
)
def test_a_bad_class_stops_the_build_before_it_writes(tmp_path, run, options, words):
    (tmp_path / "nan.obj").write_text("v 0 0 0\nv 1 0 0\nv nan 1 0\nf 1 2 3\n")
    result = run("build-dataset", "--config", config_file(tmp_path, **options), "--out", tmp_path / "out")
    assert result.exit_code == 1 and words in result.output and result.output.count("\n") == 1
    assert not (tmp_path / "out").exists()
