import os
import struct
import sys

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from orca_plugin import InputError
from orca_plugin.audio.discovery import find_audio, recordings_in
from orca_plugin.audio.reading import AudioArray, AudioFile
from orca_plugin.audio.resampling import read_resampled

NOISE = np.round(np.random.default_rng(0).normal(0, 3000, (96_000, 2))).astype(np.float32) / 2**15
UNCOMPRESSED = ["WAV", "WAVEX", "RF64", "W64", "AIFF"]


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
    assert np.allclose(samples[:-1152], whole[: len(samples) - 1152], atol=1e-6)  # but for a frame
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
    wanted = ["$1.wav", "a.WAV", "deep/er/b.flac"]
    others = ["._a.WAV", ".Trashes/c.wav", "$RECYCLE.BIN/d.wav", "@eaDir/e.wav", "notes.txt"]
    for name in wanted + others:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_audio([tmp_path, tmp_path / "deep"]) == [tmp_path / name for name in wanted]


def test_a_result_folder_is_searched_but_for_what_the_program_wrote(tmp_path):
    wanted = ["clips/a.wav", "out/b.wav", "out/more/report/c.wav"]
    ours = ["out/clips/S01/d.wav", "out/cut/S04/e.wav", "out/report/f.mp3", "out/records/g.wav"]
    for name in wanted + ours:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "out/cut/index.csv").write_text("file,clip,clip_start_s,clip_end_s\n")
    (tmp_path / "out/more/index.csv").write_text("file,depth\n")
    assert recordings_in([tmp_path], tmp_path / "out") == [tmp_path / name for name in wanted]
    assert recordings_in([tmp_path / "out"], tmp_path / "out") == [tmp_path / n for n in wanted[1:]]


def test_a_folder_is_not_one_recording(detector, archive):
    with pytest.raises(InputError, match=r"this is a folder.*Detector\.run"):
        detector.detect(archive)


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_linked_folders_are_searched_once(record, tmp_path):
    record("disk/a.wav")
    (tmp_path / "project").mkdir()
    for name, target in {"one": "disk", "again": "disk", "loop": "project"}.items():
        (tmp_path / "project" / name).symlink_to(tmp_path / target)
    assert [path.name for path in find_audio([tmp_path / "project"])] == ["a.wav"]
