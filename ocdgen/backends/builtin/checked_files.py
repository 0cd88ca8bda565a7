"""Files in the user's cache that carry their own checksum, so that a damaged one counts as missing."""

import hashlib
from contextlib import suppress
from pathlib import Path

from ocdgen.files import write_atomic

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def read_checked(path: Path) -> bytes | None:
    with suppress(OSError), path.open("rb") as file:
        checksum, content = file.read(_CHECKSUM_BYTES), file.read()
        if hashlib.sha256(content).digest() == checksum:
            return content
    return None


def write_checked(path: Path, content: bytes) -> None:
    """With nowhere to write, nothing is kept, and each process makes the content for itself."""
    with suppress(OSError):
        write_atomic(path, hashlib.sha256(content).digest() + content)
