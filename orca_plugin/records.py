"""The records in a result folder: one for each recording, from which every table is derived."""

import hashlib
import io
import json
import os
import zipfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_plugin.analysis import Analysis
from orca_plugin.scoring import Grid, Scores

FORMAT_VERSION = 1
FOLDER = "records"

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

    `stamp` is the audio file's size and time of change. `settings` is `Engine.recipe`.
    `run` names the models and the device, for people to read.
    """

    analysis: Analysis
    stamp: list[int]
    settings: dict[str, dict[str, Any]]
    run: dict[str, str]


class Records:
    def __init__(self, results: Path) -> None:
        self.folder = results / FOLDER

    def all(self) -> list[Record]:
        """In order of path."""
        records = (_read(file) for file in self.folder.glob("*.record.json"))
        return sorted(filter(None, records), key=lambda record: record.analysis.recording.path)

    def read(self, path: Path) -> Record | None:
        return _read(self._file(path, ".record.json"))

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
            "clock_source": analysis.clock_source,
            "run": record.run,
            "settings": record.settings,
            "error": analysis.error,
            "notes": analysis.notes,
            "analysed": analysis.analysed,
            "events": {name: [getattr(e, name) for e in analysis.events] for name in _EVENT_FIELDS},
        }
        write_whole(self._file(recording.path, ".record.json"), json.dumps(stored))

    def read_scores(
        self, path: Path, stamp: list[int], settings: object
    ) -> tuple[Scores, Grid] | None:
        """The stored scores, if they were made from the same file in the same way."""
        try:
            with np.load(self._file(path, ".scores.npz")) as stored:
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
        write_whole(self._file(path, ".scores.npz"), buffer.getvalue())

    def _file(self, path: Path, suffix: str) -> Path:
        return self.folder / (hashlib.sha256(os.fsencode(path)).hexdigest()[:24] + suffix)


def stamp_of(path: Path) -> list[int]:
    """Empty if the file is out of reach."""
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


def read_results(folder: str | os.PathLike[str]) -> list[Analysis]:
    """Every recording's analysis in a folder that `detect` wrote."""
    return [record.analysis for record in read_records(folder)]


def read_records(folder: str | os.PathLike[str]) -> list[Record]:
    records = Records(Path(folder)).all()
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
    analysis = analysis.starting_at(start_utc, stored["clock_source"])
    return Record(analysis, stored["stamp"], stored["settings"], stored["run"])
