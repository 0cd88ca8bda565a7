"""What every recognition model shares: its inputs, its output, and the split at the frozen layers."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

SPREAD_FLOOR = 0.1
"""Times the mean spread. It keeps a nearly silent channel from being blown up into noise."""


class Inputs(NamedTuple):
    """B targets in N images. A model ignores the pictures that it does not use, so they may be None."""

    images: Tensor | None
    """(N, 3, height, width), normalised."""
    crops: Tensor | None
    """(B, 3, size, size), normalised."""
    boxes: Tensor
    """(B, 4) as x, y, width, height in fractions of the image."""
    owners: Tensor | None = None
    """(B,), the image of each box. None means that N equals B and they are in order."""


class Output(NamedTuple):
    """A model's answer for B targets and C classes. What a model does not have is None."""

    logits: Tensor
    """(B, C). Their softmax is the final class distribution."""
    target_logits: Tensor | None = None
    """(B, C), from the crop alone."""
    context_logits: Tensor | None = None
    """(B, C), after attending to the context."""
    confidence: Tensor | None = None
    """(B,), the weight p of the crop's own prediction."""
    gate_logits: Tensor | None = None
    """(B, C), the weighted prediction with both branches detached, which trains the confidence."""
    step_logits: Tensor | None = None
    """(B, steps, C), from a recurrent model."""
    attention: Tensor | None = None
    """(B, layers, grid, grid) over the image, averaged over heads. Each map sums to 1."""


class ChannelScale(nn.Module):
    """A fixed shift and gain for each channel of maps (B, width, H, W). It starts as the identity."""

    shift: Tensor
    gain: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("shift", torch.zeros(width, 1, 1))
        self.register_buffer("gain", torch.ones(width, 1, 1))

    def forward(self, maps: Tensor) -> Tensor:
        return (maps - self.shift) * self.gain

    def fit(self, tokens: Tensor) -> None:
        """Make `tokens` (N, width) standard."""
        spread = tokens.std(0, correction=0)
        self.shift.copy_(tokens.mean(0).view_as(self.shift))
        self.gain.copy_(1 / (spread + SPREAD_FLOOR * spread.mean() + 1e-6).view_as(self.gain))


class Recognizer(nn.Module):
    """Names the object in a box.

    A model sees one or more streams such as `context` and `target`. `front` takes a
    stream through the frozen layers and `head` does the rest, so a trainer can cache what lies between.
    """

    architecture: ClassVar[str]
    streams: tuple[str, ...]
    options: dict[str, Any]
    """The constructor's arguments, less `weights`."""
    image_size: tuple[int, int] | None = None
    """Width and height of the whole image as the model wants it; None if it takes none."""
    crop_size: int | None = None
    mean: tuple[float, ...]
    std: tuple[float, ...]
    weights_source: str
    """Where the encoder's first weights came from."""

    def __init__(self) -> None:
        super().__init__()
        self.scales = nn.ModuleDict()
        """A `ChannelScale` for each stream that `standardize` treats, even where streams share an encoder."""

    def front(self, stream: str, inputs: Inputs) -> Tensor:
        """A stream after its frozen layers: a row an image for `context`, else a row a box."""
        raise NotImplementedError

    def head(self, features: Mapping[str, Tensor], boxes: Tensor, owners: Tensor | None) -> Output:
        """From each stream's `front` to the answer."""
        raise NotImplementedError

    def encoder_of(self, stream: str) -> Any:
        """The module that holds a stream's pretrained layers; it has a `fingerprint()`."""
        return self.encoder

    def front_is_frozen(self) -> bool:
        """Whether every stream's `front` holds layers, and none that learn, so that it is worth caching."""
        encoders = [self.encoder_of(stream) for stream in self.streams]
        return all(any(not weight.requires_grad for weight in encoder.parameters()) for encoder in encoders)

    def maps(self, stream: str, features: Mapping[str, Tensor]) -> Tensor:
        """From a stream's `front` to its standardised feature maps."""
        return self.scales[stream](self.encoder_of(stream).rest(features[stream]))

    def forward(
        self,
        images: Tensor | None,
        crops: Tensor | None,
        boxes: Tensor,
        owners: Tensor | None = None,
        *,
        cached: Mapping[str, Tensor] | None = None,
    ) -> Output:
        """See `Inputs` for the shapes. `cached` holds each stream's `front`, in place of the pictures."""
        inputs = Inputs(images, crops, boxes, owners)
        features = cached or {stream: self.front(stream, inputs) for stream in self.streams}
        return self.head(features, boxes, owners)

    def losses(self, output: Output, labels: Tensor, smoothing: float = 0.0) -> dict[str, Tensor]:
        """Named losses, whose sum is minimised."""
        return {"class": F.cross_entropy(output.logits, labels, label_smoothing=smoothing)}

    @torch.no_grad()
    def standardize(self, batches: Iterable[Mapping[str, Any]]) -> None:
        """Centre and scale each stream's channels on `batches` of `forward`'s arguments."""
        tokens: dict[str, list[Tensor]] = {stream: [] for stream in self.scales}
        for batch in batches:
            for stream, parts in tokens.items():
                inputs = Inputs(*(batch.get(name) for name in Inputs._fields))  # type: ignore[arg-type]
                front = batch["cached"][stream] if "cached" in batch else self.front(stream, inputs)
                maps = self.encoder_of(stream).rest(front)
                parts.append(maps.mean((2, 3)) if stream == "target" else as_tokens(maps).flatten(0, 1))
        for stream, parts in tokens.items():
            self.scales[stream].fit(torch.cat(parts))  # type: ignore[operator]

    def adopt(self, encoder: Any) -> None:
        """Take the input statistics and the weights' description from an encoder."""
        self.mean, self.std, self.weights_source = encoder.mean, encoder.std, encoder.source


def as_tokens(maps: Tensor) -> Tensor:
    """(B, D, H, W) to (B, H·W, D), row by row."""
    return maps.flatten(2).transpose(1, 2)


def per_box(features: Tensor, owners: Tensor | None) -> Tensor:
    """From a row an image to a row a box."""
    return features if owners is None else features[owners]


def needed(pictures: Tensor | None, name: str) -> Tensor:
    """`pictures`, which this model cannot do without."""
    if pictures is None:
        raise ValueError(f"This model needs `{name}`.")
    return pictures


def box_masks(boxes: Tensor, size: int) -> Tensor:
    """(B, 1, size, size), 1 on every pixel that a box (B, 4), in image fractions, touches."""
    pixels = torch.arange(size, device=boxes.device)
    starts, ends = boxes[:, :2, None] * size, (boxes[:, :2, None] + boxes[:, 2:, None]) * size
    columns, rows = ((pixels + 1 > starts) & (pixels < ends)).unbind(1)
    return (rows[:, :, None] & columns[:, None, :]).float()[:, None]
