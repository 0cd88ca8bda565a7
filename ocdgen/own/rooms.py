"""Users' own rooms: the `[own_rooms.NAME]` tables of a config."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from ocdgen.catalog import FURNITURE_SUPPORTS, ROOMS
from ocdgen.errors import OcdError, pick
from ocdgen.own.tables import MeshFile, UpAxis, about, with_known_keys

MAX_ROOMS = 100
FIRST_OWN_APARTMENT = 100
"""Clear of the built-in test apartments, and of those for training."""
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_EXAMPLE = 'file = "lounge.glb" and kind = "livingroom"'

NodesByName = dict[str, tuple[str, ...]]


class OwnRoom(BaseModel):
    """A room from a file; `docs/own-rooms.md` explains each key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    file: MeshFile
    kind: str
    supports: NodesByName = {}
    things: NodesByName = {}
    up: UpAxis = "y"
    scale: float = Field(1.0, gt=0, strict=True)
    """Metres for each of the file's units."""
    lights: Literal["file", "added"] = "file"
    credit: str | None = Field(None, min_length=1, max_length=500)

    @field_validator("kind")
    @classmethod
    def _known_kind(cls, value: str) -> str:
        return pick("kind of room", value, ROOMS)

    @field_validator("supports", "things", mode="before")
    @classmethod
    def _lists_of_nodes(cls, value: Any, info: Any) -> Any:
        """A node's name may hold commas, so a string is one name."""
        if not isinstance(value, Mapping):
            raise ValueError('give a table of node names, such as { sofa = ["Sofa.002"] }')
        table: dict[str, list[Any]] = {}
        for key, nodes in value.items():
            name = pick("support", key, FURNITURE_SUPPORTS) if info.field_name == "supports" else key
            table.setdefault(name, []).extend(nodes if isinstance(nodes, list | tuple) else [nodes])
        return dict(sorted(table.items()))

    @model_validator(mode="after")
    def _names_each_node_once(self) -> Self:
        for table in (self.supports, self.things):
            for node, count in Counter(node for nodes in table.values() for node in nodes).items():
                if count > 1:
                    raise ValueError(f"{node!r} is listed twice; keep one")
        return self

    @property
    def support_kinds(self) -> frozenset[str]:
        return frozenset([*(kind for kind, nodes in self.supports.items() if nodes), f"floor_{self.kind}"])


def own_apartments(rooms: Mapping[str, OwnRoom]) -> dict[int, dict[str, str]]:
    """The test apartments that own rooms make, each with a room's name for each kind that it has.

    The first has the first room of each kind, the second the second, and so on.
    """
    apartments: dict[int, dict[str, str]] = {}
    for kind in ROOMS:
        names = sorted(name for name, room in rooms.items() if room.kind == kind)
        for number, name in enumerate(names, FIRST_OWN_APARTMENT):
            apartments.setdefault(number, {})[kind] = name
    return apartments


def read_own_rooms(tables: Any, folder: Path) -> dict[str, OwnRoom]:
    """Check a config's tables and hash their files, whose paths start from `folder`."""
    if not isinstance(tables, Mapping):
        raise OcdError(f"Own rooms are tables: [own_rooms.lounge], then {_EXAMPLE}.")
    if len(tables) > MAX_ROOMS:
        raise OcdError(f"There are {len(tables)} own rooms; the limit is {MAX_ROOMS}. List fewer.")
    rooms = {}
    for name, table in sorted(tables.items()):
        with about(f"Room {name}", _EXAMPLE):
            rooms[name] = table if isinstance(table, OwnRoom) else _read_table(table, folder)
            if not _NAME.fullmatch(name):
                raise OcdError("a room's name is up to 40 of a-z, 0-9 and _, starting with a letter. Rename it.")
            if name in ROOMS and name != rooms[name].kind:
                raise OcdError(f"that is the name of another kind of room than {rooms[name].kind}. Rename it.")
    return rooms


def _read_table(table: Any, folder: Path) -> OwnRoom:
    values = with_known_keys(table, OwnRoom.model_fields, _EXAMPLE)
    if "file" in values:
        if not isinstance(values["file"], str | Path):
            raise OcdError('file must be one path, such as "lounge.glb".')
        values["file"] = MeshFile.at(values["file"], folder)
    return OwnRoom(**values)
