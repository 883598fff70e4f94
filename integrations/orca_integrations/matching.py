"""Finding the recording that a table names, or that it is named after."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from orca_integrations.annotations import Recording
from orca_integrations.errors import InputError
from orca_integrations.names import folded, output_stems, path_parts

_KINDS = r"labels?|label.?track|annot\w*|selections?|detections?|raven|audacity|tags?"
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
        self._by_path = {recording.path.resolve(): recording for recording in recordings}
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
            best = max(_common_folders(name, recording) for name in names)
            for name in names:
                if len(path_parts(name)) == 1 or _common_folders(name, recording) == best:
                    matched[name] = recording
        return matched

    def namesake(self, table: Path) -> Recording | None:
        """The recording that a table is named after."""
        ends = [match.start() for match in _NAME_END.finditer(table.name)]
        names = [table.name[:end] for end in [len(table.name), *reversed(ends)]]
        return self._nearest(table, "", names)

    def _named(self, table: Path, file: str) -> Recording | None:
        for path in _places(table, file):
            if path in self._by_path:
                return self._by_path[path]
        name = path_parts(file)[-1]
        return self._nearest(table, file, [name, re.sub(r"\.[a-zA-Z]\w{1,3}$", "", name)])

    def _nearest(self, table: Path, file: str, names: list[str]) -> Recording | None:
        found = next(filter(None, (self._by_name.get(folded(name)) for name in names)), [])
        if len(found) < 2:
            return found[0] if found else None
        folder = table.resolve().parent

        def nearness(recording: Recording) -> tuple[int, bool, int]:
            other = recording.path.resolve().parent
            shared = set(folder.parts).intersection(other.parts)
            return _common_folders(file, recording), other == folder, len(shared)

        best, second, *_ = sorted(found, key=nearness, reverse=True)
        if nearness(best) == nearness(second):
            raise InputError(
                f"{table} could belong to {best.path} or to {second.path}. "
                "Put it beside its recording, or give only that one."
            )
        return best


def _places(table: Path, file: str) -> Iterator[Path]:
    for folder in (table.parent, Path()):
        try:
            yield (folder / file).resolve()
        except OSError:  # a path from another system need not be one here
            continue


def _common_folders(file: str, recording: Recording) -> int:
    """How many folders above the file's name are the same in both paths."""
    written, real = path_parts(file)[-2::-1], recording.path.absolute().parts[-2::-1]
    same = [folded(a) == folded(b) for a, b in zip(written, real, strict=False)]
    return [*same, False].index(False)
