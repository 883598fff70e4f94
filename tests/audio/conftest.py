"""Files as recorders and FFmpeg write them. All that state a time begin at 08:30:00 UTC."""

import shutil
import struct
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

RATE = 48_000


@pytest.fixture(scope="session")
def ffmpeg():
    """Runs the FFmpeg program, and gives what it wrote to standard output."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")

    def run(source, *arguments):
        command = ["ffmpeg", "-v", "error", "-y", "-i", source, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, check=True).stdout

    return run


@pytest.fixture
def stream(ffmpeg, tmp_path):
    """Cuts a recording into segments with the options of an Orcasound node."""

    def cut(source, *options, name="1689409800", seconds=10):
        (folder := tmp_path / name).mkdir(parents=True)
        listed = "-segment_list", folder / "live.m3u8", "-segment_time", seconds
        coded = "-segment_format", "mpegts", "-ac", 2, "-acodec", "aac", "-aac_coder", "fast"
        ffmpeg(source, "-f", "segment", *listed, *coded, *options, folder / "live%03d.ts")
        return folder

    return cut


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def form(rate=RATE):
    return chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, rate, 2 * rate, 2, 16))


def wave(samples, before=b"", after=b"", rate=RATE):
    data = chunk(b"data", (np.asarray(samples) * 2**15).round().astype("<i2").tobytes())
    return chunk(b"RIFF", b"WAVE" + form(rate) + before + data + after)


def harp(stretches, version=1):
    """The chunk for some (seconds after 08:30, frames), field by field as in `rdxwavhd.m`."""
    extra = bytes(4 * (version == 2))
    names = b"V2.64", b"DL41", b"SITE", b"EXP", 1, b"12345678"
    body = struct.pack("<B10s4s4s8sB8sHiih", version, *names, len(stretches), 0, 0, 900)
    body += extra + bytes(8)
    for seconds, frames in stretches:
        time = 23, 7, 15, 8, *divmod(1800 + int(seconds), 60), round(seconds % 1 * 1000)
        body += struct.pack("<6BH4IB7x", *time, 0, 2 * frames, 60_000, RATE, 1) + extra
    return chunk(b"harp", body)


def comment(text):
    """An AudioMoth's, in a header of its size."""
    fields = chunk(b"ICMT", text.ljust(384, b"\0")) + chunk(b"IART", b"AudioMoth".ljust(32, b"\0"))
    return chunk(b"LIST", b"INFO" + fields)


def silence(frames):
    """The block that a triggered AudioMoth writes in place of so many samples."""
    return np.r_[[1 if frames // 256 >> bit & 1 else -1 for bit in range(32)], [0] * 224] / 2**15


def bext(moment, since_midnight=0):
    return chunk(b"bext", bytes(320) + moment + struct.pack("<Q", since_midnight) + bytes(256))


def with_foreign(flac, *chunks):
    """A FLAC file as `flac --keep-foreign-metadata` would have made it from these chunks."""
    kept = [b"RIFF\0\0\0\0WAVE", form(), *chunks, b"data\0\0\0\0"]
    blocks = (b"\2" + (4 + len(body)).to_bytes(3) + b"riff" + body for body in kept)
    return flac[:42] + b"".join(blocks) + flac[42:]


@pytest.fixture(scope="session")
def made():
    makers = chunk, wave, harp, comment, silence, bext, with_foreign
    return SimpleNamespace(**{maker.__name__: maker for maker in makers})


@pytest.fixture
def saved(tmp_path):
    def save(name, data):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    return save
