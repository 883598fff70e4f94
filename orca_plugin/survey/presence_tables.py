"""Presence from a result folder, or from anyone's annotations and their audio."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orca_integrations import clock
from orca_integrations.annotations import ACCEPTED, PRESENT, REJECTED, Event, merge_channels
from orca_integrations.errors import InputError, UsageError
from orca_integrations.files import write_whole
from orca_integrations.filters import Filter
from orca_integrations.notes import Caution, counted, listed
from orca_integrations.options import PathLike, TableOptions
from orca_integrations.paths import folded
from orca_integrations.recordings.sites import SitesBy, sites_of
from orca_plugin.analysis import Analysis
from orca_plugin.audio.start_times import Start
from orca_plugin.exchange.loading import Annotations, Loaded, inputs_of
from orca_plugin.presence import CONFIRMED
from orca_plugin.results import paths
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.repeats import counted_once, simultaneous
from orca_plugin.survey import summaries, summary_folder
from orca_plugin.survey.encounters import status_counts
from orca_plugin.survey.site import UNTIMED_S, Recorded, Site
from orca_plugin.survey.sites import Survey, sites_from
from orca_plugin.survey.sun import Position, read_positions
from orca_plugin.vocabulary import KILLER_WHALE, Vocabulary, stated_type

if TYPE_CHECKING:
    import pandas as pd


class Presence:
    """When killer whales were at each site, as the tables of `report` have it.

    `annotations` is a result folder, or whatever `convert` reads, with `audio` as the effort.
    `positions` has each site's latitude and longitude. `checked` says that a person has checked
    every row, even those with scores. Other options are as for `convert`.
    """

    def __init__(
        self,
        annotations: Annotations,
        *,
        gap_s: float | None = None,
        sites: SitesBy = "auto",
        positions: Mapping[str, tuple[float, float]] | None = None,
        checked: bool = False,
        **options: Any,
    ) -> None:
        self._gap_s, self._timezone = gap_s, options.get("timezone")
        given = (f"{name}={a:f},{b:f}" for name, (a, b) in (positions or {}).items())
        self._positions, self._survey = read_positions(given), None
        only, inputs = Filter.take_from(options), inputs_of(annotations)
        folder = _result_folder(inputs)
        zone = summary_folder.zone_for(folder, self._timezone) if folder else self._timezone
        self._zone = clock.parse_zone(zone or "UTC")
        if folder:
            if only:
                raise UsageError("A result folder's presence is of all its calls. Give no filter.")
            self._survey = Survey(results := ResultFolder(folder, sites))
            self.sites, self.notes = self._survey.sites, [*results.notes, *results.on_repeats()]
            names = set(results.sites.values())
        else:
            loaded = _load(inputs, TableOptions(**options), only)
            self.notes, by_file = (
                loaded.summary(),
                sites_of(list(loaded.timeline.recordings), sites),
            )
            self.sites, names = (
                _annotated(loaded, by_file, checked, self.notes),
                {*by_file.values()},
            )
        self._positions = _placed(self._positions, names)
        self.notes += on_clocks(self.sites)

    @property
    def statuses(self) -> Mapping[str, int]:
        """How many encounters there are of each status."""
        return {str(status): n for status, n in status_counts(self.sites, self._gap_s).items()}

    @cached_property
    def _texts(self) -> dict[str, str]:
        return dict(summaries.tables(self.sites, self._gap_s, self._zone))

    def _frame(self, name: str) -> pd.DataFrame:
        import pandas as pd

        words = dict.fromkeys(["site", "file", "label", "call_type", "call_types", "doubt"], str)
        text = io.StringIO(self._texts[name])
        table = pd.read_csv(text, dtype=words, keep_default_na=False, na_values=[""])
        for column in {"start_utc", "end_utc"} & set(table):
            table[column] = pd.to_datetime(table[column], utc=True, format="ISO8601")
        if "date" in table:
            table["date"] = pd.to_datetime(table["date"])
        return table.fillna({column: "" for column in words if column in table})

    @property
    def calls(self) -> pd.DataFrame:
        return self._frame("calls")

    @property
    def encounters(self) -> pd.DataFrame:
        return self._frame("encounters")

    @property
    def hourly(self) -> pd.DataFrame:
        return self._frame("hourly")

    @property
    def daily(self) -> pd.DataFrame:
        return self._frame("daily")

    def write(self, out: PathLike | None = None, *, force: bool = False) -> Path:
        """Writes the tables and the figures, and returns their folder.

        Without `out`, those of a result folder go in its `summary`.
        """
        if out is None:
            if not self._survey:
                raise UsageError("Annotations have no result folder to write in. Give --out.")
            summary_folder.remember(self._survey.results.path, self._timezone, self._positions)
            kept, notes = summary_folder.write_summary(
                self._survey, self._gap_s, self._zone, force, draw=True
            )
            edited = (f"Kept {path}, which was edited. --force replaces it." for path in kept)
            self.notes += [*notes, *map(Caution, edited)]
            return self._survey.results.path / summary_folder.FOLDER
        from orca_plugin.survey.figures import figures

        drawn = figures(self.sites, self._zone, self._positions)
        files: dict[Path, str | bytes] = {Path(out, "figures", name): data for name, data in drawn}
        files |= {Path(out, f"{name}.csv"): text for name, text in self._texts.items()}
        if not force and (taken := next(filter(Path.exists, files), None)):
            raise InputError(f"{taken} exists, so nothing was written. Give --force to replace it.")
        for path, data in files.items():
            write_whole(path, data)
        return Path(out)


def on_clocks(sites: Iterable[Site]) -> Iterator[str]:
    if untimed := sum(int((site.origins >= UNTIMED_S).sum()) for site in sites):
        yield Caution(
            f"Hours and days leave out {counted(untimed, 'recording')} with no clock time. "
            "Give --timezone or --start-time to the command that reads the recordings."
        )


def _result_folder(inputs: list[Any]) -> Path | None:
    """The one that is given, by its own name or by that of its table of calls."""
    if len(inputs) > 1 or not isinstance(path := inputs[0], Path):
        return None
    if path.name in (paths.DETECTIONS.name, "calls.csv"):
        return paths.result_folder_of(path.parent)
    return path if paths.is_result_folder(path) else None


def _placed(positions: dict[str, Position], names: set[str]) -> dict[str, Position]:
    """A lone site's name is left out of its tables, but its position may be given under it."""
    if unknown := [name for name in positions if name and folded(name) not in map(folded, names)]:
        raise UsageError(
            f"No site is called {unknown[0]!r}. The sites are {listed(sorted(names))}."
        )
    return {name * (len(names) > 1): position for name, position in positions.items()}


