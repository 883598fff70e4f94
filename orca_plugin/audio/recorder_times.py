"""The start of a recording as its recorder states it, in the header or in a log beside it."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from orca_integrations import filename_times
from orca_plugin.audio import audiomoth, segments
from orca_plugin.audio.wav import Chunks, number

_YEARS = range(1971, 2200)  # a clock that was never set begins in 1970
_MOST_READ = 4_000_000  # bytes of a log or a playlist
_SOUNDTRAP = re.compile(r"""SamplingStartTimeUTC\s*=\s*["']([^"']+)""")
# Early versions of SoundTrap Host wrote dates in the manner of the computer's own country.
_SOUNDTRAP_FORMS = [
    f"{date} {time}"
    for date in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d")
    for time in ("%H:%M:%S", "%I:%M:%S %p")
]
_GUANO = re.compile(rb"^\s*Timestamp\s*:\s*(\d{4}-\d\d-\d\d[T ][\d:.Z+-]+)", re.M)
_BWF = re.compile(rb"(\d{4}).(\d\d).(\d\d)(\d\d).(\d\d).(\d\d)", re.S)
_BWF_DATE_AT, _BWF_SAMPLES_AT = 320, 338


class Stated(NamedTuple):
    """`moment` is naive if the recorder names no zone."""

    moment: datetime
    source: str


def stated_start(path: Path, chunks: Chunks) -> Stated | None:
    """The best statement that there is. One that names its zone comes first."""
    readers: dict[str, Callable[[], datetime | None]] = {
        "playlist": lambda: _playlist(path),
        "folder name": lambda: _stream_folder(path),
        "SoundTrap log": lambda: _soundtrap(path),
        "GUANO": lambda: _guano(chunks.get(b"guan", b"")),
        "AudioMoth comment": lambda: audiomoth.start_in(chunks),
        "BWF header": lambda: _bwf(
            chunks.get(b"bext", b""), number(chunks.get(b"fmt ", b""), 4, 4)
        ),
    }
    local = None
    for source, read in readers.items():
        with suppress(OSError, ValueError, ArithmeticError):
            if (moment := read()) and moment.year in _YEARS:
                if moment.tzinfo:
                    return Stated(moment, source)
                local = local or Stated(moment, source)
    return local


def _text(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(_MOST_READ).replace(b"\0", b"").decode("ascii", "replace")


def _soundtrap(path: Path) -> datetime | None:
    """A log also has the start of the click detector's file, which is never the earlier."""
    texts = _SOUNDTRAP.findall(_text(path.with_suffix(".log.xml")))
    starts = (_soundtrap_time(text, path.name) for text in texts)
    return min((start.replace(tzinfo=UTC) for start in starts if start), default=None)


def _soundtrap_time(text: str, name: str) -> datetime | None:
    """If the day and the month could be either way round, the name tells."""
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    readings = set()
    for form in _SOUNDTRAP_FORMS:
        with suppress(ValueError):
            readings.add(datetime.strptime(text.replace(".m.", "m"), form))  # noqa: DTZ007
    if len(readings) > 1 and (named := filename_times.time_in_name(name)):
        readings = {r for r in readings if abs(r - named.replace(tzinfo=None)) < timedelta(1)}
    return readings.pop() if len(readings) == 1 else None


def _guano(chunk: bytes) -> datetime | None:
    if not (match := _GUANO.search(chunk)):
        return None
    # Wildlife Acoustics has written offsets such as -4:00.
    return datetime.fromisoformat(re.sub(r"([+-])(\d:\d\d)$", r"\g<1>0\2", match[1].decode()))


def _bwf(chunk: bytes, rate: int) -> datetime | None:
    """The count of samples since midnight is finer, but may be a time code that runs freely."""
    if not (match := _BWF.match(chunk, _BWF_DATE_AT)):
        return None
    moment = datetime.strptime(b" ".join(match.groups()).decode(), "%Y %m %d %H %M %S")  # noqa: DTZ007
    seconds = number(chunk, _BWF_SAMPLES_AT, 8) / rate % 86_400
    counted = moment.replace(hour=0, minute=0, second=0) + timedelta(seconds=seconds)
    return counted if abs(counted - moment) < timedelta(seconds=2) else moment


def _segments(path: Path) -> tuple[Path, list[Path]]:
    """The folder of a stream and its segments, if `path` is that folder or one segment."""
    if path.suffix.lower() == ".ts":
        return path.parent, [path] if segments.number_of(path.name) is not None else []
    return path, list(map(Path, segments.segments_in(path).values())) if path.is_dir() else []


def _playlist(path: Path) -> datetime | None:
    folder, files = _segments(path)
    for playlist in folder.glob("*.m3u8") if files else ():
        before, found, _ = _text(playlist).partition(f"\n{files[0].name}")
        tags = re.split(r"\n[^#\s].*", before)[-1]  # those since the segment before it
        if found and (match := re.search(r"#EXT-X-PROGRAM-DATE-TIME:(\S+)", tags)):
            return datetime.fromisoformat(match[1])
    return None


def _stream_folder(path: Path) -> datetime | None:
    """A stream is cut at each multiple of a whole number of seconds, which is usually ten."""
    folder, files = _segments(path)
    if not (files and (start := segments.stream_start(folder.name))):
        return None
    if not (earlier := segments.number_of(files[0].name)):
        return start
    from orca_plugin.audio.decoding.packets import seconds_in

    # The last segment is short, and so are some after a fault.
    lengths = map(seconds_in, files[:3] if len(files) > 2 else _segments(folder)[1][:3])
    seconds = round(max(lengths, default=0))
    return start + timedelta(seconds=earlier * seconds) if seconds else None
