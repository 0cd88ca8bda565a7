"""Test a model from elsewhere: timm, the Hugging Face hub, or a function of the user's own."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocd_benchmarks.adapters.asking import REPLIES_FILE, Query, ask
from ocd_benchmarks.adapters.load import load_adapter
from ocd_benchmarks.adapters.marking import (
    Marker,
    check_box_form,
    checked_threshold,
    detection_details,
    unanswered_notes,
)
from ocd_benchmarks.adapters.names import naming_question
from ocd_benchmarks.adapters.python import Predict
from ocd_benchmarks.plain_values import whole
from ocd_benchmarks.recognition import folders
from ocd_benchmarks.recognition.recipes import Testing
from ocd_benchmarks.recognition.splits import checked, load_test
from ocd_benchmarks.runs.format import Run, make_run
from ocd_benchmarks.runs.label_sets import Labels, read_labels
from ocd_benchmarks.runs.showing import picture_key, seen_as
from ocd_benchmarks.runs.vocabulary import Vocabulary
from ocdgen.errors import OcdError, pick

ZERO_SHOT_MODELS = {"siglip": "google/siglip-base-patch16-224", "clip": "openai/clip-vit-base-patch32"}
PARTIAL_SCORES = "Some answers have no score for the true class, so there are no log-probabilities. Score every class."


def run_outside_model(
    source: str,
    model: str | Path | Predict,
    out: str | Path,
    testing: Testing | None = None,
    *,
    labels: Labels | None = None,
    question: str | None = None,
    threshold: float | None = None,
    processor: Mapping[str, Any] | None = None,
    batch_size: int | None = None,
    name: str | None = None,
    overwrite: bool = False,
) -> Run:
    """Have a model name every test target in every view, and write a run with its report.

    Replies are saved as they come, so calling again goes on where a stopped call was.

    Args:
        source: see `load_adapter`, also for `model` and `processor`.
        labels: what the model can answer: `coco`, `coco-stuff`, `imagenet`, a file with a label a line, or a list.
        question: for a model that reads one. It may hold `{classes}` and `{box}`.
        threshold: the lowest score at which a detector has found something; 0.5 by default.
    """
    testing, out = testing or Testing(), Path(out)
    test = load_test(testing)
    testing.views(test)  # Refuses wrong options before a download.
    lowest_score = checked_threshold(threshold)
    if batch_size is not None and (batch_size := whole("--batch-size", batch_size)) < 1:
        raise OcdError(f"--batch-size is {batch_size}. Give 1 or more.")
    hardware = {"device": testing.device, "mixed_precision": testing.mixed_precision}
    listed = None if labels is None else read_labels(labels)
    adapter = load_adapter(source, model, test, **hardware, labels=listed, view=testing.view, processor=processor)
    adapter.batch_size = batch_size or adapter.batch_size
    if question and not adapter.reads_questions:
        raise OcdError(f"{adapter.name} takes no questions. Leave out --question.")
    if threshold is not None and adapter.kind not in ("detector", "python"):
        raise OcdError(f"{adapter.name} is not a detector. Leave out --threshold.")
    vocabulary = Vocabulary(test, adapter.labels)
    test = checked(vocabulary.known_targets(), testing)
    views = testing.views(test, adapter.default_view)
    targets = [target for view in views for target in seen_as(test, view)]
    bare = not adapter.follows_instructions
    queries = [Query(target, naming_question(target, test, question, bare=bare)) for target in targets]
    job = {
        "model": adapter.identity,
        "test_data": hashlib.sha256("".join(map(picture_key, test.targets)).encode()).hexdigest()[:16],
        "views": [view.label for view in views],
        "question": question,
        "threshold": lowest_score,
    }
    with folders.claimed(out, job, overwrite=overwrite):
        replies = ask(adapter, queries, out, fresh=overwrite, show_progress=testing.show_progress)
        if adapter.kind == "python":
            check_box_form(targets, replies, lowest_score)
        marker = Marker(name or adapter.name, vocabulary, adapter.kind == "vision-language", lowest_score)
        answers = marker.mark(targets, replies)
        details = {**adapter.details, **{f"processor's {key}": value for key, value in (processor or {}).items()}}
        if adapter.reads_questions:
            details["question"] = question or queries[0].question
        details |= detection_details(replies, lowest_score)
        run = make_run(
            marker.subject,
            "model",
            test,
            answers,
            details=details,
            notes=unanswered_notes(answers) + [PARTIAL_SCORES] * marker.lacks_true_scores(targets, replies),
            choices=vocabulary.choices if all(reply.scores for reply in replies) else None,
            unnamed_classes=vocabulary.unknown,
            identity=adapter.identity,
            name_given=bool(name),
        )
        run = folders.finish(out, run)
        if adapter.may_change_unseen:
            (out / REPLIES_FILE).unlink()  # What a function loads or calls may have changed by the next run.
        return run


def run_zero_shot(
    family: str,
    out: str | Path,
    testing: Testing | None = None,
    *,
    weights: str | Path | None = None,
    view: str | None = None,
    name: str | None = None,
    overwrite: bool = False,
) -> Run:
    """Test `siglip` or `clip` with a prompt for each class. `weights` is another hub name or a folder."""
    testing, family = testing or Testing(), pick("zero-shot model", family, ZERO_SHOT_MODELS)
    testing = replace(testing, view=view or testing.view or "crop")
    model, name = weights or ZERO_SHOT_MODELS[family], name or f"{family}-{testing.view}"
    return run_outside_model("hf", model, out, testing, name=name, overwrite=overwrite)
