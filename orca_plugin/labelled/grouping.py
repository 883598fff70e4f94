"""The groups that a split never divides."""

from collections.abc import Sequence
from dataclasses import replace

from orca_integrations.filename_times import read_name
from orca_plugin.labelled.recording import AnnotatedRecording
from orca_plugin.labelled.selection import GroupBy


def regrouped(
    recordings: Sequence[AnnotatedRecording], group_by: GroupBy, name_pattern: str | None = None
) -> list[AnnotatedRecording]:
    """Each comes with its tape as its group, and keeps it if its name has no date."""

    def group(recording: AnnotatedRecording) -> str:
        if group_by == "day" and (named := read_name(recording.path.as_posix(), name_pattern)):
            return named.moment.date().isoformat()
        return {"site": recording.site, "file": str(recording.path)}.get(group_by, recording.group)

    return [replace(recording, group=group(recording)) for recording in recordings]
