"""Find out what kind of model a Hugging Face repository or folder holds, and load it."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto

from ocd_benchmarks.adapters.classifiers import HubClassifier, TimmClassifier, ZeroShotClassifier, checked_labels
from ocd_benchmarks.adapters.detectors import HubDetector
from ocd_benchmarks.adapters.interface import Adapter
from ocd_benchmarks.adapters.networks import loading
from ocd_benchmarks.adapters.vision_language import VisionLanguageModel
from ocd_benchmarks.devices import Hardware
from ocd_benchmarks.runs.targets import TargetSet
from ocd_models.zero_shot import quiet_transformers
from ocdgen.errors import OcdError, pick

NO_REMOTE_CODE: dict[str, Any] = {"trust_remote_code": False}
ZERO_SHOT_TYPES = ("clip", "siglip")


def hub_adapter(
    source: str,
    data: TargetSet,
    hardware: Hardware,
    *,
    labels: Sequence[str] | None = None,
    view: str | None = None,
    processor: Mapping[str, Any] | None = None,
) -> Adapter:
    """The adapter that the model's configuration calls for. Code in the repository is never run."""
    with loading(source), quiet_transformers():
        config = transformers.AutoConfig.from_pretrained(source, **NO_REMOTE_CODE)
        architecture, family = next(iter(config.architectures or ()), ""), config.model_type
        classifies, detects = "ForImageClassification" in architecture, _is_detector(architecture)
        if family == "timm_wrapper":
            _refuse(source, processor=processor)
            return TimmClassifier(source, data, hardware, labels)
        if classifies or detects:
            names = checked_labels(source, labels or _stored_labels(config), config.num_labels)
            images = transformers.AutoImageProcessor.from_pretrained(source, **NO_REMOTE_CODE)
            _configure(images, processor)
            net = _network(source, getattr(transformers, architecture))
            if detects:
                return HubDetector(source, net, images, names, hardware)
            return HubClassifier(source, net, images, names, data, hardware)
        if family in ZERO_SHOT_TYPES:
            _refuse(source, labels=labels, processor=processor)
            return ZeroShotClassifier(source, data, hardware, view)
        answers_questions = architecture == "BlipForQuestionAnswering"
        if answers_questions or family in modeling_auto.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
            _refuse(source, labels=labels)
            both = transformers.AutoProcessor.from_pretrained(source, **NO_REMOTE_CODE)
            if answers_questions or getattr(both, "chat_template", None):
                _configure(both.image_processor, processor)
                loader = "BlipForQuestionAnswering" if answers_questions else "AutoModelForImageTextToText"
                return VisionLanguageModel(source, _network(source, getattr(transformers, loader)), both, hardware)
    raise OcdError(
        f"{source} ({architecture or family}) is not an image classifier, a detector, SigLIP, CLIP, or a model that "
        "answers questions. Call it from a function of your own, with 'benchmarks run python'."
    )


def _is_detector(architecture: str) -> bool:
    """Detectors that need a text prompt are not in this list."""
    return architecture in modeling_auto.MODEL_FOR_OBJECT_DETECTION_MAPPING_NAMES.values()


def _stored_labels(config: Any) -> list[str] | None:
    labels = [config.id2label[index] for index in sorted(config.id2label)]
    return None if all(label.startswith("LABEL_") for label in labels) else labels


def _network(source: str, loader: Any) -> Any:
    net, report = loader.from_pretrained(source, output_loading_info=True, dtype=torch.float32, **NO_REMOTE_CODE)
    if missing := sorted(report["missing_keys"]):
        raise OcdError(f"{source} lacks the weights {missing[0]!r}, which would stay random. Give a complete model.")
    return net


def _configure(image_processor: Any, settings: Mapping[str, Any] | None) -> None:
    for name, value in (settings or {}).items():
        setattr(image_processor, pick("image processor setting", name, image_processor.to_dict()), value)


def _refuse(source: str, **options: Any) -> None:
    if given := [name for name, value in options.items() if value]:
        raise OcdError(f"--{given[0]} does not apply to {source}. Leave it out.")
