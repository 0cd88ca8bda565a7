"""Living rooms: a sofa faces the television across a coffee table."""

from ocdgen.backends.builtin import furniture
from ocdgen.backends.builtin.rooms import decor, dressing, groups, openings, suites
from ocdgen.backends.builtin.rooms.clutter import Wish
from ocdgen.backends.builtin.rooms.contact import GAP_M
from ocdgen.backends.builtin.rooms.dressing import Decorator
from ocdgen.backends.builtin.rooms.floorplan import Floorplan, Spot, needed
from ocdgen.seeding import choose

_RUG_SIZE_M = (2.2, 1.8)


def wall_to_wall(plan: Floorplan) -> None:
    """The sofa against the back wall, with armchairs to the sides."""
    along = plan.back.length / 2 + plan.rng.uniform(-0.35, 0.35)
    sofa = needed(plan.against(plan.make(furniture.sofa, plan.rng.uniform(2.1, 2.5)), plan.back, along))
    needed(suites.add_coffee_table(plan, sofa, _RUG_SIZE_M))
    _add_armchairs(plan, sofa, choose(plan.rng, ((1,), (1, -1))))
    _finish(plan, sofa, plan.back.length - along)


def two_sofas(plan: Floorplan) -> None:
    """A second sofa against the left wall makes a corner with the first."""
    short = needed(plan.against(plan.make(furniture.sofa, 1.75), plan.left, plan.left.length - 2.0))
    along = short.depth + 0.1 + 1.15
    sofa = needed(plan.against(plan.make(furniture.sofa, 2.25), plan.back, along))
    needed(suites.add_coffee_table(plan, sofa, _RUG_SIZE_M))
    _finish(plan, sofa, plan.back.length - along)


def free_standing(plan: Floorplan) -> None:
    """The sofa stands out in a deep room, with a way behind it."""
    along = plan.back.length / 2 + plan.rng.uniform(-0.15, 0.15)
    frame = plan.back.at(along).shifted(ahead=plan.left.length - 3.25)
    sofa = needed(plan.stand(plan.make(furniture.sofa, plan.rng.uniform(2.1, 2.3)), frame))
    needed(suites.add_coffee_table(plan, sofa, _RUG_SIZE_M))
    _add_armchairs(plan, sofa, (1,))
    _finish(plan, sofa, plan.back.length - along)


def _add_armchairs(plan: Floorplan, sofa: Spot, sides: tuple[int, ...]) -> None:
    chair = plan.make(furniture.armchair)
    for side in sides:
        across = side * (_RUG_SIZE_M[0] / 2 + chair.model.size[2] / 2 + 0.12)
        turn = -side * plan.rng.uniform(78, 90)
        plan.stand(chair, sofa.frame.shifted(across, sofa.depth / 2 + 0.8, turn_deg=turn))


def _finish(plan: Floorplan, sofa: Spot, television_along: float) -> None:
    stand = needed(plan.against(plan.make(furniture.tv_stand), plan.front, television_along, clearance=0.6))
    plan.offer_floor(sofa.frame.shifted(ahead=sofa.depth / 2 + 0.35), sofa.width, 0.7)
    decorator = Decorator(plan)
    _add_television(decorator, stand)
    openings.add_doorway(plan)
    needed(plan.along_walls(dressing.bookcase(plan), 0.8, stand.frame.point(-1.5)))
    side_table = plan.stand(plan.make(decor.side_table), sofa.frame.shifted(sofa.width / 2 + 0.3, -0.12))
    needed(plan.along_walls(dressing.bookcase(plan, tall=False), 0.7, stand.frame.point(1.7)))
    openings.add_windows(plan, 2)
    dressing.keep_a_wall_bare(plan)
    plan.along_walls(plan.make(decor.floor_lamp), near=sofa.frame.point(-1.4, -0.3))
    dressing.add_floor_plant(plan, near=stand.frame.point(1.3))
    plan.along_walls(plan.make(furniture.sideboard), 0.6)
    if plan.chance(0.5):
        suites.add_work_corner(plan)
    if plan.chance(0.5):
        plan.along_walls(plan.make(furniture.bench), 0.6, sofa.frame.origin)
    dressing.hang_pictures(plan, 2, above=sofa)
    _dress(decorator, side_table)


def _add_television(decorator: Decorator, stand: Spot) -> None:
    plan = decorator.plan
    tops = decorator.surfaces("tvstand", stand)[:1]
    standing = plan.chance(0.5) and any(top.put(furniture.television, 0.3 * top.end, -1) for top in tops)
    if not standing:
        screen = plan.make(furniture.television, width=plan.rng.uniform(1.15, 1.4), wall=True)
        plan.add(plan.front.at(plan.front.along(stand.frame)).shifted(ahead=GAP_M).place(screen))
        for top in tops:
            top.offer_some(3, [decorator.pot_plant, furniture.photo_frame, "remotecontrol", "candle"])


def _dress(decorator: Decorator, side_table: Spot | None) -> None:
    ornaments: list[Wish] = [furniture.vase, furniture.photo_frame, decorator.pot_plant, "candle"]
    decorator.cushion_sofas()
    decorator.fill_shelves(ornaments)
    decorator.equip_desks()
    for table in decorator.surfaces("coffeetable"):
        table.offer(decorator.book_pile(), groups.lengthwise(decorator.stock("remotecontrol")))
        table.offer_some(2, ["mug", "wineglass", "candle", decorator.pot_plant])
    decorator.scatter("bench", 1, ["book", decorator.pot_plant])
    for top in (*decorator.surfaces("sideboard"), *decorator.surfaces("other", side_table)):
        top.offer(decor.table_lamp)
        top.offer_some(3, ornaments)
