"""Listening at one site: from its source's audio to events, recordings and alarms."""

import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from orca_integrations.annotations import Event
from orca_integrations.notes import counted, duration
from orca_plugin.analysis import shortcomings
from orca_plugin.audio.reading import AudioArray, Floats
from orca_plugin.engine import Engine
from orca_plugin.finding import Finding
from orca_plugin.learning.lesson import Lesson
from orca_plugin.live import notices
from orca_plugin.live.alarm import Calls, CountAlarm, Encounters, News
from orca_plugin.live.capture import Capture, Remark, Stretch
from orca_plugin.live.kept_sound import wav_bytes
from orca_plugin.live.notices import EXCERPT_S, Excerpt, Notice
from orca_plugin.live.recorder import Recorder
from orca_plugin.live.run_folder import RunFolder
from orca_plugin.live.sources.source import Block, Cause, Source
from orca_plugin.live.streaming import LONGEST_BLOCK_S, StreamingDetector
from orca_plugin.results import live_runs, paths
from orca_plugin.survey.periods import moment

STEP_S = 1.5  # each step scores its context again, so shorter ones would cost more
_ALARMS = Path("alarms")

log = logging.getLogger(__name__)


@dataclass
class Watch:
    """What the sites of one run share. With `count_alarm`, that rings and encounters do not."""

    engine: Engine
    lesson: Lesson | None
    folder: RunFolder
    start: float | None
    clips: bool
    count_alarm: tuple[int, float] | None
    alarm_doubtful: bool
    on_event: Callable[[Event], object] = id
    on_alarm: Callable[[Notice], object] = id
    on_trouble: Callable[[Notice], object] = id

    def trouble(self, cause: Cause, message: str, site: str | None = None) -> None:
        log.warning(message)
        folder = str(self.folder.path.absolute())
        self.on_trouble(notices.notice(message, cause=cause, site=site, folder=folder))


