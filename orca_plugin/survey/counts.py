"""How much of a site's calls and effort falls in each period. Tables and charts both use this."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orca_plugin.presence import CONFIRMED, DOUBTFUL, LIKELY, RANKS, Flags
from orca_plugin.survey import periods
from orca_plugin.survey.periods import Periods
from orca_plugin.survey.site import Site

Integers = NDArray[np.int64]


class Counts(NamedTuple):
    """A call counts in the period in which it starts. `calls` are those that stand.

    Of those, some are `accepted`, some are `doubted`, and each has one of the three statuses.
    """

    effort_s: NDArray[np.float64]
    calls: Integers
    accepted: Integers
    rejected: Integers
    doubted: Integers
    confirmed: Integers
    likely: Integers
    doubtful: Integers

    @property
    def present(self) -> NDArray[np.float64]:
        """1 or 0. It is NaN without effort, and while only doubtful calls await review."""
        found = np.where(self.confirmed + self.likely, 1, np.where(self.doubtful, np.nan, 0))
        return np.where(self.effort_s, found, np.nan)

    @property
    def states(self) -> list[str]:
        """The best status in each period. Without calls it is `absent`, or else `unheard`."""
        cases = [self.effort_s == 0, self.confirmed > 0, self.likely > 0, self.doubtful > 0]
        return list(np.select(cases, ["unheard", CONFIRMED, LIKELY, DOUBTFUL], "absent").tolist())


def counts(site: Site, spans: Periods) -> Counts:
    rows = site.rows[site.between(spans.min(initial=np.inf), spans.max(initial=-np.inf))]
    places, standing = rows["start"].searchsorted(spans), ~rows["rejected"]

    def of(flags: Flags) -> Integers:
        return np.diff(np.cumulative_sum(flags, include_initial=True)[places]).ravel()

    return Counts(
        periods.seconds_in(spans, site.effort),
        *map(of, (standing, rows["accepted"], rows["rejected"], standing & (rows["doubt"] > 0))),
        *(of(rows["rank"] == RANKS[status]) for status in (CONFIRMED, LIKELY, DOUBTFUL)),
    )
