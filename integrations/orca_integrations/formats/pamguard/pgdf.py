"""Deep-learning detections and whistles in PAMGuard's binary files, read through pypamguard."""

import io
import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.errors import InputError, NoDetectionsError
from orca_integrations.files import check_size
from orca_integrations.formats.pamguard import pamguard_reader
from orca_integrations.notes import Caution
from orca_integrations.source import Source
from orca_integrations.tabular.units import MAX_SECONDS

_DETECTIONS = ("Deep Learning Classifier", "DL detection")
_WHISTLES = "WhistlesMoans"
_SCORES = struct.Struct(">2xfh")  # after the kind of model and its verdict: a scale and a count


def recognises(head: bytes) -> bool:
    return head[12:24] == b"PAMGUARDDATA"


def read(path: Path, head: bytes) -> Source:
    check_size(str(path), path.stat().st_size)
    try:
        return _read(path, *_contents(head))
    except InputError:
        raise
    except Exception as error:  # pypamguard lets through whatever its parsing raises
        raise InputError(
            f"{path} is damaged or cut off. Let PAMGuard finish it, or copy it again."
        ) from error


def _read(path: Path, module: str, stream: str) -> Source:
    from pypamguard import load_pamguard_binary_file

    if module != _WHISTLES and (module, stream.replace("_", " ")) != _DETECTIONS:
        held = "the scores of every segment" if "Model" in stream else f"{stream} of {module}"
        raise NoDetectionsError(
            f"{path} holds {held}, not deep-learning detections or whistles. "
            "Those are in the files with DL_detection or Contours in their names."
        )
    data = path.read_bytes()
    _check_chunks(data)
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):  # its log
        binary = load_pamguard_binary_file(path, clear_fields=["wave"])
    if binary.report.errors:
        raise ValueError(binary.report.errors)
    source = Source(str(path))
    if module == _WHISTLES:
        source.events += _whistles(path, binary)
    elif binary.data:
        source.events += (_detection(unit, data) for unit in binary.data)
        source.notes.append("PAMGuard stores no class names, so labels count from class_1.")
    if binary.file_info.module_footer is None:
        source.notes.append(Caution(f"{path} was never finished, so later events may be missing."))
    return source


def _check_chunks(data: bytes) -> None:
    """A length that leads backwards would keep pypamguard reading for ever."""
    at = struct.unpack_from(">i", data)[0]
    if data[at + 4 : at + 8] != struct.pack(">i", -3):  # the file header's length may be 4 short
        at += 4
    while at < len(data):
        (length,) = struct.unpack_from(">i", data, at)
        if length < 8:
            raise ValueError(f"a chunk of {length} bytes")
        at += length


def _contents(head: bytes) -> tuple[str, str]:
    """The module type and stream in a file's header, to tell what it holds before loading it."""
    stream = io.BytesIO(head[24:])

    def text() -> str:
        return stream.read(*struct.unpack(">H", stream.read(2))).decode(errors="replace")

    _version, _branch, _dates = text(), text(), stream.read(24)
    module, _name, kind = text(), text(), text()
    if not (module + kind).isprintable():
        raise ValueError("no module's name")
    return module, kind


def _event(unit: Any, duration_s: float) -> Event:
    """What the data of all modules have in common."""
    channel, several = pamguard_reader.channels(int(unit.channel_map.bits))
    low, high = (None, None) if unit.freq_limits is None else map(float, unit.freq_limits)
    start = clock.EPOCH + timedelta(milliseconds=int(unit.millis))
    if not (
        0 <= duration_s < MAX_SECONDS
        and start.year in clock.YEARS
        and math.isfinite((low or 0) + (high or 0))
    ):
        raise ValueError("an impossible box")
    return Event(
        0.0,
        duration_s,
        channel=channel,
        low_hz=low,
        high_hz=high,
        start_utc=start,
        extra={"UID": str(unit.uid), **several},
        clock_only=True,
    )


def _detection(unit: Any, data: bytes) -> Event:
    classification = getattr(unit.annotations, "dl_classification", None)
    models = classification.models if classification else []
    label, scores = pamguard_reader.best_class(_scores(data, m._start_pos) for m in models)
    event = _event(unit, float(unit.millis_duration) / 1000)
    extra = {**(event.extra or {}), **{name: str(score) for name, score in scores.items()}}
    return replace(event, label=label, score=scores.get(label), extra=extra)


def _scores(data: bytes, at: int) -> list[float]:
    """One segment's scores. pypamguard finds them, but throws away those of Ketos models."""
    scale, count = _SCORES.unpack_from(data, at)
    return [value / scale for value in struct.unpack_from(f">{count}h", data, at + _SCORES.size)]


def _whistles(path: Path, binary: Any) -> Iterator[Event]:
    """The box around each contour, labelled with the detector's name."""
    header = binary.file_info.file_header
    if not binary.data:
        return
    if not (rate := _whistle_rate(header, binary.data)):
        raise InputError(
            f"{path} does not show its detector's sample rate, so the whistles' lengths are "
            "unknown. Convert the detector's table in PAMGuard's database."
        )
    for unit in binary.data:
        yield replace(
            _event(unit, round(int(unit.sample_duration) / rate, 6)), label=header.module_name
        )


def _whistle_rate(header: Any, units: list[Any]) -> float | None:
    """The detector's sample rate, which the file does not state.

    It is the width of a frequency bin times the length of the FFT, which is a power of two.
    The samples that pass between two clock times show which.
    """
    from statistics import median, median_high

    widths = [
        float(unit.freq_limits[0]) / lowest
        for unit in units
        if unit.freq_limits is not None
        and (lowest := min(int(peak[0]) for peaks in unit.peak_data for peak in peaks))
    ]
    if not widths:
        return None
    width = median(widths)
    marks = [(int(header.data_date_raw), int(header.start_sample))]
    marks += [(int(unit.millis), int(unit.start_sample)) for unit in units]
    powers = [
        math.log2(1000 * (sample - sample_before) / (ms - ms_before) / width)
        for (ms_before, sample_before), (ms, sample) in pairwise(marks)
        if ms > ms_before + 50 and sample > sample_before
    ]
    whole = [round(power) for power in powers if abs(power - round(power)) < 0.05]
    return width * 2 ** median_high(whole) if whole else None
