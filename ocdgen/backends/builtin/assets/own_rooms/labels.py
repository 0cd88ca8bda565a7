"""Views of an own room with its flat surfaces outlined and named, from which its table can be written."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ocdgen.backends.builtin.assets.own_rooms.furnishing import support_kind
from ocdgen.backends.builtin.assets.own_rooms.survey import RoomSurvey
from ocdgen.backends.builtin.kit.model import unit
from ocdgen.own.rooms import OwnRoom
from ocdgen.scene import Array, Camera, Resolution, Support, vector

_FEWEST_VIEWS, _MOST_VIEWS = 2, 6
_FOV_DEG, _AIM_HEIGHT_M, _CAMERA_RISE_M, _NEAREST_M = 62, 0.7, 0.15, 0.8
_FRAME_MARGIN, _ABOVE_SURFACE_M = 0.05, 0.04
_NAMED, _UNNAMED, _FLOOR, _INK = (60, 220, 110), (255, 200, 40), (110, 190, 255), "#111111"
_LINES_PER_PICTURE, _SMALLEST_FONT_PX = 36, 10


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


def labelled(pixels: NDArray[np.uint8], camera: Camera, survey: RoomSurvey, own: OwnRoom) -> NDArray[np.uint8]:
    """Green for a surface that the table names, yellow for another, and blue for the free floor."""
    marks = [(floor, "floor", _FLOOR) for floor in survey.floors]
    for surface in survey.surfaces:
        kind = support_kind(own, surface.nodes, surface.label)
        marks.append(
            (surface.support, f"{surface.label} = {kind}" if kind else surface.label, _NAMED if kind else _UNNAMED)
        )
    image = Image.fromarray(pixels)
    pen, line_px = ImageDraw.Draw(image, "RGBA"), max(image.height // _LINES_PER_PICTURE, _SMALLEST_FONT_PX)
    font, taken = ImageFont.load_default(line_px), list[Array]()
    visible = _in_view(survey, [support for support, _, _ in marks], camera, image.size)
    marks = [mark for mark, shown in zip(marks, visible, strict=True) if shown]
    for support, _, color in marks:
        corners = _corners(support)
        if color != _FLOOR and np.all((corners - camera.position) @ camera.axes()[2] > 0):
            pen.polygon(camera.project(corners, image.size).ravel().tolist(), (*color, 70), color, 2)
    for support, text, color in marks:
        spot = camera.project([support.center], image.size)[0]
        extent = np.array([font.getlength(text) + line_px / 2, 1.4 * line_px])
        corner = np.clip(spot - extent * (0.5, 2), 0, np.maximum(image.size - extent, 0))
        while any(np.all(corner < box[1]) and np.all(corner + extent > box[0]) for box in taken):
            corner[1] -= line_px / 2
        taken.append(np.array([corner, corner + extent]))
        pen.line([*spot, *(corner + extent / 2)], color, 2)
        pen.rectangle(taken[-1].ravel().tolist(), color)
        pen.text(tuple(corner + extent / 2), text, _INK, font, "mm")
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
