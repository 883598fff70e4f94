from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orca_integrations import clock, filename_times
from orca_integrations.errors import UsageError

VANCOUVER = clock.parse_zone("America/Vancouver")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("PAM_20200918_123234_366.wav", "2020-09-18 12:32:34.366"),
        ("1705_20170912_162826_960.wav", "2017-09-12 16:28:26.960"),
        ("67416073.210610123000.wav", "2021-06-10 12:30:00"),
        ("67416073.201010123000.wav", "2020-10-10 12:30:00"),
        ("AMAR173.4.20190916T061248Z.wav", "2019-09-16 06:12:48Z"),
        ("SBW1353_20190703_120500.wav", "2019-07-03 12:05:00"),
        ("ICLISTENHF1251_20190703T120500.123Z.flac", "2019-07-03 12:05:00.123Z"),
        ("20230715_083000.WAV", "2023-07-15 08:30:00"),
        ("SM3M_0+1_20230715$083000.wav", "2023-07-15 08:30:00"),
        ("WISPR_230504_195202.wav", "2023-05-04 19:52:02"),
        ("101112_230504_195202.wav", "2023-05-04 19:52:02"),
        ("sg639_MHI_Apr2023_230411-221029.038.wav", "2023-04-11 22:10:29.038"),
        ("rpi-orcasound-lab_2020_09_27_10_30_00_PDT.wav", "2020-09-27 10:30:00-07:00"),
        ("NOPP6_EST_20090331_220000_CH10.wav", "2009-03-31 22:00:00-05:00"),
        ("forest_20090331_220000_zone2.wav", "2009-03-31 22:00:00"),
        ("2022_09_25_22_35_15_250000.wav", "2022-09-25 22:35:15.25"),
        ("buoy_2023-07-15T08-30-00+0530.wav", "2023-07-15 08:30:00+05:30"),
        ("buoy_20230715T083000-0700.wav", "2023-07-15 08:30:00-07:00"),
        ("buoy_20230715_083000_UTC-8.wav", "2023-07-15 08:30:00-08:00"),
        ("buoy_20230715_083000-0001.wav", "2023-07-15 08:30:00"),
        ("buoy_2023.07.15_08.30.wav", "2023-07-15 08:30:00"),
        ("08_30_00__DMY_15_07_23.wav", "2023-07-15 08:30:00"),
        ("08h30m00s15Jul2023.wav", "2023-07-15 08:30:00"),
        ("64B25908.WAV", "2023-07-15 08:30:00Z"),
        ("Project_AB01_01_123456789_230715083000.wav", "2023-07-15 08:30:00"),
        ("SanctSound_MB01_05_671399971_201011051030.flac", "2020-10-11 05:10:30"),
        ("S20230715T083000250+1000_E20230715T083000750+1000.wav", "2023-07-15 08:30:00.25+10:00"),
        ("node_2023-07-15_08-30-00+00.wav", "2023-07-15 08:30:00Z"),
        ("node_2023-07-16T08-30-00-07.wav", "2023-07-16 08:30:00-07:00"),
        ("node_20230716T083000-07.wav", "2023-07-16 08:30:00"),
        ("buoy_20230715_083000-0100.wav", "2023-07-15 08:30:00"),
        ("buoy_20230715_083000-12ch.wav", "2023-07-15 08:30:00"),
        ("buoy_20230715_083000_384kHz.wav", "2023-07-15 08:30:00"),
        ("buoy_20230715_083000_192000Hz.wav", "2023-07-15 08:30:00"),
        ("buoy_20230715_083000_192000_2ch.wav", "2023-07-15 08:30:00"),
        ("buoy_20230715_083000_+0200.wav", "2023-07-15 08:30:00+02:00"),
        ("buoy_20230715_083000 (UTC+2).wav", "2023-07-15 08:30:00+02:00"),
        ("buoy_20230715_083000_AM.wav", "2023-07-15 08:30:00"),
        ("buoy_20230715_203000_PM.wav", "2023-07-15 20:30:00"),
        ("buoy_20230715_083000_100m.wav", "2023-07-15 08:30:00"),
        ("Est_20230715_083000.wav", "2023-07-15 08:30:00"),
        ("20230715_083000_est.wav", "2023-07-15 08:30:00"),
        ("20230715_083000_utc.wav", "2023-07-15 08:30:00Z"),
    ],
)
def test_recorders_names_give_their_time_and_zone(name, expected):
    assert filename_times.time_in_name(name) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    "name",
    [
        "67416073.wav",
        "site_1234_201011051030.wav",
        "20230715_083000T.WAV",
        "HAT_230715_083000.x.wav",
        "OS_7_05_2019_08_24_00_.wav",
        "SW07_3.4.mp3",
        "2023-07-15 08.30.00 PM.m4a",
        "2023-07-15_12-30-00am.wav",
        "1562337136_0004.wav",
        "take_20230715_0001.wav",
        "20231345_083000.wav",
    ],
)
def test_other_names_give_no_time(name):
    assert filename_times.start_from_name(name, UTC) is None


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        ("%d-%m-%y_%H%M", "card/buoy7_15-07-23_0830.wav", "2023-07-15 08:30"),
        ("OS_%m_%d_%Y_%H_%M_%S", "OS_7_05_2019_08_24_00_.wav", "2019-07-05 08:24"),
        ("%d%m%y_%H%M%S", "150723_083000.wav", "2023-07-15 08:30"),
        ("%y%j*%H%M%S.%f", "23196_ch2_083000.25.wav", "2023-07-15 08:30:00.25"),
        ("%d%b%Y %I.%M%p", "15jul2023 8.30PM.wav", "2023-07-15 20:30"),
        ("%Y/%m/%d/%H%M%S", "D:\\site\\2023\\07\\15\\083000.wav", "2023-07-15 08:30"),
        ("%Y%m%d%H%M%z", "202307150830-0700.wav", "2023-07-15 08:30-07:00"),
        ("%s_", "1562337136_0004.wav", "2019-07-05 14:32:16Z"),
        ("%d-%m-%y_%H%M", "20230715_083000.wav", "2023-07-15 08:30"),
        ("%d-%m-%y_%H%M", "15-07-23_083000.wav", None),
        ("%d-%m-%y_%H%M", "07-15-23_0830.wav", None),
    ],
)
def test_a_pattern_reads_other_names(pattern, path, expected):
    named = filename_times.read_name(path, pattern)
    assert (named and named.moment) == (expected and datetime.fromisoformat(expected))


