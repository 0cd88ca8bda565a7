"""The planner's rule: pick a home, then a view; keep the best of a bounded number of candidates.

A requirement raises `Rejected`: see `checks`, and each condition's `check`. A preference has a weight: see
`preferences`. The result depends on the job, the config and the backend alone.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from ocdgen.backends.interface import Backend, Quality, Rejected, require
from ocdgen.config import Config
from ocdgen.planning import light
from ocdgen.planning.condition import Condition
from ocdgen.planning.homes import homes_for
from ocdgen.planning.job import INSTANCES, Job
from ocdgen.planning.pictures import Darkroom, Picture
from ocdgen.planning.preferences import FORECASTS, SOME_SIZE, Preference, cost
from ocdgen.planning.ranking import Judgement, best_first
from ocdgen.planning.search import Option, Search, Vantage, complete, judge, proposals
from ocdgen.planning.shots import Base, Draft

VIEWS_COMPLETED, VIEWS_COMPARED = 60, 4
"""The best views of a home for which misplaced shots are sought, and how many with such shots are compared."""
TOLERATED_COST = 5
"""If a view's misplaced shots add no more than this, no other view is tried."""
CANDIDATES_DRAWN = 4
"""For each instance: if so many candidates fail as pictures, the instance is given up."""
TAKES, TAKES_FOR_LIGHT = 6, 2
"""Shots of one condition to draw until one passes its checks, and passing ones until one is lit like `normal`."""

Candidate = Sequence[Vantage]
"""The views that stand or fall together: one, or in the swap design two."""


@dataclass(frozen=True, eq=False)
class PlannedSet:
    darkroom: Darkroom
    pictures: list[Picture]
    """`normal` first."""
    gaps: list[str]
    """The optional variants that did not fit."""
    unmet: list[str]
    """The preferences that it misses, as `variant: what is so`."""


