"""A header and rows of text cells, from delimited text however it was saved."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import islice
from operator import itemgetter

from orca_integrations.errors import InputError
from orca_integrations.tabular.spreadsheet import unprotect
from orca_integrations.tabular.units import is_unit, split_unit

Row = list[str]
HeaderTest = Callable[[Collection[str]], bool]

MAX_COLUMNS = 10_000
MISSING = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "-"})

LINES_ABOVE_HEADER = 100
_ZONE = re.compile(
    r"([(\[]([A-Z]{2,3}T|UTC|local( time)?)[-+\d: ]*[)\]]|[ _.](local|(?-i:[A-Z]{1,2}[SD]T)))$",
    re.I,
)
_ROW_NAME = re.compile(r'"\d+"[\t ,;]')  # R's write.table gives these no heading
# In tab-separated text a quote is usually just a character: inches, or a ditto mark. A cell is
# quoted only if it closes at a cell's end, without taking in both a tab and a line break.
_LEADING_QUOTE = re.compile(
    r'(?<![^\t\n]) *(?:("(?!\t)(?:(?:[^"\n]|"")*+|(?:[^"\t]|"")*+)") *(?![^\t\n])|("[^\t\n]*))'
)


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """A column's name without case, punctuation, unit or zone: `Begin Time (s)` is `begintime`."""
    name = _ZONE.sub("", split_unit(name.strip('" \n'))[0])
    return re.sub(r"(seconds|secs?|s|hz)$", "", re.sub(r"[\W_]+", "", name.casefold()))


@dataclass
class Sheet:
    """`rows` can be called many times. It gives line numbers and rows as long as the header.

    `marks` are the decimal marks to assume where the table's numbers leave that open, or None
    if its numbers cannot hold a comma.
    """

    name: str
    header: Row
    rows: Callable[[], Iterable[tuple[int, Row]]]
    marks: str | None = None
    unit: str = "line"
    _samples: dict[int, list[str]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def keys(self) -> list[str]:
        return [column_key(name) for name in self.header]

    def find_all(self, names: Iterable[str]) -> list[int]:
        """The columns that go by any of the names, best name first, exact spelling first."""
        found = []
        for name in names:
            key = column_key(name)
            alike = [index for index, other in enumerate(self.keys) if key and other == key]
            found += sorted(alike, key=lambda index: self.header[index] != name)
        return list(dict.fromkeys(found))

    def find(self, *names: str) -> int | None:
        return next(iter(self.find_all(names)), None)

    def values(self, *columns: int) -> Iterator[str]:
        """The cells of the columns that are not missing."""
        return (row[i] for _, row in self.rows() for i in columns if row[i] not in MISSING)

    def sample(self, column: int) -> list[str]:
        """The first few of a column's values."""
        if column not in self._samples:
            self._samples[column] = list(islice(self.values(column), 20))
        return self._samples[column]

    def with_units_in_header(self) -> Sheet:
        """The sheet without its row of units, if it has one. The units join the names."""
        _, first = next(iter(self.rows()), (0, ["0"]))
        words = [cell.strip("()[]") for cell in first]
        header = [
            f"{name} ({word})" if _qualifies(name, word) else name
            for name, word in zip(self.header, words, strict=False)
        ]
        has_units = any(map(is_unit, words)) or MISSING.issuperset(words)
        if not has_units or any(re.search(r"\d", word) for word in words):
            return self
        return replace(self, header=header, rows=lambda: islice(self.rows(), 1, None))

    def error(self, line: int, problem: str) -> InputError:
        return row_error(self.name, line, problem, self.unit)


def _qualifies(name: str, word: str) -> bool:
    """Whether a word is a unit or a zone that the column's name lacks."""
    is_zone = _ZONE.fullmatch(f"({word})") and word.isupper() and word not in name
    return bool(is_zone or is_unit(word)) and not split_unit(name)[1]


def row_error(name: str, line: int, problem: str, unit: str = "line") -> InputError:
    """`problem` gets the usual remedy unless it has one as its second sentence."""
    problem = problem.removesuffix(".")
    has_remedy = re.search(r"[.?] (Give|Write|Add) ", problem)
    remedy = "" if has_remedy else f" Correct or remove that {unit}."
    return InputError(f"{name}, {unit} {line}: {problem}.{remedy}")


def quoted(text: str) -> str:
    """Offending text, cut short enough for a message."""
    return repr(text if len(text) <= 80 else text[:77] + "...")


def lines(text: str) -> Iterator[str]:
    return map(itemgetter(0), re.finditer(r".*\n|.+", text))


def top_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines on which a table may start, each with the number of lines above it."""
    return enumerate(islice(lines(text), LINES_ABOVE_HEADER))


def split_line(line: str, delimiter: str) -> Row:
    """A lone line's cells, or none if its quotes do not pair up."""
    reader = csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader)
    except csv.Error:
        return []


