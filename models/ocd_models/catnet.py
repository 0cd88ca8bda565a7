"""CATNet, from Zhang, Tseng and Kreiman, "Putting Visual Object Recognition in Context" (CVPR 2020)."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ocd_models.backbones import Backbone
from ocd_models.base import ChannelScale, Inputs, Output, Recognizer, as_tokens, box_masks, needed, per_box
from ocd_models.weights import PRETRAINED

STATE_WIDTH = 512


class AdditiveAttention(nn.Module):
    """Scores each location of one stream against the projected hidden state."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, STATE_WIDTH)
        self.score = nn.Linear(STATE_WIDTH, 1, bias=False)

    def forward(self, tokens: Tensor, keys: Tensor, query: Tensor) -> tuple[Tensor, Tensor]:
        """From `tokens` (B, L, D), `project(tokens)` and a query (B, 512) to (B, D) and weights (B, L)."""
        attention = self.score((keys + query[:, None]).relu()).squeeze(2).softmax(1)
        return (attention[:, None] @ tokens).squeeze(1), attention


class CATNet(Recognizer):
    """One encoder for image, crop and box mask, and an LSTM that attends to the first two at each step.

    The answer is that of the last of `steps`. See `Backbone` for the other arguments; by default the
    fifth block of VGG-16 learns.
    """

    architecture = "catnet"
    streams = ("context", "target-map", "mask")

    def __init__(
        self,
        classes: int,
        backbone: str = "vgg16",
        weights: str | Path | None = PRETRAINED,
        *,
        trainable_blocks: int | None = 1,
        size: int = 400,
        grid: int = 28,
        steps: int = 9,
    ) -> None:
        super().__init__()
        self.options = {
            "classes": classes,
            "backbone": backbone,
            "trainable_blocks": trainable_blocks,
            "size": size,
            "grid": grid,
            "steps": steps,
        }
        self.image_size, self.crop_size = (size, size), size
        self.encoder = Backbone(backbone, weights, trainable_blocks=trainable_blocks, size=size, grid=grid)
        self.adopt(self.encoder)
        width = self.encoder.width
        self.scales.update({"context": ChannelScale(width), "target-map": ChannelScale(width)})
        self.first_hidden = nn.Linear(width, STATE_WIDTH)
        self.first_cell = nn.Linear(width, STATE_WIDTH)
        self.query = nn.Linear(STATE_WIDTH, STATE_WIDTH)
        self.crop_attention = AdditiveAttention(width)
        self.image_attention = AdditiveAttention(width)
        self.gate = nn.Linear(STATE_WIDTH, 2 * width)
        self.cell = nn.LSTMCell(2 * width, STATE_WIDTH)
        self.dropout = nn.Dropout(0.5)
        self.classifier = nn.Linear(STATE_WIDTH, classes)
        nn.init.uniform_(self.classifier.weight, -0.1, 0.1)
        nn.init.zeros_(self.classifier.bias)

    def front(self, stream: str, inputs: Inputs) -> Tensor:
        if stream == "context":
            return self.encoder.front(needed(inputs.images, "images"))
        if stream == "target-map":
            return self.encoder.front(needed(inputs.crops, "crops"))
        masks = box_masks(inputs.boxes, self.encoder.size)
        mean, std = (masks.new_tensor(values).view(3, 1, 1) for values in (self.mean, self.std))
        return self.encoder.front_for_average((masks - mean) / std)

    def head(self, features: Mapping[str, Tensor], boxes: Tensor, owners: Tensor | None) -> Output:
        image = per_box(as_tokens(self.maps("context", features)), owners)
        crop = as_tokens(self.maps("target-map", features))
        # Masks can all be alike, so they have no statistics of their own.
        place = self.scales["context"](self.encoder.rest(features["mask"])).mean((2, 3))
        image_keys, crop_keys = self.image_attention.project(image), self.crop_attention.project(crop)
        hidden, cell = self.first_hidden(place), self.first_cell(place)
        logits, maps = [], []
        for _ in range(self.options["steps"]):
            query = self.query(hidden)
            from_crop, _ = self.crop_attention(crop, crop_keys, query)
            from_image, attention = self.image_attention(image, image_keys, query)
            gated = torch.cat([from_crop, from_image], 1) * self.gate(hidden).sigmoid()
            hidden, cell = self.cell(gated, (hidden, cell))
            logits.append(self.classifier(self.dropout(hidden)))
            maps.append(attention.unflatten(1, (self.encoder.grid, -1)))
        return Output(logits[-1], step_logits=torch.stack(logits, 1), attention=torch.stack(maps, 1))

    def losses(self, output: Output, labels: Tensor, smoothing: float = 0.0) -> dict[str, Tensor]:
        """Cross-entropy, averaged over the steps."""
        logits = needed(output.step_logits, "step_logits")
        repeated = labels.repeat_interleave(logits.shape[1])
        return {"class": F.cross_entropy(logits.flatten(0, 1), repeated, label_smoothing=smoothing)}
