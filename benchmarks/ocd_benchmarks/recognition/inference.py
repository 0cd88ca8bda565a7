"""Running a model over targets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from accelerate.utils import send_to_device

from ocd_benchmarks.devices import Hardware
from ocd_benchmarks.recognition.batches import Feed, PictureFeed, Preprocessing, in_image_order, reading_threads
from ocd_benchmarks.recognition.features import FeatureCache
from ocd_benchmarks.runs.targets import TargetBox
from ocd_models.base import Recognizer
from ocd_models.weights import ModelError
from ocdgen.errors import OcdError
from ocdgen.terminal import progress

KEPT_ATTENTION_VALUES = 10_000_000
"""Attention maps are kept for the first targets only, once they would pass this many numbers."""


@contextmanager
def model_errors() -> Iterator[None]:
    """The models know nothing of ocdgen, so their errors are translated here."""
    try:
        yield
    except ModelError as error:
        raise OcdError(str(error)) from error


class Feeder:
    """Makes a model's feeds: of cached features if asked and some layers are frozen, else of pictures."""

    def __init__(self, model: Recognizer, hardware: Hardware, *, cache: bool, show_progress: bool) -> None:
        cached = cache and model.front_is_frozen()
        self.cache = FeatureCache(model, hardware, show_progress=show_progress) if cached else None
        self.preprocessing, self.threads = Preprocessing.of(model), reading_threads(hardware)

    def __call__(self, targets: Sequence[TargetBox], split: str, crop_views: int = 1) -> Feed:
        if self.cache:
            return self.cache.feed(targets, f"Encoding {split} images", crop_views)
        return PictureFeed(targets, self.preprocessing, self.threads)


@torch.no_grad()
def infer(
    model: Recognizer,
    hardware: Hardware,
    feed: Feed,
    targets: Sequence[TargetBox],
    batch_size: int,
    *,
    show_progress: bool = False,
) -> dict[str, np.ndarray]:
    """`logits`, and `confidence` and `attention` where the model has them, in the order of `targets`."""
    model.eval()
    requests = in_image_order(targets, batch_size)[hardware.process_index :: hardware.num_processes]
    rows = []
    total = sum(len(request.indices) for request in requests)
    with progress("Testing", total, show=show_progress and hardware.is_main_process) as advance:
        for request, batch in zip(requests, feed.batches(requests), strict=True):
            with hardware.autocast():
                output = model(**send_to_device(batch, hardware.device))
            parts = {"logits": output.logits, "confidence": output.confidence, "attention": output.attention}
            arrays = {key: part.float().cpu().numpy() for key, part in parts.items() if part is not None}
            for position, index in enumerate(request.indices):
                row = {key: array[position] for key, array in arrays.items()}
                if "attention" in row and index * row["attention"].size >= KEPT_ATTENTION_VALUES:
                    del row["attention"]
                rows.append((index, row))
            advance(len(request.indices))
    ordered = [row for _, row in sorted(hardware.gather(rows), key=lambda pair: pair[0])]
    results = {key: np.stack([row[key] for row in ordered if key in row]) for key in ordered[0]}
    if not np.isfinite(results["logits"]).all():
        raise OcdError("The model's outputs are not finite. Lower --learning-rate, check the weights, or avoid fp16.")
    return results
