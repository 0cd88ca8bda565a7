"""A room from a file: what is found in its geometry, how it is lit, and the sets that are made in it."""

import math

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import ocdgen
from ocdgen.backends import open_backend
from ocdgen.backends.builtin.assets.own_rooms.loading import load_room
from ocdgen.own.mesh_files import read_mesh
from ocdgen.records import CONDITIONS
from tests.assets.makers import DEPTH, HEIGHT, TURN, WIDTH, box, lounge_nodes, room_file, slab, written

SUPPORTS = 'supports = { coffeetable = ["Table"], sofa = "Seat, left" }\n'


def lounge(folder, nodes=None, table=SUPPORTS, head="", pose=None, lights=()):
    room_file(folder / "my room.gltf", nodes, pose, lights)
    text = f'resolution = "320x256"\n{head}[own_rooms.lounge]\nfile = "my room.gltf"\nkind = "Living room"\n{table}'
    return written(folder / "lab.toml", text)


def loaded(config):
    return load_room("lounge", ocdgen.load_config(config))


def lights_of(room):
    return [light for piece in room.pieces for light in piece.lights]


def without(*names):
    return {name: mesh for name, mesh in lounge_nodes().items() if name not in names}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    config = lounge(tmp_path_factory.mktemp("lab"), table=SUPPORTS + 'credit = "By us"', head="only_own_rooms = true\n")
    settings = {"classes": "mug", "sets": 1, "splits": "test", "size_bin": "large", "scales": [2], "workers": 1}
    return config, settings, ocdgen.build_dataset(config.parent / "out", config, **settings)


def test_one_room_alone_gives_all_six_conditions(built):
    dataset = built[2]
    rows = {item.row.condition: item.row for item in dataset}
    assert set(rows) == set(CONDITIONS) and {(row.apartment, row.room) for row in rows.values()} == {
        (100, "livingroom")
    }
    assert (rows["normal"].support, rows["co-occurrence"].support) == ("coffeetable", "floor_livingroom")
    assert not rows["co-occurrence"].room_unusual and dataset.manifest.credits == ["By us"]
    assert ocdgen.verify(dataset.folder) == []


def test_a_dataset_knows_its_room_by_content(built, tmp_path):
    config, settings, dataset = built
    stored = dataset.manifest.config["own_rooms"]["lounge"]["file"]
    assert stored == {"file": "my room.gltf", "sha256": read_mesh(config.parent / "my room.gltf").sha256}
    changed = lounge(tmp_path, without("Mug.001"))
    with pytest.raises(ocdgen.OcdError, match="lounge"):
        ocdgen.build_dataset(dataset.folder, written(changed, config.read_text()), **settings)


def test_alone_a_room_takes_only_the_classes_that_it_can_place_and_misplace(built):
    backend = open_backend(ocdgen.load_config(built[0]))
    assert (list(backend.apartments("test", "mug")), list(backend.apartments("test", "toothbrush"))) == ([100], [])


def test_beside_ours_a_room_joins_one_more_apartment(tmp_path):
    config = lounge(tmp_path)
    backend = open_backend(ocdgen.load_config(config))
    assert list(backend.apartments("test")) == [*range(7), 100] and 100 not in backend.apartments("train")
    rooms = [row["room"] for row in ocdgen.list_assets("rooms", config) if row["apartment"] == "100"]
    assert rooms == ["kitchen", "lounge", "bedroom", "bathroom", "study"]


def test_render_starts_in_the_own_room_beside_ours(tmp_path):
    (sample,) = ocdgen.render("normal", tmp_path / "out", lounge(tmp_path), room="livingroom", support="coffeetable")
    assert (sample.row.apartment, sample.row.room, sample.row.support) == (100, "livingroom", "coffeetable")


@settings(max_examples=2)
@given(yaw_deg=st.floats(-40, 40), offset=st.floats(-500, 500))
def test_a_room_is_measured_alike_however_its_file_holds_it(tmp_path_factory, yaw_deg, offset):
    pose = TURN(np.pi / 2, (1, 0, 0)) @ TURN(np.radians(yaw_deg), (0, 1, 0)) @ np.diag([100, 100, 100, 1])
    pose[:3, 3] = offset
    room, _ = loaded(lounge(tmp_path_factory.mktemp("lab"), table=f'{SUPPORTS}up = "z"\nscale = 0.01', pose=pose))
    assert room.size == pytest.approx((WIDTH, HEIGHT, DEPTH), abs=0.02)
    table, seat, *floors = room.description.supports
    assert (table.kind, table.soft, table.center) == ("coffeetable", False, pytest.approx((2.3, 0.5, 2.2), abs=0.04))
    assert sorted(table.size) == pytest.approx((0.7, 1.2), abs=0.1) and table.yaw_deg % 90 == pytest.approx(30, abs=2)
    assert seat.point(0, 1)[0] == pytest.approx(seat.center[0] + 1), "a seat's open side is away from its back"
    assert floors and not any(floor.covers([table.center, seat.center]).any() for floor in floors)
    (window,) = (backdrop for backdrop in room.description.backdrops if backdrop.kind == "window")
    assert (*window.center, window.width, window.yaw_deg) == pytest.approx((3.6, 0, 0, 1.2, 0), abs=0.11)


