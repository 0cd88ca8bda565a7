"""Participants and their answers in SQLite. A write is on disk before it is acknowledged."""

import hashlib
import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from ocd_benchmarks.study.documents import RenderedText
from ocd_benchmarks.study.format import DATABASE, Study
from ocd_benchmarks.study.messages import Join, Showing, TrialAnswer
from ocd_benchmarks.study.schema import MIGRATIONS
from ocdgen.errors import OcdError
from ocdgen.seeding import stream

ABANDON_MINUTES = 30.0
BUSY_TIMEOUT_S = 30
_RELEASED = "released:"
"""With the participant's number, stands in the place of their token's hash."""


class Conflict(Exception):
    """A request that contradicts what is stored. Its message is for the participant."""


@dataclass(frozen=True)
class Participant:
    """One person's session. Times are in seconds since 1970."""

    number: int
    subject: str
    """A random pseudonym."""
    external_id: str
    link: dict[str, str]
    dry_run: bool
    """A script or a researcher's preview, not a participant."""
    list_number: int
    image_ids: list[str]
    """In the order shown."""
    answered: int
    started_at: float
    finished_at: float | None
    usable: bool | None
    """Whether a finisher's answers are fit to use; None until that is judged."""


class Store:
    """A study's database, which threads may share."""

    def __init__(self, study: Study, clock: Callable[[], float] = time.time) -> None:
        self._study, self._clock = study, clock
        self._lock = threading.Lock()
        path = study.folder / DATABASE
        if not path.exists():
            path.touch(mode=0o600)
        try:
            self._db = sqlite3.connect(path, BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            # A rollback journal keeps every stored answer in the one file, so a plain copy of it is whole.
            self._db.execute("PRAGMA synchronous = EXTRA")
            self._prepare()
        except sqlite3.Error as error:
            raise OcdError(f"Cannot use {path} ({error}). Check its permissions, or restore it.") from None

    def close(self) -> None:
        self._db.close()

    def join(self, token: str, request: Join, consent: RenderedText, abandon_minutes: float) -> Participant:
        """Enrol the holder of `token` on the list that most needs someone, or hand them a released session.

        A repeat changes nothing.
        """
        with self._transaction() as db:
            known = db.execute(
                "SELECT * FROM participants WHERE external_id = ? OR token_sha256 = ?",
                (request.participant, _digest(token)),
            ).fetchall()
            if not known:
                self._enrol(token, request, consent, abandon_minutes)
            elif all(row["token_sha256"].startswith(_RELEASED) for row in known):
                self._hand_over(known[0]["number"], token, consent)
            elif any(
                row["token_sha256"] != _digest(token) or row["external_id"].lower() != request.participant.lower()
                for row in known
            ):
                raise Conflict(
                    "This participant ID has already been used. If you began in another browser, please open "
                    "the link there to go on. If you cannot, ask the researcher to release your ID."
                )
        participant = self.find(token)
        assert participant is not None
        return participant

    def find(self, token: str) -> Participant | None:
        """The participant who holds `token`."""
        with self._lock:
            query = "SELECT * FROM participants WHERE token_sha256 = ?"
            row = self._db.execute(query, (_digest(token),)).fetchone()
        return None if row is None else _participant(row)

    def release(self, external_id: str) -> bool:
        """Let the next browser that brings this ID go on with its session. False if the ID is unknown."""
        with self._transaction() as db:
            query = "UPDATE participants SET token_sha256 = ? || number WHERE external_id = ?"
            return db.execute(query, (_RELEASED, external_id)).rowcount > 0

    def count_showing(self, participant: Participant, showing: Showing) -> None:
        """Note that the picture that is due is about to be shown. No other may be."""
        with self._transaction() as db:
            if not showing.position == self._answered(participant) < len(participant.image_ids):
                raise Conflict("This page is behind the study. Please reload it to go on.")
            values = (participant.number, showing.position, showing.key)
            db.execute("INSERT OR IGNORE INTO showings VALUES (?, ?, ?)", values)

    def record(self, participant: Participant, answer: TrialAnswer) -> int:
        """Store the participant's next answer, and return how many are stored. The first one sent stands."""
        with self._transaction() as db:
            answered = self._answered(participant)
            if answer.position < answered:
                return answered
            if answer.position > answered or answered == len(participant.image_ids):
                raise Conflict("That answer is out of turn. Please reload this page to go on.")
            query = "SELECT count(*) FROM showings WHERE participant = ? AND position = ?"
            showings = max(answer.showings, db.execute(query, (participant.number, answered)).fetchone()[0])
            counted = answer.model_copy(update={"showings": showings})
            now, measures = self._clock(), counted.model_dump_json(exclude={"position", "answer"})
            db.execute(
                "INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?)",
                (participant.number, answered, participant.image_ids[answered], answer.answer, measures, now),
            )
            answered += 1
            db.execute(
                "UPDATE participants SET answered = ?, seen_at = ?, finished_at = ? WHERE number = ?",
                (answered, now, now if answered == len(participant.image_ids) else None, participant.number),
            )
            return answered

    def sessions(self, *, unjudged: bool = False) -> list[tuple[Participant, list[TrialAnswer]]]:
        """Everyone with their answers, as of one moment; or only the finishers who are yet to be judged."""
        who = "FROM participants" + " WHERE finished_at IS NOT NULL AND usable IS NULL" * unjudged
        with self._transaction("DEFERRED") as db:
            people = db.execute(f"SELECT * {who} ORDER BY number").fetchall()
            query = f"SELECT * FROM answers WHERE participant IN (SELECT number {who}) ORDER BY participant, position"
            rows = db.execute(query).fetchall()
        answers: dict[int, list[TrialAnswer]] = {row["number"]: [] for row in people}
        for row in rows:
            answer = TrialAnswer(position=row["position"], answer=row["answer"], **json.loads(row["measures"]))
            answers[row["participant"]].append(answer)
        return [(_participant(row), answers[row["number"]]) for row in people]

    def set_usable(self, verdicts: Mapping[int, bool]) -> None:
        """Record, by participant number, whose answers are fit to use. The others' lists are given out again."""
        with self._transaction() as db:
            query = "UPDATE participants SET usable = ? WHERE number = ?"
            db.executemany(query, [(usable, number) for number, usable in verdicts.items()])

    def namers(self, adding: Iterable[str] = ()) -> frozenset[str]:
        """The lower-case IDs of all who are known to have been in a naming study. They are never forgotten."""
        with self._transaction() as db:
            db.executemany("INSERT OR IGNORE INTO namers VALUES (?)", [(name.lower(),) for name in adding])
            return frozenset(name for (name,) in db.execute("SELECT external_id FROM namers"))

    def _answered(self, participant: Participant) -> int:
        query = "SELECT answered FROM participants WHERE number = ?"
        return int(self._db.execute(query, (participant.number,)).fetchone()[0])

    def _keep(self, consent: RenderedText) -> str:
        self._db.execute(
            "INSERT OR IGNORE INTO consents VALUES (?, ?, ?)", (consent.sha256, consent.markdown, consent.html)
        )
        return consent.sha256

    def _hand_over(self, number: int, token: str, consent: RenderedText) -> None:
        now = self._clock()
        self._db.execute("INSERT INTO later_consents VALUES (?, ?, ?)", (number, self._keep(consent), now))
        query = "UPDATE participants SET token_sha256 = ?, seen_at = ? WHERE number = ?"
        self._db.execute(query, (_digest(token), now, number))

    def _enrol(self, token: str, request: Join, consent: RenderedText, abandon_minutes: float) -> None:
        now, plan = self._clock(), self._study.plan
        number = self._db.execute("SELECT count(*) + 1 FROM participants").fetchone()[0]
        list_number = self._neediest_list(request.dry_run, active_since=now - 60 * abandon_minutes)
        order = stream(plan.seed, "order", number).permutation(plan.lists[list_number]).tolist()
        values = {
            "number": number,
            "subject": f"p{secrets.token_hex(6)}",
            "external_id": request.participant,
            "token_sha256": _digest(token),
            "link": json.dumps(request.link),
            "dry_run": request.dry_run,
            "consent_sha256": self._keep(consent),
            "list_number": list_number,
            "image_ids": json.dumps(order),
            "started_at": now,
            "seen_at": now,
        }
        columns, slots = ", ".join(values), ", ".join("?" * len(values))
        self._db.execute(f"INSERT INTO participants ({columns}) VALUES ({slots})", tuple(values.values()))

    def _neediest_list(self, dry_run: bool, active_since: float) -> int:
        """The list with the fewest people who finished it usably or are still at work on it."""
        rows = self._db.execute(
            """SELECT list_number, count(*), count(finished_at) FROM participants
            WHERE dry_run = ? AND usable IS NOT 0 AND (finished_at IS NOT NULL OR seen_at > ?) GROUP BY list_number""",
            (dry_run, active_since),
        )
        load = {number: (taken, finished) for number, taken, finished in rows}
        return min(range(len(self._study.plan.lists)), key=lambda number: load.get(number, (0, 0)))

    def _prepare(self) -> None:
        path = self._study.folder / DATABASE
        with self._transaction() as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > len(MIGRATIONS):
                raise OcdError(f"{path} has version {version}, newer than this release. Upgrade ocdgen.")
            for number, statements in enumerate(MIGRATIONS[version:], version + 1):
                for statement in (*statements, f"PRAGMA user_version = {number}"):
                    db.execute(statement)
            if version == 0:
                db.execute("INSERT INTO study VALUES (?)", (self._study.plan.id,))
            if db.execute("SELECT id FROM study").fetchone()[0] != self._study.plan.id:
                raise OcdError(f"{path} belongs to another study. Move it back to that study's folder.")

    @contextmanager
    def _transaction(self, kind: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        with self._lock, self._db:
            self._db.execute(f"BEGIN {kind}")
            yield self._db


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _participant(row: sqlite3.Row) -> Participant:
    return Participant(
        number=row["number"],
        subject=row["subject"],
        external_id=row["external_id"],
        link=json.loads(row["link"]),
        dry_run=bool(row["dry_run"]),
        list_number=row["list_number"],
        image_ids=json.loads(row["image_ids"]),
        answered=row["answered"],
        started_at=row["started_at"],
        finished_at=row["finished_at"],
        usable=None if row["usable"] is None else bool(row["usable"]),
    )
