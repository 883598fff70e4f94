"""The second opinion: a detector that hears only the seconds around each event."""

import math
import os

import numpy as np

from orca_integrations.annotations import Event
from orca_integrations.errors import UsageError
from orca_plugin.audio.reading import Floats
from orca_plugin.inference.doubt import LookAlikes, Opinion
from orca_plugin.inference.event_sound import EventSound
from orca_plugin.inference.model import Model

BEFORE_S, AFTER_S = 1.5, 1.0  # heard around an event, to the nearest step
_LONGEST_PART_S = 6.0
_MOST_PARTS = 3


class SecondOpinion:
    """It runs on the CPU, because a GPU would plan anew for each length of event."""

    def __init__(self, model: str | os.PathLike[str]) -> None:
        self.model = Model(model, "cpu")
        metadata = self.model.metadata
        if not (metadata.task == "detector" and metadata.scores_frames and metadata.killer_whales):
            raise UsageError(
                f"{self.model.name} cannot be a second opinion. Give --second-opinion a killer "
                "whale detector of the fast recipe, or none."
            )
        self._rate, self._hop = metadata.sample_rate, metadata.hop
        self._before, self._after = self._steps_in(BEFORE_S), self._steps_in(AFTER_S)

    @property
    def after_s(self) -> float:
        """How far past an event's end it may listen."""
        return (self._after + 1) * self._hop / self._rate

    def on(self, sound: EventSound) -> tuple[Opinion, Floats]:
        """Its opinion of an event, and the highest value of each of its features there."""
        parts = [self._heard(sound, *part) for part in self._parts(sound.event)]
        scores, look_alikes, features = map(np.concatenate, zip(*parts, strict=True))
        calls = scores[:, self.model.metadata.killer_whales].sum(1)
        opinion = Opinion(float(calls.max()), LookAlikes(*look_alikes.mean(0).tolist()))
        return opinion, features.max(0)

    def _parts(self, event: Event) -> list[tuple[int, int]]:
        """The first sample and the number of steps of each part of an event that is heard.

        A long event is heard in equal parts, and a very long one at its start, middle and end.
        """
        start, steps = round(event.start_s * self._rate), self._steps_in(event.duration_s)
        longest = self._steps_in(_LONGEST_PART_S)
        count = min(_MOST_PARTS, math.ceil(steps / longest))
        size = min(longest, math.ceil(steps / count))
        firsts = np.linspace(0, steps - size, count, dtype=int).tolist()
        return [(start + first * self._hop, size) for first in firsts]

    def _heard(self, sound: EventSound, start: int, steps: int) -> tuple[Floats, Floats, Floats]:
        first, stop = start - self._before * self._hop, start + (steps + self._after) * self._hop
        outputs = self.model.run(sound.read(self._rate, first, stop)[None])
        own = 0, slice(self._before, self._before + steps)
        return outputs.scores[own], outputs.look_alikes[own], outputs.features[own]

    def _steps_in(self, seconds: float) -> int:
        """Whole samples come first, so that the rounding of times cannot change the count."""
        return max(1, round(round(seconds * self._rate) / self._hop))
