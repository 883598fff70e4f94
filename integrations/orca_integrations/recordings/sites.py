"""Telling sites apart, by the recordings' folders and by the recorders' names in theirs."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from itertools import accumulate, combinations, takewhile
from typing import Literal, NamedTuple

from orca_integrations.filename_times import stamp_in, time_in_name
from orca_integrations.paths import file_name, folded, path_parts

SitesBy = Literal["auto", "folders", "one"]

_COPY = re.compile(r"(?<![a-z])(copy of|copy|copies|backups?|bak)(?![a-z])|\(\d+\)", re.I)
_MONTH = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|"
    "oct(ober)?|nov(ember)?|dec(ember)?|spring|summer|autumn|fall|winter"
)
_STORAGE = (
    "audio|recordings?|recs?|sounds?|data|files|raw|wavs?|flacs?|mp3s?|hls|archive|originals?|"
    "converted|compressed|old|new|sd|cards?|disks?|drives?|deployments?|batch|parts?|days?|weeks?|"
    "usb|hdd|ssd|media|mnt|volumes|done|todo|processed|unprocessed|incoming|inbox|pamrecordings"
)
# These folders say when or on what a recording was stored, and nothing of where it was made.
_NO_PLACE = re.compile(
    rf"(({_MONTH}|{_STORAGE})[-_ ]*)+(\d[-_ \d]*|[-_ ][a-z])?|(\d+[-_ ]?)({_MONTH})[-_ \d]*"
    r"|(19|20)\d\d([-_. T]?\d\d)*|\d{10}|[a-z]:|earlier-\w+|"
    r"\d\d(0[1-9]|1[0-2])[0-3]\d|\d\d?[-_. ]\d\d?[-_. ](19|20)?\d\d|[0-3]\d[0-3]\d20\d\d|"
    r"hydrophones?|recorders?|soundtraps?|audiomoths?|pam|",
    re.I,
)
_NUMBERED = re.compile(rf"(({_STORAGE})[-_ ]*)+(\d{{1,3}}|[-_ ][a-z])", re.I)
_DATE_IN_NAME = re.compile(r"(?<!\d)(19|20)\d\d([-_.]?\d\d){1,2}(?!\d)")
_SWAP_S, _CARD_SWAP_S = 3600, 60  # the least that changing a recorder, or its card, takes
_SERIAL = re.compile(r"\d{3}")
_ZEROED = str.maketrans("123456789", "0" * 9)


class _Recorder(NamedTuple):
    """`name` comes before the time in its files' names, or else it is the `ending` after that."""

    folders: tuple[str, ...]
    name: str
    ending: bool = False


def sites_of(
    files: Collection[str], by: SitesBy = "auto", sounds: Mapping[str, str] | None = None
) -> dict[str, str]:
    """The name of each file's site. When a recorder was on or off plays no part.

    `sounds` has the files' fingerprints, by which a copy is told from a second recorder.
    """
    folders = {file: file[: max(file.rfind("/"), file.rfind("\\"), 0)] for file in files}
    parts = {folder: tuple(path_parts(folder)) for folder in set(folders.values())}
    if by != "auto":
        depth = shared_depth(parts.values()) + (by == "folders")
        return {file: "".join(parts[folder][:depth][-1:]) for file, folder in folders.items()}

    places = {folder: _place(names) for folder, names in parts.items()}
    places |= _numbered_places(folders, parts, places, sounds or {})
    spans: dict[str, tuple[int, int]] = {}
    recorders = defaultdict(list)
    for file, folder in folders.items():
        name = file[len(folder) :].lstrip("/\\")
        if (shape := name.translate(_ZEROED)) not in spans:
            spans[shape] = stamp.span() if (stamp := stamp_in(name)) else (0, len(name))
        start, end = spans[shape]
        ending = "" if start else name[end:].rpartition(".")[0]
        recorders[places[folder], name[:start], ending].append(file)
    found: dict[_Recorder, list[str]] = defaultdict(list)
    for (place, before, after), own in recorders.items():
        ending = _cleaned(after.removeprefix("Z"))
        ending = ending if ending.isalpha() else ""
        found[_Recorder(place, _cleaned(before) or ending, bool(ending))] += own

    names = _site_names(found, sounds or {})
    return {file: names[recorder] for recorder, own in found.items() for file in own}


def shared_depth(folders: Iterable[tuple[str, ...]]) -> int:
    """How many leading folders all the paths have in common."""
    return [*(len(set(names)) == 1 for names in zip(*folders, strict=False)), False].index(False)


def _cleaned(name: str) -> str:
    return _COPY.sub("", name).strip("-_.$ ")


