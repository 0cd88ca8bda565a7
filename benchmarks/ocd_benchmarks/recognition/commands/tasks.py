"""`--task presence` and `--task out-of-place`, for the commands `run`, `views` and `score`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ocd_benchmarks.recognition.commands.options import PATH, choice, combine, folder_for, settings
from ocd_benchmarks.recognition.recipes import Testing
from ocd_benchmarks.runs.views import views_for
from ocdgen.errors import OcdError

if TYPE_CHECKING:
    from ocd_benchmarks.questions.format import QuestionRun
    from ocd_benchmarks.questions.trials import Asking
    from ocd_benchmarks.runs.targets import TargetSet

task_options = combine(
    click.option(
        "--task",
        type=choice(("name", "presence", "out-of-place")),
        default="name",
        show_default=True,
        help="Name the object; say whether it is there; or say whether anything is out of place.",
    ),
    click.option("--questions", type=PATH, help="A TOML file of your own wordings, for the last two tasks."),
)
follow_up_option = click.option(
    "--follow-up", type=choice(("what", "where")), help="What --task out-of-place asks next.  [default: what]"
)


def is_question_task(options: Mapping[str, Any], *only_for_naming: str) -> bool:
    """Whether `--task` is not `name`. Options that the task would ignore are refused."""
    task = options["task"]
    unused = {"name": ("questions", "follow_up"), "presence": ("follow_up", "conditions", *only_for_naming)}
    for option in unused.get(task, only_for_naming):
        if options.get(option) is not None:
            instead = ", or give --questions FILE" if option == "question" else ""
            raise OcdError(f"--task {task} takes no --{option.replace('_', '-')}. Leave it out{instead}.")
    return task != "name"


def run_task(source: str, model: str, out: Path | None, options: Mapping[str, Any]) -> None:
    from ocd_benchmarks.adapters.names import model_name
    from ocd_benchmarks.questions.models import run_questions

    asking = _asking(options)
    out = out or folder_for(options["name"] or f"{model_name(source, model)}-{asking.task}")
    own = ("labels", "threshold", "processor", "batch_size", "device", "mixed_precision", "name", "overwrite")
    _announce(run_questions(source, model, _targets(asking, options), asking, out, **_given(options, own)))


def write_task(out: Path, options: Mapping[str, Any]) -> None:
    from ocd_benchmarks.questions.elsewhere import write_questions

    asking = _asking(options)
    path = write_questions(_targets(asking, options), asking, out, overwrite=options["overwrite"])
    click.echo(f"Questions: {path}")
    click.echo(f"Save each id with its answer, and run 'benchmarks score --task {asking.task}' with the same options.")


def score_task(answers: Sequence[Path], out: Path | None, options: Mapping[str, Any]) -> None:
    from ocd_benchmarks.questions.elsewhere import score_questions

    asking = _asking(options)
    out = out or folder_for(options["name"] or f"{answers[0].stem}-{asking.task}")
    own = _given(options, ("name", "kind", "allow_missing", "overwrite"))
    _announce(score_questions(_targets(asking, options), asking, answers, out, **own))


def _asking(options: Mapping[str, Any]) -> "Asking":
    from ocd_benchmarks.questions.trials import Asking, check_view

    views = views_for(options["view"] or "whole", options["margin"], options["blur"], bool(options["same_target"]))
    task = options["task"]
    return Asking(task, options["questions"], options.get("follow_up") or "what", check_view(task, views))


def _targets(asking: "Asking", options: Mapping[str, Any]) -> "TargetSet":
    from ocd_benchmarks.recognition.splits import checked, load_test

    testing = settings(Testing, dict(options))
    return checked(asking.targets(load_test(testing)), testing)


def _given(options: Mapping[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: options[name] for name in names if options.get(name) is not None}


def _announce(run: "QuestionRun") -> None:
    from ocd_benchmarks.questions.report.build import question_lines
    from ocd_benchmarks.reports.folder import PAGE

    click.echo("\n".join([*question_lines(run), f"Report: {Path(run.folder or '', PAGE)}"]))
