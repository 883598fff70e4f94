"""Deep-learning detections in PAMGuard's binary files, read through pypamguard."""

import io
import struct
from contextlib import redirect_stdout
from datetime import timedelta
from pathlib import Path
from typing import Any

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.errors import InputError, NoDetectionsError
from orca_integrations.files import check_size
from orca_integrations.formats.pamguard import pamguard_reader
from orca_integrations.source import Source


def recognises(head: bytes) -> bool:
    return head[12:24] == b"PAMGUARDDATA"


def read(path: Path, head: bytes) -> Source:
    from pypamguard import load_pamguard_binary_file

    damaged = f"{path} is damaged or cut off. Let PAMGuard finish it, or copy it again."
    try:
        module, stream = _contents(head)
    except struct.error as error:
        raise InputError(damaged) from error
    if (module, stream.replace("_", " ")) != ("Deep Learning Classifier", "DL detection"):
        held = "the scores of every segment" if "Model" in stream else f"{stream} of {module}"
        raise NoDetectionsError(
            f"{path} holds {held}, not deep-learning detections. "
            "Those are in the files with DL_detection in their names."
        )
    check_size(str(path), path.stat().st_size)
    try:
        with redirect_stdout(io.StringIO()):  # pypamguard prints its log
            binary = load_pamguard_binary_file(path, clear_fields=["wave"])
        events = [_event(detection) for detection in binary.data]
    except Exception as error:  # pypamguard lets through whatever its parsing raises
        raise InputError(damaged) from error
    if binary.report.errors:
        raise InputError(damaged)
    source = Source(str(path), events)
    if events:
        source.notes.append("PAMGuard stores no class names, so labels count from class_1.")
    if binary.file_info.module_footer is None:
        source.notes.append(f"{path} was never finished, so later detections may be missing.")
    return source


def _contents(head: bytes) -> tuple[str, str]:
    """The module type and stream in a file's header, to tell what it holds before loading it."""
    stream = io.BytesIO(head[24:])

    def text() -> str:
        return stream.read(*struct.unpack(">H", stream.read(2))).decode(errors="replace")

    _version, _branch, _dates = text(), text(), stream.read(24)
    module, _name, kind = text(), text(), text()
    return module, kind


def _event(detection: Any) -> Event:
    classification = getattr(detection.annotations, "dl_classification", None)
    segments = [model.predictions for model in classification.models] if classification else []
    label, scores = pamguard_reader.best_class(segments)
    channel, several = pamguard_reader.channels(int(detection.channel_map.bits))
    band = (None, None) if detection.freq_limits is None else map(float, detection.freq_limits)
    low, high = band
    return Event(
        0.0,
        float(detection.millis_duration) / 1000,
        label,
        channel=channel,
        low_hz=low,
        high_hz=high,
        score=scores.get(label),
        start_utc=clock.EPOCH + timedelta(milliseconds=int(detection.millis)),
        extra={"UID": str(detection.uid), **several, **{k: str(v) for k, v in scores.items()}},
        clock_only=True,
    )
