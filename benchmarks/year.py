"""Time `detect` and `learn` on a result folder that holds a made-up year, as whole processes.

    python benchmarks/year.py [RECORDINGS]

Each recording has a record of five minutes, and about four events. Its file is a small stand-in,
since a run only looks at the files that it has already analysed. Needs Linux or macOS.
"""

import platform
import random
import sys
import tempfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

from process import cell, measure

START = datetime(2023, 1, 1, tzinfo=UTC)
EVENTS_EACH = 400_000 / 105_000


def write_year(folder: Path, recordings: int, lifelike: bool = False) -> None:
    """If `lifelike`, the events come in encounters of two hours, and the files are real audio."""
    import numpy as np
    import soundfile

    from orca_integrations.annotations import Event, Recording
    from orca_plugin.analysis import Analysis
    from orca_plugin.audio import demonstration
    from orca_plugin.audio.reading import AudioArray
    from orca_plugin.audio.stamps import stamp_of
    from orca_plugin.audio.start_times import Start
    from orca_plugin.engine import Engine, Settings
    from orca_plugin.learning.features import version_of
    from orca_plugin.results.records import Record, Setup
    from orca_plugin.results.store import Store

    rng, engine, store = random.Random(0), Engine(Settings()), Store(folder / "results")
    setup = Setup(engine.recipe, engine.description | {"device": engine.device})
    slots = [n for n in range(recordings * 150) if not lifelike or n % 14_400 < 3600]
    places = sorted(rng.sample(slots, round(recordings * EVENTS_EACH)))
    for name, delay in {"first": 0, "last": 1000}.items():
        sound = np.resize(demonstration.synthesise()[delay:], 300 * demonstration.SAMPLE_RATE)
        soundfile.write(folder / f"{name}.wav", sound, demonstration.SAMPLE_RATE)
    silence = AudioArray(np.zeros(24_000, np.float32), 24_000)
    width = np.size(engine.features(silence, [Event(0, 1, channel=1)])[0])
    version, draw = version_of(engine.second_opinion), np.random.default_rng(0).exponential
    with store.writing():
        for number in range(recordings):
            start = START + timedelta(minutes=5 * number)
            path = folder / "audio" / f"{start:%Y-%m-%d}" / f"hydrophone_{start:%Y%m%dT%H%M%S}Z.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            if lifelike:
                path.symlink_to(folder / "first.wav")
            else:
                path.write_bytes(rng.randbytes(200))
            events = []
            while places and places[-1] >= (recordings - 1 - number) * 150:
                at = round(1.92 * (149 - places.pop() % 150), 2)
                end = round(at + 0.16 * rng.randrange(3, 12), 2)
                band = float(rng.randrange(500, 2500, 23)), float(rng.randrange(3000, 10_000, 61))
                score, type_score = (rng.randrange(700, 1000) / 1000 for _ in range(2))
                kind = rng.choice(["other", "other", "S01", "S04", "S19"])
                events.append(
                    Event(at, end, "killer_whale", str(path), 1, *band, score, kind, type_score)
                )
            analysis = Analysis(Recording(path, 48_000, 48_000 * 300, 1), events, [(0, 300)])
            analysis = analysis.starting_at(Start(start, "file name"))
            sound = "s" + rng.randbytes(10).hex()
            record = Record(analysis, setup, stamp_of(path), sound, clock_options=(None, None))
            if events:
                features = list(draw(size=(len(events), width)).astype(np.float32))
                record = replace(record, features=store.features.write(version, events, features))
            store.put(record)


def reject_some(results: Path) -> None:
    """The made-up events are all alike, so learning from these doubts nearly every one."""
    with (results / "detections.csv").open(encoding="utf-8") as table:
        header, *rows = (line.rstrip() for line in islice(table, 0, 6000, 100))
    lines = [f"{header},decision", *(f"{row},rejected" for row in rows)]
    (results / "decisions.csv").write_text("\n".join(lines), encoding="utf-8")


def main() -> None:
    recordings = int(sys.argv[1]) if sys.argv[1:] else 105_000
    print(f"{platform.platform()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        # A process of its own, because a child's peak memory starts from its parent's.
        writer = get_context("spawn").Process(target=write_year, args=(folder, recordings))
        writer.start()
        writer.join()
        command = ["-m", "orca_plugin", "detect", folder / "audio", "--out", folder / "results"]
        print(f"{recordings:,} recordings, {round(recordings * EVENTS_EACH):,} events")
        print("Writing every table:", cell(measure(command)), flush=True)
        print("Nothing to do:", cell(measure(command)), flush=True)
        for place, day in {"last": "2099-01-01", "first": "2000-01-01"}.items():
            path = folder / "audio" / day / f"hydrophone_{day.replace('-', '')}T000000Z.wav"
            path.parent.mkdir()
            (folder / f"{place}.wav").rename(path)
            print(f"Adding five minutes that come {place}:", cell(measure(command)), flush=True)
        reject_some(folder / "results")
        print("Learning:", cell(measure(["-m", "orca_plugin", "learn", folder / "results"])))
        print("Nothing to do after learning:", cell(measure(command)), flush=True)
        files = list((folder / "results" / "records").iterdir())
        print(
            f"records/ has {len(files)} files, {sum(f.stat().st_size for f in files) / 1e6:.0f} MB"
        )


if __name__ == "__main__":
    main()
