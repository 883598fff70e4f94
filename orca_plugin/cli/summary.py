"""What `detect` says when it has finished."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from orca_integrations.formats.pamguard import pamguard_writer
from orca_integrations.notes import counted, duration
from orca_plugin.engine import Engine
from orca_plugin.results import host_tables
from orca_plugin.results.tables import RECORDINGS
from orca_plugin.runs.runner import Request, Summary
from orca_plugin.vocabulary import OTHER_TYPE

DEVICES = {"cpu": "the CPU", "cuda": "an NVIDIA GPU"}
_MOST_LISTED = 10


def grouped(remarks: Iterable[tuple[Path, str]]) -> Iterator[str]:
    """A line for each different remark, with the first file that it is about."""
    paths = defaultdict(list)
    for path, remark in remarks:
        paths[remark].append(path)
    for remark, (first, *more) in paths.items():
        yield f"{first.name}{f' and {len(more)} more' if more else ''}: {remark}."


def summary_lines(
    engine: Engine, request: Request, summary: Summary, seconds: float
) -> Iterator[str]:
    good = [analysis for analysis in summary.analyses if not analysis.error]
    failed = [analysis for analysis in summary.analyses if analysis.error]
    if good:
        calls = [call for analysis in good for call in analysis.calls]
        yield (
            f"Found {counted(len(calls), 'call')} in {duration(sum(a.analysed_s for a in good))} "
            f"of audio ({counted(len(good), 'recording')}). It took {duration(seconds)} on "
            f"{'Dask workers' if request.scheduler else DEVICES[engine.device]}."
        )
        types = Counter(call.call_type for call in calls if call.call_type)
        if types.keys() - {OTHER_TYPE}:
            listed = ", ".join(f"{name} {count}" for name, count in types.most_common())
            yield f"Call types: {listed}. A type is no evidence of which population called."
        yield from grouped((a.recording.path, note) for a in good for note in a.notes)
        if summary.reused:
            yield f"An earlier run had already analysed {summary.reused} of them."
        if summary.changed:
            yield f"Replaced the results of {counted(summary.changed, 'file')} that had changed."
        if not summary.waiting:
            yield ""
            yield from _files(request, summary)
    for path in summary.kept[:_MOST_LISTED]:
        yield f"Kept {path}, which was edited or is not ours, as it was. --force replaces it."
    if len(summary.kept) > _MOST_LISTED:
        yield f"Kept {len(summary.kept) - _MOST_LISTED} more edited tables."
    if summary.waiting:
        yield (
            f"Other shards have {counted(summary.waiting, 'recording')} to go. The last to finish "
            "writes the tables, as does the same command without --shard."
        )
    for analysis in failed[:_MOST_LISTED]:
        yield f"Failed: {analysis.recording.path}: {analysis.error}"
    if len(failed) > _MOST_LISTED:
        yield f"{len(failed) - _MOST_LISTED} more failed. {request.out / RECORDINGS} lists all."


def _files(request: Request, summary: Summary) -> Iterator[str]:
    out, formats = request.out, summary.formats
    recordings = [analysis.recording for analysis in summary.analyses if not analysis.error]
    yield f"  Table     {out / host_tables.CSV}, with each recording's effort in {RECORDINGS}"
    if "raven" in formats:
        table = out / host_tables.RAVEN
        yield f"  Raven     drag {table} onto Raven, or open one from {out / 'raven'}"
    if "audacity" in formats:
        yield f"  Audacity  open a recording, then File > Import > Labels from {out / 'audacity'}"
    if "pamguard" in formats:
        if any(recording.start_utc for recording in recordings):
            path = out / pamguard_writer.import_path(host_tables.PAMGUARD)
            yield f"  PAMGuard  in Viewer, started with -smru, import annotations from {path}"
        untimed = (recording.path for recording in recordings if not recording.start_utc)
        for line in grouped((path, request.starts.of(path).remedy) for path in untimed):
            yield f"  PAMGuard  left out {line}"
