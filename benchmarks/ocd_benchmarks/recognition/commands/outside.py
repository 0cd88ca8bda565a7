"""The commands that test a model from elsewhere: `run timm`, `hf`, `python`, `siglip` and `clip`."""

import json
from pathlib import Path
from typing import Any

import click

from ocd_benchmarks.recognition.commands import tasks
from ocd_benchmarks.recognition.commands.options import (
    OptionGroup,
    combine,
    folder_for,
    labels_option,
    name_option,
    question_option,
    settings,
    testing_options,
    threshold_option,
)
from ocd_benchmarks.recognition.commands.report import announce
from ocd_benchmarks.recognition.recipes import Testing


def _processor_settings(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    try:
        return {name: json.loads(value) for name, _, value in (text.partition("=") for text in texts)}
    except json.JSONDecodeError:
        raise click.BadParameter("Write NAME=VALUE with the value in JSON, such as do_image_splitting=false.") from None


processor_option = click.option(
    "--processor",
    multiple=True,
    callback=_processor_settings,
    metavar="NAME=VALUE",
    help="A setting of the model's image processor. Repeatable.",
)
batch_option = click.option("--batch-size", type=click.IntRange(1), help="Pictures in one call.  [default: up to 8]")


def _outside_command(source: str, metavar: str, summary: str, *extra: OptionGroup) -> click.Command:
    @click.argument("model", metavar=metavar)
    @combine(labels_option, *extra, batch_option, testing_options, name_option)
    def test(model: str, out: Path | None, **options: Any) -> None:
        from ocd_benchmarks.adapters.names import model_name
        from ocd_benchmarks.recognition.outside import run_outside_model

        if "task" in options and tasks.is_question_task(options, "question"):
            tasks.run_task(source, model, out, options)
            return
        own = ("labels", "question", "threshold", "processor", "batch_size", "name", "overwrite")
        given = {name: options[name] for name in own if options.get(name) is not None}
        out = out or folder_for(options["name"] or model_name(source, model))
        announce(run_outside_model(source, model, out, settings(Testing, options), **given))

    return click.command(source, help=summary)(test)


def _zero_shot_command(family: str, summary: str) -> click.Command:
    @click.option("--weights", "--backbone", help="Another model on the Hugging Face hub, or its folder.")
    @combine(testing_options, name_option)
    def test(out: Path | None, name: str | None, overwrite: bool, weights: str | None, **options: Any) -> None:
        from ocd_benchmarks.recognition.outside import run_zero_shot

        out = out or folder_for(name or f"{family}-{options['view'] or 'crop'}")
        announce(
            run_zero_shot(family, out, settings(Testing, options), weights=weights, name=name, overwrite=overwrite)
        )

    return click.command(family, help=summary)(test)


MODEL_COMMANDS = (
    _outside_command("timm", "NAME", "An image classifier of timm, by its name or folder."),
    _outside_command(
        "hf",
        "NAME",
        "A Hugging Face classifier, zero-shot model, detector or vision-language model, by its name or folder.",
        tasks.task_options,
        tasks.follow_up_option,
        question_option,
        threshold_option,
        processor_option,
    ),
    _outside_command(
        "python",
        "FILE.py:FUNCTION",
        "Your own predict(images, boxes), which returns names, sentences, scores or detections.",
        tasks.task_options,
        tasks.follow_up_option,
        question_option,
        threshold_option,
    ),
    _zero_shot_command("siglip", "Zero-shot SigLIP, on the crop or the marked image."),
    _zero_shot_command("clip", "Zero-shot CLIP, on the crop or the marked image."),
)
