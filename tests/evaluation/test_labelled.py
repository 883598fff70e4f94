"""From users' files to recordings."""

from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orca_integrations.errors import InputError, UsageError
from orca_plugin.cli.data import loader_for, telling
from orca_plugin.labelled.class_counts import amounts, check, overview
from orca_plugin.labelled.folds import set_aside, split
from orca_plugin.labelled.recording import AnnotatedRecording, Span
from orca_plugin.vocabulary import Vocabulary, type_name

WHALE = "killer_whale"
DECISIONS = "file,channel,start_s,end_s,label,score,call_type,call_type_score,decision"


def load(*data, **options):
    with telling(loader_for({"data": list(map(Path, data)), **options})) as loader:
        return loader.tracks()


@pytest.mark.parametrize(
    ("label", "call_type", "meaning"),
    [
        ("Killer  Whale", "", (WHALE, "")),
        ("s1", "", (WHALE, "S01")),
        ("orca N9", "", (WHALE, "N09")),
        ("S01?", "", (WHALE, "")),
        ("k05", "", (WHALE, "K5")),
        ("KW", "S2iii", (WHALE, "S02iii")),
        ("KW", "S01+S08", (WHALE, "")),
        ("", "T07", (WHALE, "T07")),
        ("killer_whale Whistle", "", (WHALE, "whistle")),
        ("Humpback", "S01", ("other_animal", "")),
        ("not killer whale", "", ("noise", "")),
        ("hb", "", ("other_animal", "")),
        ("KW", "clicks", ("ignore", "")),
    ],
)
def test_labels_are_placed(label, call_type, meaning):
    vocabulary = Vocabulary({"HB": "other_animal", "clicks": "ignore"})
    assert vocabulary.meaning(label, call_type, "") == meaning
    vocabulary.check()


@pytest.mark.parametrize("label", ["whistle", "unknown whale", "killer whale prey", "mn", ""])
def test_a_meaning_is_never_guessed(label):
    vocabulary = Vocabulary({"mn": "boing"})
    vocabulary.meaning(label, "", "here")
    with pytest.raises(InputError, match="--rename"):
        vocabulary.check()


@given(st.text("SsNK0129iw _-?", max_size=6))
def test_a_type_has_one_spelling(text):
    assert type_name(type_name(text)) == type_name(text.upper()) == type_name(text)


def test_the_printed_mapping_works_once_filled_in(record, raven, write):
    record("a.wav")
    raven("a.Table.1.selections.txt", (1, 2, "W"), (3, 4, "Mn, song"), (5, 6, "w"), (7, 8, "S1"))
    with pytest.raises(InputError, match=r"2 labels .*at 1 s in .*a\.wav") as raised:
        load(".")
    header, first, second = str(raised.value).split("\n\n")[1].splitlines()
    mapping = write("map.csv", header, first + "other_animal", second + "killer_whale whistle")
    assert [(s.label, s.call_type) for s in load(".", rename=mapping)[0].spans] == [
        (WHALE, "whistle"),
        ("other_animal", ""),
        (WHALE, "whistle"),
        (WHALE, "S01"),
    ]


def test_spellings_are_merged_and_reported(record, raven, capsys):
    record("a.wav")
    (recording,) = load(raven("a.txt", (1, 2, "S 01"), (3, 4, "s01")))
    assert [span.call_type for span in recording.spans] == ["S01", "S01"]
    assert "Taken as one label: 'S 01', 's01'." in capsys.readouterr().err


@pytest.mark.parametrize("to", ["raven", "audacity", "pamguard", "csv"])
def test_every_format_gives_the_same_spans(record, raven, run, to):
    record("audio/20240501T120000Z.wav")
    table = raven("20240501T120000Z.txt", (1, 2.5, "orca"), (4, 5, "ship"))
    run("convert", table, "tables/", "--to", to, "--audio", "audio")
    (recording,) = load("audio", "tables")
    assert recording.spans == (Span(1, 2.5, WHALE), Span(4, 5, "noise"))
    assert (recording.group, recording.duration_s, recording.reviewed) == ("2024-05-01", 10, False)


def test_only_what_was_reviewed_is_background(record, raven, capsys):
    for name in ("calls", "empty", "unopened"):
        record(f"site/{name}.wav")
    raven("site/calls.txt", (1, 2, "orca"))
    raven("site/empty.txt")

    def reviewed(**options):
        return {recording.path.stem: recording.reviewed for recording in load("site", **options)}

    assert reviewed() == {"calls": False}
    assert reviewed(reviewed=True) == {"calls": True, "empty": True}
    assert "Left out 1 recording without annotations" in capsys.readouterr().err
    assert reviewed(reviewed_in=[Path("site/unopened.wav")]) == {"calls": False, "unopened": True}


