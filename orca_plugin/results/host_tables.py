"""The tables that a result folder has for Raven, Audacity and PAMGuard."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from orca_integrations.annotations import Event
from orca_integrations.formats.pamguard import pamguard_writer
from orca_integrations.formats.raven import raven_writer
from orca_integrations.formats.registry import FORMATS
from orca_integrations.formats.writing import Target
from orca_integrations.paths import output_stems
from orca_integrations.recordings.timeline import Timeline
from orca_plugin.analysis import Analysis
from orca_plugin.results import paths
from orca_plugin.results.checksums import Table
from orca_plugin.results.reuse import Parts


def raven_sequences(analyses: Sequence[Analysis], parts: Parts, content: str) -> Iterator[Table]:
    """A table's times depend on its list of sounds, so an edited table keeps its list."""

    def text(path: Path, timeline: Timeline) -> Iterator[str]:
        own = [a for a in analyses if str(a.recording.path) in timeline.recordings]
        layout = raven_writer.TableLayout(_events(own))
        rows = partial(layout.rows, recordings=timeline.recordings, begin_s=timeline.sequence_s)
        return parts.text(path, layout.header, own, rows, in_order=True)

    for path, timeline in raven_writer.sequences(paths.RAVEN, _timeline(analyses)).items():
        yield Table(path.name, partial(text, path, timeline), content)
        sounds = partial(raven_writer.list_lines, timeline)
        yield Table(raven_writer.list_path(path).name, sounds, content, follows=path.name)


def for_pamguard(analyses: Sequence[Analysis], parts: Parts, content: str) -> Iterator[Table]:
    timed = [analysis for analysis in analyses if analysis.recording.start_utc]
    recordings = _timeline(timed).recordings

    def held(events: Iterable[Event]) -> list[Event]:
        return [event for event in events if (event.channel or 1) <= pamguard_writer.MAX_CHANNEL]

    def rows(events: Sequence[Event], first: int) -> Iterable[str]:
        return pamguard_writer.table_lines(held(events), recordings, first)

    def imported(events: Sequence[Event], first: int) -> Iterable[str]:
        return pamguard_writer.import_lines(held(events), recordings)

    if timed:
        table, header = paths.PAMGUARD, pamguard_writer.table_header([])
        yield Table(table.name, partial(parts.text, table, header, timed, rows, True), content)
        table = pamguard_writer.import_path(table)
        yield Table(table.name, partial(parts.text, table, "", timed, imported), content)


def of_each_recording(
    analyses: Mapping[str, Analysis], formats: Collection[str], contents: Mapping[str, str]
) -> Iterator[Table]:
    """The analyses and their tables' contents go by their records' keys."""
    stems = output_stems(analysis.recording.path for analysis in analyses.values())
    hosts = [(host, FORMATS[host].suffix) for host in ("raven", "audacity") if host in formats]
    for key, analysis in analyses.items():
        stem, content = stems[analysis.recording.path], contents.get(key, "")
        for host, suffix in hosts:
            yield Table(f"{host}/{stem}{suffix}", partial(_text, host, analysis), content, key)


def _text(host: str, analysis: Analysis) -> Iterable[str]:
    target = Target(Path(), _timeline([analysis]))
    return FORMATS[host].write(analysis.events, target).files[target.path]


def _timeline(analyses: Iterable[Analysis]) -> Timeline:
    return Timeline(analysis.recording for analysis in analyses)


def _events(analyses: Iterable[Analysis]) -> list[Event]:
    return [event for analysis in analyses for event in analysis.events]
