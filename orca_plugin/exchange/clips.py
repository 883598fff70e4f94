"""Cutting detections or annotations into WAV files, in a folder for each type, with an index."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from orca_integrations.annotations import Event, Recording, merge_channels
from orca_integrations.errors import InputError, UsageError
from orca_integrations.files import write_whole
from orca_integrations.filters import Filter
from orca_integrations.formats import detections
from orca_integrations.formats.dataframe import read_frame
from orca_integrations.options import PathLike, TableOptions, paths_in
from orca_integrations.paths import output_stems
from orca_integrations.source import Source
from orca_integrations.tabular.spreadsheet import distinct
from orca_plugin.audio.discovery import find_audio
from orca_plugin.audio.reading import AudioFile
from orca_plugin.exchange.audio_paths import audio_named_in
from orca_plugin.exchange.loading import Annotations, Loaded, Reader, inputs_of

MAX_PAD_S = 600
INDEX = Path("index.csv")
MAX_SAMPLES = 100_000_000  # of the recording under one clip, over all its channels

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.I)


@dataclass(frozen=True)
class Clip:
    """Samples `first` to `stop` of a recording, bound for `path` within the folder of clips."""

    event: Event
    recording: Recording
    first: int
    stop: int
    path: Path


@dataclass
class Cuttings:
    """The clips that were written, notes for the user, and why any recording failed."""

    files: list[Path]
    notes: list[str]
    failures: list[str]


def cut_clips(
    annotations: Annotations,
    out: PathLike,
    *,
    pad_s: float = 0.5,
    force: bool = False,
    progress: Callable[[float], object] = float,
    **options: Any,
) -> Cuttings:
    """Cuts the calls of result folders or tables. Other options are as for `convert`."""
    if not 0 <= pad_s <= MAX_PAD_S:
        raise UsageError(f"--pad takes a number of seconds, from 0 to {MAX_PAD_S}.")
    only, folder = Filter.take_from(options), Path(out)
    loaded = _load(annotations, TableOptions(**options))
    loaded.choose(only)
    recordings = loaded.timeline.recordings
    found = [(recordings[str(path)], e) for path, own in loaded.by_recording().items() for e in own]
    cuttings = Cuttings([], loaded.summary(), loaded.failures)
    if cuttings.failures and (folder / INDEX).exists():
        cuttings.notes.append(f"Kept the clips in {folder}, as some could not be cut again.")
    elif clips := _plan(found, pad_s):
        cuttings.failures += _cut(clips, folder, force, progress)
        cuttings.files = [folder / clip.path for clip in clips if (folder / clip.path).exists()]
    else:
        cuttings.notes.append("There is nothing to cut, so nothing was written.")
    return cuttings


def refuse_full_folder(out: Path, force: bool) -> None:
    if out.is_file():
        raise InputError(f"{out} is a file. Give a folder as --out.")
    if out.exists() and any(out.iterdir()) and not force:
        raise InputError(
            f"{out} is not empty. Give another --out folder, or --force to write in it."
        )


def _load(annotations: Annotations, options: TableOptions) -> Loaded:
    """The audio of tables is given, or named in them, or beside them."""
    reader = Reader(paths_in(options.audio), once=True, find_audio=True)
    inputs, given = inputs_of(annotations), find_audio(reader.audio)
    if isinstance(inputs[0], Path):
        audio = find_audio([*given, *audio_named_in(inputs, given, options, reader)])
        if not audio and not all(reader.located(path, options) for path in inputs):
            raise InputError(f"The audio for {inputs[0]} was not found. Give --audio.")
    else:
        inputs = [inputs[0] if isinstance(inputs[0], Source) else read_frame(inputs[0], options)]
        audio = given or sorted({Path(event.file) for event in inputs[0].events if event.file})
        if not audio and inputs[0].events:
            raise UsageError("The events name no recordings. Give audio.")
    loaded = Loaded(inputs, replace(options, audio=audio), reader)
    for source in loaded.sources:
        if source.recordings is not None:
            source.events = merge_channels(source.events)
    return loaded


def _plan(found: Iterable[tuple[Recording, Event]], pad_s: float) -> list[Clip]:
    pairs = sorted(found, key=lambda pair: (pair[0].path, pair[1].start_s))
    stems = output_stems(recording.path for recording, _ in pairs)
    kinds = sorted({_kind(event) for _, event in pairs})
    folders = dict(zip(kinds, distinct(map(safe_name, kinds)), strict=True))
    names = distinct(stems[r.path] + _place(r, event) for r, event in pairs)
    clips = []
    for (recording, event), name in zip(pairs, names, strict=True):
        first = max(0, round((event.start_s - pad_s) * recording.sample_rate))
        stop = min(recording.frames, round((event.end_s + pad_s) * recording.sample_rate))
        clips.append(
            Clip(event, recording, first, stop, Path(folders[_kind(event)], f"{name}.wav"))
        )
        _check(clips[-1])
    return clips


def _cut(
    clips: Sequence[Clip], out: Path, force: bool, progress: Callable[[float], object]
) -> list[str]:
    """Writes the clips and their index. Returns a message for each recording that failed."""
    refuse_full_folder(out, force)
    _remove_listed(out)
    rows, failures = [], []
    try:
        for path, of_recording in groupby(clips, lambda clip: clip.recording.path):
            try:
                with AudioFile(path) as audio:
                    for clip in of_recording:
                        rows.append(_write(audio, clip, out))
                        progress(1 / len(clips))
            except InputError as error:
                failures.append(str(error))
    finally:
        write_whole(out / INDEX, detections.write(rows))
    return failures


def _kind(event: Event) -> str:
    return event.call_type or event.label or "unlabelled"


def _place(recording: Recording, event: Event) -> str:
    channel = f"_ch{event.channel}" if event.channel and recording.channels > 1 else ""
    return f"{channel}_{event.start_s:09.3f}s"


def safe_name(kind: str) -> str:
    name = re.sub(r"[^\w+-]+", "_", kind)[:50].strip("+-") or "_"
    return f"{name}_" if _WINDOWS_DEVICE.fullmatch(name) else name


def _check(clip: Clip) -> None:
    event, recording = clip.event, clip.recording
    where = f"The event at {event.start_s:g} s in {recording.path}"
    if (event.channel or 1) > recording.channels:
        raise InputError(
            f"{where} is on channel {event.channel}, and there are only {recording.channels}. "
            "Give the recording that was annotated, or correct the channel."
        )
    if clip.stop <= clip.first:
        raise UsageError(f"{where} has no length. Give --pad.")
    if (clip.stop - clip.first) * recording.channels > MAX_SAMPLES:
        raise InputError(
            f"{where} is past the limit of {MAX_SAMPLES // 10**6} million samples for a clip. "
            "Shorten it, or leave it out with --type."
        )


def _write(audio: AudioFile, clip: Clip, out: Path) -> Event:
    """The samples are the recording's own, unless they must be turned down to fit in integers."""
    bits = audio.bits
    samples, channel = audio.read(clip.first, clip.stop), clip.event.channel
    samples = np.nan_to_num(samples[:, [channel - 1]] if channel else samples, posinf=0, neginf=0)
    gain, full_scale = 1 / float(np.abs(samples).max(initial=1)), 2 ** (bits - 1)
    whole = (samples * (gain * full_scale)).round().clip(max=full_scale - 1).astype(np.int32)
    buffer = io.BytesIO()
    soundfile.write(buffer, whole << (32 - bits), audio.sample_rate, f"PCM_{bits}", format="WAV")
    write_whole(out / clip.path, buffer.getvalue())
    cells = {
        "clip": clip.path.as_posix(),
        "clip_start_s": f"{clip.first / audio.sample_rate:.6f}",
        "clip_end_s": f"{(clip.first + len(samples)) / audio.sample_rate:.6f}",
        "gain": f"{gain:g}",
    }
    others = {name: cell for name, cell in (clip.event.extra or {}).items() if name not in cells}
    return replace(clip.event, file=str(audio.path.absolute()), extra=cells | others)


def _remove_listed(out: Path) -> None:
    """Else a call that has since been rejected or retyped would stay in its old folder."""
    if not (out / INDEX).is_file():
        return
    with (out / INDEX).open(encoding="utf-8", errors="replace", newline="") as index:
        for row in csv.DictReader(index):
            if re.fullmatch(r"[\w+() -]+/[^\\/:]+\.wav", row.get("clip") or ""):
                (out / row["clip"]).unlink(missing_ok=True)
