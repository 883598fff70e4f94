import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orca_integrations.annotations import Recording
from orca_plugin.runs import inventory


@pytest.fixture(autouse=True)
def short_trial(monkeypatch):
    monkeypatch.setattr(inventory, "_TRIAL_S", 1e-9)


def test_a_dry_run_takes_stock_and_writes_nothing(detect, record, calls):
    for name in ("07/15/h_20230715_235950", "07/15/h_20230715_235958", "07/16/h_20230716_001006"):
        record(f"in/2023/{name}.wav")
    record("in/2023/07/16/h_20230716_001009.wav")
    record("in/2023/07/16/other_20230716_001009.wav", calls[::6], 8000)
    os.truncate(record("in/unnamed.wav"), 44 + 96_000)
    Path("in/a.sud").write_bytes(bytes(range(1, 99)))
    said = detect("in", "--dry-run", "--timezone", "-07:00", status=1)
    for fact in (
        "41.0 s in 6 recordings",
        "48 kHz, 1 channel: 33.0 s in 5 files",
        "2023-07-16T06:59:50.000Z to 2023-07-16T07:10:17.000Z, for 5 recordings",
        "none for unnamed.wav: the file name holds no time",
        "1 gap, 10.0 min in all",
        "h_20230715_235958.wav and h_20230716_001006.wav",
        "1 overlap, 5.0 s in all",
        "unnamed.wav: cut off",
        "lacks 4 to",
        "Run time    about",
        "SoundTrap Host",
    ):
        assert fact in said
    assert not Path("out").exists()


def test_a_sound_archive_has_nothing_to_report(detect, record):
    lines = detect(record("a_20230715T083000Z.wav"), "--dry-run").splitlines()
    assert [line[:12].strip() for line in lines] == ["Audio", "", "Clock", "Run time"]


@given(st.dictionaries(st.integers(0, 50), st.integers(1, 12), min_size=1))
def test_gaps_add_up_to_the_time_that_no_file_covers(minutes):
    first = datetime(2023, 7, 15, tzinfo=UTC)
    recordings = [
        Recording(Path(f"{first + timedelta(minutes=start):%Y%m%d_%H%M%S}.wav"), 1, 60 * length, 1)
        for start, length in minutes.items()
    ]
    covered = {start + i for start, length in minutes.items() for i in range(length)}
    steps = [step.seconds / 60 for step in inventory.breaks(recordings)]
    assert sum(s for s in steps if s > 0) == max(covered) + 1 - min(covered) - len(covered)
    assert sum(-s for s in steps if s < 0) == sum(minutes.values()) - len(covered)
