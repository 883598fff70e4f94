"""The compressed packets of a recording, as FFmpeg finds them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import av

from orca_plugin.audio.decoding.byte_range import ByteRange
from orca_plugin.audio.segments import segments_in

Packet = Any

# These can be read from any packet on, after their header. FFmpeg seeks slowly or wrongly in them.
STREAMS = ("mp3", "aac", "mpegts", "ogg", "flac")
# No playlist is among these, so a file cannot make FFmpeg open another file or an address.
_FORMATS = ",".join(
    [*STREAMS, "mov,matroska,asf,avi,wv,amr,ac3,wav,w64,aiff,caf,au,voc,ircam,nistsphere"]
)
_OGG_LINK = re.compile(b"OggS\0\2")  # the page that begins a stream
_OGG_PAGE_BYTES = 65_307  # at most
_SEARCHED_BYTES = 1 << 22
_CHECKS = {"flac": {"err_detect": "crccheck+explode"}}
_MOST_ERRORS = 10_000  # in a row, without a packet between them


class Part(NamedTuple):
    """Bytes that can be opened by themselves: a file, a segment, or a link of a chained Ogg.

    Only a segment has a `number`.
    """

    path: Path
    begin: int
    end: int
    number: int | None = None

    def read(self, begin: int, end: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(begin := max(begin, self.begin))
            return file.read(end - begin)


def parts_of(path: Path) -> list[Part]:
    if path.is_dir():
        return [Part(Path(e), 0, e.stat().st_size, n) for n, e in segments_in(path).items()]
    whole = Part(path, 0, path.stat().st_size)
    if whole.read(0, 4) == b"OggS":
        return [Part(path, *ends) for ends in pairwise([*_ogg_links(whole), whole.end])]
    return [whole._replace(end=_before_ape_tag(whole))]


def _ogg_links(file: Part) -> list[int]:
    """Where each link begins. One with several tracks has a first page for each, close together."""
    firsts = [
        begin + match.start()
        for begin in range(0, file.end, _SEARCHED_BYTES)
        for match in _OGG_LINK.finditer(file.read(begin, begin + _SEARCHED_BYTES + 5))
    ]
    return [0] + [b for a, b in pairwise(firsts) if b"OggS" in file.read(a + 1, min(b, a + 512))]


def _before_ape_tag(file: Part) -> int:
    """The end of the sound. A picture in a tag after it could be mistaken for more."""
    tail = file.read(file.end - 160, file.end)  # the tag's footer, and perhaps an ID3v1 tag
    if (place := tail.rfind(b"APETAGEX")) < 0:
        return file.end
    size = int.from_bytes(tail[place + 12 : place + 16], "little")
    return max(0, file.end - len(tail) + place + 32 - size)


def ends_properly(ogg: Part) -> bool:
    """Whether the last page of an Ogg stream says that it is the last."""
    _, found, page = ogg.read(ogg.end - _OGG_PAGE_BYTES, ogg.end).rpartition(b"OggS\0")
    return bool(found and page and page[0] & 4)


class Track:
    """The first audio track of an open part."""

    def __init__(self, container: Any, shift: int) -> None:
        self.container, self._shift = container, shift
        self.format: str = container.format.name
        tracks = container.streams.audio
        if not (tracks and (codec := tracks[0].codec_context) and codec.sample_rate > 0):
            raise av.InvalidDataError(0, "it has no sound track")
        self.stream, self.codec = tracks[0], codec
        codec.thread_count = 1
        codec.options = dict(_CHECKS.get(codec.name, {}))

    def new_codec(self) -> Any:
        """A decoder with no past, so that the samples do not depend on what was read before."""
        old, new = self.codec, av.CodecContext.create(self.codec.name, "r")
        for setting in "extradata", "sample_rate", "layout", "thread_count":
            setattr(new, setting, getattr(old, setting))
        sizes = {"block_align": str(old.block_align), "b": str(old.bit_rate or 0)}
        new.options = {**sizes, **_CHECKS.get(old.name, {})}
        return new

    def go_to(self, place: int, stamp: int) -> None:
        """Seeks to the packet with this place and time stamp, or to one before it."""
        second = int(1 / float(self.stream.time_base))
        for earlier in (0, second, 60 * second, stamp):  # some containers seek only roughly
            with suppress(av.FFmpegError):
                self.container.seek(stamp - earlier, stream=self.stream)
                if next((at for _, at in self.packets() if at is not None), place + 1) <= place:
                    self.container.seek(stamp - earlier, stream=self.stream)
                    return

    def packets(self) -> Iterator[tuple[Packet, int | None]]:
        """Each packet, with its place in the file if that is known. Damage is passed over."""
        for _ in range(_MOST_ERRORS):
            try:
                for packet in self.container.demux(self.stream):
                    if packet.size:
                        yield packet, None if packet.pos is None else packet.pos + self._shift
                return
            except av.InvalidDataError, av.PatchWelcomeError:
                continue
            except av.FFmpegError, IndexError:  # PyAV's error for a track that begins late
                return


@contextmanager
def open_track(
    part: Part, form: str | None = None, header: bytes = b"", begin: int | None = None
) -> Iterator[Track]:
    """With `begin`, a stream of a known `form` is read from that byte on, after its `header`."""
    with (
        ByteRange(part.path, part.begin if begin is None else begin, part.end, header) as file,
        av.open(
            file,
            "r",
            form,
            container_options={"format_whitelist": _FORMATS, "fflags": "-genpts"},
        ) as container,
    ):
        yield Track(container, file.shift)


def seconds_in(path: Path) -> float:
    """The length of a short file, or 0 if it cannot be read."""
    try:
        with open_track(parts_of(path)[0]) as track:
            return float(sum(p.duration or 0 for p, _ in track.packets()) * track.stream.time_base)
    except av.FFmpegError, OSError:
        return 0.0
