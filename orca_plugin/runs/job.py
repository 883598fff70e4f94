"""Bringing recordings' records up to date, with no more work than each needs."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from orca_integrations import intervals
from orca_integrations.errors import InputError
from orca_plugin.analysis import Analysis, analyse
from orca_plugin.audio.fingerprint import fingerprint
from orca_plugin.audio.reading import AudioFile, why_unreadable
from orca_plugin.audio.stamps import Stamp, StampChecker, stamp_of
from orca_plugin.audio.start_times import Starts
from orca_plugin.engine import Engine
from orca_plugin.finding import Finding
from orca_plugin.inference.scoring import DAMAGED, Scores
from orca_plugin.learning.features import version_of
from orca_plugin.naming.name import Name
from orca_plugin.naming.namer import CATALOGUE
from orca_plugin.results.identity import is_sound_of
from orca_plugin.results.records import History, Record, Setup, joined
from orca_plugin.results.store import Store
from orca_plugin.runs import clocks
from orca_plugin.runs.moves import Moves
from orca_plugin.vocabulary import OTHER_TYPE

_NO_MEMORY = "there was not enough memory for it. Close other programs, or give fewer --workers."
_TO_REDO = -1  # as the time of change in a stamp
_UNNAMED = "its audio was not found, so new events have no call type"
_UNCHECKED = "its audio was not found, so new events had no second opinion"


class Job:
    """One run's work on a result folder. With `check_scores`, damaged scores are made again.

    `before` has the folder's records as they were when the run began.
    """

    def __init__(
        self, engine: Engine, store: Store, starts: Starts, check_scores: bool = False
    ) -> None:
        self.engine, self.store, self.starts = engine, store, starts
        self.before = dict(store.records)
        self._setup = Setup(
            engine.recipe, engine.description | {"device": engine.device}, engine.blur_s
        )
        self._check_scores, self._lock = check_scores, threading.Lock()
        self._placed: dict[str, str] = {}  # the path at which each key was found in this run
        self._stamps = StampChecker()
        self._moves: Moves | None = None

    def finished(self, path: Path) -> Record | None:
        """The record at a path, if neither the file nor the settings have changed since."""
        record = self.store.at(path)
        if (
            record
            and record.sound
            and self._is_reusable(record)
            and self._stamps.agree(record.file, record.stamp)
        ):
            self._placed[record.key] = record.file
            return record
        return None

    def updated(self, path: Path, on_share: Callable[[float], object] = float) -> Record:
        """A recording that cannot be read gives a failed analysis. Only its scores are stored."""
        stamp, findings = stamp_of(path), list[Finding]()
        try:
            with AudioFile(path) as audio:
                sound = fingerprint(audio)
                old = self.identify(audio, sound, stamp)
                record, scores = self._analysed(audio, sound, stamp, old, on_share, findings)
                if not old and scores and (old := self._damaged_twin(path, scores)):
                    sounds = joined(old.history.sounds, [old.sound])
                    record = replace(
                        record, key=old.key, history=replace(old.history, sounds=sounds)
                    )
        except (InputError, OSError) as error:
            return self.failed(path, why_unreadable(path, error))
        except MemoryError:
            return self.failed(path, _NO_MEMORY)
        if scores:
            grid = self.engine.grid(audio.frames, audio.sample_rate)
            record = replace(record, scores=self.store.packs.write(scores, grid))
        record = self._with_findings(record, findings)
        if not old and (start := self.store.lost.get(path)):
            old = replace(record, analysis=record.analysis.starting_at(start))
        return clocks.timed(record, self.starts, old)

    def renamed(self, old: Record) -> Record | None:
        """The record with these settings, if only its catalogue differs and it has its traces."""
        settings, catalogue = old.setup.settings, self.engine.recipe["events"][CATALOGUE]
        if settings | {"events": settings["events"] | {CATALOGUE: catalogue}} != self.engine.recipe:
            return None
        if (traces := self.store.traces.traces(old)) is None:
            return None
        events = self.engine.namer.renamed(old.analysis.events, traces)
        return replace(old, analysis=replace(old.analysis, events=events), setup=self._setup)

    def failed(self, path: Path, reason: str) -> Record:
        return Record(Analysis.failed(path, reason), self._setup, stamp_of(path))

    def identify(self, audio: AudioFile, sound: str, stamp: Stamp | None) -> Record | None:
        """The record that the folder has of this sound, at this path or at one that it has left."""
        here = self.store.at(audio.path)
        if here and not here.analysis.error and is_sound_of(here, audio, sound):
            return here
        with self._lock:
            unplaced = (record for key, record in self.before.items() if key not in self._placed)
            self._moves = self._moves or Moves(unplaced)
        return self._moves.claim(audio, sound, stamp)

    def keep(self, record: Record) -> Record:
        """Stores a record. A failure never takes the place of a result."""
        if record.analysis.error:
            here = self.store.at(record.path)
            if here and (
                not here.analysis.error
                or (here.analysis, here.stamp) == (record.analysis, record.stamp)
            ):
                return record
        with self._lock:  # on a cluster, two copies may each have claimed one record
            if record.key and self._placed.setdefault(record.key, record.file) != record.file:
                record = replace(record, key="", revision=0, history=History())
        return self.store.put(record)

    def without_audio(self, old: Record) -> Record | None:
        """The record with these settings, if that needs no audio. The audio's return redoes it."""
        stamp = old.stamp and old.stamp._replace(changed_ns=_TO_REDO)
        if scores := self.stored_scores(old):
            return replace(
                old, analysis=self._found_again(old, scores), setup=self._setup, stamp=stamp
            )
        return None if self.differences(old) else replace(old, setup=self._setup, stamp=stamp)

    def differences(self, record: Record) -> list[str]:
        """The settings that the user has changed: not versions, nor what the record predates."""
        return [
            name
            for stage, settings in self.engine.recipe.items()
            for name, value in settings.items()
            if record.setup.settings[stage].get(name, value) != value
            and not name.startswith("version")
        ]

    def stored_scores(self, record: Record) -> Scores | None:
        if record.setup.settings["scores"] != self.engine.recipe["scores"]:
            return None
        stored = self.store.packs.read(record.scores)
        return stored[0] if stored else None

    def _with_findings(self, record: Record, findings: Sequence[Finding]) -> Record:
        return self.store.with_findings(record, findings, version_of(self.engine.second_opinion))

    def _damaged_twin(self, path: Path, scores: Scores) -> Record | None:
        """The record at a path, if it differs from the new scores only by damage to either.

        Damage, or a segment that comes late, changes a fingerprint.
        """
        here = self.store.at(path)
        if not (here and (old := self.stored_scores(here))) or len(old.values) != len(
            scores.values
        ):
            return None
        steps = min(old.values.shape[1], scores.values.shape[1])
        before, now = old.values[:, :steps], scores.values[:, :steps]
        heard = np.isfinite(before) & np.isfinite(now)
        damaged = (old.classes == DAMAGED).any() or (scores.classes == DAMAGED).any()
        # Scores beside the damage differ too, as they depend on the seconds around them.
        agree = np.isclose(before, now, rtol=0.001, atol=0) & (now < 0.9)
        return here if damaged and 3 * agree.sum() > heard.sum() else None

    def _is_reusable(self, record: Record) -> bool:
        same = record.setup.settings == self.engine.recipe and not record.state
        return same and (not self._check_scores or bool(self.stored_scores(record)))

    def _found_again(self, old: Record, scores: Scores) -> Analysis:
        """A type is that of the call with which an event begins, so the same start keeps it."""
        before, namer = old.analysis, self.engine.namer
        events = [replace(e, file=old.file) for e in self.engine.find(before.recording, scores)]
        names, unnamed = self._names_in(old), Name(OTHER_TYPE if namer.types else "")
        notes = before.notes
        if namer.types and any((e.channel, e.start_s) not in names for e in events):
            notes = joined(notes, [_UNNAMED])
        events = [names.get((e.channel, e.start_s), unnamed).given_to(e) for e in events]
        found = replace(before, events=events, notes=notes)
        return self._doubted_as_before(old, found).starting_at(before.start)

    def _names_in(self, old: Record) -> dict[tuple[int | None, float], Name]:
        """The names that hold under these settings, by each event's channel and start."""
        events, namer = old.analysis.events, self.engine.namer
        changed = namer.recipe.keys() & self.differences(old)
        if namer.catalogue or changed == {CATALOGUE}:
            traces = self.store.traces.traces(old)
            events = namer.renamed(events, traces) if traces else [] if changed else events
        elif changed or not namer.types:
            events = []
        return {(event.channel, event.start_s): Name.of(event) for event in events}

    def _doubted_as_before(self, old: Record, found: Analysis) -> Analysis:
        """An event with the same start keeps its doubt, if the second opinion is the same."""
        if not (model := self.engine.second_opinion):
            return found
        same = old.setup.settings["events"].get("second opinion") == model.sha256
        doubts = {(e.channel, e.start_s): e.doubt for e in old.analysis.events if same}
        events = [replace(e, doubt=doubts.get((e.channel, e.start_s), "")) for e in found.events]
        unchecked = any((e.channel, e.start_s) not in doubts for e in events)
        return replace(found, events=events, notes=joined(found.notes, [_UNCHECKED] * unchecked))

    def _analysed(
        self,
        audio: AudioFile,
        sound: str,
        stamp: Stamp | None,
        old: Record | None,
        on_share: Callable[[float], object],
        findings: list[Finding],
    ) -> tuple[Record, Scores | None]:
        """The record without its start, and its scores if those are new. It fills `findings`."""
        if not old:
            scores = self.engine.score(audio, on_share)
            analysis = analyse(self.engine, audio, scores, findings.extend)
            return Record(analysis, self._setup, stamp, sound), scores
        # A fingerprint can miss a small edit, so a file that was written again is scored again.
        to_redo = not old.stamp or old.stamp.changed_ns == _TO_REDO
        edited = old.path == audio.path and old.stamp != stamp and not to_redo
        intact = not edited and old.analysis.recording.frames == audio.frames
        record = old.moved_to(audio.path)
        sounds = joined(old.history.sounds, [old.sound * (old.sound != sound)])
        history = replace(record.history, sounds=sounds)
        record = replace(record, stamp=stamp, sound=sound, state="", history=history)
        if intact and not to_redo and self._is_reusable(old):
            return record, None
        stored = self.stored_scores(old) if intact else None
        scores = stored or self.engine.score(audio, on_share)
        analysis = analyse(self.engine, audio, scores, findings.extend)
        if old.setup.settings["scores"] != self.engine.recipe["scores"]:
            history = replace(history, late=[*history.late, *_late(old.analysis, analysis)])
        record = replace(record, analysis=analysis, setup=self._setup, history=history)
        return replace(record, features="", traces=""), None if stored else scores


def _late(before: Analysis, now: Analysis) -> list[list[float]]:
    """The start, end and time of finding of each call that an earlier model had not found."""
    known = intervals.union((event.start_s, event.end_s) for event in before.events)
    spans = ((call.start_s, call.end_s) for call in now.calls)
    return [[*span, time.time()] for span in spans if not intervals.touches(span, known)]
