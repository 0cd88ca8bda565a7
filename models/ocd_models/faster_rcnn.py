"""Faster R-CNN (Ren et al., 2015) with the true box in place of the region proposals."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Self

import timm
import torch
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.models.detection.faster_rcnn import TwoMLPHead
from torchvision.ops import FrozenBatchNorm2d, roi_align

from ocd_models.backbones import Backbone
from ocd_models.base import Inputs, Output, Recognizer, needed
from ocd_models.weights import (
    PRETRAINED,
    ModelError,
    describe_file,
    digest,
    download_error,
    load_all,
    read_tensors,
)

DETECTOR = "fasterrcnn_resnet50_fpn"
"""As a backbone's name: torchvision's detector, with its feature pyramid and box head."""
REGION_GRID = 7
HEAD_WIDTH = 1024
REGION_STRIDE = 16
PYRAMID_LEVELS = (2, 3, 4, 5)
"""Level k has a stride of 2**k pixels."""
COCO_NORM_EPS = 0.0
"""The batch-norm epsilon with which the published detector was trained, and which torchvision sets for it."""
PYRAMID_STAGES = 5
USUAL_TRAINABLE_STAGES = 3


def pool_regions(maps: Tensor, inputs: Inputs, *, aligned: bool) -> Tensor:
    """RoIAlign: from maps (N, D, H, W) that each span a whole image to (B, D, 7, 7).

    torchvision's detector was trained without the half-pixel correction that `aligned` makes.
    """
    boxes = inputs.boxes
    owners = torch.arange(len(boxes), device=boxes.device) if inputs.owners is None else inputs.owners
    height, width = maps.shape[2:]
    corners = torch.cat([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], 1) * boxes.new_tensor([width, height] * 2)
    regions = torch.cat([owners[:, None].to(corners), corners], 1)
    return roi_align(maps.float(), regions, REGION_GRID, sampling_ratio=2, aligned=aligned)


class SingleScale(nn.Module):
    """The original design: regions are cut from a convolutional backbone's last map of stride 16."""

    def __init__(self, name: str, weights: str | Path | None, trainable_blocks: int | None) -> None:
        super().__init__()
        whole = Backbone(name, weights)
        self.mean, self.std, self.source = whole.mean, whole.std, whole.source
        self.blocks, self.width = _blocks_to_stride(whole.eval())
        self.frozen_blocks = 0 if trainable_blocks is None else max(len(self.blocks) - trainable_blocks, 0)
        self.blocks[: self.frozen_blocks].requires_grad_(False)
        self.train()

    def forward(self, inputs: Inputs) -> Tensor:
        images = needed(inputs.images, "images").contiguous(memory_format=torch.channels_last)
        return pool_regions(self.blocks(images), inputs, aligned=True)

    def fingerprint(self) -> str:
        return f"timm {timm.__version__} {self.blocks} {digest([self.blocks])}"

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.blocks[: self.frozen_blocks].eval()
        return self


@torch.no_grad()
def _blocks_to_stride(backbone: Backbone) -> tuple[nn.Sequential, int]:
    features, kept = torch.zeros(1, 3, backbone.size, backbone.size), nn.Sequential()
    for block in backbone.blocks():
        following = block(features)
        if following.ndim != 4 or following.shape[3] * REGION_STRIDE < backbone.size:
            break
        features = following
        kept.append(block)
    if not kept:
        raise ModelError(f"Faster R-CNN cannot use {backbone.name}. Give a ResNet, DenseNet, VGG or {DETECTOR}.")
    return kept, features.shape[1]


