"""A lesson: what was learnt from decisions, and what it does to events."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_plugin.audio.reading import Floats
from orca_plugin.finding import Finding
from orca_plugin.learning.features import Features, compact, directions

FORMAT_VERSION = 1
DOUBT = "resembles rejected sounds"

# A lesson gives each event one of these marks.
DOUBTED, CLEARED, LEFT, UNHEARD = "d", "c", ".", "?"


@dataclass(frozen=True)
class Probe:
    """A linear test of whether an event resembles some examples."""

    weights: list[float]
    bias: float

    @cached_property
    def _weights(self) -> Floats:
        return np.array(self.weights, np.float32)

    def fires(self, rows: Floats) -> NDArray[np.bool_]:
        return np.asarray(rows @ self._weights + self.bias > 0)


@dataclass(frozen=True)
class Lesson:
    """`features` is the version of the features that its probes take."""

    features: str
    doubting: Probe | None
    clearing: Probe | None

    def marks(self, features: Features) -> str:
        """A mark for each event. One that resembles both kinds of example is doubted."""
        if not features.size:  # the second opinion cannot hear such a recording
            return LEFT * len(features)
        heard, marks = features.any(1), np.full(len(features), UNHEARD)
        marks[heard], rows = LEFT, directions(features)
        for probe, mark in ((self.clearing, CLEARED), (self.doubting, DOUBTED)):
            if probe:
                marks[heard & probe.fires(rows)] = mark
        return "".join(marks.tolist())

    def applied(self, findings: Sequence[Finding]) -> list[Event]:
        marks = self.marks(compact([finding.features for finding in findings]))
        return [marked(finding.event, mark) for finding, mark in zip(findings, marks, strict=True)]

    def to_json(self) -> str:
        return json.dumps({"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises ValueError if the file is damaged."""
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path} was written by a newer orca-plugin. Upgrade to read it.")
            doubting, clearing = (
                Probe(list(map(float, probe["weights"])), float(probe["bias"])) if probe else None
                for probe in (stored["doubting"], stored["clearing"])
            )
            return cls(str(stored["features"]), doubting, clearing)
        except (KeyError, TypeError) as error:
            raise ValueError(error) from error


def doubt_after(doubt: str, mark: str) -> str:
    """A doubt that an event has already says more than ours, so it stays."""
    return "" if mark == CLEARED else doubt or DOUBT * (mark == DOUBTED)


def marked(event: Event, mark: str) -> Event:
    doubt = doubt_after(event.doubt, mark)
    return event if doubt == event.doubt else replace(event, doubt=doubt)
