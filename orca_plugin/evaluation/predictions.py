"""Running a model on labelled recordings."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from orca_integrations.annotations import Event
from orca_integrations.intervals import Interval, touches, union
from orca_plugin.analysis import analyse
from orca_plugin.audio.reading import Audio, AudioFile, Floats
from orca_plugin.audio.resampling import read_resampled
from orca_plugin.engine import Engine
from orca_plugin.evaluation.counting import CallOutcome, boxes_of, calls_of, count_detections
from orca_plugin.evaluation.ground_truth import GroundTruth
from orca_plugin.evaluation.metrics import Counts
from orca_plugin.evaluation.windows import HOP_S, WINDOW_S, Windows, count_windows, judged_windows
from orca_plugin.inference.postprocessing import Series, pooled
from orca_plugin.inference.scoring import Scores
from orca_plugin.labelled.recording import AnnotatedRecording
from orca_plugin.naming.namer import Namer
from orca_plugin.results.verdicts import span_of
from orca_plugin.vocabulary import KILLER_WHALE, NOISE, OTHER_TYPE, type_name

THRESHOLDS = (*(n / 20 for n in range(1, 20)), 0.97, 0.98, 0.99, 0.995, 0.999)


@dataclass(frozen=True)
class Prediction:
    """What a detector made of one recording. `types` are the call types that it can name.

    `scores` are those of its sliding windows, and `sweep` holds its undoubted boxes at other
    thresholds. Its doubted events count only `with_doubted`.
    """

    recording: AnnotatedRecording
    events: Sequence[Event]
    analysed: Sequence[Interval]
    types: frozenset[str] = frozenset()
    scores: Series | None = None
    threshold: float = 0.5
    sweep: dict[float, list[Interval]] = field(default_factory=dict)
    with_doubted: bool = False

    @cached_property
    def counted(self) -> Sequence[Event]:
        return self.events if self.with_doubted else undoubted(self.events)

    @cached_property
    def truth(self) -> GroundTruth:
        return GroundTruth(self.recording, self.analysed)

    @cached_property
    def counts(self) -> Counts:
        counts = count_detections(boxes_of(self.counted), self.truth)
        return counts | count_windows(self.windows, self.threshold) if self.windows else counts

    @cached_property
    def windows(self) -> Windows | None:
        return self.scores and judged_windows(self.scores, self.truth, self.recording.duration_s)

    @cached_property
    def calls(self) -> list[CallOutcome]:
        return list(calls_of(self.recording, self.truth, self.counted))


def undoubted(events: Iterable[Event]) -> list[Event]:
    return [event for event in events if not event.doubt]


class _Channel:
    """One channel of a sound, as a recorder of no more than `highest_rate` would have it."""

    def __init__(self, audio: Audio, channel: int, highest_rate: int | None) -> None:
        self._audio, self._channel = audio, channel
        self.channels = 1
        self.sample_rate = min(highest_rate or audio.sample_rate, audio.sample_rate)
        self.frames = audio.frames * self.sample_rate // audio.sample_rate

    def read(self, start: int, stop: int) -> Floats:
        stop = min(stop, self.frames)
        if stop <= start:
            return np.empty((0, 1), np.float32)
        return read_resampled(self._audio, self.sample_rate, start, stop, self._channel)[:, None]


def run_model(
    engine: Engine, recording: AnnotatedRecording, sample_rate: int | None = None
) -> Prediction:
    """Detects and names calls as `detect` does."""
    with AudioFile(recording.path) as file:
        audio = _Channel(file, recording.channel, sample_rate)
        scores = engine.score(audio)
        analysis = analyse(engine, audio, scores)
        sweep = _sweep(engine, audio, scores, analysis.events)
    series = engine.series(engine.grid(audio.frames, audio.sample_rate), scores.values[0])
    settings, rate = engine.settings, series.sample_rate
    if engine.model.metadata.scores_frames and not (settings.window_s or settings.hop_s):
        series = pooled(series, round(WINDOW_S * rate), round(HOP_S * rate))
    events, threshold = analysis.events, engine.smoothing.on
    return Prediction(
        recording, events, analysis.analysed, _types(engine), series, threshold, sweep
    )


def _sweep(
    engine: Engine, audio: Audio, scores: Scores, events: Sequence[Event]
) -> dict[float, list[Interval]]:
    """The undoubted boxes at each threshold.

    Each sound is examined once, as one of `events` or else at the highest threshold that finds it.
    A box is doubted if all the sounds in it are.
    """
    other, sweep = copy(engine), {}
    other.namer = Namer()
    examined, clear = union(boxes_of(events)), union(boxes_of(undoubted(events)))
    for threshold in reversed(THRESHOLDS):
        other.smoothing = engine.model.metadata.smoothing.at(threshold)
        found = other.find(audio, scores)
        new = [event for event in found if not touches(span_of(event), examined)]
        new = [finding.event for finding in other.examine(audio, scores, new)] if new else []
        examined = union([*examined, *boxes_of(new)])
        clear = union([*clear, *boxes_of(undoubted(new))])
        sweep[threshold] = [box for box in boxes_of(found) if touches(box, clear)]
    return dict(sorted(sweep.items()))


def classify_annotated(
    engine: Engine, recording: AnnotatedRecording, sample_rate: int | None = None
) -> Prediction:
    """Gives the annotated calls to the call-type model, as if a detector had found just those."""
    events = [
        Event(span.start_s, span.end_s, KILLER_WHALE)
        for span in recording.spans
        if span.label == KILLER_WHALE and span.extent != "somewhere"
    ]
    with AudioFile(recording.path) as file:
        named = engine.name(_Channel(file, recording.channel, sample_rate), events)
    return Prediction(recording, named, [], _types(engine))


def _types(engine: Engine) -> frozenset[str]:
    return frozenset(map(type_name, engine.namer.types)) - {"", NOISE, OTHER_TYPE}
