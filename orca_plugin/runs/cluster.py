"""Running recordings on the workers of a Dask scheduler, which share our storage."""

import asyncio
import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from threading import Lock

from distributed import Client, KilledWorker, as_completed, get_worker
from distributed.utils import silence_logging_cmgr

from orca_integrations.errors import InputError
from orca_plugin.audio.start_times import Starts
from orca_plugin.engine import Engine, Settings
from orca_plugin.inference import bundled
from orca_plugin.inference.runtime import Device
from orca_plugin.results.journal import unique_name
from orca_plugin.results.paths import RECORDS
from orca_plugin.results.records import Record
from orca_plugin.results.store import Store
from orca_plugin.runs.job import Job

_SHARED = "Every machine must see the recordings, models, catalogue and --out under the same paths."
_KILLER = "every worker that took it died. Give them more memory or more time."
_loading = Lock()

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Run:
    """What every worker is told."""

    name: str
    settings: Settings
    recipe: str
    out: Path
    starts: Starts


def run(address: str, device: Device, job: Job, paths: Sequence[Path]) -> Iterator[Record]:
    """Each recording's record, as it is finished. Dask repeats the work of a worker that dies."""
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address}. Give the address that `dask scheduler` "
            "printed, such as tcp://HOST:8786."
        ) from error
    settings, out = _portable(job.engine.settings, device), job.store.folder.absolute()
    try:
        with silence_logging_cmgr(logging.CRITICAL), client:  # Dask logs whole tracebacks
            assert client.loop
            client.loop.add_callback(_watch_workers, client)
            shared = _Run(unique_name(), settings, repr(job.engine.recipe), out, job.starts)
            futures = client.map(_update, paths, shared=shared, pure=False)
            path_of = dict(zip(futures, paths, strict=True))
            for future in as_completed(futures, loop=client.loop):
                try:
                    yield future.result()
                except KilledWorker:
                    yield job.failed(path_of[future], _KILLER)
    except (CancelledError, OSError) as error:
        if getattr(error, "errno", None):  # from a worker's disk; Dask's own errors have none
            raise
        raise InputError(
            f"Lost the Dask scheduler at {address}. Start it again; the same command carries on."
        ) from error


async def _watch_workers(client: Client) -> None:
    """Warns each time that the scheduler is left without workers, for as long as it answers."""
    had_workers = True
    with suppress(OSError, RuntimeError):
        while client.status == "running":
            has_workers = bool(await client.nthreads(asynchronous=True))
            if had_workers and not has_workers:
                log.warning("The scheduler has no workers. Waiting until some are started.")
            had_workers = has_workers
            await asyncio.sleep(1)


def _portable(settings: Settings, device: Device) -> Settings:
    """The settings for another machine, which has its own working folder and its own cores."""

    def full(model: str | os.PathLike[str]) -> str | Path:
        return str(model) if model in (*bundled.ALL_NAMES, "none") else Path(model).absolute()

    return replace(
        settings,
        model=full(settings.model),
        call_model=settings.call_model and full(settings.call_model),
        second_opinion=settings.second_opinion and full(settings.second_opinion),
        contour_model=settings.contour_model and full(settings.contour_model),
        catalogue=settings.catalogue and Path(settings.catalogue).absolute(),
        channels=tuple(settings.channels),
        device=device,
    )


def _update(path: Path, shared: _Run) -> Record:
    """A worker stores the scores, and the record goes back to be stored."""
    with _loading:
        job = _job(shared)
    return job.updated(path)


@lru_cache(maxsize=1)
def _job(run: _Run) -> Job:
    """Made once on each worker for each run."""
    worker = get_worker()
    if not (run.out / RECORDS).is_dir():
        raise InputError(f"The worker {worker.address} cannot see {run.out}. {_SHARED}")
    engine = Engine(replace(run.settings, workers=run.settings.workers or worker.state.nthreads))
    if repr(engine.recipe) != run.recipe:
        raise InputError(
            f"The worker {worker.address} has other models than this machine. "
            "Install the same version of orca-plugin on both."
        )
    return Job(engine, Store(run.out), run.starts)
