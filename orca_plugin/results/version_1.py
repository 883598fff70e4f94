"""Result folders of format 1, which had a record and a file of scores for each recording.

They are read as they are, and rewritten when something is first added to them.
"""

import hashlib
import json
import os
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError
from orca_integrations.filename_times import time_in_name
from orca_integrations.formats.raven import raven_writer
from orca_integrations.formats.registry import HOSTS
from orca_integrations.recordings.timeline import Timeline
from orca_plugin.analysis import Analysis
from orca_plugin.audio.stamps import Stamp
from orca_plugin.audio.start_times import GIVEN, Start
from orca_plugin.inference.scoring import Grid, Scores
from orca_plugin.results import checksums, editions, host_tables, paths
from orca_plugin.results.records import History, Record, Setup
from orca_plugin.results.scores import ScorePacks

_KEY = "[0-9a-f]" * 24
_RECORD, _SCORES = ".record.json", ".scores.npz"
_PAPERS_BLUR_S = 2.0


def read_records(home: Path) -> tuple[list[Record], bool]:
    """The records that can be read, and whether all could be."""
    records, whole = [], True
    setups: dict[str, Setup] = {}
    for file in home.glob(_KEY + _RECORD):
        try:
            stored = json.loads(file.read_bytes())
            if stored["format_version"] > 1:
                raise InputError(f"{file} was written by a newer orca-plugin. Upgrade to read it.")
            text = json.dumps([stored["settings"], stored["run"]])
            setups[text] = setups.get(text) or _setup(stored)
            records.append(_record(file.name.removesuffix(_RECORD), stored, setups[text]))
        except FileNotFoundError:  # another run has just rewritten the folder
            continue
        except AttributeError, KeyError, TypeError, ValueError:
            whole = False
    return records, whole


def _setup(stored: dict[str, Any]) -> Setup:
    scores, events = stored["settings"]["scores"], stored["settings"]["events"]
    window, hop = events["pooling window and hop"] or scores["window and hop"]
    settings = {"scores": scores, "events": events | {"version": 1}}
    return Setup(settings, stored["run"], _PAPERS_BLUR_S * (window > hop))


def _record(key: str, stored: dict[str, Any], setup: Setup) -> Record:
    path, columns, stamp = Path(stored["path"]), stored["events"], stored["stamp"]
    events = [
        Event(file=str(path), **dict(zip(columns, row, strict=True)))
        for row in zip(*columns.values(), strict=True)
    ]
    recording = Recording(path, stored["sample_rate"], stored["frames"], stored["channels"])
    analysed = [(start, end) for start, end in stored["analysed"]]
    utc = stored["start_utc"] and datetime.fromisoformat(stored["start_utc"])
    zone = "" if stored["clock_source"] == GIVEN else zone_of(path.name, utc)
    analysis = Analysis(recording, events, analysed, stored["notes"], error=stored["error"])
    # What a `detection_id` of that format was made from stands in for a fingerprint.
    history = History(sounds=[f"{path.name} {stamp[:1] + stamp[2:]}"])
    analysis = analysis.starting_at(Start(utc, stored["clock_source"], zone=zone))
    scores = f"{key}{_SCORES}"
    return Record(analysis, setup, Stamp(*stamp), "", scores, None, history, key)


def zone_of(file: str, utc: datetime | None) -> str:
    """The offset that the time in a name was read with, since the zone was not stored."""
    written = time_in_name(Path(file).name)
    if not (utc and written) or written.tzinfo:
        return ""
    minutes = round((written.replace(tzinfo=UTC) - utc).total_seconds() / 60)
    if abs(minutes) > 14 * 60:
        return ""
    return "{}{:02}:{:02}".format("-" if minutes < 0 else "+", *divmod(abs(minutes), 60))


