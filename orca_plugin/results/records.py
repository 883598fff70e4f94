"""The records in a result folder: one for each recording, from which every table is derived."""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_plugin.analysis import Analysis
from orca_plugin.audio.start_times import Start
from orca_plugin.inference.scoring import Grid, Scores

FORMAT_VERSION = 1
FOLDER = "records"

_RECORD = ".record.json"
_SCORES = ".scores.npz"
_EVENT_FIELDS = (
    "start_s",
    "end_s",
    "label",
    "channel",
    "low_hz",
    "high_hz",
    "score",
    "call_type",
    "call_type_score",
)


@dataclass(frozen=True)
class Record:
    """An analysis and all that it depends on.

    `stamp` is `stamp_of` the audio file, and `settings` is `Engine.recipe`.
    `run` names the models and the device, for people to read.
    """

    analysis: Analysis
    stamp: list[int]
    settings: dict[str, dict[str, Any]]
    run: dict[str, str]

    @property
    def path(self) -> Path:
        return self.analysis.recording.path


class Records:
    def __init__(self, results: Path) -> None:
        self.folder = results / FOLDER

    def all(self, skip: Iterable[Path] = ()) -> dict[Path, Record]:
        """The record of each recording, but for those to `skip`."""
        names = os.listdir(self.folder) if self.folder.is_dir() else []  # noqa: PTH208
        wanted = {name for name in names if name.endswith(_RECORD)}
        if wanted:
            wanted -= {_key(path) + _RECORD for path in skip}
        records = filter(None, (_read(self.folder / name) for name in wanted))
        return {record.path: record for record in records}

    def read(self, path: Path) -> Record | None:
        return _read(self._file(path, _RECORD))

    def write(self, record: Record) -> None:
        analysis, recording = record.analysis, record.analysis.recording
        stored = {
            "format_version": FORMAT_VERSION,
            "path": str(recording.path),
            "stamp": record.stamp,
            "sample_rate": recording.sample_rate,
            "frames": recording.frames,
            "channels": recording.channels,
            "start_utc": recording.start_utc and recording.start_utc.isoformat(),
            "clock_source": analysis.start.source,
            "run": record.run,
            "settings": record.settings,
            "error": analysis.error,
            "notes": analysis.notes,
            "analysed": analysis.analysed,
            "events": {name: [getattr(e, name) for e in analysis.events] for name in _EVENT_FIELDS},
        }
        write_whole(self._file(recording.path, _RECORD), json.dumps(stored))

    def read_scores(
        self, path: Path, stamp: list[int], settings: object
    ) -> tuple[Scores, Grid] | None:
        """The stored scores, if they were made from the same file in the same way."""
        try:
            with np.load(self._file(path, _SCORES)) as stored:
                if json.loads(stored["made_from"].item()) != [stamp, settings]:
                    return None
                scores = Scores(stored["values"], stored["classes"], stored["outlines"])
                return scores, Grid(*stored["grid"].tolist())
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
            return None

    def write_scores(
        self, path: Path, stamp: list[int], settings: object, scores: Scores, grid: Grid
    ) -> None:
        buffer, made_from = io.BytesIO(), json.dumps([stamp, settings]).encode()
        np.savez(buffer, made_from=made_from, grid=list(vars(grid).values()), **vars(scores))
        write_whole(self._file(path, _SCORES), buffer.getvalue())

    def move(self, record: Record, path: Path) -> Record:
        """Files a record, and its scores, under its recording's new path."""
        analysis = replace(
            record.analysis,
            recording=replace(record.analysis.recording, path=path),
            events=[replace(event, file=str(path)) for event in record.analysis.events],
        )
        with suppress(FileNotFoundError):
            self._file(record.path, _SCORES).replace(self._file(path, _SCORES))
        # In this order, a run that is killed between the two leaves no recording counted twice.
        self._file(record.path, _RECORD).unlink(missing_ok=True)
        self.write(moved := replace(record, analysis=analysis))
        return moved

    def remove(self, path: Path) -> None:
        for suffix in (_RECORD, _SCORES):
            self._file(path, suffix).unlink(missing_ok=True)

    def _file(self, path: Path, suffix: str) -> Path:
        return self.folder / (_key(path) + suffix)


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:24]


def read_results(folder: str | os.PathLike[str]) -> list[Analysis]:
    """Every recording's analysis in a folder that `detect` wrote."""
    return [record.analysis for record in read_records(folder)]


def read_records(folder: str | os.PathLike[str]) -> list[Record]:
    records = sorted(Records(Path(folder)).all().values(), key=lambda record: record.path)
    if not records:
        raise InputError(f"{folder} holds no results. Give the --out folder of `detect`.")
    if len({json.dumps(r.settings) for r in records if not r.analysis.error}) > 1:
        raise InputError(f"{folder} is part way through a change of settings. Run `detect` again.")
    return records


def _read(file: Path) -> Record | None:
    try:
        stored = json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):  # a power cut can leave a file empty: it is made again
        return None
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(f"{file} was written by a newer orca-plugin. Upgrade to read it.")
    columns = stored["events"]
    events = [
        Event(file=stored["path"], **dict(zip(columns, row, strict=True)))
        for row in zip(*columns.values(), strict=True)
    ]
    analysis = Analysis(
        Recording(
            Path(stored["path"]), stored["sample_rate"], stored["frames"], stored["channels"]
        ),
        events,
        [(start, end) for start, end in stored["analysed"]],
        stored["notes"],
        error=stored["error"],
    )
    start_utc = stored["start_utc"] and datetime.fromisoformat(stored["start_utc"])
    analysis = analysis.starting_at(Start(start_utc, stored["clock_source"]))
    return Record(
        analysis, stored["stamp"], *_shared(json.dumps([stored["settings"], stored["run"]]))
    )


@lru_cache
def _shared(text: str) -> Any:
    """One copy of what is the same in many records, since a folder may hold 100 000."""
    return json.loads(text)
