"""Reading the events of stored recordings again, for what their records lack."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from orca_integrations.errors import InputError
from orca_plugin.audio.reading import AudioFile
from orca_plugin.engine import Engine
from orca_plugin.results.identity import AudioFinder
from orca_plugin.results.records import Record
from orca_plugin.results.store import Store
from orca_plugin.runs.threads import in_threads


def reread(
    engine: Engine,
    store: Store,
    records: Sequence[Record],
    completed: Callable[[Record, AudioFile], Record],
    places: Iterable[Path],
    progress: Callable[[float], object],
) -> list[Record]:
    """Returns the records whose audio could not be read. A run that is stopped loses nothing."""
    finder, total = AudioFinder(places), sum(len(record.analysis.events) for record in records)

    def read(record: Record) -> bool:
        progress(len(record.analysis.events) / total)
        try:
            if not (path := finder.find(record)):
                return False
            with AudioFile(path) as audio:
                record = completed(record, audio)
        except InputError, OSError:
            return False
        store.put(record)
        return True

    done = in_threads(read, records, engine.workers + 1, engine.cancel)
    return [record for record, found in zip(records, done, strict=True) if not found]
