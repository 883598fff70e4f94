"""Sites, and the groups that a split never divides."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from orca_integrations import filename_times
from orca_plugin.labelled.recording import Track
from orca_plugin.labelled.selection import GroupBy


def sites_of(paths: Collection[Path]) -> dict[Path, str]:
    """Each recording's site: the first folder in which the recordings' paths differ."""
    folders = {path.parent.parts for path in paths}
    differ = [len(set(names)) > 1 for names in zip(*folders, strict=False)]
    depth = [*differ, True].index(True)
    return {path: path.parent.parts[: depth + 1][-1] for path in paths}


def regrouped(tracks: Sequence[Track], group_by: GroupBy) -> list[Track]:
    """Tracks come with their tape as their group. One with no date in its name has no day."""

    def group(track: Track) -> str:
        if group_by == "day" and (start := filename_times.time_in_name(track.path.name)):
            return start.date().isoformat()
        return {"site": track.site, "file": str(track.path)}.get(group_by, track.group)

    return [replace(track, group=group(track)) for track in tracks]
