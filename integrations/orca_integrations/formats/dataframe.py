"""Events to and from a pandas DataFrame."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from orca_integrations.annotations import Event
from orca_integrations.formats import detections
from orca_integrations.formats.reading import read_sheet
from orca_integrations.options import TableOptions
from orca_integrations.source import Source
from orca_integrations.tabular.sheet import Row, Sheet

if TYPE_CHECKING:
    import pandas as pd

_FLOATS = ("start_s", "end_s", "low_hz", "high_hz", "score", "call_type_score")


def to_dataframe(events: Iterable[Event]) -> pd.DataFrame:
    """A row for each event, with the columns of `detections.csv` and any that pass through."""
    import pandas as pd

    header, rows = detections.tabulate(list(events))
    frame = pd.DataFrame(rows, columns=header)
    frame["start_utc"] = pd.to_datetime(frame["start_utc"], utc=True, format="ISO8601")
    return frame.astype({"channel": "Int64", **dict.fromkeys(_FLOATS, "float64")})


def from_dataframe(frame: pd.DataFrame) -> list[Event]:
    """The events in a DataFrame whose columns are named as in any table that can be read."""
    return read_frame(frame, TableOptions()).events


def read_frame(frame: pd.DataFrame, options: TableOptions) -> Source:
    if any(frame.index.names):  # OpenSoundscape keeps file, start and end in the index
        frame = frame.reset_index(allow_duplicates=True)
    cells = frame.astype(object).where(frame.notna(), "")

    def rows() -> Iterator[tuple[int, Row]]:
        for position, row in enumerate(cells.itertuples(index=False, name=None)):
            yield position, [str(cell).replace("\0", " ").strip() for cell in row]

    header = [str(name) for name in frame.columns]
    return read_sheet(Sheet("The DataFrame", header, rows, unit="row"), options)
