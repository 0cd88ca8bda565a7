"""Telling plain odd-one-out triplets, such as those of THINGS, from trials that have a context."""

import itertools
from pathlib import Path

from ocd_benchmarks.tables import read_records
from ocdgen.errors import OcdError, plain_name

ROWS_SAMPLED = 5
TRIPLET_HEADINGS = {"image1", "image2", "image3"}


def refuse_plain_triplets(path: Path, limit_mb: float) -> None:
    """Stop if `path` is an array, or a table, of three stimuli a row."""
    if path.suffix.lower() == ".npy" or _is_table_of_triplets(path, limit_mb):
        raise OcdError(
            f"{path} seems to hold plain odd-one-out triplets, as THINGS has them, and those have no context. "
            "Give trials with a query: ImageNet-HSJ, or a CSV of participant, query, first, second, others."
        )


def _is_table_of_triplets(path: Path, limit_mb: float) -> bool:
    records = itertools.islice(read_records(path, limit_mb=limit_mb), ROWS_SAMPLED)
    rows = [" ".join(row.cells.values()).split() for row in records]
    three_numbers = all(len(cells) == 3 and all(cell[0].isdigit() for cell in cells) for cells in rows)
    return bool(rows) and (three_numbers or set(map(plain_name, rows[0])) >= TRIPLET_HEADINGS)
