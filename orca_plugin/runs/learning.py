"""Learning from a result folder's decisions, and keeping what was learnt in force."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from orca_integrations.errors import InputError, UsageError
from orca_integrations.files import write_whole
from orca_integrations.notes import Caution, counted, listed, log_notes
from orca_integrations.options import PathLike, paths_in
from orca_plugin.audio.reading import AudioFile
from orca_plugin.engine import Engine, Settings
from orca_plugin.inference import bundled
from orca_plugin.learning import fitting
from orca_plugin.learning.bank import Bank, read_bank
from orca_plugin.learning.features import version_of
from orca_plugin.learning.fitting import FEWEST, Trial
from orca_plugin.results import paths, tables
from orca_plugin.results.examples import Decided, decided_events, examples_of
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.records import Record
from orca_plugin.results.store import Store
from orca_plugin.runs.rereading import reread


@dataclass(frozen=True)
class Learning:
    """What `learn` did.

    Of the folder's `unreviewed` events, it has `doubted` some and `cleared` others of their doubt.
    `kept` are the tables that stay as they were because of edits.
    """

    trial: Trial
    unreviewed: int
    doubted: int
    cleared: int
    notes: list[str] = field(repr=False)
    kept: list[Path] = field(repr=False)


def learn(
    folder: PathLike,
    *,
    audio: PathLike | Iterable[PathLike] = (),
    second_opinion: PathLike = bundled.DETECTOR,
    progress: Callable[[float], object] = float,
) -> Learning:
    """Doubts the unreviewed events that resemble the rejected ones, now and in later recordings.

    It also clears the doubts that accepted calls contradict. Recordings that have moved are sought
    in `audio`, if their features are not stored. What was learnt before is replaced.
    """
    results, engine = ResultFolder(folder), _engine(second_opinion)
    store, version, bank = results.store, version_of(engine.second_opinion), _bank(engine)
    decided = decided_events(results)
    _check_enough(results, decided, bank)
    with store.writing():
        lacking = [record for record in results.records if _lacks_features(store, record, version)]
        missing = _read_features(engine, store, lacking, paths_in(audio), progress)
        notes = list(_on_missing(missing))
        with store.locked():
            store.refresh()
            if lacking:
                results = ResultFolder(store)
                decided = decided_events(results)
            if not (trial := _teach(results, decided, version, bank)):
                why = " ".join(notes) or "Their sample rate is too low for the second opinion."
                raise InputError(f"Too few of the decided events could be examined. {why}")
            results = ResultFolder(store)
            published = tables.publish(results)
    said = set(results.learnt.notes() if missing else ())  # the line on missing audio covers these
    notes += [*_cautions(results, trial, bank), *(n for n in results.notes if n not in said)]
    notes += published.notes
    return Learning(trial, *_effect(results), notes, published.kept)


def unlearn(folder: PathLike) -> bool:
    """Takes back what was learnt, so that doubts are the models' again. False if nothing was."""
    store = ResultFolder(folder).store
    if not (store.folder / paths.LESSON).exists():
        return False
    with store.writing(), store.locked():
        store.refresh()
        for path in (paths.LESSON, paths.MARKS):
            (store.folder / path).unlink(missing_ok=True)
        published = tables.publish(ResultFolder(store))
    kept = (Caution(f"Kept {path}, which was edited, with its doubts.") for path in published.kept)
    log_notes([*published.notes, *kept])
    return True


def keep_in_force(results: ResultFolder, engine: Engine, notes: list[str]) -> ResultFolder:
    """The folder after a run, with its lesson fit for all its events. Hold the store's lock.

    A run without a second opinion stores no features, and another second opinion gives others.
    """
    store, lesson = results.store, results.learnt.lesson
    lacking = list(filter(results.learnt.lacks_features, results.records))
    if not (lesson and lacking):
        return results
    engine = engine if version_of(engine.second_opinion) else _engine(bundled.DETECTOR)
    version = version_of(engine.second_opinion)
    lacking = lacking if version == lesson.features else results.records
    lacking = [record for record in lacking if _lacks_features(store, record, version)]
    if len(_read_features(engine, store, lacking, (), float)) < len(lacking):
        results = ResultFolder(store)
    if version != lesson.features and _teach(
        results, decided_events(results), version, _bank(engine)
    ):
        notes.append("The second opinion has changed, so the decisions were learnt from again.")
        return ResultFolder(store)
    return results


