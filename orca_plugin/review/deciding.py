"""Storing what a reviewer decides on the served page."""

import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from orca_integrations import clock
from orca_integrations.annotations import ACCEPTED, PRESENT, REJECTED, UNSURE, WITHDRAWN, Event
from orca_integrations.errors import InputError, UsageError
from orca_integrations.labels import label_key
from orca_integrations.notes import counted
from orca_integrations.tabular.sheet import MISSING
from orca_plugin.results.decision_log import Appender
from orca_plugin.results.decisions import Decision, decisions_in
from orca_plugin.results.records import Record
from orca_plugin.results.verdicts import coincide
from orca_plugin.review.desk import Desk
from orca_plugin.review.spans import undecided
from orca_plugin.survey.periods import moment
from orca_plugin.survey.site import Site
from orca_plugin.vocabulary import KILLER_WHALE

MOST_ROWS = 20_000  # of one decision
LONGEST_NAME = 60
_SOURCE = "review"
_ROUNDING_S = 0.002


class Saying(NamedTuple):
    """Who says what. `species` is that of a rejected sound."""

    reviewer: str
    word: str
    species: str = ""


class _Marked(NamedTuple):
    """What a row is about. One that `withdraws` comes a moment before the others."""

    record: Record
    event: Event
    replaces: str
    withdraws: bool = False


class Decider:
    """Each method returns once its rows are on the disk. It gives their times, for `undo`."""

    def __init__(self, desk: Desk) -> None:
        self._desk, self._appender, self._last = desk, Appender(desk.folder), 0.0
        self.stored = 0  # actions

    def on_calls(self, saying: Saying, calls: Sequence[Mapping[str, Any]]) -> list[str]:
        """A call has its recording's `key`, its box, and the decisions that it `replaces`."""
        _check(saying, (ACCEPTED, REJECTED, UNSURE, WITHDRAWN), len(calls))
        marked = []
        for call in calls:
            record = self._record(call["key"])
            event, replaces = _event(record, call), str(call.get("replaces", ""))
            marked.append(_Marked(record, event, replaces))
        return self._store(saying, marked)

    def on_span(
        self, saying: Saying, site: Site, start: float, end: float, settles: bool
    ) -> list[str]:
        """It is about the calls that are undecided or, if none is, about them all.

        A species is then only that of the rejected ones, if there are any. With `settles`, the
        reviewer has seen that others disagree there, and overrules them.
        """
        own = site.between(start, end)
        rows, events, marked = site.rows[own], site.events[own], list[_Marked]()
        kinds = undecided(rows), rows["rejected"] & bool(saying.species), np.ones(len(rows), bool)
        chosen = next(filter(np.any, kinds), kinds[0])
        order = np.argsort(rows["owner"], kind="stable")
        runs = zip(
            rows["owner"][order].tolist(), chosen[order].tolist(), order.tolist(), strict=True
        )
        for (owner, is_chosen), run in groupby(runs, lambda entry: entry[:2]):
            if is_chosen and (record := site.recorded[owner].record):
                places = [place for *_, place in run]
                overrules = settles and bool(rows["disputed"][places].any())
                marked += self._on_run(saying, record, events[places].tolist(), overrules)
        if not marked:
            raise UsageError("There is no call in this time.")
        _check(saying, (PRESENT, REJECTED), len(marked))
        return self._store(saying, marked)

    def _on_run(
        self, saying: Saying, record: Record, calls: Sequence[Event], overrules: bool
    ) -> Iterator[_Marked]:
        """A decision on a call outranks one on a stretch, so any in the way is withdrawn first."""
        span = round(calls[0].start_s, 3), round(max(call.end_s for call in calls), 3)
        under = [d for d in self._standing(record) if coincide(d.span, span)]
        opposite = REJECTED if saying.word == PRESENT else ACCEPTED
        for d in under:
            is_own = d.author == label_key(saying.reviewer)
            in_the_way = not d.is_stretch and d.word in (opposite, UNSURE) and (is_own or overrules)
            if in_the_way or (is_own and d.span == span and d.word != ACCEPTED):
                yield _Marked(record, d.event, d.identity * (not is_own), withdraws=True)
        stretch = Event(*span, KILLER_WHALE, record.file, start_utc=calls[0].start_utc)
        yield _Marked(record, stretch, " ".join(d.identity for d in under if overrules))

    def clear_span(self, saying: Saying, site: Site, start: float, end: float) -> list[str]:
        """Takes back the reviewer's decisions on this time, but not those on single cards."""
        own, marked, reach_further = site.between(start, end), [], False
        for owner in np.unique(site.rows["owner"][own]).tolist():
            record = site.recorded[owner].record
            for d in self._standing(record) if record else ():
                on_card = d.event.score is not None or d.event.high_hz is not None
                first, last = (site.time_of(owner, seconds) for seconds in d.span)
                under = site.between(first - _ROUNDING_S, last)
                is_here = max(under.start, own.start) < min(under.stop, own.stop)
                if record and is_here and not on_card and d.author == label_key(saying.reviewer):
                    if own.start <= under.start and under.stop <= own.stop:
                        marked.append(_Marked(record, d.event, "", withdraws=True))
                    else:
                        reach_further = True
        if not marked:
            raise UsageError(
                "Your decision covers more than this time. Open all of it to clear it."
                if reach_further
                else "You have made no decision on this time. C clears one on a single call."
            )
        _check(saying, [WITHDRAWN], len(marked))
        return self._store(saying, marked)

    def undo(self, reviewer: str, times: Sequence[str]) -> list[str]:
        """Takes back the rows that the reviewer stored at these times."""
        author, rows = label_key(reviewer), dict[tuple[str, tuple[float, float]], list[Decision]]()
        for key, log in self._desk.survey.results.log.items():
            for d in log:
                if d.decided_utc in times and d.author == author:
                    rows.setdefault((key, d.span), []).append(d)
        if not rows:
            raise UsageError("That decision is no longer in the result folder.")
        stamp = self._stamps(d for own in rows.values() for d in own)[1]
        withdrawals = [
            replace(
                own[0],
                word=WITHDRAWN,
                decided_utc=stamp,
                replaces=(),
                undo=tuple(d.identity for d in own),
            )
            for own in rows.values()
        ]
        return self._write(withdrawals, [stamp])

    def _store(self, saying: Saying, marked: Sequence[_Marked]) -> list[str]:
        log, author = self._desk.survey.results.log, label_key(saying.reviewer)
        keys = {one.record.key for one in marked}
        before, stamp = self._stamps(
            d for key in keys for d in log.get(key, ()) if d.author == author
        )
        rows = []
        for record, event, replaces, withdraws in marked:
            cells = {"reviewer": saying.reviewer, "sound": record.sound, "replaces": replaces}
            if withdraws:
                cells |= {"decision": WITHDRAWN, "decided_utc": before}
            else:
                cells |= {"decision": saying.word, "species": saying.species, "decided_utc": stamp}
            rows.append(replace(event, extra=cells))
        return self._write(list(decisions_in(rows, _SOURCE)), [before, stamp])

    def _write(self, rows: Sequence[Decision], times: list[str]) -> list[str]:
        try:
            self._appender.add(rows)
        except OSError as error:
            raise InputError(
                f"Cannot write to {self._desk.folder} ({error.strerror}). Make room on that disk, "
                "or check its connection and permissions, and decide again."
            ) from error
        self.stored += 1
        return times

    def _stamps(self, earlier: Iterable[Decision]) -> tuple[str, str]:
        """Two new times. They follow all the earlier ones, even if the clock has been set back."""
        after = max([self._last, *(decision.time for decision in earlier)])
        self._last = max(time.time(), after + 0.004)
        return clock.iso(moment(self._last - 0.002)), clock.iso(moment(self._last))

    def _record(self, key: str) -> Record:
        results = self._desk.survey.results
        if key not in results.places:
            raise InputError("That recording is no longer in the result folder. Reload the page.")
        return results.records[results.places[key]]

    def _standing(self, record: Record) -> Sequence[Decision]:
        return self._desk.survey.results.decisions.get(record.key, ())


