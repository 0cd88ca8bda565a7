"""What each source of models holds, as rows of text."""

from pathlib import Path
from typing import Any

from ocdgen.backends.builtin.assets.own import check_own_class, instance_id
from ocdgen.backends.builtin.assets.pack import Pack
from ocdgen.backends.builtin.assets.store import INSTALL_LINE, PACK, installed_libraries, pack_folder
from ocdgen.backends.builtin.splits import TEST_APARTMENTS
from ocdgen.catalog import ROOMS, catalog
from ocdgen.config import Config, resolve_config
from ocdgen.errors import OcdError, pick
from ocdgen.own_classes import OwnClass
from ocdgen.records import SPLITS

SOURCES = ("classes", "rooms", "own", PACK)

Rows = list[dict[str, str]]


def list_assets(source: str | None = None, config: Config | str | Path | None = None, **settings: Any) -> Rows:
    """A row for each item of `classes`, `rooms`, `own` or `sweethome3d`; without a source, a row for each of those."""
    resolved = resolve_config(config, **settings)
    if source is None:
        return _overview(resolved)
    listers = {"classes": _classes, "rooms": _rooms, "own": _own, PACK: _pack}
    return listers[pick("source", source, SOURCES)](resolved)


def own_classes_of(config: Config) -> dict[str, OwnClass]:
    """The own classes that a config selects, or all of them if it selects none. There must be some."""
    if not config.own_classes:
        raise OcdError("There are no own classes. Give --config a file with a [classes.NAME] table.")
    return {name: own for name, own in config.own_classes.items() if name in config.classes} or config.own_classes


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
        PACK: describe_pack(),
    }
    return [{"source": source, "content": content} for source, content in contents.items()]


def _classes(config: Config) -> Rows:
    return [
        {
            "class": name,
            "source": "own" if name in config.own_classes else "built-in",
            "name": entry.names[0],
            "rooms": ", ".join(entry.rooms),
            "supports": ", ".join(entry.supports),
        }
        for name, entry in config.object_classes().items()
    ]


def _rooms(config: Config) -> Rows:
    return [{"apartment": str(number), "room": kind} for number in TEST_APARTMENTS for kind in ROOMS]


def _own(config: Config) -> Rows:
    rows = []
    for name, own in own_classes_of(config).items():
        check_own_class(name, own)
        for mesh in own.meshes:
            splits = ", ".join(split for split in SPLITS if mesh in own.meshes_for(split))
            rows.append({"class": name, "mesh": mesh.file, "instance": instance_id(name, mesh), "splits": splits})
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
