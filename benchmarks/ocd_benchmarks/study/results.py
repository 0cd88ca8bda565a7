"""The folder of de-identified results: it never holds what is private, and no edit in it is lost."""

import itertools
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocd_benchmarks.runs.targets import file_hash
from ocd_benchmarks.study import format as layout
from ocd_benchmarks.study.format import Study
from ocdgen.errors import OcdError
from ocdgen.files import claimed, read_json, write_atomic

WORDS_FILE = "accepted-words.csv"
WRITTEN = ".written.json"
"""The hash of the words file as it was written, by which an edit is known."""


def check_results_folder(study: Study, out: Path, words: Path | None) -> None:
    """Refuse a folder that is or holds a study, lies in another, or has edited words that would go unused."""
    own, resolved = study.folder.resolve(), out.resolve()
    if own.is_relative_to(resolved) or _is_study(resolved):
        raise OcdError(f"{out} holds participant IDs, and results must not. Choose another --out.")
    if other := next((folder for folder in resolved.parents if folder != own and _is_study(folder)), None):
        raise OcdError(f"{out} is inside another study, {other}. Choose another --out.")
    if any(resolved.is_relative_to(own / name) for name in layout.OWN_FOLDERS):
        raise OcdError(f"{out} is part of the study itself. Choose another --out.")
    if words is None and _is_edited(out):
        raise OcdError(f"{out / WORDS_FILE} has been edited. Add --words {out / WORDS_FILE} to use it, or delete it.")


@contextmanager
def writing_results(study: Study, out: Path, overwrite: bool) -> Iterator[Path | None]:
    """Hold `out`. Words there that may be the researcher's are first copied to the study, at the path yielded."""
    with claimed(out, overwrite=overwrite):
        yield _keep_copy(study, out / WORDS_FILE) if _is_edited(out) is not False else None
        write_atomic(out / WRITTEN, json.dumps({WORDS_FILE: file_hash(out / WORDS_FILE)}))


def _is_study(folder: Path) -> bool:
    return any((folder / name).exists() for name in (layout.PLAN, layout.DATABASE))


def _is_edited(out: Path) -> bool | None:
    """None where there is no telling."""
    if not (out / WORDS_FILE).is_file():
        return False
    try:
        return bool(read_json(out / WRITTEN, limit_mb=1)[WORDS_FILE] != file_hash(out / WORDS_FILE))
    except (OcdError, LookupError, TypeError):
        return None


def _keep_copy(study: Study, words: Path) -> Path:
    names = (study.folder / f"earlier-words-{number}.csv" for number in itertools.count(1))
    copy = next(path for path in names if file_hash(path) in ("", file_hash(words)))
    write_atomic(copy, words.read_bytes())
    return copy
