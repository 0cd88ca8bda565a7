"""Planned sets, rebuilt from their rows alone and measured with trimesh's own collision and ray tools."""

import io
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from PIL import Image

from ocdgen import load_config
from ocdgen.backends.builtin.backend import BuiltinBackend
from ocdgen.backends.builtin.objects import make_object
from ocdgen.backends.builtin.rooms import make_room
from ocdgen.build.running import run_job
from ocdgen.catalog import catalog
from ocdgen.planning.job import Job
from ocdgen.scene import Edit
from ocdgen.seeding import stream

CLASSES = ("mug", "apple", "book", "dishbowl", "wineglass", "microwave", "pillow", "toothbrush")
SEEDS = range(8)
WIDTH, HEIGHT = 320, 256
room_of = cache(make_room)


@pytest.fixture(scope="module")
def backend():
    return BuiltinBackend(load_config())


@pytest.fixture(scope="module", params=SEEDS, ids=lambda seed: f"{CLASSES[seed % len(CLASSES)]}-{seed}")
def shots(request, backend):
    """One set's images by variant."""
    seed = request.param
    job = Job("test", CLASSES[seed % len(CLASSES)], seed, (0, 1), small=False)
    result = run_job(backend, load_config(seed=seed, resolution=(WIDTH, HEIGHT)), job)
    (entry,) = result.entries
    assert entry.images, entry.rejections
    found = {}
    for stored in entry.images:
        image, mask = (np.asarray(Image.open(io.BytesIO(result.files[name]))) for name in stored.files())
        row = stored.row
        found[row.id.removeprefix(f"{job.id}-")] = SimpleNamespace(row=row, image=image, mask=mask, mesh=mesh_of(row))
    return found


def mesh_of(row):
    mesh = make_object(row.class_name, stream("instance", row.instance)).to_trimesh().copy()
    mesh.apply_translation(-mesh.bounds.mean(axis=0))
    mesh.apply_scale(row.scale)
    mesh.apply_transform(trimesh.transformations.rotation_matrix(np.radians(row.yaw_deg), (0, 1, 0)))
    return mesh.apply_translation(row.target_center)


def neighbours(shot, reach):
    """The room's meshes near the target, without the clutter of its own class."""
    low, high = shot.mesh.bounds + np.array([[-reach], [reach]])
    return [
        piece.model.to_trimesh()
        for piece in room_of(shot.row.apartment, shot.row.room).pieces
        if piece.classes.isdisjoint(shot.row.scene.taken_out)
        and np.all(piece.model.bounds[0] <= high)
        and np.all(piece.model.bounds[1] >= low)
    ]


def touches(shot, offset=(0, 0, 0)):
    manager = trimesh.collision.CollisionManager()
    for index, mesh in enumerate(neighbours(shot, 0.01)):
        manager.add_object(str(index), mesh)
    return manager.in_collision_single(shot.mesh, trimesh.transformations.translation_matrix(offset))


def camera_axes(row):
    forward = trimesh.unitize(np.subtract(row.camera.look_at, row.camera.position))
    right = trimesh.unitize(np.cross(forward, (0, 1, 0)))
    return np.array([right, np.cross(forward, right), forward])


def pixels_of(row, points):
    x, y, z = camera_axes(row) @ (points - np.array(row.camera.position)).T
    focal = HEIGHT / 2 / np.tan(np.radians(30))
    return np.column_stack([WIDTH / 2 + focal * x / z, HEIGHT / 2 + focal * y / z])


def test_nothing_interpenetrates_and_resting_targets_are_within_a_millimetre(shots):
    for name, shot in shots.items():
        assert not touches(shot), name
        assert touches(shot, (0, -0.001, 0)) == (not name.startswith("gravity")), name


def test_gravity_is_a_quarter_metre_higher_and_touches_nothing(shots):
    rise = shots["gravity"].mesh.vertices - shots["normal"].mesh.vertices
    assert np.allclose(rise, (0, 0.25, 0), atol=1e-5)
    assert shots["gravity"].row.lift_m == pytest.approx(0.25, abs=1e-3)
    for offset in (*np.eye(3), *-np.eye(3)):
        assert not touches(shots["gravity"], 0.003 * offset)


def test_size_scales_in_place_along_the_same_line_of_sight(shots):
    normal = shots["normal"]
    distance = np.linalg.norm(np.subtract(normal.row.camera.position, normal.row.target_center))
    for name, shot in shots.items():
        if shot.row.condition == "size":
            assert name in ("size-2", "size-3", "size-4")
            assert np.allclose(shot.mesh.extents / normal.mesh.extents, int(name[-1]), rtol=1e-4)
            low, high = shot.mesh.bounds[:, ::2]
            assert np.all((low < normal.row.target_center[::2]) & (high > normal.row.target_center[::2]))
            assert np.allclose(camera_axes(shot.row), camera_axes(normal.row), atol=1e-4)
            retreat = np.linalg.norm(np.subtract(shot.row.camera.position, shot.row.target_center)) - distance
            pixels = pixels_of(shot.row, shot.mesh.vertices)
            margin = min(pixels.min(), ((WIDTH, HEIGHT) - pixels).min())
            assert margin > 0
            assert abs(retreat) < 1e-4 or (retreat > 0 and margin < 4)


