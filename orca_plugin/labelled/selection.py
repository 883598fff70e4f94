"""Which labelled audio to read, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from orca_integrations.options import TableOptions

SPLITS = ("train", "val", "test")

GroupBy = Literal["day", "tape", "site", "file"]


@dataclass(frozen=True)
class Selection:
    """The data options of `train` and `evaluate`. `tables` are those that `convert` has too."""

    data: Sequence[Path] = ()
    audio: Sequence[Path] = ()
    clips: Sequence[Path] = ()
    rename: Path | None = None
    reviewed: bool = False
    reviewed_in: Sequence[Path] = ()
    corrected_from: Path | None = None
    annotated_channel: int | None = None
    group_by: GroupBy = "day"
    split: str = "train"
    leave_out: Sequence[str] = ()
    only: Sequence[str] = ()
    tables: TableOptions = TableOptions()  # noqa: RUF009
