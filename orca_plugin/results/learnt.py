"""A result folder's lesson, and its marks on each recording's events.

The marks are stored too, so that reading a folder needs no features. Any that are missing or out of
date are made again.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from orca_integrations import intervals
from orca_integrations.annotations import ACCEPTED, REJECTED
from orca_integrations.errors import InputError, UsageError
from orca_integrations.files import write_whole
from orca_integrations.notes import Caution, counted
from orca_plugin.analysis import Analysis
from orca_plugin.engine import Engine
from orca_plugin.learning.features import version_of
from orca_plugin.learning.lesson import FORMAT_VERSION, UNHEARD, Lesson, marked
from orca_plugin.results import paths
from orca_plugin.results.records import Record, digest
from orca_plugin.results.store import Store
from orca_plugin.results.verdicts import Verdict, span_of


class Learnt:
    """`lesson` is None if the folder has none. `changes` has a digest for each changed record."""

    def __init__(self, store: Store) -> None:
        self._store, self._faults = store, list[str]()
        self.lesson: Lesson | None = None
        self.changes: dict[str, str] = {}
        self._marks: dict[str, str] = {}
        self._stored: dict[str, str] = {}
        try:
            self.lesson = Lesson.read(store.folder / paths.LESSON)
        except FileNotFoundError:
            return
        except ValueError:
            self._faults.append(Caution(_on_damage(store.folder)))
            return
        self._heading = [FORMAT_VERSION, digest(self.lesson.to_json())]
        with suppress(OSError, KeyError, TypeError, ValueError):
            stored = json.loads((store.folder / paths.MARKS).read_bytes())
            if [stored["format_version"], stored["lesson"]] == self._heading:
                self._stored = dict(stored["marks"])

    def applied(self, record: Record, verdicts: Iterable[Verdict]) -> Analysis:
        """A record's analysis after the lesson, which leaves alone whatever people have settled."""
        analysis = record.analysis
        if not (self.lesson and analysis.events):
            return analysis
        settled = (verdict.span for verdict in verdicts if verdict.word in (ACCEPTED, REJECTED))
        judged = intervals.union((start, max(end, start + 0.001)) for start, end in settled)
        events = [
            event if judged and intervals.touches(span_of(event), judged) else marked(event, mark)
            for event, mark in zip(analysis.events, self._marks_of(record), strict=True)
        ]
        changed = [i for i, event in enumerate(events) if event is not analysis.events[i]]
        if not changed:
            self.changes.pop(record.key, None)
            return analysis
        self.changes[record.key] = digest(changed)
        return replace(analysis, events=events)

    def lacks_features(self, record: Record) -> bool:
        return UNHEARD in self._marks.get(_name(record), "")

    def notes(self) -> Iterator[str]:
        yield from self._faults
        if unheard := sum(marks.count(UNHEARD) for marks in self._marks.values()):
            yield Caution(
                f"What was learnt is not applied to {counted(unheard)} whose sound could not be "
                "examined. If their audio can be read, run "
                f"`orca-plugin learn {self._store.folder}`."
            )

    def save_marks(self) -> None:
        if self._marks != self._stored:
            stored = dict(zip(("format_version", "lesson"), self._heading, strict=True))
            write_whole(
                self._store.folder / paths.MARKS, json.dumps(stored | {"marks": self._marks})
            )

    def _marks_of(self, record: Record) -> str:
        assert self.lesson
        name, count = _name(record), len(record.analysis.events)
        marks = self._stored.get(name)
        if not isinstance(marks, str) or len(marks) != count or UNHEARD in marks:
            features = self._store.features.read(record, self.lesson.features)
            marks = UNHEARD * count if features is None else self.lesson.marks(features)
        self._marks[name] = marks
        return marks


def lesson_for(engine: Engine, folder: Path) -> Lesson:
    """A folder's lesson, for use on other audio."""
    try:
        lesson = Lesson.read(folder / paths.LESSON)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise InputError(
            f"Nothing has been learnt in {folder}. Give a result folder, after `orca-plugin learn`."
        ) from error
    except ValueError as error:
        raise InputError(_on_damage(folder)) from error
    if lesson.features != version_of(engine.second_opinion):
        raise UsageError(
            f"What was learnt in {folder} needs the second opinion that it was learnt with. "
            f"Give that as --second-opinion, or run `orca-plugin learn {folder}` again."
        )
    return lesson


def _on_damage(folder: Path) -> str:
    return (
        f"{folder / paths.LESSON} is damaged, so what was learnt cannot be applied. Run "
        f"`orca-plugin learn {folder}` again, or add --undo to do without."
    )


def _name(record: Record) -> str:
    return f"{record.key}.{record.revision}"
