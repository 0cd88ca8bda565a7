"""Write a task's questions for a model that runs elsewhere, and score the answers that come back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ocd_benchmarks.adapters.marking import is_probability
from ocd_benchmarks.questions import folders
from ocd_benchmarks.questions.format import QuestionRun, Response
from ocd_benchmarks.questions.marking import mark_responses
from ocd_benchmarks.questions.trials import Asking, Question
from ocd_benchmarks.questions.wordings import FOLLOW_UPS
from ocd_benchmarks.runs.answer_files import read_answer_rows
from ocd_benchmarks.runs.exporting import write_pictures
from ocd_benchmarks.runs.format import Kind
from ocd_benchmarks.runs.targets import Paths, TargetSet, as_paths, file_hash
from ocd_benchmarks.tables import TableRow
from ocdgen.errors import OcdError
from ocdgen.files import claimed, write_atomic
from ocdgen.seeding import stable_hash

QUESTIONS_FILE = "questions.jsonl"


def write_questions(
    data: str | Path | TargetSet,
    asking: Asking,
    out: str | Path,
    *,
    overwrite: bool = False,
    show_progress: bool = True,
) -> Path:
    """Write the pictures and `questions.jsonl`, and return that file's path.

    Neither the ids, the pictures' names nor the order say anything of an image's class, set or condition.
    """
    out, data = Path(out), asking.targets(data)
    questions = dict(sorted(_by_id(asking.questions(data), data, asking).items()))
    targets = {question.target.id: question.target for question in questions.values()}
    with claimed(out, overwrite=overwrite):
        (out / QUESTIONS_FILE).unlink(missing_ok=True)
        images = dict(
            zip(targets, write_pictures(list(targets.values()), out, show_progress=show_progress), strict=True)
        )
        lines = ({"id": key, "image": images[each.target.id], "question": each.text} for key, each in questions.items())
        write_atomic(out / QUESTIONS_FILE, "".join(json.dumps(line) + "\n" for line in lines))
    return out / QUESTIONS_FILE


def score_questions(
    data: str | Path | TargetSet,
    asking: Asking,
    answers: Paths,
    out: str | Path,
    *,
    name: str | None = None,
    kind: Kind = "model",
    allow_missing: bool = False,
    overwrite: bool = False,
) -> QuestionRun:
    """Mark files of `id`, `answer` and optionally `p_yes`, and write a run with its report.

    `asking` must be what `write_questions` got, but for its follow-up. A follow-up may be skipped after a no.

    Args:
        allow_missing: count a yes-or-no question that the files lack as unanswered, instead of stopping.
    """
    out, files, data = Path(out), as_paths(answers), asking.targets(data)
    name = name or files[0].stem
    offered = (
        question for follow_up in FOLLOW_UPS for question in replace(asking, follow_up=follow_up).questions(data)
    )
    questions = _by_id(list(offered), data, asking)
    rows = _read(files, questions, asking.task)
    needed = [key for key, question in questions.items() if question.asked not in FOLLOW_UPS]
    if (missing := [key for key in needed if key not in rows]) and not allow_missing:
        raise OcdError(
            f"{files[0]} has no answer to {len(missing):,} of {len(needed):,} questions, such as {missing[0]}. "
            "Add them, give the --sets that 'benchmarks views' got, or add --allow-missing to count them as not yes."
        )
    responses = [
        Response(name, question.target.id, question.asked, question.wording, *_said(rows.get(key)))
        for key, question in questions.items()
        if key in rows or question.asked not in FOLLOW_UPS
    ]
    details = {"answers": ", ".join(file.name for file in files)}
    run = mark_responses(
        name, kind, asking.task, data, responses, details=details, notes=asking.notes(data), view=asking.view
    )
    job = {"task": asking.task, "test_data": [data.fingerprint(), len(data)], "answers": list(map(file_hash, files))}
    with folders.claimed_for(out, job, overwrite=overwrite):
        return folders.finish(out, run)


def _by_id(questions: Sequence[Question], data: TargetSet, asking: Asking) -> dict[str, Question]:
    """An id is a hash of all that was shown and asked, so answers cannot be scored against other questions."""
    common = data.fingerprint(), asking.view.label
    return {f"q{stable_hash(*common, each.target.id, each.asked, each.text):016x}": each for each in questions}


def _read(files: Sequence[Path], questions: Mapping[str, Question], task: str) -> dict[str, TableRow]:
    rows: dict[str, TableRow] = {}
    for row in (row for file in files for row in read_answer_rows(file, ["id", "answer"], ["p_yes"])):
        key = row.text("id").lower()
        if key not in questions:
            raise row.error(
                f"{row['id']!r} is no question of --task {task}. "
                "Give the --data, --task, --questions and view options that 'benchmarks views' got."
            )
        if rows.setdefault(key, row) is not row:
            raise row.error(f"{row['id']} is answered twice. Keep one answer.")
    return rows


def _said(row: TableRow | None) -> tuple[str | None, float | None]:
    if row is None:
        return None, None
    # "None" is an answer to "Is anything out of place?", and not an empty cell.
    answer = None if row.is_missing("answer") and row["answer"].lower() != "none" else row["answer"]
    if row.is_missing("p_yes"):
        return answer, None
    if not is_probability(row.number("p_yes")):
        raise row.error(f"'p_yes' is {row['p_yes']}. Give a probability from 0 to 1.")
    return answer, min(max(row.number("p_yes"), 0.0), 1.0)
