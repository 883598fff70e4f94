"""The random sample from which precision is estimated, and which calls a report shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orca_integrations.filters import Test
from orca_integrations.memo import Memo
from orca_plugin import presence
from orca_plugin.presence import LIKELY, RANKS, Flags
from orca_plugin.results.records import Record
from orca_plugin.results.verdicts import index_of, span_of
from orca_plugin.survey.encounters import encounters
from orca_plugin.survey.site import Call, Indices, Site

MOST_SHOWN = 500
BEST_OF_ENCOUNTER = 3
SAMPLE_OF_BAND = 30
BAND_FLOORS = np.array([0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])


@dataclass(frozen=True)
class Sample:
    """`shown` are some of the `total` calls that were asked for. `random` has the sample's ids."""

    shown: list[Call]
    total: int
    random: set[str]
    encounters_left_out: int


def band_of(scores: Any) -> Any:
    """The place of each score's band. A call that a person added has no score, and gets -1."""
    return BAND_FLOORS.searchsorted(np.nan_to_num(scores, nan=-1), "right") - 1


def random_sample(sites: Sequence[Site], chosen: Sequence[Flags] | None = None) -> list[Flags]:
    """For each site, which calls are drawn from the bands of scores. No decision changes that."""
    bands = _column(sites, "score", band_of)
    if chosen:
        bands[~np.concatenate(chosen)] = -1
    lots = np.concatenate([site.lots(np.arange(len(site.rows))) for site in sites])
    drawn = np.zeros(len(bands), bool)
    for band in range(len(BAND_FLOORS)):
        if len(own := np.flatnonzero(bands == band)) > SAMPLE_OF_BAND:
            own = own[np.argpartition(lots[own], SAMPLE_OF_BAND)[:SAMPLE_OF_BAND]]
        drawn[own] = True
    return np.split(drawn, np.cumsum([len(site.rows) for site in sites])[:-1])


def tallies(sites: Sequence[Site], threshold: float) -> list[dict[str, Any]]:
    """For each band of the whole run: its calls, its reviewed ones and its accepted ones.

    They are counted in `all` of it, and in its `sample`. No floor is below the run's threshold.
    """
    bands, drawn = _column(sites, "score", band_of), np.concatenate(random_sample(sites))
    accepted = _column(sites, "accepted")
    reviewed = accepted | (_column(sites, "rejected") & ~_column(sites, "recheck"))

    def tally(own: Flags) -> list[int]:
        return [int(np.count_nonzero(own & flags)) for flags in (own, reviewed, accepted)]

    return [
        {
            "band": band,
            "floor": max(floor, threshold),
            "all": tally(own),
            "sample": tally(own & drawn),
        }
        for band, floor in enumerate(BAND_FLOORS.tolist())
        if (own := bands == band).any()
    ]


def draw(sites: Sequence[Site], test: Test | None, gap_s: float | None, everything: bool) -> Sample:
    """Decisions do not change the choice, so a report that is made again shows the same calls.

    The exceptions are calls that must be looked at again, which come before the best.
    """
    wanted = [_wanted(site, test) for site in sites]
    shown, total, left_out = wanted, sum(int(own.sum()) for own in wanted), 0
    if not everything and total > MOST_SHOWN:
        shown, again, ranked = random_sample(sites, wanted), [], []
        for number, (site, own) in enumerate(zip(sites, wanted, strict=True)):
            urgent = own & (site.rows["recheck"] | site.rows["disputed"])
            again += [(number, index) for index in np.flatnonzero(urgent).tolist()]
            ranked += [(merit, number, index) for merit, index in _best(site, own, gap_s)]
        room = MOST_SHOWN - sum(int(own.sum()) for own in shown)
        for number, index in [*again[: MOST_SHOWN // 4], *(entry[1:] for entry in sorted(ranked))]:
            if room > 0 and not shown[number][index]:
                shown[number][index], room = True, room - 1
        for site, own, seen in zip(sites, wanted, shown, strict=True):
            left_out += sum(not seen[run].any() for run in encounters(site, gap_s, own).each())
    calls, random = [], set()
    for site, own, drawn in zip(sites, shown, random_sample(sites), strict=True):
        for index in np.flatnonzero(own).tolist():
            calls.append(call := site.call(index))
            random.update([call.id] if drawn[index] else [])
    return Sample(calls, total, random, left_out)


def _column(sites: Sequence[Site], name: str, change: Any = np.asarray) -> NDArray[Any]:
    return np.concatenate([change(site.rows[name]) for site in sites])


def _wanted(site: Site, test: Test | None) -> Flags:
    if not test:
        return np.ones(len(site.rows), bool)
    pairs = zip(site.events, site.rows["recheck"].tolist(), strict=True)
    return np.array([test(replace(e, decision=None) if again else e) for e, again in pairs], bool)


def _best(site: Site, wanted: Flags, gap_s: float | None) -> Iterator[tuple[tuple[Any, ...], int]]:
    """The best few calls of each encounter, each with what puts it before another."""
    doubted, scores = _doubted_before_review(site), np.nan_to_num(site.rows["score"])
    undecided = np.zeros(len(scores), bool)
    ranks = presence.ranks(site.rows["start"], scores, doubted, undecided, undecided)
    unlikely = ranks != RANKS[LIKELY]
    # Days of doubted events can join many likely encounters into one, and each is to be seen.
    parts: list[Indices] = encounters(site, gap_s, wanted & ~unlikely).each()
    parts += (run for run in encounters(site, gap_s, wanted).each() if unlikely[run].all())
    for part in parts:
        best = part[np.lexsort([-scores[part], doubted[part]])[:BEST_OF_ENCOUNTER]]
        for place, i in enumerate(best.tolist()):
            yield (place, bool(unlikely[i]), bool(doubted[i]), -float(scores[i])), i


def _doubted_before_review(site: Site) -> Flags:
    """Accepting a call ends its doubt, so the record is asked what it had."""
    doubted, records = site.rows["doubt"] > 0, dict[str, Record]()
    found = Memo(lambda key: index_of(records[key].analysis.events))
    for index in np.flatnonzero(site.rows["accepted"]).tolist():
        call = site.call(index)
        records[call.record.key] = call.record
        under = found[call.record.key].at(span_of(call.event))
        doubted[index] = bool(under) and all(event.doubt for event in under)
    return np.asarray(doubted)
