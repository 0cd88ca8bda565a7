"""Our checkpoints: safetensors with a config and labels. `load_checkpoint` takes the authors' too."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import safe_open
from torch import Tensor

from ocd_models import authors
from ocd_models.base import Recognizer
from ocd_models.catnet import CATNet
from ocd_models.crop import CropClassifier
from ocd_models.crtnet import CRTNet
from ocd_models.faster_rcnn import FasterRCNN
from ocd_models.weights import ModelError, digest_tensors, is_safetensors, load_all, read_tensors, to_safetensors

CHECKPOINT_VERSION = 2
METADATA_KEY = "ocd_models"
ARCHITECTURES: dict[str, Any] = {model.architecture: model for model in (CRTNet, CropClassifier, CATNet, FasterRCNN)}

VERSION_1_NORM_EPS = 1e-5


class Checkpoint(NamedTuple):
    """A loaded model, in evaluation mode."""

    model: Recognizer
    labels: tuple[str, ...] | None
    """The class of each output. The authors' files do not say."""
    details: dict[str, Any]
    """How it was trained. For the authors' files, `authors` holds their config; for our first format, `version`."""


def checkpoint_bytes(model: Recognizer, labels: Sequence[str], details: Mapping[str, Any]) -> bytes:
    """The content of a `.safetensors` file from which `load_checkpoint` rebuilds the model, offline."""
    record = {
        "version": CHECKPOINT_VERSION,
        "architecture": model.architecture,
        "options": model.options,
        "weights_source": model.weights_source,
        "labels": list(labels),
        "details": dict(details),
    }
    return to_safetensors(model.state_dict(), METADATA_KEY, record)


def load_checkpoint(path: str | Path) -> Checkpoint:
    """Load our `.safetensors` or the authors' `checkpoint_N.tar`. No code in the file is run."""
    path = Path(path)
    tensors = read_tensors(path)
    with torch.random.fork_rng([]):  # A new model draws its first weights.
        if authors.MARK not in tensors:
            return _from_ours(tensors, path)
        config = authors.read_config(path)
        return Checkpoint(authors.from_authors(tensors, path, config).eval(), None, {"authors": config._asdict()})


def _from_ours(tensors: Mapping[str, Tensor], path: Path) -> Checkpoint:
    try:
        record = _read_record(path)
        options, is_version_1 = record["options"], record["version"] == 1
        if is_version_1 and record["architecture"] == FasterRCNN.architecture:
            options["norm_eps"] = VERSION_1_NORM_EPS
        model = ARCHITECTURES[record["architecture"]](weights=None, **options)
        model.weights_source, labels, details = record["weights_source"], record["labels"], record["details"]
    except (KeyError, TypeError, json.JSONDecodeError):
        raise ModelError(
            f"{path} is not a recognition checkpoint. Give the model.safetensors of a run, "
            "or a checkpoint_N.tar of CRTNet's authors."
        ) from None
    if record.get("digest") not in (None, digest_tensors(tensors)):
        raise ModelError(f"{path} is damaged: its weights are not those that were saved. Copy it again.")
    load_all(model, _from_version_1(model, tensors) if is_version_1 else tensors, path)
    return Checkpoint(model.eval(), tuple(labels), details | ({"version": 1} if is_version_1 else {}))


def _read_record(path: Path) -> dict[str, Any]:
    if not is_safetensors(path):
        return {}
    with safe_open(path, "pt") as file:
        record = json.loads((file.metadata() or {})[METADATA_KEY])
    if record["version"] > CHECKPOINT_VERSION:
        raise ModelError(f"{path} has version {record['version']}, newer than this release. Upgrade ocdgen.")
    return record


def _from_version_1(model: Recognizer, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Version 1 kept one shift and gain in each encoder, whichever streams went through it."""
    names = {module: name for name, module in model.named_children()}
    moved = {
        f"scales.{stream}.{part}": tensors[old]
        for stream in model.scales
        for part in ("shift", "gain")
        if (old := f"{names[model.encoder_of(stream)]}.{part}") in tensors
    }
    return {**tensors, **moved}
