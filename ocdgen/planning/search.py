"""The search for one instance's shots, by geometry and glances alone: nothing here draws a picture."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from ocdgen.backends.interface import Rejected
from ocdgen.planning import light, preferences
from ocdgen.planning.checks import check_geometry
from ocdgen.planning.condition import Condition
from ocdgen.planning.homes import Site
from ocdgen.planning.job import Job
from ocdgen.planning.preferences import Preference, cost
from ocdgen.planning.shots import Base, Draft, Shot
from ocdgen.planning.viewpoints import Viewpoint, draw_spot
from ocdgen.scene import Target
from ocdgen.seeding import Rng, stream

SMALL_VIEWS, SMALL_ATTEMPT_SHARE = 24, 0.4
"""A set that aims for the small size bin also tries nearer views after so many, or after this share of its attempts."""
ATTEMPTS_PER_SPOT = 150
"""An off-centre target keeps its spot in the frame for so long, or it would drift to the easy middle."""
OPTIONS_COMPARED = 12
"""Usable shots of one condition for one base, of which the best is kept."""


@dataclass(frozen=True, eq=False)
class Option:
    """A shot that meets every requirement, and the preferences that it does not meet."""

    shot: Shot | None
    """None where an optional image does not fit."""
    unmet: tuple[Preference, ...] = ()


@dataclass(frozen=True, eq=False)
class View:
    """A usable base, and the search that found it."""

    search: "Search"
    base: Base
    key: tuple[int | str, ...]
    """Tells its random draws from every other view's."""
    unmet: tuple[Preference, ...] = ()
    options: dict[Condition, Option] = field(default_factory=dict)
    """What has been chosen for it so far."""

    @property
    def cost(self) -> int:
        return cost(chain(self.unmet, *(option.unmet for option in self.options.values())))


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

    def views(self, site: Site, also_showing: Sequence[Target] = ()) -> Iterator[View]:
        """Bases at a home that meet the common requirements, from at most `max_attempts` proposals."""
        config, training = self.draft.config, self.job.split != "test"
        targets, found = (self.draft.target, *also_showing), 0
        wants_small = self.job.small and Viewpoint(targets, config, small=True).can_be_small()
        rng = self.stream(site.name, "views")
        for attempt in range(config.max_attempts):
            if attempt % ATTEMPTS_PER_SPOT == 0:
                spot = draw_spot(config, training, rng)
            small = wants_small and found < SMALL_VIEWS and attempt < SMALL_ATTEMPT_SHARE * config.max_attempts
            try:
                (room, support), placement = site.stand(self.draft, rng)
                camera = Viewpoint(targets, config, small, training, spot).camera(room, placement, rng)
                shot = Shot(self.draft.stage(room), placement, camera, support.kind)
                check_geometry(shot, config)
            except Rejected as reason:
                self.rejections[f"normal: {reason}"] += 1
                continue
            found += 1
            unmet = (preferences.SIZE_BIN,) if wants_small and not small else ()
            yield View(self, Base(self.draft, shot, support, site.name), (site.name, attempt), unmet)

    def best_option(self, condition: Condition, base: Base, rng: Rng, allowance: float = math.inf) -> Option | None:
        """The best of a bounded number of shots. None if no usable one costs less than `allowance`."""
        best = None
        for shot in islice(self._usable_shots(condition, base, rng), OPTIONS_COMPARED):
            if (unmet := _within(self._unmet(condition, shot, base), allowance)) is not None:
                best, allowance = Option(shot, unmet), cost(unmet)
            if allowance <= 0:
                break
        return best

    def _usable_shots(self, condition: Condition, base: Base, rng: Rng) -> Iterator[Shot]:
        settled, config = base.settled.get(condition.variant), self.draft.config
        for _ in range(proposals(condition, base.settled)):
            try:
                shot = settled or condition.propose(base, rng)
                if shot is not base.shot:
                    check_geometry(shot, config)
                condition.check(shot, config)
            except Rejected as reason:
                self.rejections[f"{condition.variant}: {reason}"] += 1
            else:
                yield shot

    def _unmet(self, condition: Condition, shot: Shot, base: Base) -> Iterator[Preference]:
        config = self.draft.config
        yield from condition.unmet(shot, config)
        if condition.lit_alike and self.job.split == "test":
            yield from light.forecast_unmet(shot, base.shot, config.min_contrast)


def proposals(condition: Condition, settled: Mapping[str, Shot]) -> int:
    return 1 if condition.variant in settled else condition.attempts


def complete(views: Sequence[View], to_beat: float) -> bool:
    """Choose a shot for each deciding condition of views that stand or fall together.

    False as soon as a required image is impossible, or their unmet preferences cost as much as `to_beat`.
    """
    steps = [(view, condition) for view in views for condition in view.search.deciding]
    for view, condition in sorted(steps, key=lambda step: proposals(step[1], step[0].base.settled)):
        if (allowance := to_beat - sum(each.cost for each in views)) <= 0:
            return False
        option = view.search.best_option(
            condition, view.base, view.search.stream(*view.key, condition.variant), allowance
        )
        if option is None and condition.required:
            return False
        view.options[condition] = option or Option(None, (condition.wanted,) if condition.wanted else ())
    return sum(view.cost for view in views) < to_beat


def _within(unmet: Iterator[Preference], allowance: float) -> tuple[Preference, ...] | None:
    """All of `unmet`, or None as soon as they cost as much as `allowance`, which spares judging the rest."""
    found: tuple[Preference, ...] = ()
    for preference in unmet:
        found += (preference,)
        if cost(found) >= allowance:
            return None
    return found
