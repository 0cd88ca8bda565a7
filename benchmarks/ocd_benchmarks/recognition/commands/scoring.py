"""The commands for a model that runs elsewhere: `views` and `score`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ocd_benchmarks.recognition.commands import tasks
from ocd_benchmarks.recognition.commands.options import (
    PATH,
    choice,
    coco_options,
    combine,
    data_options,
    folder_for,
    labels_option,
    name_option,
    overwrite_option,
    question_option,
    settings,
    source_options,
    subset_options,
    threshold_option,
)
from ocd_benchmarks.recognition.commands.report import announce
from ocd_benchmarks.recognition.recipes import DEFAULT_DATA, Testing
from ocd_benchmarks.runs.options import view_options


@click.command()
@combine(source_options, subset_options, view_options("marked"), coco_options, question_option)
@combine(tasks.task_options, tasks.follow_up_option)
@click.option("--out", type=PATH, default="views", show_default=True, help="The folder for pictures and questions.")
@overwrite_option
def views(out: Path, **options: Any) -> None:
    """Write the pictures and questions for a model that runs elsewhere."""
    from ocd_benchmarks.recognition.elsewhere import scoring_command, write_views

    if tasks.is_question_task(options, "question"):
        tasks.write_task(out, options)
        return
    testing = settings(Testing, options)
    path = write_views(out, testing, question=options["question"], overwrite=options["overwrite"])
    click.echo(f"Questions: {path}\nSave each id with its answer, as CSV or JSON Lines, and run:")
    click.echo(f"  {scoring_command(testing, 'ANSWERS.jsonl')}")


@click.command()
@click.option(
    "--predictions",
    type=PATH,
    multiple=True,
    required=True,
    help="CSV or JSON with id and prediction, COCO results, or a result file of CRTNet's authors. Repeatable.",
)
@combine(data_options, subset_options, coco_options, name_option, labels_option)
@click.option("--free-text", is_flag=True, help="Mark sentences as a person's are. An unknown word is wrong.")
@click.option(
    "--numbering",
    type=choice(("index", "category")),
    help="Predictions that are numbers count from 0, or are the annotations' category ids.  [default: what fits]",
)
@threshold_option
@click.option("--kind", type=choice(("model", "human")), help="Who answered.  [default: model]")
@click.option("--allow-missing", is_flag=True, help="Count a target with no row as a wrong answer.")
@combine(view_options("not recorded"), tasks.task_options)
def score(data: Sequence[Path], predictions: Sequence[Path], out: Path | None, **options: Any) -> None:
    """Score any model's predictions, and write their report."""
    from ocd_benchmarks.recognition.scoring import default_name, score_predictions

    if tasks.is_question_task(options, "labels", "numbering", "threshold"):
        tasks.score_task(predictions, out, options | {"data": data})
        return
    del options["task"], options["questions"]
    out = out or folder_for(options["name"] or default_name(predictions[0]))
    given = {name: value for name, value in options.items() if value is not None}
    announce(score_predictions(data or [DEFAULT_DATA], predictions, out, **given))
