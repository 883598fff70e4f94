"""Following recordings that have been renamed, moved or converted."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from orca_integrations.paths import folded
from orca_plugin.audio.reading import AudioFile
from orca_plugin.audio.stamps import Stamp
from orca_plugin.results.identity import holds, is_sound_of
from orca_plugin.results.records import Record, joined
from orca_plugin.results.store import Store

_MOST_TRIED = 8  # of the namesakes that a file may have grown from


class Moves:
    """Gives each record whose file is gone to the first file that turns up with its sound."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._lock = threading.Lock()
        self._unclaimed = {
            r.key: r for r in records if r.state != "merged" and not r.analysis.error
        }
        self._claims: dict[Path, Record] = {}
        self._index: dict[object, list[str]] = defaultdict(list)
        # Forgotten records come first, so that they are tried last.
        for key, record in sorted(self._unclaimed.items(), key=lambda item: not item[1].state):
            for mark in _marks(record.path, record.sound, None if record.sound else record.stamp):
                self._index[mark].append(key)

    def claim(self, audio: AudioFile, sound: str, stamp: Stamp | None) -> Record | None:
        with self._lock:
            for mark in _marks(audio.path, sound, stamp):
                if audio.path in self._claims:
                    break
                for record in islice(self._gone(mark), _MOST_TRIED):
                    if is_sound_of(record, audio, sound):
                        self._claims[audio.path] = self._unclaimed.pop(record.key)
                        break
            return self._claims.get(audio.path)

    def _gone(self, mark: object) -> Iterator[Record]:
        keys = self._index.get(mark, [])
        for place in reversed(range(len(keys))):
            record = self._unclaimed.get(keys[place])
            if record and (record.state or not holds(record.path, record)):
                yield record
            else:
                self._unclaimed.pop(keys.pop(place), None)


def _marks(path: Path, sound: str, stamp: Stamp | None) -> Iterator[object]:
    """What a recording may be known by, the most telling first."""
    name = folded(path.stem)
    if sound:
        yield from [(sound, name), (sound,)]
    if stamp:
        yield from [(stamp.size, stamp.checksum, name), (stamp.size, stamp.checksum)]
    yield name


def merge_into_copies(store: Store, gone: Iterable[Record]) -> None:
    """A recording whose file is gone lives on in a copy, unless their clock times differ."""
    gone = [record for record in gone if not record.analysis.error]
    keys, forms = {record.key for record in gone}, set(map(_form, gone))
    copies: dict[tuple[str, object], str] = {}
    alike: dict[object, list[Record]] = defaultdict(list)
    for record in store.records.values() if gone else ():
        if record.sound and not record.state and record.key not in keys and _form(record) in forms:
            start = record.analysis.start
            copies[record.sound, start.utc] = copies[record.sound, "any"] = record.key
            alike[_form(record), start.utc or folded(record.path.stem)].append(record)
            alike[_form(record), folded(record.path.stem)].append(record)
    for record in gone:
        marks = record.analysis.start.utc, folded(record.path.stem)
        candidates = (other for mark in marks for other in alike.get((_form(record), mark), ()))
        same = (
            other.sound
            for other in islice(candidates, _MOST_TRIED)
            if _same_scores(store, record, other)
        )
        sound = record.sound or next(same, "")
        start = record.analysis.start
        key = copies.get((sound, start.utc or "any")) or copies.get((sound, None))
        if key:
            copy = store.records[key]
            history = replace(
                copy.history,
                paths=joined(copy.history.paths, record.history.paths, [record.file]),
                sounds=joined(copy.history.sounds, record.history.sounds),
            )
            analysis = (
                copy.analysis if copy.analysis.start.utc else copy.analysis.starting_at(start)
            )
            store.put(replace(copy, analysis=analysis, history=history))
            store.retire(record, "merged")


def _form(record: Record) -> tuple[int, int, int]:
    recording = record.analysis.recording
    return recording.frames, recording.sample_rate, recording.channels


def _same_scores(store: Store, first: Record, second: Record) -> bool:
    """A record of format 1 has no fingerprint, but only the same sound gives the same scores."""
    ours, theirs = (
        stored[0].values if (stored := store.packs.read(r.scores)) else None
        for r in (first, second)
    )
    if ours is None or theirs is None or ours.shape != theirs.shape or np.isnan(ours).all():
        return False
    return np.allclose(ours, theirs, rtol=0.01, atol=0, equal_nan=True)
