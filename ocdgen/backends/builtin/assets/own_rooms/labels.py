"""Views of an own room with its flat surfaces and its small things named, from which its table can be written."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ocdgen.backends.builtin.assets.own_rooms.furnishing import support_kind
from ocdgen.backends.builtin.assets.own_rooms.survey import RoomSurvey
from ocdgen.backends.builtin.assets.own_rooms.things import listed_as, small_things
from ocdgen.backends.builtin.kit.model import unit
from ocdgen.measures import Pixels
from ocdgen.own.rooms import OwnRoom
from ocdgen.scene import Array, Camera, Resolution, Support, vector

_FEWEST_VIEWS, _MOST_VIEWS = 2, 6
_FOV_DEG, _AIM_HEIGHT_M, _CAMERA_RISE_M, _NEAREST_M = 62, 0.7, 0.15, 0.8
_FRAME_MARGIN, _ABOVE_SURFACE_M = 0.05, 0.04
_NAMED, _UNNAMED, _FLOOR, _INK = (60, 220, 110), (255, 200, 40), (110, 190, 255), "#111111"
_LINES_PER_PICTURE, _SMALLEST_FONT_PX = 40, 10
_LINE_PX, _FILL_ALPHA = 2, 70
_MOST_THINGS, _THING_STEP_PX = 24, 3

Rgb = tuple[int, int, int]


def viewpoints(survey: RoomSurvey, size: Resolution) -> list[Camera]:
    """Each shows the most surfaces that no earlier one does, and is otherwise as far as can be from those."""
    eyes = np.add(survey.interior.eyes(), (0, _CAMERA_RISE_M, 0))
    middle = eyes.mean(axis=0)
    aims = [np.array([middle[0], _AIM_HEIGHT_M, middle[2]])] + [np.array(one.support.center) for one in survey.surfaces]
    cameras = [
        Camera(vector(eye), vector(aim), _FOV_DEG)
        for eye in eyes
        for aim in aims
        if np.linalg.norm((aim - eye)[::2]) > _NEAREST_M
    ] or [Camera(vector(eyes[0]), vector(eyes[0] + (1, -1, 1)), _FOV_DEG)]
    supports = [surface.support for surface in survey.surfaces]
    shows = np.array([_in_view(survey, supports, camera, size) for camera in cameras])
    places, lacking, chosen = np.array([camera.position for camera in cameras]), shows.any(axis=0), list[int]()
    while len(chosen) < _FEWEST_VIEWS or (lacking.any() and len(chosen) < _MOST_VIEWS):
        apart = np.linalg.norm(places[:, None] - (places[chosen] if chosen else [middle]), axis=2).min(axis=1)
        chosen.append(int(np.lexsort((apart, shows[:, lacking].sum(axis=1)))[-1]))
        lacking &= ~shows[chosen[-1]]
    return [cameras[index] for index in chosen]


def with_surfaces(pixels: Pixels, camera: Camera, survey: RoomSurvey, own: OwnRoom) -> Pixels:
    """Green for a surface that the table names, yellow for another, and blue for the free floor."""
    marks = [(floor, "floor", _FLOOR) for floor in survey.floors]
    marks += [(one.support, *_caption(one.label, support_kind(own, one.nodes, one.label))) for one in survey.surfaces]
    image = Image.fromarray(pixels)
    visible = _in_view(survey, [support for support, _, _ in marks], camera, image.size)
    marks = [mark for mark, shown in zip(marks, visible, strict=True) if shown]
    for support, _, color in marks:
        corners = _corners(support)
        if color != _FLOOR and np.all((corners - camera.position) @ camera.axes()[2] > 0):
            outline = camera.project(corners, image.size).ravel().tolist()
            ImageDraw.Draw(image, "RGBA").polygon(outline, (*color, _FILL_ALPHA), color, _LINE_PX)
    spots = [(camera.project([support.center], image.size)[0], text, color) for support, text, color in marks]
    return _tagged(image, spots)


def with_things(pixels: Pixels, camera: Camera, survey: RoomSurvey, own: OwnRoom) -> Pixels:
    """The small nodes that show most, each tagged at a point of its own. Green for those that the table lists."""
    height, width = pixels.shape[:2]
    grid = np.mgrid[:width:_THING_STEP_PX, :height:_THING_STEP_PX].reshape(2, -1).T + 0.5
    hits = survey.all_rays.cast(camera.position, camera.rays(grid, (width, height)))[1]
    owners, small = np.where(hits < 0, -1, survey.node_of[hits]), small_things(survey)
    seen = [(names, grid[owners == number]) for number, names in enumerate(survey.nodes) if names in small]
    seen = sorted((one for one in seen if len(one[1])), key=lambda one: -len(one[1]))[:_MOST_THINGS]
    spots = []
    for names, points in seen:
        middle = points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]
        spots.append((middle, *_caption(names[-1], listed_as(own.things, names))))
    return _tagged(Image.fromarray(pixels), spots)


def _caption(label: str, listed: str | None) -> tuple[str, Rgb]:
    return (f"{label} = {listed}", _NAMED) if listed else (label, _UNNAMED)


def _tagged(image: Image.Image, spots: Sequence[tuple[Array, str, Rgb]]) -> Pixels:
    """Each text goes to the nearest place that covers no other text and no spot."""
    pen, line_px = ImageDraw.Draw(image), max(image.height // _LINES_PER_PICTURE, _SMALLEST_FONT_PX)
    font, boxes = ImageFont.load_default(line_px), []
    taken = [np.array([spot - line_px / 2, spot + line_px / 2]) for spot, _, _ in spots]
    places = np.mgrid[: image.width : line_px // 2, : image.height : line_px // 2].reshape(2, -1).T
    for spot, text, _ in spots:
        extent = np.array([font.getlength(text) + line_px / 2, 1.4 * line_px])
        faults = np.any(places + extent > image.size, axis=1).astype(int)
        faults += sum(np.all((places <= box[1]) & (places + extent >= box[0]), axis=1) for box in taken)
        distances = np.linalg.norm(places + extent / 2 - (spot - (0, 2 * line_px)), axis=1)
        corner = places[np.lexsort((distances, faults))[0]]
        boxes.append(np.array([corner, corner + extent]))
        taken.append(boxes[-1])
    for (spot, _, color), box in zip(spots, boxes, strict=True):
        pen.line([*spot, *np.clip(spot, *box)], color, _LINE_PX)
        pen.ellipse([*(spot - _LINE_PX - 1), *(spot + _LINE_PX + 1)], color, _INK)
    for (_, text, color), box in zip(spots, boxes, strict=True):
        pen.rectangle(box.ravel().tolist(), color)
        pen.text(tuple(box.mean(axis=0)), text, _INK, font, "mm")
    return np.asarray(image)


def _corners(support: Support) -> Array:
    width, depth = support.size
    return np.array([support.point(x * width / 2, z * depth / 2) for x, z in ((-1, -1), (1, -1), (1, 1), (-1, 1))])


def _in_view(survey: RoomSurvey, supports: Sequence[Support], camera: Camera, size: Resolution) -> NDArray[np.bool_]:
    if not supports:
        return np.zeros(0, bool)
    points = np.add([support.center for support in supports], (0, _ABOVE_SURFACE_M, 0))
    offsets = points - camera.position
    framed = np.all(np.abs(camera.project(points, size) / size - 0.5) < 0.5 - _FRAME_MARGIN, axis=1)
    return framed & (survey.rays.cast(camera.position, unit(offsets))[0] > np.linalg.norm(offsets, axis=1))
