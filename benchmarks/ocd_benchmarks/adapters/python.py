"""A user's own function as a model, which may also call one that is hosted elsewhere."""

import inspect
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import pandas as pd

from ocd_benchmarks.adapters.interface import Adapter, Detection, Reply
from ocd_benchmarks.adapters.marking import is_probability
from ocd_benchmarks.adapters.names import model_name, split_function
from ocd_benchmarks.adapters.user_file import UserFile
from ocd_benchmarks.runs.showing import Shown
from ocd_benchmarks.runs.targets import TargetSet, short_hash
from ocd_benchmarks.runs.vocabulary import Vocabulary
from ocdgen.errors import OcdError

SHOWN_LENGTH = 80
Predict = Callable[..., Any]


class PythonFunction(Adapter):
    """Calls `predict(images, boxes)`, adding `classes` and `questions` if it has such parameters.

    Args:
        source: `FILE.py:FUNCTION`, or the function itself.
        labels: all that it can answer, in the order of its scores. By default, the data's classes.
    """

    kind = "python"
    default_view = "whole"
    batch_size = 8
    may_change_unseen = True

    def __init__(self, source: str | Predict, data: TargetSet, labels: Sequence[str] | None = None) -> None:
        self._file: UserFile | None = None
        if callable(source):
            self._predict, self.name = source, getattr(source, "__name__", type(source).__name__)
            self._called, code = self.name, _source_of(source)
        else:
            path, function = split_function(source)
            self._file, self.name = UserFile(path), model_name("python", source)
            self._predict = self._file.function(function)
            self._called, code = f"{path.name}:{function}", self._file.code_hash
        self.labels, self._classes = labels, list(labels or data.indexed or data.classes)
        self._used = set(filter(Vocabulary(data, labels).classes_named, self._classes))
        """Of a row of scores only these and the best are kept, since ImageNet's thousand would fill the memory."""
        self._parameters = inspect.signature(getattr(self._predict, "forward", self._predict)).parameters
        self.reads_questions = "questions" in self._parameters
        facts = [self._called, code, self._classes, sorted(self._used)]
        self.identity = short_hash(facts)
        self.details = {"function": self._called}

    def answer(self, pictures: Sequence[Shown], questions: Sequence[str]) -> list[Reply]:
        offered = {"classes": list(self._classes), "questions": list(questions)}
        wanted = {name: value for name, value in offered.items() if name in self._parameters}
        with self._file.running() if self._file else nullcontext():
            results = self._predict([shown.image for shown in pictures], [s.box for s in pictures], **wanted)
            results = results.to_dict("records") if isinstance(results, pd.DataFrame) else _plain(results)
            results = list(results) if isinstance(results, Iterator) else results
        if not isinstance(results, list | tuple) or len(results) != len(pictures):
            raise OcdError(
                f"{self._called} returned {_shortened(results)} for {len(pictures)} images. "
                "Return a list with one answer for each image."
            )
        return [self._checked_reply(result) for result in results]

    def _checked_reply(self, result: Any) -> Reply:
        try:
            return self._reply(result.to_dict() if isinstance(result, pd.Series) else _plain(result))
        except (TypeError, ValueError, LookupError):
            raise OcdError(
                f"{self._called} answered {_shortened(result)}. Give, for each image, a name or a sentence, None, "
                f"scores by name, {len(self._classes)} scores in the order of `classes` or an index into it, "
                "or a list of detections with label (a name), score (0 to 1) and box."
            ) from None

    def _reply(self, result: Any) -> Reply:
        if result is None or result is pd.NA or (isinstance(result, float) and math.isnan(result)):
            return Reply()
        if isinstance(result, str):
            return Reply(result.encode(errors="replace").decode())  # JSON cannot hold half of a surrogate pair.
        if isinstance(result, bool):
            return Reply("yes" if result else "no")
        if isinstance(result, int):
            return Reply(self._label(result))
        if isinstance(result, Mapping) and "answer" in result:
            p_yes = result.get("p_yes")
            return Reply(self._reply(_plain(result["answer"])).text, None if p_yes is None else _probability(p_yes))
        if isinstance(result, Mapping):
            return Reply(scores={self._label(label): _score(score) for label, score in result.items()})
        if all(isinstance(entry, Mapping) and "box" in entry for entry in result):
            return Reply(detections=[_detection(entry) for entry in result])
        if all(isinstance(entry, Mapping) for entry in result):
            return Reply(scores={self._label(entry["label"]): _score(entry["score"]) for entry in result})
        scores: dict[str, float] = {}
        for label, score in zip(self._classes, map(_score, result), strict=True):
            scores[label] = max(score, scores.get(label, score))
        best = max(scores, key=scores.__getitem__)
        return Reply(scores={label: score for label, score in scores.items() if label in self._used or label == best})

    def _label(self, label: Any) -> str:
        """A name, or an index into the classes."""
        label = _plain(label)
        return label if isinstance(label, str) else dict(enumerate(self._classes))[label]


def _source_of(function: Predict) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):
        return repr(function)


def _plain(value: Any) -> Any:
    """Arrays and tensors as lists and numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _score(value: Any) -> float:
    """A logit of minus infinity becomes the lowest number that JSON holds."""
    if math.isnan(score := float(value)) or score == math.inf:
        raise ValueError
    return max(score, -sys.float_info.max)


def _probability(value: Any) -> float:
    if not is_probability(float(value)):
        raise ValueError
    return min(max(float(value), 0.0), 1.0)


def _detection(entry: Mapping[str, Any]) -> Detection:
    """The box is x, y, width and height, or named corners as in transformers' pipeline.

    The label must be a name, since detectors number COCO's classes in two ways.
    """
    if not isinstance(entry["label"], str):
        raise TypeError
    box = _plain(entry["box"])
    if isinstance(box, Mapping):
        box = box["xmin"], box["ymin"], box["xmax"] - box["xmin"], box["ymax"] - box["ymin"]
    x, y, width, height = map(_score, box)
    return Detection(str(entry["label"]), _probability(entry["score"]), (x, y, width, height))


def _shortened(value: Any) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= SHOWN_LENGTH else f"{text[:SHOWN_LENGTH]}..."
