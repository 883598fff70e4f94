"""A decision, and its form as a row like those of `detections.csv`."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC
from functools import cached_property, lru_cache

from orca_integrations import clock
from orca_integrations.annotations import ACCEPTED, PRESENT, REJECTED, UNSURE, WITHDRAWN, Event
from orca_integrations.errors import InputError, UsageError
from orca_integrations.formats import detections
from orca_integrations.intervals import Interval
from orca_integrations.labels import label_key
from orca_integrations.tabular.numbers import is_number, plain_number
from orca_integrations.tabular.sheet import MISSING, column_key, quoted
from orca_plugin.vocabulary import (
    IGNORE,
    KILLER_WHALE,
    LONGEST_CALL_S,
    NOISE,
    OTHER_ANIMAL,
    kind_of,
    names_killer_whale,
)

FORMAT_VERSION = 2
COLUMNS = (
    *("decision", "decided_utc", "detection_id", "format_version", "reviewer", "species"),
    *("sound", "only_channel", "replaces", "source", "undo"),
)

_SLACK_S = 0.5
_key = lru_cache(column_key)
_VERDICTS = {KILLER_WHALE: ACCEPTED, OTHER_ANIMAL: REJECTED, NOISE: REJECTED, IGNORE: UNSURE}


@dataclass(frozen=True)
class Decision:
    """What a person said about the stretch of a recording that `event` marks.

    `word` is accepted, present, rejected, unsure or withdrawn. A rejection is of another `species`,
    or else of noise. `sound` is the recording's fingerprint. `replaces` has the identities of
    decisions that this one knowingly overrules. A withdrawal with `undo` takes back only those
    rows of its author. `source` is the file that it first came from, and `time` is when it was
    made, in seconds since 1970.
    """

    event: Event
    word: str
    species: str = ""
    reviewer: str = ""
    decided_utc: str = ""
    sound: str = ""
    only_channel: bool = False
    replaces: tuple[str, ...] = ()
    source: str = ""
    time: float = 0.0
    site: str = ""
    old_id: str = ""  # the `detection_id` of a row in format 1
    logged: bool = False  # whether it is in one of our own files, which users do not correct
    undo: tuple[str, ...] = ()

    @cached_property
    def author(self) -> str:
        """Who decided. Each file without names counts as one person's."""
        return label_key(self.reviewer) or self.source

    @cached_property
    def span(self) -> Interval:
        return round(self.event.start_s, 3), round(self.event.end_s, 3)

    @property
    def summary(self) -> str:
        detail = self.event.call_type if self.word == ACCEPTED else self.species
        return f"{self.word} {detail}".strip()

    @property
    def is_stretch(self) -> bool:
        """Whether it is about a stretch of time, and not about one call."""
        return _is_long(self) or self.word == PRESENT

    @cached_property
    def gist(self) -> str:
        """What was said, whenever that was."""
        event = self.event
        clock_time = (
            event.clock_only and event.start_utc and (clock.iso(event.start_utc), self.site)
        )
        said = self.word, event.call_type, self.species, label_key(self.reviewer)
        return ascii((self.span, clock_time, self.only_channel and event.channel, said))

    @cached_property
    def identity(self) -> str:
        """The same for each copy of a row. It tells the decisions on one recording apart."""
        return "i" + hashlib.sha256(f"{self.gist} {self.decided_utc}".encode()).hexdigest()[:12]


def meaning_of(*names: str) -> tuple[str, str] | None:
    """The word and the species, if one of the names says that a sound is no killer whale."""
    for name in names:
        if (kind := kind_of(name)) in (OTHER_ANIMAL, NOISE):
            return REJECTED, name if kind == OTHER_ANIMAL else ""
    return None


