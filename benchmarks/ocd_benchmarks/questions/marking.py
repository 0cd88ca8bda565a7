"""From responses to a run. Every response gets a verdict, and none is dropped."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ocd_benchmarks.questions import pointing
from ocd_benchmarks.questions.format import IMAGE_MEASURES, QuestionRun, Response, trial_frame
from ocd_benchmarks.questions.reading import is_refusal, read_point, read_verdict
from ocd_benchmarks.questions.trials import PRESENCE_CONDITIONS, WHOLE
from ocd_benchmarks.questions.wordings import FOLLOW_UPS
from ocd_benchmarks.runs.format import Kind, make_info
from ocd_benchmarks.runs.targets import TargetBox, TargetSet
from ocd_benchmarks.runs.views import View
from ocd_benchmarks.runs.vocabulary import Vocabulary
from ocdgen.errors import OcdError

YES_FROM = 0.5
"""The P(yes), or the detector's score, from which a response with no words is a yes."""


def mark_responses(
    name: str,
    kind: Kind,
    task: str,
    data: TargetSet,
    responses: Iterable[Response],
    *,
    details: Mapping[str, Any] | None = None,
    notes: Sequence[str] = (),
    view: View | None = None,
    unnamed_classes: Sequence[str] = (),
) -> QuestionRun:
    """Join responses to the images of `task_targets`. Several subjects may answer one, and need not answer all."""
    targets, vocabulary, rows = {target.id: target for target in data.targets}, Vocabulary(data), []
    for response in responses:
        if response.id not in targets:
            raise OcdError(f"{data.source} has no {task} trial {response.id!r}. Give the dataset that was used.")
        rows.append(_trial(response, targets[response.id], vocabulary))
    trials = trial_frame(rows)
    answered = set(trials.condition[trials.asked == task])
    needed = PRESENCE_CONDITIONS if task == "presence" else ("normal",)
    if missing := [condition for condition in needed if condition not in answered]:
        raise OcdError(f"{name} has no answer yet to any {missing[0]} image, which --task {task} needs. Collect more.")
    about: dict[str, Any] = {"details": details, "notes": notes, "unnamed_classes": unnamed_classes}
    return QuestionRun(make_info(name, kind, data, task=task, view=view or WHOLE, **about), trials)


def _trial(response: Response, target: TargetBox, vocabulary: Vocabulary) -> dict[str, Any]:
    row = target.row
    assert row
    return {
        **{column: getattr(target, column) for column in ("set_id", "class_name", "condition", "dose", "dose_unit")},
        **{column: getattr(response, column) for column in ("subject", "id", "asked", "wording", "p_yes")},
        **{column: getattr(row, column) for column in ("room", *IMAGE_MEASURES)},
        "pair_id": row.pair_id or "",
        "apartment": str(row.apartment),
        "answer": response.answer or "",
        "verdict": _verdict(response, target, vocabulary),
        **({} if response.asked == "presence" else pointing.baselines(row)),
    }


def _verdict(response: Response, target: TargetBox, vocabulary: Vocabulary) -> str:
    answer, row = (response.answer or "").strip(), target.row
    assert row
    if not answer:
        if response.p_yes is None or response.asked in FOLLOW_UPS:
            return "missing"
        return "yes" if response.p_yes >= YES_FROM else "no"
    if response.asked == "presence":
        return read_verdict(answer, lambda clause: target.class_name in vocabulary.classes_in(clause))
    if response.asked == "out-of-place":
        return read_verdict(answer)
    named, point = vocabulary.classes_in(answer), read_point(answer, row.width, row.height)
    if point and (response.asked == "where" or not named):
        return "right" if pointing.is_on_target(point, row) else "wrong"
    if target.class_name in named:
        return "right"
    if is_refusal(answer):
        return "refusal"
    return "unclear" if response.asked == "where" and not named else "wrong"
