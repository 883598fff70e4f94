"""A doubt after a label, for formats with no column for it: `killer_whale [doubt: a machine]`."""

import re

# PAMGuard cuts a long label short, and so may lose the closing bracket.
_MARK = re.compile(r"\[doubt: *(.*?)\]?$", re.I)


def with_doubt(text: str, doubt: str) -> str:
    return f"{text} [doubt: {doubt}]".lstrip() if doubt else text


def split_doubt(text: str) -> tuple[str, str]:
    """The text before its doubt, and the doubt."""
    mark = _MARK.search(text) if "[" in text else None
    return (text[: mark.start()].rstrip(), mark[1].strip()) if mark else (text, "")
