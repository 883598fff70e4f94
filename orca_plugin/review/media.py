"""The picture and the sound of each call in a report."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_plugin.audio.previews import View, picture, sound
from orca_plugin.audio.reading import AudioFile
from orca_plugin.audio.spectrogram import TOP_HZ
from orca_plugin.audio.stamps import stamp_of
from orca_plugin.inference.runtime import usable_cores
from orca_plugin.results import version_1
from orca_plugin.results.records import Record, digest
from orca_plugin.survey.site import Call

FOLDER = Path("report")
# The second is MP3, under a name that `detect` does not take for a recording.
TYPES = {".jpg": "image/jpeg", ".mpga": "audio/mpeg"}

_CONTEXT_S, _SHORTEST_S, _LONGEST_S = 0.6, 3.0, 120.0
_opening = threading.Lock()


def view_of(call: Call) -> View:
    """What is shown around a call. A very long one is shown from its start."""
    event, recording = call.event, call.record.analysis.recording
    seconds = min(max(event.duration_s + 2 * _CONTEXT_S, _SHORTEST_S), _LONGEST_S)
    start = event.start_s - max(_CONTEXT_S, (seconds - event.duration_s) / 2)
    start = max(0, min(start, recording.duration_s - seconds))
    top_hz = min(max(TOP_HZ, event.high_hz or 0), recording.sample_rate / 2)
    return View(round(start, 3), round(min(start + seconds, recording.duration_s), 3), top_hz)


def files(call: Call) -> list[Path]:
    """Within the result folder. No one folder gets more than a 256th of them."""
    name = digest(call.record.sound or call.record.key, view_of(call), call.event.channel)
    return [FOLDER / name[:2] / (name + suffix) for suffix in TYPES]


def make(
    folder: Path,
    calls: Sequence[Call],
    find: Callable[[Record], Path | None],
    progress: Callable[[float], object],
) -> set[str]:
    """Makes what is missing, where the audio can be read. Returns the ids that have both files."""

    def one(call: Call) -> bool:
        paths, event = [folder / file for file in files(call)], call.event
        _take_over(folder, call, paths)
        if not all(path.exists() for path in paths) and (source := find(call.record)):
            with suppress(InputError, OSError):
                what = opened(source), view_of(call), event.channel or 1
                for path, content in zip(paths, (picture(*what), sound(*what)), strict=True):
                    write_whole(path, content)
        return all(path.exists() for path in paths)

    ready = set()
    with ThreadPoolExecutor(usable_cores()) as pool:
        for call, done in zip(calls, pool.map(one, calls), strict=True):
            ready.update([call.id] if done else [])
            progress(1 / len(calls))
    _opened.cache_clear()
    return ready


def opened(path: Path) -> AudioFile:
    """The last few stay open, because opening an MP3 reads all of it."""
    with _opening:
        return _opened(path, stamp_of(path))


@lru_cache(4)
def _opened(path: Path, stamp: object) -> AudioFile:
    return AudioFile(path)


def _take_over(folder: Path, call: Call, paths: Sequence[Path]) -> None:
    """Renames the files that a folder of format 1 has for a call, whose audio may be gone."""
    for name in version_1.identities(call.record, call.event):
        for path in paths:
            if (old := folder / FOLDER / name[1:3] / (name + path.suffix)).exists():
                path.parent.mkdir(exist_ok=True)
                old.replace(path)
