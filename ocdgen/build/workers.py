"""Run jobs on local processes, keeping each in one apartment for as long as it has work there."""

import atexit
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from functools import cache
from itertools import groupby
from multiprocessing import resource_tracker

import cv2
import loky
import psutil

from ocdgen.backends import open_backend
from ocdgen.backends.connection import Connection
from ocdgen.backends.interface import Backend
from ocdgen.build.running import Result, run_job
from ocdgen.config import Config
from ocdgen.errors import OcdError
from ocdgen.planning.job import Job

WORKER_MEMORY_BYTES = 1.5e9
MAX_WORKERS = 512


def worker_count(asked: int | None, jobs: int) -> int:
    """As asked, or one for each core that memory allows; never more than there are jobs."""
    if asked is None:
        asked = min(loky.cpu_count(), int(psutil.virtual_memory().available / WORKER_MEMORY_BYTES))
    elif not 1 <= asked <= MAX_WORKERS:
        raise OcdError(f"The number of workers must be 1 to {MAX_WORKERS}, not {asked}.")
    return max(min(asked, jobs), 1)


def run_jobs(
    backend: Backend, config: Config, jobs: Sequence[Job], workers: int, connection: Connection
) -> Generator[Result, None, None]:
    """Results as they finish. Closing the generator stops the workers."""
    if workers == 1:
        yield from (run_job(backend, config, job) for job in jobs)
        return
    backend.close()  # Each worker opens its own, and a simulator can serve only one.
    schedule = _Schedule(jobs, workers)
    # Loky would take a worker's cache of rooms for a leak, and restart it.
    env = {"LOKY_MAX_MEMORY_LEAK_SIZE": str(psutil.virtual_memory().total)}
    pools = [
        loky.ProcessPoolExecutor(1, initializer=_start_worker, initargs=(os.getpid(),), env=env) for _ in range(workers)
    ]
    running: dict[Future[Result], int] = {}

    def feed(worker: int) -> None:
        if job := schedule.next_job(worker):
            own = connection.for_worker(worker)
            running[pools[worker].submit(_run_in_worker, config, own, backend.record.simulator, job)] = worker

    try:
        with _holding_back_ctrl_c():
            for worker in range(workers):
                feed(worker)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                feed(running.pop(future))
                yield future.result()
    except BrokenExecutor:
        raise OcdError(
            "A worker was killed, perhaps for want of memory. Finished work is kept; "
            "run the command again, with fewer --workers if this repeats."
        ) from None
    finally:
        for pool in pools:
            # An idle worker is left to stop the player that it launched, which tidies that player's log.
            pool.shutdown(kill_workers=bool(running) or not connection.executable)


class _Schedule:
    """Hands out whole apartments, which are slow to set up; an idle worker then takes half of another's."""

    def __init__(self, jobs: Sequence[Job], workers: int) -> None:
        self._waiting = deque(deque(group) for _, group in groupby(jobs, key=lambda job: job.apartments[0]))
        self._own: list[deque[Job]] = [deque() for _ in range(workers)]

    def next_job(self, worker: int) -> Job | None:
        own = self._own[worker]
        if not own and self._waiting:
            own.extend(self._waiting.popleft())
        elif not own:
            longest = max(self._own, key=len)
            own.extend(longest.pop() for _ in range((len(longest) + 1) // 2))
        return own.popleft() if own else None


@contextmanager
def _holding_back_ctrl_c() -> Iterator[None]:
    """Processes started meanwhile inherit this, so Ctrl-C cannot catch them in their imports."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Starting it later would let the signal through again.
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, usual)


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and follow it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)

    def watch() -> None:
        while psutil.pid_exists(parent) and (os.name == "nt" or os.getppid() == parent):
            time.sleep(0.3)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@cache
def _worker_backend(config: Config, connection: Connection) -> Backend:
    with warnings.catch_warnings(action="ignore"):  # The parent opened one first, and gave them.
        backend = open_backend(config, connection)
    atexit.register(backend.close)
    return backend


def _run_in_worker(config: Config, connection: Connection, simulator: str | None, job: Job) -> Result:
    backend = _worker_backend(config, connection)
    if backend.record.simulator != simulator:
        raise OcdError(
            f"The simulators are of two builds, '{simulator}' and '{backend.record.simulator}', "
            "whose pictures would not match. Give addresses of one build only."
        )
    return run_job(backend, config, job)
