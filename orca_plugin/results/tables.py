"""The tables of a result folder, derived from its records."""

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from orca_integrations import clock
from orca_integrations.paths import output_stems
from orca_integrations.tabular.spreadsheet import csv_text
from orca_plugin.analysis import Analysis
from orca_plugin.engine import Engine
from orca_plugin.results.host_tables import detection_tables
from orca_plugin.results.records import FORMAT_VERSION, Record, Records

HOST_FORMATS = ("raven", "audacity", "pamguard")
RECORDINGS = Path("recordings.csv")
RUN = Path("run.json")


def tables(
    engine: Engine, store: Records, records: Sequence[Record], formats: Collection[str]
) -> Iterator[tuple[Path, str]]:
    readable = [record for record in records if record.analysis.recording.frames]
    events = (event for record in readable for event in record.analysis.events)
    yield from detection_tables(events, [record.analysis.recording for record in readable], formats)
    yield RECORDINGS, _recordings([record.analysis for record in records])
    devices = sorted({record.run["device"] for record in readable})
    run = {"format_version": FORMAT_VERSION, **engine.description, "devices": devices}
    yield RUN, json.dumps(run | {"settings": engine.recipe}, indent=2) + "\n"
    if "scores" in formats:
        stems = output_stems(record.path for record in readable)
        for record in readable:
            yield Path(f"{stems[record.path]}.scores.csv"), _scores(engine, store, record)


def _recordings(analyses: Sequence[Analysis]) -> str:
    def row(analysis: Analysis) -> list[object]:
        recording = analysis.recording
        if analysis.error:
            return [str(recording.path), analysis.status, *[None] * 7, analysis.error]
        return [
            str(recording.path),
            analysis.status,
            len(analysis.calls) if analysis.analysed else None,
            round(recording.duration_s, 3),
            round(float(analysis.analysed_s), 3),
            recording.sample_rate,
            recording.channels,
            recording.start_utc and clock.iso(recording.start_utc),
            analysis.start.source,
            "; ".join(analysis.notes),
        ]

    header = "file status calls duration_s analysed_s sample_rate channels start_utc clock_source"
    return csv_text([*header.split(), "notes"], map(row, analyses))


def _scores(engine: Engine, store: Records, record: Record) -> str:
    lines = ["channel,start_s,end_s,score\n"]
    if stored := store.read_scores(record.path, record.stamp, engine.recipe["scores"]):
        scores, grid = stored
        channels = engine.channels(record.analysis.recording.channels)
        for channel, values in zip(channels, scores.values, strict=True):
            starts, ends, pooled, rate = engine.series(grid, values)
            rows = np.column_stack([starts / rate, ends / rate, pooled])[~np.isnan(pooled)]
            lines += [f"{channel},{a:.3f},{b:.3f},{score:.6f}\n" for a, b, score in rows.tolist()]
    return "".join(lines)
