"""Counterbalanced trial lists: as long as the rules allow, and together showing every image."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ocd_benchmarks.study.squares import Footprint, PerSet, Pool, RoomKey, arrange
from ocdgen.dataset.write_up import counted
from ocdgen.errors import OcdError
from ocdgen.records import CONDITIONS, Row
from ocdgen.seeding import Rng, stream
from ocdgen.terminal import progress

MAX_TRIALS = 600
ATTEMPTS = 5
REPEAT_COST = 0.3

Variants = list[list[Row]]
"""A set's images by condition: none, one, or one for each size factor or lift."""
Square = tuple[list[int], NDArray[np.intp]]
"""Sets, and (sets, lists) the condition that each has in each list."""


@dataclass(frozen=True)
class Rules:
    """What one participant may see. Two images of one set, or of one swap pair, are never allowed."""

    repeat_classes: bool = False
    repeat_rooms: bool = False
    trials: int | None = None
    """The length of a list; None asks for the longest."""


@dataclass(frozen=True)
class Design:
    """The lists, as image ids, and in plain sentences what limits them."""

    conditions: list[str]
    lists: list[list[str]]
    notes: list[str]


def design_lists(rows: Sequence[Row], rules: Rules, *, seed: int = 0, show_progress: bool = False) -> Design:
    """Lists with equally many trials of each condition, in which each set has each condition equally often.

    Lists come square by square, so any run of whole squares is counterbalanced too.
    """
    present = {row.condition for row in rows}
    conditions = [name for name in CONDITIONS if name in present] + sorted(present - set(CONDITIONS))
    sets = _group_sets(rows, conditions)
    pool = Pool([_candidate(variants, rules) for variants in sets])
    groups = pool.most_sets()
    lengths = _lengths(min(groups, MAX_TRIALS), len(conditions))
    if rules.trials is not None:
        lengths = [rules.trials] if rules.trials <= min(groups, MAX_TRIALS) else []
    for length in lengths:
        if squares := _cover(pool, length, stream(seed, "lists", length), show_progress):
            lists = [trials for square in squares for trials in _expand(square, sets) if trials]
            notes = [_limit(pool, rules, length, lengths[0]), *_caveats(sets, squares, conditions)]
            return Design(conditions, lists, notes)
    raise OcdError(
        f"The dataset does not allow balanced lists of {rules.trials} trials. "
        "Leave --trials out to get the longest, or allow --repeat-classes or --repeat-rooms."
    )


def rotate_doses(design: Design, rows: Sequence[Row], doses: int) -> tuple[list[list[str]], list[list[int]]]:
    """The lists once for each dose of blur or margin, and the dose of each of their trials.

    Every list mixes the doses evenly, within each condition too, and each of its images gets each dose in turn.
    """
    if doses == 1:
        return design.lists, []
    conditions = {row.id: row.condition for row in rows}
    lists = [sorted(trials, key=conditions.__getitem__) for trials in design.lists]
    turns = [(trials, turn) for trials in lists for turn in range(doses)]
    return [trials for trials, _ in turns], [[(turn + n) % doses for n in range(len(trials))] for trials, turn in turns]


def _group_sets(rows: Sequence[Row], conditions: list[str]) -> list[Variants]:
    sets: dict[str, Variants] = {}
    for row in sorted(rows, key=lambda row: (row.set_id, row.id)):
        sets.setdefault(row.set_id, [[] for _ in conditions])[conditions.index(row.condition)].append(row)
    return list(sets.values())


def _candidate(variants: Variants, rules: Rules) -> Footprint:
    def rooms(images: list[Row]) -> frozenset[RoomKey]:
        shown = (row for row in images if row.condition != "no-context" and not rules.repeat_rooms)
        return frozenset((row.apartment, row.room) for row in shown)

    first = next(row for images in variants for row in images)
    return Footprint(
        group=first.set_id if rules.repeat_classes else first.class_name,
        pair=first.pair_id or first.set_id,
        rooms=tuple(rooms(images) for images in variants),
        gaps=frozenset(index for index, images in enumerate(variants) if not images),
    )


def _lengths(most: int, conditions: int) -> list[int]:
    """Longest first: multiples of the number of conditions, then lists too short to hold them all."""
    return [length for length in range(most, 0, -1) if length % conditions == 0 or length < conditions]


