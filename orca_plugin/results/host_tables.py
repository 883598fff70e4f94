"""The tables of a result folder."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from orca_integrations.annotations import Event, Recording, by_file, merge_channels, with_clock
from orca_integrations.formats import detections
from orca_integrations.formats.audacity import track
from orca_integrations.formats.pamguard import pamguard_writer
from orca_integrations.formats.raven import raven_writer
from orca_integrations.paths import output_stems
from orca_integrations.recordings.timeline import Timeline

__all__ = ["CSV", "PAMGUARD", "RAVEN", "detection_tables", "output_stems"]

CSV = Path("detections.csv")
RAVEN = Path("detections.selections.txt")
PAMGUARD = Path("detections.pamguard.csv")


def detection_tables(
    events: Iterable[Event], recordings: Sequence[Recording], formats: Collection[str]
) -> Iterator[tuple[Path, str]]:
    """Each table's path within the folder, and its text.

    An event's `file` is `str(recording.path)`. The combined Raven table lays all the recordings
    end to end, in the order given. The PAMGuard files cover those that have a clock time, and
    are left out if none has.
    """
    timeline = Timeline(recordings)
    known = timeline.recordings
    found = by_file(events)
    groups = {
        file: sorted(
            (e if e.start_utc else with_clock(e, recording.start_utc) for e in found.pop(file, ())),
            key=lambda event: (event.start_s, event.channel or 0),
        )
        for file, recording in known.items()
    }
    if found:
        raise ValueError(f"{next(iter(found))!r} has events but is not among the recordings")
    ordered = [event for group in groups.values() for event in group]
    stems = output_stems(recording.path for recording in recordings)

    yield CSV, detections.write(ordered)
    for file, group in groups.items():
        stem = stems[known[file].path]
        if "raven" in formats:
            yield Path("raven", stem + raven_writer.SUFFIX), raven_writer.write(group, known)
        if "audacity" in formats:
            yield Path("audacity", stem + track.SUFFIX), track.write(merge_channels(group))
    if "raven" in formats:
        yield RAVEN, raven_writer.write(ordered, known, timeline.sequence_s)
        yield raven_writer.list_file(RAVEN, known.values())
    if "pamguard" in formats and any(recording.start_utc for recording in recordings):
        timed = [event for event in ordered if event.start_utc]
        yield PAMGUARD, pamguard_writer.write(timed, known)
        yield pamguard_writer.import_path(PAMGUARD), pamguard_writer.write_import(timed, known)
