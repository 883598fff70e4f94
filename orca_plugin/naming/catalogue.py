"""A user's catalogue: example clips in a folder for each type, after which calls are named."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.notes import Caution, counted, listed
from orca_plugin.audio.reading import Floats
from orca_plugin.contours.shapes import SHAPE, Shapes
from orca_plugin.contours.tracer import Tracer
from orca_plugin.naming.clips import digest_of, find_clips, read_clips
from orca_plugin.naming.examples import Examples
from orca_plugin.naming.name import Name, softmax
from orca_plugin.vocabulary import OTHER_TYPE

# A logit is the closeness times the first of these. The second is the closeness of `other`.
# `benchmarks/catalogue.py` fits them.
CALIBRATION = 18.7, 0.48
THRESHOLD = 0.5
_MOST_LISTED = 10


class Catalogue:
    """A type has its folder's name. Clips in a folder named `other` are calls not to be named.

    `digest` changes with any clip or name.
    """

    def __init__(self, folder: Path, tracer: Tracer) -> None:
        self.folder, self.notes = folder, list[str]()
        clips = read_clips(folder, find_clips(folder, self.notes), tracer, self.notes)
        if not any(clip.label != OTHER_TYPE for clip in clips):
            why = "".join(f"\n{note}" for note in self.notes)
            raise InputError(
                f"{folder} has no example of a call. Put each type's clips in a folder of its "
                f"own, as in {folder / 'N01' / 'first.wav'}.{why}"
            )
        described = sorted((clip.label, clip.digest) for clip in clips)
        self._digests = {clip.digest for clip in clips}
        self.digest = hashlib.sha256(ascii(described).encode()).hexdigest()
        self._examples = Examples(
            [c.label for c in clips], np.array([c.shape for c in clips], SHAPE)
        )
        self.types = [name for name in self._examples.types if name != OTHER_TYPE]
        self._columns = [self._examples.types.index(name) for name in self.types]
        self.notes[:0] = [
            f"The catalogue has {counted(len(clips), 'example')} of "
            f"{counted(len(self.types), 'type')}: {listed(self.types, 20)}."
        ]
        self.notes += _capped(list(self._on_misfits([clip.name for clip in clips])))

    def holds(self, path: Path) -> bool:
        """Whether a file is one of the examples, or a copy of one."""
        return digest_of(path) in self._digests

    def names(self, events: Sequence[Event], shapes: Shapes) -> list[Name]:
        chances = chances_of(self._examples.closeness(shapes))[:, self._columns]
        return [
            Name.chosen(event, self.types, own, THRESHOLD) if steps else Name(OTHER_TYPE)
            for event, own, steps in zip(events, chances, shapes["steps"], strict=True)
        ]

    def _on_misfits(self, names: Sequence[str]) -> Iterator[str]:
        """A type's only example is a misfit if it would be given another type's name."""
        examples = self._examples
        closeness = examples.closeness_to_the_rest()
        rows = zip(names, examples.labels, closeness, chances_of(closeness), strict=True)
        for name, label, close, chances in rows:
            nearest = examples.types[close.argmax()]
            if np.isfinite(close[examples.types.index(label)]):
                if nearest != label:
                    yield f"{name} resembles {nearest} more than the other examples of {label}."
            elif chances.max() >= THRESHOLD:
                yield f"{name}, the only example of {label}, is much like {nearest}."


def chances_of(closeness: Floats, calibration: Sequence[float] = CALIBRATION) -> Floats:
    """The chance of each type. What is left over is that of a type with no examples."""
    sharpness, other = calibration
    logits = np.column_stack([closeness, np.full(len(closeness), other)]) * sharpness
    return softmax(logits)[:, :-1]


def _capped(lines: Sequence[str]) -> list[str]:
    more = len(lines) - _MOST_LISTED
    rest = [f"There are {more} more such examples."] if more > 0 else []
    return [Caution(line) for line in (*lines[:_MOST_LISTED], *rest)]
