"""The one CSV reader, which takes files as people save them, and the one CSV writer."""

import csv
import io
import itertools
import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ocdgen.errors import OcdError, plain_name
from ocdgen.files import read_text, write_atomic

DELIMITERS = ",;\t"
MAX_TITLE_ROWS = 20
DEFAULT_LIMIT_MB = 200
MISSING = frozenset({"", "NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None"})
SAMPLE_LENGTH = 1000
"""Characters from which a delimiter is found."""

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_HEADER_MARKS = re.compile(r"\W")
"""R writes a space as a dot, and NumPy starts a header with #."""
_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, slots=True)
class TableRow:
    """One row of a table. `row[column]` is its trimmed text; `cells` holds the columns that the file has."""

    path: Path
    line: int
    cells: dict[str, str]
    delimiter: str = ","

    def __getitem__(self, column: str) -> str:
        """The cell's text; empty for an optional column that the file lacks."""
        return self.cells.get(column, "")

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells)

    def error(self, problem: str) -> OcdError:
        """An error that names this row's file and line."""
        return OcdError(f"{self.path}, line {self.line}: {problem}")

    def is_missing(self, column: str) -> bool:
        """Whether the cell is empty, or holds what R, pandas, Excel or a database writes for no value."""
        return self[column] in MISSING

    def text(self, column: str) -> str:
        """The text of a cell that must not be empty."""
        if not self[column]:
            raise self.error(f"{column!r} is empty. Fill it in or remove the row.")
        return self[column]

    def number(self, column: str) -> float:
        """A finite number. A decimal comma is read, unless it could be a thousands mark."""
        text = self.text(column).replace("−", "-")
        if self.delimiter != ";" and _MAYBE_THOUSANDS.fullmatch(text):
            raise self.error(f"{column!r} is {text!r}, which is ambiguous. Write it without the comma.")
        plain = text.replace(",", ".")
        if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
            raise self.error(f"{column!r} is {text!r}. Write a number there.")
        return float(plain)

    def integer(self, column: str) -> int:
        """A whole number; spreadsheets' `3.0` counts."""
        value = self.number(column)
        if not value.is_integer():
            raise self.error(f"{column!r} is {self[column]!r}. Write a whole number there.")
        return int(value)


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    limit_mb: float = DEFAULT_LIMIT_MB,
    warn_unread: bool = False,
) -> list[TableRow]:
    """The rows of a CSV file that has the `required` columns. Others are ignored, or named with `warn_unread`.

    Commas, semicolons and tabs all separate. Header names match whatever their letter case, spaces, hyphens
    and underscores. A `sep=` line, title rows, blank rows and repeats of the header are skipped.
    """
    text, declared = _read(path, limit_mb)
    header = _find_header(path, text, declared, required, optional)
    delimiter = header.delimiter
    unread = [cell for i, cell in enumerate(header.cells) if cell and i not in header.columns.values()]
    if warn_unread and unread:
        warnings.warn(f"{path}: these columns are not read: {', '.join(unread)}.", stacklevel=2)
    rows = []
    for line, cells in _records(path, text, delimiter, after_line=header.last_line):
        if header.is_repeated_by(cells):
            continue
        values = {name: _restore(cells[i]) if i < len(cells) else "" for name, i in header.columns.items()}
        row = TableRow(path, line, values, delimiter)
        if any(cells[header.width :]):
            raise row.error(
                f"the row has {len(cells)} cells and the header names {header.width}. "
                f"Name every column, and put double quotes around text that contains {delimiter!r}."
            )
        rows.append(row)
    return rows


