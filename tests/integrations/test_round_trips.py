"""Events survive the way through any two formats, and any usual way of saving a table."""

import csv
import io
import re
import tempfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from orca_integrations.annotations import Event
from orca_integrations.formats.reading import read
from orca_plugin.exchange.conversion import convert, from_dataframe, read_annotations, to_dataframe

FORMATS = ("raven", "audacity", "pamguard", "csv")
START = datetime(2023, 7, 15, 23, 59, 30, tzinfo=UTC)

awkward = ["killer_whale", "", "=1+1", "'=A1", "-", "NA", '"hi"', "a, b; c", "J35 0.93", "Ça va °"]
labels = st.sampled_from(awkward) | st.text("ab1 .,;'=-@é鯨[]\\#", max_size=8).map(str.strip)
doubts = st.sampled_from(["", "", "probably humpback song", "=1+1", 'a "seal", [or] not'])
scores = st.none() | st.integers(0, 100).map(lambda n: n / 100)


@st.composite
def event_lists(draw):
    events, end = [], 0.0
    for _ in range(draw(st.integers(0, 4))):
        start = end + draw(st.floats(0.01, 30_000))
        end = start + draw(st.floats(0, 100))
        low = draw(st.integers(0, 50_000_000)) / 1000
        high = round(low + draw(st.integers(1, 50_000_000)) / 1000, 3)
        channel, call_type = draw(st.integers(1, 32)), draw(st.sampled_from(["", "S01", "N 4"]))
        event = Event(start, end, draw(labels), "", channel, low, high, draw(scores), call_type)
        events.append(replace(event, doubt=draw(doubts)))
    return events


@pytest.mark.parametrize(("first", "second"), list(product(FORMATS, repeat=2)))
@settings(max_examples=20)
@given(events=event_lists())
def test_there_and_back(first, second, events):
    with tempfile.TemporaryDirectory() as folder:
        source = events
        for step, to in enumerate((first, second, first)):
            path = Path(folder, f"{step}.txt")
            convert(source, path, to, start_time=START)
            source = path
        back = read_annotations(source, start_time=START)
    assert len(back) == len(events)
    for old, new in zip(events, back, strict=True):
        assert (new.start_s, new.end_s) == pytest.approx((old.start_s, old.end_s), abs=1e-3, rel=0)
        assert abs(new.start_utc - START - timedelta(seconds=old.start_s)).total_seconds() <= 1e-3
        assert (new.low_hz, new.high_hz) == (old.low_hz, old.high_hz)
        assert (new.label, new.score, new.call_type) == (old.label, old.score, old.call_type)
        assert new.doubt == old.doubt
        assert new.channel == old.channel or "audacity" in (first, second)


@given(event_lists())
def test_through_a_dataframe(events):
    events = [
        replace(e, start_s=round(e.start_s, 6), end_s=round(e.end_s, 6), start_utc=START)
        for e in events
    ]
    assert from_dataframe(to_dataframe(events)) == events


@pytest.mark.parametrize("to", ["raven", "pamguard", "csv"])
def test_unknown_columns_pass_through(tmp_path, to):
    extra = {"Observer": "=AB", "Depth (m)": "-12.5", "Annotation": "another label column"}
    event = Event(1, 2, "call", low_hz=1, high_hz=2, start_utc=START, extra=extra)
    convert([event], tmp_path / "out.txt", to)
    (back,) = read(tmp_path / "out.txt")
    assert back.label == "call"
    assert list(back.extra.values()) == list(extra.values())


TABLES = {
    "raven": [
        ["Selection", "View", "Begin Time (s)", "End Time (s)", "High Freq (Hz)", "Species", "dB"],
        ["1", "Spectrogram 1", "1.500", "2.25", "12000.5", "épaulard, près", "-71.01"],
        ["2", "Spectrogram 1", "1234.567", "1300", "487.241", 'the "big" one', "-3.5"],
    ],
    "generic": [
        ["file", "start_s", "end_s", "label", "score", "start_utc"],
        ["a_1", "1.500", "2.25", "épaulard; près", "0.5", "2023-07-15 08:30:01"],
        ["a_2", "3", "4", "", "", "2023-07-05 18:30:03"],
    ],
    "pamguard": [
        ["Id", "UTC", "UTCMilliseconds", "ChannelBitmap", "Duration", "f1", "f2", "Label"],
        ["1", "2023-07-15 08:30:01", "250", "4", "2.208", "1829.476", "6403.1", "épaulard"],
        ["2", "2023-07-05 18:30:03", "0", "1", "0.5", "100", "200", "b"],
    ],
    "audacity": [["1.500", "2.25", "épaulard, près"], ["\\", "500.5", "6000"], ["3", "4", 'a "b"']],
}


def saved(rows, delimiter="\t", quoting=csv.QUOTE_MINIMAL, ending="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows(rows)
    return out.getvalue()


def respelt(cell, decimal, dates):
    if re.fullmatch(r"\d{4}-.*", cell):
        return datetime.fromisoformat(cell).strftime(dates)
    return cell.replace(".", decimal) if re.fullmatch(r"[-\d.]+", cell) else cell


@pytest.mark.parametrize("kind", TABLES)
@given(
    delimiter=st.sampled_from("\t,;"),
    decimal=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    case=st.sampled_from([str, str.upper, str.lower]),
    dates=st.sampled_from(["%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p"]),
    title=st.sampled_from([[], [["Survey of 2023"], []]]),
    blanks=st.booleans(),
)
def test_however_a_table_is_saved(
    kind, delimiter, decimal, quoting, ending, encoding, case, dates, title, blanks
):
    rows = [[respelt(cell, decimal, dates) for cell in row] for row in TABLES[kind]]
    if kind != "audacity":
        rows[0] = list(map(case, rows[0]))
    if blanks:
        rows = [*rows[:2], [""] * len(rows[0]), *rows[2:], []]
    with tempfile.TemporaryDirectory() as folder:
        clean, other = Path(folder, "clean.txt"), Path(folder, "other.txt")
        clean.write_bytes("".join("\t".join(row) + "\n" for row in TABLES[kind]).encode())
        other.write_bytes(saved(title + rows, delimiter, quoting, ending).encode(encoding))
        expected, events = (
            [(replace(e, extra=None), list((e.extra or {}).values())) for e in read(path)]
            for path in (clean, other)
        )
    assert len(events) == 2
    assert events == expected
