"""Taking stock of an archive from its headers and names, without analysing it."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from orca_integrations import filename_times
from orca_integrations.annotations import Recording
from orca_integrations.errors import InputError
from orca_integrations.recordings.timeline import CLOCK_SLIP_S
from orca_plugin.analysis import analyse, shortcomings
from orca_plugin.audio.reading import AudioFile, why_unreadable
from orca_plugin.audio.start_times import Starts
from orca_plugin.engine import Engine
from orca_plugin.runs.threads import in_threads

_DATED_FOLDERS = re.compile(r"/(19|20)\d\d([-_./]?\d\d){0,2}$")
_TRIAL_S = 1.0  # how long to spend on timing the engine, at least
_LONGEST_EXCERPT_S = 256


@dataclass(frozen=True)
class Item:
    """`clock` is the source of the recording's clock time, or else how to get one."""

    recording: Recording
    clock: str = ""
    notes: Sequence[str] = ()
    error: str = ""


class Step(NamedTuple):
    """From the end of one recording to the start of the next. An overlap is negative."""

    before: Recording
    after: Recording
    seconds: float


def inspect(engine: Engine, path: Path, starts: Starts) -> Item:
    try:
        with AudioFile(path) as audio:
            engine.channels(audio.channels)
            start = starts.of(path)
            recording = Recording(
                path, audio.sample_rate, audio.frames, audio.channels, start.utc, start.pauses
            )
            return Item(
                recording,
                start.source or start.remedy,
                [*shortcomings(engine, audio), *start.notes],
            )
    except (InputError, OSError) as error:
        return Item(Recording(path, 0, 0, 0), error=why_unreadable(path, error))


def breaks(recordings: Iterable[Recording]) -> Iterator[Step]:
    """The gaps and overlaps between each recorder's files. Times in names need no zone for this.

    One recorder's files share a folder, dated ones aside, and their names begin alike.
    """
    recorders: dict[tuple[str, str], list[tuple[float, Recording]]] = defaultdict(list)
    for recording in recordings:
        name = recording.path.name
        if (stamp := filename_times.stamp_in(name)) and (start := _nominal_start(recording)):
            folder = _DATED_FOLDERS.sub("", recording.path.parent.as_posix())
            recorders[folder, name[: stamp.start()]].append((start.timestamp(), recording))
    for timed in recorders.values():
        (start_s, last), *later = sorted(timed, key=lambda pair: pair[0])
        end_s = start_s + last.duration_s
        for start_s, recording in later:
            if abs(start_s - end_s) > CLOCK_SLIP_S:
                yield Step(last, recording, max(start_s - end_s, -recording.duration_s))
            if start_s + recording.duration_s > end_s:
                end_s, last = start_s + recording.duration_s, recording


def _nominal_start(recording: Recording) -> datetime | None:
    return recording.start_utc or filename_times.start_from_name(recording.path.name, UTC)


def expected_seconds(engine: Engine, recordings: Sequence[Recording]) -> float:
    """How long `detect` will take, from the time that it takes over excerpts of the archive."""
    lowest = engine.model.metadata.lowest_sample_rate
    recordings = [r for r in recordings if r.frames and r.sample_rate >= lowest]
    if not recordings:
        return 0.0
    count = 2 * engine.workers
    sample = [recordings[(2 * i + 1) * len(recordings) // (2 * count)] for i in range(count)]

    def work(recording: Recording, seconds: float) -> float:
        return min(seconds, recording.duration_s) * len(engine.channels(recording.channels))

    def excerpt(recording: Recording) -> None:
        with suppress(InputError, OSError), AudioFile(recording.path) as audio:
            audio.frames = min(audio.frames, seconds * audio.sample_rate)
            analyse(engine, audio, engine.score(audio))

    seconds, spent = 1, 0.0
    while spent < _TRIAL_S and seconds < _LONGEST_EXCERPT_S:
        seconds, began = 4 * seconds, time.perf_counter()
        in_threads(excerpt, sample, engine.workers + 1, engine.cancel)
        spent = time.perf_counter() - began
    total = sum(work(recording, recording.duration_s) for recording in recordings)
    return spent * total / sum(work(recording, seconds) for recording in sample)