def test_only_annotated_channels_are_used(record, raven, write):
    record("a.wav", channels=3)
    recordings = load(raven("a.txt", (1, 2, "orca", 3), (4, 5, "orca", 1)), reviewed=True)
    assert [(t.channel, t.spans[0].start_s) for t in recordings] == [(1, 4), (3, 1)]
    labels = write("a.labels.txt", "1\t2\torca")
    with pytest.raises(UsageError, match=r"3 channels.*--annotated-channel"):
        load(labels)
    assert [recording.channel for recording in load(labels, annotated_channel=2)] == [2]
    with pytest.raises(InputError, match="channel 4, but has only 3"):
        load(raven("a.txt", (1, 2, "orca", 4)))


def test_points_and_bouts_are_not_taken_for_boxes(record, write):
    record("a.wav", 30)
    (recording,) = load(write("a.txt", "0.5\t0.5\torca", "10\t25\torca"))
    assert recording.spans == (
        Span(0, 1.5, WHALE, "", "clip"),
        Span(10, 25, WHALE, "", "somewhere"),
    )


def test_missing_or_short_audio_stops_the_run(record, raven):
    table = raven("tables/a.txt", (1, 2, "orca"), (20, 21, "orca"))
    with pytest.raises(InputError, match=r"Cannot find the recordings that .*a\.txt"):
        load(table)
    record("audio/a.wav")
    with pytest.raises(InputError, match=r"a\.wav ends before 20 s"):
        load(table, "audio")
    assert len(load(table, "audio", drop_outside=True)[0].spans) == 1
    raven("tables/b.txt", (1, 2, "orca"))
    with pytest.raises(InputError, match=r"b\.txt has 1 event outside"):
        load("tables", "audio")


def test_decisions_load_by_themselves(record, write):
    audio = record("far/away.wav")
    rows = [
        "1,2,killer_whale,0.9,S01,0.8,accepted",
        "3,4,killer_whale,0.9,S01,0.8,Rejected",
        "5,6,killer_whale,0.9,other,0.8,accepted",
        "7,8,killer_whale,0.9,other,,accepted",
        "8,9,killer_whale,0.9,,,",
    ]
    (recording,) = load(write("d.csv", DECISIONS, *(f"{audio},1,{r}" for r in rows)), reviewed=True)
    assert not recording.reviewed
    assert [(span.label, span.call_type) for span in recording.spans] == [
        (WHALE, "S01"),
        ("noise", ""),
        (WHALE, ""),
        (WHALE, "other"),
        ("ignore", ""),
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("3,4,orca,1,,,maybe,1", "'maybe' is no decision"),
        ("3,4,orca,1,,,accepted,3", "newer orca-plugin"),
    ],
)
def test_unclear_decisions_are_refused(record, write, cells, message):
    record("a.wav")
    write("first.csv", DECISIONS, "a.wav,1,1,2,orca,1,,,accepted")
    write("second.csv", f"{DECISIONS},format_version", f"a.wav,1,{cells}")
    with pytest.raises(InputError, match=message):
        load(".")


def test_a_call_that_reviewers_disagree_on_teaches_nothing(record, write):
    record("a.wav")
    write("first.csv", DECISIONS, "a.wav,1,1,2,orca,1,,,accepted", "a.wav,1,3,4,orca,1,,,accepted")
    write(
        "second.csv",
        DECISIONS,
        "a.wav,1,1,2,orca,1,,,rejected",
        "a.wav,1,5,6,orca,1,humpback,,accepted",
    )
    (recording,) = load(".")
    labels = [(span.start_s, span.label) for span in recording.spans]
    assert labels == [(1, "ignore"), (3, "killer_whale"), (5, "other_animal")]


def test_a_deleted_row_is_a_rejection_only_if_the_user_says_so(record, raven, write):
    north, south = record("north/a.wav"), record("south/a.wav")
    rows = [f"{north},1,2", f"{north},5,6", f"{south},8,9"]
    original = write("detections.csv", "file,start_s,end_s", *rows)
    corrected = raven("north/a.txt", (1.2, 2.2, "killer_whale"))
    assert load(corrected)[0].spans == (Span(1.2, 2.2, WHALE),)
    (recording,) = load(corrected, corrected_from=original)
    assert recording.spans == (Span(1.2, 2.2, WHALE), Span(5, 6, "noise"))
    assert not recording.reviewed


