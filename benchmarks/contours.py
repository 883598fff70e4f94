"""Measure a contour model on calls from a generator that it was not trained on.

    python benchmarks/contours.py ../shared/corpus [--model FILE] [--sheet docs/images/contours.png]

Training adds harmonics together, on spline contours. Here each pulse rings in a few resonances,
the contours are simple formulas, and the echoes are those of a surface and a bottom. The noise is
that of the corpus's `test` split. `--sheet` draws real calls from each source of `train` too.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import ndimage, signal

from orca_integrations.annotations import Event
from orca_plugin.audio.reading import AudioArray, AudioFile
from orca_plugin.audio.resampling import read_resampled
from orca_plugin.contours.measurements import SURE, measure
from orca_plugin.contours.shapes import shape_of
from orca_plugin.contours.tracer import Tracer
from orca_plugin.inference.event_sound import EventSound
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.selection import Selection
from orca_plugin.repertoire.sheet import Row, sheet, tile

RATE, FINE = 24_000, 4  # pulses are placed at four times the sample rate
BEFORE_S, SCENE_S = 1.6, 4.5
# An audible voice's three strongest bins stand this far above the mean noise. The three strongest
# bins of noise alone stand 7 dB above it.
AUDIBLE_DB = 10
CALLS = 600


def pulse_rate(rng, samples):
    """One or two parts, each a glide, an arch or a waver."""
    parts = []
    for along in np.array_split(np.zeros(samples), rng.integers(1, 3)):
        along = np.linspace(-0.5, 0.5, len(along))
        shapes = (
            rng.uniform(-0.7, 0.7) * along,
            rng.uniform(-2, 1) * along**2,
            rng.uniform(0.02, 0.1) * np.sin(2 * np.pi * rng.uniform(1, 4) * along),
        )
        parts.append(np.exp(rng.uniform(np.log(200), np.log(2500)) + shapes[rng.integers(3)]))
    return np.concatenate(parts)


def pulses(rng, hz):
    turns = np.cumsum(np.repeat(hz, FINE)) / (RATE * FINE)
    train = np.diff(np.floor(turns), prepend=0) * rng.normal(1, 0.1, len(turns))
    rung = 0
    for centre in np.exp(rng.uniform(np.log([900, 2000, 4000]), np.log([2000, 4000, 9000]))):
        resonance = signal.iirpeak(centre, rng.uniform(1.5, 8), RATE * FINE)
        rung += signal.lfilter(*resonance, train) * rng.uniform(0.2, 1)
    return signal.resample_poly(rung, 1, FINE)


def propagated(rng, voices):
    """Each path between the whale and the hydrophone is an image in the surface or the bottom."""
    depth, distance, loss = rng.uniform(20, 250), rng.uniform(100, 2000), rng.uniform(0.3, 0.8)
    whale, hydrophone = rng.uniform(0.05, 0.95, 2) * depth
    response, nearest = np.zeros(RATE), np.hypot(distance, whale - hydrophone)
    for bounces in range(-8, 9):
        for side in (1, -1):
            path = np.hypot(distance, 2 * bounces * depth + side * whale - hydrophone)
            if (delay := round((path - nearest) / 1500 * RATE)) < RATE:
                response[delay] += side * (-loss) ** abs(bounces) * nearest / path
    return signal.fftconvolve(voices, response[None], axes=1)


def power(samples):
    """[bins, frames], with a frame every 10 ms."""
    return np.abs(signal.stft(samples, RATE, "hann", 1024, 1024 - RATE // 100)[2]) ** 2


def scene(rng, noise):
    """The samples, the call's length, and each voice's rate and dB over the noise every 10 ms."""
    length = int(rng.uniform(0.5, 1.6) * 100) * RATE // 100
    rates = np.stack([pulse_rate(rng, length), np.zeros(length)])
    low = pulses(rng, rates[0])
    if rng.random() < 0.4:
        rates[1] = rng.uniform(4000, 8000) * np.exp(np.linspace(0, rng.uniform(-0.15, 0.2), length))
    high = np.sin(2 * np.pi / RATE * np.cumsum(rates[1])) * low.std() * rng.uniform(0.2, 1)
    voices = propagated(rng, np.stack([low, high]) * signal.windows.tukey(length, 0.15))
    first = int(BEFORE_S * RATE)
    placed = ((0, 0), (first, len(noise) - first - voices.shape[1]))
    voices, quiet = np.pad(voices, placed), power(noise).mean(1, keepdims=True)
    # What a recorder's filter has taken from the noise, it takes from the call too.
    broad = ndimage.median_filter(quiet[:, 0], 41)
    passed = np.sqrt(np.minimum(1, broad / (0.01 * np.median(broad[20:170]))))
    response = signal.firwin2(511, np.linspace(0, 1, len(passed)), passed)
    voices = signal.fftconvolve(voices, response[None], "same", axes=1)
    quiet = np.maximum(quiet, 1e-4 * np.median(broad[20:170]))
    db = np.array(
        [10 * np.log10(np.sort(power(v) / quiet, 0)[-3:].mean(0) + 1e-30) for v in voices]
    )
    gain_db = rng.uniform(6, 30) - np.median(db[0, first // 240 :][: length // 240])
    rates = np.pad(rates, ((0, 0), (first, len(noise))))[:, :: RATE // 100][:, : db.shape[1]]
    return noise + voices.sum(0) * 10 ** (gain_db / 20), length / RATE, rates, db + gain_db


def noises(recordings):
    for recording in recordings:
        if recording.label == "noise" and recording.duration_s >= SCENE_S:
            with AudioFile(recording.path) as audio:
                if audio.sample_rate >= 20_000:
                    yield read_resampled(audio, RATE, 0, int(recording.duration_s * RATE), 1)


def score(tracer, backgrounds):
    rng, steps, calls = np.random.default_rng(1), [], []
    for number in range(CALLS):
        noise, size = backgrounds[number % len(backgrounds)], int(SCENE_S * RATE)
        samples, seconds, rates, db = scene(
            rng, noise[rng.integers(len(noise) - size + 1) :][:size]
        )
        event = Event(BEFORE_S, BEFORE_S + seconds)
        sound = EventSound(AudioArray(samples.astype(np.float32), RATE), event)
        contour = tracer.contour(sound, seconds)
        at = np.round(contour.times_s * 100).astype(int)
        for voice, (hz, level) in enumerate(zip(rates[:, at], db[:, at], strict=True)):
            right = np.abs(contour.hz[hz > 0, voice] / hz[hz > 0] - 1) <= 0.03
            steps += zip([voice] * len(right), level[hz > 0], right, strict=True)
        measured = measure(contour.calls()[0], sound)
        true = rates[0][rates[0] > 0]
        found = measured.mean_rate_hz, measured.lowest_rate_hz, measured.highest_rate_hz
        errors = np.abs(np.array(found) / [true.mean(), true.min(), true.max()] - 1)
        calls.append([measured.sureness, *errors, abs(measured.call_duration_s - seconds)])
    return np.array(steps), np.array(calls)


def real_calls(tracer, recordings):
    """Six typed calls at random from each source."""
    sources, rng = defaultdict(list), np.random.default_rng(0)
    for recording in recordings:
        if recording.is_clip and recording.spans[0].call_type:
            sources[recording.site].append(recording)
    for site, own in sorted(sources.items()):
        chosen, tiles = [own[i] for i in rng.permutation(len(own))[:6]], []
        for recording in chosen:
            with AudioFile(recording.path) as audio:
                sound = EventSound(audio, Event(0, recording.duration_s))
                call = tracer.contour(sound, 6).calls()[0]
                tiles.append(tile(audio, 1, call.start_s - 0.02, shape_of(call)))
        if len(chosen) > 1:
            yield Row(f"{site}: {', '.join(r.spans[0].call_type for r in chosen)}", tiles)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default="contours")
    parser.add_argument("--noise", default="test", choices=["train", "test"])
    parser.add_argument("--sheet", type=Path)
    given = parser.parse_args()
    tracer = Tracer(given.model)

    def recordings(split):
        return Loader(Selection([given.corpus], split=split, leave_out=["speech"])).tracks()

    steps, calls = score(tracer, list(noises(recordings(given.noise))))
    for voice, name in enumerate(["Pulse rate", "Second voice"]):
        for low, high in [(AUDIBLE_DB, np.inf), (6, AUDIBLE_DB), (AUDIBLE_DB, 20), (20, np.inf)]:
            right = steps[(steps[:, 0] == voice) & (steps[:, 1] >= low) & (steps[:, 1] < high), 2]
            print(f"{name}, {low} to {high} dB: {right.mean():.1%} of {len(right)} steps")
    sure = calls[calls[:, 0] >= SURE]
    print(f"{len(sure)} of {len(calls)} calls are measured. Of those, within 5 % are the")
    for name, errors in zip(["mean", "lowest", "highest"], sure.T[1:], strict=False):
        print(f"  {name} rate of {(errors <= 0.05).mean():.0%}")
    print(f"The duration is within 0.1 s for {(sure[:, 4] <= 0.1).mean():.0%}.")
    if given.sheet:
        given.sheet.write_bytes(sheet(list(real_calls(tracer, recordings("train")))))


if __name__ == "__main__":
    main()
