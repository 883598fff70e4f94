import os
import struct
import sys
from pathlib import Path

import numpy as np
import pytest

RATE = 48_000


def statuses(rows):
    return {Path(row["file"]).name: row["status"] for row in rows("out/recordings.csv")}


def test_broken_files_are_named_and_cost_nothing_else(detect, record, rows):
    good = record("in/good.wav").read_bytes()
    broken = {
        "empty.wav": (b"", "empty"),
        "text.wav": (b"This is not a recording.\n" * 50, "cannot be read as audio"),
        "header.wav": (good[:30], "cannot be read as audio"),
        "rate.wav": (good[:24] + struct.pack("<I", 2 * 10**9) + good[28:], "2000000000 Hz"),
        "channels.wav": (good[:22] + struct.pack("<H", 1000) + good[24:], "1 000 channels"),
        "ooi.mseed": (bytes(range(1, 200)), "ObsPy"),
        "text.mp3": (b"This is not a recording.\n" * 50, "cannot be read as audio"),
        "list.ts": (b"ffconcat version 1.0\nfile good.wav\n", "cannot be read as audio"),
        "soundtrap.sud": (bytes(range(1, 200)), "SoundTrap Host"),
    }
    for name, (data, _) in broken.items():
        Path("in", name).write_bytes(data)
    said = detect("in", "missing.wav", status=1).splitlines()
    for name, (_, cause) in [*broken.items(), ("missing.wav", (None, "no such file"))]:
        assert sum(f"{name}: " in line and cause in line for line in said) == 1
    failed = dict.fromkeys([*broken, "missing.wav"], "failed")
    assert statuses(rows) == {"good.wav": "analysed", **failed}
    detect("in/good.wav", out="alone")
    assert rows() == rows("alone/detections.csv") != []


def test_a_failure_is_forgotten_once_it_is_mended(detect, record, rows):
    Path("in").mkdir()
    for name in ("copied.wav", "deleted.wav", "expanded.sud"):
        Path("in", name).touch()
    detect("in", status=1)
    record("in/copied.wav")
    record("in/expanded.wav")
    Path("in/deleted.wav").unlink()
    detect("in")
    assert statuses(rows) == {"copied.wav": "analysed", "expanded.wav": "analysed"}


def test_a_folder_that_cannot_be_opened_is_named(detect, record, monkeypatch):
    record("in/a.wav")
    record("in/locked/b.wav")
    scandir = os.scandir

    def refusing(path):
        if Path(path).name == "locked":
            raise PermissionError
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert "locked: this folder cannot be opened" in detect("in", status=1)


def test_a_cut_off_file_is_analysed_as_far_as_it_goes_and_marked(detect, record, rows):
    os.truncate(record("a.wav"), 44 + 2 * 5 * RATE + 1)
    assert "cut off" in detect("a.wav")
    (row,) = rows("out/recordings.csv")
    assert (row["analysed_s"], row["notes"][:7]) == ("5.0", "cut off")
    assert 1 < float(rows()[0]["start_s"]) < 3


@pytest.mark.parametrize("frames", [0, 1, 2, 100, RATE // 3])
def test_a_file_shorter_than_a_window(detector, record, calls, frames):
    analysis = detector.detect(record("a.wav", calls[:frames]))
    assert analysis.events == []
    assert analysis.status == ("analysed" if frames > 1 else "not analysed")
    assert analysis.analysed_s == pytest.approx(frames / RATE, abs=1e-4)


def test_silence_is_not_effort_and_nothing_found_is(detect, record, calls, rows):
    record("in/silent.wav", 0 * calls)
    record("in/quiet.wav", np.random.default_rng(0).normal(0, 0.01, len(calls)))
    record("in/slow.wav", calls[::24], 2000)
    said = detect("in")
    assert "digital silence" in said and "sample rate is below" in said
    assert [(r["status"], r["calls"], r["analysed_s"]) for r in rows("out/recordings.csv")] == [
        ("analysed", "0", "8.0"),
        *[("not analysed", "", "0.0")] * 2,
    ]


def test_samples_that_are_not_numbers_spoil_nothing_around_them(detector, record, calls):
    spoilt = calls.copy()
    spoilt[[RATE, 4 * RATE, 5 * RATE]] = np.nan, np.inf, -np.inf
    analysis = detector.detect(record("a.wav", spoilt, subtype="FLOAT"))
    expected = [event.start_s for event in detector.detect(calls, RATE).events]
    assert [event.start_s for event in analysis.events] == pytest.approx(expected, abs=0.2)
    assert analysis.analysed_s == 8
    assert detector.detect(np.full(RATE, np.nan), RATE).status == "not analysed"


def test_a_missing_channel_fails_only_the_files_that_lack_it(detect, record, calls, rows):
    record("in/mono.wav")
    record("in/stereo.wav", np.column_stack([calls, calls]))
    assert "no channel 2, only 1" in detect("in", "--channel", 2, status=1)
    assert statuses(rows) == {"mono.wav": "failed", "stereo.wav": "analysed"}


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--model", "a.wav"], 1, "not an ONNX model"),
        (["--model", "detectr"], 1, "no such model"),
        (["--threshold", "70"], 2, "threshold"),
        (["--threshold", "nan"], 2, "threshold"),
        (["--channel", "0"], 2, "count from 1"),
        (["--window", "1", "--hop", "2"], 2, "skip audio"),
        (["--timezone", "Pacific"], 2, "not a time zone"),
        (["--shard", "0/4"], 2, "from 1 to N"),
    ],
)
def test_a_wrong_option_is_named_before_anything_is_written(
    detect, record, arguments, status, cause
):
    assert cause in detect(record("a.wav"), *arguments, status=status).splitlines()[-1]
    assert not Path("out").exists()


def test_a_model_that_is_not_ours(detect, record, loudness_model):
    onnx = pytest.importorskip("onnx")
    model = onnx.load(loudness_model)
    del model.metadata_props[:]
    onnx.save(model, "theirs.onnx")
    assert "not an orca-plugin model" in detect(record("a.wav"), "--model", "theirs.onnx", status=1)


def test_an_unwritable_folder_is_found_before_the_work(detect, record, scored):
    assert "Cannot write to" in detect(record("a.wav"), out="a.wav/out", status=1)
    assert not scored


def test_a_folder_without_recordings(detect):
    assert "no WAV" in detect(".", status=1)


def test_recordings_with_like_names_never_share_a_table(detect, record, tables, calls):
    names = ["n/a.wav", "s/a.wav", "s/a.flac", "1.2.wav", "1.3.wav", "é 鯨, x.wav", "=1+1.wav"]
    for name in names:
        record(f"in/{name}", calls[:RATE])
    detect("in", "--scores")
    for ending in (".orca.selections.txt", ".orca.labels.txt", ".scores.csv"):
        assert len({name.casefold() for name in tables() if name.endswith(ending)}) == len(names)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf_8(detect, record, rows):
    record("a.wav").rename(os.fsdecode("Tromsø.wav".encode("latin-1")))
    detect(".")
    assert "already analysed 1" in detect(".")
    assert rows()
