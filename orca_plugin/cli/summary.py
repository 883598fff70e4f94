"""What `detect` says when it has finished."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from orca_integrations.annotations import merge_channels
from orca_integrations.formats.pamguard import pamguard_writer
from orca_integrations.formats.raven import raven_writer
from orca_integrations.notes import counted, duration, listed
from orca_plugin.cli.options import kept_lines, worded
from orca_plugin.engine import Engine
from orca_plugin.results import paths
from orca_plugin.results.folder import ResultFolder
from orca_plugin.runs.runner import Request, Summary
from orca_plugin.vocabulary import OTHER_TYPE

DEVICES = {"cpu": "the CPU", "cuda": "an NVIDIA GPU"}
_MOST_LISTED = 10


def grouped(remarks: Iterable[tuple[Path, str]]) -> Iterator[str]:
    """A line for each different remark, with the first file that it is about."""
    files = defaultdict(list)
    for path, remark in remarks:
        files[remark].append(path)
    for remark, (first, *more) in files.items():
        yield f"{first.name}{f' and {len(more)} more' if more else ''}: {remark}."


def summary_lines(
    engine: Engine, request: Request, summary: Summary, seconds: float
) -> Iterator[str]:
    good = [analysis for analysis in summary.analyses if not analysis.error]
    failed = [analysis for analysis in summary.analyses if analysis.error]
    if good:
        found = [call for analysis in good for call in analysis.calls]
        calls = [call for call in found if not call.doubt]
        yield (
            f"Found {counted(len(calls), 'call')} in {duration(sum(a.analysed_s for a in good))} "
            f"of audio ({counted(len(good), 'recording')}). It took {duration(seconds)} on "
            f"{'Dask workers' if request.scheduler else DEVICES[engine.device]}."
        )
        if doubts := Counter(call.doubt for call in found if call.doubt):
            reasons = ", ".join(f"{count} {doubt}" for doubt, count in doubts.most_common())
            events = counted(doubts.total(), "more event")
            yield f"Doubted {events}: {reasons}. Doubted events are in every table, marked."
        yield from engine.notes
        types = Counter(call.call_type for call in calls if call.call_type)
        if types.keys() - {OTHER_TYPE}:
            named = ", ".join(f"{name} {count}" for name, count in types.most_common())
            yield f"Call types: {named}. A type is no evidence of which population called."
        yield from grouped((a.recording.path, note) for a in good for note in a.notes)
        if summary.reused:
            yield f"An earlier run had already analysed {summary.reused} of them."
        if summary.moved:
            yield f"Followed {counted(summary.moved, 'recording')} to a new name or place."
        if summary.changed:
            yield f"Analysed {counted(summary.changed, 'file')} that had changed."
        if summary.results:
            yield from _folder(summary.results)
    yield from worded(summary.notes)
    if summary.published:
        if good:
            yield from ["", *_files(request, summary, summary.published.formats)]
        yield from kept_lines(summary.published.kept)
    if summary.waiting:
        yield (
            f"Other shards have {counted(summary.waiting, 'recording')} to go. The last to finish "
            "writes the tables, as does the same command without --shard."
        )
    for analysis in failed[:_MOST_LISTED]:
        yield f"Failed: {analysis.recording.path}: {analysis.error}"
    if len(failed) > _MOST_LISTED:
        table = request.out / paths.RECORDINGS
        yield f"{len(failed) - _MOST_LISTED} more failed. {table} lists all."


def _folder(results: ResultFolder) -> Iterator[str]:
    """Facts about the whole folder, and not only about this run's recordings."""
    sites = Counter(results.sites.values())
    named = (f"{name} ({counted(number, 'recording')})" for name, number in sorted(sites.items()))
    yield f"{'Sites' if len(sites) > 1 else 'Site'}: {listed(named)}."
    if rejected := sum(len(merge_channels(a.rejected)) for a in results.analyses if a.rejected):
        yield f"Left out {counted(rejected, 'call')} that a reviewer rejected."
    yield from results.on_repeats()


def _files(request: Request, summary: Summary, formats: Collection[str]) -> Iterator[str]:
    out, good = request.out, [analysis for analysis in summary.analyses if not analysis.error]
    yield f"  Table     {out / paths.DETECTIONS}, and each recording's effort in {paths.RECORDINGS}"
    if "raven" in formats:
        yield f"  Raven     drag {out / paths.RAVEN} onto Raven, or open one from {out / 'raven'}"
        if len({(a.recording.sample_rate, a.recording.channels) for a in good}) > 1:
            yield "            other sample rates and channel counts have tables beside it"
        if closed := [a.recording.path for a in good if not raven_writer.can_open(a.recording)]:
            names = listed((path.name for path in closed), 1)
            yield f"            to see {names} in Raven, convert the sound to WAV or FLAC"
    if "audacity" in formats:
        yield f"  Audacity  open a recording, then File > Import > Labels from {out / 'audacity'}"
    if "pamguard" in formats:
        if any(analysis.start.utc for analysis in good):
            yield f"  PAMGuard  orca-plugin send {out} --to pamguard --database YOURS.sqlite3"
            yield "            or, in Viewer with -smru, have Quick Spectrogram Annotation import"
            yield f"            {out / pamguard_writer.import_path(paths.PAMGUARD)}"
        for line in grouped((a.recording.path, a.start.remedy) for a in good if not a.start.utc):
            yield f"  PAMGuard  left out {line}"
        if max(analysis.recording.channels for analysis in good) > pamguard_writer.MAX_CHANNEL:
            yield f"  PAMGuard  left out the channels above {pamguard_writer.MAX_CHANNEL}."
