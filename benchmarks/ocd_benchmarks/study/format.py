"""The study folder, version 2: its files, and the record of its design."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field

from ocd_benchmarks.runs.views import View
from ocdgen.dataset.reader import MAX_METADATA_MB, open_dataset
from ocdgen.errors import OcdError
from ocdgen.files import read_versioned
from ocdgen.records import Record, Row

FORMAT_VERSION = 2
PLAN = "study.json"
DATABASE = "responses.sqlite"
STIMULI = "stimuli"
METADATA = "metadata"
"""The dataset's manifest and test rows, without its pictures."""
LIBRARY = "jspsych"
TEXTS = ("consent", "instructions", "debrief")
PRACTICE_FOLDER = "practice"
OWN_FOLDERS = (STIMULI, METADATA, LIBRARY, PRACTICE_FOLDER)
NARROWEST_DEG = 10
"""A picture must be shown so wide, which is about a quarter of its nominal width."""

StudyMode = Literal["recognition", "naming"]
StudyTask = Literal["name", "presence", "out-of-place"]


class Timing(Record):
    """The phases of a recognition trial; the defaults are the paper's."""

    fixation_ms: int = Field(500, ge=1, le=10_000)
    box_ms: int = Field(1000, ge=1, le=10_000)
    exposure_ms: int = Field(200, ge=1, le=10_000)


class PracticeTrial(Record):
    """A drawn shape, which uses up no class and no room."""

    word: str
    """The right answer."""
    question: str | None = None
    bbox: tuple[int, int, int, int]
    width: int
    height: int


class Plan(Record):
    """The content of `study.json`. It names every class and condition, so it is never served."""

    format_version: int = FORMAT_VERSION
    id: str
    mode: StudyMode
    task: StudyTask = "name"
    wordings: dict[str, list[str]] = {}
    """The templates of the task's question, and of `where` if that follows a yes."""
    views: list[View] = Field([View("marked")], min_length=1)
    """One for each dose of blur or margin."""
    seed: int
    timing: Timing
    viewing_distance_cm: float | None = Field(None, ge=20, le=300)
    """Set in a lab with a chin rest; otherwise each participant's distance is measured."""
    completion_code: str
    declined_code: str | None = None
    turned_away_code: str | None = None
    packages: dict[str, str]
    dataset: str
    """Where the dataset lay."""
    fingerprint: str = ""
    """Of the dataset's test split, pixels included."""
    names: dict[str, list[str]]
    """Model-labelled everyday names by class."""
    conditions: list[str]
    notes: list[str]
    practice: list[PracticeTrial]
    lists: list[list[str]] = Field(min_length=1)
    images: list[str]
    """Ids, in the order of the files in `stimuli`."""
    list_views: list[list[int]] = []
    """For each trial of `lists`, its place in `views`; empty if there is one view."""
    boxes: dict[str, tuple[float, float, float, float]] = {}
    """Where the view puts an image's box, if that is not its row's."""
    matched: list[str] = []
    """The images that are shown with `normal`'s target pixels."""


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
        """The pictures in the first view, by image id."""
        return {name: self.folder / STIMULI / f"{n:06}.png" for n, name in enumerate(self.plan.images)}

    def stimulus(self, image_id: str, view_number: int) -> Path:
        first = self.stimuli[image_id]
        return first.with_stem(f"{first.stem}-{view_number}") if view_number else first

    def view_number(self, list_number: int, image_id: str) -> int:
        """The place in `plan.views` of the view in which a list shows an image."""
        plan = self.plan
        return plan.list_views[list_number][plan.lists[list_number].index(image_id)] if plan.list_views else 0

    def wordings(self, participant_number: int) -> dict[str, str]:
        """One wording of each question for a participant. They rotate, and shift with each round of the lists."""
        rounds, place = divmod(participant_number - 1, len(self.plan.lists))
        return {asked: options[(rounds + place) % len(options)] for asked, options in self.plan.wordings.items()}

    def practice_picture(self, index: int) -> Path:
        return self.folder / PRACTICE_FOLDER / f"{index}.png"

    def text_path(self, name: str) -> Path:
        return self.folder / f"{name}.md"


def check_codes(completion: str, *exits: str | None) -> None:
    """Refuse a code that recruitment sites do not take, and a completion code that can be had without finishing."""
    if completion in exits:
        raise OcdError("Those who decline or are turned away must not get the completion code. Give them another.")
    if not all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", code) for code in (completion, *exits) if code):
        raise OcdError("A completion code is up to 64 letters, digits, hyphens and underscores. Choose another.")


def open_study(folder: str | Path) -> Study:
    """Open what `create_study` wrote."""
    path = Path(folder) / PLAN
    if not path.is_file():
        raise OcdError(f"{folder} holds no study (no {PLAN}). Make one with 'benchmarks study create'.")
    remedy = "Restore it from a copy."
    plan = read_versioned(path, Plan, "format_version", FORMAT_VERSION, limit_mb=MAX_METADATA_MB, remedy=remedy)
    study = Study(Path(folder), plan)
    if not (study.folder / METADATA).is_dir():
        raise OcdError(f"{study.folder / METADATA} is missing. Copy the whole study folder again.")
    listed = {image for trials in study.plan.lists for image in trials}
    if unknown := listed - (study.rows.keys() & study.stimuli.keys()):
        raise OcdError(f"{path} is damaged (image {min(unknown)!r} is unknown). {remedy}")
    return study
