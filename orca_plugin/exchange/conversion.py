"""Converting annotations between Raven, Audacity, PAMGuard, CSV and DataFrames."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.files import write_whole
from orca_integrations.filters import Filter
from orca_integrations.formats import writing
from orca_integrations.formats.dataframe import from_dataframe, to_dataframe
from orca_integrations.formats.reading import find_annotations
from orca_integrations.loading import STANDARD_STREAM, AnnotationSet
from orca_integrations.notes import counted, log_notes
from orca_integrations.options import PathLike, TableOptions
from orca_integrations.paths import output_stems
from orca_integrations.source import Source

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Conversion", "convert", "from_dataframe", "read_annotations", "to_dataframe"]

Annotations: TypeAlias = "PathLike | Iterable[PathLike] | Iterable[Event] | pd.DataFrame"


@dataclass(frozen=True)
class Conversion:
    """How many events went into which files, notes for the user, and why any input failed."""

    events: int
    files: list[Path]
    notes: list[str]
    failures: list[str]


def read_annotations(annotations: Annotations, **options: Any) -> list[Event]:
    """The events in files or folders of any format. Options are as for `convert`.

    A file that cannot be read raises InputError. Notes are logged at level INFO.
    """
    only = Filter.take_from(options)
    batch = read_batch(_listed(annotations), "csv", TableOptions(**options), None, only)
    if batch.failures:
        raise InputError("\n".join(batch.failures))
    log_notes(batch.summary())
    return batch.merged()


def convert(
    annotations: Annotations,
    out: PathLike,
    to: str,
    *,
    split: bool = False,
    no_bands: bool = False,
    force: bool = False,
    **options: Any,
) -> Conversion:
    """Write files, folders, events or a DataFrame as `raven`, `audacity`, `pamguard` or `csv`.

    `out` is a file for one table, or a folder for a table for each recording. Options have the
    command's names, as in `min_score=0.5`. If only some files can be read, those are converted
    and the rest are listed in `failures`; if none can, InputError is raised.
    """
    if to not in writing.SUFFIXES:
        raise UsageError(f"{to!r} is not a format. Choose from {', '.join(writing.SUFFIXES)}.")
    only = Filter.take_from(options)
    settings, given, path = TableOptions(**options), _listed(annotations), Path(out)
    split = split or _means_folder(out, given)
    if split and (path == STANDARD_STREAM or path.is_file()):
        raise UsageError(f"A table for each recording needs a folder, and {path} is not one.")

    batch = read_batch(given, to, settings, path, only)
    if not batch.sources:
        raise InputError("\n".join(batch.failures))
    bands = not no_bands
    texts: dict[Path, str] = {}
    for table, events in _tables(batch, path, to, split).items():
        written = writing.write(events, to, table, batch.timeline, not split, bands)
        texts.update(written.texts)
        batch.notes.update(written.notes)
    batch.notes.update(writing.losses(batch.events(), to, batch.timeline, bands))

    if path == STANDARD_STREAM:
        sys.stdout.buffer.write(texts[path].encode(errors="replace"))
        sys.stdout.buffer.flush()
        if len(texts) > 1:
            batch.notes["The list or import file is written only when the table is a file."] += 1
        texts = {}
    _check_free(texts, force)
    for file, text in texts.items():
        write_whole(file, text)
    return Conversion(len(batch.events()), list(texts), batch.summary(), batch.failures)


def _listed(annotations: Annotations) -> list[Any]:
    """Paths, or else one DataFrame or one list of events."""
    if isinstance(annotations, str | os.PathLike):
        return [Path(annotations)]
    if hasattr(annotations, "columns"):
        return [annotations]
    items: list[Any] = list(annotations)
    return (
        [Source("events", items)]
        if all(isinstance(item, Event) for item in items)
        else list(map(Path, items))
    )


def _means_folder(out: PathLike, given: list[Any]) -> bool:
    path = Path(out)
    if path.is_dir() or os.fspath(out).endswith(("/", os.sep)):
        return True
    many = len(given) > 1 or any(isinstance(item, Path) and item.is_dir() for item in given)
    return many and not path.suffix and path != STANDARD_STREAM and not path.exists()


def read_batch(
    given: list[Any],
    to: str,
    options: TableOptions,
    out: Path | None = None,
    only: Filter = Filter(),  # noqa: B008
) -> AnnotationSet:
    inputs = given
    if isinstance(given[0], Path):
        inputs = find_annotations(given, skip=out)
        if not inputs:
            raise InputError(f"There are no annotation files in {', '.join(map(str, given))}.")
    recordings: list[Recording] = []
    failures: list[str] = []
    if options.audio:
        from orca_plugin.audio.discovery import probe_all

        recordings, failures = probe_all(options)
    batch = AnnotationSet(inputs, recordings, options, to in ("csv", "pamguard"))
    batch.failures += failures
    for source in batch.sources:
        source.events = [
            replace(e, decision=e.extra["decision"].lower())
            if e.extra and "decision" in e.extra
            else e
            for e in source.events
        ]
    if (
        to != "csv"
        and (out or to != "raven")
        and (n := batch.keep(lambda event: event.decision != "rejected"))
    ):
        batch.notes[f"Left out {counted(n)} that a reviewer rejected."] += 1
    if to != "audacity":
        batch.add_clock_times()
    if only:
        events = batch.events()
        batch.notes.update(only.notes(events, len(events) - batch.keep(only.test({}))))
    return batch


def _tables(batch: AnnotationSet, out: Path, to: str, split: bool) -> dict[Path, list[Event]]:
    if not split:
        return {out: batch.merged()}
    groups = batch.by_recording()
    stems = output_stems(groups)
    return {out / (stems[path] + writing.SUFFIXES[to]): events for path, events in groups.items()}


def _check_free(paths: Iterable[Path], force: bool) -> None:
    for path in paths:
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} is not a plain file. Name one, or - for standard output.")
        if path.exists() and not force:
            raise InputError(f"{path} exists, so nothing was written. Give --force to replace it.")
