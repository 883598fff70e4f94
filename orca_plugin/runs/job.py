"""Bringing one recording's record up to date, with no more work than it needs."""

from collections.abc import Callable
from pathlib import Path

from orca_integrations.errors import InputError
from orca_plugin.analysis import Analysis, analyse
from orca_plugin.audio.reading import AudioFile, why_unreadable
from orca_plugin.audio.start_times import GIVEN, Start, Starts
from orca_plugin.engine import Engine
from orca_plugin.results.old_stamps import stamp_of, status_of
from orca_plugin.results.records import Record, Records


def update(
    engine: Engine,
    records: Records,
    path: Path,
    starts: Starts,
    old: Record | None = None,
    on_share: Callable[[float], object] = float,
) -> Record:
    """A recording that cannot be read gives a failed analysis. Failing to store one raises.

    `old` is its record, if that has been read already.
    """
    stamp, old = stamp_of(path), old or records.read(path)
    same_file = old if old and old.stamp == stamp and not old.analysis.error else None
    if same_file and same_file.settings == engine.recipe:
        analysis, run = same_file.analysis, same_file.run
    else:
        analysis = _analyse(engine, records, path, stamp, on_share)
        run = engine.description | {"device": engine.device}
    analysis = analysis.starting_at(start_of(path, starts, same_file))
    record = Record(analysis, stamp, engine.recipe, run)
    if old and record == old:
        return old
    if stamp:  # a drive that is unplugged does not undo its results
        records.write(record)
    return record


def start_of(path: Path, starts: Starts, old: Record | None) -> Start:
    """As `starts.of`, except that a clock time is not lost by leaving its option out."""
    source = old.analysis.start.source if old else ""
    if old and source and not starts.start_utc and (source == GIVEN or not starts.zone):
        return old.analysis.start
    return starts.of(path)


def is_done(engine: Engine, record: Record | None, path: Path) -> bool:
    """Whether a record has these settings, and its file's present size and time of change."""
    return bool(record and record.settings == engine.recipe and record.stamp[:2] == status_of(path))


def _analyse(
    engine: Engine,
    records: Records,
    path: Path,
    stamp: list[int],
    on_share: Callable[[float], object],
) -> Analysis:
    stored = records.read_scores(path, stamp, engine.recipe["scores"])
    try:
        with AudioFile(path) as audio:
            scores = stored[0] if stored else engine.score(audio, on_share)
            analysis = analyse(engine, audio, scores)
    except (InputError, OSError) as error:
        return Analysis.failed(path, why_unreadable(path, error))
    if not stored:
        grid = engine.grid(audio.frames, audio.sample_rate)
        records.write_scores(path, stamp, engine.recipe["scores"], scores, grid)
    return analysis
