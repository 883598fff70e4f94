import io
import os
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import astuple
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr

from orca_plugin import Detector, Event, InputError, Listener, UsageError, read_annotations
from orca_plugin.audio import demonstration
from orca_plugin.live import capture, inputs, streaming
from orca_plugin.live.alarm import Alarm
from orca_plugin.live.logbook import Logbook
from orca_plugin.live.streaming import StreamingDetector

RATE = 48_000
START = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
LISTEN = [sys.executable, "-m", "orca_plugin", "listen", "--device", "cpu", "--out", "live"]


def follow(engine, samples, rate, sizes):
    """Each event, and how many seconds had been heard when it was reported."""
    samples = samples.reshape(len(samples), -1).astype(np.float32)
    stream, heard, reports = StreamingDetector(engine, rate, samples.shape[1]), 0, []
    while heard < len(samples):
        block = samples[heard : heard + round(sizes() * rate)]
        heard += len(block)
        reports += [(event, heard / rate) for event in stream.add(block)]
    reports += [(event, heard / rate) for event in stream.finish()]
    return sorted(reports, key=lambda report: (report[0].start_s, report[0].channel))


def assert_same(events, expected):
    assert len(events) == len(expected) > 0
    for event, other in zip(events, expected, strict=True):
        assert astuple(event)[:-1] == pytest.approx(astuple(other)[:-1], abs=0.002)
        assert dict(event.likeliest_types[:1]) == pytest.approx(
            dict(other.likeliest_types[:1]), abs=0.011
        )


@pytest.mark.parametrize("options", [{}, {"window_s": 1.5, "hop_s": 0.35}, {"model": None}])
def test_following_a_sound_gives_the_events_of_the_whole(sound, loudness_model, options):
    detector = Detector(device="cpu", **{k: v or loudness_model for k, v in options.items()})
    samples = soxr.resample(np.tile(sound, 2)[: round(78.03 * RATE)], RATE, 44_100)
    if "model" in options:  # two channels, with only the calls loud enough
        samples = np.column_stack([samples, np.roll(samples, 9000)]) / 4
    rng = np.random.default_rng(0)
    reports = follow(detector.engine, samples, 44_100, lambda: rng.choice([0.01, 0.7, 2.3, 10]))
    assert_same([event for event, _ in reports], detector.detect(samples, 44_100).events)


def test_a_call_is_reported_within_five_seconds_of_its_end(detector, sound):
    reports = follow(detector.engine, sound[: 18 * RATE], RATE, lambda: inputs.BLOCK_S)
    ends = [start + seconds for start, seconds, _ in demonstration.CALLS[:3]]
    assert len(reports) == len(ends)
    assert all(0 < heard - end < 5 for (_, heard), end in zip(reports, ends, strict=True))


def test_an_endless_event_is_reported_in_parts(loudness_model):
    loud = np.random.default_rng(0).normal(0, 0.2, 100 * 24_000)
    parts = [e for e, _ in follow(Detector(model=loudness_model).engine, loud, 24_000, lambda: 1)]
    assert [0, *(part.end_s for part in parts)] == [*(part.start_s for part in parts), 100]
    assert max(part.duration_s for part in parts) < streaming.LONGEST_EVENT_S + 5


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

    in_clips = read_annotations(folder / "detections.csv", audio=folder / "clips")
    assert [event.start_s for event in in_clips] == pytest.approx([1] * 3, abs=0.001)
    first = round((float(rows()[0]["start_s"]) - 1) * RATE)
    assert np.array_equal(soundfile.read(in_clips[0].file)[0][:RATE], sound[first:][:RATE])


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
    assert alarm.startswith("ALARM: 2 calls within 10 s")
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


@pytest.mark.skipif(sys.platform != "linux", reason="makes an ALSA input from a file")
def test_a_sound_card(sound, tmp_path):
    sound.tofile(tmp_path / "sound.raw")
    card = f'type file; slave.pcm null; file "/dev/null"; infile "{tmp_path / "sound.raw"}"'
    (tmp_path / ".asoundrc").write_text(f"pcm.hydrophone {{ {card} }}")
    where = {"cwd": tmp_path, "env": {**os.environ, "HOME": str(tmp_path)}, "text": True}
    if "hydrophone" not in subprocess.run([*LISTEN, "--list"], capture_output=True, **where).stdout:
        pytest.skip("needs the listen extra and PortAudio")
    command = [*LISTEN, "hydrophone", "--rate", "48000", "--start-time", str(START)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **where) as process:
        first = process.stdout.readline()
        process.terminate()
        assert process.wait(60) == 0
    assert (datetime.fromisoformat(first.split()[0]) - START).seconds in (1, 2)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("kind", ["WAV", "WAVEX"])
