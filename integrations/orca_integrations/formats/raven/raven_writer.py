"""Writing Raven selection tables."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count, repeat
from operator import attrgetter
from pathlib import Path

from orca_integrations import clock
from orca_integrations.annotations import Event, Recording
from orca_integrations.formats.writing import (
    STANDARD_STREAM,
    Target,
    Written,
    band_columns,
    band_losses,
    column,
    file_column,
    sequence_time,
)
from orca_integrations.notes import Caution, counted
from orca_integrations.paths import file_name, path_parts
from orca_integrations.recordings.timeline import Timeline
from orca_integrations.tabular.spreadsheet import (
    distinct,
    extra_cells,
    extra_names,
    joined_lines,
    one_line,
    rounded,
)

FILE_COLUMN = "Begin File"
DURATION_COLUMN = "Delta Time (s)"

BeginTime = Callable[[Event], float]  # an event's time in the sound or sequence that Raven shows

_IN_FILE = attrgetter("start_s")
_SOUNDS = (".wav", ".aif", ".aiff", ".aifc", ".flac", ".mp3")
_LEADING = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
    *("Low Freq (Hz)", "High Freq (Hz)"),
)


def write(events: Sequence[Event], target: Target) -> Written:
    timeline = target.timeline
    if not target.end_to_end:
        return Written({target.path: lines(events, timeline.recordings)})
    if not timeline.recordings:
        return Written({target.path: lines(events, {}, sequence_time(events, timeline))})
    written = Written({})
    for path, sequence in sequences(target.path, timeline).items():
        sounds = sequence.recordings
        own = events if sequence is timeline else [e for e in events if e.file in sounds]
        written.files[path] = lines(own, sounds, sequence.sequence_s)
        written.files[list_path(path)] = list_lines(sequence)
    written.notes.append(
        f"The table runs over {counted(len(timeline.recordings), 'recording')} end to end. In "
        "Raven, open it as a sound selection table, or first open the listed sounds."
    )
    if len(written.files) > 2:
        written.notes.append("Each sample rate and number of channels has a table of its own.")
    return written


def losses(events: Sequence[Event], timeline: Timeline, bands: bool) -> Iterator[str]:
    yield from band_losses(events, timeline)
    cells = (cell for event in events if event.extra for _, cell in event.extra.items())
    if any(text != one_line(text) for text in ("".join({e.label for e in events}), *cells)):
        yield Caution("Tabs and line breaks within texts became spaces.")


def can_open(recording: Recording) -> bool:
    return str(recording.path).lower().endswith(_SOUNDS)


def list_path(table: Path) -> Path:
    """The list of sounds that goes with a table over a sequence."""
    return table.with_suffix(".list.txt")


def list_lines(timeline: Timeline) -> Iterator[str]:
    return (f"{_listed(recording.path)}\n" for recording in timeline.recordings.values())


def lines(
    events: Sequence[Event], recordings: Mapping[str, Recording], begin_s: BeginTime = _IN_FILE
) -> Iterator[str]:
    layout = TableLayout(events)
    yield layout.header
    yield from layout.rows(events, 1, recordings, begin_s)


class TableLayout:
    """The columns of a table that is to hold these events."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._ours = [t for t, cells in _COLUMNS.items() if t == "Annotation" or any(cells(events))]
        extras = extra_names(events)
        # PAMGuard's importer of Raven tables fails on a row whose last cell is empty.
        last: Iterable[object] = (
            _extra(events, extras[-1:]) if extras else _COLUMNS[self._ours[-1]](events)
        )
        if not extras and self._ours[-1] == "Start UTC":
            last = (event.start_utc for event in events)  # which is quicker than its text
        self._closing = [] if all(last) else [DURATION_COLUMN]
        self._extras = [name for name in extras if name not in self._closing]
        titles = distinct([*_LEADING, *self._ours, *self._extras, *self._closing])
        self.header = "\t".join(map(_cell, titles)) + "\n"

    def rows(
        self,
        events: Sequence[Event],
        first: int,
        recordings: Mapping[str, Recording],
        begin_s: BeginTime,
    ) -> Iterator[str]:
        """Selections count from `first`."""

        def times(event: Event) -> str:
            begin = begin_s(event)
            return f"{begin:.6f}\t{begin + (event.end_s - event.start_s):.6f}"

        columns: list[Iterable[str]] = [
            map(str, count(first)),
            repeat("Spectrogram 1"),
            column(events, lambda channel: str(channel or 1), "channel"),
            map(times, events),
            *band_columns(events, recordings, str),
            *(_COLUMNS[title](events) for title in self._ours),
        ]
        if self._extras:
            columns.append(_extra(events, self._extras))
        if self._closing:
            given = zip(_extra(events, self._closing), events, strict=True)
            columns.append(cell or _seconds(event.duration_s) for cell, event in given)
        return joined_lines(columns, "\t")


