"""`evaluate` gives only the figures that the data can show, and gives those rightly."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

from orca_plugin.evaluation.metrics import Metric, difference
from orca_plugin.inference import bundled

THEIRS = "file,start_s,end_s,score"
DECISIONS = "file,start_s,end_s,label,score,call_type,call_type_score,decision"


def test_false_events_count_in_a_recording_that_one_box_covers(record, raven, write, measured):
    for name, box in {"calls": (1, 3, "orca"), "ship": (0, 10, "noise")}.items():
        record(f"data/{name}.wav")
        raven(f"data/{name}.txt", box)
    theirs = write("theirs.csv", THEIRS, "calls.wav,1,3,1", "ship.wav,2,8,1")
    for reviewed in ([], ["--reviewed"]):
        figures = measured("data", *reviewed, "--detections", theirs)
        assert (figures["time_precision"], figures["paired_precision"]) == ((2, 8), (1, 2))


def test_calls_alone_give_recall_and_no_precision(record, raven, write, measured):
    record("20240501_120000.wav")
    table = raven("20240501_120000.txt", (1, 2, "orca"), (4, 5, "orca"))
    rows = "20240501_120000.wav,1,2,1", "20240501_120000.wav,7,8,1"
    figures = measured(table, "--detections", write("theirs.csv", THEIRS, *rows))
    assert (figures["calls_found"], figures["hour_recall_with_doubted"]) == ((1, 2), (1, 1))
    assert not [name for name in figures if "precision" in name]


class TestADetectorsOwnCalls:
    @pytest.fixture
    def results(self, calls, run):
        Path("audio").mkdir()
        soundfile.write("audio/20240501T120000Z.wav", np.tile(calls, 2), 48_000)
        run("detect", "audio", "--out", "results")
        rows = pd.read_csv("results/detections.csv")
        assert len(rows) == 4
        return rows

    def test_decisions_give_precision_and_no_recall(self, results, measured, run):
        decisions = results.assign(decision=["accepted", "accepted", "rejected", ""])
        decisions.to_csv("results/decisions.csv", index=False)
        # This table lacks the rejected row, and its last row is no call yet.
        assert measured("results/detections.csv") == {"unjudged": (2, 4)}
        for data in (["results/decisions.csv"], ["results"], ["results", "--reviewed"]):
            assert measured(*data) == {
                "precision": (2, 3),
                "unjudged": (1, 4),
                "names_right": (1, 1),
            }
        assert "Calls found" not in Path("measured/evaluation.md").read_text(encoding="utf-8")
        assert measured("results", "--reviewed-in", "audio")["calls_found"] == (2, 2)

    def test_so_does_a_corrected_table(self, results, measured):
        results[:3].to_csv("corrected.csv", index=False)
        figures = measured("corrected.csv", "--corrected-from", "results/detections.csv")
        assert figures == {"precision": (3, 4), "unjudged": (0, 4), "names_right": (2, 2)}

    def test_unreviewed_detections_give_neither(self, results, measured):
        assert measured("results/detections.csv") == {"unjudged": (0, 4)}

    def test_annotations_beside_decisions_give_their_own_recall(self, results, raven, measured):
        results.assign(decision="accepted").to_csv("results/decisions.csv", index=False)
        table = raven("audio/20240501T120000Z.txt", (2, 3, "orca"), (4.5, 5, "orca"))
        assert measured("results", table)["calls_found"] == (1, 2)


@pytest.mark.parametrize(
    ("stretch", "call", "precision"),
    [("accepted", "rejected", (2, 3)), ("rejected", "accepted", (1, 3)), ("rejected", "", (0, 3))],
)
def test_a_call_in_a_stretch(record, write, measured, stretch, call, precision):
    record("a.wav", 30)
    rows = f"a.wav,0,30,killer_whale,,,,{stretch}", f"a.wav,10,11,killer_whale,0.9,,,{call}"
    theirs = write("theirs.csv", THEIRS, *(f"a.wav,{s},{s + 1},1" for s in (5, 10, 20)))
    figures = measured(write("d.csv", DECISIONS, *rows), "--detections", theirs)
    assert figures["precision"] == precision


def test_decisions_suggest_a_threshold(record, write, run):
    record("a.wav", 30)
    words = {0.6: "rejected", 0.7: "rejected", 0.8: "accepted", 0.9: "accepted"}
    rows = [f"a.wav,{s * 20},{s * 20 + 1},killer_whale,{s},,,{word}" for s, word in words.items()]
    theirs = write("theirs.csv", THEIRS, *(f"a.wav,{s * 20},{s * 20 + 1},{s}" for s in words))
    command = "evaluate", write("d.csv", DECISIONS, *rows), "--detections", theirs
    assert "`--threshold 0.8`" in run(*command, "--precision", 0.9).stdout


@pytest.mark.parametrize("folder", ["data/{site}/{time}", "data/{site}_{time}"])
def test_presence_by_site_hour_and_day(record, raven, write, measured, folder):
    """The last recording runs over midnight UTC, with its call before and its events after."""
    cases = [
        ("east", "20240501T100000Z", "orca", 1),
        ("east", "20240501T103000Z", None, 1),
        ("east", "20240501T110000Z", "orca", None),
        ("east", "20240501T120000Z", None, 1),
        ("east", "20240501T130000Z", "uncertain", 8),
        ("west", "20240501T100000Z", None, 1),
        ("west", "20240502T100000Z", None, None),
        ("west", "20240503T235955Z", "orca", 8),
    ]
    rows = []
    for site, time, label, event in cases:
        name = folder.format(site=site, time=time)
        path = record(f"{name}.wav")
        raven(f"{name}.txt", *[(1, 2, label)] * bool(label))
        rows += [f"{path},{event + at},{event + at + 0.3},1" for at in (0, 0.4, 0.8) if event]
    command = "data", "--reviewed", "--detections", write("theirs.csv", THEIRS, *rows)
    figures = measured(*command)
    assert (figures["hour_precision"], figures["hour_recall"]) == ((1, 4), (1, 3))
    assert (figures["day_precision"], figures["day_recall"]) == ((1, 3), (1, 2))
    local = measured(*command, "--timezone", "America/Vancouver")
    assert (local["day_precision"], local["day_recall"]) == ((2, 3), (2, 2))


def test_recordings_without_a_time_are_left_out_of_presence(record, raven, run):
    record("tape.wav", 3)
    said = run("evaluate", raven("tape.txt", (1, 2, "orca")), "--reviewed").stdout
    assert "Left out for want of a clock time: 1 recording." in said
    assert "site-hour" not in said


def cells(report, title):
    line = next(line for line in report.splitlines() if line.startswith(f"| {title}"))
    return [cell.strip() for cell in line.split("|")[2:-1]]


def test_a_tool_and_a_model_side_by_side(survey, write, run, measured):
    theirs = write("theirs.csv", THEIRS, "20240501_120000.wav,2,3,1")
    measured(survey, "--only", "east", "--detections", theirs, "--compare", "detector")
    report = Path("measured/evaluation.md").read_text(encoding="utf-8")
    assert cells(report, "Measure")[:2] == ["theirs.csv", "detector"]
    assert cells(report, "Calls found") == ["10.0 % (1 of 10)", "100.0 % (10 of 10)", "+90.0", ""]
    assert pd.read_csv("measured/compared.csv").iloc[0][["measure", "part"]].tolist() == [
        "calls_found",
        10,
    ]


def test_a_call_type_model_is_compared_with_the_call_type_model(record, run):
    record("clips/S01/a.wav", 2, [0.2], rate=24_000)
    shutil.copy(bundled.model_path("call-types", ".onnx"), "mine.onnx")
    command = "evaluate", "clips", "--annotated-calls", "--compare"
    report = run(*command, "mine.onnx").stdout
    assert cells(report, "Measure")[:2] == ["call-types", "mine.onnx"]
    assert "Calls found" not in report
    assert "a call-type model" in run(*command, "detector", status=2).stderr


def test_a_small_steady_gain_shows_although_the_groups_differ_widely():
    found = [10, 90, 30, 70, 50, 20]
    first, second = (
        [(str(i), {Metric.CALLS_FOUND: (n + gain * (2 + i % 2), 100)}) for i, n in enumerate(found)]
        for gain in (0, 1)
    )
    low, high = difference(Metric.CALLS_FOUND, first, second)
    assert 0.02 <= low < 0.025 < high <= 0.03
    assert difference(Metric.CALLS_FOUND, first[:4], second[:4]) == []
