"""What was found in one recording, and how much of it was heard."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from orca_integrations import intervals
from orca_integrations.annotations import Event, Recording, merge_channels
from orca_plugin.audio.reading import Audio, AudioFile
from orca_plugin.audio.start_times import Start
from orca_plugin.engine import Engine
from orca_plugin.finding import Finding
from orca_plugin.inference.scoring import DAMAGED, Scores

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, slots=True)
class Analysis:
    """`events` has a row for each channel. `analysed` is the effort: seconds that were scored.

    In an analysis from a result folder, the events that reviewers rejected are in `rejected`.
    """

    recording: Recording
    events: list[Event] = field(default_factory=list, repr=False)
    analysed: list[intervals.Interval] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    start: Start = field(default_factory=Start, repr=False, compare=False)
    error: str = ""
    rejected: Sequence[Event] = field(default=(), repr=False)

    @classmethod
    def failed(cls, path: Path, error: str) -> Self:
        return cls(Recording(path, 0, 0, 0), error=error)

    @property
    def status(self) -> Literal["analysed", "not analysed", "failed"]:
        return "failed" if self.error else "analysed" if self.analysed else "not analysed"

    @property
    def analysed_s(self) -> float:
        return sum([end - start for start, end in self.analysed])

    @property
    def calls(self) -> list[Event]:
        """The events, with those that overlap across channels joined."""
        return merge_channels(self.events) if self.recording.channels > 1 else self.events

    def starting_at(self, start: Start) -> Self:
        """The same analysis with this clock time, or with none."""
        recording = replace(self.recording, start_utc=start.utc, pauses=start.pauses)
        events = [replace(e, start_utc=recording.utc_at(e.start_s)) for e in self.events]
        notes = [*(note for note in self.notes if note not in self.start.notes), *start.notes]
        return replace(self, recording=recording, events=events, notes=notes, start=start)

    def to_dataframe(self) -> pd.DataFrame:
        """The events, with the columns of `detections.csv`."""
        from orca_integrations.formats.dataframe import to_dataframe

        return to_dataframe(self.events)


def analyse(
    engine: Engine,
    audio: Audio,
    scores: Scores,
    on_findings: Callable[[list[Finding]], object] = len,
) -> Analysis:
    """Everything that follows from a sound's scores.

    `on_findings` is given the evidence and the features, which are too large for an analysis.
    """
    on_findings(findings := engine.examine(audio, scores, engine.find(audio, scores)))
    file = str(audio.path) if isinstance(audio, AudioFile) else ""
    events = [replace(finding.event, file=file) for finding in findings]
    analysed = engine.grid(audio.frames, audio.sample_rate).seconds(
        np.isfinite(scores.values).any(axis=0).ravel()
    )
    recording = Recording(Path(file), audio.sample_rate, audio.frames, audio.channels)
    return Analysis(recording, events, analysed, _notes(engine, audio, scores))


def shortcomings(
    engine: Engine, audio: Audio, damaged: Sequence[intervals.Interval] = ()
) -> list[str]:
    """Notes for the user that follow from a sound's header, and from any `damaged` seconds."""
    metadata = engine.model.metadata
    notes = audio.faults(damaged) if isinstance(audio, AudioFile) else []
    if audio.sample_rate < metadata.lowest_sample_rate:
        notes.append(f"not analysed: its sample rate is below {metadata.lowest_sample_rate} Hz")
    elif audio.sample_rate < 2 * metadata.band_hz[-1]:
        low, high = audio.sample_rate / 2000, metadata.band_hz[-1] / 1000
        notes.append(f"lacks {low:g} to {high:.0f} kHz of the model's band, so calls may be missed")
    return notes


def _notes(engine: Engine, audio: Audio, scores: Scores) -> list[str]:
    grid = engine.grid(audio.frames, audio.sample_rate)
    damaged = grid.seconds((scores.classes == DAMAGED).any(0))
    notes, skipped = shortcomings(engine, audio, damaged), np.isnan(scores.values).all(1)
    if audio.sample_rate < engine.model.metadata.lowest_sample_rate:
        return notes
    if skipped.all():
        held = "only digital silence" if audio.frames > 1 else "no sound"
        return [*notes, f"not analysed: it holds {held}"]
    channels = np.array(engine.channels(audio.channels))
    return notes + [f"channel {n} was skipped: it is silent, or a copy" for n in channels[skipped]]
