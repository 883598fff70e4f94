"""A doubted event stays in every table, and is marked there."""

from dataclasses import replace

import pytest

from orca_integrations.annotations import Event, merge_channels
from orca_plugin import read_results
from orca_plugin.results.store import Store

HUMPBACK = "probably humpback song"


@pytest.fixture
def doubted(detect, record, tmp_path):
    """A result folder of one recording with two calls, of which the first is doubted."""
    detect(path := record("a_20230715T083000Z.wav"))
    store = Store(tmp_path / "out")
    first, second = (stored := store.at(path)).analysis.events
    events = [replace(first, doubt=HUMPBACK), replace(second, doubt="")]
    with store.writing():
        store.put(replace(stored, analysis=replace(stored.analysis, events=events)))
    detect(path)
    return path


def test_a_doubt_is_stored_with_its_event(doubted):
    (analysis,) = read_results("out")
    assert [event.doubt for event in analysis.events] == [HUMPBACK, ""]


@pytest.mark.parametrize(("other", "expected"), [("", ""), ("probably a machine", HUMPBACK)])
def test_a_call_is_doubted_only_if_it_is_on_every_channel(other, expected):
    best = Event(0, 2, channel=1, score=0.9, doubt=HUMPBACK)
    (call,) = merge_channels([best, Event(1, 3, channel=2, score=0.6, doubt=other)])
    assert call.doubt == expected
