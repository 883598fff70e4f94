"""Our own tables, changed at random: the right events or one clear line, never a traceback."""

import csv
import io
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import openpyxl
import pytest

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError, UsageError
from orca_integrations.formats.reading import read
from orca_plugin.exchange.conversion import convert, read_annotations

FORMATS = ("csv", "raven", "audacity", "pamguard")
ROUNDS = 150
JUNK = (
    *("", "-", "NaN", "inf", "1e400", "9" * 30, "-1e14", "#VALUE!", "#N/A", "about 3", "1:2:3:4"),
    *("12:30", "1,234", "45122.5", "1689409800000", "0001-01-01T00:00:00+14:00", "31/02/23 25:61"),
    *('"', "\\", "=1+1", "²", "٣", "50%", "9 kHz", "x" * 200_000),
)
# These can never pass for a time.
NO_TIME = ("#VALUE!", "#DIV/0!", "about 3", "?")


@pytest.fixture(params=FORMATS)
def table(request, tmp_path):
    start = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
    events = [
        Event(
            s, s + 1.25, label, "a.wav", 1, 800.5, 6000, 0.75, "S01", None, start + timedelta(0, s)
        )
        for s, label in ((1.5, "killer_whale"), (62.25, "épaulard"), (1210.125, "two words"))
    ]
    return convert(events, tmp_path / "table.txt", request.param).files[0]


def rows_of(table):
    text = table.read_text(encoding="utf-8")
    delimiter = "\t" if "\t" in text else ","
    return list(csv.reader(io.StringIO(text), delimiter=delimiter)), delimiter


def save(table, rows, delimiter, encoding="utf-8", **dialect):
    with table.open("w", newline="", encoding=encoding) as stream:
        csv.writer(stream, delimiter=delimiter, **dialect).writerows(rows)


def outcome(table):
    """The events, or None after one line that names the file."""
    try:
        return read_annotations(table, timezone="UTC")
    except InputError as error:
        assert table.name in str(error)
        assert "\n" not in str(error)
        assert len(str(error)) < 600
        return None


def boxes(events):
    return [(event.start_s, event.end_s, event.start_utc) for event in events]


def test_another_way_of_saving_changes_no_event(table):
    (rows, _), expected = rows_of(table), read(table)
    has_header = rows[0][0][0].isalpha()
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        delimiter = rng.choice("\t;,")
        changed = [list(row) for row in rows]
        if has_header:
            order = rng.sample(range(len(rows[0])), len(rows[0]))
            changed = [[row[index] for index in order] for row in rows]
            changed[0] = list(map(rng.choice([str, str.upper, str.lower]), changed[0]))
        if delimiter != "," and rng.random() < 0.5:
            changed = [
                [c.replace(".", ",") if c.replace(".", "").isdigit() else c for c in row]
                for row in changed
            ]
        changed.insert(rng.randrange(len(changed)), [""] * rng.randrange(4))
        save(
            table,
            [["Survey notes"]] * rng.randrange(2) + changed,
            delimiter,
            rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
            lineterminator=rng.choice(["\n", "\r\n", "\r"]),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        )
        assert read(table) == expected, seed


def test_a_spoilt_cell_harms_no_other_row(table, tmp_path):
    (rows, delimiter), expected = rows_of(table), boxes(read(table))
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        changed = [list(row) for row in rows]
        row = rng.choice(changed[rows[0][0][0].isalpha() :])
        junk = row[rng.randrange(len(row))] = rng.choice(JUNK + NO_TIME)
        save(table, changed, delimiter)
        if events := outcome(table):
            kept = set(boxes(events)) & set(expected)
            assert len(kept) >= len(expected) - (junk not in NO_TIME), seed
            try:
                convert(
                    table,
                    tmp_path / "out.txt",
                    rng.choice(FORMATS),
                    force=True,
                    start_time="2023-07-15T08:30Z",
                )
            except UsageError as error:
                assert "--" in str(error), seed


def damaged(data, rng):
    data = bytearray(data)
    at = rng.randrange(len(data))
    size = rng.choice([1, 1, 1, 4, 30, len(data)])
    data[at : at + size] = rng.choice([b"", bytes(size), rng.randbytes(size), b"\xff" * size])
    return data


def survives_damage(path):
    whole, results = path.read_bytes(), []
    for seed in range(ROUNDS):
        path.write_bytes(damaged(whole, random.Random(seed)))
        results.append(outcome(path))
    assert None in results
    assert all(e.start_s <= e.end_s for events in filter(None, results) for e in events)


def test_damaged_text(table):
    survives_damage(table)


def test_a_damaged_binary_file(tmp_path):
    path = tmp_path / "a.pgdf"
    path.write_bytes((Path(__file__).parent / "binaries/two_DL_detection.pgdf").read_bytes())
    survives_damage(path)


def test_a_damaged_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (["start", "end", "label"], [1.5, 2, "orca"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    survives_damage(tmp_path / "a.xlsx")
