"""Finding the recording that a table names, or that it is named after."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path

from orca_integrations.annotations import Recording
from orca_integrations.errors import InputError
from orca_integrations.paths import folded, output_stems, path_parts

Folders = tuple[str, ...]

_KINDS = r"labels?|label.?track|annot[a-z]*|selections?|detections?|raven|audacity|tags?"
_ENDING = re.compile(
    rf"(\.Table\.\d+|\.orca|\.BirdNET(\.\w+)*|\.pamguard|[-._ ]({_KINDS}))*\.\w+$", re.I
)
# After the recording's name may come anything that does not look like another recording's name.
_NAME_END = re.compile(rf"\.(?!\d)|[-_ ](?:{_KINDS})", re.I)


def recording_name(table: Path) -> str:
    """A table's name without the endings that programs and annotators give it."""
    return _ENDING.sub("", table.name) or table.stem


def is_named_after_recording(table: Path) -> bool:
    """Whether a table has a name that Raven or BirdNET makes from the recording's."""
    return bool(re.search(r"\.(Table\.\d+\.selections|BirdNET(\.\w+)+)\.\w+$", table.name, re.I))


class Matcher:
    """Matches by name, whatever its case or extension. Folders decide between namesakes."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._by_path = {_absolute(recording.path): recording for recording in recordings}
        self._folders = {recording: _folders(recording.path) for recording in recordings}
        by_name: dict[str, dict[Recording, Folders]] = defaultdict(dict)
        stems = output_stems(recording.path for recording in recordings)
        for recording, folders in self._folders.items():
            for name in {recording.path.name, recording.path.stem, stems[recording.path]}:
                by_name[folded(name)][recording] = folders
        self._by_name = {name: _Namesakes(group) for name, group in by_name.items()}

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
        found = next(filter(None, (self._by_name.get(folded(name)) for name in names)), None)
        if found is None:
            return None
        best, *others = found.ending_in(path_parts(file)[:-1]).nearest(table)
        if others:
            raise InputError(
                f"{table} could belong to {best.path} or to {others[0].path}. "
                "Put it beside its recording, or give only that one."
            )
        return best


class _Namesakes:
    """Recordings of one name, indexed by their folders, so that no search goes through them all."""

    def __init__(self, folders: dict[Recording, Folders], depth: int = 0) -> None:
        self._folders = folders
        self._depth = depth  # how many folders at the end are known to be alike

    def ending_in(self, written: Sequence[str]) -> _Namesakes:
        """Those whose last folders agree best with a path that was written in a table."""
        if len(self._folders) > 1 and written and (fewer := self._by_last.get(folded(written[-1]))):
            return fewer.ending_in(written[:-1])
        return self

    def nearest(self, table: Path) -> list[Recording]:
        """The one that belongs to a table, or two of those that may."""
        if len(self._folders) > 1:
            folders = _folders(table)
            own = folders[len(_shared_start([folders, self._root])) :]
            if found := self._by_folder.get(folders) or self._mirrored(own) or self._by_site(own):
                return found[:2]
        return list(islice(self._folders, 2))

    def _mirrored(self, folders: Folders) -> list[Recording]:
        """Those whose telling folders all come in the table's path, in their order."""
        met: set[Folders] = {()}
        for name in folders:
            met |= {longer for path in met if (longer := (*path, name)) in self._beginnings}
        whole = [path for path in met if path and path in self._by_telling]
        most = max(map(len, whole), default=0)
        return [
            r for path in sorted(whole) if len(path) == most for r in self._by_telling[path][:2]
        ]

    def _by_site(self, folders: Folders) -> list[Recording]:
        """Those that alone lie under a name in the table's path, unless their dates differ."""
        owners = (self._by_word.get(name, ()) for name in folders if not name.isdigit())
        paths = dict.fromkeys(only for paths in owners if len(paths) == 1 for only in paths)
        numbers = _numbers(folders)
        return [
            recording
            for path in paths
            if not numbers or _numbers(path) <= numbers
            for recording in self._by_telling[path][:2]
        ]

    @cached_property
    def _root(self) -> Folders:
        return _shared_start(self._folders.values())

    @cached_property
    def _by_last(self) -> dict[str, _Namesakes]:
        groups: dict[str, dict[Recording, Folders]] = defaultdict(dict)
        for recording, folders in self._folders.items():
            if len(folders) > self._depth:
                groups[folders[-1 - self._depth]][recording] = folders
        return {name: _Namesakes(group, self._depth + 1) for name, group in groups.items()}

    @cached_property
    def _by_folder(self) -> dict[Folders, list[Recording]]:
        return _grouped((folders, recording) for recording, folders in self._folders.items())

    @cached_property
    def _by_telling(self) -> dict[Folders, list[Recording]]:
        """By the folders that tell them apart: without those that all start or end with."""
        below = {r: folders[len(self._root) :] for r, folders in self._folders.items()}
        end = len(_shared_start([folders[::-1] for folders in below.values()]))
        return _grouped((folders[: len(folders) - end], r) for r, folders in below.items())

    @cached_property
    def _beginnings(self) -> set[Folders]:
        return {path[: n + 1] for path in self._by_telling for n in range(len(path))}

    @cached_property
    def _by_word(self) -> dict[str, list[Folders]]:
        return _grouped((name, path) for path in self._by_telling for name in set(path))


def _grouped[Key, Value](pairs: Iterable[tuple[Key, Value]]) -> dict[Key, list[Value]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def _shared_start(paths: Iterable[Folders]) -> Folders:
    alike = takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))
    return tuple(names[0] for names in alike)


def _numbers(folders: Folders) -> Counter[str]:
    return Counter(filter(str.isdigit, folders))


def _folders(path: Path) -> Folders:
    return tuple(map(folded, _absolute(path).parts[:-1]))


def _absolute(path: Path) -> Path:
    """Without asking the file system: a table may name a server that is not to be contacted."""
    return Path(os.path.normpath(path.absolute()))


def _common_end(written: Sequence[str], real: Folders) -> int:
    """How many folders, counted back from the last, are the same in both paths."""
    return len(_shared_start([tuple(map(folded, reversed(written))), real[::-1]]))