def test_a_stream_gives_the_samples_of_its_file(record, calls, kind, subtype):
    path = record("a", calls[:30_000].reshape(-1, 3), 16_000, subtype=subtype, format=kind)
    source = inputs.wav_stream(io.BytesIO(path.read_bytes() + b"LIST" + bytes(99)))
    expected = soundfile.read(path, dtype="float32")[0]
    assert np.array_equal(np.concatenate(list(source.blocks)), expected)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_ffmpeg_as_the_source(record, calls):
    command = ["ffmpeg", "-v", "error", "-i", record("a.flac"), "-f", "wav", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as ffmpeg:
        blocks = list(inputs.wav_stream(ffmpeg.stdout).blocks)
    assert np.array_equal(np.concatenate(blocks)[:, 0], calls)


def test_streams_that_cannot_be_used(record, detector):
    good = record("a.wav").read_bytes()
    for data, cause in {
        b"": "no WAV header",
        good[:30]: "no WAV header",
        record("a.flac").read_bytes(): "no WAV header",
        record("b.wav", subtype="IMA_ADPCM").read_bytes(): "compressed",
        good[:22] + bytes(2) + good[24:]: "0 channels",
    }.items():
        with pytest.raises(InputError, match=cause):
            inputs.wav_stream(io.BytesIO(data))
    with pytest.raises(InputError, match="Resample"):
        StreamingDetector(detector.engine, 2000, 1)


def test_the_alarm_counts_a_call_on_two_channels_once_and_then_rests():
    alarm, raised = Alarm(3, 10), []
    for start in [0, 5, 11, 13, 14, 15, 24, 25, 26]:
        for channel in (1, 2):
            utc = START + timedelta(seconds=start)
            if alarm.add(Event(start, start + 0.5, channel=channel, start_utc=utc)):
                raised.append(start)
    assert (raised, alarm.total) == ([13, 24], 9)


class Line:
    """A source of one-second blocks, on a clock that the test moves."""

    def __init__(self, monkeypatch, script):
        self.now, self._taken = 1e9, threading.Semaphore(0)
        monkeypatch.setattr(capture, "time", SimpleNamespace(time=lambda: self.now))
        self.capture = capture.Capture(inputs.LiveInput("line", 100, 1, script(self)))

    def send(self, after_s=1.0, level=1.0):
        self.now += after_s
        yield level * np.arange(100.0)[:, None]
        self._taken.acquire()

    def listen(self, on_block=object):
        for _ in self.capture.blocks():
            on_block()
            self._taken.release()


def test_times_are_untouched_by_a_late_block_or_an_earlier_gap(monkeypatch):
    def script(line):
        for after_s in (1, 3, 0, 0, 1, 101, 1):
            yield from line.send(after_s)

    line = Line(monkeypatch, script)
    line.listen()
    assert [line.capture.time_of(s).timestamp() - 1e9 for s in (0.5, 1.5, 5.5)] == [0.5, 1.5, 105.5]


def test_a_warning_when_audio_stops_or_is_silent_and_when_it_is_back(monkeypatch, caplog):
    def script(line):
        yield from line.send()
        line.now += 6
        while not caplog.messages:
            threading.Event().wait(0.01)
        for level in (1, 0, 0, 0, 0, 0, 0, 1):
            yield from line.send(level=level)
        raise InputError("unplugged")

    line = Line(monkeypatch, script)
    line.listen()
    assert [message.partition(".")[0] for message in caplog.messages] == [
        *("The audio has stopped", "The audio is back"),
        *("The audio is digital silence", "The sound is back"),
    ]
    assert str(line.capture.error) == "unplugged"


def test_a_warning_when_it_falls_behind(monkeypatch, caplog):
    busy, queued = threading.Event(), threading.Event()

    def script(line):
        yield np.arange(100.0)[:, None]
        busy.wait()
        yield np.arange(100.0)[:, None]
        queued.set()

    def slowly():
        busy.set()
        queued.wait()
        line.now += 6

    line = Line(monkeypatch, script)
    line.listen(slowly)
    assert [message[:14] for message in caplog.messages] == ["Falling behind"]


def test_rows_that_cannot_be_written_yet_are_written_later(tmp_path, rows, caplog):
    logbook = Logbook(tmp_path, clips=False)
    table = logbook.folder / "detections.csv"
    aside = table.rename(tmp_path / "aside")
    table.mkdir()
    logbook.add(Event(0, 1, "first", start_utc=START), None)
    table.rmdir()
    aside.rename(table)
    logbook.add(Event(0, 1, "=second", start_utc=START), None)
    assert "Cannot write" in caplog.text
    assert [row["label"] for row in rows(table)] == ["first", "'=second"]
    assert Logbook(tmp_path, clips=False).folder != logbook.folder
