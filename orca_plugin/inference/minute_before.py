"""What a detector heard in the minute before each event."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from operator import itemgetter

import numpy as np

from orca_integrations.annotations import Event, Pauses
from orca_plugin.audio.reading import Audio
from orca_plugin.inference.doubt import LookAlikes, MinuteBefore
from orca_plugin.inference.model import Model
from orca_plugin.inference.postprocessing import stretches
from orca_plugin.inference.scoring import CERTAIN, Grid, Scores, blocks

MINUTE_S = 60.0
# The probabilities from which a step counts as holding a look-alike, and a call beyond question.
_LIKELY, _CLEAR = 0.5, 0.98
_CONFUSING_CALL, _CONFUSING_ANIMAL = 0.05, 0.3  # a step is confusing if it reaches both


def steps_before(event: Event, grid: Grid, pauses: Pauses) -> slice:
    """The steps that lie wholly in the minute before an event. Time in a pause counts."""
    first_s = _minute_earlier(event.start_s, pauses)
    first = max(0, -(-round(first_s * grid.sample_rate) // grid.hop))
    stop = (round(event.start_s * grid.sample_rate) - grid.window) // grid.hop + 1
    return slice(first, max(first, stop))


def _minute_earlier(seconds: float, pauses: Pauses) -> float:
    """The place in a file that was recorded a minute before another, or first after that."""
    passed = bisect_right(pauses, seconds, key=itemgetter(0))
    clock_s = seconds + (pauses[passed - 1][1] if passed else 0) - MINUTE_S
    before = bisect_right(pauses, clock_s, hi=passed, key=sum)
    place = clock_s - (pauses[before - 1][1] if before else 0)
    return min(place, pauses[before][0]) if before < passed else place


def blocks_of(model: Model, audio: Audio, grid: Grid, minutes: Sequence[slice]) -> Iterator[range]:
    """The steps of some minutes, each once, in blocks that fit in memory."""
    wanted = np.zeros(len(grid), bool)
    for steps in minutes:
        wanted[steps] = True
    for block in blocks(model, audio, grid):
        yield from (block[a:b] for a, b in stretches(wanted[block.start : block.stop]))


def minute_before(model: Model, grid: Grid, scores: Scores, row: int, steps: slice) -> MinuteBefore:
    """A summary of some steps of a model's scores. Those that were not analysed are left out."""
    values = scores.values[row, steps]
    if not (heard := ~np.isnan(values)).any():
        return MinuteBefore()
    calls = (values * np.isin(scores.classes[row, steps], model.metadata.killer_whales))[heard]
    look_alikes = LookAlikes(*scores.look_alikes[row, steps][heard].T / CERTAIN)
    animals = np.maximum(look_alikes.humpback, look_alikes.other_animal)
    return MinuteBefore(
        len(calls) * grid.hop / grid.sample_rate,
        float(np.mean(calls >= _CLEAR)),
        float(np.mean((calls >= _CONFUSING_CALL) & (animals >= _CONFUSING_ANIMAL))),
        LookAlikes(*(float(np.mean(kind >= _LIKELY)) for kind in look_alikes)),
    )
