"""A Raven table or Audacity track of ours, corrected, is a review."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from orca_plugin import InputError, add_decisions, decide, read_annotations, read_results

WHOLE = Path("out/detections.selections.txt")


@pytest.fixture
def found(detect, record, sound):
    """The starts of the calls in two recordings."""
    detect(record("rec/a.wav", sound[: 14 * 48_000]), record("rec/b.wav"))
    starts = [[event.start_s for event in analysis.events] for analysis in read_results("out")]
    assert list(map(len, starts)) == [3, 2]
    return starts


def edit(path, change, to=None):
    table = pd.read_csv(path, sep="\t")
    changed = change(table)
    (table if changed is None else changed).to_csv(to or path, sep="\t", index=False)
    return to or path


def review():
    return [
        sorted((round(e.start_s, 2), e.decision) for e in (*a.events, *a.rejected))
        for a in read_results("out")
    ]


@pytest.mark.parametrize("to", [None, "mine.txt"])
@pytest.mark.parametrize("reviewed", [False, True])
def test_deleted_changed_added_and_untouched_rows(cli, found, to, reviewed):
    def correct(table):
        table.loc[1, ["End Time (s)", "Call Type"]] = table["End Time (s)"][1] + 0.3, "S19"
        added = {"Selection": 9, "View": "Spectrogram 1", "Channel": 1, "Annotation": "orca"}
        box = {"Begin Time (s)": 18, "End Time (s)": 19, "Low Freq (Hz)": 1, "High Freq (Hz)": 9}
        return pd.concat([table.drop([0, 4]), pd.DataFrame([added | box])])

    table = edit(WHOLE, correct, to)
    for _ in range(2):
        cli("report", "out", "--decisions", table, *["--reviewed"] * reviewed)
    (a, b, c), (d, e), other = *found, "accepted" if reviewed else None
    assert review() == [
        [(a, "rejected"), (b, "accepted"), (c, other)],
        [(d, other), (4, "accepted"), (e, "rejected")],
    ]
    assert read_annotations("out/audacity/a.orca.labels.txt")[0].call_type == "S19"
    assert len(list(Path("out/decisions").iterdir())) == 1


def test_an_audacity_track(found):
    track = Path("out/audacity/a.orca.labels.txt")
    first, second, third = (line for line in track.read_text().splitlines() if line[0] != "\\")
    lines = [first, second.replace("killer_whale", "humpback"), "13\t13.5\tS04", "0\t0.5\t?"]
    Path("a.txt").write_text("\n".join(lines))
    add_decisions("out", "a.txt")
    a, b, c = found[0]
    assert review()[0] == [(a, None), (b, "rejected"), (c, "rejected"), (13, "accepted")]
    Path("a.txt").write_text("\n".join([*lines[:2], third]))
    add_decisions("out", "a.txt")
    assert review()[0] == [(a, None), (b, "rejected"), (c, None)]


@pytest.mark.parametrize("to", [None, "copy.txt"])
def test_what_was_found_after_the_table_was_written_is_not_rejected(
    detect, record, found, to, calls
):
    table, listed = edit(WHOLE, lambda table: table.drop(3), to), WHOLE.with_suffix(".list.txt")
    sounds = listed.read_text()
    record("rec/0.wav", calls[1000:]), record("rec/c.wav", calls[2000:])
    detect("rec", "--threshold", 0.001)
    assert to or listed.read_text() == sounds
    add_decisions("out", table)
    rejected = [[event.start_s for event in a.rejected] for a in read_results("out")]
    assert rejected == [[], [], [found[1][0]], []]


def test_a_copy_cannot_reject_a_recording_that_it_may_never_have_had(detect, record, found, calls):
    edit(WHOLE, lambda table: table.drop(0), "copy.txt")
    detect(record("rec/c.wav", calls[2000:]))
    assert "may never have had" in " ".join(add_decisions("out", "copy.txt"))
    assert [len(analysis.rejected) for analysis in read_results("out")] == [1, 0, 0]


@pytest.mark.parametrize("reviewed", [False, True])
def test_a_row_deleted_on_one_channel_leaves_the_other(detect, record, calls, reviewed):
    detect(record("a.wav", np.column_stack([calls, np.roll(calls, 3000)])))
    add_decisions(
        "out",
        edit("out/raven/a.orca.selections.txt", lambda table: table.drop(0)),
        reviewed=reviewed,
    )
    (analysis,) = read_results("out")
    assert (len(analysis.events), len(analysis.rejected), len(analysis.calls)) == (3, 1, 2)


def test_a_table_of_release_0_1_0(cli):
    shutil.copytree(Path(__file__).parents[1] / "released/0.1.0/results", "out")
    Path("out/decisions.csv").unlink()
    start = pd.read_csv(WHOLE, sep="\t")["File Offset (s)"][0]
    cli("report", "out", "--decisions", edit(WHOLE, lambda table: table.drop(0)))
    assert [e.start_s for a in read_results("out") for e in a.rejected] == [start]


def test_other_annotations_are_not_taken_for_corrections(found):
    Path("a.txt").write_text("0.5\t1.5\torca")
    with pytest.raises(InputError, match="not a corrected table"):
        add_decisions("out", [edit(WHOLE, lambda table: table.drop(0)), "a.txt"])
    assert not any(analysis.rejected for analysis in read_results("out"))


@pytest.mark.parametrize("name", ["low.txt", "saved as.txt"])
def test_what_a_filter_left_out_was_not_deleted(cli, found, name):
    scores = sorted(event.score for analysis in read_results("out") for event in analysis.events)
    cli("convert", "out", "low.txt", "--to", "raven", "--max-score", scores[2])
    kept = len(pd.read_csv("low.txt", sep="\t"))
    add_decisions("out", edit("low.txt", lambda table: table.drop(0), name), reviewed=True)
    words = sorted(str(word) for recording in review() for _, word in recording)
    assert kept < 5 and words == ["None"] * (5 - kept) + ["accepted"] * (kept - 1) + ["rejected"]


@pytest.mark.parametrize(
    ("column", "text", "word"),
    [
        *(
            ("Annotation", text, "rejected")
            for text in ("not orca", "false positive", "HW", "boat")
        ),
        *(("Annotation", text, "accepted") for text in ("orca with boat", "Bigg's", "S04")),
        ("Species", "humpback", "rejected"),
        ("Species", "Southern Resident", "accepted"),
        ("Decision", "rejected", "rejected"),
    ],
)
def test_what_a_reviewer_writes_in_a_row(found, column, text, word):
    def correct(table):
        table.loc[0, column] = text
        return table.drop(1)

    add_decisions("out", edit(WHOLE, correct), reviewed=True)
    assert [said for _, said in review()[0]] == [word, "rejected", "accepted"]


def test_a_copy_is_not_charged_with_a_call_that_was_rejected_while_it_was_made(found):
    first = read_results("out")[0].events[0]
    decide("out", first, "rejected", reviewer="Anna")
    edit(WHOLE, lambda table: table.drop(0), "ben.txt")
    decide("out", first, "accepted", reviewer="Anna")
    add_decisions("out", "ben.txt")
    assert [word for _, word in review()[0]] == ["accepted", "rejected", None]


def test_a_models_other_does_not_become_a_persons_type(found):
    track = Path("out/audacity/b.orca.labels.txt")
    track.write_text("0.5\t1.5\tkiller_whale other 0.99")
    add_decisions("out", track)
    assert [(e.start_s, e.call_type) for e in read_results("out")[1].events] == [(0.5, "")]
