"""Which calls a report shows."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest, nsmallest

from orca_integrations.filters import Test
from orca_plugin.review.survey import Call, Site, encounters

MOST_SHOWN = 500
BEST_OF_ENCOUNTER = 3
SAMPLE_OF_BAND = 30
BAND_FLOORS = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Sample:
    """`bands` has the chosen calls under each score floor. `random` has the ids drawn from them."""

    shown: list[Call]
    bands: dict[float, list[Call]]
    random: set[str]
    encounters_left_out: int

    @property
    def total(self) -> int:
        return sum(map(len, self.bands.values()))


def draw(sites: Sequence[Site], test: Test, gap_s: float, everything: bool) -> Sample:
    """Decisions do not change the choice, so a report that is made again shows the same calls.

    The exceptions are calls that must be looked at again, which come before the best.
    """

    def is_wanted(call: Call) -> bool:
        return test(replace(call.event, decision=None) if call.recheck else call.event)

    wanted = [list(filter(is_wanted, site.calls)) for site in sites]
    calls = [call for of_site in wanted for call in of_site]
    bands = defaultdict(list)
    for call in calls:
        bands[band_floor(call)].append(call)
    # An id is a hash, so the lowest ones are a random sample that is the same every time.
    sample: set[str] = set()
    for band in bands.values():
        sample.update(nsmallest(SAMPLE_OF_BAND, (call.id for call in band)))
    left_out = 0
    if not everything and len(calls) > MOST_SHOWN:
        runs = [run for of_site in wanted for run in encounters(of_site, gap_s)]
        ranked = sorted(
            (rank, -call.score, call.id)
            for run in runs
            for rank, call in enumerate(nlargest(BEST_OF_ENCOUNTER, run, lambda c: c.score))
        )
        again = [call.id for call in calls if call.recheck or call.disputed][: MOST_SHOWN // 4]
        best = [
            key
            for key in dict.fromkeys([*again, *(key for *_, key in ranked)])
            if key not in sample
        ]
        chosen = sample.union(best[: MOST_SHOWN - len(sample)])
        calls = [call for call in calls if call.id in chosen]
        left_out = sum(chosen.isdisjoint(call.id for call in run) for run in runs)
    return Sample(calls, dict(sorted(bands.items())), sample, left_out)


def band_floor(call: Call) -> float:
    return BAND_FLOORS[bisect_right(BAND_FLOORS, call.score) - 1]
