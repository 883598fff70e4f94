"""A result folder's calls and effort, site by site."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from orca_integrations import intervals
from orca_integrations.annotations import ACCEPTED, REJECTED, Event, merge_channels
from orca_integrations.intervals import Interval, SpanIndex
from orca_plugin import presence
from orca_plugin.analysis import Analysis
from orca_plugin.results.decisions import Decision
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.records import Record, digest
from orca_plugin.results.verdicts import coincide, span_of


@dataclass(frozen=True, slots=True)
class Call:
    """`event` has the decisions applied. A call to `recheck` is newer than its rejection."""

    event: Event
    record: Record
    recheck: bool = False
    disputed: bool = False
    status: presence.Status = presence.DOUBTFUL

    @property
    def id(self) -> str:
        """It starts with a letter so that a spreadsheet does not take it for a number."""
        event, record = self.event, self.record
        return "c" + digest(record.key, round(event.start_s, 3), round(event.end_s, 3), event.label)

    @property
    def verdict(self) -> str:
        """Accepted, rejected, or empty while a reviewer is unsure or two disagree."""
        return decision if (decision := self.event.decision) in (ACCEPTED, REJECTED) else ""

    @property
    def score(self) -> float:
        return self.event.score or 0.0

    @property
    def span(self) -> Interval:
        """Seconds since 1970, or within the file where that has no clock time."""
        event = self.event
        start = event.start_utc.timestamp() if event.start_utc else event.start_s
        return start, start + event.duration_s


@dataclass(frozen=True)
class Site:
    """Recordings from one place. `calls` are those with clock times in order, then the others."""

    name: str
    analyses: list[Analysis]
    calls: list[Call]

    @cached_property
    def effort(self) -> list[Interval]:
        """The analysed time that has a place on the clock, in seconds since 1970."""
        return intervals.union(
            part
            for a in self.analyses
            for span in a.analysed
            for part in a.recording.on_the_clock(*span)
        )

    @property
    def analysed_s(self) -> float:
        untimed = (a.analysed_s for a in self.analyses if not a.recording.start_utc)
        return intervals.length(self.effort) + sum(untimed)

    @cached_property
    def timed(self) -> list[Call]:
        return [call for call in self.calls if call.event.start_utc]


def survey(results: ResultFolder) -> list[Site]:
    """Where there is only one site, it has no name."""
    analyses: dict[str, list[Analysis]] = defaultdict(list)
    calls: dict[str, list[Call]] = defaultdict(list)
    disagreements = defaultdict(list)
    for verdict in results.disagreements:
        disagreements[verdict.decisions[0].event.file].append(verdict.span)
    several = len(set(results.sites.values())) > 1
    for record, analysis in zip(results.records, results.counted, strict=True):
        if analysis.analysed or analysis.events:
            name = results.sites[record.file] if several else ""
            decisions = results.decisions.get(record.key, ())
            disputes = intervals.union(disagreements.get(record.file, ()))
            analyses[name].append(analysis)
            calls[name] += [
                Call(
                    e,
                    record,
                    disputed=bool(disputes)
                    and not e.decision
                    and intervals.touches(span_of(e), disputes),
                )
                for e in analysis.calls
            ]
            if analysis.rejected:
                calls[name] += _rejected(record, analysis, decisions)
    return [Site(name, analyses[name], judged(calls[name])) for name in sorted(analyses) or [""]]


def judged(calls: Iterable[Call]) -> list[Call]:
    """A site's calls in order, each with its status."""
    found: list[Call] = []
    for _, same_clock in groupby(sorted(calls, key=lambda c: (_clock(c), c.span)), _clock):
        own = list(same_clock)
        statuses = presence.statuses([call.event for call in own], (call.span[0] for call in own))
        found += (
            call if call.status == status else replace(call, status=status)
            for call, status in zip(own, statuses, strict=True)
        )
    return found


def _rejected(record: Record, analysis: Analysis, decisions: Sequence[Decision]) -> Iterator[Call]:
    """A call is to be checked again if it was first found after its stretch was rejected."""
    late = SpanIndex(record.history.late, lambda found: (found[0], found[1]))
    decided = SpanIndex(decisions, attrgetter("span"))
    for event in merge_channels(analysis.rejected):
        span = span_of(event)
        found = [time for start, end, time in late.at(span) if coincide((start, end), span)]
        own = [decision for decision in decided.at(span) if coincide(decision.span, span)]
        yield Call(
            event, record, bool(found) and all(d.is_stretch and d.time < min(found) for d in own)
        )


def standing(calls: Iterable[Call]) -> list[Call]:
    return [call for call in calls if call.verdict != REJECTED]


def by_doubt(calls: Iterable[Call]) -> dict[str, list[Call]]:
    """The calls that stand: the undoubted `calls`, and the `doubted` ones apart."""
    parts: dict[str, list[Call]] = {"calls": [], "doubted": []}
    for call in standing(calls):
        parts["doubted" if call.event.doubt else "calls"].append(call)
    return parts


def encounters(calls: Iterable[Call], gap_s: float) -> Iterator[list[Call]]:
    """A site's calls, parted at pauses over `gap_s` and, if they have no clock, between files."""
    run: list[Call] = []
    clock, end = "", 0.0
    for call in calls:
        start, stop = call.span
        if run and (_clock(call) != clock or start - end > gap_s):
            yield run
            run = []
        clock, end = _clock(call), max(end, stop) if run else stop
        run.append(call)
    if run:
        yield run


def _clock(call: Call) -> str:
    """What its span counts from."""
    return "" if call.event.start_utc else call.event.file
