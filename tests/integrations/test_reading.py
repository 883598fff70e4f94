import io
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pandas as pd
import pytest

from orca_integrations import files
from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.formats.reading import read
from orca_integrations.labels import read_mapping
from orca_plugin.exchange.conversion import from_dataframe, read_annotations

RAVEN = "Selection|View|Channel|Begin Time (s)|End Time (s)|Low Freq (Hz)|High Freq (Hz)|"


def boxes(events):
    return [(event.start_s, event.end_s, event.label) for event in events]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("6|text", Event(6, 6, "text")),
        ("5|6", Event(5, 6)),
        ("8|7|x\n\\|900|100", Event(7, 8, "x", low_hz=100, high_hz=900)),
        ("1|2|x\n\\|-1.000000|900", Event(1, 2, "x", high_hz=900)),
        ("1.5 2.5 two words", Event(1.5, 2.5, "two words")),
        ("9|10|wren|0.8", Event(9, 10, "wren", score=0.8)),
        ("1|2|killer_whale S01 0.93", Event(1, 2, "killer_whale", score=0.93, call_type="S01")),
        ("1|2|killer_whale\xa00.93", Event(1, 2, "killer_whale", score=0.93)),
        ("1|2|depth 0.50", Event(1, 2, "depth 0.50")),
        ('1.000000|2.000000|"as typed"', Event(1, 2, '"as typed"')),
        ('1|2|"saved by R"', Event(1, 2, "saved by R")),
    ],
)
def test_audacity_lines(put, line, expected):
    assert read(put("track.txt", line)) == [expected]


def test_a_dclde_table(put):
    (event,) = read(
        put(
            "dclde.csv",
            "Soundfile,Dep,LowFreqHz,HighFreqHz,FileEndSec,UTC,FileBeginSec,ClassSpecies,KW\n"
            "a.wav,Lab,500,9000,13.5,2019-07-05 08:24:12,12,KW,1\n",
        )
    )
    utc = datetime(2019, 7, 5, 8, 24, 12, tzinfo=UTC)
    extra = {"Dep": "Lab", "KW": "1"}
    assert event == Event(12, 13.5, "KW", "a.wav", None, 500, 9000, start_utc=utc, extra=extra)


def test_class_columns_give_labels(put):
    ticks = put("ticks.csv", "file,start_time,end_time,a,b\nx,0,2,1,1\nx,2,4,0,0\n")
    scores = put("scores.csv", "file,start_time,end_time,a,b\nx,0,2,-3.5,0.25\n")
    assert boxes(read(ticks)) == [(0, 2, "a"), (0, 2, "b"), (2, 4, "")]
    assert [(event.label, event.score) for event in read(scores)] == [("b", 0.25)]


def test_a_log_of_local_times_needs_its_zone(put):
    log = put("log.csv", "Start time,End time,Call\n15 Jul 2023 8:30,15 Jul 2023 8:31,S1\n")
    with pytest.raises(InputError, match=r"line 2.*--timezone"):
        read(log)
    (event,) = read_annotations(log, timezone="America/Vancouver")
    assert (event.start_utc.hour, event.duration_s, event.clock_only) == (15, 60, True)


def test_a_label_column_of_any_name_is_found_if_it_is_the_only_one(put):
    table = put("t.txt", f"{RAVEN}Peak Freq (Hz)|Art|Notes\n1|Spectrogram 1|1|1|2|3|4|5|Orca|far")
    assert read(table)[0].label == "Orca"
    assert read_annotations(table, label_column="notes")[0].label == "far"
    with pytest.raises(InputError, match=r"no column 'Kind'.*Art, Notes"):
        read_annotations(table, label_column="Kind")


def test_ditto_marks_swallow_no_rows(put):
    rows = "".join(f'{n}|Spectrogram 1|1|{n}|9|3|4|"\n' for n in (1, 2, 3))
    assert [event.label for event in read(put("t.txt", f"{RAVEN}Annotation\n{rows}"))] == ['"'] * 3


def test_a_selection_on_two_channels_is_two_events(put):
    views = [f"1|{view} 1|{ch}|1|2|3|4|x\n" for view in ("Waveform", "Spectrogram") for ch in "12"]
    events = read(put("t.txt", f"{RAVEN}Annotation\n{''.join(views)}"))
    assert [event.channel for event in events] == [1, 2]


def test_joined_tables_and_totals(put):
    table = "file,start,end\na,1,2\nfile,start,end\nb,3,4\nTotal,4,6\n"
    assert [event.file for event in read(put("t.csv", table))] == ["a", "b"]


