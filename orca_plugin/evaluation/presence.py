"""Whether a detector is right about the hours and days in which killer whales were at a site."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from orca_integrations.annotations import Event, merge_channels
from orca_integrations.clock import EPOCH
from orca_plugin import presence
from orca_plugin.evaluation.metrics import Counts, Metric
from orca_plugin.evaluation.predictions import Prediction
from orca_plugin.labelled.recording import Timing

_HOUR_S = 3600
_Key = tuple[str, date, float | None]  # a site, a day, and the start of an hour or else None


@dataclass
class _Period:
    called: bool = False
    statuses: list[presence.Status] = field(default_factory=list)
    reviewed: bool = True
    uncertain: bool = False


def shows_presence(prediction: Prediction) -> bool:
    """A detector's own events cannot show which hours it has missed, and a clip has no hour."""
    recording = prediction.recording
    return not recording.is_clip and (recording.reviewed or bool(prediction.truth.sample))


def count_presence(predictions: Sequence[Prediction]) -> Iterator[tuple[str, Counts]]:
    """The counts of each site-hour and site-day. Their group is the site's day."""
    periods: dict[_Key, _Period] = defaultdict(_Period)
    shown = list(filter(shows_presence, predictions))
    for prediction in shown:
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
    for timing, event, status in _judged_calls(shown):
        for key in _keys(timing, event.start_s, event.start_s):
            periods[key].statuses.append(status)
    with_doubted = any(prediction.with_doubted for prediction in shown)
    for (site, day, hour), period in periods.items():
        precision, recall = Metric.HOUR_PRECISION, Metric.HOUR_RECALL
        if hour is None:
            precision, recall = Metric.DAY_PRECISION, Metric.DAY_RECALL
        flagged = bool(period.statuses if with_doubted else presence.present(period.statuses))
        right = period.called and flagged
        counts: Counts = {recall: (right, period.called)}
        if period.reviewed and (period.called or not period.uncertain):
            counts[precision] = right, flagged
        yield f"{site} {day}", counts


def _judged_calls(
    predictions: Sequence[Prediction],
) -> Iterator[tuple[Timing, Event, presence.Status]]:
    """Each call with the status that `report` would give it before any review."""
    timings: dict[str, Timing] = {}
    sites: dict[str, list[Event]] = defaultdict(list)
    # Another tool's scores may be on a scale that the rule does not know.
    scaled = all(0 <= (event.score or 0) <= 1 for p in predictions for event in p.events)
    for prediction in predictions:
        if timing := (recording := prediction.recording).timing:
            timings[file := str(recording.path)] = timing
            sites[timing.site] += (
                replace(
                    event,
                    file=file,
                    channel=recording.channel,
                    score=event.score if scaled else None,
                    start_utc=timing.recording.utc_at(event.start_s),
                    decision=None,
                )
                for event in prediction.events
            )
    for events in sites.values():
        calls = [call for call in merge_channels(events) if call.start_utc]
        starts = (call.start_utc.timestamp() for call in calls if call.start_utc)
        for call, status in zip(calls, presence.statuses(calls, starts), strict=True):
            yield timings[call.file], call, status


def _keys(timing: Timing, start_s: float, end_s: float) -> Iterator[_Key]:
    """The hours and days that a stretch of a recording, or a moment in it, lies in."""
    for start, end in timing.recording.on_the_clock(start_s, max(end_s, start_s + 0.001)):
        while start < end:
            local = (EPOCH + timedelta(seconds=start)).astimezone(timing.zone)
            hour = local.replace(minute=0, second=0, microsecond=0).timestamp()
            yield timing.site, local.date(), hour
            yield timing.site, local.date(), None
            start = hour + _HOUR_S