def read_records(path: Path, *, limit_mb: float = DEFAULT_LIMIT_MB) -> Iterator[TableRow]:
    """Every non-blank row of a CSV file whose columns have no fixed names. They are called "1", "2" and so on."""
    text, declared = _read(path, limit_mb)
    delimiter = declared or _find_delimiter("".join(line for _, line in _first_lines(text)))
    for line, cells in _records(path, text, delimiter, after_line=0):
        yield TableRow(path, line, {str(number): _restore(cell) for number, cell in enumerate(cells, 1)}, delimiter)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Write `columns` of `rows` as UTF-8 CSV, whole or not at all. None and NaN become empty cells.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table` removes.
    """
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_cell(column) for column in columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)
    write_atomic(path, text.getvalue())


@dataclass(frozen=True)
class _Header:
    delimiter: str
    last_line: int
    cells: list[str]
    columns: dict[str, int]

    @cached_property
    def width(self) -> int:
        """Up to the last named column. A spreadsheet pads the header to the longest row."""
        return max((i + 1 for i, cell in enumerate(self.cells) if cell), default=0)

    def is_repeated_by(self, cells: list[str]) -> bool:
        return all(i < len(cells) and _key(cells[i]) == _key(name) for name, i in self.columns.items())


def _key(name: str) -> str:
    return plain_name(_HEADER_MARKS.sub("", name))


def _cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    text = str(value).replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _restore(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _records(path: Path, text: str, delimiter: str, *, after_line: int) -> Iterator[tuple[int, list[str]]]:
    """Each non-blank record below `after_line`, with the line on which it starts."""
    lines = itertools.islice(io.StringIO(text), after_line, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = after_line + 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield line, cells
            line = after_line + reader.line_num + 1
    except csv.Error as error:
        raise OcdError(f"{path}, line {line}: the row cannot be read ({error}). Check its double quotes.") from None


def _read(path: Path, limit_mb: float) -> tuple[str, str | None]:
    """The file's text, and the delimiter that a `sep=` line declares."""
    text = read_text(path, limit_mb=limit_mb)
    declared = _SEPARATOR_LINE.match(text)
    return ("\n" + text[declared.end() :], declared[1]) if declared else (text, None)


def _first_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that may hold the header, with their numbers."""
    filled = ((n, line) for n, line in enumerate(io.StringIO(text), 1) if line.strip(DELIMITERS + " \n"))
    return itertools.islice(filled, MAX_TITLE_ROWS + 1)


def _find_delimiter(sample: str) -> str:
    import clevercsv  # It takes a fifth of a second, which commands that only write tables are spared.

    dialect = clevercsv.Sniffer().sniff(sample[:SAMPLE_LENGTH], delimiters=DELIMITERS)
    return (dialect and dialect.delimiter) or ","


def _header_candidates(text: str, declared: str | None, wanted: Sequence[str]) -> Iterator[_Header]:
    """Each line by its own delimiter, so that neither a title nor free text in the rows can mislead."""
    names = {_key(name): name for name in wanted}
    for number, line in _first_lines(text):
        delimiter = declared or _find_delimiter(line)
        start = line[: csv.field_size_limit()]
        cells = [cell.strip() for cell in next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))]
        columns = {names[_key(cell)]: i for i, cell in enumerate(cells) if _key(cell) in names}
        yield _Header(delimiter, number, cells, columns)


def _find_header(
    path: Path, text: str, declared: str | None, required: Sequence[str], optional: Sequence[str]
) -> _Header:
    def fit(header: _Header) -> tuple[int, int]:
        return sum(name in header.columns for name in required), len(header.columns)

    header = max(_header_candidates(text, declared, [*required, *optional]), key=fit, default=None)
    needed = ", ".join(required or optional)
    if header is None:
        raise OcdError(f"{path} is empty. It needs a header row with the columns {needed}.")
    if missing := [name for name in required if name not in header.columns]:
        raise OcdError(f"{path} has no column {missing[0]!r}. Its header row needs the columns {needed}.")
    keys = [_key(cell) for cell in header.cells]
    if repeated := [name for name in header.columns if keys.count(_key(name)) > 1]:
        raise OcdError(f"{path}, line {header.last_line}: two columns are named {repeated[0]!r}. Keep one.")
    return header