def test_a_mark_that_could_be_either_is_settled_by_other_cells_or_asked(put):
    assert read(put("a.txt", "start|end\n1,500|1,600.5\n"))[0].start_s == 1500
    assert read(put("b.txt", "start|end\n1,500|2,5\n"))[0].start_s == 1.5
    unsettled = put("c.txt", "start|end\n1,500|2,500\n")
    with pytest.raises(InputError, match=r"line 2: start '1,500'.*--decimal"):
        read(unsettled)
    assert read_annotations(unsettled, decimal="comma")[0].start_s == 1.5


def test_a_day_and_month_that_could_be_swapped_is_a_question(put):
    table = put("t.csv", "UTC,Duration,f1,f2\n05/06/2023 08:30:00,1,2,3\n")
    with pytest.raises(InputError, match=r"line 2.*05/06/2023.*--date-order"):
        read(table)
    assert read_annotations(table, date_order="mdy")[0].start_utc.month == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nstart,end\n1,2\n\n3,x4\n", r"line 6: end 'x4' is not a number"),
        ("start,end\n1,inf\n", r"line 2: end 'inf'"),
        ("start_s,end_s,start_utc\n1,,\n", r"line 2: .* has no end"),
        ("start,end\n10,2\n", r"line 2: .* ends before it starts.*--duration-column"),
        ("start,duration\n1,-2\n", r"line 2: .* negative duration"),
        ("start,end,channel\n1,2,1.5\n", r"line 2: 1.5 is not a channel"),
        ("start,end,label\n1,5,2,5,a\n", r"line 2: '1,5,2,5,a' has more cells"),
        ('start,end,label\n1,2,"open\n3,4,b\n', r"line 2: '1,2,\"open' has a stray quote"),
        ("UTC,Duration,f1,f2\n2023-07-15 08:30,1,2,3\n", r"line 2: .* lost its seconds"),
        ("1.68941E+12,1,2.0,500,10000,S01\n", r"line 1: '1.68941E\+12' is not a date"),
        ("1|2|a\n\\|low|high\n", r"line 2: .*low"),
        ("1|2|a\noops|3|b\n", r"line 2: .*oops"),
        ("oops|3|b\n1|2|a\n", r"line 1: 'oops"),
        ("Dear reader,\nthis is no table.\n", r"starts with 'Dear reader,'"),
    ],
)
def test_bad_text_is_named_with_its_line(put, text, message):
    with pytest.raises(InputError, match=rf"bad\.txt.*{message}"):
        read(put("bad.txt", text))


def test_binary_and_oversized_files_are_refused(wav, tmp_path):
    with pytest.raises(InputError, match=r"is audio.*--audio"):
        read(wav("a.wav"))
    path = tmp_path / "a.txt"
    for head, message in [(b"PK\3\4", "workbook"), (bytes(range(256)), "binary")]:
        path.write_bytes(head)
        with pytest.raises(InputError, match=message):
            read(path)
    with path.open("wb") as stream:
        stream.write(b"1\t2\tcall\n" * 1000)
        stream.truncate(files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 500 MB"):
        read(path)


def test_a_windows_pipe_is_read_whole():
    class Pipe(io.BytesIO):
        def seek(self, *_):
            self.read(100)  # Seeking empties the buffer, and the pipe cannot give it again.
            return 0

    text = "1\t2\tcall\n" * 1000
    assert files.read_text("standard input", Pipe(text.encode())) == text


def test_grouped_deep_learning_detections_in_a_database(tmp_path):
    path = tmp_path / "survey.sqlite3"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE DL (Id, UTC, ChannelBitmap, Duration_millis, Prediction)")
        database.execute(
            "INSERT INTO DL VALUES (1, '2023-07-15 08:30:00.500', 2, 1500, ?)",
            ['{"predictions":[[0.4,0.6],[0.02,0.98]],"class_id":[2,3]}  '],
        )
    (event,) = read(path)
    assert (event.duration_s, event.channel, event.label, event.score) == (1.5, 2, "class_2", 0.98)


def test_a_dataframe_with_times_in_its_index():
    frame = pd.DataFrame({"file": ["a.wav"], "start_time": [1.0], "end_time": [2], "orca": [0.9]})
    events = from_dataframe(frame.set_index(["file", "start_time", "end_time"]))
    assert boxes(events) == [(1, 2, "orca")]


@pytest.mark.parametrize(
    "text",
    [
        "KW,orca\nHB,humpback whale",
        "My labels\n\nKW|orca\n\nHB|humpback whale\n",
        "# codes\nKW = orca\nHB = humpback whale\n",
        'New;Old;Why\norca;KW;short\n"humpback whale";HB;\n',
    ],
)
def test_label_mappings(put, text):
    assert read_mapping(put("map.txt", text)) == {"KW": "orca", "HB": "humpback whale"}


@pytest.mark.parametrize("text", ["a,b\na,c\n", "a,b\nc\n"])
def test_a_bad_label_mapping_names_its_line(put, text):
    with pytest.raises(InputError, match=r"map\.txt, line 2"):
        read_mapping(put("map.txt", text))
