"""Drafting a catalogue from a result folder: typical clips of each group, and a sheet of them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from PIL import Image

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_integrations.formats import detections
from orca_integrations.notes import Caution, counted
from orca_integrations.options import PathLike
from orca_plugin.audio.discovery import GROUPS, SHEET
from orca_plugin.audio.reading import AudioFile
from orca_plugin.contours.measurements import Measurements
from orca_plugin.exchange.clips import cut_clips, refuse_full_folder
from orca_plugin.repertoire.calls import Repertoire
from orca_plugin.repertoire.grouping import Indices, groups_of
from orca_plugin.repertoire.sheet import Row, sheet, tile
from orca_plugin.results.identity import AudioFinder

CLIPS = 5  # of each group
_PAD_S = 0.25


@dataclass(frozen=True)
class Draft:
    """`groups` has the calls under each folder's name, with the most typical first."""

    groups: dict[str, list[Event]]
    ungrouped: int
    sheet: Path
    notes: list[str]


def catalogue(
    folder: PathLike,
    out: PathLike,
    *,
    force: bool = False,
    progress: Callable[[float], object] = float,
    **options: Any,
) -> Draft:
    """Groups a result folder's calls by shape, and writes a folder of clips for each group.

    Doubted events are left out, unless `doubted` asks for those. Options are those of `Repertoire`.
    """
    out, notes = Path(out), list[str]()
    refuse_full_folder(out, force)
    if yours := sorted(path.name for path in out.glob("*/") if not path.match("group-[0-9]*")):
        raise InputError(
            f"{out} has folders that you have named, such as {yours[0]}, and new groups would "
            "repeat their calls. Give another --out folder, and move in the groups that you want."
        )
    options["undoubted"] = options.get("undoubted") or not options.get("doubted")
    calls = Repertoire(folder, progress=lambda s: progress(s / 3), tell=notes.extend, **options)
    found = groups_of(calls.shapes, lambda share: progress(share / 3))
    if not found:
        why = "".join(f"\n{note}" for note in notes)
        raise InputError(
            f"Among {counted(len(calls.calls), 'chosen call')} in {folder}, no two are alike, so "
            f"nothing was written. Run detect on more recordings.{why}"
        )
    groups = {f"group-{number:02}": own for number, own in enumerate(found, 1)}
    finder, clips, rows = AudioFinder(calls.audio), [], []
    for name, members in groups.items():
        typical = list(islice(_typical(calls, members, finder), CLIPS))
        clips += [replace(event, call_type=name) for event, _ in typical]
        rows.append(Row(f"{name}: {counted(len(members), 'call')}", [t for _, t in typical]))
        progress(1 / 3 / len(groups))
    remedy = "Give --audio with the recordings' folder."
    if not clips:
        raise InputError(f"The audio of {folder} was not found, so nothing was written. {remedy}")
    if unheard := sum(not row.tiles for row in rows):
        notes.append(Caution(f"The audio of {counted(unheard, 'group')} was not found. {remedy}"))
    notes += map(Caution, cut_clips(clips, out, pad_s=_PAD_S, force=force).failures)
    for emptied in out.glob("group-*/"):
        with suppress(OSError):
            emptied.rmdir()
    named = {name: [calls.calls[i] for i in members] for name, members in groups.items()}
    listed = [replace(call, extra={"group": name}) for name in named for call in named[name]]
    write_whole(out / GROUPS, detections.write(listed))
    write_whole(out / SHEET, sheet(rows))
    return Draft(named, len(calls.calls) - len(listed), out / SHEET, notes)


def _typical(
    calls: Repertoire, members: Indices, finder: AudioFinder
) -> Iterator[tuple[Event, Image.Image]]:
    """Each call whose audio can be read, cut to its contour, with its picture."""
    for index in members.tolist():
        record, call, row = calls.records[index], calls.calls[index], calls.rows[index]
        if not (path := finder.find(record)):
            continue
        measured, recording = Measurements(*row["measurements"].tolist()), record.analysis.recording
        start_s = round(max(0, measured.call_start_s), 3)
        end_s = round(
            min(measured.call_start_s + measured.call_duration_s, recording.duration_s), 3
        )
        with suppress(InputError, OSError), AudioFile(path) as audio:
            picture = tile(audio, call.channel or 1, measured.call_start_s, row["shape"])
            cut = replace(call, start_s=start_s, end_s=end_s, start_utc=recording.utc_at(start_s))
            yield replace(cut, file=str(path), call_type_score=None), picture
