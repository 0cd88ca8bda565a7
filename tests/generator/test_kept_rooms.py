from functools import partial

import numpy as np
import pytest

from ocdgen.backends.builtin import backend, kept_rooms
from ocdgen.backends.builtin.renderer.frames import render_fast
from ocdgen.backends.builtin.rooms import overview_camera
from ocdgen.backends.builtin.stage import PreparedRoom


@pytest.fixture
def made(tmp_path, monkeypatch):
    """The rooms that had to be furnished."""
    rooms = []

    def make_room(apartment, kind):
        rooms.append(backend.make_room(0, kind, None))
        return rooms[-1]

    monkeypatch.setenv("OCDGEN_CACHE", str(tmp_path))
    monkeypatch.setattr(kept_rooms, "make_room", make_room)
    return rooms


kept = partial(kept_rooms.kept_room, kind="bathroom")


def test_a_kept_room_gives_the_same_picture(made):
    fresh, again = kept(0), kept(0)
    assert len(made) == 1 and again is not fresh and again.description == fresh.description
    pictures = [render_fast(PreparedRoom(r).lit.world(), overview_camera(r), (64, 48))[0] for r in (fresh, again)]
    assert np.array_equal(*pictures)


def test_damaged_and_outdated_rooms_are_made_again_and_old_ones_go(made, tmp_path, monkeypatch):
    kept(0)
    (path,) = (tmp_path / "rooms").iterdir()
    monkeypatch.setattr(kept_rooms, "MAX_BYTES", 1.5 * path.stat().st_size)
    path.write_bytes(path.read_bytes()[:-9])
    kept(0)
    monkeypatch.setattr(kept_rooms, "_maker", lambda: "other code")
    kept(0)
    assert len(made) == 3
    assert [each.name for each in path.parent.iterdir()] == ["0-bathroom-other code.room"]
