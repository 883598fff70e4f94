"""Keeping events from running across a pause of the recorder."""

import math
from collections.abc import Iterator
from itertools import pairwise

from orca_integrations.annotations import Pauses
from orca_plugin.inference.postprocessing import Series

_HARMLESS_S = 0.2  # a shorter pause moves no clock time by more than boxes are out anyway


def between_pauses(series: Series, pauses: Pauses) -> Iterator[Series]:
    """The scores of each stretch that was recorded in one go, cut to fit it.

    Cuts lie on whole milliseconds within the stretch, so that no table rounds a time across one.
    """
    cuts_ms = [
        1000 * place
        for (_, before), (place, skipped) in pairwise([(0.0, 0.0), *pauses])
        if abs(skipped - before) > _HARMLESS_S
    ]
    rate = series.sample_rate
    firsts = [0, *(math.ceil(math.ceil(cut) * rate / 1000) for cut in cuts_ms)]
    stops = [*(math.floor(cut) * rate // 1000 for cut in cuts_ms), 2**62]
    for first, stop in zip(firsts, stops, strict=True):
        steps = slice(series.ends.searchsorted(first, "right"), series.starts.searchsorted(stop))
        starts, ends = series.starts[steps].clip(first), series.ends[steps].clip(None, stop)
        yield Series(starts, ends, series.scores[steps], rate)
