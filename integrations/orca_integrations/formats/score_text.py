"""Scores and call types as text, for formats with no column for them: `score=0.93 type=S01`."""

import re
from functools import lru_cache
from typing import TypedDict

_NUMBER = r"-?\d+(?:\.\d+)?"
_SCORE_TEXT = re.compile(
    rf"(?:score=(?P<score>{_NUMBER})(?:\s+|$))?"
    rf'(?:type=(?:"(?P<words>[^"]+)"|(?P<word>\S+))(?:\s+|$))?'
    rf"(?:type_score=(?P<type_score>{_NUMBER})(?:\s+|$))?"
)


class ScoreFields(TypedDict, total=False):
    score: float | None
    call_type: str
    call_type_score: float | None


@lru_cache(maxsize=8192)
def score_text(score: float | None, call_type: str, type_score: float | None, places: int) -> str:
    parts = []
    if score is not None:
        parts.append(f"score={score:.{places}f}")
    if call_type:
        parts.append(f'type="{call_type}"' if len(call_type.split()) > 1 else f"type={call_type}")
    if type_score is not None:
        parts.append(f"type_score={type_score:.{places}f}")
    return " ".join(parts)


def split_score_text(text: str) -> tuple[ScoreFields, str]:
    """The fields that a text starts with, if any, and the rest of the text."""
    match = _SCORE_TEXT.match(text)
    if not match or not match.end():
        return {}, text
    fields = ScoreFields(
        score=float(match["score"]) if match["score"] else None,
        call_type=match["words"] or match["word"] or "",
        call_type_score=float(match["type_score"]) if match["type_score"] else None,
    )
    return fields, text[match.end() :]
