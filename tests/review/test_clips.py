import shutil
import wave
from pathlib import Path

import numpy as np
import pytest
import soundfile


def made(folder="clips"):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.wav"))


def annotate(*lines, name="a.csv"):
    Path(name).write_text("\n".join(["start_s,end_s,label", *lines]), encoding="utf-8")
    return name


def test_clips_hold_the_recordings_own_samples(record, cli, rows):
    path = record("a.wav", [(0.25, 0.9, "S01", 2), (19, 0.9, "", 1)], channels=2)
    cli("clips", "results", "--out", "clips")
    assert made() == ["S01/a_ch2_00000.250s.wav", "killer_whale/a_ch1_00019.000s.wav"]
    original = soundfile.read(path, dtype="int16")[0]
    expected = [original[:14_000, 1], original[148_000:, 0]]
    for row, samples in zip(rows("clips/index.csv"), expected, strict=True):
        with wave.open(f"clips/{row['clip']}") as clip:
            assert (clip.getnchannels(), clip.getframerate()) == (1, 8000)
            assert clip.readframes(10**6) == samples.astype("<i2").tobytes()
        assert float(row["clip_end_s"]) - float(row["clip_start_s"]) == len(samples) / 8000


def test_clips_follow_decisions_and_replace_only_with_force(record, cli, decide):
    path = record("a.wav", [(2,), (8,), (14,)])
    cli("clips", "results", "--out", "clips")
    decide((path, 2, "accepted", "S19"), (path, 8, "rejected"))
    assert "is not empty" in cli("clips", "results", "--out", "clips", status=1)
    Path("clips/killer_whale/mine.wav").touch()
    cli("clips", "results", "--out", "clips", "--force")
    assert made() == [
        "S19/a_00002.000s.wav",
        "killer_whale/a_00014.000s.wav",
        "killer_whale/mine.wav",
    ]
    cli("clips", "results", "--out", "sure", "--accepted")
    cli("clips", "results/decisions.csv", "--out", "decided")
    assert made("sure") == made("decided") == ["S19/a_00002.000s.wav"]


def test_moved_audio_is_named_and_can_be_given(record, cli):
    record("a.wav", [(2,)])
    shutil.move("audio", "elsewhere")
    assert "Give --audio" in cli("clips", "results", "--out", "clips", status=1)
    cli("clips", "results", "--out", "clips", "--audio", "elsewhere")
    assert len(made()) == 1


def test_labels_cannot_leave_the_folder_or_collide(cli, rows):
    soundfile.write("a.wav", np.zeros(8000), 8000)
    labels = ["../../up", "CON", "a/b", "a:b", "A?B", "", "=1+1", "same", "same"]
    cli("clips", annotate(*(f"0,1,{label}" for label in labels)), "--out", "clips")
    assert len({name.casefold() for name in made()}) == len(labels)
    folders = {row["clip"].split("/")[0].casefold() for row in rows("clips/index.csv")}
    assert folders == {"_up", "con_", "a_b", "a_b (2)", "a_b (3)", "unlabelled", "_1+1", "same"}


@pytest.mark.parametrize(("subtype", "peak", "gain"), [("PCM_24", 1e-5, 1), ("FLOAT", 4, 0.25)])
def test_deep_samples_are_neither_rounded_away_nor_clipped(cli, rows, subtype, peak, gain):
    soundfile.write("a.wav", peak * np.cos(np.arange(8000)), 8000, subtype)
    cli("clips", annotate("0,1,call"), "--out", "clips")
    (row,) = rows("clips/index.csv")
    assert float(row["gain"]) == gain
    expected = gain * soundfile.read("a.wav")[0]
    np.testing.assert_allclose(soundfile.read(f"clips/{row['clip']}")[0], expected, atol=2**-22)


def test_what_cannot_be_cut_is_refused_before_anything_is_written(cli):
    assert "Give --audio" in cli("clips", annotate("0,1,call"), "--out", "clips", status=1)
    soundfile.write("a.wav", np.zeros(8000), 8000)
    assert "outside the recordings" in cli(
        "clips", annotate("5,6,call"), "--out", "clips", status=1
    )
    assert "no length" in cli("clips", annotate("0,0,call"), "--out", "clips", "--pad", 0, status=2)
    assert not Path("clips").exists()
