"""A folder of numbered `.ts` segments, as Orcasound archives a stream. It is one recording."""

import os
import re
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

_SEGMENT = re.compile(r"([^.].*?|)(?<!\d)(\d{1,7})\.ts", re.I)
_UNIX_TIME = re.compile(r"1\d{9}")

Segments = dict[int, os.DirEntry[str]]


def segments_in(folder: str | os.PathLike[str]) -> Segments:
    """The segments in order, by their numbers. Empty if this is no such folder.

    Segments are named as Orcasound names them, or are numbered and have a playlist beside them.
    """
    streams: dict[str, Segments] = defaultdict(dict)
    playlist = False
    for entry in os.scandir(folder):
        if match := _SEGMENT.fullmatch(entry.name):
            streams[match[1].lower()][int(match[2])] = entry
        playlist = playlist or entry.name.endswith(".m3u8")
    found = streams.popitem()[1] if playlist and len(streams) == 1 else streams["live"]
    is_stream = len(found) > 1 or stream_start(Path(folder).resolve().name)
    return dict(sorted(found.items())) if is_stream else {}


def number_of(name: str) -> int | None:
    """The number of a segment, from its name."""
    return int(match[2]) if (match := _SEGMENT.fullmatch(name)) else None


def stream_start(folder_name: str) -> datetime | None:
    """Orcasound names the folder after the Unix time at which the stream was started."""
    return (
        datetime.fromtimestamp(int(folder_name), UTC) if _UNIX_TIME.fullmatch(folder_name) else None
    )
