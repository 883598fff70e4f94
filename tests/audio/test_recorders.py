"""Clock times that recorders state themselves."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from orca_integrations.annotations import Event, Recording
from orca_integrations.recordings.timeline import Timeline
from orca_plugin import UsageError, read_annotations
from orca_plugin.audio.start_times import Starts

RATE = 48_000
START = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
QUIET = np.zeros(100)
RECORDED = b"Recorded at 08:30:00 15/07/2023 (UTC) by AudioMoth 24E144085F256163"


def seconds(moments):
    return [(moment - START).total_seconds() for moment in moments]


@pytest.mark.parametrize(
    "text",
    [
        RECORDED,
        b"Recorded at 08:30:00 15/07/2023 by AudioMoth 24E144085F256163",
        b"Recorded at 01:30:00 15/07/2023 (UTC-7) by AudioMoth 24E144085F256163",
        b"Recorded at 14:00:00 15/07/2023 (UTC+5:30) during deployment 0123456789ABCDEF",
        b"Recorded at 23:00:00 14/07/2023 (UTC-9:30) by AudioMoth 24E144085F256163",
    ],
)
def test_an_audiomoth_states_its_start_and_zone(made, saved, text):
    start = Starts(timezone="Asia/Tokyo").of(saved("a.wav", made.wave(QUIET, made.comment(text))))
    assert (start.utc, start.source, start.zone) == (START, "AudioMoth comment", "")


def test_the_comment_lasts_when_ffmpeg_makes_flac(made, saved, ffmpeg, tmp_path):
    ffmpeg(saved("a.wav", made.wave(QUIET, made.comment(RECORDED))), tmp_path / "a.flac")
    assert Starts().of(tmp_path / "a.flac").utc == START


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize(
    ("stamp", "zone"),
    [
        (b"2023-07-15T08:30:00Z", ""),
        (b"2023-07-15T12:30:00.000+04:00", ""),
        (b"2023-07-15 04:30:00-4:00", ""),
        (b"2023-07-15T10:30:00", "Europe/Oslo"),
    ],
)
def test_guano(made, saved, place, stamp, zone):
    text = b"GUANO|Version: 1.0\nWA|Timestamp: 2001-01-01T00:00:00Z\nTimestamp:  " + stamp + b"\n"
    path = saved("a.wav", made.wave(QUIET, **{place: made.chunk(b"guan", text)}))
    start = Starts(timezone="Europe/Oslo").of(path)
    assert (start.utc, start.source, start.zone) == (START, "GUANO", zone)


@pytest.mark.parametrize(("counted_s", "late_s"), [(0, 0), (5400.25, 0.25), (7200, 0)])
def test_bwf_needs_a_zone(ffmpeg, record, tmp_path, counted_s, late_s):
    tags = "origination_date=2023:07:15", "origination_time=01-30-00"
    tags += (f"time_reference={round(counted_s * RATE)}",)
    options = (word for tag in tags for word in ("-metadata", tag))
    ffmpeg(record("a.wav", QUIET), "-write_bext", 1, *options, path := tmp_path / "b.wav")
    assert "--timezone" in Starts().of(path).remedy
    start = Starts(timezone="-07:00").of(path)
    assert (seconds([start.utc]), start.source, start.zone) == ([late_s], "BWF header", "-07:00")


def test_a_name_beats_a_header_without_a_zone(made, saved):
    path = saved("20230715_083000.wav", made.wave(QUIET, made.bext(b"2023-07-1508:45:00")))
    start = Starts(timezone="UTC").of(path)
    assert start.utc == START
    assert start.notes == (
        "the time in its name is 0:15:00 earlier than in the BWF header; the file name is used",
    )


@pytest.mark.parametrize(
    "written", ["2023-07-05T08:30:00", "7/5/2023 8:30:00 AM", "05/07/2023 08:30:00"]
)
@pytest.mark.parametrize(("zone", "notes"), [(None, 1), ("UTC", 1), ("America/Vancouver", 0)])
def test_a_soundtrap_log_beats_the_name(record, saved, written, zone, notes):
    events = '<WavFileHandler SamplingStartTimeLocal="2023-07-05T01:30:00"/>'
    events += f'<WavFileHandler SamplingStartTimeUTC="{written}"/>'
    saved("5420.230705013000.log.xml", f'<ST><PROC_EVENT ID="4">{events}</PROC_EVENT>'.encode())
    start = Starts(timezone=zone).of(record("5420.230705013000.flac", QUIET))
    assert (start.utc, start.source, start.zone) == (START.replace(day=5), "SoundTrap log", "")
    assert ["7:00:00 earlier" in note for note in start.notes] == [True] * notes


@pytest.mark.parametrize(
    ("name", "hour", "note"),
    [
        ("Est_20230715_083000.wav", 8, "--timezone is used; Est"),
        ("20230715_083000-0100.wav", 8, "--timezone is used; -0100"),
        ("20230715T083000-0100.wav", 9, "the zone -0100 in its name is used"),
    ],
)
def test_a_zone_in_a_name_never_overrules_the_user_silently(tmp_path, name, hour, note):
    start = Starts(timezone="UTC").of(tmp_path / name)
    assert (start.utc.hour, start.notes[0][: len(note)]) == (hour, note)


def test_a_name_pattern_dates_converted_events(record, saved):
    audio, table = record("15-07-23_0830.wav"), saved("t.csv", b"start,end\n6,7\n")
    (event,) = read_annotations(table, audio=audio, timezone="UTC", name_pattern="%d-%m-%y_%H%M")
    assert seconds([event.start_utc]) == [6]


@pytest.mark.parametrize("version", [1, 2])
def test_each_stretch_of_a_harp_file_has_its_own_time(made, saved, record, calls, version):
    stretches = [(0, RATE), (1.002, 3 * RATE), (600.5, 4 * RATE)]
    header = made.harp(stretches, version)
    as_flac = made.with_foreign(record("a.flac").read_bytes(), header)
    for path in saved("a.wav", made.wave(calls, header)), saved("a.x.flac", as_flac):
        start = Starts().of(path)
        assert (start.utc, start.source, start.pauses) == (START, "HARP header", ((4, 596.5),))


def test_a_harp_file_is_read_at_its_true_rate(detector, made, saved, calls):
    path = saved("a.x.wav", made.wave(calls, made.harp([(0, len(calls))]), rate=96_000))
    assert detector.detect(path).recording.duration_s == 8


def test_a_harp_file_without_its_header_gets_no_time(record, saved):
    audio = record("a_230715_083000.x.flac")
    assert "HARP" in Starts(timezone="UTC").of(audio).remedy
    with pytest.raises(UsageError, match="HARP"):
        read_annotations(saved("t.csv", b"start,end\n6,7\n"), start_time=START, audio=audio)


def test_converting_honours_the_pauses_of_a_harp_file(made, saved, calls):
    header = made.harp([(0, 4 * RATE), (600, 4 * RATE)])
    audio = saved("a_230715_083000.x.wav", made.wave(calls, header))
    table = saved("t.csv", f"file,start,end\n{audio.name},6,7\n".encode())
    assert read_annotations(table, timezone="UTC")[0].start_utc is None
    assert seconds([read_annotations(table, audio=audio)[0].start_utc]) == [602]


@pytest.mark.parametrize(
    ("start_s", "end_s", "expected"),
    [
        (1, 2, ("a", 1, 2)),
        (601, 602, ("a", 5, 6)),
        (3, 300, ("a", 3, 4)),
        (300, 601, ("a", 4, 5)),
        (3, 601, ("a", 3, 5)),
        (603, 901, ("a", 7, 9)),
        (100, 200, None),
    ],
)
def test_the_clock_leads_back_into_a_file_with_pauses(tmp_path, start_s, end_s, expected):
    first = Recording(tmp_path / "a", 10, 80, 1, START, ((4, 596),))
    timeline = Timeline([first, Recording(tmp_path / "b", 10, 80, 1, START + timedelta(0, 900))])
    event = timeline.by_clock(Event(0, end_s - start_s), START + timedelta(0, start_s))
    assert (event and (event.file[-1], event.start_s, event.end_s)) == expected
    if start_s in (1, 601, 603) or (start_s, end_s) == (3, 601):  # both ends were recorded
        assert seconds([event.start_utc]) == [start_s]
        assert timeline.with_gaps(event).duration_s == end_s - start_s


def test_no_event_runs_across_a_pause(detector, made, saved, calls):
    (whole, _), cut = detector.detect(calls, RATE).events, 124_321
    assert whole.start_s + 0.3 < cut / RATE < whole.end_s - 0.3
    header = made.harp([(0, cut), (600, len(calls) - cut)])
    before, after, _ = detector.detect(saved("a.x.wav", made.wave(calls, header))).events
    assert (before.end_s, after.start_s) == (2.59, 2.591)
    assert seconds([before.start_utc, after.start_utc]) == pytest.approx(
        [whole.start_s, 600], abs=0.01
    )


def test_the_same_sound_gives_the_same_calls_at_the_same_time(
    detector, made, saved, record, sound, ffmpeg, stream, tmp_path
):
    sound = sound[: 24 * RATE]
    wav = record("20230715T083000Z.wav", sound)
    expected = seconds(event.start_utc for event in detector.detect(wav).events)
    ffmpeg(wav, "-aac_coder", "fast", m4a := wav.with_suffix(".m4a"))
    # Both recorders leave out the same second, in which there is no call.
    first, stop = 768 * 256 - 244, 956 * 256 - 244
    header = made.harp([(0, first), (stop / RATE, len(sound) - stop)])
    harp = saved("a.x.wav", made.wave(np.r_[sound[:first], sound[stop:]], header))
    kept = np.r_[sound[:first], made.silence(stop - first), sound[stop:]]
    comment = made.comment(RECORDED + b". Amplitude threshold was 512.")
    triggered = saved("renamed.wav", made.wave(kept, comment))
    assert len(expected) >= 3
    for path in m4a, stream(wav, seconds=3), harp, triggered:
        found = seconds(call.start_utc for call in detector.detect(path).calls)
        assert found == pytest.approx(expected, abs=0.2), path


def test_silences_are_found_anywhere_in_a_triggered_file(made, saved, monkeypatch):
    monkeypatch.setattr("orca_plugin.audio.audiomoth._SEARCHED", 300)
    noise = np.random.default_rng(0).normal(0, 0.01, 700)
    kept = np.r_[noise, made.silence(2560), np.zeros(600), made.silence(2**30), noise]
    start = Starts(timezone="UTC").of(saved("20230715_083000T.WAV", made.wave(kept)))
    assert start.utc == START
    assert np.multiply(start.pauses, RATE).round().tolist() == [[956, 2304], [1812, 2**30 + 2048]]
