"""Which images each task shows, and the questions that a model gets about them."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from ocd_benchmarks.questions.wordings import FOLLOW_UPS, Asked, Templates, fill, read_wordings
from ocd_benchmarks.reports.conditions import WITHOUT_TARGET
from ocd_benchmarks.runs.generated import generated_targets
from ocd_benchmarks.runs.showing import seen_as
from ocd_benchmarks.runs.targets import TargetBox, TargetSet
from ocd_benchmarks.runs.views import View
from ocdgen.catalog import taken_out_with
from ocdgen.dataset.reader import read_manifest
from ocdgen.errors import OcdError, pick
from ocdgen.scene import WORLD_VERSION

TASKS = ("presence", "out-of-place")
PLACES = {"likely": ("normal", "no-target"), "unlikely": ("co-occurrence", "no-target-co-occurrence")}
"""The conditions in which the object is present and absent, in each kind of place."""
PRESENCE_CONDITIONS = tuple(condition for pair in PLACES.values() for condition in pair)
NOT_VIOLATIONS = ("no-context", "likely-place", *WITHOUT_TARGET)
"""No object in a scene is out of place in these. Every other condition but `normal` counts as a violation."""
WHOLE = View("whole")
REMEDY = "Build one with 'ocdgen build-dataset --preset questions --out DIR'"


@dataclass(frozen=True)
class Question:
    """One wording of one question about one image."""

    target: TargetBox
    asked: Asked
    wording: str
    text: str


@dataclass(frozen=True)
class Asking:
    """What a model is asked, and how the images are shown."""

    task: str
    """`presence` or `out-of-place`."""
    wordings: str | Path | None = None
    """A TOML file of templates, which take the place of ours."""
    follow_up: str = "what"
    """`what` or `where`, after "Is anything out of place?"."""
    view: View = WHOLE

    def __post_init__(self) -> None:
        object.__setattr__(self, "task", pick("task", self.task, TASKS))
        object.__setattr__(self, "follow_up", pick("follow-up", self.follow_up, FOLLOW_UPS))
        check_view(self.task, [self.view])

    @property
    def kinds(self) -> tuple[Asked, ...]:
        return ("presence",) if self.task == "presence" else ("out-of-place", cast(Asked, self.follow_up))

    def templates(self) -> Templates:
        return read_wordings(self.wordings)

    def targets(self, data: str | Path | TargetSet) -> TargetSet:
        return task_targets(data, self.task)

    def shown(self, data: TargetSet) -> list[TargetBox]:
        return seen_as(data, self.view)

    def notes(self, data: TargetSet) -> list[str]:
        """That some images could not be given the same target pixels, though the view asks for them."""
        shown = self.shown(data) if self.view.same_target else []
        count = sum(not each.matched for each in shown if each.condition not in ("normal", *WITHOUT_TARGET))
        return [f"{count:,} images keep their own target pixels, as normal's do not fit them."] * bool(count)

    def questions(self, data: TargetSet, *, bare: bool = False) -> list[Question]:
        """Every wording of each question, about every target.

        The follow-up is asked of `normal` too: otherwise its being asked would give the answer away.

        Args:
            bare: leave out the instruction, for a model that was trained on questions alone.
        """
        templates, questions = self.templates(), []
        for target, asked in itertools.product(self.shown(data), self.kinds):
            for wording in templates[asked].wordings:
                text = f"{fill(wording, data.names[target.class_name])} {'' if bare else templates[asked].instruction}"
                questions.append(Question(target, asked, wording, text.strip()))
        return questions


def task_targets(data: str | Path | TargetSet, task: str) -> TargetSet:
    """The images of a task, from a dataset's folder or its targets. One that cannot serve the task is refused."""
    data = data if isinstance(data, TargetSet) else generated_targets(data)
    if data.format != "ocdgen":
        raise OcdError(f"--task {task} needs matched sets, and {data.source} has none. {REMEDY}.")
    return _presence_targets(data) if pick("task", task, TASKS) == "presence" else _out_of_place_targets(data)


def check_view(task: str, views: Sequence[View]) -> View:
    """The one view of a run, unless it would hide the answer or give it away."""
    view = views[0]
    if len(views) > 1:
        raise OcdError(f"--task {task} takes one view at a time. Give one --margin and one --blur, and compare runs.")
    if view.kind in ("masked", "context"):
        raise OcdError(f"--view {view.kind} hides whether the object is there. Leave it out for --task {task}.")
    if task == "out-of-place" and (view.kind != "whole" or view.blur):
        raise OcdError("--task out-of-place must not point at the target. Leave out --view, --margin and --blur.")
    return view


def _presence_targets(data: TargetSet) -> TargetSet:
    present = {target.condition for target in data.targets}
    if missing := [condition for condition in PRESENCE_CONDITIONS if condition not in present]:
        raise OcdError(
            f"--task presence needs {' and '.join(missing)} images, and {data.source} has none. "
            f"{_how_to_add(missing, data)}."
        )
    data = data.keeping(target for target in data.targets if target.condition in PRESENCE_CONDITIONS)
    sets = defaultdict(set)
    for target in data.targets:
        if not _shows_the_absent_class(target):
            sets[target.set_id].add(target.condition)
    whole = [target for target in data.targets if len(sets[target.set_id]) == len(PRESENCE_CONDITIONS)]
    if not whole:
        raise OcdError(f"No set of {data.source} has all four trials of --task presence. {REMEDY}.")
    reason = "their sets lack one of the four trials, or show something like the object where it should be absent"
    return data.keeping(whole, f"{{}} images are left out, as {reason}.")


def _how_to_add(conditions: Sequence[str], data: TargetSet) -> str:
    """A dataset of today's world grows by further controls. An older one must be built anew."""
    manifest = read_manifest(data.source)
    if manifest.samples or manifest.world_version != WORLD_VERSION or not set(conditions) <= set(WITHOUT_TARGET):
        return REMEDY
    controls = ",".join(dict.fromkeys([*manifest.config.get("controls", ()), *conditions]))
    return f"{REMEDY}, or run this one's build-dataset command again with --controls {controls}"


def _shows_the_absent_class(target: TargetBox) -> bool:
    """Or something that could be taken for it."""
    visible = {each.name for each in target.row.objects} if target.row else set()
    return target.condition in WITHOUT_TARGET and target.class_name in visible.union(*map(taken_out_with, visible))


def _out_of_place_targets(data: TargetSet) -> TargetSet:
    data = data.keeping(target for target in data.targets if target.condition not in NOT_VIOLATIONS)
    listed = all(target.row and target.row.objects for target in data.targets)
    if not listed or read_manifest(data.source).config.get("framing") != "off-centre":
        raise OcdError(
            f"--task out-of-place needs targets off centre and a list of visible objects, which {data.source} lacks. "
            f"{REMEDY}."
        )
    conditions = {target.condition for target in data.targets}
    if "normal" not in conditions or len(conditions) < 2:
        raise OcdError(f"--task out-of-place needs normal and a violation, and {data.source} lacks one. {REMEDY}.")
    return data
