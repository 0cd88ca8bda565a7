"""Whether a point is on the target, and how often strategies that need no understanding would put it there."""

from statistics import fmean

from ocd_benchmarks.questions.reading import Point
from ocdgen.records import Row, VisibleObject

TOLERANCE = 0.01
"""How far outside the target's box a point still counts, as a share of the image's width."""
ROOM_ITSELF = frozenset({"wall", "floor", "ceiling", "skirting", "backsplash", "hall"})
"""Nobody would point at these, and as the largest or a random object they would make the baselines too easy to beat."""


def is_on_target(point: Point, row: Row) -> bool:
    (x, y, width, height), reach = row.bbox, TOLERANCE * row.width
    return x - reach <= point[0] <= x + width + reach and y - reach <= point[1] <= y + height + reach


def baselines(row: Row) -> dict[str, float]:
    """The chance of finding the target at the image's centre, at its largest object, and at a random one."""
    objects = [each for each in row.objects if each.name not in ROOM_ITSELF] or row.objects
    largest = max(objects, key=lambda each: each.pixels)
    return {
        "by_centre": float(is_on_target((row.width / 2, row.height / 2), row)),
        "by_largest": float(is_on_target(_middle(largest), row)),
        "by_random": fmean(is_on_target(_middle(each), row) for each in objects),
    }


def _middle(visible: VisibleObject) -> Point:
    x, y, width, height = visible.bbox
    return x + width / 2, y + height / 2
