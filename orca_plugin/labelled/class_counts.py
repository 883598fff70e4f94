"""What there is to learn from, and whether it is enough."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from orca_integrations.errors import InputError
from orca_integrations.intervals import length, subtract
from orca_integrations.notes import counted
from orca_plugin.labelled.recording import Dataset, class_of
from orca_plugin.markdown import table
from orca_plugin.vocabulary import KILLER_WHALE, NOISE, OTHER_TYPE

FEWEST_EXAMPLES = 5
LEAST_NOISE_S = 10.0

_UNUSED = "(not used)"


@dataclass
class _Tally:
    examples: int = 0
    seconds: float = 0.0
    groups: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        examples = f"{self.examples} in " if self.examples else ""
        time = f"{self.seconds:.0f} s" if self.seconds < 120 else f"{self.seconds / 60:.0f} min"
        return f"{examples}{time}, {counted(len(self.groups), 'group')}" if self.groups else "none"


def _tallies(recordings: Dataset, classes: Sequence[str]) -> dict[str, _Tally]:
    tallies: dict[str, _Tally] = defaultdict(_Tally)

    def add(name: str, examples: int, seconds: float, group: str) -> None:
        tallies[name].examples += examples
        tallies[name].seconds += seconds
        tallies[name].groups.add(group)

    for recording in recordings:
        for span in recording.spans:
            add(class_of(span, classes) or _UNUSED, 1, span.end_s - span.start_s, recording.group)
        marked = [(span.start_s, span.end_s) for span in recording.spans]
        background = length(subtract([(0, recording.duration_s)], marked))
        if recording.reviewed and background and NOISE in classes:
            add(NOISE, 0, background, recording.group)
    return tallies


def amounts(recordings: Dataset, classes: Sequence[str]) -> Counter[str]:
    """How much there is of each class that has any: seconds of noise, and examples of the rest."""
    tallies = _tallies(recordings, classes)
    return +Counter(
        {n: math.ceil(tallies[n].seconds) if n == NOISE else tallies[n].examples for n in classes}
    )


def overview(parts: Mapping[str, Dataset], classes: Sequence[str]) -> str:
    """A table of each class's examples, time and groups in each part. Background is noise."""
    tallies = [_tallies(recordings, classes) for recordings in parts.values()]
    names = [*classes, _UNUSED] if any(_UNUSED in tally for tally in tallies) else classes
    return table(["Class", *parts], [[name, *(str(s[name]) for s in tallies)] for name in names])


def check(recordings: Dataset, classes: Sequence[str], *, adapting: bool = False) -> None:
    """Raises InputError with everything that would make a useless model.

    A model that is being adapted knows every class already, so any examples at all will do.
    """
    tallies = _tallies(recordings, classes)
    problems = [] if adapting else list(_problems(tallies, classes))
    if not any(tallies[name].groups for name in classes):
        problems = [f"Nothing is labelled as one of {', '.join(classes)}. Check the labels."]
    if problems:
        raise InputError("\n".join(problems))


def _problems(tallies: dict[str, _Tally], classes: Sequence[str]) -> Iterator[str]:
    groups = {group for name in classes for group in tallies[name].groups}
    if len(groups) == 1:
        yield (
            f"All the audio is in one group, {min(groups)}, so none can be set aside to test on. "
            "Add another day or site, or give --group-by file if the files are independent."
        )
    for name in classes:
        tally = tallies[name]
        if name == NOISE and KILLER_WHALE in classes:
            if tally.seconds < LEAST_NOISE_S:
                yield (
                    f"There is {tally.seconds:.0f} s of noise, and {LEAST_NOISE_S:.0f} s is the "
                    "least. Label some, or give --reviewed if every call has been marked."
                )
        elif tally.examples < FEWEST_EXAMPLES and name != OTHER_TYPE:
            yield (
                f"{name} has {counted(tally.examples, 'example')}, and {FEWEST_EXAMPLES} is the "
                "least. Label more, merge it with another class by --rename, or leave it out."
            )
