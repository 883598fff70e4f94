"""A recording's time, sorted by what is known of it."""

from collections.abc import Sequence

from orca_integrations.intervals import Interval, subtract, union, within
from orca_plugin.labelled.recording import AnnotatedRecording
from orca_plugin.vocabulary import IGNORE, KILLER_WHALE, NOISE, OTHER_ANIMAL

MARGIN_S = 0.5  # beside a call, where its echo or a loose box is no mistake


class GroundTruth:
    """Most attributes are sets of time. Only `analysed` time can be without calls.

    `call_free` is known to hold no call. `effort` is the same time if the recording was reviewed.
    Otherwise it is empty, because marked stretches are not a fair sample of a recording. `noise`,
    `other_animal` and `between` divide the effort that is not beside a call.

    `sample` has the calls that were marked without a detector's help. Only those show what a
    detector misses, or how well its boxes fit.
    """

    def __init__(self, recording: AnnotatedRecording, analysed: Sequence[Interval]) -> None:
        def marked(*labels: str) -> list[Interval]:
            return union((s.start_s, s.end_s) for s in recording.spans if s.label in labels)

        def sampled(*extents: str) -> list[Interval]:
            return union((s.start_s, s.end_s) for s in self.sample if s.extent in extents)

        self.calls = sorted(
            (span for span in recording.spans if span.label == KILLER_WHALE),
            key=lambda span: (span.start_s, span.end_s),
        )
        self.sample = [span for span in self.calls if span not in recording.detected]
        # A clip's call has no box, and the boxes that a person has judged are a detector's own.
        self.measures_boxes = not recording.is_clip and (
            recording.reviewed or bool(self.sample) or not (recording.judged or self.calls)
        )
        self.calling = marked(KILLER_WHALE)
        self.boxed = sampled("exact")
        self.audible = sampled("exact", "clip")
        self.ignored = marked(IGNORE)
        possible = marked(KILLER_WHALE, IGNORE)
        analysed = within(analysed, [(0, recording.duration_s)])
        known = analysed if recording.reviewed else within(marked(NOISE, OTHER_ANIMAL), analysed)
        self.call_free = subtract(known, possible)
        self.effort = self.call_free if recording.reviewed else []
        clear = subtract(self.effort, ((a - MARGIN_S, b + MARGIN_S) for a, b in possible))
        self.other_animal = within(clear, marked(OTHER_ANIMAL))
        rest = subtract(clear, self.other_animal)
        self.noise = within(rest, marked(NOISE)) if possible else rest
        self.between = subtract(rest, self.noise)
