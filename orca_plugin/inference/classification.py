"""The second stage: naming the call type of each event."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from orca_integrations.annotations import Event
from orca_plugin.audio.reading import Floats
from orca_plugin.inference.event_sound import EventSound
from orca_plugin.inference.model import Model
from orca_plugin.vocabulary import LONGEST_CALL_S, OTHER_TYPE

BATCH = 4
MARGIN_S = 0.32  # of sound kept on each side of an event


def name_calls(model: Model, sounds: Sequence[EventSound], tight: bool) -> list[Event]:
    """Up to `BATCH` events, each with its type or `other`. `tight` ones begin where a call does."""
    metadata, events = model.metadata, [sound.event for sound in sounds]
    if sounds[0].audio.sample_rate < metadata.lowest_sample_rate:
        return [replace(event, call_type=OTHER_TYPE) for event in events]
    clips = np.zeros(
        (BATCH if model.device == "cuda" else len(events), metadata.window), np.float32
    )
    for clip, sound in zip(clips, sounds, strict=False):
        samples = _clip(model, sound, tight)
        clip[: len(samples)] = samples
    types = [i for i in metadata.targets if metadata.classes[i] != OTHER_TYPE]
    named = []
    for event, scores in zip(events, model.run(clips).scores.max(1)[:, types], strict=False):
        name, score = metadata.classes[types[scores.argmax()]], float(scores.max())
        if event.duration_s > LONGEST_CALL_S:
            named.append(replace(event, call_type=OTHER_TYPE))
        elif score >= metadata.smoothing.on:
            named.append(replace(event, call_type=name, call_type_score=round(score, 3)))
        else:
            named.append(replace(event, call_type=OTHER_TYPE, call_type_score=round(1 - score, 3)))
    return named


def _clip(model: Model, sound: EventSound, tight: bool) -> Floats:
    """The event and its margins, cut to the model's window from its start or about its middle."""
    rate, window, event = model.metadata.sample_rate, model.metadata.window, sound.event
    start, stop = round((event.start_s - MARGIN_S) * rate), round((event.end_s + MARGIN_S) * rate)
    if not tight:
        start = max(start, (start + stop - window) // 2)
    return sound.read(rate, start, min(stop, start + window))
