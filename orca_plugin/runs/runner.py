"""Running the engine over many recordings, into a result folder."""

import errno
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from orca_integrations.errors import InputError, UsageError
from orca_plugin.analysis import Analysis
from orca_plugin.audio.reading import UNDECODABLE
from orca_plugin.audio.start_times import Starts
from orca_plugin.engine import Engine
from orca_plugin.inference.runtime import Device
from orca_plugin.results import tables
from orca_plugin.results.checksums import Ledger
from orca_plugin.results.old_stamps import stamp_of, status_of
from orca_plugin.results.records import Record, Records
from orca_plugin.runs import job
from orca_plugin.runs.threads import in_threads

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
    worker_device: Device = "auto"  # of the scheduler's workers


@dataclass(frozen=True)
class Summary:
    """`analyses` are this run's. `kept` are the tables that were edited, and so not replaced."""

    analyses: list[Analysis]
    formats: set[str]
    kept: list[Path]
    waiting: int  # recordings that other shards have yet to finish; the tables wait for them
    reused: int  # recordings that an earlier run had finished
    changed: int  # recordings that are no longer the files that an earlier run analysed


def run(engine: Engine, request: Request, progress: Progress = float) -> Summary:
    records, paths = Records(request.out), share(request.paths, *request.shard)
    of_other_shards = set(request.paths).difference(paths)
    old = records.all(skip=of_other_shards)
    _check_options(request, paths, old)
    with _writing(request.out):
        records.folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=records.folder).close()
        _follow_moves(records, old, paths)
        _check_unmixed(engine, request, (old[path] for path in old.keys() - set(paths)))
        new = _update(engine, records, request, {path: old.get(path) for path in paths}, progress)
        waiting = sum(
            not job.is_done(engine, records.read(path), path) and path.exists()
            for path in of_other_shards
        )
        formats, kept = (set(), []) if waiting else _gather(engine, records, request, new)
    before = [(old[r.path], r) for r in new if r.path in old and not r.analysis.error]
    reused = sum(a.stamp == b.stamp and a.settings == b.settings for a, b in before)
    changed = sum(a.stamp != b.stamp and not a.analysis.error for a, b in before)
    return Summary([record.analysis for record in new], formats, kept, waiting, reused, changed)


def share(paths: Sequence[Path], shard: int, shards: int) -> list[Path]:
    """Every `shards`-th recording. Neighbours are alike in length, so shards come out even."""
    return list(paths) if shards == 1 else sorted(paths)[shard - 1 :: shards]


def size_of(path: Path) -> int:
    return next(iter(status_of(path)), 0)


def _update(
    engine: Engine,
    records: Records,
    request: Request,
    old: dict[Path, Record | None],
    progress: Progress,
) -> list[Record]:
    new = {}
    if request.scheduler:
        from orca_plugin.runs import cluster

        left = [
            path
            for path, record in old.items()
            if not record or record.analysis.error or not job.is_done(engine, record, path)
        ]
        where = request.scheduler, request.worker_device
        for record in cluster.run(*where, engine, records, left, request.starts):
            new[record.path] = record
            progress(size_of(record.path))

    def here(path: Path) -> Record:
        size, shares = size_of(path), []

        def on_share(share: float) -> None:
            shares.append(share)
            progress(size * share)

        record = job.update(engine, records, path, request.starts, old[path], on_share)
        on_share(max(0, 1 - sum(shares)))
        return record

    # These threads mostly wait for the engine's. One extra keeps it busy between recordings.
    left = [path for path in old if path not in new]
    new.update(zip(left, in_threads(here, left, engine.workers + 1, engine.cancel), strict=True))
    return [new[path] for path in old]


def _gather(
    engine: Engine, records: Records, request: Request, ours: list[Record]
) -> tuple[set[str], list[Path]]:
    """Writes the tables of the whole folder. Returns its formats, and the tables it spared."""
    with FileLock(records.folder / "tables.lock"):
        everything = {record.path: record for record in ours}
        others = records.all(skip=(record.path for record in ours if record.stamp))
        # Another run may have begun since the first check.
        _check_unmixed(engine, request, (r for r in others.values() if r.path not in everything))
        for path, record in others.items():
            if record.settings == engine.recipe or path not in everything:
                everything[path] = record
        for path in _mended(everything) - set(request.paths):
            records.remove(everything.pop(path).path)
        ledger = Ledger(request.out)
        ledger.formats |= {*(request.formats or tables.HOST_FORMATS)}
        ledger.formats |= {"scores"} if request.scores else set()
        in_order = [everything[path] for path in sorted(everything)]
        texts = tables.tables(engine, records, in_order, ledger.formats)
        return ledger.formats, ledger.write(texts, request.force)


def _mended(records: dict[Path, Record]) -> set[Path]:
    """The files that failed, and have since been deleted or converted to another format."""
    failed = {path for path, record in records.items() if record.analysis.error}
    read = {path.with_suffix("") for path in records.keys() - failed} if failed else set()
    return {
        p for p in failed if p.with_suffix("") in read or (p.parent.is_dir() and not p.exists())
    }


def _follow_moves(records: Records, old: dict[Path, Record], paths: Sequence[Path]) -> None:
    """A recording that has moved, or whose drive has a new letter, keeps its one record."""
    unclaimed = {(path.name, *old[path].stamp): path for path in old.keys() - set(paths)}
    names = {name for name, *_ in unclaimed}
    for path in paths:
        if path.name in names and path not in old:
            before = unclaimed.pop((path.name, *stamp_of(path)), None)
            if before and not before.exists():
                old[path] = records.move(old.pop(before), path)


@contextmanager
def _writing(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = "Close any program that has it open, or give another --out folder."
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            remedy = "Make room. The same command then carries on where it stopped."
        cause = error.strerror or error
        raise InputError(f"Cannot write to {error.filename or out} ({cause}). {remedy}") from error


def _check_options(request: Request, paths: Sequence[Path], old: dict[Path, Record]) -> None:
    """Finds, before any audio is read, whatever would stop the results from being written."""
    if unknown := set(request.formats) - set(tables.HOST_FORMATS):
        raise UsageError(f"{unknown.pop()!r} is not one of {', '.join(tables.HOST_FORMATS)}.")
    request.starts.check(request.paths)
    for path in paths if "pamguard" in request.formats else ():
        start = job.start_of(path, request.starts, old.get(path))
        if not start.utc and size_of(path) and path.suffix.lower() not in UNDECODABLE:
            raise UsageError(f"PAMGuard needs a clock time for {path}, but {start.remedy}.")


def _check_unmixed(engine: Engine, request: Request, others: Iterable[Record]) -> None:
    differences = dict.fromkeys(
        name
        for record in others
        if record.settings != engine.recipe and not record.analysis.error
        for stage, settings in engine.recipe.items()
        for name, value in settings.items()
        if record.settings[stage].get(name) != value
    )
    if differences:
        raise UsageError(
            f"{request.out} holds results for other recordings with a different "
            f"{' and '.join(differences)}. Name those recordings too, or give another --out folder."
        )
