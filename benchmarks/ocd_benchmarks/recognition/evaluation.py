"""Test a checkpoint."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ocd_benchmarks.devices import Hardware, find_hardware, own_torch_state
from ocd_benchmarks.recognition import folders
from ocd_benchmarks.recognition.inference import Feeder, infer, model_errors
from ocd_benchmarks.recognition.labels import SharedClasses, share_classes
from ocd_benchmarks.recognition.recipes import Testing
from ocd_benchmarks.recognition.splits import checked, hold_out, load_test, without_seen_images
from ocd_benchmarks.recognition.subjects import Subject, checkpoint_file, checkpoint_subject
from ocd_benchmarks.runs.format import Answer, Run, log_score, make_run
from ocd_benchmarks.runs.jobs import JOB_FILE
from ocd_benchmarks.runs.showing import picture_key, seen_as
from ocd_benchmarks.runs.targets import TargetBox, TargetSet, short_hash
from ocd_models.crtnet import CRTNet
from ocd_models.weights import describe_file
from ocdgen.errors import OcdError
from ocdgen.files import read_json

TEST_BATCH = 8


def evaluate_checkpoint(
    checkpoint: str | Path,
    out: str | Path,
    testing: Testing | None = None,
    *,
    labels: str | Path | None = None,
    ablation: str | None = None,
    threshold: float | None = None,
    name: str | None = None,
    overwrite: bool = False,
) -> Run:
    """Test our checkpoint or the authors', and write a run with its report.

    Images that the checkpoint was trained or selected on are left out, and counted.

    Args:
        labels: for the authors' files, which name no classes: the COCO file that they were trained on, or
            a text file with a class a line.
        ablation: `target-only` or `unweighted`, to answer from one of CRTNet's branches.
        threshold: the uncertainty below which CRTNet answers from the crop alone. By default, the checkpoint's.
    """
    testing, path = testing or Testing(), checkpoint_file(Path(checkpoint))
    hardware, test = find_hardware(testing.device, testing.mixed_precision), load_test(testing)
    views = [view.label for view in testing.views(test)]
    with model_errors(), own_torch_state(hardware.device):
        subject = checkpoint_subject(path, labels, ablation=ablation, threshold=threshold, name=name)
        test = checked(share_classes(subject.labels, test.classes).restrict(test), testing)
        if subject.seen_images is None:
            _refuse_its_training_data(path, test)
        test = without_seen_images(test, subject.seen_images)
        job = {"checkpoint": describe_file(path), "labels": subject.labels, "ablation": ablation}
        job |= {key: subject.details.get(key) for key in ("answer", "uncertainty threshold")}
        job |= {"test_data": content_hash(test), "views": views}
        with claimed_together(hardware, Path(out), job, overwrite):
            run = answer_all(subject, test, hardware, testing)
            return folders.finish(Path(out), run) if hardware.is_main_process else run


def _refuse_its_training_data(checkpoint: Path, test: TargetSet) -> None:
    """A checkpoint of 0.1.1 lists no images, but the job beside it knows its training and val data as wholes."""
    trained_on = []
    with suppress(OcdError, KeyError, TypeError):
        trained_on = read_json(checkpoint.with_name(JOB_FILE), limit_mb=1)["training_data"]
    parts = [test]
    with suppress(OcdError):  # One image cannot have been split.
        parts += hold_out(test)
    if any(content_hash(part) in trained_on for part in parts):
        raise OcdError(f"Every test image of {test.source} was used in training. Give --data other images.")


def answer_all(subject: Subject, test: TargetSet, hardware: Hardware, testing: Testing) -> Run:
    """The subject's answer to every checked target in every view, among the classes that it shares with the data."""
    model, shared = subject.model.to(hardware.device), share_classes(subject.labels, test.classes)
    feeder = Feeder(model, hardware, cache=subject.cache, show_progress=testing.show_progress)
    answers: list[Answer] = []
    outputs: dict[str, tuple[np.ndarray, float | None]] = {}
    arrays: dict[str, np.ndarray] = {}
    for view in testing.views(test):
        targets = seen_as(test, view)
        keys = [picture_key(target) for target in targets]
        if unseen := {key: target for key, target in zip(keys, targets, strict=True) if key not in outputs}:
            asked = list(unseen.values()) if answers else targets
            feed = feeder(asked, "test")
            results = infer(model, hardware, feed, asked, TEST_BATCH, show_progress=testing.show_progress)
            confidences = results["confidence"].tolist() if "confidence" in results else [None] * len(asked)
            pooled = shared.pool(results["logits"], subject.labels)
            outputs |= zip(unseen if answers else keys, zip(pooled, confidences, strict=True), strict=True)
            if "attention" in results and not answers:
                arrays["attention"] = results["attention"].astype(np.float16)
                arrays["ids"] = np.array([target.id for target in targets[: len(results["attention"])]])
        answers += [_answer(subject.name, t, shared, *outputs[key]) for key, t in zip(keys, targets, strict=True)]
    if isinstance(model, CRTNet):
        arrays["position_similarity"] = model.position_similarity().cpu().numpy()
    return make_run(
        subject.name,
        "model",
        test,
        answers,
        details={**subject.details, "classes to choose from": len(shared.names)},
        notes=subject.notes,
        arrays=arrays,
        choices=len(shared.names),
        unnamed_classes=[name for name in test.classes if name not in shared.of_class],
        identity=subject.identity,
        name_given=subject.name_given,
    )


def _answer(
    name: str, target: TargetBox, shared: SharedClasses, probabilities: np.ndarray, confidence: float | None
) -> Answer:
    choice, label = shared.names[probabilities.argmax()], shared.of_class[target.class_name]
    true_score = float(probabilities[shared.names.index(label)])
    return Answer(
        name,
        target.id,
        choice,
        choice == label,
        label,
        probability=round(float(probabilities.max()), 5),
        confidence=None if confidence is None else round(confidence, 5),
        true_score=round(true_score, 5),
        log_probability=log_score(true_score),
        view=target.view,
        matched=target.matched,
    )


def content_hash(data: TargetSet) -> str:
    """Changes with any pixel, box or class of checked targets."""
    facts = [(target.image_hash, target.box, target.class_name, target.condition) for target in data.targets]
    return short_hash(facts)


@contextmanager
def claimed_together(hardware: Hardware, out: Path, job: Mapping[str, Any], overwrite: bool) -> Iterator[None]:
    """The main process claims the folder, and the others wait until it has."""
    job = {**job, "mixed_precision": hardware.mixed_precision}
    with folders.claimed(out, job, overwrite=overwrite) if hardware.is_main_process else nullcontext():
        hardware.wait_for_everyone()
        yield
