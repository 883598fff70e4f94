"""A detector's mistakes, worst first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from orca_integrations.annotations import Event
from orca_plugin.evaluation.counting import Call, is_false
from orca_plugin.evaluation.predictions import Trial

FALSE, MISSED, MISNAMED = "false event", "missed call", "wrong type"


def mistakes(trials: Sequence[Trial]) -> dict[str, list[Event]]:
    """The surest false events and wrong types, and the missed calls that scored lowest."""
    false, misnamed = [], []
    missed = [event for trial in trials for event in _missed(trial)]
    for trial in trials:
        false += [
            _placed(event, trial, FALSE)
            for event in trial.events
            if is_false((event.start_s, event.end_s), trial.truth)
        ]
        misnamed += [
            _placed(call.named_by, trial, MISNAMED, call.span.call_type)
            for call in trial.calls
            if call.named_by and call.span.call_type not in ("", call.name)
        ]
    return {
        FALSE: sorted(false, key=lambda event: (-(event.score or 0), -event.duration_s)),
        MISSED: sorted(missed, key=lambda event: (event.score or 0, -event.duration_s)),
        MISNAMED: sorted(misnamed, key=lambda event: -(event.call_type_score or 0)),
    }


def annotated_type(mistake: Event) -> str:
    return mistake.extra["annotated_type"] if mistake.extra else ""


def _placed(event: Event, trial: Trial, kind: str, call_type: str = "") -> Event:
    track, extra = trial.track, {"annotated_type": call_type, "site": trial.track.site}
    file = str(track.path.absolute())
    return replace(
        event, label=kind, file=file, channel=track.channel, extra=extra, sequence_s=None
    )


def _missed(trial: Trial) -> Iterator[Event]:
    for call in trial.calls:
        if not call.found:
            event = Event(call.span.start_s, call.span.end_s, score=_peak(trial, call))
            yield _placed(event, trial, MISSED, call.span.call_type)


def _peak(trial: Trial, call: Call) -> float | None:
    """The best score of the windows on a call."""
    if trial.scores is None:
        return None
    starts, ends, scores, rate = trial.scores
    first = ends.searchsorted(int(call.span.start_s * rate), "right")
    met = scores[first : starts.searchsorted(int(call.span.end_s * rate))]
    met = met[np.isfinite(met)]
    return round(float(met.max()), 3) if len(met) else None
