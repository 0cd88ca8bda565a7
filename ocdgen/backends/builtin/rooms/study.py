"""Studies: a desk with a computer, among bookshelves and files."""

from ocdgen.backends.builtin import furniture
from ocdgen.backends.builtin.rooms import decor, dressing, groups, openings, suites
from ocdgen.backends.builtin.rooms.dressing import Decorator
from ocdgen.backends.builtin.rooms.floorplan import Floorplan, Spot, needed


def between_shelves(plan: Floorplan) -> None:
    """The desk against the back wall, under a notice board."""
    desk = _desk_against_back(plan)
    dressing.hang(plan, plan.make(decor.notice_board), desk.frame.origin, within=0.6)
    _finish(plan, desk)


def under_window(plan: Floorplan) -> None:
    """The desk against the back wall, under a window."""
    desk = _desk_against_back(plan)
    openings.add_window(plan, plan.back, plan.back.along(desk.frame), desk.width - 0.35, 1.0)
    _finish(plan, desk)


def facing_the_room(plan: Floorplan) -> None:
    """The desk stands end on to the left wall, and its chair backs onto a wall of books."""
    table = plan.make(furniture.desk, plan.rng.uniform(1.8, 2.0))
    desk = needed(plan.stand(table, plan.back.at(table.model.size[0] / 2 + 0.2).shifted(ahead=2.0, turn_deg=180)))
    plan.line_up([dressing.bookcase(plan)] * 2, plan.back, 0.03, 0.004)
    plan.keep_clear(desk.frame.box((-1.1, 1.1), (0, 1.6), (0, 2)))
    _finish(plan, desk)


def _desk_against_back(plan: Floorplan) -> Spot:
    row = [dressing.bookcase(plan), plan.make(furniture.desk, plan.rng.uniform(1.8, 2.0))]
    return plan.line_up(row, plan.back, plan.rng.uniform(0.05, 0.4), 0.08, gap=0.04)[1]


def _finish(plan: Floorplan, desk: Spot) -> None:
    suites.add_desk_chair(plan, desk)
    plan.keep_clear(desk.frame.box((-2.0, 0.9), (0.1, 1.3), (0, 2)))
    cabinet = plan.along_walls(plan.make(furniture.filing_cabinet), 0.5, desk.frame.point(1.2))
    needed(plan.along_walls(dressing.bookcase(plan, tall=False), 0.7, desk.frame.point(1.5)))
    if plan.chance(0.4):
        seat = plan.along_walls(plan.make(furniture.sofa, 1.75), 1.35, walls=(plan.right, plan.front))
        if seat:
            suites.add_coffee_table(plan, seat, (1.7, 1.3))
    openings.add_doorway(plan)
    openings.add_windows(plan, 1)
    dressing.keep_a_wall_bare(plan)
    plan.along_walls(dressing.bookcase(plan), 0.7, desk.frame.origin)
    if not any(piece.name == "sofa" for piece in plan.pieces):
        plan.along_walls(plan.make(furniture.armchair), 0.5)
        rug = plan.make(decor.rug, 1.9, 1.4)
        suites.lay_rug(plan, plan.front.at(plan.front.length / 2).shifted(ahead=1.55), rug)
    plan.along_walls(plan.make(furniture.waste_bin), near=desk.frame.origin)
    plan.along_walls(plan.make(decor.floor_lamp))
    dressing.add_floor_plant(plan)
    dressing.hang(plan, plan.make(decor.wall_clock))
    dressing.hang_pictures(plan, 2)
    _dress(Decorator(plan), cabinet)


def _dress(decorator: Decorator, cabinet: Spot | None) -> None:
    files = (decorator.plan.make(furniture.box_files),)
    decorator.equip_desks()
    decorator.fill_shelves([files, files, decorator.pot_plant, furniture.photo_frame])
    decorator.scatter("other", 2, [files, decorator.pot_plant], cabinet)
    decorator.scatter("coffeetable", 3, [groups.papers(decorator.rng), decorator.book_pile(), "mug"])
    decorator.cushion_sofas()
