"""A site's calls and effort, in arrays, so that a year can be counted again in a moment.

All of a site lies on one axis of *site time*. That is seconds since 1970 for recordings with a
clock time. The others follow far later, one by one, a day apart.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from orca_integrations import intervals
from orca_integrations.annotations import ACCEPTED, REJECTED, Event, Recording, merge_channels
from orca_integrations.intervals import Interval
from orca_integrations.memo import Memo
from orca_plugin import presence
from orca_plugin.analysis import Analysis
from orca_plugin.presence import RANKS, Flags
from orca_plugin.results.records import Record, digest

UNTIMED_S = 1e11
_APART_S = 86_400

Indices = NDArray[np.intp]
# `owner` is the place of a call's recording, and `rank` that of its status. `type` and `doubt` are
# places in `Site.words`, and are 0 for none. `present` says that a person confirmed its stretch.
_ROW = np.dtype(
    [
        *((name, "f8") for name in ("start", "end", "score")),
        *((name, "i4") for name in ("owner", "type", "doubt")),
        ("rank", "i1"),
        *((name, "?") for name in ("accepted", "rejected", "present", "disputed", "recheck")),
    ],
    align=True,
)


class Recorded(NamedTuple):
    """A recording's analysis, with what its review says besides. Intervals are in the file."""

    analysis: Analysis
    record: Record | None = None
    present: Sequence[Interval] = ()
    disputed: Sequence[Interval] = ()
    recheck: Sequence[Interval] = ()


@dataclass(frozen=True, slots=True)
class Call:
    """`event` has the decisions applied. A call to `recheck` is newer than its rejection."""

    event: Event
    record: Record
    site: Site
    owner: int
    at: float
    status: presence.Status
    recheck: bool
    disputed: bool

    @property
    def id(self) -> str:
        """It starts with a letter so that a spreadsheet does not take it for a number."""
        event, record = self.event, self.record
        return "c" + digest(record.key, round(event.start_s, 3), round(event.end_s, 3), event.label)

    @property
    def verdict(self) -> str:
        """Accepted, rejected, or empty while a reviewer is unsure or two disagree."""
        return decision if (decision := self.event.decision) in (ACCEPTED, REJECTED) else ""


class Piece(NamedTuple):
    """Seconds `first_s` to `stop_s` of a recording, which begin at a site time."""

    owner: int
    first_s: float
    stop_s: float
    at: float


