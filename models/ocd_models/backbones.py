"""Any timm network as an encoder: a frozen front whose output can be cached, and a trainable rest."""

import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Self

import timm
import torch
from timm.models import VGG, DenseNet, ResNet, VisionTransformer
from torch import Tensor, nn
from torch.nn import functional as F

from ocd_models.weights import (
    PRETRAINED,
    ModelError,
    describe_file,
    digest,
    download_error,
    load_all,
    read_tensors,
)

DINOV2 = {f"dinov2-{size}": f"vit_{size}_patch14_dinov2" for size in ("small", "base", "large")}
"""timm architectures that load Meta's own release, `facebook/dinov2-*`."""
TORCHVISION_WEIGHTS = {"densenet121": "densenet121.tv_in1k"}
"""The papers' DenseNets and VGGs are torchvision's. For this name alone, timm's default is another training."""
MOST_UNDECLARED_TOKENS = 2
"""Class and distillation tokens, which some families put before the patches without saying so."""
DINOV2_RENAMES = (
    ("embeddings.position_embeddings", "pos_embed"),
    ("embeddings.patch_embeddings.projection", "patch_embed.proj"),
    ("embeddings.", ""),
    ("encoder.layer.", "blocks."),
    ("attention.output.dense", "attn.proj"),
    ("layer_scale", "ls"),
    ("lambda1", "gamma"),
    ("layernorm.", "norm."),
)


class Step(nn.Module):
    """A function of a network that is not a module of its own, such as a ViT's embedding and first block."""

    def __init__(self, function: Callable[[Tensor], Tensor], *parts: nn.Module) -> None:
        super().__init__()
        self.function = function
        self.parts = nn.ModuleList(parts)

    def forward(self, features: Tensor) -> Tensor:
        return self.function(features)


