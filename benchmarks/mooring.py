"""Mix a three-day mooring from the recordings that a fold's models have not met.

    python benchmarks/mooring.py ../shared/corpus moorings 1 2 3 4

A fold is that of `train --leave-out speech --hold-out FOLD/4`, or `test`. Each gets a folder with
`audio`, `recordings.csv` and `calls.csv`, which `mooring_score.py` reads. The same corpus always
gives the same moorings. Do not change the mixing to suit a model.

Hours are made from minutes: a fold's few humpbacks recur at other pitches and levels, and none is
borrowed from another fold. So the number of groups, which is printed, limits what can be concluded.

A call's signal-to-noise ratio is its mean power over that of all other sound at the time, in the
third-octave band from 500 to 6300 Hz where that is highest. A faint call has 3 to 6 dB, and
others up to 20. Every call shows in a spectrogram: for 0.3 s it is 10 dB over the noise in 23 Hz.
"""

import argparse
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

import mooring_sounds as sounds
import numpy as np
import pandas as pd
import soundfile
from mooring_sounds import CALL_BANDS, RATE, WIDE_BANDS, Sound, Spectrum, Wave, gain, samples
from numpy.random import Generator
from scipy import signal

from orca_plugin.labelled.folds import split
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.recording import AnnotatedRecording, Dataset, Span
from orca_plugin.labelled.selection import Selection
from orca_plugin.vocabulary import KILLER_WHALE, NOISE

START = datetime(2025, 9, 1, tzinfo=UTC)
HOURS = 72
FAINT_DB, ORDINARY_DB = (3, 6), (3, 20)
# For each background: its recordings with no killer whales, an ordinary encounter, a faint one.
PLAN = {
    "humpback": (22, 8, 2),
    "other animal": (20, 0, 0),
    "boat": (10, 8, 2),
    "clicks": (4, 8, 2),
    "other noise": (10, 0, 0),
    "ambient": (6, 4, 6),
}
# The first has no natural gaps, and the speckle of the second shows that a call was mixed in.
_UNNATURAL = ("mbari_song_units", "hallo_denoised")
_AMBIENT = ("", "ambient", "background", "wind/waves", "rain", "snowfall", "snapping shrimp")


@dataclass(frozen=True)
class Site:
    name: str
    seconds: int
    every_minutes: int
    db_per_decade: float
    humpback_hours: range
    outage_hours: range = range(0)


SITES = (
    Site("north", 120, 60, 17, humpback_hours=range(4, 24), outage_hours=range(38, 46)),
    Site("south", 180, 90, 12, humpback_hours=range(48, 66)),
)


@dataclass(frozen=True)
class Scene:
    """One recording of the mooring. `encounter` is `ordinary`, `faint` or empty."""

    site: Site
    start: datetime
    background: str
    encounter: str

    @property
    def file(self) -> str:
        return f"{self.site.name}/{self.site.name}_{self.start:%Y%m%dT%H%M%SZ}.flac"


def unmet(corpus: Path, fold: str) -> Dataset:
    chosen = "test" if fold == "test" else "train"
    loader = Loader(Selection([corpus], split=chosen, leave_out=["speech"]))
    recordings = loader.tracks()
    if fold != "test":
        recordings = split(recordings, int(fold), 4, loader.unfiltered)[1]
    return [recording for recording in recordings if recording.site not in _UNNATURAL]


def background_of(recording: AnnotatedRecording) -> str | None:
    """A short clip has no rhythm, so it counts as another animal, whatever its species."""
    if recording.label == KILLER_WHALE:
        return None
    if recording.label == NOISE:
        if "ship" in recording.detail:
            return "boat"
        return "ambient" if recording.detail in _AMBIENT else "other noise"
    is_voice = not re.search("slap|flipper|instrument", recording.path.name + recording.detail)
    if "humpback" in recording.detail and is_voice and recording.duration_s >= 10:
        return "humpback"
    is_train = recording.detail == "sperm whale" and recording.duration_s >= 10
    return "clicks" if is_train else "other animal"


