"""Time CRTNet's evaluation at batch 1 against a plain `torch.nn` version with the same weights.

    python benchmarks/speed/crtnet_evaluation.py [--rounds 15] [--threads 1]

The plain version has the layout of the authors' checkpoints. The two run in turns, and the script fails
unless their outputs agree and ours is fast enough.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import torch
import torchvision
from torch import Tensor, nn

from ocd_models import load_checkpoint
from ocd_models.crtnet import midpoint_cell

WIDTH, CLASSES, BOXES = 1664, 15, 4
REQUIRED_RATIO = 1.6
TOLERANCE = 1e-3


class PlainCRTNet(nn.Module):
    """torchvision's DenseNet and torch's decoder layers, whose self-attention is skipped."""

    def __init__(self, layers: int) -> None:
        super().__init__()
        self.context_encoder, self.target_encoder = (
            nn.ModuleDict({"encoder": torchvision.models.densenet169().features}) for _ in range(2)
        )
        estimator = nn.Sequential(nn.Linear(WIDTH, WIDTH // 2), nn.ReLU(), nn.Linear(WIDTH // 2, 1))
        self.uncertainty_gate = nn.ModuleDict(
            {"target_classifier": nn.Linear(WIDTH, CLASSES), "uncertainty_estimator": estimator}
        )
        self.positional_encoding = nn.ParameterDict({"positional_encoding": torch.randn(49, 1, WIDTH)})
        self.decoder_layers = nn.TransformerDecoderLayer(WIDTH, 8)
        self.decoder = nn.TransformerDecoder(self.decoder_layers, layers)
        self.classifier = nn.Linear(WIDTH, CLASSES)

    def forward(self, images: Tensor, crops: Tensor, boxes: Tensor) -> Tensor:
        positions = self.positional_encoding["positional_encoding"]
        target = self.target_encoder["encoder"](crops).relu().mean((2, 3))
        context = self.context_encoder["encoder"](images).relu().flatten(2).permute(2, 0, 1) + positions
        token = (target + positions[midpoint_cell(boxes), 0])[None]
        for layer in self.decoder.layers:
            token = layer.norm2(token + layer.multihead_attn(token, context, context)[0])
            token = layer.norm3(token + layer.linear2(layer.linear1(token).relu()))
        uncertainty = self.uncertainty_gate["uncertainty_estimator"](target).sigmoid()
        alone = self.uncertainty_gate["target_classifier"](target)
        return uncertainty * self.classifier(token[0]) + (1 - uncertainty) * alone


def settle_statistics(model: PlainCRTNet, pictures: Tensor) -> None:
    """Give the untrained batch norms real statistics, so that activations have a trained model's range."""
    for module in model.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = None
    for stream in (model.context_encoder, model.target_encoder):
        stream["encoder"](pictures)


def compare(label: str, plain: Callable[[], Tensor], ours: Callable[[], Tensor], rounds: int) -> bool:
    """Print both times and their ratio; true if the outputs agree and the ratio is met."""
    difference = float((plain() - ours()).abs().max())
    clock = time.process_time if torch.get_num_threads() == 1 else time.perf_counter
    seconds: dict[Callable[[], Tensor], list[float]] = {plain: [], ours: []}
    for _ in range(rounds):
        for function, times in seconds.items():
            start = clock()
            function()
            times.append(clock() - start)
    plain_s, ours_s = (statistics.median(times) for times in seconds.values())
    print(
        f"{label}: plain {plain_s * 1e3:.0f} ms, ours {ours_s * 1e3:.0f} ms, "
        f"{plain_s / ours_s:.2f} times as fast; logits differ by {difference:.1e}"
    )
    return difference < TOLERANCE and plain_s / ours_s >= REQUIRED_RATIO


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--rounds", default=15)
@click.option("--threads", default=1, help="With one, CPU time is measured.")
@click.option("--layers", default=6, help="Of the decoder; the paper has six.")
@torch.no_grad()
def main(rounds: int, threads: int, layers: int) -> None:
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    image, crops = torch.randn(1, 3, 224, 224), torch.randn(BOXES, 3, 224, 224)
    boxes, owners = torch.rand(BOXES, 4) / 2, torch.zeros(BOXES, dtype=torch.long)

    plain = PlainCRTNet(layers)
    settle_statistics(plain, crops)
    plain.eval()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "checkpoint_1.tar"
        torch.save({"model_state_dict": plain.state_dict()}, path)
        ours = load_checkpoint(path).model
    ours.options["threshold"] = 0.0
    for name, model in (("plain", plain), ("ours", ours)):
        print(f"{name}: {sum(parameter.numel() for parameter in model.parameters()) / 1e6:.1f} M parameters")

    single = compare(
        "one box",
        lambda: plain(image, crops[:1], boxes[:1]),
        lambda: ours(image, crops[:1], boxes[:1]).logits,
        rounds,
    )
    several = compare(
        f"{BOXES} boxes in one image",
        lambda: torch.cat([plain(image, crops[[index]], boxes[[index]]) for index in range(BOXES)]),
        lambda: ours(image, crops, boxes, owners).logits,
        max(rounds // BOXES, 1),
    )
    sys.exit(0 if single and several else 1)


if __name__ == "__main__":
    main()
