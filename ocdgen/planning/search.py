"""The search for one instance's shots, by geometry and glances alone: nothing here draws a picture."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain

from ocdgen.backends.interface import Rejected
from ocdgen.planning import light, preferences
from ocdgen.planning.checks import check_position, check_sight
from ocdgen.planning.condition import Condition
from ocdgen.planning.homes import Site
from ocdgen.planning.job import Job
from ocdgen.planning.preferences import Preference, cost
from ocdgen.planning.ranking import Judgement, best_first
from ocdgen.planning.shots import Base, Draft, Shot
from ocdgen.planning.viewpoints import Viewpoint, draw_spot
from ocdgen.scene import Target
from ocdgen.seeding import Rng, stream

SMALL_VIEWS, SMALL_ATTEMPT_SHARE = 48, 0.4
"""A set that aims for the small size bin also tries nearer views after so many, or after this share of its attempts."""
ATTEMPTS_PER_SPOT = 150
"""An off-centre target keeps its spot in the frame for so long, or it would drift to the easy middle."""
SHOT_PATIENCE = 3
"""Proposals of one condition for one base, for each point of cost that is conceded."""


@dataclass(eq=False)
class Option:
    """A shot for one condition, and the preferences that it has been found to miss."""

    shot: Shot | None
    """None where an optional image does not fit."""
    unmet: tuple[Preference, ...] = ()

    def noting(self, missed: Judgement) -> Judgement:
        for preference in missed:
            self.unmet += (preference,)
            yield preference


@dataclass(frozen=True, eq=False)
class Vantage:
    """A base, and the search that found it."""

    search: "Search"
    base: Base
    key: tuple[int | str, ...]
    """Tells its random draws from every other view's."""
    unmet: tuple[Preference, ...] = ()
    options: dict[Condition, Option] = field(default_factory=dict)
    """What has been chosen for it so far."""

    @property
    def all_unmet(self) -> Iterator[Preference]:
        return chain(self.unmet, *(option.unmet for option in self.options.values()))

    @property
    def cost(self) -> int:
        return cost(self.all_unmet)

    def stream(self, condition: Condition) -> Rng:
        return self.search.stream(*self.key, condition.variant)


@dataclass(frozen=True, eq=False)
class Search:
    job: Job
    redraw: int
    draft: Draft
    conditions: Sequence[Condition]
    rejections: Counter[str]
    """It counts every failed proposal here, by `variant: reason`."""

    @property
    def deciding(self) -> list[Condition]:
        """The conditions that have a say in which base is chosen."""
        return [condition for condition in self.conditions if condition.required or condition.wanted]

    def stream(self, *purpose: int | str) -> Rng:
        return stream(self.draft.config.seed, self.job.id, self.redraw, *purpose)

    def views(self, site: Site, also_showing: Sequence[Target] = ()) -> Iterator[Vantage]:
        """Bases at a home where target and camera can be, from at most `max_attempts` proposals."""
        config, training = self.draft.config, self.job.split != "test"
        targets, found = (self.draft.target, *also_showing), 0
        wants_small = self.job.small and Viewpoint(targets, config, small=True).can_be_small()
        rng = self.stream(site.name, "views")
        for attempt in range(config.max_attempts):
            if attempt % ATTEMPTS_PER_SPOT == 0:
                spot = draw_spot(config, training, rng)
            only_small = found < SMALL_VIEWS and attempt < SMALL_ATTEMPT_SHARE * config.max_attempts
            small = wants_small and (only_small or attempt % 2 == 0)
            try:
                (room, support), placement = site.stand(self.draft, rng)
                camera = Viewpoint(targets, config, small, training, spot).camera(room, placement, rng)
                shot = Shot(self.draft.stage(room), placement, camera, support.kind)
                check_position(shot, config)
            except Rejected as reason:
                self.rejections[f"normal: {reason}"] += 1
                continue
            found += 1
            unmet = (preferences.SIZE_BIN,) if wants_small and not small else ()
            yield Vantage(self, Base(self.draft, shot, support, site.name), (site.name, attempt), unmet)

    def best_option(self, condition: Condition, base: Base, rng: Rng, allowance: float = math.inf) -> Option | None:
        """The best of a bounded number of shots. None if no usable one costs less than `allowance`."""

        def judged() -> Iterator[tuple[Option, Judgement]]:
            for _ in range(proposals(condition, base.settled)):
                with suppress(Rejected):
                    review = Review.of(self, condition, base, rng)
                    yield review.option, review.in_full()

        return next(best_first(judged(), SHOT_PATIENCE, allowance), None)

    @contextmanager
    def counting(self, condition: Condition) -> Iterator[None]:
        try:
            yield
        except Rejected as reason:
            self.rejections[f"{condition.variant}: {reason}"] += 1
            raise


