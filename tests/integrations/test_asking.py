"""Tables as colleagues write them: the right events, or a question that names its answer."""

from datetime import UTC, date, datetime, time, timedelta

import openpyxl
import pytest

from orca_integrations.errors import InputError, UsageError
from orca_integrations.formats.reading import open_sheet, read, read_file
from orca_integrations.notes import Caution
from orca_plugin.exchange.conversion import convert, read_annotations

MORNING = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
KALEIDOSCOPE = "INDIR,FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,"


@pytest.fixture
def events(put):
    return lambda text, **options: read_annotations(put("table.txt", text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "input,start_time,end_time\na.wav,00:01:03.50,00:01:06.00",
        "start,end\n1:03.5,1:06",
        "start;end\n0:01:03,5;0:01:06",
        "00:01:03.500|00:01:06.000|S1",
        "Start (ms),End (ms)\n63500,66000",
        "startMs,duration_ms\n63500,2500",
        "start,end\n63.5 s,1.1 min",
        "start,end\n(ms),(ms)\n63500,66000",
        "```\nstart,end\n\N{FULLWIDTH DIGIT SIX}3\N{FULLWIDTH FULL STOP}5,66\n```",
        "t_min,t_max\n63.5,66",
        "start,end\n0 days 00:01:03.500000,0 days 00:01:06",
        "start,end\n1m3.5s,1 min 6 s",
        "Start (ms),End\n63500,66000",
        "start,offset,duration\n63.5,300,2.5",
        "start duration label\n63.5 2.5 S1",
        "Start and end\n63.5|66|S1",
        '"start" "end" "label"\n"1" 63.5 66 "S1"',
        '"start"|"end"|"label"\n"1"|63.5|66|',
        '"id","start","end"\n"1",63.5,66',
        "file,date,start,end\na.wav,2023-07-15,63.5,66",
    ],
)
def test_times_in_a_recording(events, text):
    (event,) = events(text)
    assert (event.start_s, event.end_s, event.clock_only) == (63.5, 66, False)


