"""The paper's DenseNet baseline: a classifier that sees the crop and nothing else."""

from collections.abc import Mapping
from pathlib import Path

from torch import Tensor, nn

from ocd_models.backbones import Backbone
from ocd_models.base import ChannelScale, Inputs, Output, Recognizer, needed
from ocd_models.weights import PRETRAINED


class CropClassifier(Recognizer):
    """A backbone, average pooling and one linear layer. See `Backbone` for the arguments."""

    architecture = "crop-only"
    streams = ("target",)

    def __init__(
        self,
        classes: int,
        backbone: str = "densenet169",
        weights: str | Path | None = PRETRAINED,
        *,
        trainable_blocks: int | None = None,
        size: int = 224,
    ) -> None:
        super().__init__()
        self.options = {
            "classes": classes,
            "backbone": backbone,
            "trainable_blocks": trainable_blocks,
            "size": size,
        }
        self.crop_size = size
        self.encoder = Backbone(backbone, weights, trainable_blocks=trainable_blocks, size=size)
        self.target_classifier = nn.Linear(self.encoder.width, classes)
        self.scales["target"] = ChannelScale(self.encoder.width)
        self.adopt(self.encoder)

    def front(self, stream: str, inputs: Inputs) -> Tensor:
        return self.encoder.front_for_average(needed(inputs.crops, "crops"))

    def head(self, features: Mapping[str, Tensor], boxes: Tensor, owners: Tensor | None) -> Output:
        return Output(self.target_classifier(self.maps("target", features).mean((2, 3))))
