"""A room's light: downlights that drop a target's shadow beneath it, daylight, and a soft ceiling lamp.

The downlights are balanced so that a target looks as bright on one support as on another, or in the air at a wall.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ocdgen.backends.builtin.kit import Color
from ocdgen.backends.builtin.pieces import Light, Piece
from ocdgen.backends.builtin.rooms import decor, survey
from ocdgen.backends.builtin.rooms.floorplan import Floorplan
from ocdgen.backends.builtin.rooms.paintings import mix
from ocdgen.catalog import Home, catalog, is_floor
from ocdgen.scene import Array, Backdrop, Support, Thing, yaw_matrix

MAX_LIGHTS = 16
_BEAM_RADIUS_M = 0.62
"""Places this near a downlight's axis need none of their own."""
_BEAM_SPACING_M = 1.05
"""No further downlight comes this near to another, whose shadows it would fill in."""
_WALL_DISTANCE_M = 0.52
"""Nearer to a wall, a downlight would burn it out, and cupboards would shade the worktop."""
_SPOT_EXPONENT = 12
"""A downlight's beam falls off as this power of the cosine."""
_TARGET_LIGHT = 1.8
"""The direct light that a ball should send to the camera, wherever it is."""
_LEAST_OVER_A_HOME, _LEAST_ELSEWHERE = 1.9, 0.7
"""The irradiance under a downlight. Over a home it must cast a plain shadow, which other light only weakens."""
_GREATEST_BOOST = 2.0
"""Of a downlight whose stands lack light."""
_WINDOW_POWER = 0.9
"""For each square metre of glass."""
_FILL_POWER = 0.09
"""For each square metre of floor: the bulb that would light the room as its lamp and windows do together."""
_HALL_POWER = 1.6
_PLACE_PITCH_M = 0.25
_ABOVE_SUPPORT_M, _IN_THE_AIR_M, _FROM_WALL_M = 0.1, 1.1, 0.55
_VIEW = (0.0, math.sin(math.radians(25)), math.cos(math.radians(25)))
"""From a place to a usual camera, which stands on the place's open side."""
_CLOSE_M, _ANCHOR_PULL = 0.25, 5
"""A spot this close to its anchor draws a downlight as strongly as so many other stands."""
_SHELF_HEADROOM_M = 0.4
_FLOOR_IMPORTANCE, _AIR_IMPORTANCE, _SHELF_IMPORTANCE = 0.3, 0.25, 0.1
_SPREADING_ROUNDS, _BALANCING_ROUNDS = 4, 25


@dataclass(frozen=True)
class Ambience:
    """An apartment's time of day and taste in bulbs, both from 0 to 1."""

    daylight: float
    warmth: float

    @property
    def bulb_color(self) -> Color:
        return mix("#fffaf4", "#ffe2bd", self.warmth)

    @property
    def sky_color(self) -> Color:
        return mix("#fff0dc", "#e8f1ff", self.daylight)


@dataclass(frozen=True)
class _Stands:
    """Where targets may be: (n, 3) points, (n, 3) directions to the camera, and (n,) how much each matters."""

    points: Array
    views: Array
    weights: Array
    at_home: NDArray[np.bool_]


def light_room(
    plan: Floorplan, supports: Sequence[Support], backdrops: Sequence[Backdrop], ambience: Ambience
) -> list[Piece]:
    """The plan's pieces with their lights set, and the ceiling's fittings."""
    pieces = [_switched_on(piece, ambience) for piece in plan.pieces]
    windows = [light for piece in pieces if piece.name == "window" for light in piece.lights]
    stands = _stands(plan.kind, supports, backdrops)
    things = survey.things(member for piece in pieces for member in piece.taken_apart())
    anchored = _by_anchors(plan.kind, supports, things)
    aims = _aims(plan, stands, anchored, MAX_LIGHTS - 1 - sum(len(piece.lights) for piece in pieces))
    lamp = _ceiling_lamp(plan, aims, windows, ambience)
    powers = _balanced_powers(aims, plan.size[1], stands, [*windows, *lamp.lights])
    fitting = decor.downlight_fitting(plan.style)
    beam = Light((0, -0.018, 0), 1.0, ambience.bulb_color, (0.04, 0.04), spot=True)
    downlights = [
        Piece("downlight", fitting, lights=(replace(beam, power=float(power)),)).placed(x, plan.size[1], z)
        for (x, _, z), power in zip(aims, powers, strict=True)
    ]
    return [*pieces, *downlights, lamp]