@pytest.mark.parametrize(
    "text",
    [
        "Start time,End time\n7/15/23 8:30,7/15/23 8:45",
        "Start time,End time\n15-Jul-23 8:30 a.m.,15-Jul-23 8:45 a.m.",
        'Start,End\n"Saturday, July 15th, 2023 8:30 AM",15.07.2023 08.45',
        "Date,Start time,End time\n15/07/2023,08:30,08:45",
        "Date,Time,Duration (min)\n2023-07-15 00:00:00,8:30:00 AM,15",
        "Year,Month,Day,Start,End\n2023,7,15,08:30:00,08:45:00",
        "Start date,Start time,End date,End time\n20230715,8:30,20230715,8:45",
        "Date,Start (PDT),End\n2023-07-15,01:30,01:45",
        "Start (UTC+2),End (UTC+2)\n2023-07-15 10:30,2023-07-15 10:45",
        "Date,Start,End,Time zone\n2023-07-15,10:30,10:45,Europe/Oslo",
        "Date,Start,End\n,PDT,(h)\n2023-07-15,01:30,01:45",
        "Date,Start,End\n15/07/2023,8h30,8h45",
        "Date,Begin Time (hh:mm:ss),End Time (hh:mm:ss)\n2023-07-15,08:30:00,08:45:00",
        "Begin Time|End Time\n2023-07-15 08:30|2023-07-15 08:45",
        "Date,Start (UTC),End (UTC)\n20230715,083000,84500",
        "Year,Month,Day,Hour,Minute,Second,Duration\n2023,7,15,8,30,0,900",
        "Start,End\n2023-07-15_08-30-00,2023-07-15 08:45:00:000",
        "start_time_PDT,end_time_PDT\n2023-07-15 01:30,2023-07-15 01:45",
        "Start local,Start (UTC),End local,End (UTC)\n"
        "2023-07-15 01:30,2023-07-15 08:30,2023-07-15 01:45,2023-07-15 08:45",
        "Date,Time,Date (UTC),Time (UTC),Duration (s)\n2023-07-14,22:30,2023-07-15,08:30,900",
        "Start (UTC+2),End (local)\n2023-07-15 10:30,2023-07-15 08:45",
        "start_utc,end_utc\n45122.3541666667,45122.3645833333",
        "Date,Start UTC,End UTC\n45122,0.3541666667,0.3645833333",
        "ISOStartTime,ISOEndTime,StartTime,EndTime\n"
        "2023-07-15T08:30:00.000Z,2023-07-15T08:45:00.000Z,45122.3541666667,45122.3645833333",
    ],
)
def test_clock_times(events, text):
    (event,) = events(text, timezone="UTC")
    assert (event.start_utc, event.duration_s, event.clock_only) == (MORNING, 900, True)


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("start,end\n2:03,2:05", {"time_unit": "min"}, {"start_s": 123}),
        ("2:03|2:05|S1", {"time_unit": "h"}, {"start_s": 7380}),
        ("start,end\n45122.3541666667,45122.4", {"time_unit": "days"}, {"start_utc": MORNING}),
        ("start,end\n45122.25,45123", {"time_unit": "s"}, {"start_s": 45122.25}),
        ("start,end\n739082.3541666667,739082.4", {"time_unit": "days"}, {"start_utc": MORNING}),
        ("start,end\n1689409800,1689409802", {"time_unit": "unix"}, {"start_utc": MORNING}),
        ("start,end\n08:30:00,08:30:02", {"time_unit": "s"}, {"start_s": 30600}),
        ("date,start,end\n45122,0.3541666667,0.4", {"time_unit": "days"}, {"start_utc": MORNING}),
        ("date,start,duration\n2023-07-15,8:30,2", {"time_unit": "min"}, {"duration_s": 120}),
        (
            "file,date,start,end\na,2023-07-15,8:30,8:31",
            {"date_column": "date"},
            {"start_utc": MORNING},
        ),
        ("file,date,start,end\na,2023-07-15,0:08:30,0:08:31", {"time_unit": "s"}, {"start_s": 510}),
        ("start,end\n15/07/23 8:30,15/07/23 8:31", {"date_order": "dmy"}, {"start_utc": MORNING}),
        ("start,end\n23/07/15 8:30,23/07/15 8:31", {"date_order": "ymd"}, {"start_utc": MORNING}),
        ("date,start,end\n2023-07-15,830,1200", {"date_column": "date"}, {"start_utc": MORNING}),
        ("date,start,end\n2023-07-15,8.30,9.00", {"date_column": "date"}, {"duration_s": 1800}),
        ("date,start,end\n2023-07-15,830,1200", {"time_unit": "s"}, {"start_s": 830}),
        ("start,end\n63500,66000", {"time_unit": "ms"}, {"start_s": 63.5}),
        ("Begin Time|End Time\n63500|66000", {"time_unit": "ms"}, {"start_s": 63.5}),
        ("t0 dur\n1.5 2.5", {"start_column": "t0"}, {"end_s": 4}),
        ("Start (min),Duration\n1,2", {"time_unit": "s"}, {"end_s": 62}),
        ("wav_a,wav_b,start,end\na.wav,b.wav,1,2", {"file_column": "wav_b"}, {"file": "b.wav"}),
        (
            "Date,Start,Start (UTC),End,End (UTC)\n2023-07-15,22:30,8:30,23:30,8:45",
            {"start_column": "Start (UTC)"},
            {"start_utc": MORNING, "duration_s": 900},
        ),
        ("start,end,low,high\n1,2,0.8,6.5", {"frequency_unit": "kHz"}, {"low_hz": 800}),
        ("start,end,low,high\n1,2,15,25", {"frequency_unit": "Hz"}, {"low_hz": 15}),
        ("start,end\n10,2", {"duration_column": "end"}, {"end_s": 12}),
        ("start,finish,label\n1,2,a", {"end_column": "finish"}, {"end_s": 2}),
        ("start,depth,label\n1,2,a", {"end_column": "none"}, {"end_s": 1}),
        ("debut,fin\n1,2", {"start_column": "debut", "end_column": "fin"}, {"end_s": 2}),
    ],
)
def test_what_could_mean_two_things_is_a_question(events, text, answer, expected):
    with pytest.raises(InputError, match="--" + next(iter(answer)).replace("_", "-")):
        events(text, timezone="UTC")
    (event,) = events(text, timezone="UTC", **answer)
    assert {name: getattr(event, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("12.5,13.75,800,6000,S1", "line 1: .* names the columns"),
        ("12.5|13.75|S1|800|6000", "line 1: .* names the columns"),
        ("12|1|S1\n20|2|S1", "line 2: .* ends before it starts"),
        ("#VALUE!|2.75|S1\n12|13|S4", "line 1"),
        ("|2.75|S1\n12|13|S4", "line 1"),
        ("oops,2.75,S1\n12,13,S4", "line 1"),
        ("1||S1", "line 1"),
        ("1689409800000|1689409801000|KW", "line 1: .* over 30 years"),
        ("start_s,end_s\n1e14,2e14", "line 2: .* over 30 years"),
        ("start_s,end_s\n#DIV/0!,2", "line 2: start_s '#DIV/0!' is not a number"),
        ("Date,Start (UTC),End\n2023-07-15,8:30,8:45\n,9:30,9:45", "line 3: '9:30' has no date"),
        ("UTC,Duration\n2023-07-15 08:30:00,0.0104166667", "or a share of a day"),
        ("start,end,label\n1,2,3,a", "line 2: .* more cells"),
        ("start,end,label\n1,2,a\0", "line 2: there is a NUL"),
    ],
)
def test_no_row_vanishes_or_changes_its_meaning(events, text, message):
    with pytest.raises(InputError, match=message):
        events(text)