def _load(inputs: list[Any], options: TableOptions, only: Filter) -> Loaded:
    from orca_integrations.formats.dataframe import read_frame

    if hasattr(inputs[0], "columns"):
        inputs = [read_frame(inputs[0], options)]
    loaded = Loaded(inputs, options, keep_rejected=True)
    loaded.check()
    if not loaded.timeline.recordings:
        raise UsageError(
            "Presence needs to know when the recorder was on. Give --audio with all the recordings "
            "that were searched, also those without a call."
        )
    loaded.choose(only)
    return loaded


def _decision(event: Event, checked: bool, where: str) -> str | None:
    """A row without a score is a person's. So is one that our table of calls has as confirmed."""
    if event.decision:
        return ACCEPTED if event.decision == PRESENT else event.decision
    is_confirmed = (event.extra or {}).get("status") == CONFIRMED
    is_marked = event.score is None and event.decision is None and not event.doubt
    if checked or is_confirmed or is_marked:
        return ACCEPTED
    if not 0 <= (event.score or 0) <= 1:
        raise InputError(
            f"The call {where} has the score {event.score:g}, and a detector's is from 0 to 1. "
            "If a person has checked these calls, give --checked."
        )
    return None


def _annotated(
    loaded: Loaded, sites: Mapping[str, str], checked: bool, notes: list[str]
) -> list[Site]:
    vocabulary, others, analyses = Vocabulary({}), Counter[str](), []
    by_recording = loaded.by_recording()
    for recording in loaded.timeline.recordings.values():
        calls = list[Event]()
        for event in by_recording.get(recording.path, ()):
            where = f"at {event.start_s:g} s in {recording.path}"
            if event.decision != REJECTED:
                meaning = vocabulary.meaning(event.label, stated_type(event), where)
                if meaning.label != KILLER_WHALE:
                    others[event.label] += 1
                    continue
                event = replace(event, call_type=event.call_type or meaning.call_type)
            decision = _decision(event, checked, where)
            calls.append(replace(event, label=KILLER_WHALE, decision=decision, extra=None))
        calls = merge_channels(replace(e, file=str(recording.path)) for e in calls)
        analysis = Analysis(recording, calls, [(0, recording.duration_s)])
        analysis = analysis.starting_at(Start(recording.start_utc, pauses=recording.pauses))
        rejected = [event for event in analysis.events if event.decision == REJECTED]
        events = [event for event in analysis.events if event.decision != REJECTED]
        analyses.append(replace(analysis, events=events, rejected=rejected))
    vocabulary.check()
    if scored := sum(e.decision is None for analysis in analyses for e in analysis.events):
        notes.append(
            f"Took {counted(scored, 'row')} with a score or a doubt for a detector's. "
            "If a person has checked them, give --checked."
        )
    if others:
        which = listed(f"{label} {count}" for label, count in others.most_common())
        notes.append(f"Left out {counted(others.total())} that are not killer whales: {which}.")
    if bare := len(analyses) - len(by_recording):
        notes.append(f"Counted {counted(bare, 'recording')} that no table names as without calls.")
    once = counted_once(analyses, simultaneous(analyses, sites))
    return sites_from(
        (sites[str(analysis.recording.path)], Recorded(once.get(place, analysis)))
        for place, analysis in enumerate(analyses)
    )
