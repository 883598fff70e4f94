"""The tables of a result folder, made from its records and its decisions."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from sys import intern
from typing import NamedTuple

import numpy as np

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.formats import detections
from orca_integrations.formats.registry import HOSTS
from orca_integrations.memo import Memo
from orca_integrations.paths import output_stems
from orca_integrations.tabular.spreadsheet import csv_cell, csv_lines
from orca_plugin.analysis import Analysis
from orca_plugin.inference.postprocessing import pooled
from orca_plugin.results import editions, host_tables, live_runs, paths
from orca_plugin.results.checksums import Checksums, Table
from orca_plugin.results.decision_log import keep_replaced
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.records import Record, digest, digest_of_all
from orca_plugin.results.reuse import Parts
from orca_plugin.results.store import FORMAT_VERSION

SCORES = "scores"

_FORM = 2  # raise it when a table's form changes, so that old folders' tables are written again
_RECORDINGS = (
    *("file", "status", "calls", "duration_s", "analysed_s", "sample_rate", "channels"),
    *("start_utc", "clock_source", "notes", "site", "timezone"),
)


class Published(NamedTuple):
    """The folder's formats, the tables that were kept because of edits, and notes for the user."""

    formats: set[str]
    kept: list[Path]
    notes: list[str]


def publish(results: ResultFolder, formats: Collection[str] = (), force: bool = False) -> Published:
    """Brings the tables up to date, and adds `formats` to the folder's. Hold the store's lock."""
    store, checksums = results.store, Checksums(results.path)
    checksums.formats |= {*formats}
    events = {r.key: a.events for r, a in zip(results.records, results.analyses, strict=True)}
    contents = {key: _content(results, record) for key, record in store.records.items()}
    rows = (
        (r, events.get(key, r.analysis.events), contents[key]) for key, r in store.records.items()
    )
    edition = editions.publish(store.home, rows)
    del events
    kept = checksums.write(_tables(results, checksums.formats, contents), force, edition)
    results.learnt.save_marks()
    store.tidy()
    return Published(checksums.formats, kept, list(keep_replaced(results.path)))


def reviewed_texts(results: ResultFolder) -> dict[str, Callable[[], Iterable[str]]]:
    """Each table of events with today's decisions, which `detections.csv` itself leaves aside."""
    events = [event for analysis in results.analyses for event in analysis.events]
    texts = {table.name: table.text for table in _host_tables(results, HOSTS, {}, "")}
    return texts | {paths.DETECTIONS.name: partial(detections.lines, events)}


def _content(results: ResultFolder, record: Record) -> str:
    return intern(f"{_FORM}.{_revision(results, record)}") + (
        "." + digest(*(d.identity for d in own))
        if (own := results.decisions.get(record.key))
        else ""
    )


def _revision(results: ResultFolder, record: Record) -> str:
    """It changes whenever the recording's rows in `detections.csv` do."""
    changes = results.learnt.changes.get(record.key)
    return f"{record.revision}+{changes}" if changes else str(record.revision)


def _tables(
    results: ResultFolder, formats: Collection[str], contents: dict[str, str]
) -> Iterator[Table]:
    whole = digest_of_all(key + contents[key] for key in sorted(contents))
    readable = [record for record in results.records if record.analysis.recording.frames]
    is_live = results.is_live

    def detected() -> Iterator[str]:
        raw = [analysis for analysis in results.detected if analysis.recording.frames]
        more = live_runs.COLUMNS if is_live else ()
        header = "".join(csv_lines([*detections.COLUMNS, *more, detections.DOUBT], ()))
        return _parts(results, {}).text(paths.DETECTIONS, header, raw, rows)

    def rows(events: Sequence[Event], first: int) -> Iterator[str]:
        if is_live:
            events = [live_runs.with_columns(results.path, event) for event in events]
        return islice(detections.lines(events), 1, None)

    revisions = digest_of_all(f"{_FORM} {r.key} {_revision(results, r)}" for r in readable)
    yield Table(paths.DETECTIONS.name, detected, revisions)
    yield Table(paths.RECORDINGS.name, partial(_recordings, results), whole)
    yield Table(paths.RUN.name, partial(_run, readable), whole)
    yield from _host_tables(results, formats, contents, whole)
    if SCORES in formats:
        stems = output_stems(record.path for record in readable)
        for record in readable:
            scores, content = partial(_scores, results, record), f"{_FORM}.{record.revision}"
            yield Table(f"{stems[record.path]}.scores.csv", scores, content, record.key)


