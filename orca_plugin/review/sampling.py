"""Which calls a report shows."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest

from orca_integrations.filters import Test
from orca_integrations.memo import Memo
from orca_plugin.presence import LIKELY
from orca_plugin.results.verdicts import index_of, span_of
from orca_plugin.review.survey import Call, Site, encounters, judged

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

    calls = [call for site in sites for call in site.calls if is_wanted(call)]
    bands = defaultdict(list)
    for call in calls:
        bands[band_floor(call)].append(call)
    # An id is a hash, so the lowest ones are a random sample that is the same every time.
    sample: set[str] = set()
    for band in bands.values():
        sample.update(nsmallest(SAMPLE_OF_BAND, (call.id for call in band)))
    left_out = 0
    if not everything and len(calls) > MOST_SHOWN:
        runs: list[list[Call]] = []
        wanted = set(map(id, calls))
        for site in sites:
            pairs = zip(site.calls, _before_review(site.calls), strict=True)
            runs += encounters((before for call, before in pairs if id(call) in wanted), gap_s)
        ranked = sorted(
            (rank, _weakness(call), call.id)
            for run in runs
            for part in _parts(run, gap_s)
            for rank, call in enumerate(nsmallest(BEST_OF_ENCOUNTER, part, _weakness))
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


def _parts(run: list[Call], gap_s: float) -> list[list[Call]]:
    """Days of doubted events can join many likely encounters into one, and each is to be seen."""
    return list(encounters((call for call in run if call.status == LIKELY), gap_s)) or [run]


def _weakness(call: Call) -> tuple[bool, bool, float]:
    return call.status != LIKELY, bool(call.event.doubt), -call.score


def _before_review(calls: list[Call]) -> list[Call]:
    """A site's calls, with the doubts and statuses that they would have without decisions."""
    records = {call.record.key: call.record for call in calls if call.event.decision}
    found = Memo(lambda key: index_of(records[key].analysis.events))

    def undecided(call: Call) -> Call:
        doubts = (event.doubt for event in found[call.record.key].at(span_of(call.event)))
        doubt = call.event.doubt or min(doubts, default="")
        return replace(call, event=replace(call.event, decision=None, doubt=doubt))

    return judged(undecided(c) if c.event.decision else c for c in calls) if records else calls


def band_floor(call: Call) -> float:
    return BAND_FLOORS[bisect_right(BAND_FLOORS, call.score) - 1]
