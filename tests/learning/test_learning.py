"""`learn` on a result folder, and how what it learnt lasts."""

import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import orca_plugin
from orca_plugin.engine import Engine
from orca_plugin.inference import bundled
from orca_plugin.learning import features
from orca_plugin.learning.bank import read_bank
from orca_plugin.learning.lesson import DOUBT
from orca_plugin.results.store import Store

LESSON = Path("out/records/lesson.json")


@pytest.fixture
def reread(monkeypatch):
    """The names of the files whose events' audio has been read again."""
    names, read = [], Engine.features

    def spy(engine, audio, events):
        names.append(audio.path.name)
        return read(engine, audio, events)

    monkeypatch.setattr(Engine, "features", spy)
    return names


def alter_records(change):
    store = Store(Path("out"))
    with store.writing():
        for record in store.active():
            store.put(change(record))


def test_it_doubts_what_resembles_the_rejections_everywhere(reviewed, cli, rows, tables, reread):
    before, places = tables(), [(row["file"], row["start_s"]) for row in rows()]
    said = cli("learn", "out")
    assert "12 rejected events and 6 accepted" in said and "doubted 2 more" in said
    assert "real calls    0 of 6 are doubted" in said
    assert not reread
    assert [(row["file"], row["start_s"]) for row in rows()] == places
    assert [row["doubt"] for row in rows()] == [""] * 18 + [DOUBT, ""] * 2
    for table in ("detections.selections.txt", "detections.pamguard.csv"):
        assert Path("out", table).read_text().count("resembles") == 2
    cli("convert", "out", "all.csv", "--to", "csv")
    assert [row["doubt"] for row in rows("all.csv")] == [""] * 6 + [DOUBT, ""] * 2

    learnt = tables()
    assert cli("learn", "out") == said and tables() == learnt
    assert "Took back" in cli("learn", "out", "--undo")
    assert tables() == before
    assert "Nothing has been learnt" in cli("learn", "out", "--undo")


def test_a_person_has_the_last_word(reviewed, doubts, rows):
    orca_plugin.learn("out")
    orca_plugin.decide("out", reviewed[2].events[0], "accepted")
    assert doubts() == "..d."
    assert [row["doubt"] for row in rows()].count(DOUBT) == 1


@pytest.mark.parametrize("words", [["unsure"], ["accepted", "rejected"]])
def test_a_learnt_doubt_stays_until_people_agree(reviewed, doubts, words):
    orca_plugin.learn("out")
    for reviewer, word in zip("AB", words, strict=False):
        orca_plugin.decide("out", reviewed[2].events[0], word, reviewer=reviewer)
    assert doubts() == "d.d."


@pytest.mark.parametrize(("erased", "expected"), [(1, "..d."), (2, "d.d.")])
def test_a_learnt_doubt_can_be_erased_in_a_copy_of_a_table(reviewed, cli, doubts, erased, expected):
    """A copy with no doubt left may as well have been made before learning."""
    orca_plugin.learn("out")
    table = Path("out/detections.selections.txt").read_text().replace(DOUBT, "", erased)
    Path("detections.mine.txt").write_text(table)
    said = cli("report", "out", "--decisions", "detections.mine.txt")
    assert doubts() == expected
    assert ("may be older than" in said) == (erased == 2)


def test_accepted_calls_clear_the_doubts_that_they_contradict(reviewed, doubts):
    def doubted(record):
        events = [replace(e, doubt="probably a machine") for e in record.analysis.events]
        return replace(record, analysis=replace(record.analysis, events=events))

    alter_records(doubted)
    done = orca_plugin.learn("out")
    assert done.cleared == doubts().count(".") > 0 and doubts()[::2] == "dd"
    assert orca_plugin.read_results("out")[2].events[0].doubt == "probably a machine"
    assert orca_plugin.unlearn("out") and doubts() == "dddd"


@pytest.mark.parametrize("options", [(), ("--threshold", 0.6), ("--second-opinion", "none")])
def test_later_recordings_and_settings_get_the_same(reviewed, run, sounds, doubts, rows, options):
    orca_plugin.learn("out")
    lesson = LESSON.read_text()
    sounds("later/site_20230716T000000Z.wav", "cpp", seed=9)
    assert "Warning" not in run(Path("later").absolute(), *options)
    assert [row["doubt"] for row in rows()].count(DOUBT) == 4
    assert LESSON.read_text() == lesson


