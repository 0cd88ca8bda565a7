"""What a model is called, and what it is asked."""

from pathlib import Path

from ocd_benchmarks.runs.showing import shown_box
from ocd_benchmarks.runs.targets import TargetBox, TargetSet
from ocd_benchmarks.runs.views import ViewKind

DEFAULT_FUNCTION = "predict"
QUESTIONS: dict[ViewKind, str] = {
    "crop": "What is this object?",
    "masked": "What is this object?",
    "marked": "What is the object in the red box?",
    "whole": "What is the object in the box {box} (x, y, width and height in pixels)?",
    "context": "What object is most likely hidden behind the grey patch?",
}
INSTRUCTION = "Answer with its name."


def is_hub_name(source: str) -> bool:
    return not Path(source).is_dir()


def model_name(source: str, model: str) -> str:
    """A hub name without its owner, a folder's name, or a Python file's with any unusual function's."""
    if source == "python":
        file, function = split_function(model)
        return file.stem if function == DEFAULT_FUNCTION else f"{file.stem}-{function}"
    return model.rpartition("/")[2] if is_hub_name(model) else Path(model).resolve().name


def split_function(model: str) -> tuple[Path, str]:
    """The file and the function of `mine.py:predict`, or of `mine.py`."""
    file, colon, function = model.rpartition(":")
    if not (colon and function.isidentifier()):
        file, function = model, DEFAULT_FUNCTION
    return Path(file).resolve(), function


def naming_question(target: TargetBox, data: TargetSet, template: str | None = None, *, bare: bool = False) -> str:
    """`template`, or the view's own question, with `{classes}` and `{box}` filled in. `bare` adds no instruction."""
    box = ", ".join(f"{side:g}" for side in shown_box(target))
    text = template or QUESTIONS[target.view.kind] + ("" if bare else f" {INSTRUCTION}")
    return text.replace("{box}", f"[{box}]").replace("{classes}", ", ".join(data.names.values()))
