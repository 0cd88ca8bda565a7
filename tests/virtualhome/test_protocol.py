"""The wire protocol: our client, the official one, and the stand-in's quirks."""

import collections
import collections.abc
import importlib.util
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocdgen.backends.connection import Connection, parse_url
from ocdgen.backends.interface import Rejected
from ocdgen.backends.virtualhome.client import Client, SimulatorFault
from ocdgen.backends.virtualhome.coordinates import quaternion
from ocdgen.backends.virtualhome.graph import Graph
from ocdgen.backends.virtualhome.loaded import PivotPose
from ocdgen.backends.virtualhome.probes import trial_subject
from ocdgen.backends.virtualhome.simulator import Simulator
from ocdgen.errors import OcdError
from tests.programs import missing
from tests.virtualhome.support import standin

POSITION, ROTATION = [-1.0, 1.6, 2.0], [25.0, -20.0, 0.0]


@pytest.fixture
def official(monkeypatch):
    """The client class of the `virtualhome` package, with the two names that it needs put back."""
    if not (spec := importlib.util.find_spec("virtualhome")):
        missing("The official client", "pip install --no-deps virtualhome")
    monkeypatch.syspath_prepend(Path(spec.origin).parent / "simulation")
    monkeypatch.setattr(collections, "Iterable", collections.abc.Iterable, raising=False)
    monkeypatch.setattr(np, "fromstring", np.frombuffer, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return importlib.import_module("unity_simulator.comm_unity").UnityCommunication


def recorded(server):
    """Keep each request as the player reads it: without its id, and without the key that it ignores."""
    requests, handle = [], server.player.handle

    def record(request):
        payloads = [json.loads(text) for text in request.get("stringParams", ())]
        parsed = [{key: value for key, value in payload.items() if key != "randomize"} for payload in payloads]
        requests.append((request["action"], request.get("intParams", []), parsed))
        return handle(request)

    server.player.handle = record
    return requests


def test_the_official_client_works_on_the_standin_and_sends_what_ours_does(official):
    with standin(rebuilt=True) as theirs, standin(rebuilt=True) as ours:
        their_requests, our_requests = recorded(theirs), recorded(ours)
        comm, client = official(port=str(theirs.server_port)), Client(ours.url)
        assert comm.check_connection()
        assert comm.reset(3)
        graph = comm.environment_graph()[1]
        assert comm.expand_scene(graph) == (True, {})
        assert comm.add_camera(POSITION, [0, 0, 0], 60) == (True, "New camera created. Id:5")
        assert comm.update_camera(5, POSITION, ROTATION, 60)[0]
        assert comm.set_time(12)
        data = comm.camera_data(5)[1][0]
        bgr = comm.camera_image(5, "normal", 96, 64)[1][0]
        assert len(comm.instance_colors()[1]) == len(graph["nodes"])

        client.idle()
        client.load_environment(3)
        assert client.environment_graph() == graph
        assert client.expand_scene(graph).success
        assert client.add_camera(POSITION, [0, 0, 0], 60) == 5
        assert client.update_camera(5, POSITION, ROTATION, 60)
        assert client.set_time(12)
        assert client.camera_matrices(5) == (data["projection_matrix"], data["world_to_camera_matrix"])
        rgb = client.camera_image(5, "normal", (96, 64))
        client.instance_colors()
        assert our_requests == their_requests
        assert np.array_equal(rgb, bgr[..., ::-1])
        assert not np.array_equal(rgb, bgr)

        counter = next(node for node in graph["nodes"] if node["class_name"] == "kitchencounter")
        graph["nodes"].append({"id": 2000, "class_name": "cereal", "properties": [], "states": []})
        graph["edges"].append({"from_id": 2000, "to_id": counter["id"], "relation_type": "ON"})
        assert comm.expand_scene(graph) == (True, {})
        box = comm.environment_graph()[1]["nodes"][-1]["bounding_box"]
        assert box["center"][1] - box["size"][1] / 2 == pytest.approx(1.07, abs=1e-4)


def with_pie(client):
    graph, pose = Graph(client.environment_graph()), {"position": POSITION, "rotation": quaternion(0)}
    assert client.expand_scene(graph.with_new("pie", "Pie", pose, graph.rooms()[0])).success
    return Graph(client.environment_graph())


def test_the_standin_cannot_spawn_from_the_pack_and_ignores_a_misnamed_move():
    with standin() as server:
        client, pose = Client(server.url), {"position": POSITION, "rotation": quaternion(0)}
        client.load_environment(0)
        graph = Graph(client.environment_graph())
        reply = client.expand_scene(graph.with_new("mug", "PRE_PRO_Mug_01", pose, graph.rooms()[0]))
        assert (reply.success, json.loads(reply.message)) == (False, {"unplaced": ["mug.1000"]})

        mug, other = graph.of_class("mug")
        edit = graph.with_moved(mug, pose, graph.rooms()[0], going=[other.id])
        next(node for node in edit["nodes"] if node["id"] == mug.id)["prefab_name"] = mug.prefab.lower()
        assert client.expand_scene(edit).success
        assert [node.raw for node in Graph(client.environment_graph()).of_class("mug")] == [mug.raw]
        assert client.expand_scene(graph.without(())).success is False  # What was left out stays gone.


def test_an_older_standin_keeps_the_last_of_two_alike_and_needs_a_name_to_pose_a_spawn():
    with standin("2.2") as server:
        client, pose = Client(server.url), {"position": POSITION, "rotation": quaternion(0)}
        graph = Graph(client.environment_graph())
        first, last = graph.of_class("cupcake")
        assert graph.mistaken_for([last.id]) == {first.id}
        client.expand_scene(graph.without([last.id]))
        graph = Graph(client.environment_graph())
        assert [node.raw for node in graph.of_class("cupcake")] == [last.raw]
        client.expand_scene(graph.with_new("pie", None, pose, graph.rooms()[0]))
        assert Graph(client.environment_graph()).of_class("pie")[0].box.low[1] < POSITION[1] - 0.5


def test_the_standin_has_the_quirks_of_2_3():
    with standin(rebuilt=True) as server:
        client = Client(server.url)
        assert client.call("clear", [0]).message == "Unknown action "
        client.load_environment(0)
        colors = client.instance_colors()
        client.load_environment(0)
        assert client.instance_colors() != colors
        assert len({tuple(color) for color in colors.values()}) < len(colors)

        graph = with_pie(client)
        pie = graph.of_class("pie")[0]
        assert pie.id < 1000
        raised = {"position": [-1.0, 2.0, 2.0], "rotation": quaternion(0)}
        client.expand_scene(graph.with_moved(pie, raised, graph.rooms()[0]))
        moved = Graph(client.environment_graph()).of_class("pie")[0]
        assert moved.box.low[1] - pie.box.low[1] == pytest.approx(0.4, abs=1e-5)
        assert moved.raw["obj_transform"] == pie.raw["obj_transform"]

        client.timeout_s = 0.2
        with pytest.raises(SimulatorFault, match="did not answer"):
            client.expand_scene(graph.with_moved(pie, raised | {"position": [0, 9, 0]}, graph.rooms()[0]))
        with pytest.raises(SimulatorFault, match="did not answer"):
            client.idle()
        assert "no room" in server.player.fatal


def test_the_standin_has_the_quirks_of_the_labs_build():
    with standin("lab") as server:
        client = Client(server.url)
        pie = with_pie(client).of_class("pie")[0]
        assert pie.local_scale is None
        assert "PRE_PRO_Pie_01" in client.fetch("instance_colors")
        client.modify_transform(pie.id, (0, 0, 0), (1, 1, 1))
        grown = Graph(client.environment_graph()).of_class("pie")[0]
        assert grown.id != pie.id
        assert grown.box.size == pytest.approx(2 * pie.box.size)


def test_what_would_be_fatal_is_never_sent():
    with standin() as server:
        simulator = Simulator(Connection.of(server.url))
        for fatal in (lambda c: c.load_environment(50), lambda c: c.update_camera(-1, POSITION, ROTATION, 60)):
            with pytest.raises(ValueError, match="would hang"):
                fatal(simulator.client)
        outside = PivotPose(np.array([0.0, 9, 0]), np.array([0.0, 9, 0]))
        with pytest.raises(Rejected, match="outside every room"):
            simulator.run(0, trial_subject(simulator), lambda loaded: loaded.move(outside))
        assert server.player.fatal is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": "someone else's"}, "another client"),
        ({"success": "perhaps"}, "as VirtualHome does"),
        ({"success": False, "message": "Invalid\nparameters"}, r"refused 'camera_image' \(Invalid parameters\)"),
        ({"message_list": ["bm90IGFuIGltYWdl"]}, "cannot be read"),
        ({"message_list": None}, "cannot be read"),
    ],
)
@pytest.mark.parametrize("mode", ["normal", "depth"])
def test_a_garbled_reply_is_a_fault(change, message, mode):
    with standin() as server:
        server.player.handle = lambda request: {"id": request["id"], "success": True} | change
        with pytest.raises(SimulatorFault, match=message):
            Client(server.url).camera_image(0, mode, (64, 64))


@pytest.mark.parametrize("text", ["8090", "127.0.0.1:8090", "http://127.0.0.1:8090/", " HTTP://127.0.0.1:8090 "])
def test_addresses_are_read_as_people_write_them(text):
    assert parse_url(text) == ("127.0.0.1", 8090)


@given(
    st.lists(st.sampled_from(["http://", "https://", "host", "80", "99999", *".:[]@/ ²é\0"]), max_size=6).map("".join)
)
def test_any_other_text_is_an_address_or_a_clear_error(text):
    try:
        host, port = parse_url(text)
    except OcdError as error:
        assert "Write it as" in str(error)
    else:
        assert host
        assert 0 < port < 65536


@pytest.mark.parametrize("text", ["soon", "0", "nan", "1e9"])
def test_a_bad_timeout_is_refused(monkeypatch, text):
    monkeypatch.setenv("OCDGEN_SIMULATOR_TIMEOUT", text)
    with pytest.raises(OcdError, match="number of seconds"):
        Client()
