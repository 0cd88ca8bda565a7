"""COCO annotations, derived from the rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ocdgen.dataset.format import Manifest
from ocdgen.dataset.ledger import StoredImage


def encode_rle(mask: NDArray[np.bool_]) -> str:
    """COCO's compressed run lengths: down the columns, starting with a run of zeros."""
    height, width = mask.shape
    used = np.flatnonzero(mask.any(axis=0))
    first, last = (used[0], used[-1] + 1) if len(used) else (0, 0)
    changes = np.flatnonzero(np.diff(mask[:, first:last].T.ravel(), prepend=False, append=False)) + first * height
    runs = np.diff(changes[changes < mask.size], prepend=0, append=height * width).tolist()
    text = []
    for index, run in enumerate(runs):
        value, more = run - runs[index - 2] if index > 2 else run, True
        while more:  # Five bits a character; the sixth says that more follow.
            bits, value = value & 31, value >> 5
            more = value != (-1 if bits & 16 else 0)
            text.append(chr(48 + bits + 32 * more))
    return "".join(text)


def annotations(images: Sequence[StoredImage], manifest: Manifest) -> dict[str, Any]:
    """One split's `annotations.json`. Category ids follow the dataset's classes, so they agree between splits.

    An annotation has its image's id. An image without its target has none, except in format 1.
    """
    classes = sorted({*manifest.names, *(image.row.class_name for image in images)})
    categories = {name: number for number, name in enumerate(classes, 1)}
    description = f"ocdgen dataset, {manifest.backend.name} backend"
    return {
        "info": {"description": description, "version": str(manifest.format_version)},
        "licenses": [],
        "categories": [{"id": number, "name": name, "supercategory": "object"} for name, number in categories.items()],
        "images": [
            {
                "id": number,
                "file_name": image.row.file_name,
                "width": image.row.width,
                "height": image.row.height,
                "image_name": image.row.id,
                "set_id": image.row.set_id,
                "condition": image.row.condition,
            }
            for number, image in enumerate(images, 1)
        ],
        "annotations": [
            {
                "id": number,
                "image_id": number,
                "category_id": categories[image.row.class_name],
                "bbox": list(image.row.bbox),
                "area": image.mask_area,
                "iscrowd": 0,
                "segmentation": {"size": [image.row.height, image.row.width], "counts": image.mask_rle},
            }
            for number, image in enumerate(images, 1)
            if image.row.has_target or manifest.format_version == 1
        ],
    }
