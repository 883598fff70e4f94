"""Whatever happens to a header, the answer is samples or one line, and never a traceback."""

import io

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from orca_plugin import InputError
from orca_plugin.audio.fingerprint import fingerprint
from orca_plugin.audio.reading import AudioFile
from orca_plugin.audio.start_times import Starts

BYTES = st.sampled_from([0, 1, 48, 57, 127, 255]) | st.integers(0, 255)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@pytest.fixture(scope="module")
def check(folder):
    """Changes some bytes of a file, perhaps cuts it off, and reads all that there is."""

    def read(data, whole, header_bytes):
        damaged = bytearray(whole)
        places = st.integers(0, min(header_bytes, len(whole) - 1))
        for place, byte in data.draw(st.dictionaries(places, BYTES, max_size=4)).items():
            damaged[place] = byte
        end = data.draw(st.none() | st.integers(0, len(whole)))
        path = folder / f"{len(list(folder.iterdir()))}_20230715_083000T.wav"
        path.write_bytes(damaged[:end])
        start = Starts(timezone="UTC").of(path)
        assert bool(start.utc) != bool(start.remedy)
        try:
            with AudioFile(path) as audio:
                assert audio.frames <= 100 * len(whole)
                assert audio.read(0, audio.frames).shape == (audio.frames, audio.channels)
                assert fingerprint(audio)
                assert all("\n" not in note for note in audio.faults())
        except InputError as error:
            assert str(error).startswith(f"{path}: ") and "\n" not in str(error)

    return read


def written(samples, kind):
    soundfile.write(file := io.BytesIO(), samples, 48_000, format=kind)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["WAV", "RF64", "W64", "AIFF", "CAF", "AU", "FLAC", "MP3", "OGG"])
@given(data=st.data())
def test_a_common_header(check, calls, kind, data):
    check(data, written(calls[:6000], kind), 110)


@settings(max_examples=150)
@given(data=st.data())
def test_a_recorder_s_header(check, made, calls, data):
    harp = made.harp([(0, 3000), (600, 3000)])
    chunks = [
        harp,
        made.chunk(b"LIST", b"Recorded at 14:00:00 15/07/2023 (UTC+5:30) by AudioMoth"),
        made.chunk(b"guan", b"GUANO|Version: 1.0\nTimestamp: 2023-07-15T12:30:00.5+04:00\n"),
        made.bext(b"2023-07-1508:30:00", 48_000 * 30_600),
    ]
    samples = np.r_[calls[:3000], made.silence(2**20), calls[:3000]]
    files = [(made.wave(samples, chunk), 44 + min(len(chunk), 360)) for chunk in chunks]
    files.append((made.with_foreign(written(samples, "FLAC"), harp), 250))
    check(data, *data.draw(st.sampled_from(files)))


@pytest.fixture(scope="module", params=["m4a -movflags +faststart", "ts -c:a aac", "webm", "wma"])
def container(request, ffmpeg, folder, calls):
    suffix, *options = request.param.split()
    (source := folder / "a.wav").write_bytes(written(calls[:48_000], "WAV"))
    ffmpeg(source, *options, path := folder / f"a.{suffix}")
    return path.read_bytes()


@given(data=st.data())
def test_a_container_s_header(check, container, data):
    check(data, container, 1000)