def test_only_the_room_with_the_supports_is_taken_from_a_house_in_a_garden(tmp_path):
    nodes = lounge_nodes()
    next_door = {f"{name} 2": mesh.copy().apply_translation((-5, 0, 0)) for name, mesh in nodes.items()}
    garden = {"Lawn": slab((-200, -0.5, -200), (200, -0.3, 200))}
    room, _ = loaded(lounge(tmp_path, next_door | garden | nodes))
    assert room.size == pytest.approx((WIDTH, HEIGHT, DEPTH), abs=0.02)
    assert room.description.supports[0].center == pytest.approx((2.3, 0.5, 2.2), abs=0.04)
    assert max(piece.model.size.max() for piece in room.pieces) < WIDTH + 3


def test_a_missing_wall_and_ceiling_are_added(tmp_path):
    backend = open_backend(ocdgen.load_config(lounge(tmp_path, without("Fourth wall", "Ceiling"))))
    stage = backend.stage(backend.room(100, "lounge"), backend.target("mug", "test", 0, 0, 100))
    assert stage.cast((2, 1.5, 2), [(1, 0, 0), (0, 1, 0)])[0] == pytest.approx((WIDTH - 2, HEIGHT - 1.5), abs=0.1)
    assert [one.kind for one in stage.room.backdrops if one.kind != "wall"] == ["window"]


def test_a_scan_is_one_rough_surface_whose_levels_have_numbers(tmp_path):
    shell = slab((0, 0, 0), (WIDTH, HEIGHT, DEPTH))  # Facing outwards, as if the room were a solid.
    scan = trimesh.util.concatenate([shell, *(lounge_nodes()[name] for name in ("Table", "Seat, left"))])
    scan = scan.subdivide().subdivide().subdivide().subdivide()
    scan.vertices += np.random.default_rng(0).normal(0, 0.004, scan.vertices.shape)
    backend = open_backend(ocdgen.load_config(lounge(tmp_path, {"scan": scan}, 'supports = { desk = "scan#2" }')))
    room = backend.room(100, "lounge")
    desk, floor, *_ = room.supports
    assert (desk.kind, desk.soft, desk.center[1], floor.soft) == ("desk", True, pytest.approx(0.5, abs=0.01), True)
    stage = backend.stage(room, backend.target("mug", "test", 0, 0, 100))
    for support in (desk, floor):
        spots = [stage.rest(support, support.point(x, 0), 0) for x in np.linspace(-0.3, 0.3, 10)]
        assert sum(spot is not None and not stage.collides(spot) for spot in spots) >= 5
    assert stage.camera_is_free((3.5, 1.5, 1))


def test_a_node_leaves_with_the_class_that_it_is_named_after_or_listed_as(tmp_path):
    nodes = lounge_nodes() | {"MousePad.001": box((0.2, 0.01, 0.2), (1, 0.005, 3))}
    room, _ = loaded(lounge(tmp_path, nodes, SUPPORTS + 'things = { book = "Back", Television = "Shelves" }'))
    classes = {piece.name: piece.classes for piece in room.pieces}
    assert "mug" in classes["mug"] and "book" in classes["book"] and not classes["television"]
    things = {thing.name for thing in room.description.things}
    assert things == {"coffeetable", "sofa", "mug", "book", "television", "mouse_pad"}
    assert {thing.name for thing in room.description.landmarks} == {"sofa"}


def test_a_small_node_leaves_on_a_word_of_its_name_with_what_it_holds(tmp_path):
    small = {
        "SM_CoffeeCups_01": box((0.08, 0.1, 0.08), (2.1, 0.55, 2.2)),
        "Glass.002": box((0.08, 0.1, 0.08), (2.5, 0.55, 2.2)),
        "Liquid": box((0.06, 0.05, 0.06), (2.5, 0.54, 2.2)),
        "Glass.003": slab((3, 1, -0.11), (4.2, 2.2, -0.1)),
        "Smuggler": box((0.08, 0.1, 0.08), (2.3, 0.55, 2.2)),
    }
    config = lounge(tmp_path, lounge_nodes() | small, head='controls = ["no-target"]\n')
    with pytest.warns(UserWarning, match="lists no `things`"):
        classes = {piece.name: piece.classes for piece in loaded(config)[0].pieces}
    assert classes["SM_CoffeeCups_01"] == {"mug"} and "wineglass" in classes["Glass.002"] == classes["Liquid"]
    assert not classes["Glass.003"] | classes["Smuggler"] | classes["coffeetable"]


