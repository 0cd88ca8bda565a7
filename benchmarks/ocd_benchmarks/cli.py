"""The `benchmarks` command. Command modules import their heavy libraries only when they run."""

import click

from ocd_benchmarks.recognisability.command import judge
from ocd_benchmarks.recognition.commands import checkpoints, outside, report, scoring, training
from ocd_benchmarks.similarity import commands as similarity
from ocd_benchmarks.study.commands import study
from ocdgen.terminal import Group, Program


@click.group(cls=Program)
@click.version_option(package_name="ocdgen")
def main() -> None:
    """Benchmark models and people on context datasets."""


@main.group(cls=Group)
def run() -> None:
    """Test a model, training it first if it is one of ours, and write its report."""


main.add_command(judge)
main.add_command(study)
main.add_command(similarity.embed)
run.add_command(similarity.context_similarity)
for command in (*training.MODEL_COMMANDS, *outside.MODEL_COMMANDS):
    run.add_command(command)
for command in (checkpoints.evaluate, checkpoints.predict, scoring.views, scoring.score, report.report, report.methods):
    main.add_command(command)
