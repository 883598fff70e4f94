"""A corpus: a folder of audio that a `manifest.tsv` describes, one row a file."""

import csv
import math
import re
from pathlib import Path

from orca_plugin.labelled.track import IGNORE, KILLER_WHALE, Extent, Span, Track

MANIFEST = "manifest.tsv"


def read_corpus(folder: Path, split: str) -> list[Track]:
    with (folder / MANIFEST).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [_track(folder, r) for r in rows if r["split"] == split and r["label"] != "unlabelled"]


def _track(folder: Path, row: dict[str, str]) -> Track:
    path, seconds, detail = folder / row["path"], float(row["seconds"]), row["detail"]
    if row["label"] != "orca":
        spans = [Span(0, seconds, row["label"])]
    elif row["extent"] == "labelled":
        spans = [
            Span(float(a), float(b), KILLER_WHALE if text.strip() == "call" else IGNORE)
            for a, b, text in (
                l.split("\t") for l in path.with_suffix(".labels.txt").read_text().splitlines()
            )
        ]
    elif detail == "echolocation":  # clicks alone are neither trained on nor scored
        spans = [Span(0, seconds, IGNORE)]
    else:
        extent: Extent = "clip" if row["extent"] == "clip" else "somewhere"
        spans = [Span(0, seconds, KILLER_WHALE, "" if row["doubtful"] else detail, extent)]
    return Track(
        path,
        seconds,
        row["group"],
        tuple(spans),
        reviewed=True,
        site=path.parent.name,
        detail=detail,
        credit=row["credit"],
        licence=row["licence"],
    )


def opening_s(track: Track) -> float:
    """How soon the call that a clip's type belongs to must start. Others may follow it."""
    return 0.7 if track.site == "hallo_denoised" else math.inf


def population(call_type: str) -> str:
    """The letters before a catalogue number: S in S01. Empty for any other name."""
    match = re.match(r"([A-Z]+)\d", call_type)
    return match[1] if match else ""
