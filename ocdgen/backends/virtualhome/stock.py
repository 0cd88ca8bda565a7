"""What a player can supply: the objects that each apartment holds, and the classes that it can spawn."""

from collections.abc import Sequence

from ocdgen.backends.virtualhome.coordinates import MAX_UPRIGHT_TILT_DEG, tilt_deg
from ocdgen.backends.virtualhome.floorplan import FloorPlan, Unfurnished
from ocdgen.backends.virtualhome.graph import Graph, Node
from ocdgen.backends.virtualhome.objects import Specimen, Unusable, to_clear
from ocdgen.backends.virtualhome.simulator import Simulator
from ocdgen.catalog import FURNITURE_SUPPORTS, catalog

TEST_APARTMENTS = range(7)
TRIAL_APARTMENT = 0
PLAIN_HOLDERS = {*FURNITURE_SUPPORTS, "floor", "kitchencounterdrawer", "mousemat", "rug"}
"""An object on anything else is in a pile, a bowl or an oven, or on a shelf that is not surveyed."""

Flaws = tuple[int, bool, bool]


class Inventory:
    """It loads each apartment once to read its graph, and tries each spawn once."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self._unfurnished: set[int] = set()
        self._held: dict[tuple[int, str], list[tuple[Flaws, Node]]] = {}
        self._spawns: dict[str, bool] = {}

    def furnished(self, apartments: Sequence[int]) -> list[int]:
        return [number for number in apartments if self._plan(number)]

    def held(self, apartment: int, class_name: str) -> list[Node]:
        """One object for each of the apartment's prefabs of a class, those that stand best first."""
        return [node for _, node in self._ranked(apartment, class_name)]

    def best_count(self, apartment: int, class_name: str) -> int:
        """How many of the `subjects` stand as well as the first."""
        ranks = [flaws for flaws, _ in self._ranked(apartment, class_name)]
        return ranks.count(ranks[0]) if ranks else 1

    def subjects(self, apartment: int, class_name: str) -> list[Specimen]:
        """Those that the apartment holds, or else a new one."""
        return [Specimen(class_name, node.id) for node in self.held(apartment, class_name)] or [Specimen(class_name)]

    def subject_named(self, apartment: int, class_name: str, prefab: str) -> Specimen:
        ids = (node.id for node in self.held(apartment, class_name) if node.prefab == prefab)
        return Specimen(class_name, next(ids, None))

    def can_spawn(self, class_name: str) -> bool:
        """The released 2.3 player cannot load its furniture pack, and most classes have no other prefab."""
        if class_name not in self._spawns:
            try:
                self._spawns[class_name] = self._simulator.run(TRIAL_APARTMENT, Specimen(class_name), lambda _: True)
            except Unusable:
                self._spawns[class_name] = False
        return self._spawns[class_name]

    def _plan(self, apartment: int) -> FloorPlan | None:
        try:
            return None if apartment in self._unfurnished else self._simulator.plan(apartment)
        except Unfurnished:
            self._unfurnished.add(apartment)
            return None

    def _ranked(self, apartment: int, class_name: str) -> list[tuple[Flaws, Node]]:
        if (apartment, class_name) not in self._held:
            plan = self._plan(apartment)
            self._held[apartment, class_name] = self._rank(plan, class_name) if plan else []
        return self._held[apartment, class_name]

    def _rank(self, plan: FloorPlan, class_name: str) -> list[tuple[Flaws, Node]]:
        found = [
            (_flaws(plan.graph, node, room.kind), node)
            for room in plan.rooms
            for node in room.contents
            if node.class_name == class_name and node.is_placed
        ]
        best: dict[str, tuple[Flaws, Node]] = {}
        for flaws, node in sorted(found, key=lambda pair: pair[0]):
            if node.prefab not in best and self._can_single_out(plan.graph, node):
                best[node.prefab] = flaws, node
        return list(best.values())

    def _can_single_out(self, graph: Graph, node: Node) -> bool:
        try:
            to_clear(graph, Specimen(node.class_name, node.id), self._simulator.dialect.matches_by_id)
        except Unusable:
            return False
        return True


def _flaws(graph: Graph, node: Node, room: str) -> Flaws:
    """What counts against an object's own place as its `normal` one, gravest first."""
    stands_plainly = {holder.class_name for holder in graph.holders(node)} <= PLAIN_HOLDERS
    leans = tilt_deg(node.rotation) > MAX_UPRIGHT_TILT_DEG
    return -catalog()[node.class_name].usualness(room), not stands_plainly, leans