def test_the_files_lights_are_used_and_one_in_a_bulb_is_let_out(tmp_path):
    nodes = lounge_nodes() | {"Bulb": box((0.1, 0.1, 0.1), (1, 2.2, 1))}
    lights = [
        ({"type": "point", "intensity": 30, "color": (1, 0.214, 0.214)}, (1, 2.2, 1)),
        ({"type": "point", "intensity": 10}, (3, 2, 3)),
        ({"type": "point", "intensity": 99}, (30, 2, 3)),
    ]
    with pytest.warns(UserWarning, match="outside the room"):
        red, white = lights_of(loaded(lounge(tmp_path, nodes, lights=lights))[0])
    assert (*red.center, *red.color) == pytest.approx((1, 2.1, 1, 1, 0.5, 0.5), abs=0.01)
    assert (*white.center, red.power / white.power) == pytest.approx((3, 2, 3, 3), abs=0.01)
    added = lights_of(loaded(lounge(tmp_path, table=SUPPORTS + 'lights = "added"', lights=lights))[0])
    assert any(light.spot and light.center[::2] == pytest.approx((2.3, 2.2), abs=0.1) for light in added)
    assert any(light.center[2] < 0 and light.direction == pytest.approx((0, 0, 1)) for light in added)


def test_two_cushions_share_one_beam_and_a_room_with_no_window_gets_a_bulb(tmp_path):
    shell = {"Shell": slab((0, 0, 0), (WIDTH, HEIGHT, DEPTH))}
    cushions = {name: slab((x, 0, 1), (x + 0.5, 0.4, 1.5)) for name, x in (("Left", 2.0), ("Right", 2.6))}
    lights = lights_of(loaded(lounge(tmp_path, shell | cushions, 'supports = { sofa = ["Left", "Right"] }'))[0])
    over_sofa = [
        light.center[::2] for light in lights if light.spot and math.dist(light.center[::2], (2.55, 1.25)) < 0.7
    ]
    assert over_sofa == [pytest.approx((2.55, 1.25), abs=0.03)]
    assert sum(light.direction is None for light in lights) == 1


def test_the_list_and_the_preview_name_the_surfaces_even_if_the_table_is_wrong(tmp_path, run):
    config = lounge(tmp_path, table='supports = { coffeetable = "Table", sofa = "Settee" }')
    with pytest.warns(UserWarning, match="Unknown flat surface 'Settee'"):
        rows = {row["surface"]: row for row in ocdgen.list_assets("own-rooms", config)}
    assert set(rows) == {"Table", "Seat, left", "Shelves#1", "Shelves#2", "(floor)"}
    assert [rows["Table"][key] for key in ("height", "support")] == ["0.50 m", "coffeetable"]
    lounge(tmp_path, table='supports = { coffeetable = "Table" }')
    assert run("assets", "preview", "--config", config, "--height", 96, "--out", tmp_path / "a.png").exit_code == 0
    pixels = np.asarray(Image.open(tmp_path / "a.png"))
    for label_color in ((60, 220, 110), (255, 200, 40)):
        assert (pixels == label_color).all(axis=2).sum() > 100


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ('supports = { sofa = "Seat left" }', "Did you mean 'Seat, left'"),
        ('supports = { sofa = "Leg" }', "'Leg' has no flat surface"),
        ('supports = { couch = "Table" }', "Unknown support 'couch'"),
        ('supports = { sofa = "Table", desk = "Table" }', "listed twice"),
        ('supports = ["Table"]', "a table of node names"),
        ('things = { mug = "Cup" }', "Unknown node 'Cup'"),
        ("scale = 4", "10.8 m high"),
        ("scale = 0.01", "set `scale`"),
        ("seed = 1", "go above the table"),
    ],
)
def test_a_bad_room_stops_the_build_before_it_writes(tmp_path, run, table, words):
    result = run("build-dataset", "--config", lounge(tmp_path, table=table), "--out", tmp_path / "out")
    assert result.exit_code == 1 and words in result.output and result.output.count("\n") == 1
    assert "Room lounge" in result.output and not (tmp_path / "out").exists()
