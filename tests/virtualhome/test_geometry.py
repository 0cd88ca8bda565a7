"""Coordinates, boxes, and what is made of an apartment's graph and depth."""

import json
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ocdgen
from ocdgen.backends import Connection, open_backend
from ocdgen.backends.interface import Rejected
from ocdgen.backends.virtualhome import coordinates
from ocdgen.backends.virtualhome.boxes import Box, Boxes, Prism
from ocdgen.backends.virtualhome.floorplan import FloorPlan
from ocdgen.backends.virtualhome.graph import Graph
from ocdgen.backends.virtualhome.prefabs import for_split, prefabs
from ocdgen.catalog import catalog
from ocdgen.scene import Camera, Placement, yaw_matrix
from tests.virtualhome.standin import optics, shapes
from tests.virtualhome.standin.flat import flat_graph
from tests.virtualhome.standin.house import Blueprint
from tests.virtualhome.support import SMALL, standin

points = st.tuples(*[st.floats(-3, 3)] * 3)
sizes = st.tuples(*[st.floats(0.1, 2)] * 3)
yaws = st.floats(0, 360)
POST = (-0.9, 1.0, 3.6)
"""In Unity's frame, on the kitchen table: something drawn that its box does not show."""


@pytest.fixture(scope="module")
def backend():
    blueprint = Blueprint(flat_graph())
    lamp = next(node["id"] for node in blueprint.graph["nodes"] if node["class_name"] == "ceilinglamp")
    post = shapes.cuboids([(np.subtract(POST, (0.01, 0.05, 0.01)), np.add(POST, (0.01, 0.6, 0.01)))])
    blueprint.scenery[lamp] = np.concatenate([blueprint.scenery[lamp], post])
    config = ocdgen.load_config(**SMALL)
    with standin(blueprints=[blueprint]) as server, closing(open_backend(config, Connection.of(server.url))) as opened:
        yield opened


def kitchen_stage(backend, class_name="mug"):
    return backend.stage(backend.rooms(0)[0], backend.target(class_name, "test", 0, 0, 0))


@given(points, yaws, st.floats(-80, 80))
def test_our_camera_is_the_one_that_unity_draws_through(position, bearing, pitch):
    camera = Camera(position, tuple(position + yaw_matrix(bearing) @ (0, np.tan(np.radians(pitch)), 1)))
    unity = optics.Camera(np.array(coordinates.to_unity(position)), coordinates.euler_angles(camera), 60)
    drawn = coordinates.from_unity(unity.position + 2 * unity.rays(60, 6, 4))
    centres = np.mgrid[:4, :6].reshape(2, -1).T[:, ::-1] + 0.5
    matrices = (unity.data(0)[key] for key in ("projection_matrix", "world_to_camera_matrix"))
    assert camera.project(drawn, (6, 4)) == pytest.approx(centres, abs=1e-4)
    assert coordinates.project(drawn, *matrices, (6, 4)) == pytest.approx(centres, abs=1e-4)
    assert coordinates.unproject(np.full((4, 6), 2.0), camera) == pytest.approx(drawn, abs=1e-5)


@given(yaws, st.sampled_from([("+y", "-z"), ("+y", "+z"), ("+z", "-y"), ("-x", "+y")]))
def test_a_prefab_stands_up_and_faces_its_yaw(yaw, axes):
    turn = shapes.rotation_matrix(coordinates.quaternion(yaw, coordinates.upright(*axes)))
    up, front = (coordinates.from_unity(turn @ coordinates.AXES[axis]) for axis in axes)
    assert up == pytest.approx((0, 1, 0), abs=1e-9)
    assert front == pytest.approx(yaw_matrix(yaw) @ (0, 0, 1), abs=1e-9)


@given(points, sizes, sizes, yaws)
def test_box_overlap_agrees_with_sampled_points(center, size, other_size, yaw):
    solid, lattice = Box.around(np.zeros(3), size), np.mgrid[-1:1:15j, -1:1:15j, -1:1:15j].reshape(3, -1).T
    samples = (lattice * other_size / 2) @ yaw_matrix(yaw).T + np.divide(center, 3)
    if Boxes([solid]).overlap(Prism(samples, yaw)):
        assert solid.grown(0.15).holds(samples).any()
    else:
        assert not solid.grown(-1e-9).holds(samples).any()


