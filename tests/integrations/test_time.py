"""Seconds in a file, seconds in a sequence and UTC."""

import csv
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError
from orca_integrations.formats.reading import find_annotations, read
from orca_integrations.options import TableOptions
from orca_integrations.recordings.timeline import Timeline
from orca_plugin.analysis import Analysis
from orca_plugin.audio.reading import probe
from orca_plugin.exchange.loading import Reader
from orca_plugin.labelled.annotation_tables import rows_by_recording
from orca_plugin.results import host_tables
from orca_plugin.results.reuse import Parts

DUTY_CYCLE = ("--audio", "audio", "--timezone", "America/Vancouver")


@pytest.fixture
def duty_cycle(wav):
    """10.5 s of each minute, across the night in which the clocks go forward."""
    stamps = ("015800", "015900", "030000")
    return [wav(f"audio/rec_20230312_{stamp}.wav", seconds=10.5) for stamp in stamps]


def pamguard_rows(*rows):
    lines = (f"2023-03-12 {start},1,{duration},100,900,call\n" for start, duration in rows)
    return "UTC,ChannelBitmap,Duration,f1,f2,Label\n" + "".join(lines)


def raven_times(path):
    with Path(path).open(newline="") as stream:
        return [
            (float(r["Begin Time (s)"]), float(r["End Time (s)"]), float(r["File Offset (s)"]))
            for r in csv.DictReader(stream, delimiter="\t")
        ]


def test_clock_times_skip_gaps_and_the_change_to_summer_time(cli, put, duty_cycle):
    put("pam.csv", pamguard_rows(("09:58:01.000", 1), ("10:00:02.250", 2)))
    cli("pam.csv", "all.txt", "--to", "raven", *DUTY_CYCLE)
    assert raven_times("all.txt") == [(1, 2, 1), (23.25, 25.25, 2.25)]
    assert Path("all.list.txt").read_text().splitlines() == list(map(str, duty_cycle))


def test_an_event_across_a_gap_goes_there_and_back(cli, put, duty_cycle):
    put("pam.csv", pamguard_rows(("09:58:10.000", 52)))
    cli("pam.csv", "all.txt", "--to", "raven", *DUTY_CYCLE)
    assert raven_times("all.txt") == [(10, 12.5, 10)]
    cli("all.txt", "back.csv", "--to", "pamguard", *DUTY_CYCLE)
    assert read("back.csv") == read("pam.csv")

    assert "divided" in cli("all.txt", "tracks/", "--to", "audacity", *DUTY_CYCLE).stderr
    tracks = [read(path) for path in sorted(Path("tracks").iterdir())]
    assert [[(e.start_s, e.end_s) for e in track] for track in tracks] == [
        [(10, 10.5)],
        [(0, 2)],
        [],
    ]


def test_an_event_in_a_gap_is_dropped_only_on_request(cli, put, duty_cycle):
    put("pam.csv", pamguard_rows(("09:58:30.000", 1), ("09:58:59.000", 3)))
    error = cli("pam.csv", "a.txt", "--to", "raven", *DUTY_CYCLE, status=1).stderr
    assert "09:58:30" in error
    assert "--drop-outside" in error
    notes = cli("pam.csv", "a.txt", "--to", "raven", *DUTY_CYCLE, "--drop-outside").stderr
    assert "Cut 1 event" in notes
    assert raven_times("a.txt") == [(10.5, 12.5, 0)]
    cli("pam.csv", "a.csv", "--to", "csv", *DUTY_CYCLE)
    assert [event.clock_only for event in read("a.csv")] == [False, True]


def test_filtering_moves_no_time(cli, put, duty_cycle):
    rows = zip(duty_cycle, ("noise", "noise", "call"), strict=True)
    put("t.csv", "file,start,end,label\n" + "".join(f"{p.name},1,2,{x}\n" for p, x in rows))
    cli("t.csv", "calls.txt", "--to", "raven", "--audio", "audio", "--label", "CALL")
    assert raven_times("calls.txt") == [(22, 23, 1)]
    assert read("calls.txt")[0].high_hz == 1000


def test_a_track_belongs_to_its_namesake_unless_it_is_said_to_run_over_all(cli, put, duty_cycle):
    put("rec_20230312_015900_labels.txt", "1|2|call\n")
    cli("rec_20230312_015900_labels.txt", "own.txt", "--to", "raven", "--audio", "audio")
    assert raven_times("own.txt") == [(1, 2, 1)]

    track = put("rec_20230312_015800.txt", "22|23|call\n")
    assert "--sequence" in cli(track, "-", "--to", "csv", "--audio", "audio", status=1).stderr
    cli(track, "all.txt", "--to", "raven", "--audio", "audio", "--sequence")
    assert raven_times("all.txt") == [(22, 23, 1)]


def test_audio_that_does_not_add_up_to_a_sequence_is_refused(cli, put, duty_cycle):
    first, _, third = (path.name for path in duty_cycle)
    put("t.txt", f"Begin Time (s)|End Time (s)|Begin File\n1|2|{first}\n50|51|{third}\n")
    assert "do not add up" in cli("t.txt", "-", "--to", "csv", "--audio", "audio", status=1).stderr


def test_two_recorders_at_once_are_not_guessed_between(cli, put, wav):
    wav("audio/north_20230312T095800Z.wav")
    wav("audio/south_20230312T095801Z.wav")
    put("pam.csv", pamguard_rows(("09:58:05.000", 1)))
    assert "overlap" in cli("pam.csv", "-", "--to", "csv", "--audio", "audio", status=1).stderr


