"""`send` against the real Audacity that the other tests of this folder use."""

import random
import subprocess
import sys

from orca_integrations.annotations import Event
from orca_integrations.formats.reading import read
from orca_plugin.exchange.conversion import convert

# Quotes and backslashes make Audacity's own list of these labels invalid JSON.
MINE = '1.000000\t2.000000\tmine\\\n50.000000\t60.000000\t" ], [ 1, 2, "é\n'
EVENTS = [
    Event(0.5, 1.75, "killer_whale", low_hz=500, high_hz=6000.5, score=0.93, call_type="S01"),
    Event(3, 5, 'épaulard, "far" off 鯨 $HOME', low_hz=0, high_hz=24_000),
    Event(3, 4, '\\" Label=0 Text=x\\'),
    Event(6, 6, "", low_hz=20, high_hz=30),
    Event(7, 8, "".join(random.Random(0).choices("\\\"'=:;%$ é", k=300)).strip()),
]


def send(*arguments):
    """In a process of its own, as users run it."""
    command = [sys.executable, "-m", "orca_plugin", "send", "--to", "audacity", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stderr


def fields(events):
    return sorted((e.start_s, e.end_s, e.label, e.low_hz, e.high_hz, e.score) for e in events)


def test_labels_arrive_beside_those_that_are_there(audacity, tmp_path, put, wav):
    assert not audacity.import_labels(put("mine.txt", MINE))
    audacity.command("NewLabelTrack:")
    audacity.command("SelectAll:")
    broken = Event(123456.789012, 123457, "C:\\new\nExit:")
    convert([broken, *EVENTS], tmp_path / "ours.csv", "csv")
    recording = wav('née "1".wav', rate=48_000)
    convert([Event(1, 2, "opened", str(recording))], tmp_path / "one.csv", "csv")

    send(tmp_path / "one.csv", "--open")
    assert "1 label" in send(tmp_path / "ours.csv", "--track", 'my "orcas"')

    tracks = audacity.command("GetInfo: Type=Tracks")
    assert '"name":"mine"' in tracks and '"kind":"wave"' in tracks
    assert tracks.count("orcas") == 1 and 'my \\"orcas\\"' in tracks.splitlines()[-1]
    exported = audacity.export_labels(tmp_path / "theirs.txt")
    assert exported.startswith(MINE + "1.000000\t2.000000\topened\n0.5")
    mended = Event(broken.start_s, broken.end_s, "C:\\ new Exit:")
    assert fields(read(tmp_path / "theirs.txt")[3:]) == fields([*EVENTS, mended])
