"""The embeddings file: an `.npz` with `names` (n,) and `vectors` (n, d), or the same saved another way."""

import io
import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ocd_benchmarks.similarity.embedding_tables import TABLE_SUFFIXES, read_name_list, read_vector_table
from ocd_benchmarks.similarity.names import NameIndex, list_names
from ocdgen.errors import OcdError, unknown_name
from ocdgen.files import write_atomic

FORMAT_VERSION = 1
MAX_UNPACKED_GB = 8
LENGTH_RANGE = (1e-10, 1e15)
NAME_LISTS = ("{}.txt", "names.txt", "file_names.txt")
"""Where the names of a bare array are looked for, beside it. thingsvision writes the last."""
_REMEDY = "Write it with numpy.savez(FILE, names=list(strings), vectors=array_of_numbers)."


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Named float32 vectors (n, d); `embeddings[name]` is one of them.

    Files from `embed_images` also record the backbone, a fingerprint of its weights, and a digest of each image.
    """

    path: Path
    names: list[str]
    vectors: np.ndarray
    backbone: str | None = None
    digests: list[str] | None = None
    fingerprint: str | None = None

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: str) -> bool:
        return self.index.find(str(name)) is not None

    def __getitem__(self, name: str) -> np.ndarray:
        position = self.index.find(str(name))
        if position is None:
            raise unknown_name("stimulus", str(name), self.names)
        return self.vectors[position]

    @cached_property
    def index(self) -> NameIndex:
        return NameIndex(self.names, self.path)

    def save(self) -> None:
        """Write the file at `path`, whole or not at all."""
        fields = {"names": self.names, "vectors": self.vectors, "format_version": FORMAT_VERSION}
        fields |= {"backbone": self.backbone, "digests": self.digests, "fingerprint": self.fingerprint}
        arrays = {key: np.asarray(value) for key, value in fields.items() if value is not None}
        content = io.BytesIO()
        np.savez(content, allow_pickle=False, **arrays)
        write_atomic(self.path, content.getvalue())


def load_embeddings(path: str | os.PathLike[str], names: str | os.PathLike[str] | None = None) -> Embeddings:
    """Read and check an `.npz`, an `.npy` or a table, from `benchmarks embed` or from anywhere else.

    `names` is a file that names the rows of an array or table that has no names of its own.
    """
    path = Path(path)
    if not path.is_file():
        raise OcdError(f"There is no embeddings file at {path}. Make one with 'benchmarks embed'.")
    if path.suffix.lower() in TABLE_SUFFIXES:
        own_names, table = read_vector_table(path)
        is_row_count = any(own_names == [str(start + n) for n in range(len(table))] for start in (0, 1))
        named = own_names and not (names and is_row_count)
        arrays = {"vectors": table} | ({"names": np.array(own_names)} if named else {})
    else:
        arrays = {"vectors": _read_array(path)} if path.suffix.lower() == ".npy" else _read_archive(path)
    if "names" not in arrays:
        arrays["names"] = _listed_names(path, Path(names) if names else None, arrays["vectors"].shape[:1])
    checked = _checked_names(path, arrays["names"])
    vectors = _checked_vectors(path, arrays["vectors"], checked)
    if "backbone" not in arrays or arrays.get("digests", np.empty(0)).shape != (len(checked),):
        return Embeddings(path, checked, vectors)
    fingerprint = str(arrays.get("fingerprint", "")) or None
    return Embeddings(path, checked, vectors, str(arrays["backbone"]), arrays["digests"].tolist(), fingerprint)


@contextmanager
def _numpy_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, MemoryError) as error:
        if "Object arrays" in str(error) or "Python objects" in str(error):
            raise OcdError(f"{path} holds pickled objects, which are unsafe to load. {_REMEDY}") from None
        raise OcdError(f"{path} is damaged, or is not an .npz, .npy or CSV file. {_REMEDY}") from None


def _read_array(path: Path) -> np.ndarray:
    if path.stat().st_size > MAX_UNPACKED_GB * 1e9:
        raise OcdError(f"{path} is larger than the limit of {MAX_UNPACKED_GB} GB. Use a subset.")
    with _numpy_errors(path):
        return np.array(np.lib.format.open_memmap(path, mode="r"))


def _read_archive(path: Path) -> dict[str, np.ndarray]:
    with _numpy_errors(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_GB * 1e9:
                raise OcdError(f"{path} unpacks to more than the limit of {MAX_UNPACKED_GB} GB. Use a subset.")
        with np.load(path, allow_pickle=False) as file:
            known = ("names", "vectors", "format_version", "backbone", "digests", "fingerprint")
            keys = [key for key in known if key in file] if {"names", "vectors"} <= set(file) else file.files
            arrays = {key: np.asarray(file[key]) for key in keys}
    if str(arrays.get("format_version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise OcdError(f"{path} has format version {arrays['format_version']}. Upgrade ocdgen.")
    if {"names", "vectors"} <= set(arrays):
        return arrays
    tables = [array for array in arrays.values() if array.ndim > 1]
    lists = [array for array in arrays.values() if array.ndim == 1 and array.dtype.kind in "US"]
    if len(tables) != 1 or len(lists) > 1:
        raise OcdError(f"{path} holds {list_names(list(arrays))}, not 'names' and 'vectors'. {_REMEDY}")
    return dict(zip(("vectors", "names"), tables + lists, strict=False))


def _listed_names(path: Path, listing: Path | None, rows: tuple[int, ...]) -> np.ndarray:
    beside = [path.with_name(pattern.format(path.stem)) for pattern in NAME_LISTS]
    listing = listing or next((file for file in beside if file != path and file.is_file()), None)
    if listing is None:
        raise OcdError(f"{path} does not name its vectors. Give --names a file with a name a line, in their order.")
    names = _read_array(listing) if listing.suffix.lower() == ".npy" else np.array(read_name_list(listing))
    if rows and names.size != rows[0]:
        raise OcdError(f"{listing} has {names.size:,} names, and {path} {rows[0]:,} rows. Give a name for each row.")
    return names


def _checked_names(path: Path, array: np.ndarray) -> list[str]:
    if array.ndim != 1 or array.dtype.kind not in "USiu" or not len(array):
        raise OcdError(f"'names' in {path} is not a list of names. {_REMEDY}")
    names = [name.decode(errors="replace") if isinstance(name, bytes) else str(name) for name in array.tolist()]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise OcdError(f"{path} has more than one vector for {list_names(repeated)}. Keep one for each name.")
    return names


def _checked_vectors(path: Path, array: np.ndarray, names: list[str]) -> np.ndarray:
    if array.dtype.kind not in "fiub":
        raise OcdError(f"'vectors' in {path} does not hold real numbers. {_REMEDY}")
    array = array.squeeze(tuple(axis for axis in range(1, array.ndim) if array.shape[axis] == 1))
    if array.ndim != 2 or len(array) != len(names) or array.shape[1] < 2:
        raise OcdError(
            f"'vectors' in {path} has the shape {array.shape}. "
            f"It needs a row of two or more numbers for each of the {len(names):,} names."
        )
    lengths = np.sqrt(np.einsum("ij,ij->i", array, array, dtype=np.float64, casting="unsafe"))
    faults = {
        "holds NaN or infinity": ~np.isfinite(array).all(axis=1),
        "is zero or nearly so, and has no direction": lengths < LENGTH_RANGE[0],
        "is too large to compute with": lengths > LENGTH_RANGE[1],
    }
    for fault, rows in faults.items():
        if rows.any():
            named = list_names([names[row] for row in np.flatnonzero(rows)])
            raise OcdError(f"In {path}, the vector for {named} {fault}. Compute it again or remove it.")
    return np.ascontiguousarray(array, dtype=np.float32)
