"""Making a result folder's report and summary tables."""

import time
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any, get_args

from orca_integrations import clock
from orca_integrations.annotations import ACCEPTED, REJECTED
from orca_integrations.errors import UsageError
from orca_integrations.filters import Filter
from orca_integrations.notes import Caution, counted, listed, log_notes
from orca_integrations.options import PathLike, paths_in
from orca_integrations.recordings.sites import SitesBy
from orca_plugin import presence
from orca_plugin.results import decisions, tables
from orca_plugin.results.checksums import Checksums, Table
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.identity import AudioFinder
from orca_plugin.review import cards, media, overview, page, sampling, summaries
from orca_plugin.review.survey import Call, encounters, standing, survey
from orca_plugin.vocabulary import ENCOUNTER_GAP_S, ORCA, WORDS

PAGE = Path("report.html")

_MOST_EMBEDDED_BYTES = 15_000_000  # the page can then still be sent by email
_MOST_LISTED = 200


def report(folder: PathLike, *, force: bool = False, **options: Any) -> Path:
    """Writes a result folder's page and summary tables, and returns the page's path.

    Options are those of `Report`.
    """
    made = Report(folder, **options)
    kept = made.write(force)
    log_notes([*made.notes(), *(Caution(f"Kept {path}, which was edited.") for path in kept)])
    return made.folder / PAGE


class Report:
    """Reads a result folder and its decisions. Nothing is written before `write`.

    `gap_s` ends an encounter. Other options, such as `min_score`, choose the calls on the page.
    """

    def __init__(
        self,
        folder: PathLike,
        *,
        audio: PathLike | Iterable[PathLike] = (),
        gap_s: float = ENCOUNTER_GAP_S,
        sites: SitesBy = "auto",
        everything: bool = False,
        **options: Any,
    ) -> None:
        self.folder, self._gap_s, self._only = Path(folder), gap_s, Filter.take_from(options)
        self._zone = clock.parse_zone(options.pop("timezone", None) or "UTC")
        if options:
            raise UsageError(f"A report has no option {min(options)!r}.")
        if sites not in get_args(SitesBy):
            raise UsageError(f"sites is one of: {', '.join(get_args(SitesBy))}.")
        self.results = ResultFolder(folder, sites)
        self.sites = survey(self.results)
        self.verdicts = Counter(call.verdict for site in self.sites for call in site.calls)
        test = self._only.test(self.results.sites)
        self.sample = sampling.draw(self.sites, test, gap_s, everything)
        self._find = AudioFinder(paths_in(audio)).find
        self._cards = cards.Cards(self.results, self._zone, self._find)
        self._pictured: set[str] = set()
        self._written_notes: list[str] = []

    def write(self, force: bool = False, progress: Callable[[float], object] = float) -> list[Path]:
        """Returns the files that were kept as they were, because they have been edited.

        The folder's own tables are brought up to date with its decisions too.
        """
        store = self.results.store
        with store.writing():
            self._pictured = media.make(self.folder, self.sample.shown, self._find, progress)
            own = [
                *summaries.tables(self.results, self.sites, self._gap_s, self._zone),
                (PAGE, page.html(self._data())),
            ]
            with store.locked():
                store.refresh()
                published = tables.publish(ResultFolder(store))
                self._written_notes = [*published.notes, *map(_on_edited, published.kept[:10])]
                texts = (Table(path.as_posix(), partial(iter, [text])) for path, text in own)
                return Checksums(self.folder, "report").write(texts, force)

    @cached_property
    def encounters(self) -> Counter[presence.Status]:
        """How many there are of each status."""
        runs = (run for site in self.sites for run in encounters(standing(site.calls), self._gap_s))
        found = (presence.best(call.status for call in run) for run in runs)
        return Counter(sorted(found, key=presence.STATUSES.index))

    @cached_property
    def self_contained(self) -> bool:
        shown = (call for call in self.sample.shown if call.id in self._pictured)
        sizes = ((self.folder / f).stat().st_size for call in shown for f in media.files(call))
        return sum(sizes) <= _MOST_EMBEDDED_BYTES

    def notes(self) -> Iterator[str]:
        """What a reader of the page or the tables must know."""
        yield from (*self.results.notes, *self._written_notes, *self.results.on_repeats())
        if lost := sum(call.id not in self._pictured for call in self.sample.shown):
            yield Caution(
                f"There is no picture or sound for {counted(lost, 'call')}, as the audio has "
                "moved or changed. Give --audio with its folder, or run detect again."
            )
        if untimed := sum(not a.recording.start_utc for a in self.results.analyses if a.analysed):
            yield Caution(
                f"Hours and days leave out {counted(untimed, 'recording')} with no clock time. "
                "Give detect --timezone or --start-time."
            )
        if late := sum(call.recheck for site in self.sites for call in site.calls):
            yield (
                f"A later model found {counted(late, 'call')} in stretches that were rejected. "
                "They count as rejected, and the page offers them for review again."
            )
        if len(self.sites) > 1:
            yield f"The sites are {listed(site.name for site in self.sites)}."

    def _data(self) -> dict[str, Any]:
        sites, chosen, analyses = self.sites, self.sample, self.results.analyses
        setups = (record.setup for record in self.results.records if not record.analysis.error)
        setup = next(setups, next(iter(self.results.store.records.values())).setup)
        remarks = [(a.status, a, a.error or "; ".join(a.notes)) for a in analyses]
        remarks = sorted((r for r in remarks if r[2]), key=lambda r: r[0] != "failed")
        return {
            "folder": str(self.folder.resolve()),
            "title": self.folder.resolve().name,
            "zone": str(self._zone),
            "notes": list(self.notes()),
            "totals": {
                "accepted": self.verdicts[ACCEPTED],
                "rejected": self.verdicts[REJECTED],
                "unreviewed": self.verdicts[""],
                "doubts": overview.doubts(sites),
                "encounters": self.encounters,
                "gap_s": self._gap_s,
                "analysed_s": sum(site.analysed_s for site in sites),
                "recordings": Counter(analysis.status for analysis in analyses),
            },
            "timeline": overview.timeline(sites, self._zone),
            "time_of_day": overview.time_of_day(sites, self._zone),
            "call_types": overview.call_types(sites),
            "scores": overview.scores(sites),
            "run": setup.run,
            "settings": setup.settings,
            "remarks": [
                [self._cards.name(str(analysis.recording.path)), status, text]
                for status, analysis, text in remarks[:_MOST_LISTED]
            ],
            "remarks_left_out": max(0, len(remarks) - _MOST_LISTED),
            "part": {
                "words": str(self._only),
                "total": chosen.total,
                "left_out": chosen.encounters_left_out,
            },
            "bands": [{"floor": floor, "total": len(band)} for floor, band in chosen.bands.items()],
            "format_version": decisions.FORMAT_VERSION,
            "columns": cards.COLUMNS,
            "words": WORDS,
            "killer_whales": ORCA.pattern,
            "calls": [
                self._cards.card(call)
                | {"sampled": call.id in chosen.random, "media": self._media(call)}
                for call in chosen.shown
            ],
            "filed": list(self._cards.filed()),
            "made": time.time(),
        }

    def _media(self, call: Call) -> list[str]:
        return list(map(self._address, media.files(call) if call.id in self._pictured else []))

    def _address(self, file: Path) -> str:
        if not self.self_contained:
            return file.as_posix()
        encoded = b64encode((self.folder / file).read_bytes()).decode()
        return f"data:{media.TYPES[file.suffix]};base64,{encoded}"


def _on_edited(table: Path) -> str:
    return f"{table} was edited, so it was not written again. Delete it to have ours back."
