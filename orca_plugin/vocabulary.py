"""What people's labels mean: a killer whale, a call type, another sound, or nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.labels import is_decision, label_key
from orca_integrations.notes import counted
from orca_integrations.tabular.spreadsheet import csv_text

KILLER_WHALE = "killer_whale"
OTHER_ANIMAL = "other_animal"
NOISE = "noise"
IGNORE = "ignore"
OTHER_TYPE = "other"

LONGEST_CALL_S = 6.0  # a longer stretch holds calls somewhere, but is not one
ENCOUNTER_GAP_S = 1800  # a longer pause ends an encounter, unless the user chooses another

NO_LABEL = "(no label)"

# A whistle or a click may be a dolphin's, so only the user can place those.
_SPELLINGS = {
    KILLER_WHALE: "killer whale, killerwhale, orca, orcinus orca, kw, srkw, nrkw, call",
    OTHER_ANIMAL: "other animal, other species, humpback, humpback whale, humpback song, hw, "
    "megaptera novaeangliae, dolphin, sperm whale, pilot whale, gray whale, grey whale, "
    "fin whale, minke, minke whale, bowhead, beluga, narwhal, false killer whale, porpoise, seal, "
    "sea lion, walrus, fish, bird",
    NOISE: "noise, not killer whale, background, negative, ship, boat, vessel, sonar, mooring",
    IGNORE: "ignore, uncertain, unsure, ?",
}
WORDS = {word: label for label, words in _SPELLINGS.items() for word in words.split(", ")}
_ANIMAL = re.compile(r"^humpback|\w (whale|dolphin|porpoise|seal|sea lion)s?$")
ORCA = re.compile(r"killer|orca|orcinus|resident|transient|bigg|offshore|\b[a-z]{0,2}kw\b")
_DENIAL = re.compile(r"^(no|not|non|x|fp)\b|reject|false|wrong|delete")
_CATALOGUE = re.compile(r"([sntk]) ?0*(\d{1,2}) ?([a-z]{0,4})")
_NUMBERED = re.compile(r"([a-z]{1,3}) ?(\d+)(\w*)")
_DOUBT = re.compile(r"[?+/&,]|^(unknown|unsure|uncertain|unk|na|none)$")


class Meaning(NamedTuple):
    label: str
    call_type: str = ""


def kind_of(name: str) -> str | None:
    """Whether a word stands for killer whales, another animal, noise or doubt, if we know it."""
    key = _key(name)
    if key not in WORDS and _ANIMAL.search(key) and not (ORCA.search(key) or key.startswith("un")):
        return OTHER_ANIMAL
    return WORDS.get(key)


def names_killer_whale(text: str) -> bool:
    """Whether free text speaks of killer whales, as `Bigg's` and `orca with boat` do."""
    key = _key(text)
    return kind_of(key) == KILLER_WHALE or bool(
        kind_of(key) is None and ORCA.search(key) and not _DENIAL.search(key)
    )


@cache
def is_killer_whale(name: str) -> bool:
    """Whether a model's class stands for killer whales, or for one of their call types."""
    meaning = known_meaning(name)
    return meaning.label == KILLER_WHALE if meaning else names_killer_whale(name)


def denies(text: str) -> bool:
    """Whether free text says that a detection is wrong, as `not orca` does."""
    return bool(_DENIAL.search(_key(text)))


def type_name(text: str) -> str:
    """One spelling of a call type: `s1` is S01. Empty if it is unsure or stands for several."""
    key = _key(text)
    if match := _CATALOGUE.fullmatch(key):
        digits = 1 if match[1] == "k" else 2  # the Kamchatka catalogue writes K5
        return f"{match[1].upper()}{int(match[2]):0{digits}}{match[3]}"
    if match := _NUMBERED.fullmatch(key):
        return f"{match[1].upper()}{match[2]}{match[3]}"
    return "" if _DOUBT.search(key) else key.replace(" ", "_")


