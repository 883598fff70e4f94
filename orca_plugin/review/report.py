"""Making a result folder's report and summary tables."""

import time
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from math import nan
from pathlib import Path
from typing import Any, get_args

from orca_integrations import clock
from orca_integrations.errors import UsageError
from orca_integrations.filters import Filter
from orca_integrations.notes import Caution, counted, listed, log_notes
from orca_integrations.options import PathLike, paths_in
from orca_integrations.recordings.sites import SitesBy
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.identity import AudioFinder
from orca_plugin.review import media, page, sampling
from orca_plugin.review.cards import Cards
from orca_plugin.review.overview import Overview
from orca_plugin.survey.presence_tables import on_clocks
from orca_plugin.survey.site import Call
from orca_plugin.survey.sites import Survey
from orca_plugin.survey.summary_folder import PAGE, write_summary, zone_for

_MOST_EMBEDDED_BYTES = 15_000_000  # the page can then still be sent by email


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
        gap_s: float | None = None,
        sites: SitesBy = "auto",
        everything: bool = False,
        **options: Any,
    ) -> None:
        options["timezone"] = zone_for(Path(folder), options.get("timezone"))
        self.folder, self._gap_s, self._only = Path(folder), gap_s, Filter.take_from(options)
        self._zone = clock.parse_zone(options.pop("timezone"))
        if options:
            raise UsageError(f"A report has no option {min(options)!r}.")
        if sites not in get_args(SitesBy):
            raise UsageError(f"sites is one of: {', '.join(get_args(SitesBy))}.")
        self.results = ResultFolder(folder, sites)
        self._survey = Survey(self.results)
        self.sites, test = self._survey.sites, self._only.test(self.results.sites)
        self.sample = sampling.draw(self.sites, test if self._only else None, gap_s, everything)
        self.overview = Overview(self._survey, self._zone, gap_s).data()
        self._find = AudioFinder(paths_in(audio)).find
        self._pictured: set[str] = set()
        self._written_notes: list[str] = []

    def write(self, force: bool = False, progress: Callable[[float], object] = float) -> list[Path]:
        """Returns the files that were kept as they were, because they have been edited.

        The folder's own tables are brought up to date with its decisions too.
        """
        with self.results.store.writing():
            self._pictured = media.make(self.folder, self.sample.shown, self._find, progress)
        text = page.html(self._data())
        kept, self._written_notes = write_summary(
            self._survey, self._gap_s, self._zone, force, text
        )
        return kept

    @cached_property
    def self_contained(self) -> bool:
        shown = (call for call in self.sample.shown if call.id in self._pictured)
        sizes = ((self.folder / f).stat().st_size for call in shown for f in media.files(call))
        return sum(sizes) <= _MOST_EMBEDDED_BYTES

    def notes(self) -> Iterator[str]:
        """What a reader of the page or the tables must know."""
        yield from (*self.results.notes, *self._written_notes, *self.results.on_repeats())
        if lost := sum(call.id not in self._pictured for call in self.sample.shown):
            cause = "has moved or changed. Give --audio with its folder, or run detect again"
            if self.results.is_live:
                cause = "was not kept, or has moved. If it has moved, give --audio with its folder"
            calls = counted(lost, "call")
            yield Caution(f"There is no picture or sound for {calls}, as the audio {cause}.")
        yield from on_clocks(self.sites)
        if late := sum(int(site.rows["recheck"].sum()) for site in self.sites):
            yield (
                f"A later model found {counted(late, 'call')} in stretches that were rejected. "
                "They count as rejected, and the page offers them for review again."
            )
        if len(self.sites) > 1:
            yield f"The sites are {listed(site.name for site in self.sites)}."

    def _data(self) -> dict[str, Any]:
        chosen, cards = self.sample, Cards(self._survey, self._zone, self._find)
        # This stays with a result folder wherever it moves, and a new folder has another.
        first = min((r.history.added, key) for key, r in self.results.store.records.items())
        return {
            **page.constants(self.folder, first),
            "overview": self.overview | {"notes": list(self.notes())},
            "part": {
                "words": str(self._only),
                "total": chosen.total,
                "left_out": chosen.encounters_left_out,
            },
            "calls": [
                cards.card(call)
                | {"sampled": call.id in chosen.random, "media": self._media(call)}
                | {
                    "band": int(
                        sampling.band_of(nan if call.event.score is None else call.event.score)
                    )
                }
                for call in chosen.shown
            ],
            "made": time.time(),
        }

    def _media(self, call: Call) -> list[str]:
        return list(map(self._address, media.files(call) if call.id in self._pictured else []))

    def _address(self, file: Path) -> str:
        if not self.self_contained:
            return file.as_posix()
        encoded = b64encode((self.folder / file).read_bytes()).decode()
        return f"data:{media.TYPES[file.suffix]};base64,{encoded}"
