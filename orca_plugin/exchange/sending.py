"""Choosing what to send to a host program, from a result folder or from annotation files."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from orca_integrations.annotations import Event, Recording, by_file, merge_channels
from orca_integrations.errors import InputError, UsageError
from orca_integrations.filters import Filter
from orca_integrations.notes import counted
from orca_integrations.options import TableOptions
from orca_integrations.paths import folded, path_parts
from orca_integrations.source import Source
from orca_plugin.exchange.conversion import read_batch
from orca_plugin.results import decisions, host_tables, records
from orca_plugin.review.sources import Sources
from orca_plugin.review.survey import Call


@dataclass(frozen=True)
class Parcel:
    """The events to send, the recordings as far as they are known, and notes for the user."""

    events: list[Event]
    recordings: Mapping[str, Recording]
    notes: list[str]

    def timed(self, skip_others: bool) -> list[Event]:
        """The events that have a clock time. Any other is an error, unless it is to be skipped."""
        untimed = [event for event in self.events if not event.start_utc]
        if untimed and not skip_others:
            where = untimed[0].file and f", the first in {untimed[0].file}"
            raise UsageError(
                f"PAMGuard needs clock times, and there is none for {counted(len(untimed))}"
                f"{where}. Give --timezone if the recordings' names hold their start times, or "
                "--start-time for one recording; for a result folder, give them to detect. "
                "--skip-untimed sends the rest."
            )
        return [event for event in self.events if event.start_utc]

    def of_recording(self, name: str | None) -> tuple[str, list[Event]]:
        """One recording's file and events. Without a name, there must be only one."""
        if any(event.clock_only or event.unplaced for event in self.events):
            raise UsageError("The events' places in the recordings are unknown. Give --audio.")
        groups = by_file(self.events)
        groups |= {file: [] for file in self.recordings if file not in groups}
        files = [file for file in groups if groups[file]]
        if name and set(groups) - {""}:
            files = [file for file in groups if _is_called(file, name)]
            if not files:
                raise UsageError(f"{name} is not among the recordings. {_choose(groups)}")
        if len(files) > 1:
            raise UsageError(
                f"Audacity takes one recording of these {len(files)}. {_choose(files)}"
            )
        return (files[0], groups[files[0]]) if files else (next(iter(groups), ""), [])


def gather(
    source: Path,
    to: str,
    options: TableOptions,
    decided: Path | None = None,
    only: Filter = Filter(),  # noqa: B008
) -> Parcel:
    """The events that stand. `decided` is a decisions file, by default the result folder's own."""
    reading = replace(options, rename=None)
    is_results = (source / records.FOLDER).is_dir()
    parcel = _results(source, reading) if is_results else _annotations(source, to, reading)
    folder = source.parent if source.name == host_tables.CSV.name else source
    if (folder / records.FOLDER).is_dir() and (decided or (folder / decisions.FILE).exists()):
        parcel = _reviewed(parcel, folder, decided or folder / decisions.FILE)
    elif decided:
        raise UsageError(f"--decisions needs a result folder. Give one, or send {decided} itself.")
    chosen = read_batch(
        [Source("events", parcel.events)],
        "audacity",
        TableOptions(rename=options.rename),
        None,
        only,
    )
    return Parcel(chosen.events(), parcel.recordings, parcel.notes + chosen.summary())


def _results(folder: Path, options: TableOptions) -> Parcel:
    if options != TableOptions():
        raise UsageError(
            f"{folder} is a result folder, which knows its own audio and times. To change its "
            "clock times, run detect again with --timezone or --start-time."
        )
    analyses = [analysis for analysis in records.read_results(folder) if not analysis.error]
    events = [event for analysis in analyses for event in analysis.events]
    return Parcel(events, {str(a.recording.path): a.recording for a in analyses}, [])


def _annotations(source: Path, to: str, options: TableOptions) -> Parcel:
    batch = read_batch([source], to, options)
    if batch.failures:
        raise InputError("\n".join(batch.failures))
    events, timeline = batch.merged(), batch.timeline
    if to == "audacity":
        events = [piece for event in events for piece in timeline.pieces(event)]
    else:
        events = list(map(timeline.with_gaps, events))
    return Parcel(events, timeline.recordings, batch.summary())


def _reviewed(parcel: Parcel, folder: Path, path: Path) -> Parcel:
    """A decision is on a call, and holds for its events in every channel."""
    sources = Sources(records.read_records(folder), ())
    decided, standing, applied = decisions.read_decisions(folder, path, sources), [], set()
    for event, call in _with_calls(parcel.events):
        key = sources.identity(call)
        reviewed = Call(key, event, decided.get(key))
        applied.add(key)
        if reviewed.verdict != decisions.REJECTED:
            standing.append(reviewed.event)
    notes = [f"Left out {counted(len(parcel.events) - len(standing))} that {path} rejects."]
    if strays := len(decided.keys() - applied):
        notes.append(f"{path} has {counted(strays, 'decision')} on detections that are not here.")
    return Parcel(standing, parcel.recordings, parcel.notes + notes)


def _with_calls(events: list[Event]) -> Iterator[tuple[Event, Event]]:
    """Each event, and the call across channels that it is part of."""
    calls = defaultdict(list)
    for call in merge_channels(events):
        calls[call.file, call.label].append(call)
    for event in events:
        begun = calls[event.file, event.label]
        yield event, begun[bisect_right(begun, event.start_s, key=lambda call: call.start_s) - 1]


def _is_called(file: str, name: str) -> bool:
    """Whether `name` is the file's path, or the end of it."""
    parts, ending = (path_parts(folded(text)) for text in (file, name))
    return parts[-len(ending) :] == ending or file == str(Path(name).resolve())


def _choose(files: Collection[str]) -> str:
    listed = "".join(f"\n  {file}" for file in [*islice(files, 5), *["..."] * (len(files) > 5)])
    return f"Give --recording a file's name, or the end of its path:{listed}"
