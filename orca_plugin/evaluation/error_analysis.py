"""A detector's mistakes, worst first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from orca_integrations.annotations import Event
from orca_integrations.intervals import touches
from orca_plugin.evaluation.counting import CallOutcome, is_false
from orca_plugin.evaluation.predictions import Prediction
from orca_plugin.results.verdicts import index_of, span_of

FALSE, MISSED, MISNAMED = "false event", "missed call", "wrong type"


def errors(predictions: Sequence[Prediction]) -> dict[str, list[Event]]:
    """The surest false events and wrong types, and the missed calls that scored lowest."""
    false, misnamed = [], []
    missed = [event for prediction in predictions for event in _missed(prediction)]
    for prediction in predictions:
        false += [
            _placed(event, prediction, FALSE)
            for event in prediction.counted
            if is_false((event.start_s, event.end_s), prediction.truth)
        ]
        misnamed += [
            _placed(call.named_by, prediction, MISNAMED, call.span.call_type)
            for call in prediction.calls
            if call.named_by and call.span.call_type not in ("", call.name)
        ]
    return {
        FALSE: sorted(false, key=lambda event: (-(event.score or 0), -event.duration_s)),
        MISSED: sorted(missed, key=lambda event: (event.score or 0, -event.duration_s)),
        MISNAMED: sorted(misnamed, key=lambda event: -(event.call_type_score or 0)),
    }


def annotated_type(error: Event) -> str:
    return error.extra["annotated_type"] if error.extra else ""


def _placed(event: Event, prediction: Prediction, kind: str, call_type: str = "") -> Event:
    recording, extra = (
        prediction.recording,
        {"annotated_type": call_type, "site": prediction.recording.site},
    )
    file = str(recording.path.absolute())
    return replace(
        event, label=kind, file=file, channel=recording.channel, extra=extra, sequence_s=None
    )


def _missed(prediction: Prediction) -> Iterator[Event]:
    """A call that was found, but doubted, has that doubt."""
    events_at = index_of(prediction.events).at
    for call in prediction.calls:
        if not call.found:
            span = call.span.start_s, call.span.end_s
            doubts = (e.doubt for e in events_at(span) if touches(span_of(e), [span]))
            event = Event(*span, score=_peak(prediction, call), doubt=next(doubts, ""))
            yield _placed(event, prediction, MISSED, call.span.call_type)


def _peak(prediction: Prediction, call: CallOutcome) -> float | None:
    """The best score of the windows on a call."""
    if prediction.scores is None:
        return None
    starts, ends, scores, rate = prediction.scores
    first = ends.searchsorted(int(call.span.start_s * rate), "right")
    met = scores[first : starts.searchsorted(int(call.span.end_s * rate))]
    met = met[np.isfinite(met)]
    return round(float(met.max()), 3) if len(met) else None
