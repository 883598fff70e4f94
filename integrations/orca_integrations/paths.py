"""File names: those that tables give for recordings, and those that we give our outputs."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import Path

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\0-\x1f]')
_LONGEST_STEM = 180  # bytes; leaves room for an ending under the usual limit of 255


def path_parts(file: str) -> list[str]:
    """The folders and name in a path that was written on any system."""
    return [part for part in re.split(r"[\\/]", file) if part not in ("", ".")] or [""]


def file_name(file: str) -> str:
    """The last of `path_parts`."""
    name = file[max(file.rfind("/"), file.rfind("\\")) + 1 :]
    return name if name not in ("", ".") else path_parts(file)[-1]


def folded(name: str) -> str:
    """A name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def output_stems(paths: Iterable[Path]) -> dict[Path, str]:
    """A name for each recording's outputs, different from the others' on every file system.

    It is the file's stem. Only where stems clash does it gain folders, the extension or a number.
    """
    stems = {path: _stem(path) for path in paths}
    taken = Counter(map(folded, stems.values()))
    namesakes = defaultdict(list)
    for path, stem in stems.items() if len(taken) < len(stems) else ():
        if taken[folded(stem)] > 1:
            namesakes[folded(stem)].append(path)
    for group in namesakes.values():
        numbers = count(1)
        for path, stem in zip(sorted(group), _told_apart(sorted(group)), strict=True):
            stems[path] = stem
            while folded(stems[path]) in taken:
                stems[path] = f"{stem}_{next(numbers)}"
            taken[folded(stems[path])] += 1
    return stems


def _told_apart(paths: list[Path]) -> list[str]:
    """The shortest stems that tell most of the paths apart."""
    choices = (
        [_stem(path, folders, extension) for path in paths]
        for folders in range(max(len(path.parts) for path in paths))
        for extension in (False, True)
    )
    return max(choices, key=lambda stems: len(set(map(folded, stems))))


def _stem(path: Path, folders: int = 0, extension: bool = False) -> str:
    stem = path.stem.strip("./\\")
    if folders or extension:
        words = [*path.parts[-1 - folders : -1], stem, path.suffix[1:] if extension else ""]
        stem = "_".join(filter(None, (word.strip("./\\") for word in words)))
    stem = _FORBIDDEN.sub("_", stem)
    return stem.encode(errors="replace")[-_LONGEST_STEM:].decode(errors="ignore") or "recording"
