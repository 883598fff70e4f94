"""The rule that says whether killer whales were present, from a site's calls.

They call in bouts, while a detector's mistakes come singly, or among others that are doubted. So
a call is judged by the minutes around it, however long its encounter is.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from orca_integrations.annotations import ACCEPTED, REJECTED, Event

Status = Literal["confirmed", "likely", "doubtful", "rejected"]
CONFIRMED: Status = "confirmed"
LIKELY: Status = "likely"
DOUBTFUL: Status = "doubtful"
STATUSES: tuple[Status, ...] = get_args(Status)  # the best first
RANKS = {status: rank for rank, status in enumerate(STATUSES)}

# A bout is undoubted calls within this time whose scores add up to this: two sure ones, or more.
BOUT_S, LEAST_SUM = 180.0, 1.8
# Past so many, each doubted or rejected call within this time, on either side, raises that sum by
# this. A real encounter has a few of its own, and unbroken song has far more.
FREE_DOUBTS, SURROUNDINGS_S, COST_OF_DOUBT = 12, 900.0, 0.12
# Where lone calls are common, a few fall together by chance. So each within this time raises the
# sum by this instead, if that comes to more, unless this many calls come within this time.
LONE_SURROUNDINGS_S, COST_OF_LONE_CALL = 3 * 3600.0, 0.08
QUICK_CALLS, QUICK_BOUT_S = 3, 30.0
# An undoubted call this near a bout belongs to it, if its score alone outweighs the doubts.
REACH_S = 300.0
# No call further away than this bears on a status.
HORIZON_S = LONE_SURROUNDINGS_S + REACH_S + 2 * BOUT_S

_ROUNDING = 1e-9

Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]


def statuses(events: Sequence[Event], starts: Iterable[float]) -> list[Status]:
    """The status of each call of one site. `starts` are in seconds on one clock, in any order.

    An accepted call is confirmed, and is a bout by itself. One with no score counts as 1.
    """
    decisions = np.array([event.decision or "" for event in events], str)
    found = ranks(
        np.fromiter(starts, float, len(events)),
        np.array([1 if event.score is None else event.score for event in events], float),
        np.array([bool(event.doubt) for event in events], bool),
        *(decisions == ACCEPTED, decisions == REJECTED),
    )
    return [STATUSES[rank] for rank in found.tolist()]


def ranks(
    times: Doubles, scores: Doubles, doubted: Flags, accepted: Flags, rejected: Flags
) -> NDArray[np.int8]:
    """The same for calls as arrays. A rank is a place in `STATUSES`."""
    suspect = rejected | (doubted & ~accepted)
    clear = np.flatnonzero(~suspect)[np.argsort(times[~suspect], kind="stable")]
    at, scores = times[clear], scores[clear]
    doubts = _count_near(at, np.sort(times[suspect]), SURROUNDINGS_S)
    costs = COST_OF_DOUBT * np.maximum(doubts - FREE_DOUBTS, 0)
    lone = at[_count_near(at, at, BOUT_S) == 1]
    chance = COST_OF_LONE_CALL * _count_near(at, lone, LONE_SURROUNDINGS_S)
    in_bout = accepted[clear] | _in_bouts(at, scores, QUICK_CALLS, QUICK_BOUT_S, LEAST_SUM + costs)
    in_bout |= _in_bouts(at, scores, 2, BOUT_S, LEAST_SUM + np.maximum(costs, chance))
    beside = (_count_near(at, at[in_bout], REACH_S) > 0) & (scores > costs)

    found = np.full(len(times), RANKS[DOUBTFUL], np.int8)
    found[clear[in_bout | beside]] = RANKS[LIKELY]
    found[accepted], found[rejected] = RANKS[CONFIRMED], RANKS["rejected"]
    return found


def best(found: Iterable[Status]) -> Status:
    """The status of an encounter, from those of its calls."""
    return min(found, key=STATUSES.index)


def present(found: Iterable[Status]) -> bool | None:
    """Whether they were present in a time with these calls. None awaits a review."""
    kinds = set(found)
    if CONFIRMED in kinds or LIKELY in kinds:
        return True
    return None if DOUBTFUL in kinds else False


def _count_near(times: Doubles, others: Doubles, reach_s: float) -> NDArray[np.intp]:
    return others.searchsorted(times + reach_s, "right") - others.searchsorted(times - reach_s)


def _in_bouts(
    times: Doubles, scores: Doubles, fewest: int, bout_s: float, least_sums: Doubles
) -> Flags:
    """Tries each call as the first of a bout."""
    firsts, stops = np.arange(len(times)), times.searchsorted(times + bout_s, "right")
    so_far = np.append(0, scores.cumsum())
    enough = so_far[stops] - so_far[firsts] >= least_sums - _ROUNDING
    begins = enough & (stops - firsts >= fewest)
    return np.maximum.accumulate(np.where(begins, stops, 0)) > firsts
