"""Kitchens: units along one wall, round a corner or with an island; a counter for appliances; and a table."""

from ocdgen.backends.builtin import furniture
from ocdgen.backends.builtin.furniture.kitchen import TILES_HEIGHT, WORKTOP_Y
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.backends.builtin.rooms import decor, dressing, kitchen_dressing, openings, suites
from ocdgen.backends.builtin.rooms.contact import GAP_M
from ocdgen.backends.builtin.rooms.dressing import Decorator
from ocdgen.backends.builtin.rooms.floorplan import Floorplan, Spot, needed
from ocdgen.backends.builtin.rooms.frames import FloorFrame, Wall
from ocdgen.backends.builtin.rooms.shell import block

_UNIT_DEPTH_M = 0.68
_AISLE_M = 1.05
_SILL_M, _LOW_TILES_M = 1.3, 0.32
"""Of a window over the sink, and the tiles under it. A lifted target would seem to stand on a lower sill."""
_TABLE_REACH_M = 0.98
"""From the table's long axis to behind its chairs."""
_APPLIANCE_COUNTER_M = 2.6


def one_wall(plan: Floorplan) -> None:
    """Every unit along the back wall, and the table beyond the aisle."""
    _fit_back_wall(plan)
    along = plan.back.length / 2 + plan.rng.uniform(-0.2, 0.2)
    _finish(plan, plan.back.at(along).shifted(ahead=_UNIT_DEPTH_M + _AISLE_M + _TABLE_REACH_M))


def with_island(plan: Floorplan) -> None:
    """An island with stools faces the units, and the table stands end on beside it."""
    _fit_back_wall(plan)
    unit = plan.make(furniture.kitchen_island, 1.5)
    island = needed(plan.stand(unit, plan.back.at(1.65).shifted(ahead=_UNIT_DEPTH_M + _AISLE_M + 0.45, turn_deg=180)))
    stool = plan.make(furniture.stool)
    for across in (-0.35, 0.35):
        plan.tuck_in(stool, island.frame.shifted(across, -island.depth / 2 - 0.3), 0.22)
    _finish(plan, plan.back.at(plan.back.length - 1.35).shifted(ahead=_UNIT_DEPTH_M + _AISLE_M + 1.0, turn_deg=90))


def corner(plan: Floorplan) -> None:
    """The sink is under a window on the back wall; stove and fridge stand on the left one."""
    worktop = plan.make(furniture.kitchen_counter, 1.4, sink=False, cupboards=1.0)
    washing_up = plan.make(
        furniture.kitchen_counter,
        plan.rng.uniform(1.85, 2.0),
        cupboards=0,
        cupboard_side=-plan.hand,
        backsplash=_LOW_TILES_M,
    )
    _, sink, _ = _fit(plan, [worktop, washing_up, plan.make(furniture.dishwasher)], plan.back, GAP_M)
    openings.add_window(plan, plan.back, plan.back.along(sink.frame) + 0.2, sink.width - 0.3, _SILL_M)
    units = [
        plan.make(furniture.fridge),
        plan.make(furniture.kitchen_counter, 1.15, sink=False, cupboards=1.0),
        plan.make(furniture.stove),
        plan.make(furniture.kitchen_counter, 0.6, sink=False, cupboards=0),
    ]
    length = sum(unit.model.size[0] + 3 * GAP_M for unit in units)
    start = plan.left.length - worktop.model.size[2] - length - 2 * GAP_M
    _fit(plan, units, plan.left, start)
    plan.keep_clear(plan.left.frame.box((start, plan.left.length), (0.3, _UNIT_DEPTH_M + 0.8), (0, 2)))
    along = _UNIT_DEPTH_M + _AISLE_M + 0.9 + plan.rng.uniform(0, 0.25)
    _finish(plan, plan.back.at(along).shifted(ahead=_UNIT_DEPTH_M + _AISLE_M + _TABLE_REACH_M))


