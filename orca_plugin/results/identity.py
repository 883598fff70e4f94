"""Telling whether a file holds the recording that a record is about."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from orca_integrations.errors import InputError
from orca_integrations.paths import folded
from orca_plugin.audio.discovery import find_audio
from orca_plugin.audio.fingerprint import fingerprint
from orca_plugin.audio.reading import AudioFile
from orca_plugin.audio.stamps import Stamp, stamp_of
from orca_plugin.results.records import Record


def same_bytes(first: Stamp | None, second: Stamp | None) -> bool:
    """Whether two stamps agree apart from the time of change, which copying may alter."""
    return bool(first and second and (first.size, first.checksum) == (second.size, second.checksum))


def is_sound_of(record: Record, audio: AudioFile, sound: str) -> bool:
    """Whether audio with the fingerprint `sound` is the recording, or what that has grown into.

    A record of format 1 has no fingerprint. It goes by its stamp, or by a file beside it that
    differs only in its format.
    """
    known = record.analysis.recording
    if record.sound:
        grown = known.frames < audio.frames
        return record.sound == (fingerprint(audio, known.frames) if grown else sound)
    converted = audio.path != known.path and audio.path.with_suffix("") == known.path.with_suffix(
        ""
    )
    return (converted and audio.frames == known.frames) or same_bytes(
        record.stamp, stamp_of(audio.path)
    )


def holds(path: Path, record: Record) -> bool:
    """Whether the recording can be read at this path."""
    if (stamp := stamp_of(path)) is None or stamp == record.stamp:
        return stamp is not None
    try:
        with AudioFile(path) as audio:
            return is_sound_of(record, audio, fingerprint(audio))
    except InputError, OSError:
        return False


class AudioFinder:
    """Finds recordings where their records say, or else among the files and folders in `places`."""

    def __init__(self, places: Iterable[Path] = ()) -> None:
        self._files = [path.absolute() for path in find_audio(places)]
        self._named = defaultdict(list)
        for path in self._files:
            self._named[folded(path.stem)].append(path)
        self._found: dict[str, Path | None] = {}

    def find(self, record: Record) -> Path | None:
        if not self._found.get(record.key):  # a drive may have been connected since
            named = (record.path, *self._named.get(folded(record.path.stem), ()))
            found = next((path for path in named if holds(path, record)), None)
            self._found[record.key] = found or self._by_sound.get(record.sound)
        return self._found[record.key]

    @cached_property
    def _by_sound(self) -> dict[str, Path]:
        found = {}
        for path in self._files:
            try:
                with AudioFile(path) as audio:
                    found[fingerprint(audio)] = path
            except InputError, OSError:
                continue
        return found
