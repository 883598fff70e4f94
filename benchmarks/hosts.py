"""Feed the exports for PAMGuard and Raven as those programs would, beside `detect`.

    python benchmarks/hosts.py
    python benchmarks/hosts.py --split test
    python benchmarks/hosts.py --host pamguard --window-ms 1920 --hop-ms 640
    python benchmarks/hosts.py --model "runs/{fold}/model.pt" --folds 4

Neither program is run. Each file gets the settings that `export` prints. Each corpus file lies in
silence, as it does for `detect`, at a seeded place among the segments. Most are short and loud, so
their calls are also mixed, faint and one at a time, into the noise of the same split. The bundled
detector has learnt from `train`. Nothing is doubted on any side. Needs the `train` extra.
"""

import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import click
import mooring_sounds as sounds
import numpy as np
import scipy.signal
import soundfile
import torch
from numpy.random import Generator

from orca_exporters import checkpoints, pamguard, raven
from orca_exporters.orca_spot import ImportOptions
from orca_exporters.pamguard_dialog import MAX_MERGE
from orca_exporters.segments import Segmenting
from orca_integrations.intervals import Interval, touches, union
from orca_models.network import Network
from orca_models.onnx import export_onnx
from orca_plugin import Detector
from orca_plugin.audio import demonstration
from orca_plugin.audio.reading import AudioFile, Floats
from orca_plugin.audio.resampling import read_resampled
from orca_plugin.cli.options import part_of
from orca_plugin.evaluation.counting import boxes_of, count_detections
from orca_plugin.evaluation.ground_truth import GroundTruth
from orca_plugin.evaluation.metrics import Counts, Metric, total
from orca_plugin.evaluation.result import refuse_training_data
from orca_plugin.inference import bundled
from orca_plugin.inference.postprocessing import stretches
from orca_plugin.labelled.corpus import read_corpus
from orca_plugin.labelled.folds import split
from orca_plugin.labelled.recording import Dataset
from orca_plugin.vocabulary import NOISE

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
FALSE_EVENTS = {
    Metric.FALSE_PER_HOUR_NOISE: "False events an hour in noise",
    Metric.FALSE_PER_HOUR_OTHER_ANIMALS: "False events an hour among other animals",
}
SHOWN = (
    Metric.CALLS_FOUND,
    *FALSE_EVENTS,
    Metric.NOISE_FLAGGED,
    Metric.OTHER_ANIMALS_FLAGGED,
    Metric.BETWEEN_CALLS_FLAGGED,
)
FAINT_DB = (3, 6)  # over the noise, in the call's best third of an octave
MIXTURE_S, CALL_AT_S = 14, 7
PHASES = 50


@dataclass
class Host:
    """A program that cuts one channel at `rate` into segments. `costs` are CPU seconds for each."""

    module: torch.nn.Module
    settings: Segmenting
    rate: int
    costs: list[float] = field(default_factory=list)

    title: ClassVar[str]

    def scores(self, segments: Floats) -> Floats:
        """The highest score of a reported class in each of a batch of segments."""
        raise NotImplementedError

    def scored(self, path: Path, phase: float) -> tuple[list[Interval], Floats]:
        """Each segment of a recording and its score. `phase` shifts them by part of a hop."""
        settings, rate = self.settings, self.rate
        window, hop = (round(ms * rate / 1000) for ms in (settings.window_ms, settings.hop_ms))
        with AudioFile(path) as audio:
            length = audio.frames * rate // audio.sample_rate
            sound = read_resampled(audio, rate, -window, length + window, 1)
        first = int(phase * hop)
        segments = np.lib.stride_tricks.sliding_window_view(sound, window)[first::hop]
        began = time.process_time()
        with torch.inference_mode():
            scores = [self.scores(segments[i : i + 4].copy()) for i in range(0, len(segments), 4)]
        self.costs += [(time.process_time() - began) / len(segments)] * len(segments)
        starts = (first - window + hop * np.arange(len(segments))).tolist()
        return [(start / rate, (start + window) / rate) for start in starts], np.concatenate(scores)

    def detections(self, path: Path, phase: float) -> Iterator[Interval]:
        """Neighbouring segments that pass are joined, up to PAMGuard's limit in either host."""
        spans, scores = self.scored(path, phase)
        for first, stop in stretches(scores > self.settings.threshold):
            for index in range(first, stop, MAX_MERGE):
                yield spans[index][0], spans[min(index + MAX_MERGE, stop) - 1][1]


