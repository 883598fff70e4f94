"""A live run from start to end: what it tells, and what it leaves."""

import errno
import json
import os
import signal
import subprocess
import sys
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr

import orca_plugin
from orca_plugin import Detector, InputError, Listener, UsageError, read_annotations
from orca_plugin.live import capture, kept_sound, recorder, run_folder
from orca_plugin.results import journal

RATE = 48_000
START = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
LISTEN = [sys.executable, "-m", "orca_plugin", "listen", "--device", "cpu", "--out", "live"]


def test_a_replay_gives_what_detect_gives_with_clips_and_an_alarm(detect, record, sound, rows):
    path = record("a_20230715T083000Z.wav", sound[: 13 * RATE])
    detect(path)
    options = ["--start-time", str(START), "--clips", "--alarm", "2", "10"]
    command = f'"{sys.executable}" -c "import os; print(os.environ[\'ORCA_ALARM\'])"'
    run = subprocess.run(
        [*LISTEN, "-", *options, "--on-alarm", command],
        input=path.read_bytes(),
        capture_output=True,
        check=True,
    )
    (folder,) = Path("live").iterdir()
    live, columns = rows(folder / "detections.csv"), ["start_utc", "low_hz", "score", "call_type"]
    assert [[row[c] for c in columns] for row in live] == [[r[c] for c in columns] for r in rows()]
    assert all(row["start_utc"].encode() in run.stdout for row in live)
    assert run.stdout.count(b"ALARM: 2 calls within 10 s") == 1
    assert "ALARM" in (folder / "messages.log").read_text()

    assert [float(row["duration_s"]) for row in live] == pytest.approx(
        [event.duration_s for event in read_annotations(folder / "detections.csv")]
    )
    first = round((float(rows()[0]["start_s"]) - 1) * RATE)
    assert np.array_equal(soundfile.read(folder / live[0]["clip"])[0][:RATE], sound[first:][:RATE])


def test_python_gets_each_event_and_alarm(record, detector, rows, tmp_path):
    path, heard = record("a.wav"), []
    with path.open("rb") as stream:
        with pytest.raises(UsageError, match="own sample rate"):
            Listener(stream, tmp_path, sample_rate=RATE)
        listener = Listener(stream, tmp_path, alarm=(2, 10), start_time=START, device="cpu")
        listener.run(heard.append, heard.append)
    *events, alarm = heard
    expected = detector.detect(path, start_time=START).events
    assert [(e.start_utc, e.score) for e in events] == [(e.start_utc, e.score) for e in expected]
    assert str(alarm).startswith("ALARM: 2 calls within 10 s")
    assert len(rows(listener.folder / "detections.csv")) == 2
    assert "Ended, with 2 calls in 8.0 s" in (listener.folder / "messages.log").read_text()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_calls_are_printed_while_the_pipe_is_open_and_ctrl_c_ends_it(record, sound, tmp_path):
    data = record("a.wav", sound[: 12 * RATE]).read_bytes()
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*LISTEN, "-"], cwd=tmp_path, **pipes) as process:
        process.stdin.write(data[:40] + b"\xff" * 4 + data[44:])
        process.stdin.flush()
        assert b"killer_whale" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert b"Ended, with" in process.stderr.read().splitlines()[-1]


def test_a_night_is_a_result_folder_with_the_sound_around_its_calls(
    listen, wav, sound, cli, monkeypatch
):
    monkeypatch.setattr(recorder, "_LONGEST_QUIET_S", 20)
    monkeypatch.setattr(recorder, "_USUAL_S", 35)
    quiet = np.random.default_rng(0).normal(0, 0.003, 100 * 24_000)
    night = np.concatenate([quiet, soxr.resample(sound, RATE, 24_000), quiet, 0 * quiet[:240_000]])
    run = listen(wav(night, 24_000)).end()
    expected = Detector(device="cpu").detect(*soundfile.read(wav(night, 24_000)), start_time=START)
    analyses = orca_plugin.read_results(run.folder)
    events = [event for analysis in analyses for event in analysis.events]
    assert events == run.events
    assert [(e.start_utc, e.score, e.doubt) for e in events] == [
        (e.start_utc, e.score, e.doubt) for e in expected.events
    ]
    assert sum(a.analysed_s for a in analyses) == pytest.approx(expected.analysed_s)
    assert run.causes == ["silence", "end"]

    kept = [a.recording for a in analyses if a.recording.path.exists()]
    first = round((kept[0].start_utc - START).total_seconds() * 24_000)
    samples = np.concatenate([soundfile.read(recording.path)[0] for recording in kept])
    assert len(kept) > 1 and (first, len(samples)) == (71 * 24_000, 98 * 24_000)
    assert np.array_equal(samples, soundfile.read(wav(night, 24_000))[0][first:][: len(samples)])

    assert not orca_plugin.forget(run.folder, [], missing=True)
    said = cli("report", run.folder)
    assert "1 encounter: 1 likely" in said and "no picture" not in said
    measured = pd.read_csv(run.folder / "summary" / "contours.csv")
    assert measured.call_start_s.tolist() == pytest.approx([e.start_s for e in events], abs=0.5)
    assert "5" in cli("send", run.folder, "--to", "pamguard")
    assert "Give one, such as" in cli("report", "live", status=1)


