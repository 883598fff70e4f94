"""Predictions from the detections that any tool has written down."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from orca_integrations.annotations import Event
from orca_integrations.errors import UsageError
from orca_integrations.notes import counted
from orca_plugin.evaluation.counting import boxes_of
from orca_plugin.evaluation.predictions import THRESHOLDS, Prediction, undoubted
from orca_plugin.evaluation.windows import series_of
from orca_plugin.labelled.annotation_tables import detections_in
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.recording import AnnotatedRecording, Dataset
from orca_plugin.vocabulary import KILLER_WHALE, OTHER_TYPE

_INSTANT_S = 0.001  # the length given to a detection that has none, so that it can overlap


def read_predictions(
    paths: Sequence[Path], recordings: Dataset, loader: Loader, threshold: float | None
) -> list[Prediction]:
    """A recording that the detections do not mention counts as one in which nothing was found."""
    audio = list(dict.fromkeys(recording.path for recording in recordings))
    rows = detections_in(paths, audio, loader.selection.tables, loader.notes)
    calls = {path: _calls(rows.get(path, []), path, loader) for path in audio}
    loader.vocabulary.check()
    events = [event for own in calls.values() for event in own]
    scores = [event.score for event in events if event.score is not None]
    if threshold is not None and len(scores) < len(events):
        raise UsageError("Some detections have no score. Leave --threshold out.")
    if unnamed := len(set(audio) - rows.keys()):
        count = counted(unnamed, "annotated recording")
        loader.notes.append(
            f"The detections do not mention {count}, so it has found nothing there."
        )
    types = frozenset(event.call_type for event in events) - {"", OTHER_TYPE}
    sweep = _thresholds(scores) if len(scores) == len(events) else []
    lowest = min([1, *scores]) if threshold is None else threshold

    def prediction(recording: AnnotatedRecording) -> Prediction:
        own = [
            event for event in calls[recording.path] if event.channel in (None, recording.channel)
        ]
        boxes = {t: boxes_of(undoubted(_from(own, t))) for t in sweep}
        whole, series = [(0.0, recording.duration_s)], series_of(own, recording.duration_s)
        return Prediction(recording, _from(own, lowest), whole, types, series, lowest, boxes)

    annotated = {(recording.path, recording.channel) for recording in recordings}
    if elsewhere := sum(
        event.channel is not None and (path, event.channel) not in annotated
        for path, own in calls.items()
        for event in own
    ):
        loader.notes.append(f"Left out {counted(elsewhere)} on channels that are not annotated.")
    return list(map(prediction, recordings))


def _calls(events: Sequence[Event], path: Path, loader: Loader) -> list[Event]:
    """The detections of killer whales. One without a label is taken for that."""
    calls = []
    for event in events:
        label, call_type = loader.vocabulary.meaning(
            event.label or KILLER_WHALE, event.call_type, f"among the detections in {path}"
        )
        if label == KILLER_WHALE:
            end_s = max(event.end_s, event.start_s + _INSTANT_S)
            calls.append(replace(event, end_s=end_s, label=label, call_type=call_type))
    return calls


def _from(events: Sequence[Event], threshold: float) -> list[Event]:
    return [event for event in events if event.score is None or event.score >= threshold]


def _thresholds(scores: Sequence[float]) -> list[float]:
    """Scores that divide the detections evenly, whatever their scale."""
    shares = np.linspace(0, 1, len(THRESHOLDS))
    return sorted(set(np.quantile(scores, shares, method="lower").tolist())) if scores else []
