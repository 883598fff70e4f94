"""Remembering which events `convert` put in a table, when a filter left others out.

If that table is later given as corrections, the events that it never had were not deleted.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from orca_integrations.annotations import Event
from orca_integrations.files import write_whole
from orca_plugin.results import journal, paths

_FOLDER = paths.RECORDS / "exports"


class Export(NamedTuple):
    """`events` go by the keys of their recordings."""

    tables: Collection[str]
    events: Mapping[str, list[Event]]


def remember(folder: Path, tables: Iterable[Path], events: Iterable[tuple[str, Event]]) -> None:
    """A folder that cannot be written is passed over. It cannot take decisions either."""
    boxes = [[key, event.start_s, event.end_s, event.channel] for key, event in events]
    text = json.dumps([[str(table.resolve()) for table in tables], boxes])
    with suppress(OSError):
        write_whole(folder / _FOLDER / f"{journal.unique_name()}.json", text)


def exports_of(folder: Path) -> Iterator[Export]:
    """The newest come first."""
    for file in sorted((folder / _FOLDER).glob("*.json"), reverse=True):
        with suppress(OSError, TypeError, ValueError):
            (tables, boxes), events = json.loads(file.read_bytes()), dict[str, list[Event]]()
            for key, start, end, channel in boxes:
                events.setdefault(key, []).append(Event(start, end, channel=channel))
            yield Export(tables, events)