@given(sizes, yaws, st.floats(-2, 2))
def test_a_ray_stops_on_the_face_of_the_nearer_box(size, bearing, rise):
    near, origin = Box.around(np.zeros(3), size), yaw_matrix(bearing) @ (0, rise, 4)
    way = -origin / np.linalg.norm(origin)
    distances, normals = Boxes([Box.around(-origin, size), near]).cast(np.array([origin] * 2), np.array([way, -way]))
    assert (origin + distances[0] * way) @ normals[0] == pytest.approx(np.abs(normals[0]) @ size / 2)
    assert distances[1] == np.inf


def test_every_class_has_prefabs_and_training_avoids_the_tested_ones():
    assert list(prefabs()) == list(catalog())
    for name, models in prefabs().items():
        assert len(models) == 1 or not set(for_split(name, "test")) & set(for_split(name, "train"))


def test_what_a_removed_object_carried_goes_too():
    graph = Graph(flat_graph())
    names = {node.id: node.class_name for node in graph.nodes}
    assert Counter(names[key] for key in graph.to_clear("plate", False)) == {"plate": 1, "cupcake": 1}
    assert Counter(names[key] for key in graph.to_clear("plate", True)) == {"plate": 1, "cupcake": 2}


def test_rooms_follow_their_tiles_and_not_their_boxes():
    kitchen, bathroom, bedroom = FloorPlan(0, Graph(flat_graph())).rooms
    assert bathroom.bounds.size == pytest.approx((2.5, 2.5, 5))
    assert kitchen.is_free(np.array([0.3, 1.5, -1.6]))  # Inside the box of a corner piece.
    assert not kitchen.holds((2.0, 1.5, -2.0))  # The notch of the L.
    kinds = [Counter(backdrop.kind for backdrop in room.backdrops(0)) for room in (kitchen, bathroom, bedroom)]
    assert kinds == [{"wall": 7, "window": 1, "doorway": 1}, {"wall": 5}, {"wall": 6, "window": 1, "doorway": 1}]


def test_the_real_bathroom_counters_can_be_seen(shared_data):
    for number, path in enumerate(sorted((shared_data / "virtualhome").glob("apartment-*.json"))):
        plan = FloorPlan(number, Graph(json.loads(path.read_text())))
        bathroom = next(room for room in plan.rooms if room.kind == "bathroom")
        counter = next(node.box for node in bathroom.contents if node.class_name == "bathroomcounter")
        assert max(bathroom.bounds.size) < 7.6
        assert any(bathroom.is_free(counter.center + yaw_matrix(yaw) @ (0, 0.7, 1)) for yaw in range(0, 360, 90))


def test_resting_heights_are_the_surfaces_and_not_the_tops_of_boxes(backend):
    heights = {}
    for room in backend.rooms(0):
        for support in room.supports:
            heights.setdefault(support.kind, set()).add(support.center[1])
    expected = {"kitchencounter": [1.07], "bed": [0.52], "bookshelf": [0.575, 1.13, 1.685], "floor_bedroom": [0]}
    for kind, levels in expected.items():
        assert sorted(heights[kind]) == pytest.approx(levels, abs=0.001)


def test_a_shelf_is_hollow(backend):
    stage = kitchen_stage(backend)
    shelf = next(support for support in stage.room.supports if support.kind == "bookshelf")
    assert shelf.headroom == pytest.approx(0.53, abs=0.02)
    placement = stage.rest(shelf, shelf.center, 0)
    assert not stage.collides(placement)
    assert stage.collides(Placement(tuple(np.add(placement.center, (0, 0.47, 0)))))


def test_a_loose_collider_does_not_make_a_target_hover(backend):
    drawn = shapes.model("apple", "FMGP_PRE_Apple_1024")
    true_size = np.ptp(drawn.triangles * drawn.scale, axis=(0, 1))
    assert np.ptp(drawn.collider * drawn.scale, axis=0) == pytest.approx(true_size + 0.04)
    assert backend.target("apple", "test", 0, 0, 0).size == pytest.approx(true_size, abs=0.004)


def test_pictures_catch_what_no_box_shows(backend):
    stage, (x, y, z) = kitchen_stage(backend), coordinates.from_unity(POST)
    behind = Placement((x - 0.2, y + 0.3, z))
    camera = Camera((x + 0.6, y + 0.5, z), behind.center)
    assert stage.visible_fraction(behind, camera) == 1
    assert 0.5 < stage.render(behind, camera, (200, 160), "fast").visible_fraction < 0.9
    around = Placement((x - 0.115, y + 0.3, z), scale=3)  # The post is between the body and the handle.
    assert not stage.collides(around)
    with pytest.raises(Rejected, match="collision"):
        stage.render(around, Camera(camera.position, around.center), (200, 160), "fast")