def _place(folders: tuple[str, ...]) -> tuple[str, ...]:
    """The folders that may name a place. Months and days, as numbers, follow their year."""
    place, dated = [], False
    for folder in folders:
        if dated and re.fullmatch(r"\d{1,3}", folder):
            continue
        dated = bool(re.fullmatch(r"(19|20)\d\d([-_.]?\d\d)*", folder))
        if not _NO_PLACE.fullmatch(name := _cleaned(_DATE_IN_NAME.sub("", folder))):
            place.append(name)
    return tuple(place)


def _numbered_places(
    folders: Mapping[str, str],
    parts: Mapping[str, tuple[str, ...]],
    places: Mapping[str, tuple[str, ...]],
    sounds: Mapping[str, str],
) -> dict[str, tuple[str, ...]]:
    """Folders such as `card1` and `card2` are places after all, if they cover the same period."""
    numbered = {}
    for folder, names in parts.items():
        below = takewhile(lambda name: not _place((name,)) or name.isdecimal(), reversed(names))
        if name := next(filter(_NUMBERED.fullmatch, map(_cleaned, reversed([*below]))), None):
            numbered[folder] = name
    stored: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for file, folder in folders.items() if numbered else ():
        if folder in numbered:
            stored[places[folder]][numbered[folder]].append(file)

    def are_copies(groups: Iterable[list[str]]) -> bool:
        own = [{sounds.get(file) for file in group} - {None, ""} for group in groups]
        return sum(map(len, own)) > len(set().union(*own))

    apart = {
        p
        for p, own in stored.items()
        if _overlap(own.values(), _CARD_SWAP_S) and not are_copies(own.values())
    }
    return {f: (*places[f], name) for f, name in numbered.items() if places[f] in apart}


def _site_names(
    recorders: dict[_Recorder, list[str]], sounds: Mapping[str, str]
) -> dict[_Recorder, str]:
    by_place, by_name = defaultdict(list), defaultdict(list)
    for recorder in sorted(recorders):
        by_place[recorder.folders].append(recorder)
        by_name[folded(recorder.name)].append(recorder)
    depth, names = shared_depth(by_place), {}
    for place, own in by_place.items():
        folder = "/".join(place[depth:])
        last_folder = "".join(path_parts(min(recorders[own[0]]))[-2:-1])
        if _are_apart({recorder: recorders[recorder] for recorder in own if recorder.name}):
            spellings = {folded(recorder.name): recorder.name for recorder in own}
            for recorder in own:
                name = spellings[folded(recorder.name)]
                names[recorder] = "/".join(filter(None, (folder, name))) or last_folder
        else:
            # A folder such as `recordings` names no site, so its recorder's name serves better.
            recorder_name = own[-1].name if _NO_PLACE.fullmatch(last_folder) else ""
            unnamed = "" if _SERIAL.search(recorder_name) and place else recorder_name
            above = "".join(place[-1:]) if len(by_place) == 1 else ""
            name = folder or unnamed or above or last_folder
            names.update(dict.fromkeys(own, name))
    for name, namesakes in by_name.items():
        for first, second in combinations(namesakes, 2) if name else ():
            if _are_copies(first, second, recorders, sounds):
                names[second] = names[first]
    return names


def _are_apart(recorders: dict[_Recorder, list[str]]) -> bool:
    """Whether the recorders of one folder lay at several sites.

    Serial numbers that follow each other in time are one mooring whose recorder was swapped.
    """
    if len({folded(recorder.name) for recorder in recorders}) < 2:
        return False
    if not all(recorder.ending or _SERIAL.search(recorder.name) for recorder in recorders):
        return True
    return _overlap(recorders.values(), _SWAP_S)


def _overlap(groups: Iterable[list[str]], pause_s: float) -> bool:
    """Whether any group of files begins less than a pause after another's last, by their names."""
    ends = ((_time(min(own, key=file_name)), _time(max(own, key=file_name))) for own in groups)
    spans = sorted((first, last) for first, last in ends if first and last)
    reached = accumulate((last for _, last in spans), max)
    pairs = zip(reached, spans[1:], strict=False)
    return any((first - earlier).total_seconds() < pause_s for earlier, (first, _) in pairs)


def _are_copies(
    first: _Recorder,
    second: _Recorder,
    files: dict[_Recorder, list[str]],
    sounds: Mapping[str, str],
) -> bool:
    """For two of the same name in different places: whether one has a copy of the other's files."""
    if first.folders[-1:] != second.folders[-1:] and not _SERIAL.search(first.name):
        return False
    own = (
        {(file_name(f).rpartition(".")[0], sounds.get(f)) for f in files[one]}
        for one in (first, second)
    )
    return any(sound or _SERIAL.search(first.name) for _, sound in set.intersection(*own))


def _time(file: str) -> datetime | None:
    moment = time_in_name(file_name(file))
    return moment and moment.replace(tzinfo=None)
