"""The engine: audio to scores, scores to events, and events to call types and doubts."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeGuard

import numpy as np

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.notes import listed
from orca_plugin.audio.reading import Audio, AudioFile, Floats
from orca_plugin.contours.tracer import Tracer
from orca_plugin.finding import Finding
from orca_plugin.inference import blas, bundled, classification, frequency_bounds
from orca_plugin.inference.doubt import Opinion, doubt_of
from orca_plugin.inference.event_sound import EventSound
from orca_plugin.inference.examiner import Examiner
from orca_plugin.inference.model import Model, misplaced
from orca_plugin.inference.pauses import between_pauses
from orca_plugin.inference.postprocessing import Series, averaged, find_detections, pooled
from orca_plugin.inference.runtime import Device, usable_cores
from orca_plugin.inference.scoring import Grid, Scores, blocks, score_block
from orca_plugin.naming.name import Trace
from orca_plugin.naming.namer import Named, Namer

MAX_WINDOW_S = 60.0
# Raise this when the same scores would give other events. Stored events are then found again.
EVENTS_VERSION = 2


@dataclass(frozen=True)
class Settings:
    """The options of a run. None takes the model's own value; no `channels` means all of them."""

    model: str | os.PathLike[str] = "detector"
    call_model: str | os.PathLike[str] | None = "call-types"
    threshold: float | None = None
    window_s: float | None = None
    hop_s: float | None = None
    channels: Sequence[int] = ()
    device: Device = "auto"
    workers: int | None = None
    second_opinion: str | os.PathLike[str] | None = bundled.DETECTOR
    contour_model: str | os.PathLike[str] | None = bundled.CONTOURS
    catalogue: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold <= 1:
            raise UsageError(f"The threshold is {self.threshold}. Give one above 0, up to 1.")
        for name, seconds in {"window": self.window_s, "hop": self.hop_s}.items():
            if seconds is not None and not 0.01 <= seconds <= MAX_WINDOW_S:
                raise UsageError(f"The {name} is {seconds} s. Give 0.01 to {MAX_WINDOW_S:.0f} s.")
        if min(self.channels, default=1) < 1:
            raise UsageError("Channels count from 1.")


def _is_given(model: str | os.PathLike[str] | None) -> TypeGuard[str | os.PathLike[str]]:
    return bool(model) and model != "none"