def _cover(pool: Pool, length: int, rng: Rng, show_progress: bool) -> list[Square] | None:
    """Squares of `length` sets that use every set, or None if some set fits in none."""
    uses = np.zeros(len(pool.candidates))
    first = _next_square(pool, length, uses, rng)
    if first is None:
        return None
    squares = [first]
    uses[first[0]] += 1
    with progress(f"Fitting sets into lists of {length}", len(uses), done=length, show=show_progress) as advance:
        while not uses.all():
            square = _next_square(pool, length, uses, rng)
            if square is None:
                return None
            squares.append(square)
            advance(int((uses[square[0]] == 0).sum()))
            uses[square[0]] += 1
    return squares


def _next_square(pool: Pool, length: int, uses: PerSet, rng: Rng) -> Square | None:
    """A square of little-used sets. Those in crowded rooms or classes go first, as few fit in one square."""
    waiting = uses == 0
    by_room = pool.demand @ pool.demand[waiting].sum(axis=0) / pool.lists**2
    crowding = by_room + np.bincount(pool.groups, waiting)[pool.groups]
    costs = np.where(waiting, -crowding / crowding.max(), 1 + REPEAT_COST * uses)
    for attempt in range(ATTEMPTS):
        members = pool.choose(length, costs + attempt * rng.random(len(costs)), int(np.argmin(costs)), rng)
        if members is None:
            return None
        members = rng.permutation(members).tolist()
        placed = arrange([pool.candidates[index] for index in members], rng)
        if placed is not None:
            return members, placed
    return None


def _expand(square: Square, sets: list[Variants]) -> Iterator[list[str]]:
    """A square's lists, repeated until each size factor and lift has had its turn."""
    members, placed = square
    for turn in range(max(len(images) for index in members for images in sets[index])):
        for column in placed.T:
            earlier: Counter[int] = Counter()
            trials = []
            for index, condition in zip(members, column.tolist(), strict=True):
                if images := sets[index][condition]:
                    trials.append(images[(turn + earlier[condition]) % len(images)].id)
                    earlier[condition] += 1
            yield trials


def _limit(pool: Pool, rules: Rules, length: int, longest_tried: int) -> str:
    trials = counted(length, "trial")
    if rules.trials is not None:
        return f"The length of {trials} was set with --trials."
    conditions, groups, rooms = pool.lists, pool.most_sets(), pool.demand.shape[1]
    if length < longest_tried:
        return (
            f"Rooms limit a list to {trials}: a participant sees each room once, and the dataset's "
            f"{rooms} rooms gave no longer balanced lists. More apartments or --repeat-rooms lift the limit."
        )
    if groups > MAX_TRIALS:
        return f"A list holds at most {MAX_TRIALS} trials. Use --trials for shorter ones."
    rounded = f", rounded down to a multiple of {conditions} conditions" if length < groups else ""
    if groups < len(set(pool.groups)):
        return f"Swap pairs limit a list to {trials}: it shows one half of at most {counted(groups, 'pair')}{rounded}."
    if rules.repeat_classes:
        return f"Sets limit a list to {trials}: one for each of the {groups} sets{rounded}."
    return (
        f"Classes limit a list to {trials}: one for each of the {groups} classes{rounded}. "
        "More classes or --repeat-classes lift the limit."
    )


def _caveats(sets: list[Variants], squares: list[Square], conditions: list[str]) -> Iterator[str]:
    if len(squares[0][0]) % len(conditions):
        yield f"One list cannot hold the {len(conditions)} conditions equally; the lists together do."
    uses = Counter(index for members, _ in squares for index in members)
    if repeated := sum(count > 1 for count in uses.values()):
        yield (
            f"To fill the lists, {repeated} of the {len(sets)} sets are used more often than the rest (up to "
            f"{max(uses.values())} times), in every condition alike. Fewer --trials can even this out."
        )
    for index, condition in enumerate(conditions):
        if lacking := sum(not variants[index] for variants in sets):
            yield (
                f"{lacking} of the {len(sets)} sets have no {condition!r} image, "
                "so the lists that would show one are that much shorter."
            )
