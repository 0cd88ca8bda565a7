"""Zero-shot recognition with SigLIP or CLIP, on the crop or on the image with its box marked."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor
from torch.nn import functional as F

from ocd_models.base import Inputs, Output, Recognizer, needed
from ocd_models.weights import ModelError, download_error

DEFAULT_MODEL = "google/siglip-base-patch16-224"
PROMPTS = {"crop": "a photo of {}.", "marked": "a photo of {} inside a red box."}


class ZeroShot(Recognizer):
    """Compares the picture with a sentence for each of `names`.

    Args:
        names: everyday names, one a class, such as "computer mouse".
        model: a SigLIP or CLIP model on the Hugging Face hub, or a folder that holds one.
        view: what `crops` will hold: the box, or the image with a red frame drawn round it. It picks the prompt.
    """

    architecture = "zero-shot"
    prompts: Tensor

    def __init__(
        self, names: Sequence[str], model: str | Path = DEFAULT_MODEL, *, view: Literal["crop", "marked"] = "crop"
    ) -> None:
        super().__init__()
        net, processor = _load(model)
        self.options = {"backbone": str(model), "view": view, "prompt": PROMPTS[view]}
        self.streams, self.crop_size = ("target",), net.config.vision_config.image_size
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
            prompts = F.normalize(net.get_text_features(**text).pooler_output, dim=1) * net.logit_scale.exp()
        self.register_buffer("prompts", prompts)
        del net.text_model
        self.net = net.requires_grad_(False)

    def front(self, stream: str, inputs: Inputs) -> Tensor:
        return F.normalize(self.net.get_image_features(pixel_values=needed(inputs.crops, "crops")).pooler_output, dim=1)

    def head(self, features: Mapping[str, Tensor], boxes: Tensor, owners: Tensor | None) -> Output:
        return Output(features["target"] @ self.prompts.T)


def with_article(name: str) -> str:
    """`name` after "a" or "an"."""
    return f"an {name}" if name.lower().startswith(tuple("aeiou")) else f"a {name}"


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Without transformers' warnings while a model loads. Missing weights, which matter, are the caller's to refuse."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


@quiet_transformers()
def _load(model: str | Path) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoProcessor

    try:
        net, loading = AutoModel.from_pretrained(
            model, output_loading_info=True, dtype=torch.float32, trust_remote_code=False
        )
        processor = AutoProcessor.from_pretrained(model, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise download_error(str(model), error) from error
    if not hasattr(net, "get_text_features") or loading["missing_keys"]:
        raise ModelError(f"{model} is not a complete SigLIP or CLIP model. Try {DEFAULT_MODEL}.")
    return net.eval(), processor