def _switched_on(piece: Piece, ambience: Ambience) -> Piece:
    if piece.name not in ("window", "hall"):
        return piece
    (light,) = piece.lights
    if piece.name == "hall":
        return replace(piece, lights=(replace(light, power=_HALL_POWER, color=ambience.bulb_color),))
    power = _WINDOW_POWER * math.prod(light.size) * (0.6 + 0.8 * ambience.daylight)
    return replace(piece, lights=(replace(light, power=power, color=ambience.sky_color),))


def _homes_on(room: str, support: Support) -> list[Home]:
    """Those from which targets are usually lifted there. Floors are too wide to light all over."""
    homes = dict.fromkeys(home for entry in catalog().values() for home in entry.homes if not is_floor(support.kind))
    return [home for home in homes if room in home.rooms and support.kind in home.supports]


def _by_anchors(room: str, supports: Sequence[Support], things: Sequence[Thing]) -> Array:
    """(n, 3): on each support, the nearest spot to each anchor that targets keep close to."""
    spots = []
    for support in supports:
        anchors = {name for home in _homes_on(room, support) if home.within_m <= _CLOSE_M for name in home.anchors}
        for thing in (thing for thing in things if thing.name in anchors):
            x, _, z = (np.add(thing.low, thing.high) / 2 - support.center) @ yaw_matrix(support.yaw_deg)
            half = np.divide(support.size, 2)
            spot = np.array(support.point(*np.clip((x, z), -half, half)))
            if math.dist(spot, np.clip(spot, thing.low, thing.high)) <= _CLOSE_M:
                spots.append(spot + np.array([0, _ABOVE_SUPPORT_M, 0]))
    return np.reshape(spots, (-1, 3))


def _importance(support: Support) -> float:
    """Of each stand on a support. No beam reaches far into a shelf, and floors are wide and little used."""
    if support.headroom < _SHELF_HEADROOM_M:
        return _SHELF_IMPORTANCE
    return _FLOOR_IMPORTANCE if is_floor(support.kind) else 1.0


def _stands(room: str, supports: Sequence[Support], backdrops: Sequence[Backdrop]) -> _Stands:
    """Along the middle of each support, and in the air along each backdrop. Small supports are not outvoted."""
    on_top, in_the_air = (_ABOVE_SUPPORT_M, 0.0), (_IN_THE_AIR_M, _FROM_WALL_M)
    rows = [(s.center, s.yaw_deg, s.size[0], on_top, _importance(s), bool(_homes_on(room, s))) for s in supports]
    rows += [(b.center, b.yaw_deg, b.width, in_the_air, _AIR_IMPORTANCE, False) for b in backdrops]
    points, views, weights, at_home = [], [], [], []
    for center, yaw_deg, width, (up, ahead), weight, is_a_home in rows:
        turn, count = yaw_matrix(yaw_deg), max(round(width / _PLACE_PITCH_M), 1)
        for step in range(count):
            points.append(turn @ (((step + 0.5) / count - 0.5) * width, up, ahead) + center)
            views.append(turn @ _VIEW)
            weights.append(weight / math.sqrt(count))
            at_home.append(is_a_home and weight > _SHELF_IMPORTANCE)
    return _Stands(np.array(points), np.array(views), np.array(weights), np.array(at_home))


def _apart(points: Array, others: Array) -> Array:
    """(n, m) distances, seen from above."""
    return np.linalg.norm((points[:, None] - others)[..., ::2], axis=2)


def _spread_over(spots: Array, count: int) -> Array:
    """The fewest points, up to `count`, that have every spot in a beam, evenly spread by Lloyd's algorithm."""
    aims = spots[:1]
    while len(aims):
        for _ in range(_SPREADING_ROUNDS):
            nearest = _apart(spots, aims).argmin(axis=1)
            aims = np.array([spots[nearest == index].mean(axis=0) for index in np.unique(nearest)])
        gaps = _apart(spots, aims).min(axis=1)
        if len(aims) >= count or gaps.max() < _BEAM_RADIUS_M:
            break
        aims = np.vstack([aims, spots[gaps.argmax()]])
    return aims


