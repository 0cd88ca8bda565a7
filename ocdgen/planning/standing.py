"""A random spot and turn for a target at one of its homes: near, before or on the anchor, and against a wall.

Spots are (x, z) along the support's own axes, from its centre.
"""

import numpy as np

from ocdgen.backends.interface import require
from ocdgen.catalog import Home
from ocdgen.planning.shots import Draft, Place, off_the_edges
from ocdgen.scene import Array, Placement, Support, Thing, yaw_matrix
from ocdgen.seeding import Rng, choose

WALL_GAP_M, WALL_TURN_DEG = 0.12, 3.0
"""How far from the wall behind it, and how far from square to it, a class that stands against one may be."""
ANCHOR_HEIGHT_M = 0.3
"""How far above or below the support an anchor may end."""
BEFORE_SHARE = 0.5
"""A target before its anchor has its centre within this middle share of the anchor's length."""
SPOTS_DRAWN = 48
"""At once, round an anchor; the first that is in reach of it is used."""
QUARTER_TURNS_DEG = (0, 90, 180, 270)


def is_at(support: Support, thing: Thing, reach_m: float) -> bool:
    """Whether a thing is level with a support, and within reach of its edges."""
    if not thing.low[1] - ANCHOR_HEIGHT_M <= support.center[1] <= thing.high[1] + ANCHOR_HEIGHT_M:
        return False
    near, far = _footprint(support, thing)
    gap = np.maximum(np.maximum(near, -far) - np.divide(support.size, 2), 0)
    return bool(np.hypot(*gap) <= reach_m)


def in_the_open(draft: Draft, place: Place, home: Home, anchor: Thing | None, rng: Rng) -> Placement:
    """Facing the support's open side, or away from an anchor that it stands before."""
    support = place[1]
    ahead_deg = _away_from(support, anchor) if anchor and home.relation == "before" else 0
    yaw_deg = (support.yaw_deg + ahead_deg + rng.uniform(-1, 1) * home.turn_deg) % 360
    spot = _spot(support, *draft.span(support, yaw_deg), home, anchor, rng)
    return draft.stand_at(place, support.point(*spot), yaw_deg)


def against_a_wall(draft: Draft, place: Place, home: Home, anchor: Thing | None, rng: Rng) -> Placement:
    """Along an edge of the support that has a wall behind it."""
    room, support = place
    stage, depth = draft.stage(room), draft.target.size[2]
    fronts = np.array([yaw_matrix(turn)[::2, 2] for turn in QUARTER_TURNS_DEG]).round()
    middle = np.add(support.center, (0, draft.target.size[1] / 2, 0))
    edges = [np.add(support.point(*(-front * support.size / 2)), middle - support.center) for front in fronts]
    gaps, _ = stage.cast(edges, [-yaw_matrix(support.yaw_deg + turn)[:, 2] for turn in QUARTER_TURNS_DEG])
    # A counter's ends may meet a wall too, but only its long side is its back.
    long_side = np.abs(fronts) @ support.size == min(support.size)
    walled = np.flatnonzero((gaps < WALL_GAP_M) & long_side)
    require(len(walled) > 0, "not against a wall")

    side: int = choose(rng, walled.tolist())
    yaw_deg = (support.yaw_deg + QUARTER_TURNS_DEG[side] + rng.uniform(-1, 1) * WALL_TURN_DEG) % 360
    (low, high), front, slack = draft.span(support, yaw_deg), fronts[side], WALL_GAP_M - gaps[side]
    low, high = (
        np.where(front < 0, np.maximum(low, high - slack), low),
        np.where(front > 0, np.minimum(high, low + slack), high),
    )
    placement = draft.stand_at(place, support.point(*_spot(support, low, high, home, anchor, rng)), yaw_deg)
    behind, _ = stage.cast(placement.center, -yaw_matrix(yaw_deg)[:, 2])
    require(behind[0] - depth / 2 <= 2 * WALL_GAP_M, "not against a wall")
    return placement


def _footprint(support: Support, thing: Thing) -> Array:
    """(2, 2): the least and the greatest spot that a thing covers."""
    corners = [(x, 0, z) for x in (thing.low[0], thing.high[0]) for z in (thing.low[2], thing.high[2])]
    spots = ((np.array(corners) - support.center) @ yaw_matrix(support.yaw_deg))[:, ::2]
    return np.array([spots.min(axis=0), spots.max(axis=0)])


def _away_from(support: Support, anchor: Thing) -> int:
    """The turn, from the support's own, that faces from an anchor's long side to the support's middle."""
    near, far = _footprint(support, anchor)
    (length_x, length_z), (x, z) = far - near, (near + far) / 2
    if length_x >= length_z:
        return 0 if z <= 0 else 180
    return 90 if x <= 0 else 270


def _spot(support: Support, low: Array, high: Array, home: Home, anchor: Thing | None, rng: Rng) -> Array:
    """One between `low` and `high` at which the target is where the home says, relative to its anchor."""
    radius = np.divide(support.size, 2) - np.maximum(high, -low)
    if home.relation != "on":
        low, high = off_the_edges(low, high)
    if anchor is None:
        return rng.uniform(low, high)
    near, far = _footprint(support, anchor)
    middle, half = (near + far) / 2, (far - near) / 2
    reach = np.maximum(half - radius, 0) if home.relation == "on" else half + radius + home.within_m
    if home.relation == "before":
        reach[half.argmax()] = BEFORE_SHARE * half.max()
    if home.relation == "on":  # A mat at the table's edge still takes a plate that overhangs the mat.
        return np.clip(rng.uniform(middle - reach, middle + reach), low, high)
    first, last = np.maximum(middle - reach, low), np.minimum(middle + reach, high)
    require(np.all(first <= last), "no room by its anchor")
    spots = rng.uniform(first, last, (SPOTS_DRAWN, 2))
    gaps = np.hypot(*np.maximum(np.abs(spots - middle) - half - radius, 0).T)
    fits = (gaps > 0) & (gaps <= home.within_m)
    require(fits.any(), "no room by its anchor")
    return spots[fits.argmax()]
