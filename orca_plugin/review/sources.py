"""The audio behind a result folder, which may have moved or changed since it was analysed."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from orca_integrations.annotations import Recording
from orca_integrations.matching import Matcher
from orca_plugin.audio import find_audio
from orca_plugin.records import Record, stamp_of


def locate(records: Iterable[Record], folders: Sequence[Path] = ()) -> dict[str, Path]:
    """Where each recording is now. One that is lost, or is no longer the same, is left out.

    A copy in `folders` must have the same name and size, but copying may have changed its date.
    """
    stamps = {str(record.analysis.recording.path): record.stamp for record in records}
    found = {file: Path(file) for file, stamp in stamps.items() if stamp_of(Path(file)) == stamp}
    candidates = [Recording(path.absolute(), 0, 0, 0) for path in find_audio(folders)]
    for file, copy in Matcher(candidates).named_in(Path(), stamps if folders else ()).items():
        if stamp_of(copy.path)[:1] == stamps[file][:1]:
            found.setdefault(file, copy.path)
    return found
