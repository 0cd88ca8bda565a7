"""The study folder, version 1: its files, and the record of its design."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from ocdgen.dataset.reader import MAX_METADATA_MB, open_dataset
from ocdgen.errors import OcdError, first_problem
from ocdgen.files import read_text
from ocdgen.records import Record, Row

FORMAT_VERSION = 1
PLAN = "study.json"
DATABASE = "responses.sqlite"
STIMULI = "stimuli"
METADATA = "metadata"
"""The dataset's manifest and test rows, without its pictures."""
LIBRARY = "jspsych"
TEXTS = ("consent", "instructions", "debrief")
PRACTICE_FOLDER = "practice"

Mode = Literal["recognition", "naming"]


class Timing(Record):
    """The phases of a recognition trial; the defaults are the paper's."""

    fixation_ms: int = Field(500, ge=1, le=10_000)
    box_ms: int = Field(1000, ge=1, le=10_000)
    exposure_ms: int = Field(200, ge=1, le=10_000)


class PracticeTrial(Record):
    """A drawn shape, which uses up no class and no room."""

    word: str
    bbox: tuple[int, int, int, int]
    width: int
    height: int


class Plan(Record):
    """The content of `study.json`. It names every class and condition, so it is never served."""

    format_version: int = FORMAT_VERSION
    id: str
    mode: Mode
    seed: int
    timing: Timing
    viewing_distance_cm: float | None = Field(None, ge=20, le=300)
    """Set in a lab with a chin rest; otherwise each participant's distance is measured."""
    completion_code: str
    packages: dict[str, str]
    dataset: str
    """Where the dataset lay."""
    names: dict[str, list[str]]
    """Model-labelled everyday names by class."""
    conditions: list[str]
    notes: list[str]
    practice: list[PracticeTrial]
    lists: list[list[str]] = Field(min_length=1)
    images: list[str]
    """Ids, in the order of the files in `stimuli`."""


@dataclass(frozen=True)
class Study:
    """A study folder. It holds its own copy of the images, so it can be moved to a server alone."""

    folder: Path
    plan: Plan

    @cached_property
    def rows(self) -> dict[str, Row]:
        """The dataset's rows by image id."""
        return {item.row.id: item.row for item in open_dataset(self.folder / METADATA)}

    @cached_property
    def stimuli(self) -> dict[str, Path]:
        """The pictures by image id."""
        return {name: self.folder / STIMULI / f"{n:06}.png" for n, name in enumerate(self.plan.images)}

    def practice_picture(self, index: int) -> Path:
        return self.folder / PRACTICE_FOLDER / f"{index}.png"

    def text_path(self, name: str) -> Path:
        return self.folder / f"{name}.md"


def checked_code(code: str) -> str:
    """A completion code, if it is one that recruitment sites take."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", code):
        raise OcdError("A completion code is up to 64 letters, digits, hyphens and underscores. Choose another.")
    return code


def open_study(folder: str | Path) -> Study:
    """Open what `create_study` wrote."""
    path = Path(folder) / PLAN
    if not path.is_file():
        raise OcdError(f"{folder} holds no study (no {PLAN}). Make one with 'benchmarks study create'.")
    try:
        content = json.loads(read_text(path, limit_mb=MAX_METADATA_MB))
        version = content.get("format_version") if isinstance(content, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise OcdError(f"{path} has format version {version}, newer than this release. Upgrade ocdgen.")
        study = Study(Path(folder), Plan.model_validate(content))
    except (json.JSONDecodeError, ValidationError) as error:
        problem = first_problem(error) if isinstance(error, ValidationError) else error
        raise OcdError(f"{path} is damaged ({problem}). Restore it from a copy.") from None
    if not (study.folder / METADATA).is_dir():
        raise OcdError(f"{study.folder / METADATA} is missing. Copy the whole study folder again.")
    listed = {image for trials in study.plan.lists for image in trials}
    if unknown := listed - (study.rows.keys() & study.stimuli.keys()):
        raise OcdError(f"{path} is damaged (image {min(unknown)!r} is unknown). Restore it from a copy.")
    return study