class Planner:
    patience = 6
    """Views of a home to try for each point of cost that is conceded."""
    redraws = INSTANCES
    """Fresh starts. Any beyond the job's instances take those in turn again, in further apartments."""

    def __init__(
        self,
        backend: Backend,
        config: Config,
        job: Job,
        conditions: Callable[[], Sequence[Condition]],
        quality: Quality = "fast",
    ) -> None:
        """`conditions` gives fresh ones each time, `normal` first, since each keeps choices for one instance."""
        self._backend, self._job, self._conditions, self._quality = backend, job, conditions, quality
        # Judging every set on grey keeps the choice of background from changing any other image.
        self._config = config.model_copy(update={"background": "grey"})
        self.rejections: Counter[str] = Counter()
        """By `variant: reason`."""

    def run(self) -> list[PlannedSet]:
        """The job's sets; none if the retries ran out."""
        for redraw in range(self.redraws):
            try:
                return self._first_that_draws(self._candidates(redraw))
            except Rejected as reason:
                self.rejections[f"set: {reason}"] += 1
        return []

    def _views_by_home(self, redraw: int) -> Iterator[Iterable[Candidate]]:
        search = self._search(self._job, redraw)
        sites = homes_for(search.draft)
        require(bool(sites), "no likely support fits")
        for site in sites:
            yield ([view] for view in search.views(site))

    def _candidates(self, redraw: int) -> Iterator[Candidate]:
        """The best of each few views. A home is left only when it has none to offer, or for `worth_another_home`."""
        last_resorts: list[tuple[Candidate, Iterator[Candidate]]] = []

        def while_worth_staying(shortlist: Iterator[Candidate]) -> Iterator[Candidate]:
            for candidate in shortlist:
                if any(preference.worth_another_home for view in candidate for preference in view.all_unmet):
                    last_resorts.append((candidate, shortlist))
                    return
                yield candidate

        for views in self._views_by_home(redraw):
            ranked = best_first(((each, self._judge(each)) for each in views), self.patience)
            yield from _completed(while_worth_staying(islice(ranked, VIEWS_COMPLETED)))
        for first, others in sorted(last_resorts, key=lambda resort: _shortcomings(resort[0])):
            yield from _completed(chain([first], others))

    def _judge(self, candidate: Candidate) -> Judgement:
        return judge(candidate)

    def _first_that_draws(self, candidates: Iterable[Candidate]) -> list[PlannedSet]:
        for count, candidate in enumerate(candidates, 1):
            try:
                return [self._draw(view) for view in candidate]
            except Rejected as reason:
                require(count < CANDIDATES_DRAWN, f"too many pictures failed ({reason})")
        raise Rejected("no view met the requirements")

    def _search(self, job: Job, redraw: int, without: tuple[str, ...] = ()) -> Search:
        backend, apartment = self._backend, self._job.apartment(redraw)
        instance = redraw % INSTANCES + INSTANCES * job.replaced
        target = backend.target(job.class_name, job.split, job.index, instance, apartment)
        draft = Draft(backend, self._config, target, backend.rooms(apartment), job.index, without)
        search = Search(job, redraw, draft, self._conditions(), self.rejections)
        for condition in search.conditions:
            condition.prepare(draft, search.stream(condition.variant))
        return search

    def _pair_id(self) -> str | None:
        """Readers that fix a column's type from one split need text in all of them, or in none."""
        return "" if self._config.design == "swap" else None

    def _draw(self, view: Vantage) -> PlannedSet:
        """Raises `Rejected` if a required image cannot be had."""
        job, base = view.search.job, view.base
        darkroom = Darkroom(base.draft, self._config, self._quality, job.id, job.split, base.home, self._pair_id())
        planned = PlannedSet(darkroom, [], [], [f"normal: {preference.unmet}" for preference in view.unmet])
        for condition in view.search.conditions:
            try:
                picture, unmet = self._best_take(planned, view, base, condition)
            except Rejected:
                if condition.required:
                    raise
                planned.gaps.append(condition.variant)
                continue
            planned.pictures.append(picture)
            planned.unmet.extend(f"{condition.variant}: {preference.unmet}" for preference in unmet)
            base = replace(base, settled={**base.settled, condition.variant: picture.shot})
        return planned

    def _best_take(
        self, planned: PlannedSet, view: Vantage, base: Base, condition: Condition
    ) -> tuple[Picture, list[Preference]]:
        """A checked picture of the condition, and what it leaves unmet, with its light now measured."""
        takes: list[tuple[Picture, list[Preference]]] = []
        fault = Rejected("no shot fits")
        for option in _options(view, base, condition):
            assert option.shot
            try:
                picture = planned.darkroom.checked_picture(condition, option.shot, planned.pictures)
            except Rejected as reason:
                self.rejections[f"{condition.variant}: {reason}"] += 1
                fault = reason
                continue
            matched = condition.lit_alike and planned.pictures
            unlike = list(light.unlike(picture.row, planned.pictures[0].row)) if matched else []
            by_geometry = [each for each in option.unmet if each not in FORECASTS]
            takes.append((picture, by_geometry + unlike))
            if not unlike or len(takes) == TAKES_FOR_LIGHT:
                break
        if not takes:
            raise fault
        return min(takes, key=lambda take: cost(take[1]))


def _completed(shortlist: Iterator[Candidate]) -> Iterator[Candidate]:
    while best := _best_completed(shortlist):
        yield best


def _best_completed(shortlist: Iterator[Candidate]) -> Candidate:
    """Of the first candidate that can be completed and the few after it; empty if there is none."""
    best: Candidate = ()
    compared = 0
    for candidate in shortlist:
        before = _cost(candidate)
        if complete(candidate, to_beat=_cost(best)):
            best = candidate
        compared += bool(best)
        if compared == VIEWS_COMPARED or _cost(best) <= before + TOLERATED_COST:
            break
    return best


def _options(view: Vantage, base: Base, condition: Condition) -> Iterator[Option]:
    """The shot that was chosen with the view, then fresh ones if the condition's proposals are random."""
    search = view.search
    for take in range(TAKES if proposals(condition, base.settled) > 1 else 1):
        option = view.options.get(condition) if take == 0 else None
        option = option or search.best_option(condition, base, search.stream(*view.key, condition.variant, take))
        if option is None or option.shot is None:
            return
        yield option


def _shortcomings(candidate: Candidate) -> tuple[bool, float]:
    """To choose between homes that all fall short. A set that lacks a whole condition comes after any other."""
    return any(SOME_SIZE in view.all_unmet for view in candidate), _cost(candidate)


def _cost(candidate: Candidate) -> float:
    return sum(view.cost for view in candidate) if candidate else math.inf
