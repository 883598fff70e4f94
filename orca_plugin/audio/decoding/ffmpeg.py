"""Any stretch of a recording in any common container, through PyAV."""

import math
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from orca_integrations.errors import InputError
from orca_plugin.audio.decoding.index import index_of
from orca_plugin.audio.decoding.packets import STREAMS, Packet, Track, ends_properly, open_track
from orca_plugin.audio.stamps import stamp_of

_RUN_UP_S = 0.4  # a packet's sound depends on those before it
_SLACK_S = 0.2  # by which a stated length may be out without anything being wrong


class FFmpegDecoder:
    """Samples that are missing or damaged are NaN. `gaps` has the frames that are missing."""

    def __init__(self, path: Path) -> None:
        self._index = index = index_of(path, stamp_of(path))
        self._format = index.format.partition(",")[0]
        self._lock, self._open = threading.Lock(), ExitStack()
        self._track: Track | None = None
        self._firsts = np.ascontiguousarray(index.marks["frame"])
        self._gap_ends = {stop for _, stop in index.gaps}
        self.sample_rate, self.channels, self.bits = index.sample_rate, index.channels, index.bits
        self.gaps = index.gaps
        # Only decoding shows how much of the last packet is padding.
        tail = self._decoded(index.frames - 1, index.frames)
        ends = [at + len(samples) for at, samples in tail if not np.isnan(samples).any()]
        if len(index.marks) == 1 and not any(ends):
            raise InputError("it holds no sound")
        slack = _SLACK_S * self.sample_rate
        near = ends and abs(ends[-1] - index.frames) < slack
        self.frames = ends[-1] if near else max(0, index.frames)
        if index.format == "mp3" and 0 < self.frames - index.stated < slack:
            self.frames = index.stated
        self.overrun = index.format == "flac" and 0 < index.stated < self.frames
        self.cut_off = self.frames + slack < index.stated
        if index.format == "ogg":
            self.cut_off = not ends_properly(index.parts[-1])

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        block = np.zeros((stop - start, self.channels), np.float32)
        for at, samples in self._decoded(start, stop):
            if at >= stop:
                break
            wanted = samples[max(0, start - at) : stop - at]
            block[max(0, at - start) :][: len(wanted)] = wanted
        for first, end in self.gaps:
            if first < stop and start < end:
                block[max(0, first - start) : end - start] = np.nan
        return block

    def _decoded(self, start: int, stop: int) -> Iterator[tuple[int, NDArray[np.float32]]]:
        """The samples of each packet and their first frame, from the last mark up to `start`."""
        index, marks = self._index, self._index.marks
        due = begin = max(0, int(self._firsts.searchsorted(start, "right")) - 1)
        run_up = _RUN_UP_S * self.sample_rate * (index.format != "flac")
        while (
            begin
            and self._firsts[due] - self._firsts[begin] < run_up
            and self._firsts[begin] not in self._gap_ends
        ):
            begin -= 1
        converter = cache(lambda *form: av.AudioResampler("fltp", index.layout, self.sample_rate))
        at, mark = None, marks[due].item()
        with closing(self._packets(begin, stop)) as packets:
            for part, place, packet, codec in packets:
                while mark and place is not None and mark[1:3] <= (part, place):
                    at, due = mark[0] if mark[1:3] == (part, place) else at, due + 1
                    mark = marks[due].item() if due < len(marks) else None
                samples = self._samples(packet, codec, converter)
                if at is None:
                    continue
                if samples is None:
                    seconds = (packet.duration or 0) * float(packet.time_base)
                    length = min(round(seconds * self.sample_rate), self.sample_rate)
                    samples = np.full((length, self.channels), np.nan, np.float32)
                yield at, samples
                at += len(samples)

    def _packets(self, mark: int, stop: int) -> Generator[tuple[int, int | None, Packet, Any]]:
        """Each packet from a mark to frame `stop` at least, with its part, place and decoder."""
        index, marks = self._index, self._index.marks
        _, first, place, stamp = marks[mark].item()
        opening = int(marks["place"][marks["part"].searchsorted(first)])
        header, begin, codec = b"", None, None
        if place != opening and self._format not in STREAMS:
            later = marks["place"][self._firsts.searchsorted(stop) + 1 :]
            yield from self._sought(place, stamp, later[0] if len(later) else math.inf)
            return
        if place != opening:
            header, begin = index.parts[first].read(0, opening), place
        for number, part in enumerate(index.parts[first:], start=first):
            with suppress(av.FFmpegError), open_track(part, self._format, header, begin) as track:
                # A segment carries on from the one before, and a link begins afresh.
                codec = codec if codec and part.number is not None else track.codec
                for packet, at in track.packets():
                    yield number, at, packet, codec
            header, begin = b"", None

    def _sought(
        self, place: int, stamp: int, end: float
    ) -> list[tuple[int, int | None, Packet, Any]]:
        """The container stays open, because opening it reads a table of all its packets."""
        with self._lock, suppress(av.FFmpegError):
            if not self._track:
                part = self._index.parts[0]
                self._track = self._open.enter_context(open_track(part, self._format))
            self._track.go_to(place, stamp)
            packets = takewhile(lambda found: (found[1] or 0) < end, self._track.packets())
            codec = self._track.new_codec()
            return [(0, at, packet, codec) for packet, at in packets]
        return []

    def _samples(self, packet: Packet, codec: Any, converter: Any) -> NDArray[np.float32] | None:
        """In the form that the recording begins with. None if the packet is damaged."""
        try:
            planes: list[NDArray[np.float32]] = [
                converted.to_ndarray()
                for frame in codec.decode(packet)
                for converted in converter(
                    frame.format.name, frame.layout.name, frame.rate
                ).resample(frame)
            ]
        except av.FFmpegError, ValueError:
            return None
        if len(planes) == 1:
            return planes[0].T
        return np.hstack([np.empty((self.channels, 0), np.float32), *planes]).T

    def close(self) -> None:
        with self._lock:
            self._open.close()
            self._track = None
