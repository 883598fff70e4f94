"""Turning a sheet's rows into events, once a format has said which column is which."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields

from orca_integrations.errors import InputError
from orca_integrations.options import TableOptions
from orca_integrations.tabular.numbers import is_number
from orca_integrations.tabular.sheet import Sheet

# The usual names of columns, best first. Case, punctuation and the units s and Hz do not count.
LABEL = (
    *("Label", "Annotation", "Species", "Common Name", "Class", "Class Name", "ClassSpecies"),
    *("Manual ID", "Auto ID", "Top1Match", "Tag", "Species Code", "Scientific Name", "Category"),
    *("Sound Type", "Signal Type", "Event Type", "Call", "Prediction/Comments", "Prediction"),
)
CALL_TYPE = ("Call Type",)
SCORE = ("Score", "Confidence", "Probability")
LOW = ("Low Freq", "Low", "Low Frequency", "Min Frequency", "Min Freq", "Freq Min", "Fmin", "f1")
HIGH = (
    *("High Freq", "High", "High Frequency", "Max Frequency", "Max Freq", "Freq Max", "Fmax"),
    "f2",
)


@dataclass
class ColumnMap:
    """Which column holds which field. Columns in `skipped` are the format's own to read."""

    start: int | None = None
    end: int | None = None
    duration: int | None = None
    file: int | None = None
    channel: int | None = None
    low: int | None = None
    high: int | None = None
    label: int | None = None
    score: int | None = None
    call_type: int | None = None
    call_type_score: int | None = None
    utc: int | None = None
    utc_end: int | None = None
    sequence: int | None = None
    skipped: set[int] = field(default_factory=set)

    def unused(self, sheet: Sheet) -> list[int]:
        used = {getattr(self, f.name) for f in fields(self) if f.name != "skipped"} | self.skipped
        return [index for index in range(len(sheet.header)) if index not in used]


def usual_columns(sheet: Sheet, options: TableOptions, label: str = "Label") -> ColumnMap:
    """The columns that most formats name alike: band, channel, label and scores."""
    columns = ColumnMap(
        channel=sheet.find("Channel"),
        low=sheet.find(*LOW),
        high=sheet.find(*HIGH),
        score=sheet.find(*SCORE),
        call_type=sheet.find(*CALL_TYPE),
        call_type_score=sheet.find("Call Type Score"),
    )
    # A confidence may be a word, such as "high".
    if columns.score is not None and not is_number(next(sheet.values(columns.score), "0")):
        columns.score = None
    columns.label = _label_column(sheet, options.label_column, label)
    if columns.label == columns.call_type:
        columns.call_type = None
    # A prediction may be a class or a score. If it is a score throughout, it is both here.
    prediction = sheet.find("Prediction/Comments", "Prediction")
    if columns.score is None and prediction is not None and _all_scores(sheet.values(prediction)):
        columns.score = prediction
    return columns


def _all_scores(cells: Iterable[str]) -> bool:
    return {bool(re.fullmatch(r"[01][.,]\d+", cell)) for cell in cells} == {True}


def _label_column(sheet: Sheet, wanted: str | None, first: str) -> int | None:
    if wanted is None:
        usual = sheet.find_all((first, *LABEL)) or sheet.find_all(CALL_TYPE)
        return next((i for i in usual if any(sheet.values(i))), usual[0] if usual else None)
    index = sheet.find(wanted)
    if index is None:
        raise InputError(
            f"{sheet.name} has no column {wanted!r}. Give --label-column one of: "
            f"{', '.join(filter(None, sheet.header))}."
        )
    return index