class Station:
    """A site that is `named` has its own folders, and its name opens its messages."""

    def __init__(self, watch: Watch, source: Source, named: bool) -> None:
        self._watch, self._source, self.capture = watch, source, Capture(source, watch.start)
        self._named, self._prefix = named, f"{source.site}: " * named
        self._calls, self._encounters = Calls(), Encounters()
        self._count_alarm = CountAlarm(*watch.count_alarm) if watch.count_alarm else None
        self._stretch: tuple[StreamingDetector, Recorder] | None = None
        self._pending: list[Floats] = []
        self._pending_s = self._pending_since = self._heard_s = self._heard_until = 0.0
        self._excerpt: Excerpt | None = None
        self._form: tuple[int, int] | None = None

    def step(self) -> bool:
        """Deals with some of what has arrived. Returns whether more may be waiting."""
        is_busy = False
        for item in self.capture.news():
            if isinstance(item, Stretch):
                self._end_stretch()
                self._heard_until = self.capture.clock.end
                self.capture.clock.begin(item.start)
                self._tell(self._encounters.at(item.start, self._calls.recent))
            elif isinstance(item, Remark):
                self._remark(item)
            elif is_busy := self._take(item):
                break
        if self._pending_s >= STEP_S or time.monotonic() > self._pending_since + 1.5 * STEP_S:
            self._analyse()
        if not self._pending:
            self._tell(self._encounters.at(self.capture.now, self._calls.recent))
        return is_busy

    def end(self) -> None:
        capture = self.capture
        self._end_stretch()
        self._tell(self._encounters.at(capture.now, self._calls.recent, ends=True))
        if not capture.was_stopped:
            text = str(capture.error or "The audio has ended.")
            self._watch.trouble("end", self._prefix + text, self._source.site)
        calls, doubted = counted(self._calls.total(False), "call"), self._calls.total(True)
        besides = f", and {counted(doubted, 'doubted event')}" if doubted else ""
        log.info(f"{self._prefix}Ended, with {calls} in {duration(self._heard_s)}{besides}.")

    def _take(self, block: Block) -> bool:
        """Returns whether enough is pending."""
        self.capture.clock.add(block)
        self._stretch = self._stretch or self._begun(block)
        if not self._pending:
            self._pending_since = time.monotonic()
        self._pending.append(block.samples)
        self._pending_s += block.seconds
        self._heard_s += block.seconds
        return self._pending_s + 2 * block.seconds > LONGEST_BLOCK_S

    def _begun(self, block: Block) -> tuple[StreamingDetector, Recorder]:
        watch, site, form = (
            self._watch,
            self._source.site,
            (block.sample_rate, block.samples.shape[1]),
        )
        detector = StreamingDetector(watch.engine, *form, watch.lesson)
        if form != self._form:
            log.info(f"{self._prefix}The audio has {counted(form[1], 'channel')} at {form[0]} Hz.")
            for note in shortcomings(watch.engine, detector.audio):
                log.warning(f"{self._prefix}The audio {note}.")
        self._form, folder = form, watch.folder.path.absolute() / paths.LIVE_AUDIO
        stem = folder / site / site if self._named else folder / site
        return detector, Recorder(
            stem, self._source.bits, detector, self.capture.clock, watch.folder
        )

    def _remark(self, remark: Remark) -> None:
        if remark.cause in ("stall", "end"):
            self._flush()
            self._watch.folder.keep_up(at_once=True)
        if remark.cause:
            self._watch.trouble(remark.cause, self._prefix + remark.text, self._source.site)
        else:
            log.warning(self._prefix + remark.text)

    def _analyse(self) -> None:
        if self._stretch and self._pending:
            samples, detector = np.concatenate(self._pending), self._stretch[0]
            self._pending, self._pending_s = [], 0
            size = LONGEST_BLOCK_S * detector.audio.sample_rate
            for first in range(0, len(samples), size):
                self._report(detector.add(samples[first : first + size]))

    def _flush(self) -> None:
        """Reports the calls that wait for audio which may never come."""
        self._analyse()
        if self._stretch:
            self._report(self._stretch[0].finish(), to_the_end=True)

    def _end_stretch(self) -> None:
        self._flush()
        if self._stretch:
            self._stretch[1].close()
        self._stretch = None

    def _report(self, findings: list[Finding], to_the_end: bool = False) -> None:
        assert self._stretch
        watch, (detector, recorder) = self._watch, self._stretch
        for finding, event in zip(findings, recorder.add(findings, to_the_end), strict=True):
            assert event.start_utc
            if event.start_utc.timestamp() < self._heard_until and self._calls.has(event):
                continue  # the server has sent it again, and the folder counts it once
            self._calls.add(event)
            watch.on_event(
                replace(event, extra={"site": self._source.site}) if self._named else event
            )
            calls, place = self._calls.recent, finding.event
            news = self._encounters.heard(calls)
            count = self._count_alarm and self._count_alarm.heard(calls)
            if news or count or not self._encounters.is_announced:
                self._excerpt = _excerpt(detector, place, event, EXCERPT_S - place.duration_s - 1)
            self._tell(filter(None, [news]))
            if count:
                self._ring(
                    f"ALARM: {self._prefix}{count.text}", count, self._encounters.status or ""
                )
            if watch.clips:
                audio = _excerpt(detector, place, event, live_runs.CLIP_MARGIN_S, padded=True).audio
                content = wav_bytes(audio.read(0, audio.frames), audio.sample_rate)
                watch.folder.add_file(live_runs.clip_of(event), content)

    def _tell(self, items: Iterable[News]) -> None:
        for news in items:
            if news.status == "likely" and not self._count_alarm:
                self._ring(f"ALARM: {self._prefix}{news.text}", news, news.status)
            elif news.status == "doubtful" and self._watch.alarm_doubtful:
                self._ring(f"DOUBTFUL: {self._prefix}{news.text}", news, news.status)
            else:
                log.info(self._prefix + news.text)

    def _ring(self, message: str, news: News, status: str) -> None:
        assert self._excerpt
        log.warning(message)
        folder, site, excerpt = self._watch.folder, self._source.site, self._excerpt
        name = f"{site}_{live_runs.stamp(moment(excerpt.start))}"
        clip = folder.add_file(_ALARMS / f"{name}.wav", excerpt.clip())
        picture = folder.add_file(_ALARMS / f"{name}.jpg", excerpt.picture(news.calls))
        files = {"clip": clip, "picture": picture, "folder": folder.path.absolute()}
        facts = notices.facts_of(news.calls) | {k: path and str(path) for k, path in files.items()}
        self._watch.on_alarm(notices.notice(message, site=site, status=status, **facts))


def _excerpt(
    detector: StreamingDetector, place: Event, event: Event, before_s: float, padded: bool = False
) -> Excerpt:
    """An event's channel, until a second after it. `place` has its times in the stretch."""
    assert event.start_utc and event.channel
    audio, start_s = detector.audio, place.start_s - detector.origin_s
    rate, margin_s = audio.sample_rate, live_runs.CLIP_MARGIN_S
    first = round((start_s - max(before_s, margin_s)) * rate)
    samples = audio.read(max(0, first), round((start_s + place.duration_s + margin_s) * rate))
    own = np.pad(np.nan_to_num(samples[:, event.channel - 1]), (padded * max(0, -first), 0))
    began_s = (first if padded else max(0, first)) / rate
    return Excerpt(AudioArray(own, rate), event.start_utc.timestamp() - start_s + began_s)
