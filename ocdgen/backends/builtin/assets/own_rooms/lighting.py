"""An own room's light: the file's lamps, or else daylight, a soft bulb, and a beam over each support."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ocdgen.backends.builtin.assets.own_rooms.survey import RoomSurvey
from ocdgen.backends.builtin.assets.own_rooms.walls import WallOpening
from ocdgen.backends.builtin.kit import Color, rgb
from ocdgen.backends.builtin.kit.model import unit
from ocdgen.backends.builtin.pieces import Light
from ocdgen.catalog import is_floor
from ocdgen.own.mesh_files.looks import FileLamp
from ocdgen.scene import DOWN, UP, Array, Support, vector, yaw_matrix
from ocdgen.seeding import stream

MAX_LAMPS = 16
_MOST_WINDOWS, _MOST_BEAMS = 6, 9
_DAYLIGHT, _BULB_LIGHT = "#f3f6ff", "#fff3e2"
_WINDOW_POWER = 2.6
"""For each square metre of opening."""
_FRAME_POWER = 0.8
"""The same, for the light on its frame and reveals, which the whole of the daylight would burn out."""
_BEAM_POWER = 1.0
"""For each square metre of its distance from the support, so that all supports are lit alike."""
_FILL_POWER = 0.1
"""For each square metre of floor: the bulb that would light the room as its windows should."""
_SUN_THROUGH_WINDOWS = 0.25
"""The share of a sun's light that stands for the sky in each window."""
_BEAM_SPACING_M, _NEAREST_BEAMS_M = 1.05, 0.8
"""Beams any nearer would fill in each other's shadows."""
_HIGHEST_BEAM_M, _BELOW_CEILING_M, _WALL_DISTANCE_M = 2.3, 0.05, 0.55
_FILL_HEIGHT_SHARE, _FILL_SIZE_M = 0.75, (0.2, 0.2)
_LAMP_SIZE_M, _SHADE_REACH_M, _LEAST_ESCAPING = (0.08, 0.08), 0.4, 0.1
_WAYS_OUT_M = (0.0, 0.1, 0.2, 0.3, 0.45)
_LEAST_OF_A_COLOR = 0.05
"""White balance divides by each."""


def file_lights(survey: RoomSurvey, caveats: set[str]) -> list[Light]:
    """Those of the file's lamps that reach this room, strongest first."""
    lights: list[Light] = []
    for lamp in survey.lamps:
        if lamp.kind == "directional":
            caveats.add("its sun shines as daylight from the windows")
            lights += _daylight(survey, lamp.intensity * _SUN_THROUGH_WINDOWS, lamp.color)
        elif light := _freed(survey, lamp, caveats):
            lights.append(light)
    lights = sorted((one for one in lights if one.power > 0 and any(one.color)), key=lambda one: -one.power)
    if len(lights) > MAX_LAMPS:
        caveats.add(f"only its {MAX_LAMPS} strongest lights shine")
    if survey.lamps and not lights:
        caveats.add("none of its lights reaches the room, so others are added")
    return [replace(one, color=vector(np.clip(rgb(one.color), _LEAST_OF_A_COLOR, 1))) for one in lights[:MAX_LAMPS]]


def added_lights(survey: RoomSurvey, supports: Sequence[Support]) -> list[Light]:
    width, height, depth = survey.interior.bounds[1]
    eyes = survey.interior.eyes()
    middle = eyes[np.linalg.norm(eyes - eyes.mean(axis=0), axis=1).argmin()]
    rise = min(_FILL_HEIGHT_SHARE * height - middle[1], survey.rays.cast(middle, UP)[0] - _SHADE_REACH_M)
    lights = _daylight(survey, _WINDOW_POWER, _DAYLIGHT)
    # A window shines into a quarter of the solid angle that a bulb does.
    if (lacking := float(_FILL_POWER * width * depth - sum(light.power for light in lights) / 4)) > 0:
        lights.append(Light(vector(middle + np.multiply(UP, rise)), lacking, _BULB_LIGHT, _FILL_SIZE_M, None))
    on_frames = _daylight(survey, _FRAME_POWER, _DAYLIGHT, outside=True)
    return [*_beams(survey, supports), *lights, *on_frames][:MAX_LAMPS]


