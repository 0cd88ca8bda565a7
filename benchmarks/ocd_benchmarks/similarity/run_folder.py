"""A run's folder: the record of what went into it, so that a rerun resumes and another run is refused."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from ocd_benchmarks.similarity.settings import Settings
from ocdgen.errors import OcdError
from ocdgen.files import claimed, first_difference, write_atomic

FORMAT_VERSION = 1
KIND = "context-similarity"
RECORD = "run.json"
MODELS = "models"
FIGURES = "figures"
REPORT = "report.html"
TABLES = ("summary", "intervals", "comparisons", "search", "splits", "predictions")


def labels_for(paths: Sequence[Path]) -> list[str]:
    """A name for each embeddings file: its stem, with its folder where stems clash."""
    stems = [path.stem.strip(". ") or "embeddings" for path in paths]
    folded = [stem.casefold() for stem in stems]
    labels = [
        stem if folded.count(stem.casefold()) == 1 else f"{path.resolve().parent.name}-{stem}"
        for path, stem in zip(paths, stems, strict=True)
    ]
    if len({label.casefold() for label in labels}) < len(labels):
        raise OcdError("Two --embeddings files have the same name. Give each file once, under its own name.")
    return labels


def digest(*arrays: np.ndarray) -> str:
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update(repr(array.shape).encode())
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()


@contextmanager
def claimed_for_run(folder: Path, settings: Settings, triplets: str, embeddings: dict[str, str]) -> Iterator[None]:
    """Hold `folder` and record this run there, given the digests of its triplets and of each embeddings file.

    A folder that holds the same run is taken up again, and may gain embeddings. Any other is refused.
    """
    record = {"kind": KIND, "format_version": FORMAT_VERSION, "settings": asdict(settings)}
    text = json.dumps(record | {"triplets": triplets, "embeddings": embeddings}, indent=2)
    writes = [MODELS, FIGURES, REPORT, *(f"{table}.csv" for table in TABLES)]
    with claimed(folder, writes, record=RECORD, differs=partial(_difference, wanted=json.loads(text))):
        write_atomic(folder / RECORD, text + "\n")
        yield


def _difference(stored: dict, wanted: dict) -> str | None:
    if stored["kind"] != KIND:
        return "a run of another benchmark"
    if stored["format_version"] != FORMAT_VERSION:
        return f"a run in format version {stored['format_version']}, which this release cannot go on with"
    if setting := first_difference(stored["settings"], wanted["settings"]):
        name, there, here = setting
        return f"a run with {name} {_shown(there)}, not {_shown(here)}"
    if stored["triplets"] != wanted["triplets"]:
        return "a run on other trials or class labels"
    for label, vectors in stored["embeddings"].items():
        if wanted["embeddings"].get(label) != vectors:
            return f"results for the embeddings {label!r}, which have changed or are left out"
    return None


def _shown(setting: object) -> str:
    return "left out" if setting in (None, []) else str(setting)
