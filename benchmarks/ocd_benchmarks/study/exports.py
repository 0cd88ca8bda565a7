"""The tables that scoring writes beside a run, and the private one that links subjects to people."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from ocd_benchmarks.runs.matching import plain
from ocd_benchmarks.study.exclusions import Trial
from ocd_benchmarks.study.marking import Marking
from ocd_benchmarks.study.messages import Answer
from ocd_benchmarks.study.store import Participant
from ocd_benchmarks.tables import write_table
from ocdgen.measures import NOMINAL_WIDTH_PX, PIXELS_PER_DEGREE

REDACTED = "[identifier removed]"
SHORTEST_IDENTIFIER = 6
LINK_COLUMNS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID", "workerId", "assignmentId", "hitId")


def public_answer(trial: Trial, participant: Participant) -> str:
    """The text as typed, unless it holds the participant's ID or another identifier from their link."""
    text = trial.answer.answer
    long_values = (value for value in participant.link.values() if len(value) >= SHORTEST_IDENTIFIER)
    identifiers = {value.casefold() for value in (participant.external_id, *long_values)}
    typed = text.casefold()
    gives_away = any(
        value in typed if len(value) >= SHORTEST_IDENTIFIER else value in typed.split() for value in identifiers
    )
    return REDACTED if gives_away and not trial.named else text


def shown_scale(answer: Answer) -> float:
    """The image's visual angle as shown, over its nominal one."""
    return answer.image_width_px / answer.pixels_per_degree / (NOMINAL_WIDTH_PX / PIXELS_PER_DEGREE)


def write_responses(path: Path, marking: Marking) -> None:
    """Every stored answer, excluded or not, with what the browser measured and nothing that identifies."""
    rows = list(_responses(marking))
    write_table(path, list(rows[0]), rows)


def _responses(marking: Marking) -> Iterator[dict[str, object]]:
    for marked in marking.everyone:
        participant = marked.session.participant
        for trial, excluded in zip(marked.session.trials, marked.trials_excluded, strict=True):
            scale = shown_scale(trial.answer)
            yield {
                "subject": participant.subject,
                "dry_run": int(participant.dry_run),
                "list": participant.list_number + 1,
                "trial": trial.answer.position + 1,
                "id": trial.row.id,
                "class_name": trial.row.class_name,
                "condition": trial.row.condition,
                "answer": public_answer(trial, participant),
                "correct": int(trial.correct),
                "excluded": marked.excluded or excluded,
                **trial.answer.model_dump(exclude={"position", "answer"}),
                "interrupted": int(trial.answer.interrupted),
                "image_width_deg": round(trial.answer.image_width_px / trial.answer.pixels_per_degree, 3),
                "size_dva": trial.row.size_dva,
                "shown_size_dva": round(trial.row.size_dva * scale, 3),
            }


def write_exclusions(path: Path, marking: Marking) -> None:
    write_table(path, ["applies_to", "rule", "count"], map(asdict, marking.exclusions))


def wrong_answers(marking: Marking) -> list[tuple[str, str, int]]:
    """Class, answer and count of what was marked wrong, commonest first."""
    people = {participant.subject: participant for participant in marking.kept_participants()}
    texts = (
        (trial.row.class_name, public_answer(trial, people[subject]))
        for subject, trial in marking.kept_trials()
        if not trial.correct
    )
    first_typed: dict[tuple[str, str], tuple[str, str]] = {}
    counts = Counter(first_typed.setdefault((name, plain(text)), (name, text)) for name, text in texts)
    return sorted(((*key, count) for key, count in counts.items()), key=lambda row: (-row[2], row[:2]))


def write_wrong_answers(path: Path, marking: Marking) -> None:
    columns = ("class_name", "answer", "count")
    write_table(path, columns, (dict(zip(columns, row, strict=True)) for row in wrong_answers(marking)))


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
    path.chmod(0o600)


def _utc(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
