"""The contours of the calls that a call-type model learnt from, which it keeps for naming."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from orca_integrations.annotations import Event
from orca_models.network import Network
from orca_models.training.plan import Plan
from orca_plugin.audio.reading import AudioFile
from orca_plugin.contours.shapes import SHAPE, shape_of
from orca_plugin.contours.tracer import Tracer
from orca_plugin.inference import bundled
from orca_plugin.inference.event_sound import EventSound
from orca_plugin.labelled.recording import AnnotatedRecording, Dataset, Span
from orca_plugin.naming.examples import Examples
from orca_plugin.naming.joining import read_examples, stored_examples
from orca_plugin.vocabulary import LONGEST_CALL_S, NOISE, OTHER_TYPE

_MOST = 500  # from one training


def contour_examples(plan: Plan, network: Network) -> str:
    """Empty unless the network is of our recipe, and there are examples of all its types."""
    if plan.recipe.pooling != "time" or (plan.start and not plan.start.examples):
        return ""
    labels, shapes, withheld = list[str](), list[np.void](), list(plan.withheld)
    if plan.start:
        earlier, _, held = read_examples(plan.start.examples)
        labels, shapes = earlier.labels, list(earlier.shapes)
        withheld += [name for name in held if name not in (*network.classes, *withheld)]
    for label, shape in _traced(_chosen(plan.training)):
        labels.append(label)
        shapes.append(shape)
    if {*network.classes, *withheld} - {*labels, NOISE, OTHER_TYPE}:
        return ""
    return stored_examples(Examples(labels, np.array(shapes, SHAPE)), network.outputs, withheld)


def _chosen(recordings: Dataset) -> list[tuple[AnnotatedRecording, Span]]:
    """It takes from each type and group in turn, so that rare ones are all kept."""
    calls = [(r, s) for r in recordings for s in r.spans if s.call_type and s.extent != "somewhere"]
    seen, turns = Counter[tuple[str, str]](), []
    for recording, span in calls:
        seen[span.call_type, recording.group] += 1
        turns.append(seen[span.call_type, recording.group])
    return [calls[i] for i in sorted(np.argsort(turns, kind="stable")[:_MOST].tolist())]


def _traced(calls: list[tuple[AnnotatedRecording, Span]]) -> Iterator[tuple[str, np.void]]:
    tracer = Tracer(bundled.CONTOURS)
    for path, own in groupby(calls, lambda call: call[0].path):
        with AudioFile(path) as audio:
            for recording, span in own:
                event = Event(span.start_s, span.end_s, channel=recording.channel)
                contour = tracer.contour(EventSound(audio, event), LONGEST_CALL_S)
                yield span.call_type, shape_of(contour.calls()[0])
