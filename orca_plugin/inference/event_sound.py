"""The sound around an event, read once for all the models that hear it."""

from orca_integrations.annotations import Event
from orca_plugin.audio.reading import Audio, Floats
from orca_plugin.audio.resampling import read_resampled


class EventSound:
    """An event's channel. What lies within an earlier reading is not read again."""

    def __init__(self, audio: Audio, event: Event) -> None:
        self.audio, self.event = audio, event
        self._readings: list[tuple[int, int, Floats]] = []

    def read(self, rate: int, start: int, stop: int) -> Floats:
        """Samples `start` to `stop`, counted at `rate`, with zeros outside the sound."""
        for its_rate, first, samples in self._readings:
            if its_rate == rate and first <= start and stop <= first + len(samples):
                return samples[start - first : stop - first]
        samples = read_resampled(self.audio, rate, start, stop, self.event.channel or 1)
        self._readings.append((rate, start, samples))
        return samples
