"""Running the engine over many recordings, into a result folder."""

import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from orca_integrations.errors import InputError, UsageError
from orca_plugin import job, results
from orca_plugin.analysis import Analysis
from orca_plugin.engine import Engine
from orca_plugin.ledger import Ledger
from orca_plugin.records import Record, Records, stamp_of
from orca_plugin.starts import Starts

Progress = Callable[[float], object]  # takes the bytes of audio that have just been dealt with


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


@dataclass(frozen=True)
class Summary:
    """`analyses` are this run's. `kept` are the tables that were edited, and so not replaced."""

    analyses: list[Analysis]
    formats: set[str]
    kept: list[Path]
    waiting: int  # recordings that other shards have yet to finish


def run(engine: Engine, request: Request, progress: Progress = float) -> Summary:
    records = Records(request.out)
    _check(engine, records, request)
    paths = share(request.paths, *request.shard)
    if request.scheduler:
        from orca_plugin import cluster

        analyses = cluster.run(request.scheduler, engine, records, paths, request.starts, progress)
    else:
        analyses = _run_here(engine, records, paths, request.starts, progress)

    with FileLock(records.folder / "tables.lock"):
        current = {
            record.analysis.recording.path: record.analysis
            for record in records.all()
            if record.settings == engine.recipe
        }
        everything = {analysis.recording.path: analysis for analysis in analyses} | current
        ledger = Ledger(request.out)
        ledger.formats |= {*(request.formats or results.HOST_FORMATS)}
        ledger.formats |= {"scores"} if request.scores else set()
        in_order = [everything[path] for path in sorted(everything)]
        kept = ledger.write(
            results.tables(engine, records, in_order, ledger.formats), request.force
        )
    return Summary(analyses, ledger.formats, kept, len(set(request.paths) - everything.keys()))


def share(paths: Sequence[Path], shard: int, shards: int) -> list[Path]:
    """Every `shards`-th recording. Neighbours are alike in length, so shards come out even."""
    return list(paths) if shards == 1 else sorted(paths)[shard - 1 :: shards]


def size_of(path: Path) -> int:
    return next(iter(stamp_of(path)), 0)


def _run_here(
    engine: Engine, records: Records, paths: Sequence[Path], starts: Starts, progress: Progress
) -> list[Analysis]:
    def one(path: Path) -> Analysis:
        size, shares = size_of(path), []

        def on_share(share: float) -> None:
            shares.append(share)
            progress(size * share)

        analysis = job.update(engine, records, path, starts, on_share)
        on_share(max(0, 1 - sum(shares)))
        return analysis

    # These threads mostly wait for the engine's. One extra keeps it busy between recordings.
    with ThreadPoolExecutor(engine.workers + 1) as pool:
        try:
            return list(pool.map(one, paths))
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            engine.cancel()
            raise


def _check(engine: Engine, records: Records, request: Request) -> None:
    """Finds, before any audio is read, whatever would stop the results from being written."""
    if unknown := set(request.formats) - set(results.HOST_FORMATS):
        raise UsageError(f"{unknown.pop()!r} is not one of {', '.join(results.HOST_FORMATS)}.")
    if request.starts.start_utc and len(request.paths) > 1:
        raise UsageError(f"--start-time is for one recording, and {len(request.paths)} were given.")
    old = {record.analysis.recording.path: record for record in records.all()}
    _check_unmixed(engine, request, [old[path] for path in old.keys() - set(request.paths)])
    for path in request.paths if "pamguard" in request.formats else ():
        start, remedy = request.starts.of(path)
        if not start and path.is_file() and not (path in old and old[path].analysis.clock_source):
            raise UsageError(f"PAMGuard needs a clock time for {path}, but {remedy}.")
    try:
        records.folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=records.folder).close()
    except OSError as error:
        message = f"Cannot write to {request.out} ({error.strerror}). Give another --out folder."
        raise InputError(message) from error


def _check_unmixed(engine: Engine, request: Request, others: list[Record]) -> None:
    differences = Counter(
        name
        for record in others
        if not record.analysis.error
        for stage, settings in engine.recipe.items()
        for name, value in settings.items()
        if record.settings[stage].get(name) != value
    )
    if differences:
        raise UsageError(
            f"{request.out} holds results for other recordings with a different "
            f"{' and '.join(differences)}. Name those recordings too, or give another --out folder."
        )
