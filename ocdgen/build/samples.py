"""Render one condition of one set, into a folder of samples."""

from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2

from ocdgen import __version__
from ocdgen.backends import open_backend
from ocdgen.backends.connection import Connection, Urls
from ocdgen.build.encoding import encode, encode_png, finish, plan
from ocdgen.build.jobs import list_jobs, new_manifest
from ocdgen.config import Config, control_names, resolve_config
from ocdgen.dataset.format import PREVIEWS
from ocdgen.dataset.reader import Item
from ocdgen.dataset.summary import main_reasons
from ocdgen.dataset.writer import writing
from ocdgen.errors import OcdError, pick
from ocdgen.files import write_atomic
from ocdgen.planning.search import Picture
from ocdgen.records import CONDITIONS
from ocdgen.seeding import stable_hash

DEFAULTS = {"classes": ("mug",), "resolution": (1280, 1024), "size_bin": "large"}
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
    simulator_url: Urls = None,
    simulator_exe: str | Path | None = None,
    progress: bool = False,
    **settings: Any,
) -> list[Sample]:
    """Plan a whole set, and write its images for `condition`: one, or one for each size factor or lift.

    The same arguments give the same set whichever condition is asked for. `room` is where the set
    starts. The other arguments are as for `build_dataset`.
    """
    choices = {"classes": object_class, "apartments": apartment, "rooms": room}
    settings |= {key: value for key, value in choices.items() if value is not None}
    resolved, folder = resolve_config(config, defaults=DEFAULTS, **settings), Path(out)
    resolved = resolved.model_copy(update={"sets": 1, "splits": ("test",), "classes": resolved.classes[:1]})
    condition = pick("condition", condition, (*CONDITIONS, *control_names()))
    resolved = resolved.model_copy(update={"controls": () if condition in CONDITIONS else (condition,)})
    connection = Connection.of(simulator_url, simulator_exe)
    with closing(open_backend(resolved, connection, progress=progress, spare_core=True)) as backend:
        job = list_jobs(resolved, backend)[0]
        identity = stable_hash(__version__, resolved.model_dump_json(exclude={*_FINISH, "controls"}))
        set_id = f"{job.class_name}-{identity % 2**32:08x}"
        with writing(folder, new_manifest(resolved, backend, samples=True)) as writer:
            planner, planned = plan(backend, resolved, job, "draft")
            if not planned:
                raise OcdError(
                    f"No set of {job.class_name} could be made. Rejected: {main_reasons(planner.rejections)}. "
                    "Try another --seed, --apartment or --room, or ease the setting behind that."
                )
            if not (pictures := finish(planned, resolved, job, condition, "draft")):
                raise OcdError(f"No {condition} image fits where this {job.class_name} stands. Try another --seed.")
            samples = []
            for picture in pictures:
                named = replace(picture, variant=_variant(picture, resolved))
                result = encode([named], planned, resolved, job, set_id)
                sample = Sample(result.entry.images[0].row, folder / "test")
                # Sorting by id must give the order of the conditions.
                entry_id = f"{set_id}-{[p.variant for p in planned].index(picture.variant):02d}-{named.variant}"
                if not writer.has(entry_id):
                    writer.expect({entry_id})
                    update = {"id": entry_id, "config": resolved.model_dump(mode="json")}
                    writer.store(result.entry.model_copy(update=update), result.files)
                write_atomic(sample.preview_path, _preview(picture))
                samples.append(sample)
    return samples


def _variant(picture: Picture, config: Config) -> str:
    """The end of a sample's id, which tells apart the finishes of one picture."""
    keys = _FINISH if picture.condition == "no-context" else ["quality"]
    return "-".join([picture.variant, *(getattr(config, key) for key in keys if getattr(config, key) != _FINISH[key])])


def _preview(picture: Picture) -> bytes:
    x, y, width, height = picture.appearance.bbox
    image = picture.frame.image.copy()
    for offset in range(1, 2 + image.shape[1] // 1000):
        cv2.rectangle(image, (x - offset, y - offset), (x + width - 1 + offset, y + height - 1 + offset), BOX_COLOR)
    return encode_png(image)
