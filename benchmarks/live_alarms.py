"""Replay a mooring from `mooring.py`, and the corpus's other sounds, through `listen`.

    python benchmarks/live_alarms.py moorings/test ../shared/corpus

Each recording of the mooring that has an encounter is replayed by itself. So is each minute of the
others, and of the `test` split's recordings without killer whales. The bundled detector has not
met these. An alarm's time is that of the call which set it off, plus the wait for that to settle.
"""

import io
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

from orca_integrations.annotations import Event
from orca_plugin import Listener
from orca_plugin.labelled.corpus import read_corpus
from orca_plugin.vocabulary import KILLER_WHALE, OTHER_ANIMAL

START = datetime(2026, 1, 1, tzinfo=UTC)
LOWEST_RATE = 8000  # that the detector takes
SETTLING_S = 5  # see listen.py


def alarms(samples: np.ndarray, rate: int) -> list[float]:
    """When each rang, in seconds."""
    soundfile.write(stream := io.BytesIO(), samples, rate, "FLOAT", format="WAV")
    stream.seek(0)
    heard, rung = list[Event](), []

    def ring(_: object) -> None:
        rung.append((heard[-1].start_utc - START).total_seconds() + heard[-1].duration_s)

    with tempfile.TemporaryDirectory() as out:
        options = {"call_model": None, "contour_model": None, "keep_gb": 0}
        Listener(stream, out, start_time=START, **options).run(heard.append, ring)
    return [seconds + SETTLING_S for seconds in rung]


def minutes(path: Path) -> Iterator[tuple[np.ndarray, int]]:
    samples, rate = soundfile.read(path, dtype="float32")
    for first in range(0, len(samples), 60 * rate) if rate >= LOWEST_RATE else ():
        yield samples[first : first + 60 * rate], rate


def main(mooring: Path, corpus: Path) -> None:
    calls, counts = pd.read_csv(mooring / "calls.csv"), defaultdict(Counter)
    for row in pd.read_csv(mooring / "recordings.csv").itertuples():
        path, starts = mooring / "audio" / row.file, sorted(calls.start_s[calls.file == row.file])
        if starts:
            rung = alarms(*soundfile.read(path, dtype="float32"))
            timely = len(rung) == 1 and starts[0] <= rung[0] <= starts[2] + 60
            outcome = "one timely alarm" if timely else "other alarms" if rung else "no alarm"
            counts[f"Encounters amid {row.background}"][outcome] += 1
        for minute in () if starts else minutes(path):
            counts[f"Minutes of {row.background}"]["rang" if alarms(*minute) else "quiet"] += 1
    for recording in read_corpus(corpus, "test"):
        labels = {span.label for span in recording.spans}
        kind = "other animals" if OTHER_ANIMAL in labels else "noise"
        for minute in () if KILLER_WHALE in labels else minutes(recording.path):
            counts[f"Unmixed {kind}, up to a minute"]["rang" if alarms(*minute) else "quiet"] += 1
    for title, outcomes in sorted(counts.items()):
        print(f"{title}: {outcomes.total()}, of which {dict(outcomes)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
