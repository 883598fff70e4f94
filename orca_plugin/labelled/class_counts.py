"""What there is to learn from, and whether it is enough."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from orca_integrations.errors import InputError
from orca_integrations.intervals import length, subtract
from orca_integrations.notes import counted
from orca_plugin.labelled.recording import Track, class_of
from orca_plugin.markdown import table
from orca_plugin.vocabulary import KILLER_WHALE, NOISE, OTHER_TYPE

FEWEST_EXAMPLES = 5
LEAST_NOISE_S = 10.0

_UNUSED = "(not used)"


@dataclass
class _Stock:
    examples: int = 0
    seconds: float = 0.0
    groups: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        examples = f"{self.examples} in " if self.examples else ""
        time = f"{self.seconds:.0f} s" if self.seconds < 120 else f"{self.seconds / 60:.0f} min"
        return f"{examples}{time}, {counted(len(self.groups), 'group')}" if self.groups else "none"


def _stocks(tracks: Sequence[Track], classes: Sequence[str]) -> dict[str, _Stock]:
    stocks: dict[str, _Stock] = defaultdict(_Stock)

    def add(name: str, examples: int, seconds: float, group: str) -> None:
        stocks[name].examples += examples
        stocks[name].seconds += seconds
        stocks[name].groups.add(group)

    for track in tracks:
        for span in track.spans:
            add(class_of(span, classes) or _UNUSED, 1, span.end_s - span.start_s, track.group)
        marked = [(span.start_s, span.end_s) for span in track.spans]
        background = length(subtract([(0, track.duration_s)], marked))
        if track.reviewed and background and NOISE in classes:
            add(NOISE, 0, background, track.group)
    return stocks


def overview(parts: Mapping[str, Sequence[Track]], classes: Sequence[str]) -> str:
    """A table of each class's examples, time and groups in each part. Background is noise."""
    stocks = [_stocks(tracks, classes) for tracks in parts.values()]
    names = [*classes, _UNUSED] if any(_UNUSED in stock for stock in stocks) else classes
    return table(["Class", *parts], [[name, *(str(s[name]) for s in stocks)] for name in names])


def check(tracks: Sequence[Track], classes: Sequence[str], *, adapting: bool = False) -> None:
    """Raises InputError with everything that would make a useless model.

    A model that is being adapted knows every class already, so any examples at all will do.
    """
    stocks = _stocks(tracks, classes)
    problems = [] if adapting else list(_problems(stocks, classes))
    if not any(stocks[name].groups for name in classes):
        problems = [f"Nothing is labelled as one of {', '.join(classes)}. Check the labels."]
    if problems:
        raise InputError("\n".join(problems))


def _problems(stocks: dict[str, _Stock], classes: Sequence[str]) -> Iterator[str]:
    groups = {group for name in classes for group in stocks[name].groups}
    if len(groups) == 1:
        yield (
            f"All the audio is in one group, {min(groups)}, so none can be set aside to test on. "
            "Add another day or site, or give --group-by file if the files are independent."
        )
    for name in classes:
        stock = stocks[name]
        if name == NOISE and KILLER_WHALE in classes:
            if stock.seconds < LEAST_NOISE_S:
                yield (
                    f"There is {stock.seconds:.0f} s of noise, and {LEAST_NOISE_S:.0f} s is the "
                    "least. Label some, or give --reviewed if every call has been marked."
                )
        elif stock.examples < FEWEST_EXAMPLES and name != OTHER_TYPE:
            yield (
                f"{name} has {counted(stock.examples, 'example')}, and {FEWEST_EXAMPLES} is the "
                "least. Label more, merge it with another class by --rename, or leave it out."
            )