def test_the_box_is_the_masks_extent_and_the_mask_is_the_meshs_silhouette(shots):
    for name, shot in shots.items():
        rows, columns = np.nonzero(shot.mask)
        assert set(np.unique(shot.mask)) == {0, 255}
        assert shot.row.bbox == (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
        assert shot.row.size_dva == pytest.approx(np.sqrt(np.prod(shot.row.bbox[2:])) / 31.2 * 1280 / WIDTH, abs=1e-3)
        y, x = np.mgrid[:HEIGHT, :WIDTH].reshape(2, -1) + 0.5
        local = np.column_stack([x - WIDTH / 2, y - HEIGHT / 2, np.full(len(x), HEIGHT / 2 / np.tan(np.radians(30)))])
        origins = np.tile(shot.row.camera.position, (len(x), 1))
        unoccluded = shot.mesh.ray.intersects_any(origins, local @ camera_axes(shot.row)).reshape(HEIGHT, WIDTH)
        assert (unoccluded != (shot.mask > 0)).sum() <= 0.01 * unoccluded.sum() + 1, name


def test_the_target_is_centred_and_silhouettes_match(shots):
    normal = shots["normal"].mask > 0
    for shot in shots.values():
        assert np.allclose(pixels_of(shot.row, np.array([shot.row.target_center])), (WIDTH / 2, HEIGHT / 2), atol=0.01)
        if shot.row.condition != "size":
            mask = shot.mask > 0
            assert (mask & normal).sum() / (mask | normal).sum() >= 0.97


def test_no_context_is_normal_on_grey(shots):
    inside = shots["normal"].mask > 0
    copied = np.array_equal(shots["no-context"].image[inside], shots["normal"].image[inside])
    assert copied != shots["normal"].row.transparent
    assert (shots["no-context"].image[~inside] == 128).all()


def test_places_follow_the_priors(shots):
    normal, moved, hung = (shots[name].row for name in ("normal", "co-occurrence", "gravity-co-occurrence"))
    priors = catalog()[normal.class_name]
    home = next(home for home in priors.homes if home.name == normal.home)
    assert normal.room in home.rooms and normal.support in home.supports and not normal.room_unusual
    assert (moved.room, moved.support) in priors.odd_places
    assert hung.support in ("wall", "window", "doorway")
    for row in (moved, hung):
        assert row.room_unusual == (row.room in priors.unusual_rooms)
        assert priors.usualness(row.room) <= priors.usualness(normal.room)
    for row in (normal, moved):
        supports = room_of(row.apartment, row.room).description.supports
        assert any(s.kind == row.support and s.covers([row.target_center])[0] for s in supports)
    size = room_of(hung.apartment, hung.room).size
    assert hung.lift_m >= 0.3 and hung.camera.position[1] <= 2.05
    low, high = shots["gravity-co-occurrence"].mesh.bounds
    assert min(*low[::2], *np.subtract(size, high)[::2]) > 0


def test_the_lifted_targets_shadow_darkens_its_support(shots, backend):
    shot, scene = shots["gravity"], shots["gravity"].row.scene
    room = next(room for room in backend.rooms(scene.apartment) if room.name == scene.room)
    target = backend.instance(scene.class_name, scene.instance, scene.apartment)
    shadowless = backend.edited_stage(room, target, Edit(shadow=False))
    bare = shadowless.render(scene.placement, scene.camera, (WIDTH, HEIGHT), "fast").image
    (x0, y, z0), (x1, _, z1) = shots["normal"].mesh.bounds
    plan = np.mgrid[x0 - 0.1 : x1 + 0.1 : 40j, z0 - 0.1 : z1 + 0.1 : 40j].reshape(2, -1).T
    columns, rows = np.clip(pixels_of(shot.row, np.insert(plan, 1, y, axis=1)), 0, (WIDTH - 1, HEIGHT - 1)).T
    beneath = np.zeros((HEIGHT, WIDTH), bool)
    beneath[rows.astype(int), columns.astype(int)] = True
    beneath &= shot.mask == 0
    darkening = 1 - shot.image[beneath].mean(axis=1) / bare[beneath].mean(axis=1)
    assert darkening.mean() > 0
    assert np.sort(darkening)[-4:].mean() > 0.06
