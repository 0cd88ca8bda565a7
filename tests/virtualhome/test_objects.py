"""An apartment's own objects as targets, each with a pitfall of the real player's."""

from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np
import pytest

import ocdgen
from ocdgen.backends import Connection, open_backend
from ocdgen.backends.virtualhome.coordinates import from_unity
from ocdgen.backends.virtualhome.graph import Graph
from ocdgen.backends.virtualhome.objects import Specimen, Unusable, to_clear
from ocdgen.measures import mask_box
from ocdgen.scene import Camera, vector, yaw_matrix
from tests.virtualhome.standin.flat import flat_graph
from tests.virtualhome.standin.house import Blueprint
from tests.virtualhome.support import SMALL, standin

RESOLUTION = (200, 160)


@contextmanager
def opened(settings=(), **player):
    config = ocdgen.load_config(**SMALL | dict(settings))
    with standin(**player) as server, closing(open_backend(config, Connection.of(server.url))) as backend:
        yield backend, server.player


@pytest.fixture(scope="module")
def rebuilt():
    with opened(rebuilt=True) as both:
        yield both


def drawn(player):
    """The points of the target in our frame, as the stand-in has it now."""
    thing = next(thing for thing in player.house.loose if not thing.parent)
    return from_unity(thing.to_world(thing.model.triangles).reshape(-1, 3))


def photograph(backend, target, **changes):
    """The target at its origin, from the front and above."""
    stage = backend.stage(backend.room(0, target.origin.room), target)
    placement = replace(target.origin.placement, **changes)
    eye = placement.center + yaw_matrix(target.origin.support.yaw_deg) @ (0, 0.6, 0.9)
    return stage.render(placement, Camera(vector(eye), placement.center), RESOLUTION, "fast")


@pytest.mark.parametrize(
    ("class_name", "prefab", "room", "support"),
    [
        ("microwave", "Flat_microwave", "kitchen-1", "kitchencounter"),
        ("mouse", "Flat_mouse", "bedroom-1", "desk"),
        ("mug", "Flat_mug_2", "bedroom-1", "desk"),
    ],
)
def test_the_origin_is_where_and_how_the_artist_put_it(rebuilt, class_name, prefab, room, support):
    backend, player = rebuilt
    target = backend.instance(class_name, prefab, 0)
    assert (target.source, target.origin.room, target.origin.support.kind) == ("moved", room, support)
    assert photograph(backend, target).lift_m == pytest.approx(0, abs=0.002)
    blueprint = player.blueprints[0]
    node = next(node for node in blueprint.graph["nodes"] if node["prefab_name"] == prefab)
    assert drawn(player) == pytest.approx(from_unity(blueprint.scenery[node["id"]].reshape(-1, 3)), abs=0.002)


def test_an_unlisted_prefab_with_odd_axes_and_an_uneven_scale_faces_the_room_and_grows_evenly(rebuilt):
    backend, player = rebuilt
    target = backend.target("microwave", "test", 0, 0, 0)
    assert target.size == pytest.approx((0.54, 0.3, 0.4), abs=0.005)
    assert yaw_matrix(target.origin.placement.yaw_deg)[:, 2] == pytest.approx((1, 0, 0), abs=1e-6)
    raised = vector(np.add(target.origin.placement.center, (0.2, 0.2, 0)))
    assert photograph(backend, target, center=raised, scale=1.5).scale == pytest.approx(1.5, rel=1e-4)
    assert np.ptp(drawn(player), axis=0) == pytest.approx((0.6, 0.45, 0.81), abs=0.005)


def test_two_objects_of_a_class_keep_their_own_sizes_and_take_turns(rebuilt):
    heights = {(t := rebuilt[0].target("mug", "test", 0, redraw, 0)).instance: t.size[1] for redraw in (0, 1)}
    assert heights == pytest.approx({"Flat_mug_1": 0.1, "Flat_mug_2": 0.11}, abs=0.002)


def test_a_leaning_toothbrush_is_laid_flat(rebuilt):
    size = rebuilt[0].target("toothbrush", "test", 0, 0, 0).size
    assert size[1] < 0.035 < 0.2 < max(size)


