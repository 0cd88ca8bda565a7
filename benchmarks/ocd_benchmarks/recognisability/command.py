"""`benchmarks judge`."""

from pathlib import Path
from typing import Any

import click

from ocd_benchmarks.recognisability import DEFAULT_MODEL
from ocdgen.errors import require_extra

PATH = click.Path(path_type=Path)


@click.command()
@click.option("--data", required=True, type=PATH, metavar="DIR", help="A dataset that ocdgen made.")
@click.option(
    "--model",
    default=DEFAULT_MODEL,
    show_default=True,
    metavar="NAME",
    help="A SigLIP or CLIP model on the Hugging Face hub, or a folder that holds one.",
)
@click.option("--out", type=PATH, metavar="DIR", help="Save the tables and a sheet of misjudged crops here.")
@click.option(
    "--room-images",
    type=click.IntRange(min=0),
    metavar="N",
    help="Name the room in at most N whole images, spread evenly over the rooms.  [default: all]",
)
@click.option(
    "--device",
    default="auto",
    show_default=True,
    help="cpu, cuda or cuda:N; auto takes a GPU if there is one.",
)
@click.option("--bfloat16", is_flag=True, help="Faster on recent processors; close calls may change.")
@click.option("--overwrite", is_flag=True, help="Replace the results that --out holds.")
def judge(data: Path, **options: Any) -> None:
    """Measure how recognisable a dataset's objects and rooms are.

    A zero-shot model names the target of every `normal` image above 2 degrees, among the catalog's
    classes and the dataset's own, and names the room from the whole image.
    """
    require_extra("models", "torch", "transformers", "sentencepiece")
    from ocd_benchmarks.recognisability.judge import judge as run_judge

    verdict = run_judge(data, **options)
    click.echo(verdict.describe())
    for warning in verdict.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if options["out"]:
        click.echo(f"Saved in {options['out']}")
