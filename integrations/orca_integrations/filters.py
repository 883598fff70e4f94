"""Choosing events by site, recording, time, score, type, doubt and review."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime, tzinfo
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any, Self

from orca_integrations import clock
from orca_integrations.annotations import ACCEPTED, REJECTED, Event
from orca_integrations.errors import UsageError
from orca_integrations.labels import label_key
from orca_integrations.notes import Caution, counted, listed
from orca_integrations.paths import folded, path_parts

Test = Callable[[Event], bool]


@dataclass(frozen=True)
class Filter:
    """An event must pass every condition that is set, and match any one name of a condition.

    `type` matches a call type or a label. An event that lacks a score or a clock time fails a
    condition on it.
    """

    site: Collection[str] = ()
    recording: Collection[str] = ()
    since: datetime | None = None
    before: datetime | None = None
    min_score: float | None = None
    max_score: float | None = None
    label: Collection[str] = ()
    type: Collection[str] = ()
    accepted: bool = False
    unreviewed: bool = False
    doubted: bool = False
    undoubted: bool = False

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> Self:
        """Removes the filter's options. Times are in the option `timezone`, or else in UTC."""
        own = {f.name: options.pop(f.name) for f in fields(cls) if f.name in options}
        for name in own.keys() & {"site", "recording", "label", "type"}:
            own[name] = (own[name],) if isinstance(own[name], str) else tuple(own[name] or ())
        for name in ("since", "before"):
            if own.get(name):
                own[name] = _moment(own[name], clock.parse_zone(options.get("timezone") or "UTC"))
        return cls(**own)

    def __post_init__(self) -> None:
        if any(math.isnan(score or 0) for score in (self.min_score, self.max_score)):
            raise UsageError("--min-score and --max-score take a number.")
        if self.since and self.before and self.since >= self.before:
            raise UsageError("--since must be earlier than --before.")
        if self.doubted and self.undoubted:
            raise UsageError("Give --doubted or --undoubted, not both.")

    def __bool__(self) -> bool:
        return any(self._conditions({}))

    def __str__(self) -> str:
        return ", ".join(words for words, _ in self._conditions({}))

    def test(self, sites: Mapping[str, str]) -> Test:
        """Whether an event passes. `sites` has the site of each file."""
        names = set(sites.values())
        if unknown := [name for name in self.site if folded(name) not in map(folded, names)]:
            known = listed(sorted(names - {""}), 40)
            remedy = f"The sites are {known}." if known else "The events name no recordings."
            raise UsageError(f"No site is called {unknown[0]!r}. {remedy}")
        tests = [test for _, test in self._conditions(sites)]
        return lambda event: all(test(event) for test in tests)

    def notes(self, events: Sequence[Event], kept: int) -> Iterator[str]:
        """What became of the events. Raises if none has what a condition asks about."""
        if self.min_score is not None or self.max_score is not None:
            lacking = sum(event.score is None for event in events)
            if events and lacking == len(events):
                raise UsageError("A limit on scores needs a Score column, and no event has one.")
            if lacking:
                yield Caution(f"Left out {counted(lacking)} without a score.")
        if self.since or self.before:
            lacking = sum(event.start_utc is None for event in events)
            if events and lacking == len(events):
                raise UsageError("--since and --before need clock times, and no event has one.")
            if lacking:
                yield Caution(f"Left out {counted(lacking)} without a clock time.")
        if kept < len(events):
            yield f"Kept {kept} of {counted(len(events))}: {self}."
        if events and not kept and (self.label or self.type):
            names = {name for event in events for name in (event.label, event.call_type) if name}
            yield f"Their labels and types are {listed(map(repr, sorted(names)), 20)}."

    def _conditions(self, sites: Mapping[str, str]) -> Iterator[tuple[str, Test]]:
        key = cache(label_key)
        if places := set(map(folded, self.site)):
            yield f"at {' or '.join(self.site)}", lambda e: folded(sites.get(e.file, "")) in places
        if self.recording:
            named = cache(lambda file: any(_is_named(file, text) for text in self.recording))
            yield f"in {' or '.join(self.recording)}", lambda e: named(e.file)
        if since := self.since:
            yield f"from {clock.iso(since)}", lambda e: bool(e.start_utc and e.start_utc >= since)
        if before := self.before:
            yield f"before {clock.iso(before)}", lambda e: (e.start_utc or before) < before
        if (low := self.min_score) is not None:
            yield f"score at least {low:g}", lambda e: e.score is not None and e.score >= low
        if (high := self.max_score) is not None:
            yield f"score at most {high:g}", lambda e: e.score is not None and e.score <= high
        if labels := set(map(key, self.label)):
            yield f"label {' or '.join(self.label)}", lambda e: key(e.label) in labels
        if types := set(map(key, self.type)):
            words = f"type {' or '.join(self.type)}"
            yield words, lambda e: key(e.call_type) in types or key(e.label) in types
        if self.accepted:
            yield ACCEPTED, lambda e: e.decision == ACCEPTED
        if self.unreviewed:
            yield "unreviewed", lambda e: e.decision not in (ACCEPTED, REJECTED)
        if self.doubted:
            yield "doubted", lambda e: bool(e.doubt)
        if self.undoubted:
            yield "undoubted", lambda e: not e.doubt


def is_called(file: str, name: str) -> bool:
    """Whether `name` is the file's path, or the end of it."""
    parts, ending = (path_parts(folded(text)) for text in (file, name))
    return parts[-len(ending) :] == ending or file == str(Path(name).resolve())


def _is_named(file: str, text: str) -> bool:
    """By a piece of its path, by a pattern for its name, or by a path from here."""
    path, wanted = (folded(name).replace("\\", "/") for name in (file, text))
    return wanted in path or fnmatch(path_parts(path)[-1], wanted) or is_called(file, text)


def _moment(value: str | date, zone: tzinfo) -> datetime:
    """A date by itself stands for its first moment."""
    text = str(value).strip()
    return clock.parse_time(text if re.search(r"\d:\d|\d{8}.?\d", text) else f"{text} 00:00", zone)
