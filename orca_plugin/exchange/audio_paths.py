"""Finding the recordings that tables speak of."""

from collections.abc import Sequence
from pathlib import Path

from orca_integrations.errors import NoDetectionsError
from orca_integrations.options import TableOptions
from orca_integrations.paths import folded, path_parts
from orca_integrations.recordings.locating import listed_sounds
from orca_plugin.audio.reading import SUFFIXES
from orca_plugin.exchange.loading import Reader


def audio_named_in(
    tables: Sequence[Path], given: Sequence[Path], options: TableOptions, reader: Reader
) -> list[Path]:
    """Recordings besides those given: where a table's rows say they are, or else beside it."""
    names = {folded(path.name) for path in given}
    found, folders = [], set()
    for table in (table for table in tables if not table.is_dir()):
        try:
            files = {event.file for event in reader(table, options).events}
        except NoDetectionsError:
            continue
        files.update(listed_sounds(table))
        # A table's word is not enough to contact a server.
        local = (file for file in files if file and file[:2].strip("\\/"))
        named = [table.parent / file for file in local if folded(path_parts(file)[-1]) not in names]
        found += (present := [path for path in named if path.exists()])
        if not given and not (files and len(present) == len(files)):
            folders.add(table.parent)
    beside = (path for folder in folders for path in folder.iterdir())
    found += [p for p in beside if p.suffix.lower() in SUFFIXES and not p.name.startswith(".")]
    return sorted(found)
