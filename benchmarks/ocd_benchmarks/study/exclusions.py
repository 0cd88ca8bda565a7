"""Which participants and trials count. Each rule has a sentence for the record, and is applied in order."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ocd_benchmarks.runs.matching import spelling
from ocd_benchmarks.study.messages import Answer
from ocd_benchmarks.study.store import Participant
from ocdgen.records import Row

MAX_POOR_ANSWERS = 5
PAPER_LIST_LENGTH = 36
SHORTEST_ANSWER = 3
EXPOSURE_TOLERANCE_MS = 35.0
"""Two frames at 60 Hz."""
_UNSURE = frozenset(
    spelling(text)
    for text in (
        *("don't know", "I don't know", "do not know", "I do not know", "dunno", "idk", "dk", "unknown"),
        *("no idea", "no clue", "not sure", "I'm not sure", "unsure", "unclear", "can't tell", "n/a"),
        *("nothing", "none", "didn't see", "I didn't see", "couldn't see", "can't see", "missed it", ""),
    )
)


@dataclass(frozen=True)
class Trial:
    """An answer, with the image that it is about and the classes that it names."""

    row: Row
    answer: Answer
    named: frozenset[str]

    @property
    def correct(self) -> bool:
        return self.row.class_name in self.named

    @property
    def is_short(self) -> bool:
        """Two characters can be a whole word in other scripts, so only ASCII is judged."""
        text = self.answer.answer.strip()
        return not self.named and text.isascii() and len(text) < SHORTEST_ANSWER

    @property
    def is_unsure(self) -> bool:
        return not self.named and spelling(self.answer.answer) in _UNSURE


@dataclass(frozen=True)
class Session:
    """One participant's trials, in order."""

    participant: Participant
    trials: Sequence[Trial]


ParticipantRules = dict[str, Callable[[Session], bool]]
TrialRules = dict[str, Callable[[Trial], bool]]


def participant_rules(longest_list: int, *, drop_dry_runs: bool, namers: frozenset[str]) -> ParticipantRules:
    """The last three are the original study's. Its limit of 5 grows in step with lists longer than 36."""
    limit = max(MAX_POOR_ANSWERS, MAX_POOR_ANSWERS * longest_list // PAPER_LIST_LENGTH)
    return {
        "a preview or a script": lambda session: drop_dry_runs and session.participant.dry_run,
        "did not finish": lambda session: session.participant.finished_at is None,
        "took part in the naming study": lambda session: session.participant.external_id.lower() in namers,
        f"more than {limit} answers under {SHORTEST_ANSWER} characters": lambda session: (
            sum(trial.is_short for trial in session.trials) > limit
        ),
        f'more than {limit} answers like "don\'t know"': lambda session: (
            sum(trial.is_unsure for trial in session.trials) > limit
        ),
        f"one wrong answer more than {limit} times": lambda session: _most_repeats(session) > limit,
    }


def trial_rules(exposure_ms: float | None, tolerance_ms: float, *, unsure_is_wrong: bool) -> TrialRules:
    """`exposure_ms` is what was asked for, or None where viewing time is unlimited."""
    rules: TrialRules = {}
    if exposure_ms is not None:
        rules = {
            "image seen again after a reload": lambda trial: trial.answer.showings > 1,
            "page hidden during the trial": lambda trial: trial.answer.interrupted,
            f"exposure not within {tolerance_ms:g} ms of {exposure_ms:g} ms": lambda trial: (
                trial.answer.exposure_ms is None or abs(trial.answer.exposure_ms - exposure_ms) > tolerance_ms
            ),
        }
    if not unsure_is_wrong:
        rules[f'answer under {SHORTEST_ANSWER} characters or like "don\'t know"'] = lambda trial: (
            trial.is_short or trial.is_unsure
        )
    return rules


def _most_repeats(session: Session) -> int:
    wrong = Counter(spelling(trial.answer.answer) for trial in session.trials if not trial.correct)
    return max(wrong.values(), default=0)
