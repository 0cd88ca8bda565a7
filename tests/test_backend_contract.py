"""What the planner relies on, asked of every backend in the same words."""

import math
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pytest

import ocdgen
from ocdgen.backends import Connection, open_backend
from ocdgen.build.running import plan
from ocdgen.catalog import ROOMS, SUPPORTS, catalog
from ocdgen.measures import MIN_SILHOUETTE_IOU, measure, overlap
from ocdgen.planning.checks import check_appearance, check_frame
from ocdgen.planning.job import Job
from ocdgen.records import CONDITIONS
from ocdgen.scene import Camera, Placement, vector, yaw_matrix
from tests.virtualhome.support import standin

RESOLUTION = (200, 160)
DOWN = (0, -1, 0)


@pytest.fixture(scope="module", params=["builtin", "virtualhome", "virtualhome with extension"])
def opened(request):
    config = ocdgen.load_config(backend=request.param.split()[0], resolution=RESOLUTION, scales=2)
    with ExitStack() as stack:
        url = None
        if config.backend == "virtualhome":
            url = stack.enter_context(standin(extension="extension" in request.param)).url
        yield config, stack.enter_context(closing(open_backend(config, Connection.of(url))))


@pytest.fixture
def backend(opened):
    return opened[1]


@pytest.fixture(scope="module")
def pictures(opened):
    config, backend = opened
    apartments = tuple(backend.apartments("test", "mug"))
    (planned,), _ = plan(backend, config, Job("test", "mug", 0, apartments, small=False))
    return {picture.condition.name: picture for picture in planned.pictures}


@pytest.fixture
def normal(pictures):
    return pictures["normal"].shot


def shifted(placement, *offset):
    return replace(placement, center=vector(np.add(placement.center, offset)))


def test_it_names_itself_its_classes_and_separate_apartments(opened):
    config, backend = opened
    assert backend.record.name == config.backend
    assert 0 < backend.record.contact_tolerance_m <= 0.01
    assert set(catalog()) <= set(backend.class_names())
    test, train, val = (set(backend.apartments(split)) for split in ("test", "train", "val"))
    assert test and train and val
    assert not (test & train or test & val or train & val)


def test_rooms_speak_the_language_of_the_priors(backend):
    rooms = backend.rooms(0)
    assert len({room.name for room in rooms}) == len(rooms) > 1
    for room in rooms:
        assert room.kind in ROOMS
        assert 2 < room.height <= backend.max_room_height_m + 0.01
        assert f"floor_{room.kind}" in {support.kind for support in room.supports} <= set(SUPPORTS)
        assert all(room.floor_y <= support.center[1] < room.floor_y + room.height for support in room.supports)


def test_walls_face_into_their_room(normal):
    stage, room = normal.stage, normal.stage.room
    walls = [backdrop for backdrop in room.backdrops if backdrop.kind == "wall"]
    assert walls
    for wall in walls:
        inward, on_wall = yaw_matrix(wall.yaw_deg)[:, 2], np.add(wall.center, (0, room.height - 0.05, 0))
        assert stage.cast(on_wall + 0.3 * inward, -inward)[0][0] < 0.31
        assert not stage.camera_is_free(vector(on_wall - 0.5 * inward - (0, 1, 0)))


def test_a_target_is_centred_in_its_outline_and_the_same_each_time(backend):
    target = backend.target("mug", "test", 0, 0, 0)
    assert target.outline.max(axis=0) == pytest.approx(np.divide(target.size, 2), abs=1e-6)
    assert target.outline.min(axis=0) == pytest.approx(np.divide(target.size, -2), abs=1e-6)
    assert 0.05 < target.size[1] < 0.2
    assert backend.target("mug", "test", 0, 0, 0) == target


def test_one_planner_makes_all_six_conditions(pictures, backend):
    tolerance = backend.record.contact_tolerance_m
    assert set(pictures) == set(CONDITIONS)
    for condition, lift_m in (("normal", 0), ("gravity", 0.25), ("co-occurrence", 0), ("size", 0)):
        assert pictures[condition].frame.lift_m == pytest.approx(lift_m, abs=tolerance)
    assert pictures["size"].frame.scale == pytest.approx(2, rel=backend.record.scale_tolerance)
    for condition in CONDITIONS[:5]:
        assert overlap(pictures[condition].frame.mask, pictures["normal"].frame.mask) >= MIN_SILHOUETTE_IOU


def test_resting_is_contact_without_collision(normal, backend):
    stage, placement = normal.stage, normal.placement
    distances, normals = stage.cast(placement.center, DOWN)
    assert distances[0] == pytest.approx(stage.target.size[1] / 2, abs=backend.record.contact_tolerance_m)
    assert normals[0] == pytest.approx((0, 1, 0), abs=0.01)
    assert not stage.collides(placement)
    assert stage.collides(placement, clearance_m=0.02)
    assert stage.collides(shifted(placement, 0, -0.02, 0))


def test_nothing_rests_beside_its_support_or_looks_from_outside(normal):
    stage = normal.stage
    support = next(support for support in stage.room.supports if support.kind == normal.support)
    assert stage.rest(support, support.point(30, 30), 0) is None
    assert stage.camera_is_free(normal.camera.position)
    assert not stage.camera_is_free(vector(np.add(normal.camera.position, (0, 5, 0))))
    assert not stage.camera_is_free(support.center)


def test_a_target_under_its_support_is_not_visible(normal):
    hidden = shifted(normal.placement, 0, -0.15, 0)
    above = Camera(vector(np.add(normal.placement.center, (0.01, 0.4, 0))), hidden.center)
    assert normal.stage.visible_fraction(normal.placement, normal.camera) >= 0.99
    assert normal.stage.visible_fraction(hidden, above) < 0.5


def test_the_mask_falls_where_our_camera_projects_the_target(opened, normal):
    config, backend = opened
    right, down, _ = normal.camera.axes()
    reach = math.dist(normal.camera.position, normal.camera.look_at)
    look_at = vector(normal.camera.look_at + reach * (0.3 * right + 0.15 * down))
    shot = replace(normal, camera=replace(normal.camera, look_at=look_at))
    frame = shot.stage.render(shot.placement, shot.camera, RESOLUTION, "fast")
    appearance = measure(frame.image, frame.mask)
    check_frame(shot, frame, config, backend.record)
    check_appearance(shot, appearance, config, backend.record)
    x, y, width, height = appearance.bbox
    assert (frame.image.shape, frame.image.dtype, frame.mask.dtype) == ((160, 200, 3), np.uint8, bool)
    assert x + width / 2 < 70 and y + height / 2 < 77
    assert np.array([[x, y], [x + width, y + height]]) == pytest.approx(shot.extent(RESOLUTION), abs=1.5)


def test_no_edit_is_kept_between_pictures(backend, pictures, normal):
    other = backend.stage(normal.stage.room, backend.target("cupcake", "test", 0, 0, 0))
    other.render(Placement(shifted(normal.placement, 0, 0.2, 0).center, 30, 1.5), normal.camera, RESOLUTION, "fast")
    again = normal.stage.render(normal.placement, normal.camera, RESOLUTION, "fast")
    assert np.array_equal(again.image, pictures["normal"].frame.image)
    assert np.array_equal(again.mask, pictures["normal"].frame.mask)
