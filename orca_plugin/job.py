"""Bringing one recording's record up to date, with no more work than it needs."""

from collections.abc import Callable
from pathlib import Path

from orca_integrations.errors import InputError
from orca_plugin.analysis import Analysis, analyse
from orca_plugin.audio import AudioFile
from orca_plugin.engine import Engine
from orca_plugin.records import Record, Records, stamp_of
from orca_plugin.starts import Starts


def update(
    engine: Engine,
    records: Records,
    path: Path,
    starts: Starts,
    on_share: Callable[[float], object] = float,
) -> Analysis:
    """A recording that cannot be read gives a failed analysis. Failing to store one raises."""
    stamp, old = stamp_of(path), records.read(path)
    same_file = old if old and old.stamp == stamp and not old.analysis.error else None
    if same_file and same_file.settings == engine.recipe:
        analysis, run = same_file.analysis, same_file.run
    else:
        analysis = _analyse(engine, records, path, stamp, on_share)
        run = engine.description | {"device": engine.device}
    if same_file:  # a clock time that was given once is not lost by leaving the option out
        earlier = same_file.analysis
        analysis = analysis.starting_at(earlier.recording.start_utc, earlier.clock_source)
    if not (analysis.clock_source == "--start-time" and starts == Starts()):
        analysis = analysis.starting_at(*starts.of(path))
    record = Record(analysis, stamp, engine.recipe, run)
    if stamp and record != old:  # a drive that is unplugged does not undo its results
        records.write(record)
    return analysis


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
    except InputError as error:
        return Analysis.failed(path, str(error).removeprefix(f"{path}: "))
    except OSError as error:
        return Analysis.failed(
            path, f"cannot be read ({error.strerror}). Check the drive and permissions."
        )
    if not stored:
        grid = engine.grid(audio.frames, audio.sample_rate)
        records.write_scores(path, stamp, engine.recipe["scores"], scores, grid)
    return analysis
