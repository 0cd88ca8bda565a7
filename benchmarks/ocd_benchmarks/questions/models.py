"""Put a task's questions to a model that runs here."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocd_benchmarks.adapters.asking import REPLIES_FILE, Query, ask
from ocd_benchmarks.adapters.interface import LOWEST_DETECTION_SCORE, Adapter, Reply
from ocd_benchmarks.adapters.load import load_adapter
from ocd_benchmarks.adapters.marking import DETECTION_THRESHOLD
from ocd_benchmarks.adapters.python import Predict
from ocd_benchmarks.questions import folders
from ocd_benchmarks.questions.format import QuestionRun, Response
from ocd_benchmarks.questions.marking import mark_responses
from ocd_benchmarks.questions.trials import Asking, Question
from ocd_benchmarks.runs.label_sets import read_labels
from ocd_benchmarks.runs.targets import TargetBox, TargetSet
from ocd_benchmarks.runs.vocabulary import Vocabulary
from ocdgen.errors import OcdError

NO_QUESTION = "(no question)"


def run_questions(
    source: str,
    model: str | Path | Predict,
    data: str | Path | TargetSet,
    asking: Asking,
    out: str | Path,
    *,
    labels: str | Path | None = None,
    threshold: float = DETECTION_THRESHOLD,
    processor: Mapping[str, Any] | None = None,
    batch_size: int | None = None,
    device: str = "auto",
    mixed_precision: str = "no",
    name: str | None = None,
    overwrite: bool = False,
    show_progress: bool = True,
) -> QuestionRun:
    """Ask a model every question of a task, and write a run with its report.

    Replies are saved as they come, so calling again goes on where a stopped call was.

    Args:
        source: see `load_adapter`, also for `model` and `processor`.
        data: a dataset's folder, or some of its targets.
        labels: what a detector can find: `coco`, `coco-stuff`, or a file with a label a line.
        threshold: the score from which a detector says yes.
    """
    out, data, templates = Path(out), asking.targets(data), asking.templates()
    listed = read_labels(labels) if labels else None
    hardware = {"device": device, "mixed_precision": mixed_precision}
    adapter = load_adapter(source, model, data, **hardware, labels=listed, processor=processor)
    adapter.batch_size = batch_size or adapter.batch_size
    _check_kind(adapter, asking.task)
    vocabulary = Vocabulary(data, adapter.labels)
    data = vocabulary.known_targets()
    bare = not adapter.follows_instructions
    questions = asking.questions(data, bare=bare) if adapter.reads_questions else _without_words(asking, data)
    job = {
        "task": asking.task,
        "model": adapter.identity,
        "test_data": [data.fingerprint(), len(data)],
        "view": asking.view.label,
        "questions": {asked: templates[asked].model_dump() for asked in asking.kinds},
        "threshold": threshold,
    }
    with folders.claimed_for(out, job, overwrite=overwrite):
        queries = [Query(_unpointed(question.target, asking.task), question.text) for question in questions]
        replies = ask(adapter, queries, out, fresh=overwrite, show_progress=show_progress)
        detects = any(reply.detections is not None for reply in replies)
        _check_replies(adapter, replies, asking.task)
        subject = name or adapter.name
        responses = [
            Response(subject, each.target.id, each.asked, each.wording, *_said(reply, each, vocabulary, threshold))
            for each, reply in zip(questions, replies, strict=True)
        ]
        details = {**adapter.details, **{f"processor's {key}": value for key, value in (processor or {}).items()}}
        if detects:
            details["says yes"] = f"if it finds the class anywhere, with a score of {threshold:g} or more"
        unasked = "It was not told the question. Give the function a `questions` parameter."
        run = mark_responses(
            subject,
            "model",
            asking.task,
            data,
            responses,
            details=details,
            notes=[*asking.notes(data), *([] if detects or adapter.reads_questions else [unasked])],
            view=asking.view,
            unnamed_classes=vocabulary.unknown,
        )
        run = folders.finish(out, run)
        if adapter.kind == "python":
            (out / REPLIES_FILE).unlink()  # What a function loads or calls may have changed by the next run.
        return run


def _check_kind(adapter: Adapter, task: str) -> None:
    able = ("vision-language", "python", *["detector"] * (task == "presence"))
    if adapter.kind not in able:
        others = "a vision-language model or a detector" if task == "presence" else "a vision-language model"
        raise OcdError(f"{adapter.name} is a {adapter.kind} model, which cannot answer --task {task}. Give {others}.")


def _check_replies(adapter: Adapter, replies: Sequence[Reply], task: str) -> None:
    if any(reply.scores or (reply.detections is not None and task != "presence") for reply in replies):
        raise OcdError(
            f"{adapter.name} gave scores or detections, which do not answer --task {task}. "
            'Return words, or {"answer": ..., "p_yes": ...}, for each image.'
        )


def _without_words(asking: Asking, data: TargetSet) -> list[Question]:
    """One trial an image, for a model that reads no question."""
    return [Question(target, asking.kinds[0], NO_QUESTION, "") for target in asking.shown(data)]


def _unpointed(target: TargetBox, task: str) -> TargetBox:
    """A function gets each picture's box, which must not tell it what is out of place."""
    assert target.image_size
    return replace(target, box=(0, 0, *target.image_size)) if task == "out-of-place" else target


def _said(
    reply: Reply, question: Question, vocabulary: Vocabulary, threshold: float
) -> tuple[str | None, float | None]:
    """The answer and P(yes). A detector's are its best score for the class, anywhere in the picture."""
    if reply.detections is None:
        return reply.text, reply.p_yes if question.asked in ("presence", "out-of-place") else None
    truth = question.target.class_name
    score = max(
        (found.score for found in reply.detections if truth in vocabulary.classes_named(found.label)), default=0
    )
    return "yes" if score >= threshold and score > 0 else "no", max(score, LOWEST_DETECTION_SCORE)
