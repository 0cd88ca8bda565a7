"""What must be true of a stored image and of a stored set, judged from pixels and rows alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocdgen.dataset.coco import encode_rle
from ocdgen.dataset.ledger import StoredImage
from ocdgen.measures import GREY, MIN_SILHOUETTE_IOU, Pixels, measure, overlap, touches_frame
from ocdgen.records import CONDITIONS, BackendRecord, Row

MATCHED = CONDITIONS[:5]
"""Every set has these, and they share a silhouette."""
RESTING = ("normal", "no-context", "co-occurrence", "size")
ROUNDING = 5e-4


@dataclass(frozen=True, eq=False)
class Decoded:
    stored: StoredImage
    image: Pixels
    mask: Pixels
    config: dict[str, Any]

    @property
    def row(self) -> Row:
        return self.stored.row


def image_faults(decoded: Decoded, backend: BackendRecord) -> Iterator[str]:
    row, config, mask = decoded.row, decoded.config, decoded.mask > 0
    if decoded.image.shape != (row.height, row.width, 3) or mask.shape != (row.height, row.width):
        yield f"its files are not {row.width}x{row.height}"
        return
    if not mask.any() or (decoded.mask[mask] != 255).any():
        yield "its mask is empty, or holds values other than 0 and 255"
        return
    appearance, tolerance = measure(decoded.image, mask), backend.contact_tolerance_m + ROUNDING
    if appearance.bbox != row.bbox:
        yield f"bbox {list(row.bbox)} is not its mask's extent {list(appearance.bbox)}"
    for field in ("size_dva", "luminance", "contrast"):
        if abs(getattr(appearance, field) - getattr(row, field)) > 2 * ROUNDING:
            yield f"{field} is {getattr(row, field)} but measures {getattr(appearance, field)}"
    if encode_rle(mask) != decoded.stored.mask_rle:
        yield "its annotation's mask is not its mask file"
    if touches_frame(mask):
        yield "the target is clipped by the frame"
    if row.visible_fraction < config["min_visible_fraction"] - ROUNDING:
        yield f"only {row.visible_fraction} of the target is visible"
    if row.size_dva < config["min_size_dva"] - ROUNDING:
        yield f"the target is only {row.size_dva}°"
    if row.condition in RESTING and abs(row.lift_m) > tolerance:
        yield f"it should rest, but is {row.lift_m} m above its support"
    if row.condition == "gravity" and all(abs(row.lift_m - lift) > tolerance for lift in config["lifts_m"]):
        yield f"its lift of {row.lift_m} m was not asked for"
    if row.condition == "gravity-co-occurrence" and row.lift_m <= tolerance:
        yield "it should be in the air, but rests"
    scales = config["scales"] if row.condition == "size" else [1]
    slack = backend.scale_tolerance + ROUNDING
    if row.condition in CONDITIONS and all(abs(row.scale / scale - 1) > slack for scale in scales):
        yield f"its scale of {row.scale} was not asked for"
    centred = row.split == "test" and row.condition in CONDITIONS
    if centred and math.dist(row.camera.look_at, row.target_center) > tolerance:
        yield "the camera is not aimed at the target's centre"
    if row.condition == "no-context":
        allowed = [0, 255] if config["background"] == "noise" else [GREY]
        if not (mask[..., None] | np.logical_or.reduce([decoded.image == value for value in allowed])).all():
            yield "context shows outside the mask"


def set_faults(images: Sequence[Decoded], backend: BackendRecord, whole: bool) -> Iterator[tuple[str, str]]:
    """(item, fault) pairs. Unless the set should be `whole`, absent conditions are no fault."""
    present = {image.row.condition for image in images}
    if whole and (absent := [name for name in MATCHED if name not in present]):
        yield images[0].row.set_id, f"the set lacks {', '.join(absent)}"
    normal = next((image for image in images if image.row.condition == "normal"), None)
    if normal is None:
        return
    base, silhouette = normal.row, normal.mask > 0
    for image in images:
        row = image.row
        if (row.class_name, row.instance, row.base_size_dva) != (
            base.class_name,
            base.instance,
            base.size_dva,
        ):
            yield row.id, "its class, instance or base size is not its set's"
        if row.condition in MATCHED and (iou := overlap(image.mask > 0, silhouette)) < MIN_SILHOUETTE_IOU:
            yield row.id, f"its silhouette overlaps normal's by only {iou:.3f}"
        isolated = row.condition == "no-context" and image.config["quality"] == normal.config["quality"]
        if isolated and not np.array_equal(image.image[silhouette], normal.image[silhouette]):
            yield row.id, "its target's pixels are not normal's"
        if row.condition == "gravity":
            moved = np.subtract(row.target_center, base.target_center) - (0, row.lift_m, 0)
            if np.linalg.norm(moved) > 2 * backend.contact_tolerance_m + ROUNDING:
                yield row.id, f"it is not {row.lift_m} m straight above normal"
