"""A result folder's calls with their shapes, and the search for those like a given one."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError, UsageError
from orca_integrations.filters import Filter
from orca_integrations.notes import Caution, counted, listed, log_notes
from orca_integrations.options import PathLike, paths_in
from orca_plugin.audio.reading import AudioFile, why_unreadable
from orca_plugin.contours.shapes import SHAPE, Shapes, shape_of
from orca_plugin.contours.tracer import Tracer
from orca_plugin.engine import Engine, Settings
from orca_plugin.inference import bundled
from orca_plugin.naming.clips import calls_in
from orca_plugin.naming.name import Name
from orca_plugin.repertoire.search import ShapeSearch
from orca_plugin.repertoire.table import MEASURED_COLUMNS, measured_rows
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.records import Record
from orca_plugin.results.traces import ROW
from orca_plugin.runs.rereading import reread

if TYPE_CHECKING:
    import pandas as pd


class Repertoire:
    """The calls of a result folder that have a trace, apart from the rejected ones.

    Calls that were found without one are traced now, once. `audio` says where their recordings
    are, if those have moved. Other options, such as `site`, choose among the calls.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        audio: PathLike | Iterable[PathLike] = (),
        progress: Callable[[float], object] = float,
        tell: Callable[[Iterable[str]], object] = log_notes,
        **options: Any,
    ) -> None:
        only = Filter.take_from(options)
        if unknown := options.keys() - {"timezone"}:
            raise UsageError(f"There is no option {min(unknown)!r}.")
        self.results, self.audio = ResultFolder(folder), paths_in(audio)
        test = only.test(self.results.sites)
        chosen = [
            (record, calls)
            for record, analysis in zip(self.results.records, self.results.counted, strict=True)
            if (calls := list(filter(test, analysis.calls)) if only else analysis.calls)
        ]
        store = self.results.store
        rows = [store.traces.rows(record, calls) for record, calls in chosen]
        lacking = [
            record
            for (record, _), own in zip(chosen, rows, strict=True)
            if not own["shape"]["steps"].all() and store.traces.traces(record) is None
        ]
        tell([*self.results.notes, *(self._trace(lacking, progress) if lacking else ())])
        if lacking:
            chosen = [(store.records[record.key], calls) for record, calls in chosen]
            rows = [store.traces.rows(record, calls) for record, calls in chosen]
        self.records = [record for record, calls in chosen for _ in calls]
        self.calls = [call for _, calls in chosen for call in calls]
        self.rows = np.concatenate([np.zeros(0, ROW), *rows])

    @property
    def shapes(self) -> Shapes:
        return self.rows["shape"]

    def like(self, call: Event | PathLike, count: int = 10) -> list[tuple[Event, float]]:
        """The calls most like one of the folder's, or like a clip, each with its similarity."""
        # The call itself is among them, perhaps more than once.
        places, similarities = self._search.nearest(self._shape_of(call), max(count, 0) + 8)
        found = zip(places.tolist(), similarities.tolist(), strict=True)
        pairs = [(self.calls[place], round(similarity, 3)) for place, similarity in found]
        return [pair for pair in pairs if not _is_same(pair[0], call)][: max(count, 0)]

    def measurements(self) -> pd.DataFrame:
        """A row for each call, with the columns of `summary/contours.csv`."""
        import pandas as pd

        several = len(set(self.results.sites.values())) > 1
        sites = (self.results.sites[call.file] if several else "" for call in self.calls)
        rows = measured_rows(self.results.store, zip(sites, self.records, self.calls, strict=True))
        table = pd.DataFrame(rows, columns=MEASURED_COLUMNS)
        table["start_utc"] = pd.to_datetime(table["start_utc"], utc=True, format="ISO8601")
        return table.astype(
            dict.fromkeys(MEASURED_COLUMNS[MEASURED_COLUMNS.index("sureness") :], float)
        )

    @cached_property
    def _search(self) -> ShapeSearch:
        return ShapeSearch(len(self.calls), self.shapes.__getitem__)

    def _shape_of(self, call: Event | PathLike) -> Shapes:
        if not isinstance(call, Event):
            try:
                return np.array(
                    [shape_of(calls_in(Path(call), Tracer(bundled.CONTOURS))[0])], SHAPE
                )
            except (InputError, OSError) as error:
                raise InputError(
                    f"{os.fspath(call)}: {why_unreadable(Path(call), error)}"
                ) from error
        record = self.results.store.at(call.file)
        shape = self.results.store.traces.rows(record, [call])["shape"] if record else None
        if shape is None or not shape["steps"].all():
            raise InputError(
                f"{self.results.path} has no traced call at {call.start_s:g} s in {call.file}. "
                "Give one of its calls, or the path of a clip."
            )
        return shape

    def _trace(
        self, records: Sequence[Record], progress: Callable[[float], object]
    ) -> Iterator[str]:
        engine, store = Engine(Settings(call_model=None, second_opinion=None)), self.results.store

        def completed(record: Record, audio: AudioFile) -> Record:
            events = record.analysis.events
            pairs = zip(events, engine.traces(audio, events), strict=True)
            traces = [trace._replace(name=Name.of(event)) for event, trace in pairs]
            return replace(record, traces=store.traces.write(events, traces))

        with store.writing():
            missing = reread(engine, store, records, completed, self.audio, progress)
        if missing:
            yield Caution(
                f"Could not read the audio of {counted(len(missing), 'recording')}: "
                f"{listed((record.file for record in missing), 3)}. Those of their calls that have "
                "no stored contour are left out, until you give --audio with their folder."
            )


def _is_same(found: Event, asked: Event | PathLike) -> bool:
    if not isinstance(asked, Event) or found.file != asked.file:
        return False
    return found.start_s < asked.end_s and asked.start_s < found.end_s
