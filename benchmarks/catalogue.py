"""Measure naming after a catalogue of a few clips, and grouping, on the corpus's typed calls.

    python benchmarks/catalogue.py ../shared/corpus "runs/{fold}/a/detector.onnx"

Examples are whole clips, drawn at random, and the calls asked about are the detector's events.
Southern Resident calls are named after other encounters' clips. Each of Kamchatka's types is one
group, so there a call is named after the other clips of its own group, which is easier.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from typed_calls import TEN_TYPES, typed_calls

from orca_integrations.errors import InputError
from orca_plugin.contours.shapes import SHAPE, shape_of
from orca_plugin.contours.tracer import Tracer
from orca_plugin.naming.catalogue import THRESHOLD, chances_of
from orca_plugin.naming.clips import calls_in
from orca_plugin.naming.examples import Examples
from orca_plugin.naming.namer import Namer
from orca_plugin.repertoire.grouping import groups_of

DRAWS = 20


class Calls:
    """`examples` has each usable clip's shape. `asked` has each event's, and `owners` its call."""

    def __init__(self, corpus, detectors):
        tracer, facts, asked, owners, self.examples = Tracer("contours"), [], [], [], {}
        for number, call in enumerate(typed_calls(corpus, detectors)):
            facts.append((call.call_type, call.recording.group))
            asked += [Namer(None, tracer).named([sound])[0][1].shape for sound in call.sounds]
            owners += [number] * len(call.sounds)
            try:
                self.examples[number] = shape_of(calls_in(call.recording.path, tracer)[0])
            except InputError:
                continue
        self.types, self.groups = map(np.array, zip(*facts, strict=True))
        self.asked, self.owners = np.array(asked, SHAPE), np.array(owners)
        self.usable = np.isin(range(len(facts)), list(self.examples))

    def trials(self, asked, units, types, most):
        """For each call of each draw: its closeness to each type, and its own type's place or -1.

        A call is named after clips from outside its unit. One that was not found has None.
        """
        rng = np.random.default_rng(0)
        for unit in sorted(set(units[asked])):
            pools = [
                np.flatnonzero((self.types == t) & (units != unit) & self.usable) for t in types
            ]
            own = np.flatnonzero(asked & (units == unit))
            events = np.isin(self.owners, own)
            for _ in range(DRAWS):
                chosen = np.concatenate([rng.permutation(pool)[:most] for pool in pools])
                shapes = np.array([self.examples[number] for number in chosen], SHAPE)
                examples = Examples(self.types[chosen].tolist(), shapes)
                closeness = examples.closeness(self.asked[events])
                for call in own:
                    rows, name = closeness[self.owners[events] == call], self.types[call]
                    place = examples.types.index(name) if name in examples.types else -1
                    yield rows[rows.max(1).argmax()] if len(rows) else None, place


def answers(trials):
    """For each call that was found: the likeliest type's chance, and whether that is right."""
    found = [(close, place) for close, place in trials if close is not None]
    chances = np.array([chances_of(close[None]).max() for close, _ in found])
    return chances, np.array([close.argmax() == place for close, place in found])


def report(title, trials):
    (chances, right), calls = answers(trials), len(trials)
    named = chances >= THRESHOLD
    print(
        f"{title}, {calls // DRAWS} calls ({len(right) // DRAWS} found): forced, "
        f"{right.sum() / calls:.1%} of all are right ({right.mean():.1%} of those found). "
        f"By default it names {named.sum() / calls:.1%}, and {right[named].mean():.1%} rightly."
    )


def calibrate(trials):
    found = [(close, place) for close, place in trials if close is not None]
    closeness = np.full((len(found), max(len(close) for close, _ in found)), -1.0)
    for row, (close, _) in zip(closeness, found, strict=True):
        row[: len(close)] = close

    def loss(calibration):
        chances = chances_of(closeness, calibration)
        chances = np.column_stack([chances, 1 - chances.sum(1)])
        return -np.log(chances[range(len(found)), [place for _, place in found]] + 1e-9).mean()

    print(f"The best calibration is {minimize(loss, [15, 0.5], method='Nelder-Mead').x.round(2)}.")
    chances, right = answers(trials)
    for low in (0.1, 0.3, 0.5, 0.7, 0.9):
        own = (chances >= low) & (chances < low + 0.2)
        print(f"  Of scores from {low} (mean {chances[own].mean():.2f}), {right[own].mean():.0%}")


def grouping(title, calls, among):
    events = np.flatnonzero(among[calls.owners])
    types = calls.types[calls.owners[events]]
    groups = [types[own] for own in groups_of(calls.asked[events])]
    commonest = sum(np.unique_counts(group).counts.max() for group in groups)
    grouped = sum(map(len, groups))
    print(
        f"{title}: {len(events)} events of {len(set(types))} types give {len(groups)} groups. They "
        f"hold {grouped}, of which {commonest} are of their group's commonest type."
    )


def main(corpus, detectors):
    calls = Calls(Path(corpus), detectors)
    print(f"{calls.usable.sum()} of {len(calls.usable)} clips can be examples.")
    ten, kamchatka = np.isin(calls.types, TEN_TYPES), np.char.startswith(calls.types, "K")
    clips, theirs = np.arange(len(ten)), sorted(set(calls.types[kamchatka]))
    southern = list(calls.trials(ten, calls.groups, TEN_TYPES, 3))
    report("Southern Residents, three examples", southern)
    report("Southern Residents, one example", list(calls.trials(ten, calls.groups, TEN_TYPES, 1)))
    left_out = list(calls.trials(kamchatka, clips, theirs, 3))
    report("Kamchatka, three examples, one clip left out", left_out)
    unknown = list(calls.trials(~ten, ten, TEN_TYPES, 3))
    chances, _ = answers(unknown)
    print(f"Of calls whose type a catalogue lacks, it names {np.mean(chances >= THRESHOLD):.1%}.")
    calibrate([*southern, *left_out, *unknown[::4]])
    grouping("The ten types", calls, ten)
    grouping("Kamchatka", calls, kamchatka)


if __name__ == "__main__":
    main(*sys.argv[1:])
