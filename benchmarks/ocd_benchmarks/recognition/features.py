"""The cache of frozen features. It is keyed by content, so runs share it and a kill loses little."""

import hashlib
import io
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import PIL
import torch
from accelerate.utils import send_to_device

from ocd_benchmarks.devices import Hardware
from ocd_benchmarks.recognition.batches import PictureFeed, Preprocessing, Request, in_image_order, reading_threads
from ocd_benchmarks.runs.pictures import open_image
from ocd_benchmarks.runs.showing import picture_key
from ocd_benchmarks.runs.targets import TargetBox
from ocd_models.base import Inputs, Recognizer, per_box
from ocdgen.errors import OcdError
from ocdgen.files import cache_folder, write_atomic
from ocdgen.terminal import progress

CACHE_VERSION = 2
SEAL_BYTES = hashlib.sha256().digest_size
CHUNK_TARGETS = 64
PASS_TARGETS = 8
CROP_STREAMS = ("target", "target-map")


@dataclass(frozen=True)
class CachedFeed:
    """Serves each stream from an array that is mapped from disk, and holds all targets in one view after another."""

    streams: dict[str, np.ndarray]
    rows: np.ndarray
    """Where each target lies within a view."""
    boxes: np.ndarray

    def batches(self, requests: Sequence[Request]) -> Iterator[dict[str, Any]]:
        for indices, views in requests:
            rows = self.rows[indices] + np.multiply(views, len(self.rows))
            cached = {name: torch.from_numpy(array[rows % len(array)]).float() for name, array in self.streams.items()}
            yield {
                "images": None,
                "crops": None,
                "boxes": torch.from_numpy(self.boxes[indices]),
                "cached": cached,
            }


class FeatureCache:
    """Takes targets through a model's frozen layers, once."""

    def __init__(self, model: Recognizer, hardware: Hardware, *, show_progress: bool) -> None:
        self.model, self.hardware = model, hardware
        self.show_progress = show_progress and hardware.is_main_process
        self.read = lru_cache(CHUNK_TARGETS)(open_image)
        self.folder = cache_folder() / "features"
        self.keys = {stream: self._describe(stream) for stream in model.streams}

    def feed(self, targets: Sequence[TargetBox], label: str, crop_views: int = 1) -> CachedFeed:
        """Compute what is missing, sharing the work between processes, and open it all."""
        parts = [(s, view) for s in self.model.streams for view in range(crop_views if s in CROP_STREAMS else 1)]
        chunks = [request.indices for request in in_image_order(targets, CHUNK_TARGETS)]
        members = [[targets[index] for index in chunk] for chunk in chunks]
        own = members[self.hardware.process_index :: self.hardware.num_processes]
        to_do = [chunk for chunk in own if not all(self._path(chunk, *part).exists() for part in parts)]
        total = sum(map(len, own))
        with progress(label, total, done=total - sum(map(len, to_do)), show=self.show_progress) as advance:
            for chunk in to_do:
                for part in parts:
                    self._load(chunk, *part)
                advance(len(chunk))
        self.hardware.wait_for_everyone()

        streams = {
            stream: self._mapped(self._load(chunk, *part) for part in parts if part[0] == stream for chunk in members)
            for stream in self.model.streams
        }
        self.read.cache_clear()
        boxes = [np.divide(target.box, (target.image_size or ()) * 2) for target in targets]
        return CachedFeed(streams, np.argsort(np.concatenate(chunks)), np.array(boxes, dtype=np.float32))

    def _describe(self, stream: str) -> list[Any]:
        model = self.model
        size = model.crop_size if stream in CROP_STREAMS else model.image_size
        arithmetic = (self.hardware.device.type, self.hardware.mixed_precision)
        return [
            CACHE_VERSION,
            stream,
            model.encoder_of(stream).fingerprint(),
            size,
            model.mean,
            model.std,
            arithmetic,
            torch.__version__,
            PIL.__version__,
        ]

    def _path(self, chunk: Sequence[TargetBox], stream: str, view: int) -> Path:
        content = [self.keys[stream], view, [picture_key(target) for target in chunk]]
        return self.folder / f"{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32]}.npy"

    def _load(self, chunk: Sequence[TargetBox], stream: str, view: int) -> np.ndarray:
        """A chunk's features. One that is missing or damaged is computed and stored."""
        path = self._path(chunk, stream, view)
        with suppress(OSError):
            stored = path.read_bytes()
            content, seal = stored[:-SEAL_BYTES], stored[-SEAL_BYTES:]
            if seal == _seal(path, content):
                return np.load(io.BytesIO(content), allow_pickle=False)
        features, file = self._compute(chunk, stream, view), io.BytesIO()
        np.save(file, features)
        with self._disk_errors():
            write_atomic(path, file.getvalue() + _seal(path, file.getvalue()))
        return features

    @torch.no_grad()
    def _compute(self, chunk: Sequence[TargetBox], stream: str, view: int) -> np.ndarray:
        unused: dict[str, Any] = {"image_size" if stream in CROP_STREAMS else "crop_size": None}
        preprocessing = replace(Preprocessing.of(self.model), **unused)
        self.model.eval()
        results = []
        feed = PictureFeed(chunk, preprocessing, reading_threads(self.hardware), self.read)
        passes = [range(len(chunk))[start : start + PASS_TARGETS] for start in range(0, len(chunk), PASS_TARGETS)]
        for batch in feed.batches([Request(indices, [view] * len(indices)) for indices in passes]):
            inputs = Inputs(**send_to_device(batch, self.hardware.device))
            with self.hardware.autocast():
                features = self.model.front(stream, inputs)
            results.append(per_box(features, inputs.owners if stream == "context" else None).half().cpu())
        joined = torch.cat(results)
        if not joined.isfinite().all():
            raise OcdError("The backbone's features overflow. Check its weights, or use --preset paper.")
        return joined.contiguous().numpy()

    def _mapped(self, parts: Iterable[np.ndarray]) -> np.ndarray:
        """`parts` end to end, on disk. They are written, not assigned to a map, where a full disk is a SIGBUS."""
        with self._disk_errors(), tempfile.TemporaryFile(dir=self.folder) as file:
            for part in parts:
                file.write(part.tobytes())
            file.flush()
            return np.memmap(file, dtype=np.float16, mode="r").reshape(-1, *part.shape[1:])

    @contextmanager
    def _disk_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OcdError(
                f"Cannot write features to {self.folder} ({error.strerror}). Finished work is kept. "
                "Free some space there, or set OCDGEN_CACHE to a writable folder on a larger disk."
            ) from None


def _seal(path: Path, content: bytes) -> bytes:
    """Follows the array in its file, and shows that it is whole and belongs under that name."""
    return hashlib.sha256(path.name.encode() + content).digest()
