"""What sets the result folder of a live run apart: its recordings' names, and its clips.

Each site's recordings are in a folder of their own. One without events has no file.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.paths import path_parts
from orca_plugin.results import paths
from orca_plugin.results.records import Record

CLOCK = "live"  # the source of its clock times
CLIP_MARGIN_S = 1.0
COLUMNS = ("duration_s", "clip")  # which its `detections.csv` has besides the usual ones


def is_live(record: Record) -> bool:
    return record.analysis.start.source == CLOCK


def is_only_effort(record: Record) -> bool:
    return is_live(record) and not record.stamp and not record.analysis.events


def stamp(time: datetime) -> str:
    """A time as it stands in a file's name."""
    return clock.iso(time).replace("-", "").replace(":", "")


def clip_of(event: Event) -> Path:
    """Within the folder. It is named after its own first sample, so that its times can be read."""
    assert event.start_utc
    above, site, _ = path_parts(event.file)[-3:]
    folder = paths.LIVE_CLIPS / (site if above == paths.LIVE_AUDIO.name else "")
    began = event.start_utc - timedelta(seconds=CLIP_MARGIN_S)
    return folder / f"ch{event.channel}_{stamp(began)}.wav"


def with_columns(folder: Path, event: Event) -> Event:
    clip = clip_of(event).as_posix() if (folder / clip_of(event)).exists() else ""
    cells = f"{event.duration_s:.6g}", clip
    return replace(event, extra=dict(zip(COLUMNS, cells, strict=True)))