@pytest.mark.parametrize(
    ("text", "arguments", "option"),
    [
        ("1|2|a", ["--to", "raven"], "--band"),
        ("1|2|a\n\\|1|2", ["--to", "pamguard"], "--start-time"),
        ("1|2|a", ["--to", "csv", "--start-time", "2023-07-15 08:30"], "--timezone"),
        ("file,start,end\na,1,2\nb,1,2", ["--to", "audacity"], "--split"),
        ("file,start,end\na,1,2\nb,1,2", ["--to=csv", "--start-time=20230715T083000Z"], "--audio"),
        (pamguard_rows(("09:58:01.000", 1)), ["--to", "audacity"], "--audio"),
        (pamguard_rows(("09:58:01.000", 1)), ["--to", "raven", "--audio", "audio"], "--timezone"),
    ],
)
def test_what_is_unknown_names_its_option(cli, put, duty_cycle, text, arguments, option):
    assert option in cli(put("in.txt", text), "out.txt", *arguments, status=2).stderr
    assert not Path("out.txt").exists()


def test_names_give_clock_times_without_the_audio(cli, put):
    put("t.csv", "file,start,end\nC:\\data\\PAM_20200918_123234_366.wav,1,2\n")
    assert "2020-09-18T10:32:35.366Z" in cli("t.csv", "-", "--to=csv", "--timezone=+02:00").stdout


@given(
    files=st.lists(
        st.tuples(st.integers(1000, 90_000), st.integers(0, 60)), min_size=1, max_size=5
    ),
    shares=st.tuples(st.floats(0, 0.99), st.floats(0.001, 1)),
)
def test_sequence_to_clock_and_back(files, shares):
    recordings, start = [], datetime(2023, 1, 1, tzinfo=UTC)
    for number, (frames, gap_s) in enumerate(files):
        recordings.append(Recording(Path(f"{number}.wav"), 1000, frames, 1, start))
        start += timedelta(seconds=frames / 1000 + gap_s)
    timeline, total = Timeline(recordings), sum(r.duration_s for r in recordings)
    begin = shares[0] * total
    end = begin + shares[1] * (total - begin)
    recording, offset = timeline.at_sequence(begin)
    event = timeline.within(recording, Event(begin, end, sequence_s=begin), offset)

    assert sum(p.duration_s for p in timeline.pieces(event)) == pytest.approx(end - begin)
    by_clock = replace(timeline.with_gaps(event), file="", sequence_s=None)
    back = timeline.by_clock(by_clock, event.start_utc)
    assert timeline.sequence_s(back) == pytest.approx(begin, abs=1e-3)
    assert back.duration_s == pytest.approx(end - begin, abs=2e-3)


def attach(tables, recordings, **options):
    """Each recording's events, or None if no table speaks of it."""
    audio = [recording.path for recording in recordings]
    rows = rows_by_recording(find_annotations(tables), audio, TableOptions(**options), [], Reader())
    return [rows.get(path) for path in audio]


def test_tables_find_their_recordings(put, wav, tmp_path):
    names = ("north/a.wav", "south/a.wav", "take.1.wav", "take.wav", "B.flac", "bare.wav")
    recordings = [probe(wav(f"audio/{name}")) for name in names]
    put("notes/north/a.txt", "1|2|north")
    put("notes/south/a.Table.1.selections.txt", "Begin Time (s)|End Time (s)|Label\n1|2|south")
    put("notes/take.1_labels.txt", "")
    put("notes/all.csv", "file,start,end,label\nD:\\old\\b.WAV,1,2,b\ngone.wav,1,2,gone")
    put("notes/take.2.txt", "1|2|of a recording that is not here")
    attached = attach([tmp_path / "notes"], recordings, drop_outside=True)
    labels = [events and [event.label for event in events] for events in attached]
    assert labels == [["north"], ["south"], [], None, ["b"], None]
    with pytest.raises(InputError, match=r"(?s)all\.csv.*take\.2\.txt"):
        attach([tmp_path / "notes"], recordings)


def test_a_table_that_fits_two_recordings_is_a_question(put, wav):
    recordings = [probe(wav(f"{site}/a.wav")) for site in ("north", "south")]
    with pytest.raises(InputError, match="could belong"):
        attach([put("a.txt", "1|2|call")], recordings)


def test_each_table_of_a_result_folder_attaches_alike(put, wav, tmp_path):
    recordings = [probe(wav(name)) for name in ("north/a.wav", "south/a.wav", "quiet.wav")]
    events = [Event(n, n + 1, "call", str(r.path), 1, 1, 2) for n, r in enumerate(recordings[:2])]
    files = [*events, None]
    analyses = [Analysis(r, [e] if e else []) for r, e in zip(recordings, files, strict=True)]
    keyed = dict(enumerate(analyses))
    of_each = host_tables.of_each_recording(keyed, ["raven", "audacity"], {})
    for table in (*host_tables.raven_sequences(analyses, Parts(), ""), *of_each):
        put(Path("results", table.name), "".join(table.text()))
    put("results/detections.csv", "file,start_s,end_s")
    for part in ("raven", "audacity", "detections.selections.txt"):
        attached = attach([tmp_path / "results" / part], recordings)
        assert [[e.start_s for e in events] for events in attached] == [[0], [1], []]
    with pytest.raises(InputError, match="several formats"):
        attach([tmp_path / "results"], recordings)
