"""Faster evaluation of small batches. The layers keep their weights, their names and their results."""

import math
from typing import Any

import torch
from timm.models.densenet import DenseBlock
from torch import Tensor, nn

ONEDNN_IS_FASTER = torch.backends.mkldnn.is_available() and "AVX" in torch.backends.cpu.get_cpu_capability()


class OneDnnConv2d(nn.Conv2d):
    """Stays on oneDNN for a single image, where torch would choose a CPU kernel half as fast."""

    def forward(self, features: Tensor) -> Tensor:
        plain = features.is_cpu and features.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if not plain or self.training or torch.jit.is_tracing() or torch.compiler.is_compiling():
            return super().forward(features)
        padding: Any = self.padding
        return torch.mkldnn_convolution(
            features, self.weight, self.bias, padding, self.stride, self.dilation, self.groups
        )


class LeanDenseBlock(DenseBlock):
    """Skips the per-layer bookkeeping, which is a tenth of DenseNet-169's time on one image."""

    def forward(self, features: Tensor) -> Tensor:
        if self.training:
            return super().forward(features)
        layers: Any = self.values()
        for layer in layers:
            narrow = layer.conv1(_norm_and_relu(layer.norm1, features))
            features = torch.cat([features, layer.conv2(_norm_and_relu(layer.norm2, narrow))], 1)
        return features


def _norm_and_relu(norm: Any, features: Tensor) -> Tensor:
    statistics = (norm.running_mean, norm.running_var)
    return torch.batch_norm(features, norm.weight, norm.bias, *statistics, False, 0.0, norm.eps, True).relu_()


class TanhGelu(nn.GELU):
    """The same function through a sigmoid: on a CPU, torch's tanh takes a tenth of SigLIP's time."""

    def __init__(self) -> None:
        super().__init__(approximate="tanh")

    def forward(self, features: Tensor) -> Tensor:
        if not features.is_cpu or features.dtype != torch.float32 or features.requires_grad:
            return super().forward(features)
        gain = math.sqrt(8 / math.pi)
        return (features * features).mul_(0.044715 * gain).add_(gain).mul_(features).sigmoid_().mul_(features)


def speed_up(net: nn.Module) -> None:
    """Put `net` in channels-last order, and give its convolutions and dense blocks the faster passes above."""
    net.to(memory_format=torch.channels_last)
    for layer in net.modules():
        if type(layer) is DenseBlock:
            layer.__class__ = LeanDenseBlock
        elif type(layer) is nn.Conv2d and ONEDNN_IS_FASTER and _has_plain_padding(layer):
            layer.__class__ = OneDnnConv2d


def _has_plain_padding(layer: nn.Conv2d) -> bool:
    return layer.padding_mode == "zeros" and not isinstance(layer.padding, str)
