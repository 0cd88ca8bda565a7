"""What goes on the contact sheet of each source."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ocdgen.backends.builtin.assets.listing import SOURCES, own_classes_of, own_rooms_of
from ocdgen.backends.builtin.assets.own import check_own_class, own_model
from ocdgen.backends.builtin.assets.own_rooms.labels import viewpoints, with_surfaces, with_things
from ocdgen.backends.builtin.assets.own_rooms.loading import load_room
from ocdgen.backends.builtin.assets.pack import Pack
from ocdgen.backends.builtin.assets.sheets import Cell, check_destination, write_sheet
from ocdgen.backends.builtin.backend import BuiltinBackend
from ocdgen.backends.builtin.renderer.frames import render_fast
from ocdgen.backends.builtin.rooms import overview_camera
from ocdgen.backends.builtin.stage import PreparedRoom
from ocdgen.backends.builtin.studio import portrait
from ocdgen.catalog import ROOMS, catalog
from ocdgen.config import Config, resolve_config
from ocdgen.errors import OcdError, pick
from ocdgen.measures import Pixels
from ocdgen.own.classes import OwnClass
from ocdgen.own.tables import MeshFile
from ocdgen.scene import Camera

OBJECT_HEIGHT_PX = 160
ROOM_HEIGHTS_PX = {"rooms": 288, "own-rooms": 600}
_OWN_ROOM_COLUMNS = 2


def preview_assets(
    source: str | None = None,
    out: str | Path | None = None,
    config: Config | str | Path | None = None,
    *,
    instances: int = 3,
    height_px: int | None = None,
    unused: bool = False,
    overwrite: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Path:
    """Write a labelled contact sheet, as PNG or JPEG by the extension of `out`, and return its path.

    `source` is `classes` (the first `instances` test instances of each), `rooms` (the test rooms), `own` (every
    mesh of the config's own classes), `own-rooms` (its own rooms, with their flat surfaces named) or `sweethome3d`
    (the models in use, and with `unused` the others too). The default is `own-rooms` if there are any, or `classes`.
    `config` and `settings` are as for `build_dataset`, and the sheet shows what it would use.
    """
    resolved = resolve_config(config, **settings)
    source = pick("source", source or ("own-rooms" if resolved.own_rooms else "classes"), SOURCES)
    path = Path(out or f"ocd-{source}.png")
    check_destination(path, overwrite)
    height = height_px or ROOM_HEIGHTS_PX.get(source, OBJECT_HEIGHT_PX)
    size = (height * 4 // 3, height)
    if source == "own-rooms":
        write_sheet(_own_room_cells(resolved, size), size, path, _OWN_ROOM_COLUMNS, progress)
        return path
    if source == "rooms":
        write_sheet(_room_cells(resolved, size), size, path, len(resolved.rooms or ROOMS), progress)
        return path
    if source == "classes":
        cells = _class_cells(resolved, instances, height)
    else:
        cells = _own_cells(resolved, height) if source == "own" else _pack_cells(resolved, unused, height)
    write_sheet(cells, (height, height), path, progress=progress)
    return path


def _room_cells(config: Config, size: tuple[int, int]) -> list[Cell]:
    backend = BuiltinBackend(config)
    apartments, own = backend.apartments("test"), config.own_apartments()
    if strays := set(config.apartments) - set(apartments):
        raise OcdError(f"There is no test apartment {min(strays)}. Choose from: {', '.join(map(str, apartments))}.")

    def draw(apartment: int, name: str) -> Pixels:
        room = backend.prepared_room(apartment, name)
        return render_fast(room.lit.world(), overview_camera(room.furnished), size)[0]

    rooms = [
        (apartment, own.get(apartment, {}).get(kind, kind))
        for apartment in config.apartments or apartments
        for kind in config.rooms or ROOMS
        if not config.only_own_rooms or kind in own[apartment]
    ]
    if not rooms:
        raise OcdError(f"None of your rooms is a {' or '.join(config.rooms)}. Leave out the setting 'rooms'.")
    return [Cell(f"apartment {apartment}, {name}", [partial(draw, apartment, name)]) for apartment, name in rooms]


def _own_room_cells(config: Config, size: tuple[int, int]) -> list[Cell]:
    loaded = {name: load_room(name, config, strict=False) for name in own_rooms_of(config)}
    prepared = lru_cache(1)(lambda name: PreparedRoom(loaded[name][0]))

    @lru_cache(1)
    def view(name: str, camera: Camera) -> Pixels:
        return render_fast(prepared(name).lit.world(), camera, size)[0]

    def draw(name: str, camera: Camera, labelled: Callable[..., Pixels]) -> Pixels:
        return labelled(view(name, camera), camera, loaded[name][1], config.own_rooms[name])

    return [
        Cell(f"{name}: {caption}", [partial(draw, name, camera, labelled)])
        for name, (_, survey) in loaded.items()
        for camera in viewpoints(survey, size)
        for caption, labelled in (("flat surfaces, for supports", with_surfaces), ("nodes, for things", with_things))
    ]


def _class_cells(config: Config, instances: int, side_px: int) -> list[Cell]:
    backend = BuiltinBackend(config)

    def draw(class_name: str, index: int) -> Pixels:
        target = backend.target(class_name, "test", index, 0, 0)
        return portrait(backend.prepared_target(class_name, target.instance).model, side_px)

    def count(class_name: str) -> int:
        own = config.own_classes.get(class_name)
        return min(instances, len(own.meshes_for("test"))) if own and class_name not in catalog() else instances

    names = config.classes or backend.class_names()
    return [Cell(name, [partial(draw, name, index) for index in range(count(name))]) for name in names]


def _own_cells(config: Config, side_px: int) -> list[Cell]:
    """From the front and from behind, which shows a wrong `up` and missing faces."""
    for name in own_classes_of(config):
        check_own_class(name, config)

    def draw(name: str, own: OwnClass, mesh: MeshFile, yaw_deg: float) -> Pixels:
        return portrait(own_model(name, own, mesh), side_px, yaw_deg)

    return [
        Cell(f"{name}: {mesh.file}", [partial(draw, name, own, mesh, yaw_deg) for yaw_deg in (25, 205)])
        for name, own in own_classes_of(config).items()
        for mesh in own.meshes
    ]


def _pack_cells(config: Config, unused: bool, side_px: int) -> list[Cell]:
    pack = Pack()

    def draw(model_id: str) -> Pixels:
        return portrait(pack.model(model_id), side_px)

    uses = {key: use for key, use in pack.uses.items() if use.name in config.classes or not config.classes}
    captions = {key: f"{use.name}, {use.split}" for key, use in uses.items()}
    if unused or not pack.uses:
        captions |= {key: model.name for key, model in pack.models.items() if key not in pack.uses}
    if not captions:
        raise OcdError(f"The pack has no model of {' or '.join(config.classes)}. Leave out --classes to see them all.")
    return [Cell(caption, [partial(draw, key)]) for key, caption in captions.items()]
