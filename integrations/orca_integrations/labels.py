"""Label mapping files: each line gives an old label and the new one."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from orca_integrations.annotations import Event
from orca_integrations.files import read_text
from orca_integrations.sheet import delimited_sheet, lines, quoted

_HEADINGS = re.compile(r"(old|from|source|original)(.?(label|name))?|label", re.I)


def read_mapping(path: str | os.PathLike[str]) -> dict[str, str]:
    """Old and new labels, separated by a tab, comma, semicolon or `=`. A header is optional."""
    with Path(path).open("rb") as stream:
        text = read_text(str(path), stream)
    above, delimiter = _first_pair(text)
    sheet = delimited_sheet(str(path), text, delimiter, above, header=["old label", "new label"])
    mapping: dict[str, str] = {}
    for line, (old, new) in sheet.rows():
        if not new:
            raise sheet.error(line, f"{quoted(old)} has no new label. Write it as old,new")
        if not mapping and line == above + 1 and _HEADINGS.fullmatch(old):
            continue
        if mapping.setdefault(old, new) != new:
            raise sheet.error(line, f"{quoted(old)} already becomes {quoted(mapping[old])}")
    return mapping


def renamed(events: Iterable[Event], mapping: Mapping[str, str]) -> list[Event]:
    """Events with the labels of a mapping. Case counts only where the mapping tells by it."""
    loose = {old.casefold(): new for old, new in mapping.items()}

    def rename(event: Event) -> Event:
        label = mapping.get(event.label) or loose.get(event.label.casefold())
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
