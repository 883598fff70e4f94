"""Files that other people's programs wrote."""

import csv
import io
import shutil

import pytest

from orca_integrations.errors import InputError
from orca_integrations.formats.reading import read
from orca_plugin.exchange.conversion import convert, read_annotations


@pytest.fixture(scope="module")
def samples(shared):
    return shared / "samples"


@pytest.fixture(scope="module")
def manifest(samples):
    with (samples / "manifest.tsv").open(encoding="utf-8") as stream:
        return list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))


def one(samples, pattern):
    (path,) = samples.glob(pattern)
    return path


def as_written(events):
    """Starts and ends as the manifest gives them: along the sequence, where there is one."""
    starts = [e.start_s if e.sequence_s is None else e.sequence_s for e in events]
    return starts, [start + e.duration_s for start, e in zip(starts, events, strict=True)]


def test_every_sample_converts_with_its_count_and_times(samples, manifest, tmp_path):
    assert len(manifest) > 40
    for row in manifest:
        convert(samples / row["path"], tmp_path / "out.csv", "csv", force=True)
        starts, ends = as_written(read(tmp_path / "out.csv"))
        assert len(starts) == int(row["expected_events"]), row["path"]
        if starts:
            expected = float(row["first_start_s"]), float(row["last_end_s"])
            assert (min(starts), max(ends)) == pytest.approx(expected, abs=1e-5), row["path"]


@pytest.mark.parametrize("to", ["raven", "audacity"])
def test_no_sample_loses_an_event_on_the_way_to_a_host(samples, manifest, tmp_path, to):
    for number, row in enumerate(manifest):
        result = convert(
            samples / row["path"], tmp_path / str(number), to, split=True, band=(0, 1000)
        )
        labels = [event.label for path in result.files for event in read(path)]
        assert sorted(labels) == sorted(e.label for e in read(samples / row["path"])), row["path"]


@pytest.mark.parametrize("name", ["rraven__LBH_m*", "rraven__test3*", "bled__SB*", "bled__BS15*"])
def test_a_table_over_many_files_keeps_its_times_without_the_audio(samples, tmp_path, name):
    source = one(samples, f"raven/{name}")
    convert(source, tmp_path / "again.txt", "raven")

    def times(path):
        rows = csv.DictReader(io.StringIO(path.read_text()), delimiter="\t")
        rows = [row for row in rows if row["View"].startswith("Spectrogram")]
        return [float(row[key]) for row in rows for key in ("Begin Time (s)", "End Time (s)")]

    assert times(tmp_path / "again.txt") == pytest.approx(times(source), abs=1e-5)
    before, after = read(source), read(tmp_path / "again.txt")
    assert [e.file for e in after] == [e.file for e in before]
    assert [e.start_s for e in after] == pytest.approx([e.start_s for e in before], abs=1e-5)


def test_times_without_offsets_are_placed_once_the_audio_is_given(samples, wav, tmp_path):
    for minute in ("1540", "1550", "1600", "1610", "1620", "1630"):
        wav(f"SB-IWC01-170910-{minute}00.wav", seconds=600, rate=100)
    last = read_annotations(one(samples, "raven/bled__SB*"), audio=tmp_path, timezone="UTC")[-1]
    assert last.file.endswith("163000.wav")
    assert last.end_s == pytest.approx(206.745)
    assert f"{last.start_utc:%H:%M}" == "16:33"


