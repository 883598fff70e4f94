"""Which calls a report shows."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatch
from functools import cache
from heapq import nlargest, nsmallest
from pathlib import Path

from orca_integrations import clock
from orca_integrations.labels import label_key
from orca_integrations.paths import folded
from orca_plugin.review.survey import Call, Site, encounters

MOST_SHOWN = 500
BEST_OF_ENCOUNTER = 3
SAMPLE_OF_BAND = 30
BAND_FLOORS = (0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Part:
    """The calls that were asked for. `recordings` are pieces of paths, or patterns for names."""

    min_score: float | None = None
    max_score: float | None = None
    types: Collection[str] = ()
    recordings: Collection[str] = ()
    since: datetime | None = None
    before: datetime | None = None
    unreviewed: bool = False

    def holds(self, call: Call) -> bool:
        event = call.event
        start = event.start_utc
        return (
            (self.min_score is None or call.score >= self.min_score)
            and (self.max_score is None or call.score <= self.max_score)
            and (not self.types or label_key(event.call_type) in map(label_key, self.types))
            and (not self.recordings or any(_named(event.file, text) for text in self.recordings))
            and (not self.since or bool(start and start >= self.since))
            and (not self.before or bool(start and start < self.before))
            and not (self.unreviewed and call.decision)
        )

    def __str__(self) -> str:
        conditions = [
            self.min_score is not None and f"score at least {self.min_score:g}",
            self.max_score is not None and f"score at most {self.max_score:g}",
            bool(self.types) and f"type {' or '.join(self.types)}",
            bool(self.recordings) and f"in {' or '.join(self.recordings)}",
            self.since and f"from {clock.iso(self.since)}",
            self.before and f"before {clock.iso(self.before)}",
            self.unreviewed and "unreviewed",
        ]
        return ", ".join(text for text in conditions if isinstance(text, str))


@dataclass(frozen=True)
class Selection:
    """`bands` has the part's calls under each score floor. `sample` has the ids drawn from them."""

    shown: list[Call]
    bands: dict[float, list[Call]]
    sample: set[str]
    encounters_left_out: int

    @property
    def total(self) -> int:
        return sum(map(len, self.bands.values()))


def select(sites: Sequence[Site], part: Part, gap_s: float, everything: bool) -> Selection:
    """Decisions do not change the choice, so a report that is made again shows the same calls."""
    wanted = [[call for call in site.calls if part.holds(call)] for site in sites]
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
        best = [key for *_, key in ranked if key not in sample]
        chosen = sample.union(best[: MOST_SHOWN - len(sample)])
        calls = [call for call in calls if call.id in chosen]
        left_out = sum(chosen.isdisjoint(call.id for call in run) for run in runs)
    return Selection(calls, dict(sorted(bands.items())), sample, left_out)


def band_floor(call: Call) -> float:
    return BAND_FLOORS[bisect_right(BAND_FLOORS, call.score) - 1]


@cache
def _named(file: str, text: str) -> bool:
    path, wanted = (folded(name).replace("\\", "/") for name in (file, text))
    return wanted in path or fnmatch(Path(path).name, wanted)