def test_a_recording_whose_rows_were_all_deleted_is_known_from_the_sound_list(record, write, run):
    first, second = record("audio/a.wav"), record("audio/b.wav")
    original = write(
        "all.csv", "file,start_s,end_s,label", f"{first},1,2,orca", f"{second},3,4,orca"
    )
    table = Path("edited/all.selections.txt")
    run("convert", original, table, "--to", "raven", "--audio", "audio")
    header, _, kept = table.read_text().splitlines()
    write(table, header, kept)
    spans = [recording.spans for recording in load(table, corrected_from=original)]
    assert spans == [(Span(1, 2, "noise"),), (Span(3, 4, WHALE),)]


def test_clips_take_their_class_from_their_folder(record, write):
    record("clips/S1/tape7_120.5s.wav", 2)
    record("clips/orca/tape7_300.0s.wav", 9)
    record("clips/humpback/bay/20230102_030405.wav", 2, channels=2)
    expected = [
        (Span(0, 2, WHALE, "S01", "clip"), "tape7", "clips"),
        (Span(0, 2, "other_animal"), "2023-01-02", "bay"),
        (Span(0, 9, WHALE, "", "somewhere"), "tape7", "clips"),
    ]
    assert {(*t.spans, t.group, t.site) for t in load("clips")} == set(expected)
    write("clips/README.txt", "Cut in 2023.")
    assert {(*t.spans, t.group, t.site) for t in load(clips=[Path("clips")])} == set(expected)


def test_clips_that_were_cut_and_then_sorted_by_hand(record, raven, run, here):
    record("tape_01.wav")
    table = raven("tape_01.txt", (1, 2, "S01"), (5, 6, "S01"))
    run("clips", table, "--audio", "tape_01.wav", "--out", "cut")
    (here / "cut/noise").mkdir()
    moved = max((here / "cut/S01").iterdir())
    moved.rename(here / "cut/noise" / moved.name)
    assert {(t.label, t.group) for t in load("cut")} == {(WHALE, "tape_01"), ("noise", "tape_01")}


def test_an_orca_spot_data_set_keeps_its_tapes_and_its_test_clips_apart(record, write):
    names = ["call-N9_17_2005_739b_1205_1219", "noise_1_2005_739B_0_900", "call_2_1999_01A_0_900"]
    for name in names:
        record(f"set/any/{name}.wav", 1)
    write("set/any/train.csv", f"C:\\old\\{names[0]}.wav")
    write("set/any/val.csv", f"{names[1]}.wav")
    write("set/any/test.csv", f"{names[2]}.wav")
    assert [(t.label, t.spans[0].call_type, t.group) for t in load("set")] == [
        (WHALE, "N09", "2005_739B"),
        ("noise", "", "2005_739B"),
    ]
    assert [recording.group for recording in load("set", split="test")] == ["1999_01A"]


def test_grouping_and_choosing(record, raven):
    for name in ("east/20240101_010000", "east/20240101_020000", "west/old/tape"):
        record(f"{name}.wav", 3)
        raven(f"{name}.txt", (1, 2, "orca"))

    def groups(**options):
        return [recording.group for recording in load(".", **options)]

    assert groups() == ["2024-01-01", "2024-01-01", "tape"]
    assert groups(group_by="site") == ["east", "east", "west"]
    assert len(set(groups(group_by="tape"))) == 3
    assert groups(leave_out=["East"]) == groups(only=["tape.wav"]) == ["tape"]
    with pytest.raises(UsageError, match=r"'eats'.*east, west"):
        groups(leave_out=["eats"])


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from([WHALE, "noise"]))), st.integers(2, 5))
def test_folds_share_out_every_group_whole(files, folds):
    recordings = [
        AnnotatedRecording(Path("a"), 1, str(group), (Span(0, 1, label),)) for group, label in files
    ]
    parts = [split(recordings, fold + 1, folds) for fold in range(folds)]
    assert sum(len(held) for _, held in parts) == len(recordings)
    assert not any({t.group for t in rest} & {t.group for t in held} for rest, held in parts)


def test_a_bad_row_of_a_manifest_is_named(record, write):
    record("site/a.wav", 1)
    header = "path\tsplit\tlabel\tgroup\tseconds"
    write("manifest.tsv", header, "site/a.wav\ttrain\tnoise\tg\t1", "site/b.wav\ttrain\torca\tg\t1")
    with pytest.raises(InputError, match=r"manifest.tsv, line 3: there is no .*b\.wav"):
        load(".")
    write("manifest.tsv", header, "site/a.wav\ttran\tnoise\tg\t1")
    with pytest.raises(InputError, match="line 2: split 'tran' is none of train, val, test"):
        load(".")


