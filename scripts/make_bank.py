"""Make the bank that `learn` needs beside a detector, from the audio that it was trained on.

    python scripts/make_bank.py ../shared/corpus [--model FILE --hold-out I]

It holds features, and no sound. Run it again whenever the detector is trained again.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
import soxr

from orca_integrations import intervals
from orca_integrations.annotations import Event
from orca_plugin.audio.reading import AudioArray, Floats
from orca_plugin.engine import Engine, Settings
from orca_plugin.inference import bundled
from orca_plugin.labelled.folds import split
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.recording import AnnotatedRecording, Dataset
from orca_plugin.labelled.selection import Selection
from orca_plugin.learning.bank import Bank, write_bank
from orca_plugin.learning.features import Features, compact, version_of
from orca_plugin.vocabulary import KILLER_WHALE, NOISE

RATE = 24_000
MOST_CALLS, MOST_LOOK_ALIKES = 24, 5  # of one group
_MARGIN_S = 2

rng = np.random.default_rng(0)


def read(recording: AnnotatedRecording) -> Floats:
    wave, rate = soundfile.read(recording.path, dtype="float32")
    return np.asarray(soxr.resample(wave, rate, RATE))


def level(wave: Floats, quantile: float) -> float:
    """A quantile of the level in tenths of a second, after a difference that removes rumble."""
    rises = np.diff(wave)
    tenths = np.array_split(rises**2, max(1, 10 * len(rises) // RATE))
    return float(np.sqrt(np.quantile([tenth.mean() for tenth in tenths], quantile))) + 1e-9


def in_noise(wave: Floats, noise: Floats) -> Floats:
    """The sound between margins, with its loudest moments 0 to 15 dB over the noise."""
    wave = np.pad(wave / level(wave, 0.95), _MARGIN_S * RATE) * 10 ** (rng.uniform(0, 15) / 20)
    endless = np.roll(np.concatenate([noise, noise[::-1]]), rng.integers(len(noise)))
    mixed = wave + np.resize(endless, len(wave)) / level(noise, 0.5)
    return np.asarray(mixed / np.abs(mixed).max(), np.float32)


def calls(engine: Engine, recording: AnnotatedRecording, noises: list[Floats]) -> Iterator[Floats]:
    """The calls that the detector finds in a recording as it is, and in another site's noise."""
    wave = read(recording)
    marked = intervals.union(
        (span.start_s, span.end_s) for span in recording.spans if span.label == KILLER_WHALE
    )
    mixed = in_noise(wave, noises[rng.integers(len(noises))])
    for samples, shift_s in ((wave, 0), (mixed, _MARGIN_S)):
        audio = AudioArray(samples, RATE)
        events = [
            event
            for event in engine.find(audio, engine.score(audio))
            if intervals.touches((event.start_s - shift_s, event.end_s - shift_s), marked)
        ]
        yield from (row for row in engine.features(audio, events) if row is not None)


def look_alikes(engine: Engine, recording: AnnotatedRecording) -> Iterator[Floats]:
    """The seconds that score highest, since a detector finds few events in what it has learnt."""
    audio = AudioArray(read(recording), RATE)
    grid, values = engine.grid(audio.frames, RATE), engine.score(audio).values[0]
    seconds = np.argsort(-np.nan_to_num(values)) * grid.hop // grid.sample_rate
    best = list(dict.fromkeys(seconds.tolist()))[:MOST_LOOK_ALIKES]
    events = [Event(second, second + 1, channel=1) for second in best]
    yield from (row for row in engine.features(audio, events) if row is not None)


def sample(groups: dict[str, list[Floats]], most: int) -> Features:
    return compact([own[i] for own in groups.values() for i in rng.permutation(len(own))[:most]])


def make(engine: Engine, recordings: Dataset) -> Bank:
    noises = [read(r) for r in recordings if r.label == NOISE and r.duration_s >= 10]
    of_calls, of_others = defaultdict[str, list[Floats]](list), defaultdict[str, list[Floats]](list)
    for recording in recordings:
        if recording.label == KILLER_WHALE:
            of_calls[recording.group] += calls(engine, recording, noises)
        elif recording.detail != "echolocation":
            of_others[recording.group] += look_alikes(engine, recording)
    return Bank(sample(of_calls, MOST_CALLS), sample(of_others, MOST_LOOK_ALIKES))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", default=bundled.DETECTOR)
    parser.add_argument("--hold-out", type=int, metavar="I", help="leave out this fold of four")
    given = parser.parse_args()
    loader = Loader(Selection([given.corpus], leave_out=["speech"]))
    recordings = loader.tracks()
    if given.hold_out:
        recordings = split(recordings, given.hold_out, 4, loader.unfiltered)[0]
    engine = Engine(Settings(given.model, None, second_opinion=given.model))
    bank, model = make(engine, recordings), bundled.model_path(given.model, ".onnx")
    path = write_bank(model, version_of(engine.second_opinion), bank)
    print(f"{path}: {len(bank.calls)} calls and {len(bank.look_alikes)} other sounds")


if __name__ == "__main__":
    main()
