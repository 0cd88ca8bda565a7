"""The dry run: time and disk for a build, from a few of its jobs done in memory."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import loky
import numpy as np

from ocdgen.backends import open_backend
from ocdgen.backends.connection import Connection, Urls
from ocdgen.backends.interface import Backend, GlancingStage
from ocdgen.build.jobs import images_per_set, list_jobs
from ocdgen.build.running import plan, run_job
from ocdgen.build.workers import worker_count
from ocdgen.config import Config, resolve_config
from ocdgen.planning.job import Job
from ocdgen.planning.light import GLANCE_PX
from ocdgen.scene import Camera, Placement, vector

TRIAL_JOBS = {"test": 2, "train": 4, "val": 2}
START_UP_S = 3.0
INDEX_BYTES_PER_IMAGE = 4000
REFERENCE_TRIAL_HEIGHT = 64


@dataclass(frozen=True)
class BuildEstimate:
    """What a build would take on this machine."""

    classes: int
    sets: int
    images: dict[str, int]
    """By split. For `test` it is an upper bound, as a size factor is left out where it does not fit."""
    workers: int
    seconds: float
    disk_bytes: int


def estimate(
    config: Config | str | Path | None = None,
    *,
    workers: int | None = None,
    simulator_url: Urls = None,
    simulator_exe: str | Path | None = None,
    **settings: Any,
) -> BuildEstimate:
    """Predict `build_dataset` with the same arguments. Takes some seconds, and writes nothing."""
    resolved = resolve_config(config, **settings)
    fast = resolved.model_copy(update={"quality": "fast"})
    connection = Connection.of(simulator_url, simulator_exe)
    workers = connection.workers(workers)
    with closing(open_backend(resolved, connection)) as backend:
        jobs = list_jobs(resolved, backend)
        workers = worker_count(workers, len(jobs))
        counts = Counter(job.split for job in jobs)
        sets = Counter(member.split for job in jobs for member in job.members)
        images = {split: count * images_per_set(resolved, split) for split, count in sets.items()}

        # The first job pays for compiling and loading, so it is not timed.
        first, _ = plan(backend, fast, replace(jobs[-1], split="val", partner=None))
        here = jobs[0].apartments
        seconds = _set_up_seconds(backend, jobs[0]) * max(len({job.apartments[0] for job in jobs}), workers)
        disk = float(INDEX_BYTES_PER_IMAGE * sum(images.values()))
        for split, count in counts.items():
            trials = _spread([job for job in jobs if job.split == split], TRIAL_JOBS[split])
            started = time.perf_counter()
            results = [run_job(backend, fast, replace(job, apartments=here)) for job in trials]
            seconds += (time.perf_counter() - started) * count / len(trials)
            disk += sum(len(file) for result in results for file in result.files.values()) * count / len(trials)
        if resolved.quality == "reference" and first:
            shot, (width, height) = first[0].pictures[0].shot, resolved.resolution
            small = (width * REFERENCE_TRIAL_HEIGHT // height, REFERENCE_TRIAL_HEIGHT)
            started = time.perf_counter()
            shot.stage.render(shot.placement, shot.camera, small, "reference")
            rendered = sum(images.values()) - sets["test"]
            seconds += (time.perf_counter() - started) * (height / small[1]) ** 2 * rendered

    seconds = START_UP_S + seconds / min(workers, loky.cpu_count())
    classes = {member.class_name for job in jobs for member in job.members}
    return BuildEstimate(len(classes), sets["test"], images, workers, seconds, round(disk))


def _set_up_seconds(backend: Backend, job: Job) -> float:
    """The time to make and prepare an apartment's rooms."""
    target = backend.target(job.class_name, job.split, job.index, 0, job.apartments[0])
    backend.forget()
    started = time.perf_counter()
    for room in backend.rooms(job.apartments[0]):
        stage = backend.stage(room, target)
        if isinstance(stage, GlancingStage):  # The first glance lights the room.
            middle = (room.supports[0].center[0], room.floor_y + room.height / 2, room.supports[0].center[2])
            stage.glance(Placement(middle), Camera(vector(np.add(middle, 0.3)), middle), GLANCE_PX)
    return time.perf_counter() - started


def _spread(jobs: Sequence[Job], count: int) -> list[Job]:
    """Up to `count` jobs, of classes as different as there are."""
    ordered = sorted(jobs, key=lambda job: job.id)
    count = min(count, len(ordered))
    return [ordered[(2 * step + 1) * len(ordered) // (2 * count)] for step in range(count)]