def _host_tables(
    results: ResultFolder, formats: Collection[str], contents: Mapping[str, str], whole: str
) -> Iterator[Table]:
    pairs = zip(results.records, results.analyses, strict=True)
    readable = {
        record.key: analysis
        for record, analysis in pairs
        if analysis.recording.frames and not live_runs.is_only_effort(record)
    }
    parts = _parts(results, contents) if contents else Parts()
    if "raven" in formats:
        yield from host_tables.raven_sequences(list(readable.values()), parts, whole)
    if "pamguard" in formats:
        yield from host_tables.for_pamguard(results.counted, parts, whole)
    yield from host_tables.of_each_recording(readable, formats, contents)


def _parts(results: ResultFolder, contents: Mapping[str, str]) -> Parts:
    def content_of(analysis: Analysis) -> str:
        record = results.store.at(analysis.recording.path)
        assert record
        # Where another recording has the same calls, some of this one's may be left out.
        kept = "" if analysis is record.analysis else [event.start_s for event in analysis.events]
        return (
            f"{_FORM} {record.key} {_revision(results, record)} {contents.get(record.key)} {kept}"
        )

    return Parts(results.path, content_of)


def _recordings(results: ResultFolder) -> Iterator[str]:
    sites, text, seconds = results.sites, Memo(csv_cell), Memo(lambda s: str(round(float(s), 3)))

    def line(analysis: Analysis) -> str:
        recording, start, file = analysis.recording, analysis.start, str(analysis.recording.path)
        if analysis.error:
            return f"{csv_cell(file)},failed,,,,,,,,{csv_cell(analysis.error)},,\n"
        calls = len(analysis.calls) if analysis.analysed else ""
        utc = clock.iso(start.utc) if start.utc else ""
        return (
            f"{csv_cell(file)},{analysis.status},{calls},{seconds[recording.duration_s]},"
            f"{seconds[analysis.analysed_s]},{recording.sample_rate},{recording.channels},{utc},"
            f"{text[start.source]},{text['; '.join(analysis.notes)]},{text[sites[file]]},"
            f"{text[start.zone]}\n"
        )

    return chain(csv_lines(_RECORDINGS, ()), map(line, results.analyses))


def _run(records: Sequence[Record]) -> list[str]:
    run: dict[str, object] = {"format_version": FORMAT_VERSION}
    if records:
        setup = records[0].setup
        run |= {name: text for name, text in setup.run.items() if name != "device"}
        run["devices"] = sorted({record.setup.run["device"] for record in records})
        run["settings"] = setup.settings
    return [json.dumps(run, indent=2) + "\n"]


def _scores(results: ResultFolder, record: Record) -> Iterator[str]:
    if not (stored := results.store.packs.read(record.scores)):
        raise InputError(
            f"The stored scores of {record.path} are damaged. Run detect on it with --scores, "
            "or take it out of the folder with forget."
        )
    yield "channel,start_s,end_s,score\n"
    (scores, grid), settings = stored, record.setup.settings
    channels = settings["scores"]["channels"] or range(1, len(scores.values) + 1)
    sliding = settings["events"]["pooling window and hop"]
    for channel, values in zip(channels, scores.values, strict=True):
        series = grid.series(values)
        starts, ends, best, rate = pooled(series, *sliding) if sliding else series
        rows = np.column_stack([starts / rate, ends / rate, best])[~np.isnan(best)]
        yield from (f"{channel},{a:.3f},{b:.3f},{score:.6f}\n" for a, b, score in rows.tolist())
