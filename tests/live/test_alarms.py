"""When live calls ring, and when live audio was heard."""

from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest

from orca_plugin import Event
from orca_plugin.live import capture
from orca_plugin.live.alarm import Calls, CountAlarm, Encounters
from orca_plugin.live.sources.source import Block, Source

SONG = "probably humpback song"


def event(start, score=0.95, channel=1, doubt=""):
    utc = datetime.fromtimestamp(1e9 + start, UTC)
    return Event(0, 0.5, "killer_whale", "", channel, score=score, start_utc=utc, doubt=doubt)


def news_of(events, until):
    """The status and the time of each piece of news, looking once a second."""
    calls, encounters, told = Calls(), Encounters(), []
    due = {round(one.start_utc.timestamp() - 1e9): one for one in events}
    for second in range(until):
        news = encounters.at(1e9 + second, calls.recent)
        if second in due:
            calls.add(due[second])
            news.append(encounters.heard(calls.recent))
        told += [(one.status, second) for one in news if one]
    return told


def test_an_encounter_rings_once_and_is_over_half_an_hour_after_its_last_call():
    events = map(event, [*range(10, 720, 20), 3000, 3010])
    assert news_of(events, 3100) == [("likely", 30), ("over", 710 + 1801), ("likely", 3010)]


def test_song_is_announced_as_doubtful_and_whales_within_it_still_ring():
    song = [event(start, doubt=SONG) for start in range(1, 400, 20)]
    told = news_of([*song, *map(event, range(300, 340, 5))], 500)
    assert [status for status, _ in told] == ["doubtful", "likely"]
    assert told[0][1] == 62


def test_lone_false_events_do_not_keep_the_next_visit_from_ringing():
    lone = [event(start, 0.6) for start in range(1000, 9000, 1000)]
    told = news_of([*lone, *map(event, [0, 5, 10, 8500, 8505, 8510])], 8600)
    assert [second // 100 for status, second in told if status == "likely"] == [0, 85]


def test_the_count_alarm_takes_a_call_on_two_channels_once_and_then_rests():
    calls, alarm, raised = Calls(), CountAlarm(3, 10), []
    for start in [0, 5, 11, 13, 14, 15, 24, 25, 26]:
        for channel in (1, 2):
            calls.add(event(start, channel=channel))
            raised += [start] if alarm.heard(calls.recent) else []
    assert (raised, calls.total(doubted=False)) == ([13, 24], 9)


@pytest.fixture
def follow(monkeypatch):
    """Takes when each second of audio arrives. Gives the troubles, and the stretches' starts."""

    def run(arrivals, busy_s=0):
        now, told = [1e9], []
        monkeypatch.setattr(capture, "time", SimpleNamespace(time=lambda: now[0]))
        line = capture.Capture(Source("line", "line", None), None)
        line._receiver = SimpleNamespace(is_alive=lambda: True)
        for tenth in range(round(10 * arrivals[-1]) + 20):
            now[0] = 1e9 + tenth / 10
            for _ in range(sum(round(10 * arrival) == tenth for arrival in arrivals)):
                line._queue.put((now[0], Block(np.arange(100.0)[:, None], 100, now[0])))
            for item in line.news() if tenth >= 10 * busy_s else ():
                if isinstance(item, Block):
                    line.clock.add(item)
                elif isinstance(item, capture.Stretch):
                    line.clock.begin(item.start)
                    told.append(round(item.start - 1e9, 1))
                elif item.cause:
                    told.append(item.cause)
        return told, line.clock

    return run


def test_audio_that_is_only_late_has_no_gap_but_lost_audio_has(follow):
    assert follow([1, 2, *[12] * 10, 13])[0] == [0, "stall"]
    assert follow([1, 2, 103, 104])[0] == [0, "stall", 102]


def test_audio_in_bursts_of_ten_seconds_does_not_stall(follow):
    assert follow([3] * 10 + [13] * 10 + [24] * 10)[0] == [-7]


def test_falling_behind_is_trouble(follow):
    assert follow(list(range(1, 12)), busy_s=9)[0] == [0, "behind"]


def test_times_follow_the_computers_clock_when_a_few_seconds_are_lost(follow):
    told, clock = follow([*range(1, 11), *range(14, 50)])
    assert len(told) == 2 and clock.end - 1e9 == pytest.approx(49)
