"""Taking recordings out of a result folder."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from orca_integrations.errors import InputError, UsageError
from orca_integrations.filters import is_called
from orca_integrations.notes import listed, log_notes
from orca_integrations.options import PathLike
from orca_integrations.paths import folded
from orca_plugin.analysis import Analysis
from orca_plugin.results import paths, tables
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.live_runs import is_live
from orca_plugin.results.records import Record, Setup
from orca_plugin.results.store import Store


def forget(
    folder: PathLike, recordings: PathLike | Iterable[PathLike] = (), *, missing: bool = False
) -> list[Path]:
    """Takes recordings out of the folder's tables, and returns their paths.

    Each is named by its path, the end of that, a folder that it is in, or a pattern for its name.
    `missing` takes out all whose files cannot be found, unless they were heard live. Audio and
    decisions are not touched.
    """
    names = [recordings] if isinstance(recordings, str | os.PathLike) else list(recordings)
    if not names and not missing:
        raise UsageError("Name the recordings to forget, or give --missing.")
    if not paths.is_result_folder(Path(folder)):
        raise paths.no_results(Path(folder))
    store = Store(Path(folder))
    with store.writing(), store.locked():
        store.refresh()
        known = [*(record.path for record in store.active()), *store.lost]
        chosen = {path for name in names for path in _named(os.fspath(name), known, store.folder)}
        heard_live = {record.path for record in store.active() if is_live(record)}
        chosen.update(p for p in known if missing and p not in heard_live and not p.exists())
        for path in chosen:
            lost = Record(Analysis.failed(path, "its record was damaged"), Setup({}, {}), None)
            store.retire(store.at(path) or lost, "forgotten")
        if chosen.issuperset(store.lost):
            store.mended()
        if not store.damaged and not store.is_mixed():
            log_notes(tables.publish(ResultFolder(store)).notes)
    return sorted(chosen)


def _named(name: str, known: list[Path], folder: Path) -> list[Path]:
    place = Path(name).parent.resolve() / Path(name).name
    if within := [path for path in known if path.is_relative_to(place)]:
        return within
    called = [path for path in known if is_called(str(path), name)]
    if len(called) > 1:
        raise UsageError(f"{name} could be {listed(map(str, called), 3)}. Write more of its path.")
    pattern = "*/" + folded(name).replace("\\", "/").strip("/")
    for ending in ("", "/*"):  # a file's name, or else a folder's
        called = called or [
            path for path in known if fnmatchcase(folded(path.as_posix()), pattern + ending)
        ]
    if called:
        return called
    raise InputError(
        f"{name} is not in {folder}. {folder / paths.RECORDINGS} lists those that are."
    )
