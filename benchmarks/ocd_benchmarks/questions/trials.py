"""Which images each task shows, and the questions that a model gets about them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ocd_benchmarks.questions.wordings import Asked, Templates, fill
from ocd_benchmarks.runs.generated import generated_targets
from ocd_benchmarks.runs.targets import Target, TargetSet
from ocd_benchmarks.runs.views import View
from ocdgen.dataset.reader import read_manifest
from ocdgen.errors import OcdError, pick

TASKS = ("presence", "out-of-place")
PLACES = {"likely": ("normal", "no-target"), "unlikely": ("co-occurrence", "no-target-co-occurrence")}
"""The conditions in which the object is present and absent, in each kind of place."""
PRESENCE_CONDITIONS = tuple(condition for pair in PLACES.values() for condition in pair)
NOT_VIOLATIONS = ("no-context", "likely-place", "no-target", "no-target-co-occurrence")
"""No object in a scene is out of place in these. Every other condition but `normal` counts as a violation."""
WHOLE = View("whole")
REMEDY = "Build one with 'ocdgen build-dataset --preset questions --out DIR'"


@dataclass(frozen=True)
class Question:
    """One wording of one question about one image."""

    target: Target
    asked: Asked
    wording: str
    text: str


def task_targets(folder: str | Path, task: str) -> TargetSet:
    """The images of a task, from a dataset's rows alone. A dataset that cannot serve the task is refused."""
    return for_task(generated_targets(folder), task)


def for_task(data: TargetSet, task: str) -> TargetSet:
    """As `task_targets`, of targets that are loaded already."""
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


def questions_about(
    targets: Sequence[Target], data: TargetSet, kinds: Sequence[Asked], templates: Templates
) -> list[Question]:
    """Every wording of each of `kinds`, about every target.

    A follow-up is asked of `normal` too: otherwise its being asked would give the answer away.
    """
    return [
        Question(target, asked, wording, f"{fill(wording, data.names[target.class_name])} {instruction}".strip())
        for target in targets
        for asked in kinds
        for instruction in [templates[asked].instruction]
        for wording in templates[asked].wordings
    ]


def _presence_targets(data: TargetSet) -> TargetSet:
    present = {target.condition for target in data.targets}
    if missing := [condition for condition in PRESENCE_CONDITIONS if condition not in present]:
        raise OcdError(
            f"--task presence needs {' and '.join(missing)} images, and {data.source} has none. {REMEDY}, "
            'or with controls = ["no-target", "no-target-co-occurrence"] in its config.'
        )
    data = data.keeping(target for target in data.targets if target.condition in PRESENCE_CONDITIONS)
    sets = defaultdict(set)
    for target in data.targets:
        if not _shows_the_absent_class(target):
            sets[target.set_id].add(target.condition)
    whole = [target for target in data.targets if len(sets[target.set_id]) == len(PRESENCE_CONDITIONS)]
    if not whole:
        raise OcdError(f"No set of {data.source} has all four trials of --task presence. {REMEDY}.")
    return data.keeping(whole, "{} images are left out, as their sets lack one of the four trials.")


def _shows_the_absent_class(target: Target) -> bool:
    row = target.row
    return bool(row and not row.has_target and any(each.name == row.class_name for each in row.objects))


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
