"""What must be true of every stored image, set and pair. Each condition adds its own invariants."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ocdgen.conditions import conditions_for
from ocdgen.config import control_names
from ocdgen.dataset.coco import encode_rle
from ocdgen.measures import MIN_SILHOUETTE_IOU, Pixels, measure, overlap, touches_frame
from ocdgen.planning.condition import Condition
from ocdgen.planning.evidence import ROUNDING, Evidence, Others, by_condition
from ocdgen.planning.swap import SWAPPED
from ocdgen.records import Row

Fault = tuple[str, str]
"""The id of an image, set or pair, and what is wrong with it."""


def file_faults(image: Evidence, mask_levels: Pixels, mask_rle: str) -> Iterator[str]:
    """Where a row disagrees with its own files, or breaks a rule that holds in every condition."""
    row, config, mask = image.row, image.config, image.mask
    if image.pixels.shape != (row.height, row.width, 3) or mask.shape != (row.height, row.width):
        yield f"its files are not {row.width}x{row.height}"
        return
    if not mask.any() or (mask_levels[mask] != 255).any():
        yield "its mask is empty, or holds values other than 0 and 255"
        return
    appearance = measure(image.pixels, mask)
    if appearance.bbox != row.bbox:
        yield f"bbox {list(row.bbox)} is not its mask's extent {list(appearance.bbox)}"
    for field in ("size_dva", "luminance", "contrast"):
        if abs(getattr(appearance, field) - getattr(row, field)) > 2 * ROUNDING:
            yield f"{field} is {getattr(row, field)} but measures {getattr(appearance, field)}"
    if encode_rle(mask) != mask_rle:
        yield "its annotation's mask is not its mask file"
    if touches_frame(mask):
        yield "the target is clipped by the frame"
    if row.visible_fraction < config.min_visible_fraction - ROUNDING:
        yield f"only {row.visible_fraction} of the target is visible"
    if row.size_dva < config.min_size_dva - ROUNDING:
        yield f"the target is only {row.size_dva}°"


def set_faults(images: Sequence[Evidence], whole: bool) -> Iterator[Fault]:
    """Unless the set should be `whole`, absent conditions are no fault."""
    if not images:
        return
    others = by_condition(images)
    if whole and (absent := [c.name for c in _conditions(images[0]) if c.required and c.name not in others]):
        yield images[0].row.set_id, f"the set lacks {', '.join(absent)}"
    for image in images:
        by_dose = [list(_faults(image, c, others)) for c in _conditions(image) if c.name == image.row.condition]
        yield from ((image.row.id, fault) for fault in min(by_dose, key=len, default=[]))


def pair_faults(rows: Sequence[Row]) -> Iterator[Fault]:
    """In the swap design, each set's misplaced image must have the room and camera of its partner's `normal`."""
    pairs: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if row.pair_id:
            pairs[row.pair_id][row.condition].append(row)
    for pair_id, shown in pairs.items():
        at_home, swapped = ([_backdrop(row) for row in shown[name]] for name in ("normal", SWAPPED))
        if len(at_home) != 2 or at_home != swapped[::-1]:
            yield pair_id, "its two sets do not share their scenes"


def _faults(image: Evidence, condition: Condition, others: Others) -> Iterator[str]:
    yield from condition.invariants(image, others)
    if normal := others.get("normal"):
        row, base = image.row, normal.row
        if (row.class_name, row.instance, row.base_size_dva) != (base.class_name, base.instance, base.size_dva):
            yield "its class, instance or base size is not its set's"
        if condition.same_silhouette and (iou := overlap(image.mask, normal.mask)) < MIN_SILHOUETTE_IOU:
            yield f"its silhouette overlaps normal's by only {iou:.3f}"


def _conditions(image: Evidence) -> list[Condition]:
    """A user's own condition may not be installed where the dataset is verified."""
    installed = tuple(name for name in image.config.controls if name in control_names())
    return conditions_for(image.config.model_copy(update={"controls": installed}), image.row.split)


def _backdrop(row: Row) -> tuple[object, ...]:
    return row.apartment, row.room, row.camera, row.scene and sorted(row.scene.taken_out)
