"""A kitchen's clutter, in stations: each anchor stands with its company, beside a space that stays free.

Where the room's own microwave, coffee maker or plate stands, a target can stand once its class is taken out.
"""

from ocdgen.backends.builtin import furniture
from ocdgen.backends.builtin.rooms import groups
from ocdgen.backends.builtin.rooms.clutter import Tabletop, Wish
from ocdgen.backends.builtin.rooms.dressing import Decorator
from ocdgen.backends.builtin.rooms.floorplan import Spot, needed
from ocdgen.backends.builtin.rooms.groups import moved
from ocdgen.scene import Vector, vector
from ocdgen.seeding import choose

_APPLIANCES: tuple[tuple[Wish, float], ...] = (
    ("microwave", 0.54),
    (furniture.toaster, 1.21),
    ("cereal", 1.55),
    (furniture.kettle, 1.87),
    ("coffeemaker", 2.22),
)
"""Each with its distance from the counter's end, which leaves the targets among them room to double in size."""
_CUTLERY_X_M = 0.18
_SETTING_FROM_END_M, _SETTING_PITCH_M = 0.28, 0.6


def dress(decorator: Decorator, appliances: Spot) -> None:
    """`appliances` is the counter with nothing above it."""
    _set_out_appliances(decorator, decorator.surfaces("kitchencounter", appliances)[0])
    _stock_cooking_side(decorator)
    _stock_washing_up(decorator)
    _set_out_fruit(decorator)
    _lay_table(decorator)
    crockery: list[Wish] = ["dishbowl", "mug", "mug", furniture.jars, decorator.pot_plant]
    decorator.hang_shelf(crockery, near=appliances.frame.origin, height=1.85)


def _middle_of(decorator: Decorator, name: str) -> Vector:
    members = (member for piece in decorator.plan.pieces for member in piece.taken_apart())
    return vector(next(member for member in members if member.name == name).model.bounds.mean(axis=0))


def _counter_by(decorator: Decorator, name: str) -> tuple[Tabletop, int]:
    """The stretch of counter that ends nearest to a piece, and which end that is."""
    middle = _middle_of(decorator, name)
    counter = min(decorator.surfaces("kitchencounter"), key=lambda top: top.reach_to(middle))
    return counter, counter.end_towards(middle)


def _set_out_appliances(decorator: Decorator, counter: Tabletop) -> None:
    for wish, inward in _APPLIANCES:
        counter.put_at_back(wish, counter.end, inward)
    counter.put_at_back("mug", -counter.end, 0)


def _stock_cooking_side(decorator: Decorator) -> None:
    """Between the fridge and the stove."""
    counter, fridge = _counter_by(decorator, "fridge")
    counter.put_at_back(furniture.blender, fridge, 0.14)
    counter.put_at_back(furniture.utensil_holder, -fridge, 0)
    counter.put_at_back(furniture.bottle, -fridge, 0.2)
    counter.put_at_back(choose(decorator.rng, ("condimentbottle", "chocolatesyrup")), -fridge, 0.5)
    for hob in decorator.surfaces("stove"):
        hob.put_at_back(furniture.pot, hob.end, 0.16)


def _stock_washing_up(decorator: Decorator) -> None:
    """A cutting board on one side of the sink, and the drainer on the dishwasher on its other side."""
    counter, sink = _counter_by(decorator, "sink")
    needed(counter.put(furniture.cutting_board, sink * (0.5 - counter.width / 2), 0.08, decorator.rng.uniform(-4, 4)))
    counter.put_at_back("dishwashingliquid", sink, 0)
    for top in decorator.surfaces("dishwasher"):
        near = top.end_towards(_middle_of(decorator, "sink"))
        top.put_at_back(furniture.dish_rack, -near, 0)
        top.put_at_back("washingsponge", near, 0)


def _set_out_fruit(decorator: Decorator) -> None:
    """On the island, if there is one, and else on the sideboard."""
    (sideboard,) = decorator.surfaces("sideboard")[:1]
    islands = [piece for piece in decorator.plan.pieces if piece.name == "kitchen_island"]
    top = Tabletop(decorator.plan, decorator.stock, islands[0].supports[0]) if islands else sideboard
    back = -min(top.depth / 2, 0.12)
    top.put(furniture.pineapple, top.end * (top.width / 2 - 0.1), back)
    top.put(groups.fruit_bowl(decorator.rng, decorator.stock), top.end * (top.width / 2 - 0.35), back)
    needed(top.put(furniture.bananas, top.end * (top.width / 2 - 0.62), back, decorator.rng.uniform(0, 360)))
    sideboard.put_at_back(furniture.jars if islands else furniture.vase, -top.end, 0)


def _lay_table(decorator: Decorator) -> None:
    """Two places at one end, with wine between them; a third, not yet laid; and tea at the other end."""
    plan, stock = decorator.plan, decorator.stock
    mat, fork, napkin = map(plan.make, (furniture.place_mat, furniture.fork, furniture.napkin))
    forks = moved((fork,), -_CUTLERY_X_M)
    knife = moved(groups.lengthwise(stock("cutleryknife")), _CUTLERY_X_M)
    laid = groups.on_mat(mat, stock("plate"), forks, knife) + moved(stock("wineglass"), 0.17, 0, -0.24)
    bare = groups.on_mat(mat, moved(forks, -0.02)) + moved((napkin,), -0.29)
    for table in decorator.surfaces("kitchentable"):
        x = table.end * (table.width / 2 - _SETTING_FROM_END_M)
        for side, yaw_deg in ((1, 0), (-1, 180)):
            table.put(laid, x, side * table.depth, yaw_deg)
        table.put(bare, x - table.end * _SETTING_PITCH_M, table.depth)
        table.put(furniture.bottle, x, 0)
        table.put("condimentshaker", x - table.end * 0.3, 0)
        table.put(furniture.teapot, -table.end * (table.width / 2 - 0.16), -0.22, decorator.rng.uniform(0, 360))
        table.put("mug", -table.end * table.width, -table.depth)
        table.put("mug", -table.end * (table.width / 2 - 0.36), -0.4, 150)
