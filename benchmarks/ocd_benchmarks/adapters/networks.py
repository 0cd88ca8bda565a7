"""What the adapters of torch networks share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from ocd_benchmarks.adapters.interface import Adapter, Reply
from ocd_benchmarks.adapters.names import is_hub_name, model_name
from ocd_benchmarks.devices import Hardware, own_torch_state
from ocd_benchmarks.runs.showing import Shown
from ocd_benchmarks.runs.targets import short_hash
from ocd_models.weights import digest
from ocdgen.errors import OcdError


class Network(Adapter):
    """An adapter round a torch module. `settings` are what else decides its replies."""

    def __init__(self, source: str, net: nn.Module, hardware: Hardware, settings: Any = None) -> None:
        weights = digest([net])
        stored = (getattr(net, name) for name in ("config", "generation_config") if hasattr(net, name))
        configs = [config.to_json_string() for config in stored if hasattr(config, "to_json_string")]
        facts = [weights, repr(net), configs, repr(settings), hardware.device.type, hardware.mixed_precision]
        self.identity = short_hash(facts)
        self.name = model_name("hf", source)
        self.details = {
            "architecture": self.kind,
            "backbone": type(net).__name__,
            "weights": f"{source if is_hub_name(source) else self.name} (sha256 {weights[:12]})",
            "parameters": f"{sum(parameter.numel() for parameter in net.parameters()) / 1e6:.1f} M",
        }
        self.net: Any = net.to(hardware.device).eval()
        self.hardware = hardware

    def answer(self, pictures: Sequence[Shown], questions: Sequence[str]) -> list[Reply]:
        with own_torch_state(self.hardware.device), torch.no_grad(), self.hardware.autocast():
            return self.replies([picture.image for picture in pictures], questions)

    def replies(self, images: Sequence[Image.Image], questions: Sequence[str]) -> list[Reply]:
        """As `answer`, with torch set up for it."""
        raise NotImplementedError

    def squeezed(
        self,
        images: Sequence[Image.Image],
        size: tuple[int, int],
        mean: Sequence[float],
        std: Sequence[float],
        resample: Image.Resampling = Image.Resampling.BICUBIC,
    ) -> Tensor:
        """(B, 3, height, width). A picture is stretched to `size`: a central square would cut a knife's ends off."""
        pixels = torch.from_numpy(np.array([image.resize(size, resample) for image in images])) / 255
        return ((pixels - torch.tensor(mean)) / torch.tensor(std)).permute(0, 3, 1, 2).to(self.hardware.device)

    def finite(self, outputs: Tensor) -> Tensor:
        """The network's outputs as float64 on the CPU."""
        if not outputs.isfinite().all():
            raise OcdError(f"The outputs of {self.name} are not finite. Check its weights, and --mixed-precision.")
        return outputs.cpu().double()


@contextmanager
def loading(source: str) -> Iterator[None]:
    """Whatever keeps a library from loading a model becomes one line."""
    try:
        yield
    except OcdError:
        raise
    except Exception as error:  # The hub's client, safetensors, timm and transformers each have their own kinds.
        problem = str(error).strip().partition("\n")[0][:200].rstrip(". ")
        raise OcdError(
            f"Cannot get the pretrained weights of {source} ({type(error).__name__}: {problem}). "
            "Check the name and the connection, or give the folder of a local copy."
        ) from error
