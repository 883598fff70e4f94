"""The audio behind a result folder, which may have moved or changed since it was analysed."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from orca_integrations.annotations import Event
from orca_plugin.audio.discovery import find_audio
from orca_plugin.results.old_stamps import stamp_of
from orca_plugin.results.records import Record


class Sources:
    """Knows recordings by name and content. `folders` are where to look for any that have moved."""

    def __init__(self, records: Iterable[Record], folders: Sequence[Path] = ()) -> None:
        self._marks = {str(record.path): _mark(record.path, record.stamp) for record in records}
        self._copies = defaultdict(list)
        for path in find_audio(folders):
            self._copies[path.name].append(path.absolute())
        self.find = cache(self._find)

    def _find(self, file: str) -> Path | None:
        """Where a recording is now, unless it is lost or no longer the same."""
        if file not in self._marks:
            return None
        places = [Path(file), *self._copies.get(Path(file).name, ())]
        return next((p for p in places if _mark(p, stamp_of(p)) == self._marks[file]), None)

    def identity(self, event: Event) -> str:
        """The same only for the same box and score in the same recording, wherever that lies.

        It starts with a letter so that a spreadsheet does not take it for a number.
        """
        box = event.start_s, event.end_s, event.low_hz, event.high_hz, event.channel
        numbers = (f"{number or 0:.3f}" for number in (*box, event.score))
        text = "\0".join([self._marks.get(event.file, event.file), event.label, *numbers])
        return "d" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


def _mark(path: Path, stamp: list[int]) -> str:
    """Without the time of change, which copying may alter."""
    return f"{path.name} {stamp[:1] + stamp[2:]}"