def scenes(rng: Generator) -> Iterator[Scene]:
    """A site's recordings are over half an hour apart, so that each encounter has one."""
    singing, others = [], []
    for background, counts in PLAN.items():
        for encounter, count in zip(("", "ordinary", "faint"), counts, strict=True):
            (singing if background == "humpback" else others).extend(
                [(background, encounter)] * count
            )
    rng.shuffle(singing)
    rng.shuffle(others)
    for site in SITES:
        for minute in range(0, HOURS * 60, site.every_minutes):
            if minute // 60 not in site.outage_hours:
                contents = singing if minute // 60 in site.humpback_hours else others
                yield Scene(site, START + timedelta(minutes=minute), *contents.pop())


def in_turn(recordings: Dataset, rng: Generator) -> Iterator[AnnotatedRecording]:
    """A recording of each group in turn, so that a group of many files counts as one."""
    groups = defaultdict(list)
    for index in rng.permutation(len(recordings)):
        groups[recordings[index].group].append(recordings[index])
    return map(next, cycle([cycle(members) for members in groups.values()]))


class Mixer:
    def __init__(self, recordings: Dataset, rng: Generator) -> None:
        self.rng = rng
        self.sources = {
            name: in_turn([r for r in recordings if background_of(r) == name], rng) for name in PLAN
        }
        self.calls: dict[str, list[tuple[AnnotatedRecording, Span]]] = defaultdict(list)
        for recording in recordings:
            for span in recording.spans:
                is_call = span.label == KILLER_WHALE and span.extent != "somewhere"
                if is_call and recording.detail not in ("whistle", "echolocation"):
                    self.calls[recording.site].append((recording, span))

    def background(self, scene: Scene) -> tuple[Wave, AnnotatedRecording | None]:
        """All but the calls, and its source. Synthetic click trains eke out the few real ones."""
        rng, length = self.rng, samples(scene.site.seconds)
        shape = sounds.sea_spectrum(scene.site.db_per_decade) * gain(rng.uniform(-4, 4)) ** 2
        track = sounds.sea(shape, length, rng)
        source = next(self.sources[scene.background], None)
        if scene.background == "clicks" and (source is None or rng.random() < 0.5):
            clicks = sounds.click_trains(length, rng)
            level = rng.uniform(5, 15) - sounds.snr_db(sounds.spectrum(clicks), shape, WIDE_BANDS)
            return track + clicks * gain(level), None
        if source is None:
            raise SystemExit(f"This fold has no recording for the background {scene.background}.")
        if scene.background in ("boat", "ambient"):
            return track + self._noise(source, shape, length), source
        wave = sounds.levelled(sounds.foreground(source), shape, rng.uniform(12, 30), WIDE_BANDS)
        pause_s = 1.5 if scene.background in ("humpback", "clicks") else 12
        return track + sounds.bouts(wave, length, pause_s, rng), source

    def _noise(self, source: AnnotatedRecording, sea: Spectrum, length: int) -> Wave:
        wave = sounds.read(source)
        level = self.rng.uniform(12, 24) - sounds.snr_db(sounds.spectrum(wave), sea, CALL_BANDS)
        swell = sounds.drift(length, 40, 2, self.rng)
        return sounds.prolonged(wave, length, self.rng) * swell * gain(level)

    def add_encounter(self, track: Wave, faint: bool) -> list[dict[str, object]]:
        """Adds calls of one of the corpus's sources, and gives a row for each."""
        rng, echo, rows = self.rng, sounds.sea_echo(self.rng), []
        pods = [calls for calls in self.calls.values() if len(calls) >= 5]
        weights = np.sqrt([len(calls) for calls in pods])
        pod = pods[rng.choice(len(pods), p=weights / weights.sum())]
        calls = cycle([pod[index] for index in rng.permutation(len(pod))])
        count = rng.integers(3, 6) if faint else rng.integers(6, 17)
        lowest, highest = FAINT_DB if faint else ORDINARY_DB
        usual_db = rng.uniform(lowest, highest)
        # Each call has a slot of five seconds, in a stretch that may begin anywhere.
        slots = len(track) // samples(5) - 1
        stretch = rng.integers(min(slots, 2 * count), slots + 1)
        chosen = rng.integers(slots - stretch + 1) + rng.choice(stretch, count, replace=False)
        for slot in sorted(chosen):
            start = samples(5 * slot + rng.uniform(0.5, 2))
            wanted_db = np.clip(rng.normal(usual_db, 3), lowest + 0.5, highest - 0.5)
            for _ in range(200):  # a call may have been too faint where it was recorded
                recording, span = next(calls)
                dry = sounds.call(recording, span)
                length = len(dry.wave)
                if not samples(0.3) <= length <= samples(3.5):
                    continue
                noise = sounds.spectrum(track[start : start + length])
                wet = Sound(signal.oaconvolve(dry.wave, echo), dry.background)
                # The ratio is that of the call itself, without the tail of its echo.
                tail_db = 10 * np.log10(len(wet.wave) / length)
                wave = sounds.levelled(wet, noise, wanted_db - tail_db, CALL_BANDS)
                snr_db = sounds.snr_db(sounds.spectrum(wave[:length]), noise, CALL_BANDS)
                if lowest <= snr_db <= highest and sounds.visible_s(wave[:length], noise) >= 0.3:
                    break
            else:
                raise SystemExit(f"No call of {recording.site} can be heard over this background.")
            sounds.add(track, wave, start)
            rows.append(
                {"start_s": start / RATE, "end_s": (start + length) / RATE, "snr_db": snr_db}
                | described(recording)
            )
        return rows


