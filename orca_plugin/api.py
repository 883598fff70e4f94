"""Detecting from Python."""

import os
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from orca_integrations.errors import UsageError
from orca_integrations.notes import log_notes
from orca_integrations.options import PathLike
from orca_plugin.analysis import Analysis, analyse
from orca_plugin.audio.discovery import recordings_in
from orca_plugin.audio.reading import (
    MAX_CHANNELS,
    MAX_SAMPLE_RATE,
    AudioArray,
    AudioFile,
)
from orca_plugin.audio.start_times import GIVEN, Start, Starts
from orca_plugin.engine import Engine, Settings


class Detector:
    """Loads the models once, for any number of recordings.

    Options are `model`, `call_model`, `catalogue`, `contour_model`, `second_opinion`, `threshold`,
    `window_s`, `hop_s`, `channels`, `device` and `workers`, as for the `detect` command.
    """

    def __init__(self, **options: Any) -> None:
        self.engine = Engine(Settings(**options))
        log_notes(self.engine.namer.notes)

    def detect(
        self,
        audio: PathLike | ArrayLike,
        sample_rate: int | None = None,
        *,
        start_time: str | datetime | None = None,
        timezone: str | None = None,
        name_pattern: str | None = None,
    ) -> Analysis:
        """Finds the calls in a file, or in samples shaped [time] or [time, channel]."""
        starts = Starts(start_time, timezone, name_pattern)
        if not isinstance(audio, str | os.PathLike):
            samples = _array(np.asarray(audio), sample_rate)
            analysis = analyse(self.engine, samples, self.engine.score(samples))
            return analysis.starting_at(Start(starts.start_utc, GIVEN))
        if sample_rate is not None:
            raise UsageError("A file gives its own sample rate. Leave sample_rate out.")
        with AudioFile(Path(audio).absolute()) as file:
            analysis = analyse(self.engine, file, self.engine.score(file))
        return analysis.starting_at(starts.of(file.path))

    def run(
        self,
        paths: PathLike | Iterable[PathLike],
        out: PathLike,
        *,
        formats: Collection[str] = (),
        scores: bool = False,
        start_time: str | datetime | None = None,
        timezone: str | None = None,
        name_pattern: str | None = None,
        keep_other_zones: bool = False,
        force: bool = False,
    ) -> list[Analysis]:
        """Writes a result folder for files and folders. A file that fails has an `error`."""
        from orca_plugin.runs import runner

        given = [paths] if isinstance(paths, str | os.PathLike) else paths
        found = recordings_in(given, Path(out), self.engine.settings.catalogue)
        starts = Starts(start_time, timezone, name_pattern)
        request = runner.Request(
            found, Path(out), formats, scores, starts, force, keep_other_zones=keep_other_zones
        )
        summary = runner.run(self.engine, request)
        log_notes(summary.notes)
        return summary.analyses


def detect(
    audio: PathLike | ArrayLike,
    sample_rate: int | None = None,
    *,
    start_time: str | datetime | None = None,
    timezone: str | None = None,
    name_pattern: str | None = None,
    **options: Any,
) -> Analysis:
    """Finds the calls in one file or array. Options are those of `Detector`."""
    return Detector(**options).detect(
        audio, sample_rate, start_time=start_time, timezone=timezone, name_pattern=name_pattern
    )


def _array(samples: np.typing.NDArray[Any], sample_rate: int | None) -> AudioArray:
    if (
        sample_rate is None
        or sample_rate != int(sample_rate)
        or not 0 < sample_rate <= MAX_SAMPLE_RATE
    ):
        raise UsageError(f"An array needs sample_rate, in whole Hz up to {MAX_SAMPLE_RATE}.")
    shaped = samples.ndim == 1 or (samples.ndim == 2 and 0 < samples.shape[1] <= MAX_CHANNELS)
    if not shaped or samples.dtype.kind not in "fiu":
        raise UsageError(
            f"The samples are {samples.dtype} in the shape {samples.shape}. Give real numbers as "
            "[time] or [time, channel]; transpose an array that has its channels first."
        )
    return AudioArray(samples, int(sample_rate))
