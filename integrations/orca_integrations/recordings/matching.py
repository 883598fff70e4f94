"""Finding the recording that a table names, or that it is named after."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from heapq import nlargest
from pathlib import Path

from orca_integrations.annotations import Recording
from orca_integrations.errors import InputError
from orca_integrations.paths import folded, output_stems, path_parts

_KINDS = r"labels?|label.?track|annot[a-z]*|selections?|detections?|raven|audacity|tags?"
_ENDING = re.compile(
    rf"(\.Table\.\d+|\.orca|\.BirdNET(\.\w+)*|\.pamguard|[-._ ]({_KINDS}))*\.\w+$", re.I
)
# After the recording's name may come anything that does not look like another recording's name.
_NAME_END = re.compile(rf"\.(?!\d)|[-_ ](?:{_KINDS})", re.I)


def recording_name(table: Path) -> str:
    """A table's name without the endings that programs and annotators give it."""
    return _ENDING.sub("", table.name) or table.stem


class Matcher:
    """Matches by name, whatever its case or extension. Folders decide between namesakes."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._by_path = {_absolute(recording.path): recording for recording in recordings}
        self._folders = {r: _absolute(r.path).parts[:-1] for r in recordings}
        self._by_name: dict[str, list[Recording]] = defaultdict(list)
        stems = output_stems(recording.path for recording in recordings)
        for recording in recordings:
            for name in {recording.path.name, recording.path.stem, stems[recording.path]}:
                self._by_name[folded(name)].append(recording)

    def named_in(self, table: Path, files: Iterable[str]) -> dict[str, Recording]:
        """The recording for each of the files that a table names, where there is one."""
        claims = defaultdict(list)
        for file in files:
            if recording := self._named(table, file):
                claims[recording].append(file)
        matched = {}
        for recording, names in claims.items():  # north/a.wav is not also south/a.wav
            fits = {n: _common_end(path_parts(n)[:-1], self._folders[recording]) for n in names}
            best = max(fits.values())
            for name in names:
                if len(path_parts(name)) == 1 or fits[name] == best:
                    matched[name] = recording
        return matched

    def namesake(self, table: Path) -> Recording | None:
        """The recording that a table is named after."""
        ends = [match.start() for match in _NAME_END.finditer(table.name)]
        names = [table.name[:end] for end in [len(table.name), *reversed(ends)]]
        return self._nearest(table, "", names)

    def _named(self, table: Path, file: str) -> Recording | None:
        for path in (_absolute(table.parent / file), _absolute(Path(file))):
            if path in self._by_path:
                return self._by_path[path]
        name = path_parts(file)[-1]
        return self._nearest(table, file, [name, re.sub(r"\.[a-zA-Z]\w{1,3}$", "", name)])

    def _nearest(self, table: Path, file: str, names: list[str]) -> Recording | None:
        found = next(filter(None, (self._by_name.get(folded(name)) for name in names)), [])
        if len(found) < 2:
            return found[0] if found else None
        folder, written = _absolute(table).parts[:-1], path_parts(file)[:-1]

        def nearness(recording: Recording) -> tuple[int, bool, int]:
            other = self._folders[recording]
            return _common_end(written, other), other == folder, len(set(folder) & set(other))

        best, second = nlargest(2, found, key=nearness)
        if nearness(best) == nearness(second):
            raise InputError(
                f"{table} could belong to {best.path} or to {second.path}. "
                "Put it beside its recording, or give only that one."
            )
        return best


def _absolute(path: Path) -> Path:
    """Without asking the file system: a table may name a server that is not to be contacted."""
    return Path(os.path.normpath(path.absolute()))


def _common_end(written: Sequence[str], real: Sequence[str]) -> int:
    """How many folders, counted back from the last, are the same in both paths."""
    pairs = zip(reversed(written), reversed(real), strict=False)
    return [*(folded(a) == folded(b) for a, b in pairs), False].index(False)
