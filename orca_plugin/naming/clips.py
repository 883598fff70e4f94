"""Finding and tracing the clips of a catalogue."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.labels import label_key
from orca_integrations.notes import Caution, listed
from orca_integrations.tabular.spreadsheet import one_line
from orca_plugin.audio.discovery import GROUPS, SHEET
from orca_plugin.audio.reading import SUFFIXES, AudioFile, why_unreadable
from orca_plugin.contours.contour import Contour
from orca_plugin.contours.shapes import shape_of
from orca_plugin.contours.tracer import Tracer
from orca_plugin.inference import blas
from orca_plugin.inference.event_sound import EventSound
from orca_plugin.inference.runtime import usable_cores
from orca_plugin.naming.examples import MOST_EXAMPLES
from orca_plugin.vocabulary import OTHER_TYPE

LONGEST_CLIP_S = 20
_MOST_FILES = 10 * MOST_EXAMPLES
_UNREMARKABLE = {SHEET, GROUPS, "index.csv", "thumbs.db", "desktop.ini"}
_LEAST_CLEAR_S = 0.01  # nine clips of noise in ten have less, and one call in thirty


class Clip(NamedTuple):
    """`name` is its path within the catalogue, and `label` its type."""

    name: str
    label: str
    digest: str
    shape: np.void


def find_clips(folder: Path, notes: list[str]) -> list[Path]:
    """Paths within the catalogue. A folder that was moved into another is part of that type."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Give --catalogue the folder of your types.")
    clips, strays, types = [], [], list[str]()
    for parent, folders, files in folder.walk(follow_symlinks=True):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        types = types or sorted(folders)
        for name in files:
            path = parent.relative_to(folder) / name
            if path.suffix.lower() in SUFFIXES and parent != folder and name[0] != ".":
                clips.append(path)
            elif name[0] != "." and name.lower() not in _UNREMARKABLE:
                strays.append(str(path))
        if len(clips) > MOST_EXAMPLES or len(strays) > _MOST_FILES:
            raise InputError(
                f"{folder} is past a catalogue's limit of {MOST_EXAMPLES} clips, or has a great "
                "many other files. Keep a few clear clips of each type."
            )
    if strays:
        notes.append(Caution(f"Left out, as no clip in a type's folder: {listed(sorted(strays))}."))
    if empty := sorted(set(types) - {clip.parts[0] for clip in clips}):
        notes.append(Caution(f"Left out, as folders with no clip: {listed(empty)}."))
    return sorted(clips)


def read_clips(folder: Path, paths: Sequence[Path], tracer: Tracer, notes: list[str]) -> list[Clip]:
    """The clips that hold a call. There is a note for each thing that was found amiss."""
    # Folders that differ only in letter case are one type, as they would be on Windows.
    spellings = {label_key(p.parts[0]): one_line(p.parts[0]).strip() for p in reversed(paths)}
    spellings[OTHER_TYPE] = OTHER_TYPE

    def read(path: Path) -> tuple[Clip | None, str]:
        try:
            call, *more = calls_in(folder / path, tracer)
            digest = digest_of(folder / path)
        except (InputError, OSError) as error:
            return None, f"Left out, as {why_unreadable(folder / path, error).rstrip('.')}"
        label = spellings[label_key(path.parts[0])]
        remark = "Only the first call is used of clips with several" if more else ""
        return Clip(str(path), label, digest, shape_of(call)), remark

    with blas.single_threaded(), ThreadPoolExecutor(usable_cores()) as pool:
        results = list(pool.map(read, paths))
    remarks = defaultdict(list)
    for path, (_, remark) in zip(paths, results, strict=True):
        remarks[remark].append(str(path))
    notes += (Caution(f"{remark}: {listed(names)}.") for remark, names in remarks.items() if remark)
    return [clip for clip, _ in results if clip]


def calls_in(path: Path, tracer: Tracer) -> list[Contour]:
    """The calls in a clip's clearest channel."""
    with AudioFile(path) as audio:
        seconds = audio.frames / audio.sample_rate
        if seconds > LONGEST_CLIP_S:
            raise InputError(f"it is longer than {LONGEST_CLIP_S} s, the limit for one call's clip")
        sounds = (
            EventSound(audio, Event(0, seconds, channel=n + 1)) for n in range(audio.channels)
        )
        contours = [tracer.contour(sound, LONGEST_CLIP_S) for sound in sounds]
    calls = max(contours, key=lambda contour: contour.clear_s).calls()
    if max(call.clear_s for call in calls) < _LEAST_CLEAR_S:
        raise InputError("no call could be traced in it")
    return calls


def digest_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
