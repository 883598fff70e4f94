"""Time naming after a catalogue, and searching and grouping a result folder's calls.

    python benchmarks/repertoire.py [CALLS]

The calls are made up: 60 types of very unequal frequency, and a third that are of no type. The
folder has their records and traces, and no audio. Needs Linux or macOS.
"""

import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from process import cell, measure

from orca_integrations.annotations import Event, Recording
from orca_plugin.analysis import Analysis
from orca_plugin.contours.measurements import Measurements
from orca_plugin.contours.shapes import POINTS, SHAPE
from orca_plugin.engine import Engine, Settings
from orca_plugin.inference.classification import BATCH
from orca_plugin.naming.examples import Examples
from orca_plugin.naming.name import Name, Trace
from orca_plugin.results.records import Record, Setup
from orca_plugin.results.store import Store

TYPES, CALLS_IN_A_RECORDING = 60, 20

SEARCH = """
import sys, time
from orca_plugin import Repertoire
began = time.perf_counter()
calls = Repertoire(sys.argv[1])
print(f"Opening {len(calls.calls)} calls: {time.perf_counter() - began:.2f} s")
for which, call in zip(["first", "next"], calls.calls):
    began = time.perf_counter()
    calls.like(call)
    print(f"The {which} search: {time.perf_counter() - began:.2f} s")
"""
GROUP = """
import sys
from orca_plugin import Repertoire
from orca_plugin.repertoire.grouping import groups_of
groups = groups_of(Repertoire(sys.argv[1]).shapes)
print(f"{len(groups)} groups hold {sum(map(len, groups))} calls")
"""


def made_up_shapes(count):
    rng = np.random.default_rng(0)

    def contours(number):
        walk = rng.normal(0, 3, (number, POINTS, 2, 1)).cumsum(1)
        return walk + rng.uniform([[20], [115]], [[110], [140]], (number, 1, 2, 1))

    frequency = 1 / np.arange(1, TYPES + 1)
    places = contours(TYPES)[rng.choice(TYPES, count, p=frequency / frequency.sum())]
    places[::3] = contours(len(places[::3]))
    shapes = np.zeros(count, SHAPE)
    shapes["steps"] = rng.integers(15, 35, count)
    shapes["places"] = (places + rng.normal(0, 1.5, places.shape) + [0, 23, -23]).clip(0, 151)
    shapes["chances"] = rng.uniform(0.3, 1, places.shape) * [200, 30, 20]
    shapes["ridges"] = (places[:, :, 0] + np.log(np.arange(1, 7)) / 0.03).clip(0, 151)
    shapes["heights"] = rng.integers(256, size=shapes["heights"].shape)
    return shapes


def write_folder(folder, count):
    engine, store, shapes = Engine(Settings()), Store(folder), made_up_shapes(count)
    setup = Setup(engine.recipe, engine.description | {"device": engine.device})
    name = Name("other", 0.5, (("S01", 0.5), ("S02", 0.2), ("S04", 0.1)))
    with store.writing():
        for first in range(0, count, CALLS_IN_A_RECORDING):
            path, own = folder / f"{first}.wav", shapes[first:][:CALLS_IN_A_RECORDING]
            events = [
                name.given_to(Event(3.0 * n, 3.0 * n + 1, "killer_whale", str(path), 1, score=0.9))
                for n in range(len(own))
            ]
            traces = [Trace(shape, Measurements(), name) for shape in own]
            analysis = Analysis(Recording(path, 48_000, 48_000 * 300, 1), events, [(0, 300)])
            place = store.traces.write(events, traces)
            store.put(Record(analysis, setup, None, f"s{first}", traces=place))


def time_naming():
    shapes = made_up_shapes(1200)
    examples = Examples([f"type {n % 40}" for n in range(200)], shapes[:200])
    began = time.perf_counter()
    for first in range(200, len(shapes), BATCH):
        examples.closeness(shapes[first : first + BATCH])
    print(f"Naming after 200 examples: {time.perf_counter() - began:.2f} ms for each call")


def main(count=100_000):
    time_naming()
    with tempfile.TemporaryDirectory() as folder:
        # It has a process of its own, so that the others do not inherit its peak of memory.
        writer = get_context("spawn").Process(target=write_folder, args=(Path(folder), count))
        writer.start()
        writer.join()
        print(f"Searching, as a whole process: {cell(measure(['-c', SEARCH, folder]))}")
        print(f"Grouping, as a whole process: {cell(measure(['-c', GROUP, folder]))}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
