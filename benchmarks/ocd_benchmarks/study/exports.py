"""The tables that scoring writes beside a run, and the private ones, which stay in the study's folder."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from ocd_benchmarks.runs.matching import plain
from ocd_benchmarks.study.exclusions import UNRECOGNISED, Trial
from ocd_benchmarks.study.format import Study
from ocd_benchmarks.study.marking import Marking
from ocd_benchmarks.study.store import Participant
from ocd_benchmarks.tables import write_table
from ocdgen.measures import NOMINAL_WIDTH_PX, PIXELS_PER_DEGREE

OWNER_ONLY = 0o600
LINK_COLUMNS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID", "workerId", "assignmentId", "hitId")


def shown_scale(trial: Trial) -> float:
    """The image's visual angle as shown, over its nominal one."""
    return trial.width_deg / (NOMINAL_WIDTH_PX / PIXELS_PER_DEGREE)


def write_responses(path: Path, study: Study, marking: Marking) -> None:
    """Every finisher's answers, excluded or not, with what the browser measured. To leave is to withdraw."""
    rows = list(_responses(study, marking))
    write_table(path, list(rows[0]), rows)


def _responses(study: Study, marking: Marking) -> Iterator[dict[str, object]]:
    for marked in marking.everyone:
        participant = marked.session.participant
        if participant.finished_at is None:
            continue
        for trial, excluded in zip(marked.session.trials, marked.trials_excluded, strict=True):
            yield {
                "subject": participant.subject,
                "dry_run": int(participant.dry_run),
                "list": participant.list_number + 1,
                "trial": trial.answer.position + 1,
                "id": trial.row.id,
                "class_name": trial.row.class_name,
                "condition": trial.row.condition,
                "view": study.plan.views[study.view_number(participant.list_number, trial.row.id)].label,
                "answer": trial.public_text,
                **({"correct": int(trial.correct)} if study.plan.task == "name" else {}),
                "excluded": marked.excluded or excluded,
                **trial.answer.model_dump(exclude={"position", "answer", "point"}),
                "interrupted": int(trial.answer.interrupted),
                "image_width_deg": round(trial.width_deg, 3),
                "size_dva": trial.row.size_dva,
                "shown_size_dva": round(trial.row.size_dva * shown_scale(trial), 3),
            }


def write_exclusions(path: Path, marking: Marking) -> None:
    write_table(path, ["applies_to", "rule", "count"], map(asdict, marking.exclusions))


def write_wrong_answers(path: Path, marking: Marking) -> None:
    wrong = [trial for _, trial in marking.kept_trials() if not trial.correct]
    _write_counts(path, wrong, lambda trial: trial.public_text)


def write_unrecognised_answers(path: Path, marking: Marking) -> None:
    """What finishers typed that is no accepted word. It is never part of a run."""
    sessions = (marked.session for marked in marking.everyone if marked.session.participant.finished_at is not None)
    trials = [trial for session in sessions for trial in session.trials if trial.public_text == UNRECOGNISED]
    _write_counts(path, trials, lambda trial: trial.answer.answer)
    path.chmod(OWNER_ONLY)


def _write_counts(path: Path, trials: list[Trial], text: Callable[[Trial], str]) -> None:
    """Class, answer and count, commonest first."""
    first_typed: dict[tuple[str, str], tuple[str, str]] = {}
    pairs = ((trial.row.class_name, text(trial)) for trial in trials)
    counts = Counter(first_typed.setdefault((name, plain(answer)), (name, answer)) for name, answer in pairs)
    ordered = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    rows = ({"class_name": name, "answer": answer, "count": count} for (name, answer), count in ordered)
    write_table(path, ["class_name", "answer", "count"], rows)


def write_participants(path: Path, people: list[Participant]) -> None:
    """Who is which subject, with their link's parameters, for payment. It is never part of a run."""
    columns = ["participant", "subject", "dry_run", "list", "answered", "trials", "started", "finished"]
    rows = []
    for person in people:
        values = (
            *(person.external_id, person.subject, int(person.dry_run), person.list_number + 1),
            *(person.answered, len(person.image_ids), _utc(person.started_at), _utc(person.finished_at)),
        )
        link = {name.lower(): value for name, value in person.link.items()}
        rows.append(
            dict(zip(columns, values, strict=True))
            | {name: link.get(name.lower()) for name in LINK_COLUMNS}
            | {"link": json.dumps(person.link, ensure_ascii=False)}
        )
    write_table(path, [*columns, *LINK_COLUMNS, "link"], rows)
    path.chmod(OWNER_ONLY)


def _utc(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
