"""Build a dataset, or resume or grow one."""

from contextlib import closing
from pathlib import Path
from typing import Any

from ocdgen import terminal
from ocdgen.backends import open_backend
from ocdgen.backends.connection import Connection, Urls
from ocdgen.build.cluster import check_can_distribute, run_on_cluster
from ocdgen.build.jobs import list_jobs, new_manifest, with_replacements
from ocdgen.build.workers import run_jobs, worker_count
from ocdgen.conditions import conditions_for
from ocdgen.config import Config, resolve_config
from ocdgen.dataset.earlier_worlds import kept_as_it_is
from ocdgen.dataset.format import MANIFEST
from ocdgen.dataset.reader import Dataset
from ocdgen.dataset.summary import main_reasons
from ocdgen.dataset.writer import Writer, writing
from ocdgen.errors import OcdError
from ocdgen.planning.job import Job

HOPELESS_AFTER = 4
"""If this many jobs fail before any succeeds, the settings are at fault and the build stops."""


class ShortfallError(OcdError):
    """Some sets or images could not be made. The rest are in `dataset`."""

    def __init__(self, dataset: Dataset) -> None:
        shortfall = dataset.manifest.shortfall
        first, reason = next(iter(shortfall.items()))
        super().__init__(
            f"{len(shortfall)} sets or images could not be made, such as {first}: {reason}. "
            f"{dataset.folder / MANIFEST} lists them. Raise max_attempts, ease that setting or leave out that class, "
            "in a new folder."
        )
        self.dataset = dataset


def build_dataset(
    out: str | Path = "ocd-dataset",
    config: Config | str | Path | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    simulator_url: Urls = None,
    simulator_exe: str | Path | None = None,
    progress: bool = False,
    **settings: Any,
) -> Dataset:
    """Build a dataset in the folder `out`; calling it again resumes it, or grows it if more is asked for.

    `config` is a `Config` or a TOML file. `settings` are config keys that override it, such as
    `preset="demo"`, `classes=["mug"]` or `sets=2`. Raises `ShortfallError` if anything could not be made.

    With `backend="virtualhome"`, `simulator_url` names a running player or a list of them, one for each
    worker; or `simulator_exe` names a player to launch. `scheduler` is the address of a Dask cluster to
    use in place of local workers.
    """
    resolved, folder = resolve_config(config, **settings), Path(out)
    if scheduler:
        check_can_distribute(resolved)
    connection = Connection.of(simulator_url, simulator_exe)
    workers = connection.workers(workers)
    with closing(open_backend(resolved, connection)) as backend:
        jobs = list_jobs(resolved, backend)
        workers, manifest = worker_count(workers, len(jobs)), new_manifest(resolved, backend, jobs)
        if earlier := kept_as_it_is(folder, manifest):
            return _unless_short(Dataset(folder, earlier))
        with writing(folder, manifest) as writer:
            jobs = with_replacements(jobs, {entry.id for entry in writer.entries.values() if entry.rejected})
            variants = {split: {c.variant for c in conditions_for(resolved, split)} for split in resolved.counts}
            todo = [
                job for job in jobs if not _is_done(job, writer, variants["test"] if job.split == "test" else set())
            ]
            writer.expect({member.id for job in todo for member in job.members})
            if scheduler:
                results = run_on_cluster(scheduler, backend, resolved, todo)
            else:
                results = run_jobs(backend, resolved, todo, worker_count(workers, len(todo)), connection)
            total, left = (sum(len(variants[job.split]) * len(job.members) for job in some) for some in (jobs, todo))
            requests, images = 0, 0
            with terminal.progress("Images", total, done=total - left, show=progress) as advance, closing(results):
                for result in results:
                    for entry in result.entries:
                        writer.store(entry, result.files)
                        images += len(entry.images)
                        advance(len(variants[entry.split]))
                    requests += result.requests
                    _stop_if_hopeless(writer, len(jobs))
    return _unless_short(Dataset(folder, writer.manifest, requests / images if requests and images else None))


def _is_done(job: Job, writer: Writer, variants: set[str]) -> bool:
    """A set that was made before a control was added is not."""
    entries = [writer.entries[member.id] for member in job.members if writer.has(member.id)]
    return len(entries) == len(job.members) and all(variants <= e.variants() for e in entries if e.images)


def _stop_if_hopeless(writer: Writer, jobs: int) -> None:
    entries = writer.entries.values()
    if len(entries) >= min(HOPELESS_AFTER, jobs) and not any(entry.images or entry.rejected for entry in entries):
        raise OcdError(
            f"No set could be made with these settings. Rejected: "
            f"{main_reasons(next(reversed(entries)).rejections)}. Ease the setting behind that."
        )


def _unless_short(dataset: Dataset) -> Dataset:
    if dataset.manifest.shortfall:
        raise ShortfallError(dataset)
    return dataset
