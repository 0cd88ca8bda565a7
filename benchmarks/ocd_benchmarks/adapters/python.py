"""A user's own function as a model, which may also call one that is hosted elsewhere."""

import hashlib
import importlib.util
import inspect
import json
import math
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ocd_benchmarks.adapters.interface import Adapter, Detection, Reply
from ocd_benchmarks.adapters.marking import is_probability
from ocd_benchmarks.adapters.names import model_name, split_function
from ocd_benchmarks.runs.showing import Shown
from ocd_benchmarks.runs.targets import TargetSet, file_hash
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

    def __init__(self, source: str | Predict, data: TargetSet, labels: Sequence[str] | None = None) -> None:
        self._file: Path | None = None
        if callable(source):
            self._predict, self.name = source, getattr(source, "__name__", type(source).__name__)
            self._called, code = self.name, _source_of(source)
        else:
            self._file, function = split_function(source)
            self._called, code = f"{self._file.name}:{function}", file_hash(self._file)
            self.name = model_name("python", source)
            self._predict = self._import(self._file, function)
        self.labels, self._classes = labels, list(labels or data.indexed or data.classes)
        self._parameters = inspect.signature(getattr(self._predict, "forward", self._predict)).parameters
        self.reads_questions = "questions" in self._parameters
        self.identity = hashlib.sha256(json.dumps([self._called, code, self._classes]).encode()).hexdigest()[:16]
        self.details = {"function": self._called}

    def answer(self, pictures: Sequence[Shown], questions: Sequence[str]) -> list[Reply]:
        offered = {"classes": list(self._classes), "questions": list(questions)}
        wanted = {name: value for name, value in offered.items() if name in self._parameters}
        with self._users_code():
            results = _plain(self._predict([shown.image for shown in pictures], [s.box for s in pictures], **wanted))
            results = list(results) if isinstance(results, Iterator) else results
        if not isinstance(results, list | tuple) or len(results) != len(pictures):
            raise OcdError(
                f"{self._called} returned {_shortened(results)} for {len(pictures)} images. "
                "Return a list with one answer for each image."
            )
        return [self._checked_reply(_plain(result)) for result in results]

    def _checked_reply(self, result: Any) -> Reply:
        try:
            return self._reply(result)
        except (TypeError, ValueError, LookupError):
            raise OcdError(
                f"{self._called} answered {_shortened(result)}. Give, for each image, a name or a sentence, None, "
                f"scores by name, {len(self._classes)} scores in the order of `classes` or an index into it, "
                "or a list of detections with label, score (0 to 1) and box."
            ) from None

    def _reply(self, result: Any) -> Reply:
        if result is None or isinstance(result, str):
            return Reply(result)
        if isinstance(result, bool):
            return Reply("yes" if result else "no")
        if isinstance(result, int):
            return Reply(dict(enumerate(self._classes))[result])
        if isinstance(result, Mapping) and "answer" in result:
            p_yes = result.get("p_yes")
            return Reply(self._reply(_plain(result["answer"])).text, None if p_yes is None else _probability(p_yes))
        if isinstance(result, Mapping):
            return Reply(scores={str(label): _score(score) for label, score in result.items()})
        if all(isinstance(entry, Mapping) and "box" in entry for entry in result):
            return Reply(detections=[_detection(entry) for entry in result])
        if all(isinstance(entry, Mapping) for entry in result):
            return Reply(scores={str(entry["label"]): _score(entry["score"]) for entry in result})
        return Reply(scores=dict(zip(self._classes, map(_score, result), strict=True)))

    def _import(self, file: Path, function: str) -> Predict:
        spec = importlib.util.spec_from_file_location(file.stem, file)
        if not (file.is_file() and spec and spec.loader):
            raise OcdError(f"There is no Python file at {file}. Give FILE.py:FUNCTION, such as mine.py:predict.")
        module = importlib.util.module_from_spec(spec)
        # Dataclasses and pickle look a module up by its name. One that is already imported keeps its place.
        registered = sys.modules.setdefault(spec.name, module) is module
        try:
            with self._users_code():
                exec(compile(file.read_bytes(), file, "exec"), vars(module))  # A .pyc file can be stale.
        finally:
            if registered:
                sys.modules.pop(spec.name, None)
        if not callable(predict := getattr(module, function, None)):
            raise OcdError(f"{file} has no function {function!r}. Define {function}(images, boxes) there.")
        return predict

    @contextmanager
    def _users_code(self) -> Iterator[None]:
        """A file can import its neighbours, and whatever it raises becomes one line that says where."""
        if self._file is None:
            yield
            return
        folder = str(self._file.parent)
        sys.path.insert(0, folder)
        try:
            yield
        except (Exception, SystemExit) as error:
            own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(self._file)]
            where = f"{self._file.name}, line {own[-1].lineno}" if own else self._called
            problem = " ".join(f"{type(error).__name__}: {error}".split())
            raise OcdError(f"{where}: {problem}. Correct that, and run the command again.") from error
        finally:
            with suppress(ValueError):
                sys.path.remove(folder)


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
    """The box is x, y, width and height, or named corners as in transformers' pipeline."""
    box = _plain(entry["box"])
    if isinstance(box, Mapping):
        box = box["xmin"], box["ymin"], box["xmax"] - box["xmin"], box["ymax"] - box["ymin"]
    x, y, width, height = map(_score, box)
    return Detection(str(entry["label"]), _probability(entry["score"]), (x, y, width, height))


def _shortened(value: Any) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= SHOWN_LENGTH else f"{text[:SHOWN_LENGTH]}..."
