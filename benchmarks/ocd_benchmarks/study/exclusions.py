"""Which participants and trials count. Each rule has a sentence for the record, and is applied in order."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ocd_benchmarks.runs.matching import spelling
from ocd_benchmarks.study.format import NARROWEST_DEG, Plan
from ocd_benchmarks.study.messages import TrialAnswer
from ocd_benchmarks.study.store import Participant
from ocdgen.records import Row

MAX_POOR_ANSWERS = 5
PAPER_LIST_LENGTH = 36
NO_EFFORT_SHARE = 0.75
"""Of a list. It is far above what the hardest condition costs, so that nobody is dropped for being wrong."""
UNSURE, UNRECOGNISED = "[unsure]", "[unrecognised]"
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
    answer: TrialAnswer
    named: frozenset[str] = frozenset()
    word: str = ""
    """What the answer was read as: an accepted word, or yes or no. Empty if it is neither."""

    @property
    def public_text(self) -> str:
        """Never a participant's own text, in which anything can stand."""
        return self.word or (UNSURE if self.is_unsure else UNRECOGNISED)

    @property
    def point(self) -> tuple[int, int] | None:
        """The pixel of the image that was clicked."""
        if self.answer.point is None:
            return None
        (across, down), row = self.answer.point, self.row
        return min(int(across * row.width), row.width - 1), min(int(down * row.height), row.height - 1)

    @property
    def width_deg(self) -> float:
        return self.answer.image_width_px / self.answer.pixels_per_degree

    @property
    def correct(self) -> bool:
        return self.row.class_name in self.named

    @property
    def is_short(self) -> bool:
        """Two characters can be a whole word in other scripts, so only ASCII is judged."""
        text = self.answer.answer.strip()
        return not self.word and text.isascii() and len(text) < SHORTEST_ANSWER

    @property
    def is_unsure(self) -> bool:
        return not self.word and spelling(self.answer.answer) in _UNSURE


@dataclass(frozen=True)
class Session:
    """One participant's trials, in order."""

    participant: Participant
    trials: Sequence[Trial]


ParticipantRules = dict[str, Callable[[Session], bool]]
TrialRules = dict[str, Callable[[Trial], bool]]


def participant_rules(
    plan: Plan, *, drop_dry_runs: bool, namers: frozenset[str], unsure_is_wrong: bool = True
) -> ParticipantRules:
    rules: ParticipantRules = {
        "a preview or a script": lambda session: drop_dry_runs and session.participant.dry_run,
        "did not finish": lambda session: session.participant.finished_at is None,
        "took part in the naming study": lambda session: session.participant.external_id.lower() in namers,
    }
    if plan.task != "name":
        return rules
    if not unsure_is_wrong:
        return rules | _original_rules(max(map(len, plan.lists)))
    return rules | {
        f'over {NO_EFFORT_SHARE:.0%} of answers short, like "don\'t know" or one wrong word': _made_no_effort
    }


def trial_rules(plan: Plan, tolerance_ms: float, *, unsure_is_wrong: bool = True) -> TrialRules:
    """A naming study has unlimited viewing time, and collects only what people could name."""
    rules: TrialRules = {}
    if plan.mode == "recognition":
        exposure_ms = plan.timing.exposure_ms
        rules = {
            "image shown more than once": lambda trial: trial.answer.showings > 1,
            "page hidden during the trial": lambda trial: trial.answer.interrupted,
            f"exposure not within {tolerance_ms:g} ms of {exposure_ms:g} ms": lambda trial: (
                trial.answer.exposure_ms is None or abs(trial.answer.exposure_ms - exposure_ms) > tolerance_ms
            ),
            f"image under {NARROWEST_DEG} degrees wide": lambda trial: trial.width_deg < NARROWEST_DEG,
        }
    if plan.mode == "naming" or not unsure_is_wrong:
        rules[f'answer under {SHORTEST_ANSWER} characters or like "don\'t know"'] = lambda trial: (
            trial.is_short or trial.is_unsure
        )
    return rules


def _original_rules(longest_list: int) -> ParticipantRules:
    """Those of Bomatter et al. Their limit of 5 grows in step with lists longer than 36."""
    limit = max(MAX_POOR_ANSWERS, MAX_POOR_ANSWERS * longest_list // PAPER_LIST_LENGTH)
    return {
        f"more than {limit} answers under {SHORTEST_ANSWER} characters": lambda session: (
            sum(trial.is_short for trial in session.trials) > limit
        ),
        f'more than {limit} answers like "don\'t know"': lambda session: (
            sum(trial.is_unsure for trial in session.trials) > limit
        ),
        f"one wrong answer more than {limit} times": lambda session: _most_repeats(session.trials) > limit,
    }


def _made_no_effort(session: Session) -> bool:
    tried = [trial for trial in session.trials if not (trial.is_short or trial.is_unsure)]
    poor = len(session.trials) - len(tried) + _most_repeats(tried)
    return poor > max(MAX_POOR_ANSWERS, NO_EFFORT_SHARE * len(session.trials))


def _most_repeats(trials: Sequence[Trial]) -> int:
    wrong = Counter(spelling(trial.answer.answer) for trial in trials if not trial.correct)
    return max(wrong.values(), default=0)
