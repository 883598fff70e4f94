"""The stored traces of each recording's events, so that calls are named again without the audio.

A part is a header, a row for each event, and then the call-type model's names as JSON.
"""

import json
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_plugin.contours.measurements import Measurements
from orca_plugin.contours.shapes import SHAPE
from orca_plugin.naming.name import Name, Trace
from orca_plugin.results.packs import Packs
from orca_plugin.results.records import Record
from orca_plugin.results.verdicts import EDGE_S

FORMAT_VERSION = 1

Rows = NDArray[np.void]
ROW = np.dtype(
    [
        ("channel", "<i4"),
        ("start_s", "<f8"),
        ("shape", SHAPE),
        ("measurements", "<f8", len(Measurements._fields)),
    ]
)
_HEADER = struct.Struct("<2q")  # the format's version, and the number of events


class TracePacks(Packs):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, ".traces")

    def write(self, events: Sequence[Event], traces: Sequence[Trace]) -> str:
        pairs = zip(events, traces, strict=True)
        rows = np.array([(*_place(e), t.shape, t.measurements) for e, t in pairs], ROW)
        names = json.dumps([trace.name for trace in traces]).encode()
        return self.add(_HEADER.pack(FORMAT_VERSION, len(rows)) + rows.tobytes() + names)

    def rows(self, record: Record, events: Sequence[Event]) -> Rows:
        """A `shape` and `measurements` for each event. One that has no trace gets blank ones.

        An event that review or another channel has changed takes the first trace that it holds.
        """
        stored, _ = self._read(record)
        indices, blank = _indices(stored, events), np.zeros(1, ROW)
        blank["measurements"] = np.nan
        starts = stored["measurements"][:, Measurements._fields.index("call_start_s")]
        for number, event in enumerate(events):
            if indices[number] < 0:
                held = (starts >= event.start_s - EDGE_S) & (starts < event.end_s)
                own = np.flatnonzero(held & (stored["channel"] == (event.channel or 1)))
                indices[number] = int(own[0]) if len(own) else -1
        return np.concatenate([stored, blank])[np.array(indices, int)]

    def traces(self, record: Record) -> list[Trace] | None:
        """Those of a record's events, if every one is stored."""
        stored, text = self._read(record)
        if -1 in (indices := _indices(stored, record.analysis.events)):
            return None
        names = json.loads(text)
        return [
            Trace(
                stored["shape"][i],
                Measurements(*stored["measurements"][i].tolist()),
                _name(*names[i]),
            )
            for i in indices
        ]

    def _read(self, record: Record) -> tuple[Rows, bytes]:
        if not (data := self.part(record.traces)):
            return np.zeros(0, ROW), b"[]"
        version, count = _HEADER.unpack_from(data)
        if version > FORMAT_VERSION:
            raise InputError(f"{self.folder} has traces from a newer orca-plugin. Upgrade.")
        rows = np.frombuffer(data, ROW, count, _HEADER.size)
        return rows, data[_HEADER.size + rows.nbytes :]


def _place(event: Event) -> tuple[int, float]:
    return event.channel or 1, event.start_s


def _indices(rows: Rows, events: Sequence[Event]) -> list[int]:
    """A trace is of the call with which an event begins, so the same start finds it."""
    places = zip(rows["channel"].tolist(), rows["start_s"].tolist(), strict=True)
    index = {place: number for number, place in enumerate(places)}
    return [index.get(_place(event), -1) for event in events]


def _name(call_type: str, score: float | None, likeliest: list[tuple[str, float]]) -> Name:
    return Name(call_type, score, tuple((name, chance) for name, chance in likeliest))
