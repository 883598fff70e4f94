"""An event with a doubt counts as neither found nor flagged."""

from pathlib import Path

import pandas as pd
import pytest

from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.selection import Selection

THEIRS = "file,start_s,end_s,score,doubt"


def test_figures_without_and_with_doubted_events(record, raven, write, measured):
    record("a.wav", 20)
    table = raven("a.txt", (1, 2, "orca"), (4, 5, "orca"))
    rows = "1,2,0.9,", "4,5,0.9,a machine", "8,9,0.9,", "12,13,0.9,a seal", "15,16,0.9,a seal"
    theirs = write("theirs.csv", THEIRS, *(f"a.wav,{row}" for row in rows))
    figures = measured(table, "--reviewed", "--detections", theirs)
    assert (figures["calls_found"], figures["calls_found_with_doubted"]) == ((1, 2), (2, 2))
    assert (figures["false_per_hour"], figures["false_per_hour_with_doubted"]) == ((1, 18), (3, 18))
    assert pd.read_csv("measured/thresholds.csv")["calls_found"].tolist() == [0.5]
    mistakes = pd.read_csv("measured/mistakes.csv", keep_default_na=False)
    assert mistakes[["label", "start_s", "doubt"]].to_numpy().tolist() == [
        ["false event", 8, ""],
        ["missed call", 4, "a machine"],
    ]
    report = Path("measured/evaluation.md").read_text(encoding="utf-8")
    first = [line for line in report.splitlines() if line.startswith("|")][2]
    assert first.startswith("| False events an hour")
    assert "600.0 (3 in 0.3 min)" in first


def test_figures_by_species(record, write, measured):
    for name in ("humpback/a", "dolphin/b", "orca/c"):
        record(f"clips/{name}.wav", 4)
    rows = "a.wav,0,1,1,song", "a.wav,2,3,1,song", "b.wav,1,2,1,"
    measured("clips", "--detections", write("theirs.csv", THEIRS, *rows))
    parts = pd.read_csv("measured/sounds.csv").set_index(["measure", "sound"])["part"]
    assert parts["false_per_hour"].to_dict() == {"dolphin": 1, "humpback": 0}
    assert parts["false_per_hour_with_doubted"].to_dict() == {"dolphin": 1, "humpback": 2}


@pytest.mark.parametrize("score", [0.9, -3])
def test_an_hour_is_flagged_only_if_it_would_be_present(record, raven, write, measured, score):
    """A bout, a lone call, a lone false event, and three false events that are doubted."""
    hours = {10: (True, 3, ""), 11: (True, 1, ""), 12: (False, 1, ""), 13: (False, 3, "song")}
    rows = []
    for hour, (called, events, doubt) in hours.items():
        path = record(f"data/20240501T{hour}0000Z.wav")
        raven(path.with_suffix(".txt"), *[(1, 2, "orca")] * called)
        rows += [f"{path},{1 + 2 * n},{2 + 2 * n},{score},{doubt}" for n in range(events)]
    figures = measured("data", "--reviewed", "--detections", write("theirs.csv", THEIRS, *rows))
    assert (figures["hour_precision"], figures["hour_recall"]) == ((1, 1), (1, 2))
    assert figures["hour_precision_with_doubted"] == (2, 4)
    assert figures["hour_recall_with_doubted"] == (2, 2)


def test_one_call_on_three_channels_is_no_bout(record, raven, write, measured):
    path = record("20240501T100000Z.wav", channels=3)
    table = raven(path.with_suffix(".txt"), *((1, 2, "orca", channel) for channel in (1, 2, 3)))
    theirs = write("theirs.csv", THEIRS, f"{path},1,2,0.9,")
    assert measured(table, "--reviewed", "--detections", theirs)["hour_recall"] == (0, 1)


def test_a_doubted_detection_is_not_learnt_as_a_call(record, write):
    record("a.wav")
    rows = "a.wav,1,2,0.9,,killer_whale", "a.wav,4,5,0.9,song,killer_whale"
    (track,) = Loader(Selection([write("a.csv", f"{THEIRS},label", *rows)])).tracks()
    assert [span.label for span in track.spans] == ["killer_whale", "ignore"]
