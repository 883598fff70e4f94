"""Scores and call types as text, for formats with no column for them: `score=0.93 type=S01`."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypedDict

from orca_integrations.annotations import Event
from orca_integrations.formats.writing import column

_NUMBER = r"-?\d+(?:\.\d+)?"
_SCORE_TEXT = re.compile(
    rf"(?:score=(?P<score>{_NUMBER})(?:\s+|$))?"
    rf'(?:type=(?:"(?P<words>(?:[^"]|"")+)"|(?P<word>\S+))(?:\s+|$))?'
    rf"(?:type_score=(?P<type_score>{_NUMBER})(?:\s+|$))?"
)


class ScoreFields(TypedDict, total=False):
    score: float | None
    call_type: str
    call_type_score: float | None


def score_texts(events: Sequence[Event], places: int) -> Iterator[str]:
    def number(name: str) -> Callable[[float | None], str]:
        return lambda value: "" if value is None else f" {name}={value:.{places}f}"

    def named(call_type: str) -> str:
        quoted = len(call_type.split()) > 1 or "," in call_type or '"' in call_type
        text = '"' + call_type.replace('"', '""') + '"' if quoted else call_type
        return call_type and f" type={text}"

    parts = zip(
        column(events, number("score"), "score"),
        column(events, named, "call_type"),
        column(events, number("type_score"), "call_type_score"),
        strict=True,
    )
    return map(str.lstrip, map("".join, parts))


def split_score_text(text: str) -> tuple[ScoreFields, str]:
    """The fields that a text starts with, if any, and the rest of the text."""
    match = _SCORE_TEXT.match(text)
    if not match or not match.end():
        return {}, text
    fields = ScoreFields(
        score=float(match["score"]) if match["score"] else None,
        call_type=(match["words"] or "").replace('""', '"') or match["word"] or "",
        call_type_score=float(match["type_score"]) if match["type_score"] else None,
    )
    return fields, text[match.end() :]
