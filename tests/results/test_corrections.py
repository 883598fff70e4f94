"""A Raven table or Audacity track of ours, corrected, is a review."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from orca_plugin import InputError, add_decisions, read_annotations, read_results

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
    assert "found after it was copied" in " ".join(add_decisions("out", "copy.txt"))
    assert [len(analysis.rejected) for analysis in read_results("out")] == [1, 0, 0]


def test_a_row_deleted_on_one_channel_leaves_the_other(detect, record, calls):
    detect(record("a.wav", np.column_stack([calls, np.roll(calls, 3000)])))
    add_decisions("out", edit("out/raven/a.orca.selections.txt", lambda table: table.drop(0)))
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