def sequences(table: Path, timeline: Timeline) -> dict[Path, Timeline]:
    """Raven plays a sequence as one sound, so its files must agree in sample rate and channels.

    Sounds that it cannot open are kept apart too. The commonest kind gets the name `table`.
    """
    kinds = defaultdict(list)
    for recording in timeline.recordings.values():
        kinds[recording.sample_rate, recording.channels, can_open(recording)].append(recording)
    if len(kinds) < 2 or table == STANDARD_STREAM:
        return {table: timeline}
    name, dot, endings = table.name.partition(".")
    commonest, *others = sorted(kinds, key=lambda kind: (not kind[2], -len(kinds[kind])))
    tables = {table: Timeline(kinds[commonest])}
    for rate, channels, opens in others:
        kind = f"{rate}Hz-{channels}ch" + ("" if opens else "-to-convert")
        tables[table.with_name(f"{name}.{kind}{dot}{endings}")] = Timeline(
            kinds[rate, channels, opens]
        )
    return tables


def _listed(path: Path) -> str:
    return one_line(str(path if path.is_absolute() else path.resolve()))


def _extra(events: Sequence[Event], names: Sequence[str]) -> Iterator[str]:
    return ("\t".join(map(_cell, extra_cells(event, names))) for event in events)


def _cell(text: str) -> str:
    """Raven does not quote, but other readers would take a leading `"` for a quotation."""
    text = one_line(text)
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text


def _file_name(file: str) -> str:
    return _cell(file_name(file))


def _full_path(file: str) -> str:
    """Where Raven is to look for a sound. A bare name that is not found here gives no path."""
    if file and not file.startswith(("/", "\\")) and file[1:2] != ":":
        return _found(file, Path.cwd())
    return _cell(file)


@lru_cache(maxsize=8192)
def _found(file: str, folder: Path) -> str:
    try:
        return _cell(str((folder / file).resolve(strict=True)))
    except OSError:
        return _cell(file) if len(path_parts(file)) > 1 else ""


def _offsets(events: Sequence[Event]) -> Iterator[str]:
    pairs = zip(events, column(events, _seconds, "start_s"), strict=True)
    return (event.file and offset for event, offset in pairs)


def _score(score: float | None) -> str:
    return "" if score is None else str(rounded(score))


_seconds = "{:.6f}".format

# The cells of each of our columns. One with no value is left out.
_COLUMNS: dict[str, Callable[[Sequence[Event]], Iterator[str]]] = {
    FILE_COLUMN: lambda events: file_column(events, _file_name),
    "Begin Path": lambda events: file_column(events, _full_path),
    "File Offset (s)": _offsets,
    "Annotation": lambda events: column(events, _cell, "label"),
    "Score": lambda events: column(events, _score, "score"),
    "Call Type": lambda events: column(events, _cell, "call_type"),
    "Call Type Score": lambda events: column(events, _score, "call_type_score"),
    "Start UTC": lambda events: (clock.iso(e.start_utc) if e.start_utc else "" for e in events),
    "Doubt": lambda events: column(events, _cell, "doubt"),
}
