"""From targets to a model's input tensors."""

import math
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from PIL import Image, ImageEnhance, ImageOps
from torch import Tensor

from ocd_benchmarks.devices import Hardware
from ocd_benchmarks.runs.pictures import open_image
from ocd_benchmarks.runs.showing import Reader, Shown, cut, is_edited, whole_image
from ocd_benchmarks.runs.targets import TargetBox
from ocd_models.base import Inputs, Recognizer
from ocdgen.seeding import Rng, stream

BOX_JITTER = 0.08
COLOUR_JITTER = 0.3
SMALLEST_CROP_PX = 12
MOST_THREADS = 8


class Request(NamedTuple):
    """A batch to load: which targets, and which view of each one's crop."""

    indices: Sequence[int]
    views: Sequence[int]


class Feed(Protocol):
    """Gives the arguments of `Recognizer.forward` for each request."""

    def batches(self, requests: Sequence[Request]) -> Iterator[dict[str, Any]]: ...


@dataclass(frozen=True)
class Preprocessing:
    """How a model wants its pictures. As in the authors' code, both are squeezed to size, not padded."""

    image_size: tuple[int, int] | None
    crop_size: int | None
    mean: tuple[float, ...]
    std: tuple[float, ...]

    @classmethod
    def of(cls, model: Recognizer) -> "Preprocessing":
        return cls(model.image_size, model.crop_size, model.mean, model.std)

    def inputs(self, targets: Sequence[TargetBox], views: Sequence[int], read: Reader = open_image) -> Inputs:
        """An image that holds several of the targets is read, and later encoded, once."""
        read = cache(read)
        keys = [target if is_edited(target) else target.path for target in targets]
        pictures = {key: whole_image(target, read) for key, target in zip(keys, targets, strict=True)}
        shown = [
            pictures[key] if is_edited(target) else Shown(pictures[key].image, target.box)
            for key, target in zip(keys, targets, strict=True)
        ]
        images = crops = None
        if self.image_size:
            images = self._tensor([picture.image.resize(self.image_size) for picture in pictures.values()])
        if self.crop_size:
            pieces = [crop(*parts) for parts in zip(shown, targets, views, strict=True)]
            crops = self._tensor([piece.resize((self.crop_size,) * 2) for piece in pieces])
        boxes = [np.divide(whole.box, whole.image.size * 2) for whole in shown]
        owners = [list(pictures).index(key) for key in keys]
        return Inputs(images, crops, torch.tensor(np.array(boxes), dtype=torch.float32), torch.tensor(owners))

    def _tensor(self, pictures: Sequence[Image.Image]) -> Tensor:
        pixels = torch.from_numpy(np.array(pictures)) / 255
        return ((pixels - torch.tensor(self.mean)) / torch.tensor(self.std)).permute(0, 3, 1, 2)


def crop(whole: Shown, target: TargetBox, view: int = 0) -> Image.Image:
    """The target's box. View 0 is exact; any other is a variation that depends on the image and box alone."""
    if view == 0:
        return cut(whole, target.view.margin).image
    rng = stream("view", target.image_hash, str(target.box), view)
    x, y, width, height = target.box
    left, top, right, bottom = rng.uniform(-BOX_JITTER, BOX_JITTER, 4) * (width, height, width, height)
    varied = cut(Shown(whole.image, (x - left, y - top, width + left + right, height + top + bottom))).image
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        varied = enhancer(varied).enhance(1 + rng.uniform(-COLOUR_JITTER, COLOUR_JITTER))
    varied = _seen_from_afar(varied, rng) if rng.random() < 0.5 else varied
    return ImageOps.mirror(varied) if view % 2 else varied


def _seen_from_afar(picture: Image.Image, rng: Rng) -> Image.Image:
    smallest = min(1.0, SMALLEST_CROP_PX / math.sqrt(picture.width * picture.height))
    factor = smallest ** rng.random()
    return picture.resize((math.ceil(picture.width * factor), math.ceil(picture.height * factor)))


@dataclass(frozen=True)
class PictureFeed:
    """Reads the images for every batch, ahead of the model if it has `threads`.

    Pillow decodes and resizes in parallel on threads. Worker processes would run the caller's script again on
    macOS and Windows.
    """

    targets: Sequence[TargetBox]
    preprocessing: Preprocessing
    threads: int = 0
    read: Reader = open_image

    def batches(self, requests: Sequence[Request]) -> Iterator[dict[str, Any]]:
        if not self.threads:
            yield from map(self._load, requests)
            return
        with ThreadPoolExecutor(self.threads) as pool:
            ahead: deque[Future[dict[str, Any]]] = deque()
            for request in requests:
                ahead.append(pool.submit(self._load, request))
                if len(ahead) > self.threads:
                    yield ahead.popleft().result()
            yield from (loading.result() for loading in ahead)

    def _load(self, request: Request) -> dict[str, Any]:
        chosen = [self.targets[index] for index in request.indices]
        return self.preprocessing.inputs(chosen, request.views, self.read)._asdict()


def reading_threads(hardware: Hardware) -> int:
    """None on the CPU, where the model uses every core itself."""
    spare_cores = (os.cpu_count() or 1) // hardware.num_processes - 1
    return 0 if hardware.device.type == "cpu" else max(0, min(spare_cores, MOST_THREADS))


def in_image_order(targets: Sequence[TargetBox], size: int) -> list[Request]:
    """Plain views of all targets in batches of `size`, with the targets of one image side by side."""
    first_seen = {path: n for n, path in enumerate(dict.fromkeys(target.path for target in targets))}
    order = sorted(range(len(targets)), key=lambda index: first_seen[targets[index].path])
    groups = (order[start : start + size] for start in range(0, len(order), size))
    return [Request(group, [0] * len(group)) for group in groups]
