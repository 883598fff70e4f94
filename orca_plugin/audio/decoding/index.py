"""Where each moment of a compressed recording lies in its file, so that any stretch can be read.

Time is counted in samples, because time stamps are rounded, and start again in each link of a
chain. The stamps serve to measure what is missing, which then keeps its place as a gap.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from orca_integrations.errors import InputError
from orca_plugin.audio.decoding.packets import Packet, Part, Track, open_track, parts_of
from orca_plugin.audio.stamps import Stamp

_MARK_EVERY_S = 0.5
# By how much a time stamp may be out without anything being missing. FLAC numbers its frames, and
# the stamps of MP3 and AAC are our own count. Browsers and Windows stamp sound as it arrives.
_JITTER_S = {"flac": 1e-7, "mp3": 1e-7, "aac": 1e-7, "matroska,webm": 0.1, "asf": 0.2}
_USUAL_JITTER_S = 0.03
_RESTART_S = 1.0  # stamps that go back further than this have started again
_NEIGHBOURS = 20  # on each side of a mark, which outvote a damaged time stamp
_MOST_MISSING_S = 24 * 3600
_MARK = np.dtype([(name, np.int64) for name in ("frame", "part", "place", "stamp")])


@dataclass(frozen=True)
class Index:
    """Reading can begin at any of the `marks`, each of which is a packet.

    A mark has its first `frame` in the recording, its `part`, its `place` in that file, and its
    time `stamp`. `gaps` are the frames that are missing. `stated` is the length that the header
    gives, and is 0 if it gives none.
    """

    parts: Sequence[Part]
    marks: NDArray[np.void]
    gaps: list[tuple[int, int]]
    frames: int
    stated: int
    format: str
    sample_rate: int
    layout: str
    channels: int
    bits: int


class _Scan(NamedTuple):
    """Each mark of a part, as the seconds of sound before it, the lead of its time stamp over
    those, its place and its stamp."""

    marks: NDArray[np.float64]
    seconds: float


@lru_cache(16)
def index_of(path: Path, _: Stamp | None) -> Index:
    """Goes through the packets once for each state of a file, however often it is opened."""
    parts, scans, first, cause = parts_of(path), {}, None, "it holds no sound"
    for number, part in enumerate(parts):
        try:
            with open_track(part, None if part.number is None else "mpegts") as track:
                if len((scan := _scan(track)).marks):
                    scans[number], first = scan, first or _form(track)
        except av.FFmpegError as error:
            cause = str(error.strerror)
    if not first:
        raise InputError(cause)
    form, stated_s = first
    rate = form[1]
    table, seconds = _joined(parts, scans)
    missing = _missing(table[:, 1].tolist(), _JITTER_S.get(form[0], _USUAL_JITTER_S))
    if form[0] == "flac" and math.isclose(seconds + table[-1, 1], stated_s, abs_tol=1 / rate):
        missing += table[0, 1]  # its first frames are lost
    if missing[-1] > _MOST_MISSING_S:
        raise InputError(f"its time stamps say that {missing[-1] / 3600:.0f} hours are missing")
    marks = np.zeros(len(table), _MARK)
    marks["frame"] = ((table[:, 0] + missing) * rate).round()
    marks["place"], marks["stamp"], marks["part"] = table[:, 2:].T
    lengths = (np.diff(missing, prepend=0) * rate).round().astype(int)
    gaps = [
        (int(marks["frame"][i] - lengths[i]), int(marks["frame"][i])) for i in lengths.nonzero()[0]
    ]
    frames = round((seconds + missing[-1]) * rate)
    return Index(parts, marks, gaps, frames, round(stated_s * rate) * (len(parts) == 1), *form)


def _form(track: Track) -> tuple[tuple[str, int, str, int, int], float]:
    codec, stream, container = track.codec, track.stream, track.container
    stated_s = 0.0
    if container.duration_estimation_method == "stream":
        if stream.duration:
            stated_s = stream.duration * float(stream.time_base)
        elif len(container.streams) == 1:
            stated_s = (container.duration or 0) / av.time_base
    deep = codec.bits_per_raw_sample > 16 or codec.name.startswith("pcm_f")
    form = track.format, codec.sample_rate, codec.layout.name, codec.channels, 24 if deep else 16
    return form, stated_s


def _scan(track: Track) -> _Scan:
    marks: list[list[float]] = []
    jitter_s, ogg = _JITTER_S.get(track.format, _USUAL_JITTER_S), track.format == "ogg"
    seconds, last_place = 0.0, -1
    for place, stamp, begins_s, lead_s, seconds in _timed(track):  # noqa: B007
        # Ogg's stamps show a lost page only one page later, and a decoder may begin late.
        if marks and (ogg or begins_s <= 0):
            marks[-1][1] = lead_s
        if place is not None and place > last_place:
            last_place = place
            if not marks:
                marks.append([0.0, lead_s, place, stamp])
            elif begins_s > marks[-1][0] and (
                ogg
                or begins_s - marks[-1][0] >= _MARK_EVERY_S
                or abs(lead_s - marks[-1][1]) > jitter_s
            ):
                marks.append([begins_s, lead_s, place, stamp])
    return _Scan(np.array(marks), seconds)


def _timed(track: Track) -> Iterator[tuple[int | None, int, float, float, float]]:
    """Each packet's place and stamp, the seconds before it, its stamp's lead, and its end."""
    rate, tick_s = track.codec.sample_rate, float(track.stream.time_base)
    rounded = tick_s * rate > 1.001  # so its durations are not whole samples
    unstamped = track.format in ("mp3", "aac")
    fixed = track.codec.frame_size if track.codec.name == "aac" and not unstamped else 0
    count, size, lead_s, first = 0, 0, 0.0, True
    for packet, place in track.packets():
        stamp = packet.pts
        if first and not rounded and stamp is not None and track.stream.start_time is not None:
            count = min(0, round((stamp - track.stream.start_time) * tick_s * rate))  # priming
        length = fixed or round((packet.duration or 0) * tick_s * rate)
        if rounded or not length:
            with suppress(av.FFmpegError):
                length = sum(frame.samples for frame in track.codec.decode(packet))
        if unstamped and not _begins_properly(packet):  # only its size tells how long it was
            lead_s += packet.size * max(0, count) / rate / max(1, size)
            continue
        if stamp is not None and not unstamped:
            lead_s = stamp * tick_s - count / rate
        yield place, stamp or 0, count / rate, lead_s, (count + length) / rate
        count, size, first = count + length, size + packet.size, False


def _begins_properly(packet: Packet) -> bool:
    """Whether an MP3 or AAC packet starts with a frame or a tag. Damage joins the next frame."""
    head = bytes(memoryview(packet)[:3])
    return b"\xff\xe0" <= head < b"\xff\xff\xff" or head in (b"ID3", b"TAG")


def _joined(parts: Sequence[Part], scans: dict[int, _Scan]) -> tuple[NDArray[np.float64], float]:
    """The marks of all parts on one count, with the part as a last column, and the seconds."""
    tables: list[NDArray[np.float64]] = []
    usual_s = median_low(scan.seconds for scan in scans.values())
    seconds, shift_s, number = 0.0, 0.0, None
    for index, scan in scans.items():
        table = np.column_stack([scan.marks, np.full(len(scan.marks), index)])
        table[:, :2] += seconds, shift_s - seconds
        absent = (parts[index].number or 0) - (number or 0) - 1
        jump_s = table[0, 1] - tables[-1][-1, 1] if tables else 0.0
        # Links have stamps of their own. So may segments, and then their numbers must serve.
        if tables and (number is None or not -_RESTART_S < jump_s < (absent + 60) * usual_s):
            correction_s = max(0, absent) * usual_s - jump_s
            table[:, 1] += correction_s
            shift_s += correction_s
        tables.append(table)
        seconds, number = seconds + scan.seconds, parts[index].number
    return np.concatenate(tables), seconds


def _missing(leads_s: list[float], jitter_s: float) -> NDArray[np.float64]:
    """The seconds that are missing before each mark, in all."""
    steps, accepted = np.zeros(len(leads_s)), leads_s[0]
    for i, lead_s in enumerate(leads_s):
        if not -_RESTART_S <= lead_s - accepted <= jitter_s:
            reach = min(_NEIGHBOURS, i, len(leads_s) - 1 - i)
            jump_s = median_low(leads_s[i - reach : i + reach + 1]) - accepted
            if not -_RESTART_S <= jump_s <= jitter_s:
                steps[i], accepted = max(0, jump_s), accepted + jump_s
    return steps.cumsum()
