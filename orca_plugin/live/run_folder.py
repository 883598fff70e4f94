"""The result folder of a live run. What cannot be written now is written later."""

import errno
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_integrations.formats.registry import HOSTS
from orca_plugin.analysis import Analysis
from orca_plugin.audio.fingerprint import fingerprint
from orca_plugin.audio.reading import AudioFile, Floats
from orca_plugin.audio.stamps import stamp_of
from orca_plugin.audio.start_times import Start
from orca_plugin.engine import Engine
from orca_plugin.learning.features import version_of
from orca_plugin.live.kept_sound import KeptSound
from orca_plugin.live.recorder import Take
from orca_plugin.results import live_runs, tables
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.records import History, Record, Setup, joined
from orca_plugin.results.store import Store

MESSAGES = "messages.log"

_EVENTS_S, _EFFORT_S = 5, 60  # how long new events, or new effort alone, may wait to be stored
_TABLES_SHARE = 0.004  # of the time, which writing the tables of a long run may take
_CALM_S = 300  # without a failure to write, after which the next one is new trouble

log = logging.getLogger(__name__)


class RunFolder:
    """A new folder within `out`. `on_failure` is told when writing begins to fail."""

    def __init__(self, out: Path, engine: Engine, most_bytes: float) -> None:
        self.path = _new_folder(out)
        self.on_failure: Callable[[str], object] = print
        run = engine.description | {"device": engine.device}
        self._setup = Setup(engine.recipe, run, engine.blur_s)
        self._version = version_of(engine.second_opinion)
        self._store, self._sound = Store(self.path), KeptSound(most_bytes)
        self._unstored: dict[Take, bool] = {}  # with whether each is closed
        self._stored: dict[Take, Record] = {}  # of those that are open
        self._messages = b""
        self._stored_at = self._tables_due = self._failed_at = -float("inf")
        self._has_news = self._tables_lag = False
        self.failure = ""

    def add_sound(self, take: Take, samples: Floats) -> None:
        had_overflowed, recording = self._sound.has_overflowed, take.recording
        with self._trying():
            self._sound.add(recording.path, samples, recording.sample_rate, take.bits)
        if self._sound.has_overflowed and not had_overflowed:
            log.warning("The kept sound has reached its limit, so the oldest will be deleted.")

    def changed(self, take: Take, closed: bool) -> None:
        stored = self._stored.get(take)
        self._has_news |= closed or len(take.findings) > len(
            stored.analysis.events if stored else ()
        )
        self._unstored[take] = closed
        if closed:
            has_calls = any(not finding.event.doubt for finding in take.findings)
            self._sound.close(take.recording.path, has_calls)

    def has(self, path: Path) -> bool:
        waiting = (take.recording for take in self._unstored if take.recording.frames)
        return bool(self._store.at(path)) or any(one.path == path for one in waiting)

    def add_file(self, name: Path, content: bytes) -> Path | None:
        with self._trying():
            write_whole(self.path / name, content)
            return (self.path / name).absolute()
        return None

    def add_message(self, line: str) -> None:
        self._messages += line.encode(errors="replace")
        with suppress(OSError), (self.path / MESSAGES).open("ab", buffering=0) as file:
            while self._messages:
                self._messages = self._messages[file.write(self._messages) :]

    def keep_up(self, at_once: bool = False) -> None:
        """Stores what has waited long enough. It never waits for another program's turn."""
        waited_s = time.monotonic() - self._stored_at
        if self._unstored and (at_once or waited_s > (_EVENTS_S if self._has_news else _EFFORT_S)):
            self._stored_at = time.monotonic()
            with self._trying():
                self._put_all()
        if self._tables_lag and time.monotonic() >= self._tables_due:
            began = time.monotonic(), time.process_time()
            with self._trying(), suppress(TimeoutError):
                self._publish(wait=False)
            pause_s = (time.process_time() - began[1]) / _TABLES_SHARE
            self._tables_due = began[0] + max(_EVENTS_S, pause_s)

    def close(self) -> None:
        """Raises if results are lost."""
        self.failure = ""
        with self._trying():
            self._put_all()
            self._publish(wait=True)
        if self._unstored:
            raise InputError(f"Not all results were stored. {self.failure}")

    def _put_all(self) -> None:
        with self._store.writing():
            for take, closed in list(self._unstored.items()):
                if take.recording.frames:
                    self._stored[take] = self._store.put(self._record(take))
                    self._tables_lag = True
                del self._unstored[take]
                if closed:
                    self._stored.pop(take, None)
        self._has_news = False
        self.add_message("")

    def _record(self, take: Take) -> Record:
        """Each fingerprint that a recording has had is kept, for decisions made while it grew."""
        recording, old, sound = take.recording, self._stored.get(take), ""
        findings = sorted(take.findings, key=lambda f: (f.event.start_s, f.event.channel))
        if take.keeps_sound:
            with suppress(InputError, OSError), AudioFile(recording.path) as audio:
                sound = fingerprint(audio)
        start = Start(recording.start_utc, live_runs.CLOCK)
        analysis = Analysis(recording, [f.event for f in findings], take.analysed, start=start)
        record = Record(analysis, self._setup, stamp_of(recording.path), sound)
        if old:
            history = History(old.history.added, sounds=joined(old.history.sounds, [old.sound]))
            record = replace(record, key=old.key, history=history)
        if old and old.analysis.events == analysis.events:
            return replace(record, features=old.features, traces=old.traces)
        return self._store.with_findings(record, findings, self._version)

    def _publish(self, wait: bool) -> None:
        if self._tables_lag:
            with self._store.locked(wait), self._store.writing():
                self._store.refresh()
                tables.publish(ResultFolder(self._store), HOSTS)
            self._tables_lag = False

    @contextmanager
    def _trying(self) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            cause = error.__cause__ if isinstance(error.__cause__, OSError) else error
            self.failure = str(cause)
            if isinstance(cause, OSError):
                self.failure = f"Cannot write to {cause.filename or self.path} ({cause.strerror})."
            is_new, self._failed_at = time.monotonic() > self._failed_at + _CALM_S, time.monotonic()
            if is_new:
                self.on_failure(f"{self.failure} Listening goes on, and results are written later.")


def _new_folder(out: Path) -> Path:
    """On a full disk it is made later."""
    name = f"live_{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    for number in count(1):
        folder = out / (name if number == 1 else f"{name}_{number}")
        try:
            out.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                folder.mkdir()
                break
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            break
    return folder
