"""Cutting a stretch of live audio into recordings. Only those around events keep their sound."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from orca_integrations.annotations import Event, Recording
from orca_integrations.intervals import Interval
from orca_plugin.audio.reading import Floats
from orca_plugin.finding import Finding
from orca_plugin.live.streaming import StreamingDetector
from orca_plugin.live.timekeeping import Timekeeper
from orca_plugin.results.live_runs import stamp
from orca_plugin.survey.periods import moment

MARGIN_S = 30  # of sound before and after each event
_USUAL_S, _LONGEST_S = (
    120,
    600,
)  # of a recording with sound, which is cut between events if it can be
_LONGEST_QUIET_S = 3600


@dataclass(eq=False)
class Take:
    """A recording that may still grow. It is `first_s` to `stop_s` of its stretch."""

    recording: Recording
    first_s: float
    stop_s: float
    bits: int
    keeps_sound: bool = False
    findings: list[Finding] = field(default_factory=list)
    analysed: list[Interval] = field(default_factory=list)


class Shelf(Protocol):
    def add_sound(self, take: Take, samples: Floats) -> None: ...
    def changed(self, take: Take, closed: bool) -> None: ...
    def has(self, path: Path) -> bool: ...


class Recorder:
    """Recordings are named as `stem`, and then their time."""

    def __init__(
        self, stem: Path, bits: int, detector: StreamingDetector, times: Timekeeper, shelf: Shelf
    ) -> None:
        self._stem, self._detector, self._times, self._shelf = stem, detector, times, shelf
        self._bits = bits
        self._take, self._last_s = self._begun(0), 0  # by which the last event had ended

    def add(self, findings: list[Finding], to_the_end: bool = False) -> list[Event]:
        """Follows the detector. Returns its events as they are in their recordings."""
        events = list(map(self._placed, findings))
        heard_s, clear_s = self._detector.heard_s, math.floor(self._detector.clear_s)
        until_s = heard_s if to_the_end else clear_s
        if (take := self._take).keeps_sound:
            quiet_s = self._last_s + MARGIN_S
            self._extend(min(heard_s, quiet_s, max(until_s, self._last_s)))
            is_over, seconds = take.stop_s >= quiet_s, take.stop_s - take.first_s
            if (
                take.stop_s <= clear_s and (is_over or seconds >= _USUAL_S)
            ) or seconds >= _LONGEST_S:
                self._cut(take.stop_s, keeps_sound=not is_over)
        elif clear_s - take.first_s > _LONGEST_QUIET_S + 2 * MARGIN_S:
            self._cut(take.first_s + _LONGEST_QUIET_S, keeps_sound=False)
        if not self._take.keeps_sound:
            self._extend(until_s)
        return events

    def close(self) -> None:
        self._extend(self._detector.heard_s)
        self._shelf.changed(self._take, closed=True)

    def _placed(self, finding: Finding) -> Event:
        event, detector = finding.event, self._detector
        if not self._take.keeps_sound:
            first_s = math.floor(min(event.start_s, detector.clear_s)) - MARGIN_S
            if (first_s := max(first_s, math.ceil(detector.origin_s))) > self._take.first_s:
                self._cut(first_s, keeps_sound=True)
            self._take.keeps_sound, self._take.stop_s = True, self._take.first_s
        take, self._last_s = self._take, max(self._last_s, math.ceil(event.end_s))
        start_s, end_s = (round(max(0, s - take.first_s), 6) for s in (event.start_s, event.end_s))
        where = {"file": str(take.recording.path), "start_utc": take.recording.utc_at(start_s)}
        event = replace(event, start_s=start_s, end_s=end_s, **where)  # type: ignore[arg-type]
        if trace := finding.trace:
            before_s = detector.origin_s - take.first_s
            call_start_s = trace.measurements.call_start_s + before_s
            trace = trace._replace(
                measurements=trace.measurements._replace(call_start_s=call_start_s)
            )
        take.findings.append(finding._replace(event=event, trace=trace, evidence=None))
        return event

    def _extend(self, stop_s: float) -> None:
        take, audio = self._take, self._detector.audio
        if take.keeps_sound and stop_s > take.stop_s:
            first, stop = (
                round(s * audio.sample_rate) - audio.origin for s in (take.stop_s, stop_s)
            )
            self._shelf.add_sound(take, audio.read(first, stop))
        self._end_at(max(stop_s, take.stop_s))

    def _end_at(self, stop_s: float) -> None:
        take, first_s = self._take, self._take.first_s
        first, stop = (round(s * take.recording.sample_rate) for s in (first_s, stop_s))
        take.stop_s, take.recording = stop_s, replace(take.recording, frames=stop - first)
        own = ((max(a, first_s), min(b, stop_s)) for a, b in self._detector.analysed)
        take.analysed = [(round(a - first_s, 6), round(b - first_s, 6)) for a, b in own if a < b]
        self._shelf.changed(take, closed=False)

    def _cut(self, at_s: float, keeps_sound: bool) -> None:
        self._end_at(at_s)
        self._shelf.changed(self._take, closed=True)
        self._detector.analysed = [span for span in self._detector.analysed if span[1] > at_s]
        self._take = replace(self._begun(at_s), keeps_sound=keeps_sound)

    def _begun(self, first_s: float) -> Take:
        audio, start = self._detector.audio, moment(round(self._times.time_of(first_s), 3))
        path = self._stem.with_name(f"{self._stem.name}_{stamp(start).replace('.000', '')}.wav")
        while self._shelf.has(path):  # a server has sent the same time again
            path = path.with_stem(f"{path.stem}_2")
        recording = Recording(path, audio.sample_rate, 0, audio.channels, start)
        return Take(recording, first_s, first_s, self._bits)
