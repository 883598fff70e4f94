"""A corpus: a folder of audio that a `manifest.tsv` describes, one row a file."""

import math
from pathlib import Path

from orca_integrations.errors import InputError
from orca_integrations.files import read_text
from orca_integrations.formats import reading
from orca_integrations.tabular.numbers import plain_number
from orca_integrations.tabular.sheet import Sheet, find_sheet, quoted
from orca_plugin.labelled.recording import AnnotatedRecording, Extent, Span
from orca_plugin.labelled.selection import SPLITS
from orca_plugin.vocabulary import IGNORE, KILLER_WHALE, NOISE, OTHER_ANIMAL, Vocabulary

MANIFEST = "manifest.tsv"

_REQUIRED = ("path", "split", "label", "group", "seconds")
_OPTIONAL = ("extent", "detail", "doubtful", "credit", "licence", "type_before_s")
_CHOICES = {
    "split": SPLITS,
    "label": ("orca", OTHER_ANIMAL, NOISE, "unlabelled"),
    "extent": ("clip", "somewhere", "labelled"),
}


def find_manifest(folder: Path) -> Sheet | None:
    if not (path := folder / MANIFEST).is_file():
        return None
    with path.open("rb") as stream:
        text = read_text(str(path), stream)
    return find_sheet(str(path), text, lambda keys: {"path", "split", "label"} <= set(keys))


def read_corpus(
    folder: Path, split: str, vocabulary: Vocabulary | None = None
) -> list[AnnotatedRecording]:
    manifest, vocabulary = find_manifest(folder), vocabulary or Vocabulary({})
    if manifest is None:
        raise InputError(f"{folder} is no corpus. Give it a {MANIFEST} of path, split and label.")
    # `find` takes "seconds" for a unit, not a name.
    exact = {name.lower(): index for index, name in enumerate(manifest.header)}
    columns = {name: exact.get(name, manifest.find(name)) for name in _REQUIRED + _OPTIONAL}
    recordings = []
    for line, cells in manifest.rows():
        row = {name: "" if at is None else cells[at] for name, at in columns.items()}
        row |= {name: row[name].lower() for name in _CHOICES}
        try:
            _check(row)
            if row["label"] != "unlabelled" and row["split"] == split:
                recordings.append(_recording(folder, row, vocabulary))
        except ValueError as error:
            raise manifest.error(line, str(error)) from error
    if not recordings:
        raise InputError(f"{manifest.name} has nothing in the split {split}. Give another --split.")
    return recordings


def _check(row: dict[str, str]) -> None:
    for name, choices in _CHOICES.items():
        if row[name] and row[name] not in choices:
            raise ValueError(f"{name} {quoted(row[name])} is none of {', '.join(choices)}")
    if row["label"] != "unlabelled" and (missing := [n for n in _REQUIRED if not row[n]]):
        raise ValueError(f"it has no {missing[0]}")


def _recording(folder: Path, row: dict[str, str], vocabulary: Vocabulary) -> AnnotatedRecording:
    path = folder / row["path"].replace("\\", "/")
    if not path.is_file():
        raise ValueError(f"there is no {path}")
    seconds = _number(row, "seconds")
    return AnnotatedRecording(
        path,
        seconds,
        row["group"],
        tuple(_spans(path, seconds, row, vocabulary)),
        reviewed=True,
        site=path.parent.name,
        detail=row["detail"],
        credit=row["credit"],
        licence=row["licence"],
        is_clip=row["extent"] != "labelled",
        type_before_s=_number(row, "type_before_s") if row["type_before_s"] else math.inf,
    )


def _number(row: dict[str, str], name: str) -> float:
    try:
        return plain_number(row[name])
    except ValueError as error:
        raise ValueError(f"{name} {quoted(row[name])} {error}") from error


def _spans(path: Path, seconds: float, row: dict[str, str], vocabulary: Vocabulary) -> list[Span]:
    if row["label"] != "orca":
        return [Span(0, seconds, row["label"])]
    if row["extent"] == "labelled":
        labels = path.with_suffix(".labels.txt")
        return [
            Span(e.start_s, e.end_s, *vocabulary.meaning(e.label, e.call_type, f"in {labels}"))
            for e in reading.read(labels)
        ]
    if row["detail"] == "echolocation":  # clicks alone are neither trained on nor scored
        return [Span(0, seconds, IGNORE)]
    extent: Extent = "clip" if row["extent"] == "clip" else "somewhere"
    return [Span(0, seconds, KILLER_WHALE, "" if row["doubtful"] else row["detail"], extent)]
