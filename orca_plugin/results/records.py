"""A record: all that a result folder knows of one recording, and its form as a line of text."""

import hashlib
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, Self

from orca_integrations.annotations import Event, Recording
from orca_plugin.analysis import Analysis
from orca_plugin.audio.stamps import Stamp
from orca_plugin.audio.start_times import Start

# A forgotten record still tells whose decisions are whose. A merged one lives on in another.
State = Literal["", "forgotten", "merged"]

_box = attrgetter(
    *("start_s", "end_s", "label", "channel", "low_hz", "high_hz", "score", "call_type"),
    "call_type_score",
)
# A year's events share few different numbers and words, so each is kept once.
_shared = lru_cache(maxsize=2**16)(str)
_parse = json.JSONDecoder(parse_float=lru_cache(maxsize=2**16)(float)).decode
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

    `sound` is its fingerprint, and `scores` says where its scores are stored. `clock_options`
    are the time zone and the name pattern that its start was last read with.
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
    ]
    return f"{record.key}\t{record.revision}\t{_dump(facts)}\t{_dump(vars(record.setup))}"


def decode(line: str) -> Record:
    key, revision, facts, setup = line.split("\t")
    file, rate, frames, channels, clock, pauses, remarks, analysed, *rest = _parse(facts)
    notes, error, stamp, sound, scores, options, state, history, boxes = rest
    utc, pauses = clock[0] and datetime.fromisoformat(clock[0]), tuple(map(tuple, pauses))
    start = Start(
        utc, _shared(clock[1]), _shared(clock[2]), _shared(clock[3]), pauses, tuple(remarks)
    )
    recording = Recording(Path(file), rate, frames, channels, utc, pauses)
    events = events_of(boxes, recording)
    return Record(
        Analysis(recording, events, list(map(tuple, analysed)), notes, start, error),
        _setup(setup),
        stamp and Stamp(*stamp),
        sound,
        scores,
        options and _options(*options),
        History(*history) if any(history[1:]) else _unchanged_since(history[0]),
        key,
        int(revision),
        state,
    )


def encode_events(events: Iterable[Event]) -> str:
    return _dump(list(map(_box, events)))


def events_of(boxes: Iterable[Sequence[Any]], recording: Recording) -> list[Event]:
    file, utc_at = str(recording.path), recording.utc_at
    return [
        Event(
            *(start, end, _shared(label), file, channel, low, high, score),
            *(_shared(call_type), type_score, utc_at(start)),
        )
        for start, end, label, channel, low, high, score, call_type, type_score in boxes
    ]


@lru_cache
def _setup(text: str) -> Setup:
    return Setup(**json.loads(text))


@lru_cache
def _options(zone: str | None, pattern: str | None) -> tuple[str | None, str | None]:
    return zone, pattern


@lru_cache
def _unchanged_since(added: int) -> History:
    return History(added)
