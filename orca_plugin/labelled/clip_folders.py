"""Clips that are labelled by their folder, or by a name as ORCA-SPOT and ANIMAL-SPOT have them."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.files import read_text
from orca_integrations.formats import reading
from orca_integrations.paths import path_parts
from orca_plugin.audio.reading import probe
from orca_plugin.exchange.clips import INDEX
from orca_plugin.labelled.recording import AnnotatedRecording, Extent, Span
from orca_plugin.labelled.selection import SPLITS, Selection
from orca_plugin.vocabulary import KILLER_WHALE, LONGEST_CALL_S, Vocabulary, kind_of, stated_type

_SPLIT_LISTS = [f"{name}.csv" for name in SPLITS]

# LABEL_ID_YEAR_TAPE_STARTMS_ENDMS, where LABEL is a class, then perhaps a dash and anything.
_SPOT_NAME = re.compile(r"(?P<label>[^_]+)_[^_]+_(?P<year>\d{4})_(?P<tape>[^_]+)_\d+_\d+")
# What follows the recording's name: in a clip that `clips` cut, and in any other.
_POSITIONS = (
    re.compile(r"(_ch\d+)?_\d+\.\d{3}s( \(\d+\))?$"),
    re.compile(r"((^|[-_ ]+)\d[\d.]*m?s?){1,8}$"),
)


def lists_clips(table: Path, audio: Sequence[Path]) -> bool:
    """Whether a table only lists the clips around it, whose folders or names have the last word."""
    if table.name == INDEX.name:
        return b"clip_start_s" in table.read_bytes()
    return table.name in _SPLIT_LISTS and any(_SPOT_NAME.fullmatch(path.stem) for path in audio)


def read_clips(
    folder: Path, files: Sequence[Path], selection: Selection, vocabulary: Vocabulary
) -> list[AnnotatedRecording]:
    """`folder` holds a folder for each class, or is one. Folders within a class are its sites."""
    recordings, listed, indexed = [], cache(_listed), cache(_indexed)
    for path in files:
        label, *below = path.relative_to(folder).parts[:-1] or [folder.resolve().name]
        site = below[0] if below else folder.resolve().name
        above = path.absolute().parents[len(below)].parent  # the folder that holds the classes
        where, call_type = f"the folder of {path}, taken for a clip as it has no annotations", ""
        position = _POSITIONS[0].search(path.stem) or _POSITIONS[1].search(path.stem)
        tape = path.stem[: position.start()] if position else path.stem
        if match := _SPOT_NAME.fullmatch(path.stem):
            if not _in_split(listed(path.parent).get(path.name, "train"), selection.split):
                continue
            label, call_type = _spot_label(match["label"])
            where, tape = f"the name of {path}", f"{match['year']}_{match['tape'].upper()}"
            site = folder.resolve().name
        elif not vocabulary.renamed(label) and (rows := indexed(above).get(label)):
            # A clip that a person has moved here gets the type that the folder stands for.
            row = rows.get(path.name)
            label = KILLER_WHALE
            call_type = stated_type(row) if row else next(iter(rows.values())).call_type
        header = probe(path)
        seconds, meaning = header.duration_s, vocabulary.meaning(label, call_type, where)
        if not seconds:
            raise InputError(f"{path} holds no sound. Remove it.")
        extent: Extent = "exact"
        if meaning.label == KILLER_WHALE:
            extent = "clip" if seconds <= LONGEST_CALL_S else "somewhere"
        spans = (Span(0, seconds, meaning.label, meaning.call_type, extent),)
        channel = min(selection.annotated_channel or 1, header.channels)
        detail = meaning.call_type if meaning.label == KILLER_WHALE else label
        recordings.append(
            AnnotatedRecording(
                path, seconds, tape or label, spans, channel, True, site, detail, is_clip=True
            )
        )
    return recordings


def _indexed(folder: Path) -> dict[str, dict[str, Event]]:
    """For each folder that `clips` named after a killer whale's call type, its clips' rows."""
    folders: dict[str, dict[str, Event]] = {}
    if (index := folder / INDEX).is_file() and lists_clips(index, []):
        for row in reading.read(index):
            kind, _, name = (row.extra or {}).get("clip", "").partition("/")
            if row.call_type and kind_of(row.label) == KILLER_WHALE:
                folders.setdefault(kind, {})[name] = row
    return folders


def _spot_label(field: str) -> tuple[str, str]:
    """The class and the call type: `call-N9` has both. Other text after the dash is a remark."""
    label, _, remark = field.partition("-")
    if "noise" in remark.lower() and label.lower() != "noise":  # the two programs disagree on it
        return field, ""
    return label, remark if re.fullmatch(r"[SNTK]\d{1,2}[a-z]*", remark) else ""


def _in_split(own: str, wanted: str) -> bool:
    """Validation clips count as training data too, because `train` sets groups aside itself."""
    return own == wanted or (own, wanted) == ("val", "train")


def _listed(folder: Path) -> dict[str, str]:
    """The split of each clip that the lists in a folder name."""
    splits: dict[str, str] = {}
    for path in (folder / name for name in _SPLIT_LISTS):
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as stream:
                rows = read_text(str(path), stream).splitlines()
            splits |= {path_parts(row.strip('"\t ,;'))[-1]: path.stem for row in rows}
    return splits
