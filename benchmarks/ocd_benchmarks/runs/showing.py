"""The one path from a target to the pixels that a model or a person sees.

for target in seen_as(data, View("masked", blur=5, same_target=True)):
    show(target).image.save(f"{target.id}.png")
"""

import hashlib
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from ocd_benchmarks.runs.pictures import open_image
from ocd_benchmarks.runs.targets import Box, TargetBox, TargetSet, file_hash
from ocd_benchmarks.runs.views import View
from ocdgen.errors import OcdError
from ocdgen.measures import GREY, MIN_SILHOUETTE_IOU, overlap

CROPPED = ("crop", "masked")
GREY_RGB = (GREY, GREY, GREY)
MARK_RGB = (255, 0, 0)
MARK_WIDTH_SHARE = 2 / 224
"""Of the image's longer side: two pixels for a model that sees 224."""
Reader = Callable[[Path], Image.Image]
Edges = tuple[int, int, int, int]
"""Left, top, right and bottom, as Pillow takes them."""


class Shown(NamedTuple):
    """An RGB picture, and where the target is in it."""

    image: Image.Image
    box: Box
    """x, y, width and height in the picture's pixels. In the `context` view, the patch."""


def seen_as(data: TargetSet, view: View) -> list[TargetBox]:
    """The targets, ready for `show` in this view. A view that the data cannot give is refused."""
    if view.kind in ("masked", "context") and data.format != "ocdgen":
        raise OcdError(f"--view {view.kind} needs a dataset that ocdgen built, and {data.source} is not one.")
    if view.same_target and not data.has_matched_sets:
        raise OcdError(f"{data.source} has no matched sets with masks. Leave out --same-target.")
    return [_in_view(target, view) for target in data.targets]


def show(target: TargetBox, read: Reader = open_image) -> Shown:
    """What is seen of a target in its view. `read` may keep images, since none is changed in place."""
    whole = whole_image(target, read)
    return cut(whole, target.view.margin) if target.view.kind in CROPPED else whole


def whole_image(target: TargetBox, read: Reader = open_image) -> Shown:
    """The image with all that the view does to it, but for cropping."""
    view, image, box = target.view, read(target.path), target.box
    if target.image_size not in (None, image.size):
        raise OcdError(f"{target.path} does not fit its recorded size. Run 'ocdgen verify' on the dataset.")
    if view.kind == "context":
        hidden = image.copy()
        hidden.paste(GREY_RGB, crop_edges(box, image.size))
        return Shown(hidden, box)
    if normal := _pasted_from(target):
        image = Image.composite(read(normal.path), image, _mask(target))
    if view.kind == "masked":
        image = Image.composite(image, Image.new("RGB", image.size, GREY_RGB), _mask(target))
    if view.blur:
        image = _blurred(image, box, view.blur)
    return Shown(_marked(image, box) if view.kind == "marked" else image, box)


def cut(whole: Shown, margin: float = 1.0) -> Shown:
    """The box, widened `margin` times about its centre, as far as the image reaches."""
    edges = crop_edges(whole.box, whole.image.size, margin)
    x, y, width, height = whole.box
    return Shown(whole.image.crop(edges), (x - edges[0], y - edges[1], width, height))


def crop_edges(box: Box, size: tuple[int, int], margin: float = 1.0) -> Edges:
    """Where `cut` cuts an image of this size: at least one pixel. Fractions are dropped, as CRTNet's authors do."""
    x, y, width, height = box
    reach_x, reach_y = (margin - 1) * width / 2, (margin - 1) * height / 2
    left, top = min(max(int(x - reach_x), 0), size[0] - 1), min(max(int(y - reach_y), 0), size[1] - 1)
    right, bottom = min(int(x + width + reach_x), size[0]), min(int(y + height + reach_y), size[1])
    return left, top, max(right, left + 1), max(bottom, top + 1)