def _aims(plan: Floorplan, stands: _Stands, anchored: Array, count: int) -> Array:
    """(n, 3) points under the downlights: over the homes, and then one by one over the most that is still unlit."""
    low, high = np.array([_WALL_DISTANCE_M, 0, _WALL_DISTANCE_M]), np.subtract(plan.size, _WALL_DISTANCE_M)
    spots = np.clip(stands.points, low, high)
    homes = np.vstack([spots[stands.at_home], np.clip(anchored, low, high).repeat(_ANCHOR_PULL, axis=0)])
    aims, covers = _spread_over(homes, count), _apart(spots, spots) < _BEAM_RADIUS_M
    while len(aims) < count:
        unlit = stands.weights * np.all(_apart(spots, aims) > _BEAM_SPACING_M, axis=1)
        if not unlit.any():
            break
        best = (covers @ unlit * (unlit > 0)).argmax()
        aims = np.vstack([aims, np.average(spots, axis=0, weights=covers[best] * unlit)])
    return aims


def _seen_on_ball(light: Light, stands: _Stands) -> Array:
    """(n,) how bright a light makes a matte ball at each stand, as its camera sees it. Nothing casts shade here."""
    offsets = light.center - stands.points
    squared = (offsets**2).sum(axis=1)
    toward = offsets / np.sqrt(squared)[:, None]
    sent = 1.0 if light.direction is None else np.maximum(-toward @ light.direction, 0)
    phase = np.arccos(np.clip((toward * stands.views).sum(axis=1), -1, 1))
    lit_share = (np.sin(phase) + (np.pi - phase) * np.cos(phase)) / np.pi
    return (
        light.power
        * sent ** (_SPOT_EXPONENT if light.spot else 1)
        * lit_share
        / (squared + math.prod(light.size) / np.pi)
    )


def _daylight_on(points: Array, light: Light) -> Array:
    """(n,) roughly the irradiance that a window gives level surfaces. A bulb gives no daylight."""
    offsets = points - light.center
    squared = (offsets**2).sum(axis=1) + math.prod(light.size) / math.pi
    ahead = np.maximum(offsets @ (light.direction or (0, 0, 0)), 0)
    return light.power * ahead * np.maximum(-offsets[:, 1], 0) / squared**2


def _balanced_powers(aims: Array, height: float, stands: _Stands, others: Sequence[Light]) -> Array:
    """For each downlight, the power that makes up what the other lights leave lacking at the stands in its beam."""
    beams = np.array([_seen_on_ball(Light((x, height, z), 1.0, spot=True), stands) for x, _, z in aims])
    given = np.sum([_seen_on_ball(light, stands) for light in others], axis=0)
    over_a_home = np.any(_apart(aims, stands.points[stands.at_home]) < _BEAM_RADIUS_M, axis=1)
    outshining = _LEAST_OVER_A_HOME + np.sum([_daylight_on(aims, light) for light in others], axis=0)
    powers = least = np.where(over_a_home, outshining, _LEAST_ELSEWHERE) * (height - aims[:, 1]) ** 2
    say = beams * stands.weights
    for _ in range(_BALANCING_ROUNDS):
        wanted = powers * _TARGET_LIGHT * say.sum(axis=1) / (say @ (powers @ beams + given))
        powers = np.clip(wanted, least, _GREATEST_BOOST * least)
    return powers


def _ceiling_lamp(plan: Floorplan, aims: Array, windows: Sequence[Light], ambience: Ambience) -> Piece:
    """Near the middle of the ceiling, out of the downlights' beams."""
    width, height, depth = plan.size
    shares = np.linspace(0.35, 0.65, 7)
    places = np.array([(x * width, z * depth) for x in shares for z in shares])
    room_to_spare = np.linalg.norm(places[:, None] - aims[:, ::2], axis=2).min(axis=1)
    off_centre = np.linalg.norm(places - (width / 2, depth / 2), axis=1)
    x, z = places[(np.minimum(room_to_spare, 0.8) - 0.2 * off_centre).argmax()]
    lamp = plan.make(decor.ceiling_lamp)
    fill = _FILL_POWER * width * depth
    # A window shines into a quarter of the solid angle that a bulb does.
    power = max(fill - sum(window.power for window in windows) / 4, 0.35 * fill)
    low, high = lamp.model.bounds[:, 1]
    bulb = Light((0, low - 0.17, 0), power, ambience.bulb_color, (0.3, 0.3), None)
    return replace(lamp, lights=(bulb,)).placed(x, height - high, z)