def _engine(second_opinion: PathLike) -> Engine:
    engine = Engine(
        Settings(call_model=None, device="cpu", second_opinion=second_opinion, contour_model=None)
    )
    if not version_of(engine.second_opinion):
        raise UsageError(
            f"{os.fspath(second_opinion)} gives no features to learn from. "
            "Leave --second-opinion out."
        )
    return engine


def _bank(engine: Engine) -> Bank | None:
    model = bundled.model_path(engine.settings.second_opinion or "", ".onnx")
    return read_bank(model, version_of(engine.second_opinion))


def _check_enough(results: ResultFolder, decided: Sequence[Decided], bank: Bank | None) -> None:
    rejected = sum(one.rejected for one in decided)
    accepted = len(decided) - rejected
    contradicting = sum(one.vouched and one.doubted for one in decided)
    if any(fitting.can_learn(rejected, accepted, contradicting, bool(bank))):
        return
    needed = (
        f"Reject at least {FEWEST} false events, or accept at least {FEWEST} doubted calls"
        if bank
        else f"Reject at least {FEWEST} false events and accept at least {FEWEST} calls"
    )
    still = " What was learnt before still holds, until --undo." * bool(results.learnt.lesson)
    raise InputError(
        f"{results.path} has too few decisions to learn from: "
        f"{counted(rejected, 'rejected event')} and {accepted} accepted. {needed}.{still}"
    )


def _lacks_features(store: Store, record: Record, version: str) -> bool:
    """Features of no width were sought before, in sound that the model cannot hear."""
    if not record.analysis.events:
        return False
    features = store.features.read(record, version)
    return features is None or bool(features.size and not features.any(1).all())


def _read_features(
    engine: Engine,
    store: Store,
    records: Sequence[Record],
    places: Iterable[Path],
    progress: Callable[[float], object],
) -> list[Record]:
    """Returns the records whose audio could not be read."""
    version = version_of(engine.second_opinion)

    def completed(record: Record, audio: AudioFile) -> Record:
        events = record.analysis.events
        place = store.features.write(version, events, engine.features(audio, events))
        return replace(record, features=place)

    return reread(engine, store, records, completed, places, progress)


def _on_missing(missing: Sequence[Record]) -> Iterator[str]:
    if missing:
        yield Caution(
            f"Could not read the audio of {counted(len(missing), 'recording')}: "
            f"{listed((record.file for record in missing), 3)}. Those of their events that have "
            "no stored features are left out, until you give --audio with their folder."
        )


def _teach(
    results: ResultFolder, decided: Sequence[Decided], version: str, bank: Bank | None
) -> Trial | None:
    """Stores a new lesson, if there are enough examples."""
    examples = examples_of(results, decided, version)
    if not (fitted := examples and fitting.fit(examples, bank, version)):
        return None
    lesson, trial = fitted
    write_whole(results.path / paths.LESSON, lesson.to_json())
    return trial


def _effect(results: ResultFolder) -> tuple[int, int, int]:
    unreviewed = sum(not e.decision for analysis in results.analyses for e in analysis.events)
    changed = [
        bool(now.doubt)
        for record, analysis in zip(results.records, results.detected, strict=True)
        for was, now in zip(record.analysis.events, analysis.events, strict=True)
        if was is not now
    ]
    return unreviewed, changed.count(True), changed.count(False)


def _cautions(results: ResultFolder, trial: Trial, bank: Bank | None) -> Iterator[str]:
    calls = trial.accepted
    if calls.after - calls.before > max(1, calls.events / 10):
        yield Caution(
            "The rejected sounds are much like the accepted calls, so many real calls may now be "
            f"doubted. Check the decisions, or run `orca-plugin learn {results.path} --undo`."
        )
    if not bank:
        yield Caution(
            "This second opinion has no bank of calls from elsewhere, so calls unlike the accepted "
            "ones are less safe from doubt."
        )
