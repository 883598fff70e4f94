"""A track's time, sorted by what is known of it."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from orca_plugin.intervals import Interval, subtract, union
from orca_plugin.labelled.track import IGNORE, KILLER_WHALE, NOISE, OTHER_ANIMAL, Track

MARGIN_S = 0.5  # beside a call, where its echo or a loose box is no mistake


class Truth:
    """Each attribute but `calls` is a set of time. Only `analysed` time can be without calls.

    `call_free` is known to hold no call. `effort` is the same in a reviewed track and empty in any
    other, whose marked stretches are no fair sample of its time. `noise`, `other_animal` and
    `between` divide the effort that is not beside a call.
    """

    def __init__(self, track: Track, analysed: Sequence[Interval]) -> None:
        def marked(*labels: str, extents: Sequence[str] = ()) -> list[Interval]:
            return union(
                (span.start_s, span.end_s)
                for span in track.spans
                if span.label in labels and (not extents or span.extent in extents)
            )

        self.calls = sorted(
            (span for span in track.spans if span.label == KILLER_WHALE),
            key=lambda span: (span.start_s, span.end_s),
        )
        self.calling = marked(KILLER_WHALE)
        self.boxed = marked(KILLER_WHALE, extents=["exact"])
        self.audible = marked(KILLER_WHALE, extents=["exact", "clip"])
        self.ignored = marked(IGNORE)
        possible = marked(KILLER_WHALE, IGNORE)
        known = analysed if track.reviewed else within(marked(NOISE, OTHER_ANIMAL), analysed)
        self.call_free = subtract(known, possible)
        self.effort = self.call_free if track.reviewed else []
        clear = subtract(self.effort, ((a - MARGIN_S, b + MARGIN_S) for a, b in possible))
        self.other_animal = within(clear, marked(OTHER_ANIMAL))
        rest = subtract(clear, self.other_animal)
        self.noise = within(rest, marked(NOISE)) if possible else rest
        self.between = subtract(rest, self.noise)


def within(time: Iterable[Interval], bounds: Iterable[Interval]) -> list[Interval]:
    time = union(time)
    return subtract(time, subtract(time, bounds))


def touches(box: Interval, time: Sequence[Interval]) -> bool:
    """Whether a box overlaps a set of time. One that only meets its edge does not."""
    index = bisect_right(time, box[0], key=lambda interval: interval[1])
    return index < len(time) and time[index][0] < box[1]
