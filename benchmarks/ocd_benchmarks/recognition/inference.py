"""Running a model over targets, on whatever hardware Accelerate finds."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object, send_to_device

from ocd_benchmarks.recognition.batches import Feed, PictureFeed, Preprocessing, in_image_order
from ocd_benchmarks.recognition.features import FeatureCache
from ocd_benchmarks.recognition.recipes import Testing
from ocd_benchmarks.runs.targets import Target
from ocd_models.base import Recognizer
from ocd_models.weights import ModelError
from ocdgen.errors import OcdError
from ocdgen.terminal import progress

MOST_WORKERS = 8
KEPT_ATTENTION_VALUES = 10_000_000
"""Attention maps are kept for the first targets only, once they would pass this many numbers."""


@contextmanager
def model_errors() -> Iterator[None]:
    """The models know nothing of ocdgen, so their errors are translated here."""
    try:
        yield
    except ModelError as error:
        raise OcdError(str(error)) from error
    except torch.OutOfMemoryError:
        raise OcdError("The GPU is out of memory. Lower --batch-size, or use --mixed-precision.") from None


def start_accelerator(testing: Testing) -> Accelerator:
    """CUDA if there is one, else Apple's GPU, else the CPU; a launcher's processes join up."""
    on_cpu = testing.device == "cpu" or not torch.accelerator.is_available()
    if on_cpu and testing.mixed_precision == "fp16":
        raise OcdError("fp16 needs a GPU. On a CPU, use --mixed-precision bf16.")
    try:
        return Accelerator(cpu=on_cpu, mixed_precision=testing.mixed_precision)
    except ValueError as error:
        raise OcdError(f"Cannot start with this device and precision: {' '.join(str(error).split())}") from None


class Feeder:
    """Makes a model's feeds: of cached features if asked and some layers are frozen, else of pictures."""

    def __init__(self, model: Recognizer, accelerator: Accelerator, *, cache: bool, show_progress: bool) -> None:
        frozen = all(_has_frozen_layers(model.encoder_of(stream)) for stream in model.streams)
        self.cache = FeatureCache(model, accelerator, show_progress=show_progress) if cache and frozen else None
        self.preprocessing = Preprocessing.of(model)
        spare_cores = (os.cpu_count() or 1) // accelerator.num_processes - 1
        self.workers = 0 if accelerator.device.type == "cpu" else max(0, min(spare_cores, MOST_WORKERS))

    def __call__(self, targets: Sequence[Target], split: str, crop_views: int = 1) -> Feed:
        if self.cache:
            return self.cache.feed(targets, f"Encoding {split} images", crop_views)
        return PictureFeed(targets, self.preprocessing, self.workers)


def _has_frozen_layers(encoder: torch.nn.Module) -> bool:
    return any(not parameter.requires_grad for parameter in encoder.parameters())


@torch.no_grad()
def infer(
    model: Recognizer,
    accelerator: Accelerator,
    feed: Feed,
    targets: Sequence[Target],
    batch_size: int,
    *,
    show_progress: bool = False,
) -> dict[str, np.ndarray]:
    """`logits`, and `confidence` and `attention` where the model has them, in the order of `targets`."""
    model.eval()
    requests = in_image_order(targets, batch_size)[accelerator.process_index :: accelerator.num_processes]
    rows = []
    total = sum(len(request.indices) for request in requests)
    with progress("Testing", total, show=show_progress and accelerator.is_main_process) as advance:
        for request, batch in zip(requests, feed.batches(requests), strict=True):
            with accelerator.autocast():
                output = model(**send_to_device(batch, accelerator.device))
            for position, index in enumerate(request.indices):
                row = {"logits": output.logits, "confidence": output.confidence}
                if output.attention is not None and index * output.attention[0].numel() < KEPT_ATTENTION_VALUES:
                    row["attention"] = output.attention
                rows.append((index, {k: v[position].float().cpu().numpy() for k, v in row.items() if v is not None}))
            advance(len(request.indices))
    ordered = [row for _, row in sorted(gather_object(rows), key=lambda pair: pair[0])]
    results = {key: np.stack([row[key] for row in ordered if key in row]) for key in ordered[0]}
    if not np.isfinite(results["logits"]).all():
        raise OcdError("The model's outputs are not finite. Lower --learning-rate, or check the weights.")
    return results
