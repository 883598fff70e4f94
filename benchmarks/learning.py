"""Measure `learn` by species, with models that have met neither the look-alike nor the calls.

    python benchmarks/learning.py ../shared/corpus WORK "runs/{fold}/detector.onnx"

The models are those of `train --leave-out speech --hold-out FOLD/4`. Each is its own second
opinion, so give it its bank first, with `scripts/make_bank.py --hold-out FOLD`.

Each look-alike is mixed into other noise by the mooring's mixer. Its rejected events come from the
first half of each source recording, and its scored ones from the second half. Accepted calls and
scored calls come from different groups. Then the halves change places, and the counts are added.
A source recurs at other pitches and levels, so its seconds limit what can be concluded.
"""

import argparse
import re
import shutil
import zlib
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

import mooring
import mooring_sounds as sounds
import numpy as np
import pandas as pd
import soundfile
from mooring_sounds import RATE, WIDE_BANDS, Sound, Wave

import orca_plugin
from orca_integrations import intervals
from orca_plugin import Detector, Event
from orca_plugin.labelled.recording import AnnotatedRecording, Dataset
from orca_plugin.vocabulary import KILLER_WHALE

DECISIONS = 30
CALLS = 100  # from each half of a fold's groups
MOST_MIXES = 40  # of half a minute, for each half of a look-alike
SITE = mooring.Site("site", 90, 60, 15, range(0))
_SPECIES = re.compile("humpback|dolphin|beluga|pilot whale|.* seal|manatee|bowhead|sonar|ship")


class Folder:
    """A result folder that grows by one recording at a time."""

    def __init__(self, path: Path, detector: Detector) -> None:
        self.path, self._detector = path, detector

    def events(self, name: str, wave: Wave) -> list[Event]:
        file = self.path / "audio" / f"{name}.flac"
        file.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(file, wave / max(1, 1.05 * np.abs(wave).max()), RATE, "PCM_16")
        return self._detector.run(file, self.path / "results", formats=["audacity"])[0].events


def background(mixer: mooring.Mixer, kind: str) -> Wave:
    return mixer.background(mooring.Scene(SITE, mooring.START, kind, ""))[0]


def real_calls(folder: Folder, recordings: Dataset, half: int) -> list[Event]:
    """The calls that are found in encounters from every other group."""
    groups = sorted({r.group for r in recordings if r.label == KILLER_WHALE})[half::2]
    own = [r for r in recordings if r.label != KILLER_WHALE or r.group in groups]
    mixer, found = mooring.Mixer(own, np.random.default_rng(half)), list[Event]()
    for number in count():
        track = background(mixer, "ambient" if number % 3 else "boat")
        rows = mixer.add_encounter(track, faint=number % 4 == 3)
        spans = intervals.union((row["start_s"], row["end_s"]) for row in rows)
        events = folder.events(f"calls{half}-{number}", track)
        found += [e for e in events if intervals.touches((e.start_s, e.end_s), spans)]
        if len(found) >= CALLS:
            break
    return found


def false_events(
    folder: Folder, name: str, sources: Dataset, half: int, noises: list[Wave]
) -> tuple[list[Event], float]:
    """The events in mixes of one half of each source, and the seconds of the halves that gave any.

    A source is dropped when it has given fewer events than it has been mixed.
    """
    rng, found = np.random.default_rng([zlib.crc32(name.encode()), half]), list[Event]()
    queue, given = deque((source, 1) for source in sources), Counter[AnnotatedRecording]()
    for number in range(MOST_MIXES):
        if not queue or (len(found) >= 2 * DECISIONS and number >= len(sources)):
            break
        (source, turn), noise = queue.popleft(), noises[rng.integers(len(noises))]
        whole = sounds.foreground(source)
        sound = Sound(np.array_split(whole.wave, 2)[half], whole.background)
        wave = sounds.levelled(sound, sounds.spectrum(noise), rng.uniform(12, 30), WIDE_BANDS)
        track = noise + sounds.bouts(wave, len(noise), 1.5, rng)
        found += (events := folder.events(f"{name}{half}-{number}", track))
        given[source] += len(events)
        queue += [(source, turn + 1)] * (given[source] >= turn)
    return found, sum(source.duration_s / 2 for source in +given)


