"""Do one job: plan it, give its pictures their finish, and encode them."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

from threadpoolctl import threadpool_limits

from ocdgen.backends.interface import Backend, Quality
from ocdgen.conditions import conditions_for
from ocdgen.conditions.no_context import NoContext
from ocdgen.config import Config
from ocdgen.dataset.encoding import Files, encode
from ocdgen.dataset.ledger import Entry
from ocdgen.planning.job import Job
from ocdgen.planning.pictures import Picture
from ocdgen.planning.planner import PlannedSet, Planner
from ocdgen.planning.swap import SwapPlanner


@dataclass(frozen=True)
class Result:
    """A finished job, ready to store."""

    entries: tuple[Entry, ...]
    """One for each of the job's members."""
    files: Files
    requests: int = 0
    """To a simulator. It depends on the jobs that came before, so it is reported and never stored."""


def run_job(backend: Backend, config: Config, job: Job) -> Result:
    before = backend.requests
    sets, rejections = plan(backend, config, job)
    counted = dict(sorted(rejections.items()))
    entries: list[Entry] = []
    files: Files = {}
    for planned in sets:
        entry, its_files = encode(finish(planned, config), config.maps)
        notes = {"rejections": {} if entries else counted, "gaps": tuple(planned.gaps), "unmet": tuple(planned.unmet)}
        entries.append(entry.model_copy(update=notes))
        files |= its_files
    shortfalls = (
        Entry(id=m.id, split=m.split, class_name=m.class_name, images=(), rejections=counted) for m in job.members
    )
    return Result(tuple(entries or shortfalls), files, backend.requests - before)


def plan(
    backend: Backend, config: Config, job: Job, quality: Quality = "fast"
) -> tuple[list[PlannedSet], Counter[str]]:
    """The job's sets, if it can be done, and the proposals that failed on the way."""
    kind = SwapPlanner if job.partner else Planner
    planner = kind(backend, config, job, partial(conditions_for, config, job.split), quality)
    with threadpool_limits(1):  # Threaded sums could round differently, and workers fill the cores anyway.
        return planner.run(), planner.rejections


def finish(planned: PlannedSet, config: Config, only: str | None = None) -> list[Picture]:
    """A set's pictures, or those of one condition, at the config's quality and on its background.

    Both come after planning, so that neither changes which scene is drawn.
    """
    darkroom = replace(planned.darkroom, config=config, quality=config.quality)
    other_quality = config.quality != planned.darkroom.quality
    other_background = config.background != planned.darkroom.config.background
    normal, *others = planned.pictures
    with threadpool_limits(1):
        if other_quality and only in (None, normal.condition.name, NoContext.name):
            normal = darkroom.picture(normal.condition, normal.shot, [])
        finished = [normal] if only in (None, normal.condition.name) else []
        for picture in others:
            if only in (None, picture.condition.name):
                outdated = other_quality or (other_background and picture.condition.name == NoContext.name)
                finished.append(darkroom.picture(picture.condition, picture.shot, [normal]) if outdated else picture)
    return finished