class Pamguard(Host):
    """The Deep Learning Classifier, as its source describes it."""

    title = "PAMGuard"

    def scores(self, segments: Floats) -> Floats:
        samples = np.floor(segments.clip(-1, 1 - 2**-15) * 2**15) / 2**15
        length = samples.shape[1] * self.settings.model.sample_rate // self.rate
        samples = scipy.signal.resample(samples, length, axis=1).astype(np.float32)
        scores = self.module(torch.from_numpy(samples)[:, None, None]).softmax(1).numpy()
        return np.where(segments.sum(1) == 0, 0, scores[:, self.settings.reported].max(1))


class Raven(Host):
    """Raven Intelligence, which is taken to resample the whole sound to the model's rate."""

    title = "Raven"

    def scores(self, segments: Floats) -> Floats:
        return self.module(torch.from_numpy(segments)).sigmoid().amax(1).numpy()


def load_host(name: str, network: Network, rate: int, folder: Path) -> Host:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # TorchScript is deprecated
        if name == "pamguard":
            pamguard.export_pamguard(network, file := folder / "model.pk")
            return Pamguard(torch.jit.load(file), pamguard.settings_for(network), rate)
        raven.export_raven(network, file := folder / "model.ravenmodel")
        settings = raven.settings_for(network)
        return Raven(torch.jit.load(raven.files_of(file)[0]), settings, settings.model.sample_rate)


def faint_calls(recordings: Dataset, file: Path, random: Generator) -> Iterator[Interval]:
    """Writes each call in turn to the file, alone in real noise, and gives its place there."""
    noises = [
        sounds.read(recording)
        for recording in recordings
        if recording.label == NOISE
        and recording.duration_s > MIXTURE_S + 1
        and soundfile.info(recording.path).samplerate >= 20_000
    ]
    for recording in recordings if noises else ():
        for span in GroundTruth(recording, []).sample:
            if span.extent == "somewhere":
                continue
            noise, length = noises[random.integers(len(noises))], sounds.samples(MIXTURE_S)
            track = noise[random.integers(len(noise) - length) :][:length].copy()
            call, under = sounds.call(recording, span), sounds.spectrum(track)
            wave = sounds.levelled(call, under, random.uniform(*FAINT_DB), sounds.CALL_BANDS)
            sounds.add(track, wave, sounds.samples(CALL_AT_S))
            soundfile.write(file, 0.5 * track / np.abs(track).max(), sounds.RATE)
            yield CALL_AT_S, CALL_AT_S + len(wave) / sounds.RATE


def weakest_demonstration_call(host: Host, folder: Path) -> float:
    """The lowest score of any call at any phase. A segment must hold a third of a call to count."""
    path, best = demonstration.write_recording(folder), []
    for phase in np.arange(PHASES) / PHASES:
        spans, scores = host.scored(path, phase)
        starts, ends = np.transpose(spans)
        for start, seconds, _ in demonstration.CALLS:
            held = np.minimum(ends, start + seconds) - np.maximum(starts, start)
            best.append(scores[held >= seconds / 3].max())
    return float(min(best))


def cell(metric: Metric, counts: list[Counts]) -> str:
    figure = total(metric, counts)
    if metric in FALSE_EVENTS:
        return f"{figure.value:.0f} ({figure.part:.0f} in {figure.whole / 60:.1f} min)"
    return share(figure.part, figure.whole, " s" if figure.unit == "seconds" else "")


def share(part: float, whole: float, unit: str = "") -> str:
    return f"{100 * part / whole:.1f} % ({part:.0f} of {whole:.0f}{unit})" if whole else ""