def test_a_date_is_never_read_against_the_order_given(events):
    with pytest.raises(InputError, match="not a date in the order mdy"):
        events("UTC,duration_s\n15/07/2023 8:30,1", date_order="mdy")


def test_a_night_in_a_log_ends_on_the_next_day(events):
    (night,) = events("Date,Start,End\n2023-10-28,22:00,04:00", timezone="Europe/Oslo")
    assert night.duration_s == 7 * 3600  # the clocks go back


def test_a_day_may_end_at_24(events):
    (night,) = events("Date,Start,End\n2023-07-15,23:00,24:00", timezone="UTC")
    assert night.duration_s == 3600


def test_a_name_pattern_needs_no_audio(events):
    table = "file,start,end\n2023/15-07/0830.wav,0,2"
    assert events(table, timezone="UTC", name_pattern="%Y/%d-%m/%H%M")[0].start_utc == MORNING


def test_a_column_of_channels_can_be_left_unread(events):
    (event,) = events("start,end,channel\n1,2,left", channel_column="none")
    assert (event.channel, event.extra) == (None, {"channel": "left"})


def test_options_name_any_column_alike_in_python_and_on_the_command_line(cli, put):
    table = put("t.csv", "Datei;von;bis;unten;oben;Art;p\na.wav;1500;2500;0,8;6;Orca;0,9")
    names = ("file", "start", "end", "low", "high", "label", "score")
    header = ("Datei", "von", "bis", "unten", "oben", "Art", "p")
    options = {f"{name}_column": column for name, column in zip(names, header, strict=True)}
    options |= {"time_unit": "ms", "frequency_unit": "kHz"}
    cli(table, "out.csv", "--to=csv", *(f"--{k.replace('_', '-')}={v}" for k, v in options.items()))
    (e,) = read("out.csv")
    assert [e] == read_annotations(table, **options)
    assert (e.file, e.start_s, e.end_s, e.low_hz, e.high_hz, e.label, e.score) == (
        "a.wav",
        1.5,
        2.5,
        800,
        6000,
        "Orca",
        0.9,
    )
    with pytest.raises(UsageError, match="time_unit is one of"):
        read_annotations(table, time_unit="weeks")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("file,start,end,sequence\na,1.5,2.5,1", {"sequence_s": None, "extra": {"sequence": "1"}}),
        ("file,start_time,end_time,duration\na,1.5,2.5,1.0", {"label": "", "score": None}),
        ("file,start_time,end_time,snr_db\na,0,3,12.5", {"label": "", "score": None}),
        ("file,start_time,end_time,x\na,0,3,0.5\na,7,8,0.2", {"label": "", "score": None}),
        ("file,start_time,end_time,clicks\na,0,3,12\na,3,6,7", {"label": "", "score": None}),
        ("sound.files,start,end,bottom.freq,top.freq\na,1,2,0.8,6.5", {"high_hz": 6500}),
        ("start,end,Low Freq (kHz),High Freq (kHz)\n1,2,0.8,6.5", {"low_hz": 800}),
        ("det_prob,start_time,end_time,class,class_prob\n0.61,1,2,S1,0.55", {"score": 0.61}),
        ("start,end,Low (kHz),High\n1,2,0.8,6.5", {"high_hz": 6500}),
        ("start,end,start_frequency,end_frequency,is_box\n1,2,800,6500,1", {"high_hz": 6500}),
        ("start,end,start_frequency,end_frequency\n1,2,800,6500", {"high_hz": None}),
        ("Audiofilename,Starttime,Endtime\na.wav,1,2", {"file": "a.wav"}),
        ("file,start_time,end_time,boat,orca\na,0,3,False,True", {"label": "orca"}),
        ("start,end,confidence\n1,2,91%", {"score": 0.91}),
        ("start,end,label\n1,2,e\N{COMBINING ACUTE ACCENT}", {"label": "é"}),
        (f"{KALEIDOSCOPE}Fc,Fmax,Fmin\nD:,n,a,0,0,5,45,70.2,44.3", {"high_hz": 70200}),
        (f"{KALEIDOSCOPE}Fmax,Fmin\nD:,n,a,1,0,5,7020,443", {"high_hz": 7020, "channel": 2}),
    ],
)
def test_columns_mean_what_their_makers_meant(events, text, expected):
    assert {name: getattr(events(text)[0], name) for name in expected} == expected