def decisions_in(events: Iterable[Event], source: str, time: float = 0.0) -> Iterator[Decision]:
    """`source` and `time` stand in for what a row does not say. An undecided row has no word."""
    for event in events:
        named = (event.extra or {}).items()
        cells = defaultdict(str, {_key(name): c for name, c in named if c not in MISSING})
        check_versions(source, [cells["formatversion"]])
        if not (word := word_in(said := cells["decision"])) and said:
            raise InputError(f"{source}, at {event.start_s:g} s: {on_unknown(said)}.")
        # Outside a result folder, a column of species may have been read as the labels.
        names = cells["specie"], said, event.label, *([event.call_type] * (word == ACCEPTED))
        species = ""
        if word in (ACCEPTED, REJECTED):
            word, species = meaning_of(*names) or (word, "")
            named_species = cells["specie"]
            if (
                named_species
                and not kind_of(named_species)
                and not names_killer_whale(named_species)
            ):
                if word == ACCEPTED:
                    raise InputError(
                        f"{source}, at {event.start_s:g} s: a call is accepted as "
                        f"{quoted(named_species)}. Write killer whale there, or write rejected."
                    )
                species = named_species
        decided, moment = cells["decidedutc"], time
        with suppress(UsageError):
            if decided:
                utc = clock.parse_time(decided, UTC)
                decided, moment = clock.iso(utc), utc.timestamp()
        yield Decision(
            *(event, word, species, cells["reviewer"], decided, cells["sound"]),
            cells["onlychannel"].lower() in ("true", "1", "yes"),
            *(tuple(cells["replace"].split()), cells["source"] or source, moment, cells["site"]),
            cells["detectionid"] if cells["formatversion"] == "1" else "",
            undo=tuple(cells["undo"].split()),
        )


def standing(decisions: Iterable[Decision]) -> list[Decision]:
    """Those of one recording's decisions that nothing has withdrawn or replaced, oldest first.

    A withdrawal takes back all that its author has said of that very stretch.
    """
    rows = [decision for decision in decisions if decision.word]
    known = {(d.identity, d.author): d for d in rows if not d.undo}
    for undone in ((identity, d.author) for d in rows for identity in d.undo):
        known.pop(undone, None)
    log = known.values()
    said: dict[tuple[str, Interval], list[Decision]] = defaultdict(list)
    for decision in sorted(log, key=lambda d: (d.time, d.word == WITHDRAWN)):
        if decision.word == WITHDRAWN:
            said[decision.author, decision.span].clear()
        said[decision.author, decision.span].append(decision)
    made = [decision for own in said.values() for decision in own]
    replacers = defaultdict(list)
    for decision in made:
        for identity in decision.replaces:
            replacers[identity].append(decision)
    return sorted(
        (
            d
            for d in made
            if d.word != WITHDRAWN and not any(_ends(d, other) for other in replacers[d.identity])
        ),
        key=lambda d: d.time,
    )


def _ends(decision: Decision, replacer: Decision) -> bool:
    """A decision on a part of a long stretch overrules that only for the part."""
    if not _is_long(decision):
        return not _is_long(replacer) or replacer.is_stretch == decision.is_stretch
    (start, end), (first, last) = decision.span, replacer.span
    return first - _SLACK_S <= start and end <= last + _SLACK_S and _is_long(replacer)


def _is_long(decision: Decision) -> bool:
    return decision.event.duration_s > LONGEST_CALL_S


def as_event(decision: Decision) -> Event:
    """A decision as a row of a decisions file."""
    version = "1" if decision.old_id else str(FORMAT_VERSION)
    cells = (
        *(decision.word, decision.decided_utc, decision.old_id, version, decision.reviewer),
        *(decision.species, decision.sound, "TRUE" * decision.only_channel),
        *(" ".join(decision.replaces), decision.source, " ".join(decision.undo)),
    )
    extra = dict(zip(COLUMNS, cells, strict=True))
    if decision.event.clock_only:
        extra["site"] = decision.site
    return replace(decision.event, extra=extra, sequence_s=None, decision=decision.word)


def text(decisions: Iterable[Decision]) -> str:
    if events := list(map(as_event, decisions)):
        return detections.write(events, doubts=False)
    return ",".join([*detections.COLUMNS, *COLUMNS]) + "\n"


def word_in(cell: str) -> str:
    """One of our words, or nothing. A person may also write what the sound was."""
    if (word := cell.casefold()) in (ACCEPTED, PRESENT, REJECTED, UNSURE, WITHDRAWN):
        return word
    return _VERDICTS.get(kind_of(cell) or "", "") if cell not in MISSING else ""


def on_unknown(cell: str) -> str:
    return f"{quoted(cell)} is no decision. Write accepted, rejected, present, unsure or nothing"


def check_versions(name: str, cells: Iterable[str]) -> None:
    if max(map(plain_number, filter(is_number, cells)), default=0) > FORMAT_VERSION:
        raise InputError(f"{name} was written by a newer orca-plugin. Upgrade to read it.")
