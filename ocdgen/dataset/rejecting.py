"""Drop a set that a user finds wanting. The next build makes another in its place."""

from pathlib import Path

from ocdgen.dataset.ledger import Entry
from ocdgen.dataset.reader import read_manifest
from ocdgen.dataset.writer import Writer
from ocdgen.errors import OcdError, unknown_name
from ocdgen.files import locked
from ocdgen.scene import WORLD_VERSION

MAX_REASON_CHARACTERS = 1000


def reject(folder: str | Path, set_id: str, why: str) -> list[str]:
    """Delete a set's images, and record `why` in the manifest. Gives the ids dropped: two for a pair."""
    folder, why = Path(folder), why.strip()
    if not 0 < len(why) <= MAX_REASON_CHARACTERS:
        raise OcdError(f"Say why with --why, in 1 to {MAX_REASON_CHARACTERS} characters. The dataset keeps the reason.")
    _check_can_replace(folder)
    with locked(folder):
        writer = Writer(folder, read_manifest(folder))
        entry = _entry(writer, set_id.strip())
        pair_id = entry.images[0].row.pair_id if entry.images else None
        pair = [e for e in writer.entries.values() if pair_id and e.images and e.images[0].row.pair_id == pair_id]
        dropped = pair or [entry]
        if not entry.rejected:
            for each in dropped:
                writer.entries[each.id] = Entry(
                    id=each.id, split=each.split, class_name=each.class_name, images=(), rejected=why
                )
        writer.publish()
    return [each.id for each in dropped]


def _check_can_replace(folder: Path) -> None:
    manifest = read_manifest(folder)
    if manifest.samples:
        raise OcdError(f"{folder} holds samples from 'ocdgen render', which no build replaces. Try another --seed.")
    if manifest.world_version != WORLD_VERSION:
        raise OcdError(
            f"{folder} was made by ocdgen {manifest.versions.get('ocdgen')}, whose pictures this release cannot draw, "
            "so nothing could replace the set. Leave it out of your analysis, or build a new dataset."
        )
    if manifest.pending:
        raise OcdError(f"The dataset in {folder} is incomplete. Run the command that made it again to finish it first.")


def _entry(writer: Writer, set_id: str) -> Entry:
    if set_id in writer.entries:
        return writer.entries[set_id]
    for entry in writer.entries.values():
        if any(image.row.id == set_id for image in entry.images):
            raise OcdError(f"{set_id} is one image, and sets are rejected whole. Give its set: {entry.id}.")
    raise unknown_name("set", set_id, writer.entries)