def _fit_back_wall(plan: Floorplan) -> None:
    """Fridge, cupboards, stove, sink and dishwasher, with a window or tiles over the sink."""
    fridge, stove, dishwasher = map(plan.make, (furniture.fridge, furniture.stove, furniture.dishwasher))
    spare = plan.back.length - sum(unit.model.size[0] for unit in (fridge, stove, dishwasher)) - 0.03
    windowed = plan.chance(0.55)
    worktop = plan.make(furniture.kitchen_counter, 0.42 * spare, sink=False, cupboards=1.0)
    tiles_height = _LOW_TILES_M if windowed else TILES_HEIGHT
    washing_up = plan.make(
        furniture.kitchen_counter, 0.58 * spare, cupboards=0, cupboard_side=-plan.hand, backsplash=tiles_height
    )
    *_, sink, last = _fit(plan, [fridge, worktop, stove, washing_up, dishwasher], plan.back, 0.02)
    if windowed:
        openings.add_window(plan, plan.back, plan.back.along(sink.frame) + 0.25, 1.25, _SILL_M)
    else:
        tiles = block(
            (-last.width / 2, last.width / 2),
            (last.piece.model.bounds[1, 1] + GAP_M, WORKTOP_Y + TILES_HEIGHT),
            (0, 0.008),
        )
        behind = last.frame.shifted(ahead=-last.depth / 2)
        plan.add(behind.place(Piece("backsplash", tiles.paint(plan.style.backsplash))))
    plan.keep_clear(plan.back.frame.box((0, plan.back.length), (0.3, _UNIT_DEPTH_M + 0.8), (0, 2)))


def _fit(plan: Floorplan, units: list[Piece], wall: Wall, start: float) -> list[Spot]:
    """Fit units flush to a wall, with a hood over the stove."""
    spots = plan.line_up(units, wall, start, 3 * GAP_M, gap=GAP_M)
    for spot in spots:
        if spot.piece.name == "stove":
            hood = plan.make(furniture.extractor_hood, plan.size[1] - GAP_M)
            if hood.model.size[0] <= spot.width + GAP_M:
                plan.add(spot.frame.shifted(ahead=-spot.depth / 2).place(hood))
    return spots


def _finish(plan: Floorplan, table_frame: FloorFrame) -> None:
    if plan.chance(0.5):
        table_frame = suites.lay_rug(plan, table_frame, plan.make(decor.rug, 2.3, 2.35))
    _seat(plan, needed(plan.stand(plan.make(furniture.kitchen_table), table_frame)))
    open_counter = plan.make(furniture.kitchen_counter, _APPLIANCE_COUNTER_M, sink=False, cupboards=0)
    sink_end = plan.back.at(plan.back.length - 1).origin
    appliances = needed(plan.along_walls(open_counter, 0.7, sink_end, (plan.left, plan.right, plan.front), GAP_M))
    openings.add_doorway(plan)
    sideboard = needed(plan.along_walls(plan.make(furniture.sideboard), 0.5, table_frame.origin))
    openings.add_windows(plan, 1)
    dressing.keep_a_wall_bare(plan)
    plan.along_walls(plan.make(furniture.waste_bin, 0.6), near=sink_end)
    dressing.add_floor_plant(plan)
    kitchen_dressing.dress(Decorator(plan), appliances)
    dressing.hang(plan, plan.make(decor.wall_clock))
    dressing.hang_pictures(plan, 1, above=sideboard)


def _seat(plan: Floorplan, table: Spot) -> None:
    """Two chairs a side, or a bench on the side nearer the units."""
    chair, benched = plan.make(furniture.dining_chair), plan.chance(0.7)
    if benched:
        bench = plan.make(furniture.bench, table.width - 0.3)
        plan.stand(bench, table.frame.shifted(ahead=-table.depth / 2 - bench.model.size[2] / 2 - 0.1))
    for turn in (0,) if benched else (0, 180):
        for across in (-0.21 * table.width, 0.21 * table.width):
            place = table.frame.shifted(turn_deg=turn).shifted(across, table.depth / 2 + 0.33, turn_deg=180)
            plan.tuck_in(chair.placed(yaw_deg=plan.rng.uniform(-6, 6)), place, plan.rng.uniform(0.2, 0.34))
