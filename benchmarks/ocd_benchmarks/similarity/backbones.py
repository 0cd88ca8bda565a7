"""Pretrained image encoders, from the Hugging Face hub or a folder, each with its own preprocessing."""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from ocd_models.weights import digest_tensors
from ocdgen.errors import OcdError

TIMM_PREFIX = "timm/"
PROBE_SIZE = (320, 256)


@dataclass(frozen=True)
class ImageEncoder:
    """`prepare` turns an image into an input (3, h, w), and `network` a stack of those into (n, d).

    `fingerprint` changes with the weights, the configuration and the preprocessing.
    """

    prepare: Callable[[Image.Image], torch.Tensor]
    network: Callable[[torch.Tensor], torch.Tensor]
    device: torch.device
    fingerprint: str

    @torch.inference_mode()
    def encode(self, inputs: list[torch.Tensor]) -> np.ndarray:
        return self.network(torch.stack(inputs).to(self.device)).flatten(1).float().cpu().numpy()


def load_backbone(name: str, device: torch.device) -> ImageEncoder:
    """The hub model or folder `name`, checked to give one fixed vector for an image."""
    load = _from_timm if name.startswith(TIMM_PREFIX) and not Path(name).is_dir() else _from_transformers
    try:
        backbone = load(name, device)
        probe = backbone.prepare(_probe_image())
        first, second = backbone.encode([probe]), backbone.encode([probe])
    except OcdError:
        raise
    except Exception as error:  # Hub clients and model classes fail in too many ways to list.
        reason = re.split(r"\n|\.\s", str(error).strip())[0].rstrip(".") or type(error).__name__
        raise OcdError(
            f"Cannot use {name!r} as an image backbone ({reason}). Check its name and your connection; "
            "it needs safetensors weights and an image processor."
        ) from None
    if not np.allclose(first, second, rtol=1e-3, atol=1e-4):
        raise OcdError(f"{name!r} gives another vector each time for one image. Choose another --backbone.")
    return backbone


def _from_timm(name: str, device: torch.device) -> ImageEncoder:
    import timm
    import timm.data

    model = timm.create_model(f"hf-hub:{name}", pretrained=True, num_classes=0).eval().to(device)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    return ImageEncoder(prepare, model, device, _fingerprint(model, prepare, {}))


def _from_transformers(name: str, device: torch.device) -> ImageEncoder:
    from transformers import AutoImageProcessor, AutoModel

    with _quiet_transformers():
        processor = AutoImageProcessor.from_pretrained(name, trust_remote_code=False)
        model, loading = AutoModel.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
    model = model.float().eval().to(device)
    if untrained := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler.")):
        raise OcdError(f"{name!r} has no weights for {untrained[0]}. Choose a complete checkpoint.")
    # A classifier's checkpoint has no pooler, and transformers fills that layer with random numbers.
    pooler_is_trained = not loading["missing_keys"]
    if not pooler_is_trained:
        model.pooler = None

    def prepare(image: Image.Image) -> torch.Tensor:
        return processor(images=image, return_tensors="pt")["pixel_values"][0]

    def network(pixels: torch.Tensor) -> torch.Tensor:
        output = getattr(model, "get_image_features", model)(pixel_values=pixels)
        return _image_vectors(output, pooler_is_trained)

    config = {key: value for key, value in model.config.to_diff_dict().items() if key != "_name_or_path"}
    return ImageEncoder(prepare, network, device, _fingerprint(model, prepare, config))


def _probe_image() -> Image.Image:
    return Image.radial_gradient("L").resize(PROBE_SIZE).convert("RGB")


def _fingerprint(model: torch.nn.Module, prepare: Callable[[Image.Image], torch.Tensor], config: object) -> str:
    content = digest_tensors({**model.state_dict(), "prepared probe": prepare(_probe_image())})
    return hashlib.sha256(f"{content} {config}".encode()).hexdigest()


def _image_vectors(output: Any, pooler_is_trained: bool) -> torch.Tensor:
    """The model's own pooled output where it has a trained one, else its class token."""
    if isinstance(output, torch.Tensor):
        return output
    if pooler_is_trained and getattr(output, "pooler_output", None) is not None:
        return output.pooler_output
    if output.last_hidden_state.ndim != 3:
        raise ValueError("it has neither a pooled output nor a class token")
    return output.last_hidden_state[:, 0]


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Its loading report warns of the unused classifier and pooler, which are dealt with here."""
    from transformers.utils import logging

    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)