def test_an_encounter_rings_once_and_a_hook_that_hangs_or_fails_stops_nothing(wav, sound, cli):
    Path("hook.py").write_text("import sys, time; print(input(), flush=True); time.sleep(3)")
    hooks = [
        "--on-alarm",
        f'"{sys.executable}" hook.py > alarm.json 2>&1',
        "--on-trouble",
        "exit 3",
    ]
    command = [*LISTEN, "north=-", "--start-time", str(START), *hooks]
    run = subprocess.run(command, input=wav(sound).read(), capture_output=True, check=True)
    assert run.stdout.count(b"north  channel 1") == 5
    assert run.stderr.count(b"ALARM") == 1 and b"failed, with status 3" in run.stderr
    facts = json.loads(Path("alarm.json").read_text())
    assert (facts["site"], facts["status"], len(facts["scores"])) == ("north", "likely", 2)
    assert soundfile.info(facts["clip"]).duration > 7
    assert Path(facts["picture"]).read_bytes().startswith(b"\xff\xd8")


def test_a_stall_holds_nothing_back_and_the_folder_can_be_reviewed_meanwhile(
    listen, wav, calls, cli, monkeypatch
):
    monkeypatch.setattr(capture, "PATIENCE_S", 0.3)
    monkeypatch.setattr(capture, "_LONGEST_BURST_S", 0)
    reading, writing = (os.fdopen(*end) for end in zip(os.pipe(), ("rb", "wb"), strict=True))
    data = wav(calls).read()
    writing.write(data[:40] + bytes(4))
    writing.flush()
    run = listen(reading)
    with writing:
        writing.write(data[44:])
        writing.flush()
        run.until(lambda: run.alarms and run.causes[-1:] == ["stall"])
        first, _ = orca_plugin.read_results(run.folder)[0].events
        orca_plugin.decide(run.folder, first, "rejected")
        assert "1 rejected" in cli("report", run.folder)
        writing.write(data[44:])
    assert len(run.end().events) == 4
    [analysis] = orca_plugin.read_results(run.folder)
    assert (len(analysis.events), len(analysis.rejected), analysis.analysed_s) == (3, 1, 16)


@pytest.mark.parametrize("is_freed", [False, True])
def test_a_full_disk_is_trouble_and_stops_no_alarm(wav, calls, monkeypatch, tmp_path, is_freed):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(journal, "append", full)
        patch.setattr(run_folder, "write_whole", full)
        patch.setattr(kept_sound, "_LEFT_FREE", 1e30)
        listener, told = Listener(wav(calls), tmp_path, start_time=START, device="cpu"), []

        def on_trouble(notice):
            told.append(notice.facts["cause"])
            if is_freed and told[-1] == "end":
                patch.undo()

        with nullcontext() if is_freed else pytest.raises(InputError, match="Not all results"):
            listener.run(on_alarm=lambda n: told.append(n.facts["clip"]), on_trouble=on_trouble)
    assert told == ["disk", None, "end"]
    assert not is_freed or len(orca_plugin.read_results(listener.folder)[0].events) == 2


def test_each_source_is_a_site_and_one_that_fails_ends_alone(listen, wav, calls):
    sources = {
        "card1": wav(calls),
        "card2": wav(calls[::2], 24_000),
        "slow": wav(calls[:9000], 2000),
    }
    run = listen(sources)
    with pytest.raises(InputError, match="Resample"):
        run.end()
    assert sorted(notice.facts["site"] for notice in run.alarms) == ["card1", "card2"]
    assert orca_plugin.Presence(run.folder).calls.site.tolist() == ["card1"] * 2 + ["card2"] * 2


def test_kept_sound_stays_within_its_limit_and_calls_go_last(tmp_path):
    kept = kept_sound.KeptSound(7000)
    for name in "Abcde":
        for _ in range(2):
            kept.add(tmp_path / name, np.full((500, 1), 0.5, np.float32), 8000, 16)
        kept.close(tmp_path / name, has_calls=name.isupper())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["A", "d", "e"]
    assert soundfile.read(tmp_path / "A")[0].tolist() == [0.5] * 1000
