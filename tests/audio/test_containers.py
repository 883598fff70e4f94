"""Compressed files and folders of segments, whole and damaged, against the FFmpeg program."""

import os
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import soundfile

from orca_plugin.audio.discovery import recordings_in
from orca_plugin.audio.fingerprint import fingerprint
from orca_plugin.audio.reading import AudioFile
from orca_plugin.audio.stamps import stamp_of
from orca_plugin.audio.start_times import Starts

RATE = 48_000
START = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
AAC = "-c:a aac -aac_coder fast -aac_pns 0"  # noise substitution is random


@pytest.fixture
def encoded(ffmpeg, record, tmp_path):
    def encode(kind):
        suffix, *options = kind.split()
        ffmpeg(record("source.wav"), *options, path := tmp_path / f"a.{suffix}")
        return path

    return encode


def contents(path):
    with AudioFile(path) as audio:
        return audio.read(0, audio.frames), " ".join(audio.faults())


def times(analysis):
    return [call.start_s for call in analysis.calls]


@pytest.mark.parametrize(
    "kind",
    [
        *(f"m4a {AAC}", f"ts -ar 44100 {AAC}", f"aac {AAC}", "mov -c:a pcm_s24be -ac 2"),
        *("webm", "opus", "ogg", "mka -c:a flac", "wma", "wv", "caf", "au", "bwf -f wav"),
        *("mp3", "mp3 -q:a 7 -write_xing 0", "w64 -c:a pcm_f32le", "w64 -c:a pcm_f64le"),
        *("avi -c:a pcm_s16le", "avi -c:a libmp3lame", "wav -c:a libmp3lame", "wmv", "spx"),
        *("mov -c:a adpcm_ima_qt", "mka -c:a wavpack"),
    ],
)
def test_any_stretch_is_what_ffmpeg_decodes(ffmpeg, encoded, capfd, kind):
    path = encoded(kind)
    assert path in recordings_in([path.parent])
    with AudioFile(path) as audio:
        expected = np.frombuffer(ffmpeg(path, "-f", "f32le", "-"), "<f4").reshape(
            -1, audio.channels
        )
        assert audio.frames == pytest.approx(len(expected), abs=2048)
        for start in 0, 30_000, 200_001, audio.frames - 9000:
            samples = audio.read(start, start + 6000)
            # WMA fills bands with random noise.
            assert np.abs(samples - expected[start:][:6000]).max() < (
                0.1 if kind == "wma" else 2e-3
            )
        assert not audio.faults()
    assert not capfd.readouterr().err


@pytest.mark.parametrize("kind", ["m4a", "webm", "wma", "ac3", "ts -c:a aac"])
def test_samples_do_not_depend_on_what_was_read_before(encoded, kind):
    def read(start):
        return audio.read(start, start + 30_000)

    starts = [350_000, 0, 200_000, 60_000, 200_000, 370_000]
    with AudioFile(encoded(kind)) as audio, ThreadPoolExecutor(3) as threads:
        forwards, backwards = list(map(read, starts)), list(threads.map(read, starts[::-1]))
    assert np.array_equal(np.vstack(forwards), np.vstack(backwards[::-1]))


def test_lossless_formats_have_one_fingerprint(encoded):
    prints = set()
    for kind in "wav", "flac", "m4a -c:a alac", "wv", "mka -c:a flac", "w64 -c:a pcm_f32le":
        with AudioFile(encoded(kind)) as audio:
            prints.add(fingerprint(audio))
    assert len(prints) == 1


@pytest.mark.parametrize("kind", ["wav", "wav -rf64 always", "w64", "aiff", "flac", "mp3", "webm"])
def test_what_ffmpeg_wrote_to_a_pipe_is_whole(ffmpeg, record, saved, kind):
    samples, faults = contents(saved("b", ffmpeg(record("a.wav"), "-f", *kind.split(), "-")))
    assert len(samples) == pytest.approx(8 * RATE, abs=3000 if kind in ("mp3", "webm") else 1)
    assert "cut off" not in faults


def test_a_long_chunk_hides_nothing_after_it(made, saved, calls):
    guano = made.chunk(b"guan", b"GUANO|Version: 1.0\nTimestamp: 2023-07-15T08:30:00Z\n")
    path = saved("a.wav", made.wave(calls, made.chunk(b"JUNK", bytes(5_000_000)) + guano))
    assert Starts().of(path).utc == START


def test_gsm_is_read(record, calls):
    samples, faults = contents(path := record("a.wav", calls[::6], 8000, subtype="GSM610"))
    assert np.allclose(samples[:64_000, 0], soundfile.read(path)[0][:64_000], atol=0.01)
    assert not faults


def test_a_large_tag_after_an_mp3_is_not_sound(record, saved):
    picture = np.random.default_rng(0).bytes(200_000)
    footer = b"APETAGEX" + struct.pack("<4I8x", 2000, len(picture) + 32, 1, 0)
    path = record("a.mp3")
    samples, faults = contents(saved("b.mp3", path.read_bytes() + picture + footer))
    assert (np.array_equal(samples, contents(path)[0]), faults) == (True, "")


@pytest.mark.parametrize("kinds", [("opus", "opus"), ("ogg", "ogg -ar 32000 -ac 2")])
def test_every_link_of_a_chained_ogg_is_read(detector, encoded, saved, calls, kinds):
    analysis = detector.detect(saved("b.ogg", b"".join(encoded(k).read_bytes() for k in kinds)))
    assert times(analysis) == pytest.approx(
        times(detector.detect(np.tile(calls, 2), RATE)), abs=0.2
    )
    assert (round(analysis.analysed_s, 1), analysis.notes) == (16, [])