def trial(
    results: Path, second_opinion: str, rejected: list[Event], accepted: list[Event]
) -> dict[tuple[str, float], bool]:
    """Whether each event is doubted, after learning from these decisions in a copy."""
    copy = results.with_name("trial")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(results, copy)
    orca_plugin.decide(copy, rejected, "rejected")
    orca_plugin.decide(copy, accepted, "accepted")
    orca_plugin.learn(copy, second_opinion=second_opinion)
    events = (event for analysis in orca_plugin.read_results(copy) for event in analysis.events)
    return {(event.file, event.start_s): bool(event.doubt) for event in events}


def counts(
    kind: str, events: list[Event], doubted: dict[tuple[str, float], bool]
) -> dict[str, int]:
    after = np.array([doubted[event.file, event.start_s] for event in events])
    fresh = np.array([not event.doubt for event in events])
    return {
        kind: len(events),
        f"{kind} doubted": after.sum(),
        f"{kind} undoubted before": fresh.sum(),
        f"{kind} newly doubted": (after & fresh).sum(),
        f"{kind} cleared": (~after & ~fresh).sum(),
    }


def measure(given: argparse.Namespace, fold: str) -> Iterator[dict[str, object]]:
    model, recordings = given.model.format(fold=fold), mooring.unmet(given.corpus, fold)
    models = {"model": model, "second_opinion": model}
    folder = Folder(
        given.work / fold, Detector(**models, call_model=None, threshold=given.threshold)
    )
    calls = [real_calls(folder, recordings, half) for half in range(2)]
    species, rng = defaultdict(list), np.random.default_rng(0)
    for recording in recordings:
        if match := _SPECIES.search(recording.detail.replace("background with ship", "")):
            species[match[0]].append(recording)
    mixer = mooring.Mixer(recordings, rng)
    noises = [part for _ in range(4) for part in np.array_split(background(mixer, "ambient"), 3)]
    learn = partial(trial, folder.path / "results", model)
    for name, sources in sorted(species.items()):
        mixed = (false_events(folder, name, sources, half, noises) for half in range(2))
        false, seconds = zip(*mixed, strict=True)
        print(f"Fold {fold}, {name}: {len(false[0])} and {len(false[1])} false events", flush=True)
        for half in (h for h in range(2) if len(false[h]) >= DECISIONS and false[1 - h]):
            rejected = [false[half][i] for i in rng.permutation(len(false[half]))[:DECISIONS]]
            for accepted in (DECISIONS, 0):
                doubted = learn(rejected, calls[half][:accepted])
                yield (
                    {"accepted": accepted, "species": name, "source s": seconds[1 - half]}
                    | counts("false", false[1 - half], doubted)
                    | counts("calls", calls[1 - half], doubted)
                )


def share(part: float, whole: float) -> str:
    return f"{part:.0f} of {whole:.0f}" + (f" ({100 * part / whole:.1f} %)" if whole else "")


def print_table(totals: pd.DataFrame) -> None:
    totals.loc["all"] = totals.sum()
    print(
        "| Look-alike | Source audio | False events doubted | Of those undoubted before | "
        "Calls newly doubted | Calls doubted in all | Cleared: calls, false events |"
    )
    for name, row in totals.iterrows():
        cells = (
            f"{row['source s']:.0f} s",
            share(row["false doubted"], row["false"]),
            share(row["false newly doubted"], row["false undoubted before"]),
            share(row["calls newly doubted"], row["calls undoubted before"]),
            share(row["calls doubted"], row["calls"]),
            f"{row['calls cleared']:.0f}, {row['false cleared']:.0f}",
        )
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path, help="a new folder, for the audio and the results")
    parser.add_argument("model")
    parser.add_argument("--folds", default="1234")
    parser.add_argument("--threshold", type=float)
    given = parser.parse_args()
    trials = pd.DataFrame(row for fold in given.folds for row in measure(given, fold))
    if trials.empty:
        raise SystemExit(f"No look-alike gave {DECISIONS} false events. Give a lower --threshold.")
    for accepted, own in trials.groupby("accepted", sort=False):
        print(f"\nGiven {DECISIONS} rejections and {accepted} accepted calls:")
        print_table(own.groupby("species").sum())


if __name__ == "__main__":
    main()
