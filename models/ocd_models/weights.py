"""Reading weights without running code from the file."""

import hashlib
import json
import pickle
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

PRETRAINED = "pretrained"
"""As a `weights` argument: the published weights, downloaded on first use."""
WRAPPER_KEYS = ("model_state_dict", "state_dict", "model")


class ModelError(ValueError):
    """A model cannot be built or loaded as asked. The message is one line, with the remedy."""


def is_safetensors(path: Path) -> bool:
    """Whether a file starts as safetensors do: eight bytes of length, then a JSON object."""
    if not path.is_file():
        raise ModelError(f"There is no file at {path}. Check the path.")
    with path.open("rb") as file:
        return file.read(9)[8:] == b"{"


def read_tensors(path: Path) -> dict[str, Tensor]:
    """The tensors of a safetensors or `torch.save` file. Pickled code is refused, never run."""
    content = _load_safely(path)
    for key in WRAPPER_KEYS:
        if isinstance(content, Mapping) and isinstance(content.get(key), Mapping):
            content = content[key]
    if not isinstance(content, Mapping) or not all(isinstance(v, Tensor) for v in content.values()):
        raise ModelError(f"{path} holds no model weights. Give a checkpoint or a saved state_dict.")
    return {str(name).removeprefix("module."): tensor for name, tensor in content.items()}


def _load_safely(path: Path) -> Any:
    safetensors = is_safetensors(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            return load_file(path) if safetensors else torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise ModelError(
            f"{path} is not a file of plain tensors, and unpickling it could run code. "
            "Give a safetensors file or a saved state_dict."
        ) from None
    except (SafetensorError, RuntimeError, EOFError, LookupError, ValueError, OSError):
        raise ModelError(f"{path} is damaged or is not a weights file. Copy or download it again.") from None


def load_all(module: nn.Module, tensors: Mapping[str, Tensor], source: object) -> None:
    """Fill every tensor of `module`, so that none stays random. Surplus ones, such as a head, are ignored."""
    wanted = module.state_dict()
    for name, tensor in wanted.items():
        if name not in tensors and not name.endswith("num_batches_tracked"):
            raise ModelError(f"{source} does not fit this model: it lacks {name!r}. Check the architecture.")
        if name in tensors and tensors[name].shape != tensor.shape:
            raise ModelError(
                f"{source} does not fit this model: {name!r} is {tuple(tensors[name].shape)}, "
                f"not {tuple(tensor.shape)}. Check the architecture."
            )
    module.load_state_dict({name: tensors.get(name, tensor) for name, tensor in wanted.items()})


def to_safetensors(tensors: Mapping[str, Tensor], key: str, record: Mapping[str, Any]) -> bytes:
    """A file's content, with `record` and the tensors' `digest` under `key`.

    The tensors are copied, since some networks hold a layer under two names and safetensors refuses shared memory.
    """
    copies = {name: t.to("cpu", copy=True, memory_format=torch.contiguous_format) for name, t in tensors.items()}
    return save(copies, {key: to_json({**record, "digest": digest_tensors(copies)})})


def download_error(what: str, error: Exception) -> ModelError:
    """The error for published weights that could not be fetched."""
    return ModelError(
        f"Cannot get the pretrained weights of {what} ({type(error).__name__}). "
        "Check the name and the connection, or give a local copy with --weights."
    )


def to_json(record: Mapping[str, Any]) -> str:
    """A description for a file's metadata. NumPy's numbers and arrays are written as Python's."""
    return json.dumps(record, default=lambda value: value.tolist())


def describe_file(path: Path) -> str:
    """A weights file's name and the start of its SHA-256, for reports."""
    with path.open("rb") as file:
        return f"{path.name} (sha256 {hashlib.file_digest(file, 'sha256').hexdigest()[:12]})"


def digest(modules: Iterable[nn.Module]) -> str:
    """A hash of the modules' tensors."""
    return digest_tensors(nn.ModuleList(modules).state_dict())


def digest_tensors(tensors: Mapping[str, Tensor]) -> str:
    """A hash of the tensors' values, in the order of their names."""
    state = hashlib.sha256()
    for name in sorted(tensors):
        state.update(tensors[name].cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return state.hexdigest()