def _check(saying: Saying, words: Sequence[str], rows: int) -> None:
    if saying.word not in words:
        raise UsageError(f"The decision is one of: {', '.join(words)}.")
    if saying.reviewer in MISSING:
        raise UsageError("Type your name first, so that your decisions can be told from others'.")
    if max(len(saying.reviewer), len(saying.species)) > LONGEST_NAME:
        raise UsageError(f"A name may have up to {LONGEST_NAME} letters.")
    if not 0 < rows <= MOST_ROWS:
        raise UsageError(
            f"One decision covers up to {counted(MOST_ROWS, 'recording')}. Choose a shorter time."
        )


def _event(record: Record, call: Mapping[str, Any]) -> Event:
    def number(name: str) -> float | None:
        value = None if call.get(name) in (None, "") else float(call[name])
        if value is not None and not 0 <= value < math.inf:
            raise UsageError(f"{name} must be a number, from 0 up.")
        return value

    recording, start_s, end_s = (
        record.analysis.recording,
        number("start_s") or 0,
        number("end_s") or 0,
    )
    channel, low, high = number("channel"), number("low_hz"), number("high_hz")
    if not start_s < min(end_s, recording.duration_s) or (low or 0) > (high or math.inf):
        raise UsageError("A call must start within its recording, and end later and higher.")
    if (channel or 1) > recording.channels:
        raise UsageError(f"The recording has {counted(recording.channels, 'channel')}.")
    return Event(
        *(start_s, end_s, str(call.get("label") or KILLER_WHALE), record.file),
        *(int(channel) if channel else None, low, high, number("score")),
        *(" ".join(str(call.get("call_type", "")).split()), number("call_type_score")),
        recording.utc_at(start_s),
    )
