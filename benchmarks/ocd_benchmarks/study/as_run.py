"""People's answers in the formats that models' runs have."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ocd_benchmarks.questions.format import QuestionRun, Response
from ocd_benchmarks.questions.marking import mark_responses
from ocd_benchmarks.questions.trials import task_targets
from ocd_benchmarks.runs.format import Answer, Run, make_run
from ocd_benchmarks.runs.generated import generated_targets
from ocd_benchmarks.study.format import METADATA, Study
from ocd_benchmarks.study.marking import Marking


def as_run(
    study: Study, marking: Marking, name: str, details: dict[str, Any], notes: Sequence[str]
) -> Run | QuestionRun:
    """The trials that count. The run names no folder, since a path can give away a person or a machine."""
    plan = study.plan
    data = replace(generated_targets(study.folder / METADATA), stored_fingerprint=plan.fingerprint)
    run: Run | QuestionRun
    if plan.task == "name":
        answers = sorted(_answers(study, marking), key=lambda answer: plan.views.index(answer.view or plan.views[0]))
        run = make_run(name, "human", data, answers, details=details, notes=notes)
    else:
        about: dict[str, Any] = {"details": details, "notes": notes, "view": plan.views[0]}
        run = mark_responses(
            name, "human", plan.task, task_targets(data, plan.task), _responses(study, marking), **about
        )
    dataset = run.info.dataset.model_copy(update={"path": ""})
    return replace(run, info=run.info.model_copy(update={"dataset": dataset}))


def _answers(study: Study, marking: Marking) -> Iterator[Answer]:
    matched = set(study.plan.matched)
    for person, trial in marking.kept_trials():
        yield Answer(
            person.subject,
            trial.row.id,
            trial.public_text,
            trial.correct,
            outcome="" if trial.named else "no-answer" if trial.is_unsure else "unmatched",
            view=study.plan.views[study.view_number(person.list_number, trial.row.id)],
            matched=trial.row.id in matched,
        )


def _responses(study: Study, marking: Marking) -> Iterator[Response]:
    task = study.plan.task
    assert task != "name"
    for person, trial in marking.kept_trials():
        row, wordings = trial.row, study.wordings(person.number)
        yield Response(person.subject, row.id, task, wordings[task], trial.answer.answer)
        if trial.point:
            yield Response(person.subject, row.id, "where", wordings["where"], "{}, {}".format(*trial.point))
