"""One way in for every kind of model. Only networks need torch."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ocd_benchmarks.adapters.interface import Adapter
from ocd_benchmarks.adapters.python import Predict, PythonFunction
from ocd_benchmarks.runs.targets import TargetSet
from ocdgen.errors import OcdError, pick, require_extra

SOURCES = ("timm", "hf", "python")


def load_adapter(
    source: str,
    model: str | Path | Predict,
    data: TargetSet,
    *,
    device: str = "auto",
    mixed_precision: str = "no",
    labels: Sequence[str] | None = None,
    view: str | None = None,
    processor: Mapping[str, Any] | None = None,
) -> Adapter:
    """A model, ready to answer pictures of `data`.

    Args:
        source: `timm` or `hf`, with a hub name or a folder as `model`; or `python`, with `FILE.py:FUNCTION`
            or a function.
        labels: the model's labels in the order of its outputs, where it does not name them itself.
        view: the kind of view that will be shown, which a zero-shot model's prompt refers to.
        processor: settings for a Hugging Face image processor, such as `{"do_image_splitting": False}`.
    """
    source = pick("kind of model", source, SOURCES)
    if processor and source != "hf":
        raise OcdError("Only Hugging Face models have an image processor. Leave out --processor.")
    if source == "python":
        if (device, mixed_precision) != ("auto", "no"):
            warnings.warn("--device and --mixed-precision do not reach your function. Set them there.", stacklevel=2)
        return PythonFunction(model if callable(model) else str(model), data, labels)
    require_extra("models", "torch", "torchvision", "timm", *(["transformers"] if source == "hf" else []))
    from ocd_benchmarks.devices import find_hardware, own_torch_state

    hardware = find_hardware(device, mixed_precision)
    if hardware.num_processes > 1:
        raise OcdError("A model from elsewhere is tested in one process. Start it without a launcher.")
    with own_torch_state(hardware.device):
        if source == "timm":
            from ocd_benchmarks.adapters.classifiers import TimmClassifier

            return TimmClassifier(str(model), data, hardware, labels)
        from ocd_benchmarks.adapters.hub import hub_adapter

        return hub_adapter(str(model), data, hardware, labels=labels, view=view, processor=processor)
