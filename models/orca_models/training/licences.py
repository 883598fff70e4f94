"""The licence that weights inherit from their audio, and from the model that they began as."""

import re
from collections.abc import Iterable

NOT_STATED = "not stated"

_CREATIVE_COMMONS = re.compile(
    r"(?:cc|creativecommons(?:orglicen[cs]es|licen[cs]e)?)?(?:by|attribution)"
    r"(?P<NC>nc|noncommercial)?(?:(?P<SA>sa|sharealike)|(?P<ND>nd|noderiv(?:ative)?s))?"
    r"v?(?P<version>[1-4][05])?"
)
_NAMED = re.compile(r"\bcc|creative.?commons|\bby.(nc|sa|nd)\b|attribution.(non|share|no)", re.I)


def inherited(of_audio: Iterable[str], of_model: str = NOT_STATED) -> str:
    """Every Creative Commons licence that limits use or sharing, after the model's own licence.

    One that another includes is left out: CC BY-NC-SA has all the limits of CC BY-NC.
    """
    versions = dict(sorted(found for text in {*of_audio, of_model} for found in _limits(text)))
    versions.pop("NC" if versions.keys() & {"NC-SA", "NC-ND"} else "", "")
    for terms, version in _limits(of_model):
        if versions.get(terms) == version:
            del versions[terms]
    names = [f"CC BY-{terms} {version}".strip() for terms, version in versions.items()]
    return " and ".join([of_model] * (of_model != NOT_STATED) + names) or NOT_STATED


def _limits(text: str) -> list[tuple[str, str]]:
    """The terms and version of each licence in a text, however it is spelt."""
    found = []
    for named in _NAMED.finditer(text):
        letters = re.sub(r"[\W_]", "", text[named.start() :].lower())
        match = _CREATIVE_COMMONS.match(letters)
        if match and (terms := "-".join(term for term in ("NC", "SA", "ND") if match[term])):
            found.append((terms, ".".join(match["version"] or "")))
    return found
