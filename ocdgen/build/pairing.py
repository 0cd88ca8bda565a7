"""Which classes swap scenes with which, in the swap design."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count, permutations

from ocdgen.catalog import ObjectClass
from ocdgen.planning.homes import is_odd_for, usual_kinds
from ocdgen.planning.swap import is_unlikely_for
from ocdgen.seeding import stream

STANDARDS = ((is_odd_for, 2.0), (is_unlikely_for, 2.5))
"""How out of place each partner must be in the other's home, and the greatest ratio of their lengths. The second is
for a class that the first leaves alone, such as the mug, for which no room is unusual."""

Partners = Mapping[str, list[str]]


def possible_partners(classes: Mapping[str, ObjectClass], lengths_m: Mapping[str, float]) -> Partners:
    """For each class, those of like size with which it can swap: each has a home where the other is out of place."""
    names = sorted(lengths_m)
    partners: dict[str, list[str]] = {name: [] for name in names}
    for is_out_of_place, max_ratio in STANDARDS:
        visits = {
            (name, host)
            for name, host in permutations(names, 2)
            if lengths_m[name] <= max_ratio * lengths_m[host]
            and any(is_out_of_place(classes[name], kind) for kind in usual_kinds(classes[host]))
        }
        for name in names:
            partners[name] = partners[name] or [other for other in names if {(name, other), (other, name)} <= visits]
    return partners


def rounds(partners: Partners, seed: int) -> Iterator[list[tuple[str, str]]]:
    """Endless rounds of pairs. Each round has every class that has a partner, and scarce partners more than once."""
    uses: Counter[str] = Counter()
    meetings: Counter[frozenset[str]] = Counter()
    for number in count():
        order = {name: rank for rank, name in enumerate(stream(seed, "pairs", number).permutation(sorted(partners)))}
        pairs: list[tuple[str, str]] = []
        waiting = {name for name in partners if partners[name]}
        while waiting:
            name = min(waiting, key=lambda each: (len(partners[each]), order[each]))
            ranks = [(b not in waiting, uses[b], meetings[frozenset((name, b))], order[b], b) for b in partners[name]]
            pair = (name, min(ranks)[-1])
            # The first of a pair sets the size bin, so the two take turns.
            pairs.append(pair[::-1] if number % 2 else pair)
            waiting -= set(pair)
            uses.update(pair)
            meetings[frozenset(pair)] += 1
        yield pairs