def test_other_features_are_learnt_from_again(reviewed, run, sounds, rows, monkeypatch):
    orca_plugin.learn("out")
    monkeypatch.setattr(features, "FEATURES_VERSION", 0)
    sounds("later/site_20230716T000000Z.wav", "cpp", seed=9)
    assert "learnt from again" in run("later")
    assert [row["doubt"] for row in rows()].count(DOUBT) == 4


def test_a_new_threshold_needs_no_audio(reviewed, survey, run, cli, sounds, doubts):
    alter_records(lambda record: record.moved_to(Path("gone", record.path.name).absolute()))
    sounds("early/site_20230714T000000Z.wav", "c", seed=9)
    cli("learn", "out")
    run("--threshold", 0.6, audio="early")
    assert doubts() == "d.d."


def test_a_folder_without_features_reads_its_audio_once(reviewed, survey, cli, reread, doubts):
    gone = Path("gone").absolute()
    alter_records(lambda record: replace(record.moved_to(gone / record.path.name), features=""))
    said = cli("learn", "out", status=1)
    assert said.count("\n") == 1 and "audio of 3 recordings" in said and not LESSON.exists()

    *first, last = sorted((survey / "rec").iterdir())
    said = cli("learn", "out", *(word for path in first for word in ("--audio", path)))
    assert said.count("Warning") == 1 and last.name in said and doubts() == "...."
    assert "not applied to 4 events" in cli("convert", "out", "all.csv", "--to", "csv")

    assert "Warning" not in cli("learn", "out", "--audio", survey / "rec")
    cli("learn", "out")
    assert sorted(reread) == [path.name for path in (*first, last)] and doubts() == "d.d."


def test_rejections_alone_will_do_and_too_few_get_one_line(unreviewed, cli, doubts):
    orca_plugin.decide("out", unreviewed[0].events[:2], "rejected")
    orca_plugin.decide("out", unreviewed[1].events, "accepted")
    said = cli("learn", "out", status=1)
    assert said.count("\n") == 1 and "2 rejected events and 6 accepted. Reject at least 5" in said

    orca_plugin.decide("out", unreviewed[1].events, "withdrawn")
    orca_plugin.decide("out", orca_plugin.Event(0, 60, file=unreviewed[0].events[0].file), "noise")
    assert "real calls    not known" in cli("learn", "out")
    assert doubts()[::2] == "dd"


def test_damage_loses_nothing_and_a_newer_lesson_is_refused(reviewed, cli, doubts):
    cli("learn", "out")
    whole = LESSON.read_text()
    Path("out/records/lesson-marks.json").write_text("[")
    assert doubts() == "d.d."
    LESSON.write_text(whole[:100])
    assert "lesson.json is damaged" in cli("convert", "out", "all.csv", "--to", "csv")
    for pack in Path("out/records").glob("*.features"):
        pack.write_bytes(b"")
    cli("learn", "out")
    assert LESSON.read_text() == whole
    LESSON.write_text(json.dumps({"format_version": 2}))
    assert "newer orca-plugin" in cli("learn", "out", "--undo", status=1)


def test_listening_uses_a_folders_lesson(reviewed, survey, loudness_model):
    def listen(**options):
        stream, events = io.BytesIO(max((survey / "rec").iterdir()).read_bytes()), []
        options |= {"model": loudness_model, "call_model": None, "learnt": "out"}
        orca_plugin.Listener(stream, **options).run(events.append)
        return [event.doubt for event in events]

    with pytest.raises(orca_plugin.InputError, match="Nothing has been learnt"):
        listen()
    orca_plugin.learn("out")
    assert listen() == [DOUBT, ""] * 2
    with pytest.raises(orca_plugin.UsageError, match="second opinion"):
        listen(second_opinion=None)


def test_a_second_opinion_without_a_bank_needs_both_kinds(unreviewed, cli):
    shutil.copy(bundled.model_path(bundled.DETECTOR, ".onnx"), "mine.onnx")
    orca_plugin.decide("out", unreviewed[0].events, "rejected")
    assert "and accept at least" in cli("learn", "out", "--second-opinion", "mine.onnx", status=1)
    orca_plugin.decide("out", unreviewed[1].events, "accepted")
    assert "has no bank" in cli("learn", "out", "--second-opinion", "mine.onnx")
    assert "no features" in cli("learn", "out", "--second-opinion", "none", status=2)


def test_the_bundled_bank_is_of_the_bundled_second_opinion(detector):
    path = bundled.model_path(bundled.DETECTOR, ".onnx")
    bank = read_bank(path, features.version_of(detector.engine.second_opinion))
    assert bank, "Run scripts/make_bank.py."
    assert len(bank.calls) > 300 < len(bank.look_alikes)
