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


def raven_sequences(analyses: Sequence[Analysis], content: str) -> Iterator[Table]:
    """A table's times depend on its list of sounds, so an edited table keeps its list."""
    target = Target(paths.RAVEN, _timeline(analyses), end_to_end=True)
    files = raven_writer.write(_events(analyses), target).files
    lists = {raven_writer.list_path(table): table.name for table in files}
    for path, text in files.items():
        yield Table(path.name, partial(iter, text), content, follows=lists.get(path, ""))


def for_pamguard(analyses: Sequence[Analysis], content: str) -> Iterator[Table]:
    if timed := [analysis for analysis in analyses if analysis.recording.start_utc]:
        events = [e for e in _events(timed) if (e.channel or 1) <= pamguard_writer.MAX_CHANNEL]
        files = pamguard_writer.write(events, Target(paths.PAMGUARD, _timeline(timed))).files
        yield from (Table(path.name, partial(iter, text), content) for path, text in files.items())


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
