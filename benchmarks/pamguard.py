"""Play PAMGuard's segments and merging rule on the corpus's `train` groups, beside `detect`.

    python benchmarks/pamguard.py
    python benchmarks/pamguard.py --model runs/one/model.pt --fold 1/5
    python benchmarks/pamguard.py --model "runs/{fold}/model.pt" --folds 5

PAMGuard itself is not run. The exported file gets what PAMGuard's source says that it would, with
the settings that `export` prints. Each corpus file lies in silence, as it does for `detect`, at a
seeded place among the segments. The bundled detector has learnt from most of this audio, so only
the models of folds give fair figures. Nothing is doubted on either side. Needs the `train`
extra.
"""

import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import click
import numpy as np
import scipy.signal
import torch

from orca_exporters import checkpoints
from orca_exporters.orca_spot import ImportOptions
from orca_exporters.pamguard import ClassifierSettings, export_pamguard, settings_for
from orca_exporters.pamguard_dialog import MAX_MERGE, instructions
from orca_integrations.intervals import Interval
from orca_models.onnx import export_onnx
from orca_plugin import Detector
from orca_plugin.audio.reading import AudioFile, Floats
from orca_plugin.audio.resampling import read_resampled
from orca_plugin.cli.options import part_of
from orca_plugin.evaluation.counting import boxes_of, count_detections
from orca_plugin.evaluation.ground_truth import GroundTruth
from orca_plugin.evaluation.metrics import Counts, Estimate, Metric, total
from orca_plugin.evaluation.result import refuse_training_data
from orca_plugin.inference import bundled
from orca_plugin.inference.postprocessing import stretches
from orca_plugin.labelled.corpus import read_corpus
from orca_plugin.labelled.folds import split
from orca_plugin.labelled.recording import AnnotatedRecording

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
SHOWN = (
    Metric.CALLS_FOUND,
    Metric.NOISE_FLAGGED,
    Metric.OTHER_ANIMALS_FLAGGED,
    Metric.BETWEEN_CALLS_FLAGGED,
)


@dataclass
class Classifier:
    """PAMGuard's Deep Learning Classifier, on one channel. `costs` are CPU seconds a segment."""

    module: torch.nn.Module
    settings: ClassifierSettings
    rate: int
    costs: list[float] = field(default_factory=list)

    def detections(self, recording: AnnotatedRecording, phase: float) -> Iterator[Interval]:
        settings, rate = self.settings, self.rate
        window, hop = (round(ms * rate / 1000) for ms in (settings.window_ms, settings.hop_ms))
        starts = range(round(phase * hop) - window, round(recording.duration_s * rate), hop)
        with AudioFile(recording.path) as audio:
            segments = (
                read_resampled(audio, rate, s, s + window, recording.channel) for s in starts
            )
            passed = np.array([self.passes(segment) for segment in segments])
        for first, stop in stretches(passed):
            for index in range(first, stop, MAX_MERGE):
                last = min(index + MAX_MERGE, stop) - 1
                yield starts[index] / rate, (starts[last] + window) / rate

    def passes(self, segment: Floats) -> bool:
        if not segment.sum():
            return False
        began = time.process_time()
        samples = np.floor(segment.clip(-1, 1 - 2**-15) * 2**15) / 2**15
        length = len(samples) * self.settings.model.sample_rate // self.rate
        samples = scipy.signal.resample(samples, length).astype(np.float32)
        with torch.inference_mode():
            scores = self.module(torch.from_numpy(samples)[None, None, None]).softmax(1)[0]
        self.costs.append(time.process_time() - began)
        ticks = [tick for _, tick in self.settings.classes]
        return bool((scores[ticks] > self.settings.threshold).any())


def load(model: str, rate: int) -> tuple[Detector, Classifier]:
    network, _ = checkpoints.load(model, ImportOptions())
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        onnx, pk = Path(folder, "model.onnx"), Path(folder, "model.pk")
        export_onnx(network, onnx)
        export_pamguard(network, pk)
        chosen = model if model in bundled.NAMES else onnx
        detector = Detector(model=chosen, call_model=None, second_opinion=None, device="cpu")
        return detector, Classifier(torch.jit.load(pk), settings_for(network), rate)


def cell(figure: Estimate) -> str:
    unit = " s" if figure.unit == "seconds" else ""
    return f"{100 * figure.value:.1f} % ({figure.part:.0f} of {figure.whole:.0f}{unit})"


@click.command(help=__doc__.splitlines()[0])
@click.option("--model", default="detector", help="A bundled name or a .pt file; {fold} is filled.")
@click.option("--fold", callback=part_of, metavar="I/N", help="Only this fold.")
@click.option("--folds", type=int, metavar="N", help="Pool N folds, each with its own model.")
@click.option("--sample-rate", default=48_000, help="The rate of the operator's audio.")
@click.option("--window-ms", type=int, help="Try this in place of the printed setting.")
@click.option("--hop-ms", type=float, help="Likewise.")
@click.option("--threshold", type=float, help="Likewise.")
@click.option("--corpus", type=Path, default=CORPUS)
def main(
    model: str,
    fold: tuple[int, int] | None,
    folds: int | None,
    sample_rate: int,
    corpus: Path,
    **changes: Any,
) -> None:
    torch.set_num_threads(1)
    recordings, random = read_corpus(corpus, "train"), np.random.default_rng(0)
    ours: list[Counts] = []
    theirs: list[Counts] = []
    for part in [(number, folds) for number in range(1, folds + 1)] if folds else [fold or (1, 1)]:
        detector, classifier = load(model.replace("{fold}", str(part[0])), sample_rate)
        given = {name: value for name, value in changes.items() if value}
        classifier.settings = replace(classifier.settings, **given)
        unmet = split(recordings, *part)[1]
        refuse_training_data(detector.engine.model, unmet)
        for recording in unmet:
            analysis = detector.detect(recording.path)
            truth = GroundTruth(recording, analysis.analysed)
            ours.append(count_detections(boxes_of(analysis.events), truth))
            boxes = list(classifier.detections(recording, random.uniform()))
            theirs.append(count_detections(boxes, truth))

    print(instructions(classifier.settings, sample_rate))
    print("\n| | `detect` | Segment by segment |\n|---|---|---|")
    for metric in SHOWN:
        cells = (cell(total(metric, counts)) for counts in (ours, theirs))
        print("|", " | ".join([metric.title, *cells]), "|")
    share = np.mean(classifier.costs) / (classifier.settings.hop_ms / 1000)
    print(f"\nResampling and scoring one channel takes {100 * share:.2f} % of one core.")


if __name__ == "__main__":
    main()
