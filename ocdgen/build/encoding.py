"""From a planned job to its rows and file contents. Nothing here touches the disk."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from ocdgen.backends.interface import Backend, MappingStage, Quality
from ocdgen.config import Config
from ocdgen.dataset.coco import encode_rle
from ocdgen.dataset.ledger import Entry, StoredImage
from ocdgen.measures import measure
from ocdgen.planning.search import Job, Picture, Planner, isolate
from ocdgen.records import CameraRecord, Row
from ocdgen.scene import Vector, vector
from ocdgen.seeding import stream


@dataclass(frozen=True)
class Result:
    """A finished job, ready to store."""

    entry: Entry
    files: dict[str, bytes]
    """By path within the dataset."""
    requests: int = 0
    """To a simulator. It depends on the jobs that came before, so it is reported and never stored."""


def run_job(backend: Backend, config: Config, job: Job) -> Result:
    """Plan, render and encode a whole job."""
    before = backend.requests
    planner, pictures = plan(backend, config, job)
    result = encode(finish(pictures, config, job), pictures, config, job, job.id)
    notes = {"rejections": dict(sorted(planner.rejections.items())), "gaps": tuple(planner.gaps(pictures))}
    return replace(result, entry=result.entry.model_copy(update=notes), requests=backend.requests - before)


def plan(backend: Backend, config: Config, job: Job, quality: Quality = "fast") -> tuple[Planner, list[Picture]]:
    planner = Planner(backend, config, job, quality)
    with threadpool_limits(1):  # Threaded sums could round differently, and workers fill the cores anyway.
        return planner, planner.run()


def finish(
    pictures: Sequence[Picture], config: Config, job: Job, only: str | None = None, planned_at: Quality = "fast"
) -> list[Picture]:
    """Apply the config's quality and background, to all the pictures or to those of one condition.

    They come after planning, so that neither changes which scene is drawn.
    """
    needed = {only, "normal"} if only == "no-context" else {only}
    finished: list[Picture] = []
    for picture in pictures:
        if only and picture.condition not in needed:
            continue
        if picture.condition == "no-context":
            if config.background == "noise" or config.quality != planned_at:
                noise = stream(config.seed, job.id, "noise") if config.background == "noise" else None
                picture = isolate(finished[0], noise)
        elif config.quality != planned_at:
            shot = picture.shot
            frame = shot.stage.render(shot.placement, shot.camera, config.resolution, config.quality)
            picture = replace(picture, frame=frame, appearance=measure(frame.image, frame.mask))
        finished.append(picture)
    return [picture for picture in finished if only in (None, picture.condition)]


def encode(pictures: Sequence[Picture], planned: Sequence[Picture], config: Config, job: Job, set_id: str) -> Result:
    """Rows and PNG files for `pictures`, out of the `planned` set."""
    images: list[StoredImage] = []
    files: dict[str, bytes] = {}
    for picture in pictures:
        row = _row(picture, planned[0], config, job, set_id)
        image = encode_png(picture.frame.image)
        mask = encode_png(picture.frame.mask.astype(np.uint8) * np.uint8(255))
        maps = {f"{name}_file_name": png for name, png in _maps(picture, config).items()}
        row = row.model_copy(update={field: f"{field.removesuffix('_file_name')}/{row.id}.png" for field in maps})
        stored = StoredImage(
            row=row,
            map_sha256={field: hashlib.sha256(png).hexdigest() for field, png in maps.items()},
            image_sha256=hashlib.sha256(image).hexdigest(),
            mask_sha256=hashlib.sha256(mask).hexdigest(),
            mask_rle=encode_rle(picture.frame.mask),
            mask_area=int(np.count_nonzero(picture.frame.mask)),
        )
        images.append(stored)
        files.update(zip(stored.files(), (image, mask, *maps.values()), strict=True))
    credits = sorted({credit for picture in pictures for credit in picture.frame.credits})
    entry = Entry(id=set_id, split=job.split, class_name=job.class_name, images=tuple(images), credits=tuple(credits))
    return Result(entry, files)


def _maps(picture: Picture, config: Config) -> dict[str, bytes]:
    shot = picture.shot
    if not config.maps or not isinstance(shot.stage, MappingStage):
        return {}
    maps = shot.stage.maps(shot.placement, shot.camera, config.resolution)
    return {name: encode_png(maps[name]) for name in config.maps}


def encode_png(pixels: NDArray[np.uint8] | NDArray[np.uint16]) -> bytes:
    """(height, width, 3) RGB or (height, width) grey."""
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".png", ordered)[1].tobytes()


def _row(picture: Picture, normal: Picture, config: Config, job: Job, set_id: str) -> Row:
    shot, frame, appearance = picture.shot, picture.frame, picture.appearance
    room, camera = shot.stage.room, shot.camera
    image_id = f"{set_id}-{picture.variant}" if job.split == "test" else set_id
    return Row(
        id=image_id,
        set_id=set_id,
        split=job.split,
        file_name=f"images/{image_id}.png",
        mask_file_name=f"masks/{image_id}.png",
        condition=picture.condition,
        class_name=job.class_name,
        instance=shot.stage.target.instance,
        apartment=room.apartment,
        room=room.kind,
        room_unusual=room.kind in config.object_classes()[job.class_name].unusual_rooms,
        support=shot.support,
        bbox=appearance.bbox,
        width=frame.image.shape[1],
        height=frame.image.shape[0],
        size_dva=appearance.size_dva,
        base_size_dva=normal.appearance.size_dva,
        luminance=appearance.luminance,
        contrast=appearance.contrast,
        lift_m=round(frame.lift_m, 3),
        scale=round(frame.scale, 3),
        visible_fraction=round(frame.visible_fraction, 4),
        target_center=_rounded(frame.center),
        yaw_deg=round(shot.placement.yaw_deg, 4),
        camera=CameraRecord(
            position=_rounded(camera.position), look_at=_rounded(camera.look_at), fov_y_deg=camera.fov_y_deg
        ),
        methods=frame.methods,
    )


def _rounded(point: Vector) -> Vector:
    return vector(np.round(point, 6))
