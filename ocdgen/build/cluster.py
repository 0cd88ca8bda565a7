"""Run jobs on a Dask cluster. Results travel back over the network, so no disk need be shared."""

from collections.abc import Generator, Sequence
from functools import lru_cache
from itertools import groupby
from threading import Lock
from typing import Any

from ocdgen.backends import open_backend
from ocdgen.backends.interface import Backend
from ocdgen.build.jobs import software
from ocdgen.build.running import Result, run_job
from ocdgen.config import Config
from ocdgen.errors import OcdError, require_extra
from ocdgen.planning.job import Job

CONNECT_TIMEOUT_S = 10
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

    tasks, versions = iter(_tasks(jobs)), _versions(backend)
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError):
        raise OcdError(f"No Dask scheduler answers at {address}. Give its address as tcp://HOST:PORT.") from None
    with client:
        running: set[Any] = set()
        while True:
            room = TASKS_PER_WORKER * max(len(client.nthreads()), 1) - len(running)
            for _, task in zip(range(room), tasks, strict=False):
                running.add(client.submit(_run_task, config, versions, task, pure=False))
            if not running:
                return
            try:
                with client.as_current():
                    done, running = distributed.wait(running, timeout=2, return_when="FIRST_COMPLETED")
                results = [result for future in done for result in future.result()]
            except distributed.TimeoutError:
                continue  # Workers may have joined meanwhile.
            except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
                raise OcdError(
                    f"The cluster failed ({type(error).__name__}). Finished work is kept; "
                    "check its logs and memory limits, and run the command again."
                ) from None
            yield from results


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
