"""Audacity is absent, silent or failing. tests/formats has the tests with the real program."""

import os
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest

from orca_integrations.annotations import Event
from orca_integrations.formats.audacity import pipe

CALL = [Event(1, 2, "call", low_hz=500, high_hz=900)]
OK = "\nBatchCommand finished: OK\n\n"


@pytest.fixture
def pipes(cli, monkeypatch):
    if not hasattr(os, "mkfifo"):
        pytest.skip("needs POSIX pipes")
    monkeypatch.setattr(pipe, "PATIENCE_S", 1.0)
    for path in pipe.PIPES:
        os.mkfifo(path)


@pytest.fixture
def stand_in(pipes):
    """Answers like an empty Audacity, but for `replies`. Gives the commands that it has read."""

    def start(stale="", **replies):
        heard = []

        def serve():
            with Path("to").open() as commands, Path("from").open("w", buffering=1) as out:
                out.write(stale)
                for line in commands:
                    heard.append(name := line.partition(":")[0])
                    reply = replies.get(name, line + OK)
                    if reply is None:
                        return
                    out.write(reply)

        threading.Thread(target=serve, daemon=True).start()
        return heard

    return start


def test_audacity_is_not_running_or_its_module_is_off(send):
    assert "mod-script-pipe to Enabled" in send(CALL, "audacity", status=1)
    assert not Path("to").exists()


def test_a_crash_has_left_the_pipes_behind(send, pipes):
    assert "not running" in send(CALL, "audacity", status=1)


def test_a_dialog_holds_back_the_reply(send, stand_in):
    heard = stand_in(Message="")
    assert "Close any dialog" in send(CALL, "audacity", status=1)
    assert heard == ["Message"]


def test_audacity_quits_half_way(send, stand_in):
    stand_in(AddLabel=None)
    assert "remove the unfinished track" in send(CALL, "audacity", status=1)


def test_no_label_is_named_unless_it_went_into_the_new_track(send, stand_in):
    heard = stand_in(GetInfo='[ \n  [ 0,\n    [ \n      [ 1, 2, "mine" ] ] ] ]' + OK)
    assert "tracks changed" in send(CALL, "audacity", status=1)
    assert "AddLabel" in heard and "SetLabel" not in heard


def test_a_full_project_is_left_alone_even_after_a_stale_reply(send, stand_in):
    labels = "[ \n  [ 0,\n    [ \n" + '      [ 1, 2, "x" ],\n' * 10_000
    heard = stand_in(stale="\nBatchCommand finished: Failed!\n\n", GetInfo=labels + OK)
    assert "beside the 10000 in the project" in send(CALL, "audacity", status=1)
    assert heard == ["Message", "GetInfo"]


def test_a_preference_for_dialogs_is_named(send, stand_in):
    heard = stand_in(GetPreference="\n1" + OK)
    assert "Use dialog" in send(CALL, "audacity", status=1)
    assert "NewLabelTrack" not in heard


@pytest.mark.parametrize(
    "events",
    [CALL * 10_001, [Event(-1, 2, "early")], [Event(1, 2, "é" * 500 + " Exit:")]],
    ids=["many", "negative", "long"],
)
def test_what_the_pipe_cannot_take_goes_by_file(send, events):
    assert "File > Import > Labels" in send(events, "audacity", status=1)


def test_events_must_have_a_place_in_a_recording(send):
    floating = Event(0, 1, start_utc=datetime(2023, 1, 1, tzinfo=UTC), clock_only=True)
    assert "--audio" in send([floating], "audacity", status=2)
    assert "--audio" in send(CALL, "audacity", "--open", status=2)
    assert "no such file" in send([Event(1, 2, file="gone.wav")], "audacity", "--open", status=1)
