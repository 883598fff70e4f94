"""Checking our clock times against PAMGuard's log of the recordings that it read."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.errors import InputError, UsageError
from orca_integrations.formats.pamguard.pamguard_writer import LONGEST_TEXT
from orca_integrations.paths import folded, path_parts

TABLE = "Sound_Acquisition"

_LOGGED_SLACK_S = 0.1
_DERIVED_SLACK_S = 2.0  # PAMGuard's clock trails its count of samples by a block or so


class _Start(NamedTuple):
    utc: datetime
    slack_s: float


def check_starts(database: sqlite3.Connection, name: str, events: Iterable[Event]) -> int:
    """Stops if a recording starts at another time in the log. Returns how many were compared."""
    ours: dict[str, dict[str, datetime]] = defaultdict(dict)
    for event in {event.file: event for event in events}.values():
        if event.file and event.start_utc and not event.clock_only:
            ours[_key(event.file)][event.file] = event.start_utc - timedelta(seconds=event.start_s)
    theirs = defaultdict(list)
    for key, start in _starts(database):
        if key in ours:
            theirs[key].append(start)
    for key, starts in theirs.items():
        # A file may have been read again from its middle, or have a namesake in another folder.
        excess, file, logged = min(
            (abs((start.utc - utc).total_seconds()) - start.slack_s, file, start.utc)
            for file, utc in ours[key].items()
            for start in starts
        )
        if excess > 0:
            raise InputError(
                f"{name} has {path_parts(file)[-1]} start at {clock.iso(logged)}, which is "
                f"{_offset(logged - ours[key][file])} the detections have it, so the boxes would "
                "be misplaced. Give the detections PAMGuard's --timezone or --start-time. If "
                "PAMGuard's log is what is wrong, give --ignore-offset."
            )
    return len(theirs)


def _key(file: str) -> str:
    return folded(path_parts(file)[-1][:LONGEST_TEXT].strip())


def _starts(database: sqlite3.Connection) -> Iterator[tuple[str, _Start]]:
    """When each file began. A `NextFile` row has the computer's time, so a later row must tell."""
    cursor = database.execute(f"SELECT * FROM {TABLE} ORDER BY rowid")
    columns = [column[0].lower() for column in cursor.description]
    current, first_sample = "", 0
    for cells in cursor:
        row: dict[str, Any] = dict(zip(columns, cells, strict=True))
        file = _key(str(row.get("systemname") or "").strip() or str(row.get("systemtype")))
        status = str(row.get("status")).strip()
        try:
            samples = (row.get("gigasamples") or 0) * 10**9 + (row.get("samples") or 0)
            utc = clock.parse_time(str(row.get("utc")), UTC)
            if status == "Start":
                current = ""
                yield file, _Start(utc, _LOGGED_SLACK_S)
            elif status == "NextFile":
                current, first_sample = file, samples
            elif file == current and samples >= first_sample:
                elapsed = timedelta(seconds=(samples - first_sample) / row["samplerate"])
                yield file, _Start(utc - elapsed, _DERIVED_SLACK_S)
        except UsageError, TypeError, KeyError, ArithmeticError:
            continue  # a row without a readable time says nothing either way


def _offset(difference: timedelta) -> str:
    hours, rest = divmod(round(abs(difference.total_seconds()), 3), 3600)
    parts = zip((hours, *divmod(rest, 60)), ("h", "min", "s"), strict=True)
    size = " ".join(f"{number:.7g} {unit}" for number, unit in parts if number)
    return f"{size} {'later' if difference > timedelta() else 'earlier'} than"
