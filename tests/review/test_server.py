"""What the review server stores, answers and refuses."""

import random
import shutil
from datetime import UTC
from pathlib import Path

import pandas as pd
import pytest
import soundfile

import orca_plugin
from orca_plugin.audio.reading import AudioFile
from orca_plugin.review import media, server
from orca_plugin.review.cards import COLUMNS
from orca_plugin.review.chores import Chores
from orca_plugin.review.desk import Desk, Options

HOUR, DAY = 3600, 86_400
START = pd.Timestamp("2025-05-01T00:00:00Z").timestamp()
SONG = [(at, 0.99, "", 1, "probably humpback song") for at in range(100, HOUR, 600)]


class Page:
    """Asks what the page asks."""

    def __init__(self, folder, reviewer="Anna", audio=()):
        desk = Desk(folder, Options(UTC, audio=audio))
        desk.open()
        review = server.Review(desk, Chores(folder, [], []))
        self.client, self.reviewer = server.application(review).test_client(), reviewer
        self.home = f"/{review.secret}/"

    def get(self, path, **query):
        return self.client.get(self.home + path, query_string=query)

    def cards(self, **query):
        asked = {"listing": random.random(), "first": 0, "size": 100, "order": "date"}
        return self.get("calls", **asked | query).json["calls"]

    def post(self, status=200, **body):
        seen = self.get("span", **{key: body.get(key) for key in ("site", "from", "to")}).json
        body = {"reviewer": self.reviewer, "seen": [seen.get("name"), seen.get("calls")]} | body
        answer = self.client.post(self.home + "decide", json=body)
        assert answer.status_code == status, answer.json
        return answer.json

    def on_hours(self, first, stop, decision, **more):
        span = {"site": 0, "from": START + first * HOUR, "to": START + stop * HOUR}
        return self.post(decision=decision, **span, **more)

    def on_card(self, card, decision, **more):
        row = dict(zip(COLUMNS, card["cells"], strict=True))
        return self.post(
            decision=decision, calls=[row | {"key": card["key"], "replaces": ""} | more]
        )


@pytest.fixture
def page(tmp_path):
    return lambda *arguments, **options: Page(tmp_path / "results", *arguments, **options)


@pytest.fixture
def song(record):
    """Four hours that are one doubtful encounter."""
    return [record(f"{n}.wav", SONG, f"2025-05-01T0{n}:00:00Z", HOUR) for n in range(4)]


@pytest.fixture
def present(tmp_path):
    """The first four hours, as a program that reads the folder finds them. -1 is for empty."""
    folder = tmp_path / "results"
    return lambda: orca_plugin.Presence(folder).hourly.present[:4].fillna(-1).tolist()


def test_presence_in_one_hour_and_another_species_in_the_rest(song, page, present, tmp_path):
    anna = page()
    anna.on_hours(1, 2, "present")
    assert present() == [-1, 1, -1, -1]
    assert not any(card["verdict"] for card in anna.cards())
    rest = anna.on_hours(0, 4, "rejected", species="humpback")
    assert present() == [0, 1, 0, 0]
    assert orca_plugin.Presence(tmp_path / "results").encounters.status.tolist() == ["confirmed"]
    assert anna.cards()[0]["remark"] == "humpback, Anna"

    everything = anna.on_hours(0, 4, "rejected")
    assert present() == [0, 0, 0, 0]
    anna.post(undo=everything["times"])
    assert present() == [0, 1, 0, 0]
    anna.post(undo=rest["times"])
    assert present() == [-1, 1, -1, -1]
    anna.on_hours(0, 4, "withdrawn")
    assert present() == [-1] * 4


def test_a_disagreement_is_listed_and_settled(song, page, present):
    anna, ben = page(), page("Ben")
    anna.on_hours(0, 2, "present")
    ben.on_hours(0, 2, "rejected", species="humpback")
    assert present() == [-1] * 4
    [listed] = anna.get("overview").json["disagreements"]
    assert listed["said"] == "Anna: present; Ben: rejected humpback"
    assert anna.get("span", **listed["span"]).json["disputed"] == 2 * len(SONG)
    page("Cleo").post(decision="present", settles=True, **listed["span"])
    assert present() == [1, 1, -1, -1]
    assert not ben.get("overview").json["disagreements"]


def test_rejecting_every_call_contests_a_colleagues_presence(song, page, present):
    anna, ben = page(), page("Ben")
    anna.on_hours(0, 1, "present")
    *others, last = ben.cards()[: len(SONG)]
    for card in others:
        ben.on_card(card, "rejected")
    assert (present()[0], ben.get("overview").json["disagreements"]) == (1, [])
    ben.on_card(last, "rejected")
    assert present()[0] == -1 and ben.get("overview").json["disagreements"]
    settled = anna.on_hours(0, 1, "present", settles=True)
    assert present()[0] == 1 and not ben.get("overview").json["disagreements"]
    anna.post(undo=settled["times"])
    assert present()[0] == -1
    anna.on_hours(0, 1, "rejected", settles=True)
    assert present()[0] == 0


@pytest.mark.parametrize(
    ("first", "then", "hour"), [("accepted", "rejected", 0), ("rejected", "present", 1)]
)
def test_a_decision_on_a_time_replaces_ones_own_on_its_calls(
    song, page, present, first, then, hour
):
    anna = page()
    for card in anna.cards()[: len(SONG)]:
        anna.on_card(card, first)
    changed = anna.on_hours(0, 1, then)
    assert present()[0] == hour
    anna.post(undo=changed["times"])
    assert present()[0] == 1 - hour


