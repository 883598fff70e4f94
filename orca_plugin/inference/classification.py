"""Running a call-type model on events."""

from collections.abc import Sequence

import numpy as np

from orca_plugin.audio.reading import Floats
from orca_plugin.inference.event_sound import EventSound
from orca_plugin.inference.model import Model, Outputs

BATCH = 4
MARGIN_S = 0.32  # of sound kept on each side of an event


def classify(model: Model, sounds: Sequence[EventSound], tight: bool) -> Outputs:
    """The outputs for up to `BATCH` events. `tight` ones begin where a call does."""
    size = BATCH if model.device == "cuda" else len(sounds)
    clips = np.zeros((size, model.metadata.window), np.float32)
    for clip, sound in zip(clips, sounds, strict=False):
        samples = _clip(model, sound, tight)
        clip[: len(samples)] = samples
    return model.run(clips)


def _clip(model: Model, sound: EventSound, tight: bool) -> Floats:
    """The event and its margins, cut to the model's window from its start or about its middle."""
    rate, window, event = model.metadata.sample_rate, model.metadata.window, sound.event
    start, stop = round((event.start_s - MARGIN_S) * rate), round((event.end_s + MARGIN_S) * rate)
    if not tight:
        start = max(start, (start + stop - window) // 2)
    return sound.read(rate, start, min(stop, start + window))
