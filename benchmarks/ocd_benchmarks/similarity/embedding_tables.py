"""Embeddings as a table of text, and the lists of names that go with bare arrays."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ocd_benchmarks.tables import TableRow, read_records
from ocdgen.errors import OcdError, plain_name
from ocdgen.files import read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
MAX_TABLE_MB = 200
NAME_HEADINGS = {"name", "names", "stimulus", "image", "filename", "file", "word"}
UNNAMED_HEADINGS = {"0", "x", "v1"}
"""What pandas and R write above a bare list."""
_INDEX_HEADING = re.compile(r"|index|id|x|unnamed:\d+")
_NUMBER_LIKE = re.compile(r"[+\-−]?[\d.,]*\d[\d.,]*([eE][+-]?\d+)?")


def read_vector_table(path: Path) -> tuple[list[str] | None, np.ndarray]:
    """The names, if a column holds them, and the vectors (n, d) of a table with a row for each stimulus."""
    rows = [_trimmed(row) for row in read_records(path, limit_mb=MAX_TABLE_MB)]
    width = max(Counter(len(row.cells) for row in rows).items(), key=lambda pair: pair[::-1], default=(0, 0))[0]
    start = next((n for n, row in enumerate(rows) if len(row.cells) >= max(width - 1, 2)), len(rows))
    if len(rows) - start < 2:
        raise OcdError(f"{path} holds no table. It needs a row for each stimulus: its name, then its numbers.")
    first, *others = rows[start:]
    header = _header(first, others[0], width)
    body = [row for row in others if row.cells != first.cells] if header else [first, *others]
    if uneven := [row for row in body if len(row.cells) != width]:
        raise uneven[0].error(f"the row has {len(uneven[0].cells)} cells, and most have {width}. Make them alike.")
    names, dimensions = _columns(header, body)
    vectors = np.array([_numbers(row, dimensions) for row in body])
    return None if names is None else [row[names] for row in body], vectors


def read_name_list(path: Path) -> list[str]:
    """A name a line, or the column of names of a CSV file."""
    if path.suffix.lower() == ".txt":
        return [line.strip() for line in read_text(path, limit_mb=MAX_TABLE_MB).split("\n") if line.strip()]
    rows = list(read_records(path, limit_mb=MAX_TABLE_MB))
    headings = {column: plain_name(text) for column, text in rows[0].cells.items()} if rows else {}
    for known in (NAME_HEADINGS, UNNAMED_HEADINGS):
        if columns := [column for column, heading in headings.items() if heading in known]:
            return [row[columns[-1]] for row in rows[1:]]
    if len(headings) != 1:
        raise OcdError(f"{path} has no column 'name'. Add that heading, or give a .txt file with a name a line.")
    return [row["1"] for row in rows]


def _trimmed(row: TableRow) -> TableRow:
    """Without a spreadsheet's padding. NumPy, GloVe and R's `write.table` separate with spaces alone."""
    cells = list(row.cells.values())
    while not cells[-1]:
        cells.pop()
    if len(row.cells) == 1:
        cells = [cell.strip('"') for cell in cells[0].removeprefix("#").split()]
    return replace(row, cells={str(number): cell for number, cell in enumerate(cells, 1)})


def _header(first: TableRow, second: TableRow, width: int) -> list[str] | None:
    """The headings, if `first` holds any. pandas numbers its columns, and R can leave the first one out."""
    cells = [""] * (width - len(first.cells)) + list(first.cells.values())
    below = list(second.cells.values())
    words = any(
        _NUMBER_LIKE.fullmatch(value) and not _NUMBER_LIKE.fullmatch(heading) and not first.is_missing(str(number))
        for number, (heading, value) in enumerate(zip(cells, below, strict=False), 1)
        if number > 1
    )
    numbers = [cell for cell in cells if _NUMBER_LIKE.fullmatch(cell)]
    counted = any(numbers == [str(start + n) for n in range(len(numbers))] for start in (0, 1))
    return [plain_name(cell) for cell in cells] if words or counted else None


def _columns(header: Sequence[str] | None, body: Sequence[TableRow]) -> tuple[str | None, list[str]]:
    """The column of names, and those of the dimensions."""
    columns = list(body[0].cells)
    texts = [c for c in columns if not any(_NUMBER_LIKE.fullmatch(row[c]) for row in body)]
    if header is None:
        mixed = any(not _NUMBER_LIKE.fullmatch(row["1"]) and not row.is_missing("1") for row in body)
        names = "1" if mixed else next(iter(texts), None)
        return names, [column for column in columns if column != names and column not in texts]
    headings = dict(zip(columns, header, strict=False))
    named = [column for column, heading in headings.items() if heading in NAME_HEADINGS]
    indices = [column for column in columns[:1] if _INDEX_HEADING.fullmatch(headings[column])]
    numeric = [column for column in columns if column not in {*texts, *named, *indices}]
    numbered = [column for column in numeric if headings[column][-1:].isdigit()]
    if len(numbered) > 1 and (odd := [column for column in numeric if column not in numbered]):
        raise OcdError(
            f"{body[0].path}: the column {headings[odd[0]]!r} holds numbers, and may or may not be a dimension. "
            "Remove it, call it 'name', or number it like the others."
        )
    return next(iter([*named, *texts, *indices]), None), numeric


def _numbers(row: TableRow, columns: Sequence[str]) -> np.ndarray:
    try:
        return np.array([row.cells[column] for column in columns], dtype=float)
    except ValueError:
        headed = replace(row, cells={f"column {column}": row.cells[column] for column in columns})
        return np.array([headed.number(heading) for heading in headed.cells])
