"""From pictures to a ledger entry's images and their files' contents. Nothing here touches the disk."""

import hashlib
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.interface import MappingStage
from ocdgen.dataset.coco import encode_rle
from ocdgen.dataset.ledger import Entry, StoredImage
from ocdgen.planning.pictures import Picture

MAP_FIELDS = {"depth": "depth_file_name", "instance": "instance_map_file_name"}
"""Hugging Face's loader puts the file of `X_file_name` in the column `X`, and rows already have an `instance`."""

Files = dict[str, bytes]
"""Contents by path within the dataset."""


def encode(pictures: Sequence[Picture], maps: Sequence[str]) -> tuple[Entry, Files]:
    """The entry for some pictures of one set, and its PNG files, with the `maps` of each."""
    images: list[StoredImage] = []
    files: Files = {}
    for picture in pictures:
        image = encode_png(picture.frame.image)
        mask = encode_png(picture.frame.mask.astype(np.uint8) * np.uint8(255))
        encoded_maps = _maps(picture, maps)
        names = {MAP_FIELDS[name]: f"{name}/{picture.row.id}.png" for name in encoded_maps}
        stored = StoredImage(
            row=picture.row.model_copy(update=names),
            map_sha256={MAP_FIELDS[name]: hashlib.sha256(png).hexdigest() for name, png in encoded_maps.items()},
            image_sha256=hashlib.sha256(image).hexdigest(),
            mask_sha256=hashlib.sha256(mask).hexdigest(),
            mask_rle=encode_rle(picture.frame.mask),
            mask_area=int(np.count_nonzero(picture.frame.mask)),
        )
        images.append(stored)
        files.update(zip(stored.files(), (image, mask, *encoded_maps.values()), strict=True))
    row, credits = pictures[0].row, sorted({credit for picture in pictures for credit in picture.frame.credits})
    entry = Entry(
        id=row.set_id, split=row.split, class_name=row.class_name, images=tuple(images), credits=tuple(credits)
    )
    return entry, files


def encode_png(pixels: NDArray[np.uint8] | NDArray[np.uint16]) -> bytes:
    """(height, width, 3) RGB or (height, width) grey."""
    ordered = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR) if pixels.ndim == 3 else pixels
    return cv2.imencode(".png", ordered)[1].tobytes()


def _maps(picture: Picture, names: Sequence[str]) -> dict[str, bytes]:
    shot = picture.shot
    if not names or not isinstance(shot.stage, MappingStage):
        return {}
    maps = shot.stage.maps(shot.placement, shot.camera, (picture.row.width, picture.row.height))
    return {name: encode_png(maps[name]) for name in names}
