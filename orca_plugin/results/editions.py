"""What the tables have said of each recording, each time that they were written.

A corrected table is compared with the edition that it came from. Each entry also holds a second
copy of its record, which stands in if the first is damaged.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from orca_integrations.annotations import Event
from orca_plugin.results import journal
from orca_plugin.results.records import Record, decode, encode, encode_events, events_of

FILE = "editions.log"


class Entry(NamedTuple):
    """`content` is a digest of all that the recording's rows were made from."""

    edition: int
    content: str
    boxes: str
    line: str

    @property
    def key(self) -> str:
        return self.line[: self.line.index("\t")]

    @property
    def revision(self) -> int:
        return int(self.line.split("\t", 2)[1])

    def published(self) -> tuple[Record, list[Event]]:
        """The record, and the events that the tables had after the decisions of that time."""
        record = decode(self.line)
        if not self.boxes:
            return record, record.analysis.events
        return record, events_of(json.loads(self.boxes), record.analysis.recording)


def entries(folder: Path) -> Iterator[Entry]:
    for line in journal.read(folder / FILE):
        edition, content, boxes, record = line.split("\t", 3)
        yield Entry(int(edition), content, boxes, record)


def publish(folder: Path, rows: Iterable[tuple[Record, Sequence[Event], str]]) -> int:
    """Takes each record with its events and its content. Returns the edition that has them all."""
    edition, known = 0, {}
    for entry in entries(folder):
        edition, known[entry.key] = max(edition, entry.edition), entry.content
    changed = [row for row in rows if known.get(row[0].key) != row[2]]
    journal.append(
        folder / FILE,
        (
            f"{edition + 1}\t{content}\t"
            f"{'' if events is record.analysis.events else encode_events(events)}\t{encode(record)}"
            for record, events, content in changed
        ),
    )
    return edition + bool(changed)
