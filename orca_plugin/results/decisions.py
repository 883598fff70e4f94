"""The decisions file: rows of `detections.csv` that a reviewer has accepted or rejected."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.files import read_text
from orca_integrations.formats import detections
from orca_integrations.formats.reading import read_sheet
from orca_integrations.tabular.numbers import is_number, plain_number
from orca_integrations.tabular.sheet import MISSING, Sheet, column_key, find_sheet, quoted
from orca_plugin.review.sources import Sources

FILE = Path("decisions.csv")
FORMAT_VERSION = 1
ACCEPTED, REJECTED = "accepted", "rejected"
COLUMNS = (*detections.COLUMNS, "decision", "decided_utc", "detection_id", "format_version")


@dataclass(frozen=True, slots=True)
class Decision:
    """`event` is the detection, with the call type that the reviewer left on it."""

    event: Event
    verdict: str
    decided_utc: str


def read_decisions(folder: Path, given: Path | None, sources: Sources) -> dict[str, Decision]:
    """Those in the file given, or else in the result folder's own, by their detections' identity.

    A row with an empty `decision` is undecided.
    """
    path = given or folder / FILE
    if not given and not path.exists():
        return {}
    with path.open("rb") as stream:
        sheet = find_sheet(str(path), read_text(str(path), stream), _is_header)
    if sheet is None:
        raise InputError(
            f"{path} has no header with the columns file and decision. "
            "Give the file that the report's Save button made."
        )
    _check(sheet)
    decisions: dict[str, Decision] = {}
    for event in read_sheet(sheet).events:
        cells = {
            column_key(name): "" if c in MISSING else c for name, c in (event.extra or {}).items()
        }
        if (verdict := cells["decision"].lower()) and verdict in (ACCEPTED, REJECTED):
            key = cells.get("detectionid") or sources.identity(event)
            decision = Decision(replace(event, extra=None), verdict, cells.get("decidedutc", ""))
            first = decisions.setdefault(key, decision)
            if (first.verdict, first.event.call_type) != (verdict, event.call_type):
                raise InputError(
                    f"{path} decides in two ways on {event.file} at {event.start_s:g} s. "
                    "Remove one of those lines."
                )
    return decisions


def _is_header(keys: Collection[str]) -> bool:
    return {"file", "decision"} <= set(keys)


def _check(sheet: Sheet) -> None:
    versions = filter(is_number, sheet.values(*sheet.find_all(["format_version"])))
    if max(map(plain_number, versions), default=0) > FORMAT_VERSION:
        raise InputError(f"{sheet.name} was written by a newer orca-plugin. Upgrade to read it.")
    column = sheet.keys.index("decision")
    for line, row in sheet.rows():
        if row[column] not in MISSING and row[column].casefold() not in (ACCEPTED, REJECTED):
            remedy = f"Write {ACCEPTED}, {REJECTED} or nothing"
            raise sheet.error(line, f"{quoted(row[column])} is no decision. {remedy}")