def shown_box(target: TargetBox) -> Box:
    """`show(target).box`, without reading the image."""
    x, y, width, height = target.box
    if target.view.kind not in CROPPED or target.image_size is None:
        return target.box
    left, top, _, _ = crop_edges(target.box, target.image_size, target.view.margin)
    return x - left, y - top, width, height


def is_edited(target: TargetBox) -> bool:
    """Whether `whole_image` differs from the stored image."""
    view = target.view
    return view.kind not in ("crop", "whole") or bool(view.blur or _pasted_from(target))


def picture_key(target: TargetBox) -> str:
    """A hash of all that decides `show`'s pixels, for caches."""
    view, normal = target.view, _pasted_from(target)
    facts = [
        target.image_hash or file_hash(target.path),
        tuple(map(float, target.box)),
        replace(view, same_target=False).label,
        normal and file_hash(normal.path),
        target.mask_path and file_hash(target.mask_path) if normal or view.kind == "masked" else None,
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _in_view(target: TargetBox, view: View) -> TargetBox:
    """A target that takes `normal`'s pixels takes its box and mask too, which may differ by a pixel."""
    normal = target.normal
    if view.kind == "context":
        return replace(target, view=view, box=_patch_box(target))
    if view.same_target and normal and _has_silhouette(target, normal):
        return replace(target, view=view, box=normal.box, mask_path=normal.mask_path, matched=True)
    return replace(target, view=view, matched=view.same_target and target.condition == "normal")


def _has_silhouette(target: TargetBox, normal: TargetBox) -> bool:
    """Most masks of a set are one file's copies, which need no decoding."""
    if target.image_size != normal.image_size:
        return False
    own, other = (member.mask_path and file_hash(member.mask_path) for member in (target, normal))
    if own and own == other:
        return True
    return overlap(np.asarray(_mask(target)), np.asarray(_mask(normal))) >= MIN_SILHOUETTE_IOU


def _pasted_from(target: TargetBox) -> TargetBox | None:
    return target.normal if target.matched else None


def _mask(target: TargetBox) -> Image.Image:
    if target.mask_path is None or not target.mask_path.is_file():
        raise OcdError(f"{target.id} has no mask, which this view needs. Run 'ocdgen verify' on the dataset.")
    mask = open_image(target.mask_path)
    if target.image_size not in (None, mask.size):
        raise OcdError(f"{target.mask_path} does not fit its recorded size. Run 'ocdgen verify' on the dataset.")
    return Image.fromarray(np.asarray(mask.getchannel(0)) > 0)


def _blurred(image: Image.Image, box: Box, samples: int) -> Image.Image:
    """The box averaged down and enlarged again. No pixel outside it is read or changed."""
    edges = crop_edges(box, image.size)
    inside = image.crop(edges)
    factor = min(1.0, samples / max(inside.size))
    few = inside.resize([max(1, round(side * factor)) for side in inside.size], Image.Resampling.BOX)
    result = image.copy()
    result.paste(few.resize(inside.size, Image.Resampling.BICUBIC), edges)
    return result


def _marked(image: Image.Image, box: Box) -> Image.Image:
    """A red frame just outside the box, which covers none of the target."""
    left, top, right, bottom = crop_edges(box, image.size)
    line = math.ceil(MARK_WIDTH_SHARE * max(image.size))
    result = image.copy()
    frame = (left - line, top - line, right + line - 1, bottom + line - 1)
    ImageDraw.Draw(result).rectangle(frame, outline=MARK_RGB, width=line)
    return result


def _patch_box(target: TargetBox) -> Box:
    """Where the patch lies: about the box. At the image's edge it moves inwards, and so keeps its size."""
    x, y, width, height = target.box
    frame = np.array(target.image_size)
    size = np.minimum(target.patch, frame)
    corner = np.clip(np.rint((x + width / 2, y + height / 2) - size / 2), 0, frame - size)
    return int(corner[0]), int(corner[1]), int(size[0]), int(size[1])