def described(source: AnnotatedRecording | None) -> dict[str, object]:
    if source is None:
        return {"source": "synthetic", "group": "", "detail": "click trains", "source_s": 0}
    return {
        "source": f"{source.site}/{source.path.name}",
        "group": source.group,
        "detail": source.detail,
        "source_s": source.duration_s,
    }


def build(corpus: Path, fold: str, folder: Path) -> None:
    rng = np.random.default_rng(zlib.crc32(fold.encode()))
    mixer, rows, calls = Mixer(unmet(corpus, fold), rng), [], []
    for scene in list(scenes(rng)):
        track, source = mixer.background(scene)
        if scene.encounter:
            added = mixer.add_encounter(track, scene.encounter == "faint")
            calls += [{"file": scene.file} | row for row in added]
        path = folder / "audio" / scene.file
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, track / max(1, 1.05 * np.abs(track).max()), RATE, "PCM_16")
        rows.append(
            {
                "file": scene.file,
                "site": scene.site.name,
                "start_utc": scene.start.isoformat(),
                "seconds": scene.site.seconds,
                "background": scene.background,
                "encounter": scene.encounter,
            }
            | described(source)
        )
    recordings = pd.DataFrame(rows)
    recordings.round(2).to_csv(folder / "recordings.csv", index=False)
    pd.DataFrame(calls).round(2).to_csv(folder / "calls.csv", index=False)
    print(f"Fold {fold}: {recordings.seconds.sum() / 3600:.1f} hours and {len(calls)} calls")
    for background, own in recordings.groupby("background"):
        real = own[own.source != "synthetic"].drop_duplicates("source")
        print(
            f"  {background}: {own.seconds.sum() / 60:.0f} minutes, "
            f"from {real.source_s.sum():.0f} s in {real.group.nunique()} groups"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("folds", nargs="+", choices=["1", "2", "3", "4", "test"])
    arguments = parser.parse_args()
    for fold in arguments.folds:
        build(arguments.corpus, fold, arguments.out / fold)


if __name__ == "__main__":
    main()
