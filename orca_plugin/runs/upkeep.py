"""What a run does about the recordings that a result folder has, and that it was not given."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from orca_integrations.errors import InputError, UsageError
from orca_integrations.notes import Caution, counted, listed
from orca_plugin.audio.fingerprint import fingerprint
from orca_plugin.audio.reading import AudioFile
from orca_plugin.audio.stamps import stamp_of
from orca_plugin.inference import bundled
from orca_plugin.naming.namer import CATALOGUE
from orca_plugin.results.records import Record
from orca_plugin.runs import clocks
from orca_plugin.runs.job import Job
from orca_plugin.runs.moves import merge_into_copies

_FORGET = "Connect their drive, or take them out with `orca-plugin forget {} --missing`"


def others_than(job: Job, paths: Iterable[Path]) -> list[Record]:
    named = {record.key for path in paths if (record := job.store.at(path))}
    return [r for key, r in job.store.records.items() if key not in named and not r.state]


def is_gone(record: Record) -> bool:
    return not os.access(record.file, os.F_OK)


def check_settings(job: Job, paths: Sequence[Path]) -> None:
    """Refuses, before anything changes, settings that some of the results could not take."""
    engine, store = job.engine, job.store
    for record in store.records.values() if engine.settings.channels else ():
        try:
            if not (record.state or record.analysis.error):
                engine.channels(record.analysis.recording.channels)
        except InputError as error:
            raise InputError(f"{record.path} has results in {store.folder}, and {error}") from error
    if not _behind(job, store.records.values()):
        return
    behind = _behind(job, others_than(job, paths))
    _refuse_present(job, behind)
    stuck = {
        r.key: r
        for r in behind
        if is_gone(r) and job.differences(r) and not (job.stored_scores(r) or job.renamed(r))
    }
    sounds = {record.sound for record in stuck.values()}
    for path in paths if stuck else ():  # they may only have moved
        with suppress(InputError, OSError), AudioFile(path) as audio:
            old = job.identify(audio, sound := fingerprint(audio), stamp_of(path))
            stuck.pop(old.key if old else "", None)
            sounds.discard(sound)
    _refuse_stuck(job, [record for record in stuck.values() if record.sound in sounds])


def follow_catalogue(job: Job, paths: Sequence[Path]) -> Iterator[str]:
    """Names the stored calls again from their traces, where only the catalogue has changed."""
    given = {record.key for path in paths if (record := job.store.at(path))}
    behind = _behind(job, [r for r in job.store.records.values() if not r.state])
    behind = [r for r in behind if r.key in given or job.engine.namer.catalogue]
    renamed = [job.store.put(new) for new in job.engine.map(job.renamed, behind) if new]
    job.before.update((record.key, record) for record in renamed)
    if events := sum(len(record.analysis.events) for record in renamed):
        yield f"Named {counted(events)} again from their stored contours."


def _follows_catalogue(job: Job, record: Record) -> bool:
    """A catalogue that is given holds for the whole folder. One that is left out may be a slip."""
    return bool(job.engine.namer.catalogue) and job.differences(record) == [CATALOGUE]


def rebuild_lost(job: Job) -> Iterator[str]:
    """Analyses the recordings again whose records are damaged beyond restoring."""
    store = job.store
    for path in store.lost:
        if not store.at(path) and path.exists():
            job.keep(job.updated(path))
    known = {file for r in store.records.values() for file in (r.file, *r.history.paths)}
    if gone := [str(path) for path in store.lost if str(path) not in known]:
        raise InputError(
            f"The records of {listed(gone, 3)} are damaged, and the audio was not found. "
            f"{_FORGET.format(store.folder)}."
        )
    if store.damaged:
        which = listed(map(str, store.lost), 3) or "no recording that the tables have"
        yield Caution(f"Damaged records in {store.home} were made again from the audio: {which}.")
    store.mended()


def follow_zone(job: Job, ours: Iterable[Record], others: Iterable[Record]) -> Iterator[str]:
    """A corrected time zone also holds for the other recordings that had the wrong one."""
    zone = job.starts.timezone
    pairs = (
        (job.before[r.key].analysis.start, r.analysis.start) for r in ours if r.key in job.before
    )
    wrong = {
        old.zone for old, new in pairs if old.zone and old.utc != clocks.in_zone(old, new.zone).utc
    }
    moved = [record for record in others if zone and record.analysis.start.zone in wrong]
    for record in moved:
        analysis = record.analysis.starting_at(clocks.in_zone(record.analysis.start, zone))
        pattern = record.clock_options[1] if record.clock_options else None
        job.store.put(replace(record, analysis=analysis, clock_options=(zone, pattern)))
    if moved:
        yield Caution(
            f"The time zone {zone} now also holds for {counted(len(moved), 'other recording')} "
            f"that had {listed(sorted(wrong))}. If that is wrong, run detect on those with "
            "their own --timezone and --keep-other-zones."
        )


def bring_along(job: Job, paths: Sequence[Path]) -> Iterator[str]:
    """Brings the other records to the run's settings, and says how many files are missing."""
    store, others = job.store, others_than(job, paths)
    merge_into_copies(store, filter(is_gone, others))
    _drop_mended(job, others)
    others = [store.records[r.key] for r in others if not store.records[r.key].state]
    _refuse_present(job, _behind(job, others))  # another run may have begun since the first check
    unheard: list[Record] = []
    stuck, untried = [], {record.key for record in others}
    for record in _behind(job, [r for r in store.records.values() if not r.state]):
        if record.key in untried and not is_gone(record):
            job.keep(job.updated(record.path))
        if _behind(job, [record := store.records[record.key]]):
            if redone := job.without_audio(record):
                store.put(redone)
                unheard += [record] * bool(job.differences(record))
            else:
                stuck.append(record)
    _refuse_stuck(job, stuck)
    if unheard:
        changed = _differences(job, unheard)
        left_out = changed == CATALOGUE and not job.engine.namer.catalogue
        yield Caution(
            f"{'Leaving the catalogue out' if left_out else f'The new {changed}'} now also holds "
            f"for {counted(len(unheard), 'recording')} whose audio could not be read."
        )
    if missing := [r.file for r in others if not r.analysis.error and is_gone(r)]:
        yield Caution(
            f"Could not find {len(missing)} of the folder's recordings: {listed(missing, 3)}. "
            "Their results are kept. To take them out, run "
            f"`orca-plugin forget {store.folder} --missing`."
        )