def test_kaleidoscopes_manual_label_overrules_the_automatic_one_row_by_row(events):
    table = f"{KALEIDOSCOPE}TOP1MATCH*,MANUAL ID\nD:,n,a,0,1,1,orca,\nD:,n,a,0,3,1,orca,boat"
    assert [event.label for event in events(table)] == ["orca", "boat"]


def test_a_row_may_have_clock_times_alone(events):
    placed, timed = events(
        "filename,start_time,end_time,start_datetime,end_datetime\n"
        "a.wav,1.5,2.5,2023-07-15T08:29:01.500+00:00,2023-07-15T08:29:02.500+00:00\n"
        ",,,2023-07-15T08:30:00.000+00:00,2023-07-15T08:30:20.000+00:00\n"
    )
    assert (placed.start_s, timed.start_utc, timed.duration_s) == (1.5, MORNING, 20)


@pytest.mark.parametrize("text", ["start,end,label\n3,,a", "time,label\n3,a"])
def test_a_call_logged_by_its_start_is_a_point_and_a_caution(put, text):
    source = read_file(put("log.csv", text))
    assert [(event.start_s, event.end_s) for event in source.events] == [(3, 3)]
    assert [note for note in source.notes if isinstance(note, Caution)] == [
        "Gave a length of 0 to 1 event with no end."
    ]


def test_the_tables_of_one_set_count_channels_alike(put, tmp_path, caplog):
    put("set/a.csv", "start,end,channel,label\n1,2,0,a\n")
    second = put("set/b.csv", "start,end,channel,label\n1,2,1,b\n")
    put("set/c.csv", "start_s,end_s,channel,label,score\n1,2,1,c,0.5\n")
    assert [event.channel for event in read_annotations(tmp_path / "set")] == [1, 2, 1]
    assert [record.levelname for record in caplog.records if "channel 0" in record.message] == [
        "WARNING"
    ]
    assert read_annotations(second, first_channel=0)[0].channel == 2


@pytest.mark.parametrize(
    ("rows", "seconds"),
    [
        ("a.20230715_083000Z.flac,60.9,61.15,2023-07-15T08:31:00Z", [60.9]),
        ("a_20230715_013000.wav,60.9,61.15,2023-07-15 08:31:01", [60.9]),
        ("a_20230715_083000.wav,75.5,76,2023-07-15 08:31", [75.5]),
        ("a.wav,1.5,2,2023-07-15 08:30:00\na.wav,70,71,2023-07-15 08:30:00", [1.5, 70]),
        ("a_20230715_083000.wav,70,71,2023-07-15 08:30:00", [70]),
        ("a_20230715_083000.wav,60.9,61,2023-07-15 08:31:00.000", [60]),
        ("a_20230715_083000.wav,60.9,61,2023-07-15 08:31:07", [67]),
    ],
)
def test_a_coarse_clock_time_is_made_exact_where_the_recording_agrees(events, rows, seconds):
    found = events(f"Soundfile,FileBeginSec,FileEndSec,UTC\n{rows}")
    assert [event.start_utc for event in found] == [MORNING + timedelta(seconds=s) for s in seconds]


