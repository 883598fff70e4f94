"""Adding decisions to a result folder."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from orca_integrations import clock
from orca_integrations.annotations import WITHDRAWN, Event
from orca_integrations.errors import InputError, UsageError
from orca_integrations.formats.dataframe import from_dataframe
from orca_integrations.formats.raven import raven_reader
from orca_integrations.formats.reading import open_sheet
from orca_integrations.notes import counted, log_notes
from orca_integrations.options import PathLike, paths_in
from orca_plugin.results import decision_log, tables
from orca_plugin.results.corrections import corrections
from orca_plugin.results.decision_reader import read_decisions
from orca_plugin.results.decisions import Decision, decisions_in
from orca_plugin.results.folder import ResultFolder

_EDITS_S = 0.05
_TABLES = (".txt", ".csv")


def add_decisions(
    folder: PathLike,
    files: PathLike | Iterable[PathLike],
    *,
    reviewer: str = "",
    reviewed: bool = False,
) -> list[str]:
    """Adds decisions files, or corrected Raven tables and Audacity tracks. Returns notes.

    `reviewer` names whoever made the rows that name nobody. `reviewed` says that every row of the
    corrected tables was checked, so that the untouched ones are accepted. If a file cannot be
    used, none is added.
    """
    notes: list[str] = []
    with _adding(Path(folder), notes) as (results, new):
        own = {path.resolve() for path in decision_log.decision_files(results.path)}
        for path in _expanded(paths_in(files)):
            if path.resolve() in own:
                continue
            source = _source(path, results.path)
            found = _decisions_in(results, path, source, reviewer, reviewed, notes)
            new += (replace(d, reviewer=d.reviewer or reviewer) for d in found)
    return notes


def decide(
    folder: PathLike,
    events: Event | Iterable[Event],
    decision: str,
    *,
    reviewer: str = "",
    species: str = "",
) -> None:
    """Records a decision on each event: `accepted`, `rejected`, `unsure` or `withdrawn`.

    An event may be one of the folder's, or any stretch, as in `Event(0, 600, file=path)`.
    Accepting an event confirms its call type.
    """
    cells = {"decision": decision, "reviewer": reviewer, "species": species}
    events = from_dataframe(events) if hasattr(events, "columns") else events
    rows = [replace(e, extra=cells) for e in ([events] if isinstance(events, Event) else events)]
    if not decision:
        raise UsageError("The decision is empty. Write accepted, rejected, unsure or withdrawn.")
    for row in rows:
        if not (0 <= row.start_s <= row.end_s < math.inf and isinstance(row.file, str)):
            raise UsageError(
                f"The event from {row.start_s} to {row.end_s} s cannot be decided. Give seconds "
                "from 0 up, the start first, and the file as text."
            )
    notes: list[str] = []
    with _adding(Path(folder), notes) as (_, new):
        new += decisions_in(rows, "Python")
    log_notes(notes)


def _decisions_in(
    results: ResultFolder, path: Path, source: str, reviewer: str, reviewed: bool, notes: list[str]
) -> list[Decision]:
    """A Raven table with a column `decision` may be one of ours, or anyone's."""
    rows = read_decisions(path, source)
    if rows is None or open_sheet(path, raven_reader.is_header):
        with suppress(*[] if rows is None else [InputError]):
            return [
                replace(d, source=source)
                for d in corrections(results, path, source, reviewer, reviewed, notes)
            ]
    return rows or []


@contextmanager
def _adding(folder: Path, notes: list[str]) -> Iterator[tuple[ResultFolder, list[Decision]]]:
    """Stores the decisions that are put in the list, and makes the tables follow them."""
    store = ResultFolder(folder).store
    with store.writing(), store.locked():
        store.refresh()
        results, given = ResultFolder(store), list[Decision]()
        yield results, given
        if new := list(_unknown_to(results, given)):
            words = Counter(decision.word for decision in new)
            which = ", ".join(f"{number} {word}" for word, number in words.most_common())
            file = decision_log.add(folder, new)
            notes.append(f"Added {counted(len(new), 'decision')} ({which}) as {file}.")
        elif given:
            notes.append(f"{folder} had those decisions already.")
        notes += tables.publish(ResultFolder(store)).notes


def _unknown_to(results: ResultFolder, given: Iterable[Decision]) -> Iterator[Decision]:
    """The decisions that the folder lacks. A row that was changed since it was added is new."""
    logged = _by_subject(
        results, (d for own in (*results.log.values(), results.strays) for d in own)
    )
    for subject, rows in _by_subject(results, given).items():
        known, latest = logged.get(subject, []), _latest(rows)
        before = _latest(known)
        if not any(decision.word for decision in latest):  # a cell that was emptied
            latest = [replace(d, word=WITHDRAWN) for d in before[:1] if d.word != WITHDRAWN]
            rows = [replace(decision, decided_utc="") for decision in latest]
        if not rows or {d.gist for d in latest} == {d.gist for d in before}:
            continue
        # A row that was edited keeps its time, so each edit is stored a moment after the last.
        edited = before and 0 <= before[0].time - latest[0].time < _EDITS_S
        if edited or not rows[0].decided_utc:
            now = max(0 if edited else time.time(), before[0].time + 0.001 if before else 0)
            stamp = clock.iso(datetime.fromtimestamp(now, UTC))
            yield from (replace(d, decided_utc=stamp) for d in latest if d.word)
        else:
            identities = {decision.identity for decision in known}
            yield from (d for d in rows if d.word and d.identity not in identities)


def _by_subject(
    results: ResultFolder, decisions: Iterable[Decision]
) -> dict[object, list[Decision]]:
    """Each reviewer's decisions on each stretch, tied to their recordings where those are known."""
    subjects: dict[object, list[Decision]] = defaultdict(list)
    for given in decisions:
        for decision in [own for _, own in results.resolver.place(given)] or [given]:
            event = decision.event
            place = (event.start_utc, decision.site) if event.clock_only else event.file
            subjects[place, decision.span, decision.author].append(decision)
    return subjects


def _latest(decisions: Sequence[Decision]) -> list[Decision]:
    last = max((decision.time for decision in decisions), default=0)
    return [decision for decision in decisions if decision.time == last]


def _expanded(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif files := sorted(p for p in path.iterdir() if p.suffix in _TABLES and p.name[0] != "."):
            yield from (file for file in files if not file.name.endswith(".list.txt"))
        else:
            raise InputError(f"There are no tables in {path}. Check the path.")


def _source(path: Path, folder: Path) -> str:
    """Two reviewers' files may have one name, so it takes the whole path to tell them apart."""
    path, folder = path.resolve(), folder.resolve()
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
