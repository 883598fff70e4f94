"""Programs that we did not write read what we write."""

import pytest

from orca_integrations.annotations import Event
from orca_integrations.formats.reading import read
from orca_plugin.exchange.conversion import convert

EVENTS = [
    Event(0.0, 1.25, "killer_whale", low_hz=500, high_hz=6000.5, score=0.93, call_type="S01"),
    Event(2.0, 2.0, "a point"),
    Event(3.000001, 4.5, 'épaulard, "far"\toff\nshore 鯨', low_hz=0, high_hz=96000),
    Event(5.0, 6.0, "", high_hz=800),
    Event(7.0, 8.0, "Song Sparrow", score=0.5),
    Event(86399.123456, 86400.5, "=1+1", low_hz=20),
]


def test_audacity_imports_our_track_and_gives_the_same_back(audacity, tmp_path):
    track = tmp_path / "ours.txt"
    convert(EVENTS, track, "audacity")
    assert not audacity.import_labels(track)
    assert audacity.export_labels(tmp_path / "theirs.txt") == track.read_text(encoding="utf-8")
    assert read(tmp_path / "theirs.txt")[0] == EVENTS[0]


def test_audacity_would_warn_of_a_bad_track(audacity, put):
    assert audacity.import_labels(put("bad.txt", "start|end|label\n1|2|call\n"))


@pytest.mark.filterwarnings("ignore")
def test_crowsetta_reads_our_raven_table(tmp_path):
    crowsetta = pytest.importorskip("crowsetta")
    events = [
        Event(0, 3, "killer_whale", "a.wav", 2, 0, 8000, 0.9, "S01", 0.5),
        Event(4.5, 5.25, '"quoted" call, é', "a.wav", 1, 500.5, 900),
    ]
    convert(events, tmp_path / "table.txt", "raven")
    boxes = crowsetta.formats.bbox.Raven.from_file(tmp_path / "table.txt").to_bbox()
    assert [(b.onset, b.offset, b.low_freq, b.high_freq, b.label) for b in boxes] == [
        (e.start_s, e.end_s, e.low_hz, e.high_hz, e.label) for e in events
    ]
