"""`evaluate`, as a user runs it."""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from orca_plugin.api import Detector
from orca_plugin.engine import Engine, Settings
from orca_plugin.evaluation.result import evaluate_model
from orca_plugin.inference import bundled
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.selection import Selection


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def figures(folder, site=""):
    found = (row for row in rows(f"{folder}/figures.csv") if row["site"] == site and row["part"])
    return {row["measure"]: (float(row["part"]), float(row["whole"])) for row in found}


@pytest.fixture
def foreign(record, raven, write):
    record("data/=1+1 <b>|$x^$/a$^$.wav", 36)
    record("data/west/b.wav", 36)
    raven("data/=1+1 <b>|$x^$/a$^$.txt", (1, 2, "S01"), (5, 6, "S04"), (9, 10, "S04"))
    raven("data/west/b.txt")
    lines = [
        "a$^$.wav,1,2,Orca,7,S1",
        "a$^$.wav,5,6,Orca,3,S01",
        "a$^$.wav,20,21,Orca,2,",
        "a$^$.wav,9,10,Humpback,9,",
        "b.wav,20,21,Orca,5,",
        "unannotated.wav,1,2,Orca,9,",
    ]
    table = write("theirs.csv", "filename,start_time,end_time,species,confidence,call type", *lines)
    return "evaluate", "data", "--reviewed", "--detections", table


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such folder name")
class TestAnotherTool:
    def test_its_figures_and_mistakes(self, foreign, run, here):
        output = run(*foreign, "--out", "data/out").stdout
        whole = figures("data/out")
        assert (whole["calls_found"], whole["precision"]) == ((2, 3), (2, 4))
        assert (whole["false_per_hour"], whole["names_right"]) == ((2, 69), (1, 2))
        assert figures("data/out", "west")["false_per_hour"] == (1, 36)
        assert figures("data/out", "'=1+1 <b>|$x^$")["calls_found"] == (2, 3)
        assert r"| =1+1 \<b\>\|\$x^\$ |" in output
        assert [(row["label"], row["start_s"]) for row in rows("data/out/mistakes.csv")] == [
            ("false event", "20.0"),
            ("false event", "20.0"),
            ("missed call", "9.0"),
            ("wrong type", "5.0"),
        ]
        assert len(list((here / "data/out").glob("*.png"))) == 3

        assert "--force" in run(*foreign, "--out", "data/out", status=1).stderr
        run(*foreign, "--out", "data/out", "--force", "--threshold", 8)
        assert figures("data/out")["calls_found"] == (0, 3)

    @pytest.mark.parametrize(
        ("wish", "answer"),
        [
            (["--precision", 0.6], "`--threshold 3`"),
            (["--precision", 0.9], "`--threshold 7`"),
            (["--false-per-hour", 60], "`--threshold 3`"),
            (["--false-per-hour", 50], "`--threshold 7`"),
            (["--precision", 0.5, "--only", "west"], "precision needs annotated calls"),
        ],
    )
    def test_its_threshold(self, foreign, run, wish, answer):
        assert answer in run(*foreign, *wish).stdout


def test_detections_of_other_recordings_are_refused(record, raven, write, run):
    record("a.wav")
    table = write("theirs.csv", "file,start_s,end_s", "b.wav,1,2")
    result = run("evaluate", raven("a.txt", (1, 2, "orca")), "--detections", table, status=1)
    assert "Nothing in theirs.csv is about the annotated recordings" in result.stderr


def test_a_model_is_measured_on_what_detect_finds(record, raven):
    path = record("a.wav", 20, [2, 8, 14], channels=2, rate=32_000)
    recordings = Loader(Selection([raven("a.txt", (2, 3, "orca", 2))], reviewed=True)).tracks()
    (prediction,) = evaluate_model(Engine(Settings()), recordings).predictions
    for threshold, boxes in [
        (None, None),
        (0.05, prediction.sweep[0.05]),
        (0.9, prediction.sweep[0.9]),
    ]:
        events = Detector(channels=[2], threshold=threshold).detect(path).events
        boxes = [(e.start_s, e.end_s) for e in prediction.events] if threshold is None else boxes
        assert boxes == [(event.start_s, event.end_s) for event in events]
    assert prediction.sweep[0.05]


def test_a_lower_sample_rate_is_a_lower_rate_to_the_engine(survey, run):
    output = run("evaluate", survey, "--only", "east", "--sample-rate", 1000).stdout
    assert "Not analysed, for silence or a low sample rate: 2." in output
    assert "0 of 10" in output


def test_each_fold_is_scored_by_its_own_model(survey, run):
    command = "evaluate", survey, "--reviewed", "--model", "m{fold}.onnx"
    shutil.copy(bundled.model_path("detector", ".onnx"), "m1.onnx")
    assert run(*command, "--fold", "1/2").stdout.startswith("2 recordings in 2 groups")
    assert "m2.onnx: no such model" in run(*command, "--folds", 2, status=1).stderr
    shutil.copy("m1.onnx", "m2.onnx")
    assert run(*command, "--folds", 2).stdout == run("evaluate", survey, "--reviewed").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--folds", 2], "Put {fold} in"),
        (["--model", "{fold}.onnx"], "Give --folds N"),
        (["--fold", "1/9"], "9 folds need as many groups, not 1"),
        (["--detections", "a.txt", "--sample-rate", 8000], "Leave --sample-rate out"),
        (["--annotated-calls", "--call-model", "none"], "Give --call-model"),
        (["--channel", 2], "Nothing is annotated on that channel"),
    ],
)
def test_options_that_cannot_work(record, raven, run, options, message):
    record("a.wav")
    assert message in run("evaluate", raven("a.txt", (1, 2, "orca")), *options, status=2).stderr


def test_it_needs_neither_torch_nor_matplotlib(record, raven):
    record("a.wav", rate=24_000)
    script = (
        "import sys; sys.modules.update(torch=None, matplotlib=None, scipy=None, sklearn=None); "
        "from orca_plugin.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "evaluate", raven("a.txt", (1, 2, "orca"))]
    assert "Calls found" in subprocess.run(command, capture_output=True, text=True).stdout