def test_naming_the_species_later_spares_the_confirmed_hours(song, page, present):
    anna = page()
    anna.on_hours(1, 2, "present")
    anna.on_hours(0, 4, "rejected")
    anna.on_hours(0, 4, "rejected", species="humpback")
    assert (present(), anna.cards()[0]["remark"]) == ([0, 1, 0, 0], "humpback, Anna")


def test_presence_can_be_cleared_after_its_calls_have_changed(song, record, page, present):
    page().on_hours(0, 1, "present")
    record("0.wav", SONG[2:4], "2025-05-01T00:00:00Z", HOUR)
    assert present()[0] == 1
    page().on_hours(0, 1, "withdrawn")
    assert present()[0] == -1


def test_an_hour_without_calls_shows_its_own_sound(record, page):
    for hour in range(2):
        record(f"{hour}.wav", [], f"2025-05-01T0{hour}:00:00Z", 120)
    spans = ({"site": 0, "from": START + n * HOUR, "to": START + (n + 1) * HOUR} for n in (0, 2))
    assert [page().get("span", **span).json["centre"] for span in spans] == [START + 60, None]


@pytest.mark.parametrize("seed", range(3))
def test_following_decisions_gives_what_reading_afresh_does(song, page, seed):
    rng, pages, made = random.Random(seed), [page(), page("Ben")], []
    for _ in range(14):
        one, first, kind = rng.choice(pages), rng.randrange(4), rng.random()
        if kind < 0.4:
            word = rng.choice(["present", "rejected"])
            made += [(one, one.on_hours(first, rng.randint(first + 1, 4), word))]
        elif kind < 0.8 or not made:
            word = rng.choice(["accepted", "rejected", "unsure"])
            moved = {"start_s": 5, "end_s": 6, "score": ""} if kind > 0.7 else {}
            made += [(one, one.on_card(rng.choice(one.cards()), word, **moved))]
        else:
            author, decision = made.pop()
            author.post(undo=decision["times"])
    fresh = page()
    for one in pages:
        assert one.cards() == fresh.cards()
        for part in ("totals", "sites", "encounters", "disagreements", "bands"):
            assert one.get("overview").json[part] == fresh.get("overview").json[part]


def test_a_deleted_file_of_decisions_takes_them_back(song, page, present, tmp_path):
    anna = page()
    anna.on_hours(0, 1, "rejected")
    shutil.rmtree(tmp_path / "results" / "decisions")
    anna.on_hours(1, 2, "rejected")
    assert present() == [-1, 0, -1, -1]
    assert not anna.cards()[0]["verdict"]


def test_an_encounter_of_weeks_is_listed_by_the_week(record, page):
    record("a.wav", [(at,) for at in range(0, 15 * DAY, 1500)], "2025-05-01T00:00:00Z", 15 * DAY)
    listed = page().get("encounters").json["encounters"]
    assert [round((start - START) / DAY) for _, start, *_ in listed] == [0, 7, 14]
    assert sum(entry[5] for entry in listed) == 15 * DAY // 1500


def test_only_its_own_page_on_this_computer_is_answered(song, page):
    anna = page()
    state, ask = anna.home + "state", anna.client.get
    assert ask(state).status_code == 200
    for refused in (
        ask("/"),
        ask("/guess/"),
        ask("/guess/state"),
        ask(state, headers={"Host": "elsewhere.example"}),
        ask(state, headers={"Origin": "http://elsewhere.example"}),
        ask(state, headers={"Sec-Fetch-Site": "cross-site"}),
        anna.client.post(anna.home + "learn", headers={"Origin": "http://localhost:1"}),
        ask(anna.home + "../detections.csv"),
        ask(anna.home + "detections.csv"),
        anna.get("media.wav", key=__file__, channel=1, top_hz=4000, to=1, **{"from": 0}),
    ):
        assert 400 <= refused.status_code < 500
        assert anna.home[1:-1] not in refused.text


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"reviewer": " "}, "Type your name"),
        ({"decision": "maybe"}, "The decision is one of"),
        ({"from": 0, "to": 1}, "no call in this time"),
        ({"site": 7}, "wrong or missing value"),
        ({"decision": "withdrawn"}, "no decision on this time"),
    ],
)
def test_a_wrong_decision_stores_nothing(song, page, tmp_path, change, said):
    asked = {"decision": "rejected", "site": 0, "from": START, "to": START + DAY} | change
    assert said in page().post(400, **asked)["error"]
    assert not (tmp_path / "results" / "decisions").exists()


def test_without_the_audio_all_else_works_and_moved_audio_is_found(record, page, tmp_path):
    path = record("a.wav", [(2,)], "2025-05-01T00:00:00Z")
    moved = Path(shutil.move(path, tmp_path / "renamed.wav"))
    strip = {"site": 0, "from": START, "to": START + 20, "channel": 1}
    assert "audio was not found" in page().get("media.jpg", **strip).json["error"]
    page().on_hours(0, 1, "present")
    assert page(audio=[moved]).get("media.jpg", **strip).mimetype == "image/jpeg"


def test_an_mp3_is_scanned_once_for_all_its_calls(cli, calls, monkeypatch):
    soundfile.write("a.mp3", calls, 48_000)
    cli("detect", "a.mp3", "--out", "results")
    opened = []
    monkeypatch.setattr(media, "AudioFile", lambda path: opened.append(path) or AudioFile(path))
    assert "2 calls" in cli("report", "results")
    assert len(opened) == 1
