"""Whether a detector is right about the hours and days in which killer whales were at a site."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from orca_integrations.clock import EPOCH
from orca_plugin.evaluation.metrics import Counts, Metric
from orca_plugin.evaluation.predictions import Prediction
from orca_plugin.labelled.recording import Timing

_HOUR_S = 3600
_Key = tuple[str, date, float | None]  # a site, a day, and the start of an hour or else None


@dataclass
class _Period:
    called: bool = False
    flagged: bool = False
    reviewed: bool = True
    uncertain: bool = False


def shows_presence(prediction: Prediction) -> bool:
    """A detector's own events cannot show which hours it has missed, and a clip has no hour."""
    recording = prediction.recording
    return not recording.is_clip and (recording.reviewed or bool(prediction.truth.sample))


def count_presence(predictions: Sequence[Prediction]) -> Iterator[tuple[str, Counts]]:
    """The counts of each site-hour and site-day. Their group is the site's day."""
    periods: dict[_Key, _Period] = defaultdict(_Period)
    for prediction in filter(shows_presence, predictions):
        recording, truth = prediction.recording, prediction.truth
        if not (timing := recording.timing):
            continue
        for key in _keys(timing, 0, recording.duration_s):
            periods[key].reviewed &= recording.reviewed
        for start, end in truth.ignored:
            for key in _keys(timing, start, end):
                periods[key].uncertain = True
        # As in the tables of `report`, a call or an event counts where it starts.
        for call in truth.sample:
            end = call.end_s if call.extent == "somewhere" else call.start_s
            for key in _keys(timing, call.start_s, end):
                periods[key].called = True
        for event in prediction.events:
            for key in _keys(timing, event.start_s, event.start_s):
                periods[key].flagged = True
    for (site, day, hour), period in periods.items():
        precision, recall = Metric.HOUR_PRECISION, Metric.HOUR_RECALL
        if hour is None:
            precision, recall = Metric.DAY_PRECISION, Metric.DAY_RECALL
        right = period.called and period.flagged
        counts: Counts = {recall: (right, period.called)}
        if period.reviewed and (period.called or not period.uncertain):
            counts[precision] = right, period.flagged
        yield f"{site} {day}", counts


def _keys(timing: Timing, start_s: float, end_s: float) -> Iterator[_Key]:
    """The hours and days that a stretch of a recording, or a moment in it, lies in."""
    for start, end in timing.recording.on_the_clock(start_s, max(end_s, start_s + 0.001)):
        while start < end:
            local = (EPOCH + timedelta(seconds=start)).astimezone(timing.zone)
            hour = local.replace(minute=0, second=0, microsecond=0).timestamp()
            yield timing.site, local.date(), hour
            yield timing.site, local.date(), None
            start = hour + _HOUR_S
