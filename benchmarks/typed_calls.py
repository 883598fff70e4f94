"""The corpus's typed calls, with the events that a detector which has not met them finds."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from orca_plugin.analysis import analyse
from orca_plugin.audio.reading import AudioFile
from orca_plugin.engine import Engine, Settings
from orca_plugin.inference.event_sound import EventSound
from orca_plugin.labelled.folds import split
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.recording import AnnotatedRecording
from orca_plugin.labelled.selection import Selection

TEN_TYPES = ["S01", "S02", "S04", "S10", "S17", "S18", "S19", "S22", "S36", "S44"]
FOLDS = 1, 2, 3, 4


class TypedCall(NamedTuple):
    """`sounds` are the undoubted events that may name it, as `evaluate` counts."""

    fold: int
    recording: AnnotatedRecording
    call_type: str
    sounds: list[EventSound]


def typed_calls(corpus: Path, detectors: str) -> Iterator[TypedCall]:
    """`detectors` has `{fold}` in it. A call's sounds can be read until the next is asked for."""
    loader = Loader(Selection([corpus], leave_out=["speech"]))
    for fold in FOLDS:
        model = detectors.format(fold=fold)
        engine = Engine(Settings(model, None, second_opinion=model, contour_model=None))
        for recording in split(loader.tracks(), fold, len(FOLDS), loader.unfiltered)[1]:
            if not (recording.is_clip and recording.spans and recording.spans[0].call_type):
                continue
            with AudioFile(recording.path) as audio:
                events = analyse(engine, audio, engine.score(audio)).events
                own = [e for e in events if not e.doubt and e.start_s <= recording.type_before_s]
                sounds = [EventSound(audio, event) for event in own]
                yield TypedCall(fold, recording, recording.spans[0].call_type, sounds)


def share(part, whole):
    return f"{part / max(whole, 1):.1%} ({part:.0f} of {whole:.0f})"