class Pyramid(nn.Module):
    """ResNet-50 with a feature pyramid. Each box is cut from the level that suits its size."""

    mean, std, width, source = IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD, 256, "random"

    def __init__(self, trainable_stages: int | None, norm_eps: float) -> None:
        super().__init__()
        stages = USUAL_TRAINABLE_STAGES if trainable_stages is None else min(trainable_stages, PYRAMID_STAGES)
        norm = partial(FrozenBatchNorm2d, eps=norm_eps)
        self.net = resnet_fpn_backbone(backbone_name="resnet50", weights=None, norm_layer=norm, trainable_layers=stages)

    def forward(self, inputs: Inputs) -> Tensor:
        images = needed(inputs.images, "images")
        side = (inputs.boxes[:, 2:].prod(1) * images.shape[2] * images.shape[3]).sqrt()
        levels = (4 + (side / 224).log2()).floor().clamp(PYRAMID_LEVELS[0], PYRAMID_LEVELS[-1])
        maps = self.net(images)
        regions = [
            pool_regions(maps[str(index)], inputs, aligned=False) * (levels == level).view(-1, 1, 1, 1)
            for index, level in enumerate(PYRAMID_LEVELS)
        ]
        return torch.stack(regions).sum(0)


class FasterRCNN(Recognizer):
    """The whole image goes through the backbone; the box's region goes through two layers to a class.

    Args:
        backbone: `fasterrcnn_resnet50_fpn`, or a timm ResNet, DenseNet or VGG.
        trainable_blocks: how many of a timm backbone's last blocks learn; None for all. For the detector, how
            many of its ResNet's five stages; None for torchvision's three. Its pyramid always learns.
        size: the image's height; its width is 1.25 times that.
        norm_eps: the epsilon of the detector's frozen batch norms.
    """

    architecture = "faster-rcnn"
    streams = ("region",)

    def __init__(
        self,
        classes: int,
        backbone: str = DETECTOR,
        weights: str | Path | None = PRETRAINED,
        *,
        trainable_blocks: int | None = None,
        size: int = 768,
        norm_eps: float = COCO_NORM_EPS,
    ) -> None:
        super().__init__()
        self.options = {
            "classes": classes,
            "backbone": backbone,
            "trainable_blocks": trainable_blocks,
            "size": size,
            "norm_eps": norm_eps,
        }
        self.image_size = (size * 5 // 4, size)
        if trainable_blocks == 0 and backbone == DETECTOR:
            raise ModelError(f"{DETECTOR} is always fine-tuned. Give --trainable-blocks 1 or more, or a timm backbone.")
        self.encoder = (
            Pyramid(trainable_blocks, norm_eps)
            if backbone == DETECTOR
            else SingleScale(backbone, weights, trainable_blocks)
        )
        self.box_head = TwoMLPHead(self.encoder.width * REGION_GRID**2, HEAD_WIDTH)
        self.classifier = nn.Linear(HEAD_WIDTH, classes)
        if isinstance(self.encoder, Pyramid) and weights is not None:
            self._load_detector(self.encoder, weights)
        self.adopt(self.encoder)

    def front_is_frozen(self) -> bool:
        return not any(weight.requires_grad for weight in self.encoder.parameters())

    def front(self, stream: str, inputs: Inputs) -> Tensor:
        return self.encoder(inputs)

    def head(self, features: Mapping[str, Tensor], boxes: Tensor, owners: Tensor | None) -> Output:
        return Output(self.classifier(self.box_head(features["region"])))

    def _load_detector(self, pyramid: Pyramid, weights: str | Path) -> None:
        if weights == PRETRAINED:
            published = FasterRCNN_ResNet50_FPN_Weights.COCO_V1
            try:
                tensors = published.get_state_dict(progress=False, check_hash=True, weights_only=True)
            except (OSError, RuntimeError) as error:
                raise download_error(DETECTOR, error) from error
            pyramid.source = f"torchvision {published}"
        else:
            tensors, pyramid.source = read_tensors(Path(weights)), describe_file(Path(weights))
        load_all(pyramid.net, _under(tensors, "backbone."), weights)
        load_all(self.box_head, _under(tensors, "roi_heads.box_head."), weights)


def _under(tensors: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    """The tensors below `prefix`. The published file predates the `.0` in the pyramid's layer names."""
    found = {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}
    pyramid = [name for name in found if name.startswith("fpn.")]
    return found | {".0.".join(name.rsplit(".", 1)): found[name] for name in pyramid}
