"""Reading a corrected Raven table or Audacity track as decisions.

The table is compared with the edition that it came from. A deleted row is a rejection, and a
changed or added row says what its label says. To take a row's doubt away is such a change.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from orca_integrations import intervals
from orca_integrations.annotations import (
    ACCEPTED,
    REJECTED,
    UNSURE,
    WITHDRAWN,
    Event,
    merge_channels,
)
from orca_integrations.intervals import SpanIndex
from orca_integrations.notes import Caution, counted, listed
from orca_integrations.tabular.sheet import MISSING, column_key
from orca_plugin.results.decisions import Decision, decisions_in, meaning_of
from orca_plugin.results.edited_tables import EditedTable, same_box
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.verdicts import EDGE_S, coincide, index_of, span_of
from orca_plugin.vocabulary import (
    IGNORE,
    KILLER_WHALE,
    denies,
    known_meaning,
    names_killer_whale,
    stated_type,
)

_SCORE_AND_TYPE = re.compile(r"(\s+other)?\s+-?\d+[.,]\d+$")


def corrections(
    results: ResultFolder, path: Path, source: str, reviewer: str, reviewed: bool, notes: list[str]
) -> Iterator[Decision]:
    """With `reviewed`, the rows that were left as they were are accepted."""
    table = EditedTable(results, path)
    unknown: dict[str, None] = {}
    reworded = 0
    # A call that reviewers disagree on has its row again, whatever an earlier table said.
    disputed = {id(decision) for verdict in results.disagreements for decision in verdict.decisions}
    for key, written in table.written.items():
        own = table.rows.get(key, [])
        events = written if table.is_raven else merge_channels(written)
        rows, ours, said, untouched = index_of(own), index_of(events), [], []
        for row in own:
            same = same_box(row, ours)
            if (
                not (same and _is_untouched(row, same))
                or _own_words(row)
                or id(row) in table.cleared
            ):
                said.append(_said_by(row, same, path, unknown))
            elif row.doubt and same.doubt and row.doubt != same.doubt:
                reworded += 1
            elif reviewed:
                untouched.append(same)
        # A long selection that says "humpback" speaks for the rows under it.
        denied = intervals.union(d.span for d in said if d.is_stretch and d.word == REJECTED)
        said += (
            Decision(e, ACCEPTED) for e in untouched if not intervals.touches(span_of(e), denied)
        )
        kept = {id(same_box(row, ours)) for row in own}
        unsure = intervals.union(map(span_of, table.uncertain.get(key, ())))
        for event in events:
            if id(event) not in kept and not intervals.touches(span_of(event), unsure):
                said += _rejections(event, rows, ours)
        earlier = (
            d
            for d in results.decisions.get(key, ())
            if (d.source, d.reviewer) == (source, reviewer)
        )
        said += _undone((d for d in earlier if id(d) not in disputed), rows, {d.span for d in said})
        record = results.store.records[key]
        for decision in said:
            yield replace(
                decision, event=replace(decision.event, file=record.file), sound=record.sound
            )
    notes += table.notes
    if number := sum(map(len, table.uncertain.values())):
        notes.append(
            Caution(
                f"{path} lacks {counted(number)} that it may never have had, so "
                "those were not rejected. If you deleted them, save it over the folder's own table."
            )
        )
    if reworded:
        notes.append(
            Caution(
                f"{path} has other words for the doubt in {counted(reworded, 'row')}, which "
                "decides nothing. To decide, erase the doubt, change the label, or delete the row."
            )
        )
    if unknown:
        labels = listed(map(repr, unknown))
        notes.append(Caution(f"In {path}, these labels were taken for killer whales: {labels}."))


def _is_untouched(row: Event, event: Event) -> bool:
    """Audacity may leave the band out, and a spreadsheet may round it."""
    band = (row.low_hz, event.low_hz), (row.high_hz, event.high_hz)
    same_band = all(a is None or b is None or abs(a - b) < 1 for a, b in band)
    return same_band and (row.label, row.call_type) == (event.label, event.call_type)


def _own_words(row: Event) -> dict[str, str]:
    """What a reviewer wrote in a column of their own, called Decision or Species."""
    cells = {
        column_key(name): cell for name, cell in (row.extra or {}).items() if cell not in MISSING
    }
    return {name: cells[name] for name in ("decision", "specie") if name in cells}


def _said_by(row: Event, was: Event | None, path: Path, unknown: dict[str, None]) -> Decision:
    label = _SCORE_AND_TYPE.sub("", row.label)
    meaning, first = known_meaning(label or KILLER_WHALE), "".join(label.split()[:1])
    names = [label] if names_killer_whale(label) else [label, first]
    word, species = meaning_of(*names, row.call_type) or (ACCEPTED, "")
    if denies(label) and not species:
        word = REJECTED
    elif label.endswith("?") or (meaning and meaning.label == IGNORE):
        word = UNSURE
    elif word == ACCEPTED and not (
        meaning or names_killer_whale(label) or (was and was.label == label)
    ):
        unknown[label] = None
    call_type = (meaning and meaning.call_type) or (row.call_type if was else stated_type(row))
    type_score = was.call_type_score if was and was.call_type == call_type else None
    cells = {"decision": word, "specie": species} | _own_words(row)
    call = replace(
        row, label=KILLER_WHALE, call_type=call_type, call_type_score=type_score, extra=cells
    )
    return next(decisions_in([call], str(path)))


def _rejections(event: Event, rows: SpanIndex[Event], ours: SpanIndex[Event]) -> Iterator[Decision]:
    """What is left of an event that has no row, beside the rows that took its place."""
    span = span_of(event)
    near = [row for row in rows.at(span) if intervals.touches(span, [span_of(row)])]
    own = [row for row in near if row.channel in (None, event.channel)]
    new = [row for row in near if not same_box(row, ours)]
    if near and not own and not new:  # the call is still there on another channel
        yield Decision(event, REJECTED, only_channel=True)
        return
    replaced = any(coincide(span, span_of(row)) for row in near)
    for start, end in intervals.subtract([span], map(span_of, near)):
        if end - start > EDGE_S or not replaced:
            yield Decision(replace(event, start_s=start, end_s=end), REJECTED)


def _undone(
    earlier: Iterable[Decision],
    rows: SpanIndex[Event],
    decided: Collection[intervals.Interval],
) -> Iterator[Decision]:
    """Withdraws what an earlier version of the table said, and this one contradicts."""
    for decision in earlier:
        channel = decision.event.channel if decision.only_channel else None
        present = any(
            coincide(span_of(row), decision.span) and channel in (None, row.channel)
            for row in rows.at(decision.span)
        )
        if present == (decision.word == REJECTED) and decision.span not in decided:
            yield replace(decision, word=WITHDRAWN, replaces=())
