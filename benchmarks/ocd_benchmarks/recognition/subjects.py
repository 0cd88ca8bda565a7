"""A checkpoint made ready for testing: its labels, its settings, and what a run will say about it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ocd_benchmarks.recognition.folders import CHECKPOINT
from ocd_benchmarks.recognition.labels import paper_labels
from ocd_benchmarks.recognition.recipes import READOUT_ABLATIONS
from ocd_benchmarks.recognition.sources.coco_file import read_coco
from ocd_benchmarks.recognition.sources.cut_and_paste import CUT_AND_PASTE_LABELS
from ocd_models.base import Recognizer
from ocd_models.checkpoints import Checkpoint, load_checkpoint
from ocd_models.crtnet import ABLATIONS, CRTNet
from ocd_models.weights import digest, to_json
from ocdgen.errors import OcdError, pick
from ocdgen.files import read_text


@dataclass(frozen=True)
class Subject:
    """A model ready for testing, with what its run will say about it."""

    name: str
    model: Recognizer
    labels: Sequence[str]
    details: Mapping[str, Any]
    notes: Sequence[str] = ()
    cache: bool = False
    seen_images: frozenset[str] | None = None
    """The pixel hashes of the images that it was trained or selected on, if the checkpoint records them."""
    identity: str = ""
    """A hash of all that decides its answers."""
    name_given: bool = False


def checkpoint_file(path: Path) -> Path:
    """`path`, or the checkpoint in it if it is a run's folder."""
    return path / CHECKPOINT if path.is_dir() else path


def checkpoint_subject(
    path: Path,
    labels: str | Path | None = None,
    *,
    ablation: str | None = None,
    threshold: float | None = None,
    name: str | None = None,
) -> Subject:
    """Load a checkpoint. See `evaluate_checkpoint` for the arguments."""
    loaded = load_checkpoint(checkpoint_file(path))
    model, stored = loaded.model, loaded.details
    names, notes = _labels(loaded, Path(labels) if labels else None, path)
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
    if stored.get("version") == 1 and model.options.get("shared_encoder") and stored.get("cache"):
        notes.append("Release 0.1.1 weakened a shared encoder's target features. Train it again, with --overwrite.")
    default = stored.get("name", f"crtnet-{path.stem}")
    if ablation:
        if not isinstance(model, CRTNet) or details.get("ablation", "none") != "none":
            raise OcdError(f"{path} is not a full CRTNet. Leave out --ablation.")
        details["ablation"] = pick("ablation of a trained model", ablation, READOUT_ABLATIONS)
        model.options |= ABLATIONS[details["ablation"]]
        default = default.replace("-full", "").replace("crtnet", f"crtnet-{details['ablation']}", 1)
    if threshold is not None:
        if not isinstance(model, CRTNet) or not 0 <= threshold <= 1:
            raise OcdError(f"--threshold is {threshold:g} for {model.architecture}. Only crtnet has one, from 0 to 1.")
        model.options["threshold"] = float(threshold)
    if "authors" in stored or model.options.get("threshold"):
        details |= {"answer": model.options["readout"], "uncertainty threshold": model.options["threshold"]}
    seen = frozenset(stored["seen_images"]) if "seen_images" in stored else None
    identity = hashlib.sha256(to_json({"weights": digest([model]), "labels": names, **model.options}).encode())
    cache = stored.get("cache", False)
    return Subject(name or default, model, names, details, notes, cache, seen, identity.hexdigest()[:16], bool(name))


def _labels(loaded: Checkpoint, file: Path | None, path: Path) -> tuple[Sequence[str], list[str]]:
    """The authors' outputs follow the categories of their training file. A test file's order says nothing."""
    count = loaded.model.options["classes"]
    if loaded.labels:
        if file:
            raise OcdError(f"{path} names its own classes. Leave out --labels.")
        return loaded.labels, []
    assumed = "The checkpoint names no classes, so its outputs were taken to be {}. --labels says otherwise."
    training_file = path.parent / loaded.details["authors"]["annotations"]
    if source := file or (training_file if training_file.is_file() else None):
        names = _read_labels(source)
        if len(set(names)) != count or len(names) != count:
            raise OcdError(f"{path} has {count} outputs, but {source} names {len(set(names))} classes. Check --labels.")
        return names, [] if file else [assumed.format(f"the categories of {source.name}, which its config names")]
    for what, published in (("OCD", paper_labels()), ("Cut-and-paste", CUT_AND_PASTE_LABELS)):
        if count == len(published):
            return published, [assumed.format(f"the authors' {count} classes for {what}, in their order")]
    raise OcdError(f"{path} names none of its {count} classes. Give its training annotations with --labels.")


def _read_labels(file: Path) -> list[str]:
    if file.suffix.lower() == ".json":
        return [category.name for category in read_coco(file, skip_invalid=True).categories.values()]
    return [line.strip() for line in read_text(file, limit_mb=1).splitlines() if line.strip()]
