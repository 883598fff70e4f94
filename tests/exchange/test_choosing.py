"""What is sent from a result folder, and after a review."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from orca_integrations.errors import UsageError
from orca_integrations.formats.audacity import scripting
from orca_integrations.formats.reading import read
from orca_plugin import read_results, send_to_audacity
from orca_plugin.audio import demonstration
from orca_plugin.exchange.conversion import convert


@pytest.fixture
def analyses(cli):
    """Two recordings of the same name, each with its calls in two channels."""
    whole = demonstration.synthesise()
    for site, seconds in {"north": 13, "south": 14}.items():
        sound = whole[: seconds * demonstration.SAMPLE_RATE]
        Path(site).mkdir()
        samples = np.column_stack([sound, np.roll(sound, 5000)])
        soundfile.write(f"{site}/20230715T083000Z.wav", samples, demonstration.SAMPLE_RATE)
    cli("detect", "north", "south", "--out", "out", "--call-model", "none")
    found = read_results("out")
    assert len(found[0].events) > len(found[0].calls) >= 2
    return found


def test_a_result_folder_gives_a_row_for_each_channel_once(cli, analyses):
    for _ in range(2):
        cli("send", "out", "--to", "pamguard")
    sent, found = read("out/detections.orca.sqlite3"), read("out/detections.csv")
    assert sorted((e.start_utc, e.channel, e.score) for e in sent) == sorted(
        (e.start_utc, e.channel, e.score) for e in found
    )
    assert "run detect again" in cli(
        "send", "out", "--to", "pamguard", "--start-time", "2023-07-15T08:30Z", status=2
    )


@pytest.mark.parametrize("source", ["out", "out/detections.csv", "out/detections.selections.txt"])
def test_a_decision_holds_in_every_channel(analyses, source, monkeypatch):
    (north, south), (first, second, *_), tracks = analyses, analyses[0].calls, []
    monkeypatch.setattr(scripting, "add_track", lambda calls, *_: tracks.append(calls) or [])
    decided = [
        replace(first, extra={"decision": "rejected"}),
        replace(second, call_type="S04", extra={"decision": "accepted"}),
    ]
    convert(decided, "out/decisions.csv", "csv")
    send_to_audacity(source, "north/20230715T083000Z.wav", rename={"killer_whale": "orca"})
    send_to_audacity(source, str(south.recording.path))
    send_to_audacity("out/decisions.csv")
    ours, others, itself = tracks
    assert [e.start_s for e in ours] == pytest.approx([e.start_s for e in north.calls[1:]])
    assert [e.call_type for e in ours] == ["S04", *[""] * (len(ours) - 1)]
    assert {event.label for event in ours} == {"orca"}
    assert len(others) == len(south.calls)
    assert [event.call_type for event in itself] == ["S04"]


@pytest.mark.parametrize("name", [None, "20230715T083000Z.wav", "other.wav"])
def test_audacity_needs_one_recording(analyses, name):
    with pytest.raises(UsageError, match=r"(?s)--recording.*north.*south"):
        send_to_audacity("out", name)


def test_wrong_options_and_inputs(cli):
    assert "--to audacity" in cli("send", "x", "--to", "pamguard", "--open", status=2)
    assert "Check the path" in cli("send", "x", "--to", "pamguard", status=1)