def with_scores_packed(record: Record, packs: ScorePacks) -> Record:
    if not record.scores.endswith(_SCORES):
        return record
    try:
        with np.load(packs.folder / record.scores) as stored:
            made_from = [list(record.stamp or ()), record.setup.settings["scores"]]
            if json.loads(stored["made_from"].item()) == made_from:
                arrays = {name: stored[name] for name in ("values", "classes", "outlines")}
                scores = replace(Scores.blank(*arrays["values"].shape), **arrays)
                return replace(record, scores=packs.write(scores, Grid(*stored["grid"].tolist())))
    except EOFError, FileNotFoundError, KeyError, ValueError, zipfile.BadZipFile:
        pass
    return replace(record, scores="")


def finish(folder: Path, records: Sequence[Record]) -> None:
    """Makes the records the first edition, and carries over which tables are ours."""
    for kind in ("tables", "report"):
        if (ledger := folder / paths.RECORDS / f"{kind}.jsonl").exists():
            editions.publish(ledger.parent, ((r, r.analysis.events, "") for r in records))
            checksums_of(folder, kind, records).save()
            ledger.unlink()


def checksums_of(folder: Path, kind: str, records: Sequence[Record]) -> checksums.Checksums:
    """A folder's checksums, with those of format 1 if it still has them.

    Such a table is of the first edition only if it was made from these records, and not from
    those of an earlier threshold.
    """
    own = checksums.Checksums(folder, kind)
    if not (ledger := folder / paths.RECORDS / f"{kind}.jsonl").exists():
        return own
    readable = {r.key: r.analysis for r in records if r.analysis.recording.frames}
    timeline = Timeline(analysis.recording for analysis in readable.values())
    events = [event for analysis in readable.values() for event in analysis.events]
    whole = partial(raven_writer.lines, events, timeline.recordings, timeline.sequence_s)
    tables = {table.name: table for table in host_tables.of_each_recording(readable, HOSTS, {})}
    tables[paths.RAVEN.name] = checksums.Table(paths.RAVEN.name, whole)
    formats, digests = _read_ledger(ledger)
    own.formats |= formats
    for name, known in digests.items():
        table = tables.get(name)
        text = "".join(table.text()) if table else ""
        # The folder may have come to Windows from another system.
        spellings = {text, text.replace(os.sep, "/")} if table else ()
        first = any(checksums.digest_of_text([one]) in known for one in spellings)
        own.adopt(name, known, table.scope if table else checksums.WHOLE, int(first))
    return own


def _read_ledger(ledger: Path) -> tuple[set[str], dict[str, list[str]]]:
    """The folder's formats, and the digests of each table as it was written."""
    formats: set[str] = set()
    digests: dict[str, list[str]] = {}
    for line in ledger.read_bytes().splitlines():
        try:
            entry = json.loads(line)
            formats.update(entry.get("formats", ()))
            if "table" in entry:
                digests.setdefault(entry["table"], []).append(entry["sha256"][: checksums.DIGITS])
        except AttributeError, KeyError, ValueError:
            continue
    return formats, digests


def remove_records(home: Path) -> None:
    for file in home.glob(f"{_KEY}*"):
        if file.name.endswith((_RECORD, _SCORES)):
            file.unlink(missing_ok=True)


def marks_of(record: Record) -> list[str]:
    """What stood in for its fingerprint, if a record was first made in format 1."""
    return [mark for mark in record.history.sounds if mark.endswith("]")]


def identities(record: Record, call: Event) -> list[str]:
    """What format 1 may have named a call by, in decisions and in the report's files."""
    box = call.start_s, call.end_s, call.low_hz, call.high_hz, call.channel, call.score
    numbers = [f"{number or 0:.3f}" for number in box]
    texts = ("\0".join([mark, call.label, *numbers]) for mark in marks_of(record))
    return ["d" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20] for text in texts]


def may_be_about(record: Record, event: Event, detection_id: str) -> bool:
    """False if a decision of format 1 was made on other sound, which this recording replaced."""

    def fits(call: Event) -> bool:
        return detection_id in identities(record, call)

    if not marks_of(record) or fits(event):
        return True
    # A spreadsheet may have rounded the row's own box.
    return any(
        fits(call) for call in record.analysis.calls if abs(call.start_s - event.start_s) < 1
    )
