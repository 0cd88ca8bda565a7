"""Coordinates, boxes, and what is made of an apartment's graph and depth."""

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
from ocdgen.backends.virtualhome.boxes import Boxes, Cuboid, Prism
from ocdgen.backends.virtualhome.floorplan import FloorPlan
from ocdgen.backends.virtualhome.graph import Graph
from ocdgen.scene import Camera, Placement, yaw_matrix
from tests.virtualhome.standin import optics, shapes
from tests.virtualhome.standin.flat import flat_graph
from tests.virtualhome.standin.house import Blueprint
from tests.virtualhome.support import SMALL, real_apartments, standin

points = st.tuples(*[st.floats(-3, 3)] * 3)
sizes = st.tuples(*[st.floats(0.1, 2)] * 3)
yaws = st.floats(0, 360)
HANDLE_TO_THE_RIGHT_DEG = 270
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


def kitchen_stage(backend):
    return backend.stage(backend.rooms(0)[0], backend.instance("mug", "Flat_mug_1", 0))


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


@given(yaws, st.permutations(np.eye(3).tolist()), st.tuples(*[st.sampled_from([1, -1])] * 3), points)
def test_a_leaning_object_stands_up_and_faces_its_yaw(yaw, order, signs, lean):
    axes = np.transpose([signs])[:2] * order[:2]
    turn = shapes.rotation_matrix(coordinates.quaternion(yaw, coordinates.standing_like(*axes + np.divide(lean, 7))))
    up, front = (coordinates.from_unity(turn @ axis) for axis in axes)
    assert up == pytest.approx((0, 1, 0), abs=1e-9)
    assert front == pytest.approx(yaw_matrix(yaw) @ (0, 0, 1), abs=1e-9)


@given(points, sizes, sizes, yaws)
def test_box_overlap_agrees_with_sampled_points(center, size, other_size, yaw):
    solid, lattice = Cuboid.around(np.zeros(3), size), np.mgrid[-1:1:15j, -1:1:15j, -1:1:15j].reshape(3, -1).T
    samples = (lattice * other_size / 2) @ yaw_matrix(yaw).T + np.divide(center, 3)
    if Boxes([solid]).overlapping(Prism(samples, yaw))[0]:
        assert solid.grown(0.15).holds(samples).any()
    else:
        assert not solid.grown(-1e-9).holds(samples).any()


@given(sizes, yaws, st.floats(-2, 2))
def test_a_ray_stops_on_the_face_of_the_nearer_box(size, bearing, rise):
    near, origin = Cuboid.around(np.zeros(3), size), yaw_matrix(bearing) @ (0, rise, 4)
    way = -origin / np.linalg.norm(origin)
    distances, normals = Boxes([Cuboid.around(-origin, size), near]).cast(np.array([origin] * 2), np.array([way, -way]))
    assert (origin + distances[0] * way) @ normals[0] == pytest.approx(np.abs(normals[0]) @ size / 2)
    assert distances[1] == np.inf


def test_rooms_follow_their_tiles_and_not_their_boxes():
    kitchen, bathroom, bedroom = FloorPlan(0, Graph(flat_graph())).rooms
    assert bathroom.bounds.size == pytest.approx((2.5, 2.5, 5))
    assert kitchen.is_free(np.array([0.3, 1.5, -1.6]))  # Inside the box of a corner piece.
    assert not kitchen.holds((2.0, 1.5, -2.0))  # The notch of the L.
    kinds = [Counter(backdrop.kind for backdrop in room.backdrops(0)) for room in (kitchen, bathroom, bedroom)]
    assert kinds == [{"wall": 7, "window": 1, "doorway": 1}, {"wall": 5}, {"wall": 6, "window": 1, "doorway": 1}]


def test_the_real_bathroom_counters_can_be_seen(shared_data):
    for number, blueprint in enumerate(real_apartments(shared_data)):
        plan = FloorPlan(number, Graph(blueprint.graph))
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


def test_supports_and_things_are_given_as_homes_need_them(backend):
    kitchen, _, bedroom = backend.rooms(0)
    counter = next(support for support in kitchen.supports if support.kind == "kitchencounter")
    assert yaw_matrix(counter.yaw_deg)[:, 2] == pytest.approx((1, 0, 0))
    assert counter.size == pytest.approx((3, 0.77), abs=0.1)
    assert {"mouse_pad", "desk", "bed"} < {thing.name for thing in bedroom.things}
    assert not {"wall", "floor", "ceiling"} & {thing.name for thing in bedroom.things}


def test_pictures_catch_what_no_box_shows(backend):
    stage, (x, y, z) = kitchen_stage(backend), coordinates.from_unity(POST)
    behind = Placement((x - 0.2, y + 0.3, z))
    camera = Camera((x + 0.6, y + 0.5, z), behind.center)
    assert stage.visible_fraction(behind, camera) == 1
    assert 0.5 < stage.render(behind, camera, (200, 160), "fast").visible_fraction < 0.9
    around = Placement(
        (x - 0.115, y + 0.3, z), HANDLE_TO_THE_RIGHT_DEG, scale=3
    )  # The post is between the body and the handle.
    assert not stage.collides(around)
    with pytest.raises(Rejected, match="collision"):
        stage.render(around, Camera(camera.position, around.center), (200, 160), "fast")
