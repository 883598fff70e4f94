"""After any sequence of changes, a folder's tables are those of a fresh run, reviewed alike."""

import csv
import random
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import soundfile

from orca_plugin import Detector, Event, add_decisions, decide, read_results, report
from orca_plugin.results import reuse

RATE = 24_000


class Survey:
    """Does what users do. It keeps its own list of their decisions, by the files' present paths."""

    def __init__(self, seed, sound, detectors):
        self.random, self.sound, self.detectors = random.Random(seed), sound[::2], detectors
        self.model, self.threshold, self.names = 0, 0, iter(range(60))
        self.files, self.decisions = [], []

    def run(self, out="out"):
        self.detectors[self.model][self.threshold].run("audio", out)

    def new_path(self):
        site = self.random.choice(["north", "south"])
        Path("audio", site).mkdir(parents=True, exist_ok=True)
        return Path("audio", site, f"20230715T08{next(self.names):02}00Z.wav").absolute()

    def moved(self, old, new):
        self.files[self.files.index(old)] = new
        for decision in self.decisions:
            decision[0] = new if decision[0] == old else decision[0]

    def said(self, event, word, reviewer):
        time = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=len(self.decisions))
        box = event.start_s, event.end_s, event.low_hz, event.high_hz, event.channel, event.score
        kind = event.call_type, event.call_type_score
        self.decisions.append([Path(event.file), *box, *kind, word, reviewer, time])

    def detect(self):
        self.files.append(path := self.new_path())
        soundfile.write(path, self.sound[self.random.randrange(5 * RATE) :][: 8 * RATE], RATE)

    def rename(self):
        old = self.random.choice(self.files)
        self.moved(old, old.rename(self.new_path().with_suffix(old.suffix)))

    def copy(self):
        old = self.random.choice(self.files)
        self.files.append(shutil.copy(old, self.new_path().with_suffix(old.suffix)))

    def compress(self):
        old = self.random.choice(self.files)
        samples, new = soundfile.read(old, dtype="int16")[0], old.with_suffix(".flac")
        old.unlink()
        soundfile.write(new, samples, RATE)
        self.moved(old, new)

    def new_threshold(self):
        self.threshold = 1 - self.threshold

    def new_model(self):
        self.model = 1 - self.model

    def decide(self):
        analysis = self.random.choice(read_results("out"))
        stretch = Event(0, 7, file=str(analysis.recording.path))
        event = self.random.choice([stretch, *analysis.events, *analysis.rejected])
        word = self.random.choice(["accepted", "rejected", "rejected"])
        decide("out", event, word, reviewer=(reviewer := self.random.choice(["anna", "ben"])))
        self.said(event, word, reviewer)

    def edit_a_table(self):
        if events := [event for analysis in read_results("out") for event in analysis.events]:
            table, row = Path("out/detections.selections.txt"), self.random.randrange(len(events))
            lines = table.read_text().splitlines(keepends=True)
            table.write_text("".join(lines[: row + 1] + lines[row + 2 :]))
            add_decisions("out", table, reviewer=(reviewer := f"editor {len(self.decisions)}"))
            self.said(events[row], "rejected", reviewer)
            table.unlink()

    def damage_a_record(self):
        files = [
            f for f in sorted(Path("out/records").iterdir()) if f.suffix in (".records", ".scores")
        ]
        if data := bytearray((file := self.random.choice(files)).read_bytes()):
            data[self.random.randrange(len(data))] ^= 1
            file.write_bytes(data if self.random.random() < 0.7 else b"")

    def fresh(self):
        shutil.rmtree("fresh", ignore_errors=True)
        self.run("fresh")
        header = "file start_s end_s low_hz high_hz channel score call_type call_type_score"
        with Path("fresh/decisions.csv").open("w", newline="") as file:
            csv.writer(file).writerows(
                [[*header.split(), "decision", "reviewer", "decided_utc"], *self.decisions]
            )


@pytest.fixture(scope="module")
def detectors(loudness_model):
    models = ("detector", loudness_model)
    return [[Detector(model=m, threshold=t, device="cpu") for t in (0.02, 0.9)] for m in models]


@pytest.mark.parametrize("seed", [12, *(pytest.param(n, marks=pytest.mark.slow) for n in (0, 1))])
def test_the_tables_equal_a_fresh_runs(cli, sound, detectors, tables, seed, monkeypatch):
    monkeypatch.setattr(reuse, "_MEAN_PART", 2)

    def compared(folder):
        report(folder, max_score=0)
        own = ("report", "decisions", "summary/decisions", "summary/disagreements")
        return {
            name: text.decode() for name, text in tables(folder).items() if not name.startswith(own)
        }

    survey = Survey(seed, sound, detectors)
    changes = ["detect", "rename", "copy", "compress", "new_threshold", "new_model"]
    changes += ["decide", "decide", "decide", "edit_a_table", "damage_a_record"]
    for step in [
        "detect",
        *survey.random.sample(changes, len(changes)),
        *survey.random.sample(changes, 5),
    ]:
        getattr(survey, step)()
        survey.run()
        survey.fresh()
        assert compared("out") == compared("fresh"), step
