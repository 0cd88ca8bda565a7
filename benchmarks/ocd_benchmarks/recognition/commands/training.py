"""The commands that train a model: `run crtnet` and the like, and `run ablations`."""

from pathlib import Path
from typing import Any

import click

from ocd_benchmarks.recognition.commands.options import (
    PATH,
    TORCH,
    OptionGroup,
    choice,
    combine,
    folder_for,
    name_option,
    settings,
    testing_options,
)
from ocd_benchmarks.recognition.commands.report import announce
from ocd_benchmarks.recognition.recipes import ABLATIONS, PRESETS, Testing, Training
from ocdgen.errors import require_extra

training_options = combine(
    click.option("--preset", type=choice(list(PRESETS)), default="quick", show_default=True),
    click.option("--backbone", help="A timm name, or dinov2-small.  [default: the preset's]"),
    click.option("--weights", help="A file of the backbone's weights, or 'random'.  [default: download]"),
    click.option("--train-data", type=PATH, multiple=True, help="Repeatable.  [default: --data's train split]"),
    click.option("--val-data", type=PATH, multiple=True, help="Repeatable.  [default: val, or a tenth of train]"),
    click.option("--train-images", type=PATH, help="The images of --train-data and --val-data."),
    click.option("--train-box-format", metavar="FORMAT", help="As --box-format, for --train-data and --val-data."),
    click.option("--train-per-class", type=click.IntRange(1), help="Train on at most so many targets of each class."),
    click.option("--trainable-blocks", type=click.IntRange(0), help="How many of the encoder's last blocks learn."),
    click.option("--epochs", type=click.IntRange(1)),
    click.option("--batch-size", type=click.IntRange(1), help="Over all processes."),
    click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True)),
    click.option("--seed", type=click.IntRange(0), default=0, show_default=True),
    testing_options,
)


def _training_command(model: str, summary: str, *extra: OptionGroup) -> click.Command:
    @combine(*extra, training_options, name_option)
    def train(out: Path | None, name: str | None, overwrite: bool, **options: Any) -> None:
        require_extra("models", *TORCH)
        from ocd_benchmarks.recognition.experiment import run_model

        training = settings(Training, options)
        out = out or folder_for(name or training.run_name(model))
        announce(run_model(model, out, settings(Testing, options), training, name=name, overwrite=overwrite))

    return click.command(model, help=summary)(train)


@click.command()
@training_options
def ablations(out: Path | None, overwrite: bool, **options: Any) -> None:
    """CRTNet and its four ablations, trained alike and compared."""
    require_extra("models", *TORCH)
    from ocd_benchmarks.recognition.experiment import run_ablations

    training = settings(Training, options)
    out = out or folder_for(training.run_name("ablations"))
    announce(*run_ablations(out, settings(Testing, options), training, overwrite=overwrite), comparison=out)


ablation_option = click.option(
    "--ablation", type=choice(ABLATIONS), help="Train an ablation, or as 'full' the model to compare it with."
)
MODEL_COMMANDS = (
    _training_command("crtnet", "CRTNet, which weighs the crop against its context.", ablation_option),
    _training_command("crop-only", "A classifier on the crop alone."),
    _training_command("densenet", "The paper's baseline: crop-only on DenseNet-169."),
    _training_command("catnet", "CATNet, with recurrent attention over crop and image."),
    _training_command("faster-rcnn", "Faster R-CNN, with the true box as its proposal."),
    ablations,
)
