"""Small files in the layout of CRTNet's authors."""

import torch
from timm.models import DenseNet

from ocd_models import CRTNet

THEIR_NAMES = {
    "_encoder.net.": "_encoder.encoder.",
    "target_classifier": "uncertainty_gate.target_classifier",
    "gate.0": "uncertainty_gate.uncertainty_estimator.0",
    "gate.2": "uncertainty_gate.uncertainty_estimator.2",
    "context_classifier": "classifier",
}


def config(**fields):
    """As PyYAML dumps their ConfigDict."""
    lines = "".join(f"  {key}: {value}\n" for key, value in fields.items())
    return f"!!python/object:ml_collections.config_dict.config_dict.ConfigDict\n_fields:\n{lines}_locked: false\n"


def write_checkpoint(path, classes, monkeypatch):
    """One decoder layer on a narrow DenseNet, which loading is made to expect. Its uncertainty is about 0.7."""

    def narrow(architecture, pretrained, size):
        net = DenseNet(growth_rate=16, block_config=(1, 1), num_classes=0)
        net.pretrained_cfg = {"mean": (0.5,) * 3, "std": (0.5,) * 3}
        return net

    monkeypatch.setattr("ocd_models.backbones._create", narrow)
    torch.manual_seed(0)
    ours = CRTNet(classes, weights=None, layers=1, hidden=8, heads=4).state_dict()
    ours["gate.2.weight"] *= 0.01
    ours["gate.2.bias"].fill_(0.85)
    theirs = {"positional_encoding.positional_encoding": ours["positions"][:, None]}
    for name, tensor in ours.items():
        for old, new in THEIR_NAMES.items():
            name = name.replace(old, new)
        theirs[name.replace("encoder.features.", "encoder.")] = tensor
    path.parent.mkdir(exist_ok=True)
    torch.save({"model_state_dict": {k: v for k, v in theirs.items() if "scales" not in k}}, path)
    return path
