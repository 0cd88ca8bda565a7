"""The `report` and `methods` commands, and what every command prints of a finished run."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ocd_benchmarks.recognition.commands.options import PATH, overwrite_option

if TYPE_CHECKING:
    from ocd_benchmarks.runs.format import Run


def announce(*runs: "Run", comparison: Path | None = None) -> None:
    """Print each run's accuracy and effect. Of several processes, only the one that wrote it does."""
    from ocd_benchmarks.recognition.report.build import console_lines
    from ocd_benchmarks.reports.folder import PAGE

    for run in runs:
        if run.folder is None:
            return
        click.echo("\n".join(console_lines(run)))
    click.echo(f"Report: {Path(comparison or runs[0].folder or '', PAGE)}")


@click.command()
@click.argument("runs", metavar="RUN...", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, default="report", show_default=True, help="The report's folder.")
@overwrite_option
def report(runs: Sequence[Path], out: Path, overwrite: bool) -> None:
    """Compare runs, of models or people, from their saved predictions."""
    from ocd_benchmarks.recognition.report.build import report_runs

    click.echo(f"Report: {report_runs(runs, out, overwrite=overwrite)}")


@click.command()
@click.argument("run", type=PATH)
def methods(run: Path) -> None:
    """Print a methods paragraph for a run, and what to cite."""
    from ocd_benchmarks.recognition.report import build

    click.echo(build.methods(run))