def find_sheet(name: str, text: str, is_header: HeaderTest) -> Sheet | None:
    """The table under the first line whose column keys pass the test. Lines above are a title."""
    for above, line in top_lines(text):
        for delimiter in "\t;,| ":
            cells = line.split(delimiter, MAX_COLUMNS)
            names = {cell[:100] for cell in cells if cell.strip("0123456789.\n")}
            if is_header(set(map(column_key, names))) and (
                delimiter != " " or _heads_words(text, above)
            ):
                if len(cells) > MAX_COLUMNS:
                    raise InputError(f"{name} has over {MAX_COLUMNS} columns. Remove some.")
                return delimited_sheet(name, text, delimiter, above)
    return None


def _heads_words(text: str, above: int) -> bool:
    """Whether a line has as many words as the next, so that it is a header and not a title."""
    line, below, *_ = *islice(lines(text), above, above + 2), ""
    widths = [len(split_line(words.strip(), " ")) for words in (line, below)]
    return "\t" not in below and widths[0] + bool(_ROW_NAME.match(below)) == widths[1] > 0


def delimited_sheet(
    name: str, text: str, delimiter: str, above: int = 0, header: Row | None = None
) -> Sheet:
    """The table that starts after `above` lines: with its header, unless that is given."""
    if delimiter == "\t" and '"' in text:
        text = _LEADING_QUOTE.sub(lambda m: m[1] or '"' + m[2].replace('"', '""') + '"', text)
    protected = delimiter != "\t" and "'" in text

    def filled_rows() -> Iterator[tuple[int, Row]]:
        reader = csv.reader(
            islice(lines(text), above, None),
            delimiter=delimiter,
            skipinitialspace=True,
            strict=True,
        )
        line = above + 1
        try:
            for cells in reader:
                row = list(map(str.strip, cells))
                if any(row):
                    yield line, list(map(unprotect, row)) if protected else row
                line = above + reader.line_num + 1
        except csv.Error as error:
            start = quoted(next(islice(lines(text), line - 1, None), "").strip())
            problem = f"{start} has a stray quote or a cell that is too long ({error})"
            raise row_error(name, line, problem) from error

    names = header or next(filled_rows())[1]
    second = "" if header else next(islice(lines(text), above + 1, None), "")
    numbered = _ROW_NAME.match(second) and len(split_line(second, delimiter)) == len(names) + 1
    heading, names = names, ["", *names] if numbered else names
    width = len(names)

    def rows() -> Iterator[tuple[int, Row]]:
        for line, row in filled_rows():
            if row == heading:  # joined tables repeat it
                continue
            if len(row) != width:
                if any(row[width:]):
                    cells = quoted(delimiter.join(row))
                    raise row_error(name, line, f"{cells} has more cells than the header")
                row = (row + [""] * width)[:width]
            if not row[0].startswith(("#", "```")) or any(row[1:]):  # no comment
                yield line, row

    commas = ('"' if delimiter == "," else ",") in text
    return Sheet(name, names, rows, (".," if delimiter == ";" else ".") if commas else None)
