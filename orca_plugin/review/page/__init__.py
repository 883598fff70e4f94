"""The page of `report` and `review`, put together from the files beside this one."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from string import Template

from orca_plugin.results import decisions
from orca_plugin.results.records import digest
from orca_plugin.review import cards
from orca_plugin.vocabulary import ORCA, WORDS

_SCRIPTS = (
    *("text", "place", "csv", "kept_decisions", "report_source", "server_source"),
    *("charts", "calendar", "encounters", "precision", "overview"),
    *("card", "calls", "strip", "span", "toolbar", "keys", "main"),
)


def constants(folder: Path, identity: object) -> dict[str, object]:
    """The browser keeps what it remembers of the page under `identity`."""
    return {
        "folder": str(folder.resolve()),
        "identity": digest(identity),
        "format_version": decisions.FORMAT_VERSION,
        "columns": cards.COLUMNS,
        "words": WORDS,
        "killer_whales": ORCA.pattern,
    }


def html(data: Mapping[str, object]) -> str:
    """The page may run this script and no other, and can reach only its own server, if any."""
    script = "\n".join(['"use strict";', *(_read(f"{name}.js") for name in _SCRIPTS)])
    served = data.get("served")
    return Template(_read("page.html")).substitute(
        style=_read("page.css"),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        media="'self' data:" if served else "'self' file: data:",
        server="'self'" if served else "'none'",
        form="served" if served else "report",
    )


def _read(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")
