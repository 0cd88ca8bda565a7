"""What each source of models holds, as rows of text."""

from pathlib import Path
from typing import Any

from ocdgen.backends.builtin.assets.imports import Imports
from ocdgen.backends.builtin.assets.own import check_own_class
from ocdgen.backends.builtin.assets.own_rooms.furnishing import support_kind
from ocdgen.backends.builtin.assets.own_rooms.loading import load_room
from ocdgen.backends.builtin.assets.pack import Pack
from ocdgen.backends.builtin.assets.store import INSTALL_LINE, PACK, installed_libraries, pack_folder
from ocdgen.backends.builtin.splits import TEST_APARTMENTS
from ocdgen.catalog import ROOMS, catalog
from ocdgen.config import Config, resolve_config
from ocdgen.errors import OcdError, pick
from ocdgen.own.classes import OwnClass
from ocdgen.records import SPLITS

SOURCES = ("classes", "rooms", "own", "own-rooms", PACK)

Rows = list[dict[str, str]]


def list_assets(source: str | None = None, config: Config | str | Path | None = None, **settings: Any) -> Rows:
    """A row for each item of `classes`, `rooms`, `own` or `sweethome3d`, or each flat surface of `own-rooms`.

    Without a source, a row for each of those.
    """
    resolved = resolve_config(config, **settings)
    if source is None:
        return _overview(resolved)
    listers = {"classes": _classes, "rooms": _rooms, "own": _own, "own-rooms": _own_rooms, PACK: _pack}
    return listers[pick("source", source, SOURCES)](resolved)


def own_classes_of(config: Config) -> dict[str, OwnClass]:
    """The own classes that a config selects, or all of them if it selects none. There must be some."""
    if not config.own_classes:
        raise OcdError("There are no own classes. Give --config a file with a [classes.NAME] table.")
    return {name: own for name, own in config.own_classes.items() if name in config.classes} or config.own_classes


def own_rooms_of(config: Config) -> list[str]:
    """The names of a config's own rooms. There must be some."""
    if not config.own_rooms:
        raise OcdError("There are no own rooms. Give --config a file with an [own_rooms.NAME] table.")
    return list(config.own_rooms)


def describe_pack() -> str:
    if not installed_libraries():
        return f"not installed; run: {INSTALL_LINE}"
    pack = Pack()
    return f"{len(pack.models)} models in {pack_folder()}; --assets {PACK} uses {len(pack.uses)} of them"


def _overview(config: Config) -> Rows:
    own = ", ".join(f"{name} (meshes: {len(own.meshes)})" for name, own in config.own_classes.items())
    contents = {
        "classes": f"{len(catalog())} built-in classes, each with any number of instances",
        "rooms": f"{len(TEST_APARTMENTS) * len(ROOMS)} test rooms in {len(TEST_APARTMENTS)} apartments",
        "own": own or "none; give --config a file with a [classes.NAME] table",
        "own-rooms": ", ".join(config.own_rooms) or "none; give --config a file with an [own_rooms.NAME] table",
        PACK: describe_pack(),
    }
    return [{"source": source, "content": content} for source, content in contents.items()]


def _classes(config: Config) -> Rows:
    return [
        {
            "class": name,
            "source": " and ".join(["built-in"] * (name in catalog()) + ["own"] * (name in config.own_classes)),
            "name": entry.names[0],
            "rooms": ", ".join(entry.rooms),
            "supports": ", ".join(entry.supports),
        }
        for name, entry in config.object_classes().items()
    ]


def _rooms(config: Config) -> Rows:
    imports = Imports(config)
    return [
        {"apartment": str(number), "room": name}
        for number in imports.apartments("test", None)
        for name in imports.room_names(number)
    ]


def _own(config: Config) -> Rows:
    rows = []
    for name, own in own_classes_of(config).items():
        check_own_class(name, config)
        for mesh in own.meshes:
            splits = ", ".join(split for split in SPLITS if mesh in own.meshes_for(split))
            rows.append({"class": name, "mesh": mesh.file, "instance": mesh.instance_of(name), "splits": splits})
    return rows


def _own_rooms(config: Config) -> Rows:
    rows = []
    for name in own_rooms_of(config):
        own, (_, survey) = config.own_rooms[name], load_room(name, config, strict=False)
        named = [(one.label, one.support, support_kind(own, one.nodes, one.label)) for one in survey.surfaces]
        for label, support, kind in [*named, *(("(floor)", floor, f"floor_{own.kind}") for floor in survey.floors)]:
            size = "{:.2f} x {:.2f} m".format(*support.size) + (", soft" if support.soft else "")
            height = f"{abs(support.center[1]):.2f} m"
            rows.append({"room": name, "surface": label, "height": height, "size": size, "support": kind or ""})
    return rows


def _pack(config: Config) -> Rows:
    pack = Pack()
    return [
        {
            "id": model.id,
            "name": model.name,
            "use": f"{use.name}, {use.split}" if (use := pack.uses.get(model.id)) else "",
            "creator": model.creator,
            "licence": model.licence,
        }
        for model in pack.models.values()
    ]
