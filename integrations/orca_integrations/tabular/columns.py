"""Which column of a table holds which field of an event."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from orca_integrations.errors import InputError
from orca_integrations.options import TableOptions
from orca_integrations.tabular.numbers import is_number
from orca_integrations.tabular.sheet import Sheet

# The usual names of columns, best first. Case, punctuation and units do not count.
FILE = (
    *("file", "filename", "wav_filename", "Soundfile", "sound_files", "IN FILE", "audio_file"),
    *("recording", "file_path", "path", "Input file", "input", "wav", "wav_file"),
    "audio_file_name",
)
LABEL = (
    *("Label", "Annotation", "Species", "Common Name", "Class", "Class Name", "ClassSpecies"),
    *("Manual ID", "Auto ID", "Top1Match", "Tag", "Species Code", "Species Name"),
    *("Scientific Name", "Category", "Sound Type", "Signal Type", "Event Type", "Call"),
    *("Prediction/Comments", "Prediction", "event_label", "label_class", "Taxon", "Com_Name"),
)
CALL_TYPE = ("Call Type",)
SCORE = (
    *("Score", "Confidence", "Probability", "det_prob", "prob", "conf", "Confidence Score"),
    "Detection Score",
)
LOW = (
    *("Low Freq", "Low", "Low Frequency", "Min Frequency", "Min Freq", "Freq Min", "Fmin", "f1"),
    *("Freq Low", "Frequency Min", "bottom.freq", "min_f"),
)
HIGH = (
    *("High Freq", "High", "High Frequency", "Max Frequency", "Max Freq", "Freq Max", "Fmax"),
    *("f2", "Freq High", "Frequency Max", "top.freq", "max_f"),
)


@dataclass
class ColumnMap:
    """The column of each field. Columns in `skipped` are the format's own to read.

    `date` and `end_date` belong to clock times whose own column lacks the date. The units are for
    columns whose names give none.
    """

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
    doubt: int | None = None
    utc: int | None = None
    utc_end: int | None = None
    sequence: int | None = None
    date: Sequence[int] = ()
    end_date: Sequence[int] = ()
    skipped: set[int] = field(default_factory=set)
    time_unit: str = ""
    frequency_unit: str = ""

    def unused(self, sheet: Sheet) -> list[int]:
        used = {index for index in vars(self).values() if isinstance(index, int)}
        used.update(self.date, self.end_date, self.skipped)
        return [index for index in range(len(sheet.header)) if index not in used]


def candidates(sheet: Sheet, options: TableOptions, field: str, usual: Iterable[str]) -> list[int]:
    """The column that an option names for a field, or else those with its usual names."""
    wanted = getattr(options, f"{field}_column")
    if wanted is None:
        return sheet.find_all(usual)
    found = sheet.find_all([wanted])[:1]
    if not found and wanted.casefold() != "none":
        raise InputError(
            f"{sheet.name} has no column {wanted!r}. Give --{field}-column one of: "
            f"{', '.join(filter(None, sheet.header))}."
        )
    return found


def first(indices: Iterable[int]) -> int | None:
    return next(iter(indices), None)


def usual_columns(sheet: Sheet, options: TableOptions, label: str = "Label") -> ColumnMap:
    """The columns that most formats name alike: band, channel, label, scores and doubt."""
    labels = candidates(sheet, options, "label", (label, *LABEL))
    if not labels and options.label_column is None:
        labels = sheet.find_all(CALL_TYPE)
    scores = candidates(sheet, options, "score", SCORE)
    columns = ColumnMap(
        channel=first(candidates(sheet, options, "channel", ["Channel"])),
        low=first(candidates(sheet, options, "low", LOW)),
        high=first(candidates(sheet, options, "high", HIGH)),
        label=next((index for index in labels if sheet.sample(index)), first(labels)),
        score=first(i for i in scores if options.score_column or not _holds_words(sheet, i)),
        call_type=sheet.find(*CALL_TYPE),
        call_type_score=sheet.find("Call Type Score"),
        doubt=sheet.find("Doubt"),
        frequency_unit=options.frequency_unit or "",
    )
    if columns.label == columns.call_type:
        columns.call_type = None
    if columns.high is not None and columns.high == sheet.find("top.freq"):  # warbleR and ohun
        columns.frequency_unit = columns.frequency_unit or "kHz"
    # A prediction may be a class or a score. If it is a score throughout, it is both here.
    prediction = None if options.score_column else sheet.find("Prediction/Comments", "Prediction")
    if columns.score is None and prediction is not None and _all_scores(sheet.values(prediction)):
        columns.score = prediction
    return columns


def _holds_words(sheet: Sheet, column: int) -> bool:
    """A confidence may be a word, such as "high"."""
    cells = sheet.sample(column)
    return 2 * sum(is_number(cell.removesuffix("%").strip()) for cell in cells) < len(cells)


def _all_scores(cells: Iterable[str]) -> bool:
    return {bool(re.fullmatch(r"[01][.,]\d+", cell)) for cell in cells} == {True}