def _daylight(survey: RoomSurvey, power_per_m2: float, color: Color, outside: bool = False) -> list[Light]:
    """From each opening's inner plane, or from `outside` its frame."""

    def light(opening: WallOpening) -> Light:
        (low, high), backdrop = opening.heights, opening.backdrop
        turn, size = yaw_matrix(backdrop.yaw_deg), (backdrop.width, high - low)
        center = vector(turn @ (0, (low + high) / 2, -opening.depth if outside else 0) + backdrop.center)
        return Light(center, power_per_m2 * size[0] * size[1], color, size, vector(turn[:, 2]))

    return sorted(map(light, survey.openings), key=lambda one: -one.power)[:_MOST_WINDOWS]


def _beams(survey: RoomSurvey, supports: Sequence[Support]) -> Iterator[Light]:
    """They drop a lifted target's shadow beneath it, without which the lift could not be seen."""
    size, groups = survey.interior.bounds[1], list[tuple[str, list[Array]]]()
    for support in sorted(supports, key=lambda one: (is_floor(one.kind), -np.prod(one.size))):
        counts = np.maximum(np.floor_divide(support.size, _BEAM_SPACING_M), 1).astype(int)
        for cell in np.ndindex(*counts):
            aim = np.array(support.point(*((np.add(cell, 0.5) / counts - 0.5) * support.size)))
            aim[::2] = np.clip(aim[::2], _WALL_DISTANCE_M, size[::2] - _WALL_DISTANCE_M)
            near = [one for one in groups if np.linalg.norm((aim - np.mean(one[1], axis=0))[::2]) < _NEAREST_BEAMS_M]
            if not near:
                groups.append((support.kind, [aim]))
            elif near[0][0] == support.kind:  # Two cushions of one sofa share a beam.
                near[0][1].append(aim)
    eye_level = survey.interior.cells[0, 0, 1]
    for x, y, z in (np.mean(aims, axis=0) for _, aims in groups[:_MOST_BEAMS]):
        top = min(eye_level + survey.rays.cast((x, eye_level, z), UP)[0], size[1]) - _BELOW_CEILING_M
        reach = min(top - y, _HIGHEST_BEAM_M)
        yield Light(vector((x, y + reach, z)), float(_BEAM_POWER * reach**2), _BULB_LIGHT, spot=True)


def _freed(survey: RoomSurvey, lamp: FileLamp, caveats: set[str]) -> Light | None:
    """Viewers cast no shadows, so lamps are often shut in a bulb or a ceiling. Such a one moves just outside."""
    ways = np.array([DOWN, UP, (1, 0, 0), (-1, 0, 0), (0, 0, 1), (0, 0, -1)])
    places = lamp.position + np.multiply.outer(_WAYS_OUT_M, ways).reshape(-1, 3)
    directions = unit(stream("lamp").normal(size=(64, 3)))
    escaping = (survey.rays.cast(places[:, None], directions)[0] > _SHADE_REACH_M).mean(axis=1)
    within = survey.interior.holds(places) & (places[:, 1] > 0) & (places[:, 1] < survey.interior.bounds[1, 1])
    if not (usable := within & (escaping > _LEAST_ESCAPING)).any():
        caveats.add("its lights that are outside the room, or shut in, do not shine")
        return None
    light = Light(vector(places[usable.argmax()]), lamp.intensity, lamp.color, _LAMP_SIZE_M, None)
    if lamp.kind != "spot":
        return light
    caveats.add("its spot lights all have a beam of 40°")
    return replace(light, direction=vector(unit(np.array(lamp.direction))), spot=True)
