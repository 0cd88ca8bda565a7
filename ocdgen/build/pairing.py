"""Which classes swap scenes with which, in the swap design."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import count

from ocdgen.catalog import ObjectClass
from ocdgen.planning.homes import is_odd_for, usual_kinds
from ocdgen.seeding import stream

MAX_SIZE_RATIO = 2.0
"""Between the lengths of two partners."""

Partners = Mapping[str, list[str]]


def possible_partners(classes: Mapping[str, ObjectClass], lengths_m: Mapping[str, float]) -> Partners:
    """For each class, those of like size with which it can swap: each has a home that is odd for the other."""

    def suits(name: str, host: str) -> bool:
        like_size = lengths_m[name] <= MAX_SIZE_RATIO * lengths_m[host]
        return like_size and any(is_odd_for(classes[name], kind) for kind in usual_kinds(classes[host]))

    names = sorted(lengths_m)
    return {a: [b for b in names if a != b and suits(a, b) and suits(b, a)] for a in names}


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
