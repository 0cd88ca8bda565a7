"""From a model's replies to a run's answers. A reply that names nothing is wrong, and is never dropped."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from ocd_benchmarks.adapters.interface import LOWEST_DETECTION_SCORE, Detection, Reply
from ocd_benchmarks.runs.format import Answer, log_score
from ocd_benchmarks.runs.showing import shown_box
from ocd_benchmarks.runs.targets import Box, TargetBox
from ocd_benchmarks.runs.vocabulary import Vocabulary
from ocdgen.errors import OcdError

MIN_BOX_IOU = 0.5
"""A detection is at the target if their boxes overlap so much, as in PASCAL VOC."""
DETECTION_THRESHOLD = 0.5
ROUNDING = 1e-3
"""How far past 0 or 1 a probability may lie. Summing in float32 or float16 gives such values."""
OTHER_BOX_FORMS: dict[str, Callable[..., Box]] = {
    "two corners": lambda left, top, right, bottom: (left, top, right - left, bottom - top),
    "a centre and a size": lambda x, y, width, height: (x - width / 2, y - height / 2, width, height),
}
SUSPECT_SHARE, SUSPECT_COUNT, SUSPECT_FACTOR = 0.1, 3, 3
"""Boxes are in another form if, read so, they meet this share and count of targets, and so many times more."""
LISTED_ANSWERS = 10
LISTED_LENGTH = 60


def is_probability(value: float) -> bool:
    return -ROUNDING <= value <= 1 + ROUNDING


@dataclass(frozen=True)
class Marker:
    """Marks one subject's replies."""

    subject: str
    vocabulary: Vocabulary
    free_text: bool = False
    """Text is marked as a person's is, so COCO's `cake` is not a pie."""
    threshold: float = DETECTION_THRESHOLD
    """The lowest score at which a detector has found something."""

    def mark(self, targets: Sequence[TargetBox], replies: Sequence[Reply]) -> list[Answer]:
        """Scores are probabilities if all of them lie between 0 and 1, and otherwise logits."""
        logits = not all(is_probability(score) for reply in replies for score in (reply.scores or {}).values())
        answers = [self._mark(target, reply, logits) for target, reply in zip(targets, replies, strict=True)]
        if any(reply.detections is not None for reply in replies):
            return [self._as_miss(answer) if answer.outcome == "no-answer" else answer for answer in answers]
        if self.lacks_true_scores(targets, replies):
            return [replace(answer, true_score=None, log_probability=None) for answer in answers]
        return answers

    def lacks_true_scores(self, targets: Sequence[TargetBox], replies: Sequence[Reply]) -> bool:
        """Whether there are scores, but not always the true class's, as from a model that gives its best five.

        A mean log-probability would then measure the floor that stood in for them, or leave out the worst trials.
        """
        return any(reply.scores for reply in replies) and not all(
            any(target.class_name in self.vocabulary.classes_named(label) for label in reply.scores or ())
            for target, reply in zip(targets, replies, strict=True)
        )

    def _as_miss(self, answer: Answer) -> Answer:
        """A detector that gives no answer has found nothing, and that trial has a score like any other."""
        return replace(answer, outcome="miss", true_score=0.0, log_probability=log_score(0, LOWEST_DETECTION_SCORE))

    def _mark(self, target: TargetBox, reply: Reply, logits: bool) -> Answer:
        blank = Answer(self.subject, target.id, "", False, view=target.view, matched=target.matched)
        if reply.detections is not None:
            return self._mark_detections(blank, target, reply.detections)
        if reply.scores:
            return self._mark_scores(blank, target.class_name, reply.scores, logits)
        if reply.text and reply.text.strip():
            return self._mark_text(blank, target.class_name, reply.text.strip())
        return replace(blank, outcome="no-answer")

    def _mark_text(self, blank: Answer, truth: str, text: str) -> Answer:
        is_name = not self.free_text and self.vocabulary.is_name(text)
        reads_sentence = not is_name and (self.free_text or self.vocabulary.is_open)
        classes = self.vocabulary.classes_in(text) if reads_sentence else self.vocabulary.classes_named(text)
        answer = _naming(blank, truth, classes, text)
        return replace(answer, text=text if reads_sentence else "", outcome="" if classes or is_name else "unmatched")

    def _mark_scores(self, blank: Answer, truth: str, scores: Mapping[str, float], logits: bool) -> Answer:
        """The best of the data's classes. Labels that mean the same classes are summed."""
        ours = {label: score for label, score in scores.items() if self.vocabulary.classes_named(label)}
        highest = max(ours.values(), default=0)
        weights: dict[frozenset[str], float] = defaultdict(float)
        for label, score in ours.items():
            weights[self.vocabulary.classes_named(label)] += math.exp(score - highest) if logits else max(score, 0)
        if total := sum(weights.values()):
            best = max(weights, key=weights.__getitem__)
            answer = replace(_naming(blank, truth, best, ""), probability=round(weights[best] / total, 5))
        else:
            answer = replace(blank, prediction=max(scores, key=scores.__getitem__), outcome="unmatched")
        true_score = sum(weight for classes, weight in weights.items() if truth in classes) / (total or 1)
        return replace(answer, true_score=round(true_score, 5), log_probability=log_score(true_score))

    def _mark_detections(self, blank: Answer, target: TargetBox, detections: Iterable[Detection]) -> Answer:
        """The strongest detection at the target decides, whatever its label."""
        named, truth, box = self.vocabulary.classes_named, target.class_name, shown_box(target)
        there = [found for found in detections if box_iou(found.box, box) >= MIN_BOX_IOU]
        true_score = max((found.score for found in there if truth in named(found.label)), default=0.0)
        scored = replace(
            blank, true_score=round(true_score, 5), log_probability=log_score(true_score, LOWEST_DETECTION_SCORE)
        )
        best = max(there, key=lambda found: found.score, default=None)
        if best is None or best.score < self.threshold:
            return replace(scored, outcome="miss")
        answer = _naming(scored, truth, named(best.label), best.label)
        return replace(answer, probability=round(best.score, 5), outcome="hit" if answer.correct else "mislabel")