def stated_type(event: Event) -> str:
    """Its call type, unless that is a model's `other`, which only says that it would not choose.

    A person's `other` is a verdict. An Audacity label keeps the detector's score and loses the
    type's, so outside a decisions file either score shows that a model wrote the row.
    """
    scored = event.score is not None and not is_decision(event)
    by_model = scored or event.call_type_score is not None
    return "" if by_model and event.call_type == OTHER_TYPE else event.call_type


def population(call_type: str) -> str:
    """The letters before a catalogue number: S in S01. Empty for any other name."""
    match = re.match(r"([A-Z]+)\d", call_type)
    return match[1] if match else ""


class Vocabulary:
    """Places labels, after renaming them, and remembers those that it could not place."""

    def __init__(self, mapping: Mapping[str, str]) -> None:
        self._mapping = mapping
        self._loose = {_key(old): new for old, new in mapping.items()}
        self._placed: dict[tuple[str, str], Meaning | None] = {}
        self._unplaced: dict[str, str] = {}

    def meaning(self, label: str, call_type: str, where: str) -> Meaning:
        """Of a label and its Call Type cell. It is `ignore` if `check` is going to refuse it."""
        if not label:
            label, call_type = call_type or NO_LABEL, ""
        if (label, call_type) not in self._placed:
            self._placed[label, call_type] = self._place(label, call_type, where)
        return self._placed[label, call_type] or Meaning(IGNORE)

    def _place(self, label: str, call_type: str, where: str) -> Meaning | None:
        meaning = known_meaning(self.renamed(label) or label)
        if meaning and meaning.label == KILLER_WHALE and call_type:
            if not (renamed := self.renamed(call_type)):
                if (kind := kind_of(call_type)) in (OTHER_ANIMAL, NOISE):
                    return Meaning(kind or NOISE)
                return Meaning(KILLER_WHALE, type_name(call_type))
            label, meaning = call_type, known_meaning(renamed)
        if meaning is None:
            self._unplaced.setdefault(label, where)
        return meaning

    def renamed(self, label: str) -> str | None:
        return self._mapping.get(label) or self._loose.get(_key(label))

    def check(self) -> None:
        if not self._unplaced:
            return
        label, where = next(iter(self._unplaced.items()))
        blanks = {_key(label): label for label in sorted(self._unplaced)}
        rows = {old: new for old, new in self._mapping.items() if _key(old) not in blanks}
        rows |= dict.fromkeys(blanks.values(), "")
        raise InputError(
            f"Cannot tell what {counted(len(blanks), 'label')} should mean, such as {label!r} "
            f"({where}). Save the lines below in a file, fill in the gaps, and give it as "
            "--rename FILE. A new label is killer_whale, other_animal, noise, ignore, or a call "
            "type: S01, or any name after killer_whale, as in: killer_whale whistle\n\n"
            + csv_text(["old", "new"], rows.items()).rstrip()
        )

    def notes(self) -> Iterator[str]:
        spellings: dict[tuple[str, Meaning | None], set[str]] = defaultdict(set)
        for (label, call_type), meaning in self._placed.items():
            spellings[_key(label).replace(" ", ""), meaning and Meaning(meaning.label)].add(label)
            spellings[_key(call_type).replace(" ", ""), meaning].add(call_type)
        for alike in sorted(sorted(alike) for alike in spellings.values() if len(alike) > 1):
            yield f"Taken as one label: {', '.join(map(repr, alike))}."


def _key(label: str) -> str:
    return label_key(re.sub("[-_]", " ", label))


def known_meaning(label: str) -> Meaning | None:
    """Only a catalogue number, or a name after `killer_whale`, is taken for a call type."""
    key = _key(label)
    if kind := kind_of(label):
        return Meaning(kind)
    if _CATALOGUE.fullmatch(key.rstrip("? ")):
        return Meaning(KILLER_WHALE, type_name(key))
    if label.split()[:1] == [KILLER_WHALE]:
        return Meaning(KILLER_WHALE, type_name(label.removeprefix(KILLER_WHALE)))
    first, _, last = key.rpartition(" ")
    if WORDS.get(first) == KILLER_WHALE and _CATALOGUE.fullmatch(last):
        return Meaning(KILLER_WHALE, type_name(last))
    return None
