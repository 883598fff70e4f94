"""Sites, and the groups that a split never divides."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from orca_integrations import filename_times
from orca_plugin.labelled.recording import AnnotatedRecording
from orca_plugin.labelled.selection import GroupBy


def sites_of(paths: Collection[Path]) -> dict[Path, str]:
    """Each recording's site: the first folder in which the recordings' paths differ."""
    folders = {path.parent.parts for path in paths}
    differ = [len(set(names)) > 1 for names in zip(*folders, strict=False)]
    depth = [*differ, True].index(True)
    return {path: path.parent.parts[: depth + 1][-1] for path in paths}


def regrouped(
    recordings: Sequence[AnnotatedRecording], group_by: GroupBy
) -> list[AnnotatedRecording]:
    """Each comes with its tape as its group, and keeps it if its name has no date."""

    def group(recording: AnnotatedRecording) -> str:
        if group_by == "day" and (start := filename_times.time_in_name(recording.path.name)):
            return start.date().isoformat()
        return {"site": recording.site, "file": str(recording.path)}.get(group_by, recording.group)

    return [replace(recording, group=group(recording)) for recording in recordings]
