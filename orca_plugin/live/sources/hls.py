"""Following an HLS playlist. FFmpeg could, but it would not say which segments it had missed."""

import io
import math
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from itertools import accumulate, takewhile
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import av
import m3u8

from orca_integrations.errors import InputError
from orca_plugin.audio.reading import Floats
from orca_plugin.live.sources.decoding import Decoder
from orca_plugin.live.sources.source import ENDED, RETRY_S, Block, Blocks, Fault
from orca_plugin.live.sources.web import FAILURES, Web, cause_of

_LOOK_BACK_S = 60  # of a live playlist, when listening begins
_PATIENCE_S = 20  # with a segment that fails while later ones wait
_STAMP_SLACK_S = 0.15
_MOST_REMEMBERED = 100  # segments

_Part = tuple[str, Mapping[str, str]]  # an address, and the headers that ask for its range


class _Segment(NamedTuple):
    """`came` is when its end was heard, going by the playlist's end."""

    number: int
    parts: list[_Part]
    seconds: float
    came: float
    utc: float | None
    discontinuous: bool

    @property
    def identity(self) -> object:
        """A query may hold a token that changes. The time is the same after each fetch."""
        address, headers = self.parts[-1]
        return (
            self.number,
            urlsplit(address).path,
            headers,
            self.seconds,
            self.utc and round(self.utc),
        )


