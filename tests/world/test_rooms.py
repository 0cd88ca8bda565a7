"""The built-in apartments: nothing floats or interpenetrates, doors are clear, and experiments fit."""

import hashlib
from dataclasses import replace
from functools import cache, lru_cache
from itertools import permutations

import fcl
import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st
from trimesh.ray.ray_pyembree import RayMeshIntersector

from ocdgen.backends.builtin import kit
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.backends.builtin.rooms import make_room, overview_camera
from ocdgen.catalog import FURNITURE_SUPPORTS, ROOMS, catalog, taken_out_with
from ocdgen.errors import OcdError
from ocdgen.planning.homes import usual_kinds
from ocdgen.planning.standing import is_at
from ocdgen.planning.swap import is_unlikely_for
from ocdgen.scene import yaw_matrix

TOUCH_M = 0.001
STRUCTURE = {"floor", "ceiling", "wall", "hall", "door"}
JOINERY = {"window", "blind", "door_frame", "skirting"}
BUILT_TOGETHER = [
    JOINERY,
    {"kitchen_counter", "sink", "tap", "backsplash", "wall_cupboard", "extractor_hood"},
    {"bathroom_counter", "sink", "tap"},
    {"bathtub", "tap", "bath_tray"},
    {"dish_rack", "plate"},
    {"towel_bar", "towel"},
]
ON_WALLS = {
    *("backsplash", "curtains", "extractor_hood", "notice_board", "toilet_paper", "picture", "radiator"),
    *("television", "towel_bar", "towel_rail", "wall_clock", "wall_shelf", "wall_cupboard", "mirror"),
}
ON_CEILINGS = {"ceiling_lamp", "downlight"}
NEEDED = {
    "kitchen": {"kitchencounter", "kitchentable", "stove", "dishwasher", "sideboard", "cuttingboard"},
    "livingroom": {"sofa", "coffeetable", "tvstand", "bookshelf"},
    "bedroom": {"bed", "nightstand", "bench"},
    "bathroom": {"bathroomcounter", "washingmachine", "bathtray"},
    "study": {"desk", "bookshelf"},
}

room_of = cache(make_room)


def contents(room):
    """What is in the room itself, and not in the hall."""
    inside = np.array([np.zeros(3), room.size])
    return [p for p in room.pieces if p.name not in STRUCTURE and within_reach(p.model.bounds, inside, 0.15)]


def within_reach(first, second, margin=0.0):
    return bool(np.all(first[0] - margin < second[1]) and np.all(second[0] - margin < first[1]))


@lru_cache(maxsize=128)
def triangle_bounds(model):
    corners = np.ascontiguousarray(model.vertices[model.faces].T)
    return corners.min(axis=1), corners.max(axis=1)


def collider(model, box):
    """The model's triangles that may enter a box, or None."""
    low, high = triangle_bounds(model)
    near = np.all((low < box[1, :, None] + 0.003) & (high > box[0, :, None] - 0.003), axis=0)
    if not near.any():
        return None
    mesh = fcl.BVHModel()
    mesh.beginModel(len(model.vertices), int(near.sum()))
    mesh.addSubModel(model.vertices, model.faces[near])
    mesh.endModel()
    return fcl.CollisionObject(mesh)


def collide(first, second, sink=0.0):
    """Whether two models meet once the first has sunk by `sink`."""
    if not within_reach(first.bounds, second.bounds, sink):
        return False
    one = collider(first, second.bounds)
    other = one and collider(second, first.bounds)
    if not other:
        return False
    one.setTranslation(np.array([0, -sink, 0.0]))
    return bool(fcl.collide(one, other))


def is_fixed(piece, room):
    """Whether it stands on the floor, or is meant for a wall or the ceiling and touches one."""
    low, high = piece.model.bounds
    gaps = np.minimum(low, np.subtract(room.size, high))
    if piece.name in ON_CEILINGS:
        return room.size[1] - high[1] < TOUCH_M
    return low[1] < TOUCH_M or (piece.name in ON_WALLS and gaps[::2].min() < TOUCH_M)


