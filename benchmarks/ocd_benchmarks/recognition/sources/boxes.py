"""The ways in which tools write a box, and telling when a "COCO" file does not use COCO's."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ocd_benchmarks.runs.pictures import BOX_SLACK_PX

COCO_BOXES = "xywh"
LAYOUTS = {
    "xywh": ("left, top, width, height", [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]),
    "xyxy": ("two corners", [[1, 0, 0, 0], [0, 1, 0, 0], [-1, 0, 1, 0], [0, -1, 0, 1]]),
    "cxcywh": ("a centre and a size", [[1, 0, -0.5, 0], [0, 1, 0, -0.5], [0, 0, 1, 0], [0, 0, 0, 1]]),
    "yxyx": ("two corners, y first", [[0, 1, 0, 0], [1, 0, 0, 0], [0, -1, 0, 1], [-1, 0, 1, 0]]),
}
"""What the four numbers are, and the matrix that takes them to COCO's."""
UNITS = {"fractions": 1, "percent": 100}
BOX_FORMATS = (*LAYOUTS, *(f"{layout}-{unit}" for unit in UNITS for layout in LAYOUTS))

PIXEL_DECIMALS = 3
MOST = 0.5
NEARLY_ALL = 0.9
AREA_TOLERANCE = 0.01
OUTLINE_TOLERANCE = 0.05
"""Of the box's size, beyond `BOX_SLACK_PX`."""
SMALLEST_TELLING_SIDE_PX = 200
"""In smaller images, boxes that all end by pixel 100 are no sign of percentages."""


@dataclass(frozen=True)
class WrittenBoxes:
    """A file's boxes (n, 4), with their images' sizes (n, 2), `area` (n,) and polygons' extents (n, 4), or NaN."""

    numbers: np.ndarray
    sizes: np.ndarray
    areas: np.ndarray
    outlines: np.ndarray

    def read_as(self, box_format: str) -> np.ndarray:
        """(n, 4) left, top, width and height in pixels."""
        layout, _, unit = box_format.partition("-")
        boxes = self.numbers @ np.array(LAYOUTS[layout][1]).T
        # Rounded, since a crop drops fractions and would lose a pixel to 12.999999.
        return (boxes * np.tile(self.sizes, 2) / UNITS[unit]).round(PIXEL_DECIMALS) if unit else boxes

    def share_inside(self, box_format: str) -> float:
        boxes = self.read_as(box_format)
        outside = (boxes[:, :2] < -BOX_SLACK_PX) | (boxes[:, :2] + boxes[:, 2:] > self.sizes + BOX_SLACK_PX)
        return float(((boxes[:, 2:] > 0) & ~outside).all(axis=1).mean())

    def share_like_outline(self, box_format: str) -> float:
        known = ~np.isnan(self.outlines[:, 0])
        outlines = self.outlines[known]
        allowed = BOX_SLACK_PX + OUTLINE_TOLERANCE * np.tile(outlines[:, 2:], 2)
        return float(
            (abs(self.read_as(box_format)[known] - outlines) <= allowed).all(axis=1).sum() / max(known.sum(), 1)
        )

    def share_with_area(self, box_format: str) -> float:
        boxes = self.read_as(box_format)
        equal = np.isclose(boxes[:, 2] * boxes[:, 3], self.areas, rtol=AREA_TOLERANCE)
        return float((equal & (boxes[:, 2:] > 0).all(axis=1)).mean())

    def off_centre(self, box_format: str) -> float:
        """How far the boxes' mean centre is from the images', in fractions of them."""
        boxes = self.read_as(box_format)
        return float(np.linalg.norm(((boxes[:, :2] + boxes[:, 2:] / 2) / self.sizes).mean(axis=0) - 0.5))


class Suspicion(NamedTuple):
    """The boxes seem to be in `box_format`. Unless that is `strong`, COCO's reading also fits all the facts."""

    box_format: str | None
    reason: str
    strong: bool = True


def describe(box_format: str) -> str:
    layout, _, unit = box_format.partition("-")
    return f"{LAYOUTS[layout][0]}, in {unit or 'pixels'}"


def suspect(boxes: WrittenBoxes) -> Suspicion | None:
    """Why these boxes may not be COCO's pixels. The file's own polygons and areas speak first, then the images."""
    if boxes.share_like_outline(COCO_BOXES) > MOST:
        return None
    others = BOX_FORMATS[1:]
    if boxes.share_like_outline(best := max(others, key=boxes.share_like_outline)) > MOST:
        return Suspicion(best, "that is where their polygons lie")
    if (boxes.numbers <= 1 + AREA_TOLERANCE).all(axis=1).mean() > MOST:
        return Suspicion(None, "their numbers lie between 0 and 1")
    best = max(others, key=boxes.share_with_area)
    if boxes.share_with_area(best) > max(boxes.share_with_area(COCO_BOXES), MOST):
        return Suspicion(best, "that gives their 'area'")
    inside, best = boxes.share_inside(COCO_BOXES), max(others, key=boxes.share_inside)
    if boxes.share_inside(best) > inside and boxes.share_inside(best) >= NEARLY_ALL:
        return Suspicion(best, f"as COCO's, {1 - inside:.0%} of them would not fit their images")
    if inside < MOST:
        return Suspicion(None, f"{1 - inside:.0%} of them are empty or do not fit their images")
    return _suspect_although_they_fit(boxes)


def _suspect_although_they_fit(boxes: WrittenBoxes) -> Suspicion | None:
    several = len(np.unique(boxes.numbers, axis=0)) > 1
    percentages = (name for name in BOX_FORMATS if name.endswith("percent") and boxes.share_inside(name) == 1)
    if percent := next(percentages, None):
        fractional = (boxes.numbers % 1 != 0).any(axis=1).mean() > MOST
        large = (boxes.sizes.max(axis=1) >= SMALLEST_TELLING_SIDE_PX).mean() > MOST
        if fractional or (large and several):
            return Suspicion(percent, "none reaches past 100", strong=bool(fractional and large and several))
    if several and boxes.share_inside("xyxy") == 1:
        return Suspicion("xyxy", "each one's last two numbers exceed its first two", strong=False)
    if several and boxes.share_inside("cxcywh") == 1 and boxes.off_centre("cxcywh") < boxes.off_centre(COCO_BOXES):
        return Suspicion("cxcywh", "they fit their images as well that way, and lie more centrally", strong=False)
    return None
