"""Test a checkpoint."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import Accelerator

from ocd_benchmarks.recognition import folders
from ocd_benchmarks.recognition.inference import Feeder, infer, model_errors, start_accelerator
from ocd_benchmarks.recognition.labels import SharedClasses, paper_labels, share_classes
from ocd_benchmarks.recognition.recipes import READOUT_ABLATIONS, Testing
from ocd_benchmarks.recognition.sources.coco import read_coco
from ocd_benchmarks.recognition.splits import checked, load_test
from ocd_benchmarks.runs.format import Answer, Run, log_score, make_run
from ocd_benchmarks.runs.showing import picture_key, seen_as
from ocd_benchmarks.runs.targets import Target, TargetSet
from ocd_models.base import Recognizer
from ocd_models.checkpoints import Checkpoint, load_checkpoint
from ocd_models.crtnet import ABLATIONS, CRTNet
from ocd_models.weights import describe_file
from ocdgen.errors import OcdError, pick
from ocdgen.files import read_text

TEST_BATCH = 8


@dataclass(frozen=True)
class Subject:
    """A model ready for testing, with what its run will say about it."""

    name: str
    model: Recognizer
    labels: Sequence[str]
    details: Mapping[str, Any]
    notes: Sequence[str] = ()
    cache: bool = False


def evaluate_checkpoint(
    checkpoint: str | Path,
    out: str | Path,
    testing: Testing | None = None,
    *,
    labels: str | Path | None = None,
    ablation: str | None = None,
    name: str | None = None,
    overwrite: bool = False,
) -> Run:
    """Test our checkpoint or the authors', and write a run with its report.

    Args:
        labels: for the authors' files, which name no classes: the COCO file that they were trained on, or
            a text file with a class a line.
        ablation: `target-only` or `unweighted`, to answer from one of CRTNet's branches.
    """
    testing, path = testing or Testing(), checkpoint_file(Path(checkpoint))
    test = load_test(testing)
    with model_errors():
        subject = checkpoint_subject(path, labels, test, ablation=ablation, name=name)
        test = checked(share_classes(subject.labels, test.classes).restrict(test), testing)
        job = {"checkpoint": describe_file(path), "labels": subject.labels, "ablation": ablation}
        return _test_in_folder(subject, test, Path(out), testing, job, overwrite)


def checkpoint_file(path: Path) -> Path:
    """`path`, or the checkpoint in it if it is a run's folder."""
    return path / folders.CHECKPOINT if path.is_dir() else path


def checkpoint_subject(
    path: Path,
    labels: str | Path | None,
    test: TargetSet | None = None,
    *,
    ablation: str | None = None,
    name: str | None = None,
) -> Subject:
    """Load a checkpoint with its labels and its description."""
    loaded = load_checkpoint(checkpoint_file(path))
    model, stored = loaded.model, loaded.details
    names, notes = _labels(loaded, Path(labels) if labels else None, test, path)
    details = {
        "architecture": model.architecture,
        "backbone": model.options["backbone"],
        "weights": model.weights_source,
        "parameters": f"{sum(parameter.numel() for parameter in model.parameters()) / 1e6:.1f} M",
        **({"mixing": model.options["mixing"]} if isinstance(model, CRTNet) else {}),
        **stored.get("facts", {}),
    }
    if model.weights_source == "random":
        notes.append("The backbone started from random weights, not pretrained ones.")
    default = stored.get("name", f"crtnet-{path.stem}")
    if ablation:
        if not isinstance(model, CRTNet) or details.get("ablation", "none") != "none":
            raise OcdError(f"{path} is not a full CRTNet. Leave out --ablation.")
        details["ablation"] = pick("ablation of a trained model", ablation, READOUT_ABLATIONS)
        model.options |= ABLATIONS[details["ablation"]]
        default = default.replace("-full", "").replace("crtnet", f"crtnet-{details['ablation']}", 1)
    return Subject(name or default, model, names, details, notes, stored.get("cache", False))


def answer_all(subject: Subject, test: TargetSet, accelerator: Accelerator, testing: Testing) -> Run:
    """The subject's answer to every checked target in every view, among the classes that it shares with the data."""
    model, shared = subject.model.to(accelerator.device), share_classes(subject.labels, test.classes)
    feeder = Feeder(model, accelerator, cache=subject.cache, show_progress=testing.show_progress)
    answers: list[Answer] = []
    outputs: dict[str, tuple[np.ndarray, float | None]] = {}
    arrays: dict[str, np.ndarray] = {}
    for view in testing.views(test):
        targets = seen_as(test, view)
        keys = [picture_key(target) for target in targets]
        if unseen := {key: target for key, target in zip(keys, targets, strict=True) if key not in outputs}:
            asked = list(unseen.values()) if answers else targets
            feed = feeder(asked, "test")
            results = infer(model, accelerator, feed, asked, TEST_BATCH, show_progress=testing.show_progress)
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
        name_given=True,
    )


def _answer(
    name: str, target: Target, shared: SharedClasses, probabilities: np.ndarray, confidence: float | None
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
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


@contextmanager
def claimed_together(accelerator: Accelerator, out: Path, job: Mapping[str, Any], overwrite: bool) -> Iterator[None]:
    """The main process claims the folder, and the others wait until it has."""
    job = {**job, "mixed_precision": str(accelerator.mixed_precision)}
    with folders.claimed(out, job, overwrite=overwrite) if accelerator.is_main_process else nullcontext():
        accelerator.wait_for_everyone()
        yield


def _test_in_folder(
    subject: Subject, test: TargetSet, out: Path, testing: Testing, job: dict[str, Any], overwrite: bool
) -> Run:
    accelerator = start_accelerator(testing)
    job = {**job, "test_data": content_hash(test), "views": [view.label for view in testing.views(test)]}
    with claimed_together(accelerator, out, job, overwrite):
        run = answer_all(subject, test, accelerator, testing)
        return folders.finish(out, run) if accelerator.is_main_process else run


def _labels(
    loaded: Checkpoint, file: Path | None, test: TargetSet | None, path: Path
) -> tuple[Sequence[str], list[str]]:
    count = loaded.model.options["classes"]
    if loaded.labels:
        if file:
            raise OcdError(f"{path} names its own classes. Leave out --labels.")
        return loaded.labels, []
    if file:
        names = _read_labels(file)
        if len(set(names)) != count or len(names) != count:
            raise OcdError(f"{path} has {count} outputs, but {file} names {len(set(names))} classes. Check both.")
        return names, []
    assumed = "The checkpoint names no classes, so its outputs were taken to be {}. --labels says otherwise."
    if test and test.format not in ("ocdgen", "unrel") and len(test.classes) == count:
        return test.classes, [assumed.format(f"the categories of {test.source.name}, in their order")]
    if count == len(paper_labels()):
        return paper_labels(), [assumed.format("the paper's 15 COCO-Stuff classes, in the order of their ids")]
    raise OcdError(f"{path} names none of its {count} classes. Give its training annotations with --labels.")


def _read_labels(file: Path) -> list[str]:
    if file.suffix.lower() == ".json":
        return [category.name for category in read_coco(file).categories]
    return [line.strip() for line in read_text(file, limit_mb=1).splitlines() if line.strip()]
