"""Run jobs on a Dask cluster. Results travel back over the network, so no disk need be shared."""

import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import groupby
from threading import Lock
from typing import Any

from ocdgen.backends import open_backend
from ocdgen.backends.connection import timeout_setting
from ocdgen.backends.interface import Backend
from ocdgen.build.jobs import software
from ocdgen.build.running import Result, run_job
from ocdgen.config import Config
from ocdgen.errors import OcdError, require_extra
from ocdgen.planning.job import Job

CONNECT_TIMEOUT_S, POLL_S = 10, 1
IDLE_NOTICE_S, IDLE_TIMEOUT_S = 5.0, 600.0
"""After so long without a worker, a build says that it is waiting, and gives up."""
TIMEOUT_VARIABLE, MAX_TIMEOUT_S = "OCDGEN_CLUSTER_TIMEOUT", 604_800
JOBS_PER_TASK = {"test": 4, "train": 24, "val": 24}
"""A task keeps to one apartment, and is long enough to repay setting that up."""
TASKS_PER_WORKER = 2
"""In flight, which bounds the memory that unstored results take."""
_ONE_AT_A_TIME = Lock()
"""A backend serves one job at a time, however many threads its worker has."""


def check_can_distribute(config: Config) -> None:
    require_extra("cluster", "distributed")
    if config.backend != "builtin" or config.own_classes or config.own_rooms or config.assets != "none":
        raise OcdError(
            "A cluster builds only the built-in backend's own objects, as its workers cannot read your meshes or "
            "reach your simulator. Leave out --scheduler."
        )


def run_on_cluster(
    address: str, backend: Backend, config: Config, jobs: Sequence[Job]
) -> Generator[Result, None, None]:
    """Results as they finish. The scheduler repeats the tasks of a worker that is lost."""
    import distributed

    tasks, versions, wait = iter(_tasks(jobs)), _versions(backend), _WaitForWorkers(address)
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise OcdError(f"No Dask scheduler answers at {address}. Give its address as tcp://HOST:PORT.") from None
    with client:
        running: set[Any] = set()
        while True:
            with _reporting_failure():
                workers = len(client.nthreads())
            room = TASKS_PER_WORKER * max(workers, 1) - len(running)
            for _, task in zip(range(room), tasks, strict=False):
                running.add(client.submit(_run_task, config, versions, task, pure=False))
            if not running:
                return
            wait.note(workers)
            with _reporting_failure(), client.as_current():
                try:
                    done, running = distributed.wait(running, timeout=POLL_S, return_when="FIRST_COMPLETED")
                except distributed.TimeoutError:
                    continue  # Workers may have joined meanwhile.
                results = [result for future in done for result in future.result()]
            yield from results


@contextmanager
def _reporting_failure() -> Iterator[None]:
    import distributed

    try:
        yield
    except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
        raise OcdError(
            f"The cluster failed ({type(error).__name__}). Finished work is kept; "
            "check its logs and memory limits, and run the command again."
        ) from None


class _WaitForWorkers:
    """A cluster has none while its jobs are queued, and again once their walltime has ended."""

    def __init__(self, address: str) -> None:
        self._address, self._timeout_s = address, timeout_setting(TIMEOUT_VARIABLE, IDLE_TIMEOUT_S, MAX_TIMEOUT_S)
        self._since: float | None = None
        self._was_told = False

    def note(self, workers: int) -> None:
        if workers or self._since is None:
            self._since, self._was_told = None if workers else time.monotonic(), False
            return
        waited_s, lack = time.monotonic() - self._since, f"The scheduler at {self._address} has no workers"
        if waited_s >= self._timeout_s:
            raise OcdError(
                f"{lack}, and none came in {self._timeout_s:g} s. Finished work is kept; start workers and run the "
                f"command again. For a slow queue, set {TIMEOUT_VARIABLE} to more seconds."
            )
        if waited_s >= IDLE_NOTICE_S and not self._was_told:
            self._was_told = True
            warnings.warn(f"{lack} at {time.strftime('%X')}. Waiting up to {self._timeout_s:g} s.", stacklevel=1)


def _tasks(jobs: Sequence[Job]) -> list[list[Job]]:
    tasks = []
    for (split, _), group in groupby(jobs, key=lambda job: (job.split, job.apartments[0])):
        together, size = list(group), JOBS_PER_TASK[split]
        tasks += [together[start : start + size] for start in range(0, len(together), size)]
    return tasks


def _versions(backend: Backend) -> dict[str, str]:
    """The versions that the manifest records, which must be true of every worker."""
    versions = software() | backend.record.details
    return {name: version for name, version in versions.items() if name != "python"}


@lru_cache(1)
def _backend(config: Config) -> Backend:
    return open_backend(config)


def _run_task(config: Config, versions: dict[str, str], jobs: Sequence[Job]) -> list[Result]:
    with _ONE_AT_A_TIME:
        backend = _backend(config)
        for name, version in _versions(backend).items():
            if version != versions.get(name):
                raise OcdError(f"A worker has {name} {version}, not {versions.get(name)}. Install the same everywhere.")
        return [run_job(backend, config, job) for job in jobs]
