"""Building again into a dataset of an earlier world version, whose pictures this release cannot draw."""

from pathlib import Path

from ocdgen.dataset.format import Manifest
from ocdgen.dataset.resuming import conflicts, earlier_work, other_settings, other_world
from ocdgen.dataset.writer import Writer
from ocdgen.files import locked, write_atomic


def kept_as_it_is(folder: Path, wanted: Manifest) -> Manifest | None:
    """The manifest of such a dataset, if it is whole and is what is asked for. None if `folder` holds no such dataset.

    Nothing in it changes, but that an index which was deleted is written again.
    """
    earlier = earlier_work(folder, wanted)
    if earlier is None or earlier.world_version >= wanted.world_version:
        return None
    if difference := next(conflicts(earlier, wanted), None):
        raise other_settings(folder, difference)
    if any(conflicts(wanted, earlier)):
        raise other_world(folder, earlier, wanted, "it cannot be grown")
    writer = Writer(folder, earlier)
    if earlier.pending or not writer.entries or not all(map(writer.has, writer.entries)):
        raise other_world(folder, earlier, wanted, "its missing or changed files cannot be made again")
    if missing := {name: content for name, content in writer.indexes() if not (folder / name).exists()}:
        with locked(folder):
            for name, content in missing.items():
                write_atomic(folder / name, content)
    return earlier
