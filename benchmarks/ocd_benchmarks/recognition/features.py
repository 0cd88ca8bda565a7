"""The cache of frozen features. It is keyed by content, so runs share it and a kill loses little."""

import hashlib
import io
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device

from ocd_benchmarks.recognition.batches import Preprocessing, Request, in_image_order
from ocd_benchmarks.runs.pictures import open_image
from ocd_benchmarks.runs.showing import picture_key
from ocd_benchmarks.runs.targets import Target
from ocd_models.base import Recognizer, per_box
from ocdgen.errors import OcdError
from ocdgen.files import cache_folder, write_atomic
from ocdgen.terminal import progress

CACHE_VERSION = 1
CHUNK_TARGETS = 64
PASS_TARGETS = 8
CROP_STREAMS = ("target", "target-map")


@dataclass(frozen=True)
class CachedFeed:
    """Serves each stream from an array (views, targets, ...) that is mapped from disk."""

    streams: dict[str, np.ndarray]
    boxes: np.ndarray

    def batches(self, requests: Sequence[Request]) -> Iterator[dict[str, Any]]:
        for indices, views in requests:
            cached = {
                name: torch.from_numpy(array[np.mod(views, len(array)), indices]).float()
                for name, array in self.streams.items()
            }
            yield {
                "images": None,
                "crops": None,
                "boxes": torch.from_numpy(self.boxes[indices]),
                "cached": cached,
            }


class FeatureCache:
    """Takes targets through a model's frozen layers, once."""

    def __init__(self, model: Recognizer, accelerator: Accelerator, *, show_progress: bool) -> None:
        self.model, self.accelerator = model, accelerator
        self.show_progress = show_progress and accelerator.is_main_process
        self.read = lru_cache(CHUNK_TARGETS)(open_image)
        self.folder = cache_folder() / "features"
        self.keys = {stream: self._describe(stream) for stream in model.streams}

    def feed(self, targets: Sequence[Target], label: str, crop_views: int = 1) -> CachedFeed:
        """Compute what is missing, sharing the work between processes, and open it all."""
        parts = [(s, view) for s in self.model.streams for view in range(crop_views if s in CROP_STREAMS else 1)]
        chunks = [request.indices for request in in_image_order(targets, CHUNK_TARGETS)]
        members = [[targets[index] for index in chunk] for chunk in chunks]
        own = members[self.accelerator.process_index :: self.accelerator.num_processes]
        to_do = [chunk for chunk in own if not all(self._path(chunk, *part).exists() for part in parts)]
        total = sum(map(len, own))
        with progress(label, total, done=total - sum(map(len, to_do)), show=self.show_progress) as advance:
            for chunk in to_do:
                for part in parts:
                    self._load(chunk, *part)
                advance(len(chunk))
        self.read.cache_clear()
        self.accelerator.wait_for_everyone()

        streams: dict[str, np.ndarray] = {}
        for stream, view in parts:
            for indices, chunk in zip(chunks, members, strict=True):
                features = self._load(chunk, stream, view)
                if stream not in streams:
                    views = sum(name == stream for name, _ in parts)
                    streams[stream] = self._scratch((views, len(targets), *features.shape[1:]))
                streams[stream][view, indices] = features
        boxes = [np.divide(target.box, (target.image_size or ()) * 2) for target in targets]
        return CachedFeed(streams, np.array(boxes, dtype=np.float32))

    def _describe(self, stream: str) -> list[Any]:
        model = self.model
        size = model.crop_size if stream in CROP_STREAMS else model.image_size
        arithmetic = (self.accelerator.device.type, str(self.accelerator.mixed_precision))
        return [
            CACHE_VERSION,
            stream,
            model.encoder_of(stream).fingerprint(),
            size,
            model.mean,
            model.std,
            arithmetic,
        ]

    def _path(self, chunk: Sequence[Target], stream: str, view: int) -> Path:
        content = [self.keys[stream], view, [picture_key(target) for target in chunk]]
        return self.folder / f"{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]}.npy"

    def _load(self, chunk: Sequence[Target], stream: str, view: int) -> np.ndarray:
        """A chunk's features. One that is missing or damaged is computed and stored."""
        path = self._path(chunk, stream, view)
        try:
            return np.load(path, allow_pickle=False)
        except (OSError, ValueError, EOFError):
            features = self._compute(chunk, stream, view)
        content = io.BytesIO()
        np.save(content, features)
        write_atomic(path, content.getvalue())
        return features

    @torch.no_grad()
    def _compute(self, chunk: Sequence[Target], stream: str, view: int) -> np.ndarray:
        unused: dict[str, Any] = {"image_size" if stream in CROP_STREAMS else "crop_size": None}
        preprocessing = replace(Preprocessing.of(self.model), **unused)
        self.model.eval()
        results = []
        for start in range(0, len(chunk), PASS_TARGETS):
            targets = chunk[start : start + PASS_TARGETS]
            inputs = send_to_device(
                preprocessing.inputs(targets, [view] * len(targets), self.read), self.accelerator.device
            )
            with self.accelerator.autocast():
                features = self.model.front(stream, inputs)
            results.append(per_box(features, inputs.owners if stream == "context" else None).half().cpu())
        joined = torch.cat(results)
        if not joined.isfinite().all():
            raise OcdError("The backbone's features overflow. Check its weights, or use --preset paper.")
        return joined.contiguous().numpy()

    def _scratch(self, shape: tuple[int, ...]) -> np.ndarray:
        with tempfile.TemporaryFile(dir=self.folder) as file:
            return np.memmap(file, dtype=np.float16, mode="w+", shape=shape)
