"""The recognition commands: `run MODEL`, `evaluate`, `predict`, `score` and `report`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from ocd_benchmarks.recognition.recipes import (
    ABLATIONS,
    DEFAULT_DATA,
    PRESETS,
    READOUT_ABLATIONS,
    Testing,
    Training,
)
from ocd_benchmarks.recognition.targets import Box, Format
from ocdgen.errors import OcdError, require_extra

if TYPE_CHECKING:
    from ocd_benchmarks.recognition.runs import Run

RUNS = Path("runs")
PATH = click.Path(path_type=Path)
TORCH = ("torch", "torchvision", "timm", "accelerate", "safetensors")
SHOWN_CLASSES = 5
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def choice(options: Sequence[str]) -> click.Choice:
    return click.Choice(list(options), case_sensitive=False)


def combine(*decorators: Decorator) -> Decorator:
    """Several options as one decorator, in this order in the help."""

    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


overwrite_option = click.option("--overwrite", is_flag=True, help="Replace other results at --out.")
name_option = click.option("--name", help="What reports call this run.")
checkpoint_options = combine(
    click.option("--checkpoint", type=PATH, required=True, help="A run's model.safetensors, or the authors' .tar."),
    click.option("--labels", type=PATH, help="For a .tar: its training annotations, or a class a line."),
)
data_options = combine(
    click.option(
        "--data",
        "--annotations",
        type=PATH,
        multiple=True,
        help=f"A dataset or annotation file to test on. Repeatable.  [default: {DEFAULT_DATA}]",
    ),
    click.option("--dataset", type=choice(get_args(Format)), help="The format of --data.  [default: detected]"),
    click.option("--images", type=PATH, help="An annotation file's images, if they are not beside it."),
    click.option("--condition", help="What reports call the images of a COCO, original OCD or UnRel file."),
    click.option("--out", type=PATH, help=f"The folder for the run and its report.  [default: {RUNS}/NAME]"),
    overwrite_option,
)
testing_options = combine(
    data_options,
    click.option("--sets", type=click.IntRange(1), help="Test on the first so many matched sets of each class."),
    click.option("--skip-invalid", is_flag=True, help="Leave out, and count, bad images and boxes."),
    click.option("--device", type=choice(("auto", "cpu")), default="auto", help="auto takes a GPU if there is one."),
    click.option("--mixed-precision", type=choice(("no", "bf16", "fp16")), default="no", show_default=True),
)
training_options = combine(
    click.option("--preset", type=choice(list(PRESETS)), default="quick", show_default=True),
    click.option("--backbone", help="A timm name, or dinov2-small.  [default: the preset's]"),
    click.option("--weights", help="A file of the backbone's weights, or 'random'.  [default: download]"),
    click.option("--train-data", type=PATH, multiple=True, help="Repeatable.  [default: --data's train split]"),
    click.option("--val-data", type=PATH, multiple=True, help="Repeatable.  [default: val, or a tenth of train]"),
    click.option("--train-images", type=PATH, help="The images of --train-data and --val-data."),
    click.option("--trainable-blocks", type=click.IntRange(0), help="How many of the encoder's last blocks learn."),
    click.option("--epochs", type=click.IntRange(1)),
    click.option("--batch-size", type=click.IntRange(1), help="Over all processes."),
    click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True)),
    click.option("--seed", type=click.IntRange(0), default=0, show_default=True),
    testing_options,
)


def _settings(kind: type, options: dict[str, Any]) -> Any:
    given = {field.name: options.get(field.name) for field in fields(kind)}
    return kind(**{name: value for name, value in given.items() if value not in (None, ())})


def _folder_for(name: str) -> Path:
    return RUNS / (re.sub(r"[^\w.]+", "-", name).strip("-.") or "run")


def _announce(*runs: "Run", comparison: Path | None = None) -> None:
    """Print each run's accuracy by condition. Of several processes, only the one that wrote it does."""
    from ocd_benchmarks.recognition import analysis
    from ocd_benchmarks.recognition.report.build import PAGE

    for run in runs:
        if run.folder is None:
            return
        trials = analysis.with_cells(run.trials)
        click.echo(run.name)
        for cell in analysis.in_order(trials, "cell"):
            verdicts = trials.correct[trials.cell == cell]
            click.echo(f"  {cell:24}{verdicts.mean():7.1%}  of {len(verdicts):,}")
        for note in run.info.notes:
            click.echo(f"  Note: {note}")
    click.echo(f"Report: {Path(comparison or runs[0].folder or '', PAGE)}")


def _training_command(command: str, model: str, summary: str, *extra: Decorator) -> click.Command:
    @combine(*extra, training_options, name_option)
    def train(out: Path | None, name: str | None, overwrite: bool, **options: Any) -> None:
        require_extra("models", *TORCH)
        from ocd_benchmarks.recognition.experiment import run_model

        training = _settings(Training, options)
        out = out or _folder_for(name or training.run_name(model))
        _announce(run_model(model, out, _settings(Testing, options), training, name=name, overwrite=overwrite))

    return click.command(command, help=summary)(train)


