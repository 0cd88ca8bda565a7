"""`job.json`, in which a run's folder records all that decides its result."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ocdgen.files import first_difference, write_atomic

JOB_FILE = "job.json"
JOB_VERSION = 1


def job_record(job: Mapping[str, Any]) -> dict[str, Any]:
    """`job` with its version, as it would be read back from the file."""
    return dict(json.loads(json.dumps({"version": JOB_VERSION, **job})))


def job_difference(stored: Mapping[str, Any], record: Mapping[str, Any]) -> str | None:
    """How another job differs, in words that follow "FOLDER holds"; None if it is the same."""
    difference = first_difference(stored, record)
    return difference and f"a run that differs in its {difference[0].replace('_', ' ')}"


def write_job(out: Path, record: Mapping[str, Any]) -> None:
    write_atomic(out / JOB_FILE, json.dumps(record, indent=2) + "\n")
