"""Latin squares of matched sets, found by local search and integer programming.

A square is a group of sets and as many lists as there are conditions. Each set stands once in each
list, each time in another condition, so the square is counterbalanced on its own.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, LinearConstraint, linear_sum_assignment, milp
from scipy.sparse import csc_matrix, csr_matrix
from scipy.sparse.csgraph import maximum_bipartite_matching

from ocdgen.seeding import Rng

SWEEPS, MOST_SWEEPS = 60, 400
TEMPERATURE = 0.2
TOLL_STEP, TOLL_DECAY = 0.3, 0.98
SHORTLIST = 2400
"""About how many sets the search looks at for one square, so that its time does not grow with the dataset."""
ARRANGING_SWEEPS, ARRANGING_TOLL_STEP, ARRANGING_TOLL_DECAY = 200, 0.5, 0.9
BALANCE_WEIGHT = 0.3
"""Against a repeated room. A light weight lets sets pass through unbalanced lists on their way."""
TIE_BREAK = 0.05
SOLVER_SETS = 200
"""The solver takes seconds for a square from more sets than this, where swapping has enough to choose from."""
SWAP_ATTEMPTS = 4
NODE_LIMIT = 200
"""Bounds the solver by work rather than by time, so that a seed gives the same lists on a busy machine."""
COST_GAP = 0.5
"""Costs only steer towards little-used sets; proving a choice the cheapest takes far longer."""

PerSet = NDArray[np.float64]
Places = NDArray[np.intp]
RoomKey = tuple[int, str]
"""Apartment and room."""


@dataclass(frozen=True)
class Footprint:
    """What showing a set uses up."""

    group: str
    """A list holds at most one set of a group."""
    pair: str
    """And at most one of a pair. A set that has no partner is a pair of its own."""
    rooms: tuple[frozenset[RoomKey], ...]
    """By condition, the rooms that no other image of the same list may show."""
    gaps: frozenset[int] = frozenset()
    """The conditions of which the set has no image."""


class IntegerProgram:
    """A 0-1 program whose constraints are sums, each known by a key."""

    def __init__(self, variables: int) -> None:
        self.variables = variables
        self.members: dict[Hashable, list[int]] = defaultdict(list)
        self.limits: dict[Hashable, tuple[int, int]] = {}

    def count(self, variable: int, key: Hashable, low: int, high: int) -> None:
        """Add `variable` to the sum `key`, which must lie between `low` and `high`."""
        self.members[key].append(variable)
        self.limits[key] = (low, high)

    def solve(self, costs: PerSet) -> Places | None:
        """The variables that are 1 in a cheap solution, or None if none is found."""
        sums = [row for row, members in enumerate(self.members.values()) for _ in members]
        terms = [variable for members in self.members.values() for variable in members]
        matrix = csc_matrix((np.ones(len(terms)), (sums, terms)), shape=(len(self.members), self.variables))
        low, high = zip(*self.limits.values(), strict=True)
        result = milp(
            costs,
            constraints=LinearConstraint(matrix, low, high),
            integrality=np.ones(self.variables),
            bounds=Bounds(0, 1),
            options={"node_limit": NODE_LIMIT, "mip_rel_gap": COST_GAP},
        )
        return None if result.x is None else np.flatnonzero(result.x > 0.5)


class Pool:
    """The sets from which squares are drawn."""

    def __init__(self, candidates: Sequence[Footprint]) -> None:
        self.candidates = candidates
        self.lists = len(candidates[0].rooms)
        self.groups = np.unique([candidate.group for candidate in candidates], return_inverse=True)[1]
        self.pairs = np.unique([candidate.pair for candidate in candidates], return_inverse=True)[1]
        rooms = sorted({room for candidate in candidates for shown in candidate.rooms for room in shown})
        columns = {room: column for column, room in enumerate(rooms)}
        self.demand = np.zeros((len(candidates), len(rooms)))
        """(sets, rooms): in how many conditions a set shows a room."""
        for index, candidate in enumerate(candidates):
            for shown in candidate.rooms:
                self.demand[index, [columns[room] for room in shown]] += 1
        self._rarity = (self.demand @ (1 / self.demand.sum(axis=0))) ** 2 + 1e-12
        self._members = [np.flatnonzero(self.groups == group) for group in range(self.groups.max() + 1)]

    def most_sets(self) -> int:
        """The most sets that one list can hold, rooms aside. Each pair can stand for one of its groups."""
        edges = csr_matrix((np.ones(len(self.groups)), (self.groups, self.pairs)))
        return int((maximum_bipartite_matching(edges) >= 0).sum())

    def choose(self, length: int, costs: PerSet, including: int, rng: Rng) -> list[int] | None:
        """Cheap sets for one square: `length` of them, that show no room more often than there are lists.

        Swapping finds cheap sets quickly. The solver is slow to, but among few sets it finds what swapping misses.
        """
        is_small = len(costs) <= SOLVER_SETS
        for attempt in range(1 if is_small else SWAP_ATTEMPTS):
            shortlist = self._shortlist(max(SHORTLIST, 4 * length), costs, rng)
            if members := self._swap(length, costs / 2**attempt, including, shortlist, rng):
                return members
        return self._solve(length, costs, including) if is_small else None

    def _shortlist(self, size: int, costs: PerSet, rng: Rng) -> Places:
        """The cheapest sets of each group, and as many drawn at random, mostly for their rare rooms."""
        if len(costs) <= size:
            return np.arange(len(costs))
        if 2 * len(self._members) > size:
            cheapest = [np.argsort(costs, kind="stable")[: size // 2]]
        else:
            each = size // 2 // len(self._members)
            cheapest = [members[np.argsort(costs[members], kind="stable")[:each]] for members in self._members]
        drawn = np.argpartition(rng.exponential(size=len(costs)) / self._rarity, size // 2)[: size // 2]
        return np.unique(np.concatenate([*cheapest, drawn]))

    def _swap(self, length: int, costs: PerSet, including: int, shortlist: Places, rng: Rng) -> list[int] | None:
        """Replace one member at a time with the best set, under tolls that rise on overfull rooms."""
        if length == 1:
            return [including]
        members = np.full(length, including)
        load, tolls = self.demand[including].copy(), np.ones(self.demand.shape[1])
        free = np.ones(len(self._members), dtype=bool)
        free[self.groups[including]] = False
        halves = np.zeros(self.pairs.max() + 1)
        halves[self.pairs[including]] = 1
        groups, pairs, demand = self.groups[shortlist], self.pairs[shortlist], self.demand[shortlist]
        best: list[int] | None = None
        for sweep in range(MOST_SWEEPS):
            jitter = rng.gumbel(scale=TEMPERATURE * max(1 - sweep / SWEEPS, 0.1), size=len(shortlist))
            prices = costs[shortlist] - jitter
            for place in rng.permutation(np.arange(1, length)):
                if sweep:
                    load -= self.demand[members[place]]
                    free[self.groups[members[place]]] = True
                    halves[self.pairs[members[place]]] -= 1
                [options] = free.take(groups).nonzero()
                if not len(options):
                    return None
                # The overflow, less a term that all options share.
                overflow = np.maximum(demand.take(options, axis=0), self.lists - load) @ tolls
                clash = halves.take(pairs.take(options)) * (1 + sweep)
                members[place] = chosen = shortlist[options[(prices.take(options) + overflow + clash).argmin()]]
                load += self.demand[chosen]
                free[self.groups[chosen]] = False
                halves[self.pairs[chosen]] += 1
            fits = (load <= self.lists).all() and halves.max() == 1
            if fits and (best is None or costs[members].sum() < costs[best].sum()):
                best = members.tolist()
            if best and sweep >= SWEEPS:
                break
            tolls = np.where(load > self.lists, tolls + TOLL_STEP, tolls * TOLL_DECAY)
        return best

    def _solve(self, length: int, costs: PerSet, including: int) -> list[int] | None:
        program = IntegerProgram(len(costs))
        program.count(including, "including", 1, 1)
        for index, candidate in enumerate(self.candidates):
            program.count(index, "length", length, length)
            program.count(index, ("group", candidate.group), 0, 1)
            program.count(index, ("pair", candidate.pair), 0, 1)
            for shown in candidate.rooms:
                for room in sorted(shown):
                    program.count(index, ("room", room), 0, self.lists)
        chosen = program.solve(costs)
        return None if chosen is None else chosen.tolist()


def arrange(members: Sequence[Footprint], rng: Rng) -> Places | None:
    """(sets, lists): the condition of each set in each list, or None if rooms would repeat.

    Within a list, the conditions' counts differ by at most one, and the lists share the gaps evenly.
    """
    size = len(members[0].rooms)
    gaps = sum(len(member.gaps) for member in members)
    if not gaps and not any(any(member.rooms) for member in members):
        return np.add.outer(np.arange(len(members)), np.arange(size)) % size
    placed = _negotiate(members, rng)
    return _solve_arrangement(members) if placed is None else placed


def _negotiate(members: Sequence[Footprint], rng: Rng) -> Places | None:
    """Give one set at a time its cheapest order of conditions, under tolls that rise wherever a limit is broken."""
    size = len(members[0].rooms)
    rooms = sorted({room for member in members for shown in member.rooms for room in shown})
    columns = {room: column for column, room in enumerate(rooms, size + 1)}
    uses = np.zeros((len(members), size, size + 1 + len(rooms)))  # The columns: conditions, gaps, rooms.
    for index, member in enumerate(members):
        for condition, shown in enumerate(member.rooms):
            uses[index, condition, [condition, *(columns[room] for room in shown)]] = 1
            uses[index, condition, size] = condition in member.gaps
    fewest, most = np.zeros(uses.shape[2]), np.ones(uses.shape[2])
    fewest[:size], most[:size] = len(members) // size, math.ceil(len(members) / size)
    most[size] = math.ceil(uses[..., size].sum() / size)

    placed = np.add.outer(np.arange(len(members)), np.arange(size)) % size
    load = np.take_along_axis(uses, placed[..., None], axis=1).sum(axis=0)
    tolls = np.zeros_like(load)
    weights = np.where(np.arange(uses.shape[2]) < size, BALANCE_WEIGHT, 1)
    for _ in range(ARRANGING_SWEEPS):
        excess = np.sign(load - load.clip(fewest, most))
        if not excess.any():
            return placed
        tolls = tolls * ARRANGING_TOLL_DECAY + ARRANGING_TOLL_STEP * excess
        ties = rng.random((len(members), size, size)) * TIE_BREAK
        for index in rng.permutation(len(members)):
            load -= uses[index, placed[index]]
            prices = weights * (tolls + (load >= most) - (load < fewest))
            placed[index] = linear_sum_assignment(prices @ uses[index].T + ties[index])[1]
            load += uses[index, placed[index]]
    return None


def _solve_arrangement(members: Sequence[Footprint]) -> Places | None:
    size = len(members[0].rooms)
    gaps = sum(len(member.gaps) for member in members)
    fewest, most = len(members) // size, math.ceil(len(members) / size)
    shape = (len(members), size, size)
    program = IntegerProgram(int(np.prod(shape)))
    for variable, (member, column, condition) in enumerate(np.ndindex(shape)):
        program.count(variable, ("once a list", member, column), 1, 1)
        program.count(variable, ("once a condition", member, condition), 1, 1)
        program.count(variable, ("balance", column, condition), fewest, most)
        for room in sorted(members[member].rooms[condition]):
            program.count(variable, ("room", column, room), 0, 1)
        if condition in members[member].gaps:
            program.count(variable, ("gaps", column), 0, math.ceil(gaps / size))
        if member == 0 and column == condition:
            program.count(variable, "lists are interchangeable", size, size)
    placed = program.solve(np.zeros(program.variables))
    return None if placed is None else (placed % size).reshape(len(members), size)