class Site:
    """`rows` and `events` have the calls in order of time, with the rejected ones."""

    def __init__(self, name: str, recorded: list[Recorded]) -> None:
        self.name, self.recorded, self.words = name, recorded, [""]
        self._codes: Memo[int] = Memo(self._new_word)
        self._codes[""] = 0
        self.origins = np.fromiter(_origins(r.analysis.recording for r in recorded), float)
        self.rows, self.events = self._gathered(range(len(recorded)))
        self._judge(-np.inf, np.inf)

    def update(self, changed: Mapping[int, Recorded]) -> None:
        """Takes new analyses of some of its recordings, by their places."""
        for owner, recorded in changed.items():
            self.recorded[owner] = recorded
        owners = list(changed)
        first, last = self.origins[owners].min(), self.ends[owners].max()
        near = self.between(first - 1, last + 1)
        kept = ~np.isin(self.rows["owner"][near], owners)
        rows, events = self._gathered(owners)
        rows, events = (
            np.append(self.rows[near][kept], rows),
            np.append(self.events[near][kept], events),
        )
        order = np.lexsort([rows["end"], rows["start"]])
        if len(rows) == near.stop - near.start:
            self.rows[near], self.events[near] = rows[order], events[order]
        else:
            self.rows, self.events = (
                np.concatenate([old[: near.start], new[order], old[near.stop :]])
                for old, new in ((self.rows, rows), (self.events, events))
            )
        self._judge(first, last)

    def between(self, start: float, end: float) -> slice:
        """The calls that start in a stretch of site time."""
        return slice(*self.rows["start"].searchsorted([start, end]).tolist())

    def call(self, index: int) -> Call:
        row = self.rows[index]
        record, status = self.recorded[row["owner"]].record, presence.STATUSES[row["rank"]]
        assert record
        facts = (
            int(row["owner"]),
            float(row["start"]),
            status,
            bool(row["recheck"]),
            bool(row["disputed"]),
        )
        return Call(self.events[index], record, self, *facts)

    @property
    def standing(self) -> Flags:
        return np.asarray(~self.rows["rejected"])

    def lots(self, indices: Indices) -> NDArray[np.uint64]:
        """A number for each call that is as good as random, and the same every time."""
        rows = self.rows[indices]
        since = ((rows["start"] - self.origins[rows["owner"]]) * 50).round().astype(np.uint64)
        mixed = self._seeds[rows["owner"]] << np.uint64(32) | since
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # those of SplitMix64
            mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(factor)
        return np.asarray(mixed)

    @cached_property
    def effort(self) -> NDArray[np.float64]:
        """[stretches, 2]: the analysed time that has a place on the clock."""
        spans: list[Interval] = []
        for origin, (analysis, *_) in zip(self.origins.tolist(), self.recorded, strict=True):
            if (recording := analysis.recording).pauses:
                spans += (
                    part for own in analysis.analysed for part in recording.on_the_clock(*own)
                )
            elif recording.start_utc:
                spans += [(origin + start, origin + end) for start, end in analysis.analysed]
        return np.array(intervals.union(spans)).reshape(-1, 2)

    @cached_property
    def analysed_s(self) -> float:
        untimed = np.flatnonzero(self.origins >= UNTIMED_S).tolist()
        return float(np.diff(self.effort).sum()) + sum(
            self.recorded[owner].analysis.analysed_s for owner in untimed
        )

    def time_of(self, owner: int, seconds: float) -> float:
        """The site time of a place in a recording."""
        utc = self.recorded[owner].analysis.recording.utc_at(seconds)
        return utc.timestamp() if utc else float(self.origins[owner]) + seconds

    def pieces(self, start: float, end: float) -> Iterator[Piece]:
        """The recordings that cover a stretch of site time."""
        for owner in np.flatnonzero((self.origins < end) & (self.ends > start)).tolist():
            recording, origin = self.recorded[owner].analysis.recording, float(self.origins[owner])
            for first, stop, skipped in recording.unbroken(0, recording.duration_s):
                shift = origin + (skipped if recording.start_utc else 0)
                first, stop = (
                    max(first, start - shift),
                    min(stop, recording.duration_s, end - shift),
                )
                if first < stop:
                    yield Piece(owner, first, stop, shift + first)

    @cached_property
    def ends(self) -> NDArray[np.float64]:
        recordings = (recorded.analysis.recording for recorded in self.recorded)
        lengths = [r.duration_s + (r.pauses[-1][1] if r.pauses else 0) for r in recordings]
        return np.asarray(self.origins + lengths)

    @cached_property
    def _seeds(self) -> NDArray[np.uint64]:
        keys = (recorded.record.key if recorded.record else "" for recorded in self.recorded)
        return np.array([zlib.crc32(key.encode()) for key in keys], np.uint64)

    def _new_word(self, word: str) -> int:
        self.words.append(word)
        return len(self.words) - 1

    def _gathered(self, owners: Iterable[int]) -> tuple[NDArray[np.void], NDArray[Any]]:
        events: list[Event] = []
        owned: list[int] = []
        marked = []
        for owner in owners:
            analysis, _, *marks = recorded = self.recorded[owner]
            calls = analysis.calls
            if analysis.rejected:
                calls = [*calls, *merge_channels(analysis.rejected)]
            if analysis.recording.pauses or any(marks):
                marked.append((slice(len(events), len(events) + len(calls)), recorded))
            events += calls
            owned += [owner] * len(calls)
        rows, codes = np.zeros(len(events), _ROW), self._codes
        rows["owner"] = owned
        rows["start"] = self.origins[rows["owner"]] + [event.start_s for event in events]
        rows["end"] = self.origins[rows["owner"]] + [event.end_s for event in events]
        rows["score"] = [np.nan if event.score is None else event.score for event in events]
        rows["type"] = [codes[event.call_type] for event in events]
        rows["doubt"] = [codes[event.doubt] for event in events]
        decisions = np.array([event.decision for event in events], object)
        rows["accepted"], rows["rejected"] = decisions == ACCEPTED, decisions == REJECTED
        for own, recorded in marked:
            _mark(rows[own], events[own], recorded)
        for edge in ("start", "end"):  # so that a call on the hour is not a hair before it
            rows[edge] = rows[edge].round(4)
        order = np.lexsort([rows["end"], rows["start"]])
        return rows[order], np.fromiter(events, object, len(events))[order]

    def _judge(self, first: float, last: float) -> None:
        """Gives a status to each call that those of a stretch of site time bear on."""
        reach = presence.HORIZON_S
        rows = self.rows[self.between(first - 2 * reach, last + 2 * reach)]
        scores, doubted = np.nan_to_num(rows["score"], nan=1), rows["doubt"] > 0
        ranks = presence.ranks(rows["start"], scores, doubted, rows["accepted"], rows["rejected"])
        ranks[rows["present"] & ~rows["rejected"]] = RANKS[presence.CONFIRMED]
        near = (rows["start"] >= first - reach) & (rows["start"] <= last + reach)
        rows["rank"][near] = ranks[near]


def _origins(recordings: Iterable[Recording]) -> Iterator[float]:
    untimed = UNTIMED_S
    for recording in recordings:
        yield recording.start_utc.timestamp() if recording.start_utc else untimed
        if not recording.start_utc:
            untimed += round(recording.duration_s) + _APART_S


def _mark(rows: NDArray[np.void], events: Sequence[Event], recorded: Recorded) -> None:
    """Fills in what only a few recordings have: pauses, and stretches that a review has marked."""
    recording = recorded.analysis.recording
    if recording.pauses and recording.start_utc:
        rows["start"] = [event.start_utc.timestamp() for event in events if event.start_utc]
        rows["end"] = rows["start"] + [event.duration_s for event in events]
    for name in ("present", "disputed", "recheck"):
        if spans := getattr(recorded, name):
            middles = ((event.start_s + event.end_s) / 2 for event in events)
            rows[name] = [intervals.touches((middle, middle), spans) for middle in middles]
    rows["disputed"] &= [not event.decision for event in events] or False
    rows["recheck"] &= rows["rejected"]
