"""Furnished rooms in the user's cache, since furnishing an apartment takes longer than drawing one picture of it."""

import hashlib
import pickle
import platform
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ocdgen.backends.builtin.checked_files import read_checked, write_checked
from ocdgen.backends.builtin.pieces import FurnishedRoom
from ocdgen.backends.builtin.rooms import make_room
from ocdgen.files import cache_folder

MAX_BYTES = 800e6
"""Beyond this, the rooms that were used least recently are deleted."""
_PACKAGE = Path(__file__).parents[2]
_LIBRARIES = ("numpy", "opencv-python-headless", "pillow", "scipy", "trimesh", "python-fcl", "mapbox-earcut")


def kept_room(apartment: int, kind: str) -> FurnishedRoom:
    """The same as `make_room` gives."""
    path = cache_folder() / "rooms" / f"{apartment}-{kind}-{_maker()}.room"
    if content := read_checked(path):
        with suppress(OSError):
            path.touch()
        return pickle.loads(content)
    room = make_room(apartment, kind)
    write_checked(path, pickle.dumps(room, pickle.HIGHEST_PROTOCOL))
    _trim(path.parent)
    return room


@cache
def _maker() -> str:
    """A digest of all that could change a room: our code and data, the libraries, and the machine's arithmetic."""
    digest = hashlib.sha256(repr([sys.version, platform.node(), *map(version, _LIBRARIES)]).encode())
    for path in sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.rglob("*.toml")]):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:24]


def _trim(folder: Path) -> None:
    with suppress(OSError):  # Another process may be trimming too.
        total = 0
        for path in sorted(folder.glob("*.room"), key=lambda path: -path.stat().st_mtime):
            total += path.stat().st_size
            if total > MAX_BYTES:
                path.unlink()
