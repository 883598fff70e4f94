"""Parting a site's calls into encounters."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orca_plugin import presence
from orca_plugin.presence import Flags
from orca_plugin.survey.site import UNTIMED_S, Indices, Site
from orca_plugin.vocabulary import ENCOUNTER_GAP_S

LONGEST_OFF_S = 4 * 3600  # a longer break is no part of a duty cycle
_SHORTEST_OFF_S = 10  # a shorter one is a slip between files
_LIKE = 0.1  # the share by which the breaks of one duty cycle may differ


class Encounters(NamedTuple):
    """`calls` are indices into a site's rows. Each encounter begins at one of `firsts` there."""

    site: Site
    calls: Indices
    firsts: Indices

    def each(self) -> list[Indices]:
        return np.split(self.calls, self.firsts[1:]) if len(self.calls) else []

    def reduced(self, how: np.ufunc, column: str) -> NDArray[np.float64]:
        """A value for each encounter, from a column of its calls."""
        return np.asarray(how.reduceat(self.site.rows[column][self.calls], self.firsts))

    @property
    def sizes(self) -> Indices:
        return np.diff(self.firsts, append=len(self.calls))

    @property
    def statuses(self) -> list[presence.Status]:
        """Each has the best of its calls'."""
        return [presence.STATUSES[rank] for rank in self.reduced(np.minimum, "rank").tolist()]


def encounters(site: Site, gap_s: float | None, chosen: Flags | None = None) -> Encounters:
    """Parts the calls that stand, or the `chosen` ones, at pauses over `gap_s`.

    By default the gap is half an hour, plus the off time of any duty cycle. Recordings with no
    clock time share no encounter.
    """
    calls = np.flatnonzero(site.standing if chosen is None else chosen)
    if not len(calls):
        return Encounters(site, calls, calls)
    starts, owners = site.rows["start"][calls], site.rows["owner"][calls]
    ends = np.maximum.accumulate(site.rows["end"][calls])[:-1]
    parted = starts[1:] - ends > (ENCOUNTER_GAP_S if gap_s is None else gap_s)
    if gap_s is None:
        since, until = ends[parted], starts[1:][parted]
        parted[parted] = until - since > ENCOUNTER_GAP_S + _off_times(site, since, until)
    parted |= (starts[1:] >= UNTIMED_S) & (np.diff(owners) != 0)
    return Encounters(site, calls, np.flatnonzero(np.append(True, parted)))


def duty_cycle_breaks(site: Site) -> NDArray[np.float64]:
    """[breaks, 2]: those in the effort that are as long as the one before or after."""
    breaks = site.effort.ravel()[1:-1].reshape(-1, 2)
    breaks = breaks[np.diff(breaks).ravel() >= _SHORTEST_OFF_S]
    lengths = np.diff(breaks).ravel()
    like_next = np.abs(np.diff(lengths)) <= _LIKE * lengths[1:]
    regular = (np.append(like_next, False) | np.append(False, like_next))[: len(lengths)]
    return np.asarray(breaks[regular & (lengths <= LONGEST_OFF_S)])


def _off_times(
    site: Site, since: NDArray[np.float64], until: NDArray[np.float64]
) -> NDArray[np.float64]:
    """The length of the duty cycle's first break in each pause, or 0."""
    breaks = np.append(duty_cycle_breaks(site), [[2 * UNTIMED_S] * 2], 0)
    first = breaks[breaks[:-1, 1].searchsorted(since, "right")]
    return np.where(first[:, 0] < until, first[:, 1] - first[:, 0], 0)


def status_counts(sites: Iterable[Site], gap_s: float | None) -> dict[presence.Status, int]:
    """How many encounters there are of each status, the best first."""
    found = Counter(status for site in sites for status in encounters(site, gap_s).statuses)
    return {status: found[status] for status in presence.STATUSES if found[status]}