def faults_of_contact(room):
    pieces = contents(room)
    for index, piece in enumerate(pieces):
        for other in pieces[:index]:
            joined = any({piece.name, other.name} <= names for names in BUILT_TOGETHER)
            if not joined and collide(piece.model, other.model):
                yield f"{piece.name} runs into {other.name}"
        if piece.name in JOINERY:
            continue
        if np.any(piece.model.bounds[0] < -1e-6) or np.any(piece.model.bounds[1] > np.add(room.size, 1e-6)):
            yield f"{piece.name} leaves the room"
        # Whatever holds a piece up must be shown whenever the piece is.
        bearers = (other for other in pieces if other is not piece and other.classes <= piece.classes)
        sink = min(TOUCH_M, 2 * piece.model.size[1])  # A mat would sink right through a table top's face.
        if not is_fixed(piece, room) and not any(collide(piece.model, o.model, sink) for o in bearers):
            yield f"{piece.name} floats"


def box_before(backdrop, depth, low, high):
    corners = [(x * backdrop.width / 2, y, z) for x in (-0.98, 0.98) for y in (low, high) for z in (0.15, depth)]
    corners = np.array(corners) @ yaw_matrix(backdrop.yaw_deg).T + backdrop.center
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def faults_of_clearance(room):
    middle, air = room.size[1] / 2, np.multiply(room.size, (0.45, 0.68, 0.45))
    for piece in contents(room):
        if within_reach(piece.model.bounds, (air, air), 0.05):
            yield f"{piece.name} is where the light cache starts"
        for backdrop in room.description.backdrops:
            if backdrop.kind == "doorway" and within_reach(piece.model.bounds, box_before(backdrop, 0.9, 0.011, 2)):
                yield f"{piece.name} blocks the door"
            space = box_before(backdrop, 0.55, middle - 0.2, middle + 0.2)
            if backdrop.kind == "wall" and within_reach(piece.model.bounds, space) and collider(piece.model, space):
                yield f"{piece.name} is before a bare wall"


def faults_of_description(room):
    about = room.description
    for kind in (NEEDED[about.kind] | {f"floor_{about.kind}"}) - {support.kind for support in about.supports}:
        yield f"no {kind}"
    for kind in {"wall", "window", "doorway"} - {backdrop.kind for backdrop in about.backdrops}:
        yield f"no {kind}"
    for piece in room.pieces:
        if not taken_out_with(piece.name) <= piece.classes:
            yield f"{piece.name} stays when a class that it shows or looks like is the target"
        if piece.name in catalog() and about.kind not in catalog()[piece.name].rooms:
            yield f"{piece.name} is in an unusual room"
    parts = [(piece.classes, part) for piece in room.pieces for part in piece.model.parts]
    if len({(classes, part.material.glass) for classes, part in parts}) > 28:
        yield "too many mixes of classes"
    if sum(len(part.faces) for _, part in parts) > 150_000:
        yield "too many triangles"
    if not 5 <= sum(len(piece.lights) for piece in room.pieces) <= 16:
        yield "too few or too many lights"


def faults(room):
    return [*faults_of_contact(room), *faults_of_clearance(room), *faults_of_description(room)]


@pytest.mark.parametrize("kind", ROOMS)
@pytest.mark.parametrize("apartment", range(7))
def test_the_test_rooms_are_sound(apartment, kind):
    assert faults(room_of(apartment, kind)) == []


@settings(max_examples=8, deadline=None, derandomize=True, database=None, phases=[Phase.explicit, Phase.generate])
@example(105, "bedroom")
@given(st.integers(7, 2**63), st.sampled_from(ROOMS))
def test_any_training_room_is_sound(apartment, kind):
    assert faults(make_room(apartment, kind)) == []


@pytest.mark.parametrize(("lift", "fault"), [(0.003, "keyboard floats"), (-0.003, "keyboard runs into desk")])
def test_the_checks_notice_three_millimetres(lift, fault):
    room = room_of(0, "study")
    pieces = tuple(piece.placed(y=lift) if piece.name == "keyboard" else piece for piece in room.pieces)
    assert fault in faults_of_contact(replace(room, pieces=pieces))


def test_the_checks_notice_a_blocked_door():
    room = room_of(0, "bathroom")
    door = next(backdrop for backdrop in room.description.backdrops if backdrop.kind == "doorway")
    crate = Piece("crate", kit.box(0.2, 0.2, 0.2).move(z=0.6)).placed(*door.center, door.yaw_deg)
    assert "crate blocks the door" in faults_of_clearance(replace(room, pieces=(*room.pieces, crate)))


