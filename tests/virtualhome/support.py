"""Ways to start the stand-in and to build on it."""

import json
import shlex
import socket
import sys
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import ocdgen
from tests.virtualhome.standin.flat import flat_graph
from tests.virtualhome.standin.house import Blueprint
from tests.virtualhome.standin.player import Faults, Player
from tests.virtualhome.standin.server import Server

ROOT = Path(__file__).resolve().parents[2]
SMALL = {"backend": "virtualhome", "resolution": "200x160", "sets": 1, "splits": "test", "apartments": 0}
SMALL_FLAGS = ["--backend", "virtualhome", "--resolution", "200x160", "--sets", "1", "--splits", "test"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is launched through a shell script")


@cache
def flat():
    return Blueprint(flat_graph())


@cache
def real_apartments(shared_data):
    """The five graphs that real players returned, as apartments 0 to 4."""
    paths = sorted(shared_data.glob("virtualhome*/apartment-*.json"), key=lambda path: path.name)
    return [Blueprint(json.loads(path.read_text())) for path in paths]


def standin(dialect="2.3", extension=False, blueprints=None, rebuilt=False, **faults):
    """A server for a `with` block."""
    return Server(Player(blueprints or [flat()], dialect, extension, Faults(**faults), rebuilt))


def build(folder, server, **settings):
    return ocdgen.build_dataset(folder, simulator_url=server.url, **SMALL | settings)


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def standin_program(folder, once=False, **faults):
    """An executable that takes the real player's flags."""
    command = [sys.executable, "-m", "tests.virtualhome.standin", "--faults", json.dumps(faults)]
    command += ["--once", str(folder / "started")] if once else []
    return script(folder / "the player", f'cd {shlex.quote(str(ROOT))}\nexec {shlex.join(command)} "$@"')


@contextmanager
def held_port(listening):
    """A loopback address of our own that refuses connections, or takes them and says nothing."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def assert_rows_are_true(dataset, player):
    """Compare each row with what the stand-in really drew for that camera."""
    tolerance, mirror = dataset.manifest.backend.contact_tolerance_m, np.array([1, 1, -1])
    for item in dataset:
        row = item.row
        photo = min(reversed(player.photos), key=lambda p: np.abs(p.camera * mirror - row.camera.position).max())
        assert photo.camera * mirror == pytest.approx(row.camera.position, abs=1e-4), row.id
        assert (photo.others_of_its_class, photo.tilt_deg) == (0, pytest.approx(0, abs=0.1)), row.id
        assert photo.scale == pytest.approx([row.scale] * 3, rel=1e-3), row.id
        assert (photo.prefab, "spawned" if photo.spawned else "moved") == (row.instance, row.target_source), row.id
        heights = photo.points[:, 1]
        assert (heights.min() + heights.max()) / 2 == pytest.approx(row.target_center[1], abs=tolerance), row.id
        if row.condition == "gravity-co-occurrence":
            assert photo.drop >= max(row.lift_m, 0.25) - 0.05, row.id
        else:
            assert photo.drop == pytest.approx(row.lift_m, abs=tolerance), row.id
    assert player.fatal is None
