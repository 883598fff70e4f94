"""Knowing a recording by its sound, whatever its name, place or lossless format."""

import hashlib

from orca_plugin.audio.reading import Audio

_PROBE_FRAMES = 1024
_FEWEST_PROBES, _MOST_PROBES = 3, 24
_BLOCK_SAMPLES = 1_000_000


def fingerprint(audio: Audio, frames: int | None = None) -> str:
    """A digest of a sound's form, and of short stretches that are spread over it.

    With `frames`, it is the fingerprint that the sound had when it was only that long. Result
    folders and decisions store fingerprints, so the method must never change. It starts with a
    letter so that a spreadsheet does not take it for a number.
    """
    frames = audio.frames if frames is None else frames
    digest = hashlib.sha256(f"{audio.sample_rate} {audio.channels} {frames}".encode())
    count = min(max(_FEWEST_PROBES, frames // audio.sample_rate), _MOST_PROBES)
    last, silent = max(0, frames - _PROBE_FRAMES), True
    for start in (last * index // (count - 1) for index in range(count)):
        samples = audio.read(start, min(frames, start + _PROBE_FRAMES))
        digest.update(samples.tobytes())
        silent = silent and bool((samples == samples[:1]).all())
    if silent:  # digital silence tells nothing, and there may be sound between the probes
        size = _BLOCK_SAMPLES // audio.channels
        for start in range(0, frames, size):
            digest.update(audio.read(start, min(frames, start + size)).tobytes())
    return "s" + digest.hexdigest()[:20]
