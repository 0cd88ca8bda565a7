"""Put pictures to a model, and save its replies as they come."""

import hashlib
import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from ocd_benchmarks.adapters.interface import Adapter, Reply
from ocd_benchmarks.runs.pictures import open_image
from ocd_benchmarks.runs.showing import Shown, show
from ocd_benchmarks.runs.targets import Target
from ocdgen.terminal import progress

REPLIES_FILE = "replies.jsonl"
REPLIES_VERSION = 1
KEPT_IMAGES = 8
"""Enough for a set's `normal` image to stay decoded while the set is shown."""
_LINE = TypeAdapter(tuple[str, Reply])


class Query(NamedTuple):
    """A target in its view, and what is asked about it."""

    target: Target
    question: str = ""


def ask(
    adapter: Adapter, queries: Sequence[Query], out: Path, *, fresh: bool = False, show_progress: bool = True
) -> list[Reply]:
    """The reply to each query. Equal pictures with equal questions are asked once.

    Replies are added to a file in `out`, which the caller has locked, under a hash of the model, the pixels
    and the question. A later call takes them from there, unless it is `fresh`.
    """
    path = out / REPLIES_FILE
    if fresh:
        path.unlink(missing_ok=True)
    replies, keys = _saved(path), []
    waiting: dict[str, tuple[Shown, str]] = {}
    read = lru_cache(KEPT_IMAGES)(open_image)
    with progress("Asking", len(queries), show=show_progress) as advance:
        for number, (target, question) in enumerate(queries, 1):
            picture = show(target, read)
            key = _key(adapter, picture, question)
            keys.append(key)
            if key in replies or key in waiting:
                advance(1)
            else:
                waiting[key] = Shown(picture.image.copy(), picture.box), question
            if waiting and (len(waiting) == adapter.batch_size or number == len(queries)):
                pictures, questions = zip(*waiting.values(), strict=True)
                batch = dict(zip(waiting, adapter.answer(pictures, questions), strict=True))
                _append(path, batch)
                replies |= batch
                advance(len(batch))
                waiting.clear()
    return [replies[key] for key in keys]


def _key(adapter: Adapter, picture: Shown, question: str) -> str:
    facts = [REPLIES_VERSION, adapter.identity, picture.image.size, picture.box, adapter.reads_questions and question]
    return hashlib.sha256(json.dumps(facts).encode() + picture.image.tobytes()).hexdigest()[:32]


def _append(path: Path, replies: dict[str, Reply]) -> None:
    """Each line starts with a line break, so that one which a kill cut short spoils no other."""
    with path.open("ab") as file:
        file.write(b"".join(b"\n" + _LINE.dump_json(pair, exclude_none=True) for pair in replies.items()))


def _saved(path: Path) -> dict[str, Reply]:
    replies = {}
    for line in path.read_bytes().splitlines() if path.exists() else ():
        try:
            key, reply = _LINE.validate_json(line)
        except ValidationError:
            continue
        replies[key] = reply
    return replies
