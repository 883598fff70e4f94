"""A record: all that a result folder knows of one recording, and its form as a line of text."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields, make_dataclass, replace
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, Self

from orca_integrations.annotations import Event, Recording
from orca_integrations.memo import Memo
from orca_plugin.analysis import Analysis
from orca_plugin.audio.stamps import Stamp
from orca_plugin.audio.start_times import Start

# A forgotten record still tells whose decisions are whose. A merged one lives on in another.
State = Literal["", "forgotten", "merged"]

_measures = attrgetter(
    *("start_s", "end_s", "label", "channel", "low_hz", "high_hz", "score", "call_type"),
    "call_type_score",
)
# A year's events share few different numbers and words, so each is kept once.
_shared = Memo(str).__getitem__
_parse = json.JSONDecoder(parse_float=Memo(float).__getitem__).decode
_dump = json.JSONEncoder(separators=(",", ":")).encode


@dataclass(frozen=True)
class Setup:
    """How a recording was analysed. `settings` is `Engine.recipe`, and `run` is for people.

    `blur_s` is how far an event may reach past its sound, because windows overlap.
    """

    settings: dict[str, dict[str, Any]]
    run: dict[str, str]
    blur_s: float = 0.0


@dataclass(frozen=True, slots=True)
class History:
    """The paths and fingerprints that a recording has had, and when it came into the folder.

    `late` has the start, the end and the time of finding of each event that the first analysis
    did not find. These times are seconds since 1970.
    """

    added: int = 0
    paths: Sequence[str] = ()
    sounds: Sequence[str] = ()
    late: Sequence[Sequence[float]] = ()


@dataclass(frozen=True, slots=True)
class Record:
    """`key` stays with a recording wherever it moves, and each change raises `revision`.

    `sound` is its fingerprint. `scores`, `features` and `traces` say where its scores, and its
    events' features and traces, are stored. `clock_options` are the time zone and the name pattern
    that its start was last read with.
    """

    analysis: Analysis
    setup: Setup
    stamp: Stamp | None
    sound: str = ""
    scores: str = ""
    clock_options: tuple[str | None, str | None] | None = None
    history: History = History()
    key: str = ""
    revision: int = 0
    state: State = ""
    features: str = ""
    traces: str = ""

    @property
    def path(self) -> Path:
        return self.analysis.recording.path

    @property
    def file(self) -> str:
        return str(self.analysis.recording.path)

    def moved_to(self, path: Path) -> Self:
        if str(path) == self.file:
            return self
        analysis = replace(
            self.analysis,
            recording=replace(self.analysis.recording, path=path),
            events=[replace(event, file=str(path)) for event in self.analysis.events],
        )
        history = replace(self.history, paths=joined(self.history.paths, [self.file]))
        return replace(self, analysis=analysis, history=history)


def joined(*lists: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names if name))


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def digest_of_all(texts: Iterable[str]) -> str:
    hashed = hashlib.sha256()
    for text in texts:
        hashed.update(f"{text}\n".encode(errors="replace"))
    return hashed.hexdigest()[:16]


def place_of(path: str | Path) -> str:
    """A path as this system compares it. Sorted, these come folder by folder."""
    return os.path.normcase(path).replace(os.sep, "\0")


def encode(record: Record) -> str:
    analysis, history = record.analysis, record.history
    recording, start = analysis.recording, analysis.start
    facts = [
        *(record.file, recording.sample_rate, recording.frames, recording.channels),
        [start.utc and start.utc.isoformat(), start.source, start.remedy, start.zone],
        *(start.pauses, start.notes, analysis.analysed, analysis.notes, analysis.error),
        *(record.stamp, record.sound, record.scores, record.clock_options, record.state),
        [history.added, history.paths, history.sounds, history.late],
        list(map(_box, analysis.events)),
        *_without_empty_end(record.features, record.traces),
    ]
    return f"{record.key}\t{record.revision}\t{_dump(facts)}\t{_dump(vars(record.setup))}"


def decode(line: str, paths: Mapping[str, Path] | None = None) -> Record:
    """`paths` are used in place of equal new ones, which saves memory."""
    key, revision, facts, setup = line.split("\t")
    file, rate, frames, channels, clock, pauses, remarks, analysed, *rest = _parse(facts)
    notes, error, stamp, sound, scores, options, state, history, boxes, *parts = rest
    utc, pauses = clock[0] and datetime.fromisoformat(clock[0]), tuple(map(tuple, pauses))
    start = _start(utc, *map(_shared, clock[1:]), pauses, tuple(remarks))
    recording = _recording(
        (paths and paths.get(file)) or Path(file), rate, frames, channels, utc, pauses
    )
    analysed, notes = _lists[tuple(map(tuple, analysed))], _lists[tuple(notes)]
    return _record(
        _analysis(recording, events_of(boxes, recording), analysed, notes, start, error),
        _setups[setup],
        stamp and Stamp(*stamp),
        sound,
        scores,
        options and _tuples[tuple(options)],
        History(*history) if any(history[1:]) else _unchanged_since[history[0]],
        key,
        int(revision),
        state,
        *parts,
    )


def _box(event: Event) -> tuple[Any, ...]:
    """An event as it is stored. Its doubt and its likeliest types come last, if it has any."""
    likeliest = "\t".join(f"{name} {chance:g}" for name, chance in event.likeliest_types)
    return *_measures(event), *_without_empty_end(event.doubt, likeliest)


def _without_empty_end(first: str, second: str) -> tuple[str, ...]:
    return (first, second) if second else (first,) if first else ()


def _last_fields(doubt: str, likeliest: str = "") -> tuple[object, ...]:
    """Those of an event that follow its clock time."""
    types = tuple(map(_chances.__getitem__, likeliest.split("\t"))) if likeliest else ()
    return None, None, False, None, _shared(doubt), types


def _chance(text: str) -> tuple[str, float]:
    name, _, chance = text.rpartition(" ")
    return name, float(chance)


def encode_events(events: Iterable[Event]) -> str:
    return _dump(list(map(_box, events)))


def events_of(boxes: Iterable[Sequence[Any]], recording: Recording) -> list[Event]:
    file, utc_at = str(recording.path), recording.utc_at
    return [
        _event(
            start,
            end,
            _shared(label),
            file,
            channel,
            low,
            high,
            score,
            _shared(kind),
            kind_score,
            utc_at(start),
            *(_last_fields(*more) if more else ()),
        )
        for start, end, label, channel, low, high, score, kind, kind_score, *more in boxes
    ]


def _quick[T](frozen: type[T]) -> Callable[..., T]:
    """A constructor for a frozen dataclass with slots, in a third of the time of its own.

    It fills a class that has the same slots and is not frozen, and then changes the class.
    """
    own = fields(frozen)  # type: ignore[arg-type]
    slots = [(f.name, f.type, None if f.default is MISSING else f.default) for f in own]
    draft = make_dataclass(frozen.__name__, slots, slots=True)

    def make(*values: object) -> T:
        made: T = draft(*values)
        made.__class__ = frozen
        return made

    return make


_event, _recording, _start = _quick(Event), _quick(Recording), _quick(Start)
_analysis, _record = _quick(Analysis), _quick(Record)
_chances = Memo(_chance)
_setups = Memo(lambda text: Setup(**json.loads(text)))
_lists, _tuples, _unchanged_since = Memo[list[Any]](list), Memo[Any](tuple), Memo(History)
