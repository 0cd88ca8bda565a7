"""Render single images into a folder of samples: one condition of a new set, or a stored image again."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2

from ocdgen.backends import open_backend
from ocdgen.backends.connection import Connection, Urls
from ocdgen.build.jobs import list_jobs, new_manifest
from ocdgen.build.running import finish, plan
from ocdgen.config import Config, control_names, resolve_config
from ocdgen.dataset.encoding import encode, encode_png
from ocdgen.dataset.format import PREVIEWS
from ocdgen.dataset.reader import Item, open_dataset
from ocdgen.dataset.summary import main_reasons
from ocdgen.dataset.writer import Writer, writing
from ocdgen.errors import OcdError, pick
from ocdgen.files import write_atomic
from ocdgen.planning.job import Job
from ocdgen.planning.pictures import Picture
from ocdgen.records import CONDITIONS, file_fields
from ocdgen.scene import WORLD_VERSION, Resolution
from ocdgen.seeding import stable_hash

DEFAULT_CLASSES = ("mug",)
DEFAULTS = {"classes": DEFAULT_CLASSES, "resolution": (1280, 1024), "size_bin": "large"}
BOX_COLOR = (255, 45, 32)
_FINISH = {"quality": "fast", "background": "grey"}
"""Settings that change how a set looks but not which set it is, with their defaults."""


@dataclass(frozen=True)
class Sample(Item):
    """An image in a folder of samples."""

    @property
    def preview_path(self) -> Path:
        """A copy with the box drawn."""
        return self.folder.parent / PREVIEWS / f"{self.row.id}.png"


def render(
    condition: str,
    out: str | Path = "ocd-render",
    config: Config | str | Path | None = None,
    *,
    object_class: str | None = None,
    apartment: int | None = None,
    room: str | None = None,
    support: str | None = None,
    simulator_url: Urls = None,
    simulator_exe: str | Path | None = None,
    progress: bool = False,
    **settings: Any,
) -> list[Sample]:
    """Plan a whole set, and write its images for `condition`: one, or one for each size factor or lift.

    The same arguments give the same set whichever condition is asked for. `room` and `support` are where the set
    starts. The other arguments are as for `build_dataset`.
    """
    choices = {"classes": object_class, "apartments": apartment, "rooms": room, "supports": support}
    settings |= {key: value for key, value in choices.items() if value is not None}
    resolved = resolve_config(config, defaults=DEFAULTS, **settings)
    condition = pick("condition", condition, (*CONDITIONS, *control_names()))
    one_set = {"sets": 1, "splits": ("test",), "classes": resolved.classes[:1], "design": "standard"}
    resolved = resolved.model_copy(update=one_set | {"controls": () if condition in CONDITIONS else (condition,)})
    resolved = _started_in_own_room(resolved)
    connection = Connection.of(simulator_url, simulator_exe)
    with closing(open_backend(resolved, connection, progress=progress, keep_rooms=True)) as backend:
        job = list_jobs(resolved, backend)[0]
        with writing(Path(out), new_manifest(resolved, backend, [job], samples=True)) as writer:
            sets, rejections = plan(backend, resolved, job, "rough")
            if not sets:
                raise OcdError(
                    f"No set of {job.class_name} could be made. Rejected: {main_reasons(rejections)}. "
                    "Try another --seed, --apartment or --room, or ease the setting behind that."
                )
            if not (pictures := finish(sets[0], resolved, condition)):
                raise OcdError(f"No {condition} image fits where this {job.class_name} stands. Try another --seed.")
            order = [picture.condition for picture in sets[0].pictures]
            set_id = f"{job.class_name}-{_fingerprint(resolved)}"
            return [_store(writer, picture, resolved, set_id, order.index(picture.condition)) for picture in pictures]


def redraw(
    dataset: str | Path,
    image_id: str,
    out: str | Path = "ocd-render",
    config: Config | str | Path | None = None,
    *,
    resolution: Resolution | str | None = None,
    quality: str | None = None,
    simulator_url: Urls = None,
    simulator_exe: str | Path | None = None,
    progress: bool = False,
) -> Sample:
    """Draw an image of `dataset` again, into a folder of samples. `config` names its own meshes, if it has any."""
    item = open_dataset(dataset, allow_incomplete=True)[image_id]
    scene, row = item.scene(config).with_settings(resolution=resolution, quality=quality), item.row
    controls = (row.condition,) if row.condition not in CONDITIONS else ()
    settings = scene.config.model_copy(
        update={"controls": controls, "classes": (row.class_name,), "splits": (row.split,)}
    )
    with scene.opened(Connection.of(simulator_url, simulator_exe), progress) as backend:
        job = Job(row.split, row.class_name, 0, (row.apartment,), small=False)
        with writing(Path(out), new_manifest(settings, backend, [job], samples=True)) as writer:
            set_id = f"{row.set_id}-{_fingerprint(settings, repr(scene.stored))}"
            return _store(writer, scene.picture(backend), settings, set_id, 0)


def _started_in_own_room(config: Config) -> Config:
    """Narrowed to the first own room that it allows and that has a likely support for its class, if there is one."""
    for apartment, names in config.own_apartments().items():
        for kind, name in names.items():
            object_class = config.object_classes()[(config.classes or DEFAULT_CLASSES)[0]]
            supports = config.own_rooms[name].support_kinds & {*(config.supports or object_class.supports)}
            allowed = apartment in (config.apartments or [apartment]) and kind in (config.rooms or [kind])
            if allowed and kind in object_class.rooms and not supports.isdisjoint(object_class.supports):
                return config.model_copy(update={"apartments": (apartment,), "rooms": (kind,)})
    return config


def _fingerprint(config: Config, *more: str) -> str:
    return f"{stable_hash(WORLD_VERSION, config.model_dump_json(exclude={*_FINISH, 'controls'}), *more) % 2**32:08x}"


def _store(writer: Writer, picture: Picture, config: Config, set_id: str, position: int) -> Sample:
    """`position` is the picture's within its set, so that sorting entries by id gives the order of the conditions."""
    variant = _variant(picture, config)
    row = picture.row.model_copy(update={"set_id": set_id, **file_fields(f"{set_id}-{variant}")})
    entry, files = encode([replace(picture, row=row)], config.maps)
    entry = entry.model_copy(
        update={"id": f"{set_id}-{position:02d}-{variant}", "config": config.model_dump(mode="json")}
    )
    if not writer.has(entry.id):
        writer.expect({entry.id})
        writer.store(entry, files)
    sample = Sample(entry.images[0].row, writer.folder.absolute() / row.split)
    write_atomic(sample.preview_path, _preview(picture))
    return sample


def _variant(picture: Picture, config: Config) -> str:
    """The end of a sample's id, which tells apart the finishes of one picture."""
    keys = _FINISH if picture.condition.name == "no-context" else ["quality"]
    finishes = (getattr(config, key) for key in keys if getattr(config, key) != _FINISH[key])
    return "-".join([picture.condition.variant, *finishes])


def _preview(picture: Picture) -> bytes:
    x, y, width, height = picture.row.bbox
    image = picture.frame.image.copy()
    for offset in range(1, 2 + image.shape[1] // 1000):
        cv2.rectangle(image, (x - offset, y - offset), (x + width - 1 + offset, y + height - 1 + offset), BOX_COLOR)
    return encode_png(image)
