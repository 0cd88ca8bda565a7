"""Whether a build may go on in a folder: it must ask for what is there, or for more."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ocdgen.config import COUNT_KEYS, load_config, stored_config
from ocdgen.dataset.format import MANIFEST, Manifest
from ocdgen.dataset.ledger import read_ledger
from ocdgen.dataset.reader import read_manifest
from ocdgen.errors import OcdError
from ocdgen.files import first_difference, is_litter

DRAWING_LIBRARIES = ("embreex", "pyoidn")
"""Another version of one of these gives other pixels."""
MAX_QUOTED = 60
_MAY_GROW = {"classes", "own_classes", "splits", "controls", *COUNT_KEYS.values()}

Difference = tuple[str, Any, Any]
"""A setting, with its stored value and the one now asked for."""


def manifest_to_go_on_with(folder: Path, wanted: Manifest) -> Manifest | None:
    """None if `folder` holds no work. Refuses one that holds anything that `wanted` would not make."""
    earlier = earlier_work(folder, wanted)
    if earlier is None:
        return None
    if wanted.samples:
        _check_same_tools(folder, earlier, wanted, ())
        return wanted.model_copy(update={"names": earlier.names | wanted.names})
    if earlier.world_version != wanted.world_version:
        raise other_world(folder, earlier, wanted, "it cannot be resumed or grown")
    if difference := next(conflicts(earlier, wanted), None):
        raise other_settings(folder, difference)
    _check_same_tools(folder, earlier, wanted, DRAWING_LIBRARIES)
    return wanted


def earlier_work(folder: Path, wanted: Manifest) -> Manifest | None:
    """The manifest in `folder`, if anything was made there. Refuses a folder that holds something else."""
    if not (folder / MANIFEST).exists():
        if folder.is_dir() and not all(is_litter(path) for path in folder.iterdir()):
            raise OcdError(f"{folder} holds files that are not a dataset. Choose a new or empty folder with --out.")
        return None
    earlier = read_manifest(folder)
    if earlier.samples != wanted.samples:
        content = "samples from 'ocdgen render'" if earlier.samples else "a dataset from 'ocdgen build-dataset'"
        raise OcdError(f"{folder} holds {content}. Choose another folder with --out.")
    has_images = any(folder.glob("*/images/*.png"))
    return earlier if has_images or any(e.images or e.rejected for e in read_ledger(folder).values()) else None


def conflicts(earlier: Manifest, wanted: Manifest) -> Iterator[Difference]:
    """The settings by which `wanted` would change or drop something that is there."""
    there, here = settings_of(earlier), settings_of(wanted)
    made, asked = stored_config(there).counts, stored_config(here).counts
    unused = {f"{split}_apartments" for split in COUNT_KEYS if split not in made}
    fixed = [key for key in here | there if key not in _MAY_GROW | unused]
    own = {"own_classes": {name: here["own_classes"].get(name) for name in there["own_classes"]}}
    if difference := _innermost(
        {key: there.get(key) for key in [*fixed, *own]}, {key: here.get(key) for key in fixed} | own
    ):
        yield difference
    for split, count in made.items():
        if asked.get(split, 0) < count:
            key = COUNT_KEYS[split] if split in here["splits"] else "splits"
            yield key, there[key], here[key]
    if not set(there["controls"]) <= set(here["controls"]):
        yield "controls", there["controls"], here["controls"]
    # Which classes are paired depends on all of them.
    more_allowed = there["design"] != "swap"
    if earlier.names.keys() != wanted.names.keys() and not (
        more_allowed and earlier.names.keys() <= wanted.names.keys()
    ):
        yield "classes", there["classes"] or "all", here["classes"] or "all"


def settings_of(manifest: Manifest) -> dict[str, Any]:
    """A key that is newer than the dataset had its default there."""
    return load_config().model_dump(mode="json") | manifest.config


def other_settings(folder: Path, difference: Difference) -> OcdError:
    key, there, here = difference
    return OcdError(
        f"{folder} was made with {key} = {_brief(there)}, not {_brief(here)}. "
        "Repeat its settings to resume or grow it, or choose another folder with --out."
    )


def other_world(folder: Path, earlier: Manifest, wanted: Manifest, consequence: str) -> OcdError:
    return OcdError(
        f"{folder} was made by ocdgen {earlier.versions.get('ocdgen')} (world version {earlier.world_version}), "
        f"and this release draws other pictures (world version {wanted.world_version}), so {consequence}. "
        "Use that release, or choose another folder with --out."
    )


def _check_same_tools(folder: Path, earlier: Manifest, wanted: Manifest, libraries: tuple[str, ...]) -> None:
    there, here = earlier.backend, wanted.backend
    if there.name != here.name:
        raise other_settings(folder, ("backend", there.name, here.name))
    if len({there.details.get("assets"), here.details.get("assets")} - {None}) > 1:
        raise OcdError(
            f"{folder} was made with other models of its asset pack. "
            "Install the libraries that it had, or choose another folder with --out."
        )
    if there.simulator != here.simulator:
        raise OcdError(
            f"{folder} was made with the simulator '{there.simulator}', not '{here.simulator}'. "
            "Use that one, or choose another folder with --out."
        )
    for name in libraries:
        if there.details.get(name) != here.details.get(name):
            raise OcdError(
                f"{folder} was made with {name} {there.details.get(name)}, whose pixels differ from "
                f"{here.details.get(name)}'s. Install that version, or choose another folder with --out."
            )


def _innermost(there: dict[str, Any], here: dict[str, Any]) -> Difference | None:
    """The first setting that differs, named by its path through nested tables such as an own class's meshes."""
    return first_difference(dict(_flat(there)), dict(_flat(here)))


def _flat(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            value = {item.get("file", index): item for index, item in enumerate(value)}
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _brief(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= MAX_QUOTED else f"{text[: MAX_QUOTED - 3]}..."
