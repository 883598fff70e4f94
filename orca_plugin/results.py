"""The tables of a result folder, derived from its records."""

import json
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np

from orca_integrations import clock
from orca_integrations.names import output_stems
from orca_integrations.spreadsheet import csv_text
from orca_integrations.tables import detection_tables
from orca_plugin.analysis import Analysis
from orca_plugin.engine import Engine
from orca_plugin.records import Records, stamp_of

HOST_FORMATS = ("raven", "audacity", "pamguard")
RECORDINGS = Path("recordings.csv")
RUN = Path("run.json")


def tables(
    engine: Engine, records: Records, analyses: Sequence[Analysis], formats: Collection[str]
) -> Iterator[tuple[Path, str]]:
    readable = [analysis for analysis in analyses if analysis.recording.frames]
    events = (event for analysis in readable for event in analysis.events)
    yield from detection_tables(events, [analysis.recording for analysis in readable], formats)
    yield RECORDINGS, _recordings(analyses)
    yield RUN, json.dumps(engine.description | {"settings": engine.recipe}, indent=2) + "\n"
    if "scores" in formats:
        stems = output_stems(analysis.recording.path for analysis in readable)
        for path, stem in stems.items():
            yield Path(f"{stem}.scores.csv"), _scores(engine, records, path)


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
            round(analysis.analysed_s, 3),
            recording.sample_rate,
            recording.channels,
            recording.start_utc and clock.iso(recording.start_utc),
            analysis.clock_source,
            "; ".join(analysis.notes),
        ]

    header = "file status calls duration_s analysed_s sample_rate channels start_utc clock_source"
    return csv_text([*header.split(), "notes"], map(row, analyses))


def _scores(engine: Engine, records: Records, path: Path) -> str:
    lines = ["channel,start_s,end_s,score\n"]
    record = records.read(path)
    stamp = record.stamp if record else stamp_of(path)
    if record and (stored := records.read_scores(path, stamp, engine.recipe["scores"])):
        scores, grid = stored
        channels = engine.channels(record.analysis.recording.channels)
        for channel, values in zip(channels, scores.values, strict=True):
            starts, ends, pooled, rate = engine.series(grid, values)
            rows = np.column_stack([starts / rate, ends / rate, pooled])[~np.isnan(pooled)]
            lines += [f"{channel},{a:.3f},{b:.3f},{score:.6f}\n" for a, b, score in rows.tolist()]
    return "".join(lines)
