"""The commands that use a checkpoint: `evaluate` and `predict`."""

import re
from pathlib import Path
from typing import Any

import click

from ocd_benchmarks.recognition.commands.options import (
    PATH,
    TORCH,
    choice,
    combine,
    folder_for,
    name_option,
    overwrite_option,
    settings,
    testing_options,
)
from ocd_benchmarks.recognition.commands.report import announce
from ocd_benchmarks.recognition.recipes import READOUT_ABLATIONS, Testing
from ocd_benchmarks.runs.targets import Box
from ocdgen.errors import OcdError, require_extra

SHOWN_CLASSES = 5


checkpoint_options = combine(
    click.option("--checkpoint", type=PATH, required=True, help="A run's model.safetensors, or the authors' .tar."),
    click.option("--labels", type=PATH, help="For a .tar: its training annotations, or a class a line."),
    click.option(
        "--threshold",
        type=click.FloatRange(0, 1),
        help="CRTNet answers from the crop alone below this uncertainty.  "
        "[default: 0; for a .tar, that of the config.yaml beside it, or else 0.8]",
    ),
)


@click.command()
@checkpoint_options
@click.option("--ablation", type=choice(READOUT_ABLATIONS), help="Answer from one of CRTNet's branches.")
@combine(testing_options, name_option)
def evaluate(checkpoint: Path, out: Path | None, **options: Any) -> None:
    """Test a checkpoint, and write its report."""
    require_extra("models", *TORCH)
    from ocd_benchmarks.recognition.evaluation import evaluate_checkpoint

    testing = settings(Testing, options)
    model = checkpoint.resolve().parent.name if checkpoint.stem == "model" else checkpoint.stem
    parts = (options["name"] or model, options["ablation"], "on", Path(testing.data[0]).resolve().stem)
    out = out or folder_for("-".join(filter(None, parts)))
    own = {name: options[name] for name in ("labels", "ablation", "threshold", "name", "overwrite")}
    announce(evaluate_checkpoint(checkpoint, out, testing, **own))


def _parse_box(text: str) -> Box:
    try:
        x, y, width, height = (float(part) for part in re.split(r"[,;\s]+", text.strip("[]() ")))
    except ValueError:
        raise OcdError(f"--box is {text!r}. Give x,y,width,height in pixels, such as 300,240,40,32.") from None
    return x, y, width, height


@click.command()
@checkpoint_options
@click.option("--image", type=PATH, required=True)
@click.option("--box", required=True, metavar="X,Y,W,H", help="The target, in pixels from the top left.")
@click.option("--out", type=PATH, default="attention.png", show_default=True, help="Where to draw the attention.")
@overwrite_option
def predict(checkpoint: Path, image: Path, box: str, out: Path, **options: Any) -> None:
    """Label one box in one image, and draw the attention."""
    require_extra("models", *TORCH)
    region = _parse_box(box)
    from ocd_benchmarks.recognition import prediction

    result = prediction.predict(checkpoint, image, region, out, **options)
    for label, probability in list(result.probabilities.items())[:SHOWN_CLASSES]:
        click.echo(f"{label:24}{probability:7.1%}")
    if result.confidence is not None:
        click.echo(f"Confidence in the crop alone: {result.confidence:.2f}")
    for note in result.notes:
        click.echo(f"Note: {note}")
    click.echo(f"Attention: {result.picture}" if result.picture else "This model has no attention to draw.")