def test_views_are_merged_with_their_measurements(samples):
    events = read(one(samples, "raven/perch*"))
    assert [(e.label, e.call_type) for e in events[-2:]] == [("Iiwi", "Meme"), ("Unknown", "Meme")]
    assert events[2].extra["Peak Freq (Hz)"] == "3962.109"


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("raven/birdnet-old*", {"label": "Schwarzkopfmeise", "score": 0.4102}),
        ("raven/acodet__channelA*", {"low_hz": 50, "high_hz": 1000, "score": 0.66862726}),
        ("raven/soundbay__NOPP6*", {"channel": 1, "score": 0.956}),
        ("raven/analytical*", {"label": "female.gibbon", "call_type": ""}),
        ("audacity/maad__spinetail*", {"label": "SP", "low_hz": 6441.064453}),
        ("audacity/subtitle*", {"label": "ça va"}),
        ("other/aplose*", {"label": "Odontocete whistle", "high_hz": 24000}),
        ("other/pyha*", {"file": "./TEST/ScreamingPiha1.wav", "channel": 1, "label": "bird"}),
        ("other/opensoundscape*", {"label": "zeep"}),
        ("other/podcast*", {"file": "OS_7_05_2019_08_24_00_.wav", "label": "call"}),
    ],
)
def test_fields_come_from_the_right_columns(samples, pattern, expected):
    first = read(one(samples, pattern))[0]
    assert {name: getattr(first, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("pattern", "count", "start", "duration_s", "label"),
    [
        ("sqlite/Example*", 3, "2004-08-28 16:43:32.559", 2.208, "1"),
        ("csv/Whistle*", 3419, "2017-09-12 16:28:28.700", 25088 / 75000, ""),
        ("pgdf/*DL_detection_20010327_1127*", 3, "2001-03-27 11:29:47.980", 2.0, "class_2"),
        ("pgdf/*test1_detections*", 12, "2009-03-28 10:24:40.270", 2.0, "class_2"),
        (
            "pgdf/whistle*",
            681,
            "2024-08-06 12:15:09.544",
            15360 / 48000,
            "Whistle and Moan Detector",
        ),
    ],
)
@pytest.mark.parametrize("to", ["csv", "pamguard"])
def test_pamguard_detections_convert(cli, samples, to, pattern, count, start, duration_s, label):
    assert cli(one(samples, f"pamguard/{pattern}"), "out.csv", "--to", to).stdout == ""
    events = read("out.csv")
    assert (len(events), events[0].label) == (count, label)
    assert str(events[0].start_utc).startswith(start)
    assert events[0].duration_s == pytest.approx(duration_s, abs=1e-6)


@pytest.mark.parametrize(
    ("pattern", "holds"),
    [
        ("sqlite/right_whale*", "no table of detections"),
        ("csv/Sound_Acq*", "log of the sound"),
        ("pgdf/*test1_models*", "scores of every segment"),
        ("pgdf/*Model_Data*", "scores of every segment"),
    ],
)
def test_other_pamguard_files_say_what_they_hold(cli, samples, pattern, holds):
    assert holds in cli(one(samples, f"pamguard/{pattern}"), "-", "--to", "csv", status=1).stderr


def test_a_binary_folder_gives_its_detections_only(samples, tmp_path):
    result = convert(samples / "pamguard" / "pgdf", tmp_path / "all.csv", "csv")
    assert (result.events, result.failures) == (15 + 681, [])


@pytest.mark.parametrize("size", [30, 4200, 20_000])
def test_a_cut_off_binary_file_is_an_error(samples, tmp_path, size):
    whole = one(samples, "pamguard/pgdf/*test1_detections*").read_bytes()
    (tmp_path / "cut.pgdf").write_bytes(whole[:size])
    with pytest.raises(InputError, match="cut off"):
        read(tmp_path / "cut.pgdf")


def test_a_database_is_left_untouched_and_its_other_tables_can_be_chosen(samples, tmp_path):
    copy = tmp_path / "survey #1 at 50%.sqlite3"
    shutil.copyfile(samples / "pamguard/sqlite/Example.sqlite3", copy)
    before = copy.read_bytes()
    events = read_annotations(copy, table="click detector offlineevents")
    assert [(e.label, round(e.duration_s, 3)) for e in events] == [("Test", 4.154)] * 2
    assert copy.read_bytes() == before
    assert list(tmp_path.iterdir()) == [copy]