class Backbone(nn.Module):
    """Normalised images (B, 3, size, size) to feature maps (B, width, grid, grid).

    Args:
        name: a timm model name, or `dinov2-small`, `dinov2-base` or `dinov2-large`.
        weights: `"pretrained"`, a weights file, or None for random weights.
        trainable_blocks: how many of the last blocks learn; None for all. ResNets, DenseNets, VGGs and
            plain ViTs are cut into blocks; any other network is a single block.
    """

    def __init__(
        self,
        name: str,
        weights: str | Path | None,
        *,
        trainable_blocks: int | None = None,
        size: int = 224,
        grid: int = 7,
    ) -> None:
        super().__init__()
        self.name, self.size, self.grid = name, size, grid
        self.net, self.source = create_network(name, weights, size)
        self.mean = tuple(self.net.pretrained_cfg["mean"])
        self.std = tuple(self.net.pretrained_cfg["std"])
        self.width: int = self.net.num_features
        count = len(self.blocks())
        self.frozen_blocks = 0 if trainable_blocks is None else max(count - trainable_blocks, 0)
        self.fully_frozen = self.frozen_blocks == count
        self.net.to(memory_format=torch.channels_last)
        if count == 1:
            self._require_a_map()
        self._freeze()

    def blocks(self) -> list[nn.Module]:
        """The network as a chain."""
        net = self.net
        if isinstance(net, ResNet):
            stem = nn.Sequential(net.conv1, net.bn1, net.act1, net.maxpool)
            return [stem, *(block for stage in range(1, 5) for block in getattr(net, f"layer{stage}"))]
        if isinstance(net, DenseNet):
            return _split_after(net.features, lambda name, _: name.startswith(("pool", "transition")))
        if isinstance(net, VGG):
            return _split_after(net.features, lambda _, layer: isinstance(layer, nn.MaxPool2d))
        if type(net) is VisionTransformer:
            tokens_and_positions = nn.ParameterList(net.parameters(recurse=False))
            parts = (tokens_and_positions, net.patch_embed, net.norm_pre, net.blocks[0])
            return [
                Step(partial(_to_first_block, net), *parts),
                *net.blocks[1:-1],
                nn.Sequential(net.blocks[-1], net.norm),
            ]
        return [Step(net.forward_features, net)]

    def front(self, images: Tensor) -> Tensor:
        """The frozen blocks' output. It depends on the image alone, so it can be cached."""
        features = images.contiguous(memory_format=torch.channels_last)
        for block in self.blocks()[: self.frozen_blocks]:
            features = block(features)
        return self._to_grid(features) if self.fully_frozen else features

    def rest(self, features: Tensor) -> Tensor:
        """From `front`'s output to the map."""
        if not self.fully_frozen:
            for block in self.blocks()[self.frozen_blocks :]:
                features = block(features)
            features = self._to_grid(features)
        return features

    def forward(self, images: Tensor) -> Tensor:
        return self.rest(self.front(images))

    def front_for_average(self, images: Tensor) -> Tensor:
        """`front` for a stream that is only ever averaged: (B, width, 1, 1) once nothing more is to learn."""
        features = self.front(images)
        return features.mean((2, 3), keepdim=True) if self.fully_frozen else features

    def fingerprint(self) -> str:
        """Changes whenever `front` would give another result."""
        frozen = digest(self.blocks()[: self.frozen_blocks])
        return f"timm {timm.__version__} {self.name} {self.size} {self.grid} {self.frozen_blocks} {frozen}"

    def train(self, mode: bool = True) -> Self:
        """Frozen blocks keep their batch statistics."""
        super().train(mode)
        for block in self.blocks()[: self.frozen_blocks]:
            block.eval()
        return self

    def _freeze(self) -> None:
        if self.frozen_blocks:
            self.net.requires_grad_(False)
            for block in self.blocks()[self.frozen_blocks :]:
                block.requires_grad_(True)
        self.train()

    @torch.no_grad()
    def _require_a_map(self) -> None:
        """Some families give several maps, or class tokens alone. Only a trial shows which."""
        self.eval()
        try:
            shape = tuple(self(torch.zeros(1, 3, self.size, self.size)).shape)
        except (AssertionError, AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            shape = ()
        if shape != (1, self.width, self.grid, self.grid):
            raise ModelError(
                f"{self.name} does not give one feature map for {self.size} px images. "
                "Choose another --backbone, such as resnet50 or vit_small_patch16_224."
            )

    def _to_grid(self, features: Tensor) -> Tensor:
        if features.ndim == 3:
            patches = features[:, getattr(self.net, "num_prefix_tokens", 0) :]
            side = math.isqrt(patches.shape[1])
            if patches.shape[1] - side**2 > (MOST_UNDECLARED_TOKENS if side > 1 else 0):
                raise ValueError("The tokens are not a square of patches.")
            features = patches[:, -(side**2) :].transpose(1, 2).unflatten(2, (side, side))
        elif getattr(self.net, "output_fmt", "NCHW") == "NHWC" or features.shape[1] != self.width:
            features = features.permute(0, 3, 1, 2)
        return features if features.shape[2:] == (self.grid, self.grid) else pool_to(features, self.grid)


def pool_to(maps: Tensor, grid: int) -> Tensor:
    """Adaptive average pooling of (B, D, H, W) to (B, D, grid, grid).

    On a GPU it is two matrix products: CUDA's own sums its gradient in an order that varies, and Apple's takes only
    sizes that divide evenly.
    """
    if maps.device.type == "cpu":
        return F.adaptive_avg_pool2d(maps, grid)
    rows, columns = (F.adaptive_avg_pool1d(torch.eye(side, device="cpu"), grid).to(maps) for side in maps.shape[2:])
    return rows.T @ maps @ columns


def _to_first_block(net: Any, images: Tensor) -> Tensor:
    """All of a ViT's tokens after its first block, the earliest point at which timm hands them out."""
    prefixed = net.num_prefix_tokens > 0
    (tokens,) = net.forward_intermediates(
        images, [0], return_prefix_tokens=prefixed, stop_early=True, output_fmt="NLC", intermediates_only=True
    )
    return torch.cat(tokens[::-1], 1) if prefixed else tokens


def _split_after(layers: nn.Module, ends_block: Callable[[str, nn.Module], bool]) -> list[nn.Module]:
    groups: list[list[nn.Module]] = [[]]
    for name, layer in layers.named_children():
        groups[-1].append(layer)
        if ends_block(name, layer):
            groups.append([])
    return [nn.Sequential(*group) for group in groups if group]


def create_network(name: str, weights: str | Path | None, size: int) -> tuple[Any, str]:
    """A timm network without its head, and a description of its weights for reports."""
    architecture = (DINOV2 | TORCHVISION_WEIGHTS).get(name, name)
    if not timm.is_model(architecture):
        raise ModelError(
            f"Unknown backbone {name!r}. Give a timm name such as resnet18 or densenet169, or dinov2-small."
        )
    from_timm = weights == PRETRAINED and name not in DINOV2
    try:
        net = _create(architecture, from_timm, size)
    except Exception as error:  # The hub client, urllib and timm each raise kinds of their own.
        if from_timm:
            raise download_error(name, error) from error
        raise ModelError(f"Cannot build {name!r} for {size} px images ({error}). Choose another.") from error
    _drop_head(net)
    if weights is None:
        return net, "random"
    if from_timm:
        return net, net.pretrained_cfg.get("hf_hub_id") or net.pretrained_cfg["url"]
    path = _download_dinov2(name) if weights == PRETRAINED else Path(weights)
    load_all(net, _in_timm_layout(read_tensors(path), net), path)
    return net, f"facebook/{name}" if weights == PRETRAINED else describe_file(path)


def _create(architecture: str, pretrained: bool, size: int) -> Any:
    config = timm.get_pretrained_cfg(architecture)
    options: dict[str, Any] = {"img_size": size} if config and config.fixed_input_size else {}
    return timm.create_model(architecture, pretrained=pretrained, num_classes=0, **options)


def _drop_head(net: Any) -> None:
    """Remove the layers that follow the feature map, which `num_classes=0` leaves in some families."""
    after_map = ["pre_logits", "head", "fc_norm", "attn_pool"]
    if getattr(net, "head_hidden_size", net.num_features) != net.num_features:
        after_map += ["conv_head", "norm_head"]
    for name in after_map:
        if isinstance(getattr(net, name, None), nn.Module):
            setattr(net, name, nn.Identity())


def _download_dinov2(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(f"facebook/{name}", "model.safetensors"))
    except Exception as error:
        raise download_error(name, error) from error


def _in_timm_layout(tensors: dict[str, Tensor], net: Any) -> dict[str, Tensor]:
    """Accept torchvision's old DenseNet names, Hugging Face's DINOv2 names, and ViTs of another size."""
    if isinstance(net, DenseNet):
        return {re.sub(r"\.(norm|conv)\.([12])\.", r".\1\2.", name): t for name, t in tensors.items()}
    if type(net) is VisionTransformer:
        renamed = dinov2_to_timm(tensors) if "embeddings.cls_token" in tensors else tensors
        return timm.models.vision_transformer.checkpoint_filter_fn(renamed, net)
    return tensors


def dinov2_to_timm(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Hugging Face's DINOv2 tensors under timm's names, with queries, keys and values joined."""
    renamed = {}
    for name, tensor in tensors.items():
        if ".query." in name:
            tensor = torch.cat([tensors[name.replace("query", part)] for part in ("query", "key", "value")])
            name = name.replace("attention.attention.query", "attn.qkv")
        for old, new in DINOV2_RENAMES:
            name = name.replace(old, new)
        renamed[name] = tensor
    renamed.pop("mask_token", None)
    return renamed
