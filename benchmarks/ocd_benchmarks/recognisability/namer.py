"""A zero-shot model that picks names for pictures, and the crop that it sees."""

import hashlib
import itertools
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from ocd_benchmarks.devices import own_torch_state, pick_device
from ocd_benchmarks.runs.generated import target_of
from ocd_benchmarks.runs.pictures import box_problem
from ocd_benchmarks.runs.showing import show
from ocd_benchmarks.runs.views import View
from ocd_models.base import Inputs
from ocd_models.weights import ModelError, digest
from ocd_models.zero_shot import ZeroShot
from ocdgen.dataset.reader import Item
from ocdgen.errors import OcdError
from ocdgen.files import cache_folder, write_atomic

CROP_FACTOR = 1.2
BATCH_SIZE = 16
CACHE_VERSION = 1

Scores = Mapping[str, float]
"""How well each name fits a picture."""


def target_crop(item: Item) -> Image.Image:
    """The square about an image's box, `CROP_FACTOR` times its longer side, cut off at the image's edge."""
    target = target_of(item)
    x, y, width, height = target.box
    side = max(width, height)
    square = (x - (side - width) / 2, y - (side - height) / 2, side, side)
    if problem := box_problem(target.box, (item.row.width, item.row.height)):
        raise OcdError(f"{item.path}: {problem}. Run 'ocdgen verify' on the dataset.")
    return show(replace(target, box=square, view=View("crop", CROP_FACTOR))).image


def best_name(scores: Scores, rivals: Iterable[str]) -> str:
    """The rival that fits best."""
    return max(rivals, key=scores.__getitem__)


class Namer:
    """Scores pictures against "a photo of a NAME." for each of `names`.

    Scores are kept in the user's cache by model, names and pixels, so a stopped run goes on where it was.
    """

    def __init__(
        self, names: Iterable[str], model: str | Path, device: str = "auto", *, bfloat16: bool = False
    ) -> None:
        self._names, self._device, self._bfloat16 = sorted(set(names)), pick_device(device), bfloat16
        try:
            with own_torch_state(self._device):
                net = ZeroShot(self._names, model)
        except ModelError as error:
            raise OcdError(str(error).replace("--weights", "--model")) from None
        self._key = json.dumps([digest([net]), self._names, self._device.type, bfloat16, net.mean, net.std]).encode()
        self._net = net.to(self._device)

    def score(self, pictures: Iterable[Image.Image]) -> Iterator[Scores]:
        """The scores of RGB pictures of any size, each of which is stretched to the model's square."""
        side = self._net.crop_size or 0
        squares = (np.asarray(picture.resize((side, side), Image.Resampling.BICUBIC)) for picture in pictures)
        while batch := list(itertools.islice(squares, BATCH_SIZE)):
            for logits in self._cached_logits(np.stack(batch)):
                yield dict(zip(self._names, logits, strict=True))

    def _cached_logits(self, pixels: np.ndarray) -> list[list[float]]:
        key = hashlib.sha256(self._key + pixels.tobytes()).hexdigest()
        path = cache_folder() / f"judge-{CACHE_VERSION}" / f"{key}.json"
        try:
            return np.array(json.loads(path.read_bytes()), float).reshape(len(pixels), len(self._names)).tolist()
        except (OSError, ValueError, TypeError):
            with own_torch_state(self._device):
                logits = self._logits(pixels)
        with suppress(OSError):  # A cache that is full or read-only costs time, and no more.
            write_atomic(path, json.dumps(logits))
        return logits

    @torch.inference_mode()
    def _logits(self, pixels: np.ndarray) -> list[list[float]]:
        """From (batch, side, side, 3) bytes to (batch, names)."""
        normalised = (torch.from_numpy(pixels) / 255 - torch.tensor(self._net.mean)) / torch.tensor(self._net.std)
        crops, boxes = normalised.permute(0, 3, 1, 2).to(self._device), torch.zeros(len(pixels), 4)
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bfloat16):
            embeddings = self._net.front("target", Inputs(None, crops, boxes))
        return self._net.head({"target": embeddings.float()}, boxes, None).logits.tolist()
