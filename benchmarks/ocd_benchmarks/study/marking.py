"""A study's stored answers, marked right or wrong and kept or excluded."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

from ocd_benchmarks.runs.matching import spelling
from ocd_benchmarks.study.exclusions import (
    EXPOSURE_TOLERANCE_MS,
    ParticipantRules,
    Session,
    Trial,
    TrialRules,
    participant_rules,
    trial_rules,
)
from ocd_benchmarks.study.format import DATABASE, Study
from ocd_benchmarks.study.messages import TrialAnswer
from ocd_benchmarks.study.store import Participant, Store
from ocd_benchmarks.study.words import Word, catalog_words, matcher_for
from ocdgen.errors import OcdError

T = TypeVar("T")
Stored = tuple[Participant, list[TrialAnswer]]
USABLE_SHARE = 0.5
"""A finisher with fewer trials that count has not covered their list."""


@dataclass(frozen=True)
class Exclusion:
    """A rule, and how many participants or trials it was the first to exclude."""

    applies_to: str
    rule: str
    count: int


@dataclass(frozen=True)
class Marked:
    """A session with the rule that excludes it, and the one for each of its trials; empty where none does."""

    session: Session
    excluded: str
    trials_excluded: Sequence[str]

    @property
    def is_usable(self) -> bool:
        return not self.excluded and self.trials_excluded.count("") >= USABLE_SHARE * len(self.trials_excluded)


@dataclass(frozen=True)
class Marking:
    """Everyone who joined a study."""

    everyone: Sequence[Marked]
    exclusions: Sequence[Exclusion]
    dry_run: bool
    """Only previews and scripts have finished, and they stand in for participants."""

    def kept_participants(self) -> list[Participant]:
        return [marked.session.participant for marked in self.everyone if not marked.excluded]

    def kept_trials(self) -> Iterator[tuple[Participant, Trial]]:
        """Each trial that counts, with whose it is."""
        for marked in self.everyone:
            for trial, excluded in zip(marked.session.trials, marked.trials_excluded, strict=True):
                if not marked.excluded and not excluded:
                    yield marked.session.participant, trial


def stored_sessions(study: Study) -> list[Stored]:
    """What the database holds just now; the server may be running."""
    if not (study.folder / DATABASE).exists():
        return []
    with closing(Store(study)) as store:
        return store.sessions()


def judge_finishers(study: Study, store: Store) -> None:
    """Apply the default exclusions to those who have newly finished, so that their lists can be given out again."""
    if stored := store.sessions(unjudged=True):
        for_people = participant_rules(study.plan, drop_dry_runs=False, namers=store.namers())
        for_trials = trial_rules(study.plan, EXPOSURE_TOLERANCE_MS)
        sessions = _read(study, catalog_words(study.plan.names), stored)
        store.set_usable(usable_finishers(_apply(for_people, for_trials, sessions)))


def usable_finishers(everyone: Sequence[Marked]) -> dict[int, bool]:
    """Whether each finisher has covered their list, by participant number."""
    people = ((marked.session.participant, marked) for marked in everyone)
    return {person.number: marked.is_usable for person, marked in people if person.finished_at is not None}


def mark(
    study: Study,
    words: Sequence[Word],
    *,
    tolerance_ms: float = 0,
    unsure_is_wrong: bool = True,
    namers: frozenset[str] = frozenset(),
) -> Marking:
    """Mark every answer against `words`. `namers` are the naming study's participant IDs, in lower case."""
    sessions = _read(study, words, stored_sessions(study))
    finished = [session.participant for session in sessions if session.participant.finished_at is not None]
    if not finished:
        raise OcdError(f"Nobody has finished {study.folder} yet. Run 'benchmarks study serve' and come back.")
    dry_run = all(participant.dry_run for participant in finished)
    for_people = participant_rules(
        study.plan, drop_dry_runs=not dry_run, namers=namers, unsure_is_wrong=unsure_is_wrong
    )
    for_trials = trial_rules(study.plan, tolerance_ms, unsure_is_wrong=unsure_is_wrong)
    everyone = _apply(for_people, for_trials, sessions)
    people = [marked.excluded for marked in everyone]
    trials = [rule for marked in everyone if not marked.excluded for rule in marked.trials_excluded]
    exclusions = [
        *(Exclusion("participants", rule, people.count(rule)) for rule in for_people),
        *(Exclusion("trials", rule, trials.count(rule)) for rule in for_trials),
    ]
    marking = Marking(everyone, exclusions, dry_run)
    if next(marking.kept_trials(), None) is None:
        reasons = "; ".join(f"{each.applies_to}, {each.rule}: {each.count}" for each in exclusions if each.count)
        raise OcdError(f"Every answer in {study.folder} is excluded ({reasons}). Collect more.")
    return marking


def _read(study: Study, words: Sequence[Word], stored: Sequence[Stored]) -> list[Session]:
    matcher = matcher_for(words)
    by_spelling = {spelling(word.word): word.word for word in reversed(words)}

    def trial(image_id: str, answer: TrialAnswer) -> Trial:
        row = study.rows[image_id]
        if study.plan.task != "name":
            return Trial(row, answer, word=answer.answer)
        if not (named := matcher.classes_named(answer.answer)):
            return Trial(row, answer)
        meant = row.class_name if row.class_name in named else min(named)
        return Trial(row, answer, named, by_spelling.get(spelling(answer.answer), study.plan.names[meant][0]))

    return [
        Session(person, [trial(person.image_ids[answer.position], answer) for answer in answers])
        for person, answers in stored
    ]


def _apply(for_people: ParticipantRules, for_trials: TrialRules, sessions: Sequence[Session]) -> list[Marked]:
    return [
        Marked(session, _first(for_people, session), [_first(for_trials, trial) for trial in session.trials])
        for session in sorted(sessions, key=lambda session: session.participant.subject)
    ]


def _first(rules: Mapping[str, Callable[[T], bool]], case: T) -> str:
    return next((rule for rule, applies in rules.items() if applies(case)), "")
