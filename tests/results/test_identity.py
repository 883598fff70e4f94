"""A recording is known by its sound, and a later run never costs an earlier one's results."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from orca_plugin import decide, engine, forget, read_results
from orca_plugin.inference.postprocessing import PostProcessing

NAME = "north_20230715T083000Z.wav"


def compressed(path, target=None):
    samples, rate = soundfile.read(path, dtype="int16")
    soundfile.write(target := target or path.with_suffix(".flac"), samples, rate)
    path.unlink()
    return target


def copied_then_deleted(path):
    copy = Path(shutil.copytree(path.parent, "new", copy_function=shutil.copy), path.name)
    path.unlink()
    return copy


@pytest.mark.parametrize(
    "move",
    [lambda path: path.rename(path.with_name(f"x{NAME}")), compressed, copied_then_deleted],
)
def test_a_moved_recording_keeps_its_results_and_decisions(detect, record, rows, scored, move):
    detect(path := record(f"rec/{NAME}"))
    first, second = read_results("out")[0].events
    decide("out", first, "rejected")
    scored.clear()
    moved = move(path)
    assert "Followed 1 recording" in detect(moved)
    detect(moved, "--threshold", 0.6)
    (analysis,) = read_results("out")
    assert (analysis.recording.path, scored) == (moved.absolute(), [])
    assert [event.start_s for event in analysis.events] == [second.start_s]


def test_two_recordings_that_swap_names_keep_their_own_decisions(detect, record, sound, scored):
    a, b = record("a.wav"), record("b.wav", sound[48_000:][:384_000])
    detect(a, b)
    decide("out", read_results("out")[0].events, "rejected")
    a.rename("c.wav"), b.rename(a), Path("c.wav").rename(b)
    scored.clear()
    detect(a, b)
    assert ([bool(analysis.events) for analysis in read_results("out")], scored) == (
        [True, False],
        [],
    )


def test_a_file_that_has_grown_is_the_same_recording(detect, record, sound):
    detect(record("a.wav"))
    decide("out", read_results("out")[0].events[0], "rejected")
    detect(record("a.wav", sound[: 20 * 48_000]))
    (analysis,) = read_results("out")
    assert (analysis.analysed_s, len(analysis.rejected)) == (20, 1)


def test_a_copy_is_counted_once_and_outlives_the_original(cli, detect, record, rows):
    detect(path := record(f"north/{NAME}"))
    shutil.copytree("north", "north backup")
    assert "leave out 2 repeated calls" in detect("north", "north backup")
    decide("out", read_results("out")[0].events[0], "rejected")
    cli("report", "out")
    assert [(row["effort_s"], row["calls"]) for row in rows("out/summary/daily.csv")] == [
        ("8.0", "1")
    ]
    path.unlink()
    assert "Could not find" not in detect("north backup")
    assert [(len(a.events), len(a.rejected)) for a in read_results("out")] == [(1, 1)]


def test_memory_cards_can_take_turns_at_one_path(detect, record, sound, calls, scored):
    detect(record("card/0001.wav"))
    decide("out", read_results("out")[0].events, "rejected")
    assert "Could not find 1 of" in detect(record("card/0001.wav", sound[48_000:][:384_000]))
    assert [bool(analysis.events) for analysis in read_results("out")] == [True, False]
    scored.clear()
    detect(record("card/0001.wav", calls))
    assert ([bool(analysis.events) for analysis in read_results("out")], scored) == (
        [False, True],
        [],
    )


def test_a_failed_run_replaces_nothing(detect, record, tables):
    detect(path := record("tape.wav"), "--start-time", "2023-07-15T08:30:00Z")
    before, audio = tables(), path.read_bytes()
    assert "no channel 2" in detect(path, "--channel", 2, status=1)
    path.write_bytes(b"not audio for once")
    assert "cannot be read" in detect(path, status=1)
    assert tables() == before
    path.write_bytes(audio)
    detect(path)
    assert tables() == before


def test_a_time_from_a_name_outlives_the_name(detect, record):
    detect(path := record("20230715_083000.wav"), "--timezone", "-07:00")
    detect(path.rename("best.wav"))
    assert f"{read_results('out')[0].recording.start_utc:%H:%M}" == "15:30"
    detect("best.wav", "--timezone", "UTC")
    assert f"{read_results('out')[0].recording.start_utc:%H:%M}" == "08:30"


@pytest.mark.parametrize(("option", "other"), [((), "16:00"), (["--keep-other-zones"], "09:00")])
def test_a_corrected_zone_reaches_all_that_had_the_wrong_one(detect, record, rows, option, other):
    paths = record("a/20230715_083000.wav"), record("b/20230715_090000.wav"), record(f"c/{NAME}")
    detect(*paths, "--timezone", "UTC")
    detect("a", "--timezone", "-07:00", *option)
    starts = [row["start_utc"][11:16] for row in rows("out/recordings.csv")]
    assert starts == ["15:30", other, "08:30"]


def test_a_name_pattern_is_remembered(detect, record, rows):
    detect(path := record("150723-0830.wav"), "--name-pattern", "%d%m%y-%H%M", "--timezone", "UTC")
    os.utime(path, (0, 0))
    detect(path)
    assert rows("out/recordings.csv")[0]["start_utc"] == "2023-07-15T08:30:00.000Z"


def test_a_missing_recording_follows_a_new_threshold_but_not_a_new_model(
    detect, archive, tables, loudness_model
):
    detect(archive)
    gone = min(archive.iterdir())
    gone.rename("unplugged")
    assert "Could not find 1 of the folder's recordings" in detect(archive, "--threshold", 0.05)
    boxes = [[(e.start_s, e.end_s) for e in a.events] for a in read_results("out")]
    before = tables()
    assert "forget" in detect(archive, "--model", loudness_model, status=1)
    assert tables() == before
    Path("unplugged").rename(gone)
    for out in ("out", "fresh"):
        detect(archive, "--threshold", 0.05, out=out)
    assert boxes == [[(e.start_s, e.end_s) for e in a.events] for a in read_results("fresh")]
    assert tables() == tables("fresh")


def test_a_moved_archive_can_take_a_new_model(detect, archive, loudness_model):
    detect(archive)
    detect(archive.rename("moved"), "--model", loudness_model)
    assert len(read_results("out")) == 6


def test_a_new_version_of_the_event_logic_finds_all_events_again(
    detect, archive, monkeypatch, scored
):
    detect(archive)
    monkeypatch.setattr(engine, "EVENTS_VERSION", engine.EVENTS_VERSION + 1)
    monkeypatch.setattr(engine.Engine, "find", lambda *_: [])
    scored.clear()
    detect(min(archive.iterdir()))
    assert ([a.events for a in read_results("out")], scored) == ([[]] * 6, [])


def test_the_event_logic_is_that_of_its_version(detector):
    """If this fails because events have changed on purpose, raise EVENTS_VERSION."""
    audio = engine.Recording(Path(), 48_000, 48_000 * 600, 1)
    scores = engine.Scores.blank(1, len(detector.engine.grid(audio.frames, audio.sample_rate)))
    scores.values[:] = np.random.default_rng(0).random(scores.values.shape)
    scores.classes[:] = 1
    own = engine.Engine(engine.Settings(device="cpu"))
    own.smoothing = PostProcessing(on=0.7, off=0.5)
    events = own.find(audio, scores)
    totals = len(events), round(sum(e.start_s + 3 * e.end_s + e.score for e in events), 2)
    assert (engine.EVENTS_VERSION, *totals) == (2, 415, pytest.approx(492323.08, abs=0.1))


class TestForgetting:
    def test_the_tables_are_as_if_it_had_never_been_there(self, cli, detect, archive, tables):
        first, *others = sorted(archive.iterdir())
        detect(archive)
        decide("out", read_results("out")[0].events, "rejected")
        assert "Forgot 1 recording" in cli("forget", "out", first.name)
        detect(*others, out="fresh")
        assert {n: t for n, t in tables().items() if "decisions" not in n} == tables("fresh")
        detect(archive)
        assert not read_results("out")[0].events

    def test_folders_patterns_and_missing_files(self, cli, detect, record):
        detect(*(record(name) for name in ("n/a.wav", "s/a.wav", "s/b.wav", "t1.wav", "t2.wav")))
        assert "Write more of its path" in cli("forget", "out", "a.wav", status=2)
        assert "c.wav is not in out" in cli("forget", "out", "t1.wav", "c.wav", status=1)
        assert len(read_results("out")) == 5
        assert [len(forget("out", name)) for name in ("S", "t?.wav")] == [2, 2]
        assert "No recording is missing" in cli("forget", "out", "--missing")
        Path("n/a.wav").unlink()
        cli("forget", "out", "--missing")
        assert read_results("out") == []


class TestDamage:
    def test_a_damaged_record_is_restored_from_its_copy(self, cli, detect, archive, tables, scored):
        detect(archive)
        before, (journal,) = tables(), Path("out/records").glob("*.records")
        journal.write_bytes(journal.read_bytes().replace(b"T081000Z", b"T081001Z"))
        scored.clear()
        assert "Restored 1 damaged record" in (said := detect(min(archive.iterdir())))
        assert "T081000Z.wav" in said
        assert (tables(), scored) == (before, [])
        assert "Restored" not in cli("report", "out")

    def test_without_a_copy_it_is_named_and_made_again(self, cli, detect, record, tables):
        detect(a := record("a.wav"), "--start-time", "2023-07-15T08:30:00Z")
        detect(b := record("b.wav"))
        before = tables()
        for file in (*Path("out/records").glob("*.records"), Path("out/records/editions.log")):
            file.write_bytes(file.read_bytes().replace(b"a.wav", b"\0"))
        assert str(a) in cli("report", "out", status=1)
        a.rename("unplugged")
        assert "forget" in detect(b, status=1)
        Path("unplugged").rename(a)
        assert f"made again from the audio: {a}" in detect(b)
        assert tables() == before

    def test_stray_and_damaged_files_do_no_harm(self, detect, archive, tables):
        detect(archive)
        records = Path("out/records")
        (journal,), (scores,) = records.glob("*.records"), records.glob("*.scores")
        shutil.copy(journal, journal.with_stem(f"{journal.stem} (1)"))
        (records / f"._{journal.name}").write_bytes(b"\0\5\26\7Mac OS X")
        os.truncate(scores, 300)
        with (records / "tables.tsv").open("r+b") as checksums:
            checksums.write(bytes(164))
        for out in ("out", "fresh"):
            detect(archive, "--scores", "--threshold", 0.9, "--force", out=out)
        assert tables() == tables("fresh")


def test_a_recording_keeps_its_decisions_when_it_is_damaged_and_mended(detect, record, sound):
    detect(path := record("a.flac", sound[: 30 * 48_000]))
    decide("out", read_results("out")[0].events[0], "rejected")
    whole = path.read_bytes()
    middle = len(whole) // 2
    for data in (whole[:middle] + bytes(200_000) + whole[middle + 200_000 :], whole):
        path.write_bytes(data)
        detect(path)
        (analysis,) = read_results("out")
        assert (len(analysis.rejected), analysis.analysed_s < 30) == (1, data is not whole)
