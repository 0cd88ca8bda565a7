"""Put pictures to a model, and save its replies as they come."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import click
from pydantic import TypeAdapter, ValidationError

from ocd_benchmarks.adapters.interface import Adapter, Reply
from ocd_benchmarks.runs.pictures import open_image
from ocd_benchmarks.runs.showing import Shown, show
from ocd_benchmarks.runs.targets import TargetBox
from ocdgen.terminal import progress

REPLIES_FILE = "replies.jsonl"
REPLIES_VERSION = 1
KEPT_IMAGES = 8
"""Enough for a set's `normal` image to stay decoded while the set is shown."""
SAME_NUMBER = {"rel_tol": 0.02, "abs_tol": 1e-3}
"""How far one model's scores may move with the size of the batch, or with the hardware."""
_LINE = TypeAdapter(tuple[str, Reply])


class Query(NamedTuple):
    """A target in its view, and what is asked about it."""

    target: TargetBox
    question: str = ""


def ask(
    adapter: Adapter, queries: Sequence[Query], out: Path, *, fresh: bool = False, show_progress: bool = True
) -> list[Reply]:
    """The reply to each query. Equal pictures with equal questions are asked once.

    Replies are added to a file in `out`, which the caller has locked, under a hash of the model, the pixels
    and the question, and a later call takes them from there. A model that may have changed unseen starts again
    if the call is `fresh`, or if it no longer gives a saved picture the same scores.
    """
    path = out / REPLIES_FILE
    replies, keys = _saved(path), []
    if replies and adapter.may_change_unseen and (fresh or not _still_holds(adapter, queries, replies, show_progress)):
        path.unlink()
        replies = {}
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


def _still_holds(adapter: Adapter, queries: Sequence[Query], saved: Mapping[str, Reply], tell: bool) -> bool:
    """Asks about one saved picture again, if its reply has numbers. Words may differ by chance, and prove nothing."""
    for target, question in queries:
        picture = show(target)
        if (reply := saved.get(_key(adapter, picture, question))) is not None:
            break
    else:
        return True
    before = _numbers(reply)
    now = _numbers(adapter.answer([picture], [question])[0]) if before else {}
    holds = all(math.isclose(before.get(label, 0), now.get(label, 0), **SAME_NUMBER) for label in before | now)
    if tell and holds:
        click.echo(f"Going on from {len(saved):,} saved answers. If the model has changed, add --overwrite.", err=True)
    elif tell:
        click.echo(f"{adapter.name} no longer gives the answers that were saved, so it starts again.", err=True)
    return holds


def _numbers(reply: Reply) -> dict[str, float]:
    """Each label's score, or that of its strongest detection."""
    rising = sorted(reply.detections or (), key=lambda found: found.score)
    return dict(reply.scores or {}) | {found.label: found.score for found in rising}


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
