"""A zero-shot model that picks names for pictures, and the crop that it sees."""

import hashlib
import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from ocd_benchmarks.devices import pick_device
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


def square_crop(image: Image.Image, box: Sequence[float]) -> Image.Image:
    """The square about an (x, y, width, height) box, 1.2 times its longer side, cut off at the image's edge."""
    x, y, width, height = box
    centre, reach = np.array([x + width / 2, y + height / 2]), CROP_FACTOR * max(width, height) / 2
    corners = np.clip(np.rint([centre - reach, centre + reach]), 0, image.size)
    left, top, right, bottom = corners.astype(int).ravel()
    return image.crop((left, top, right, bottom))


def target_crop(item: Item) -> Image.Image:
    """The crop of a dataset's image, which must be the picture that its row describes."""
    image, row = item.image(), item.row
    x, y, width, height = row.bbox
    inside = 0 <= x < x + width <= row.width and 0 <= y < y + height <= row.height
    if image.size != (row.width, row.height) or not inside:
        raise OcdError(f"{item.path} does not fit its recorded size and box. Run 'ocdgen verify' on the dataset.")
    return square_crop(image, row.bbox)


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
            net = ZeroShot(self._names, model)
        except ModelError as error:
            raise OcdError(str(error).replace("--weights", "--model")) from None
        self._key = json.dumps([digest([net]), self._names, self._device.type, bfloat16]).encode()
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
            return json.loads(path.read_bytes())
        except (OSError, ValueError):
            logits = self._logits(pixels)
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
