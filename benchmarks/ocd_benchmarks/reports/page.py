"""The HTML report: sections of text, tables and pictures in one file that opens offline."""

import base64
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import jinja2

from ocdgen.files import write_atomic

MISSING = "–"
_STARTS_AS_NUMBER = re.compile(r"[\[(<>≤≥+\-−\s]*\.?\d")


@dataclass(frozen=True)
class Headline:
    """The report's answer, in plain words."""

    text: str


@dataclass(frozen=True)
class Note:
    """A caveat that the reader must not miss."""

    text: str


@dataclass(frozen=True)
class Table:
    """Rows of cells. Floats show three decimals, None and NaN a dash; columns of numbers align right."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""

    def shown_rows(self) -> list[list[str]]:
        return [[_shown(cell) for cell in row] for row in self.rows]

    def numeric_columns(self) -> list[bool]:
        rows = self.shown_rows()
        return [
            all(row[i] in ("", MISSING) or _STARTS_AS_NUMBER.match(row[i]) for row in rows)
            for i in range(len(self.columns))
        ]


@dataclass(frozen=True)
class PageImage:
    """A PNG file, such as one from `saved_figure`, which the page embeds."""

    path: Path
    caption: str

    def data_url(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.path.read_bytes()).decode()


Block = str | Headline | Note | Table | PageImage


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it. A plain string is a paragraph."""

    title: str
    blocks: Sequence[Block]


def run_table(columns: Sequence[str], rows: Sequence[Sequence[object]], caption: str = "") -> Table:
    """A table whose first column names the run. Of a single run, that column is left out."""
    start = int(len({row[0] for row in rows}) == 1)
    return Table(columns[start:], [row[start:] for row in rows], caption)


def write_report(path: Path, title: str, sections: Sequence[Section], *, intro: Sequence[Block] = ()) -> None:
    """Write the page, with `intro` under its title. All text is escaped."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.tests.update(
        headline=lambda block: isinstance(block, Headline),
        note=lambda block: isinstance(block, Note),
        table=lambda block: isinstance(block, Table),
        picture=lambda block: isinstance(block, PageImage),
    )
    source = resources.files("ocd_benchmarks.reports").joinpath("page.html").read_text(encoding="utf-8")
    write_atomic(path, environment.from_string(source).render(title=title, intro=intro, sections=sections))


def _shown(cell: object) -> str:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return MISSING
    return f"{cell:.3f}" if isinstance(cell, float) else str(cell)
