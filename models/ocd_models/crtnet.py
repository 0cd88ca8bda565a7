"""CRTNet, from Bomatter et al., "When Pigs Fly" (arXiv:2104.02215), section 3."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ocd_models.backbones import Backbone
from ocd_models.base import ChannelScale, Inputs, Output, Recognizer, as_tokens, needed, per_box
from ocd_models.decoder import DecoderLayer
from ocd_models.weights import PRETRAINED, ModelError

GRID = 7
Mixing = Literal["probabilities", "logits"]
Readout = Literal["weighted", "target", "context"]

ABLATIONS: dict[str, dict[str, Any]] = {
    "shared-encoder": {"shared_encoder": True},
    "target-only": {"readout": "target"},
    "unweighted": {"readout": "context", "threshold": 0.0},
    "no-detachment": {"detach": False},
}
"""Section 5.5, as arguments of `CRTNet`."""


class CRTNet(Recognizer):
    """Two encoders, a decoder in which the target attends to 49 context tokens, and a confidence gate.

    Args:
        backbone, weights, trainable_blocks, size: see `Backbone`.
        mixing: `probabilities` as in the paper, or `logits` as in the authors' code.
        readout: the final prediction: the confidence-weighted one, or one branch alone.
        detach: keep the gradients of the confidence and of the target classifier from the target encoder.
        threshold: a sample whose uncertainty, 1 - p, is below this is answered from its crop alone,
            whatever the readout.
        context_gain: scales the context's features. Below 1, it slows the memorising of a few scenes.
    """

    architecture = "crtnet"
    streams = ("context", "target")

    def __init__(
        self,
        classes: int,
        backbone: str = "densenet169",
        weights: str | Path | None = PRETRAINED,
        *,
        trainable_blocks: int | None = None,
        size: int = 224,
        layers: int = 6,
        heads: int = 8,
        hidden: int = 2048,
        dropout: float = 0.1,
        mixing: Mixing = "probabilities",
        readout: Readout = "weighted",
        shared_encoder: bool = False,
        detach: bool = True,
        threshold: float = 0.0,
        context_gain: float = 1.0,
    ) -> None:
        super().__init__()
        if mixing not in get_args(Mixing) or readout not in get_args(Readout):
            raise ModelError(f"Choose mixing from {get_args(Mixing)} and readout from {get_args(Readout)}.")
        self.options = {
            "classes": classes,
            "backbone": backbone,
            "trainable_blocks": trainable_blocks,
            "size": size,
            "layers": layers,
            "heads": heads,
            "hidden": hidden,
            "dropout": dropout,
            "mixing": mixing,
            "readout": readout,
            "shared_encoder": shared_encoder,
            "detach": detach,
            "threshold": threshold,
            "context_gain": context_gain,
        }
        self.image_size, self.crop_size = (size, size), size
        self.target_encoder = Backbone(backbone, weights, trainable_blocks=trainable_blocks, size=size)
        self.context_encoder = None if shared_encoder else copy.deepcopy(self.target_encoder)
        self.adopt(self.target_encoder)

        width = self.target_encoder.width
        if width % heads:
            raise ModelError(f"{backbone}'s {width} channels do not split into {heads} heads. Choose another.")
        self.scales.update({stream: ChannelScale(width) for stream in self.streams})
        self.positions = nn.Parameter(torch.empty(GRID * GRID, width))
        self.decoder = nn.ModuleList(DecoderLayer(width, heads, hidden, dropout) for _ in range(layers))
        self.context_classifier = nn.Linear(width, classes)
        self.target_classifier = nn.Linear(width, classes)
        self.gate = nn.Sequential(nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, 1))
        for name, parameter in self.named_parameters():
            if parameter.ndim == 2 and "encoder" not in name:
                nn.init.xavier_uniform_(parameter)

    def encoder_of(self, stream: str) -> Backbone:
        if stream == "context" and self.context_encoder is not None:
            return self.context_encoder
        return self.target_encoder

    def front(self, stream: str, inputs: Inputs) -> Tensor:
        if stream == "context":
            return self.encoder_of(stream).front(needed(inputs.images, "images"))
        return self.target_encoder.front_for_average(needed(inputs.crops, "crops"))

    def head(self, features: Mapping[str, Tensor], boxes: Tensor, owners: Tensor | None) -> Output:
        target = self.maps("target", features).mean((2, 3))
        context = as_tokens(self.maps("context", features)) * self.options["context_gain"]
        context_logits, attention = self._reason(target, per_box(context + self.positions, owners), boxes)

        alone = target.detach() if self.options["detach"] else target
        target_logits = self.target_classifier(alone).float()
        gate = self.gate(alone).float()
        return Output(
            logits=self._read_out(target_logits, context_logits, gate),
            target_logits=target_logits,
            context_logits=context_logits,
            confidence=gate.sigmoid().squeeze(1),
            gate_logits=self._mix(target_logits.detach(), context_logits.detach(), gate),
            attention=attention,
        )

    def losses(self, output: Output, labels: Tensor, smoothing: float = 0.0) -> dict[str, Tensor]:
        """Section 3.6: one cross-entropy for the confidence, one for each classifier."""
        parts = {"gate": output.gate_logits, "target": output.target_logits, "context": output.context_logits}
        return {
            name: F.cross_entropy(needed(logits, name), labels, label_smoothing=smoothing)
            for name, logits in parts.items()
        }

    def position_similarity(self) -> Tensor:
        """(49, 49) cosine similarity between the learned position embeddings."""
        unit = F.normalize(self.positions.detach(), dim=1)
        return unit @ unit.T

    def _reason(self, target: Tensor, context: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
        token = target + F.embedding(midpoint_cell(boxes), self.positions)
        maps = []
        for layer in self.decoder:
            token, attention = layer(token, context)
            maps.append(attention.unflatten(1, (GRID, GRID)))
        return self.context_classifier(token).float(), torch.stack(maps, 1)

    def _mix(self, target_logits: Tensor, context_logits: Tensor, gate: Tensor) -> Tensor:
        if self.options["mixing"] == "logits":
            return torch.lerp(context_logits, target_logits, gate.sigmoid())
        return torch.logaddexp(
            F.logsigmoid(gate) + target_logits.log_softmax(1),
            F.logsigmoid(-gate) + context_logits.log_softmax(1),
        )

    def _read_out(self, target_logits: Tensor, context_logits: Tensor, gate: Tensor) -> Tensor:
        readout = self.options["readout"]
        if readout == "target":
            return target_logits
        informed = self._mix(target_logits, context_logits, gate) if readout == "weighted" else context_logits
        certain = (-gate).sigmoid() < self.options["threshold"]
        return torch.where(certain, target_logits, informed)


def midpoint_cell(boxes: Tensor) -> Tensor:
    """(B,) index of the grid cell that holds each box's midpoint. A border belongs to the earlier cell."""
    midpoints = boxes[:, :2] + boxes[:, 2:] / 2
    column, row = ((midpoints * GRID).ceil().long() - 1).clamp(0, GRID - 1).unbind(1)
    return row * GRID + column
