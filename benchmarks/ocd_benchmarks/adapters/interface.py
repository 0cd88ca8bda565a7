"""What an adapter is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ocd_benchmarks.runs.showing import Shown
from ocd_benchmarks.runs.targets import Box
from ocd_benchmarks.runs.views import ViewKind

ModelKind = Literal["classifier", "zero-shot", "detector", "vision-language", "python"]
LOWEST_DETECTION_SCORE = 0.01
"""Weaker detections are not kept, and this is the floor under a detector's log-probability."""


class Detection(NamedTuple):
    """Something that a detector found."""

    label: str
    score: float
    box: Box
    """x, y, width and height in the pixels of the picture that was shown."""


@dataclass(frozen=True)
class Reply:
    """A model's response to one picture. What it does not give is None; a reply with nothing is no answer."""

    text: str | None = None
    """A name or a sentence."""
    p_yes: float | None = None
    """The probability of starting with "yes", given a start with "yes" or "no"."""
    scores: Mapping[str, float] | None = None
    """Probabilities or logits, by label."""
    detections: Sequence[Detection] | None = None


class Adapter:
    """A model that answers batches of pictures. It is made for one dataset, whose class names it may use."""

    kind: ModelKind
    name: str
    """What reports call the model, unless the user says otherwise."""
    details: dict[str, Any]
    """Facts for the report."""
    identity: str
    """A hash of all that decides the replies, so that saved ones are never taken for another model's."""
    may_change_unseen: bool = False
    """True where `identity` cannot cover it all, as for a function that loads weights or calls a service."""
    default_view: ViewKind
    labels: Sequence[str] | None = None
    """All that the model can answer, where that is a fixed list."""
    batch_size: int = 1
    reads_questions: bool = False
    follows_instructions: bool = True
    """False for a model that was trained on bare questions, and that anything more confuses."""

    def answer(self, pictures: Sequence[Shown], questions: Sequence[str]) -> list[Reply]:
        """A reply to each picture, with its question."""
        raise NotImplementedError
