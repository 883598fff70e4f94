import os
import shutil
import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from orca_plugin import InputError
from orca_plugin.audio.discovery import find_audio
from orca_plugin.audio.reading import AudioArray, AudioFile
from orca_plugin.audio.resampling import read_resampled

NOISE = np.round(np.random.default_rng(0).normal(0, 3000, (96_000, 2))).astype(np.float32) / 2**15
UNCOMPRESSED = ["WAV", "WAVEX", "RF64", "W64", "AIFF"]
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


def contents(path):
    with AudioFile(path) as audio:
        return audio.read(0, audio.frames), " ".join(audio.faults())


@pytest.mark.parametrize("kind", [*UNCOMPRESSED, "FLAC"])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_a_sound_file_gives_its_samples_and_no_fault(record, kind, subtype):
    samples, faults = contents(record("a", NOISE, format=kind, subtype=subtype))
    assert np.array_equal(samples, NOISE)
    assert (samples.dtype, faults) == (np.float32, "")


@pytest.mark.parametrize("kind", UNCOMPRESSED)
@pytest.mark.parametrize("header_updated_at", [0, 10_000])
def test_a_file_that_was_never_closed_is_read_to_its_end(tmp_path, kind, header_updated_at):
    early, late = tmp_path / "early", tmp_path / "late"
    soundfile.write(early, NOISE[:header_updated_at], 48_000, format=kind)
    soundfile.write(late, NOISE, 48_000, format=kind)
    header = early.stat().st_size - 4 * header_updated_at
    late.write_bytes(early.read_bytes()[:header] + late.read_bytes()[header:])
    samples, faults = contents(late)
    assert np.array_equal(samples, NOISE)
    assert "too short a length" in faults


@pytest.mark.parametrize("kind", [*UNCOMPRESSED, "FLAC", "MP3", "OGG"])
def test_a_cut_off_file_is_read_as_far_as_it_goes(record, kind):
    path = record("a", NOISE, format=kind)
    whole, faults = contents(path)
    assert not faults
    os.truncate(path, path.stat().st_size * 2 // 3)
    samples, faults = contents(path)
    assert len(whole) / 3 < len(samples) < len(whole) * 0.7
    assert np.allclose(samples, whole[: len(samples)], atol=1e-6)
    assert "cut off" in faults


def test_notes_after_the_samples_are_not_sound(record):
    path = record("a.wav", NOISE)
    path.write_bytes(path.read_bytes() + b"guan" + struct.pack("<I", 6000) + b"x" * 6000)
    samples, faults = contents(path)
    assert (len(samples), faults) == (len(NOISE), "")


@pytest.mark.skipif(sys.platform == "win32", reason="needs sparse files")
@pytest.mark.parametrize("stated", [4 * len(NOISE), 0xFFFFFFFF], ids=["wrapped", "full"])
def test_a_wav_past_4_gib_is_read_to_its_end(record, stated):
    path = record("a.wav", NOISE)
    samples = path.read_bytes()[44:]
    with path.open("r+b") as file:
        file.seek(40)
        file.write(struct.pack("<I", stated))
        file.seek(44 + 2**32)
        file.write(samples)
    with AudioFile(path) as audio:
        assert audio.frames == 2**30 + len(NOISE)
        assert np.array_equal(audio.read(2**30, audio.frames), NOISE)
    path.unlink()


@needs_ffmpeg
@pytest.mark.parametrize("kind", ["wav", "wav -rf64 always", "w64", "aiff", "flac", "mp3"])
def test_what_ffmpeg_wrote_to_a_pipe_is_whole(record, tmp_path, kind):
    command = ["ffmpeg", "-i", record("a.wav", NOISE), "-f", *kind.split(), "-"]
    (tmp_path / "b").write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    samples, faults = contents(tmp_path / "b")
    assert len(samples) == pytest.approx(len(NOISE), abs=3000 if kind == "mp3" else 1)
    assert "cut off" not in faults


@needs_ffmpeg
def test_an_mp3_that_could_be_read_only_in_part_is_refused(record, tmp_path):
    fading = np.concatenate([NOISE, np.zeros((20 * 48_000, 2))])
    options = ["-q:a", "2", "-write_xing", "0", tmp_path / "a.mp3"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", record("a.wav", fading), *options], check=True)
    with pytest.raises(InputError, match=r"only the first \d s.*ffmpeg"):
        AudioFile(tmp_path / "a.mp3")


@given(
    rate=st.sampled_from([8000, 22_050, 24_000, 44_100, 96_000]),
    start=st.integers(-3000, 30_000),
    length=st.integers(1, 5000),
)
def test_a_stretch_is_a_slice_of_the_whole_sound_resampled(rate, start, length):
    samples = NOISE[:rate, 1]
    whole = np.pad(soxr.resample(samples, rate, 24_000), (3000, 20_000))
    stretch = read_resampled(AudioArray(NOISE[:rate], rate), 24_000, start, start + length, 2)
    assert np.allclose(stretch, whole[3000 + start :][:length], atol=1e-5)


def test_hidden_and_system_files_are_not_recordings(tmp_path):
    wanted = ["a.WAV", "deep/er/b.flac"]
    others = ["._a.WAV", ".Trashes/c.wav", "$RECYCLE.BIN/d.wav", "@eaDir/e.wav", "notes.txt"]
    for name in wanted + others:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_audio([tmp_path, tmp_path / "deep"]) == [tmp_path / name for name in wanted]


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_linked_folders_are_searched_once(record, tmp_path):
    record("disk/a.wav")
    (tmp_path / "project").mkdir()
    for name, target in {"one": "disk", "again": "disk", "loop": "project"}.items():
        (tmp_path / "project" / name).symlink_to(tmp_path / target)
    assert [path.name for path in find_audio([tmp_path / "project"])] == ["a.wav"]
