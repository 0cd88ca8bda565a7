"""Options that several recognition commands share."""

import re
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import click

from ocd_benchmarks.recognition.recipes import DEFAULT_DATA
from ocd_benchmarks.runs.options import view_options
from ocd_benchmarks.runs.targets import Format

RUNS = Path("runs")
PATH = click.Path(path_type=Path)
TORCH = ("torch", "torchvision", "timm", "accelerate", "safetensors")
OptionGroup = Callable[[Callable[..., Any]], Callable[..., Any]]


def choice(options: Sequence[str]) -> click.Choice:
    return click.Choice(list(options), case_sensitive=False)


def combine(*decorators: OptionGroup) -> OptionGroup:
    """Several options as one decorator, in this order in the help."""

    def apply(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


overwrite_option = click.option("--overwrite", is_flag=True, help="Replace other results at --out.")
name_option = click.option("--name", help="What reports call this run.")
labels_option = click.option(
    "--labels",
    metavar="SET",
    help="All that the model can answer: coco, coco-stuff, imagenet, or a file with a label a line. "
    "Classes that it cannot name are left out.",
)
question_option = click.option(
    "--question", help="What to ask; it may hold {classes} and {box}.  [default: the view's]"
)
threshold_option = click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="The lowest score at which a detector has found something.  [default: 0.5]",
)
subset_options = combine(
    click.option("--sets", type=click.IntRange(1), help="Test on the first so many matched sets of each class."),
    click.option("--conditions", metavar="NAME[,NAME...]", help="Test on these and normal.  [default: all]"),
)
source_options = combine(
    click.option(
        "--data",
        "--annotations",
        type=PATH,
        multiple=True,
        help=f"A dataset or annotation file to test on. Repeatable.  [default: {DEFAULT_DATA}]",
    ),
    click.option("--dataset", type=choice(get_args(Format)), help="The format of --data.  [default: detected]"),
    click.option("--images", type=PATH, help="An annotation file's images, if they are not beside it."),
    click.option("--condition", help="What reports call the images of a COCO, original OCD or UnRel file."),
)
data_options = combine(
    source_options,
    click.option("--out", type=PATH, help=f"The folder for the run and its report.  [default: {RUNS}/NAME]"),
    overwrite_option,
)
coco_options = combine(
    click.option("--skip-invalid", is_flag=True, help="Leave out, and count, bad images, boxes and annotations."),
    click.option("--keep-crowds", is_flag=True, help="Use a COCO file's crowd annotations, such as CVAT's masks."),
    click.option("--box-format", metavar="FORMAT", help="How a COCO file's boxes are written: xywh, xyxy, and so on."),
)
testing_options = combine(
    data_options,
    subset_options,
    view_options("the one that suits the model", both=True),
    coco_options,
    click.option("--device", default="auto", help="cpu, cuda or cuda:N.  [default: a GPU if there is one]"),
    click.option("--mixed-precision", type=choice(("no", "bf16", "fp16")), default="no", show_default=True),
)


def settings(kind: type, options: dict[str, Any]) -> Any:
    given = {field.name: options.get(field.name) for field in fields(kind)}
    return kind(**{name: value for name, value in given.items() if value not in (None, ())})


def folder_for(name: str) -> Path:
    return RUNS / (re.sub(r"[^\w.]+", "-", name).strip("-.") or "run")
