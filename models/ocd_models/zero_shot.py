"""Zero-shot recognition with SigLIP or CLIP, on the crop or on the image with its box marked."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional as F

from ocd_models.base import Inputs, Output, Recognizer, box_masks, needed, per_box
from ocd_models.small_batches import TanhGelu
from ocd_models.weights import ModelError, digest, download_error

DEFAULT_MODELS = {"siglip": "google/siglip-base-patch16-224", "clip": "openai/clip-vit-base-patch32"}
PROMPTS = {"crop": "a photo of {}.", "marked": "a photo of {} inside a red box."}
MARK_RGB = (1.0, 0.0, 0.0)
MARK_WIDTH_PX = 2
View = Literal["crop", "marked"]


class ZeroShot(Recognizer):
    """Compares the picture with a sentence for each of `names`.

    Args:
        names: everyday names, one a class, such as "computer mouse".
        model: a SigLIP or CLIP model on the Hugging Face hub, or a folder that holds one.
    """

    architecture = "zero-shot"
    prompts: Tensor

    def __init__(
        self, names: Sequence[str], model: str | Path = DEFAULT_MODELS["siglip"], *, view: View = "crop"
    ) -> None:
        super().__init__()
        net, processor = _load(model)
        self.options = {"backbone": str(model), "view": view, "prompt": PROMPTS[view]}
        self.streams = ("target",) if view == "crop" else ("marked",)
        size = net.config.vision_config.image_size
        self.image_size, self.crop_size = (None, size) if view == "crop" else ((size, size), None)
        self.mean = tuple(processor.image_processor.image_mean)
        self.std = tuple(processor.image_processor.image_std)
        self.weights_source = str(model)

        sentences = [PROMPTS[view].format(with_article(name)) for name in names]
        length = net.config.text_config.max_position_embeddings
        # SigLIP was trained on sentences padded to full length, and fails on shorter ones.
        text = processor.tokenizer(
            sentences, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
        )
        with torch.no_grad():
            prompts = F.normalize(_embedding(net.get_text_features(**text)), dim=1) * net.logit_scale.exp()
        self.register_buffer("prompts", prompts)
        del net.text_model
        self.net = net.requires_grad_(False)

    def encoder_of(self, stream: str) -> "ZeroShot":
        return self

    def fingerprint(self) -> str:
        """Changes whenever `front` would give another result."""
        return digest([self.net])

    def front(self, stream: str, inputs: Inputs) -> Tensor:
        pictures = needed(inputs.crops, "crops") if stream == "target" else self.mark(inputs)
        return F.normalize(_embedding(self.net.get_image_features(pixel_values=pictures)), dim=1)

    def head(self, features: Mapping[str, Tensor], boxes: Tensor, owners: Tensor | None) -> Output:
        return Output(features[self.streams[0]] @ self.prompts.T)

    def mark(self, inputs: Inputs) -> Tensor:
        """(B, 3, size, size): each box's image with a red frame just outside the box."""
        images = per_box(needed(inputs.images, "images"), inputs.owners)
        inside = box_masks(inputs.boxes, images.shape[3])
        frame = F.max_pool2d(inside, 2 * MARK_WIDTH_PX + 1, stride=1, padding=MARK_WIDTH_PX) > inside
        red = (images.new_tensor(MARK_RGB) - images.new_tensor(self.mean)) / images.new_tensor(self.std)
        return torch.where(frame, red.view(3, 1, 1), images)


def with_article(name: str) -> str:
    """`name` after "a" or "an"."""
    return f"an {name}" if name.lower().startswith(tuple("aeiou")) else f"a {name}"


def _embedding(result: Any) -> Tensor:
    """transformers 4 returns the embedding itself, and 5 wraps it."""
    return result if isinstance(result, Tensor) else result.pooler_output


def _load(model: str | Path) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoProcessor

    try:
        net, loading = AutoModel.from_pretrained(model, output_loading_info=True, dtype=torch.float32)
        processor = AutoProcessor.from_pretrained(model)
    except (OSError, ValueError) as error:
        raise download_error(str(model), error) from error
    if not hasattr(net, "get_text_features") or loading["missing_keys"]:
        raise ModelError(f"{model} is not a complete SigLIP or CLIP model. Try {DEFAULT_MODELS['siglip']}.")
    if getattr(net.config.vision_config, "hidden_act", None) == "gelu_pytorch_tanh":
        for layer in list(net.vision_model.modules()):
            if hasattr(layer, "activation_fn"):
                layer.activation_fn = TanhGelu()
    return net.eval(), processor
