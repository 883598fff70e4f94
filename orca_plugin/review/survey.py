"""A result folder's calls and effort, site by site, with a reviewer's decisions applied."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Literal

from orca_integrations import intervals
from orca_integrations.annotations import Event
from orca_integrations.intervals import Interval
from orca_plugin.analysis import Analysis
from orca_plugin.results.decisions import ACCEPTED, REJECTED, Decision
from orca_plugin.review.sources import Sources

Sites = Literal["auto", "folders", "one"]

_CLOCK_SLACK_S = 60  # one recorder's files may seem to overlap a little, as its clock drifts


@dataclass(frozen=True, slots=True)
class Call:
    """`detected` is the model's own, whatever has been decided about it."""

    id: str
    detected: Event
    decision: Decision | None

    @property
    def verdict(self) -> str:
        return self.decision.verdict if self.decision else ""

    @property
    def score(self) -> float:
        return self.detected.score or 0.0

    @property
    def event(self) -> Event:
        """The detection, with the reviewer's call type."""
        retyped = self.decision.event.call_type if self.decision else ""
        if self.verdict != ACCEPTED or retyped in ("", self.detected.call_type):
            return self.detected
        return replace(self.detected, call_type=retyped, call_type_score=None)

    @property
    def span(self) -> Interval:
        """Seconds since 1970, or within the file where that has no clock time."""
        event = self.detected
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
        return intervals.union(span for a in self.analyses for span in _clock_effort(a))

    @cached_property
    def timed(self) -> list[Call]:
        return [call for call in self.calls if call.detected.start_utc]


def survey(
    analyses: Sequence[Analysis], sources: Sources, decisions: Mapping[str, Decision], sites: Sites
) -> list[Site]:
    """With `auto`, folders are sites only if they hold recordings of the same time."""
    heard = [analysis for analysis in analyses if analysis.analysed]
    folders: dict[str, list[Analysis]] = defaultdict(list)
    depth = shared_depth(analysis.recording.path for analysis in heard)
    for analysis in heard:
        folders["".join(analysis.recording.path.parent.parts[depth : depth + 1])].append(analysis)
    if sites == "one" or (sites == "auto" and not simultaneous(folders.values())):
        folders = {"": heard}

    def calls(group: Iterable[Analysis]) -> list[Call]:
        keyed = ((sources.identity(event), event) for analysis in group for event in analysis.calls)
        found = (Call(key, event, decisions.get(key)) for key, event in keyed)
        return sorted(found, key=lambda call: (_clock(call), call.span))

    return [Site(name, group, calls(group)) for name, group in sorted(folders.items())]


def shared_depth(paths: Iterable[Path]) -> int:
    """How many leading folders all the paths have in common."""
    levels = zip(*{path.parent.parts for path in paths}, strict=False)
    return [*(len(set(names)) == 1 for names in levels), False].index(False)


def simultaneous(groups: Iterable[Iterable[Analysis]]) -> bool:
    """Whether two of the groups were recording at once, for longer than clocks are out by."""
    spans = sorted(
        span
        for group in groups
        for span in intervals.union(s for analysis in group for s in _clock_effort(analysis))
    )
    reached = accumulate((end for _, end in spans), max)
    return any(
        min(earlier, end) - start > min(_CLOCK_SLACK_S, (end - start) / 2)
        for earlier, (start, end) in zip(reached, spans[1:], strict=False)
    )


def standing(calls: Iterable[Call]) -> list[Call]:
    return [call for call in calls if call.verdict != REJECTED]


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
    return "" if call.detected.start_utc else call.detected.file


def _clock_effort(analysis: Analysis) -> list[Interval]:
    if not (start := analysis.recording.start_utc):
        return []
    return [(start.timestamp() + a, start.timestamp() + b) for a, b in analysis.analysed]
