"""Running a contour model on an event."""

import math
import os

import numpy as np

from orca_integrations.errors import UsageError
from orca_plugin.contours.contour import Contour
from orca_plugin.contours.rates import RATES_HZ, STEP_S, VOICES
from orca_plugin.contours.ridges import RidgeFinder
from orca_plugin.inference.event_sound import EventSound
from orca_plugin.inference.model import Model

# In steps. The margins are traced with the event, and the context is only heard.
_MARGIN, _CONTEXT_BEFORE, _CONTEXT_AFTER = 3, 8, 3


class Tracer:
    """It runs on the CPU, because a GPU would plan anew for each length of event."""

    def __init__(self, model: str | os.PathLike[str]) -> None:
        self.model = Model(model, "cpu")
        metadata = self.model.metadata
        scale = metadata.classes, metadata.hop / metadata.sample_rate, self.model.rates
        if metadata.task != "contours" or scale != (VOICES, STEP_S, len(RATES_HZ)):
            raise UsageError(
                f"{self.model.name} does not trace contours. Give --contour-model a model from "
                "train --task contours, or none."
            )
        self._ridges = RidgeFinder(metadata.band_hz)

    def contour(self, sound: EventSound, longest_s: float) -> Contour:
        """The contour of an event and its margins, or of its first `longest_s`."""
        metadata, event = self.model.metadata, sound.event
        rate, hop, frame = metadata.sample_rate, metadata.hop, metadata.shortest_input
        start = round(event.start_s * rate) - _MARGIN * hop
        samples = round(min(event.duration_s, longest_s) * rate)
        steps = math.ceil(samples / hop) + 2 * _MARGIN
        first = start - _CONTEXT_BEFORE * hop - frame // 2  # a step is in the middle of its frame
        stop = start + (steps + _CONTEXT_AFTER - 1) * hop + frame // 2
        outputs = self.model.run(sound.read(rate, first, stop)[None])
        own = 0, slice(_CONTEXT_BEFORE, _CONTEXT_BEFORE + steps)
        columns = (_CONTEXT_BEFORE + np.arange(steps)) * (hop // metadata.spectrogram_hop)
        lines = self._ridges.strengths(outputs.spectrogram[0], columns)
        return Contour.from_outputs(start / rate, outputs.scores[own], outputs.rates[own], lines)