def test_the_corpus_is_as_its_manifest_says(shared):
    recordings = load(shared / "corpus")
    manifest = pd.read_csv(shared / "corpus" / "manifest.tsv", sep="\t")
    rows = manifest[(manifest.split == "train") & (manifest.detail != "echolocation")]
    for label, listed_as in [("other_animal", "other_animal"), (WHALE, "orca")]:
        own, listed = [t for t in recordings if t.label == label], rows[rows.label == listed_as]
        assert sum(recording.duration_s for recording in own) == pytest.approx(
            listed.seconds.sum(), abs=1
        )
        assert {recording.group for recording in own} == set(listed.group)


def test_what_is_missing_is_told_before_training():
    calls = tuple(Span(i, i + 1, WHALE, "S01") for i in range(3))
    recording, classes = AnnotatedRecording(Path("a"), 60, "monday", calls), ("noise", WHALE)
    with pytest.raises(InputError, match=r"(?s)one group, monday.*0 s of noise.*has 3 examples"):
        check([recording], classes)
    check([recording], classes, adapting=True)
    with pytest.raises(InputError, match="Nothing is labelled as one of S02"):
        check([recording], ["S02"], adapting=True)
    enough = [
        AnnotatedRecording(Path("a"), 60, day, calls, reviewed=True)
        for day in ("monday", "tuesday")
    ]
    check(enough, classes)
    lines = overview({"training": enough, "validation": []}, classes).splitlines()
    assert [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[2:]] == [
        ["noise", "114 s, 2 groups", "none"],
        [WHALE, "6 in 6 s, 2 groups", "none"],
    ]


def test_a_corpus_says_which_call_a_type_belongs_to(record, write):
    for name in ("hallo_denoised/a.wav", "bay/a.wav"):
        record(name, 1)
    rows = "hallo_denoised/a.wav\ttrain\torca\tg\t1\t", "bay/a.wav\ttrain\torca\tg\t1\t0.4"
    write("manifest.tsv", "path\tsplit\tlabel\tgroup\tseconds\ttype_before_s", *rows)
    assert [recording.type_before_s for recording in load(".")] == [float("inf"), 0.4]


@pytest.mark.parametrize("to", ["raven", "audacity", "pamguard", "csv"])
def test_a_models_other_is_no_type_in_any_format(record, write, run, to):
    audio = record("audio/20240501T120000Z.wav")
    rows = f"{audio},1,1,2,killer_whale,0.9,other,0.8", f"{audio},1,4,5,killer_whale,,other,"
    table = write("found.csv", DECISIONS.removesuffix(",decision"), *rows)
    run("convert", table, "tables/", "--to", to, "--audio", "audio")
    assert [span.call_type for span in load("audio", "tables")[0].spans] == ["", "other"]


def test_every_folder_that_clips_writes_for_a_call_type_is_read_back(record, write, run, here):
    audio = record("tape.wav")
    types = ["other", "K5", "whistle", "S01+S08", "S01"]
    rows = [f"{audio},1,{i},{i + 1},killer_whale,0.9,{name},0.8" for i, name in enumerate(types)]
    run("clips", write("found.csv", DECISIONS.removesuffix(",decision"), *rows), "--out", "cut")

    def found(*folders):
        clips = sorted(load(*folders), key=lambda clip: clip.path.name)
        assert {clip.label for clip in clips} == {WHALE}
        return [clip.spans[0].call_type for clip in clips]

    assert found("cut") == ["", "K5", "whistle", "", "S01"]
    assert found("cut/other", "cut/K5") == ["", "K5"]
    mapping = write("map.csv", "other,ignore")
    assert load("cut/other", rename=mapping)[0].spans[0].label == "ignore"
    (moved,) = (here / "cut/S01").iterdir()
    moved.rename(here / "cut/other" / moved.name)
    assert found("cut")[-1] == "other"
    (here / "cut/index.csv").unlink()  # anybody's folder `other` may hold any sound
    with pytest.raises(InputError, match="such as 'other'"):
        load("cut/other")


def test_days_are_read_by_the_name_pattern(record, raven):
    for name in ("a_01.05.24-1000", "b_01.05.24-1100"):
        record(f"{name}.wav", 3)
        raven(f"{name}.txt", (1, 2, "orca"))
    assert {r.group for r in load(".", name_pattern="%d.%m.%y-%H%M")} == {"2024-05-01"}


@given(st.lists(st.tuples(st.integers(0, 7), st.sampled_from(["S01", "S02", "S03"])), min_size=1))
def test_setting_aside_takes_no_class_from_training(files):
    classes = ("S01", "S02", "S03")
    recordings = [
        AnnotatedRecording(Path("a"), 1, str(group), (Span(0, 1, WHALE, name),))
        for group, name in files
    ]
    whole, kept, held = (amounts(r, classes) for r in (recordings, *set_aside(recordings, classes)))
    assert kept + held == whole
    assert all(3 * kept[name] >= whole[name] for name in whole)
    assert not held or len(held) >= min(2, len(whole))