def _zero_shot_command(family: str, summary: str) -> click.Command:
    @click.option("--view", type=choice(("crop", "marked")), default="crop", show_default=True)
    @click.option("--weights", "--backbone", help="Another model on the Hugging Face hub, or its folder.")
    @combine(testing_options, name_option)
    def test(out: Path | None, name: str | None, overwrite: bool, view: Any, **options: Any) -> None:
        require_extra("models", *TORCH, "transformers", "sentencepiece")
        from transformers.utils import logging

        from ocd_benchmarks.recognition.evaluation import run_zero_shot

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        out, testing = out or _folder_for(name or f"{family}-{view}"), _settings(Testing, options)
        weights = options["weights"]
        _announce(run_zero_shot(family, out, testing, weights=weights, view=view, name=name, overwrite=overwrite))

    return click.command(family, help=summary)(test)


@click.command()
@training_options
def ablations(out: Path | None, overwrite: bool, **options: Any) -> None:
    """CRTNet and its four ablations, trained alike and compared."""
    require_extra("models", *TORCH)
    from ocd_benchmarks.recognition.experiment import run_ablations

    training = _settings(Training, options)
    out = out or _folder_for(training.run_name("ablations"))
    _announce(*run_ablations(out, _settings(Testing, options), training, overwrite=overwrite), comparison=out)


@click.command()
@checkpoint_options
@click.option("--ablation", type=choice(READOUT_ABLATIONS), help="Answer from one of CRTNet's branches.")
@combine(testing_options, name_option)
def evaluate(checkpoint: Path, out: Path | None, **options: Any) -> None:
    """Test a checkpoint, and write its report."""
    require_extra("models", *TORCH)
    from ocd_benchmarks.recognition.evaluation import evaluate_checkpoint

    testing = _settings(Testing, options)
    model = checkpoint.resolve().parent.name if checkpoint.stem == "model" else checkpoint.stem
    parts = (options["name"] or model, options["ablation"], "on", Path(testing.data[0]).resolve().stem)
    out = out or _folder_for("-".join(filter(None, parts)))
    own = {name: options[name] for name in ("labels", "ablation", "name", "overwrite")}
    _announce(evaluate_checkpoint(checkpoint, out, testing, **own))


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
def predict(checkpoint: Path, labels: Path | None, image: Path, box: str, out: Path, overwrite: bool) -> None:
    """Label one box in one image, and draw the attention."""
    require_extra("models", *TORCH)
    region = _parse_box(box)
    from ocd_benchmarks.recognition import prediction

    result = prediction.predict(checkpoint, image, region, out, labels=labels, overwrite=overwrite)
    for label, probability in list(result.probabilities.items())[:SHOWN_CLASSES]:
        click.echo(f"{label:24}{probability:7.1%}")
    if result.confidence is not None:
        click.echo(f"Confidence in the crop alone: {result.confidence:.2f}")
    for note in result.notes:
        click.echo(f"Note: {note}")
    click.echo(f"Attention: {result.picture}" if result.picture else "This model has no attention to draw.")


@click.command()
@click.option(
    "--predictions",
    type=PATH,
    multiple=True,
    required=True,
    help="A CSV of id,prediction, or a result file of CRTNet's authors. Repeatable.",
)
@combine(data_options, name_option)
@click.option("--kind", type=choice(("model", "human")), help="Who answered.  [default: model]")
@click.option("--allow-missing", is_flag=True, help="Score the targets that have a prediction.")
def score(data: Sequence[Path], predictions: Sequence[Path], out: Path | None, **options: Any) -> None:
    """Score any model's predictions, and write their report."""
    from ocd_benchmarks.recognition.scoring import default_name, score_predictions

    out = out or _folder_for(options["name"] or default_name(predictions[0]))
    _announce(score_predictions(data or [DEFAULT_DATA], predictions, out, **options))


@click.command()
@click.argument("runs", metavar="RUN...", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, default="report", show_default=True, help="The report's folder.")
@overwrite_option
def report(runs: Sequence[Path], out: Path, overwrite: bool) -> None:
    """Compare runs, of models or people, from their saved predictions."""
    from ocd_benchmarks.recognition.report.build import report_runs

    click.echo(f"Report: {report_runs(runs, out, overwrite=overwrite)}")


ablation_option = click.option(
    "--ablation", type=choice(ABLATIONS), help="Train an ablation, or as 'full' the model to compare it with."
)
MODEL_COMMANDS = (
    _training_command("crtnet", "crtnet", "CRTNet, which weighs the crop against its context.", ablation_option),
    _training_command("crop-only", "crop-only", "A classifier on the crop alone."),
    _training_command("densenet", "crop-only", "The paper's name for crop-only; DenseNet in the paper preset."),
    _training_command("catnet", "catnet", "CATNet, with recurrent attention over crop and image."),
    _training_command("faster-rcnn", "faster-rcnn", "Faster R-CNN, with the true box as its proposal."),
    _zero_shot_command("siglip", "Zero-shot SigLIP, on the crop or the marked image."),
    _zero_shot_command("clip", "Zero-shot CLIP, on the crop or the marked image."),
    ablations,
)
COMMANDS = (evaluate, predict, score, report)
