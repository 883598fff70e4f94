"""Writing a table over all the recordings in parts, so that unchanged parts can be copied."""

import io
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from orca_integrations.annotations import Event
from orca_integrations.files import write_whole
from orca_plugin.analysis import Analysis
from orca_plugin.results import paths
from orca_plugin.results.records import digest_of_all

_MEAN_PART = 128  # recordings


class Rows(Protocol):
    def __call__(self, events: Sequence[Event], first: int) -> Iterable[str]:
        """The events' lines. `first` is the number of the first one in the whole table."""


@dataclass(frozen=True)
class Parts:
    """`content_of` gives a text that changes whenever a recording's events do.

    An index in `records` has the place and the checksum of each part of a table's last version.
    Without a `folder`, nothing is copied and no index is written.
    """

    folder: Path | None = None
    content_of: Callable[[Analysis], str] = lambda _: ""

    def text(
        self,
        name: Path,
        header: str,
        analyses: Sequence[Analysis],
        rows: Rows,
        in_order: bool = False,
    ) -> Iterator[str]:
        """With `in_order`, a row also depends on all the recordings that come before it."""
        yield header
        if self.folder is None:
            yield from rows(events=[event for a in analyses for event in a.events], first=1)
            return
        table, index = self.folder / name, self.folder / paths.RECORDS / f"{name}.parts"
        known, places = _read_index(index), []
        offset, first, before = len(header.encode()), 1, header
        with table.open("rb") if known and table.exists() else io.BytesIO() as old:
            for contents, events in self._parts(analyses):
                part = digest_of_all([before, *contents])
                at, size, checksum = known.get(part, (0, 0, -1))
                old.seek(at)
                if zlib.crc32(data := old.read(size)) != checksum:
                    data = "".join(rows(events=events, first=first)).encode(errors="replace")
                places.append([part, offset, len(data), zlib.crc32(data)])
                offset, first = offset + len(data), first + len(events)
                before = part if in_order else before
                yield from data.decode().splitlines(keepends=True)
        write_whole(index, json.dumps(places))

    def _parts(self, analyses: Iterable[Analysis]) -> Iterator[tuple[list[str], list[Event]]]:
        """Where a part ends depends on its last recording alone, so a new one changes one part."""
        contents: list[str] = []
        events: list[Event] = []
        for analysis in analyses:
            contents.append(content := self.content_of(analysis))
            events += analysis.events
            if zlib.crc32(content.encode(errors="replace")) % _MEAN_PART == 0:
                yield contents, events
                contents, events = [], []
        yield contents, events


def _read_index(index: Path) -> dict[str, tuple[int, int, int]]:
    with suppress(OSError, TypeError, ValueError):
        parts = json.loads(index.read_bytes())
        return {
            part: (abs(int(at)), abs(int(size)), checksum) for part, at, size, checksum in parts
        }
    return {}
