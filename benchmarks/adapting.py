"""Measure `train --from` on a site whose sounds fool a detector that has not met them.

    python benchmarks/adapting.py ../shared/corpus runs/2/detector.pt 2 SITE [--review]

The detector is one that `train --leave-out speech --hold-out FOLD/4` made. It is taught every
other file of the site, or the first half of a lone file: as noise, or with `--review` as the
decisions that reject its detections there. It is measured on the rest, and on the fold's calls.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from orca_integrations.tabular.spreadsheet import csv_text
from orca_plugin import Detector
from orca_plugin.evaluation.result import evaluate_model
from orca_plugin.labelled.folds import split
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.recording import AnnotatedRecording, Span
from orca_plugin.labelled.selection import Selection
from orca_plugin.vocabulary import IGNORE, KILLER_WHALE

# The bundled second opinion has met this audio, so nothing is doubted.
ALONE = {"call_model": None, "contour_model": None, "second_opinion": None}


def halves(
    recordings: list[AnnotatedRecording],
) -> tuple[list[tuple[Path, float]], list[AnnotatedRecording]]:
    """The files to teach, each with the end of its part, and the recordings to measure."""
    if len(recordings) > 1:
        return [(r.path.resolve(), r.duration_s) for r in recordings[::2]], recordings[1::2]
    [recording] = recordings
    middle = recording.duration_s / 2
    spans = Span(0, middle, IGNORE), Span(middle, recording.duration_s, recording.label)
    return [(recording.path.resolve(), middle)], [replace(recording, spans=spans)]


def lesson(detector: Detector, parts: list[tuple[Path, float]], review: bool) -> str:
    header = ["file", "start_s", "end_s", "label"]
    if not review:
        return csv_text(header, [[str(path), 0, end_s, "noise"] for path, end_s in parts])
    events = [e for path, end_s in parts for e in detector.detect(path).events if e.end_s < end_s]
    rows = [[e.file, e.start_s, e.end_s, e.label, "rejected"] for e in events]
    return csv_text([*header, "decision"], rows)


def report(
    name: str, detector: Detector, rest: list[AnnotatedRecording], calls: list[AnnotatedRecording]
) -> None:
    # The rest is from the same groups as the lesson, and may be the other half of its file.
    result = evaluate_model(detector.engine, rest, allow_training_data=True)
    false = result.figure("false_per_hour").part
    found = evaluate_model(detector.engine, calls).figure("calls_found")
    print(f"{name}: {false:.0f} false events; {found.part:.0f} of {found.whole:.0f} calls found")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("fold", type=int)
    parser.add_argument("site")
    parser.add_argument("--review", action="store_true")
    arguments = parser.parse_args()
    loader = Loader(Selection([arguments.corpus], leave_out=["speech"]))
    unmet = split(loader.tracks(), arguments.fold, 4, loader.unfiltered)[1]
    calls = [recording for recording in unmet if recording.label == KILLER_WHALE]
    taught, rest = halves([r for r in unmet if r.site == arguments.site and r not in calls])

    before = Detector(model=arguments.model.with_suffix(".onnx"), **ALONE)
    report("Before", before, rest, calls)
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "lesson.csv")
        table.write_text(lesson(before, taught, arguments.review), encoding="utf-8")
        options = ["--from", arguments.model, "--no-hold-out", "--out", folder]
        subprocess.run([sys.executable, "-m", "orca_plugin", "train", table, *options], check=True)
        report("After", Detector(model=Path(folder, "detector.onnx"), **ALONE), rest, calls)


if __name__ == "__main__":
    main()
