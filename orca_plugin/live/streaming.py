"""Finding events in a sound as it arrives: the same ones that the whole of it would give."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from orca_integrations import intervals
from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_plugin.audio.reading import Floats
from orca_plugin.engine import Engine
from orca_plugin.finding import Finding
from orca_plugin.inference.minute_before import MINUTE_S
from orca_plugin.inference.scoring import Scores, score_block
from orca_plugin.learning.lesson import Lesson
from orca_plugin.live.ring_buffer import RingBuffer

LONGEST_BLOCK_S = 10
LONGEST_EVENT_S = 30  # a longer one is reported in parts, since an alarm must not wait for its end
MOST_SAMPLES_PER_S = 2_000_000  # over all channels
_LEAST_REST_S = 1.0  # of an event that goes on after its start was reported
_SLACK_S = 0.1  # more than the resampler needs on each side of a stretch
_BEFORE_EVENT_S = 2.0  # kept for the models that hear an event, and for its clip


class StreamingDetector:
    """Keeps about 100 s of audio and scores. Times count from the first sample.

    `analysed` is the effort. No event that is yet to be reported starts before `clear_s`.
    """

    def __init__(
        self, engine: Engine, sample_rate: int, channels: int, lesson: Lesson | None = None
    ) -> None:
        metadata = engine.model.metadata
        if not metadata.lowest_sample_rate <= sample_rate <= MOST_SAMPLES_PER_S / channels:
            raise InputError(
                f"The sample rate is {sample_rate} Hz. Resample it to between "
                f"{metadata.lowest_sample_rate} and {MOST_SAMPLES_PER_S // channels} Hz."
            )
        self._engine, self._channels = engine, engine.channels(channels)
        self._lesson = lesson
        grid = engine.grid(600 * sample_rate, sample_rate)
        series = engine.series(grid, np.zeros(len(grid), np.float32))  # as --window pools them
        rate, hop, window = grid.sample_rate, int(series.starts[1]), int(series.ends[0])

        # An event is settled once the scores go this far past its end.
        smoothing = engine.smoothing
        reach = (smoothing.average // 2 + 1) * grid.hop + (window if window != grid.window else 0)
        self._settle_s = reach / rate + smoothing.gap_s
        self._ahead = grid.window + metadata.context_after + round(_SLACK_S * rate)
        before_s = max(metadata.context_before / rate, LONGEST_EVENT_S + _BEFORE_EVENT_S)
        # The past is dropped in lengths that leave every model's steps and samples in line.
        units_s = [Fraction(grid.hop, rate), Fraction(hop, rate), Fraction(1, sample_rate)]
        if examiner := engine.examiner:
            second, context = examiner.second_opinion, examiner.context_model.metadata
            after_s = max(second.after_s, context.context_after / context.sample_rate)
            heard_s = (self._ahead - grid.hop) / rate - _SLACK_S  # past the last step scored
            self._settle_s = max(self._settle_s, after_s + _SLACK_S - heard_s)
            before_s += MINUTE_S + context.context_before / context.sample_rate
            units_s.append(Fraction(1, second.model.metadata.sample_rate))
            if examiner.context_model is not engine.model:
                units_s.append(Fraction(context.hop, context.sample_rate))
        self._period = math.lcm(*((unit * rate).numerator for unit in units_s))
        self._kept = math.ceil((before_s + self._settle_s + _SLACK_S) * rate) + self._ahead + window
        capacity_s = (self._kept + self._period) / rate + LONGEST_BLOCK_S + 1

        self.audio = RingBuffer(sample_rate, channels, math.ceil(capacity_s * sample_rate))
        self._scores = Scores.blank(len(self._channels), 0)
        self.analysed: list[intervals.Interval] = []
        self._settled_s = self.clear_s = 0.0
        self._early: list[Event] = []  # those that were reported before they had settled
        self._reported_s: dict[tuple[int | None, str], float] = {}  # of each unfinished event

    @property
    def origin_s(self) -> float:
        return self.audio.origin / self.audio.sample_rate

    @property
    def heard_s(self) -> float:
        return (self.audio.origin + self.audio.frames) / self.audio.sample_rate

    def add(self, block: Floats) -> list[Finding]:
        """The events that up to `LONGEST_BLOCK_S` more audio settles."""
        self._forget()
        self.audio.append(block)
        return self._advance(ended=False)

    def finish(self) -> list[Finding]:
        """The other events, as if the sound ended here. If it goes on, they do not come again."""
        state = self._scores, self._settled_s, self.clear_s
        findings = self._advance(ended=True)
        self._scores, self._settled_s, self.clear_s = state
        self._early += (finding.event for finding in findings)
        return findings

    def _forget(self) -> None:
        grid = self._engine.grid(self.audio.frames, self.audio.sample_rate)
        samples = max(0, grid.length - self._kept) // self._period * self._period
        self.audio.forget(samples * self.audio.sample_rate // grid.sample_rate)
        steps = samples // grid.hop
        self._scores = Scores(*(array[:, steps:] for array in vars(self._scores).values()))

    def _advance(self, ended: bool) -> list[Finding]:
        engine, audio = self._engine, self.audio
        grid, done = engine.grid(audio.frames, audio.sample_rate), self._scores.values.shape[1]
        steps = range(done, len(grid) if ended else (grid.length - self._ahead) // grid.hop + 1)
        if not steps and not (ended and done):
            return []
        scores = Scores.blank(len(self._channels), len(grid))
        scores.put(range(done), self._scores)
        if steps:
            scores.put(steps, score_block(engine.model, audio, grid, steps, self._channels))
        self._scores = Scores(*(array[:, : steps.stop] for array in vars(scores).values()))
        heard = grid.seconds(np.isfinite(self._scores.values).any(0))
        shifted = ((round(a + self.origin_s, 6), round(b + self.origin_s, 6)) for a, b in heard)
        self.analysed = intervals.union([*self.analysed, *shifted])

        scored_s = steps.stop * grid.hop / grid.sample_rate
        settled_s = math.inf if ended else round(self.origin_s + scored_s - self._settle_s, 6)
        found = [self._shifted(event, self.origin_s) for event in engine.find(audio, scores)]
        fresh = [self._shifted(e, -self.origin_s) for e in self._unreported(found, settled_s)]
        findings = engine.examine(audio, scores, fresh) if fresh else []
        events = self._lesson.applied(findings) if self._lesson else [f.event for f in findings]
        pairs = zip(findings, events, strict=True)
        return [finding._replace(event=self._shifted(e, self.origin_s)) for finding, e in pairs]

    def _unreported(self, events: list[Event], settled_s: float) -> list[Event]:
        fresh, clear_s = [], settled_s
        self._early = [event for event in self._early if event.end_s > self.origin_s]
        for event in events:
            key = event.channel, event.label
            start_s = max(event.start_s, self._reported_s.get(key, 0.0))
            for early in self._early:
                is_same = early.channel == event.channel and early.start_s < event.end_s
                if is_same and start_s < early.end_s:
                    start_s = early.end_s if event.end_s > early.end_s + _LEAST_REST_S else math.inf
            if start_s >= event.end_s:
                continue
            if self._settled_s < event.end_s <= settled_s:
                fresh.append(replace(event, start_s=start_s))
            elif event.end_s > settled_s >= start_s + LONGEST_EVENT_S:
                fresh.append(replace(event, start_s=start_s, end_s=settled_s))
                self._reported_s[key] = settled_s
            elif event.end_s > settled_s:
                clear_s = min(clear_s, start_s)
        self._settled_s, self.clear_s = settled_s, max(0, clear_s)
        return fresh

    @staticmethod
    def _shifted(event: Event, seconds: float) -> Event:
        start_s, end_s = (round(time + seconds, 6) for time in (event.start_s, event.end_s))
        return replace(event, start_s=start_s, end_s=end_s)
