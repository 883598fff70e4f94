"""Running the engine over many recordings, into a result folder."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from orca_integrations.errors import UsageError
from orca_integrations.formats.registry import HOSTS
from orca_plugin.analysis import Analysis
from orca_plugin.audio.reading import UNDECODABLE
from orca_plugin.audio.stamps import stamp_of
from orca_plugin.audio.start_times import Starts
from orca_plugin.engine import Engine
from orca_plugin.inference.runtime import Device
from orca_plugin.results import tables
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.records import Record
from orca_plugin.results.store import Store, no_collecting
from orca_plugin.runs import clocks, learning, upkeep
from orca_plugin.runs.job import Job
from orca_plugin.runs.threads import in_threads

OnShare = Callable[[float], object]  # takes the share of the work that has just been done

_LARGE_FOLDER = 10_000  # recordings, whose tables need the memory that the models had


@dataclass(frozen=True)
class Request:
    """What to analyse, and what to make of it. No `formats` means all three."""

    paths: Sequence[Path]
    out: Path
    formats: Collection[str] = ()
    scores: bool = False
    starts: Starts = Starts()  # noqa: RUF009 (it is frozen)
    force: bool = False
    shard: tuple[int, int] = (1, 1)
    scheduler: str | None = None
    worker_device: Device = "auto"  # of the scheduler's workers
    keep_other_zones: bool = False


@dataclass
class Summary:
    """`analyses` are this run's, with the folder's decisions applied.

    `results` and `published` are None if the tables were not written.
    """

    analyses: list[Analysis]
    notes: list[str] = field(default_factory=list)
    results: ResultFolder | None = None
    published: tables.Published | None = None
    waiting: int = 0  # recordings that other shards have yet to finish; the tables wait for them
    reused: int = 0  # recordings that an earlier run had finished
    moved: int = 0  # recordings that an earlier run had at another path
    changed: int = 0  # files that are no longer what an earlier run analysed


def run(engine: Engine, request: Request, progress: OnShare = float) -> Summary:
    store, paths = Store(request.out, request.paths), share(request.paths, *request.shard)
    _check_options(request, paths, store)
    with store.writing():
        job = Job(engine, store, request.starts, request.scores)
        upkeep.check_settings(job, request.paths)
        renamed = list(upkeep.follow_catalogue(job, paths))
        were = list(map(store.at, paths))
        ours = _update(job, request, paths, progress)
        summary = _summary(job, were, ours)
        summary.notes += renamed
        if len(store.records) > _LARGE_FOLDER:
            engine.release()
        store.refresh()
        of_other_shards = set(request.paths).difference(paths) if request.shard[1] > 1 else ()
        summary.waiting = sum(not _is_done(job, path) for path in of_other_shards)
        if not summary.waiting and (store.records or store.lost):
            with store.locked(), no_collecting():
                _gather(job, request, ours, summary)
    return summary


def share(paths: Sequence[Path], shard: int, shards: int) -> list[Path]:
    """Every `shards`-th recording. Neighbours are alike in length, so shards come out even."""
    return list(paths) if shards == 1 else sorted(paths)[shard - 1 :: shards]


def size_of(path: Path) -> int:
    return stamp.size if (stamp := stamp_of(path)) else 0


def _update(job: Job, request: Request, paths: Sequence[Path], progress: OnShare) -> list[Record]:
    records = list(map(job.finished, paths))
    for index, record in enumerate(records):
        if record and not clocks.is_timed(record, job.starts):
            timed = clocks.timed(record, job.starts, record)
            same = (timed.analysis.start, timed.clock_options) == (
                record.analysis.start,
                record.clock_options,
            )
            records[index] = record if same else job.keep(timed)
    sizes = {path: size_of(path) for path, record in zip(paths, records, strict=True) if not record}
    total = sum(sizes.values()) or 1

    def here(path: Path) -> Record:
        shares = []

        def on_share(share: float) -> None:
            shares.append(share)
            progress(sizes[path] * share / total)

        record = job.keep(job.updated(path, on_share))
        on_share(max(0, 1 - sum(shares)))
        return record

    new = {}
    if request.scheduler:
        from orca_plugin.runs import cluster

        for record in cluster.run(request.scheduler, request.worker_device, job, list(sizes)):
            new[record.path] = job.keep(record)
            progress(sizes[record.path] / total)
    else:
        # These threads mostly wait for the engine's. One extra keeps it busy between recordings.
        done = in_threads(here, list(sizes), job.engine.workers + 1, job.engine.cancel)
        new.update(zip(sizes, done, strict=True))
    return [record or new[path] for path, record in zip(paths, records, strict=True)]


def _summary(job: Job, were: Sequence[Record | None], ours: Sequence[Record]) -> Summary:
    """`were` are the records that the run found at its paths."""
    summary = Summary([record.analysis for record in ours], job.store.notes[:])
    for was, record in zip(were, ours, strict=True):
        if record.analysis.error:
            continue
        old = job.before.get(record.key)
        if old and not old.state:
            summary.reused += old.scores == record.scores and old.setup == record.setup
            summary.moved += old.file != record.file
        if was and not was.analysis.error:
            summary.changed += was.key != record.key or (
                was.scores != record.scores and was.stamp != record.stamp
            )
    return summary


def _is_done(job: Job, path: Path) -> bool:
    """Whether another shard has dealt with a file, though that may have failed."""
    record = job.store.at(path)
    failed = record and record.analysis.error and record.stamp == stamp_of(path)
    return bool(failed or job.finished(path) or not path.exists())


def _gather(job: Job, request: Request, ours: Sequence[Record], summary: Summary) -> None:
    """Writes the tables of the whole folder."""
    job.store.refresh()
    summary.notes += upkeep.rebuild_lost(job)
    if request.starts.timezone and not request.keep_other_zones:
        summary.notes += upkeep.follow_zone(job, ours, upkeep.others_than(job, request.paths))
    summary.notes += upkeep.bring_along(job, request.paths)
    summary.results = results = learning.keep_in_force(
        ResultFolder(job.store), job.engine, summary.notes
    )
    formats = [*(request.formats or HOSTS), *[tables.SCORES] * request.scores]
    summary.published = tables.publish(results, formats, request.force)
    summary.notes = list(dict.fromkeys([*summary.notes, *results.notes, *summary.published.notes]))
    reviewed = {r.key: a for r, a in zip(results.records, results.analyses, strict=True)}
    summary.analyses = [reviewed.get(record.key, record.analysis) for record in ours]


def _check_options(request: Request, paths: Sequence[Path], store: Store) -> None:
    """Finds, before any audio is read, whatever would stop the results from being written."""
    if unknown := set(request.formats) - set(HOSTS):
        raise UsageError(f"{unknown.pop()!r} is not one of {', '.join(HOSTS)}.")
    request.starts.check(request.paths)
    for path in paths if "pamguard" in request.formats else ():
        if (old := store.at(path)) and old.analysis.start.utc:
            continue
        start = clocks.start_of(path, request.starts, old)
        if not start.utc and size_of(path) and path.suffix.lower() not in UNDECODABLE:
            raise UsageError(f"PAMGuard needs a clock time for {path}, but {start.remedy}.")
