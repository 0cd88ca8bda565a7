"""Propose, check, render and verify one matched set, or one training image."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice, takewhile

from ocdgen.backends.interface import Backend, Frame, Quality, Rejected, require
from ocdgen.conditions import Base, Condition, Draft, conditions_for
from ocdgen.conditions.condition import Place
from ocdgen.conditions.no_context import without_context
from ocdgen.config import Config
from ocdgen.measures import Appearance, Mask, measure
from ocdgen.planning.checks import Shot, check_frame, check_geometry, check_has_context
from ocdgen.planning.viewpoints import base_camera, can_be_small, off_centre
from ocdgen.seeding import Rng, choose, stream

REDRAWS = 4
"""Instances to try before a set counts as a shortfall."""
PATIENCE = 10
"""Usable bases to pass over before settling for one more missing or second-best image."""
SUPPORT_PATIENCE = 30
"""Attempts on one kind of support before another is drawn, so that easy kinds do not take every set."""
CONTEXT_UNTIL, IDEAL_UNTIL, SIZE_BIN_UNTIL = 0.4, 0.6, 0.8
"""Shares of the attempts after which each preference is dropped: a full view, ideal shots, the small bin."""
OVERTIME = 3
"""Times `max_attempts` to go on for, when the only bases found have room for no size factor."""
MAX_FAILED_RENDERS = 8
"""For each instance."""

Candidate = tuple[Base, dict[Condition, Shot], dict[Condition, Iterator[Shot]]]
"""A base, its first shots, and the searches that give further ones."""


@dataclass(frozen=True)
class Job:
    """A matched set of `test`, or an image of `train` or `val`."""

    split: str
    class_name: str
    index: int
    apartments: tuple[int, ...]
    """The one to use, then others for when the set cannot be made there."""
    small: bool
    """Whether to aim for the small size bin, if the instance can look that small."""

    @property
    def id(self) -> str:
        return f"{self.split}-{self.class_name}-{self.index:05d}"


@dataclass(frozen=True, eq=False)
class Picture:
    """A shot that was rendered and passed every check."""

    condition: str
    variant: str
    shot: Shot
    frame: Frame
    appearance: Appearance


class Planner:
    """The search for one job's pictures. Its result depends on the job, the config and the backend alone."""

    def __init__(self, backend: Backend, config: Config, job: Job, quality: Quality = "fast") -> None:
        self._backend, self._config, self._job, self._quality = backend, config, job, quality
        self._conditions = conditions_for(config) if job.split == "test" else []
        self._failed_renders, self._last_fault = 0, ""
        self.rejections: Counter[str] = Counter()
        """By `variant: reason`."""

    def run(self) -> list[Picture]:
        """The pictures, `normal` first; none if the retries ran out."""
        for redraw in range(REDRAWS):
            try:
                draft = self._draft(redraw)
                if pictures := self._search(draft, redraw):
                    return pictures
            except Rejected as reason:
                self.rejections[f"set: {reason}"] += 1
        return []

    def gaps(self, pictures: Sequence[Picture]) -> list[str]:
        """The optional variants that the pictures lack."""
        made = {picture.variant for picture in pictures}
        return [condition.variant for condition in self._conditions if made and condition.variant not in made]

    def _stream(self, *purpose: int | str) -> Rng:
        return stream(self._config.seed, self._job.id, *purpose)

    def _draft(self, redraw: int) -> Draft:
        job, backend = self._job, self._backend
        # A new instance is cheap and a new apartment is not, so the first redraw stays in this one.
        apartment = job.apartments[max(redraw - 1, 0) % len(job.apartments)]
        target, rooms = (
            backend.target(job.class_name, job.split, job.index, redraw, apartment),
            backend.rooms(apartment),
        )
        draft = Draft(backend, self._config, self._config.object_classes()[job.class_name], target, rooms, job.index)
        for condition in self._conditions:
            condition.prepare(draft, self._stream(redraw, condition.variant))
        return draft

    def _search(self, draft: Draft, redraw: int) -> list[Picture]:
        self._failed_renders = 0
        for base, shots, searches in self._candidates(draft, redraw):
            if pictures := self._pictures(base, shots, searches):
                return pictures
            require(self._failed_renders < MAX_FAILED_RENDERS, f"too many pictures failed ({self._last_fault})")
        return []

    def _candidates(self, draft: Draft, redraw: int) -> Iterator[Candidate]:
        """Sets whose geometry holds, good ones first. Those that lack a whole condition come last."""
        passed_over, limit = 0, self._config.max_attempts
        lacking: list[Candidate] = []
        for attempt, base in self._bases(draft, redraw, lambda: OVERTIME * limit if lacking else limit):
            searches = {c: self._shots(c, base, self._stream(redraw, attempt, c.variant)) for c in self._conditions}
            deciding = {c: search for c, search in searches.items() if c.required or c.steers}
            flaws = len(deciding) if attempt >= IDEAL_UNTIL * limit else passed_over // PATIENCE
            shots = self._first_shots(deciding, flaws)
            if shots is None:
                continue
            if deciding and not shots:
                passed_over += 1
            elif {c.name for c in shots} == {c.name for c in deciding}:
                yield base, shots, searches
            elif len(lacking) < MAX_FAILED_RENDERS:
                lacking.append((base, shots, searches))
        yield from lacking

    def _bases(self, draft: Draft, redraw: int, limit: Callable[[], int]) -> Iterator[tuple[int, Base]]:
        """Usable `normal` shots, each with the number of its attempt."""
        config, object_class = self._config, draft.object_class
        rooms = [room for room in object_class.rooms if room in config.rooms or not config.rooms]
        places = draft.places(rooms, object_class.supports)
        require(bool(places), "no likely support fits")
        small = self._job.small and can_be_small(draft.target, config)
        for attempt in takewhile(lambda number: number < limit(), count()):
            if attempt % SUPPORT_PATIENCE == 0:
                kind = choose(self._stream(redraw, attempt, "support"), sorted({s.kind for _, s in places}))
            rng = self._stream(redraw, attempt, "base")
            place = choose(rng, [place for place in places if place[1].kind == kind])
            try:
                base = self._base(draft, place, small and attempt < SIZE_BIN_UNTIL * config.max_attempts, rng)
                if attempt < CONTEXT_UNTIL * config.max_attempts:
                    check_has_context(base.shot, config.resolution)
            except Rejected as reason:
                self.rejections[f"normal: {reason}"] += 1
            else:
                yield attempt, base

    def _base(self, draft: Draft, place: Place, small: bool, rng: Rng) -> Base:
        (room, support), training = place, self._job.split != "test"
        placement = draft.stand(place, rng.uniform(0, 360), rng)
        camera = base_camera(draft.target, placement, room.floor_y, small, training, self._config, rng)
        shot = Shot(draft.stage(room), placement, camera, support.kind)
        shot = off_centre(shot, rng) if training else shot
        check_geometry(shot, self._config)
        return Base(draft, shot, support)

    def _shots(self, condition: Condition, base: Base, rng: Rng) -> Iterator[Shot]:
        for _ in range(condition.attempts):
            try:
                shot = condition.propose(base, rng)
                check_geometry(shot, self._config)
                condition.check(shot, self._config)
            except Rejected as reason:
                self.rejections[f"{condition.variant}: {reason}"] += 1
            else:
                yield shot

    def _first_shots(self, searches: dict[Condition, Iterator[Shot]], flaws: int) -> dict[Condition, Shot] | None:
        """A shot for each condition that has one. None if a required one has none, and empty if more
        than `flaws` are missing or not ideal."""
        shots = {}
        for condition in sorted(searches, key=lambda c: (c.attempts, not c.required)):
            shot = next(searches[condition], None)
            if shot is None and condition.required:
                return None
            if shot is not None:
                shots[condition] = shot
            flaws -= shot is None or not condition.is_ideal(shot, self._config)
            if flaws < 0:
                return {}
        return shots

    def _pictures(
        self, base: Base, shots: dict[Condition, Shot], searches: dict[Condition, Iterator[Shot]]
    ) -> list[Picture]:
        """Render the set, drawing further shots for any that fail. Empty if a required image cannot be had."""
        normal = self._picture(None, base.shot, None)
        if normal is None or self._job.split != "test":
            return [normal] if normal else []
        isolated = self._isolated(normal)
        if isolated is None:
            return []
        pictures = [normal, isolated]
        for condition, search in searches.items():
            candidates, picture = chain([shots[condition]] if condition in shots else [], search), None
            for shot in islice(candidates, MAX_FAILED_RENDERS):
                picture = self._picture(condition, shot, normal.frame.mask if condition.same_silhouette else None)
                self._failed_renders += condition.required and not picture
                if picture or self._failed_renders >= MAX_FAILED_RENDERS:
                    break
            if picture:
                pictures.append(picture)
            elif condition.required:
                return []
        return pictures

    def _picture(self, condition: Condition | None, shot: Shot, silhouette: Mask | None) -> Picture | None:
        """The checked picture of a condition's shot, or of the base for None."""
        name, variant = (condition.name, condition.variant) if condition else ("normal", "normal")
        config = self._config
        if condition and condition.edit and not condition.edit.present:
            config = config.model_copy(update={"min_contrast": 0})
        try:
            if condition:
                condition.confirm(shot, config)
            frame = shot.stage.render(shot.placement, shot.camera, self._config.resolution, self._quality)
            appearance = check_frame(shot, frame, config, self._backend.record, silhouette)
        except Rejected as reason:
            self.rejections[f"{variant}: {reason}"] += 1
            self._failed_renders += condition is None
            self._last_fault = str(reason)
            return None
        return Picture(name, variant, shot, frame, appearance)

    def _isolated(self, normal: Picture) -> Picture | None:
        """Always judged on grey, so that the choice of background changes no other image."""
        isolated = isolate(normal)
        if isolated.appearance.contrast >= self._config.min_contrast:
            return isolated
        self.rejections["no-context: too faint"] += 1
        self._failed_renders += 1
        self._last_fault = "too faint"
        return None


def isolate(normal: Picture, noise: Rng | None = None) -> Picture:
    """The `no-context` picture that goes with a `normal` one."""
    image = without_context(normal.frame.image, normal.frame.mask, noise)
    frame = replace(normal.frame, image=image)
    return Picture("no-context", "no-context", normal.shot, frame, measure(image, frame.mask))
