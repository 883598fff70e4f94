"""The stored features of each recording's events, from which `learn` works without the audio.

A part is a header, each event's channel, start and end, and then its features.
"""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from orca_integrations.annotations import Event
from orca_integrations.intervals import SpanIndex
from orca_plugin.audio.reading import Floats
from orca_plugin.learning.features import Features, compact
from orca_plugin.results.packs import Packs
from orca_plugin.results.records import Record
from orca_plugin.results.verdicts import coincide, span_of

_HEADER = struct.Struct("<32s2q")  # the features' version, then the numbers of events and features


class FeaturePacks(Packs):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, ".features")

    def write(
        self, version: str, events: Sequence[Event], features: Sequence[Floats | None]
    ) -> str:
        rows, boxes = compact(features), np.array(list(map(_box, events)), "<f8")
        header = _HEADER.pack(version.encode(), *rows.shape)
        return self.add(header + boxes.tobytes() + rows.tobytes())

    def read(self, record: Record, version: str) -> Features | None:
        """A row for each of a record's events. None unless features of this version are stored.

        Events that a new threshold found without the audio take those of the old ones under them.
        """
        if not (data := self.part(record.features)):
            return None
        stored, count, width = _HEADER.unpack_from(data)
        if stored.rstrip(b"\0") != version.encode():
            return None
        boxes = np.frombuffer(data, "<f8", 3 * count, _HEADER.size).reshape(count, 3).tolist()
        rows = np.frombuffer(data, np.int8, offset=_HEADER.size + 24 * count).reshape(count, width)
        events = record.analysis.events
        if boxes == list(map(_box, events)):
            return rows
        old = SpanIndex(range(count), lambda i: (boxes[i][1], boxes[i][2]))
        taken = np.zeros((len(events), width), np.int8)
        for row, event in zip(taken, events, strict=True):
            near = (i for i in old.at(span_of(event)) if boxes[i][0] == (event.channel or 1))
            if under := [i for i in near if coincide(tuple(boxes[i][1:]), span_of(event))]:
                row[:] = rows[under].max(0)
        return taken


def _box(event: Event) -> list[float]:
    return [event.channel or 1, event.start_s, event.end_s]