class Playlist:
    """It keeps its place while the server is away. A replay begins with the first segment."""

    def __init__(self, web: Web, replay: bool) -> None:
        self._web, self._replay, self._decoder = web, replay, Decoder()
        self._last: _Segment | None = None  # the one that was dealt with last
        self._stamp_s: float | None = None  # at which the next should start
        self._seen: deque[object] = deque(maxlen=_MOST_REMEMBERED)
        self._skipped_s = self._came = 0.0
        self._afresh = self._is_behind = self._has_ended = False
        self._failing_since: float | None = None
        self._opening: tuple[_Part, bytes] | None = None

    def follow(
        self, address: str, content: bytes, age_s: float, stopped: threading.Event
    ) -> Blocks:
        """Returns when all has been played. It raises if the playlist cannot be fetched.

        `age_s` is how long ago the server says that the playlist last changed.
        """
        read, fetched, told = b"", time.time(), False
        while True:
            if content != read:
                listed, read = m3u8.parse(content.decode("utf-8-sig", "replace")), content
                target_s, ended = float(listed.get("targetduration", 10)), listed["is_endlist"]
                self._replay |= ended and not self._seen
                fetched -= age_s * (age_s > 2 * target_s and not self._replay)
                waiting = self._new(list(self._segments(listed, address, fetched)))
                self._has_ended = ended
            while waiting and (yield from self._played(waiting, target_s)):
                waiting.pop(0)
            if ended and not waiting and self._replay:
                return
            if ended and not waiting and not told:
                yield Fault(ENDED, ended=True)
            told = ended and not waiting
            if stopped.wait(min(max(target_s / 4, 0.1), RETRY_S)):
                return
            content, fetched, age_s = self._web.content(address), time.time(), 0

    def _segments(self, listed: Any, address: str, fetched: float) -> Iterator[_Segment]:
        ends = list(accumulate(entry.get("duration", 0) for entry in listed["segments"]))
        offset = 0

        def part(entry: Any, otherwise: int) -> tuple[_Part, int]:
            length, _, first = entry.get("byterange", "").strip('"').partition("@")
            start = int(first or otherwise)
            stop = start + int(length or 0)
            headers = {"Range": f"bytes={start}-{stop - 1}"} if length else {}
            return (urljoin(address, entry["uri"]), headers), stop

        for place, entry in enumerate(listed["segments"]):
            if "uri" not in entry:  # the server is still writing the playlist
                return
            if (entry.get("key") or {}).get("method", "NONE") != "NONE":
                raise InputError(f"{self._web.name} is encrypted. Pipe it through ffmpeg.")
            own, offset = part(entry, offset)
            opening = [part(section, 0)[0] for section in [entry.get("init_section")] if section]
            utc = entry.get("current_program_date_time")
            yield _Segment(
                *(listed.get("media_sequence", 0) + place, [*opening, own]),
                *(entry.get("duration", 0), fetched - (ends[-1] - ends[place])),
                utc.timestamp() if utc and utc.tzinfo else None,
                bool(entry.get("discontinuity")),
            )

    def _new(self, segments: list[_Segment]) -> list[_Segment]:
        """Those that have not been dealt with."""
        last, was_behind, self._is_behind = self._last, self._is_behind, False
        if not (segments and (last or self._seen)):
            since = -math.inf if self._replay else time.time() - _LOOK_BACK_S
            for segment in takewhile(lambda segment: segment.came < since, segments):
                self._note(segment)
            return [segment for segment in segments if segment.came >= since]
        if not last:
            return segments
        if segments[0].number > last.number or any(s.identity == last.identity for s in segments):
            return [segment for segment in segments if segment.number > last.number]
        # A cache may give out an old playlist. One that has begun again goes on to change.
        if segments[-1].identity in self._seen and not (was_behind or self._has_ended):
            self._is_behind = True
            return []
        self._last, self._afresh = None, True
        return segments

    def _note(self, segment: _Segment) -> None:
        self._last, self._failing_since = segment, None
        self._seen.append(segment.identity)

    def _played(
        self, waiting: list[_Segment], target_s: float
    ) -> Generator[Block | Fault, None, bool]:
        """Returns whether the first segment has been dealt with, or is to be tried again."""
        segment, last = waiting[0], self._last
        try:
            pieces = list(self._decoder.samples(io.BytesIO(self._content(segment))))
        except (*FAILURES, av.FFmpegError) as error:
            self._failing_since = self._failing_since or time.time()
            yield Fault(f"A segment cannot be had ({cause_of(error)}).")
            is_overdue = time.time() - self._failing_since > min(2 * target_s, _PATIENCE_S)
            if not (is_overdue and (len(waiting) > 1 or self._has_ended)):
                return False
            pieces = []
        if last:
            self._skipped_s += (segment.number - last.number - 1) * last.seconds
            self._afresh |= segment.discontinuous
        self._note(segment)
        if pieces:
            yield from self._blocks(segment, pieces, 1.5 * target_s)
        else:
            self._skipped_s += segment.seconds
        return True

    def _blocks(
        self, segment: _Segment, pieces: list[tuple[Floats, int]], due_s: float
    ) -> Iterator[Block]:
        stamp_s, skipped_s, afresh = self._decoder.start_s, self._skipped_s, self._afresh
        if stamp_s is not None and self._stamp_s is not None:
            # Time stamps say exactly what is missing, unless they have begun again.
            jump_s = stamp_s - self._stamp_s
            skipped_s = jump_s * (jump_s > _STAMP_SLACK_S)
            afresh |= jump_s < -_STAMP_SLACK_S
        elapsed_s = 86_400 if self._replay else segment.came - self._came
        afresh |= skipped_s > max(0, elapsed_s) + _LOOK_BACK_S
        left_s = sum(len(samples) / rate for samples, rate in pieces)
        self._stamp_s = None if stamp_s is None else stamp_s + left_s
        self._skipped_s, self._afresh, self._came = 0.0, False, segment.came
        for place, (samples, rate) in enumerate(pieces):
            left_s -= len(samples) / rate
            block = Block(samples, rate, segment.came - left_s, due_s=due_s)
            first = block._replace(
                skipped_s=0 if afresh else skipped_s, afresh=afresh, utc=segment.utc
            )
            yield block if place else first

    def _content(self, segment: _Segment) -> bytes:
        *openings, (address, headers) = segment.parts
        for opening in openings:
            if self._afresh or not self._opening or self._opening[0] != opening:
                self._opening = opening, self._web.content(opening[0], **opening[1])
        before = self._opening[1] if openings and self._opening else b""
        return before + self._web.content(address, **headers)


def stream_in(content: bytes) -> str | None:
    """The address that a playlist points to, unless it lists segments itself."""
    text = content.decode("utf-8-sig", "replace")
    if "#EXT-X-TARGETDURATION" in text:
        return None
    listed = m3u8.parse(text)
    sounds = [
        entry["uri"] for entry in listed["media"] if entry["type"] == "AUDIO" and "uri" in entry
    ]
    best = sorted(listed["playlists"], key=lambda entry: -entry["stream_info"].get("bandwidth", 0))
    plain = [line for line in text.splitlines() if line.strip() and line[0] != "#"]
    return next(iter([*sounds, *(entry["uri"] for entry in best), *plain]), None)
