"""Models that give each of their labels a score: classifiers from timm and transformers, and zero-shot models."""

from collections.abc import Sequence
from typing import Any

import timm
from PIL import Image
from timm.data import ImageNetInfo, infer_imagenet_subset, resolve_model_data_config
from timm.data.transforms import str_to_pil_interp
from torch import Tensor, nn

from ocd_benchmarks.adapters.interface import ModelKind, Reply
from ocd_benchmarks.adapters.names import is_hub_name
from ocd_benchmarks.adapters.networks import Network, loading
from ocd_benchmarks.devices import Hardware
from ocd_benchmarks.runs.label_sets import SAME_LABELS_SHARE
from ocd_benchmarks.runs.targets import TargetSet
from ocd_benchmarks.runs.vocabulary import Vocabulary
from ocd_models.zero_shot import ZeroShot
from ocdgen.errors import OcdError


class Classifier(Network):
    """Replies with the probabilities of those of its labels that are classes of the data."""

    kind: ModelKind = "classifier"
    default_view = "crop"
    batch_size = 8

    def __init__(
        self, source: str, net: nn.Module, labels: Sequence[str], data: TargetSet, hardware: Hardware, settings: Any
    ) -> None:
        vocabulary = Vocabulary(data, labels)
        self.labels = labels
        self._kept = [(index, label) for index, label in enumerate(labels) if vocabulary.classes_named(label)]
        super().__init__(source, net, hardware, [settings, self._kept])

    def logits(self, images: Sequence[Image.Image]) -> Tensor:
        """(B, labels)."""
        raise NotImplementedError

    def replies(self, images: Sequence[Image.Image], questions: Sequence[str]) -> list[Reply]:
        replies = []
        for probabilities in self.finite(self.logits(images)).softmax(1).tolist():
            scores = dict.fromkeys((label for _, label in self._kept), 0.0)
            for index, label in self._kept:
                scores[label] += probabilities[index]
            replies.append(Reply(scores=scores))
        return replies


class TimmClassifier(Classifier):
    """A timm model by its name, its repository on the hub, or its folder."""

    def __init__(self, source: str, data: TargetSet, hardware: Hardware, labels: Sequence[str] | None = None) -> None:
        place = "local-dir:" if not is_hub_name(source) else "hf-hub:" if "/" in source and ":" not in source else ""
        with loading(source):
            net: Any = timm.create_model(place + source, pretrained=True)
        self._config, stored = resolve_model_data_config(net), net.pretrained_cfg
        if not labels and not stored.get("label_names") and (subset := infer_imagenet_subset(net)):
            labels = _imagenet_labels(subset)
        labels = checked_labels(source, labels or stored.get("label_names"), net.num_classes)
        super().__init__(source, net, labels, data, hardware, self._config)
        if is_hub_name(source) and stored.get("hf_hub_id"):
            self.details["weights"] = self.details["weights"].replace(source, stored["hf_hub_id"], 1)

    def logits(self, images: Sequence[Image.Image]) -> Tensor:
        _, height, width = self._config["input_size"]
        resample = str_to_pil_interp(self._config["interpolation"])
        return self.net(self.squeezed(images, (width, height), self._config["mean"], self._config["std"], resample))


class HubClassifier(Classifier):
    """An image classifier of transformers, with its image processor."""

    def __init__(
        self, source: str, net: Any, processor: Any, labels: Sequence[str], data: TargetSet, hardware: Hardware
    ) -> None:
        settings = processor.to_dict()
        size = dict((settings.get("do_center_crop") and settings.get("crop_size")) or settings["size"])
        self._size = size.get("width") or size["shortest_edge"], size.get("height") or size["shortest_edge"]
        self._processor, self._resample = processor, int(settings.get("resample", Image.Resampling.BICUBIC))
        super().__init__(source, net, _with_synsets(labels), data, hardware, processor.to_json_string())

    def logits(self, images: Sequence[Image.Image]) -> Tensor:
        squeezed = [image.resize(self._size, self._resample) for image in images]
        inputs = self._processor(squeezed, do_resize=False, do_center_crop=False, return_tensors="pt")
        return self.net(**inputs.to(self.hardware.device)).logits


class ZeroShotClassifier(Classifier):
    """SigLIP or CLIP, with a sentence for each class of the data."""

    kind = "zero-shot"

    def __init__(self, source: str, data: TargetSet, hardware: Hardware, view: str | None = None) -> None:
        net = ZeroShot(list(data.names.values()), source, view="marked" if view == "marked" else "crop")
        super().__init__(source, net, data.classes, data, hardware, [net.crop_size, net.mean, net.std])
        self.details |= {"backbone": net.net.config.model_type, "prompt": net.options["prompt"].format("a CLASS")}

    def logits(self, images: Sequence[Image.Image]) -> Tensor:
        pictures = self.squeezed(images, (self.net.crop_size,) * 2, self.net.mean, self.net.std)
        return self.net(None, pictures, pictures.new_zeros(len(pictures), 4)).logits


def checked_labels(source: str, labels: Sequence[str] | None, outputs: int) -> Sequence[str]:
    """`labels`, which must name each of a model's outputs."""
    if not outputs:
        raise OcdError(f"{source} has no classifier, only features. Train one with 'run crop-only --backbone'.")
    if not labels:
        raise OcdError(f"{source} names none of its {outputs} outputs. Give --labels, a file with a class a line.")
    if len(labels) != outputs:
        raise OcdError(f"{source} has {outputs} outputs, but there are {len(labels)} labels. Check --labels.")
    return list(labels)


def _imagenet_labels(subset: str) -> list[str]:
    """Such as `n03063599 coffee mug`."""
    info = ImageNetInfo(subset)
    return [f"{synset} {info.label_name_to_description(synset)}" for synset in info.label_names()]


def _with_synsets(labels: Sequence[str]) -> Sequence[str]:
    """transformers stores ImageNet's labels as words alone, and several synsets share a word."""
    subset = infer_imagenet_subset({"num_classes": len(labels)})
    if not subset:
        return labels
    known = _imagenet_labels(subset)
    words = (label.partition(" ")[2].partition(",")[0].lower() for label in known)
    same = sum(label.replace("_", " ").lower().startswith(word) for label, word in zip(labels, words, strict=True))
    return known if same >= SAME_LABELS_SHARE * len(labels) else labels
