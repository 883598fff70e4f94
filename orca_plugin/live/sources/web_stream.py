"""An HLS or Icecast stream, to which we connect again after any break."""

import re
import threading
import time
from http.client import HTTPResponse
from urllib.parse import urljoin, urlsplit

import av

from orca_integrations.errors import InputError, UsageError
from orca_plugin.live.sources import hls
from orca_plugin.live.sources.decoding import Decoder
from orca_plugin.live.sources.source import ENDED, RETRY_S, Block, Blocks, Fault, Source
from orca_plugin.live.sources.web import FAILURES, Web, age_of, cause_of, is_address

_BURST_S = 30  # the most of its past that an Icecast server sends to a new listener
_MOST_STEPS = 3  # from one playlist to another
_NO_SITE = re.compile(r"hls|live|stream|index|playlist|master|audio|listen|\d*", re.I)


def web_stream(address: str, replay: bool) -> Source:
    if not is_address(address):
        raise UsageError("An address begins with http:// or https://. Pipe others through ffmpeg.")
    try:
        parts, web = urlsplit(address), Web(address)
        names = [parts.hostname or "", *(name.partition(".")[0] for name in parts.path.split("/"))]
        parts.port  # noqa: B018 (it raises if the port is no number)
    except ValueError:  # its message may hold a password
        raise UsageError(
            "That is no web address. In a password, write # as %23, / as %2F and ? as %3F."
        ) from None
    site = next((name for name in reversed(names) if not _NO_SITE.fullmatch(name)), "stream")
    return Source(web.name, site, _Stream(web, replay).blocks)


class _Stream:
    def __init__(self, web: Web, replay: bool) -> None:
        self._web, self._replay, self._playlist = web, replay, hls.Playlist(web, replay)
        self._has_played = self._is_over = False

    def blocks(self, stopped: threading.Event) -> Blocks:
        """What cannot be played is an error at first. Once it has played, that is only a break."""
        while not stopped.is_set():
            try:
                for item in self._connected(stopped):
                    self._has_played |= isinstance(item, Block)
                    yield item
            except FAILURES as error:
                yield Fault(f"{self._web.name} cannot be reached ({cause_of(error)}).")
            except (InputError, av.FFmpegError, LookupError, ValueError) as error:
                text = f"{self._web.name} is no HLS playlist or audio stream. Check the address."
                text = str(error) if isinstance(error, InputError) else text
                if not self._has_played:
                    raise InputError(text) from error
                yield Fault(text)
            if self._is_over or stopped.wait(RETRY_S / 2):
                return

    def _connected(self, stopped: threading.Event) -> Blocks:
        address = self._web.address
        for _ in range(_MOST_STEPS):
            with self._web.open(address) as answer:
                opening = answer.read(10)
                if b"#EXTM3U" not in opening and not opening.startswith(b"http"):
                    yield from self._unbroken(_Body(answer, opening))
                    return
                content, address = opening + self._web.rest(answer), answer.url
            if not (inner := hls.stream_in(content)):
                yield from self._playlist.follow(address, content, age_of(answer), stopped)
                self._is_over = True
                return
            address = urljoin(address, inner.strip())
        raise ValueError("its playlists only lead to each other")

    def _unbroken(self, body: _Body) -> Blocks:
        afresh = self._has_played
        try:
            for samples, rate in Decoder().samples(body):
                yield Block(samples, rate, time.time(), afresh=afresh, repeats_s=_BURST_S)
                afresh = False
        finally:
            if body.failure:
                raise body.failure
        self._is_over = self._replay or body.is_file
        if not self._is_over:
            yield Fault(ENDED, ended=True)


class _Body:
    """An answer as a file for PyAV, which gives what has arrived, and ends where the line fails."""

    def __init__(self, answer: HTTPResponse, opening: bytes) -> None:
        self._answer, self._opening = answer, opening
        self.failure: Exception | None = None

    @property
    def is_file(self) -> bool:
        """Whether it stated a length, and has reached that."""
        return self._answer.length == 0

    def read(self, size: int) -> bytes:
        opening, self._opening = self._opening, b""
        try:
            return opening or (b"" if self.failure else self._answer.read1(size))
        except FAILURES as error:
            self.failure = error
            return b""
