"""Label mapping files: each line gives an old label and the new one."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from orca_integrations.annotations import Event
from orca_integrations.files import read_text
from orca_integrations.paths import folded
from orca_integrations.tabular.sheet import column_key, delimited_sheet, lines, quoted

_OLD = ("old", "old label", "old name", "from", "source", "original", "original label", "label")
_NEW = ("new", "new label", "new name", "to", "target", "renamed", "class", "label")


def read_mapping(path: str | os.PathLike[str]) -> dict[str, str]:
    """Old and new labels, separated by a tab, comma, semicolon or `=`. A header is optional."""
    with Path(path).open("rb") as stream:
        text = read_text(str(path), stream)
    if not text.strip(" \t\n,;"):
        return {}
    above, delimiter = _first_pair(text)
    sheet = delimited_sheet(str(path), text, delimiter, above)
    old_at = sheet.find(*_OLD)
    new_at = next((index for index in sheet.find_all(_NEW) if index != old_at), None)
    if old_at is None or new_at is None:
        old_at, new_at = 0, 1
        sheet = delimited_sheet(str(path), text, delimiter, above, ["old label", "new label"])
    mapping: dict[str, str] = {}
    for line, row in sheet.rows():
        old, new = row[old_at], row[new_at]
        if not new:
            raise sheet.error(line, f"{quoted(old)} has no new label. Write it as old,new")
        if mapping.setdefault(old, new) != new:
            raise sheet.error(line, f"{quoted(old)} already becomes {quoted(mapping[old])}")
    return mapping


def label_key(label: str) -> str:
    """A label without the differences of case and spacing that people do not mean."""
    return " ".join(folded(label).split())


def renamed(events: Iterable[Event], mapping: Mapping[str, str]) -> list[Event]:
    """Events with the labels of a mapping. Case counts only where the mapping tells by it."""
    loose = {label_key(old): new for old, new in mapping.items()}

    def rename(event: Event) -> Event:
        label = mapping.get(event.label) or loose.get(label_key(event.label))
        return replace(event, label=label) if label else event

    return list(map(rename, events))


def _first_pair(text: str) -> tuple[int, str]:
    """How many lines of title come first, and the delimiter of the line after them."""
    for above, line in enumerate(lines(text)):
        bare = re.sub(r'"[^"]*"', "x", line.strip())
        for delimiter in "" if bare.startswith(("#", "sep=")) else "\t;,=":
            if delimiter in bare.rstrip(delimiter):
                return above, delimiter
    return 0, ","


def is_decision(event: Event) -> bool:
    """Whether an event is a row of a table that has a column `decision`."""
    return bool(event.extra) and _has_decision_column(tuple(event.extra or ()))


@lru_cache
def _has_decision_column(names: tuple[str, ...]) -> bool:
    return "decision" in map(column_key, names)
