"""The checkpoints of CRTNet's authors, and the `config.yaml` that their training leaves beside them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import torch
import yaml
from torch import Tensor

from ocd_models.crtnet import CRTNet
from ocd_models.weights import ModelError, describe_file, load_all

CONFIG = "config.yaml"
MAX_CONFIG_BYTES = 100_000
LEARNED_GATE = "learned"
MARK = "positional_encoding.positional_encoding"
UNUSED = re.compile(r"^decoder_layers\.|^decoder\.layers\.\d+\.(self_attn|norm1)\.")
RENAMES = (
    (r"_encoder\.encoder\.", "_encoder.net.features."),
    (r"^uncertainty_gate\.target_classifier", "target_classifier"),
    (r"^uncertainty_gate\.uncertainty_estimator", "gate"),
    (r"^classifier", "context_classifier"),
    (r"^decoder\.layers\.(\d+)\.multihead_attn\.out_proj", r"decoder.\1.attention.output"),
    (r"^decoder\.layers\.(\d+)\.multihead_attn", r"decoder.\1.attention"),
    (r"^decoder\.layers\.(\d+)\.linear1", r"decoder.\1.mlp.0"),
    (r"^decoder\.layers\.(\d+)\.linear2", r"decoder.\1.mlp.3"),
    (r"^decoder\.layers\.(\d+)\.norm2", r"decoder.\1.attention_norm"),
    (r"^decoder\.layers\.(\d+)\.norm3", r"decoder.\1.mlp_norm"),
)


class AuthorsConfig(NamedTuple):
    """What their weights do not say, under their names. The defaults stand in for a missing file or key."""

    uncertainty_threshold: float = 0.8
    """Their own default."""
    weighted_prediction: bool = True
    """As in the paper."""
    num_decoder_heads: int = 8
    uncertainty_gate_type: str = LEARNED_GATE
    num_classes: int = 0
    """0 where it is not known."""
    annotations: str = ""
    """The training annotations, on the machine that trained."""


def read_config(checkpoint: Path) -> AuthorsConfig:
    """The config beside `checkpoint`. It is a dumped Python object, of which only the text is read."""
    path = checkpoint.with_name(CONFIG)
    if not path.is_file():
        return AuthorsConfig()
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise ValueError(f"it is larger than {MAX_CONFIG_BYTES:,} bytes")
        content = yaml.load(path.read_bytes(), Loader=yaml.BaseLoader)
        fields = content.get("_fields", content)
        values = {
            key: _typed(fields[key], usual) for key, usual in AuthorsConfig._field_defaults.items() if key in fields
        }
    except (yaml.YAMLError, AttributeError, KeyError, RecursionError, TypeError, ValueError) as error:
        reason = str(error).splitlines()[0]
        raise ModelError(f"{path} is not a config of CRTNet's authors ({reason}). Correct it, or move it.") from None
    return AuthorsConfig(**values)  # type: ignore[arg-type]


def _typed(text: str, usual: object) -> object:
    if not isinstance(text, str):
        raise TypeError("a setting is not a single value")
    return yaml.SafeLoader.bool_values[text.lower()] if isinstance(usual, bool) else type(usual)(text)  # type: ignore[call-arg]


def from_authors(tensors: Mapping[str, Tensor], path: Path, config: AuthorsConfig) -> CRTNet:
    """The model that their code would make of this checkpoint and config."""
    width = tensors[MARK].shape[-1]
    estimator = tensors.get("uncertainty_gate.uncertainty_estimator.0.weight")
    if estimator is None or estimator.shape[1] != width or config.uncertainty_gate_type != LEARNED_GATE:
        raise ModelError(
            f"{path} does not use the paper's learned gate. "
            f"Give a checkpoint trained with uncertainty_gate_type {LEARNED_GATE!r}."
        )
    try:
        ours = _in_our_names(tensors)
        classes, hidden = len(ours["context_classifier.bias"]), len(ours["decoder.0.mlp.0.bias"])
    except KeyError as error:
        raise ModelError(f"{path} lacks the tensor {error}. Copy or download it again.") from None
    heads = config.num_decoder_heads
    if config.num_classes not in (0, classes) or heads < 1 or width % heads:
        raise ModelError(
            f"The {CONFIG} beside {path} does not fit its {classes} classes and {width} channels. "
            "Put the checkpoint's own config there."
        )
    model = CRTNet(
        classes,
        weights=None,
        layers=sum(name.endswith("mlp_norm.bias") for name in ours),
        heads=heads,
        hidden=hidden,
        mixing="logits",
        readout="weighted" if config.weighted_prediction else "context",
        threshold=config.uncertainty_threshold,
    )
    load_all(model, ours | model.scales.state_dict(prefix="scales."), path)
    model.weights_source = describe_file(path)
    return model


def _in_our_names(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Rename the authors' tensors, and leave out those that their model never uses."""
    ours = {"positions": tensors[MARK].squeeze(1)}
    for name, tensor in tensors.items():
        if UNUSED.search(name):
            continue
        for pattern, replacement in RENAMES:
            name = re.sub(pattern, replacement, name)
        layer, joined, kind = name.partition("in_proj_")
        if joined:
            parts = zip(("query", "key", "value"), torch.chunk(tensor, 3), strict=True)
            ours |= {f"{layer}{part}.{kind}": values for part, values in parts}
        else:
            ours[name] = tensor
    # Their gate gives the uncertainty, 1 - p, and 1 - sigmoid(x) is sigmoid(-x).
    return ours | {name: -ours[name] for name in ("gate.2.weight", "gate.2.bias")}