class Engine:
    """The loaded models, and the threads that run them."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.model = Model(settings.model, settings.device)
        self.device = self.model.device
        metadata = self.model.metadata
        if metadata.task != "detector":
            raise misplaced(self.model)
        self.examiner = self.second_opinion = None
        if _is_given(settings.second_opinion):
            self.examiner = Examiner(self.model, settings.second_opinion)
            self.second_opinion = self.examiner.second_opinion.model
        self.smoothing = metadata.smoothing.at(settings.threshold)
        self._sliding = self._sliding_window()
        self._steps = metadata.window, metadata.hop
        if self._sliding and not metadata.scores_frames:
            self._steps, self._sliding = self._sliding, None
        self.workers = settings.workers or usable_cores()
        self._pool = ThreadPoolExecutor(self.workers)
        self.namer = Namer(
            Model(settings.call_model, self.device) if _is_given(settings.call_model) else None,
            Tracer(settings.contour_model) if _is_given(settings.contour_model) else None,
            settings.catalogue,
            tight=metadata.scores_frames and not self._sliding,
        )

    @property
    def call_model(self) -> Model | None:
        return self.namer.call_model

    def _sliding_window(self) -> tuple[int, int] | None:
        """The window and hop asked for, in samples. The papers' hop is a quarter window."""
        metadata, window_s, hop_s = self.model.metadata, self.settings.window_s, self.settings.hop_s
        if window_s is None and hop_s is None:
            return None
        rate = metadata.sample_rate
        window_s = window_s or (2.0 if metadata.scores_frames else metadata.window / rate)
        hop_s = hop_s or window_s / 4
        if hop_s > window_s:
            raise UsageError(f"A hop of {hop_s} s would skip audio. Give at most {window_s} s.")
        return round(window_s * rate), round(hop_s * rate)

    @property
    def description(self) -> dict[str, str]:
        return {
            "model": self.model.name,
            **self.namer.description,
            "second_opinion": self.second_opinion.name if self.second_opinion else "none",
            "licence": self.model.metadata.licence,
        }

    @property
    def notes(self) -> list[str]:
        """What the user should know of how the models work together."""
        metadata = self.model.metadata
        others = [metadata.classes[i] for i in metadata.targets if i not in metadata.killer_whales]
        if not (self.examiner and others):
            return []
        names = listed(map(repr, others), 3)
        return [f"Events labelled {names} are never doubted: only those of killer whales are."]

    @cached_property
    def recipe(self) -> dict[str, dict[str, Any]]:
        """All that a recording's scores, and then its events, depend on besides its samples."""
        scores = {
            "model": self.model.sha256,
            "window and hop": list(self._steps),
            "channels": sorted(set(self.settings.channels)),
        }
        events = {
            "threshold": vars(self.smoothing),
            "pooling window and hop": self._sliding and list(self._sliding),
            **self.namer.recipe,
            "second opinion": self.second_opinion and self.second_opinion.sha256,
            "version": EVENTS_VERSION,
            "version of doubt": self.examiner and self.examiner.version,
        }
        return {"scores": scores, "events": events}

    @property
    def blur_s(self) -> float:
        """How far an event may reach past its sound, because windows overlap."""
        window, hop = self._sliding or self._steps
        return window * (window > hop) / self.model.metadata.sample_rate

    def channels(self, count: int) -> list[int]:
        """The channels to analyse, in a recording that has `count`."""
        if max(self.settings.channels, default=1) > count:
            wanted = max(self.settings.channels)
            raise InputError(f"it has no channel {wanted}, only {count}. Change --channel.")
        return sorted(set(self.settings.channels)) or list(range(1, count + 1))

    def grid(self, frames: int, sample_rate: int) -> Grid:
        return Grid.along(frames, sample_rate, self.model, *self._steps)

    def score(self, audio: Audio, on_share: Callable[[float], object] = float) -> Scores:
        """Scores every step of every channel, and reports each block's share as it is done."""
        channels, grid = self.channels(audio.channels), self.grid(audio.frames, audio.sample_rate)
        scores = Scores.blank(len(channels), len(grid))

        def fill(steps: range) -> None:
            scores.put(steps, score_block(self.model, audio, grid, steps, channels))
            on_share(len(steps) / len(grid))

        if audio.sample_rate >= self.model.metadata.lowest_sample_rate:
            self.map(fill, blocks(self.model, audio, grid))
        return scores

    def series(self, grid: Grid, values: np.typing.NDArray[np.float32]) -> Series:
        """One channel's scores, pooled if a sliding window was asked of a model of frames."""
        if self._sliding:
            return pooled(grid.series(values), *self._sliding)
        return grid.series(values)

    def find(self, audio: Audio | Recording, scores: Scores) -> list[Event]:
        """The boxes in a sound's scores, in order of time. The samples are not needed."""
        metadata, grid = self.model.metadata, self.grid(audio.frames, audio.sample_rate)
        events, pauses = [], audio.pauses if isinstance(audio, AudioFile | Recording) else ()
        for row, channel in enumerate(self.channels(audio.channels)):
            for target in metadata.targets:
                values = scores.values[row] * (scores.classes[row] == target)
                series = self.series(grid, averaged(values, self.smoothing.average))
                parts = between_pauses(series, pauses)
                found = (d for part in parts for d in find_detections(part, self.smoothing))
                for start, end, score in found:
                    first = min(start // grid.hop, len(grid) - 1)
                    last = max(first, -((grid.window - end) // grid.hop))
                    outlines = scores.outlines[row, first : last + 1]
                    band = frequency_bounds.band_hz(
                        outlines, metadata.band_hz, audio.sample_rate / 2
                    )
                    times = start / grid.sample_rate, end / grid.sample_rate
                    label = metadata.classes[target]
                    events.append(Event(*times, label, "", channel, *band, round(score, 3)))
        return sorted(events, key=lambda event: (event.start_s, event.channel))

    def examine(self, audio: Audio, scores: Scores, events: Sequence[Event]) -> list[Finding]:
        """Gives call types and doubts to events that were found in these scores."""
        if not (examiner := self._examiner_for(audio)):
            named = self._in_batches(self.namer.named, audio, events)
            return [Finding(event, trace=trace) for event, trace in named]
        grid, channels = self.grid(audio.frames, audio.sample_rate), self.channels(audio.channels)
        minutes = examiner.minutes(audio, events, (grid, scores, channels), self.map)

        def hear(sounds: list[EventSound]) -> Iterable[tuple[tuple[Opinion, Floats], Named]]:
            # The second opinion goes first, because what it reads holds the clip for naming.
            opinions = [examiner.second_opinion.on(sound) for sound in sounds]
            return zip(opinions, self.namer.named(sounds), strict=True)

        findings, heard = [], self._in_batches(hear, audio, events)
        for ((opinion, features), (event, trace)), before in zip(heard, minutes, strict=True):
            evidence = examiner.evidence(event, opinion, before) if before else None
            doubt = doubt_of(evidence) if evidence else ""
            findings.append(Finding(replace(event, doubt=doubt), evidence, features, trace))
        return findings

    def features(self, audio: Audio, events: Sequence[Event]) -> Sequence[Floats | None]:
        """The features that `examine` gives, from the events' own sound alone."""
        if not (examiner := self._examiner_for(audio)):
            return [None] * len(events)
        return self._in_batches(
            lambda sounds: [examiner.second_opinion.on(sound)[1] for sound in sounds], audio, events
        )

    def name(self, audio: Audio, events: Sequence[Event]) -> list[Event]:
        """The events with their call types, if there is a model or a catalogue for those."""
        return [event for event, _ in self._in_batches(self.namer.named, audio, events)]

    def traces(self, audio: Audio, events: Sequence[Event]) -> list[Trace]:
        """One for each event, if there is a contour model."""
        return [trace for _, trace in self._in_batches(self.namer.named, audio, events) if trace]

    def _examiner_for(self, audio: Audio) -> Examiner | None:
        model = self.second_opinion
        hears = model and audio.sample_rate >= model.metadata.lowest_sample_rate
        return self.examiner if hears else None

    def _in_batches[T](
        self,
        function: Callable[[list[EventSound]], Iterable[T]],
        audio: Audio,
        events: Sequence[Event],
    ) -> list[T]:
        """A result for each event. Only the sound of the batches under way is in memory."""
        size = classification.BATCH
        batches = self.map(
            lambda first: function([EventSound(audio, e) for e in events[first : first + size]]),
            range(0, len(events), size),
        )
        return [result for batch in batches for result in batch]

    def map[T](self, function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        """A result for each item, from the engine's threads."""
        with blas.single_threaded():
            return list(self._pool.map(function, items))

    def release(self) -> None:
        """Frees the models' working memory. They take it again when they are next used."""
        context = self.examiner.context_model if self.examiner else None
        for model in filter(None, {self.model, self.second_opinion, context, *self.namer.models}):
            model.release()

    def cancel(self) -> None:
        """Drops the work that has not begun."""
        pool, self._pool = self._pool, ThreadPoolExecutor(self.workers)
        pool.shutdown(wait=False, cancel_futures=True)
