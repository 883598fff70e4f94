"""Tables follow from the records, and nothing of a user's is overwritten."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from orca_plugin import InputError, read_annotations, read_results


def test_every_table_can_be_made_again_from_the_records(detect, archive, tables, scored):
    detect(archive, "--scores")
    first = tables()
    for name in first:
        Path("out", name).unlink()
    scored.clear()
    assert "already analysed 6" in detect(archive)
    assert (tables(), scored) == (first, [])


def test_the_folder_says_what_was_done_and_how(detect, record, detector):
    path = record("a_20230715T083000Z.wav")
    detect(path, "--threshold", 0.6)
    run = json.loads(Path("out/run.json").read_text())
    assert (run["model"], run["devices"]) == ("detector", ["cpu"])
    assert run["settings"]["scores"]["model"] == detector.engine.model.sha256
    assert run["settings"]["events"]["threshold"]["on"] == 0.6


@pytest.mark.parametrize("name", ["records/folder.record.json", "run.json"])
def test_a_newer_format_is_refused_and_left_alone(cli, detect, record, tables, name):
    detect(path := record("a.wav"))
    Path("out", name).write_text('{"format_version": 3}')
    before = tables()
    assert "Upgrade" in detect(path, "--force", status=1)
    assert "Upgrade" in cli("report", "out", status=1)
    assert (tables(), Path("out", name).read_text()) == (before, '{"format_version": 3}')


def test_all_formats_hold_the_same_events(detect, archive):
    detect(archive)
    events = [event for analysis in read_results("out") for event in analysis.events]
    assert events
    for table in ("detections.csv", "detections.selections.txt", "raven", "audacity"):
        again = read_annotations(Path("out", table), audio=archive)
        assert [e.file for e in again] == [e.file for e in events]
        assert [e.end_s for e in again] == pytest.approx([e.end_s for e in events])
    assert [e.start_utc for e in read_annotations("out/detections.pamguard.import.csv")] == [
        e.start_utc for e in events
    ]


def test_a_second_run_adds_to_the_folder(detect, archive, tables):
    paths = sorted(archive.iterdir())
    detect(*paths[3:])
    detect(*paths[:3])
    detect(archive, out="at once")
    assert tables() == tables("at once")


@pytest.mark.parametrize("option", ["--threshold=0.2", "--window=2", "--format=raven", "--scores"])
def test_a_new_threshold_or_format_reuses_the_scores(detect, record, tables, scored, option):
    path = record("a.wav")
    detect(path, "--format", "audacity", option, out="fresh")
    detect(path, "--format", "audacity")
    scored.clear()
    detect(path, "--format", "audacity", option)
    assert (tables(), scored) == (tables("fresh"), [])


def test_other_settings_are_never_mixed_in(detect, record, rows, tables, loudness_model):
    a, b = record("a.wav"), record("b.wav")
    detect(a)
    before = tables()
    assert "different threshold" in detect(b, "--threshold", 0.123, status=2)
    assert "different model" in detect(b, "--model", loudness_model, status=2)
    assert tables() == before
    detect(a, b, "--model", loudness_model)
    assert {row["label"] for row in rows()} == {"loud"}


def test_a_change_of_settings_that_was_stopped_is_not_read_as_results(detect, archive):
    detect(archive)
    detect(archive, "--threshold", 0.123, "--shard", "1/2")
    with pytest.raises(InputError, match="part way"):
        read_results("out")


def test_a_changed_file_is_analysed_again_though_its_size_and_time_agree(
    detect, record, calls, rows
):
    path = record("a_20230715T083000Z.wav")
    detect(path)
    assert rows()
    status = path.stat()
    record(path.name, np.zeros_like(calls))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "1 file that had changed" in detect(path)
    assert not rows()


def test_a_moved_archive_is_neither_analysed_nor_counted_twice(detect, archive, tables, scored):
    detect(archive, "--scores")
    moved = archive.rename(archive.with_name("other drive"))
    scored.clear()
    detect(moved)
    assert not scored
    detect(moved, "--scores", out="fresh")
    assert tables() == tables("fresh")


def test_a_copy_is_another_recording(detect, record, rows):
    detect(record("north/a.wav"))
    detect(shutil.copytree("north", "south"))
    assert len(rows("out/recordings.csv")) == 2


def test_an_unplugged_drive_undoes_no_results(detect, record, tables):
    detect(path := record("a.wav"))
    before = tables()
    path.unlink()
    assert "no such file" in detect(path, status=1)
    assert tables() == before


def test_edited_and_foreign_tables_are_kept_until_forced(detect, record, tables):
    path, edited = record("a.wav"), Path("out/raven/a.orca.selections.txt")
    Path("out").mkdir()
    Path("out/detections.csv").write_text("my own")
    assert "detections.csv, which was edited or is not ours" in detect(path)
    edited.write_text("reviewed")
    for _ in range(2):
        assert str(edited) in detect(path, "--threshold", 0.2)
    assert (edited.read_text(), tables()["detections.csv"]) == ("reviewed", b"my own")
    detect(path, "--force")
    detect(path, out="fresh")
    assert tables() == tables("fresh")


def test_a_new_namesake_renames_tables_but_spares_an_edited_one(detect, record, tables):
    detect(record("north/a.wav"))
    Path("out/raven/a.orca.selections.txt").write_text("reviewed")
    detect(record("south/a.wav"))
    assert sorted(name.partition(".")[0] for name in tables() if "/" in name) == [
        *("audacity/north_a", "audacity/south_a"),
        *("raven/a", "raven/north_a", "raven/south_a"),
    ]


def test_results_can_lie_among_the_recordings(detect, record, rows):
    audio = record("a.wav").read_bytes()
    record("out/clips/call.wav")
    detect(".")
    assert len(rows("out/recordings.csv")) == 1
    detect("a.wav", "--force", out=".")
    assert Path("a.wav").read_bytes() == audio


def test_scores_are_listed_for_every_step_that_was_analysed(detect, record, calls, rows):
    detect(record("a.wav", np.column_stack([0 * calls, calls])), "--scores")
    steps = rows("out/a.scores.csv")
    assert {row["channel"] for row in steps} == {"2"}
    assert (steps[0]["start_s"], steps[-1]["end_s"]) == ("0.000", "8.000")
    assert max(float(row["score"]) for row in steps) >= float(rows()[0]["score"]) - 0.001
