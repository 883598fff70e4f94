"""The second stage: tracing each event's first call, and naming its type."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from orca_integrations.annotations import Event
from orca_integrations.errors import UsageError
from orca_plugin.contours.measurements import Measurements, measure
from orca_plugin.contours.shapes import SHAPE, Shapes, shape_of
from orca_plugin.contours.tracer import Tracer
from orca_plugin.inference.classification import classify
from orca_plugin.inference.event_sound import EventSound
from orca_plugin.inference.model import Model, misplaced
from orca_plugin.naming.catalogue import Catalogue
from orca_plugin.naming.joining import Joining
from orca_plugin.naming.name import Name, Trace
from orca_plugin.vocabulary import LONGEST_CALL_S, OTHER_TYPE

CATALOGUE = "catalogue"
# Raise this when the same models and catalogue would give other traces or names.
NAMING_VERSION = 1
TIGHT_S = 2.6  # as much is traced of an event that begins where its call does

Named = tuple[Event, Trace | None]


class Namer:
    """A catalogue's names take the place of the model's. `tight` events begin where a call does."""

    def __init__(
        self,
        call_model: Model | None = None,
        tracer: Tracer | None = None,
        catalogue: str | os.PathLike[str] | None = None,
        tight: bool = True,
    ) -> None:
        # A detector of several classes, as ANIMAL-SPOT's are, can name calls too.
        about = call_model.metadata if call_model else None
        if call_model and about and about.task != "call-types" and len(about.classes) == 2:
            raise misplaced(call_model)
        if catalogue and not tracer:
            raise UsageError("A catalogue is matched by contours. Leave --contour-model none out.")
        self.call_model, self.tracer, self._tight = call_model, tracer, tight
        self._joining = call_model and Joining(call_model)
        self.catalogue = Catalogue(Path(catalogue), tracer) if catalogue and tracer else None

    @property
    def models(self) -> list[Model]:
        return list(filter(None, [self.call_model, self.tracer.model if self.tracer else None]))

    @property
    def types(self) -> Sequence[str]:
        """The names that it can give, besides `other`."""
        naming = self.catalogue or self._joining
        return naming.types if naming else ()

    @property
    def notes(self) -> list[str]:
        return self.catalogue.notes if self.catalogue else []

    @property
    def description(self) -> dict[str, str]:
        return {
            "call_model": self.call_model.name if self.call_model else "none",
            "contour_model": self.tracer.model.name if self.tracer else "none",
            "catalogue": str(self.catalogue.folder) if self.catalogue else "none",
        }

    @property
    def recipe(self) -> dict[str, object]:
        return {
            "call model": self.call_model and self.call_model.sha256,
            "contour model": self.tracer and self.tracer.model.sha256,
            CATALOGUE: self.catalogue and self.catalogue.digest,
            "version of naming": NAMING_VERSION,
        }

    def named(self, sounds: Sequence[EventSound]) -> list[Named]:
        """Up to `classification.BATCH` events of one sound, each with its type and its trace."""
        events, traced = [sound.event for sound in sounds], list(map(self._traced, sounds))
        shapes = np.array([shape for shape, _ in traced], SHAPE)
        names = self._by_model(sounds, shapes)
        traces = [Trace(*both, name) for both, name in zip(traced, names, strict=True)]
        pairs = zip(self.renamed(events, traces), traces, strict=True)
        return [(event, trace if self.tracer else None) for event, trace in pairs]

    def renamed(self, events: Sequence[Event], traces: Sequence[Trace]) -> list[Event]:
        """The events with the names that follow from their traces."""
        names = [trace.name for trace in traces]
        if self.catalogue:
            names = self.catalogue.names(events, np.array([t.shape for t in traces], SHAPE))
        return [name.given_to(event) for name, event in zip(names, events, strict=True)]

    def _traced(self, sound: EventSound) -> tuple[np.void, Measurements]:
        tracer = self.tracer
        if not tracer or sound.audio.sample_rate < tracer.model.metadata.lowest_sample_rate:
            return np.zeros(1, SHAPE)[0], Measurements()
        call = tracer.contour(sound, TIGHT_S if self._tight else LONGEST_CALL_S).calls()[0]
        return shape_of(call), measure(call, sound)

    def _by_model(self, sounds: Sequence[EventSound], shapes: Shapes) -> list[Name]:
        if not ((model := self.call_model) and self._joining):
            return [Name()] * len(sounds)
        if sounds[0].audio.sample_rate < model.metadata.lowest_sample_rate:
            return [Name(OTHER_TYPE)] * len(sounds)
        outputs = classify(model, sounds, self._tight)
        return self._joining.names([sound.event for sound in sounds], outputs, shapes)
