"""The one way to read a result folder: its recordings and events, with the decisions applied."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from orca_integrations import clock
from orca_integrations.annotations import REJECTED, Event
from orca_integrations.errors import InputError
from orca_integrations.filters import Filter
from orca_integrations.notes import Caution, counted, listed, log_notes
from orca_integrations.recordings.sites import SitesBy, sites_of
from orca_plugin.analysis import Analysis
from orca_plugin.results import live_runs, paths, verdicts
from orca_plugin.results.decision_log import read_log
from orca_plugin.results.decisions import Decision, standing
from orca_plugin.results.learnt import Learnt
from orca_plugin.results.records import Record
from orca_plugin.results.repeats import counted_once, simultaneous, twins
from orca_plugin.results.resolver import Resolver
from orca_plugin.results.store import Store
from orca_plugin.results.verdicts import Verdict, Verdicts


class ResultFolder:
    """Reading writes nothing. `analyses` belong to `records`, one to one.

    So do the analyses in `detected`, which have what was `learnt`, and no decisions yet.
    `decisions` has those that stand, by the key of their recording. `strays` are the decisions on
    recordings that are not in the folder. `sites` has the site of each file.
    """

    def __init__(self, folder: str | os.PathLike[str] | Store, sites: SitesBy = "auto") -> None:
        self.store = folder if isinstance(folder, Store) else Store(Path(folder))
        self.path, self.records = self.store.folder, self.store.active()
        self.store.check_whole()
        if not self.store.records:
            raise paths.no_results(self.path)
        self._good = [record for record in self.records if not record.analysis.error]
        if self.store.is_mixed():
            raise InputError(
                f"{self.path} is part way through a change of settings. Run `detect` again."
            )
        self.notes, self._sites_by = list(self.store.notes), sites
        self.log: dict[str, list[Decision]] = defaultdict(list)
        self.strays: list[Decision] = []
        self.decisions: dict[str, list[Decision]] = {}
        self.verdicts: dict[str, Verdicts] = {}
        self._place(read_log(self.path, self.notes))
        self.learnt = Learnt(self.store)
        self.detected = list(map(self._detected, self.records))
        self.analyses = list(map(self._reviewed, self.records, self.detected, strict=True))
        self.notes += [*self._notes(), *self.learnt.notes()]

    def take(self, log: Sequence[Decision]) -> set[int]:
        """Applies decisions that were stored after it was read. Returns the records' places."""
        once, changed = self.counted, {self.places[key] for key in self._place(log, again=True)}
        for place in changed:
            self.detected[place] = detected = self._detected(self.records[place])
            self.analyses[place] = once[place] = self._reviewed(self.records[place], detected)
        groups = (group for group in self._simultaneous if not changed.isdisjoint(group))
        for place, analysis in counted_once(self.analyses, groups).items():
            once[place] = analysis
            changed.add(place)
        return changed

    @cached_property
    def places(self) -> dict[str, int]:
        """Where each key is among the `records`."""
        return {record.key: place for place, record in enumerate(self.records)}

    @cached_property
    def sites(self) -> dict[str, str]:
        sounds = {record.file: record.sound for record in self._good}
        by = "folders" if self._sites_by == "auto" and self.is_live else self._sites_by
        return sites_of(sounds.keys(), by, sounds)

    @property
    def is_live(self) -> bool:
        """Whether `listen` made it."""
        return bool(self._good) and all(map(live_runs.is_live, self._good))

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(list(self.store.records.values()), self.sites)

    @cached_property
    def counted(self) -> list[Analysis]:
        """The analyses without the calls that another recording of the site has at that time."""
        once = counted_once(self.analyses, self._simultaneous)
        return [once.get(place, analysis) for place, analysis in enumerate(self.analyses)]

    @cached_property
    def _simultaneous(self) -> list[list[int]]:
        return list(simultaneous(self.analyses, self.sites))

    @cached_property
    def _copies(self) -> dict[str, list[Record]]:
        return {record.key: own for own in twins(self._good, self.sites) for record in own}

    @property
    def disagreements(self) -> list[Verdict]:
        found = (v for kinds in self.verdicts.values() for own in kinds for v in own)
        return sorted(
            (v for v in found if v.word is None), key=lambda v: (v.decisions[0].event.file, v.span)
        )

    def on_repeats(self) -> Iterator[str]:
        pairs = zip(self.analyses, self.counted, strict=True)
        if number := sum(len(a.calls) - len(b.calls) for a, b in pairs if a is not b):
            yield (
                f"Some recordings cover the same time at one site. Totals by site count that time "
                f"once, and leave out {counted(number, 'repeated call')}."
            )

    def _place(self, log: Sequence[Decision], again: bool = False) -> set[str]:
        """Adds each decision to its recording and that one's copies. Returns their keys.

        With `again`, some of them may have been added before.
        """
        keys = set()
        for decision in log:
            placed = [pair for pair in self.resolver.place(decision) if not pair[0].state]
            for record, own in placed:
                if again and any(d == own for d in self.log.get(record.key, ())):
                    continue
                for copy in self._copies.get(record.key, [record]):
                    event = own.event if copy is record else replace(own.event, file=copy.file)
                    self.log[copy.key].append(own if copy is record else replace(own, event=event))
                    keys.add(copy.key)
            if not (placed or again):
                self.strays.append(decision)
        for key in keys:
            self.decisions[key] = standing(self.log[key])
            self.verdicts[key] = verdicts.verdicts_of(self.decisions[key])
            if not self.decisions[key]:
                del self.decisions[key], self.verdicts[key]
        return keys

    def _detected(self, record: Record) -> Analysis:
        if not self.learnt.lesson:
            return record.analysis
        return self.learnt.applied(record, chain(*self.verdicts.get(record.key, ())))

    def _reviewed(self, record: Record, analysis: Analysis) -> Analysis:
        if not (own := self.verdicts.get(record.key)):
            return analysis
        apply = partial(verdicts.apply, analysis.recording, analysis.events)
        if disputed := verdicts.contested(own, events := apply(own, record.setup.blur_s)):
            self.verdicts[record.key], events = disputed, apply(disputed, record.setup.blur_s)
        return replace(
            analysis,
            events=[event for event in events if event.decision != REJECTED],
            rejected=[event for event in events if event.decision == REJECTED],
        )

    def _notes(self) -> Iterator[str]:
        for source, number in Counter(decision.source for decision in self.strays).items():
            files = (_subject(d) for d in self.strays if d.source == source)
            yield Caution(
                f"{source} has {counted(number, 'decision')} on recordings or times that are "
                "not in this folder, which are kept but not applied: "
                f"{listed(dict.fromkeys(files), 3)}."
            )
        if number := len(self.disagreements):
            yield Caution(
                f"There {'is' if number == 1 else 'are'} {counted(number, 'disagreement')} between "
                "reviewers. Those calls count as unreviewed, and report lists them in "
                "summary/disagreements.csv. To settle one, decide on it in review or the report. "
                "Files that name no --reviewer count as different people's."
            )


def _subject(decision: Decision) -> str:
    event = decision.event
    by_clock = event.start_utc and f"{decision.site} {clock.iso(event.start_utc)}".strip()
    return event.file or by_clock or "no file"


def read_results(folder: str | os.PathLike[str], **options: Any) -> list[Analysis]:
    """Each recording's analysis, with the folder's decisions applied.

    Options such as `site`, `since` and `min_score` choose among the events, as for `convert`.
    """
    only, results = Filter.take_from(options), ResultFolder(folder)
    if unknown := options.keys() - {"timezone"}:
        raise TypeError(f"read_results has no option {unknown.pop()!r}")
    log_notes(results.notes)
    if not only:
        return results.analyses
    test, place = only.test(results.sites), Filter(only.site, only.recording).test(results.sites)
    return [
        replace(a, events=list(filter(test, a.events)), rejected=list(filter(test, a.rejected)))
        for a in results.analyses
        if place(Event(0, 0, file=str(a.recording.path)))
    ]
