"""Converting annotations between Raven, Audacity, PAMGuard, CSV and DataFrames."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError, UsageError
from orca_integrations.files import write_whole
from orca_integrations.filters import Filter
from orca_integrations.formats import dataframe
from orca_integrations.formats.dataframe import from_dataframe
from orca_integrations.formats.registry import Format, format_named
from orca_integrations.formats.writing import STANDARD_STREAM, Target
from orca_integrations.notes import counted, log_notes
from orca_integrations.options import PathLike, TableOptions, paths_in
from orca_integrations.paths import output_stems
from orca_integrations.recordings.timeline import Timeline
from orca_plugin.exchange.loading import Annotations, Loaded

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Conversion", "convert", "from_dataframe", "read_annotations", "to_dataframe"]


@dataclass(frozen=True)
class Conversion:
    """How many events went into which files, notes for the user, and why any input failed."""

    events: int
    files: list[Path]
    notes: list[str]
    failures: list[str]


def read_annotations(annotations: Annotations, **options: Any) -> list[Event]:
    """The events in files or folders of any format. Options are as for `convert`.

    A file that cannot be read raises InputError. Losses and assumptions are logged as warnings,
    and other notes at level INFO.
    """
    loaded = _load(annotations, format_named("csv"), options)
    loaded.check()
    log_notes(loaded.summary())
    return loaded.merged()


def to_dataframe(events: Annotations) -> pd.DataFrame:
    """A row for each event, with the columns of `detections.csv` and any that pass through.

    It takes events, analyses, or anything else that `read_annotations` reads.
    """
    return dataframe.to_dataframe(Loaded(events, TableOptions(), keep_log=True).merged())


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
    form, path = format_named(to), Path(out)
    if isinstance(annotations, Iterator):
        annotations = list(annotations)
    split = split or _means_folder(out, annotations)
    if split and (path == STANDARD_STREAM or path.is_file()):
        raise UsageError(f"A table for each recording needs a folder, and {path} is not one.")

    loaded = _load(annotations, form, options, path)
    if not loaded.sources:
        loaded.check()
    if form.in_recording and any(event.clock_only for event in loaded.events()):
        raise UsageError(
            f"The events have clock times, and {to.title()} needs times in a recording. Give "
            "--audio (with --timezone), or --start-time for one recording."
        )
    if unplaced := sum(event.unplaced for event in loaded.events()):
        loaded.notes[
            f"The times of {counted(unplaced)} run over a sequence of files. For times within "
            "each file, give --audio."
        ] += 1
    files: dict[Path, bytes] = {}
    for table, events in _tables(loaded, path, form, split).items():
        end_to_end = (
            form.in_recording and not split and _runs_end_to_end(events, to, loaded.timeline)
        )
        written = form.write(events, Target(table, loaded.timeline, end_to_end, not no_bands))
        files |= {
            file: "".join(text).encode(errors="replace") for file, text in written.files.items()
        }
        loaded.notes.update(written.notes)
    loaded.notes.update(form.losses(loaded.events(), loaded.timeline, not no_bands))

    if path == STANDARD_STREAM:
        sys.stdout.buffer.write(files[path])
        sys.stdout.buffer.flush()
        if len(files) > 1:
            loaded.notes["The list or import file is written only when the table is a file."] += 1
        files = {}
    _check_free(files, force)
    for file, data in files.items():
        write_whole(file, data)
    if form.in_recording and loaded.filtered:
        loaded.remember_export(files)
    return Conversion(len(loaded.events()), list(files), loaded.summary(), loaded.failures)


def _load(
    annotations: Annotations, form: Format, options: dict[str, Any], out: Path | None = None
) -> Loaded:
    only = Filter.take_from(options)
    loaded = Loaded(
        annotations,
        TableOptions(**options),
        keep_log=form.holds_decisions,
        keep_outside=not form.in_recording,
        skip=out,
    )
    if form.holds_clock_times or only.since or only.before:
        loaded.add_clock_times()
    loaded.choose(only)
    return loaded


def _means_folder(out: PathLike, annotations: Any) -> bool:
    path = Path(out)
    if path.is_dir() or os.fspath(out).endswith(("/", os.sep)):
        return True
    items = annotations if isinstance(annotations, list | tuple | set) else [annotations]
    given = paths_in(item for item in items if isinstance(item, str | os.PathLike))
    many = len(given) > 1 or any(item.is_dir() for item in given)
    return many and not path.suffix and path != STANDARD_STREAM and not path.exists()


def _tables(loaded: Loaded, out: Path, form: Format, split: bool) -> dict[Path, list[Event]]:
    if not split:
        return {out: loaded.merged()}
    groups = loaded.by_recording()
    stems = output_stems(groups)
    return {out / (stems[path] + form.suffix): events for path, events in groups.items()}


def _runs_end_to_end(events: Sequence[Event], to: str, timeline: Timeline) -> bool:
    """Whether times must run over a sequence. A Raven table that had such times keeps them."""
    if len({event.file for event in events}) > 1:
        return True
    if to == "audacity":
        return False
    if timeline.recordings:
        return len(timeline.recordings) > 1
    return any(event.sequence_s is not None for event in events)


def _check_free(files: Mapping[Path, bytes], force: bool) -> None:
    """A file that is already what it would become is no obstacle, so a stopped run can carry on."""
    for path, data in files.items():
        if path.exists() and not path.is_file():
            raise UsageError(f"{path} is not a plain file. Name one, or - for standard output.")
        if path.exists() and not force and path.read_bytes() != data:
            raise InputError(f"{path} exists, so nothing was written. Give --force to replace it.")
