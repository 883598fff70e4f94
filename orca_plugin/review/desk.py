"""A result folder that is open for review. It follows what others do to the folder meanwhile."""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from pathlib import Path

from orca_integrations.errors import InputError
from orca_integrations.notes import Caution
from orca_integrations.recordings.sites import SitesBy
from orca_plugin.results import paths
from orca_plugin.results.decision_log import decision_files
from orca_plugin.results.decision_reader import read_decisions
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.identity import AudioFinder
from orca_plugin.results.store import MARKER, Store, no_collecting
from orca_plugin.review.cards import Cards
from orca_plugin.review.overview import Overview
from orca_plugin.survey.presence_tables import on_clocks
from orca_plugin.survey.sites import Survey


@dataclass(frozen=True)
class Options:
    """Those that `review` shares with `report`."""

    zone: tzinfo
    gap_s: float | None = None
    sites: SitesBy = "auto"
    audio: Sequence[Path] = ()


class Desk:
    """`version` rises with every change, and `edition` only when all has been read again.

    Nothing is read before `open`.
    """

    def __init__(self, folder: Path, options: Options) -> None:
        self.folder, self.options, self.finder = folder, options, AudioFinder(options.audio)
        self.version = self.edition = 0
        self._trouble = ""

    def open(self) -> None:
        self._store = Store(self.folder)
        self._load()

    @property
    def notes(self) -> list[str]:
        """That on disagreements is left out, because the page lists them."""
        results = self.survey.results
        notes = [note for note in results.notes if "disagreements.csv" not in note]
        return [*filter(None, [self._trouble]), *notes, *on_clocks(self.survey.sites)]

    def follow(self, records: bool = True) -> None:
        """Takes in new decisions, and unless told otherwise new `records` and lessons too.

        While the folder cannot be read, as during a change of settings, the desk stays as it was.
        """
        try:
            files = self._decision_files()
            changed = [path for path, stamp in files.items() if self._files.get(path) != stamp]
            only_added = files.keys() >= self._files.keys() and all(map(self._has_grown, changed))
            if not only_added or (records and self._marks != self._read_marks()):
                self._store.refresh()
                self._load()
            elif changed:
                self._take(changed, files)
        except (InputError, OSError) as error:
            trouble = Caution(f"The page shows the folder as it was before. {error}")
            self.version += trouble != self._trouble
            self._trouble = trouble
        else:
            self.version += bool(self._trouble)
            self._trouble = ""

    def _load(self) -> None:
        # These come first, so that what changes during the reading is read again.
        marks, files = self._read_marks(), self._decision_files()
        contents = {path: _summed(path.read_bytes()) for path in files}
        with no_collecting():
            self.survey = survey = Survey(ResultFolder(self._store, self.options.sites))
            self.overview = Overview(survey, self.options.zone, self.options.gap_s)
            self.cards = Cards(survey, self.options.zone, self.finder.find)
        self._marks, self._files, self._contents = marks, files, contents
        self.version, self.edition = self.version + 1, self.edition + 1

    def _take(self, changed: Sequence[Path], files: dict[Path, tuple[int, int]]) -> None:
        contents = {path: _summed(path.read_bytes()) for path in changed}
        rows = (row for path in changed for row in read_decisions(path) or ())
        self.survey.take([replace(row, logged=True) for row in rows if row.word])
        self._files, self._contents = files, self._contents | contents
        self.version += 1

    def _has_grown(self, path: Path) -> bool:
        """Whether it is one of our own files, and still has all the rows that were read."""
        size, checksum = self._contents.get(path, _summed(b""))
        return path.parent != self.folder and _summed(path.read_bytes()[:size]) == (size, checksum)

    def _decision_files(self) -> dict[Path, tuple[int, int]]:
        statuses = ((path, path.stat()) for path in decision_files(self.folder))
        return {path: (status.st_size, status.st_mtime_ns) for path, status in statuses}

    def _read_marks(self) -> dict[Path, bytes]:
        """A run changes the first of these when it ends."""
        marks = {}
        for path in (paths.RECORDS / MARKER, paths.LESSON):
            with suppress(FileNotFoundError):
                marks[path] = (self.folder / path).read_bytes()
        return marks


def _summed(content: bytes) -> tuple[int, int]:
    return len(content), zlib.crc32(content)
