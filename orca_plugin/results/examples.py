"""A result folder's decided events, as examples to learn from."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from orca_integrations import intervals
from orca_integrations.annotations import ACCEPTED, REJECTED, Event
from orca_integrations.intervals import Interval
from orca_plugin.learning.fitting import Examples
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.records import Record
from orca_plugin.results.verdicts import coincide, index_of, span_of
from orca_plugin.vocabulary import ENCOUNTER_GAP_S

_MOST = 5000  # of each kind. More would only take longer.


class Decided(NamedTuple):
    """The event at `row` of a record. `clock` names what its `time` counts from."""

    clock: tuple[str, str]
    time: float
    record: Record
    row: int
    rejected: bool
    vouched: bool

    @property
    def doubted(self) -> bool:
        return bool(self.record.analysis.events[self.row].doubt)


def decided_events(results: ResultFolder) -> list[Decided]:
    """The events that are wholly accepted or rejected, in order of time. Repeats count once."""
    found = []
    for record, reviewed in zip(results.records, results.counted, strict=True):
        if not (decisions := results.decisions.get(record.key)):
            continue
        parts = index_of([*reviewed.events, *reviewed.rejected])
        calls = index_of(d.event for d in decisions if d.word == ACCEPTED and not d.is_stretch)
        for row, event in enumerate(record.analysis.events):
            span, utc = span_of(event), event.start_utc
            words = {e.decision for e in _on(span, parts.at(span)) if e.channel == event.channel}
            if words in ({ACCEPTED}, {REJECTED}):
                clock = results.sites[record.file], "" if utc else record.file
                vouched = ACCEPTED in words and any(_on(span, calls.at(span)))
                time = utc.timestamp() if utc else event.start_s
                found.append(Decided(clock, time, record, row, REJECTED in words, vouched))
    return sorted(found, key=lambda decided: decided[:2])


def examples_of(results: ResultFolder, decided: Sequence[Decided], version: str) -> Examples | None:
    """Those that have features of this version, if any do. Of very many, an even sample."""
    kinds = defaultdict(list)
    for one, encounter in zip(decided, _encounters(decided), strict=True):
        kinds[one.rejected, one.vouched].append((one, encounter))
    sample = (pair for own in kinds.values() for pair in own[:: -(-len(own) // _MOST)])
    rows = []
    in_order = sorted(sample, key=lambda pair: pair[0][:2])
    for _, own in groupby(in_order, lambda pair: pair[0].record.key):
        pairs = list(own)
        features = results.store.features.read(pairs[0][0].record, version)
        rows += [
            (features[one.row].copy(), one.rejected, one.doubted, one.vouched, encounter)
            for one, encounter in pairs
            if features is not None and features[one.row].any()
        ]
    return Examples(*map(np.array, zip(*rows, strict=True))) if rows else None


def _on(span: Interval, events: Sequence[Event]) -> Iterator[Event]:
    return (event for event in events if coincide(span, span_of(event)))


def _encounters(decided: Sequence[Decided]) -> Iterator[int]:
    """The number of each event's encounter."""
    first = 0
    for _, own in groupby(decided, lambda one: one.clock):
        times = [one.time for one in own]
        starts = [
            start for start, _ in intervals.union((time, time + ENCOUNTER_GAP_S) for time in times)
        ]
        yield from (first + bisect_right(starts, time) for time in times)
        first += len(starts)