@pytest.mark.parametrize("class_name", ["wineglass", "coffeemaker", "apple"])
def test_glass_and_loose_colliders_are_measured_truly(rebuilt, class_name):
    backend, player = rebuilt
    target = backend.target(class_name, "test", 0, 0, 0)
    thing = next(thing for thing in player.house.loose if thing.name == class_name)
    assert target.transparent == (class_name != "apple")
    true_size = np.ptp(thing.model.triangles * thing.model.scale, axis=(0, 1))
    assert sorted(target.size) == pytest.approx(sorted(true_size), abs=0.005)


def test_spawned_glass_in_a_loose_collider_has_its_true_height():
    graph = flat_graph()
    graph["nodes"] = [node | {"class_name": node["class_name"].replace("wineglass", "vase")} for node in graph["nodes"]]
    with opened(rebuilt=True, blueprints=[Blueprint(graph)]) as (backend, player):
        target = backend.target("wineglass", "test", 0, 0, 0)
        assert (target.source, target.transparent) == ("spawned", True)
        assert target.size[1] == pytest.approx(np.ptp(drawn(player)[:, 1]), abs=0.005)


def test_a_pot_in_its_coffee_maker_is_part_of_it_and_every_object_in_view_is_listed(rebuilt):
    backend, player = rebuilt
    frame = photograph(backend, backend.target("coffeemaker", "test", 0, 0, 0))
    assert [thing.name for thing in player.house.loose] == ["coffeemaker", "coffeepot"]
    target, *others = frame.objects
    assert (target.id, target.name, target.bbox) == (1, "coffeemaker", mask_box(frame.mask))
    assert target.pixels == frame.mask.sum()
    assert {"kitchencounter", "microwave"} <= {other.name for other in others}
    assert not {"coffeepot", "wall", "floor"} & {other.name for other in others}


def test_a_pot_that_stands_apart_in_the_same_colour_is_taken_out():
    graph = flat_graph()
    pot = next(node for node in graph["nodes"] if node["class_name"] == "coffeepot")
    pot["bounding_box"]["center"][2] -= 0.5
    pot["obj_transform"]["position"][2] -= 0.5
    with opened(blueprints=[Blueprint(graph)]) as (backend, player):
        target = backend.target("coffeemaker", "test", 0, 0, 0)
        assert not any(thing.name == "coffeepot" for thing in player.house.things)
        assert target.size[1] == pytest.approx(0.36)


@pytest.mark.parametrize("fault", ["stuck", "grouped"])
def test_an_object_that_cannot_be_shown_gives_way_to_the_next(fault):
    with opened(**{fault: ["Flat_mug_1"]}) as (backend, _):
        assert {backend.target("mug", "test", 0, redraw, 0).instance for redraw in (0, 1)} == {"Flat_mug_2"}
        with pytest.raises(ocdgen.OcdError, match="cannot show Flat_mug_1"):
            backend.instance("mug", "Flat_mug_1", 0)


def test_what_is_taken_out_for_a_target():
    graph = Graph(flat_graph())
    (plate,), (on_it, beside_it), (mug, other_mug) = (graph.of_class(name) for name in ("plate", "cupcake", "mug"))
    assert to_clear(graph, Specimen("mug", mug.id), True) == {other_mug.id}
    assert to_clear(graph, Specimen("mug", mug.id, without=("plate",)), True) == {other_mug.id, plate.id, on_it.id}
    assert to_clear(graph, Specimen("plate", plate.id), True) == {on_it.id}
    assert to_clear(graph, Specimen("milkshake"), True) == {graph.of_class("wineglass")[0].id}  # A look-alike.
    assert to_clear(graph, Specimen("cupcake", beside_it.id), False) == {on_it.id}
    with pytest.raises(Unusable, match="cannot tell"):
        to_clear(graph, Specimen("cupcake", on_it.id), False)


def test_a_class_comes_from_the_apartments_that_hold_it():
    bare = flat_graph()
    bare["nodes"] = [node | {"class_name": node["class_name"].replace("mouse", "toy")} for node in bare["nodes"]]
    blueprints = [Blueprint(bare), Blueprint(flat_graph())]
    with opened({"apartments": (0, 1, 2, 3)}, blueprints=blueprints) as (backend, _):
        offered = {name: list(backend.apartments("test", name)) for name in ("mug", "mouse", "towel", "apple")}
    assert offered == {"mug": [0, 1, 2, 3], "mouse": [1, 3], "towel": [0, 1, 2, 3], "apple": []}