@pytest.mark.parametrize("apartment", range(7))
def test_an_apartment_has_every_kind_of_support(apartment):
    kinds = {support.kind for kind in ROOMS for support in room_of(apartment, kind).description.supports}
    assert kinds == {*FURNITURE_SUPPORTS, *(f"floor_{kind}" for kind in ROOMS)}


def test_classes_are_paired_for_a_swap_by_places_that_exist():
    """Pairs are chosen from the homes' lists, before any room is furnished."""
    rooms = [room_of(apartment, kind).description for apartment in range(7) for kind in ROOMS]

    @cache
    def kinds_of(home):
        return {
            (room.kind, support.kind)
            for room in rooms
            for support in room.supports
            if room.kind in home.rooms and support.kind in home.supports
            if not home.anchors or any(t.name in home.anchors and is_at(support, t, home.within_m) for t in room.things)
        }

    for visitor, host in permutations(catalog().values(), 2):
        if any(is_unlikely_for(visitor, kind) for kind in usual_kinds(host)):
            real = (kind for home in host.homes for kind in kinds_of(home))
            assert any(is_unlikely_for(visitor, kind) for kind in real), (visitor.name, host.name)


@pytest.mark.parametrize("kind", ROOMS)
def test_no_ray_escapes(kind):
    for apartment in range(7):
        room = room_of(apartment, kind)
        shell = kit.join(piece.model for piece in room.pieces if piece.name in STRUCTURE | JOINERY)
        holes = [backdrop for backdrop in room.description.backdrops if backdrop.kind != "wall"]
        starts = [hole.center + yaw_matrix(hole.yaw_deg) @ (0.1, 1.5, -0.01) for hole in holes]
        starts += [
            start + yaw_matrix(hole.yaw_deg) @ (0, 0, -1.1)
            for start, hole in zip(starts, holes, strict=True)
            if hole.kind == "doorway"
        ]
        origins = np.repeat([*starts, overview_camera(room).position], 1000, axis=0)
        directions = np.random.default_rng(0).normal(size=origins.shape)
        assert RayMeshIntersector(shell.to_trimesh()).intersects_any(origins, directions).all()


@pytest.mark.parametrize("apartment", range(7))
def test_clutter_keeps_its_usual_company(apartment):
    for kind, first, second in [
        ("study", "mouse", "keyboard"),
        ("study", "monitor", "desk"),
        ("bathroom", "toothpaste", "toothbrush"),
        ("kitchen", "cutleryknife", "plate"),
        ("bedroom", "pillow", "bed"),
        ("livingroom", "pillow", "sofa"),
    ]:
        pieces = room_of(apartment, kind).pieces
        ones, others = ([p.model.bounds for p in pieces if p.name == name] for name in (first, second))
        assert any(within_reach(one, other, 0.35) for one in ones for other in others), (kind, first)


def fingerprint(room):
    digest = hashlib.sha256(repr(room.description).encode())
    for piece in room.pieces:
        digest.update(piece.model.vertices.tobytes() + repr(piece.lights).encode())
    return digest.hexdigest()


def test_a_room_depends_on_its_number_and_kind_alone():
    assert fingerprint(make_room(3, "bedroom")) == fingerprint(room_of(3, "bedroom"))
    assert len({room_of(apartment, "bedroom").size for apartment in range(7)}) == 7


@pytest.mark.parametrize("kind", ["kitchen", "bedroom"])
def test_rooms_are_laid_out_around_smaller_substitutes(kind):
    def shrink(piece, rng):
        if piece.name in ON_WALLS | {"rug"}:
            return replace(piece, credit="swapped")
        supports = tuple(
            replace(
                s, center=tuple(0.9 * np.array(s.center)), size=tuple(0.9 * np.array(s.size)), headroom=0.9 * s.headroom
            )
            for s in piece.supports
        )
        return replace(piece, model=piece.model.scale(0.9), supports=supports, credit="swapped")

    room = make_room(1, kind, shrink)
    assert [*faults_of_contact(room), *faults_of_clearance(room)] == []
    assert all(piece.credit for piece in room.pieces if piece.supports)


@pytest.mark.parametrize(("apartment", "kind", "words"), [(0, "attic", "kitchen"), (-1, "study", "from 0")])
def test_a_room_that_cannot_be_is_refused(apartment, kind, words):
    with pytest.raises(OcdError, match=words):
        make_room(apartment, kind)
