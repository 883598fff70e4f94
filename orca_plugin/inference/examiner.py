"""Gathering the evidence on events, from the second opinion and the minute before each."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from orca_integrations.annotations import Event
from orca_plugin.audio.reading import Audio, AudioFile
from orca_plugin.inference import bundled
from orca_plugin.inference.doubt import DOUBT_VERSION, Evidence, MinuteBefore, Opinion
from orca_plugin.inference.minute_before import blocks_of, minute_before, steps_before
from orca_plugin.inference.model import Model
from orca_plugin.inference.scoring import Grid, Scores, score_block
from orca_plugin.inference.second_opinion import SecondOpinion
from orca_plugin.vocabulary import is_killer_whale

# Applies a function to each item, on the engine's threads.
Map = Callable[[Callable[[Any], Any], Sequence[Any]], object]


class Examiner:
    """`context_model` tells what each minute before holds.

    That is the `detector`, or the bundled one for a user's own that knows no look-alikes.
    """

    def __init__(self, detector: Model, second_opinion: str | os.PathLike[str]) -> None:
        self.second_opinion = SecondOpinion(second_opinion)
        own = detector.sha256 != bundled.sha256(bundled.DETECTOR)
        self._own_detector = own and second_opinion == bundled.DETECTOR
        self._borrows = own and "look_alikes" not in detector.optional
        self.context_model = Model(bundled.DETECTOR, detector.device) if self._borrows else detector

    @property
    def version(self) -> list[object]:
        """What doubts depend on that changes with the program, and not by the user's choice."""
        return [DOUBT_VERSION, self._own_detector, self._borrows and self.context_model.sha256]

    def minutes(
        self,
        audio: Audio,
        events: Sequence[Event],
        scored: tuple[Grid, Scores, list[int]],
        map_: Map,
    ) -> list[MinuteBefore | None]:
        """The minute before each event that may be doubted.

        `scored` is the detector's grid, its scores and the channels that those are of.
        """
        model, (grid, scores, channels) = self.context_model, scored
        if self._borrows:
            hop = model.metadata.hop
            grid = Grid.along(audio.frames, audio.sample_rate, model, hop, hop)
        pauses = audio.pauses if isinstance(audio, AudioFile) else ()
        minutes: list[MinuteBefore | None] = [None] * len(events)
        for row, channel in enumerate(channels):
            wanted = {
                index: steps_before(event, grid, pauses)
                for index, event in enumerate(events)
                if event.channel == channel and is_killer_whale(event.label)
            }
            if self._borrows:
                scores = self._scored(audio, grid, channel, list(wanted.values()), map_)
            for index, steps in wanted.items():
                minutes[index] = minute_before(
                    model, grid, scores, 0 if self._borrows else row, steps
                )
        return minutes

    def evidence(self, event: Event, opinion: Opinion, before: MinuteBefore) -> Evidence:
        return Evidence(event.score or 0.0, opinion, before, self._own_detector)

    def _scored(
        self, audio: Audio, grid: Grid, channel: int, minutes: Sequence[slice], map_: Map
    ) -> Scores:
        """The context model's scores for some minutes of one channel."""
        model, scores = self.context_model, Scores.blank(1, len(grid))
        if audio.sample_rate >= model.metadata.lowest_sample_rate:
            map_(
                lambda steps: scores.put(steps, score_block(model, audio, grid, steps, [channel])),
                list(blocks_of(model, audio, grid, minutes)),
            )
        return scores
