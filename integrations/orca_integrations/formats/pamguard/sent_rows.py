"""Keeping our rows in an annotation table true, and leaving the operator's alone.

A table beside it remembers each row as we sent it, and which call it was. A row that is no longer
as we sent it has been changed or deleted by the operator.
"""

import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from orca_integrations import intervals
from orca_integrations.formats.doubt_text import split_doubt
from orca_integrations.formats.pamguard import pamguard_writer
from orca_integrations.formats.pamguard.database import identifier
from orca_integrations.intervals import Interval

SUFFIX = "_orca_sent"

_BOX = ("UTC", "ChannelBitmap", "Duration", "f1", "f2")
_TEXT = ("Label", "Note")
_COPY = "copy of"
_ZONE_STEP_S, _WIDEST_ZONES_S = 900, 26 * 3600

Values = tuple[Any, ...]


class Offer(NamedTuple):
    """An event as a row. It lies at `span` in `origin`, which stays the same from send to send.

    An origin begins with its scope, and a line break if there is more. An event that is not
    `wanted` is sent only in the place of an outdated row.
    """

    cells: Mapping[str, Any]
    origin: str
    span: Interval
    wanted: bool = True
    rejected: bool = False


class _Sent(NamedTuple):
    """`others` has the cells of columns that we do not fill. `row` is None unless it is intact."""

    origin: str
    span: Interval
    box: Values
    text: Values
    others: Values
    row: int | None = None


@dataclass
class Changes:
    """The rows that were added, and how many were removed, already there, or the operator's."""

    added: list[Mapping[str, Any]] = field(default_factory=list)
    removed: int = 0
    present: int = 0
    spared: int = 0