def test_a_tables_own_name_gives_no_clock_time_unless_raven_made_it(put, tmp_path):
    text = "Begin Time (s)|End Time (s)|Low Freq (Hz)|High Freq (Hz)\n0|2|3|4\n"
    with pytest.raises(UsageError, match="--start-time"):
        convert(
            put("export_20230715_083000.txt", text), tmp_path / "a.csv", "pamguard", timezone="UTC"
        )
    own = put("rec_20230715_083000.Table.1.selections.txt", text)
    assert read_annotations(own, timezone="UTC")[0].start_utc == MORNING


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        *((word, "cp1251") for word in ("косатка", "шум", "горбатый кит")),
        *(
            (word, "cp1252")
            for word in ("é", "baleine à bosse", "Größe", "hnýðingur", "5° \N{EN DASH} µPa")
        ),
        *((word, "cp1252") for word in ("l\u2019épaulard", "«\xa0échos\xa0»", "niño ñú")),
        *(("シャチ", "cp932"), ("虎鲸", "gb18030"), ("범고래", "cp949"), ("a", "utf-16")),
        *(("épaulard シャチ", name) for name in ("utf-8", "utf-8-sig", "utf-16")),
    ],
)
def test_text_keeps_its_letters(put, label, encoding):
    assert read(put("track.txt", f"1|2|{label}\n", encoding))[0].label == label


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16-le", "utf-8"])
def test_an_encoding_that_is_given_overrules(put, encoding):
    track = put("track.txt", "1|2|příliš\n", encoding)
    assert read_annotations(track, encoding=encoding)[0].label == "příliš"
    with pytest.raises(UsageError, match="not an encoding"):
        read_annotations(track, encoding="hex")


def test_a_stray_byte_is_named_and_garbles_nothing(tmp_path):
    (tmp_path / "a.txt").write_bytes("1\t2\tépaulard\n".encode() + b"3\t4\t5\xb0\n")
    with pytest.raises(InputError, match="line 2: a character is not in the encoding utf-8"):
        read(tmp_path / "a.txt")


@pytest.fixture
def workbook(tmp_path):
    def write(**sheets):
        book = openpyxl.Workbook()
        book.active.append(["Read me first"])
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "log.xlsx")
        return tmp_path / "log.xlsx"

    return write


NAIVE = MORNING.replace(tzinfo=None)


@pytest.mark.parametrize(
    "rows",
    [
        [["Survey"], [], ["Start", "End"], [NAIVE, NAIVE + timedelta(hours=15.5)]],
        [["Date", "Start", "End"], [date(2023, 7, 15), time(8, 30), time(23, 59, 59, 999_000)]],
        [["Start", "Duration"], [NAIVE, timedelta(hours=15.5)]],
    ],
)
def test_a_workbooks_dates_and_times(workbook, rows):
    (event,) = read_annotations(workbook(Calls=rows), timezone="UTC")
    assert (event.start_utc, round(event.duration_s)) == (MORNING, 15.5 * 3600)


def test_a_workbook_may_have_taken_minutes_for_hours(workbook):
    path = workbook(Calls=[["start", "end"], [time(1, 3), timedelta(hours=25, minutes=6)]])
    with pytest.raises(InputError, match="--time-unit min or h"):
        read_annotations(path)
    (event,) = read_annotations(path, time_unit="min")
    assert (event.start_s, event.end_s) == (63, 1506)


def test_an_error_in_a_workbook_is_no_empty_cell(workbook):
    with pytest.raises(InputError, match="row 2: end '#DIV/0!'"):
        read_annotations(workbook(Calls=[["start", "end"], [1, "#DIV/0!"]]))


def test_a_merged_date_counts_in_each_of_its_rows(workbook):
    rows = [["Date", "Start", "End"], [NAIVE.date(), "7:00", "7:30"], [None, "8:30", "9:00"]]
    book = openpyxl.load_workbook(path := workbook(Calls=rows, Unused=rows[:1]))
    book["Calls"].merge_cells("A2:A3")
    book.save(path)
    assert read_annotations(path, timezone="UTC")[1].start_utc == MORNING


def test_a_workbook_with_several_tables_is_a_question(workbook, tmp_path):
    header = ["start", "end", "label"]
    path = workbook(North=[header, [1.234, 2, 7]], South=[header, [3, "x", "b"]])
    with pytest.raises(InputError, match="--table one of: North, South"):
        read_annotations(tmp_path)
    (event,) = read_annotations(path, table="north")
    assert (event.start_s, event.label) == (1.234, "7")
    with pytest.raises(InputError, match="sheet South, row 2: end 'x'"):
        read_annotations(path, table="South")
    assert open_sheet(path, lambda keys: "decision" in keys) is None
