"""The table of each call's measurements."""

import math
from collections.abc import Iterable, Iterator
from itertools import groupby

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_plugin.contours.measurements import SURE, Measurements
from orca_plugin.results.records import Record
from orca_plugin.results.store import Store

MEASURED_COLUMNS = (
    *("site", "file", "channel", "start_s", "end_s", "start_utc", "call_type", "doubt"),
    *Measurements._fields,
)
_UNSURE = [None] * (len(Measurements._fields) - 1)
_DECIMALS = [2 if name.endswith("_s") else 1 for name in Measurements._fields[1:]]


def measured_rows(
    store: Store, calls: Iterable[tuple[str, Record, Event]]
) -> Iterator[list[object]]:
    """A row for each call, which is given with its site and its record. None is an empty cell."""
    for _, run in groupby(calls, lambda call: call[1].key):
        sites, (record, *_), events = zip(*run, strict=True)
        measured = store.traces.rows(record, events)["measurements"].tolist()
        for site, e, (sureness, *values) in zip(sites, events, measured, strict=True):
            yield [
                *(site, e.file, e.channel, round(e.start_s, 3), round(e.end_s, 3)),
                *(e.start_utc and clock.iso(e.start_utc), e.call_type, e.doubt),
                _cell(math.floor(100 * sureness) / 100 if sureness > 0 else sureness, 2),
                *(map(_cell, values, _DECIMALS, strict=True) if sureness >= SURE else _UNSURE),
            ]


def _cell(value: float, decimals: int) -> float | None:
    return None if math.isnan(value) else round(value, decimals)