class SentRows:
    """`columns` are those of ours that the annotation table has."""

    def __init__(self, database: sqlite3.Connection, table: str, columns: Sequence[str]) -> None:
        self._database, self._columns = database, columns
        self._table, self._ledger = identifier(table), identifier(table + SUFFIX)
        self._box, self._text = (
            [name for name in names if name in columns] for names in (_BOX, _TEXT)
        )
        ours = {name.lower() for name in (*pamguard_writer.COLUMNS, "UpdateOf")}
        listed = database.execute("SELECT name FROM pragma_table_info(?)", [table])
        self._others = [name for (name,) in listed if name.lower() not in ours]
        database.execute(f"CREATE TABLE IF NOT EXISTS {self._ledger} (origin TEXT, sent TEXT)")

    def update(self, offers: Sequence[Offer], scopes: Collection[str]) -> Changes:
        """The offers have every call of the origins in `scopes`, so other rows of those go."""
        rows = self._rows()
        sent = self._sent(rows)
        sent += self._adopted(offers, rows, {entry.box for entry in sent})
        standing = Counter(self._content(offer) for offer in offers if not offer.rejected)
        rejected = {self._content(offer)[0] for offer in offers if offer.rejected}
        present = Counter(box for box, *_ in rows.values())
        kept, removed = [], []
        for entry in sent:
            standing[entry.box, entry.text] -= 1
            covered = entry.origin.partition("\n")[0] in scopes or entry.box in rejected
            if entry.row is not None and covered and standing[entry.box, entry.text] < 0:
                removed.append(entry)
            else:
                kept.append(entry)
                present[entry.box] += entry.row is not None

        touched = _places(entry for entry in kept if entry.row is None)
        freed, changes = _places(removed), Changes(removed=len(removed))
        lost, new = {entry.box for entry in kept if entry.row is None}, []
        for offer in (offer for offer in offers if not offer.rejected):
            box = self._content(offer)[0]
            place = offer.origin, box[1:-3]
            present[box] -= 1
            if present[box] >= 0:
                changes.present += offer.wanted
            elif intervals.touches(offer.span, touched.get(place, ())) or box in lost:
                changes.spared += offer.wanted
            elif offer.wanted or intervals.touches(offer.span, freed.get(place, ())):
                new.append(offer)
        kept += self._insert(new)
        changes.added = [offer.cells for offer in new]
        ids = ([entry.row] for entry in removed)
        self._database.executemany(f"DELETE FROM {self._table} WHERE Id = ?", ids)
        self._database.execute(f"DELETE FROM {self._ledger} WHERE origin != ?", [_COPY])
        lines = ((entry.origin, json.dumps(entry[1:5])) for entry in kept)
        self._database.executemany(f"INSERT INTO {self._ledger} VALUES (?, ?)", lines)
        return changes

    def mark_as_copy(self, original: str) -> None:
        self._database.execute(f"DELETE FROM {self._ledger} WHERE origin = ?", [_COPY])
        self._database.execute(
            f"INSERT INTO {self._ledger} VALUES (?, ?)", [_COPY, json.dumps(original)]
        )

    def _rows(self, after: float = float("-inf")) -> dict[int, tuple[Values, Values, Values]]:
        names = ", ".join(map(identifier, ["Id", *self._box, *self._text, *self._others]))
        box, text = 1 + len(self._box), 1 + len(self._box) + len(self._text)
        query = f"SELECT {names} FROM {self._table} WHERE Id > ?"
        return {
            row[0]: (
                _plain(row[1:box]),
                _plain(row[box:text]),
                tuple(map(str, filter(None, row[text:]))),
            )
            for row in self._database.execute(query, [after])
        }

    def _content(self, offer: Offer) -> tuple[Values, Values]:
        box, text = (
            _plain(offer.cells[name] for name in names) for names in (self._box, self._text)
        )
        return box, text

    def _sent(self, rows: dict[int, tuple[Values, Values, Values]]) -> list[_Sent]:
        """Takes our intact rows out of `rows`. PAMGuard may have written them under new ids."""
        ids = defaultdict(list)
        for row, content in rows.items():
            ids[content].append(row)
        sent = []
        query = f"SELECT origin, sent FROM {self._ledger} WHERE origin != ?"
        for origin, text in self._database.execute(query, [_COPY]):
            entry = _Sent(origin, *map(tuple, json.loads(text)))  # type: ignore[arg-type]
            if same := ids.get((entry.box, entry.text, entry.others)):
                entry = entry._replace(row=same.pop())
                del rows[entry.row]  # type: ignore[arg-type]
            sent.append(entry)
        return sent

    def _adopted(
        self,
        offers: Sequence[Offer],
        rows: dict[int, tuple[Values, Values, Values]],
        known: set[Values],
    ) -> list[_Sent]:
        """Release 0.1.0 kept no list. Its rows have our notes, and a call's box in some zone."""
        shapes = defaultdict(list)
        for row, (box, text, others) in rows.items():
            if (
                len(text) == 2
                and str(text[1]).startswith("score=")
                and not others
                and box not in known
            ):
                shapes[box[1:]].append(row)
        boxes = {self._content(offer)[0] for offer in offers} if shapes else set()
        adopted = []
        for offer in offers if shapes else ():
            box, text = self._content(offer)
            for row in shapes.get(box[1:], ()):
                if row not in rows or rows[row][1][0] != split_doubt(str(text[0]))[0]:
                    continue
                found = rows[row][0]
                if found == box or (found not in boxes and _is_other_zone(found[0], box[0])):
                    adopted.append(_Sent(offer.origin, offer.span, *rows.pop(row), row))
        # One that has a call's note and lies on it, but has another box, is the operator's.
        notes = defaultdict(list)
        for row in (row for own in shapes.values() for row in own if row in rows):
            notes[rows[row][1][1]].append(row)
        for offer in offers if notes else ():
            box, text = self._content(offer)
            for row in notes.get(text[1], ()):
                if (
                    row in rows
                    and _seconds_apart(rows[row][0][0], box[0]) < offer.span[1] - offer.span[0]
                ):
                    adopted.append(_Sent(offer.origin, offer.span, box, text, rows.pop(row)[2]))
        return adopted

    def _insert(self, offers: Sequence[Offer]) -> list[_Sent]:
        columns, execute = self._columns, self._database.execute
        marks = ",".join("?" * len(columns))
        last = {
            name: execute(f"SELECT max(0 + {name}) FROM {self._table}").fetchone()[0] or 0
            for name in ("Id", "UID")
            if name in columns
        }
        self._database.executemany(
            f"INSERT INTO {self._table} ({', '.join(columns)}) VALUES ({marks})",
            (
                [last[name] + number if name in last else offer.cells[name] for name in columns]
                for number, offer in enumerate(offers, start=1)
            ),
        )
        written = (content for _, content in sorted(self._rows(last["Id"]).items()))
        return [
            _Sent(o.origin, o.span, *content) for o, content in zip(offers, written, strict=True)
        ]


def original_in(database: sqlite3.Connection, tables: Iterable[str]) -> str | None:
    """What `mark_as_copy` was given, if it was ever called."""
    for table in (table for table in tables if table.endswith(SUFFIX)):
        query = f"SELECT sent FROM {identifier(table)} WHERE origin = ?"
        for (text,) in database.execute(query, [_COPY]):
            return str(json.loads(text))
    return None


def _plain(cells: Iterable[Any]) -> Values:
    """PAMGuard keeps milliseconds, and may pad a text when it writes a row again."""
    return tuple(round(c, 3) if isinstance(c, float | int) else str(c or "").strip() for c in cells)


def _places(entries: Iterable[_Sent]) -> dict[object, list[Interval]]:
    spans = defaultdict(list)
    for entry in entries:
        # A box has a channel between its time and its size, if the table has that column.
        spans[entry.origin, entry.box[1:-3]].append(entry.span)
    return {place: intervals.union(own) for place, own in spans.items()}


def _is_other_zone(first: str, second: str) -> bool:
    seconds = _seconds_apart(first, second)
    return seconds <= _WIDEST_ZONES_S and seconds % _ZONE_STEP_S == 0


def _seconds_apart(first: str, second: str) -> float:
    try:
        return abs(datetime.fromisoformat(first) - datetime.fromisoformat(second)).total_seconds()
    except TypeError, ValueError:
        return math.inf
