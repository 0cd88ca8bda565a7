"""ImageNet-HSJ (Roads and Love, 2021) as released: `stimuli.txt` and one JSON file a session."""

import csv
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from ocd_benchmarks.similarity.trials import TrialCollector, Trials, stimulus_names
from ocdgen.errors import OcdError
from ocdgen.files import decode_text
from ocdgen.terminal import progress

STIMULI = "stimuli.txt"
CLASS_COLUMN = "wordnet_id"
MAX_FILE_MB = 100
SET_PREFIX_LENGTH = 5
NOT_A_CATCH_TRIAL = -1
QUIET_BELOW_FILES = 100
_TWO_CHOSEN = re.compile(r"rank:(\d{1,3})rank2")


@dataclass(frozen=True)
class _File:
    """A file on disk, or in an open archive."""

    name: str
    source: Path | zipfile.Path

    def text(self) -> str:
        limit = MAX_FILE_MB * 10**6
        with self.source.open("rb") as file:
            content = file.read(limit + 1)
        if len(content) > limit:
            raise OcdError(f"{self.name} is larger than the limit of {MAX_FILE_MB} MB. Check the file.")
        return decode_text(content)


class _Stimuli:
    """The list of stimuli. An id that it lacks is named as it is written, and remembered."""

    def __init__(self, file: _File) -> None:
        self.unlisted: set[str] = set()
        rows = _stimulus_rows(file)
        self._names = stimulus_names({number: row["filepath"] for number, row in rows.items()}, file.name)
        labelled = all(row.get(CLASS_COLUMN) for row in rows.values())
        self.classes = {self._names[n]: row[CLASS_COLUMN] for n, row in rows.items()} if labelled else None

    def name(self, detail: str) -> str:
        local_id = detail[SET_PREFIX_LENGTH:]
        name = self._names.get(int(local_id, 36))
        if name is None:
            self.unlisted.add(local_id)
        return name or local_id


def read_sessions(path: Path) -> Trials:
    """The trials of the zip, its unpacked folder, or one of its session folders or files.

    The release's own division into `train_seqs` and `test_seqs` is not the paper's, so both are pooled.
    """
    collector = TrialCollector(path)
    with _opened(path) as (listing, sessions):
        stimuli = _Stimuli(listing)
        with progress("Reading sessions", len(sessions), show=len(sessions) >= QUIET_BELOW_FILES) as advance:
            for file in sessions:
                _add_session(file, stimuli, collector)
                advance(1)
    return collector.finish(stimuli.classes, stimuli.unlisted)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[_File, list[_File]]]:
    if path.is_dir():
        files = [_File(file.relative_to(path).as_posix(), file) for file in path.rglob("*") if file.is_file()]
        yield _sort_out(path, files, _listing_above(path))
    elif path.suffix.lower() == ".json":
        yield _sort_out(path, [_File(path.name, path)], _listing_above(path))
    else:
        try:
            with zipfile.ZipFile(path) as archive:
                root = zipfile.Path(archive)
                yield _sort_out(path, [_File(name, root / name) for name in archive.namelist()], [])
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise OcdError(f"{path} cannot be unpacked ({error}). Download it again.") from None


def _listing_above(path: Path) -> list[_File]:
    beside = [folder / STIMULI for folder in path.resolve().parents[:2]]
    return [_File(STIMULI, file) for file in beside if file.is_file()][:1]


def _sort_out(path: Path, files: list[_File], listing_above: list[_File]) -> tuple[_File, list[_File]]:
    listings = [file for file in files if PurePosixPath(file.name).name == STIMULI] or listing_above
    sessions = [file for file in files if file.source == path or PurePosixPath(file.name).match("seq_*.json")]
    if len(listings) > 1:
        raise OcdError(
            f"{path} holds several datasets ({listings[0].name}, {listings[1].name}). Give the folder of one."
        )
    if not listings or not sessions:
        raise OcdError(
            f"{path} has no {'seq_*.json file' if listings else STIMULI}. "
            "Give the ImageNet-HSJ zip, its unpacked folder, an obs-*.hdf5 file or a CSV."
        )
    return listings[0], sorted(sessions, key=lambda file: file.name)


def _stimulus_rows(file: _File) -> dict[int, dict[str, str]]:
    reader = csv.reader(file.text().splitlines(), delimiter="|", quoting=csv.QUOTE_NONE)
    rows: dict[int, dict[str, str]] = {}
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        for cells in (cells for cells in reader if "".join(cells).strip()):
            row = dict(zip(header, (cell.strip() for cell in cells), strict=True))
            number = int(row["local_id"], 36)
            if number in rows or not row["filepath"]:
                raise ValueError(number)
            rows[number] = row
    except (KeyError, ValueError, csv.Error):
        raise OcdError(
            f"{file.name}, line {reader.line_num} is malformed. Under the header local_id|filepath|…, "
            "each line needs every column and a base-36 id of its own."
        ) from None
    return rows


def _add_session(file: _File, stimuli: _Stimuli, collector: TrialCollector) -> None:
    origin = file.name
    try:
        sessions = json.loads(file.text())["data"]
        trials = [(session["anonymous_id"], trial) for session in sessions for trial in session["sequence"]]
        for number, (participant, trial) in enumerate(trials, 1):
            origin = f"{file.name}, trial {number}"
            _add_trial(origin, str(participant), trial, stimuli, collector)
    except KeyError as error:
        raise OcdError(f"{origin}: {error} is missing. Restore the file or remove it.") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise OcdError(f"{origin} is malformed ({error}). Restore the file or remove it.") from None


def _add_trial(
    origin: str, participant: str, trial: dict[str, Any], stimuli: _Stimuli, collector: TrialCollector
) -> None:
    task = _TWO_CHOSEN.fullmatch(trial["kind"])
    if not task or int(task[1]) < 3:
        collector.other_tasks += 1
        return
    if trial.get("grade_objective") not in (NOT_A_CATCH_TRIAL, None):
        collector.catch_trials += 1
        return
    details = {interaction["kind"]: interaction.get("detail") for interaction in trial["interactions"]}
    unchosen = [stimuli.name(details[f"content:reference_{i}"]) for i in range(int(task[1]))]
    # Only some sessions list the chosen references first, so the order of references says nothing.
    chosen = [stimuli.name(details[f"behavior:rank_{i}"]) for i in range(2)]
    for name in chosen:
        if name not in unchosen:
            raise ValueError(f"the choice {name!r} is repeated or is not a reference")
        unchosen.remove(name)
    collector.add(origin, participant, stimuli.name(details["content:query"]), chosen + unchosen)