@dataclass(frozen=True, eq=False)
class Review:
    """The judging of one shot, in rounds: those that are quick and reject the most come first."""

    search: Search
    condition: Condition
    base: Base
    shot: Shot
    option: Option

    @classmethod
    def of(cls, search: Search, condition: Condition, base: Base, rng: Rng) -> "Review":
        with search.counting(condition):
            shot = base.settled.get(condition.variant) or condition.propose(base, rng)
            if shot is not base.shot:
                check_position(shot, search.draft.config)
        return cls(search, condition, base, shot, Option(shot))

    def in_full(self) -> Judgement:
        yield from self.at_first_sight()
        self.by_own_rules()
        self.by_sight()
        yield from self.by_light()

    def at_first_sight(self) -> Judgement:
        yield from self.option.noting(self.condition.unmet(self.shot, self.search.draft.config))

    def by_own_rules(self) -> None:
        with self.search.counting(self.condition):
            self.condition.check(self.shot, self.search.draft.config)

    def by_sight(self) -> None:
        """The base is checked once, as `normal`, however many conditions show it."""
        if self.shot is not self.base.shot or self.condition is self.search.conditions[0]:
            with self.search.counting(self.condition):
                check_sight(self.shot, self.search.draft.config)

    def by_light(self) -> Judgement:
        config = self.search.draft.config
        if self.condition.lit_alike and self.search.job.split == "test":
            yield from self.option.noting(light.forecast_unmet(self.shot, self.base.shot, config.min_contrast))


def proposals(condition: Condition, settled: Mapping[str, Shot]) -> int:
    return 1 if condition.variant in settled else condition.attempts


def judge(views: Sequence[Vantage]) -> Judgement:
    """Judge views that stand or fall together by the images that follow from their bases with no further choice."""
    steps, reviews = _steps(views, random=False), []
    for view in views:
        yield from view.unmet
    for view, condition in steps:
        if condition.required:
            reviews.append(Review.of(view.search, condition, view.base, view.stream(condition)))
            view.options[condition] = reviews[-1].option
            yield from reviews[-1].at_first_sight()
    for review in reviews:
        review.by_own_rules()
    for review in reviews:
        review.by_sight()
    for review in reviews:
        yield from review.by_light()
    for view, condition in steps:
        if not condition.required:
            view.options[condition] = _option_or_gap(view, condition)
            yield from view.options[condition].unmet


def complete(views: Sequence[Vantage], to_beat: float) -> bool:
    """Choose the other shots of judged views: those whose proposals are random.

    False as soon as a required image is impossible, or their unmet preferences cost as much as `to_beat`.
    """
    for view, condition in _steps(views, random=True):
        if (allowance := to_beat - sum(each.cost for each in views)) <= 0:
            return False
        view.options[condition] = _option_or_gap(view, condition, allowance)
        if condition.required and view.options[condition].shot is None:
            return False
    return sum(view.cost for view in views) < to_beat


def _steps(views: Sequence[Vantage], random: bool) -> list[tuple[Vantage, Condition]]:
    steps = ((view, condition) for view in views for condition in view.search.deciding)
    return [(view, condition) for view, condition in steps if (proposals(condition, view.base.settled) > 1) == random]


def _option_or_gap(view: Vantage, condition: Condition, allowance: float = math.inf) -> Option:
    option = view.search.best_option(condition, view.base, view.stream(condition), allowance)
    return option or Option(None, (condition.wanted,) if condition.wanted else ())
