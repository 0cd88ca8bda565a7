"""Furniture that goes together, in more than one kind of room."""

import numpy as np

from ocdgen.backends.builtin import furniture
from ocdgen.backends.builtin.pieces import Piece
from ocdgen.backends.builtin.rooms import decor, dressing
from ocdgen.backends.builtin.rooms.contact import GAP_M
from ocdgen.backends.builtin.rooms.floorplan import Floorplan, Spot
from ocdgen.backends.builtin.rooms.frames import FloorFrame

_KNEE_ROOM_M = 0.4


def lay_rug(plan: Floorplan, frame: FloorFrame, rug: Piece) -> FloorFrame:
    """Lay a rug where the floor is empty. Returns the frame on top of it, or on the floor if it did not fit."""
    placed = frame.place(rug)
    if not plan.is_empty(placed.model.bounds + np.array([[-0.02, 0, -0.02], [0.02, 0, 0.02]])):
        return frame
    plan.add(placed)
    return frame.shifted(up=rug.model.bounds[1, 1] + GAP_M)


def add_coffee_table(plan: Floorplan, sofa: Spot, rug_size: tuple[float, float]) -> bool:
    """Before the sofa, on a rug that stops just short of it. Returns whether it fitted."""
    table, rug = plan.make(furniture.coffee_table), plan.make(decor.rug, *rug_size)
    rug_depth = rug.model.size[2]
    top = lay_rug(plan, sofa.frame.shifted(ahead=sofa.depth / 2 + 0.03 + rug_depth / 2), rug)
    placed = top.shifted(ahead=min(_KNEE_ROOM_M + (table.model.size[2] - rug_depth) / 2, 0)).place(table)
    if not plan.is_empty(placed.model.bounds):
        return False
    plan.add(placed)
    return True


def add_desk_chair(plan: Floorplan, desk: Spot) -> None:
    """Pushed back a little and turned, as someone left it."""
    chair = plan.make(furniture.office_chair)
    facing = desk.frame.shifted(plan.rng.uniform(0.15, 0.3), desk.depth / 2 + 0.46, turn_deg=180)
    plan.tuck_in(chair.placed(yaw_deg=plan.rng.uniform(-25, 25)), facing, plan.rng.uniform(0.15, 0.3))


def add_work_corner(plan: Floorplan) -> None:
    """A desk, its chair and a notice board against some wall, if there is room."""
    if desk := plan.along_walls(plan.make(furniture.desk, 1.6), clearance=1.0):
        add_desk_chair(plan, desk)
        dressing.hang(plan, plan.make(decor.notice_board), desk.frame.origin, within=0.6)
