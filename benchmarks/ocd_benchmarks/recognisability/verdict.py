"""The judge's answers, their tallies, and the files that they are saved in."""

import io
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Literal

from PIL import Image, ImageDraw, ImageFont, ImageOps

from ocd_benchmarks.recognisability.namer import target_crop
from ocd_benchmarks.tables import write_table
from ocdgen.dataset.reader import Item
from ocdgen.files import write_atomic

Task = Literal["class", "coco", "room"]
TASK_TITLES: dict[Task, str] = {"class": "All classes", "coco": "COCO categories", "room": "Rooms"}

RESULTS_VERSION = 1
SUMMARY, CLASSES, ROOMS, ANSWERS, SHEET = RESULT_FILES = (
    "summary.csv",
    "classes.csv",
    "rooms.csv",
    "answers.csv",
    "misjudged.png",
)
SHEET_COLUMNS, SHEET_MAX_CROPS = 10, 200
TILE_PX, CAPTION_PX = 160, 32


@dataclass(frozen=True)
class Judgement:
    """The name that the judge gave one image in one task."""

    item: Item
    task: Task
    expected: str
    given: str

    @property
    def correct(self) -> bool:
        return self.given == self.expected

    @property
    def group(self) -> str:
        """The image's room in the room task, and otherwise its class."""
        return self.item.row.room if self.task == "room" else self.item.row.class_name


@dataclass(frozen=True)
class Tally:
    """The answers for a class, a room or a whole task."""

    name: str
    images: int
    instances: int
    """Different objects; for rooms, different rooms."""
    correct: int
    accuracy: float | None
    """None without images."""
    confused_with: str
    """The commonest wrong name; empty if there is none."""
    confusions: int

    @classmethod
    def of(cls, name: str, answers: Sequence[Judgement]) -> "Tally":
        mistakes = Counter(answer.given for answer in answers if not answer.correct)
        correct = len(answers) - mistakes.total()
        instances = {(a.group, a.item.row.apartment if a.task == "room" else a.item.row.instance) for a in answers}
        accuracy = correct / len(answers) if answers else None
        commonest = mistakes.most_common(1)[0] if mistakes else ("", 0)
        return cls(name, len(answers), len(instances), correct, accuracy, *commonest)


@dataclass(frozen=True)
class Verdict:
    """What the judge made of a dataset."""

    model: str
    bfloat16: bool
    rivals: dict[Task, list[str]]
    """The names that each task chooses from."""
    class_names: tuple[str, ...]
    """The dataset's classes, with or without images to judge."""
    answers: tuple[Judgement, ...]
    warnings: tuple[str, ...]

    def overall(self, task: Task) -> Tally:
        """Every image of a task, with equal weight."""
        return Tally.of(task, [answer for answer in self.answers if answer.task == task])

    def by_class(self) -> list[Tally]:
        return self._tallies("class", self.class_names)

    def by_room(self) -> list[Tally]:
        return self._tallies("room", ())

    def describe(self) -> str:
        """The tables and totals as plain text."""
        lines = [*_table("class", self.by_class()), *_table("room", self.by_room())]
        for task, title in TASK_TITLES.items():
            tally = self.overall(task)
            score = f"{tally.accuracy:.1%} ({tally.correct} of {tally.images})" if tally.images else "no images"
            lines.append(f"{title}, {len(self.rivals[task])}-way: {score}")
        return "\n".join(lines)

    def save(self, folder: Path) -> None:
        """Write `RESULT_FILES`. There is no sheet where no crop was misjudged."""
        mistakes = [answer for answer in self.answers if answer.task == "class" and not answer.correct]
        if mistakes:
            write_atomic(folder / SHEET, _sheet(mistakes))
        else:
            (folder / SHEET).unlink(missing_ok=True)
        columns = [field.name for field in fields(Tally)]
        write_table(folder / CLASSES, columns, map(asdict, self.by_class()))
        write_table(folder / ROOMS, columns, map(asdict, self.by_room()))
        answers = ({**vars(a), "id": a.item.row.id, "correct": int(a.correct)} for a in self.answers)
        write_table(folder / ANSWERS, ("id", "task", "expected", "given", "correct"), answers)
        method = {"model": self.model, "bfloat16": int(self.bfloat16), "format_version": RESULTS_VERSION}
        totals = (
            {**asdict(self.overall(task)), "task": task, "rivals": len(names), **method}
            for task, names in self.rivals.items()
        )
        write_table(folder / SUMMARY, ("task", "rivals", "images", "correct", "accuracy", *method), totals)

    def _tallies(self, task: Task, listed: Iterable[str]) -> list[Tally]:
        groups: dict[str, list[Judgement]] = defaultdict(list, {name: [] for name in listed})
        for answer in self.answers:
            if answer.task == task:
                groups[answer.group].append(answer)
        return [Tally.of(name, groups[name]) for name in sorted(groups)]


def _table(heading: str, tallies: Sequence[Tally]) -> list[str]:
    if not tallies:
        return []
    width = max(len(heading), *(len(tally.name) for tally in tallies))
    lines = [f"{heading:<{width}}  images  instances  accuracy  commonest confusion"]
    for tally in tallies:
        accuracy = "-" if tally.accuracy is None else f"{tally.accuracy:.0%}"
        confusion = f"  {tally.confused_with} ({tally.confusions})" if tally.confusions else ""
        lines.append(f"{tally.name:<{width}}  {tally.images:>6}  {tally.instances:>9}  {accuracy:>8}{confusion}")
    return [*lines, ""]


def _sheet(mistakes: Sequence[Judgement]) -> bytes:
    """A PNG of captioned crops, by class. A long list is thinned evenly."""
    shown = sorted(mistakes, key=lambda answer: answer.group)[:: math.ceil(len(mistakes) / SHEET_MAX_CROPS)]
    columns, rows = min(len(shown), SHEET_COLUMNS), math.ceil(len(shown) / SHEET_COLUMNS)
    sheet = Image.new("RGB", (columns * TILE_PX, rows * (TILE_PX + CAPTION_PX)), "white")
    for index, answer in enumerate(shown):
        row, column = divmod(index, SHEET_COLUMNS)
        sheet.paste(_tile(answer), (column * TILE_PX, row * (TILE_PX + CAPTION_PX)))
    content = io.BytesIO()
    sheet.save(content, "PNG")
    return content.getvalue()


def _tile(answer: Judgement) -> Image.Image:
    tile = Image.new("RGB", (TILE_PX, TILE_PX + CAPTION_PX), "white")
    tile.paste(ImageOps.contain(target_crop(answer.item), (TILE_PX - 2, TILE_PX)))
    draw, font = ImageDraw.Draw(tile), ImageFont.load_default(12)
    draw.text((2, TILE_PX), answer.group, "black", font)
    draw.text((2, TILE_PX + 14), f"as {answer.given}", "firebrick", font)
    return tile
