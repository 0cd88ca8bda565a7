"""Users' own classes, and their further instances of ours: the `[classes.NAME]` tables of a config."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from ocdgen.catalog import ROOMS, SUPPORTS, ObjectClass, catalog
from ocdgen.errors import OcdError, pick, plain_name
from ocdgen.own.tables import MeshFile, Names, UpAxis, about, with_known_keys

MIN_SIZE_M, MAX_SIZE_M = 0.01, 2.0
MAX_MESHES = 500
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_READ_AS_MISSING = ("nan", "null")
"""pandas turns these words into missing values."""
_EXAMPLE = 'meshes = ["stapler.glb"], size_m = 0.16, rooms = ["study"] and supports = ["desk"]'
_NEW_CLASS_KEYS = ("size_m", "rooms", "supports")
_CATALOG_KEYS = ("rooms", "supports", "unlikely_supports", "names")


class OwnClass(BaseModel):
    """A user's meshes, as a new class or as instances of a built-in one; `docs/assets.md` explains each key."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    meshes: tuple[MeshFile, ...] = Field(min_length=1)
    size_m: float | None = Field(None, strict=True)
    """None for a mesh that is in metres."""
    rooms: Names = ()
    supports: Names = ()
    unlikely_supports: Names | None = Field(None, min_length=1)
    names: Names = ()
    up: UpAxis = "y"
    max_turn_deg: float = Field(180.0, ge=10, le=180, strict=True)
    test_share: float = Field(0.5, gt=0, le=1, strict=True)
    train_on_test_meshes: bool = Field(False, strict=True)
    every: int = Field(2, ge=1, strict=True)
    """In a built-in class, the first set or image and every so many after it show one of these meshes."""
    credit: str | None = Field(None, min_length=1, max_length=500)

    @field_validator("size_m")
    @classmethod
    def _in_metres(cls, value: float | None) -> float | None:
        if value is not None and not MIN_SIZE_M <= value <= MAX_SIZE_M:
            raise ValueError(f"give the longest side in metres, from {MIN_SIZE_M:g} to {MAX_SIZE_M:g}, not {value:g}")
        return value

    @field_validator("rooms")
    @classmethod
    def _known_rooms(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(sorted({pick("room", name, ROOMS) for name in value}))

    @field_validator("supports", "unlikely_supports")
    @classmethod
    def _known_supports(cls, value: tuple[str, ...] | None, info: Any) -> tuple[str, ...] | None:
        """`floor` is that of each usual room, or, among unlikely supports, of each other room."""
        if value is None:
            return None
        chosen = {pick("support", name, (*SUPPORTS, "floor")) for name in value}
        if "floor" in chosen:
            usual = info.data.get("rooms", ())
            chosen |= {f"floor_{room}" for room in ROOMS if (room in usual) == (info.field_name == "supports")}
        return tuple(sorted(chosen - {"floor"}))

    @field_validator("names")
    @classmethod
    def _plain_names(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(dict.fromkeys(" ".join(name.split()) for name in value))
        if not all(name.isprintable() and 0 < len(name) <= 80 for name in names):
            raise ValueError("each name must be 1 to 80 printable characters")
        return names

    @model_validator(mode="after")
    def _leaves_something_unlikely(self) -> Self:
        if both := set(self.supports) & set(self.unlikely_supports or ()):
            raise ValueError(f"{min(both)} is both a support and an unlikely one; keep it in one list")
        if not self._unlikely():
            raise ValueError("co-occurrence needs an unlikely support; leave some out of supports")
        return self

    def _unlikely(self) -> tuple[str, ...]:
        if self.unlikely_supports is not None:
            return self.unlikely_supports
        return tuple(support for support in SUPPORTS if support not in self.supports)

    def object_class(self, name: str) -> ObjectClass:
        """Its priors. Unlike in the catalog, what it does not name is unlikely."""
        if name in catalog():
            return catalog()[name]
        unusual = tuple(room for room in ROOMS if room not in self.rooms)
        names = self.names or (name.replace("_", " "),)
        return ObjectClass(name, names, self.rooms, unusual, self.supports, self._unlikely())

    def meshes_for(self, split: str) -> tuple[MeshFile, ...]:
        """The first meshes are for `test`. Of any others, `val` gets its own once there are two to share out."""
        if self.train_on_test_meshes:
            return self.meshes
        count = len(self.meshes)
        tested = count if self.test_share == 1 else max(min(round(count * self.test_share + 1e-9), count - 1), 1)
        rest = self.meshes[tested:]
        if split == "test":
            return self.meshes[:tested]
        if len(rest) <= 1:
            return rest
        held_out = max(len(rest) // 10, 1)
        return rest[-held_out:] if split == "val" else rest[:-held_out]


def read_own_classes(tables: Any, folder: Path) -> dict[str, OwnClass]:
    """Check a config's tables and hash their meshes, whose paths start from `folder`."""
    if not isinstance(tables, Mapping):
        raise OcdError(f"Own classes are tables: [classes.stapler], then {_EXAMPLE}.")
    classes: dict[str, OwnClass] = {}
    for name, table in sorted(tables.items()):
        if name not in catalog():
            _check_name(name, [*catalog(), *classes])
        with about(f"Class {name}", _EXAMPLE):
            classes[name] = table if isinstance(table, OwnClass) else _read_table(name, table, folder)
    return classes


def _check_name(name: str, taken: list[str]) -> None:
    if not _NAME.fullmatch(name) or name in _READ_AS_MISSING:
        raise OcdError(
            f"{name!r} cannot name a class, as it goes into ids and file names. Use up to 40 of a-z, 0-9 and _, "
            "starting with a letter, and put everyday names in 'names'."
        )
    for other in taken:
        if plain_name(other) == plain_name(name):
            raise OcdError(f"There is already a class named {other}. Spell it so, or call yours my_{name}.")


def _read_table(name: str, table: Any, folder: Path) -> OwnClass:
    values = with_known_keys(table, OwnClass.model_fields, _EXAMPLE)
    if name in catalog():
        if settled := [key for key in _CATALOG_KEYS if key in values]:
            raise OcdError(f"a built-in class keeps its own {settled[0]}. Leave that out, or call yours my_{name}.")
    elif lacking := [key for key in _NEW_CLASS_KEYS if values.get(key) in (None, "", [], ())]:
        raise OcdError(f"{lacking[0]} is missing. A new class needs keys like {_EXAMPLE}.")
    elif "every" in values:
        raise OcdError("'every' mixes your meshes into a built-in class, and this one is new. Leave it out.")
    if "meshes" in values:
        values["meshes"] = _read_meshes(values["meshes"], folder)
    return OwnClass(**values)


def _read_meshes(written: Any, folder: Path) -> tuple[MeshFile, ...]:
    """Copies of one mesh count once, so that none can be on both sides of the splits."""
    paths = [written] if isinstance(written, str | Path) else written
    if not isinstance(paths, list | tuple) or not all(isinstance(path, str | Path) for path in paths):
        raise OcdError('meshes must be a list of files, such as ["stapler.glb"].')
    if len(paths) > MAX_MESHES:
        raise OcdError(f"it has {len(paths)} meshes; the limit is {MAX_MESHES}. List fewer.")
    meshes: dict[str, MeshFile] = {}
    for mesh in (MeshFile.at(path, folder) for path in paths):
        meshes.setdefault(mesh.sha256, mesh)
    return tuple(meshes.values())
