"""The commands for a model that runs elsewhere."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ocd_benchmarks.recognition.commands.options import PATH, choice, combine, data_options, folder_for, name_option
from ocd_benchmarks.recognition.commands.report import announce
from ocd_benchmarks.recognition.recipes import DEFAULT_DATA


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

    out = out or folder_for(options["name"] or default_name(predictions[0]))
    announce(score_predictions(data or [DEFAULT_DATA], predictions, out, **options))
