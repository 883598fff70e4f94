"""The groups that a split never divides."""

from collections.abc import Sequence
from dataclasses import replace

from orca_integrations import filename_times
from orca_plugin.labelled.recording import AnnotatedRecording
from orca_plugin.labelled.selection import GroupBy


def regrouped(
    recordings: Sequence[AnnotatedRecording], group_by: GroupBy
) -> list[AnnotatedRecording]:
    """Each comes with its tape as its group, and keeps it if its name has no date."""

    def group(recording: AnnotatedRecording) -> str:
        if group_by == "day" and (start := filename_times.time_in_name(recording.path.name)):
            return start.date().isoformat()
        return {"site": recording.site, "file": str(recording.path)}.get(group_by, recording.group)

    return [replace(recording, group=group(recording)) for recording in recordings]