@pytest.mark.parametrize("stated", [RATE, 8 * RATE - 5000])
def test_a_flac_file_is_read_past_too_short_a_length(record, saved, calls, stated):
    data = record("a.flac").read_bytes()
    samples, faults = contents(saved("b.flac", data[:22] + stated.to_bytes(4) + data[26:]))
    assert np.array_equal(samples[:, 0], calls)
    assert "too short a length" in faults


@pytest.mark.parametrize(
    "junk", [bytes(4096), np.random.default_rng(0).bytes(4096)], ids=["0", "?"]
)
@pytest.mark.parametrize(
    "kind",
    ["flac", "opus", "ogg", "mp3", f"m4a {AAC}", f"ts {AAC}", "webm -cluster_time_limit 500"],
)
def test_damage_costs_only_its_stretch(detector, encoded, saved, kind, junk):
    whole = encoded(kind)
    data = bytearray(whole.read_bytes())
    data[len(data) // 2 : len(data) // 2 + len(junk)] = junk
    analysis = detector.detect(path := saved(f"b{whole.suffix}", data))
    assert times(analysis) == pytest.approx(times(detector.detect(whole)), abs=0.2)
    assert analysis.recording.duration_s == pytest.approx(8, abs=0.1)
    (_, lost_from), (lost_to, _) = analysis.analysed
    assert 2.8 < lost_from < lost_to < 5.2
    assert "damaged or missing" in analysis.notes[0]
    with AudioFile(path) as first, AudioFile(path) as second:
        assert fingerprint(first) == fingerprint(second)


def test_a_new_threshold_keeps_the_note_on_damage(detect, record, saved, rows):
    data = record("a.flac").read_bytes()
    detect(path := saved("b.flac", data[:200_000] + bytes(512) + data[200_512:]))
    notes = rows("out/recordings.csv")[0]["notes"]
    detect(path, "--threshold", 0.5)
    assert "damaged" in notes == rows("out/recordings.csv")[0]["notes"]


def test_a_folder_of_segments_is_one_recording(detect, ffmpeg, record, stream, rows):
    folder = stream(record("a.wav"), "-aac_pns", 0, seconds=1, name="in/1689409800")
    expected = np.frombuffer(ffmpeg(folder / "live.m3u8", "-f", "f32le", "-"), "<f4").reshape(-1, 2)
    assert np.allclose(contents(folder)[0], expected, atol=1e-4)
    assert recordings_in([folder.parent]) == recordings_in(folder.glob("*.ts")) == [folder]
    detect("in")
    (row,) = rows("out/recordings.csv")
    assert (row["calls"], row["start_utc"]) == ("2", "2023-07-15T08:30:00.000Z")
    assert row["clock_source"] == "folder name"


@pytest.mark.parametrize("restarting", [0, 1])
def test_lost_segments_shift_no_time(detector, record, stream, restarting):
    folder = stream(record("a.wav"), "-reset_timestamps", restarting, seconds=1)
    expected = [call.start_utc.timestamp() for call in detector.detect(folder).calls]
    (folder / "live000.ts").unlink()
    (folder / "live004.ts").write_bytes(bytes(5000))
    analysis = detector.detect(folder)
    assert [c.start_utc.timestamp() for c in analysis.calls] == pytest.approx(expected, abs=0.2)
    assert analysis.analysed_s == pytest.approx(6, abs=0.35)
    assert Starts().of(folder / "live005.ts").utc == START + timedelta(seconds=5)


def test_a_folder_that_has_grown_keeps_its_old_fingerprint(record, stream, tmp_path):
    folder = stream(record("a.wav"), seconds=3)
    (folder / "live002.ts").rename(tmp_path / "later")
    with AudioFile(folder) as audio:
        frames, before, stamp = audio.frames, fingerprint(audio), stamp_of(folder)
    assert stamp_of(folder) == stamp
    (tmp_path / "later").rename(folder / "live002.ts")
    with AudioFile(folder) as audio:
        assert audio.frames > frames and fingerprint(audio, frames) == before
    assert stamp_of(folder).size > stamp.size


def test_a_playlist_may_state_the_start(ffmpeg, record, tmp_path):
    (folder := tmp_path / "stream").mkdir()
    flags = "-hls_time", 2, "-hls_list_size", 0, "-hls_flags", "program_date_time"
    ffmpeg(record("a.wav"), *AAC.split(), *flags, folder / "part.m3u8")
    first = Starts().of(folder)
    (folder / "part0.ts").unlink()
    assert first.source == "playlist"
    assert (Starts().of(folder).utc - first.utc).total_seconds() == pytest.approx(2, abs=0.05)


def test_other_ts_files_are_recordings_of_their_own(saved, tmp_path):
    paths = [saved(name, b"") for name in ("dive1.ts", "dive2.ts", "live001.ts")]
    assert recordings_in([tmp_path]) == paths


def test_a_name_that_ffmpeg_would_take_for_an_address_is_a_file(record, tmp_path):
    name = "Tromsø %d.mp3" if os.name == "nt" else os.fsdecode(b"pipe:Troms\xf8 %d.mp3")
    assert len(contents(record("a.mp3").rename(tmp_path / name))[0]) == 8 * RATE


def test_wav_and_flac_do_not_load_pyav(record):
    program = "import sys, orca_plugin.audio.reading as r\n"
    program += "[r.probe(r.Path(p)) for p in sys.argv[1:]]; sys.exit('av' in sys.modules)"
    subprocess.run([sys.executable, "-c", program, record("a.wav"), record("a.flac")], check=True)
