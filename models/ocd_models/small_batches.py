"""Faster evaluation of small batches. The layers keep their weights, their names and their results."""

import math

import torch
from torch import Tensor, nn


class TanhGelu(nn.GELU):
    """The same function through a sigmoid: on a CPU, torch's tanh takes a tenth of SigLIP's time."""

    def __init__(self) -> None:
        super().__init__(approximate="tanh")

    def forward(self, features: Tensor) -> Tensor:
        if not features.is_cpu or features.dtype != torch.float32 or features.requires_grad:
            return super().forward(features)
        gain = math.sqrt(8 / math.pi)
        return (features * features).mul_(0.044715 * gain).add_(gain).mul_(features).sigmoid_().mul_(features)