def box_iou(first: Box, second: Box) -> float:
    """The intersection of two boxes over their union."""
    across = min(first[0] + first[2], second[0] + second[2]) - max(first[0], second[0])
    down = min(first[1] + first[3], second[1] + second[3]) - max(first[1], second[1])
    if across <= 0 or down <= 0:
        return 0.0
    return across * down / (first[2] * first[3] + second[2] * second[3] - across * down)


def checked_threshold(threshold: float | None) -> float:
    """A detector's threshold as given, or the default."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise OcdError(f"--threshold is {threshold:g}. Give a score from 0 to 1.")
    return DETECTION_THRESHOLD if threshold is None else float(threshold)


def check_box_form(targets: Sequence[TargetBox], replies: Sequence[Reply], threshold: float) -> None:
    """Refuse a user's detections whose boxes are plainly not COCO's, since every one would count as a miss."""
    boxes = [[found.box for found in reply.detections or () if found.score >= threshold] for reply in replies]

    def targets_met(read: Callable[..., Box]) -> int:
        pairs = zip(map(shown_box, targets), boxes, strict=True)
        return sum(any(box_iou(read(*box), wanted) >= MIN_BOX_IOU for box in found) for wanted, found in pairs)

    least = max(SUSPECT_COUNT, SUSPECT_SHARE * len(targets), SUSPECT_FACTOR * targets_met(lambda *box: box))
    forms = [form for form, read in OTHER_BOX_FORMS.items() if targets_met(read) >= least]
    if any(boxes) and all(is_probability(side) for found in boxes for box in found for side in box[2:]):
        forms = ["fractions of the image"]
    if forms:
        raise OcdError(f"The detections' boxes seem to be {forms[0]}. Give x, y, width and height in pixels.")


def detection_details(replies: Sequence[Reply], threshold: float) -> dict[str, str]:
    """What a report says of how detections were marked, if there are any."""
    if all(reply.detections is None for reply in replies):
        return {}
    return {"a detection counts": f"from a score of {threshold:g} and an IoU of {MIN_BOX_IOU:g}"}


def unanswered_notes(answers: Sequence[Answer]) -> list[str]:
    """How many trials of the main view are wrong for naming nothing, with the commonest such answers."""
    main = [answer for answer in answers if answer.view == answers[0].view]
    notes = []
    if silent := sum(answer.outcome == "no-answer" for answer in main):
        notes.append(f"{silent:,} of {len(main):,} trials have no answer, and count as wrong.")
    if unmatched := Counter(answer.prediction for answer in main if answer.outcome == "unmatched"):
        listed = (f"{text[:LISTED_LENGTH]!r} ({count})" for text, count in unmatched.most_common(LISTED_ANSWERS))
        notes.append(
            f"{unmatched.total():,} of {len(main):,} answers name no one class, and count as wrong. "
            f"The commonest: {', '.join(listed)}."
        )
    return notes


def _naming(answer: Answer, truth: str, classes: frozenset[str], words: str) -> Answer:
    """`prediction` is the class that was named, or else the model's own words."""
    return replace(
        answer, prediction=truth if truth in classes else min(classes, default=words), correct=truth in classes
    )