@click.command(help=__doc__.splitlines()[0])
@click.option("--model", default="detector", help="A bundled name or a .pt file; {fold} is filled.")
@click.option("--split", "chosen", type=click.Choice(["train", "test"]), default="train")
@click.option("--fold", callback=part_of, metavar="I/N", help="Only this fold.")
@click.option("--folds", type=int, metavar="N", help="Pool N folds, each with its own model.")
@click.option("--host", "only", type=click.Choice(["pamguard", "raven"]), help="Only this host.")
@click.option("--sample-rate", default=48_000, help="The rate of the audio in PAMGuard.")
@click.option("--window-ms", type=int, help="Try this in place of the printed setting.")
@click.option("--hop-ms", type=float, help="Likewise.")
@click.option("--threshold", type=float, help="Likewise.")
@click.option("--corpus", type=Path, default=CORPUS)
def main(
    model: str,
    chosen: str,
    fold: tuple[int, int] | None,
    folds: int | None,
    only: str | None,
    sample_rate: int,
    corpus: Path,
    **changes: Any,
) -> None:
    torch.set_num_threads(1)
    folder = Path(click.get_current_context().with_resource(tempfile.TemporaryDirectory()))
    recordings, random = read_corpus(corpus, chosen), np.random.default_rng(0)
    given = {name: value for name, value in changes.items() if value}
    counts: dict[str, list[Counts]] = defaultdict(list)
    faint: dict[str, list[bool]] = defaultdict(list)
    for part in [(number, folds) for number in range(1, folds + 1)] if folds else [fold or (1, 1)]:
        name = model.replace("{fold}", str(part[0]))
        network, _ = checkpoints.load(name, ImportOptions())
        if name not in bundled.NAMES:
            export_onnx(network, Path(name := f"{folder}/model.onnx"))
        detector = Detector(model=name, call_model=None, second_opinion=None, device="cpu")
        names = [only] if only else ["pamguard", "raven"]
        hosts = [load_host(host, network, sample_rate, folder) for host in names]
        for host in hosts:
            host.settings = replace(host.settings, **given)
        part_of_corpus = split(recordings, *part)[1]
        if model not in bundled.NAMES:
            refuse_training_data(detector.engine.model, part_of_corpus)

        for recording in part_of_corpus:
            analysed, found = run_all(detector, hosts, recording.path, random.uniform())
            for title, boxes in found.items():
                counts[title].append(count_detections(boxes, GroundTruth(recording, analysed)))
        for call in faint_calls(part_of_corpus, file := folder / "faint.wav", random):
            for title, boxes in run_all(detector, hosts, file, random.uniform())[1].items():
                faint[title].append(touches(call, union(boxes)))

    rows = [["", *counts], ["---"] * (1 + len(counts))]
    for metric in SHOWN:
        title = FALSE_EVENTS.get(metric, metric.title)
        rows.append([title, *(cell(metric, own) for own in counts.values())])
    rows.insert(3, ["Faint calls found", *(share(sum(f), len(f)) for f in faint.values())])
    print("\n".join(f"| {' | '.join(row)} |" for row in rows), end="\n\n")
    for host in hosts:
        settings, weakest = host.settings, weakest_demonstration_call(host, folder)
        print(
            f"{host.title}: {settings.window_ms} ms every {settings.hop_ms:g} ms, over "
            f"{settings.threshold}. The demonstration's weakest call scores {weakest:.2f}. One "
            f"channel takes {1e5 * np.mean(host.costs) / settings.hop_ms:.2f} % of one core."
        )


def run_all(
    detector: Detector, hosts: list[Host], path: Path, phase: float
) -> tuple[list[Interval], dict[str, list[Interval]]]:
    """The time that `detect` analysed, and what it and each host found."""
    analysis = detector.detect(path)
    found = {host.title: list(host.detections(path, phase)) for host in hosts}
    return list(analysis.analysed), {"`detect`": boxes_of(analysis.events)} | found


if __name__ == "__main__":
    main()
