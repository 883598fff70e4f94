"""The records of a result folder, on disk.

Each process adds records to a journal of its own, so runs on many machines need no lock while they
analyse. Of the lines with one key, that with the highest revision holds.
"""

import csv
import errno
import gc
import json
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from itertools import count
from os.path import normcase
from pathlib import Path

from filelock import FileLock

from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_integrations.notes import Caution, counted, listed
from orca_plugin.audio.start_times import Start
from orca_plugin.finding import Finding
from orca_plugin.results import editions, journal, paths, scores, version_1
from orca_plugin.results.features import FeaturePacks
from orca_plugin.results.packs import pack_of
from orca_plugin.results.records import Record, State, decode, digest, encode, place_of
from orca_plugin.results.traces import TracePacks

FORMAT_VERSION = 2

MARKER = "folder.record.json"  # release 0.1.0 reads it as a record, and so refuses the folder
_JOURNAL = ".records"
_LONGEST_IDLE_S = 86_400
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


class Store:
    """`records` has every record by its key. `lost` has the recordings whose records are damaged.

    Opening a store writes nothing. Records share the paths in `audio`, which saves memory.
    """

    def __init__(self, folder: Path, audio: Iterable[Path] = ()) -> None:
        self.folder, self.home = folder, folder / paths.RECORDS
        self.packs, self.features = scores.ScorePacks(self.home), FeaturePacks(self.home)
        self.traces = TracePacks(self.home)
        self.records: dict[str, Record] = {}
        self.notes: list[str] = []
        self._holders: dict[str, str] = {}  # the key of the recording at each place
        self._journals: dict[str, str] = {}  # the journal that has each record
        self._sizes: dict[str, int] = {}  # how much of each journal has been read
        self._old_packs: set[str] = set()
        self._name, self._lock = journal.unique_name() + _JOURNAL, threading.Lock()

        _check_version(folder / paths.RUN)
        marker = _check_version(self.home / MARKER)
        expected = marker.get("records")
        with no_collecting():
            self.refresh({str(path): path for path in audio})
            old, whole = version_1.read_records(self.home)
        for record in old:
            self._take(record, "")
        if marker.get("revisions") != self._revisions():
            self._restore()
        intact = len(self.records) >= expected if isinstance(expected, int) else bool(old)
        self.lost = {} if intact and whole else self._listed_only()
        self.damaged = bool(self.lost) or not whole or (expected is not None and not intact)

    def active(self) -> list[Record]:
        """The records of the folder's recordings, in the order of their paths."""
        records = (record for record in self.records.values() if not record.state)
        return sorted(records, key=lambda record: place_of(record.path))

    def is_mixed(self) -> bool:
        """Whether its recordings were analysed with different settings."""
        good = (r for r in self.records.values() if not (r.state or r.analysis.error))
        first = next(good, None)
        return bool(first and any(r.setup.settings != first.setup.settings for r in good))

    def at(self, path: str | Path) -> Record | None:
        return self.records.get(self._holders.get(normcase(path), ""))

    def refresh(self, audio: Mapping[str, Path] | None = None) -> None:
        """Takes in what other runs have stored."""
        for path in sorted(self.home.glob(f"*{_JOURNAL}"), reverse=True):
            name, size = path.name, _size(path)
            # A line that was still being written last time is among the last that were read.
            offset = max(0, self._sizes.get(name, 0) - 1_000_000)
            for line in journal.read(path, offset) if size != self._sizes.get(name) else ():
                key, revision, _ = line.split("\t", 2)
                known = self.records.get(key)
                if not known or (int(revision), name) > (known.revision, self._journals[key]):
                    self._take(decode(line, audio), name)
            self._sizes[name] = size

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Makes the folder ready to be added to, and words any failure to write to it."""
        try:
            self._prepare()
            yield
        except OSError as error:
            remedy = "Close any program that has it open, and check the folder's permissions."
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                remedy = "Make room. The same command then carries on where it stopped."
            place, cause = error.filename or self.folder, error.strerror or error
            raise InputError(f"Cannot write to {place} ({cause}). {remedy}") from error

    def _prepare(self) -> None:
        """Records of an older format, and restored ones, are stored anew."""
        self.home.mkdir(parents=True, exist_ok=True)
        journal.append(self.home / self._name, [])
        self._sizes.setdefault(self._name, 0)
        if unstored := [self.records[key] for key, name in self._journals.items() if not name]:
            with self.locked():
                self.refresh()
                unstored = [record for record in unstored if self.records[record.key] is record]
                self._append([version_1.with_scores_packed(r, self.packs) for r in unstored])
                version_1.finish(self.folder, self.active())
        if not (self.home / MARKER).exists():
            self._mark(0)

    def put(self, record: Record) -> Record:
        """Stores a record, under a new key if it has none.

        Other sound that was at its path gives way to it.
        """
        with self._lock:
            if not record.key:
                keys = (digest(place_of(record.path), record.sound, n) for n in count())
                key = next(key for key in keys if not record.sound or key not in self.records)
                history = replace(record.history, added=int(time.time()))
                record = replace(record, key=key, history=history)
            rival = self.at(record.path)
            if rival and rival.key != record.key and not record.state:
                return self._append([_giving_way(rival, record), record])[-1]
            return self._append([record])[0]

    def with_findings(self, record: Record, findings: Sequence[Finding], version: str) -> Record:
        """Stores the traces of a record's events, and their features if those have a `version`."""
        events, features = [f.event for f in findings], [f.features for f in findings]
        if findings and version:
            record = replace(record, features=self.features.write(version, events, features))
        if traces := [finding.trace for finding in findings if finding.trace]:
            record = replace(record, traces=self.traces.write(events, traces))
        return record

    def retire(self, record: Record, state: State) -> None:
        self.put(replace(record, state=state, scores="", features="", traces=""))

    @contextmanager
    def locked(self, wait: bool = True) -> Iterator[None]:
        """Runs take turns at the tables. Without locks, each table still appears whole.

        If it is not to `wait` for its turn, it raises `TimeoutError`.
        """
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.home / "tables.lock", -1 if wait else 0))
            except (NotImplementedError, OSError) as error:
                if getattr(error, "errno", errno.ENOSYS) not in _NO_LOCKS:
                    raise
            yield

    def tidy(self) -> None:
        """Notes how many records there are, and deletes the files that none of them needs."""
        self._mark(len(self.records))
        needed = {pack for record in self.records.values() for pack in _packs_of(record)}
        unneeded = self._old_packs - needed - {""}
        for name in self._sizes.keys() - self._journals.values():
            with suppress(FileNotFoundError):
                status = (self.home / name).stat()
                # Another run's journal may be about to get a record, unless that run is long over.
                is_over = name == self._name or time.time() - status.st_mtime > _LONGEST_IDLE_S
                if is_over and status.st_size == self._sizes[name]:
                    unneeded.add(name)
        for name in unneeded:
            with suppress(OSError):  # on Windows, another run may be reading it
                (self.home / Path(name).name).unlink()
        version_1.remove_records(self.home)

    def mended(self) -> None:
        """Says that each lost recording has a record again."""
        self.lost, self.damaged = {}, False

    def check_whole(self) -> None:
        if self.damaged:
            which = f"those of {listed(map(str, self.lost), 3)}" if self.lost else "some"
            raise InputError(
                f"Records in {self.home} are damaged: {which}. Run detect again with this --out "
                "folder, which rebuilds them from the audio."
            )

    def _append(self, records: Iterable[Record]) -> list[Record]:
        revised = [
            replace(record, revision=self.records.get(record.key, record).revision + 1)
            for record in records
        ]
        journal.append(self.home / self._name, map(encode, revised))
        for record in revised:
            self._take(record, self._name)
        self._sizes[self._name] = _size(self.home / self._name)
        return revised

    def _take(self, record: Record, journal_name: str) -> None:
        if old := self.records.get(record.key):
            if old.revision > record.revision:
                return
            self._old_packs.update(_packs_of(old))
            if self._holders.get(place := normcase(old.file)) == record.key:
                del self._holders[place]
        self.records[record.key], self._journals[record.key] = record, journal_name
        if not record.state:
            self._holders[normcase(record.file)] = record.key

    def _restore(self) -> None:
        """Takes the second copy of each record that is missing, or older than the tables'."""
        restored = {}
        for entry in editions.entries(self.home):
            known = self.records.get(key := entry.key)
            if not known or known.revision < entry.revision:
                self.refresh()  # another run may have stored it a moment ago
                if (known := self.records.get(key)) is None or known.revision < entry.revision:
                    self._take(record := decode(entry.line), "")
                    restored[key] = record.file
        if restored:
            self.notes.append(
                Caution(
                    f"Restored {counted(len(restored), 'damaged record')} from the second copy: "
                    f"{listed(restored.values(), 3)}."
                )
            )

    def _listed_only(self) -> dict[Path, Start]:
        """The recordings that the table of recordings has, and no record has."""
        known = {file for r in self.records.values() for file in (r.file, *r.history.paths)}
        known = {file.encode(errors="replace").decode() for file in known}
        lost = {}
        with (
            suppress(OSError, KeyError, TypeError, ValueError, csv.Error),
            (self.folder / paths.RECORDINGS).open(encoding="utf-8", newline="") as table,
        ):
            for row in csv.DictReader(table) if self.home.is_dir() else ():
                if row["file"] not in known and row["status"] != "failed":
                    utc = datetime.fromisoformat(row["start_utc"]) if row["start_utc"] else None
                    zone = row.get("timezone") or version_1.zone_of(row["file"], utc)
                    lost[Path(row["file"])] = Start(utc, row["clock_source"], zone=zone)
        self.refresh()  # another run may have stored them, and written the table, a moment ago
        return {path: start for path, start in lost.items() if not self.at(path)}

    def _revisions(self) -> int:
        """A checksum of which revision each record is at."""
        return sum(int(key[:8], 16) * record.revision for key, record in self.records.items())

    def _mark(self, records: int) -> None:
        marker = {
            "format_version": FORMAT_VERSION,
            "records": records,
            "revisions": self._revisions(),
        }
        write_whole(self.home / MARKER, json.dumps(marker))


def _packs_of(record: Record) -> tuple[str, str, str]:
    return pack_of(record.scores), pack_of(record.features), pack_of(record.traces)


def _giving_way(old: Record, new: Record) -> Record:
    """Only the same clock time shows that a file was replaced. Else it is as on another card."""
    if old.analysis.error:
        return replace(old, state="merged")
    if old.analysis.start.utc and old.analysis.start.utc == new.analysis.start.utc:
        return replace(old, state="forgotten", scores="", features="", traces="")
    return old.moved_to(old.path.parent / f"earlier-{old.key[:6]}" / old.path.name)


def _check_version(file: Path) -> dict[str, object]:
    """What a JSON file of ours says, if it can be read."""
    try:
        stored = dict(json.loads(file.read_bytes()))
        newer = stored["format_version"] > FORMAT_VERSION
    except OSError, KeyError, TypeError, ValueError:
        return {}
    if newer:
        raise InputError(f"{file} was written by a newer orca-plugin. Upgrade to read it.")
    return stored


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


@contextmanager
def no_collecting() -> Iterator[None]:
    """Looking for cycles among a million new objects would double the time to read them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this makes the new objects old without looking at them
            gc.freeze()
            gc.unfreeze()
        if enabled:
            gc.enable()