@pytest.mark.parametrize("pattern", ["yyyyMMdd_HHmm", "%H%M%S", "%Y%m%d_%H%m", "%Y%m%d%H%Q", "%s%"])
def test_a_pattern_that_cannot_give_a_time_is_refused(pattern):
    with pytest.raises(UsageError, match="--name-pattern"):
        filename_times.read_name("a.wav", pattern)


def test_a_name_needs_a_zone_and_its_own_zone_wins():
    assert filename_times.start_from_name("20230715_083000.wav", None) is None
    assert filename_times.start_from_name("20230715_083000.wav", VANCOUVER).hour == 15
    assert filename_times.start_from_name("20230115_083000.wav", VANCOUVER).hour == 16
    assert filename_times.start_from_name("20230715T083000Z.wav", VANCOUVER).hour == 8


@pytest.mark.parametrize("text", ["20231105_013000", "20230312_023000"])
def test_an_hour_in_which_the_clocks_change_is_not_guessed(text):
    assert filename_times.start_from_name(f"{text}.wav", VANCOUVER) is None
    with pytest.raises(UsageError, match="clocks change"):
        clock.parse_time(text, VANCOUVER)


@pytest.mark.parametrize(
    ("text", "hours"),
    [("utc", 0), ("-07:00", -7), ("UTC+2", 2), ("+0530", 5.5), ("PST", -8), ("europe/oslo", 2)],
)
def test_zones(text, hours):
    summer = datetime(2023, 7, 15, tzinfo=clock.parse_zone(text))
    assert summer.utcoffset() == timedelta(hours=hours)


@pytest.mark.parametrize("text", ["Pacific", "CST", "+25:00", "../UTC", ""])
def test_unknown_zones_are_refused(text):
    with pytest.raises(UsageError, match="not a time zone"):
        clock.parse_zone(text)


@given(
    st.datetimes(datetime(1970, 1, 13), datetime(2100, 1, 1)).filter(lambda t: t.day > 12),  # noqa: DTZ001
    st.sampled_from(
        [
            "%Y-%m-%dT%H:%M:%S.%fZ",
            "%Y/%m/%d  %H:%M:%S.%f",
            "%d.%m.%Y %H:%M:%S,%f",
            "%m/%d/%Y %I:%M:%S.%f %p",
            "%d-%b-%Y %H:%M:%S.%f",
            "%B %d, %Y %H:%M:%S.%f UTC",
            "%Y%m%d_%H%M%S.%f",
        ]
    ),
)
def test_dates_are_read_as_people_spell_them(moment, spelling):
    assert clock.parse_time(moment.strftime(spelling), UTC) == moment.replace(tzinfo=UTC)


def test_what_cannot_be_known_is_asked():
    with pytest.raises(UsageError, match="day or the month"):
        clock.parse_time("05/06/2023 08:30", UTC)
    with pytest.raises(UsageError, match="--timezone"):
        clock.parse_time("2023-06-05 08:30", None)
    with pytest.raises(UsageError, match="not a date and time"):
        clock.parse_time("2023-06-05", UTC)
    assert clock.parse_time("05/06/2023 08:30", UTC, "dmy").month == 6
    assert clock.parse_time("06/06/2023 08:30", UTC).month == 6


def test_rounding_to_milliseconds_carries():
    moment = datetime(2023, 12, 31, 23, 59, 59, 999_600, tzinfo=UTC)
    assert clock.iso(moment) == "2024-01-01T00:00:00.000Z"
