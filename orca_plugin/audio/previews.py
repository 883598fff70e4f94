"""A stretch of audio as a picture and as a sound, for people. Neither is for measuring."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile
from PIL import Image

from orca_plugin.audio.reading import Audio
from orca_plugin.audio.resampling import read_resampled
from orca_plugin.audio.spectrogram import TOP_HZ, spectrogram

COLUMNS = 480


@dataclass(frozen=True)
class View:
    """The time and the band that are shown."""

    start_s: float
    end_s: float
    top_hz: float


def picture(audio: Audio, view: View, channel: int, columns: int = COLUMNS) -> bytes:
    shown = spectrogram(audio, view.start_s, view.end_s, channel, view.top_hz, columns)
    buffer = io.BytesIO()
    Image.fromarray(shown.pixels).save(buffer, "JPEG", quality=70)
    return buffer.getvalue()


def sound(audio: Audio, view: View, channel: int, form: str = "MP3") -> bytes:
    """Loud enough to hear on a laptop: without rumble, and with the sharpest clicks cut off."""
    rate = 24_000 if view.top_hz <= TOP_HZ else 48_000
    first, stop = round(view.start_s * rate), round(view.end_s * rate)
    samples = read_resampled(audio, rate, first, max(stop, first + 1), channel)
    size = 1 << len(samples).bit_length()
    spectrum, low = np.fft.rfft(samples - samples.mean(), size), 200 * size // rate
    spectrum[:low] *= np.interp(np.arange(low) * rate / size, [60, 200], [0, 1])
    heard = np.fft.irfft(spectrum)[: len(samples)]
    loud = max(float(np.percentile(np.abs(heard), 99.5)), 1e-12)
    buffer = io.BytesIO()
    soundfile.write(buffer, (0.3 * heard / loud).clip(-0.9, 0.9), rate, format=form)
    return buffer.getvalue()
