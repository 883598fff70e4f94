"""Counting a site's time once, when several of its recordings cover it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from orca_integrations import intervals
from orca_integrations.annotations import ACCEPTED, REJECTED, Event, merge_channels
from orca_integrations.intervals import Interval
from orca_integrations.recordings.timeline import CLOCK_SLIP_S
from orca_plugin.analysis import Analysis
from orca_plugin.results.records import Record
from orca_plugin.results.verdicts import coincide, span_of

_RANKS: dict[str | None, int] = {ACCEPTED: 0, REJECTED: 1}


def twins(records: Sequence[Record], sites: Mapping[str, str]) -> Iterator[list[Record]]:
    """Each set of copies: the same sound, at the same time and site."""
    copies = defaultdict(list)
    for record in records:
        if record.sound and record.analysis.start.utc:
            copies[record.sound, record.analysis.start.utc, sites[record.file]].append(record)
    return (group for group in copies.values() if len(group) > 1)


def counted_once(analyses: Sequence[Analysis], groups: Iterable[list[int]]) -> dict[int, Analysis]:
    """The analyses in these groups. Of calls at one time, a reviewed one or the first stays."""
    once: dict[int, Analysis] = {}
    for group in groups:
        once |= {index: analyses[index] for index in group}
        repeats: dict[int, list[Interval]] = defaultdict(list)
        kept: list[tuple[Interval, int, Event]] = []
        calls = ((_on_clock(call), i, call) for i in group for call in _calls(analyses[i]))
        for span, index, call in sorted(calls, key=lambda found: found[:2]):
            kept = [other for other in kept if other[0][1] > span[0]]
            rival = next((o for o in kept if o[1] != index and coincide(o[0], span)), None)
            best, *others = sorted(filter(None, [rival, (span, index, call)]), key=_rank)
            kept = [*(other for other in kept if other is not rival), best]
            for _, loser, repeat in others:
                repeats[loser].append(span_of(repeat))
        for index, spans in repeats.items():
            analysis, time = analyses[index], intervals.union(spans)
            events, rejected = (
                [event for event in own if not intervals.touches(span_of(event), time)]
                for own in (analysis.events, analysis.rejected)
            )
            once[index] = replace(analysis, events=events, rejected=rejected)
    return once


def simultaneous(analyses: Sequence[Analysis], sites: Mapping[str, str]) -> Iterator[list[int]]:
    """The places in the list of each set of recordings that overlap by more than clocks slip."""
    spans = sorted(
        (sites[str(recording.path)], parts[0][0], parts[-1][1], index)
        for index, analysis in enumerate(analyses)
        for recording in [analysis.recording]
        if analysis.analysed and (parts := recording.on_the_clock(0, recording.duration_s))
    )
    group: list[int] = []
    place, reached = "", 0.0
    for site, start, end, index in spans:
        if site != place or reached - start <= min(CLOCK_SLIP_S, (end - start) / 2):
            if len(group) > 1:
                yield group
            group, reached = [], end
        group.append(index)
        place, reached = site, max(reached, end)
    if len(group) > 1:
        yield group


def _calls(analysis: Analysis) -> list[Event]:
    return [*analysis.calls, *merge_channels(analysis.rejected)]


def _on_clock(call: Event) -> Interval:
    start = call.start_utc.timestamp() if call.start_utc else 0.0
    return start, start + call.duration_s


def _rank(found: tuple[Interval, int, Event]) -> tuple[int, int]:
    return _RANKS.get(found[2].decision, len(_RANKS)), found[1]
