"""The best of many candidates, without judging most of them in full."""

import heapq
import math
from collections.abc import Iterable, Iterator
from typing import TypeVar

from ocdgen.backends.interface import Rejected
from ocdgen.planning.preferences import Preference

T = TypeVar("T")
Judgement = Iterator[Preference]
"""It yields each preference that a candidate misses, cheapest to judge first, and may raise `Rejected` at any step."""
RESUMING_EFFORT = 2
"""Of taking a judgement up again, against 1 for starting one: its later steps are the slow ones."""


def best_first(judged: Iterable[tuple[T, Judgement]], patience: int, limit: float = math.inf) -> Iterator[T]:
    """The candidates that meet every requirement and cost less than `limit`, as they become acceptable.

    At first only a cost of 0 is acceptable, and one point more after the effort of `patience` candidates. A judgement
    is put aside as soon as it costs more than that, and is taken up again if nothing better comes.
    """
    waiting: list[tuple[int, int, T, Judgement]] = []
    fresh, effort = enumerate(judged), 0
    while True:
        if waiting and waiting[0][0] <= effort // patience:
            cost, order, candidate, judgement = heapq.heappop(waiting)
            spent = RESUMING_EFFORT
        elif following := next(fresh, None):
            cost, (order, (candidate, judgement)), spent = 0, following, 1
        elif waiting:
            effort = waiting[0][0] * patience
            continue
        else:
            return
        try:
            for missed in judgement:
                if (cost := cost + missed.weight) >= limit:
                    break
                if cost > effort // patience:
                    heapq.heappush(waiting, (cost, order, candidate, judgement))
                    break
            else:
                yield candidate
        except Rejected:
            pass
        effort += spent
