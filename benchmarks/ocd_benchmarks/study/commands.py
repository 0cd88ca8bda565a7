"""`benchmarks study`."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ocd_benchmarks.runs.options import view_options
from ocdgen.terminal import Group

FOLDER = click.Path(file_okay=False, path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)
MILLISECONDS = click.IntRange(1, 10_000)


def _names(context: click.Context, parameter: click.Parameter, value: str | None) -> list[str]:
    return [name.strip() for name in (value or "").split(",") if name.strip()]


def _exit_codes(command: Callable[..., Any]) -> Callable[..., Any]:
    declined = click.option("--declined-code", help="Prolific's code for those who do not consent.")
    turned_away = click.option("--turned-away-code", help="Prolific's code for those who cannot take part.")
    return declined(turned_away(command))


@click.group(cls=Group, context_settings={"show_default": True})
def study() -> None:
    """Run the human experiment in a browser."""


@study.command()
@click.option("--data", type=FOLDER, required=True, help="A generated dataset; its test split is shown.")
@click.option("--out", type=FOLDER, required=True, help="A new folder for the study.")
@click.option(
    "--mode",
    type=click.Choice(["recognition", "naming"], case_sensitive=False),
    default="recognition",
    help="naming shows normal context for unlimited time, to collect the accepted words.",
)
@click.option(
    "--task",
    type=click.Choice(["name", "presence", "out-of-place"], case_sensitive=False),
    default="name",
    help="Name the object; say whether it is there; or say whether anything is out of place, and where.",
)
@click.option("--questions", type=FILE, help="A TOML file with your own wordings of the task's questions.")
@view_options("marked; whole for a yes-or-no task")
@click.option("--classes", metavar="NAMES", callback=_names, help="Only these classes, as in mug,apple.")
@click.option("--conditions", metavar="NAMES", callback=_names, help="Only these, as in normal,gravity.")
@click.option("--sets", type=COUNT, help="Only so many sets of each class.")
@click.option("--trials", type=COUNT, help="Trials in a list.  [default: the most that stay balanced]")
@click.option("--repeat-classes", is_flag=True, help="Let a participant see a class more than once.")
@click.option("--repeat-rooms", is_flag=True, help="Let a participant see a room more than once.")
@click.option("--practice", type=click.IntRange(0, 3), default=3, help="Practice trials.")
@click.option("--fixation-ms", type=MILLISECONDS, default=500, help="How long the cross shows.")
@click.option("--box-ms", type=MILLISECONDS, default=1000, help="How long the box shows alone.")
@click.option(
    "--exposure-ms", type=MILLISECONDS, help="How long the image shows.  [default: 200; 2000 for a yes-or-no task]"
)
@click.option(
    "--viewing-distance-cm",
    type=click.FloatRange(20, 300),
    help="For a lab with a chin rest.  [default: measured for each participant]",
)
@click.option("--completion-code", help="Shown at the end.  [default: random]")
@_exit_codes
@click.option("--seed", type=int, default=0, help="For the lists and the order of trials.")
def create(data: Path, out: Path, **options: Any) -> None:
    """Build a study from a dataset. The first use fetches jsPsych with npm."""
    from ocd_benchmarks.study.create import create_study

    plan = create_study(data, out, show_progress=True, **options).plan
    shortest, longest = min(map(len, plan.lists)), max(map(len, plan.lists))
    length = f"{shortest} to {longest}" if shortest < longest else longest
    lists = f"{len(plan.lists)} lists" if len(plan.lists) > 1 else "1 list"
    click.echo(f"Created {out}: {lists} of {length} trials, over {len(plan.images)} images.")
    click.echo("\n".join(plan.notes))
    click.echo(f"Next, edit {out / 'consent.md'} and run: benchmarks study serve {shlex.quote(str(out))}")


@study.command()
@click.argument("folder", metavar="STUDY", type=FOLDER)
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes a free one.")
@click.option("--completion-code", help="Show this code instead of the study's own.")
@_exit_codes
@click.option(
    "--abandon-minutes",
    type=click.FloatRange(min=0),
    default=30,
    help="After so long without an answer, a list goes to the next participant.",
)
def serve(folder: Path, **options: Any) -> None:
    """Serve a study to browsers, and store each answer as it arrives."""
    from ocd_benchmarks.study.serve import serve_study

    serve_study(folder, say=click.echo, **options)


@study.command()
@click.argument("folder", metavar="STUDY", type=FOLDER)
def status(folder: Path) -> None:
    """Count who has finished, and list their IDs for payment."""
    from ocd_benchmarks.study.status import study_status

    click.echo("\n".join(study_status(folder)))


@study.command()
@click.argument("folder", metavar="STUDY", type=FOLDER)
@click.argument("participant", metavar="ID")
def release(folder: Path, participant: str) -> None:
    """Let a participant who lost their session go on in another browser."""
    from ocd_benchmarks.study.status import release_participant

    release_participant(folder, participant)
    click.echo(f"{participant} can open their link again, in any browser, and go on where they stopped.")


@study.command()
@click.argument("folder", metavar="STUDY", type=FOLDER)
@click.option("--out", type=FOLDER, help="Where the results go.  [default: STUDY/results]")
@click.option("--naming", type=FOLDER, help="A naming study, whose answers are the accepted words.")
@click.option("--words", type=FILE, help="A CSV of class_name,word.")
@click.option("--min-people", type=COUNT, default=2, help="How many must give a word in the naming study.")
@click.option(
    "--exposure-tolerance-ms",
    type=click.FloatRange(min=0),
    default=35,
    help="Exclude trials whose exposure is further off than this.",
)
@click.option(
    "--unsure-is-wrong/--unsure-is-missing",
    default=True,
    help="The second applies the original study's exclusions, which drop \"don't know\" and so flatter people.",
)
@click.option("--name", default="People", help="The run's name in reports.")
@click.option("--overwrite", is_flag=True, help="Replace earlier results.")
def score(folder: Path, out: Path | None, **options: Any) -> None:
    """Mark the answers, and write a de-identified run for 'benchmarks report'."""
    from ocd_benchmarks.study.results import WORDS_FILE
    from ocd_benchmarks.study.score import UNRECOGNISED_FILE, score_study

    scores = score_study(folder, out, **options)
    for label, value in scores.details.items():
        click.echo(f"{label.capitalize()}: {value}")
    click.echo("Excluded:")
    for each in scores.exclusions:
        click.echo(f"{each.count:>6} {each.applies_to}: {each.rule}")
    for note in scores.notes:
        click.echo(f"Note: {note}")
    if scores.run is None:
        click.echo(f"Wrote {scores.folder / WORDS_FILE}. Score the main study with: --naming {folder}")
        return
    if scores.run.info.task == "name":
        click.echo(f"Accuracy: {scores.run.trials['correct'].mean():.1%}")
        click.echo(f"Check {folder / UNRECOGNISED_FILE} (keep it private) for words that you would accept.")
    click.echo(f"Compare with models: benchmarks report {shlex.quote(str(scores.folder))} MODEL_RUN...")