def _drop_mended(job: Job, others: Iterable[Record]) -> None:
    """Takes out the files that failed, and have since been deleted or converted."""
    if failed := [record for record in others if record.analysis.error]:
        read = {r.path.with_suffix("") for r in job.store.active() if not r.analysis.error}
        for record in failed:
            deleted = is_gone(record) and (not record.stamp or record.path.parent.is_dir())
            deleted |= not record.stamp and record.path.is_dir()  # a folder that has come back
            if deleted or record.path.with_suffix("") in read:
                job.store.retire(record, "merged")


def _behind(job: Job, records: Iterable[Record]) -> list[Record]:
    recipe = job.engine.recipe
    return [r for r in records if r.setup.settings != recipe and not r.analysis.error]


def _differences(job: Job, records: Iterable[Record]) -> str:
    return " and ".join(dict.fromkeys(name for r in records for name in job.differences(r)))


def _refuse_present(job: Job, behind: Iterable[Record]) -> None:
    present = [r for r in behind if not (is_gone(r) or _follows_catalogue(job, r))]
    if differences := _differences(job, present):
        raise UsageError(
            f"{job.store.folder} holds results for other recordings with a different "
            f"{differences}. Name those recordings too, or give another --out folder."
            f"{_on_upgrade(job, present)}"
        )


def _refuse_stuck(job: Job, stuck: Sequence[Record]) -> None:
    if stuck:
        folder = job.store.folder
        raise InputError(
            f"{folder} holds results with a different {_differences(job, stuck)} for "
            f"recordings that cannot be read now: {listed((r.file for r in stuck), 3)}. "
            f"{_FORGET.format(folder)}, or give another --out folder.{_on_upgrade(job, stuck)}"
        )


def _on_upgrade(job: Job, records: Iterable[Record]) -> str:
    """The model can differ although the user has changed no option."""
    models = {"model": job.engine.model, "call model": job.engine.call_model}
    ours = {name for name, model in models.items() if model and model.name in bundled.NAMES}
    if any(ours.intersection(job.differences(record)) for record in records):
        return " If an upgrade brought a new model, CHANGELOG.md says how to keep the old one."
    return ""
