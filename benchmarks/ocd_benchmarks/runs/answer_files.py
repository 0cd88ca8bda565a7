"""Files of answers, a record an id, as a table, JSON Lines or a JSON list."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ocd_benchmarks.tables import DEFAULT_LIMIT_MB, TableRow, read_table
from ocdgen.errors import OcdError, plain_name
from ocdgen.files import read_json, read_text


def read_answer_rows(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[TableRow]:
    """As `read_table`, also for `.jsonl` and `.json` files. JSON's null is an empty cell."""
    if path.suffix.lower() == ".json":
        return rows_of(read_json(path, limit_mb=DEFAULT_LIMIT_MB), path, required, optional)
    if path.suffix.lower() != ".jsonl":
        return read_table(path, required, optional)
    rows = []
    for number, line in enumerate(read_text(path, limit_mb=DEFAULT_LIMIT_MB).split("\n"), 1):
        try:
            if line.strip():
                rows.append(_row(json.loads(line), path, number, required, optional))
        except (ValueError, RecursionError):
            raise OcdError(f"{path}, line {number}, is not valid JSON. Correct it or remove it.") from None
    return rows


def rows_of(records: Any, path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[TableRow]:
    """The rows of a JSON list that has been read. A row's `line` is its place in the list."""
    if not isinstance(records, list):
        raise OcdError(f"{path} is not a list of records. Give one, with {' and '.join(required)} in each.")
    return [_row(record, path, number, required, optional) for number, record in enumerate(records, 1)]


def _row(record: Any, path: Path, number: int, required: Sequence[str], optional: Sequence[str]) -> TableRow:
    columns = {plain_name(column): column for column in (*required, *optional)}
    fields = record.items() if isinstance(record, Mapping) else ()
    cells = {columns[plain_name(key)]: cell for key, cell in fields if plain_name(key) in columns}
    if missing := [column for column in required if column not in cells]:
        raise OcdError(f"{path}, record {number}, has no {missing[0]!r}. Give each record {' and '.join(required)}.")
    return TableRow(path, number, {column: "" if cell is None else str(cell).strip() for column, cell in cells.items()})
