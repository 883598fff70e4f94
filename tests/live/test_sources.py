"""WAV streams and sound cards."""

import io
import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from orca_plugin import InputError
from orca_plugin.live.sources import sound_card
from orca_plugin.live.sources.wav_stream import wav_stream
from orca_plugin.live.streaming import StreamingDetector

RATE = 48_000
START = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
LISTEN = [sys.executable, "-m", "orca_plugin", "listen", "--device", "cpu", "--out", "live"]


def samples_in(stream):
    return np.concatenate([block.samples for block in wav_stream(stream).blocks(None)])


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
        try:
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert (datetime.fromisoformat(first.split()[0]) - START).seconds in (1, 2)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("kind", ["WAV", "WAVEX"])
def test_a_stream_gives_the_samples_of_its_file(record, calls, kind, subtype):
    path = record("a", calls[:30_000].reshape(-1, 3), 16_000, subtype=subtype, format=kind)
    expected = soundfile.read(path, dtype="float32")[0]
    assert np.array_equal(samples_in(io.BytesIO(path.read_bytes() + b"LIST" + bytes(4))), expected)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_ffmpeg_as_the_source(record, calls):
    command = ["ffmpeg", "-v", "error", "-i", record("a.flac"), "-f", "wav", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as ffmpeg:
        samples = samples_in(ffmpeg.stdout)
    assert np.array_equal(samples[:, 0], calls)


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
            wav_stream(io.BytesIO(data))
    with pytest.raises(InputError, match="Resample"):
        StreamingDetector(detector.engine, 2000, 1)


@pytest.mark.parametrize("stated", [2, 50_000, 50_001, 0x7FFF0000])
def test_audio_goes_on_past_the_length_in_its_header(wav, calls, stated):
    data = wav(calls).getvalue()
    data = data[:40] + stated.to_bytes(4, "little") + data[44:]
    assert np.array_equal(samples_in(io.BytesIO(data))[:, 0], calls)


def test_one_file_may_follow_another(wav, calls):
    data = wav(calls).getvalue() + b"LIST\3\0\0\0abc\0" + wav(calls[:99]).getvalue()
    assert np.array_equal(samples_in(io.BytesIO(data))[:, 0], [*calls, *calls[:99]])


def test_a_card_that_windows_lists_several_times_is_one_card():
    apis = ["MME", "Windows DirectSound", "Windows WASAPI", "Windows WDM-KS"]
    names = [(api, name) for api in range(4) for name in ("Line (USB Audio)", "Line (Realtek)")]
    cards = [
        {"index": index, "name": name, "hostapi": api, "max_input_channels": 2}
        for index, (api, name) in enumerate(names)
    ]
    system = SimpleNamespace(
        query_devices=lambda: cards, query_hostapis=lambda n: {"name": apis[n]}
    )
    assert [sound_card._number(system, name) for name in ("usb audio", "USB WASAPI")] == [0, 4]
    with pytest.raises(ValueError, match=r"USB Audio.*Realtek"):
        sound_card._number(system, "Line")
