"""Scores and call types as text, for formats with no column for them: `score=0.93 type=S01`."""

import re
from typing import TypedDict

from orca_integrations.annotations import Event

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


def score_text(event: Event, places: int) -> str:
    parts = []
    if event.score is not None:
        parts.append(f"score={event.score:.{places}f}")
    if name := event.call_type:
        parts.append(f'type="{name}"' if len(name.split()) > 1 else f"type={name}")
    if event.call_type_score is not None:
        parts.append(f"type_score={event.call_type_score:.{places}f}")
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
